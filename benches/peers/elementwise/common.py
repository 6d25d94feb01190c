"""Functions and peers that several elementwise cases share."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..data import Tensor, quantised
from ..dtypes import F16, F32, FP8, I8, U8, Array, DType, Value, limits
from ..libraries import cv2, torch
from ..problem import Problem

CV_DEPTH = {U8: "CV_8U", I8: "CV_8S", F16: "CV_16F", F32: "CV_32F"}


def sigmoid(x: Array) -> Value:
    return 1 / (1 + np.exp(-x))


def gelu(x: Array) -> Value:
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def operands(n: int, dtype: DType) -> tuple[Tensor, Tensor]:
    return quantised(n, dtype, 0.0313, -7), quantised(n, dtype, 0.0229, 3, seed=1)


def in_reals(expression: str, *names: str) -> str:
    """The formula of an operator on quantised tensors."""
    reals = "".join(f"{name.upper()} = ({name} - {name}.zero) * {name}.scale; " for name in names)
    return f"{reals}y = sat(round({expression} / y.scale) + y.zero)"


def affine(x: Array, gain: float, bias: float, dtype: DType) -> Callable[[Array], object]:
    """OpenCV's convertTo has no Python binding; addWeighted is the nearest call."""
    depth = CV_DEPTH[dtype]
    return lambda out: cv2.addWeighted(x, gain, x, 0, bias, out, getattr(cv2, depth))


def lookup(p: Problem, x: Tensor, function: Callable[[Array], Array]) -> None:
    """Add cv2.LUT with a table of `function` over the 256 input codes."""
    codes, source = np.arange(256, dtype=U8).view(x.data.dtype), x.data.view(U8)
    with np.errstate(all="ignore"):
        table = p.output.holding(function(replace(x, data=codes).real())).data
    p.direct("cv2-lut", lambda out: cv2.LUT(source, table, out))


def encoder(spec: Tensor) -> Callable[[Value], Value]:
    """PyTorch: from real values over the scale to codes of `spec`, still as floats."""
    (low, high), zero, integer = limits(spec.data.dtype), spec.zero, spec.data.dtype != FP8
    return lambda ratio: (torch.round(ratio) + zero if integer else ratio).clamp(low, high)


def through_reals(p: Problem, function: Callable[..., Value], in_place: Callable[..., Value]) -> None:
    """Add PyTorch peers that dequantise the inputs, apply a function and quantise."""
    inputs, spec, encode = list(p.inputs.values()), p.output, encoder(p.output)
    zeros, count, (low, high) = [t.zero for t in inputs], len(inputs), limits(spec.data.dtype)
    arrays = [t.data for t in inputs] + [t.scales() for t in (*inputs, spec)]

    def fused(*args: Value) -> Value:
        return encode(function(*[(args[i].float() - zeros[i]) * args[count + i] for i in range(count)]) / args[-1])

    def eager(*args: Value) -> None:
        reals = [args[2 * count + 1 + i].copy_(args[i]).sub_(zeros[i]).mul_(args[count + i]) for i in range(count)]
        args[-1].copy_(in_place(*reals).div_(args[2 * count]).round_().add_(spec.zero).clamp_(low, high))

    p.compiled(fused, *arrays)
    p.eager(eager, *arrays, *(np.empty(t.data.shape, F32) for t in inputs))
