"""Chooses the device, for this process and for the Python processes that it starts."""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
import warnings
from importlib.machinery import ModuleSpec
from typing import Literal, cast

from tilec._patching import when_imported

Device = Literal["cuda", "cpu", "sim"]
DEVICES = ("cuda", "cpu", "sim")

_SETTINGS = "TILEC_INSTALLED"
COMMAND_LINE = "TILEC_COMMAND_LINE"
"""The device and the GPU that `python -m tilec` was given, either of which may be empty."""
_STARTUP = os.path.join(os.path.dirname(__file__), "startup")


def install(device: Device = "cuda", *, gpu_name: str | None = None, emulate_cuda: bool = False) -> None:
    """Makes cuTile Python use tilec. Call it before the first launch.

    Args:
        device: Where `ct.launch` runs kernels. On "cpu" and "sim" it takes NumPy arrays and CPU tensors. A later call
            may change between those two.
        gpu_name: The GPU that "cpu" and "sim" pass for. The default, "sm_100", has the data types that cuTile's arrays
            can have.
        emulate_cuda: On "cpu" and "sim", keep what torch and CuPy would put on a GPU in the CPU's memory. This lasts
            as long as the process.

    The `--device` and `--gpu-name` of `python -m tilec` come before these.
    """
    if device not in DEVICES:
        raise ValueError(f"unknown device {device!r}; choose one of {', '.join(DEVICES)}")
    if device == "cuda" and (gpu_name or emulate_cuda):
        raise ValueError("gpu_name and emulate_cuda are for the devices cpu and sim")
    device, gpu_name = _overruled(device, gpu_name)
    is_emulating = _emulate_cuda.cache_info().currsize > 0
    if device == "cuda" and is_emulating:
        raise RuntimeError("torch and CuPy already keep their arrays in the CPU's memory, so a GPU cannot be used")
    emulate_cuda = device != "cuda" and (emulate_cuda or is_emulating)
    # First, so that what a parent asked for is done by now.
    import cuda.tile  # noqa: F401

    from tilec import _cutile

    gpu_name = _cutile.take_over(device, gpu_name)
    if emulate_cuda:
        _emulate_cuda()
    os.environ[_SETTINGS] = f"{device},{gpu_name or ''},{'emulate' if emulate_cuda else ''}"
    search_path = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
    if _STARTUP not in search_path:
        os.environ["PYTHONPATH"] = os.pathsep.join([_STARTUP, *search_path])


def _overruled(device: Device, gpu_name: str | None) -> tuple[Device, str | None]:
    chosen, _, chosen_gpu = os.environ.get(COMMAND_LINE, "").partition(",")
    # "cuda" is also what a bare `install()` says.
    if chosen and device not in (chosen, "cuda"):
        warnings.warn(f"kernels run on {chosen}, as python -m tilec was told, and not on {device}", stacklevel=3)
    device = cast(Device, chosen or device)
    return device, None if device == "cuda" else chosen_gpu or gpu_name


def inherit() -> None:
    """Does what the parent's `install` did, once this process has a use for it."""
    if _SETTINGS not in os.environ:
        return
    device, gpu_name, emulates = os.environ[_SETTINGS].split(",")

    def take_over() -> None:
        from tilec import _cutile

        _cutile.take_over(device, gpu_name or None)

    when_imported("cuda.tile", take_over)
    if emulates:
        _emulate_cuda()


@functools.cache
def _emulate_cuda() -> None:
    when_imported("torch", lambda: importlib.import_module("tilec._torch").emulate_cuda())
    sys.meta_path.insert(0, _CupyFinder())


class _CupyFinder:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        stand_in = os.path.join(os.path.dirname(__file__), "_cupy.py")
        return importlib.util.spec_from_file_location(name, stand_in) if name == "cupy" else None
