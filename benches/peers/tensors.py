"""Data for the cases, and the arithmetic that gives the expected results."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
U8, I8, U16, I32, F16, F32 = map(np.dtype, ("u1", "i1", "u2", "i4", "f2", "f4"))
I4, FP8 = np.dtype(ml_dtypes.int4), np.dtype(ml_dtypes.float8_e4m3fn)
TINY, BLOCK = 64, 32


@dataclass(eq=False)
class Tensor:
    """An array and, if it is quantised, its parameters."""

    data: Array
    scale: Array | None = None
    zero: int = 0
    axis: int | None = None
    block: int = 0
    constant: bool = False

    def scales(self) -> Array:
        """The scale as f32, ready to broadcast against the data."""
        scale = np.asarray(self.scale, F32)
        if self.block:
            return scale.repeat(self.block, self.axis)
        return scale[:, None] if self.axis == 0 else scale

    def real(self) -> Array:
        values = self.data.astype(F32)
        return values if self.scale is None else (values - self.zero) * self.scales()

    def holding(self, real: Array) -> Tensor:
        """This tensor's type and parameters, with the given real values."""
        dtype = self.data.dtype
        if self.scale is not None:
            real = real / self.scales()
            real = real.clip(-448, 448) if dtype == FP8 else saturate(np.rint(real) + self.zero, dtype)
        return replace(self, data=aligned(real.astype(dtype)))


def limits(dtype: Any) -> tuple[int, int]:
    return (-8, 7) if dtype == I4 else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def saturate(values: Array, dtype: Any) -> Array:
    return values.clip(*limits(dtype)).astype(dtype)


def aligned(array: Array) -> Array:
    """A copy that starts on a cache line."""
    store = np.empty(array.nbytes + 64, U8)
    start = -store.ctypes.data % 64
    copy = store[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def blank(like: Array) -> Array:
    return aligned(np.zeros_like(like))


def packed(array: Array) -> Array:
    """The array as stored: int4 takes two values to a byte, low nibble first."""
    if array.dtype != I4:
        return array
    nibbles = array.view(U8).ravel() & 15
    return aligned(nibbles[::2] | nibbles[1::2] << 4)


def unpacked(stored: Array, like: Array) -> Array:
    if like.dtype != I4:
        return stored
    return np.asarray(np.stack([stored & 15, stored >> 4], -1).view(I4).reshape(like.shape))


def noise(n: int, dtype: Any, low: float = -4, high: float = 4, seed: int = 0) -> Array:
    """A nearly square random matrix; 4-, 8- and 16-bit integers cover their whole range."""
    columns = max(BLOCK, 1 << n.bit_length() // 2)
    if dtype in (U8, I8, U16, I4):
        low, high = limits(dtype)
        high += 1
    values = np.random.default_rng(seed).random((n // columns, columns), F32) * (high - low) + low
    return aligned((values if dtype in (F16, F32, FP8) else np.floor(values)).astype(dtype))


def quantised(n: int, dtype: Any, scale: float, zero: int = 0, seed: int = 0) -> Tensor:
    return Tensor(noise(n, dtype, seed=seed), np.array(scale, F32), zero + 128 * (dtype == U8))


def granular(n: int, dtype: Any, real: Any, axis: int | None, block: int) -> Tensor:
    """A quantised tensor with one scale, one per slice of `axis`, or one per block."""
    data = noise(n, dtype, *((-1e6, 1e6) if dtype == I32 else (-400, 400)))
    if block and axis == 0:
        data = data.reshape(data.shape[::-1])
    shape = [] if axis is None else [data.shape[axis]]
    if block:
        shape = [size // block if i == axis else size for i, size in enumerate(data.shape)]
    scale = np.random.default_rng(7).uniform(0.02, 0.04, shape) * (16 if dtype == I4 else 1)
    return Tensor(data, np.asarray(scale, real), 121 * (dtype == U8), axis, block)
