"""Finds the package's programs, and declares the functions of its library, which is python/native."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_double, c_size_t, c_uint8, c_void_p, py_object
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parent
PROGRAMS = _PACKAGE / "bin" if (_PACKAGE / "bin").exists() else _PACKAGE.parents[1] / "target/release"
LIBRARY = PROGRAMS / "libtilec_python.so"

_WITHOUT_GIL, _WITH_GIL = ctypes.CDLL(str(LIBRARY)), ctypes.PyDLL(str(LIBRARY))
Image = c_uint8 * 16
"""What stands for a cubin."""
_Outcome = c_char_p
"""None, or what went wrong."""


def _declare(function: Any, result: type | None, *parameters: type) -> Any:
    function.restype, function.argtypes = result, parameters
    return function


gpu_driver = _declare(_WITH_GIL.tilec_gpu_driver, c_void_p, c_void_p)
host_driver = _declare(_WITH_GIL.tilec_host_driver, _Outcome, c_char_p, POINTER(c_void_p))
adopt = _declare(_WITH_GIL.tilec_adopt, _Outcome, py_object, c_uint8)
place = _declare(_WITH_GIL.tilec_place, None, POINTER(py_object), POINTER(c_char_p), c_size_t)
compile = _declare(_WITHOUT_GIL.tilec_compile, _Outcome, c_char_p, c_size_t, c_char_p, c_bool, POINTER(Image))
finish = _declare(_WITHOUT_GIL.tilec_finish, _Outcome, c_bool, c_bool, POINTER(c_double))
only_loads = _declare(_WITH_GIL.tilec_only_loads, c_bool, c_void_p)
