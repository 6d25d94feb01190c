"""The comparison as an SVG chart: a band per family, a panel per size and a bar per case, on a logarithmic scale."""

from __future__ import annotations

import math
from html import escape
from itertools import groupby

from .results import CAP, Results, Series

# Lengths, in pixels.
LABELS = 190
PANEL = 320
GAP = 50
TITLE = 44
HEADING = 56
ROW = 16

FASTER = "#2a78b5"
SLOWER = "#d9772b"
INK = "#24292f"
GRID = "#e1e4e8"
TICKS = {1 / 4: "1/4", 1 / 2: "1/2", 1: "1", 2: "2", 4: "4"}


def text(x: float, y: float, content: str, anchor: str = "start", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {extra}>{escape(content)}</text>'


def panel(series: Series, cases: list[str], left: int, top: int) -> list[str]:
    def x(ratio: float) -> float:
        """A bar stops at the cap, either way."""
        share = min(max(math.log(ratio, CAP), -1), 1)
        return left + PANEL * (1 + share) / 2

    title = f"{series.title}: capped mean {series.mean:.2f}"
    shapes = [text(x(1), top - 28, title, "middle", 'font-weight="bold"')]
    for tick, label in TICKS.items():
        colour = INK if tick == 1 else GRID
        shapes.append(f'<path d="M{x(tick):.1f} {top - 4}v{ROW * len(cases) + 6}" stroke="{colour}"/>')
        shapes.append(text(x(tick), top - 9, label, "middle"))
    for row in series.counted:
        y = top + ROW * cases.index(row.case)
        start, end = sorted((x(1), x(row.ratio)))
        colour = FASTER if row.ratio >= 1 else SLOWER
        shapes.append(f'<rect x="{start:.1f}" y="{y + 2}" width="{end - start:.1f}" height="12" fill="{colour}"/>')
        shapes.append(text(end + 4, y + 12, f"{row.ratio:.2f}", extra='font-size="11"'))
    return shapes


def svg(results: Results) -> str:
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 22, "The fastest peer's time over qkernel's", extra='font-size="15" font-weight="bold"'),
        text(12, 40, f"Above 1, qkernel is faster. {results.setup['CPU']}, {results.setup['Instruction set']}."),
    ]
    width = 0
    bottom = TITLE
    for _, group in groupby(results.series, lambda series: series.family):
        band = list(group)
        cases = [row.case for row in sorted(band[0].counted, key=lambda row: -row.ratio)]
        top = bottom + HEADING
        shapes += [text(LABELS - 12, top + ROW * index + 12, case, "end") for index, case in enumerate(cases)]
        for index, series in enumerate(band):
            shapes += panel(series, cases, LABELS + (PANEL + GAP) * index, top)
        width = max(width, LABELS + (PANEL + GAP) * len(band))
        bottom = top + ROW * len(cases)
    height = bottom + ROW
    frame = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {frame} font-family="sans-serif" font-size="12" fill="{INK}">'
    return "\n".join([opening, *shapes, "</svg>\n"])
