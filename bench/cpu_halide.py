"""The CPU benchmark's work in Halide, as each of its autoschedulers for CPUs schedules it."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import halide as hl
import numpy as np

from cpu_kernels import EPSILON

AUTOSCHEDULERS = "Adams2019", "Mullapudi2016", "Li2018"
x, y = hl.Var("x"), hl.Var("y")


def defined(value: Any, *variables: Any) -> Any:
    function = hl.Func()
    function[variables] = value
    return function


def total(term: Any, *variables: Any) -> Any:
    function = defined(hl.f32(0), *variables)
    function[variables] += term
    return function


def along(image: Any) -> Any:
    return hl.RDom([(0, image.width())]).x


def matmul(a: Any, b: Any) -> Any:
    k = along(a)
    return total(a[k, y] * b[x, k], x, y)[x, y]


def softmax(rows: Any) -> Any:
    k, largest = along(rows), defined(hl.Float(32).min(), y)
    largest[y] = hl.max(largest[y], rows[k, y])
    powers = defined(hl.exp(rows[x, y] - largest[y]), x, y)
    return powers[x, y] / total(powers[k, y], y)[y]


def layer_norm(rows: Any, weight: Any, bias: Any) -> Any:
    k = along(rows)
    centered = defined(rows[x, y] - total(rows[k, y], y)[y] / rows.width(), x, y)
    scale = defined(1 / hl.sqrt(total(centered[k, y] * centered[k, y], y)[y] / rows.width() + hl.f32(EPSILON)), y)
    return centered[x, y] * scale[y] * weight[x] + bias[x]


def blur(image: Any) -> Any:
    across = defined(image[x, y] + image[x + 1, y] + image[x + 2, y], x, y)
    return (across[x, y] + across[x, y + 1] + across[x, y + 2]) * hl.f32(1 / 9)


@cache
def load_autoscheduler(name: str) -> None:
    hl.load_plugin(str(next(Path(hl.install_dir()).glob(f"lib*/libautoschedule_{name.lower()}.so"))))


def scheduled(name: str, arrays: list[np.ndarray], threads: int) -> Iterator[tuple[str, Callable[[], object]]]:
    """For each autoscheduler, a call that fills the last array. It is given the arrays' true sizes."""
    algorithms: dict[str, Callable[..., Any]] = {f.__name__: f for f in (matmul, softmax, layer_norm, blur)}
    target = hl.get_jit_target_from_environment()
    for autoscheduler in AUTOSCHEDULERS:
        load_autoscheduler(autoscheduler)
        inputs = [hl.ImageParam(hl.Float(32), array.ndim) for array in arrays[:-1]]
        output = defined(algorithms[name](*inputs), x, y)
        for part, array in zip([*inputs, output], arrays):
            part.set_estimates([(0, extent) for extent in reversed(array.shape)])
        pipeline = hl.Pipeline(output)
        pipeline.apply_autoscheduler(target, hl.AutoschedulerParams(autoscheduler, {"parallelism": str(threads)}))
        yield autoscheduler, partial(pipeline.compile_to_callable(inputs, target), *map(hl.Buffer, arrays))
