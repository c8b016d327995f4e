"""Moving elements around inside a tile."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import any_integers, bfloat16, f64, normal, poisoned, ulps


@ct.kernel
def transpose(x, out, ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]):
    i, j = ct.bid(0), ct.bid(1)
    ct.store(out, (j, i), ct.load(x, (i, j), (ROWS, COLUMNS)).transpose())


def transpose_launch(x, rows, columns):
    grid = (ct.cdiv(x.shape[0], rows), ct.cdiv(x.shape[1], columns))
    return Launch(transpose, grid, (x, poisoned(x.T.shape, x.dtype), rows, columns), {1: x.T})


@case("core", "bench")
def transpose_64x64_f32(rng):
    return transpose_launch(normal(rng, (128, 192)), 64, 64)


@case("core")
def transpose_ragged_f16(rng):
    return transpose_launch(normal(rng, (45, 150), np.float16), 32, 128)


@ct.kernel
def rotate_halves(x, cosines, sines, out):
    """Rotary position embedding of eight tokens' four heads; element i pairs with element i + 32."""
    tokens = ct.bid(0)
    heads = ct.load(x, (tokens, 0, 0), (8, 4, 64)).astype(ct.float32)
    low, high = heads.extract((0, 0, 0), (8, 4, 32)), heads.extract((0, 0, 1), (8, 4, 32))
    c = ct.load(cosines, (tokens, 0), (8, 32))[:, None, :]
    s = ct.load(sines, (tokens, 0), (8, 32))[:, None, :]
    ct.store(out, (tokens, 0, 0), ct.cat((low * c - high * s, high * c + low * s), 2).astype(out.dtype))


@case("core")
def rope_bf16(rng):
    x = normal(rng, (21, 4, 64), bfloat16)
    angles = np.outer(np.arange(21), 1000.0 ** (-np.arange(32) / 32))
    c, s = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    turned = (f64(x[..., :32]) + 1j * f64(x[..., 32:])) * (f64(c) + 1j * f64(s))[:, None]
    want = np.concatenate([turned.real, turned.imag], -1)
    return Launch(rotate_halves, (3,), (x, c, s, poisoned(x.shape, bfloat16)), {3: want}, ulps(1, bfloat16), 1e-6)


@ct.kernel
def shuffle_five_axes(x, out, flat):
    tile = ct.load(x, (ct.bid(0), 0, 0, 0, 0), (2, 4, 8, 2, 16)).permute((3, 0, 4, 2, 1))
    ct.store(out, (0, ct.bid(0), 0, 0, 0), tile)
    ct.store(flat, (ct.bid(0), 0), tile.reshape((64, 32)).transpose())


@case("wide")
def permute_rank_5(rng):
    x = any_integers(rng, (4, 4, 8, 2, 16), np.int16)
    want = np.einsum("abcde->daecb", x)
    flat = np.vstack([half.reshape(64, 32).T for half in np.split(want, 2, axis=1)])
    args = (x, poisoned(want.shape, np.int16), poisoned(flat.shape, np.int16))
    return Launch(shuffle_five_axes, (2,), args, {1: want, 2: flat})


@ct.kernel
def cut_and_paste(x, out, source: int, target: int):
    whole = ct.load(x, (0, 0, 0, 0), (4, 2, 8, 16))
    patch = whole.extract((source, 1, 0, source), (1, 1, 4, 4)) * ct.astile((1, -1, 2, -2), dtype=ct.float32)
    edited = whole.insert((target, 0, 1, 1), ct.cat((patch, -patch), 3))
    edited = edited.insert((0, 1, target, 15), whole.extract((3, 0, 7, source), ()))
    stretched = ct.broadcast_to(whole.extract((0, 0, target, 0), (4, 2, 1, 16)), (4, 2, 8, 16))
    ct.store(out, (0, 0, 0, 0), ct.cat((edited, stretched), 1))


@case("wide")
def extract_insert_and_cat_rank_4(rng):
    x = normal(rng, (4, 2, 8, 16))
    source, target = rng.integers(1, 4, 2).tolist()
    patch = x[source, 1, :4, 4 * source : 4 * source + 4] * [1, -1, 2, -2]
    edited = x.copy()
    edited[target, 0, 4:, 8:] = np.hstack([patch, -patch])
    edited[0, 1, target, 15] = x[3, 0, 7, source]
    want = np.concatenate([edited, x[:, :, [target] * 8]], 1)
    return Launch(cut_and_paste, (1,), (x, poisoned(want.shape), source, target), {1: want})
