"""`ct.launch` and the autotuner on the CPU and in the simulator. python/native/src/host explains the plan."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import ctypes
import faulthandler
import multiprocessing
import signal
import threading
from typing import Any

import cuda.tile as ct
from cuda.tile import _cext, _compile
from cuda.tile._exception import Loc
from cuda.tile.tune import _tune_utils

from tilec import _native
from tilec._arrays import CopiedReadOnly, ReadOnly, adopt_arguments, place_in_simulator
from tilec._errors import kernel_error
from tilec._patching import Redirection, rebind

# Not 0, so that the driver can refuse a launch that `_run` has not prepared.
_STREAM = 0x711EC

_redirection = Redirection(_cext.launch)
_launch, _constraints, _compile_cubin = (
    _redirection.original,
    _cext.get_parameter_constraints_from_pyargs,
    ct.kernel._compile,
)
_finish = _native.finish
_simulated = False


def launch(stream: object, grid: tuple[int, ...], kernel: Any, kernel_args: tuple[Any, ...], /, **options: Any) -> None:
    """Runs a kernel to its end. The stream is not used, and may be None."""
    _run(grid, kernel, kernel_args, options, None)


def _run(
    grid: object, kernel: Any, arguments: Any, options: dict[str, Any], time: Any, seconds: float | None = None
) -> None:
    simulated = _simulated
    read_only = CopiedReadOnly() if simulated else ReadOnly()
    adopted = adopt_arguments(arguments, read_only)
    if simulated:
        place_in_simulator(kernel, adopted)
    _launch(_STREAM, grid, kernel, adopted, **options)
    if read_only and not simulated and not all(_native.only_loads(given) for given, _ in read_only):
        # Whether it does store is known only once it has run.
        read_only = CopiedReadOnly()
        adopted = adopt_arguments(arguments, read_only)
        _launch(_STREAM, grid, kernel, adopted, **options)
    if seconds is not None:
        _try_in_a_fork(simulated, seconds)
    # A program with its own handler for Ctrl-C may go on, and needs the results. `signal.getsignal` is slow.
    interruptible = (
        _signal.getsignal(_signal.SIGINT) is signal.default_int_handler
        and threading.get_ident() == threading.main_thread().ident
    )
    if report := _finish(simulated, interruptible, time):
        raise kernel_error(report.decode())
    if read_only.are_copied and any(given.raw != own.raw for given, own in read_only):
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

    def attempt() -> None:
        # A crash is reported as the configuration's failure.
        faulthandler.disable()
        _finish(simulated, False, None)

    trial = multiprocessing.get_context("fork").Process(target=attempt)
    trial.start()
    try:
        trial.join(seconds)
        status = trial.exitcode
    finally:
        trial.kill()
        trial.join()
    if status is None:
        raise _tune_utils.TileLaunchTimeoutError(f"the kernel has not finished in {seconds} s")
    if status != 0:
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        raise kernel_error(f"the kernel has ended the process in which it was tried ({cause})")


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
    _cext._benchmark: _benchmark,
    _tune_utils.benchmark_with_timeout: _benchmark_with_timeout,
    _constraints: lambda kernel, arguments, convention: _constraints(
        kernel, adopt_arguments(arguments, ReadOnly()), convention
    ),
}


def run_on(device: str) -> None:
    global _simulated
    _simulated, is_host = device == "sim", device != "cuda"
    if is_host != (ct.kernel._compile is _compile_for_host):
        ct.kernel._compile = _compile_for_host if is_host else _compile_cubin
        _redirection.lead_to(launch if is_host else _launch)
        rebind(_REPLACEMENTS if is_host else {ours: theirs for theirs, ours in _REPLACEMENTS.items()})
