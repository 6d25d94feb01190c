//! Instruction sets, and which of them the CPU has.

pub(crate) mod cpu;

use core::fmt;

/// An instruction set that kernels are compiled for. All of them store the same bits.
///
/// Kernels use the widest one that the CPU has. The environment variable `QKERNEL_ISA`, set to a
/// [`name`](Self::name), caps that choice for a process. It caps by width, so naming a set that the
/// CPU lacks, or another architecture's, is no error: `neon` on x86-64 selects `sse4`. An empty
/// value counts as unset. Without the `std` feature there is no variable, and the build's target
/// features stand for the CPU's.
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
    /// x86 with AVX-512 F, BW, DQ and VL, as in Skylake Xeons, Zen 4 and later.
    Avx512,
    /// 64-bit Arm.
    Neon,
    /// WebAssembly built with `-C target-feature=+simd128`.
    Simd128,
}

impl Isa {
    /// The lower-case name, as `QKERNEL_ISA`, [`Display`](fmt::Display) and
    /// [`FromStr`](core::str::FromStr) spell it.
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
    #[inline]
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
        match self {
            Self::Scalar => true,
            Self::Sse4 => cpu::has(cpu::Level::Sse4),
            Self::Avx2 => cpu::has(cpu::Level::Avx2),
            Self::Avx512 => cpu::has(cpu::Level::Avx512),
            Self::Neon => cfg!(all(
                target_arch = "aarch64",
                target_feature = "neon",
                target_endian = "little"
            )),
            Self::Simd128 => cfg!(all(target_arch = "wasm32", target_feature = "simd128")),
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
