//! The shuffles of the back end that has no values, and so can never run one.

use super::blocks::Blocks;
use super::operations::Shuffle;
use crate::simd::target::Vector128;

impl Blocks for Vector128 {
    fn permute_bytes(self, _: Self::Reg, _: Self::Reg) -> Self::Reg {
        match self {}
    }

    fn blend<const BYTES: usize>(self, _: Self::Reg, _: Self::Reg, _: Self::Reg) -> Self::Reg {
        match self {}
    }

    fn zip_blocks<const BYTES: usize>(self, _: Self::Reg, _: Self::Reg) -> [Self::Reg; 2] {
        match self {}
    }
}

impl Shuffle for Vector128 {}
