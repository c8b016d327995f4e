"""Written for a GPU, on which each assertion holds too."""

import cuda.tile as ct
import cupy
import cupy.cuda
import numpy as np


@ct.kernel
def double(values):
    ct.store(values, (0,), ct.load(values, (0,), (8,)) * 2)


def doubled(array):
    with cupy.cuda.Device(0):
        ct.launch(cupy.cuda.get_current_stream(), (1,), double, (array,))
    cupy.cuda.Stream.null.synchronize()
    return array


host = np.ones(8, np.float32)
for move in (cupy.array, cupy.asarray, cupy.asanyarray, lambda array: cupy.asarray(memoryview(array))):
    moved = move(host)
    before = moved.get()
    doubled(cupy.asarray(moved))
    assert cupy.asnumpy(moved).tolist() == [2] * 8 and before.tolist() == host.tolist() == [1] * 8

for made in (cupy.ones(8), cupy.asarray(host) * 1, cupy.concatenate([cupy.ones(4), cupy.ones(4)])):
    doubled(cupy.ascontiguousarray(made))
    assert isinstance(made, cupy.ndarray) and made.sum().get() == 16

assert cupy.asnumpy(host) is host and not isinstance(host, cupy.ndarray)
assert cupy.random.rand(3, dtype=cupy.float32).dtype == cupy.random.randn(3, dtype=cupy.float32).dtype == np.float32
