"""Cases that reduce along a row, timed per input element. References are computed in f64."""

from __future__ import annotations

from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from .checking import EXACT, Tolerance
from .data import Tensor, aligned, blank, parameter, uniform
from .dtypes import BF16, F32, F64, I8, I32, I64, Array, DType, Value
from .elementwise.conversions import dynamic_quantize
from .libraries import torch
from .problem import Case, Problem
from .run_litert import Steps
from .run_onnx import Graph, single

WIDTH, HEAD, EPS = 4096, 128, 1e-5
NORM = Tolerance(floor=1, ulps=1, rounding=16, flips=2e-4)  # the order of a sum is free


def matrix(n: int, width: int = WIDTH, dtype: DType = F32, seed: int = 0) -> Tensor:
    width = min(width, n)
    return Tensor(uniform((n // width, width), dtype, seed=seed))


def weights(x: Tensor, low: float = 0.5, high: float = 1.5, seed: int = 2) -> Tensor:
    return Tensor(uniform(x.data.shape[-1:], x.data.dtype, low, high, seed))


def result(values: Array, dtype: DType = F32) -> Tensor:
    return Tensor(aligned(values.astype(dtype)))


def normalised(x: Array) -> Value:
    x = x.astype(F64)
    return x / np.sqrt((x * x).mean(1, keepdims=True) + EPS)


def numpy_rms(x: Array, w: Array, out: Array) -> Value:
    factor = 1 / np.sqrt(np.vecdot(x, x)[:, None] / x.shape[1] + EPS)
    return np.multiply(np.multiply(x, factor, out), w, out)


def eager_rms(x: Value, w: Value, out: Value) -> Value:
    factor = torch.linalg.vector_norm(x, dim=1, keepdim=True).square_().div_(x.shape[1]).add_(EPS).rsqrt_()
    return torch.mul(x, factor, out=out).mul_(w)


def fused_rms(x: Value, w: Value) -> Value:
    return x * (x.square().mean(1, keepdim=True) + EPS).rsqrt() * w


def litert_rms(steps: Steps, x: Tensor, w: Tensor) -> Tensor:
    factor = steps.op("RSQRT", steps.op("ADD", steps.reduce("MEAN", steps.op("SQUARE", x), 1), EPS))
    return steps.op("MUL", steps.op("MUL", x, factor), w.data)


def rms_norm(dtype: DType, n: int) -> Problem:
    x = matrix(n, dtype=dtype)
    w, steps = weights(x), Steps()
    y = result(normalised(x.data) * w.data.astype(F64), dtype)
    p = Problem("y = x / sqrt(mean(x^2) + 1e-5) * w, for each row", {"x": x, "w": w}, {"y": y}, NORM)
    p.onnx(single("RMSNormalization", x, w.data, epsilon=EPS, opset=23))
    p.onnx(single("SimplifiedLayerNormalization", x, w.data, epsilon=EPS, axis=-1), name="ort-contrib")
    if dtype == F32:
        litert_rms(steps, x, w)
        p.litert(*steps)
        p.direct("numpy", partial(numpy_rms, x.data, w.data))
    p.eager(eager_rms)
    p.allocating(lambda x, w: torch.rms_norm(x, w.shape, w, EPS))
    p.compiled(lambda x, w: fused_rms(x.float(), w.float()))
    return p


def layer_norm(width: int, n: int) -> Problem:
    x = matrix(n, width)
    w, b, steps = weights(x), weights(x, -0.5, 0.5, seed=3), Steps()
    y = result(normalised(x.data - x.data.mean(1, F64, keepdims=True)) * w.data + b.data)
    formula = "d = x - mean(x); y = d / sqrt(mean(d^2) + 1e-5) * w + b, for each row"
    p = Problem(formula, {"x": x, "w": w, "b": b}, {"y": y}, NORM)
    p.onnx(single("LayerNormalization", x, w.data, b.data, epsilon=EPS))
    steps.op("ADD", litert_rms(steps, steps.op("SUB", x, steps.reduce("MEAN", x, 1)), w), b.data)
    p.litert(*steps)

    def numpy(out: Array) -> None:
        np.add(numpy_rms(np.subtract(x.data, x.data.mean(1, keepdims=True), out), w.data, out), b.data, out)

    p.direct("numpy", numpy)
    p.eager(lambda x, w, b, out: eager_rms(torch.sub(x, x.mean(1, keepdim=True), out=out), w, out).add_(b))
    p.allocating(lambda x, w, b: torch.layer_norm(x, w.shape, w, b, EPS))
    p.compiled(lambda x, w, b: torch.layer_norm(x, w.shape, w, b, EPS))
    return p


def softmax(width: int, n: int) -> Problem:
    def numpy(x: Array, out: Array) -> Value:
        np.exp(np.subtract(x, x.max(1, keepdims=True), out), out)
        return np.multiply(out, 1 / out.sum(1, keepdims=True), out)

    x = matrix(n, width)
    y = result(numpy(x.data.astype(F64), blank(x.data, F64)))
    formula = "e = exp(x - max(x)); y = e / sum(e), for each row, with x in -4..4"
    p = Problem(formula, {"x": x}, {"y": y}, Tolerance(floor=1e-9, rounding=16))
    p.onnx(single("Softmax", x))
    p.litert(("SOFTMAX", [x], y))
    p.direct("numpy", partial(numpy, x.data))
    p.eager(lambda x, out: torch.softmax(x, 1, out=out))
    p.compiled(lambda x: x.softmax(1))
    return p


# Symmetric int8 with one scale a row, for each peer

CODES = "scale = max(|{0}|) / 127; q = round({0} / scale), for each row"


def row_codes(x: Array) -> dict[str, Tensor]:
    scale = np.abs(x).max(1, keepdims=True) / 127
    return {"q": result(np.rint(x / scale), I8), "scale": result(scale)}


def onnx_codes(graph: Graph, x: str | Tensor) -> list[str]:
    high, low = (graph.op(kind, x, np.array([1])) for kind in ("ReduceMax", "ReduceMin"))
    scale = graph.op("Div", graph.op("Max", high, graph.op("Neg", low)), np.array(127, F32))
    vector = graph.op("Squeeze", scale, np.array([1]))
    return [graph.op("QuantizeLinear", x, vector, axis=0, output_dtype=I8), scale]


def litert_codes(steps: Steps, x: Tensor) -> list[Tensor]:
    high, low = (steps.reduce(kind, x, 1) for kind in ("REDUCE_MAX", "REDUCE_MIN"))
    scale = steps.op("DIV", steps.op("MAXIMUM", high, steps.op("NEG", low)), 127.0)
    return [steps.round(steps.op("MUL", x, steps.op("DIV", 1.0, scale)), I8), scale]


def numpy_codes(x: Array, ratio: Array, q: Array, scale: Array) -> None:
    np.divide(np.maximum(x.max(1, keepdims=True), -x.min(1, keepdims=True)), 127, scale)
    np.copyto(q, np.rint(np.divide(x, scale, ratio), ratio), "unsafe")


def eager_codes(x: Value, ratio: Value, q: Value, scale: Value) -> None:
    torch.amax(torch.abs(x, out=ratio), 1, keepdim=True, out=scale).div_(127)
    q.copy_(torch.div(x, scale, out=ratio).round_())


def fused_codes(x: Value) -> tuple[Value, Value]:
    scale = x.abs().amax(1, keepdim=True) / 127
    return (x / scale).round(), scale


def quantize_rows(n: int) -> Problem:
    x, graph, steps = matrix(n), Graph(), Steps()
    p = Problem(CODES.format("x"), {"x": x}, row_codes(x.data))
    graph.outputs, results = onnx_codes(graph, x), litert_codes(steps, x)
    p.onnx(graph)
    p.litert(*steps, results=results)
    p.approximate = {"litert", "litert-builtin"}  # they multiply by the reciprocal
    p.direct("numpy", partial(numpy_codes, x.data, blank(x.data)))
    p.eager(eager_codes, x.data, blank(x.data))
    p.compiled(fused_codes)
    return p


def add_rms_norm(n: int) -> Problem:
    x, r = matrix(n), matrix(n, seed=1)
    w, total = weights(x), x.data + r.data
    formula = "s = x + r; y = s / sqrt(mean(s^2) + 1e-5) * w; " + CODES.format("y")
    p = Problem(formula, {"x": x, "r": r, "w": w}, row_codes(normalised(total) * w.data) | {"s": result(total)}, NORM)
    skip, plain, steps = Graph(), Graph(23), Steps()
    y, _, _, s = skip.node("com.microsoft.SkipSimplifiedLayerNormalization", x, r, w.data, outputs=4, epsilon=EPS)
    skip.outputs = [*onnx_codes(skip, y), s]
    s = plain.op("Add", x, r)
    plain.outputs = [*onnx_codes(plain, plain.op("RMSNormalization", s, w.data, epsilon=EPS)), s]
    p.onnx(plain)
    p.onnx(skip, name="ort-contrib")
    added = steps.op("ADD", x, r)
    results = [*litert_codes(steps, litert_rms(steps, added, w)), added]
    p.litert(*steps, results=results)
    normal = blank(x.data)

    def numpy(q: Array, scale: Array, s: Array) -> None:
        numpy_codes(numpy_rms(np.add(x.data, r.data, s), w.data, normal), normal, q, scale)

    def eager(x: Value, r: Value, w: Value, y: Value, ratio: Value, q: Value, scale: Value, s: Value) -> None:
        eager_codes(eager_rms(torch.add(x, r, out=s), w, y), ratio, q, scale)

    p.direct("numpy", numpy)
    p.eager(eager, x.data, r.data, w.data, normal, blank(x.data))
    p.compiled(lambda x, r, w: (*fused_codes(fused_rms(x + r, w)), x + r))
    return p


def rope(pairs: bool, n: int) -> Problem:
    """A row is one token's heads, which share that token's angles."""
    (tokens, width), head = matrix(n).data.shape, min(HEAD, n)
    x = Tensor(matrix(n).data.reshape(tokens, width // head, head))
    angles = np.arange(1, tokens + 1)[:, None] * 1e4 ** (-np.arange(0, head, 2) / head)
    cos, sin = result(np.cos(angles)), result(np.sin(angles))
    shape, axis = ((tokens, -1, head // 2, 2), 3) if pairs else ((tokens, -1, 2, head // 2), 2)

    def rotate(xp: ModuleType, x: Value, cos: Value, sin: Value) -> Value:
        (a, b), cos, sin = xp.moveaxis(x.reshape(shape), axis, 0), cos[:, None], sin[:, None]
        return xp.stack([a * cos - b * sin, a * sin + b * cos], axis).reshape(x.shape)

    i, j = ("2 * k", "2 * k + 1") if pairs else ("k", f"k + {head // 2}")
    formula = (
        f"a = x[t, h, {i}]; b = x[t, h, {j}]; "
        f"y[t, h, {i}] = a * cos[t, k] - b * sin[t, k]; y[t, h, {j}] = a * sin[t, k] + b * cos[t, k]"
    )
    y = result(rotate(np, x.data.astype(F64), cos.data, sin.data))
    p = Problem(formula, {"x": x, "cos": cos, "sin": sin}, {"y": y}, Tolerance(floor=4, rounding=2))
    flat, positions = Tensor(x.data.reshape(1, tokens, width)), np.arange(tokens)[None]
    options: dict[str, Any] = {"interleaved": int(pairs), "num_heads": width // head}
    p.onnx(single("RotaryEmbedding", flat, cos, sin, positions, opset=23, **options), shape=flat.data.shape)
    contrib = single("com.microsoft.RotaryEmbedding", flat, positions, cos, sin, **options)
    p.onnx(contrib, name="ort-contrib", shape=flat.data.shape)
    if pairs:
        z, turn = x.data.view(np.complex64), (cos.data + 1j * sin.data)[:, None]
        p.direct("numpy", lambda out: np.multiply(z, turn, out.view(np.complex64)))
        p.eager(lambda z, turn, out: torch.mul(z, turn, out=out.view(torch.complex64)), z, turn)
    else:

        def eager(x: Value, cos: Value, sin: Value, out: Value) -> None:
            (a, b), (low, high) = x.chunk(2, 2), out.chunk(2, 2)
            torch.mul(a, cos, out=low).addcmul_(b, sin, value=-1)
            torch.mul(a, sin, out=high).addcmul_(b, cos)

        p.eager(eager, x.data, cos.data[:, None], sin.data[:, None])
    p.compiled(partial(rotate, torch))
    return p


def argmax(n: int) -> Problem:
    x = matrix(n)
    y = result(x.data.argmax(1), I64)
    p = Problem("y = the first index of max(x), for each row; no NaN", {"x": x}, {"y": y}, EXACT, n)
    p.onnx(single("ArgMax", x, axis=1, keepdims=0))
    p.litert(("ARG_MAX", [x, parameter(1, I32)], y))
    p.direct("numpy", lambda out: x.data.argmax(1, out))
    p.eager(lambda x, out: torch.argmax(x, 1, out=out))
    p.compiled(lambda x: x.argmax(1))
    return p


def total(axis: int, n: int) -> Problem:
    x, steps = matrix(n), Steps()
    y, ones = result(x.data.sum(axis, F64)), np.ones(x.data.shape[axis], F32)
    formula = ("y[i] = sum over j of x[i, j]" if axis else "y[j] = sum over i of x[i, j]") + ", in any order"
    p = Problem(formula, {"x": x}, {"y": y}, Tolerance(floor=256, rounding=64), n)
    p.onnx(single("ReduceSum", x, np.array([axis]), keepdims=0))
    steps.reduce("SUM", x, axis)
    p.litert(*steps)
    p.direct("numpy", lambda out: np.add.reduce(x.data, axis, out=out))
    p.eager(lambda x, out: torch.sum(x, axis, out=out))
    p.eager(lambda x, ones, out: torch.mv(x if axis else x.t(), ones, out=out), x.data, ones, name="torch-blas")
    p.compiled(lambda x: x.sum(axis))
    return p


CASES: dict[str, Case] = {
    "rms_norm_f32": partial(rms_norm, F32),
    "rms_norm_bf16": partial(rms_norm, BF16),
    "layer_norm_f32": partial(layer_norm, WIDTH),
    "layer_norm_f32_384": partial(layer_norm, 384),
    "softmax_f32": partial(softmax, WIDTH),
    "softmax_f32_64": partial(softmax, 64),
    "add_rms_norm_i8": add_rms_norm,
    "quantize_rows_i8": quantize_rows,
    "dynamic_quantize_u8": dynamic_quantize,  # the same work as q_dynamic_u8
    "rope_pairs": partial(rope, True),
    "rope_halves": partial(rope, False),
    "argmax_f32": argmax,
    "sum_rows_f32": partial(total, 1),
    "sum_columns_f32": partial(total, 0),
}
