#!/usr/bin/env python3
"""Builds a folder that runs the acceptance cases, and times the `bench` ones, on a machine with a GPU."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock
from zipfile import ZIP_DEFLATED, ZipFile

import cuda.tile as ct
import numpy as np

from case import Case, Launch, element_strides, expected_storage, export_bytecode, runtime_args, select_cases, storage

LAUNCHER = Path(__file__).parent / "launcher"
TRITON_KERNELS = Path(__file__).parents[2] / "bench/triton_kernels.py"
SIZE_LIMIT = 64 * 2**20
COMPILE_SECONDS = 60
TIMED_OUT = 124
PORTABLE = "sm_80"
"""Its PTX can be assembled for every later GPU."""


class Refused(Exception):
    """A compiler's first line of complaint."""


def run_compiler(compiler: str, source: Path, card: str, *flags: str) -> bytes:
    with tempfile.NamedTemporaryFile() as output:
        command = [compiler, str(source), "-o", output.name, "--gpu-name", card, "-O3", *flags]
        # Unlike Python's own limit, `timeout` also ends the compiler's ptxas.
        limit = ["timeout", str(COMPILE_SECONDS)]
        done = subprocess.run(limit + command, capture_output=True, errors="replace", check=False)
        if done.returncode == TIMED_OUT:
            raise Refused(f"not compiled in {COMPILE_SECONDS} s")
        if done.returncode != 0:
            raise Refused(done.stderr.strip().partition("\n")[0] or f"exit {done.returncode}")
        return Path(output.name).read_bytes()


def with_blocks_as_clusters(ptx: str) -> str:
    """The form that nvcc gives a kernel which states its block size."""
    ptx = re.sub(r"^\.version .*", ".version 9.0", ptx, flags=re.MULTILINE)
    return re.sub(r"^\.reqntid .*", "\\g<0>\n.reqnctapercluster 1, 1, 1\n.blocksareclusters", ptx, flags=re.MULTILINE)


def export_without_tma(case: Case, launch: Launch, path: Path) -> None:
    """Exports the kernel as if each of its loads said `allow_tma=False`."""
    load = ct.load

    def load_without_tma(array: Any, index: Any, shape: Any, padding_mode: Any = ct.PaddingMode.UNDETERMINED) -> Any:
        return load(array, index, shape, padding_mode=padding_mode, allow_tma=False)

    with mock.patch.object(ct, "load", load_without_tma):
        export_bytecode(case, launch, path, "13.5")


class Builder:
    """Adds the cubins of one case to its archive, and describes each for the launcher."""

    def __init__(self, bytecode: Path, archive: ZipFile, options: argparse.Namespace) -> None:
        self.bytecode, self.archive, self.options = bytecode, archive, options

    def ours(self, target: str, card: str, blocks_as_clusters: bool = False) -> dict[str, Any]:
        try:
            ptx = run_compiler(self.options.tilec, self.bytecode, target, "--lineinfo", "--emit=ptx").decode()
            source = self.bytecode.with_suffix(".ptx")
            source.write_text(with_blocks_as_clusters(ptx) if blocks_as_clusters else ptx)
            cubin = run_compiler(self.options.tilec, source, card, "--lineinfo")
        except Refused as reason:
            return {"refused": str(reason)}
        threads = re.findall(r"^\.reqntid (.*)", ptx, flags=re.MULTILINE)[0]
        return self.add(cubin, [*map(int, threads.split(",")), 1, 1][:3]) | {"tma": "cp.async.bulk.tensor" in ptx}

    def peer(self, card: str) -> dict[str, Any]:
        try:
            return self.add(run_compiler("tileiras", self.bytecode, card), [1, 1, 1])
        except Refused as reason:
            return {"refused": str(reason)}

    def add(self, cubin: bytes, block: list[int]) -> dict[str, Any]:
        name = f"{len(self.archive.namelist())}.cubin"
        self.archive.writestr(name, cubin)
        return {"cubin": name, "block": block}

    def columns(self, card: str) -> dict[str, dict[str, Any]]:
        builds = {f"tilec {target}": self.ours(target, card) for target in dict.fromkeys([PORTABLE, card])}
        return builds if self.options.no_peer else builds | {"tileiras": self.peer(card)}

    def timed(self, card: str, columns: dict[str, dict[str, Any]], without_tma: Path) -> dict[str, dict[str, Any]]:
        builds = {"tilec": columns[f"tilec {card}"]}
        if builds["tilec"].get("tma"):
            builds["tilec no tma"] = Builder(without_tma, self.archive, self.options).ours(card, card)
        return builds if self.options.no_peer else builds | {"tileiras": columns["tileiras"]}

    def probes(self, card: str) -> dict[str, dict[str, Any]]:
        forms = {".reqntid": self.ours(card, card)}
        if int(card.removeprefix("sm_")) >= 90:
            forms[".blocksareclusters"] = self.ours(card, card, blocks_as_clusters=True)
        return {form: build | {"block": [1, 1, 1]} for form, build in forms.items()}


