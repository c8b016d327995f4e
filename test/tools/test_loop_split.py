"""A loop that has been split makes the same trips with the same decisions, also at the edges of its type."""

import operator

import numpy as np
import pytest

BLOCKS = 256
PREDICATES = {
    "less_than": operator.lt,
    "less_than_or_equal": operator.le,
    "greater_than": operator.gt,
    "greater_than_or_equal": operator.ge,
}


def run_split(folder, number, body, columns, keyword=""):
    """Each block runs `body` for %i from %v0 to %v1 in steps of %v2. It gives %seen, which a checksum takes in."""
    loads = "\n".join(
        f"""%p{n} = offset %in{n}, %block : tile<ptr<{number}>>, tile<i32> -> tile<ptr<{number}>>
        %v{n}, %t{n} = load_ptr_tko weak %p{n} : tile<ptr<{number}>> -> tile<{number}>, token"""
        for n in range(len(columns))
    )
    parameters = "".join(f"%in{n}: tile<ptr<{number}>>, " for n in range(len(columns)))
    kernel = f"""entry @k({parameters}%out: tile<ptr<i32>>) {{
      %block, %y, %z = get_tile_block_id : tile<i32>
      {loads}
      %seed = constant <i32: 31> : tile<i32>
      %sum = for {keyword} %i in (%v0 to %v1, step %v2) : tile<{number}> iter_values(%old = %seed) -> (tile<i32>) {{
        {body}
        %scaled = muli %old, %seed : tile<i32>
        %new = addi %scaled, %seen : tile<i32>
        continue %new : tile<i32>
      }}
      %place = offset %out, %block : tile<ptr<i32>>, tile<i32> -> tile<ptr<i32>>
      store_ptr_tko weak %place, %sum : tile<ptr<i32>>, tile<i32> -> token
    }}"""
    split = folder.run("tile-opt --loop-split --canonicalize", stdin=kernel.encode())
    assert split.count("= for ") == 2
    (folder / "k.mlir").write_text(split)
    folder.save(out=np.zeros(BLOCKS, np.uint32), **{f"in{n}": column for n, column in enumerate(columns)})
    inputs = " ".join(f"in{n}.npy" for n in range(len(columns)))
    folder.run(f"tile-run k.mlir --device=sim --grid={BLOCKS} -- {inputs} out.npy:out.npy")
    return split, folder.load("out.npy").tolist()


def checksum(values):
    total = 31
    for value in values:
        total = (total * 31 + int(value)) % (1 << 32)
    return total


@pytest.mark.parametrize("counter_first", [True, False])
@pytest.mark.parametrize("predicate", PREDICATES)
@pytest.mark.parametrize(("sign", "dtype"), [("signed", np.int8), ("unsigned", np.uint8)])
def test_a_branch_on_the_counter(sign, dtype, predicate, counter_first, folder):
    rng, info = np.random.default_rng(0), np.iinfo(dtype)
    pool = [*range(info.min, info.max), *[info.min, info.max] * 40]
    (first, end, limit), step = rng.choice(pool, (3, BLOCKS)), rng.choice([1, 1, 3, 16, 100], BLOCKS)
    end = np.minimum(end, info.max + 1 - step)
    body = f"""%test = cmpi {predicate} {"%i, %v3" if counter_first else "%v3, %i"}, {sign} : tile<i8> -> tile<i1>
        %wide = exti %i {sign} : tile<i8> -> tile<i32>
        %seen = if %test -> (tile<i32>) {{
          %more = addi %wide, %seed : tile<i32>
          yield %more : tile<i32>
        }} else {{ yield %wide : tile<i32> }}"""
    columns = np.array([first, end, step, limit]).astype(dtype)
    split, got = run_split(folder, "i8", body, columns, "unsigned" * (sign == "unsigned"))
    assert " if " not in split

    def seen(i, limit):
        return i + 31 * PREDICATES[predicate](*((i, limit) if counter_first else (limit, i)))

    assert got == [checksum(seen(i, limit) for i in range(*trips)) for *trips, limit in columns.T.tolist()]


