import sys
from pathlib import Path

import pytest


@pytest.fixture
def python(monkeypatch, tmp_path):
    """Has the checkout's package. `tilec.install()` lasts as long as a process, so each test starts one."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2] / "python"))
    monkeypatch.setenv("CUDA_TILE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return sys.executable
