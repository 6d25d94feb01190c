"""The figures of a comparison, and the targets that they are held to."""

from __future__ import annotations

import statistics
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

KI, MI = 1 << 10, 1 << 20
CACHED, LARGE = 64 * KI, 16 * MI
MEAN_TARGETS = {CACHED: 1.6, LARGE: 1.5}
FLOOR, APPROXIMATE_FLOOR, RECIPROCAL_FLOOR, COPY_FLOOR = 0.9, 0.5, 0.95, 0.9
# Here the fastest peer uses a cheaper formula that gives other results.
APPROXIMATE = ("q_f32_u8", "requant_*", "qconcat_*", "qadd_*", "exp_*", "log_*", "sin_*", "rsqrt_*")
# This case has that formula too. It meets the peers of the exact case, and is left out of the means.
RECIPROCAL, RECIPROCAL_PEERS = "q_f32_u8_reciprocal", "q_f32_u8"


def size_name(elements: int) -> str:
    return f"{elements // MI} Mi" if elements >= MI else f"{elements // KI} Ki"


@dataclass(frozen=True)
class Row:
    """One case at one size. Times are nanoseconds per output element."""

    case: str
    ours: float
    copy: float
    peer: float
    peer_name: str

    @staticmethod
    def of(ours: dict[str, Any], theirs: dict[str, Any]) -> Row:
        """Sets a line of `speed` against the fastest correct peer in a line of the peer harness."""
        case = ours["case"]
        if ours["elements"] != theirs["elements"]:
            raise SystemExit(f"{case}: we have {ours['elements']} elements, and the peers {theirs['elements']}")
        correct = {name: row for name, row in theirs["peers"].items() if row["status"] == "ok"}
        if not correct:
            raise SystemExit(f"{case}: no peer gave a correct result")
        name, row = min(correct.items(), key=lambda item: item[1]["min"])
        if row["min"] <= 0:
            raise SystemExit(f"{case}: the time of {name} is lost in its overhead; use more elements or an idle core")
        return Row(case, ours["min"], ours["copy"], row["min"], f"{name} ({row['note']})" if row["note"] else name)

    @property
    def ratio(self) -> float:
        return self.peer / self.ours

    @property
    def copy_share(self) -> float:
        return self.copy / self.ours

    @property
    def floor(self) -> float:
        if self.case == RECIPROCAL:
            return RECIPROCAL_FLOOR
        return APPROXIMATE_FLOOR if any(fnmatchcase(self.case, glob) for glob in APPROXIMATE) else FLOOR


@dataclass
class Results:
    """Rows by size and then by case, with what they were measured on."""

    sizes: dict[int, dict[str, Row]] = field(default_factory=dict)
    setup: dict[str, str] = field(default_factory=dict)

    @property
    def cases(self) -> list[str]:
        return list(next(iter(self.sizes.values())))

    def counted(self, size: int) -> list[Row]:
        return [row for row in self.sizes[size].values() if row.case != RECIPROCAL]

    def mean(self, size: int) -> float:
        return statistics.geometric_mean(row.ratio for row in self.counted(size))

    def copy_mean(self, size: int) -> float:
        """The mean that copying the bytes would score."""
        return statistics.geometric_mean(row.peer / row.copy for row in self.counted(size))

    def slower_than_memory(self) -> list[Row]:
        """The large cases that fall short of copying, although in the cache they run faster than that copy."""
        cached = self.sizes[CACHED]
        return [row for row in self.counted(LARGE) if row.copy_share < COPY_FLOOR and cached[row.case].ours < row.copy]
