"""Lets a program that was written for a GPU keep its tensors in the CPU's memory.

The program is told that every tensor is on `cuda:0`. torch's own code is told the truth, so it takes the CPU's paths.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import weakref
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import torch
from torch.nn import attention
from torch.utils import _device

from tilec._streams import Event, Stream, default_stream, do_nothing

_GPU = torch.device("cuda", 0)
_to = torch.Tensor.to
_on_gpu: weakref.WeakSet[Any] = weakref.WeakSet()
"""The storage that was made for the GPU or moved there. Where the result of an operation belongs is not known."""


def _is_gpu(device: object) -> bool:
    return type(device) is int or isinstance(device, str | torch.device) and str(device).startswith("cuda")


def _is_for_torch() -> bool:
    """Whether the caller was called by torch."""
    return str(sys._getframe(2).f_globals.get("__name__")).partition(".")[0] == "torch"


def _mark(result: Any) -> Any:
    if type(result) is torch.Tensor and result.layout == torch.strided:
        _on_gpu.add(result.untyped_storage())
    return result


def _making_on_cpu(make: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(make)
    def make_on_cpu(*arguments: Any, **options: Any) -> Any:
        options.pop("pin_memory", None)
        if not _is_gpu(options.get("device")):
            return make(*arguments, **options)
        result = make(*arguments, **options | {"device": "cpu"})
        # These share the memory of what they are given, which a GPU cannot.
        return _moved(result, True) if make.__name__ in ("as_tensor", "asarray") else _mark(result)

    return make_on_cpu


def _moved(tensor: Any, to_gpu: bool, *arguments: Any, **options: Any) -> Any:
    """A move copies, so that a kernel cannot change the host's tensor."""
    if tensor.layout == torch.strided and not (to_gpu and tensor.untyped_storage() in _on_gpu):
        options["copy"] = True
    result = _to(tensor, "cpu", *arguments, **options)
    return _mark(result) if to_gpu else result


def _move(tensor: Any, *arguments: Any, **options: Any) -> Any:
    device = options.get("device", arguments[0] if arguments else None)
    if not _is_gpu(device) and (_is_for_torch() or not isinstance(device, str | torch.device) or str(device) != "cpu"):
        return _to(tensor, *arguments, **options)
    others = arguments[1:] if options.pop("device", None) is None else arguments
    return _moved(tensor, _is_gpu(device), *others, **options)


class _GeneratorType(type):
    def __call__(cls, device: object = "cpu") -> Any:
        return torch._C.Generator("cpu" if _is_gpu(device) else device)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, torch._C.Generator)


class _Generator(metaclass=_GeneratorType):
    pass


def _with_out_dtype(multiply: Callable[..., Any]) -> Callable[..., Any]:
    """torch has this argument only for a GPU."""

    @functools.wraps(multiply)
    def multiply_as(input: Any, mat2: Any, out_dtype: Any = None, **options: Any) -> Any:
        return multiply(_to(input, dtype=out_dtype), _to(mat2, dtype=out_dtype), **options)

    return multiply_as


@contextlib.contextmanager
def _any_back_end(*_: object, **__: object) -> Iterator[None]:
    yield


def _capability(device: object = None) -> tuple[int, int]:
    from cuda.tile._cext import get_compute_capability

    return get_compute_capability()  # type: ignore[no-any-return]


def _properties(device: object = None) -> SimpleNamespace:
    major, minor = _capability()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    cores = len(os.sched_getaffinity(0))
    return SimpleNamespace(
        name="tilec", major=major, minor=minor, multi_processor_count=cores, total_memory=memory, L2_cache_size=1 << 20
    )


def _emulate_tensors() -> None:
    tensor, device_of = torch.Tensor, torch.Tensor.device.__get__
    # Asked before they change, since `with torch.device(...)` remembers these functions.
    makers = {maker.__name__ for maker in _device._device_constructors()} | {"normal"}
    for owner, names in [
        (torch, [name for name in vars(torch) if name in makers or name.endswith("_like")]),
        (torch.fft, ["fftfreq", "rfftfreq"]),
        (tensor, [name for name in dir(tensor) if name.startswith("new_")]),
    ]:
        for name in names:
            setattr(owner, name, _making_on_cpu(getattr(owner, name)))

    choose_default = _device.DeviceContext.__init__
    _device.DeviceContext.__init__ = lambda self, device: choose_default(self, "cpu" if _is_gpu(device) else device)

    start_autocast = torch.autocast.__init__
    torch.autocast.__init__ = lambda self, device_type, dtype=None, *others, **options: start_autocast(
        self, *(("cpu", dtype or torch.float16) if _is_gpu(device_type) else (device_type, dtype)), *others, **options
    )
    torch.Generator = _Generator
    torch.mm, torch.bmm = _with_out_dtype(torch.mm), _with_out_dtype(torch.bmm)
    tensor.to = _move
    tensor.cuda = lambda self, device=None, non_blocking=False, **options: _moved(self, True, **options)
    tensor.cpu = lambda self, **options: (
        _to(self, "cpu", **options) if _is_for_torch() else _moved(self, False, **options)
    )
    tensor.pin_memory = lambda self: self.clone()
    tensor.record_stream = do_nothing
    tensor.is_cuda = property(lambda self: self.is_cpu and not _is_for_torch())
    tensor.device = property(lambda self: _GPU if self.is_cpu and not _is_for_torch() else device_of(self))


def emulate_cuda() -> None:
    _emulate_tensors()
    attention.sdpa_kernel = _any_back_end
    vars(torch.cuda).update(
        # torch's compiler, which its optimizers import, needs each name to have a function of its own.
        {name: lambda *_, **__: None for name in ("synchronize", "set_device", "set_stream", "empty_cache", "init")},
        is_available=lambda: not _is_for_torch(),
        device_count=lambda: int(not _is_for_torch()),
        is_bf16_supported=lambda *_, **__: True,
        current_device=lambda: 0,
        device=type("device", (contextlib.nullcontext,), {}),
        stream=lambda stream: contextlib.nullcontext(),
        current_stream=lambda device=None: default_stream(),
        default_stream=default_stream,
        Stream=Stream,
        Event=Event,
        get_device_capability=_capability,
        get_device_properties=_properties,
        get_device_name=lambda device=None: _properties().name,
    )
