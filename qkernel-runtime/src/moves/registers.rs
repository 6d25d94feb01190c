//! Picks a back end by the size of its registers.
//!
//! A CPU that has one back end has the narrower ones too. Short rows use those, and so does
//! whatever gains too little from the widest registers to pay for another copy of its code.

use crate::isa::Isa;
use crate::simd::{Backend, HAS_256, HAS_512, Simd, Vector128, Vector256, Vector512};

/// The size of the widest register that may be used, or 0 for scalar code.
#[inline(always)]
pub(super) fn widest(isa: Isa) -> usize {
    if isa.is_supported() {
        isa.vector_bits() as usize / 8
    } else {
        0
    }
}

/// A loop written once for all back ends, which does a `Job`.
pub(super) trait Kernel<Job> {
    /// Must be `#[inline(always)]`, to be compiled for the back end.
    ///
    /// # Safety
    /// The job's memory must be valid, and its shape one that the kernel takes with this back end.
    unsafe fn run<S: Simd>(s: S, job: Job);
}

/// A kernel compiled for a back end. Beside what the kernel asks, the CPU must have the back end.
pub(super) type Compiled<Job> = unsafe fn(&Job);

/// # Safety
/// As for [`Compiled`].
pub(super) unsafe fn enter<Job: Copy, K: Kernel<Job>, B: Backend>(job: &Job) {
    // SAFETY: the caller has found the back end in the CPU.
    let s = unsafe { B::assume() };
    s.vectorize(
        #[inline(always)]
        // SAFETY: the caller has fitted the job to this kernel and back end.
        move || unsafe { K::run(s, *job) },
    );
}

/// `K` for the widest registers, up to 256 bits, that have at most `bytes`, or else the narrowest.
#[inline(always)]
pub(super) fn up_to_256<Job: Copy, K: Kernel<Job>>(bytes: usize) -> Compiled<Job> {
    if HAS_256 && bytes >= 32 {
        enter::<Job, K, Vector256>
    } else {
        enter::<Job, K, Vector128>
    }
}

/// As [`up_to_256`], up to 512 bits.
#[inline(always)]
pub(super) fn up_to_512<Job: Copy, K: Kernel<Job>>(bytes: usize) -> Compiled<Job> {
    if HAS_512 && bytes >= 64 {
        enter::<Job, K, Vector512>
    } else {
        up_to_256::<Job, K>(bytes)
    }
}

/// The starts of the steps that cover `0..end`. The last is moved back to end at `end`, which
/// must be at least one step.
pub(super) struct Steps {
    next: usize,
    end: usize,
    step: usize,
}

impl Steps {
    #[inline(always)]
    pub(super) fn new(end: usize, step: usize) -> Self {
        Self { next: 0, end, step }
    }
}

impl Iterator for Steps {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.next >= self.end {
            return None;
        }
        let start = self.next.min(self.end - self.step);
        self.next += self.step;
        Some(start)
    }
}

/// How far an address is past a multiple of `alignment`, in whole units.
#[inline(always)]
pub(super) fn misalignment(ptr: *const u8, alignment: usize, unit: usize) -> usize {
    (ptr.addr() % alignment) >> unit.trailing_zeros()
}
