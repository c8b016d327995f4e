"""Knows which of torch's tensors a real GPU would hold. That is a property of the storage, so views share it."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

_MARK = "_tilec_on_gpu"
_aten = torch.ops.aten
# These take a source on either device, and leave the destination where it is.
_TRANSFERS = {_aten.copy_, _aten._foreach_copy_, _aten.fill_, _aten.index_put_, _aten._index_put_impl_}
_thread = threading.local()


def _memory(value: Any) -> Any:
    """Sparse tensors and wrappers have no storage."""
    return value.untyped_storage() if isinstance(value, torch.Tensor) and torch._C._has_storage(value) else value


def is_on_gpu(tensor_or_storage: Any) -> bool:
    return getattr(_memory(tensor_or_storage), _MARK, False)


def place(tensor_or_storage: Any, on_gpu: bool) -> Any:
    follow_operations()
    setattr(_memory(tensor_or_storage), _MARK, on_gpu)
    return tensor_or_storage


def _tensors(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, torch.Tensor):
            yield value
        elif isinstance(value, tuple | list):
            yield from _tensors(value)


class _Follower(TorchDispatchMode):  # type: ignore[misc]
    """Sees every operation, those of autograd too. One with an operand on the GPU has its results there."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise the first operation imports torch's compiler, which takes seconds."""
        return False

    def __torch_dispatch__(self, operation: Any, _: object, arguments: Any = (), options: Any = None) -> Any:
        result = operation(*arguments, **options or {})
        if operation.overloadpacket not in _TRANSFERS and any(map(is_on_gpu, _tensors(arguments))):
            for tensor in _tensors([result]):
                setattr(_memory(tensor), _MARK, True)
        return result


def follow_operations() -> None:
    """torch's modes belong to a thread."""
    if not hasattr(_thread, "is_followed"):
        _thread.is_followed = True
        # Beneath the program's own modes, each of which must be on top when it is left.
        others = [torch._C._pop_torch_dispatch_stack(None) for _ in range(torch._C._len_torch_dispatch_stack())]
        for mode in [_Follower(), *reversed(others)]:
            torch._C._push_on_torch_dispatch_stack(mode)


def follow_all_threads() -> None:
    start = threading.Thread._bootstrap_inner  # type: ignore[attr-defined]

    def start_followed(thread: threading.Thread) -> None:
        follow_operations()
        start(thread)

    threading.Thread._bootstrap_inner = start_followed  # type: ignore[attr-defined]
    follow_operations()
