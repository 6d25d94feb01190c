//! Which instruction set kernels use: the widest that the CPU has, within a cap given by name.

use alloc::vec::Vec;
use core::str::FromStr;
use core::sync::atomic::{AtomicU8, Ordering};

use crate::error::Error;
use crate::isa::Isa;

/// In the order of declaration, and from narrow to wide within an architecture.
const ALL: [Isa; 6] = [
    Isa::Scalar,
    Isa::Sse4,
    Isa::Avx2,
    Isa::Avx512,
    Isa::Neon,
    Isa::Simd128,
];

/// The position of the best instruction set in `ALL`, once it is known.
static BEST: AtomicU8 = AtomicU8::new(u8::MAX);

impl Isa {
    /// The widest supported instruction set within the cap. The first success is kept for the life
    /// of the process.
    ///
    /// # Errors
    /// [`Error::UnknownIsa`] if `QKERNEL_ISA` names no instruction set.
    #[inline]
    pub fn best() -> Result<Self, Error> {
        Self::best_if_known().map_or_else(Self::find_best, Ok)
    }

    #[inline(always)]
    pub(crate) fn best_if_known() -> Option<Self> {
        ALL.get(usize::from(BEST.load(Ordering::Relaxed))).copied()
    }

    /// The supported instruction sets within the cap, from [`Scalar`](Self::Scalar) to
    /// [`best`](Self::best).
    ///
    /// # Errors
    /// [`Error::UnknownIsa`] if `QKERNEL_ISA` names no instruction set.
    pub fn available() -> Result<Vec<Self>, Error> {
        Ok(supported_within(Self::best()?.vector_bits()).collect())
    }

    #[cold]
    fn find_best() -> Result<Self, Error> {
        #[cfg(feature = "std")]
        let best = {
            let cap = std::env::var_os("QKERNEL_ISA").unwrap_or_default();
            best_under(&cap.to_string_lossy())?
        };
        #[cfg(not(feature = "std"))]
        let best = best_under("")?;
        BEST.store(best as u8, Ordering::Relaxed);
        Ok(best)
    }
}

fn supported_within(bits: u32) -> impl DoubleEndedIterator<Item = Isa> {
    ALL.into_iter()
        .filter(move |isa| isa.vector_bits() <= bits && isa.is_supported())
}

/// The widest supported instruction set that is no wider than the one named, if one is.
fn best_under(cap: &str) -> Result<Isa, Error> {
    let bits = if cap.is_empty() {
        u32::MAX
    } else {
        cap.parse::<Isa>()?.vector_bits()
    };
    Ok(supported_within(bits).next_back().unwrap_or(Isa::Scalar))
}

impl FromStr for Isa {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        ALL.into_iter()
            .find(|isa| isa.name() == name)
            .ok_or_else(|| Error::UnknownIsa { name: name.into() })
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn names_parse_and_positions_match() {
        for (position, name) in ["scalar", "sse4", "avx2", "avx512", "neon", "simd128"]
            .into_iter()
            .enumerate()
        {
            let isa: Isa = name.parse().unwrap();
            assert_eq!(
                (isa.to_string().as_str(), isa as usize, isa),
                (name, position, ALL[position])
            );
        }
    }

    #[test]
    fn the_cap_limits_width() {
        let first_supported =
            |sets: &[Isa]| Ok(sets.iter().copied().find(|isa| isa.is_supported()).unwrap());
        let widest_first = [
            Isa::Avx512,
            Isa::Avx2,
            Isa::Sse4,
            Isa::Neon,
            Isa::Simd128,
            Isa::Scalar,
        ];
        for (cap, skipped) in [
            ("", 0),
            ("avx512", 0),
            ("avx2", 1),
            ("sse4", 2),
            ("neon", 2),
            ("scalar", 5),
        ] {
            assert_eq!(
                best_under(cap),
                first_supported(&widest_first[skipped..]),
                "{cap}"
            );
        }
    }

    #[test]
    fn an_unknown_cap_lists_the_valid_ones() {
        let message = best_under("AVX3").unwrap_err().to_string();
        assert!(
            message.contains("AVX3") && ALL.iter().all(|isa| message.contains(isa.name())),
            "{message}"
        );
    }

    /// Otherwise the tests of the back ends would pass by running none.
    #[test]
    fn the_baseline_of_the_build_is_detected() {
        assert_eq!(
            Isa::Neon.is_supported(),
            cfg!(all(target_arch = "aarch64", target_endian = "little"))
        );
        assert_eq!(
            Isa::Simd128.is_supported(),
            cfg!(target_feature = "simd128")
        );
    }
}
