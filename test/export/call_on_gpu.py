"""Calls the exported axpy on a GPU's memory, and prints what it gives or raises: `call_on_gpu.py SCENARIO`."""

import ctypes
import sys
import threading

import numpy as np
import tvm_ffi
from axpy_ffi import axpy  # type: ignore[import-not-found]

driver = ctypes.CDLL("libcuda.so.1")
ctypes.pythonapi.PyCapsule_GetPointer.restype = ctypes.c_void_p
ctypes.pythonapi.PyCapsule_GetPointer.argtypes = [ctypes.py_object, ctypes.c_char_p]


class OnGpu:
    def __init__(self, array: np.ndarray, device: int = 0) -> None:
        self.array, self.device, self.address = array, device, ctypes.c_uint64()
        assert driver.cuMemAlloc_v2(ctypes.byref(self.address), ctypes.c_size_t(array.nbytes)) == 0
        assert driver.cuMemcpyHtoD_v2(self.address, array.ctypes, ctypes.c_size_t(array.nbytes)) == 0

    def __dlpack__(self, **_: object) -> object:
        """NumPy's capsule, with the GPU's address and device in its first two words."""
        capsule = self.array.__dlpack__()
        words = (ctypes.c_uint64 * 2).from_address(ctypes.pythonapi.PyCapsule_GetPointer(capsule, b"dltensor"))
        words[0], words[1] = self.address.value, 2 | self.device << 32
        return capsule

    def read(self) -> np.ndarray:
        assert driver.cuMemcpyDtoH_v2(self.array.ctypes, self.address, ctypes.c_size_t(self.array.nbytes)) == 0
        return self.array


def main(scenario: str) -> None:
    context = ctypes.c_void_p()
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    x = OnGpu(np.load("x.npy"), device=int(scenario == "absent device"))
    y = OnGpu(np.load("y.npy"), device=int(scenario in ("two devices", "absent device")))
    if scenario == "no context":
        assert driver.cuCtxSetCurrent(None) == 0
    with tvm_ffi.use_raw_stream(tvm_ffi.device("cuda:0"), 0x5000 if scenario == "stream" else 0):
        if scenario == "threads":
            threads = [threading.Thread(target=axpy, args=((3,), 0.5, x, y, 3000)) for _ in range(4)]
            for step in (threading.Thread.start, threading.Thread.join):
                for thread in threads:
                    step(thread)
        else:
            axpy((3,), 2, x.array if scenario == "host array" else x, y, 3000)
    np.save("result.npy", y.read())


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except (ValueError, RuntimeError) as error:
        print(f"{type(error).__name__}: {error}")
