"""Runs the `.mlir` and `.test` files under test/: `lit test [--param tools=FOLDER]`."""

import os
import sys
from pathlib import Path
from typing import Any

import lit.formats

config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

root = Path(__file__).parent
tools = Path(lit_config.params.get("tools", root / "target/release")).resolve()
llvm = Path(lit_config.params.get("llvm", os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22")))

config.name = "tilec"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(root)
config.test_exec_root = str(tools / "lit")
config.environment["PATH"] = os.pathsep.join([str(tools), str(llvm / "bin"), os.environ["PATH"]])
config.substitutions.append(("%python", sys.executable))
