"""Changes other packages in memory, never on disk."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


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
