//! Instruction sets: which the CPU has, and which one kernels use.

use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;
use core::sync::atomic::{AtomicU8, Ordering};

use crate::Error;

/// An instruction set that kernels are compiled for. All of them store the same bits.
///
/// Kernels use the widest one that the CPU has. The environment variable `QKERNEL_ISA`, set to a [`name`](Self::name),
/// caps that choice for a process. It caps by width, so naming a set that the CPU lacks, or another architecture's,
/// is no error: `neon` on x86-64 selects `sse4`. An empty value counts as unset. Without the `std` feature there is
/// no variable, and the build's target features stand for the CPU's.
///
/// ```
/// use qkernel_runtime::Isa;
///
/// let isa = Isa::best()?;
/// assert!(isa.is_supported());
/// assert_eq!(Isa::available()?.last(), Some(&isa));
/// assert_eq!("avx2".parse::<Isa>()?.vector_bits(), 256);
/// # Ok::<(), qkernel_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// Plain Rust, on any CPU.
    Scalar,
    /// x86 with SSE4.2 (x86-64-v2).
    Sse4,
    /// x86 with AVX2, FMA and F16C (x86-64-v3).
    Avx2,
    /// x86 with the AVX-512 of Ice Lake, Zen 4 and later, which includes VBMI and GFNI.
    Avx512,
    /// 64-bit Arm.
    Neon,
    /// WebAssembly built with `-C target-feature=+simd128`.
    Simd128,
}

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
    /// The lower-case name, as `QKERNEL_ISA`, [`Display`](fmt::Display) and [`FromStr`] spell it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Sse4 => "sse4",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
            Self::Simd128 => "simd128",
        }
    }

    /// The width of a vector register, or 0 for [`Scalar`](Self::Scalar).
    pub const fn vector_bits(self) -> u32 {
        match self {
            Self::Scalar => 0,
            Self::Sse4 | Self::Neon | Self::Simd128 => 128,
            Self::Avx2 => 256,
            Self::Avx512 => 512,
        }
    }

    /// Whether this CPU can run it, whatever `QKERNEL_ISA` says.
    #[inline]
    pub fn is_supported(self) -> bool {
        self == Self::Scalar || crate::simd::supports(self)
    }

    /// The widest supported instruction set within the cap. The first success is kept for the life of the process.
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

    /// The supported instruction sets within the cap, from [`Scalar`](Self::Scalar) to [`best`](Self::best).
    ///
    /// # Errors
    /// [`Error::UnknownIsa`] if `QKERNEL_ISA` names no instruction set.
    pub fn available() -> Result<Vec<Self>, Error> {
        Ok(supported_within(Self::best()?.vector_bits()).collect())
    }

    #[cold]
    fn find_best() -> Result<Self, Error> {
        #[cfg(feature = "std")]
        let best = best_under(
            &std::env::var_os("QKERNEL_ISA")
                .unwrap_or_default()
                .to_string_lossy(),
        )?;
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

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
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
        #[cfg(all(feature = "std", target_arch = "x86_64"))]
        assert_eq!(
            Isa::Sse4.is_supported(),
            std::is_x86_feature_detected!("sse4.2")
        );
    }
}
