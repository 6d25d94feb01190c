//! Reading, writing and copying a view's elements one at a time.

use alloc::vec::Vec;
use core::mem::transmute_copy;

use super::window::Window;
use crate::dtype::{DType, Element, Value};
use crate::error::Error;

impl Window {
    /// The code of a packed element, or the byte of a one-byte one. A `bool` is 0 or 1.
    ///
    /// # Safety
    /// `offset` is that of an element, and its byte is initialised and may be read.
    #[inline]
    unsafe fn read_narrow(&self, offset: isize) -> u8 {
        let (ptr, phase) = self.locate(offset);
        // SAFETY: the caller's promise.
        let byte = unsafe { ptr.read() };
        match self.dtype {
            DType::Bool => u8::from(byte != 0),
            dtype => {
                (byte >> (usize::from(phase) * dtype.bits())) & (u8::MAX >> (8 - dtype.bits()))
            }
        }
    }

    /// The element at `offset`, as `T`: its own type, or an unsigned integer of that type's size.
    ///
    /// # Safety
    /// `offset` is that of an element, whose bytes are initialised and may be read, and `T` is as described.
    #[inline]
    pub(super) unsafe fn read<T: Element>(&self, offset: isize) -> T {
        if size_of::<T>() == 1 {
            // SAFETY: the caller's promise. A `bool` is 0 or 1, and a packed type has its spare bits clear.
            unsafe { transmute_copy(&self.read_narrow(offset)) }
        } else {
            // SAFETY: the caller's promise. Any bits are a valid element of more than one byte.
            unsafe { self.ptr.cast::<T>().offset(offset).read_unaligned() }
        }
    }

    /// # Safety
    /// `offset` is that of an element, whose bytes are initialised and may be read.
    pub(super) unsafe fn read_value(&self, offset: isize) -> Value {
        // SAFETY: the caller's promise, and each integer has the element type's size.
        let code = unsafe {
            match self.dtype.bits() {
                ..=8 => self.read::<u8>(offset).into(),
                16 => self.read::<u16>(offset).into(),
                32 => self.read::<u32>(offset).into(),
                _ => self.read::<u64>(offset),
            }
        };
        Value::from_code(self.dtype, code)
    }

    /// Replaces one element, and no other bit.
    ///
    /// # Safety
    /// `offset` is that of an element whose bytes may be written, and which for a packed dtype are initialised.
    /// `value` is what [`Self::read`] could give.
    #[inline]
    pub(super) unsafe fn write<T: Element>(&self, offset: isize, value: T) {
        let (ptr, phase) = self.locate(offset);
        if size_of::<T>() == 1 && self.dtype.is_packed() {
            let (bits, shift) = (self.dtype.bits(), usize::from(phase) * self.dtype.bits());
            let mask = (u8::MAX >> (8 - bits)) << shift;
            // SAFETY: the caller's promise, and `value` is one byte.
            unsafe { ptr.write((ptr.read() & !mask) | (transmute_copy::<T, u8>(&value) << shift)) }
        } else {
            // SAFETY: the caller's promise.
            unsafe { ptr.cast::<T>().write_unaligned(value) }
        }
    }

    /// # Safety
    /// The elements are of type `T`, are initialised and may be read.
    pub(super) unsafe fn collect<T: Element>(&self) -> Result<Vec<T>, Error> {
        let (mut elements, len) = (Vec::new(), self.layout.len());
        let failed = |_| Error::AllocationFailed {
            bytes: len.saturating_mul(size_of::<T>()),
        };
        elements.try_reserve_exact(len).map_err(failed)?;
        if self.layout.is_contiguous() {
            // SAFETY: the caller's promise; contiguous elements have the offsets `0..len`.
            elements.extend((0..len as isize).map(|offset| unsafe { self.read::<T>(offset) }));
        } else {
            // SAFETY: the caller's promise; the layout gives only its elements' offsets.
            self.layout
                .for_each_offset(|offset| elements.push(unsafe { self.read(offset) }));
        }
        Ok(elements)
    }

    /// Copies the elements to `target`, with each `bool` as 0 or 1.
    ///
    /// # Safety
    /// The elements are initialised and may be read. `target` is contiguous from the start of a byte, has the same
    /// dtype and length, and lies in other memory, which is zeroed and may be written.
    pub(super) unsafe fn copy_to(&self, target: &Self) {
        let (len, bits) = (self.layout.len(), self.dtype.bits());
        if self.layout.is_contiguous() && self.phase == 0 && self.dtype != DType::Bool {
            // A last byte in part goes element by element, to leave its spare bits zero.
            let in_whole_bytes = len - len % (8 / bits).max(1);
            let bytes = if bits < 8 {
                len / (8 / bits)
            } else {
                len * (bits / 8)
            };
            // SAFETY: the caller's promise; both sides are contiguous, and what is left over is packed.
            unsafe {
                self.ptr.copy_to_nonoverlapping(target.ptr, bytes);
                (in_whole_bytes as isize..len as isize)
                    .for_each(|offset| target.write(offset, self.read::<u8>(offset)));
            }
            return;
        }
        // SAFETY: the caller's promise, and each integer has the element type's size.
        unsafe {
            match bits {
                ..=8 => self.copy_each::<u8>(target),
                16 => self.copy_each::<u16>(target),
                32 => self.copy_each::<u32>(target),
                _ => self.copy_each::<u64>(target),
            }
        }
    }

    /// # Safety
    /// As for [`Self::copy_to`], and `T` is an unsigned integer of the element type's size.
    unsafe fn copy_each<T: Element>(&self, target: &Self) {
        let mut next = 0;
        self.layout.for_each_offset(|offset| {
            // SAFETY: the caller's promise; `target` has as many elements as the layout gives offsets.
            unsafe { target.write(next, self.read::<T>(offset)) };
            next += 1;
        });
    }
}
