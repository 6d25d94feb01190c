"""Sets up and runs the two sides."""

from __future__ import annotations

import json
import os
import platform
import subprocess
import sys
from functools import cache
from pathlib import Path

from .results import Line

BENCHES = Path(__file__).resolve().parent.parent
# NumPy and `speed` ask for huge pages, and most peers do not. With this, glibc asks for them on everyone's behalf,
# and keeps freed memory, so that a peer that allocates in each call pays no page faults.
HEAP = "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4294967296"


def output(*command: str | Path, env: dict[str, str] | None = None) -> str:
    try:
        done = subprocess.run(command, cwd=BENCHES, env=env, stdout=subprocess.PIPE, text=True, check=False)
    except OSError as error:
        raise SystemExit(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode:
        raise SystemExit(f"failed with status {done.returncode}: {' '.join(map(str, command))}")
    return done.stdout


def build_speed(family: str | None) -> str:
    """The path of an up-to-date `speed`, with one family or all."""
    features = ["--no-default-features", "--features", family] if family else []
    build = ["cargo", "build", "--release", "--bin", "speed", *features]
    log = output(*build, "--message-format=json-render-diagnostics")
    return str(next(path for line in log.splitlines() if (path := json.loads(line).get("executable"))))


@cache
def peers_python() -> str:
    """A Python with the peers, in an environment that is made when first needed."""
    return output("bash", BENCHES / "peers" / "setup.sh", BENCHES / ".venv").strip()


def pin(core: int | None) -> str:
    """Keeps this process and those that it starts on one core, and says where they run."""
    if sys.platform != "linux":
        return "one thread, not pinned"
    allowed = os.sched_getaffinity(0)
    if core is not None and core not in allowed:
        raise SystemExit(f"--core must be one of {sorted(allowed)}")
    os.sched_setaffinity(0, {max(allowed) if core is None else core})
    return "one thread, pinned to one core"


def time_case(program: list[str], case: str, elements: int, seconds: float) -> Line:
    # These make NumPy's OpenBLAS run the code for another CPU.
    env = {name: value for name, value in os.environ.items() if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    env["GLIBC_TUNABLES"] = HEAP
    arguments = [case, "--elements", str(elements), "--seconds", str(seconds), "--json"]
    return dict(json.loads(output(*program, *arguments, env=env)))


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    fields = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    if {"model name", "cpu family", "model"} <= fields.keys():
        # A virtual machine may give only the brand as the name.
        return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"
    return platform.processor() or platform.machine()
