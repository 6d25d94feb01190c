"""Fits the polynomials of the f32 math functions, and prints src/math/coefficients.rs.

Needs numpy and mpmath. Each fit minimises the greatest error of the function's result, counted in steps of f32.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Real = Any  # mpmath has no type annotations.

POINTS = 1200
ROUNDS = 300
mp.mp.prec = 300

# Sine's constant term. Being positive, it keeps the sign of -0. Its size shifts the rounding at the peak enough for
# `level_peak` to succeed.
SIN_LIFT = 5e-9

# How far below 0 a logarithm's reduced argument goes. A negative one is rounded more coarsely, so it is kept short.
LOG_REACH = 0.047
# The f32 nearest to ln 2 is a multiple of this, so small multiples of it add to an offset exactly.
LOG_GRID = 2.0**-21
# Any exponent adds to a multiple of this exactly, which `powf` needs.
LOG2_GRID = 2.0**-16
# Multiples of this below 2^11 are f32 values.
POWER_GRID = 2.0**-13
# Seven and a half of these reach past 3.92, where erf rounds to 1.
ERF_WIDTH = 17 / 32


@dataclass(frozen=True)
class Point:
    """What the polynomial should be at one argument, and how many steps of the result a unit of error costs."""

    argument: Real
    value: Real
    weight: Real


@dataclass(frozen=True)
class Fit:
    """One polynomial, and the samples that it is fitted to."""

    name: str
    meaning: str
    terms: int
    points: list[Point]


@dataclass(frozen=True)
class Segment:
    """Mantissas `m` in `low..high`, with `log(m) = offset + log(m * reciprocal)`."""

    low: Real
    high: Real
    reciprocal: Real
    offset: Real


def grid(low: Real, high: Real, count: int = POINTS) -> list[Real]:
    return [low + (high - low) * mp.mpf(i + 0.5) / count for i in range(count)]


def sample(point: Callable[[Real], Point], low: Real, high: Real) -> list[Point]:
    return [point(x) for x in grid(low, high)]


def single(value: Real) -> Real:
    """The nearest f32."""
    return mp.mpf(float(np.float32(float(value))))


def step(value: Real) -> Real:
    """The distance between neighbouring f32 values at `value`."""
    return mp.ldexp(1, mp.frexp(value)[1] - 24)


def exp_point(r: Real) -> Point:
    return Point(r, mp.expm1(r), 2**24)


def exp2_point(r: Real) -> Point:
    return Point(r, 2**r - 1, 2**24)


def exp_m1_point(r: Real) -> Point:
    # A negative `r` also serves `2 exp(r) - 1`, which doubles the error.
    weight = (2 if r < 0 else 1) * r**2 / step(mp.expm1(r))
    return Point(r, (mp.expm1(r) - r) / r**2, weight)


def sigmoid_point(r: Real) -> Point:
    return Point(r, mp.expm1(r) / r, abs(r) / mp.exp(r) * 2**24)


def segment_ends(index: int) -> tuple[Real, Real]:
    """The mantissas that round to `1 + index / 7`."""
    return max(1, 1 + mp.mpf(index - 0.5) / 7), min(2, 1 + mp.mpf(index + 0.5) / 7)


def log_segments(base: Real) -> list[Segment]:
    """Each inner reciprocal is moved until its logarithm lies on a grid, so the offset needs no second term."""
    octave = single(mp.log(2, base))
    spacing = LOG2_GRID if base == 2 else LOG_GRID
    # A coarser grid has fewer points to choose from, so the search goes further.
    reach = 16000 if base == 2 else 4000
    segments = [Segment(*segment_ends(0), 1, 0)]
    for index in range(1, 7):
        low, high = segment_ends(index)
        # Below 1 the exponent's term is -octave. Where results are finer there, the offset makes up for its rounding.
        is_finer_below = step(mp.log(high / 2, base)) < step(mp.log(low, base))
        excess = octave - mp.log(2, base) if is_finer_below else 0
        centre = single((1 - LOG_REACH) / low)
        candidates = float(centre) + np.arange(-reach, reach) * float(step(centre))
        units = (float(excess) - np.log(candidates) / float(mp.log(base))) / spacing
        best = np.abs(units - np.round(units)).argmin()
        segments.append(Segment(low, high, mp.mpf(candidates[best]), mp.mpf(np.round(units[best]) * spacing)))
    return [*segments, Segment(*segment_ends(7), 0.5, octave)]


def reduced_mantissas(segments: list[Segment]) -> Iterator[tuple[Real, Real]]:
    """Pairs of `r` and of the argument nearest to 1 that reduces to it."""
    for segment in segments:
        for m in grid(segment.low, segment.high, POINTS // 4):
            yield m * segment.reciprocal - 1, m if m * m < 2 else m / 2


def ln_points() -> list[Point]:
    """The fit gets what rounding leaves of one step. Just below 1, that is almost nothing."""
    points = []
    for r, x in reduced_mantissas(log_segments(mp.e)):
        factor = mp.log1p(r) / r
        rounding = abs(r) * step(factor) / 2 + (0 if abs(x - 1 - r) < 1e-30 else step(r) / 2)
        unit = step(mp.log(x))
        if -0.04 < x - 1 < 0:
            left = 0.02 * abs(r) * 2**-24 + max(0, unit - rounding) / 16
        else:
            left = max(unit - rounding, unit / 10)
        points.append(Point(r, (factor - 1) / r, r**2 / left))
    return points


def log_points(base: Real) -> list[Point]:
    pairs = reduced_mantissas(log_segments(base))
    return [Point(r, mp.log(1 + r, base) / r, abs(r) / step(mp.log(x, base))) for r, x in pairs]


def power_point(r: Real) -> Point:
    # The logarithm is multiplied until it is as large as 88.
    return Point(r, (mp.log1p(r) - r + r**2 / 2) / (-(r**3) / 2), r**2 / 2 * 88 * 2**24)


def atan_point(t: Real) -> Point:
    return Point(t**2, (mp.atan(t) - t) / t**3, t**3 / step(mp.atan(t)))


def sin_point(r: Real) -> Point:
    return Point(r**2, (mp.sin(r) - r) / r**3, r**3 / step(mp.sin(r)))


def tanh_point(r: Real) -> Point:
    return Point(r**2, (1 - r * mp.coth(r)) / r**2, r**2 * 2**24)


def erf_points(index: int) -> list[Point]:
    """Around 0 the fit is of `erf(t) / t`."""
    centre = index * ERF_WIDTH
    points = []
    for t in grid(-ERF_WIDTH / 2 if index else 0, ERF_WIDTH / 2):
        exact = mp.erf(centre + t)
        points.append(Point(t, exact, 1 / step(exact)) if index else Point(t, exact / t, t / step(exact)))
    return points


def fits() -> list[Fit]:
    return [
        Fit("EXP", "exp(r) = 1 + P(r)", 4, sample(exp_point, -0.0434, 0.0434)),
        Fit("EXP2", "2^r = 1 + P(r)", 4, sample(exp2_point, -0.0625, 0.0625)),
        Fit("EXP_M1", "exp(r) = 1 + r + r^2 P(r)", 5, sample(exp_m1_point, -0.3467, 0.3467)),
        Fit("SIGMOID", "exp(r) = 1 + r P(r)", 5, sample(sigmoid_point, -0.3467, 0.3467)),
        Fit("LN", "ln(1 + r) = r + r^2 P(r)", 4, ln_points()),
        Fit("LOG2", "log2(1 + r) = r P(r)", 5, log_points(2)),
        Fit("LOG10", "log10(1 + r) = r P(r)", 5, log_points(10)),
        Fit("POWER", "ln(1 + r) = r - r^2 / 2 - r^3 P(r) / 2", 5, sample(power_point, -0.0671, 0.0715)),
        Fit("SIN", "sin(r) = r + r P(r^2)", 4, sample(sin_point, 0, 1.615)),
        Fit("ATAN", "atan(t) = t + t^3 P(t^2)", 8, sample(atan_point, 0, 1)),
        Fit("TANH", "r / tanh(r) = 1 - r^2 P(r^2)", 2, sample(tanh_point, 0, 0.1734)),
    ]


def minimax(basis: Array, target: Array) -> Array:
    """Lawson's iteration: least squares, again and again, with more emphasis wherever the error is large."""
    norms = np.linalg.norm(basis, axis=0)
    emphasis = np.ones_like(target)
    for _ in range(ROUNDS):
        root = np.sqrt(emphasis)
        solution: Array = np.linalg.lstsq(basis / norms * root[:, None], target * root)[0] / norms
        emphasis *= np.abs(basis @ solution - target)
        emphasis /= emphasis.sum()
    return solution


