"""Several operators in a row, which a kernel can fuse."""

from __future__ import annotations

import numpy as np

from ..checking import Tolerance
from ..data import TINY, Tensor, aligned, blank, noise, parameter, quantised
from ..dtypes import F32, U8, Array, DType, Value
from ..libraries import cv2, torch
from ..problem import Problem
from ..run_litert import Steps
from ..run_onnx import Graph
from .common import encoder, gelu, in_reals, operands, sigmoid, through_reals

GELU = "; gelu(s) = 0.5 * s * (1 + tanh(sqrt(2 / pi) * (s + 0.044715 * s^3)))"


def add_activation(kind: str, n: int) -> Problem:
    (a, b), is_gelu = operands(n, U8), kind == "GELU"
    spec = quantised(TINY, U8, 0.028, -120) if is_gelu else quantised(TINY, U8, 1 / 256, -128)
    y = spec.holding((gelu if is_gelu else sigmoid)(a.real() + b.real()))
    formula = in_reals("gelu(A + B)", "a", "b") + GELU if is_gelu else in_reals("sigmoid(A + B)", "a", "b")
    p, graph, steps = Problem(formula, {"a": a, "b": b}, {"y": y}, Tolerance(flips=2e-4)), Graph(), Steps()
    total = graph.op("Add", graph.linear("Dequantize", a, a), graph.linear("Dequantize", b, b))
    active = graph.op("Gelu", total, approximate="tanh") if is_gelu else graph.op("Sigmoid", total)
    graph.linear("Quantize", active, spec)
    p.onnx(graph, dnn=True)
    real = steps.op(kind, steps.op("ADD", steps.op("DEQUANTIZE", a), steps.op("DEQUANTIZE", b)))
    p.litert(*steps, ("QUANTIZE", [real], y))
    through_reals(
        p,
        lambda a, b: torch.nn.functional.gelu(a + b, approximate="tanh") if is_gelu else (a + b).sigmoid(),
        lambda a, b: torch.ops.aten.gelu_(a.add_(b), approximate="tanh") if is_gelu else a.add_(b).sigmoid_(),
    )
    return p


def normalise(dtype: DType, n: int) -> Problem:
    """The `-tiled` peers and PyTorch hold the constants repeated along a row: a user's workaround."""
    width = 256 if n > TINY else 16
    image = aligned(noise(n, U8).ravel()[: n - n % (3 * width)].reshape(-1, width, 3))
    mean, std = np.array([0.485, 0.456, 0.406], F32), np.array([0.229, 0.224, 0.225], F32)
    gain, bias = 1 / (255 * std), -mean / std
    spec = Tensor(mean) if dtype == F32 else quantised(TINY, dtype, 0.0187, -14)
    x, y = Tensor(image, np.array(1, F32)), spec.holding((image / np.float32(255) - mean) / std)
    value = "(x / 255 - mean[c]) / std[c]"
    formula = (f"y = {value}" if dtype == F32 else in_reals(value)) + "; the factors may be folded into a multiply-add"
    inputs = {"x": Tensor(image), "mean": parameter(mean), "std": parameter(std)}
    p = Problem(formula, inputs, {"y": y}, Tolerance(rounding=64))
    tiled = [np.tile(v, (width, 1)) for v in (gain, bias)]
    for suffix, (gains, biases) in (("", (gain, bias)), ("-tiled", tiled)):
        graph, steps = Graph(), Steps()
        value = graph.op("Add", graph.op("Mul", graph.linear("Dequantize", x, x), gains), biases)
        real = steps.op("ADD", steps.op("MUL", steps.op("DEQUANTIZE", x), gains), biases)
        if dtype != F32:
            graph.linear("Quantize", value, spec)
            steps.append(("QUANTIZE", [real], y))
        p.onnx(graph, name="ort" + suffix)
        p.litert(*steps, name=suffix and "litert-tiled")
    table = spec.holding((np.arange(256, dtype=F32).reshape(256, 1, 1) / 255 - mean) / std).data
    p.direct("cv2-lut", lambda out: cv2.LUT(image, table, out))
    if dtype == F32:
        matrix = np.column_stack([np.diag(gain), bias])

        def widen_and_transform(out: Array) -> None:
            np.copyto(out, image)
            cv2.transform(out, matrix, out)

        p.direct("cv2", widen_and_transform)
        p.compiled(lambda x, gain, bias: x * gain + bias, image, *tiled)
        p.eager(lambda x, gain, bias, out: torch.addcmul(bias, out.copy_(x), gain, out=out), image, *tiled)
    else:
        encode, folded = encoder(spec), [v / spec.scales() for v in tiled]

        def eager(x: Value, gain: Value, bias: Value, real: Value, out: Value) -> None:
            out.copy_(torch.addcmul(bias, real.copy_(x), gain, out=real).round_().clamp_(-128, 127))

        p.compiled(lambda x, gain, bias: encode(x * gain + bias), image, *folded)
        p.eager(eager, image, folded[0], folded[1] + spec.zero, blank(image, F32))
    return p
