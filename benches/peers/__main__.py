"""Time existing libraries on elementwise quantisation kernels.

    python -m peers --list
    taskset -c 0 python -m peers 'dq_*' q_f32_u8 --elements 65536 --threads 1 --json

Run it in benches/, with the packages of requirements.txt.
Times are nanoseconds per output element, less the time of the same call on 64 elements.
Every result is checked against numpy. Times are by the wall clock, except that long calls on
one thread use CPU time, which leaves out preemption. Two rows give the memory limit, on one
thread: `copy` moves as many bytes as the case reads plus writes, `fill` writes its output bytes.
"""

from __future__ import annotations

import argparse
import fnmatch
import json
from importlib.metadata import version
from typing import Any

import cv2

from .cases import CASES
from .measure import measure

PACKAGES = ("numpy", "ml_dtypes", "onnx", "onnxruntime", "opencv-python-headless", "ai-edge-litert")


def show(result: dict[str, Any]) -> None:
    print("{case}: {elements} elements, {threads} thread(s), {rounds} rounds".format(**result))
    for name, row in result["peers"].items():
        text = row.get("reason", "")[:160]
        if "min" in row:
            text = "min {min:.4f}  median {median:.4f} ns/element  overhead {overhead_ns:.0f} ns  {note}".format(**row)
        if row.get("differing"):
            text += "  ({differing:.3%} differ, by at most {max_error:.3g})".format(**row)
        print(f"  {name:18}{row['status']:8}{text}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=["*"], metavar="CASE", help="a name or a glob (default: all)")
    parser.add_argument("--elements", type=int, default=1 << 16, help="a power of two, at least 4096")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=1.0, help="time to spend on each case")
    parser.add_argument("--json", action="store_true", help="print one JSON object per case")
    parser.add_argument("--list", action="store_true", help="print the names of the cases")
    args = parser.parse_args()
    if args.elements < 4096 or args.elements.bit_count() != 1 or args.threads < 1:
        parser.error("--elements must be a power of two, at least 4096, and --threads at least 1")
    if unknown := [pattern for pattern in args.cases if not fnmatch.filter(CASES, pattern)]:
        parser.error(f"no case matches {', '.join(unknown)}")
    cv2.setNumThreads(args.threads)
    cv2.setUseExactNumpyDtypes(True)
    versions = {package: version(package) for package in PACKAGES}
    for case in dict.fromkeys(name for pattern in args.cases for name in fnmatch.filter(CASES, pattern)):
        if args.list:
            print(case)
            continue
        result = measure(case, args.elements, args.threads, args.seconds)
        print(json.dumps(result | {"versions": versions}), flush=True) if args.json else show(result)


if __name__ == "__main__":
    main()
