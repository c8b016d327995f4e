"""What an acceptance case is, and how it becomes Tile IR bytecode and flat kernel arguments."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cuda.tile as ct
import numpy as np
from cuda.tile import compilation

CASES = Path(__file__).parent / "cases"

Argument = np.ndarray | int | float | bool


@dataclass(frozen=True)
class Launch:
    """One kernel launch and the arrays it must leave behind."""

    kernel: Any
    grid: tuple[int, ...]
    args: tuple[Argument, ...]
    """As for `ct.launch`. An array may be a strided view that starts where its base starts."""
    expect: dict[int, np.ndarray]
    """Argument position -> its contents after the launch. All other memory must be unchanged."""
    rtol: float = 0.0
    atol: float = 0.0


@dataclass(frozen=True)
class Case:
    name: str
    tags: frozenset[str]
    build: Callable[[np.random.Generator], Launch]


def case(*tags: str) -> Callable[[Callable[[np.random.Generator], Launch]], Case]:
    """Declares a case: a function from a random generator to a `Launch`."""
    return lambda build: Case(build.__name__, frozenset(tags), build)


def load_cases(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.glob("*.py")):
        spec = importlib.util.spec_from_file_location(path.stem, path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        yield from (value for value in vars(module).values() if isinstance(value, Case))


def select_cases(names_or_tags: Iterable[str], folder: Path = CASES) -> list[Case]:
    """With nothing asked for, all of them."""
    wanted = set(names_or_tags)
    cases = [c for c in load_cases(folder) if not wanted or wanted & {c.name, *c.tags}]
    unknown = wanted.difference(*({c.name, *c.tags} for c in cases))
    if unknown or not cases:
        raise LookupError(f"no case in {folder} has such a name or tag: {' '.join(sorted(unknown))}")
    return cases


def storage(array: np.ndarray) -> np.ndarray:
    """The contiguous buffer that `array` is a view of."""
    base = array if array.base is None else array.base
    if not base.flags.c_contiguous or base.ctypes.data != array.ctypes.data:
        raise ValueError("an array argument must start where its contiguous base starts")
    return base


def element_strides(array: np.ndarray) -> list[int]:
    return [stride // array.itemsize for stride in array.strides]


def expected_storage(launch: Launch, position: int) -> tuple[np.ndarray, np.ndarray]:
    """One argument's whole buffer after the launch, flat, and which of its elements the kernel writes."""
    arg = launch.args[position]
    assert isinstance(arg, np.ndarray)
    want = storage(arg).reshape(-1).copy()
    written = np.zeros(want.shape, bool)
    if position in launch.expect:
        offsets = sum(index * stride for index, stride in zip(np.indices(arg.shape), element_strides(arg)))
        want[offsets] = launch.expect[position].astype(want.dtype)
        written[offsets] = True
    return want, written


def runtime_args(launch: Launch) -> Iterator[tuple[int, Argument]]:
    """The arguments that are not folded into the kernel as constants, with their positions."""
    annotations = launch.kernel._annotated_function.parameter_annotations
    for position, (arg, annotation) in enumerate(zip(launch.args, annotations, strict=True)):
        if not annotation.constant:
            yield position, arg


def export_bytecode(case: Case, launch: Launch, path: Path, version: str) -> None:
    """Compiles the kernel with cuTile Python under the assumptions that `ct.launch` would make."""
    constraints: list[Any] = list(launch.args)
    for position, arg in runtime_args(launch):
        constraints[position] = _constraint(arg)
    convention = compilation.CallingConvention.cutile_python_v2()
    signature = compilation.KernelSignature(constraints, convention, case.name)
    compilation.export_kernel(
        launch.kernel,
        [signature],
        path,
        gpu_code="sm_100" if "blackwell" in case.tags else "sm_90",
        output_format="tileir_bytecode",
        bytecode_version=version,
    )


def _constraint(arg: Argument) -> Any:
    if not isinstance(arg, np.ndarray):
        return compilation.ScalarConstraint({bool: ct.bool_, int: ct.int32, float: ct.float32}[type(arg)])
    strides = element_strides(arg)
    per_16_bytes = 16 // arg.itemsize
    return compilation.ArrayConstraint(
        ct.bool_ if arg.dtype == np.bool_ else getattr(ct, arg.dtype.name),
        arg.ndim,
        index_dtype=ct.int32,
        stride_lower_bound_incl=0,
        alias_groups=(),
        may_alias_internally=0 in strides,
        stride_constant=[1 if stride == 1 else None for stride in strides],
        stride_divisible_by=[per_16_bytes if stride % per_16_bytes == 0 else 1 for stride in strides],
        shape_divisible_by=[16 if extent % 16 == 0 else 1 for extent in arg.shape],
        base_addr_divisible_by=16,
    )
