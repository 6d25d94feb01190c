"""The comparison as Markdown."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from .results import APPROXIMATE_FLOOR, CAP, FLOOR, TARGETS, TWIN, Results, Row, Series

BEGIN = "<!-- comparison: begin -->"
END = "<!-- comparison: end -->"
EXPLANATION = (
    "A ratio is the fastest correct peer's time over qkernel's, so above 1 qkernel is faster. The mean is geometric, "
    f"with each ratio capped at {CAP:g}, and counts a case and its `{TWIN}` twin once. A case is under its floor if it "
    f"has less than {FLOOR} of any peer's speed, or {APPROXIMATE_FLOOR} of one that approximates."
)
METHOD = (
    "Times are per element or pixel, in the best round, on one thread. qkernel's include all of a call's work; a "
    "peer's leave out the time of the same call on 64 elements or one block. The copy moves as many bytes as the case "
    "reads plus writes. A ratio in bold is under its floor."
)


def grid(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def summary(results: Results) -> str:
    def line(series: Series) -> list[str]:
        rows = series.counted
        under_floor = [f"`{row.case}` ({row.ratio:.2f})" for row in rows if row.is_under_floor]
        return [
            series.title,
            f"**{series.mean:.2f}**",
            str(TARGETS[series.family].get(series.size, "none")),
            f"{series.median:.2f}",
            f"{series.copy_mean:.2f}",
            f"{sum(row.ratio < 1 for row in rows)} of {len(rows)}",
            ", ".join(under_floor) or "none",
        ]

    header = ["Family and size", "Capped mean", "Target", "Median", "A copy would score", "Lost", "Under their floor"]
    return grid(header, map(line, results.series))


def details(series: Series) -> str:
    def line(row: Row) -> list[str]:
        ratio = f"**{row.ratio:.2f}**" if row.is_under_floor else f"{row.ratio:.2f}"
        times = [f"{row.ours:.4f}", f"{row.fastest.time:.4f}"]
        return [f"`{row.case}`", ratio, *times, row.fastest.name, f"{row.copy / row.ours:.0%}"]

    header = ["Case", "Ratio", "qkernel, ns", "Fastest peer, ns", "Peer", "Share of copy speed"]
    worst_first = sorted(series.rows, key=lambda row: row.ratio)
    return f"### {series.title}\n\n" + grid(header, map(line, worst_first))


def brief(results: Results) -> str:
    """The figures alone."""
    return "\n\n".join([*map(details, results.series), summary(results)])


def markdown(results: Results, chart: str) -> str:
    picture = f"![The fastest peer's time over qkernel's, for each case]({chart})"
    setup = grid(["Setup", "Value"], map(list, results.setup.items()))
    return "\n\n".join([summary(results), EXPLANATION, picture, setup, METHOD, *map(details, results.series)])


def surroundings(page: Path) -> tuple[str, str]:
    """The text before and after the page's comparison. A page without one gets it at the end."""
    text = page.read_text(encoding="utf-8") if page.exists() else "# Performance\n"
    if BEGIN not in text and END not in text:
        return text + "\n", "\n"
    before, _, rest = text.partition(BEGIN)
    if END not in rest:
        raise SystemExit(f"{page} needs {BEGIN} and then {END}")
    return before, rest.partition(END)[2]


def write(results: Results, page: Path, chart: str) -> None:
    before, after = surroundings(page)
    page.write_text(f"{before}{BEGIN}\n\n{markdown(results, chart)}\n\n{END}{after}", encoding="utf-8")
