"""Time existing libraries on quantisation, pixel, row and block kernels.

    python -m peers --list --family rows
    python -m peers --describe 'rope_*'
    taskset -c 0 python -m peers 'dq_*' q_f32_u8 --elements 65536 --threads 1 --json

peers/setup.sh builds an environment with every peer; requirements.txt alone lacks PyTorch and ggml.
Times are nanoseconds per output element (elementwise), per pixel (pixels) or per element of the
unpacked input (rows, blocks), less the time of the same call on 64 elements or one block. They are
by the wall clock, except that long calls on one thread use CPU time, which leaves out preemption.
Two rows give the memory limit, on one thread: `copy` moves as many bytes as the case reads plus
writes, `fill` writes its output bytes.

Every result is checked against numpy. A peer is `ok` (within the case's tolerance), `wrong`, `refused`
or `missing`. One that is `approximate` uses another formula, or is further off than rounding explains.
`torch-compile` is Inductor; the first run of a case at each size compiles for some seconds, untimed.

A description reads `inputs -> outputs | formula | tolerance`. Arrays are row-major. Every operand, scale
and zero point is a run-time value, even where the value is shown; numbers in a formula are constants.
Float arithmetic is f32, round() takes ties to even, sat() clamps to the output's type, and i4 is stored
two to a byte, low nibble first.
"""

from __future__ import annotations

import argparse
import fnmatch
import json
from typing import Any

from . import CASES, FAMILIES
from .libraries import versions
from .timing import measure


def show(result: dict[str, Any]) -> None:
    print("{case}: {elements} elements, {threads} thread(s), {rounds} rounds".format(**result))
    for name, row in result["peers"].items():
        text = row.get("reason", "")[:160]
        if "min" in row and not text:
            text = "min {min:.4f}  median {median:.4f} ns/element  overhead {overhead_ns:.0f} ns  {note}".format(**row)
        if row.get("approximate"):
            text += "  approximate"
        if row.get("differing"):
            text += "  ({differing:.3%} differ, by at most {max_error:.3g})".format(**row)
        print(f"  {name:20}{row['status']:8}{text}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m peers", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="a name or a glob (default: all of the family)")
    add("--family", choices=FAMILIES, help="default: elementwise, but a CASE may be of any family")
    add("--elements", type=int, default=1 << 16, help="a power of two, at least 4096")
    add("--threads", type=int, default=1)
    add("--seconds", type=float, default=1.0, help="time to spend on each case, after preparing its peers")
    add("--skip", action="append", default=[], metavar="PEER", help="leave out the peers that match this glob")
    add("--json", action="store_true", help="print one JSON object per case")
    add("--list", action="store_true", help="print the names of the cases")
    add("--describe", action="store_true", help="print each case's operands, formula and tolerance")
    args = parser.parse_args()
    if args.elements < 4096 or args.elements.bit_count() != 1 or args.threads < 1:
        parser.error("--elements must be a power of two, at least 4096, and --threads at least 1")
    cases = CASES if args.cases and not args.family else FAMILIES[args.family or "elementwise"]
    if unknown := [pattern for pattern in args.cases if not fnmatch.filter(cases, pattern)]:
        parser.error(f"no case matches {', '.join(unknown)}")
    for name in dict.fromkeys(name for pattern in args.cases or ["*"] for name in fnmatch.filter(cases, pattern)):
        if args.describe:
            print(f"{name}: {cases[name](args.elements)}")
        elif args.list:
            print(name)
        else:
            result = {"case": name} | measure(cases[name], args.elements, args.threads, args.seconds, args.skip)
            print(json.dumps(result | {"versions": versions()}), flush=True) if args.json else show(result)


if __name__ == "__main__":
    main()
