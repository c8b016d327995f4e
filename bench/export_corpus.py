#!/usr/bin/env python3
"""Exports the TileGym kernels listed in a table as Tile IR bytecode. Needs no GPU and no torch."""

from __future__ import annotations

import argparse
import csv
import importlib
import importlib.metadata
import importlib.util
import json
import sys
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from unittest.mock import MagicMock

from cuda.tile import compilation

TABLE = Path(__file__).with_name("corpus.tsv")


def stand_in_for_torch() -> None:
    """TileGym's kernels do not use torch, but the host code in the same files imports it."""
    torch = MagicMock()
    torch.Tensor = torch.dtype = torch.autograd.Function = torch.nn.Module = type("Unused", (), {"apply": None})
    torch.cuda.get_device_capability.return_value = (9, 0)
    sys.modules["torch"] = torch
    for name in ("nn", "nn.functional", "nn.modules", "nn.modules.utils", "profiler"):
        sys.modules[f"torch.{name}"] = attrgetter(name)(torch)


def import_kernel_module(name: str) -> ModuleType:
    """Imports one TileGym file without running the `__init__.py` files above it."""
    root = Path(str(importlib.metadata.distribution("tilegym").locate_file("")))
    parts = name.split(".")
    for depth in range(1, len(parts)):
        package = ".".join(parts[:depth])
        if package not in sys.modules:
            spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
            spec.submodule_search_locations = [str(root.joinpath(*parts[:depth]))]
            sys.modules[package] = importlib.util.module_from_spec(spec)
    return importlib.import_module(name)


def read_table(path: Path) -> dict[str, dict[str, str]]:
    with path.open() as table:
        return {row["name"]: row for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)}


def export(
    row: dict[str, str], folder: Path, gpu_name: str, bytecode_version: str, output: str = "tileir_bytecode"
) -> None:
    function, signature = compilation.demangle_kernel_name(row["symbol"])
    kernel = getattr(import_kernel_module(row["module"]), function).replace_hints(**json.loads(row["hints"]))
    path = folder / f"{row['name']}.tilebc"
    compilation.export_kernel(
        kernel,
        [signature.with_symbol(function)],
        path,
        gpu_code=gpu_name,
        output_format=output,
        bytecode_version=bytecode_version,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the .tilebc files go; keep it out of git")
    parser.add_argument("names", nargs="*", help="kernels to export (default: all)")
    parser.add_argument("--table", type=Path, default=TABLE)
    parser.add_argument("--gpu-name", default="sm_90", help="picks among a kernel's per-GPU hints")
    parser.add_argument("--bytecode-version", default="13.5")
    options = parser.parse_args()

    stand_in_for_torch()
    options.folder.mkdir(parents=True, exist_ok=True)
    rows = read_table(options.table)
    names = options.names or list(rows)
    if unknown := set(names).difference(rows):
        parser.error(f"{options.table} does not list {', '.join(sorted(unknown))}")
    for name in names:
        export(rows[name], options.folder, options.gpu_name, options.bytecode_version)
    print(f"{len(names)} kernels exported")


if __name__ == "__main__":
    main()
