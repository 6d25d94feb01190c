"""The peers' times from earlier runs."""

from __future__ import annotations

import json
import math
from pathlib import Path

from .results import Line


def faster(first: Line, second: Line) -> Line:
    """Two runs of one case, as one that has each peer's best time."""
    peers = dict(first["peers"])
    for name, row in second["peers"].items():
        best = peers.get(name, {}).get("min", math.inf)
        if row.get("min", math.inf) <= best:
            peers[name] = row
    return second | {"peers": peers}


def read(path: Path) -> dict[tuple[str, int], Line]:
    """The lines of `python -m peers --json` on one thread, by case and size."""
    saved: dict[tuple[str, int], Line] = {}
    try:
        for line in map(json.loads, path.read_text().splitlines()):
            if line["threads"] != 1:
                continue
            # A case has as many whole rows as fit in the size, which is a power of two.
            key = line["case"], 1 << (line["elements"] - 1).bit_length()
            saved[key] = faster(saved.get(key, line), line)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SystemExit(f"{path} was not written by --save-peers or `python -m peers --json`") from error
    return saved
