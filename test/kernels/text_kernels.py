"""Runs kernels that are written as Tile IR text, on NumPy arrays."""

import math
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np

from differential.check import POISONED_HEAP
from differential.machines import CPUS, is_gpu, run_options

DTYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "tf32": np.float32,
    "f64": np.float64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
}
BLOCK = 256
MACHINES = ("sm_80", "sm_90", *CPUS)
# These GPUs differ in which of bf16, tf32 and fp8 they have instructions for.
WITH_TURING = ("sm_75", *MACHINES)


@dataclass
class Outcome:
    status: int
    printed: str
    errors: str
    arrays: list[np.ndarray]


def start(text, *arguments, machine, grid="1"):
    """An argument is a number, or a pair of an element type and its values."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, words, dtypes = Path(scratch), [], {}
        (folder / "kernel.mlir").write_text(f"cuda_tile.module @test {{\n{text}\n}}\n")
        for position, argument in enumerate(arguments):
            if isinstance(argument, tuple):
                number, values = argument
                array, name = np.ascontiguousarray(values, DTYPES[number]), f"{position}.npy"
                np.save(
                    folder / name, array if number in ("i1", "f16", "f32", "f64") else array.view(f"u{array.itemsize}")
                )
                argument, dtypes[name] = f"{name}:{name}", array.dtype
            words.append(str(argument))
        command = ["tile-run", "kernel.mlir", *run_options(machine), f"--grid={grid}", "--", *words]
        done = subprocess.run(
            command, cwd=folder, env=os.environ | POISONED_HEAP, capture_output=True, text=True, timeout=300
        )
        if done.returncode == 0 and is_gpu(machine):
            # The simulator takes some PTX that ptxas does not.
            subprocess.run(
                ["tilec", "kernel.mlir", f"--gpu-name={machine}", "-O2", "-o", "k.cubin"], cwd=folder, check=True
            )
        arrays = [np.load(folder / name).view(dtype) for name, dtype in dtypes.items()]
        return Outcome(done.returncode, done.stdout, done.stderr, arrays)


def run(text, *arguments, **options):
    outcome = start(text, *arguments, **options)
    assert (outcome.status, outcome.errors) == (0, "")
    return outcome


def pointers(name, base, number, count):
    """The lines that make `%name` point to the first `count` elements at `base`."""
    tile = f"tile<{count}xptr<{number}>>"
    return f"""
        %{name}_one = reshape {base} : tile<ptr<{number}>> -> tile<1xptr<{number}>>
        %{name}_all = broadcast %{name}_one : tile<1xptr<{number}>> -> {tile}
        %{name}_iota = iota : tile<{count}xi32>
        %{name} = offset %{name}_all, %{name}_iota : {tile}, tile<{count}xi32> -> {tile}"""


def loaded(name, base, number, shape):
    """The lines that load `%name`, whose shape is written as `4x8`, in row-major order."""
    count = math.prod(map(int, shape.split("x")))
    flat = f"tile<{count}x{number}>"
    return f"""{pointers(f"{name}_at", base, number, count)}
        %{name}_flat, %{name}_done = load_ptr_tko weak %{name}_at : tile<{count}xptr<{number}>> -> {flat}, token
        %{name} = reshape %{name}_flat : {flat} -> tile<{shape}x{number}>"""


def stored(name, base, number, shape, after=""):
    count = math.prod(map(int, shape.split("x")))
    flat = f"tile<{count}x{number}>"
    return f"""{pointers(f"{name}_to", base, number, count)}
        %{name}_out = reshape %{name} : tile<{shape}x{number}> -> {flat}
        store_ptr_tko weak %{name}_to, %{name}_out {after and f"token={after}"}
          : tile<{count}xptr<{number}>>, {flat} -> token"""


def vector_view(name, number, size, tile):
    """The lines that cut the parameter `%name` into tiles, and the type of that view, `%name_tiles`."""
    tensor = f"tensor_view<{size}x{number}, strides=[1]>"
    view = f"partition_view<tile=({tile}), {tensor}>"
    lines = [
        f"%{name}_tensor = make_tensor_view %{name}, shape = [{size}], strides = [1] : {tensor}",
        f"%{name}_tiles = make_partition_view %{name}_tensor : {view}",
    ]
    return lines, view


def elementwise(ops, inputs, machine):
    """Each op is a text with `%x0`, `%x1`... and `N` for the tile's length, and the element type of its result."""
    size = len(inputs[0][1])
    padded = -(-size // BLOCK) * BLOCK
    arguments = [(number, np.resize(np.asarray(values, DTYPES[number]), padded)) for number, values in inputs]
    arguments += [(number, np.ones(padded)) for _, number in ops]
    lines = ["%block, %y, %z = get_tile_block_id : tile<i32>"]
    for position, (number, _) in enumerate(arguments):
        making, view = vector_view(f"p{position}", number, padded, BLOCK)
        tile, place = f"tile<{BLOCK}x{number}>", f"%p{position}_tiles[%block]"
        if position < len(inputs):
            lines += [
                *making,
                f"%x{position}, %t{position} = load_view_tko weak {place} : {view}, tile<i32> -> {tile}, token",
            ]
        else:
            *before, last = ops[position - len(inputs)][0].replace("<Nx", f"<{BLOCK}x").split("\n")
            lines += [*making, *before, f"%x{position} = {last}"]
            lines.append(f"store_view_tko weak %x{position}, {place} : {tile}, {view}, tile<i32> -> token")
    parameters = ", ".join(f"%p{position}: tile<ptr<{number}>>" for position, (number, _) in enumerate(arguments))
    text = "\n".join([f"entry @elementwise({parameters}) {{", *lines, "}"])
    return [
        array[:size] for array in run(text, *arguments, machine=machine, grid=padded // BLOCK).arrays[len(inputs) :]
    ]


def assert_same_floats(found, expected, what, *inputs):
    """Zeros must have the same sign. Any NaN is as good as another."""
    with np.errstate(invalid="ignore"):
        found, expected = np.asarray(found).astype(float), np.asarray(expected, float)
    same = ((found == expected) & (np.signbit(found) == np.signbit(expected))) | (np.isnan(found) & np.isnan(expected))
    wrong = np.flatnonzero(~same)
    examples = [f"{[each[at] for each in inputs]} gives {found[at]}, not {expected[at]}" for at in wrong[:4]]
    assert not examples, f"{what}: {len(wrong)} wrong: {'; '.join(examples)}"
