"""Checks and times one way of doing one workload. Runs in the worker's process."""

from __future__ import annotations

import functools
import statistics
import struct
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from driver import Gpu
from packed_case import PackedCase
from worker import Outcome
from workloads import WORKLOADS, Problem, Shape

Job = Callable[..., Outcome]
BATCHES = 5
BATCH_SECONDS = 0.02


@functools.lru_cache(maxsize=1)
def prepare(name: str, shape: Shape) -> tuple[Problem, Tensor]:
    """The same data in every process, and its answer."""
    torch.set_default_device("cuda")
    torch.manual_seed(0)
    problem = WORKLOADS[name].build(*shape)
    return problem, problem.in_torch(*(tensor.float() for tensor in problem.inputs))


def find_mismatch(got: Tensor, want: Tensor) -> str | None:
    """A sum's rounding error follows the size of its terms, for which the row's root mean square stands."""
    tolerance = max(4 * torch.finfo(got.dtype).eps, 1e-5)
    good = (got.float() - want).abs() <= tolerance * (want.abs() + want.square().mean(-1, keepdim=True).sqrt())
    if good.all():
        return None
    first = int(good.flatten().byte().argmin())
    return f"{int((~good).sum())} wrong, first at {first}: {got.flatten()[first]:g}, not {want.flatten()[first]:g}"


def seconds_for_each(launch: Callable[[], object], count: int) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    # The first launch keeps the GPU busy while the others are queued, so that the host's time is not counted.
    launch()
    start.record()
    for _ in range(count):
        launch()
    end.record()
    torch.cuda.synchronize()
    return float(start.elapsed_time(end)) / 1000 / count


def measure(launch: Callable[[], Any], problem: Problem, want: Tensor) -> Outcome:
    """`launch` returns its result, or leaves it in the problem's output."""

    def check() -> str | None:
        problem.output.fill_(float("nan"))
        result = launch()
        torch.cuda.synchronize()
        return find_mismatch(result if isinstance(result, Tensor) else problem.output, want)

    if mismatch := check():
        return Outcome("WRONG", mismatch)
    count = max(1, int(BATCH_SECONDS / max(seconds_for_each(launch, 1), 1e-4)))
    _warm_up, *batches = (seconds_for_each(launch, count) for _ in range(1 + BATCHES))
    if mismatch := check():
        return Outcome("WRONG", f"after many launches, {mismatch}")
    return Outcome("ok", seconds=statistics.median(batches))


def time_cubin(gpu: Gpu, name: str, shape: Shape, case: PackedCase, build: dict[str, Any]) -> Outcome:
    problem, want = prepare(name, shape)
    parameters = []
    for tensor in [*problem.inputs, problem.output]:
        parameters.append(struct.pack("<Q", tensor.data_ptr()))
        parameters += (struct.pack("<i", number) for number in [*tensor.shape, *tensor.stride()])
    parameters += (struct.pack("<f", scalar) for scalar in problem.scalars)
    # torch allocates in the primary context and queues on the null stream, as `gpu` does.
    with gpu.load(case.read(build["cubin"]), name, [*problem.grid, 1, 1][:3], build["block"], parameters) as launch:
        return measure(launch, problem, want)


def time_triton(_: Gpu, name: str, shape: Shape, form: str) -> Outcome:
    problem, want = prepare(name, shape)
    outcomes = [measure(launch, problem, want) for launch in problem.in_triton[form].launches()]
    return min(outcomes, key=lambda outcome: (outcome.verdict != "ok", outcome.seconds))


def time_torch(_: Gpu, name: str, shape: Shape) -> Outcome:
    problem, want = prepare(name, shape)
    return measure(functools.partial(problem.in_torch, *problem.inputs), problem, want)


def describe(name: str, shape: Shape) -> tuple[list[str], int]:
    """The workload's forms in Triton and the bytes that it must move, found without allocating them."""
    with torch.device("meta"):
        problem = WORKLOADS[name].build(*shape)
    return list(problem.in_triton), sum(tensor.nbytes for tensor in [*problem.inputs, problem.output])
