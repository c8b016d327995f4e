import itertools
import subprocess

import pytest
import tvm_ffi
from tvm_ffi import libinfo

INCLUDES = f"-I{libinfo.find_include_path()} -I{libinfo.find_dlpack_include_path()}"


@pytest.fixture(scope="session")
def cc():
    return f"cc -Wall -Wextra -Werror -I. {INCLUDES} -Wl,-rpath,$ORIGIN"


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    """Compiles Tile IR, as text or bytecode, to a shared library and loads it."""
    folder, numbers = tmp_path_factory.mktemp("libraries"), itertools.count()

    def load(source, *options):
        library = folder / f"library{next(numbers)}.so"
        source = source.encode() if isinstance(source, str) else source
        subprocess.run(["tilec", "-", "--emit=shared", "-o", library, *options], input=source, check=True)
        return tvm_ffi.load_module(str(library))

    return load