def add_buffer(launch: Launch, position: int, array: np.ndarray, archive: ZipFile) -> dict[str, Any]:
    want, written = expected_storage(launch, position)
    archive.writestr(f"{position}.before", storage(array).tobytes())
    archive.writestr(f"{position}.after", want.tobytes())
    archive.writestr(f"{position}.approximate", (written & (want.dtype.kind not in "iub")).tobytes())
    if want.itemsize <= 2:
        # The launcher has no NumPy, so it looks up what each bit pattern of a narrow type stands for.
        patterns = np.arange(256**want.itemsize, dtype=f"u{want.itemsize}")
        with np.errstate(invalid="ignore"):
            archive.writestr(f"{position}.values", patterns.view(want.dtype).astype("<f4").tobytes())
    return {"position": position, "size": want.itemsize, "is_float": want.dtype.kind == "f"}


def add_parameters(launch: Launch, archive: ZipFile) -> list[dict[str, Any] | str]:
    """A buffer is described, and a scalar is its bytes in hexadecimal."""
    parameters: list[dict[str, Any] | str] = []
    for position, arg in runtime_args(launch):
        if isinstance(arg, np.ndarray):
            parameters.append(add_buffer(launch, position, arg, archive))
            parameters += (struct.pack("<i", number).hex() for number in [*arg.shape, *element_strides(arg)])
        else:
            parameters.append(struct.pack({bool: "<?", int: "<i", float: "<f"}[type(arg)], arg).hex())
    return parameters


def pack_case(
    name: str, launch: Launch, bytecode: Path, without_tma: Path | None, is_probe: bool, options: argparse.Namespace
) -> None:
    with ZipFile(options.folder / "cases" / f"{name}.zip", "w", ZIP_DEFLATED) as archive:
        builder = Builder(bytecode, archive, options)
        builds = {card: builder.columns(card) for card in options.cards}
        description = {
            "grid": [*launch.grid, 1, 1][:3],
            "rtol": launch.rtol,
            "atol": launch.atol,
            "parameters": add_parameters(launch, archive),
            "builds": builds,
            "timed": {card: builder.timed(card, builds[card], without_tma) for card in builds} if without_tma else {},
            "probes": {card: builder.probes(card) if is_probe else {} for card in options.cards},
        }
        archive.writestr("case.json", json.dumps(description, indent=1))
    for card, columns in builds.items():
        for column, build in columns.items():
            if "refused" in build:
                print(f"{name} has no build by {column} for {card}: {build['refused']}", flush=True)


def write_bundle(cases: list[Case], options: argparse.Namespace) -> None:
    shutil.copytree(LAUNCHER, options.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(TRITON_KERNELS, options.folder)
    for part in ("cases", "wheels"):
        (options.folder / part).mkdir(exist_ok=True)
    for stale in [*options.folder.glob("cases/*.zip"), *options.folder.glob("wheels/*.whl")]:
        stale.unlink()
    for wheel in options.wheels:
        shutil.copy(wheel, options.folder / "wheels")
    probe = next((case for case in cases if "core" in case.tags), cases[0])
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        packing = []
        for case in cases:
            launch = case.build(np.random.default_rng(options.seed))
            bytecode = Path(scratch, f"{case.name}.tilebc")
            export_bytecode(case, launch, bytecode, "13.5")
            without_tma = bytecode.with_suffix(".no-tma.tilebc") if "bench" in case.tags else None
            if without_tma:
                export_without_tma(case, launch, without_tma)
            packing.append(pool.submit(pack_case, case.name, launch, bytecode, without_tma, case is probe, options))
        for job in packing:
            job.result()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the bundle goes; keep it out of git")
    parser.add_argument("select", nargs="*", help="case names or tags (default: all)")
    parser.add_argument("--cards", default="sm_80,sm_90", type=lambda text: text.split(","), help="GPUs to build for")
    parser.add_argument("--tilec", default="tilec")
    parser.add_argument("--wheels", nargs="+", default=[], help="tilec's wheel and cuTile's, for drop_in.py")
    parser.add_argument("--no-peer", action="store_true", help="leave out the cubins of NVIDIA's tileiras")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for program in [options.tilec] if options.no_peer else [options.tilec, "tileiras"]:
        if not shutil.which(program):
            parser.error(f"{program} is not on PATH")
    if any(options.folder.glob("*")) and not (options.folder / "check.py").exists():
        parser.error(f"{options.folder} is neither empty nor an earlier bundle")
    try:
        cases = select_cases(options.select)
    except LookupError as error:
        parser.error(str(error))

    write_bundle(cases, options)
    size = sum(path.stat().st_size for path in options.folder.rglob("*"))
    print(f"{len(cases)} cases, {size / 2**20:.1f} MiB. On the GPU's machine: run check.py, drop_in.py and speed.py")
    if size > SIZE_LIMIT:
        print(f"error: the bundle is over {SIZE_LIMIT >> 20} MiB; select fewer cases or cards", file=sys.stderr)
    return int(size > SIZE_LIMIT)


if __name__ == "__main__":
    sys.exit(main())
