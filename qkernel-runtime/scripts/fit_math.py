"""Fits the polynomials of the f32 math functions, and prints src/math/coefficients.rs.

Needs numpy and mpmath. Each fit minimises the greatest error of the function's result, counted in steps of f32.
"""

import sys
from collections.abc import Callable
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


@dataclass(frozen=True)
class Point:
    """What the polynomial should be at one argument, and how many steps of the result a unit of error costs."""

    argument: Real
    value: Real
    weight: Real


@dataclass(frozen=True)
class Fit:
    """One polynomial: `point` maps each number of `low..high` to a sample."""

    name: str
    meaning: str
    terms: int
    low: float
    high: float
    point: Callable[[Real], Point]


def step(value: Real) -> Real:
    """The distance between neighbouring f32 values at `value`."""
    return mp.ldexp(1, mp.frexp(value)[1] - 24)


def exp_point(r: Real) -> Point:
    return Point(r, (mp.expm1(r) - r) / r**2, r**2 / step(mp.exp(r)))


def sigmoid_point(r: Real) -> Point:
    return Point(r, mp.expm1(r) / r, abs(r) / mp.exp(r) * 2**24)


def ln_point(f: Real) -> Point:
    return Point(f, (mp.log1p(f) - f) / f**2, f**2 / step(mp.log1p(f)))


def sin_point(r: Real) -> Point:
    return Point(r**2, (mp.sin(r) - r) / r**3, r**3 / step(mp.sin(r)))


def tanh_point(r: Real) -> Point:
    return Point(r**2, (1 - r * mp.coth(r)) / r**2, r**2 * 2**24)


def erf_point(x: Real) -> Point:
    w = mp.erf(x) / mp.sqrt(1 - mp.erf(x) ** 2)
    # Rounding uses most of the bound where the result is small, so the fit gets less of it there.
    share = 0.25 if x < 0.6 else 1
    return Point(x**2, w / x - 1, x / (1 + w**2) ** 1.5 / step(mp.erf(x)) / share)


FITS = [
    Fit("EXP", "exp(r) = 1 + r + r^2 P(r)", 5, -0.3467, 0.3467, exp_point),
    Fit("SIGMOID", "exp(r) = 1 + r P(r)", 5, -0.3467, 0.3467, sigmoid_point),
    Fit("LN", "ln(1 + f) = f + f^2 P(f)", 8, -0.2929, 0.4143, ln_point),
    Fit("SIN", "sin(r) = r + r P(r^2)", 4, 0, 1.615, sin_point),
    Fit("TANH", "r / tanh(r) = 1 - r^2 P(r^2)", 2, 0, 0.1734, tanh_point),
    Fit("ERF", "erf(x) = w / sqrt(1 + w^2), where w = x + x P(x^2)", 9, 0, 3.8, erf_point),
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
    points = [fit.point(fit.low + (fit.high - fit.low) * mp.mpf(i + 0.5) / POINTS) for i in range(POINTS)]
    basis = np.array([[float(p.weight * p.argument**k) for k in range(fit.terms)] for p in points])
    residual = np.array([float(p.weight * p.value) for p in points])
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


def print_array(name: str, meaning: str, values: list[np.float32]) -> None:
    print(f"\n/// {meaning}\n#[rustfmt::skip]\npub(super) const {name}: [f32; {len(values)}] = [")
    for value in values:
        print(f"    {np.format_float_scientific(value, trim='0', exp_digits=1).replace('e+0', '')},")
    print("];")


def main() -> None:
    print("//! Fitted constants, written by `scripts/fit_math.py`. Polynomials have their lowest power first.")
    print('#![allow(clippy::approx_constant, reason = "the first part of pi is rounded down, not to nearest")]')
    for fit in FITS:
        coefficients = solve(fit)
        print_array(fit.name, f"`{fit.meaning}`", level_peak(coefficients) if fit.name == "SIN" else coefficients)
    print_array("PI_PARTS", "Positive terms that add up to pi.", pi_parts())
    high, low = divmod(int(mp.ldexp(1 / (2 * mp.pi), 224)), 2**128)
    print("\n/// `2^224 / (2 pi)`, high half first.\npub(super) const TURNS_PER_RADIAN: [u128; 2] =")
    print(f"    [{high:#_x}, {low:#_x}];")
    seed, offset = rsqrt_start()
    print("\n/// `rsqrt(x)` is near `g (RSQRT_OFFSET - x g^2)`, where `g` has the bits `RSQRT_SEED - x.to_bits() / 2`.")
    print(f"pub(super) const RSQRT_SEED: u32 = {seed:#_x};\npub(super) const RSQRT_OFFSET: f32 = {offset!s};")


if __name__ == "__main__":
    main()
