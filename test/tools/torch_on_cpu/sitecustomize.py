"""On PYTHONPATH, this makes torch's CPU tensors and the stand-in driver pass for one GPU, in every process.

Each timed batch takes 40 ms on the pretended clock.
"""

import contextlib
import ctypes
import struct
from types import SimpleNamespace

import torch

import driver

torch.set_default_device = lambda _: None
torch.cuda.is_available = lambda: True
torch.cuda.synchronize = lambda: None
torch.cuda.get_device_properties = lambda _: SimpleNamespace(multi_processor_count=2)
torch.cuda.Event = lambda enable_timing: SimpleNamespace(record=lambda: None, elapsed_time=lambda _: 40.0)

sizes = {}
host_address, load = torch.Tensor.data_ptr, driver.Gpu.load


def data_ptr(tensor):
    sizes[host_address(tensor)] = tensor.nbytes
    return host_address(tensor)


@contextlib.contextmanager
def load_with_copies(gpu, cubin, entry, grid, block, parameters):
    hosts = {index: struct.unpack("<Q", value)[0] for index, value in enumerate(parameters) if len(value) == 8}
    devices = {index: gpu.upload(bytes(sizes[host])) for index, host in hosts.items()}
    moved = [struct.pack("<Q", devices[index]) if index in devices else value for index, value in enumerate(parameters)]

    def launch_with_copies():
        for index, host in hosts.items():
            gpu.call("cuMemcpyHtoD_v2", devices[index], ctypes.c_void_p(host), sizes[host])
        launch()
        for index, host in hosts.items():
            gpu.call("cuMemcpyDtoH_v2", ctypes.c_void_p(host), devices[index], sizes[host])

    with load(gpu, cubin, entry, grid, block, moved) as launch:
        yield launch_with_copies


torch.Tensor.data_ptr, driver.Gpu.load = data_ptr, load_with_copies
