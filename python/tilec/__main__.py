"""Runs a Python program whose cuTile kernels are compiled by tilec."""

from __future__ import annotations

import argparse
import builtins
import io
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType

from tilec._install import COMMAND_LINE, DEVICES, install


def main() -> None:
    usage = "%(prog)s [--device DEVICE] [--gpu-name GPU] [-m] PROGRAM [ARG ...]"
    parser = argparse.ArgumentParser("python -m tilec", usage, __doc__, allow_abbrev=False)
    parser.add_argument("--device", choices=DEVICES, help="where kernels run (default: cuda)")
    parser.add_argument("--gpu-name", metavar="GPU", help="the GPU that cpu and sim pass for (default: sm_100)")
    parser.add_argument("-m", dest="is_module", action="store_true", help="the program is a module, such as pytest")
    parser.add_argument("command", nargs=argparse.PARSER, metavar="PROGRAM", help="a script, then its arguments")
    options = parser.parse_args()
    sys.argv[:] = options.command
    program = sys.argv[0]
    if not options.is_module and not os.path.exists(program):
        sys.exit(f"error: cannot read {program}: there is no such file")
    device = options.device or "cuda"
    os.environ[COMMAND_LINE] = f"{options.device or ''},{options.gpu_name or ''}"
    try:
        install(device, gpu_name=options.gpu_name, emulate_cuda=device != "cuda")  # type: ignore[arg-type]
    except (ValueError, RuntimeError) as error:
        sys.exit(f"error: {error}")
    try:
        _run_as_main(program, options.is_module)
    except Exception as error:  # noqa: BLE001
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(1)


def _run_as_main(program: str, is_module: bool) -> None:
    """The program stays `__main__` after its last line, for its threads and exit handlers, as runpy's would not."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module)["__builtins__"] = builtins
    run_module = runpy._run_module_as_main  # type: ignore[attr-defined]
    # Kernels are compiled from their source, which must still be found after a change of folder.
    path = os.path.abspath(program)
    if is_module:
        run_module(program)
    elif pkgutil.get_importer(path):
        sys.path[: 0 if sys.flags.safe_path else 1] = [path]
        run_module("__main__", alter_argv=False)
    else:
        if not sys.flags.safe_path:
            sys.path[0] = os.path.dirname(os.path.realpath(program))
        module.__file__, module.__loader__ = path, SourceFileLoader("__main__", path)
        with open(path, "rb") as file:
            source = file.read()
        code = pkgutil.read_code(io.BytesIO(source)) or compile(source, path, "exec", dont_inherit=True)
        exec(code, vars(module))  # noqa: S102


if __name__ == "__main__":
    main()
