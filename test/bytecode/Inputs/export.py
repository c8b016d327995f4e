"""export.py VERSION TARGET: has cuTile Python write a kernel whose ops gained fields after 13.1."""

import sys

import cuda.tile as ct
from cuda.tile import compilation


def squash(x):
    return ct.tanh(ct.exp(x))


@ct.kernel(occupancy=2)
def kernel(array, trips):
    x = ct.load(array, (0, 0), (16, 16), padding_mode=ct.PaddingMode.NAN, latency=3)
    for _ in range(-trips):
        x = ct.mma(x, x, squash(x))
    ct.printf("%d\n", ct.astype(ct.max(x), ct.int32))
    ct.store(array, (0, 0), x)


version, target = sys.argv[1:]
array = compilation.ArrayConstraint(
    ct.float32, 2, index_dtype=ct.int32, stride_lower_bound_incl=0, alias_groups=(), may_alias_internally=False
)
parameters = [array, compilation.ScalarConstraint(ct.int32)]
signature = compilation.KernelSignature(parameters, compilation.CallingConvention.cutile_python_v2(), "kernel")
compilation.export_kernel(
    kernel, [signature], target, gpu_code="sm_90", output_format="tileir_bytecode", bytecode_version=version
)
