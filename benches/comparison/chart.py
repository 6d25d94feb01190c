"""The comparison as an SVG chart: a panel per size and a bar per case, on a logarithmic scale."""

from __future__ import annotations

import math
from html import escape

from .results import Results, size_name

LABELS, PANEL, GAP, TOP, ROW = 190, 320, 30, 92, 16
FASTER, SLOWER, INK, GRID = "#2a78b5", "#d9772b", "#24292f", "#e1e4e8"


def text(x: float, y: float, content: str, anchor: str = "start", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {extra}>{escape(content)}</text>'


def panel(results: Results, size: int, cases: list[str], left: int, powers: range) -> list[str]:
    def x(ratio: float) -> float:
        return left + PANEL * (math.log2(ratio) - powers[0]) / (powers[-1] - powers[0])

    title = f"{size_name(size)} elements: geometric mean {results.mean(size):.2f}"
    shapes = [text(left + PANEL / 2, TOP - 28, title, "middle", 'font-weight="bold"')]
    for ratio in (2.0**power for power in powers):
        colour = INK if ratio == 1 else GRID
        shapes.append(f'<path d="M{x(ratio):.1f} {TOP - 4}v{ROW * len(cases) + 6}" stroke="{colour}"/>')
        shapes.append(text(x(ratio), TOP - 9, f"{ratio:g}" if ratio >= 1 else f"1/{1 / ratio:g}", "middle"))
    for index, case in enumerate(cases):
        ratio, y = results.sizes[size][case].ratio, TOP + ROW * index
        start, end = sorted((x(1), x(ratio)))
        colour = FASTER if ratio >= 1 else SLOWER
        shapes.append(f'<rect x="{start:.1f}" y="{y + 2}" width="{end - start:.1f}" height="12" fill="{colour}"/>')
        shapes.append(text(end + 4, y + 12, f"{ratio:.2f}", extra='font-size="11"'))
    return shapes


def svg(results: Results) -> str:
    first = next(iter(results.sizes))
    cases = [row.case for row in sorted(results.counted(first), key=lambda row: -row.ratio)]
    logs = [math.log2(row.ratio) for size in results.sizes for row in results.counted(size)]
    # The extra half step leaves room for the longest bar's figure.
    powers = range(math.floor(min(-1, *logs)), math.ceil(max(1, *logs) + 0.5) + 1)
    width, height = LABELS + (PANEL + GAP) * len(results.sizes), TOP + ROW * len(cases) + 14
    frame = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {frame} font-family="sans-serif" font-size="12" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 22, "The fastest peer's time over qkernel's", extra='font-size="15" font-weight="bold"'),
        text(12, 40, f"Above 1, qkernel is faster. {results.setup['CPU']}, {results.setup['Instruction set']}."),
        *(text(LABELS - 12, TOP + ROW * index + 12, case, "end") for index, case in enumerate(cases)),
    ]
    for index, size in enumerate(results.sizes):
        shapes += panel(results, size, cases, LABELS + (PANEL + GAP) * index, powers)
    return "\n".join([*shapes, "</svg>\n"])
