"""LiteRT models, with and without XNNPACK. The last step gives the output."""

from __future__ import annotations

from functools import partial
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as tfl
from ai_edge_litert.interpreter import Interpreter

from .runner import Runner
from .tensors import (
    F16,
    F32,
    U8,
    Tensor,
)

Step = tuple[str, list[Tensor], Tensor]  # a LiteRT operator, its inputs and its output


def record(kind: str, **fields: Any) -> Any:
    value = getattr(tfl, kind + "T")()
    vars(value).update(fields)
    return value


def tflite(steps: tuple[Step, ...], feeds: list[Tensor]) -> bytes:
    tensors = list(dict.fromkeys(t for _, inputs, output in steps for t in (*inputs, output)))
    graph = record("SubGraph", tensors=[], operators=[], outputs=[tensors.index(steps[-1][2])])
    graph.inputs = [tensors.index(t) for t in feeds]
    model = record("Model", version=3, subgraphs=[graph], buffers=[record("Buffer")], operatorCodes=[])
    for t in tensors:
        entry = record("Tensor", shape=t.data.shape, type=getattr(tfl.TensorType, t.data.dtype.name.upper()))
        if t.block:
            entry.quantization = record("QuantizationParameters", quantizedDimension=t.axis)
            entry.quantization.detailsType = tfl.QuantizationDetails.BlockwiseQuantization
            entry.quantization.details = record(
                "BlockwiseQuantization", scales=len(tensors), zeroPoints=-1, blockSize=t.block
            )
            tensors.append(Tensor(np.asarray(t.scale, F16), constant=True))
        elif t.scale is not None:
            entry.quantization = record("QuantizationParameters", quantizedDimension=t.axis or 0)
            entry.quantization.scale = t.scale.astype(F32).ravel()
            entry.quantization.zeroPoint = np.full(t.scale.size, t.zero, np.int64)
        if t.constant:
            entry.buffer = len(model.buffers)
            model.buffers.append(record("Buffer", data=t.data.ravel().view(U8)))
        graph.tensors.append(entry)
    for i, (kind, inputs, output) in enumerate(steps):
        code = getattr(tfl.BuiltinOperator, kind)
        model.operatorCodes.append(record("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127)))
        operator = record(
            "Operator", opcodeIndex=i, inputs=list(map(tensors.index, inputs)), outputs=[tensors.index(output)]
        )
        if kind in ("ADD", "MUL", "CONCATENATION", "GELU"):
            name = kind.title() + "Options"
            operator.builtinOptionsType = getattr(tfl.BuiltinOptions, name)
            operator.builtinOptions = record(name, approximate=True) if kind == "GELU" else record(name)
        graph.operators.append(operator)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def run_litert(steps: tuple[Step, ...], feeds: list[Tensor], resolver: Any, threads: int) -> Runner:
    model = Interpreter(model_content=tflite(steps, feeds), num_threads=threads, experimental_op_resolver_type=resolver)
    model.allocate_tensors()
    for slot, x in zip(model.get_input_details(), feeds, strict=True):
        model.set_tensor(slot["index"], x.data)
    delegated = any(op["op_name"] == "DELEGATE" for op in model._get_ops_details())
    result = partial(model.get_tensor, model.get_output_details()[0]["index"])
    return Runner(model.invoke, result, "XNNPACK" if delegated else "")
