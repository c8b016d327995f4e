"""Past a stated limit a tool refuses, and short of it a very large kernel still compiles."""

import numpy as np
import pytest

TOOLS = ["tilec {} --emit=ptx", "tile-translate --cudatilebc-to-mlir {}", "tile-run {} --grid=1"]


def undivided(length, ops):
    """The ordered load keeps the tile from being divided."""
    tile, tensor = f"tile<{length}xf32>", f"tensor_view<{length}xf32, strides=[1]>"
    view = f"partition_view<tile=({length}), {tensor}>"
    lines = "\n".join(f"%x{at + 1} = {op} %x{at} : {tile}" for at, op in enumerate(ops))
    return f"""entry @large(%at: tile<ptr<f32>>) {{
      %tensor = make_tensor_view %at, shape = [{length}], strides = [1] : {tensor}
      %tiles = make_partition_view %tensor : {view}
      %o = constant <i32: 0> : tile<i32>
      %x0, %read = load_view_tko relaxed device %tiles[%o] : {view}, tile<i32> -> {tile}, token
      {lines}
      store_view_tko weak %x{len(ops)}, %tiles[%o] token = %read : {tile}, {view}, tile<i32> -> token
    }}"""


@pytest.mark.parametrize("tool", TOOLS)
def test_a_file_that_is_too_large(folder, tmp_path_factory, tool):
    with (sparse := tmp_path_factory.mktemp("large") / "k.tilebc").open("wb") as file:
        file.truncate(2**30 + 1)
    assert "larger than the limit of 1 GiB" in folder.refuse(tool.format(sparse))


def test_a_pipe_without_end(folder):
    assert "larger than the limit of 1 GiB" in folder.refuse("tilec /dev/zero --emit=ptx")


def test_a_thread_program_that_is_too_long(folder):
    (folder / "k.mlir").write_text(undivided(2**21, ["sqrt", "floor"] * 500))
    assert "grows past the limit of 131072 operations" in folder.refuse("tilec k.mlir -o k.cubin")


@pytest.mark.parametrize(("length", "is_called"), [(2**12, False), (2**17, True)])
def test_a_long_function_on_many_elements_is_called(folder, length, is_called):
    (folder / "k.mlir").write_text(undivided(length, ["sin", "sin"]))
    folder.save(x=(x := np.linspace(-1e6, 1e6, length, dtype=np.float32)))
    assert ("__nv_sinf" in folder.run("tilec k.mlir --emit=ptx")) == is_called
    folder.run("tilec k.mlir --lineinfo -o k.cubin")
    folder.run("tile-run k.mlir --device=sim --grid=1 -- x.npy:out.npy")
    np.testing.assert_allclose(folder.load("out.npy"), np.sin(np.sin(x.astype(float))), rtol=5 * 2.0**-23)
