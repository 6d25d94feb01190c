"""Checks and times the peers of one case."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .cases import CASES
from .problem import Problem
from .runner import Runner
from .tensors import (
    F16,
    F32,
    FP8,
    TINY,
    U8,
    Array,
    aligned,
    packed,
)


def with_limits(p: Problem) -> Problem:
    """Add the `copy` and `fill` rows."""
    written = packed(p.output.data).nbytes
    read = sum(packed(t.data).nbytes for t in p.inputs)
    read += sum(t.scale.nbytes for t in (*p.inputs, p.output) if t.scale is not None)
    source, target, sink = (aligned(np.ones(size, U8)) for size in ((read + written) // 2,) * 2 + (written,))
    p.peers["copy"] = lambda _: Runner(partial(np.copyto, target, source))
    p.peers["fill"] = lambda _: Runner(partial(sink.fill, 7))
    return p


def compare(got: Array, want: Array) -> dict[str, Any]:
    """Allow integers one step and floats a small error, and say how far off the result is."""
    if (got.size, got.dtype) != (want.size, want.dtype):
        return {"status": "wrong", "reason": f"got {got.dtype}{got.shape}, expected {want.dtype}{want.shape}"}
    exact = want.astype(F32).ravel()
    error = np.abs(got.astype(F32).ravel() - exact)
    relative = {F32: 1e-5, F16: 4e-3, FP8: 0.126}.get(want.dtype)
    allowed = 1 if relative is None else relative * np.maximum(np.abs(exact), 0.1)
    status = "ok" if (error <= allowed).all() else "wrong"
    return {"status": status, "max_error": float(error.max()), "differing": float((error != 0).mean())}


def sample(runner: Runner, repeats: int, clock: Callable[[], int]) -> float:
    call, start = runner.call, clock()
    for _ in range(repeats):
        call()
    return runner.own_time() if runner.own_time else (clock() - start) / repeats


def measure(case: str, elements: int, threads: int, seconds: float) -> dict[str, Any]:
    cached = elements <= 1 << 20
    clock = time.perf_counter_ns if cached or threads > 1 else time.process_time_ns
    full, tiny = with_limits(CASES[case](elements)), with_limits(CASES[case](TINY))
    size, runners = full.output.data.size, {}
    rows: dict[str, dict[str, Any]] = {}
    for name, peer in full.peers.items():
        try:
            runner, small = peer(threads), tiny.peers[name](threads)
            runner.call(), small.call()
            runners[name] = runner, small
        except Exception as error:  # noqa: BLE001 (each library raises its own types)
            rows[name] = {"status": "refused", "reason": " ".join(str(error).split())}
    calls = {(name, i): r for name, pair in runners.items() for i, r in enumerate(pair)}
    repeats = {key: 1 + int(1e5 / max(sample(r, 1, clock), 5e3)) for key, r in calls.items()}
    times: dict[tuple[str, int], list[float]] = {key: [] for key in calls}
    rounds, deadline = 0, time.monotonic() + seconds
    while rounds < 5 or time.monotonic() < deadline:
        for key, runner in calls.items():
            if key[1] or cached:
                runner.call()  # bring this peer's buffers back into the cache
            times[key].append(sample(runner, repeats[key], clock))
        rounds += 1
    for name, (runner, _) in runners.items():
        row: dict[str, Any] = compare(runner.result(), full.output.data) if runner.result else {"status": "limit"}
        for label, pick in (("min", min), ("median", statistics.median)):
            row[label] = (pick(times[name, 0]) - pick(times[name, 1])) / size
        rows[name] = row | {
            "raw_min": min(times[name, 0]) / size,
            "overhead_ns": min(times[name, 1]),
            "note": runner.note,
        }
    return {"case": case, "elements": size, "threads": threads, "rounds": rounds, "peers": rows}
