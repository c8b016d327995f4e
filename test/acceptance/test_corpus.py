"""The production kernels of bench/corpus.tsv."""

import subprocess
import sys

import export_corpus


def test_every_kernel_compiles(tmp_path):
    subprocess.run([sys.executable, export_corpus.__file__, tmp_path], check=True)
    for name in export_corpus.read_table(export_corpus.TABLE):
        for options in "-o k.cubin --gpu-name=sm_80 -O3 --lineinfo", "-o k.o --emit=object":
            command = ["tilec", f"{name}.tilebc", *options.split()]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
            assert (done.returncode, done.stderr) == (0, ""), name
