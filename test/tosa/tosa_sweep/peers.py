"""Finds the programs of the `tosa-tools` package."""

import os
from importlib.metadata import distribution


def tosa_tool(name: str) -> str:
    """The binary itself, without the Python launcher around it. `TOSA_TOOLS` names another folder."""
    return os.path.join(os.getenv("TOSA_TOOLS") or str(distribution("tosa-tools").locate_file("tosa_tools/bin")), name)