def solve(fit: Fit) -> list[np.float32]:
    """Rounds one coefficient at a time, lowest first, so that the others make up for its rounding."""
    basis = np.array([[float(p.weight * p.argument**k) for k in range(fit.terms)] for p in fit.points])
    residual = np.array([float(p.weight * p.value) for p in fit.points])
    coefficients = []
    for k in range(fit.terms):
        coefficients.append(np.float32(minimax(basis[:, k:], residual)[0]))
        residual -= basis[:, k] * float(coefficients[-1])
    print(f"{fit.name}: greatest weighted error {np.abs(residual).max():.3f}", file=sys.stderr)
    return coefficients


def level_peak(coefficients: list[np.float32]) -> list[np.float32]:
    """Adds sine's constant term, and nudges its last until, in f32, sin(pi / 2) is 1 and nothing near is greater."""

    def to_f32(values: Array) -> Array:
        return values.astype(np.float32).astype(np.float64)

    reach = 8192
    r = to_f32(np.pi / 2 + np.arange(-reach, reach) * 2.0**-23)
    for nudge in sorted(range(-2000, 2000), key=abs):
        last = coefficients[-1] + np.float32(nudge) * np.spacing(coefficients[-1])
        nudged = [np.float32(SIN_LIFT), *coefficients[:-1], last]
        correction = np.zeros_like(r)
        for coefficient in reversed(nudged):
            correction = to_f32(correction * to_f32(r * r) + coefficient)
        sine = to_f32(correction * r + r)
        if sine[reach] == sine.max() == 1:
            print(f"SIN: last coefficient moved by {nudge} steps", file=sys.stderr)
            return nudged
    sys.exit("no nearby polynomial peaks at exactly 1: try another SIN_LIFT")


