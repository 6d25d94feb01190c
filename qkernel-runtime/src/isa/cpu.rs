//! How far along the x86 levels this CPU is: asked once, or without `std` read from the build's
//! target features.

use core::sync::atomic::{AtomicU8, AtomicU32, Ordering};

/// Each level has all the features of those before it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(dead_code, reason = "other architectures stay at the baseline")]
pub(crate) enum Level {
    Baseline = 1,
    Sse4,
    Avx2,
    Avx512,
    /// Byte permutes across a whole register, from Ice Lake and Zen 4 on.
    Avx512Vbmi,
}

const UNKNOWN: u8 = 0;

static DETECTED: AtomicU8 = AtomicU8::new(UNKNOWN);
/// The start of the maker's name, once the level is known.
static MAKER: AtomicU32 = AtomicU32::new(0);
/// Its number for the CPU's family.
static FAMILY_NUMBER: AtomicU32 = AtomicU32::new(0);
const ZEN_5: u32 = 0x1a;
const INTEL: u32 = u32::from_le_bytes(*b"Genu");
const AMD: u32 = u32::from_le_bytes(*b"Auth");

/// Whether the CPU reaches `level`.
#[inline(always)]
pub(crate) fn has(level: Level) -> bool {
    let detected = DETECTED.load(Ordering::Relaxed);
    detected >= level as u8 || (detected == UNKNOWN && remember() >= level as u8)
}

/// As [`has`], but false until that has been called. It makes no call, so a loop that asks keeps
/// its registers.
#[inline(always)]
pub(crate) fn is_known_to_have(level: Level) -> bool {
    DETECTED.load(Ordering::Relaxed) >= level as u8
}

/// The CPUs whose caches and clocks call for different choices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    /// Skylake Xeons and their kin, which stop at [`Level::Avx512`].
    Skylake,
    /// Intel's later CPUs with AVX-512.
    IceLake,
    /// AMD's CPUs with AVX2, up to Zen 4.
    Zen,
    /// AMD's later ones.
    Zen5,
    Other,
}

#[inline]
pub(crate) fn family() -> Family {
    if has(Level::Avx2) && is_known_to_be_amd() {
        match FAMILY_NUMBER.load(Ordering::Relaxed) {
            ZEN_5.. => Family::Zen5,
            _ => Family::Zen,
        }
    } else if !has(Level::Avx512) {
        Family::Other
    } else if !has(Level::Avx512Vbmi) {
        Family::Skylake
    } else if MAKER.load(Ordering::Relaxed) == INTEL {
        Family::IceLake
    } else {
        Family::Other
    }
}

/// False until [`has`] has been called, and quick enough for the shortest call to ask.
#[inline(always)]
pub(crate) fn is_known_to_be_amd() -> bool {
    MAKER.load(Ordering::Relaxed) == AMD
}

#[cold]
fn remember() -> u8 {
    let (maker, family_number) = identify();
    MAKER.store(maker, Ordering::Relaxed);
    FAMILY_NUMBER.store(family_number, Ordering::Relaxed);
    let level = detect() as u8;
    DETECTED.store(level, Ordering::Relaxed);
    level
}

/// The maker and the family's number. Only a hosted program asks: an enclave may not run `cpuid`.
#[cfg(all(
    feature = "std",
    target_arch = "x86_64",
    not(any(miri, target_env = "sgx"))
))]
fn identify() -> (u32, u32) {
    use core::arch::x86_64::__cpuid;

    let signature = __cpuid(1).eax;
    let base_family = signature >> 8 & 0xf;
    let extended_family = signature >> 20 & 0xff;
    (__cpuid(0).ebx, base_family + extended_family)
}

#[cfg(not(all(
    feature = "std",
    target_arch = "x86_64",
    not(any(miri, target_env = "sgx"))
)))]
fn identify() -> (u32, u32) {
    (0, 0)
}

/// The features here must cover those that each back end in `simd/x86` enables.
#[cfg(target_feature = "sse2")]
#[allow(clippy::ifs_same_cond, reason = "without `std`, each is a constant")]
fn detect() -> Level {
    #[cfg(feature = "std")]
    macro_rules! has_all {
        ($($feature:tt),*) => { $(std::is_x86_feature_detected!($feature))&&* };
    }
    #[cfg(not(feature = "std"))]
    macro_rules! has_all {
        ($($feature:tt),*) => { cfg!(all($(target_feature = $feature),*)) };
    }

    if !has_all!("sse3", "ssse3", "sse4.1", "sse4.2", "popcnt") {
        Level::Baseline
    } else if !has_all!("avx", "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt") {
        Level::Sse4
    } else if !has_all!("avx512f", "avx512bw", "avx512dq", "avx512vl") {
        Level::Avx2
    } else if !has_all!("avx512vbmi") {
        Level::Avx512
    } else {
        Level::Avx512Vbmi
    }
}

#[cfg(not(target_feature = "sse2"))]
fn detect() -> Level {
    Level::Baseline
}

#[cfg(all(test, feature = "std", target_arch = "x86_64"))]
mod tests {
    use core::arch::x86_64::{__cpuid, __cpuid_count, _xgetbv};

    use super::{Level, has};
    use crate::isa::Isa;

    fn bit(register: u32, position: u32) -> bool {
        register >> position & 1 == 1
    }

    /// Whether the system saves all the register files whose bits are set in `files`.
    fn system_saves(files: u64) -> bool {
        let has_xgetbv = bit(__cpuid(1).ecx, 27);
        // SAFETY: the CPU has just said that the instruction is enabled.
        has_xgetbv && unsafe { _xgetbv(0) } & files == files
    }

    /// Otherwise the tests of a back end would pass by not running. It asks `cpuid` itself, because
    /// under an emulator `/proc/cpuinfo` describes the host.
    #[test]
    fn detection_finds_all_that_the_cpu_has() {
        let extended = __cpuid_count(7, 0);
        let sse4 = bit(__cpuid(1).ecx, 20);
        let avx2 = system_saves(0b110) && bit(extended.ebx, 5);
        let avx512 = system_saves(0b1110_0110) && bit(extended.ebx, 30);
        let vbmi = avx512 && bit(extended.ecx, 1);
        assert_eq!(Isa::Sse4.is_supported(), sse4);
        assert_eq!(Isa::Avx2.is_supported(), avx2);
        assert_eq!(Isa::Avx512.is_supported(), avx512);
        assert_eq!(has(Level::Avx512Vbmi), vbmi);
    }
}
