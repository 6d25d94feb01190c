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

from comparison import chart, programs, saved, table
from comparison.results import KI, MI, TARGETS, Line, Results, Row, Series

PAGE = programs.BENCHES.parent / "docs" / "performance.md"


def size(text: str) -> int:
    unit = {"Ki": KI, "Mi": MI}.get(text[-2:])
    elements = int(text[:-2]) * unit if unit else int(text)
    if elements < 4 * KI or elements & (elements - 1):
        raise argparse.ArgumentTypeError(f"{text} is not a power of two of at least 4Ki")
    return elements


def sizes(text: str) -> list[int]:
    return [size(part) for part in text.split(",")]


def program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise argparse.ArgumentTypeError(f"cannot run {name}")
    return os.path.abspath(path)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="a name or a glob (default: all)")
    add("--family", choices=TARGETS, help="build and run this family alone")
    add("--sizes", type=sizes, help="default: 64Ki,16Mi, or 64Ki,2Mi for pixels")
    add("--seconds", type=float, default=1.0, help="time for each side, case and size (default: 1)")
    add("--core", type=int, help="the core to run on (default: the last)")
    add("--python", type=program, help="a Python that has the peers")
    add("--speed", type=program, metavar="FILE", help="a `speed` that is already built")
    add("--skip", action="append", default=[], metavar="PEER", help="do not time the peers that match this glob")
    add("--save-peers", type=Path, metavar="FILE", help="add the peers' times to this file of JSON lines")
    add("--reuse-peers", type=Path, metavar="FILE", help="take the peers' times from this file, where it has them")
    add("--page", type=Path, metavar="FILE", help="write the table into this page, even after a partial run")
    return parser.parse_args()


class Peers:
    """The peers' times, measured now or read from an earlier run."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.reused = False
        is_new_file = args.reuse_peers and args.reuse_peers == args.save_peers and not args.reuse_peers.exists()
        self.saved = saved.read(args.reuse_peers) if args.reuse_peers and not is_new_file else {}

    def time(self, case: str, elements: int) -> Line:
        if line := self.saved.get((case, elements)):
            self.reused = True
            return line
        python = self.args.python or programs.peers_python()
        skipped = [f"--skip={peer}" for peer in self.args.skip]
        line = programs.time_case([python, "-m", "peers", *skipped], case, elements, self.args.seconds)
        if self.args.save_peers:
            with self.args.save_peers.open("a") as file:
                print(json.dumps(line), file=file)
        return line


def chosen_cases(speed: str, args: argparse.Namespace) -> dict[str, list[str]]:
    """The cases to run, by family."""
    families = [args.family] if args.family else list(TARGETS)
    chosen = programs.output(speed, "--list", *(args.cases or ["*"])).split()
    cases = {}
    for family in families:
        compared = programs.output(speed, "--list", "--family", family).split()
        cases[family] = [case for case in compared if case in chosen]
    if args.cases and (others := set(chosen).difference(*cases.values())):
        raise SystemExit(f"the peers' {' and '.join(families)} lack {', '.join(sorted(others))}; use `speed`")
    return {family: names for family, names in cases.items() if names}


def measure(args: argparse.Namespace) -> Results:
    peers = Peers(args)
    speed = args.speed or programs.build_speed(args.family)
    cases = chosen_cases(speed, args)
    placement = programs.pin(args.core)
    results = Results()
    for family, names in cases.items():
        for elements in args.sizes or TARGETS[family]:
            series = Series(family, elements)
            results.series.append(series)
            for case in names:
                theirs = peers.time(case, elements)
                ours = programs.time_case([speed], case, elements, args.seconds)
                series.rows.append(Row.of(ours, theirs))
                if sys.stderr.isatty():
                    print(f"{series.title}: {case} {series.rows[-1].ratio:.2f}", file=sys.stderr)
    compiler = programs.output("rustc", "--version").split(" (")[0]
    order = "with the peers' times from an earlier run" if peers.reused else "both sides in turn"
    results.setup = {
        "CPU": programs.cpu_name(),
        "Instruction set": ours["isa"],
        "System": f"{platform.system()} {platform.machine()}, {compiler}",
        "Peers": ", ".join(f"{package} {version}" for package, version in theirs["versions"].items()),
        "Run": f"{placement}, {args.seconds:g} s a case, {order}",
    }
    if args.skip:
        results.setup["Peers left out"] = ", ".join(args.skip)
    return results


def main() -> None:
    args = arguments()
    is_partial = args.cases or args.family or args.sizes or args.skip
    page = args.page or (None if is_partial else PAGE)
    if page:
        table.surroundings(page)  # A damaged page stops the run before it has taken any time.
    results = measure(args)
    print(table.brief(results))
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
