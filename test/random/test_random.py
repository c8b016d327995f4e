"""The first few random kernels agree with the interpreter, and the tester can tell when one does not."""

import re
from dataclasses import replace
from functools import cache

import pytest

import damage
from differential.check import Sabotage, Setup
from differential.generate import generate
from differential.ir import walk
from differential.rewrite import rewritten
from differential.shrink import shrink
from sweep import failures, outcome, setups_for


@pytest.mark.parametrize("seed", range(150))
def test_kernel(seed):
    assert not failures(generate(seed), setups_for(seed))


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


# The GPU, the stage after which the fault goes in, and what is replaced by what.
PLANTED = {
    "layouts: two index bits change places": (
        "sm_80",
        "assign-layouts",
        r"(rearrange %\w+ \[)([1-9]\d*), ([1-9]\d*)",
        r"\1\3, \2",
    ),
    "layouts: a read of shared memory is transposed": (
        "sm_80",
        "stage-in-shared",
        r"(tile_gpu\.read %[^[]*\[)([1-9]\d*), ([1-9]\d*)",
        r"\1\3, \2",
    ),
    "layouts: a shuffle has the wrong lanes": ("sm_80", "ptx", r"(shfl\.sync\.bfly\.b32\s+\S+ \S+) 2,", r"\1 1,"),
    "layouts: a swizzle is wrong": ("sm_80", "ptx", r"(xor\.b32\s+\S+ \S+) 32;", r"\1 64;"),
    "layouts: a fragment is transposed": ("sm_80", "ptx", r"(ldmatrix\S*)\.trans", r"\1"),
    "barriers: one is missing": ("sm_80", "insert-barriers", r"tile_gpu\.barrier.*", ""),
    "barriers: one is missing in a loop": ("sm_90", "insert-barriers", r" {8}tile_gpu\.barrier.*", ""),
    "barriers: two live buffers overlap": ("sm_80", "allocate-shared", r"alloc at [1-9]\d*", "alloc at 0"),
    "pipelining: a wait comes a trip late": ("sm_80", "pipeline-loops", r"tile_gpu\.wait 1 ", "tile_gpu.wait 2 "),
    "pipelining: copies are not committed": ("sm_80", "pipeline-loops", r" {8}tile_gpu\.commit", ""),
    "pipelining: a ring has a slot too few": ("sm_80", "pipeline-loops", r"slots = 3", "slots = 2"),
    "pipelining: a copy ignores its mask": ("sm_80", "ptx", r"(cp\.async\.c[ag]\S*\s+\[.*\], \d+), %\w+;", r"\1;"),
    "pipelining: wgmma is not waited for": ("sm_90", "ptx", r"(wgmma\.wait_group\S*\s+)0;", r"\g<1>1;"),
}


@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_found(fault):
    """Each goes into one place of a kernel that passes without it, and only running the kernel shows it."""
    gpu, stage, pattern, replacement = PLANTED[fault]
    setup = Setup(gpu, sabotage=Sabotage(stage, lambda text: re.sub(pattern, replacement, text, count=1)))
    outcomes = ((kernel, outcome(kernel, setup)) for kernel in map(with_product, range(400)) if kernel)
    kernel = next(kernel for kernel, failure in outcomes if failure and is_seen_by_running(failure))
    assert outcome(kernel, Setup(gpu, sabotage=Sabotage(stage, str))) is None


@cache
def with_product(seed):
    kernel = generate(seed)
    return kernel if "mma" in str(kernel) else None


def is_seen_by_running(failure):
    return failure.kind == "wrong answer" or "PTX line" in failure.message


@pytest.mark.parametrize("seed", range(20))
def test_damaged_bytecode_compiles_or_gives_a_clear_error(seed):
    bytecode = damage.random_bytecode(seed)
    verdicts = {damage.verdict(*damage.trial(bytecode, 25 * seed + each)) for each in range(25)}
    assert verdicts <= {"compiled", "refused"}
