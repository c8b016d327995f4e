"""`tilec.install()` puts this folder on PYTHONPATH, so that the Pythons which a program starts use tilec too."""

import importlib.machinery
import importlib.util
import os
import sys

_FOLDER = os.path.dirname(__file__)


def _load(name: str, folders: list[str]) -> bool:
    spec = importlib.machinery.PathFinder.find_spec(name, folders)
    if spec and spec.loader:
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return spec is not None


sys.path[:] = [folder for folder in sys.path if folder != _FOLDER]
# cuTile needs as much. The child may be any Python.
if sys.version_info >= (3, 11) and _load("tilec", [os.path.dirname(os.path.dirname(_FOLDER))]):  # noqa: UP036
    sys.modules["tilec"]._install.inherit()
# The one that this file hides.
_load("sitecustomize", sys.path)
