//! Aligned, reference-counted bytes. Unlike with `Arc`, no failure here aborts.

use alloc::alloc::{Layout, alloc, alloc_zeroed, dealloc};
use alloc::vec::Vec;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicUsize, Ordering, fence};

use crate::dtype::Unpacked;
use crate::error::Error;

/// A cache line, and the widest vector.
const ALIGNMENT: usize = 64;

/// A count above this comes from leaked clones. It is then pinned at `PINNED`, far from wrapping or reaching zero.
const MAX_OWNERS: usize = usize::MAX / 2;
const PINNED: usize = usize::MAX / 4 * 3;

/// One allocation: the count of owners, padding, then the bytes, unless they were adopted from a
/// `Vec`. They change only while there is one owner.
pub(super) struct Buffer {
    owners: NonNull<AtomicUsize>,
    allocation: Layout,
    data: NonNull<u8>,
    len: usize,
    /// The layout of the allocation at `data`, if that is one of its own.
    adopted: Option<Layout>,
}

// SAFETY: the count is atomic, and the bytes are written only through `&mut self` by a sole owner.
unsafe impl Send for Buffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub(super) fn zeroed(len: usize) -> Result<Self, Error> {
        // SAFETY: this allocator initialises the bytes.
        unsafe { Self::allocate(len, alloc_zeroed) }
    }

    /// # Safety
    /// `write` must initialise `len` bytes at the address that it is given.
    pub(super) unsafe fn written_by(
        len: usize,
        write: impl FnOnce(*mut u8),
    ) -> Result<Self, Error> {
        // SAFETY: `write` initialises the bytes before anything can read them.
        let buffer = unsafe { Self::allocate(len, alloc) }?;
        write(buffer.as_ptr());
        Ok(buffer)
    }

    /// # Safety
    /// `allocator` must be `alloc_zeroed`, or `alloc` if the bytes are written before any read.
    unsafe fn allocate(len: usize, allocator: unsafe fn(Layout) -> *mut u8) -> Result<Self, Error> {
        let failed = || Error::AllocationFailed { bytes: len };
        // Aligned by hand: asked for this alignment, the system allocator would write every page to zero it.
        let size = len.checked_add(ALIGNMENT).ok_or_else(failed)?;
        let allocation =
            Layout::from_size_align(size, align_of::<AtomicUsize>()).map_err(|_| failed())?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { allocator(allocation) }).ok_or_else(failed)?;
        let owners = start.cast::<AtomicUsize>();
        // SAFETY: `start` is aligned for the count, whose size is its alignment. So the next multiple of `ALIGNMENT`
        // lies past the count, and at most `ALIGNMENT` bytes in.
        let data = unsafe {
            owners.write(AtomicUsize::new(1));
            start.add(ALIGNMENT - start.addr().get() % ALIGNMENT)
        };
        Ok(Self {
            owners,
            allocation,
            data,
            len,
            adopted: None,
        })
    }

    /// Takes over the allocation of `elements`.
    pub(super) fn adopt<T: Unpacked>(elements: Vec<T>) -> Result<Self, Error> {
        let mut buffer = Self::zeroed(0)?;
        // An empty `Vec` may have no allocation, and has nothing to keep.
        if elements.is_empty() {
            return Ok(buffer);
        }
        let mut elements = ManuallyDrop::new(elements);
        buffer.len = size_of_val(elements.as_slice());
        buffer.adopted = Layout::array::<T>(elements.capacity()).ok();
        // SAFETY: a `Vec`'s pointer is never null. Unlike a slice's, it covers the spare capacity.
        buffer.data = unsafe { NonNull::new_unchecked(elements.as_mut_ptr().cast()) };
        Ok(buffer)
    }

    #[inline]
    fn owners(&self) -> &AtomicUsize {
        // SAFETY: the allocation lives as long as any owner.
        unsafe { self.owners.as_ref() }
    }

    /// May be written through after `unshare`, while `self` is borrowed mutably.
    #[inline]
    pub(super) fn as_ptr(&self) -> *mut u8 {
        self.data.as_ptr()
    }

    #[inline]
    pub(super) fn as_bytes(&self) -> &[u8] {
        // SAFETY: the bytes are initialised, and no owner writes them while this one is borrowed.
        unsafe { core::slice::from_raw_parts(self.as_ptr(), self.len) }
    }

    /// Becomes the only owner of its bytes, by copying them if need be.
    #[inline]
    pub(super) fn unshare(&mut self) -> Result<(), Error> {
        // Acquire orders our writes after the reads of owners that have been dropped.
        if self.owners().load(Ordering::Acquire) != 1 {
            *self = self.duplicate()?;
        }
        Ok(())
    }

    #[cold]
    fn duplicate(&self) -> Result<Self, Error> {
        let copy = Self::zeroed(self.len)?;
        // SAFETY: both hold `len` bytes, and nothing else knows the new one.
        unsafe { self.data.copy_to_nonoverlapping(copy.data, self.len) };
        Ok(copy)
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        if self.owners().fetch_add(1, Ordering::Relaxed) > MAX_OWNERS {
            self.owners().store(PINNED, Ordering::Relaxed);
        }
        Self { ..*self }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let owners = self.owners().fetch_sub(1, Ordering::Release);
        if owners == 1 {
            fence(Ordering::Acquire);
            if let Some(adopted) = self.adopted {
                // SAFETY: this was the last owner, and a `Vec` allocated `data` with this layout.
                unsafe { dealloc(self.data.as_ptr(), adopted) };
            }
            // SAFETY: this was the last owner, and the count is at the start of the allocation.
            unsafe { dealloc(self.owners.as_ptr().cast(), self.allocation) };
        } else if owners > MAX_OWNERS {
            self.owners().store(PINNED, Ordering::Relaxed);
        }
    }
}
