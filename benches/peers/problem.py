"""A case: its data, its expected output, and the peers that can run it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import cv2
import numpy as np
from ai_edge_litert.interpreter import OpResolverType

from .litert import Step, run_litert
from .onnx_graphs import Graph, run_dnn, run_ort
from .runner import Peer, Runner
from .tensors import (
    U8,
    Array,
    Tensor,
    blank,
)


@dataclass
class Problem:
    inputs: list[Tensor]
    output: Tensor
    peers: dict[str, Peer] = field(default_factory=dict)

    def direct(self, name: str, kernel: Callable[[Array], object]) -> None:
        """Add a peer that writes into the array that it is given."""

        def prepare(_threads: int) -> Runner:
            out = blank(self.output.data)
            return Runner(partial(kernel, out), lambda: out)

        self.peers[name] = prepare

    def lookup(self, function: Callable[[Array], Array]) -> None:
        """Add cv2.LUT with a table of `function` over the 256 input codes."""
        x = self.inputs[0]
        codes = np.arange(256, dtype=U8).view(x.data.dtype)
        with np.errstate(all="ignore"):
            table = self.output.holding(function(replace(x, data=codes).real())).data
        self.direct("cv2-lut", partial(cv2.LUT, x.data.view(U8), table))

    def onnx(self, graph: Graph, dnn: bool = False, name: str = "ort") -> None:
        self.peers[name] = partial(run_ort, graph, self.output.data)
        if dnn:
            self.peers["cv2-dnn"] = partial(run_dnn, graph, self.output.data, False)
            self.peers["cv2-dnn-layer"] = partial(run_dnn, graph, self.output.data, True)

    def litert(self, *steps: Step) -> None:
        self.peers["litert"] = partial(run_litert, steps, self.inputs, OpResolverType.AUTO)
        builtin = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        self.peers["litert-builtin"] = partial(run_litert, steps, self.inputs, builtin)
