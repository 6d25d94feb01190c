//! The values that verification feeds to a kernel. They are the same on every run and every CPU.

use alloc::vec;

use crate::dtype::minifloat;
use crate::{DType, Error, Tensor};

/// A family of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    /// What a model would have as a scale, gain or zero point.
    Realistic,
    /// Near zero, so that operands are often equal and results seldom saturate.
    Small,
    /// At or beside a whole or half multiple of the scale.
    Ties,
    /// Of any magnitude that an integer dtype can have.
    Spread,
    /// Limits, powers of two and their neighbours, zeros, denormals, infinities and NaN.
    Edges,
    /// Any bits.
    Bits,
    /// Another of these for each element.
    Mixed,
}

impl Family {
    /// Those that a tensor takes in turn.
    pub(super) const OF_DATA: [Self; 6] = [
        Self::Small,
        Self::Ties,
        Self::Spread,
        Self::Edges,
        Self::Bits,
        Self::Mixed,
    ];
}

/// A seeded source of elements.
pub(super) struct Samples {
    state: u64,
    /// What [`Family::Ties`] are multiples of.
    pub(super) scale: f64,
}

impl Samples {
    pub(super) const fn new() -> Self {
        Self {
            state: 0x2545_f491_4f6c_dd1d,
            scale: 1.0,
        }
    }

    /// A tensor whose elements have the codes that `code` gives for their indices.
    pub(super) fn tensor(
        dtype: DType,
        shape: &[usize],
        mut code: impl FnMut(usize) -> u64,
    ) -> Result<Tensor, Error> {
        let (len, bits) = (shape.iter().product::<usize>(), dtype.bits());
        let mut bytes = vec![0; (len * bits).div_ceil(8)];
        for index in 0..len {
            let (code, at) = (code(index), &mut bytes[index * bits / 8..]);
            match bits {
                _ if dtype == DType::Bool => at[0] = code as u8 & 1,
                16 => at[..2].copy_from_slice(&(code as u16).to_ne_bytes()),
                32 => at[..4].copy_from_slice(&(code as u32).to_ne_bytes()),
                64 => at[..8].copy_from_slice(&code.to_ne_bytes()),
                _ => at[0] |= (code as u8 & (u8::MAX >> (8 - bits))) << (index * bits % 8),
            }
        }
        Tensor::from_bytes_dyn(dtype, &bytes, shape)
    }

    /// An element's bits, with anything above them.
    pub(super) fn code(&mut self, dtype: DType, family: Family) -> u64 {
        let family = if family == Family::Mixed {
            Family::OF_DATA[self.below(5) as usize]
        } else {
            family
        };
        match dtype {
            _ if family == Family::Bits => self.bits(),
            DType::F8E8M0 if family == Family::Edges => {
                self.pick(&[0, 1, 126, 127, 128, 253, 254, 255])
            }
            DType::F8E8M0 => 120 + self.below(10),
            _ if dtype.is_float() => self.float(dtype, family),
            _ => self.integer(dtype, family),
        }
    }

    fn integer(&mut self, dtype: DType, family: Family) -> u64 {
        let bits = dtype.bits() as u64;
        let magnitude = match family {
            Family::Realistic => self.below(1 << bits.min(8)),
            Family::Small => self.below(9),
            Family::Edges if self.below(2) == 0 => {
                self.pick(&[0, 0, 1, 1 << (bits - 1), (1 << (bits - 1)) - 1, !0])
            }
            Family::Edges => (1 << self.below(bits)) + self.below(3) - 1,
            // Few significant bits, so that shifts, quotients and conversions to float meet ties.
            Family::Ties => {
                let significant = self.pick(&[3, 9, 12, 25, 54]).min(bits);
                ((self.below(1 << significant) | 1) << self.below(bits - significant + 1))
                    .wrapping_add(self.nudge())
            }
            _ => self.bits() >> (63 - self.below(bits)),
        };
        let signed = dtype.integer_range().is_some_and(|(min, _)| min < 0);
        if signed && self.below(2) == 0 {
            magnitude.wrapping_neg()
        } else {
            magnitude
        }
    }

    fn float(&mut self, dtype: DType, family: Family) -> u64 {
        const EDGES: [f64; 9] = [
            0.0,
            0.5,
            1.0,
            448.0,
            464.0,
            65504.0,
            65520.0,
            f64::INFINITY,
            f64::NAN,
        ];
        let sign = if family == Family::Realistic {
            0
        } else {
            self.below(2) << (dtype.bits() - 1)
        };
        let power = |exponent: i64| f64::from_bits(((1023 + exponent) as u64) << 52);
        let significand = f64::from_bits(1.0_f64.to_bits() | self.bits() >> 12);
        let (value, nudge) = match family {
            Family::Realistic if self.below(4) == 0 => (power(-(self.below(5) as i64)), 0),
            Family::Realistic => (significand * power(self.below(9) as i64 - 8), 0),
            Family::Small if self.below(2) == 0 => (self.below(17) as f64 / 4.0, 0),
            Family::Small => ((significand - 1.0) * 6.0, 0),
            Family::Ties => {
                let halves = self.pick(&[1 << 5, 1 << 9, 1 << 9, 1 << 12, 1 << 17, 1 << 25]);
                (self.below(halves) as f64 / 2.0 * self.scale, self.nudge())
            }
            Family::Spread => (significand * power(self.below(92) as i64 - 26), 0),
            _ => match self.below(4) {
                0 => (
                    power(self.pick(&[7, 8, 15, 16, 22, 23, 24, 31, 32, 52, 53, 63, 64, 127])),
                    self.nudge(),
                ),
                1 => (
                    self.pick(&[
                        dtype.max_finite().unwrap_or(0.0),
                        f32::MIN_POSITIVE.into(),
                        1e-40,
                    ]),
                    self.nudge(),
                ),
                // Beside zero are the least denormal and a NaN.
                _ => (self.pick(&EDGES), self.nudge()),
            },
        };
        let code = match dtype {
            DType::F64 => value.to_bits(),
            DType::F32 => (value as f32).to_bits().into(),
            _ => minifloat::encode(dtype, value, false).into(),
        };
        // The code after infinity is a signalling NaN, which some CPUs treat unlike a quiet one.
        let is_signalling = value.is_infinite() && self.below(2) == 0;
        let nudge = if is_signalling { 1 } else { nudge };
        code.wrapping_add(nudge) | sign
    }

    /// 0, or one step either way.
    fn nudge(&mut self) -> u64 {
        self.pick(&[0, 0, 1, u64::MAX])
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u64
    }

    /// SplitMix64.
    fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}
