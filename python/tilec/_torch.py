"""Lets a program that was written for a GPU keep its tensors in the CPU's memory.

The program is told that those which a GPU would hold are on `cuda:0`.
torch's own code is told the truth, so it takes the CPU's paths.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import torch
from torch.nn import attention
from torch.utils import _device

from tilec._placement import follow_all_threads, follow_operations, is_on_gpu, place
from tilec._streams import Event, Stream, default_stream, do_nothing

_GPU = torch.device("cuda", 0)
_DISGUISED_GPU = torch.device("cpu")
"""What torch's own code is told. If it hands this very object back, it means the GPU."""
_to, _is_in_cpu_memory = torch.Tensor.to, torch.Tensor.is_cpu.__get__


def _is_gpu(device: object) -> bool:
    is_named = isinstance(device, str | torch.device) and str(device).startswith("cuda")
    return is_named or type(device) is int or device is _DISGUISED_GPU


def _is_emulated(device: object) -> bool:
    return _is_gpu(device) or isinstance(device, str | torch.device) and str(device).startswith("cpu")


def _is_for_torch() -> bool:
    """Whether the caller was called by torch."""
    return str(sys._getframe(2).f_globals.get("__name__")).partition(".")[0] == "torch"


def _making_on_cpu(make: Callable[..., Any]) -> Callable[..., Any]:
    # These may share the memory of what they are given, which two devices cannot.
    settle = _moved if make.__name__ in ("as_tensor", "asarray") else place

    @functools.wraps(make)
    def make_on_cpu(*arguments: Any, **options: Any) -> Any:
        options.pop("pin_memory", None)
        if not _is_emulated(device := options.get("device")):
            return make(*arguments, **options)
        return settle(make(*arguments, **options | {"device": "cpu"}), _is_gpu(device))

    return make_on_cpu


def _beside_input(make: Callable[..., Any]) -> Callable[..., Any]:
    """For functions whose result comes from no operation on their first argument."""

    @functools.wraps(make)
    def make_beside(source: Any, *arguments: Any, **options: Any) -> Any:
        result = make(source, *arguments, **options)
        first = source[0] if isinstance(source, tuple | list) else source
        return place(result, True) if is_on_gpu(first) and options.get("device") is None else result

    return make_beside


def _moved(tensor: Any, to_gpu: bool, *arguments: Any, **options: Any) -> Any:
    """A move to the other device copies, and any other does not."""
    follow_operations()
    if (was_on_gpu := is_on_gpu(tensor)) == to_gpu:
        return _to(tensor, "cpu", *arguments, **options)
    result = place(_to(tensor, "cpu", *arguments[:2], **options | {"copy": True}), to_gpu)
    if result.grad_fn:
        result.grad_fn.register_hook(
            lambda gradients, _: tuple(each if each is None else _moved(each, was_on_gpu) for each in gradients)
        )
    return result


def _move(tensor: Any, *arguments: Any, **options: Any) -> Any:
    if "tensor" in options:
        arguments = (options.pop("tensor"), *arguments)
    if arguments and isinstance(like := arguments[0], torch.Tensor) and _is_in_cpu_memory(like):
        return _moved(tensor, is_on_gpu(like), like.dtype, *arguments[1:], **options)
    device = options.get("device", arguments[0] if arguments else None)
    if not _is_emulated(device):
        return _to(tensor, *arguments, **options)
    others = arguments[1:] if options.pop("device", None) is None else arguments
    return _moved(tensor, _is_gpu(device), *others, **options)


def _emulate_default_device() -> None:
    context, constructors = _device.DeviceContext, _device._device_constructors()
    choose, call = context.__init__, context.__torch_function__

    def choose_emulated(self: Any, device: object) -> None:
        choose(self, "cpu" if _is_gpu(device) else device)
        if _is_gpu(device):
            self.device = _DISGUISED_GPU

    def call_emulated(self: Any, function: Any, types: object, args: Any = (), kwargs: Any = None) -> Any:
        if function in constructors and (kwargs or {}).get("device") is None:
            return _making_on_cpu(function)(*args, **(kwargs or {}) | {"device": self.device})
        return call(self, function, types, args, kwargs)

    context.__init__, context.__torch_function__ = choose_emulated, call_emulated


def _emulate_copies() -> None:
    """These make storage without an operation."""
    torch.serialization.register_package(
        0,
        lambda storage: "cuda:0" if is_on_gpu(storage) else None,
        lambda storage, location: place(storage, _is_gpu(location)) if _is_emulated(location) else None,
    )
    clone = torch.UntypedStorage.clone
    torch.UntypedStorage.clone = lambda self: place(clone(self), is_on_gpu(self))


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
    for owner, name in [
        (tensor, "new"),
        (tensor, "new_tensor"),
        (torch, "from_dlpack"),
        (torch.utils.dlpack, "from_dlpack"),
        (torch, "vander"),
        (torch._C._nn, "pad_sequence"),
    ]:
        setattr(owner, name, _beside_input(getattr(owner, name)))
    for owner, names in [
        (torch, [name for name in vars(torch) if name in makers or name.endswith("_like")]),
        (torch.fft, ["fftfreq", "rfftfreq"]),
        (tensor, [name for name in dir(tensor) if name.partition("_")[0] == "new"]),
    ]:
        for name in names:
            setattr(owner, name, _making_on_cpu(getattr(owner, name)))

    move_module = torch.nn.Module.to

    def move_module_like(self: Any, *arguments: Any, **options: Any) -> Any:
        if arguments and isinstance(like := arguments[0], tensor) and is_on_gpu(like):
            arguments = (_GPU, like.dtype, *arguments[1:])
        return move_module(self, *arguments, **options)

    torch.nn.Module.to = move_module_like
    start_autocast = torch.autocast.__init__
    torch.autocast.__init__ = lambda self, device_type, dtype=None, *others, **options: start_autocast(
        self, *(("cpu", dtype or torch.float16) if _is_gpu(device_type) else (device_type, dtype)), *others, **options
    )
    torch.Generator = _Generator
    torch.mm, torch.bmm = _with_out_dtype(torch.mm), _with_out_dtype(torch.bmm)
    tensor.to = _move
    tensor.cuda = lambda self, device=None, non_blocking=False, **options: _moved(self, True, **options)
    tensor.cpu = lambda self, **options: _moved(self, False, **options)
    tensor.type_as = lambda self, other: _move(self, other)
    tensor.pin_memory = lambda self: self.clone()
    tensor.record_stream = do_nothing
    tensor.is_cuda = property(lambda self: is_on_gpu(self) and not _is_for_torch())
    tensor.is_cpu = property(lambda self: _is_in_cpu_memory(self) and (_is_for_torch() or not is_on_gpu(self)))
    tensor.device = property(
        lambda self: (_DISGUISED_GPU if _is_for_torch() else _GPU) if is_on_gpu(self) else device_of(self)
    )
    tensor.get_device = lambda self: 0 if is_on_gpu(self) and not _is_for_torch() else -1


def emulate_cuda() -> None:
    _emulate_default_device()
    _emulate_tensors()
    _emulate_copies()
    follow_all_threads()
    Stream.device = _GPU
    vars(torch.cuda.nvtx).update({name: lambda *_: 0 for name in ("range_push", "range_pop", "mark")})
    attention.sdpa_kernel = _any_back_end
    vars(torch.cuda).update(
        # torch's compiler, which its optimizers import, needs each name to have a function of its own.
        {name: lambda *_, **__: None for name in ("synchronize", "set_device", "set_stream", "empty_cache", "init")},
        reset_peak_memory_stats=lambda device=None: None,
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
