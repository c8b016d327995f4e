#!/usr/bin/env python3
"""`cutile_compile.py NAME GPU COUNT` has cuTile Python make a cubin of a corpus kernel that many times, uncached."""

import os
import sys
import tempfile
from pathlib import Path

import export_corpus

if __name__ == "__main__":
    assert os.environ.get("CUDA_TILE_CACHE_DIR") == "off", "set CUDA_TILE_CACHE_DIR=off"
    name, gpu, count = sys.argv[1:]
    export_corpus.stand_in_for_torch()
    row = export_corpus.read_table(export_corpus.TABLE)[name]
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(int(count)):
            export_corpus.export(row, Path(folder), gpu, "13.5", "cubin")
