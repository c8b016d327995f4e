"""Adds to the wheel the one library that holds the tools and LLVM, and a small launcher for each tool."""

from __future__ import annotations

import json
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LIBRARY = "libtilec_python.so"
TOOLS = ["tilec", "tile-opt", "tile-run", "tile-translate"]
ALIASES = {"tileiras": "tilec", "tileirdisasm": "tile-translate"}
"""They stay inside the package, where they hide NVIDIA's only from those who put that folder on PATH."""


class Hook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        staged = Path(self.scratch.name)
        self.run("cargo", "build", "--release", "--locked")
        target = json.loads(self.run("cargo", "metadata", "--no-deps", "--format-version=1"))["target_directory"]
        self.run("strip", "-o", staged / LIBRARY, Path(target, "release", LIBRARY))
        for name in [*TOOLS, *ALIASES]:
            main = ALIASES.get(name, name).replace("-", "_") + "_main"
            self.run("cc", "-O2", "-s", f'-DMAIN="{main}"', "python/launcher.c", "-o", staged / name, "-ldl")
        build_data["force_include"] = {str(file): f"tilec/bin/{file.name}" for file in staged.iterdir()}
        build_data["shared_scripts"] = {str(staged / name): name for name in TOOLS}
        # The library does not link to Python.
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
        build_data["pure_python"] = False

    def run(self, *command: str | Path) -> bytes:
        return subprocess.run(command, cwd=self.root, stdout=subprocess.PIPE, check=True).stdout
