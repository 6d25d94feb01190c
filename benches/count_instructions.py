#!/usr/bin/env python3
"""Count the instructions that each case runs on NEON and on SSE4, under qemu, and print them per element.

qemu logs a line for each instruction, so this takes minutes.
"""

from __future__ import annotations

import argparse
import math
import os
import subprocess

ELEMENTS = 8192
TRACE = ["-d", "exec,nochain"]
# The setting was renamed in qemu 8.1.
ONE_BY_ONE = {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}


def count(emulator: list[str], speed: str, cases: list[str]) -> dict[str, float]:
    """Each case's instructions for one element, with its share of the call's own."""
    command = [*emulator, *TRACE, speed, "--mark", "--elements", str(ELEMENTS), *cases]
    counts: dict[str, float] = {}
    instructions = 0
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | ONE_BY_ONE) as process:
        for line in process.stderr or []:
            if line.startswith(b"Trace"):
                instructions += 1
            elif line.startswith(b"begin"):
                instructions = 0
            elif line.startswith(b"end"):
                _, name, elements = line.decode().split()
                counts[name] = instructions / int(elements)
            else:
                print(line.decode(), end="")
    if process.returncode:
        raise SystemExit(f"{speed} failed under {emulator[0]}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("neon", help="a `speed` that was built for aarch64")
    parser.add_argument("sse4", help="one that was built for x86-64")
    parser.add_argument("cases", nargs="*", default=["*"], metavar="CASE", help="a name or a glob (default: all)")
    parser.add_argument("--sysroot", default="/usr/aarch64-linux-gnu", help="where aarch64's libraries are")
    arguments = parser.parse_args()

    neon = count(["qemu-aarch64", "-L", arguments.sysroot], arguments.neon, arguments.cases)
    sse4 = count(["qemu-x86_64", "-cpu", "Nehalem"], arguments.sse4, arguments.cases)
    ratios = {case: neon[case] / sse4[case] for case in neon}
    print(f"{'case':26}{'NEON':>8}{'SSE4':>8}{'ratio':>8}")
    for case in sorted(ratios, key=ratios.__getitem__):
        print(f"{case:26}{neon[case]:8.2f}{sse4[case]:8.2f}{ratios[case]:8.2f}")
    mean = math.prod(ratios.values()) ** (1 / len(ratios))
    print(f"geometric mean of the ratios: {mean:.2f}")


if __name__ == "__main__":
    main()
