"""Flash attention: two chained products around an online softmax."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import bfloat16, f64, normal, poisoned, softmax, ulps

Size = ct.Constant[int]
Flag = ct.Constant[bool]


def load_head_rows(array, head, part, rows, depth):
    return ct.load(array, (head, part, 0), (1, rows, depth), padding_mode=ct.PaddingMode.ZERO).reshape((rows, depth))


@ct.kernel
def flash_attention(q, k, v, out, scale_log2: float, TQ: Size, TK: Size, D: Size, CAUSAL: Flag, RAGGED: Flag):
    part, head = ct.bid(0), ct.bid(1)
    queries = load_head_rows(q, head, part, TQ, D)
    query_positions = (part * TQ + ct.arange(TQ, dtype=ct.int32))[:, None]
    peak = ct.full((TQ, 1), -np.inf, ct.float32)
    mass = ct.zeros((TQ, 1), ct.float32)
    acc = ct.zeros((TQ, D), ct.float32)
    visible = min(k.shape[1], (part + 1) * TQ) if CAUSAL else k.shape[1]
    for step in range(ct.cdiv(visible, TK)):
        keys = load_head_rows(k, head, step, TK, D)
        scores = ct.mma(queries, keys.transpose(), ct.zeros((TQ, TK), ct.float32)) * scale_log2
        key_positions = (step * TK + ct.arange(TK, dtype=ct.int32))[None, :]
        if CAUSAL:
            scores = ct.where(key_positions <= query_positions, scores, -np.inf)
        if RAGGED:
            scores = ct.where(key_positions < k.shape[1], scores, -np.inf)
        new_peak = ct.maximum(peak, ct.max(scores, 1, keepdims=True))
        weights = ct.exp2(scores - new_peak, flush_to_zero=True)
        fade = ct.exp2(peak - new_peak, flush_to_zero=True)
        mass = mass * fade + ct.sum(weights, 1, keepdims=True)
        acc = ct.mma(weights.astype(v.dtype), load_head_rows(v, head, step, TK, D), acc * fade)
        peak = new_peak
    ct.store(out, (head, part, 0), (acc / mass).astype(out.dtype)[None, :, :])


def attention_launch(rng, dtype, heads, queries, keys, depth, tile, causal):
    q = normal(rng, (heads, queries, depth), dtype, 2)
    k, v = normal(rng, (heads, keys, depth), dtype), normal(rng, (heads, keys, depth), dtype)
    # Real scores are pushed below zero, so that a padded key, which scores zero, would dominate.
    q[..., 0], k[..., 0] = 8, -8
    scores = f64(q) @ f64(k).swapaxes(1, 2) / np.sqrt(depth)
    if causal:
        scores = np.where(np.tri(queries, keys, dtype=bool), scores, -np.inf)
    scale_log2 = float(np.log2(np.e) / np.sqrt(depth))
    args = (q, k, v, poisoned(q.shape, dtype), scale_log2, *tile, depth, causal, keys % tile[1] != 0)
    grid = (ct.cdiv(queries, tile[0]), heads)
    return Launch(flash_attention, grid, args, {3: softmax(scores) @ f64(v)}, ulps(1, dtype), ulps(1.5, dtype))


@case("core", "bench")
def attention_d128(rng):
    return attention_launch(rng, np.float16, 2, 128, 384, 128, (128, 64), causal=False)


@case("core", "bench")
def attention_d128_causal(rng):
    return attention_launch(rng, bfloat16, 1, 384, 384, 128, (128, 64), causal=True)


@case("core")
def attention_d64_ragged(rng):
    return attention_launch(rng, bfloat16, 2, 90, 301, 64, (64, 64), causal=False)


@case("core")
def attention_d64_causal_ragged(rng):
    return attention_launch(rng, np.float16, 2, 170, 170, 64, (64, 32), causal=True)
