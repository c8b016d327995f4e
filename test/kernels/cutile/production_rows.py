"""TileGym's activations, norms, losses and other kernels that work on rows, on small arguments."""

import math

import ml_dtypes
import numpy as np

from case import Launch, case
from cases._data import bfloat16, f64, normal, poisoned, softmax, ulps
from tilegym_kernels import kernel

HALF = np.float16


@case()
def tilegym_gelu(rng):
    x = normal(rng, 3000, HALF)
    want = 0.5 * f64(x) * (1 + np.tanh(math.sqrt(2 / math.pi) * (f64(x) + 0.044715 * f64(x) ** 3)))
    args = (poisoned(x.shape, HALF), x, 3000, 1024, 1)
    # It computes in f16, where `1 + tanh` cancels.
    return Launch(kernel("tg.gelu.gelu_kernel"), (3,), args, {0: want}, ulps(2, HALF), ulps(2, HALF))


@case()
def tilegym_swiglu_gradients(rng):
    upstream, a, b = (normal(rng, (3, 1504), HALF) for _ in range(3))
    gate = 1 / (1 + np.exp(-f64(a)))
    expect = {3: f64(upstream) * b * gate * (1 + a * (1 - gate)), 4: f64(upstream) * a * gate}
    args = (upstream, a, b, poisoned(a.shape, HALF), poisoned(a.shape, HALF), 1024)
    return Launch(kernel("tg.swiglu.swiglu_backward_kernel"), (3, 2), args, expect, ulps(1, HALF), 1e-6)


@case()
def tilegym_quantization_to_fp8(rng):
    x, scales = rng.integers(-448, 448, (4, 128)).astype(bfloat16), np.array([[0.25], [1], [8], [2]])
    x[:, 5] = 448
    fp8 = ml_dtypes.float8_e4m3fn
    args = ((x * scales).reshape(-1).astype(bfloat16), poisoned(512, fp8), poisoned(4), 128)
    return Launch(kernel("unsloth.fp8.act_quant_kernel_ct"), (4,), args, {1: x.reshape(-1), 2: scales[:, 0]})


@case()
def tilegym_rms_norm(rng):
    x, weight = normal(rng, (3, 5000), HALF), normal(rng, 5000, HALF)
    scale = 1 / np.sqrt((f64(x) ** 2).mean(1) + 1e-5)
    args = (x, weight, poisoned(x.shape, HALF), poisoned(3), 5000, 1e-5, 1.0, 2048)
    expect = {2: x * scale[:, None] * (1 + f64(weight)), 3: scale}
    return Launch(kernel("tg.rms_norm.rms_norm_kernel_gather"), (3,), args, expect, ulps(1, HALF), 1e-7)


@case()
def tilegym_layer_norm(rng):
    x, weight, bias = normal(rng, (4, 768), HALF, mean=0.5), normal(rng, 768, HALF), normal(rng, 768, HALF)
    mean, scale = f64(x).mean(1), 1 / np.sqrt(f64(x).var(1) + 1e-5)
    args = (x, poisoned(x.shape, HALF), weight, bias, poisoned(4, HALF), poisoned(4, HALF), 768, 1e-5, 256, True)
    expect = {1: (x - mean[:, None]) * scale[:, None] * weight + bias, 4: mean, 5: scale}
    return Launch(kernel("liger.layer_norm.layer_norm_fwd_kernel_ct"), (4,), args, expect, ulps(1, HALF), 1e-6)


@case()
def tilegym_chunked_softmax(rng):
    x = normal(rng, (5, 2509), HALF)
    args = (poisoned(x.shape, HALF), x, 5, 2509, 1024)
    return Launch(kernel("tg.softmax.softmax_kernel_chunked"), (2,), args, {0: softmax(f64(x))}, ulps(1, HALF), 1e-7)


@case()
def tilegym_cross_entropy(rng):
    logits, labels = normal(rng, (3, 50257), HALF), np.array([50256, -100, 7], np.int64)
    total = np.log(np.exp(f64(logits)).sum(1))
    loss = np.where(labels < 0, 0, total - logits[range(3), labels])
    args = (logits, poisoned(3), poisoned(3), labels, 50257, 65536, 0, 0.0, 0, 0.0)
    return Launch(kernel("unsloth.cross_entropy_loss.cross_entropy_forward_ct"), (3,), args, {1: loss, 2: total}, 1e-6)


@case()
def tilegym_sparsemax(rng):
    x = normal(rng, (4, 100), scale=0.3)
    falling = -np.sort(-x)
    threshold = ((f64(falling).cumsum(1) - 1) / np.arange(1, 101)).max(1, keepdims=True)
    args, want = (poisoned(x.shape), x, falling, 100, 128), np.maximum(x - threshold, 0)
    return Launch(kernel("liger.sparsemax.sparsemax_fwd_kernel"), (4,), args, {0: want}, 0, 1e-6)


@case()
def tilegym_rotary_embedding_in_place(rng):
    q, k, angles = normal(rng, (2, 8, 3, 64)), normal(rng, (2, 4, 3, 64)), normal(rng, (2, 3, 32))
    turned = ((each[..., :32] + 1j * f64(each[..., 32:])) * np.exp(1j * f64(angles))[:, None] for each in (q, k))
    expect = {at: np.concatenate([each.real, each.imag], -1) for at, each in enumerate(turned)}
    args = (q, k, np.cos(angles), np.sin(angles), 2, 3, 1.0, 8, 4, 32)
    return Launch(kernel("liger.rope.rope_4d_ct"), (6,), args, expect, 0, 1e-6)


@case()
def tilegym_sinkhorn(rng):
    x = normal(rng, (3, 64))
    want = np.exp(f64(x)).reshape(3, 8, 8)
    for axis in (2, 1) * 20:
        want /= want.sum(axis, keepdims=True)
    return Launch(kernel("tg.mhc.mhc_sinkhorn_kernel"), (3,), (x, 8), {0: want.reshape(3, 64)}, 1e-5)


@case()
def tilegym_transpose(rng):
    x = normal(rng, (208, 144), bfloat16)
    args = (x, poisoned((144, 208), bfloat16), 208, 144, 128, 128)
    return Launch(kernel("tg.transpose.transpose_kernel"), (2, 2), args, {1: x.T})


@case()
def tilegym_tokens_for_each_expert(rng):
    experts = rng.integers(60, size=280)
    want = np.concatenate([np.zeros(60), *(np.bincount(part, minlength=60) for part in np.split(experts, [100, 200]))])
    args = (experts, np.zeros(240, np.int32), 60, 280, 100, 64, 64)
    return Launch(kernel("tg.moe_align_block.moe_align_block_size_stage1_kernel"), (3,), args, {1: want})
