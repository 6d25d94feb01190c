#!/usr/bin/env python3
"""Time qkernel and its peers in turn, case by case, on one core, and print a table.

A run of every case at the default sizes also writes the table into docs/performance.md, with a chart beside it.
The first run installs the peers in benches/.venv, unless --python names a Python that has them.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import shutil
import sys
from pathlib import Path
from typing import Any

from comparison import chart, programs, table
from comparison.results import CACHED, KI, LARGE, MI, RECIPROCAL, RECIPROCAL_PEERS, Results, Row, size_name

PAGE = programs.BENCHES.parent / "docs" / "performance.md"
SIZES = [CACHED, LARGE]


def size(text: str) -> int:
    unit = {"Ki": KI, "Mi": MI}.get(text[-2:])
    elements = int(text[:-2]) * unit if unit else int(text)
    if elements < 4 * KI or elements & (elements - 1):
        raise argparse.ArgumentTypeError(f"{text} is not a power of two of at least 4Ki")
    return elements


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="a name or a glob (default: all)")
    add("--sizes", type=lambda text: list(map(size, text.split(","))), default=SIZES, help="default: 64Ki,16Mi")
    add("--seconds", type=float, default=1.0, help="time for each side, case and size (default: 1)")
    add("--core", type=int, help="the core to run on (default: the last)")
    add("--python", help="a Python that has the packages of requirements.txt")
    add("--save-peers", type=Path, metavar="FILE", help="add the peers' times to this file of JSON lines")
    add("--reuse-peers", type=Path, metavar="FILE", help="take the peers' times from this file, where it has them")
    add("--page", type=Path, metavar="FILE", help="write the table into this page, even after a partial run")
    return parser.parse_args()


class Peers:
    """The peers' times, measured now or read from an earlier run."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.reused = args, False
        self.saved: dict[tuple[str, int], dict[str, Any]] = {}
        if args.reuse_peers and (args.reuse_peers != args.save_peers or args.reuse_peers.exists()):
            try:
                lines = map(json.loads, args.reuse_peers.read_text().splitlines())
                self.saved = {(line["case"], line["size"]): line for line in lines}
            except (ValueError, KeyError, TypeError) as error:
                raise SystemExit(f"{args.reuse_peers} was not written by --save-peers") from error

    def time(self, case: str, elements: int) -> dict[str, Any]:
        if line := self.saved.get((case, elements)):
            self.reused = True
            return line
        python = shutil.which(self.args.python or programs.peers_python())
        if not python:
            raise SystemExit(f"cannot run {self.args.python}")
        line = programs.time_case([os.path.abspath(python), "-m", "peers"], case, elements, self.args.seconds)
        if self.args.save_peers:
            with self.args.save_peers.open("a") as file:
                print(json.dumps(line | {"size": elements}), file=file)
        return line


def measure(args: argparse.Namespace) -> Results:
    peers, speed = Peers(args), programs.build_speed()
    cases = programs.output(speed, "--list", *args.cases).split()
    if unknown := sorted(set(cases) - set(programs.output(speed, "--list").split())):
        raise SystemExit(f"the peers lack {', '.join(unknown)}; time those with `speed`")
    results, placement = Results(), programs.pin(args.core)
    for elements in args.sizes:
        rows = results.sizes[elements] = {}
        for case in cases:
            theirs = peers.time(case, elements)
            for name in [case, RECIPROCAL] if case == RECIPROCAL_PEERS else [case]:
                ours = programs.time_case([speed], name, elements, args.seconds)
                row = rows[name] = Row.of(ours, theirs)
                print(f"{size_name(elements):>6} {name:24} {row.ratio:6.2f} x {row.peer_name}", file=sys.stderr)
    results.setup = {
        "CPU": programs.cpu_name(),
        "Instruction set": ours["isa"],
        "System": f"{platform.system()} {platform.machine()}, {programs.output('rustc', '--version').split(' (')[0]}",
        "Peers": ", ".join(f"{package} {version}" for package, version in theirs["versions"].items()),
        "Run": f"{placement}, {args.seconds:g} s a case, "
        + ("with the peers' times from an earlier run" if peers.reused else "both sides in turn"),
    }
    return results


def main() -> None:
    args = arguments()
    page = args.page or (PAGE if not args.cases and args.sizes == SIZES else None)
    if page:
        table.surroundings(page)  # A damaged page stops the run before it has taken any time.
    results = measure(args)
    print(table.markdown(results, None))
    if page:
        picture = page.with_suffix(".svg")
        picture.write_text(chart.svg(results), encoding="utf-8")
        table.write(results, page, picture.name)
        print(f"Wrote {page} and {picture}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(str(error))
