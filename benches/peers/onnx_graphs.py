"""ONNX graphs, run by ONNX Runtime and by OpenCV."""

from __future__ import annotations

from functools import partial
from typing import Any

import cv2
import numpy as np
import onnxruntime as ort
from onnx import helper, numpy_helper

from .runner import Runner
from .tensors import (
    I4,
    I8,
    U8,
    Array,
    Tensor,
    blank,
    packed,
    unpacked,
)


class Graph:
    """An ONNX graph. Tensors become run-time inputs and bare arrays become constants."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.feeds: dict[str, Array] = {}
        self.constants: list[Any] = []

    def name(self, value: str | Tensor | Array) -> str:
        if isinstance(value, str):
            return value
        name = f"v{len(self.feeds) + len(self.constants)}"
        if isinstance(value, Tensor):
            self.feeds[name] = value.data
        else:
            self.constants.append(numpy_helper.from_array(value, name))
        return name

    def op(self, kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> str:
        names = [f"n{len(self.nodes)}_{i}" for i in range(outputs)]
        domain = "com.microsoft" if kind.startswith("QLinear") else None
        self.nodes.append(helper.make_node(kind, list(map(self.name, inputs)), names, domain=domain, **attributes))
        return names[0]

    def linear(self, kind: str, value: str | Tensor, spec: Tensor) -> str:
        return self.op(kind + "Linear", value, *parameters(spec), axis=spec.axis, block_size=spec.block or None)

    def serialise(self, output: Array) -> bytes:
        def info(name: str, array: Array) -> Any:
            return helper.make_tensor_value_info(name, onnx_type(array), array.shape)

        inputs = [info(*feed) for feed in self.feeds.items()]
        graph = helper.make_graph(self.nodes, "case", inputs, [info(self.nodes[-1].output[0], output)], self.constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString())


def onnx_type(array: Array) -> int:
    return int(helper.np_dtype_to_tensor_dtype(array.dtype))


def parameters(x: Tensor) -> tuple[Array, Array]:
    scale = np.asarray(x.scale)
    return scale, np.full(scale.shape, x.zero).astype(x.data.dtype)


def single(kind: str, *inputs: Any, **attributes: Any) -> Graph:
    graph = Graph()
    graph.op(kind, *inputs, **attributes)
    return graph


def run_ort(graph: Graph, like: Array, threads: int) -> Runner:
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry("session.force_spinning_stop", "1")
    model = ort.InferenceSession(graph.serialise(like), options, ["CPUExecutionProvider"])
    binding, out = model.io_binding(), packed(blank(like))
    stored = {name: packed(array) for name, array in graph.feeds.items()}
    for name, array in graph.feeds.items():
        binding.bind_input(name, "cpu", 0, onnx_type(array), array.shape, stored[name].ctypes.data)
    binding.bind_output(model.get_outputs()[0].name, "cpu", 0, onnx_type(like), like.shape, out.ctypes.data)
    return Runner(partial(model.run_with_iobinding, binding), partial(unpacked, out, like), keep_alive=stored)


def run_dnn(graph: Graph, like: Array, layers_only: bool, _threads: int) -> Runner:
    """forward() copies its output; `layers_only` reads OpenCV's profiler to leave that out."""
    net = cv2.dnn.readNetFromONNX(np.frombuffer(graph.serialise(like), U8))
    for name, array in graph.feeds.items():
        net.setInput(array.astype(I8) if array.dtype == I4 else array, name)
    outputs = [blank(net.forward())]
    note = "int4 held as int8" if any(a.dtype == I4 for a in (like, *graph.feeds.values())) else ""
    runner = Runner(
        partial(net.forward, outputs), lambda: outputs[0].view(I4) if like.dtype == I4 else outputs[0], note
    )
    if layers_only:
        net.setProfilingMode(cv2.dnn.DNN_PROFILE_DETAILED)
        runner.own_time = lambda: net.getPerfProfile()[0] * 1e9 / cv2.getTickFrequency()
    return runner