@pytest.mark.parametrize("predicate", PREDICATES)
def test_a_mask_of_positions(predicate, folder):
    """Keys at `4 * i + v3 + iota` meet queries at `v4 + iota`, also where either wraps around."""
    rng = np.random.default_rng(0)
    origin = rng.choice([0, 0, (1 << 31) - 20, -(1 << 31)], BLOCKS)
    first, end = rng.integers(-8, 4, BLOCKS), rng.integers(-2, 12, BLOCKS)
    bases = origin + rng.integers(-10, 30, (2, BLOCKS))
    columns = np.array([first, end, rng.integers(1, 4, BLOCKS), *bases]).astype(np.int32)

    def positions(name, base):
        return f"""{name}0 = reshape {base} : tile<i32> -> tile<1xi32>
        {name}1 = broadcast {name}0 : tile<1xi32> -> tile<4xi32>
        {name}2 = addi {name}1, %iota : tile<4xi32>"""

    body = f"""%four = constant <i32: 4> : tile<i32>
        %iota = iota : tile<4xi32>
        %moved = muli %i, %four : tile<i32>
        %base = addi %v3, %moved : tile<i32>
        {positions("%k", "%base")}
        {positions("%q", "%v4")}
        %row = reshape %k2 : tile<4xi32> -> tile<1x4xi32>
        %column = reshape %q2 : tile<4xi32> -> tile<4x1xi32>
        %keys = broadcast %row : tile<1x4xi32> -> tile<4x4xi32>
        %queries = broadcast %column : tile<4x1xi32> -> tile<4x4xi32>
        %mask = cmpi {predicate} %keys, %queries, signed : tile<4x4xi32> -> tile<4x4xi1>
        %hundred = constant <i32: 100> : tile<4x4xi32>
        %picked = select %mask, %keys, %hundred : tile<4x4xi1>, tile<4x4xi32>
        %flat = reshape %picked : tile<4x4xi32> -> tile<16xi32>
        %seen = reduce %flat dim=0 identities=[0 : i32] : tile<16xi32> -> tile<i32> (%a: tile<i32>, %b: tile<i32>) {{
          %both = addi %a, %b : tile<i32>
          yield %both : tile<i32>
        }}"""
    split, got = run_split(folder, "i32", body, columns)
    assert split.count("-> tile<4x4xi1>") == 1

    def seen(i, key_base, query_base):
        keys, queries = ((base + np.arange(4)).astype(np.int32) for base in (4 * i + key_base, query_base))
        return np.where(PREDICATES[predicate](keys[None, :], queries[:, None]), keys, 100).sum()

    assert got == [checksum(seen(i, k, q) for i in range(*trips)) for *trips, k, q in columns.T.tolist()]


def test_a_branch_that_one_test_drops_holds_another(folder):
    (folder / "k.mlir").write_text("""entry @k(%n: tile<i32>, %m: tile<i32>) {
      %zero = constant <i32: 0> : tile<i32>
      %one = constant <i32: 1> : tile<i32>
      %two = constant <i32: 2> : tile<i32>
      %none = constant <i32: -1> : tile<2xi32>
      %lanes = iota : tile<2xi32>
      %m_one = reshape %m : tile<i32> -> tile<1xi32>
      %limits = broadcast %m_one : tile<1xi32> -> tile<2xi32>
      %four = constant <i32: 4> : tile<i32>
      for %i in (%zero to %four, step %one) : tile<i32> {
        %start = muli %i, %two : tile<i32>
        %early = cmpi less_than %start, %n, signed : tile<i32> -> tile<i1>
        %early_one = reshape %early : tile<i1> -> tile<1xi1>
        %early_all = broadcast %early_one : tile<1xi1> -> tile<2xi1>
        %first = select %early_all, %lanes, %none : tile<2xi1>, tile<2xi32>
        %shown = if %early -> (tile<2xi32>) { yield %first : tile<2xi32> } else {
          %start_one = reshape %start : tile<i32> -> tile<1xi32>
          %starts = broadcast %start_one : tile<1xi32> -> tile<2xi32>
          %places = addi %starts, %lanes : tile<2xi32>
          %inside = cmpi less_than %places, %limits, signed : tile<2xi32> -> tile<2xi1>
          %second = select %inside, %places, %none : tile<2xi1>, tile<2xi32>
          yield %second : tile<2xi32>
        }
        print_tko "%d", %shown : tile<2xi32> -> token
      }
    }""")
    folder.run("tile-opt k.mlir --loop-split -o split.mlir")
    assert (folder / "split.mlir").read_text().count(" for ") == 2
    assert folder.run("tile-run split.mlir --device=cpu --grid=1 -- 3 7") == "[0, 1][0, 1][4, 5][6, -1]"
