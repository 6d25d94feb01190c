//! Reads and writes at any alignment.
//!
//! With debug assertions, `read_unaligned` brings a call that checks it into every loop, and that
//! takes longer to compile than the rest of a load.

#[repr(C, packed)]
struct Unaligned<T>(T);

/// # Safety
/// `ptr` must be valid for reading a `T`, and the bytes there must make one.
#[inline(always)]
pub(crate) unsafe fn read<T: Copy>(ptr: *const u8) -> T {
    // SAFETY: these bytes are readable and make a `T`, and a packed struct needs no alignment.
    unsafe { (*(ptr as *const Unaligned<T>)).0 }
}

/// # Safety
/// `ptr` must be valid for writing a `T`.
#[inline(always)]
pub(crate) unsafe fn write<T: Copy>(ptr: *mut u8, value: T) {
    // SAFETY: these bytes are writable, and a packed struct needs no alignment.
    unsafe { (*(ptr as *mut Unaligned<T>)).0 = value }
}
