"""Block formats, timed per unpacked element. Structures have no padding, and are GGUF's byte for byte."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from types import ModuleType

import numpy as np

from . import gguf_formats as gguf
from .checking import EXACT, Tolerance
from .data import Tensor, aligned, blank, fields, square, uniform
from .dtypes import F16, F32, FP8, U8, Array, DType, Value
from .libraries import torch
from .problem import Case, Problem
from .runner import run_ggml

PACK = "qs[j] = q[j] | q[j + 16] << 4"
UNPACK = "q[j] = qs[j] & 15; q[j + 16] = qs[j] >> 4"
INVERSE = "r = 1 / d, or 0 if d = 0, before d is rounded to f16"
E2M1 = "v = (0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12)"
FORMULAS = {
    "quantize_q8_0": f"d = max(|x|) / 127; {INVERSE}; qs = x * r, rounded with ties away from zero",
    "dequantize_q8_0": "y = qs * d",
    "quantize_q4_0": f"d = (the first x of largest magnitude) / -8; {INVERSE}; q = min(15, trunc(x * r + 8.5)); {PACK}",
    "dequantize_q4_0": f"{UNPACK}; y = (q - 8) * d",
    "quantize_q4_1": (
        f"m = min(x); d = (max(x) - m) / 15; {INVERSE}; q = min(15, trunc((x - m) * r + 0.5)), with m as f32; {PACK}"
    ),
    "dequantize_q5_0": f"{UNPACK}; h = qh as a little-endian u32; y[j] = ((q[j] | ((h >> j) & 1) << 4) - 16) * d",
    "dequantize_q4_k": (
        "s = scales; for g in 0..4: a[g] = s[g] & 63, b[g] = s[g + 4] & 63, "
        "a[g + 4] = (s[g + 8] & 15) | (s[g] >> 6) << 4, b[g + 4] = (s[g + 8] >> 4) | (s[g + 4] >> 6) << 4; "
        "for g in 0..8, j in 0..32: q = (qs[32 * (g / 2) + j] >> 4 * (g % 2)) & 15, "
        "y[32 * g + j] = (d * a[g]) * q - dmin * b[g]"
    ),
    "dequantize_q6_k": (
        "for h in 0..2, g in 0..4, j in 0..32: i = 128 * h + 32 * g + j, "
        "low = (ql[64 * h + 32 * (g % 2) + j] >> 4 * (g / 2)) & 15, high = (qh[32 * h + j] >> 2 * g) & 3, "
        "y[i] = (d * scales[i / 16]) * ((low | high << 4) - 32)"
    ),
    "quantize_mxfp4": (
        f"e = floor(log2(max(|x|))) + 125, or 0 if all x are 0; {E2M1}; "
        f"q = the first k with the least |v[k] * 2^(e - 128) - x|; {PACK}"
    ),
    "dequantize_mxfp4": f"{UNPACK}; {E2M1}; y = v[q] * 2^(e - 128)",
}


def weights(shape: tuple[int, int]) -> Array:
    return aligned(np.random.default_rng(0).standard_normal(shape, F32))


def quantize(name: str, layout: DType, encode: Callable[..., Value], n: int) -> Problem:
    x, y = weights((n // 32, 32)), aligned(np.zeros(n // 32, layout))
    for field, values in zip(fields(y), encode(np, x), strict=True):
        field[...] = values
    # A compiler may fuse the multiply and the add, which moves a few codes in a million.
    tolerance = EXACT if name == "mxfp4" else Tolerance(floor=1e-3, flips=1e-5 * (name != "q8_0"), nibbles=True)
    formula = "for each block: " + FORMULAS[f"quantize_{name}"] + "; x is standard normal"
    p = Problem(formula, {"x": Tensor(x)}, {"y": Tensor(y)}, tolerance, n)
    p.peers["ggml"] = partial(run_ggml, "cpu", f"quantize_row_{name}", x, y, n)
    p.peers["ggml-ref"] = partial(run_ggml, "base", f"quantize_row_{name}_ref", x, y, n)
    if name == "q8_0":
        p.approximate = {"ggml"}  # r = 127 / max(|x|), and ties go to even
    p.compiled(partial(encode, torch))
    return p


def dequantize(name: str, layout: DType, decode: Callable[..., Value], n: int) -> Problem:
    width = 256 if name.endswith("K") else 32
    count = max(1, n // width)
    x = uniform((count * layout.itemsize,), U8).view(layout)
    for seed, field in enumerate(layout.names or ()):
        if layout[field] == F16:
            x[field] = uniform((count,), F16, 0.002, 0.04, seed)
        elif field == "e":
            x[field] = 120 + x[field] % 8
    y = aligned(decode(np, *fields(x)).reshape(count, width))
    formula = "for each block: " + FORMULAS[f"dequantize_{name.lower()}"]
    p = Problem(formula, {"x": Tensor(x)}, {"y": Tensor(y)}, EXACT)
    p.peers["ggml"] = partial(run_ggml, "base", f"dequantize_row_{name}", x, y, y.size)
    p.compiled(partial(decode, torch))
    return p


def fp8_tiles(n: int) -> Problem:
    x = weights(square(n))
    height, width = (min(128, side) for side in x.shape)
    shape = x.shape[0] // height, height, x.shape[1] // width, width

    def encode(xp: ModuleType, x: Value) -> tuple[Value, Value]:
        scale = xp.amax(abs(x.reshape(shape)), (1, 3)) / 448
        return (x.reshape(shape) / scale[:, None, :, None]).clip(-448, 448).reshape(x.shape), scale

    def eager(x: Value, ratio: Value, q: Value, scale: Value) -> None:
        torch.amax(torch.abs(x, out=ratio), (1, 3), out=scale).div_(448)
        q.view(shape).copy_(torch.div(x, scale[:, None, :, None], out=ratio).clamp_(-448, 448))

    ratio, scale = encode(np, x)
    formula = (
        f"for each {height} x {width} tile: scale = max(|x|) / 448; q = f8e4m3fn(clamp(x / scale, -448, 448)), "
        "to the nearest even; x is standard normal"
    )
    p = Problem(formula, {"x": Tensor(x)}, {"q": Tensor(aligned(ratio.astype(FP8))), "scale": Tensor(aligned(scale))})
    p.eager(eager, x.reshape(shape), blank(x).reshape(shape))
    p.compiled(partial(encode, torch))
    return p


CASES: dict[str, Case] = {
    "quantize_q8_0": partial(quantize, "q8_0", gguf.Q8_0, gguf.encode_q8_0),
    "dequantize_q8_0": partial(dequantize, "q8_0", gguf.Q8_0, gguf.decode_q8_0),
    "quantize_q4_0": partial(quantize, "q4_0", gguf.Q4_0, gguf.encode_q4_0),
    "dequantize_q4_0": partial(dequantize, "q4_0", gguf.Q4_0, gguf.decode_q4_0),
    "quantize_q4_1": partial(quantize, "q4_1", gguf.Q4_1, gguf.encode_q4_1),
    "dequantize_q5_0": partial(dequantize, "q5_0", gguf.Q5_0, gguf.decode_q5_0),
    "dequantize_q4_k": partial(dequantize, "q4_K", gguf.Q4_K, gguf.decode_q4_k),
    "dequantize_q6_k": partial(dequantize, "q6_K", gguf.Q6_K, gguf.decode_q6_k),
    "quantize_mxfp4": partial(quantize, "mxfp4", gguf.MXFP4, gguf.encode_mxfp4),
    "dequantize_mxfp4": partial(dequantize, "mxfp4", gguf.MXFP4, gguf.decode_mxfp4),
    "quantize_fp8_tiles": fp8_tiles,
}
