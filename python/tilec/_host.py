"""`ct.launch` and the autotuner on the CPU and in the simulator. python/native/src/host explains the plan."""

from __future__ import annotations

import ctypes
import multiprocessing
from typing import Any

import cuda.tile as ct
from cuda.tile import _cext, _compile
from cuda.tile._exception import Loc
from cuda.tile.tune import _tune_utils

from tilec import _native
from tilec._arrays import Copy, adopt_arguments, place_in_simulator
from tilec._errors import kernel_error
from tilec._patching import rebind

_launch, _constraints, _compile_cubin = _cext.launch, _cext.get_parameter_constraints_from_pyargs, ct.kernel._compile
_finish = _native.finish
_simulated = False


def launch(stream: object, grid: tuple[int, ...], kernel: Any, kernel_args: tuple[Any, ...], /, **options: Any) -> None:
    """Runs a kernel to its end. The stream is not used, and may be None."""
    _run(grid, kernel, kernel_args, options, None)


def _run(
    grid: object, kernel: Any, arguments: Any, options: dict[str, Any], time: Any, seconds: float | None = None
) -> None:
    simulated = _simulated
    copies: list[Copy] = []
    adopted = adopt_arguments(arguments, copies)
    if simulated:
        place_in_simulator(kernel, adopted)
    _launch(0, grid, kernel, adopted, **options)
    if seconds is not None:
        _try_in_a_fork(simulated, seconds)
    if report := _finish(simulated, time):
        raise kernel_error(report.decode())
    for copy, original in copies:
        if copy != original:
            raise ValueError("the kernel stores to a read-only array, which has been left as it was")


def _benchmark(stream: object, grid: object, kernel: Any, arguments: Any, flush_l2: bool = True, /) -> float:
    microseconds = ctypes.c_double()
    _run(grid, kernel, arguments, {}, microseconds)
    return microseconds.value


def _benchmark_with_timeout(
    stream: object, grid: object, kernel: Any, pyargs: Any, timeout_sec: float, flush_l2: bool = True
) -> tuple[float, None]:
    microseconds = ctypes.c_double()
    _run(grid, kernel, pyargs, {}, microseconds, timeout_sec)
    return microseconds.value, None


def _try_in_a_fork(simulated: bool, seconds: float) -> None:
    """A kernel can be stopped only with its process."""
    trial = multiprocessing.get_context("fork").Process(target=_finish, args=(simulated, None))
    trial.start()
    trial.join(seconds)
    if trial.is_alive():
        trial.kill()
        trial.join()
        raise _tune_utils.TileLaunchTimeoutError(f"the kernel has not finished in {seconds} s")


def _compile_for_host(kernel: Any, signature: Any, context: Any, capability: tuple[int, int] | None = None) -> Any:
    compiled = _compile.compile_tile(
        kernel._annotated_function,
        (signature,),
        _compile.format_sm_arch(*(capability or _cext.get_compute_capability())),
        kernel._compiler_options,
        context,
        # Asking the compiler for its newest version would take ptxas.
        bytecode_version=_compile._SUPPORTED_VERSIONS[-1],
        return_bytecode=True,
        return_cubin=False,
    )
    bytecode, name, image = bytes(compiled.bytecode), compiled.kernel_signatures[0].symbol, _native.Image()
    if error := _native.compile(bytecode, len(bytecode), name.encode(), _simulated, image):
        raise ct.TileCompilerExecutionError(None, error.decode(), Loc.unknown(), "", None)
    # The last is a list of tensor maps up to cuTile 1.6, and then a tuple of libraries.
    return bytes(image), name, None, getattr(compiled, "library_lifecycle_providers", [])


_REPLACEMENTS = {
    _launch: launch,
    _cext._benchmark: _benchmark,
    _tune_utils.benchmark_with_timeout: _benchmark_with_timeout,
    _constraints: lambda kernel, arguments, convention: _constraints(
        kernel, adopt_arguments(arguments, []), convention
    ),
}


def run_on(device: str) -> None:
    global _simulated
    _simulated, is_host = device == "sim", device != "cuda"
    if is_host != (ct.kernel._compile is _compile_for_host):
        ct.kernel._compile = _compile_for_host if is_host else _compile_cubin
        rebind(_REPLACEMENTS if is_host else {ours: theirs for theirs, ours in _REPLACEMENTS.items()})
