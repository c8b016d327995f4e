"""The CUDA driver through ctypes. Kernels are loaded and launched by the calls that cuTile Python makes."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p

COMPUTE_CAPABILITY_MAJOR = 75
COMPUTE_CAPABILITY_MINOR = 76


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("dynamic_shared_bytes", c_uint),
        ("stream", c_void_p),
        ("attributes", c_void_p),
        ("attribute_count", c_uint),
    )


PROTOTYPES: dict[str, list[type]] = {
    "cuInit": [c_uint],
    "cuGetErrorName": [c_int, POINTER(c_char_p)],
    "cuDriverGetVersion": [POINTER(c_int)],
    "cuDeviceGet": [POINTER(c_int), c_int],
    "cuDeviceGetName": [c_char_p, c_int, c_int],
    "cuDeviceGetAttribute": [POINTER(c_int), c_int, c_int],
    "cuDevicePrimaryCtxRetain": [POINTER(c_void_p), c_int],
    "cuCtxSetCurrent": [c_void_p],
    "cuCtxSynchronize": [],
    "cuMemAlloc_v2": [POINTER(c_uint64), c_size_t],
    "cuMemFree_v2": [c_uint64],
    "cuMemcpyHtoD_v2": [c_uint64, c_void_p, c_size_t],
    "cuMemcpyDtoH_v2": [c_void_p, c_uint64, c_size_t],
    "cuLibraryLoadData": [POINTER(c_void_p), c_void_p, c_void_p, c_void_p, c_uint, c_void_p, c_void_p, c_uint],
    "cuLibraryGetKernel": [POINTER(c_void_p), c_void_p, c_char_p],
    "cuLibraryUnload": [c_void_p],
    "cuLaunchKernelEx": [POINTER(LaunchConfig), c_void_p, POINTER(c_void_p), c_void_p],
}


class DriverError(Exception):
    """After one, the process may never be able to use the GPU again."""


class Gpu:
    """The first GPU that the driver shows, with its primary context current."""

    def __init__(self) -> None:
        try:
            self.library = ctypes.CDLL("libcuda.so.1")
            for function, parameters in PROTOTYPES.items():
                getattr(self.library, function).argtypes = parameters
        except (OSError, AttributeError) as error:
            raise DriverError(f"a driver for CUDA 13 is needed: {error}") from error
        device, context, name = c_int(), c_void_p(), ctypes.create_string_buffer(256)
        self.call("cuInit", 0)
        self.call("cuDeviceGet", byref(device), 0)
        self.call("cuDeviceGetName", name, len(name), device)
        self.call("cuDevicePrimaryCtxRetain", byref(context), device)
        self.call("cuCtxSetCurrent", context)
        major = self.query("cuDeviceGetAttribute", COMPUTE_CAPABILITY_MAJOR, device)
        minor = self.query("cuDeviceGetAttribute", COMPUTE_CAPABILITY_MINOR, device)
        version = self.query("cuDriverGetVersion")
        self.capability = 10 * major + minor
        self.description = f"{name.value.decode()}, sm_{self.capability}, CUDA {version // 1000}.{version % 1000 // 10}"

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, function)(*arguments):
            name = c_char_p()
            self.library.cuGetErrorName(status, byref(name))
            raise DriverError(f"{function}: {name.value.decode() if name.value else status}")

    def query(self, function: str, *arguments: object) -> int:
        answer = c_int()
        self.call(function, byref(answer), *arguments)
        return answer.value

    def upload(self, data: bytes) -> int:
        address = c_uint64()
        # The driver refuses to allocate nothing.
        self.call("cuMemAlloc_v2", byref(address), max(len(data), 1))
        self.call("cuMemcpyHtoD_v2", address, data, len(data))
        return address.value

    def download_and_free(self, address: int, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        self.call("cuMemcpyDtoH_v2", data, address, size)
        self.call("cuMemFree_v2", address)
        return data.raw

    @contextmanager
    def load(
        self, cubin: bytes, entry: str, grid: Sequence[int], block: Sequence[int], parameters: list[bytes]
    ) -> Iterator[Callable[[], None]]:
        """Gives a function that queues one launch. Leaving waits for them all."""
        library, kernel = c_void_p(), c_void_p()
        self.call("cuLibraryLoadData", byref(library), cubin, None, None, 0, None, None, 0)
        self.call("cuLibraryGetKernel", byref(kernel), library, entry.encode())
        config = LaunchConfig(grid=(c_uint * 3)(*grid), block=(c_uint * 3)(*block))
        values = [ctypes.create_string_buffer(parameter) for parameter in parameters]
        pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
        yield lambda: self.call("cuLaunchKernelEx", byref(config), kernel, pointers, None)
        self.call("cuCtxSynchronize")
        self.call("cuLibraryUnload", library)
