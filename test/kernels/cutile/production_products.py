"""TileGym's matrix products, attention and recurrences, on small arguments."""

import math

import ml_dtypes
import numpy as np

from case import Launch, case
from cases._data import bfloat16, f64, normal, poisoned, softmax, ulps
from tilegym_kernels import kernel


def whole(rng, shape, dtype=np.float16):
    return rng.integers(-2, 3, shape).astype(dtype)


@case()
def tilegym_matmul(rng):
    a, b = whole(rng, (200, 168)), whole(rng, (168, 144))
    args = (a, b, poisoned((200, 144), np.float16), 128, 128, 32)
    return Launch(kernel("tg.matmul.matmul_kernel"), (4,), args, {2: f64(a) @ f64(b)})


@case()
def tilegym_persistent_batched_matmul(rng):
    a, b = whole(rng, (3, 200, 96)), whole(rng, (3, 80, 200))
    args = (a, b, poisoned((3, 96, 80), np.float16), 3, 96, 80, 200, 64, 64, 64, 8, 3, True, True)
    return Launch(kernel("tg.bmm.static_persistent_bmm_kernel"), (5,), args, {2: f64(a).mT @ f64(b).mT})


@case()
def tilegym_mixture_of_experts(rng):
    tokens, top, depth, width = 96, 2, 192, 128
    a, experts = whole(rng, (tokens, depth)), whole(rng, (3, width, depth))
    weights = 2.0 ** rng.integers(-1, 2, tokens * top)
    slots = rng.permutation(np.minimum(np.arange(256), tokens * top)).astype(np.int32)
    chosen, want = np.array([2, 0], np.int32), np.zeros((tokens * top, width))
    for at in np.flatnonzero(slots < tokens * top):
        want[slots[at]] = f64(experts[chosen[at // 128]]) @ f64(a[slots[at] // top]) * weights[slots[at]]
    unused, out = np.zeros(16, np.float16), poisoned(want.shape, np.float16)
    arrays = (a.reshape(-1), experts, out, unused, unused.copy(), weights.astype(np.float16), slots, chosen)
    sizes = (width, depth, 384, tokens * top, 0, 0, 128, 128, 64, 32, 1, top, 0, 0, 1, depth)
    return Launch(kernel("tg.moe.fused_moe_kernel"), (3,), (*arrays, np.array([256], np.int32), *sizes), {2: want})


@case()
def tilegym_block_scaled_fp8_matmul(rng):
    a, b = (whole(rng, shape, ml_dtypes.float8_e4m3fn) for shape in [(256, 384), (128, 384)])
    a_scales, b_scales = ((2.0 ** rng.integers(-2, 3, shape)).astype(np.float32) for shape in [(256, 3), (1, 3)])
    want = (f64(a) * a_scales.repeat(128, 1)) @ (f64(b) * b_scales.repeat(128, 1)).T
    args = (a, b, poisoned(want.shape), a_scales, b_scales, 256, 128, 384, *[128] * 5, 8, 0, 1)
    return Launch(kernel("unsloth.fp8.w8a8_block_fp8_matmul_kernel_ct_tma"), (2,), args, {2: want})


def causal_scores(q, k, scale):
    return np.where(np.tri(q.shape[-2], dtype=bool), f64(q) @ f64(k).mT * scale, -np.inf)


@case()
def tilegym_causal_attention(rng):
    q, k, v = (normal(rng, (1, heads, 512, 128), bfloat16) for heads in (2, 1, 1))
    want = softmax(causal_scores(q, k, 0.125)) @ f64(v)
    args = (q, k, v, poisoned(q.shape, bfloat16), 0.125, 0, 128, 2, 256, 128, 2, True, True)
    # The weights are rounded to bf16 before the second product.
    return Launch(kernel("tg.attention.fmha_kernel"), (2, 2), args, {3: want}, ulps(1, bfloat16), ulps(1, bfloat16))


@case()
def tilegym_attention_gradient_of_queries(rng):
    q, k, v, upstream = (normal(rng, (1, 2, 96, 128), bfloat16) for _ in range(4))
    scores = causal_scores(q, k, 0.125)
    weights, by_weight = softmax(scores), f64(upstream) @ f64(v).mT
    delta = (weights * by_weight).sum(-1, keepdims=True)
    want = (weights * (by_weight - delta)) @ f64(k) * 0.125
    rows = (each.reshape(-1).astype(np.float32) for each in (np.log2(np.exp(scores).sum(-1)), delta))
    args = (q, k, v, upstream, poisoned(q.shape, bfloat16), *rows, 0.125, 128, 2, 96, 32, 16, 1, True)
    return Launch(kernel("tg.attention.fmha_bwd_dq_kernel"), (3, 2), args, {4: want}, *[ulps(2, bfloat16)] * 2)


@case()
def tilegym_split_decoding_with_soft_cap(rng):
    q, k, v = (normal(rng, (1, 2, length, 128), bfloat16) for length in (4, 512, 512))
    padded = np.concatenate([q, np.zeros_like(q)], 2)
    scores = 50 * np.tanh(f64(q) @ f64(k).mT * 0.125 / 50).reshape(1, 2, 4, 2, 256)
    want = np.einsum("bhqsn,bhsnd->bhqsd", softmax(scores), f64(v).reshape(1, 2, 2, 256, 128))
    totals = np.log2(np.exp(scores).sum(-1))
    outputs = poisoned(want.shape, bfloat16), poisoned(totals.shape)
    args = (padded, k, v, *outputs, 0.125, 1, 8, 2, 512, 256, 128, 128, 4, 8, 2, 0, 50.0, True)
    decode = kernel("tg.gemma_attention_decode.gemma_attention_decode_kernel_grouped")
    return Launch(decode, (1, 2, 2), args, {3: want, 4: totals}, *[ulps(1, bfloat16)] * 2)


@case()
def tilegym_gated_delta_rule(rng):
    steps, heads = 6, 2
    q, k = (normal(rng, (1, steps, heads, 128), bfloat16, 0.1) for _ in range(2))
    v, initial = normal(rng, (1, steps, heads, 16), bfloat16), normal(rng, (1, heads, 128, 16))
    gate, beta = normal(rng, (1, steps, heads), bfloat16, 0.1, -0.3), normal(rng, (1, steps, heads), bfloat16, 0.1, 0.5)
    state, want = f64(initial[0]), np.zeros(v.shape)
    for t in range(steps):
        key, state = f64(k[0, t])[:, :, None], state * np.exp(f64(gate[0, t]))[:, None, None]
        state += key * ((f64(v[0, t]) - (state * key).sum(1)) * f64(beta[0, t])[:, None])[:, None]
        want[0, t] = (state * f64(q[0, t])[:, :, None]).sum(1) * 0.5
    arrays = (q, k, v, gate, beta, poisoned(v.shape, bfloat16), initial, poisoned(initial.shape))
    args = (*arrays, 0.5, True, True, False, 128, 8, False, True, steps)
    rule = kernel("tg.recurrent_gated_delta_rule.recurrent_gated_delta_rule_fwd_kernel")
    return Launch(rule, (heads, 2), args, {5: want, 7: state[None]}, ulps(1, bfloat16), 1e-5)


@case()
def tilegym_chunked_cumulative_sum(rng):
    rates, steps = whole(rng, 8, np.float32), whole(rng, (2, 128, 8), bfloat16)
    want = (f64(steps) * rates).reshape(2, 2, 64, 8).cumsum(2).reshape(steps.shape) * math.log2(math.e)
    outputs = poisoned(want.shape), poisoned(want.mT.shape), poisoned(want.mT.shape, bfloat16)
    expect = {2: want, 3: want.mT, 4: steps.mT}
    args = (rates, steps, *outputs, 64, 4)
    return Launch(kernel("tg.mamba2.chunk_cumsum_kernel"), (2, 2, 2), args, expect, ulps(1, np.float32))
