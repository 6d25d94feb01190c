"""What every peer provides."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .tensors import (
    Array,
)


@dataclass
class Runner:
    call: Callable[[], object]
    result: Callable[[], Array] | None = None
    note: str = ""
    own_time: Callable[[], float] | None = None  # the peer's figure for its last call, in ns
    keep_alive: object = None  # buffers to which the peer holds bare pointers


Peer = Callable[[int], Runner]  # thread count -> a prepared call
