"""What `import cupy` gives where CUDA is emulated: NumPy, with an array type that stands for the GPU's memory."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy

from tilec._streams import Device, Event, Stream, default_stream, do_nothing

__path__: list[str] = []
_CONVERSIONS = {"array", "asarray", "asanyarray", "ascontiguousarray", "asfortranarray", "require"}


class ndarray(numpy.ndarray[Any, Any]):
    device: Any = Device()

    @property
    def data(self) -> Any:
        return SimpleNamespace(ptr=self.ctypes.data)

    def get(self, stream: object = None, order: Any = "C", out: Any = None, blocking: bool = True) -> Any:
        if out is None:
            return numpy.array(self, order=order)
        numpy.copyto(out, self, casting="no")
        return out

    def set(self, arr: Any, stream: object = None) -> None:
        numpy.copyto(self, arr, casting="no")


def asnumpy(a: Any, stream: object = None, order: Any = "C", out: Any = None, *, blocking: bool = True) -> Any:
    return a.get(order=order, out=out) if isinstance(a, ndarray) else numpy.asarray(a, order=order)


def get_array_module(*values: object) -> ModuleType:
    return sys.modules[__name__] if any(isinstance(value, ndarray) for value in values) else numpy


def _on_gpu(result: Any, on_host: list[Any]) -> Any:
    if type(result) in (tuple, list):
        return type(result)(_on_gpu(item, on_host) for item in result)
    if not isinstance(result, numpy.ndarray | numpy.generic):
        return result
    is_shared = any(numpy.may_share_memory(result, source) for source in on_host)
    return (numpy.array(result) if is_shared else numpy.asarray(result)).view(ndarray)


def _is_in_host_memory(value: Any, is_converted: bool) -> bool:
    if isinstance(value, ndarray | list | tuple) or getattr(value, "is_cuda", False):
        return False
    return is_converted or isinstance(value, numpy.ndarray)


def _for_gpu(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """The GPU's arrays never share memory with the host's."""
    is_conversion = name in _CONVERSIONS

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        if is_conversion:
            options.pop("blocking", None)
        given = [*arguments, *options.values()]
        on_host = [value for index, value in enumerate(given) if _is_in_host_memory(value, is_conversion and not index)]
        # CuPy's samplers take a type, and most of NumPy's do not.
        dtype = options.pop("dtype", None) if name in vars(numpy.random) else None
        result = _on_gpu(function(*arguments, **options), on_host)
        if dtype is None:
            return result
        if name in ("rand", "random", "random_sample"):
            # Rounding must not reach 1.
            result = numpy.minimum(result, numpy.nextafter(numpy.dtype(dtype).type(1), numpy.dtype(dtype).type(0)))
        return numpy.asarray(result, dtype).view(ndarray)

    return call


def _borrow(module: ModuleType, name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    value = getattr(module, name)
    return _for_gpu(value, name) if callable(value) and not isinstance(value, type | numpy.ufunc) else value


def _submodule(name: str, **names: object) -> ModuleType:
    module = sys.modules[f"{__name__}.{name}"] = ModuleType(f"{__name__}.{name}")
    vars(module).update(names)
    return module


__getattr__ = functools.partial(_borrow, numpy)
fft, linalg, random, testing = (
    _submodule(name, __getattr__=lambda wanted, name=name: _borrow(getattr(numpy, name), wanted))
    for name in ("fft", "linalg", "random", "testing")
)
cuda = _submodule(
    "cuda",
    Device=Device,
    Event=Event,
    Stream=Stream,
    get_current_stream=default_stream,
    get_elapsed_time=Event.elapsed_time,
    runtime=_submodule("cuda.runtime", deviceSynchronize=do_nothing, getDeviceCount=lambda: 1),
)
