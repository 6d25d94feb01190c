"""The cases. `speed` has the same names, shapes, params and ranges of data."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from ai_edge_litert.interpreter import OpResolverType

from .litert import Step, run_litert
from .onnx_graphs import Graph, onnx_type, parameters, single
from .problem import Problem
from .tensors import (
    BLOCK,
    F16,
    F32,
    FP8,
    I4,
    I8,
    I32,
    TINY,
    U8,
    U16,
    Array,
    Tensor,
    aligned,
    granular,
    noise,
    quantised,
    saturate,
)

CV_DEPTH = {U8: cv2.CV_8U, I8: cv2.CV_8S, F16: cv2.CV_16F, F32: cv2.CV_32F}


def sigmoid(x: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-x))
    return result


def gelu(x: Array) -> Array:
    result: Array = 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
    return result


def rsqrt(x: Array, out: Array | None = None) -> Array:
    result: Array = np.reciprocal(np.sqrt(x, out), out)
    return result


def affine(x: Array, gain: float, bias: float, dtype: Any) -> Callable[[Array], object]:
    """OpenCV's convertTo has no Python binding; addWeighted is the nearest call."""
    return partial(cv2.addWeighted, x, gain, x, 0, bias, dtype=CV_DEPTH[dtype])


def dequantize(dtype: Any, real: Any, axis: int | None, block: int, n: int) -> Problem:
    x = granular(n, dtype, real, axis, block)
    p, graph = Problem([x], Tensor(x.real().astype(real))), Graph()
    graph.linear("Dequantize", x, x)
    p.onnx(graph, dnn=True)
    p.litert(("DEQUANTIZE", [x], p.output))
    if axis is None and dtype.itemsize == 1:
        p.lookup(lambda values: values)
    if axis is None and dtype in (U8, I8):
        p.direct("cv2", affine(x.data, float(x.scales()), -x.zero * float(x.scales()), real))
    if dtype in (I8, I32) and real == F32:
        p.direct("numpy", partial(np.multiply, x.data, x.scales(), dtype=F32))
    return p


def quantize(real: Any, dtype: Any, axis: int | None, block: int, n: int) -> Problem:
    spec = granular(n, dtype, real, axis, block)
    x = Tensor(noise(n, real).reshape(spec.data.shape))
    p, graph = Problem([x], spec.holding(x.real())), Graph()
    graph.linear("Quantize", x, spec)
    p.onnx(graph, dnn=True)
    p.litert(("QUANTIZE", [x], p.output))
    if axis is None and dtype in CV_DEPTH:
        p.direct("cv2", affine(x.data, 1 / float(spec.scales()), spec.zero, dtype))
    return p


def dynamic_quantize(n: int) -> Problem:
    x = Tensor(noise(n, F32, -3, 5))
    low, high = min(x.data.min(), 0), max(x.data.max(), 0)
    scale = np.array((high - low) / 255, F32)
    p = Problem([x], Tensor(np.empty(0, U8), scale, round(-low / scale)).holding(x.data))
    p.onnx(single("DynamicQuantizeLinear", x, outputs=3))
    return p


def requantize(dtype: Any, n: int) -> Problem:
    x = quantised(n, dtype, 0.031, -7)
    p, graph = Problem([x], quantised(TINY, dtype, 0.043, 5).holding(x.real())), Graph()
    graph.linear("Quantize", graph.linear("Dequantize", x, x), p.output)
    p.onnx(graph)
    p.litert(("QUANTIZE", [x], p.output))
    p.lookup(lambda values: values)
    return p


def operands(n: int, dtype: Any) -> tuple[Tensor, Tensor]:
    return quantised(n, dtype, 0.0313, -7), quantised(n, dtype, 0.0229, 3, seed=1)


def quantised_binary(kind: str, dtype: Any, n: int) -> Problem:
    a, b = operands(n, dtype)
    real = a.real() + b.real() if kind == "Add" else a.real() * b.real()
    p = Problem([a, b], quantised(TINY, dtype, 0.0531, 5).holding(real))
    p.onnx(single("QLinear" + kind, a, *parameters(a), b, *parameters(b), *parameters(p.output)))
    p.litert((kind.upper(), [a, b], p.output))
    if kind == "Add":
        ka, kb = (float(t.scales() / p.output.scales()) for t in (a, b))
        p.direct("cv2", partial(cv2.addWeighted, a.data, ka, b.data, kb, p.output.zero - ka * a.zero - kb * b.zero))
    return p


