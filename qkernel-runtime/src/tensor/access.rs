//! Reading and writing a view's elements one at a time, and copying them all.

use alloc::vec::Vec;
use core::mem::transmute_copy;

use arrayvec::ArrayVec;

use super::buffer::Buffer;
use super::layout::{Layout, MAX_RANK};
use super::window::Window;
use crate::dtype::{DType, Element, Value};
use crate::error::Error;
use crate::isa::Isa;
use crate::moves::{self, Axis};

impl Window {
    /// The code of a packed element, or the byte of a one-byte one. A `bool` is 0 or 1.
    ///
    /// # Safety
    /// `offset` is that of an element, and its byte is initialised and may be read.
    #[inline]
    unsafe fn read_narrow(&self, offset: isize) -> u8 {
        let (ptr, phase) = self.locate(offset);
        // SAFETY: this is the element's byte, which is initialised and may be read.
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
            // SAFETY: the element may be read. A `bool` is 0 or 1, and a packed type has its spare
            // bits clear.
            unsafe { transmute_copy(&self.read_narrow(offset)) }
        } else {
            // SAFETY: the element may be read, and any bits are a valid one of more than a byte.
            unsafe { self.ptr.cast::<T>().offset(offset).read_unaligned() }
        }
    }

    /// # Safety
    /// `offset` is that of an element, whose bytes are initialised and may be read.
    pub(super) unsafe fn read_value(&self, offset: isize) -> Value {
        // SAFETY: the element may be read, and each integer has the element type's size.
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
            // SAFETY: the element's byte is initialised and writable, and `value` is one byte.
            unsafe { ptr.write((ptr.read() & !mask) | (transmute_copy::<T, u8>(&value) << shift)) }
        } else {
            // SAFETY: the element's bytes may be written, and `T` has as many.
            unsafe { ptr.cast::<T>().write_unaligned(value) }
        }
    }

    /// Zeroes the elements, unless they are packed: those bytes are initialised already.
    ///
    /// # Safety
    /// The elements may be written.
    pub(super) unsafe fn initialise(&self) {
        let bytes = self.dtype.bits() / 8;
        // SAFETY: each run is of the window's own elements, which may be written.
        let zero =
            |offset, len: usize| unsafe { self.locate(offset).0.write_bytes(0, len * bytes) };
        if self.layout.is_contiguous() {
            zero(0, self.layout.len());
        } else {
            self.layout.for_each_offset(|offset| zero(offset, 1));
        }
    }

    /// # Safety
    /// The elements are initialised and may be read, and `T` is as for [`Self::read`].
    pub(super) unsafe fn collect<T: Element>(&self) -> Result<Vec<T>, Error> {
        let len = self.layout.len();
        let mut elements = Vec::<T>::new();
        let failed = |_| Error::AllocationFailed {
            bytes: len.saturating_mul(size_of::<T>()),
        };
        elements.try_reserve_exact(len).map_err(failed)?;
        // SAFETY: the vector has room for a `T` for each element, and these are then all written.
        unsafe {
            self.copy_unpacked(elements.as_mut_ptr().cast());
            elements.set_len(len);
        }
        Ok(elements)
    }

    /// Writes the elements in row-major order, each as [`Self::read`] gives it.
    ///
    /// # Safety
    /// The elements are initialised and may be read. `to` is other memory, with room for them.
    unsafe fn copy_unpacked(&self, to: *mut u8) {
        let len = self.layout.len();
        if len == 0 {
            return;
        }
        let mut axes = ArrayVec::<Axis, MAX_RANK>::new();
        let mut stride = 1;
        for (len, from) in self.layout.axes().rev() {
            axes.push(Axis {
                len,
                from,
                to: stride,
            });
            stride *= len as isize;
        }
        let offset = self.phase.into();
        // SAFETY: the axes reach the window's elements, and as many adjacent ones from `to`.
        unsafe {
            match self.dtype.bits() {
                2 => moves::unpack(isa(), DType::U2, self.ptr, offset, to, &mut axes),
                4 => moves::unpack(isa(), DType::U4, self.ptr, offset, to, &mut axes),
                bits => moves::copy(isa(), bits / 8, self.ptr, to, &mut axes),
            }
            if self.dtype == DType::Bool {
                for byte in core::slice::from_raw_parts_mut(to, len) {
                    *byte = u8::from(*byte != 0);
                }
            }
        }
    }

    /// The elements as a tensor stores them: contiguous, each `bool` 0 or 1, and spare bits zero.
    ///
    /// # Safety
    /// The elements are initialised and may be read.
    pub(super) unsafe fn copy_to_buffer(&self) -> Result<Buffer, Error> {
        let len = self.layout.len();
        let bytes = self.layout.byte_len(self.dtype)?;
        if !self.dtype.is_packed() {
            // SAFETY: the elements may be read, and writing them all fills the new bytes.
            return unsafe { Buffer::written_by(bytes, |to| self.copy_unpacked(to)) };
        }
        let buffer = Buffer::zeroed(bytes)?;
        let mut rest = *self;
        let mut done = 0;
        // SAFETY: the elements may be read, a packed one as a `u8`. The buffer is new and zeroed,
        // and has room for those in whole bytes and then the rest.
        unsafe {
            if self.layout.is_contiguous() && self.phase == 0 {
                let per_byte = 8 / self.dtype.bits();
                self.ptr
                    .copy_to_nonoverlapping(buffer.as_ptr(), len / per_byte);
                done = len - len % per_byte;
                rest.layout = Layout::flat(len - done);
                rest.advance(done as isize);
            }
            let codes = rest.collect::<u8>()?;
            if !codes.is_empty() {
                let axes = &mut [Axis {
                    len: codes.len(),
                    from: 1,
                    to: 1,
                }];
                moves::pack(
                    isa(),
                    self.dtype,
                    codes.as_ptr(),
                    buffer.as_ptr(),
                    done as isize,
                    axes,
                );
            }
        }
        Ok(buffer)
    }
}

/// A copy has the same bits on every instruction set, so a bad `QKERNEL_ISA` need not fail it.
fn isa() -> Isa {
    Isa::best().unwrap_or(Isa::Scalar)
}
