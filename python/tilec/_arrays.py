"""Shows cuTile's launcher the arrays among a kernel's arguments as if they were on a GPU."""

from __future__ import annotations

import copy
import ctypes
import dataclasses
import sys
from collections.abc import Callable, Iterator
from typing import Any

from tilec import _native


class ReadOnly(list[tuple[Any, Any]]):
    """For each read-only array of a launch, the memory that the kernel gets, and the array's own."""

    are_copied = False


class CopiedReadOnly(ReadOnly):
    are_copied = True


Adopter = Callable[[Any, ReadOnly], Any]

_adopt = _native.adopt
# DLPack's codes for the types that ml_dtypes adds to NumPy, which cannot export them.
_TYPE_CODES = {"bfloat16": 4, "float8_e4m3fn": 10, "float8_e5m2": 12, "float8_e8m0fnu": 14}


class _Adopted:
    __slots__ = ("array", "capsule")

    def __init__(self, array: object, capsule: object, type_code: int = 0) -> None:
        if error := _adopt(capsule, type_code):
            raise BufferError(error.decode())
        # cuTile lets go of the capsule before the kernel runs.
        self.array, self.capsule = array, capsule

    def __dlpack__(self, stream: int) -> object:
        return self.capsule


# cuTile's messages name an argument's type.
_Array, _Tensor = (type(name, (_Adopted,), {"__slots__": ()}) for name in ("array", "Tensor"))


def _adopt_numpy(array: Any, read_only: ReadOnly) -> Any:
    try:
        capsule = array.__dlpack__()
    except BufferError:
        if not array.flags.writeable and min(array.strides, default=0) >= 0:
            return _adopt_numpy(_writable(array, read_only), read_only)
        if not array.flags.writeable:
            raise BufferError("cuTile takes no negative strides") from None
        if array.dtype.name not in _TYPE_CODES:
            raise
        return _Array(array, array.view(f"u{array.itemsize}").__dlpack__(), _TYPE_CODES[array.dtype.name])
    return _Array(array, capsule)


def _writable(array: Any, read_only: ReadOnly) -> Any:
    """NumPy exports no read-only array."""
    last = sum((extent - 1) * stride for extent, stride in zip(array.shape, array.strides))
    memory = (ctypes.c_char * (array.size and last + array.itemsize)).from_address(array.ctypes.data)
    given = type(memory).from_buffer_copy(memory) if read_only.are_copied else memory
    read_only.append((given, memory))
    return sys.modules["numpy"].ndarray(array.shape, array.dtype, given, strides=array.strides)


def _adopt_tensor(tensor: Any, _: ReadOnly) -> Any:
    if tensor.is_neg() or tensor.is_conj():
        raise BufferError("torch has yet to negate or conjugate it; pass its resolve_neg().resolve_conj()")
    # Unlike `__dlpack__`, this takes a tensor that requires a gradient.
    return _Tensor(tensor, sys.modules["torch"]._C._to_dlpack(tensor))


def _adopt_dataclass(instance: Any, read_only: ReadOnly) -> Any:
    instance = copy.copy(instance)
    for field in dataclasses.fields(instance):
        object.__setattr__(instance, field.name, _adopt_any(getattr(instance, field.name), read_only))
    return instance


def _adopt_other(value: Any, _: ReadOnly) -> Any:
    if hasattr(value, "__dlpack__"):
        return _Array(value, value.__dlpack__())
    if hasattr(value, "__cuda_array_interface__"):
        raise BufferError("it is not in the CPU's memory")
    return value


class _Adopters(dict[type, Adopter | None]):
    """By an argument's type. None leaves it to cuTile, which takes or refuses it."""

    def __missing__(self, kind: type) -> Adopter | None:
        self[kind] = self.choose(kind)
        return self[kind]

    @staticmethod
    def choose(kind: type) -> Adopter | None:
        numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
        if numpy and issubclass(kind, numpy.ndarray):
            return _adopt_numpy
        if torch and issubclass(kind, torch.Tensor):
            return _adopt_tensor
        if kind is tuple or issubclass(kind, list):
            rebuild = tuple if kind is tuple else list
            return lambda items, read_only: rebuild([_adopt_any(item, read_only) for item in items])
        if dataclasses.is_dataclass(kind):
            return _adopt_dataclass
        return None if issubclass(kind, int | float | str | type | None) else _adopt_other


_ADOPTERS = _Adopters()


def _adopt_any(value: Any, read_only: ReadOnly) -> Any:
    adopt = _ADOPTERS[type(value)]
    return adopt(value, read_only) if adopt else value


def adopt_arguments(arguments: Any, read_only: ReadOnly) -> Any:
    if not isinstance(arguments, tuple | list):
        return arguments
    adopted = []
    try:
        for value in arguments:
            adopt = _ADOPTERS[type(value)]
            adopted.append(adopt(value, read_only) if adopt else value)
    except BufferError as error:
        raise ValueError(f"an array in argument #{len(adopted)} cannot be used: {error}") from None
    return tuple(adopted)


def _named_arrays(name: str, value: Any) -> Iterator[tuple[bytes, Any]]:
    if isinstance(value, _Adopted):
        yield name.encode(), value.capsule
    elif isinstance(value, tuple | list):
        for index, item in enumerate(value):
            yield from _named_arrays(f"{name}[{index}]", item)
    elif dataclasses.is_dataclass(type(value)):
        for field in dataclasses.fields(value):
            yield from _named_arrays(f"{name}.{field.name}", getattr(value, field.name))


def place_in_simulator(kernel: Any, adopted: Any) -> None:
    """cuTile is left to refuse what is no kernel, and arguments that do not match it."""
    function = getattr(kernel, "_annotated_function", None)
    named = zip(function.pysig.parameters, adopted) if function and isinstance(adopted, tuple) else ()
    arrays = [array for name, value in named for array in _named_arrays(name, value)]
    capsules = (ctypes.py_object * len(arrays))(*(capsule for _, capsule in arrays))
    _native.place(capsules, (ctypes.c_char_p * len(arrays))(*(name for name, _ in arrays)), len(arrays))
