"""Changes other packages in memory, never on disk."""

from __future__ import annotations

import ctypes
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import BuiltinFunctionType, ModuleType
from typing import Any


class _Definition(ctypes.Structure):
    """CPython's `PyMethodDef`."""

    _fields_ = [("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p)]


class _Builtin(ctypes.Structure):
    """What follows the header of CPython's `PyCFunctionObject`."""

    _fields_ = [("definition", ctypes.POINTER(_Definition)), ("receiver", ctypes.c_void_p)]


class Redirection:
    """Changes what a built-in function does, for all who hold it: partials, default arguments and attributes too."""

    _FAST_CALL_WITH_KEYWORDS = 0x82

    def __init__(self, function: Any) -> None:
        self.function = function
        self.fields = _Builtin.from_address(id(function) + object.__basicsize__)
        if (
            not isinstance(function, BuiltinFunctionType)
            or self.fields.receiver != id(function.__self__)
            or self.fields.definition[0].flags != self._FAST_CALL_WITH_KEYWORDS
        ):
            raise RuntimeError(f"tilec cannot take the place of {function!r}; was it replaced before tilec.install()?")
        make = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
        self.original = make(("PyCFunction_NewEx", ctypes.pythonapi))(
            self.fields.definition, self.fields.receiver, None
        )
        self.definition = _Definition.from_buffer_copy(self.fields.definition[0])
        # It takes the same parameters as such a function, and calls the receiver.
        self.definition.code = ctypes.cast(ctypes.pythonapi.PyObject_Vectorcall, ctypes.c_void_p)

    def lead_to(self, target: Callable[..., Any]) -> None:
        # pickle looks for a built-in among its receiver's attributes.
        if not isinstance(target, BuiltinFunctionType):
            setattr(target, self.function.__name__, self.function)
        for kept in (self, target):
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(kept))
        self.fields.definition, self.fields.receiver = ctypes.pointer(self.definition), id(target)


def rebind(replacements: dict[Any, Any]) -> None:
    """Replaces functions in every module, but ours, that has imported them by name."""
    by_identity = {id(old): new for old, new in replacements.items()}
    for name, module in list(sys.modules.items()):
        if issubclass(type(module), ModuleType) and not name.startswith("tilec."):
            # Asking a lazy module for an attribute would load it.
            names = object.__getattribute__(module, "__dict__")
            names.update({key: by_identity[id(old)] for key, old in list(names.items()) if id(old) in by_identity})


def when_imported(name: str, then: Callable[[], None]) -> None:
    if name in sys.modules:
        then()
    else:
        sys.meta_path.insert(0, _Watcher(name, then))


class _Watcher:
    def __init__(self, name: str, then: Callable[[], None]) -> None:
        self.name, self.then, self.is_asking = name, then, False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != self.name or self.is_asking:
            return None
        self.is_asking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_asking = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_then(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name and self in sys.meta_path:
                    sys.meta_path.remove(self)
                    self.then()

            spec.loader.exec_module = execute_then  # type: ignore[method-assign]
        return spec