def concat(dtype: Any, n: int) -> Problem:
    a, b = operands(n // 2, dtype)
    p = Problem([a, b], quantised(TINY, dtype, 0.0431, 5).holding(np.concatenate([a.real(), b.real()])))
    p.onnx(single("QLinearConcat", *parameters(p.output), a, *parameters(a), b, *parameters(b), axis=0))
    p.litert(("CONCATENATION", [a, b], p.output))
    a2, b2 = (p.output.holding(t.real()) for t in (a, b))
    steps = ("QUANTIZE", [a], a2), ("QUANTIZE", [b], b2), ("CONCATENATION", [a2, b2], p.output)
    p.peers["litert-3op"] = partial(run_litert, steps, p.inputs, OpResolverType.AUTO)
    return p


def quantised_unary(kind: str, function: Callable[[Array], Array], dtype: Any, n: int) -> Problem:
    x = quantised(n, dtype, 0.031, -7)
    spec = quantised(TINY, dtype, 1 / 256 if kind == "LOGISTIC" else 0.25, -128)
    p = Problem([x], spec.holding(function(x.real())))
    if kind == "LOGISTIC":
        p.onnx(single("QLinearSigmoid", x, *parameters(x), *parameters(spec)))
    p.litert((kind, [x], p.output))
    p.lookup(function)
    return p


def saturating(kind: str, dtype: Any, scale: float, n: int) -> Problem:
    a, b = noise(n, dtype), noise(n, dtype, seed=1)
    with np.errstate(all="ignore"):
        exact = getattr(np, kind)(a * float(scale), b)
    exact[~np.isfinite(exact)] = 0  # OpenCV defines integer x / 0 as 0
    p = Problem([Tensor(a), Tensor(b)], Tensor(saturate(np.rint(exact), dtype)))
    p.direct("cv2", partial(getattr(cv2, kind), a, b, **({} if scale == 1 else {"scale": scale})))
    return p


def unary(kind: str, dtype: Any, n: int) -> Problem:
    function = rsqrt if kind == "rsqrt" else getattr(np, {"neg": "negative", "round": "rint"}.get(kind, kind))
    x = Tensor(noise(n, dtype, *((0.01, 100) if kind in ("log", "rsqrt") else (-10, 10))))
    p, graph = Problem([x], Tensor(function(x.data.astype(float)).astype(dtype))), Graph()
    graph.op("Reciprocal", graph.op("Sqrt", x)) if kind == "rsqrt" else graph.op(kind.title(), x)
    p.onnx(graph)
    p.litert((kind.upper(), [x], p.output))
    p.direct("numpy", partial(function, x.data))
    if kind in ("exp", "log", "rsqrt"):
        p.direct("cv2", partial(cv2.pow, x.data, -0.5) if kind == "rsqrt" else partial(getattr(cv2, kind), x.data))
    return p


def cast(source: Any, target: Any, n: int) -> Problem:
    x = Tensor(noise(n, source))
    p = Problem([x], Tensor(x.data.astype(target)))
    p.onnx(single("Cast", x, to=onnx_type(p.output.data)), dnn=True)
    p.litert(("CAST", [x], p.output))
    if source == F16:
        p.peers["litert-dequantize"] = partial(
            run_litert, (("DEQUANTIZE", [x], p.output),), p.inputs, OpResolverType.AUTO
        )
    p.direct("numpy", lambda out: np.copyto(out, x.data))
    p.direct("cv2", affine(x.data, 1, 0, target))
    return p


def add_activation(kind: str, n: int) -> Problem:
    a, b = operands(n, U8)
    fa, fb = Tensor(a.real()), Tensor(b.real())
    total = Tensor(fa.data + fb.data)
    active = Tensor((gelu if kind == "GELU" else sigmoid)(total.data))
    spec = quantised(TINY, U8, 0.028, -120) if kind == "GELU" else quantised(TINY, U8, 1 / 256, -128)
    p, graph = Problem([a, b], spec.holding(active.data)), Graph()
    y = graph.op("Add", graph.linear("Dequantize", a, a), graph.linear("Dequantize", b, b))
    graph.linear(
        "Quantize", graph.op("Gelu", y, approximate="tanh") if kind == "GELU" else graph.op("Sigmoid", y), spec
    )
    p.onnx(graph, dnn=True)
    head = ("DEQUANTIZE", [a], fa), ("DEQUANTIZE", [b], fb), ("ADD", [fa, fb], total)
    p.litert(*head, (kind, [total], active), ("QUANTIZE", [active], p.output))
    return p


def normalise(dtype: Any, tiled: bool, n: int) -> Problem:
    """With `tiled`, the graphs hold their constants repeated along a row: a user's workaround."""
    width = 256 if n > TINY else 16
    image = aligned(noise(n, U8).ravel()[: n - n % (3 * width)].reshape(-1, width, 3))
    mean, std = np.array([0.485, 0.456, 0.406], F32), np.array([0.229, 0.224, 0.225], F32)
    factors = 1 / (255 * std), -mean / std
    gain, bias = (Tensor(np.tile(v, (width, 1)) if tiled else v, constant=True) for v in factors)
    spec = Tensor(mean) if dtype == F32 else quantised(TINY, dtype, 0.0187, -14)
    x, real = Tensor(image, np.array(1, F32)), Tensor((image / np.float32(255) - mean) / std)
    p, graph = Problem([x], real if dtype == F32 else spec.holding(real.data)), Graph()
    y = graph.op("Add", graph.op("Mul", graph.linear("Dequantize", x, x), gain.data), bias.data)
    wide, scaled = Tensor(real.data), Tensor(real.data)
    steps: list[Step] = [("DEQUANTIZE", [x], wide), ("MUL", [wide, gain], scaled), ("ADD", [scaled, bias], real)]
    if dtype != F32:
        graph.linear("Quantize", y, spec)
        steps.append(("QUANTIZE", [real], p.output))
    p.onnx(graph)
    p.litert(*steps)
    table = spec.holding((np.arange(256, dtype=F32).reshape(256, 1, 1) / 255 - mean) / std).data
    p.direct("cv2-lut", partial(cv2.LUT, image, table))
    if dtype == F32:
        matrix = np.column_stack([np.diag(factors[0]), factors[1]])

        def widen_and_transform(out: Array) -> None:
            np.copyto(out, image)
            cv2.transform(out, matrix, out)

        p.direct("cv2", widen_and_transform)
    return p


EIGHT_BIT = {"u8": U8, "i8": I8}
CASES: dict[str, Callable[[int], Problem]] = {
    "dq_u8_f32": partial(dequantize, U8, F32, None, 0),
    "dq_i8_f32_axis0": partial(dequantize, I8, F32, 0, 0),
    "dq_i8_f32_last": partial(dequantize, I8, F32, 1, 0),
    "dq_i8_f16": partial(dequantize, I8, F16, None, 0),
    "dq_i32_f32": partial(dequantize, I32, F32, None, 0),
    "dq_i4_f32_block_last": partial(dequantize, I4, F32, 1, BLOCK),
    "dq_i4_f32_block_axis0": partial(dequantize, I4, F32, 0, BLOCK),
    "dq_i4_f16_block_last": partial(dequantize, I4, F16, 1, BLOCK),
    "dq_i4_f16_block_axis0": partial(dequantize, I4, F16, 0, BLOCK),
    "dq_fp8_f32": partial(dequantize, FP8, F32, None, 0),
    "q_f32_u8": partial(quantize, F32, U8, None, 0),
    "q_f32_i8_axis0": partial(quantize, F32, I8, 0, 0),
    "q_f32_i8_last": partial(quantize, F32, I8, 1, 0),
    "q_f16_i8": partial(quantize, F16, I8, None, 0),
    "q_f32_i4_block_last": partial(quantize, F32, I4, 1, BLOCK),
    "q_f32_i4_block_axis0": partial(quantize, F32, I4, 0, BLOCK),
    "q_f32_fp8": partial(quantize, F32, FP8, None, 0),
    "q_dynamic_u8": dynamic_quantize,
    **{f"requant_{name}": partial(requantize, t) for name, t in EIGHT_BIT.items()},
    **{
        f"q{k.lower()}_{name}": partial(quantised_binary, k, t) for k in ("Add", "Mul") for name, t in EIGHT_BIT.items()
    },
    **{f"qconcat_{name}": partial(concat, t) for name, t in EIGHT_BIT.items()},
    "qsigmoid_u8": partial(quantised_unary, "LOGISTIC", sigmoid, U8),
    "qexp_i8": partial(quantised_unary, "EXP", np.exp, I8),
    "sat_add_u8": partial(saturating, "add", U8, 1),
    "sat_sub_u8": partial(saturating, "subtract", U8, 1),
    "sat_mul_u8": partial(saturating, "multiply", U8, 1),
    "sat_mul_u8_scaled": partial(saturating, "multiply", U8, 1 / 255),
    "sat_div_u8": partial(saturating, "divide", U8, 1),
    "sat_sub_u16": partial(saturating, "subtract", U16, 1),
    "sat_mul_u16": partial(saturating, "multiply", U16, 1),
    "sat_div_u16": partial(saturating, "divide", U16, 1),
    **{f"{k}_f32": partial(unary, k, F32) for k in ("exp", "log", "sin", "rsqrt", "round")},
    **{f"{k}_f16": partial(unary, k, F16) for k in ("exp", "log", "sin", "rsqrt")},
    "cast_f32_f16": partial(cast, F32, F16),
    "cast_f16_f32": partial(cast, F16, F32),
    "chain_add_gelu": partial(add_activation, "GELU"),
    "chain_add_sigmoid": partial(add_activation, "LOGISTIC"),
    "chain_image_f32": partial(normalise, F32, False),
    "chain_image_f32_tiled": partial(normalise, F32, True),
    "chain_image_i8": partial(normalise, I8, False),
    "chain_image_i8_tiled": partial(normalise, I8, True),
}
