"""The comparison as Markdown."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from . import results as targets
from .results import CACHED, LARGE, MEAN_TARGETS, Results, Row, size_name

BEGIN, END = "<!-- comparison: begin -->", "<!-- comparison: end -->"


def grid(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def listed(items: Iterable[str]) -> str:
    return ", ".join(items) or "none"


def summary(results: Results) -> str:
    def line(size: int) -> list[str]:
        rows = results.counted(size)
        return [
            size_name(size),
            f"**{results.mean(size):.2f}**",
            str(MEAN_TARGETS.get(size, "none")),
            f"{results.copy_mean(size):.2f}",
            f"{sum(row.ratio > 1 for row in rows)} of {len(rows)}",
            listed(
                f"`{row.case}` ({row.ratio:.3f}, floor {row.floor})"
                for row in results.sizes[size].values()
                if row.ratio < row.floor
            ),
        ]

    header = ["Elements", "Geometric mean ratio", "Target", "A copy would score", "Cases won", "Under their floor"]
    return grid(header, map(line, results.sizes))


def explanation(results: Results) -> str:
    text = (
        "A ratio is the fastest correct peer's time over qkernel's, so above 1 qkernel is faster. "
        f"The floor is the least ratio that a case should have: {targets.FLOOR}, or {targets.APPROXIMATE_FLOOR} where "
        "the fastest peer uses a cheaper, approximate formula "
        f"({listed(f'`{glob}`' for glob in targets.APPROXIMATE)})."
    )
    if targets.RECIPROCAL in results.cases:
        text += (
            f" `{targets.RECIPROCAL}` uses such a formula too; its floor is {targets.RECIPROCAL_FLOOR}, and the means "
            "leave it out."
        )
    if CACHED in results.sizes and LARGE in results.sizes:
        slow = listed(f"`{row.case}` ({row.copy_share:.1%})" for row in results.slower_than_memory())
        text += (
            f"\n\nAt {size_name(LARGE)}, a case that is not bound by arithmetic should reach {targets.COPY_FLOOR:.0%} "
            f"of the speed of copying. A case counts as bound by arithmetic if even at {size_name(CACHED)} it takes "
            f"longer per element than that copy. Those that fall short: {slow}."
        )
    return text


def details(results: Results, size: int) -> str:
    def line(row: Row) -> list[str]:
        ratio = f"{row.ratio:.2f}" if row.ratio >= row.floor else f"**{row.ratio:.2f}**"
        return [f"`{row.case}`", f"{row.ours:.4f}", f"{row.peer:.4f}", row.peer_name, ratio, f"{row.copy_share:.0%}"]

    header = ["Case", "qkernel, ns", "Fastest peer, ns", "Peer", "Ratio", "Share of copy speed"]
    return f"### {size_name(size)} elements\n\n" + grid(header, map(line, results.sizes[size].values()))


def markdown(results: Results, chart: str | None) -> str:
    method = (
        "Times are per output element, in the best round, on one thread. qkernel's include all of a call's work; a "
        "peer's leave out the time of the same call on 64 elements. The copy moves as many bytes as the case reads "
        "plus writes. A ratio in bold is under its floor."
    )
    parts = [summary(results), explanation(results)]
    if chart:
        parts.append(f"![The fastest peer's time over qkernel's, for each case]({chart})")
    parts += [grid(["Setup", "Value"], map(list, results.setup.items())), method]
    return "\n\n".join(parts + [details(results, size) for size in results.sizes])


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