def pi_parts() -> list[np.float32]:
    """Three positive f32 values that add up to pi, each rounded down."""
    parts = []
    rest = +mp.pi
    for _ in range(3):
        part = mp.floor(rest / step(rest)) * step(rest)
        parts.append(np.float32(float(part)))
        rest -= part
    return parts


def rsqrt_start() -> tuple[int, np.float32]:
    """The seed and offset that bring `g (offset - x g^2)` closest to the root, where g has the bits `seed - x / 2`."""
    bits = np.arange(0x3F80_0000, 0x4080_0000, 0x1000, dtype=np.uint32)  # The error repeats every two binades.
    root = np.sqrt(bits.view(np.float32).astype(np.float64))
    offsets = np.linspace(1.885, 1.895, 101)
    candidates = []
    for seed in range(0x5F08_0000, 0x5F10_0000, 0x1000):
        ratio = (seed - bits // 2).view(np.float32) * root
        errors = np.abs(ratio * (offsets[:, None] - ratio**2) - 1).max(axis=1)
        candidates.append((errors.min(), seed, np.float32(offsets[errors.argmin()])))
    error, seed, offset = min(candidates)
    print(f"RSQRT: greatest relative error of the first step {error:.2e}", file=sys.stderr)
    return seed, offset


def power_tables() -> tuple[list[Real], list[Real], list[Real]]:
    """Reciprocals so short that `m * reciprocal - 1` is exact, and their negated logarithms in two parts."""
    reciprocals = [mp.nint(32 / (1 + mp.mpf(index) / 7)) / 32 for index in range(8)]
    logarithms = [-mp.log(reciprocal) for reciprocal in reciprocals]
    highs = [mp.nint(logarithm / POWER_GRID) * POWER_GRID for logarithm in logarithms]
    return reciprocals, highs, [logarithm - high for logarithm, high in zip(logarithms, highs, strict=True)]


def erf_rows() -> list[list[np.float32]]:
    """One row for each power, with a column for each segment."""
    first = [np.float32(0), *solve(Fit("ERF 0", "", 6, erf_points(0)))]
    others = [solve(Fit(f"ERF {index}", "", 7, erf_points(index))) for index in range(1, 8)]
    return [list(row) for row in zip(first, *others, strict=True)]


def half_pi_factors() -> list[Real]:
    """Two f32 values whose exact product is far nearer to pi / 2 than any one is."""
    firsts = 1 + np.arange(4096) * 2.0**-23
    seconds = (np.pi / 2 / firsts).astype(np.float32)
    best = np.abs(firsts * seconds - np.pi / 2).argmin()
    return [firsts[best], seconds[best]]


def literal(value: Real) -> str:
    return np.format_float_scientific(np.float32(float(value)), trim="0", exp_digits=1).replace("e+0", "")


def print_rows(values: Sequence[Real], indent: str) -> None:
    for start in range(0, len(values), 4):
        print(indent + " ".join(f"{literal(value)}," for value in values[start : start + 4]))


def print_array(name: str, meaning: str, values: Sequence[Real]) -> None:
    print(f"\n/// {meaning}\n#[rustfmt::skip]\npub(super) const {name}: [f32; {len(values)}] = [")
    print_rows(values, "    ")
    print("];")


def print_tables() -> None:
    print_array("EIGHTHS", "`2^(j / 8)`", [2 ** (mp.mpf(j) / 8) for j in range(8)])
    for name, base in [("LN", mp.e), ("LOG2", 2), ("LOG10", 10)]:
        segments = log_segments(base)
        print_array(f"{name}_RECIPROCALS", "Near `1 / (1 + j / 7)`.", [each.reciprocal for each in segments])
        print_array(f"{name}_OFFSETS", "Their logarithms, negated.", [each.offset for each in segments])
    reciprocals, highs, lows = power_tables()
    print_array("POWER_RECIPROCALS", "`1 / (1 + j / 7)`, to a multiple of 1 / 32.", reciprocals)
    print_array("POWER_OFFSETS", "Their logarithms, negated, to a multiple of 2^-13.", highs)
    print_array("POWER_OFFSET_RESTS", "What that rounding drops.", lows)
    print("\n/// `erf(j * ERF_WIDTH + t) = P(t)`, with a row for each power and a column for each `j`.")
    print("#[rustfmt::skip]\npub(super) const ERF: [[f32; 8]; 7] = [")
    for row in erf_rows():
        print("    [")
        print_rows(row, "        ")
        print("    ],")
    print(f"];\npub(super) const ERF_WIDTH: f32 = {ERF_WIDTH};")


def main() -> None:
    print("//! Fitted constants, written by `scripts/fit_math.py`. Polynomials start at their lowest power.")
    print('#![allow(clippy::approx_constant, reason = "some fall near one")]')
    for fit in fits():
        coefficients = solve(fit)
        print_array(fit.name, f"`{fit.meaning}`", level_peak(coefficients) if fit.name == "SIN" else coefficients)
    print_tables()
    print_array("HALF_PI_FACTORS", "Their exact product is pi / 2, to about 36 bits.", half_pi_factors())
    print_array("PI_PARTS", "Positive terms that add up to pi.", pi_parts())
    high, low = divmod(int(mp.ldexp(1 / (2 * mp.pi), 224)), 2**128)
    print("\n/// `2^224 / (2 pi)`, high half first.\npub(super) const TURNS_PER_RADIAN: [u128; 2] = [")
    print(f"    {high:#_x},\n    {low:#_x},\n];")
    seed, offset = rsqrt_start()
    print("\n/// `rsqrt(x)` is near `g (RSQRT_OFFSET - x g^2)`, where `g` has the bits")
    print("/// `RSQRT_SEED - x.to_bits() / 2`.")
    print(f"pub(super) const RSQRT_SEED: u32 = {seed:#_x};\npub(super) const RSQRT_OFFSET: f32 = {offset!s};")


if __name__ == "__main__":
    main()
