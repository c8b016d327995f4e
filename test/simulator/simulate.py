"""Runs PTX through tile-run, and wraps a few instructions into a kernel."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np


class Reported(Exception):
    """The simulator stopped the launch."""


@dataclass
class Outcome:
    arrays: list
    counters: dict
    printed: str


def simulate(ptx, *arguments, grid=1, block=32, shared_bytes=0, seed=0):
    """Each argument is a number or an array. The outcome has the arrays as the launch left them."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "kernel.ptx").write_bytes(ptx.encode())
        words, arrays = [], {}
        for index, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                path = folder / f"{index}.npy"
                np.save(path, np.ascontiguousarray(argument).view(f"u{argument.itemsize}"))
                arrays[path] = argument.dtype
                argument = f"{path}:{path}"
            words.append(str(argument))
        options = {"device": "sim", "grid": grid, "block": block, "shared-bytes": shared_bytes, "seed": seed}
        flags = [f"--{key}={value}" for key, value in {**options, "stats": folder / "stats.json"}.items()]
        command = ["tile-run", folder / "kernel.ptx", *flags, "--", *words]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        if done.returncode == 1:
            raise Reported(done.stderr)
        assert done.returncode == 0, done.stderr
        results = [np.load(path).view(dtype) for path, dtype in arrays.items()]
        return Outcome(results, json.loads((folder / "stats.json").read_text()), done.stdout)


def kernel(body, declarations=""):
    """A kernel with one buffer, at %data, and 8 KiB of shared memory, at %tile.

    %t is the thread's index, and %own_data and %own_tile are the addresses of its 32-bit word in each.
    """
    return f"""\
.version 8.7
.target sm_89
.address_size 64
.shared .align 128 .b8 tile[8192];
{declarations}
.visible .entry test(.param .u64 data) {{
  .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<32>, %t, %tile, %own_tile; .reg .b64 %d<8>, %data, %own_data;
  ld.param.u64 %data, [data];
  mov.u32 %t, %tid.x;
  mov.u32 %tile, tile;
  mad.wide.u32 %own_data, %t, 4, %data;
  mad.lo.u32 %own_tile, %t, 4, %tile;
{body}
  ret;
}}
"""


def line_of(ptx, text):
    return ptx[: ptx.index(text)].count("\n") + 1
