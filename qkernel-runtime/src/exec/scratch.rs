//! A call's working memory, which is on the stack.
//!
//! It comes in four sizes, since entering a large frame touches each of its pages, which a short
//! call would notice.

use crate::simd::CACHE_LINE;
use alloc::vec::Vec;
use core::mem::MaybeUninit;

/// Under a page, with its frame: the tracks of a usual call, and a few short buffers.
const SMALL: usize = 3584;
/// The tracks of 16 quantised inputs, which leave the caller little stack to spare.
const MODEST: usize = 10 << 10;
/// The buffers of a map, or the tracks of the largest kernel.
const MEDIUM: usize = 18 << 10;
/// Two terms of a group of 4,096 `f32`s, and their totals.
const LARGE: usize = 34 << 10;
/// With the frames around them, this leaves the caller several pages of a stack of 64 KiB.
const STACK: usize = SMALL + LARGE;

#[repr(align(64))]
struct Aligned<const BYTES: usize>([MaybeUninit<u8>; BYTES]);

/// Memory that is handed out from the front, and comes back when its scope ends.
pub(super) struct Scratch<'a> {
    free: &'a mut [MaybeUninit<u8>],
    /// How much more of the stack may be taken.
    growth: usize,
}

/// The stack that is left for the pieces of a call, on whichever thread they run.
#[derive(Clone, Copy)]
pub(super) struct Allowance(usize);

impl Allowance {
    pub(super) const WHOLE: Self = Self(STACK);

    pub(super) fn scratch(self) -> Scratch<'static> {
        Scratch {
            free: &mut [],
            growth: self.0,
        }
    }
}

/// The bytes to reserve for `len` values of `T`.
pub(super) const fn bytes_for<T>(len: usize) -> usize {
    len * size_of::<T>() + align_of::<T>()
}

impl<'a> Scratch<'a> {
    pub(super) fn allowance(&self) -> Allowance {
        Allowance(self.growth)
    }

    pub(super) fn free_bytes(&self) -> usize {
        self.free.len()
    }

    /// The most that can be reserved without allocating.
    #[inline]
    pub(super) fn room(&self) -> usize {
        let size = [LARGE, MEDIUM, MODEST, SMALL]
            .into_iter()
            .find(|&size| size <= self.growth);
        self.free.len().max(size.unwrap_or(0))
    }

    /// Calls `work` with at least `bytes` free.
    #[inline(always)]
    pub(super) fn reserve<R>(&mut self, bytes: usize, work: impl FnOnce(&mut Scratch) -> R) -> R {
        if bytes <= self.free.len() {
            return work(&mut Scratch {
                free: self.free,
                growth: self.growth,
            });
        }
        let mut work = Some(work);
        let mut result = None;
        self.grow(bytes, &mut |scratch| {
            result = work.take().map(|work| work(scratch))
        });
        result.expect("growing calls the work")
    }

    /// Calls `work` with the first of a call's memory, of at least `bytes`.
    #[inline(always)]
    pub(super) fn first<R>(bytes: usize, work: impl FnOnce(&mut Scratch) -> R) -> R {
        if bytes > SMALL {
            return Allowance::WHOLE.scratch().reserve(bytes, work);
        }
        let mut memory = Aligned([MaybeUninit::uninit(); SMALL]);
        work(&mut Scratch {
            free: &mut memory.0,
            growth: STACK - SMALL,
        })
    }

    fn grow(&self, bytes: usize, work: &mut dyn FnMut(&mut Scratch)) {
        let holds = |size: usize| bytes <= size && size <= self.growth;
        if holds(SMALL) {
            self.on_stack::<SMALL>(work);
        } else if holds(MODEST) {
            self.on_stack::<MODEST>(work);
        } else if holds(MEDIUM) {
            self.on_stack::<MEDIUM>(work);
        } else if holds(LARGE) {
            self.on_stack::<LARGE>(work);
        } else {
            self.on_heap(bytes, work);
        }
    }

    #[inline(never)]
    fn on_stack<const BYTES: usize>(&self, work: &mut dyn FnMut(&mut Scratch)) {
        let mut memory = Aligned([MaybeUninit::uninit(); BYTES]);
        work(&mut Scratch {
            free: &mut memory.0,
            growth: self.growth - BYTES,
        });
    }

    /// Plans shrink their tiles to fit the stack. Only the least tile of a kernel with hundreds of
    /// reductions does not, and allocating is better than refusing it.
    #[cold]
    fn on_heap(&self, bytes: usize, work: &mut dyn FnMut(&mut Scratch)) {
        let mut memory = Vec::<u8>::with_capacity(bytes);
        work(&mut Scratch {
            free: memory.spare_capacity_mut(),
            growth: self.growth,
        });
    }

    #[inline(always)]
    fn cut(&mut self, bytes: usize, align: usize) -> *mut u8 {
        let padding = self.free.as_ptr().addr().wrapping_neg() & (align - 1);
        let (taken, free) = core::mem::take(&mut self.free).split_at_mut(padding + bytes);
        self.free = free;
        taken.as_mut_ptr().cast::<u8>().wrapping_add(padding)
    }

    /// A buffer that starts on a cache line, which may take up to a line more than `bytes`.
    #[inline]
    pub(super) fn take(&mut self, bytes: usize) -> *mut u8 {
        self.cut(bytes, CACHE_LINE)
    }

    /// The next `bytes`, to hand out apart from the rest.
    pub(super) fn split_off(&mut self, bytes: usize) -> Self {
        let (taken, free) = core::mem::take(&mut self.free).split_at_mut(bytes);
        self.free = free;
        Self {
            free: taken,
            growth: 0,
        }
    }

    /// `len` values, each made from its index. They are never dropped.
    #[inline(always)]
    pub(super) fn collect<T>(
        &mut self,
        len: usize,
        mut make: impl FnMut(usize) -> T,
    ) -> &'a mut [T] {
        let start = self.cut(len * size_of::<T>(), align_of::<T>()).cast::<T>();
        // SAFETY: the memory is aligned, holds `len` values, is lent to no one else for `'a`, and
        // is all written before the slice is made.
        unsafe {
            for index in 0..len {
                start.add(index).write(make(index));
            }
            core::slice::from_raw_parts_mut(start, len)
        }
    }
}
