"""Prints src/math/tests/f64_vectors.txt: correctly rounded results of the f64 math functions, from mpmath.

Each line has a function's name, then the bits of its arguments and of its result, in hexadecimal.
"""

import argparse
import math
import random
import struct
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]
from mpmath.libmp import to_rational  # type: ignore[import-untyped]

Real = Any  # mpmath has no type annotations.
Interval = tuple[float, float]

mp.mp.prec = 200
WHOLE_RANGE = (-1074, 1023)

# The exact function, the range of binary exponents to sample, and the intervals where it is hardest to compute.
FUNCTIONS: dict[str, tuple[Callable[[Real], Real], Interval, list[Interval]]] = {
    "exp": (mp.exp, (-60, 9), [(-1, 1), (-746, -707), (700, 709.78)]),
    "exp2": (lambda x: 2**x, (-60, 9.9), [(-1, 1), (-1075, -1020), (1000, 1023.9)]),
    "expm1": (mp.expm1, (-60, 9), [(-1, 1), (-40, 40), (700, 709.78)]),
    "ln": (mp.log, WHOLE_RANGE, [(0.5, 2), (0.999, 1.001), (0, 1e-308)]),
    "log2": (lambda x: mp.log(x, 2), WHOLE_RANGE, [(0.5, 2), (0.999, 1.001), (0, 1e-308)]),
    "log10": (mp.log10, WHOLE_RANGE, [(0.5, 2), (0.999, 1.001), (0, 1e-308)]),
    "ln1p": (mp.log1p, WHOLE_RANGE, [(-1, 1), (-1e-5, 1e-5), (-1, -0.999)]),
    "atan": (mp.atan, (-60, 60), [(-1, 1), (-3, 3), (-100, 100)]),
    "sin": (mp.sin, WHOLE_RANGE, [(-10, 10), (3.14159265, 3.14159266), (-1e7, 1e7)]),
    "cos": (mp.cos, WHOLE_RANGE, [(-10, 10), (1.57079632, 1.57079633), (-1e7, 1e7)]),
    "rsqrt": (lambda x: 1 / mp.sqrt(x), WHOLE_RANGE, [(1, 4), (1, 1.1), (0, 1e-308)]),
    "tanh": (mp.tanh, (-60, 6), [(-0.26, 0.26), (-1, 1), (-20, 20)]),
    "sigmoid": (lambda x: 1 / (1 + mp.exp(-x)), (-60, 10), [(-4, 4), (-40, 40), (-746, -707)]),
    "erf": (mp.erf, (-60, 4), [(-1.5, 1.5), (-6, 6), (-1e-308, 1e-308)]),
}

# The exact function, and the intervals of both arguments to sample.
PAIRS: dict[str, tuple[Callable[[Real, Real], Real], list[tuple[Interval, Interval]]]] = {
    "powf": (
        mp.power,
        [((0, 4), (-4, 4)), ((0.99, 1.01), (-7e4, 7e4)), ((0, 1e300), (-1, 1)), ((0.4, 0.5), (800, 1070))],
    ),
    "atan2": (
        mp.atan2,
        [((-1, 1), (-1, 1)), ((-1, 1), (-1e-9, 1e-9)), ((-1e-308, 1e-308), (-1, 1)), ((0, 1e308), (-1e308, 0))],
    ),
    "hypot": (
        mp.hypot,
        [((-1, 1), (-1, 1)), ((-1, 1), (-1e-7, 1e-7)), ((0, 1e-308), (0, 1e-308)), ((0, 1e308), (0, 1e308))],
    ),
}


def bits(value: float) -> str:
    return struct.pack(">d", value).hex()


def rounded(value: Real) -> float:
    """Rounds once, also where the result is denormal."""
    return float(Fraction(*to_rational(value._mpf_)))


def arguments(name: str, count: int) -> Iterator[float]:
    _, exponents, intervals = FUNCTIONS[name]
    generator = random.Random(name)
    signs = [1] if name in ("ln", "log2", "log10", "ln1p", "rsqrt") else [1, -1]
    for _ in range(count):
        yield generator.choice(signs) * math.exp2(generator.uniform(*exponents))
        for interval in intervals:
            yield generator.uniform(*interval)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=16, help="arguments per function and interval")
    count = parser.parse_args().count
    for name, (exact, _, _) in FUNCTIONS.items():
        for x in arguments(name, count):
            print(name, bits(x), bits(rounded(exact(mp.mpf(x)))))
    for name, (exact_of_pair, regions) in PAIRS.items():
        generator = random.Random(name)
        for first, second in regions * count:
            x = generator.uniform(*first)
            y = generator.uniform(*second)
            print(name, bits(x), bits(y), bits(rounded(exact_of_pair(mp.mpf(x), mp.mpf(y)))))


if __name__ == "__main__":
    main()
