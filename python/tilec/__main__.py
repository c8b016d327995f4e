"""Runs a Python program whose cuTile kernels are compiled by tilec."""

from __future__ import annotations

import argparse
import os
import runpy
import sys

from tilec._install import DEVICES, install


def main() -> None:
    usage = "%(prog)s [--device DEVICE] [--gpu-name GPU] [-m] PROGRAM [ARG ...]"
    parser = argparse.ArgumentParser("python -m tilec", usage, __doc__, allow_abbrev=False)
    parser.add_argument("--device", choices=DEVICES, default="cuda", help="where kernels run (default: cuda)")
    parser.add_argument("--gpu-name", metavar="GPU", help="the GPU that cpu and sim pass for (default: sm_100)")
    parser.add_argument("-m", dest="is_module", action="store_true", help="the program is a module, such as pytest")
    parser.add_argument("command", nargs=argparse.PARSER, metavar="PROGRAM", help="a script, then its arguments")
    options = parser.parse_args()
    sys.argv[:] = options.command
    program = sys.argv[0]
    if not options.is_module and not os.path.exists(program):
        sys.exit(f"error: cannot read {program}: there is no such file")
    try:
        install(options.device, gpu_name=options.gpu_name, emulate_cuda=options.device != "cuda")
    except ValueError as error:
        sys.exit(f"error: {error}")
    if options.is_module:
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        if not sys.flags.safe_path:
            sys.path[0] = os.path.dirname(os.path.realpath(program))
        # Kernels are compiled from their source, which must still be found after a change of folder.
        runpy.run_path(os.path.abspath(program), run_name="__main__")


if __name__ == "__main__":
    main()
