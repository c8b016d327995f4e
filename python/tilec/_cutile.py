"""Gives cuTile Python our compiler and our driver."""

from __future__ import annotations

import ctypes
import functools
import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from types import ModuleType

from cuda.tile import _compile

from tilec import _host, _native

DEFAULT_GPU = "sm_100"
_DRIVER_MODULE = "cuda.tile._load_libcuda"


class _Driver(ModuleType):
    """Takes the place of the module from which cuTile's launcher gets the driver, once, when it first needs it."""

    gpu_name: str | None = None
    """The pretended GPU, or None for a real one."""
    is_in_use = False
    entry_point = ctypes.c_void_p()

    @property
    def cuGetProcAddress_v2_ptrptr(self) -> int:
        if not self.gpu_name:
            try:
                original = ctypes.CDLL("libcuda.so.1").cuGetProcAddress_v2
            except OSError as error:
                remedy = 'without a GPU, use tilec.install(device="cpu") or python -m tilec --device=cpu'
                raise RuntimeError(f"cannot load NVIDIA's driver ({error}); {remedy}") from None
            self.entry_point.value = _native.gpu_driver(original)
        self.is_in_use = True
        return ctypes.addressof(self.entry_point)


_driver = _Driver(_DRIVER_MODULE)


def take_over(device: str, gpu_name: str | None) -> str | None:
    """Returns the name of the pretended GPU, if there is one."""
    if sys.modules.setdefault(_DRIVER_MODULE, _driver) is not _driver:
        raise RuntimeError(
            "cuTile has already loaded NVIDIA's driver; call tilec.install() earlier, or run python -m tilec SCRIPT"
        )
    gpu_name = None if device == "cuda" else gpu_name or _driver.gpu_name or DEFAULT_GPU
    if _driver.is_in_use and gpu_name != _driver.gpu_name:
        used = f"the cpu or sim device as {_driver.gpu_name}" if _driver.gpu_name else "a GPU"
        raise RuntimeError(f"cuTile has already used {used}; choose before the first launch")
    if gpu_name and (error := _native.host_driver(gpu_name.encode(), _driver.entry_point)):
        raise ValueError(error.decode())
    _driver.gpu_name = gpu_name
    _replace_compiler()
    _host.run_on(device)
    return gpu_name


@functools.cache
def _replace_compiler() -> None:
    if ptxas := _find_ptxas():
        # The libdevice beside it comes with it.
        os.environ["TILEC_PTXAS"] = ptxas
    path, libraries = os.environ.get("PATH", ""), os.environ.get("LD_LIBRARY_PATH", "")
    compiler = _compile._CompilerBinary(str(_native.PROGRAMS / "tilec"), path, libraries, pass_cuda_home_var=True)
    _compile._find_compiler_bin = lambda: compiler
    _compile._bytecode_to_mlir_text = _disassemble
    _compile._get_compiler_version_string.cache_clear()
    _compile._get_max_supported_bytecode_version.cache_clear()


def _find_ptxas() -> str | None:
    """That of NVIDIA's wheel, on which ours depends, comes before any on PATH."""
    namespace = importlib.util.find_spec("nvidia")
    files = [Path(folder, "cu13/bin/ptxas") for folder in namespace and namespace.submodule_search_locations or []]
    return os.environ.get("TILEC_PTXAS") or next((str(file) for file in files if file.exists()), None)


def _disassemble(bytecode: bytes, **_: object) -> str:
    command = [str(_native.PROGRAMS / "tile-translate"), "--cudatilebc-to-mlir"]
    done = subprocess.run(command, input=bytecode, capture_output=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.decode(errors="replace").strip())
    return done.stdout.decode()
