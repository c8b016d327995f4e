"""The `bench` kernels as Triton's users write them. The GPU bundle carries this file."""

import triton
import triton.language as tl


@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
) -> None:
    """Rows and columns wrap around, so that the loop has only K to check."""
    rows, columns = tl.program_id(0) * TM + tl.arange(0, TM), tl.program_id(1) * TN + tl.arange(0, TN)
    depths = tl.arange(0, TK)
    left = a + (rows % m)[:, None] * k + depths[None, :]
    right = b + depths[:, None] * n + (columns % n)[None, :]
    total = tl.zeros((TM, TN), tl.float32)
    for step in range(tl.cdiv(k, TK)):
        inside = depths < k - step * TK
        total = tl.dot(tl.load(left, inside[None, :], 0.0), tl.load(right, inside[:, None], 0.0), total)
        left += TK
        right += TK * n
    inside = (rows < m)[:, None] & (columns < n)[None, :]
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16), inside)


@triton.jit
def matmul_tma(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
) -> None:
    row, column = tl.program_id(0) * TM, tl.program_id(1) * TN
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [TM, TK])
    right = tl.make_tensor_descriptor(b, [k, n], [n, 1], [TK, TN])
    total = tl.zeros((TM, TN), tl.float32)
    for depth in range(0, k, TK):
        total = tl.dot(left.load([row, depth]), right.load([depth, column]), total)
    rows, columns = row + tl.arange(0, TM)[:, None], column + tl.arange(0, TN)[None, :]
    tl.store(c + rows * n + columns, total.to(tl.float16), (rows < m) & (columns < n))


@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    length: tl.tensor,
    scale_log2: tl.tensor,
    TQ: tl.constexpr,
    TK: tl.constexpr,
    D: tl.constexpr,
    CAUSAL: tl.constexpr,
    TMA: tl.constexpr,
) -> None:
    """`length` is a multiple of both tile sizes."""
    part, head = tl.program_id(0), tl.program_id(1) * length * D
    rows, depths = part * TQ + tl.arange(0, TQ)[:, None], tl.arange(0, D)[None, :]
    queries = tl.load(q + head + rows * D + depths)
    if TMA:
        all_keys = tl.make_tensor_descriptor(k + head, [length, D], [D, 1], [TK, D])
        all_values = tl.make_tensor_descriptor(v + head, [length, D], [D, 1], [TK, D])
    peak = tl.full((TQ,), float("-inf"), tl.float32)
    mass = tl.zeros((TQ,), tl.float32)
    total = tl.zeros((TQ, D), tl.float32)
    for first in range(0, (part + 1) * TQ if CAUSAL else length, TK):
        columns = first + tl.arange(0, TK)
        offsets = head + columns[:, None] * D + depths
        keys = all_keys.load([first, 0]) if TMA else tl.load(k + offsets)
        scores = tl.dot(queries, keys.T) * scale_log2
        if CAUSAL:
            scores = tl.where(columns[None, :] <= rows, scores, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - new_peak[:, None]), tl.exp2(peak - new_peak)
        mass = mass * fade + tl.sum(weights, 1)
        values = all_values.load([first, 0]) if TMA else tl.load(v + offsets)
        total = tl.dot(weights.to(values.dtype), values, total * fade[:, None])
        peak = new_peak
    tl.store(out + head + rows * D + depths, (total / mass[:, None]).to(queries.dtype))


@triton.jit
def persistent_matmul_tma(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
) -> None:
    """From here on, sizes are multiples of the tiles."""
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [TM, TK])
    right = tl.make_tensor_descriptor(b, [k, n], [n, 1], [TK, TN])
    result = tl.make_tensor_descriptor(c, [m, n], [n, 1], [TM, TN])
    for tile in tl.range(tl.program_id(0), (m // TM) * (n // TN), tl.num_programs(0), flatten=True):
        row, column = tile // (n // TN) * TM, tile % (n // TN) * TN
        total = tl.zeros((TM, TN), tl.float32)
        for depth in range(0, k, TK):
            total = tl.dot(left.load([row, depth]), right.load([depth, column]), total)
        result.store([row, column], total.to(tl.float16))


@triton.jit
def linear_gelu_tma(
    x: tl.tensor,
    weights: tl.tensor,
    bias: tl.tensor,
    out: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
) -> None:
    row, column = tl.program_id(0) * TM, tl.program_id(1) * TN
    left = tl.make_tensor_descriptor(x, [m, k], [k, 1], [TM, TK])
    right = tl.make_tensor_descriptor(weights, [n, k], [k, 1], [TN, TK])
    total = tl.zeros((TM, TN), tl.float32)
    for depth in range(0, k, TK):
        total = tl.dot(left.load([row, depth]), right.load([column, depth]).T, total)
    rows, columns = row + tl.arange(0, TM)[:, None], column + tl.arange(0, TN)[None, :]
    z = total + tl.load(bias + columns).to(tl.float32)
    tl.store(out + rows * n + columns, z * tl.sigmoid(1.5957691216 * z * (1.0 + 0.044715 * z * z)))


@triton.jit
def axpy(x: tl.tensor, y: tl.tensor, out: tl.tensor, alpha: tl.tensor, TILE: tl.constexpr) -> None:
    offsets = tl.program_id(0) * TILE + tl.arange(0, TILE)
    tl.store(out + offsets, tl.load(x + offsets) * alpha + tl.load(y + offsets))


@triton.jit
def swiglu(gate: tl.tensor, value: tl.tensor, out: tl.tensor, TILE: tl.constexpr) -> None:
    offsets = tl.program_id(0) * TILE + tl.arange(0, TILE)
    gates = tl.load(gate + offsets).to(tl.float32)
    tl.store(out + offsets, tl.load(value + offsets).to(tl.float32) * gates * tl.sigmoid(gates))


@triton.jit
def softmax(x: tl.tensor, out: tl.tensor, WIDTH: tl.constexpr) -> None:
    offsets = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    logits = tl.load(x + offsets)
    weights = tl.exp(logits - tl.max(logits, 0))
    tl.store(out + offsets, weights / tl.sum(weights, 0))


@triton.jit
def layer_norm(
    x: tl.tensor,
    gain: tl.tensor,
    shift: tl.tensor,
    out: tl.tensor,
    width: tl.tensor,
    epsilon: tl.tensor,
    TILE: tl.constexpr,
) -> None:
    """One tile covers the row, which is read once."""
    start, columns = tl.program_id(0) * width, tl.arange(0, TILE)
    inside = columns < width
    row = tl.load(x + start + columns, inside, 0.0).to(tl.float32)
    centred = tl.where(inside, row - tl.sum(row, 0) / width, 0.0)
    scaled = centred * tl.rsqrt(tl.sum(centred * centred, 0) / width + epsilon)
    tl.store(out + start + columns, scaled * tl.load(gain + columns, inside) + tl.load(shift + columns, inside), inside)


@triton.jit
def rms_norm(x: tl.tensor, gain: tl.tensor, out: tl.tensor, epsilon: tl.tensor, WIDTH: tl.constexpr) -> None:
    start, columns = tl.program_id(0) * WIDTH, tl.arange(0, WIDTH)
    row = tl.load(x + start + columns).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row, 0) / WIDTH + epsilon)
    tl.store(out + start + columns, row * scale * tl.load(gain + columns).to(tl.float32))


@triton.jit
def transpose(x: tl.tensor, out: tl.tensor, height: tl.tensor, width: tl.tensor, TILE: tl.constexpr) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    tl.store(out + columns * height + rows, tl.load(x + rows * width + columns))
