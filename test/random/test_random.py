"""The first few random kernels agree with the interpreter, and the tester can tell when one does not."""

import re
from dataclasses import replace

import pytest

from differential.check import Setup
from differential.generate import generate
from differential.ir import walk
from differential.rewrite import rewritten
from differential.shrink import shrink
from sweep import outcome, setup_for


@pytest.mark.parametrize("seed", range(150))
def test_kernel(seed):
    assert outcome(generate(seed), setup_for(seed)) is None


def miscompiled(kernel):
    """Its text scans in the other direction from the one that its meaning does."""
    scans = [op for op in walk(kernel.ops) if "reverse=true" in op.text]
    edits = {op: [replace(op, text=op.text.replace("reverse=true", "reverse=false"))] for op in scans}
    return replace(kernel, ops=rewritten(kernel.ops, edits.get, {}))


def test_a_wrong_answer_is_found_and_shrunk():
    def fails(kernel):
        failure = outcome(kernel, Setup())
        return failure is not None and failure.kind == "wrong answer"

    large = (kernel for kernel in map(generate, range(500)) if len(list(walk(kernel.ops))) > 100)
    failing = next(
        kernel for kernel in map(miscompiled, filter(lambda k: "reverse=true" in str(k), large)) if fails(kernel)
    )
    small = shrink(failing, fails, seconds=300)
    assert fails(small)
    assert "scan" in str(small) and len(list(walk(small.ops))) < 40


PLANTED = {
    "a layout with the wrong lanes": (r"(shfl\.sync\.bfly\.b32\s+\S+ \S+) 2,", r"\1 1,"),
    "a wrong swizzle": (r"(xor\.b32\s+\S+ \S+) 32;", r"\1 64;"),
    "a transposed fragment": (r"(ldmatrix\S*)\.trans", r"\1"),
    "a missing barrier": (r"bar\.sync\s+0;", ""),
    "a wait that comes a trip late": (r"cp\.async\.wait_group\s+2;", "cp.async.wait_group 3;"),
    "a copy that ignores its mask": (r"(cp\.async\.c[ag]\S*\s+\[[^]]*\], \[[^]]*\], \d+), %\w+;", r"\1;"),
}


@pytest.mark.parametrize("fault", PLANTED)
def test_a_fault_planted_in_the_ptx_is_found(fault):
    """Each goes into one instruction of a kernel that passes without it."""
    setup = Setup(sabotage=lambda ptx: re.sub(*PLANTED[fault], ptx, count=1))
    kernels = (kernel for kernel in map(generate, range(300)) if "mma" in str(kernel))
    kernel, failure = next((kernel, failure) for kernel in kernels if (failure := outcome(kernel, setup)))
    assert failure.kind == "wrong answer" or "PTX line" in failure.message
    assert outcome(kernel, Setup(sabotage=lambda ptx: ptx)) is None
