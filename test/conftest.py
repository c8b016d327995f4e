import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]


class Folder:
    """A user's working folder, which starts with the axpy example and two vectors."""

    def __init__(self, path):
        self.path = path
        shutil.copy(ROOT / "examples/axpy.mlir", path)
        self.x, self.y = np.random.default_rng(0).standard_normal((2, 3000), np.float32)
        self.save(x=self.x, y=self.y)

    def __truediv__(self, name):
        return self.path / name

    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(self / name, array)

    def load(self, name):
        return np.load(self / name)

    def files(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}

    def start(self, command, stdin=b"", **environment):
        program, *words = shlex.split(command)
        environment = os.environ | {name: str(value) for name, value in environment.items()}
        command = [shutil.which(program) or program, *words]
        return subprocess.run(command, cwd=self.path, env=environment, input=stdin, capture_output=True, check=False)

    def run(self, command, **options):
        """Returns what the command prints."""
        done = self.start(command, **options)
        assert (done.returncode, done.stderr.decode()) == (0, ""), done.stdout.decode()
        return done.stdout.decode()

    def refuse(self, command, **options):
        """Returns the command's one error, after which every file must be as it was."""
        before = self.files()
        done = self.start(command, **options)
        message = done.stderr.decode()
        assert (done.returncode, done.stdout) == (1, b""), message
        assert message.count("error:") == 1 and "internal error" not in message, message
        assert self.files() == before
        return message


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(scope="session")
def wheel():
    built = list(ROOT.glob("dist/tilec-*.whl"))
    assert len(built) == 1, "run `make wheel` first"
    return built[0]


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    """The environment in which test/stand-in-driver is the CUDA driver."""
    libraries = tmp_path_factory.mktemp("driver")
    built = Path(shutil.which("tile-run")).with_name("libtilec_stand_in_driver.so")
    assert built.exists(), "build the whole workspace first"
    for name in ("libcuda.so", "libcuda.so.1"):
        (libraries / name).symlink_to(built)
    return {"LD_LIBRARY_PATH": libraries}
