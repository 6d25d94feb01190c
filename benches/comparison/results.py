"""The figures of a comparison, and the targets that they are held to."""

from __future__ import annotations

import statistics
from dataclasses import dataclass, field
from typing import Any

KI = 1 << 10
MI = 1 << 20
CACHED = 64 * KI
# For each family, the sizes to compare at, and the capped mean that it should reach there.
TARGETS = {
    "elementwise": {CACHED: 1.5, 16 * MI: 1.3},
    "pixels": {CACHED: 1.5, 2 * MI: 1.3},
    "rows": {CACHED: 1.5, 16 * MI: 1.2},
    "blocks": {CACHED: 1.5, 16 * MI: 1.2},
}
CAP = 4.0  # so that one slow peer cannot carry a mean
FLOOR = 0.9
APPROXIMATE_FLOOR = 0.5
TWIN = "_tiled"  # the end of a case's name if it is another case, with the peers' params laid out otherwise

Line = dict[str, Any]  # what either side prints for one case


def size_name(elements: int) -> str:
    return f"{elements // MI} Mi" if elements >= MI else f"{elements // KI} Ki"


@dataclass(frozen=True)
class Peer:
    """A peer that gave a correct result. Its time is in nanoseconds per element."""

    name: str
    time: float
    floor: float  # the least share of its speed that qkernel should have


def correct_peers(line: Line) -> list[Peer]:
    case = line["case"]
    peers = []
    for name, row in line["peers"].items():
        if row["status"] != "ok":
            continue
        if row["min"] <= 0:
            raise SystemExit(f"{case}: the time of {name} is lost in its overhead; use more elements or an idle core")
        # The peers' rsqrt starts from an estimate that differs between CPUs.
        if row.get("approximate") or case.startswith("rsqrt"):
            peers.append(Peer(f"{name}, approximate", row["min"], APPROXIMATE_FLOOR))
        else:
            peers.append(Peer(name, row["min"], FLOOR))
    if not peers:
        raise SystemExit(f"{case}: no peer gave a correct result")
    return peers


@dataclass(frozen=True)
class Row:
    """One case at one size. Times are nanoseconds per element."""

    case: str
    ours: float
    copy: float
    peers: list[Peer]

    @staticmethod
    def of(ours: Line, theirs: Line) -> Row:
        """Sets a line of `speed` against a line of the peer harness."""
        case = ours["case"]
        if ours["elements"] != theirs["elements"]:
            raise SystemExit(f"{case}: we have {ours['elements']} elements, and the peers {theirs['elements']}")
        return Row(case, ours["min"], ours["copy"], correct_peers(theirs))

    @property
    def fastest(self) -> Peer:
        return min(self.peers, key=lambda peer: peer.time)

    @property
    def ratio(self) -> float:
        return self.fastest.time / self.ours

    @property
    def is_under_floor(self) -> bool:
        return any(peer.time / self.ours < peer.floor for peer in self.peers)


def capped_mean(ratios: list[float]) -> float:
    return statistics.geometric_mean(min(ratio, CAP) for ratio in ratios)


@dataclass
class Series:
    """The cases of one family at one size."""

    family: str
    size: int
    rows: list[Row] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.family.capitalize()}, {size_name(self.size)}"

    @property
    def counted(self) -> list[Row]:
        """The rows, with twins as one case that meets the peers of both."""
        cases: dict[str, Row] = {}
        for row in self.rows:
            case = row.case.removesuffix(TWIN)
            first = cases.get(case)
            if first:
                cases[case] = Row(case, first.ours, first.copy, first.peers + row.peers)
            else:
                cases[case] = Row(case, row.ours, row.copy, row.peers)
        return list(cases.values())

    @property
    def mean(self) -> float:
        return capped_mean([row.ratio for row in self.counted])

    @property
    def median(self) -> float:
        return statistics.median(row.ratio for row in self.counted)

    @property
    def copy_mean(self) -> float:
        """The mean that copying the bytes would score."""
        return capped_mean([row.fastest.time / row.copy for row in self.counted])


@dataclass
class Results:
    """Every series, with what they were measured on."""

    series: list[Series] = field(default_factory=list)
    setup: dict[str, str] = field(default_factory=dict)
