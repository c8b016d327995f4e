"""Runs the `.mlir` and `.test` files under test/: `lit test [--param tools=FOLDER]`."""

import importlib.util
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

# The file, less its comments, is what tile-opt prints for it: at once, and after the generic form and MLIR's bytecode.
PRINTS_AS_WRITTEN = """
    grep -v -e '^//' -e '^$' %s > %t
    && tile-opt --no-implicit-module %s | grep . | diff -w %t -
    && tile-opt --no-implicit-module --mlir-print-op-generic %s | tile-opt --no-implicit-module | grep . | diff -w %t -
    && tile-opt --verify-roundtrip %s
"""
config.substitutions.append(("%prints_as_written", " ".join(PRINTS_AS_WRITTEN.split())))

if importlib.util.find_spec("cuda") and importlib.util.find_spec("cuda.tile"):
    config.available_features.add("cutile")
