//! Converts between packed 2- and 4-bit elements and a byte each.
//!
//! In both directions, an axis here has the packed side as `to` and the bytes as `from`, which puts
//! the axes in the order of the packed side.

use core::mem::MaybeUninit;

use super::axis::{Axis, MAX_AXES, Offsets, bring_to_front, simplify, take, walk};
use super::copy::copy;
use super::registers::{Kernel, Steps, up_to_512, widest};
use crate::dtype::DType;
use crate::isa::Isa;
use crate::simd::{BLOCK, Simd};

/// The bytes of the buffer between a conversion and a change of layout.
const STAGE: usize = 2048;

/// Gives each element, from `offset` elements after `base`, a byte, extended by its sign.
///
/// # Safety
/// As for [`copy`], where the source is the bytes that hold the elements.
pub(crate) unsafe fn unpack(
    isa: Isa,
    dtype: DType,
    base: *const u8,
    offset: isize,
    to: *mut u8,
    axes: &mut [Axis],
) {
    for axis in axes.iter_mut() {
        *axis = axis.mirrored();
    }
    let mut lines = Lines::new(Direction::Unpack, dtype, base.cast_mut(), offset, to);
    // SAFETY: these are the caller's elements, and unpacking only reads the packed side.
    unsafe { lines.convert_all(isa, axes) }
}

/// The reverse of [`unpack`]. It takes the low bits of each byte, and neighbours keep theirs.
///
/// # Safety
/// As for [`copy`], where the destination is the bytes that hold the elements. They must be
/// initialised, and may be shared between elements.
pub(crate) unsafe fn pack(
    isa: Isa,
    dtype: DType,
    from: *const u8,
    base: *mut u8,
    offset: isize,
    axes: &mut [Axis],
) {
    let mut lines = Lines::new(Direction::Pack, dtype, base, offset, from.cast_mut());
    // SAFETY: these are the caller's elements, and packing only reads the bytes.
    unsafe { lines.convert_all(isa, axes) }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Pack,
    Unpack,
}

/// Lines of elements to convert.
#[derive(Clone, Copy)]
struct Lines {
    direction: Direction,
    packed: *mut u8,
    /// The first element's distance from `packed`, in elements.
    offset: isize,
    bytes: *mut u8,
    bits: u32,
    /// The highest bit of a signed element, else 0.
    sign: u8,
    line: Axis,
    lines: Axis,
}

impl Lines {
    fn new(
        direction: Direction,
        dtype: DType,
        packed: *mut u8,
        offset: isize,
        bytes: *mut u8,
    ) -> Self {
        let bits = dtype.bits() as u32;
        let is_signed = matches!(dtype, DType::I4 | DType::I2);
        Self {
            direction,
            packed,
            offset,
            bytes,
            bits,
            sign: u8::from(is_signed) << (bits - 1),
            line: Axis::SINGLE,
            lines: Axis::SINGLE,
        }
    }

    #[inline(always)]
    fn at(self, offsets: Offsets) -> Self {
        Self {
            offset: self.offset + offsets.to,
            bytes: self.bytes.wrapping_offset(offsets.from),
            ..self
        }
    }

    /// Converts in place if the lines' bytes are adjacent and nothing is repeated, else in stages.
    ///
    /// # Safety
    /// The elements that the axes reach must be valid, as for [`unpack`] or [`pack`].
    unsafe fn convert_all(&mut self, isa: Isa, axes: &mut [Axis]) {
        let (origin, axes) = simplify(axes, 1);
        let repeats = axes.iter().take_while(|axis| axis.to == 0).count();
        let (repeats, mut axes) = axes.split_at_mut(repeats);
        self.line = take(&mut axes);
        let is_direct = repeats.is_empty() && (self.line.from == 1 || self.line.to != 1);
        // A stage should cover the axis along which the bytes are adjacent.
        if let Some(dense) = axes.iter().position(|axis| axis.from.abs() == 1) {
            bring_to_front(axes, dense);
        }
        self.lines = take(&mut axes);
        if is_direct && axes.is_empty() {
            self.offset += origin.to;
            self.bytes = self.bytes.wrapping_offset(origin.from);
            // SAFETY: these lines are all of the caller's elements.
            return unsafe { self.convert(isa) };
        }
        walk(axes, origin, &mut |offsets| {
            // SAFETY: these lines, with their repeats, are a part of the caller's elements.
            unsafe {
                if is_direct {
                    self.at(offsets).convert(isa);
                } else {
                    self.at(offsets).convert_in_stages(isa, repeats);
                }
            }
        });
    }

    /// Converts a rectangle at a time to or from a buffer, which [`copy`] drains or fills.
    ///
    /// # Safety
    /// The lines must be valid at each position of `repeats`.
    #[inline(never)]
    unsafe fn convert_in_stages(self, isa: Isa, repeats: &[Axis]) {
        let mut buffer = MaybeUninit::<[u8; STAGE]>::uninit();
        let buffer = buffer.as_mut_ptr().cast::<u8>();
        // A transposition needs enough lines for its tiles.
        let longest = if self.lines.from.abs() == 1 {
            64
        } else {
            STAGE
        };
        let width = self.line.len.min(longest);
        let height = STAGE >> width.next_power_of_two().ilog2();
        let mut axes = [Axis::SINGLE; MAX_AXES + 2];
        for top in (0..self.lines.len).step_by(height) {
            for left in (0..self.line.len).step_by(width) {
                let corner = Offsets::default().along(self.lines, top);
                let part = self.at(corner.along(self.line, left));
                let line = self.line.with_len(width.min(self.line.len - left));
                let lines = self.lines.with_len(height.min(self.lines.len - top));
                let pitch = line.len as isize;
                let staged = Self {
                    bytes: buffer,
                    line: Axis { from: 1, ..line },
                    lines: Axis {
                        from: pitch,
                        ..lines
                    },
                    ..part
                };
                let axes = &mut axes[..repeats.len() + 2];
                axes[0] = Axis { to: 1, ..line };
                axes[1] = Axis { to: pitch, ..lines };
                axes[2..].copy_from_slice(repeats);
                // SAFETY: the rectangle is a part of the lines, and fits the buffer, which is
                // written before it is read.
                unsafe {
                    if self.direction == Direction::Unpack {
                        staged.convert(isa);
                        axes.iter_mut().for_each(|axis| *axis = axis.mirrored());
                        copy(isa, 1, buffer, part.bytes, axes);
                    } else {
                        copy(isa, 1, part.bytes, buffer, axes);
                        staged.convert(isa);
                    }
                }
            }
        }
    }

    /// Converts the whole bytes of dense lines in vectors, and the rest one by one.
    ///
    /// # Safety
    /// The lines must be valid.
    #[inline(never)]
    unsafe fn convert(&self, isa: Isa) {
        let in_byte = if self.bits == 4 { 1 } else { 3 };
        let len = self.line.len;
        let head = self.offset.wrapping_neg() as usize & in_byte;
        let body = len.saturating_sub(head) & !in_byte;
        let register = widest(isa).min(body);
        // SAFETY: each call takes a part of the valid lines. The kernel's are dense, start and end
        // with a byte, and fill a register.
        unsafe {
            if register < BLOCK || self.line.from != 1 || self.line.to != 1 {
                return self.one_by_one(0, len);
            }
            if self.lines.len > 1 && self.lines.to as usize & in_byte != 0 {
                // The lines start at different places in their bytes.
                for index in 0..self.lines.len {
                    let mut line = self.at(Offsets::default().along(self.lines, index));
                    line.lines = Axis::SINGLE;
                    line.convert(isa);
                }
                return;
            }
            let kernel = up_to_512::<Self, Self>(register);
            if body == len {
                return kernel(self);
            }
            let mut whole_bytes = self.at(Offsets::default().along(self.line, head));
            whole_bytes.line.len = body;
            kernel(&whole_bytes);
            self.one_by_one(0, head);
            self.one_by_one(head + body, len);
        }
    }

    /// # Safety
    /// These elements of each line must be valid.
    #[inline(never)]
    unsafe fn one_by_one(&self, start: usize, end: usize) {
        let Self {
            direction,
            bits,
            sign,
            ..
        } = *self;
        let mask = (1 << bits) - 1;
        let first = Offsets::default().along(self.line, start);
        let line = self.line;
        let bit_stride = (line.to as i64).wrapping_mul(bits.into());
        for index in 0..self.lines.len {
            let first = self.at(first.along(self.lines, index));
            let mut bit = first.offset as i64 * i64::from(bits);
            let mut byte = first.bytes;
            for _ in start..end {
                let shift = bit & 7;
                // SAFETY: the element is valid, and the bytes of packed ones are initialised.
                unsafe {
                    let packed = first.packed.offset((bit >> 3) as isize);
                    if direction == Direction::Unpack {
                        *byte = ((*packed >> shift & mask) ^ sign).wrapping_sub(sign);
                    } else {
                        *packed = *packed & !(mask << shift) | (*byte & mask) << shift;
                    }
                }
                bit = bit.wrapping_add(bit_stride);
                byte = byte.wrapping_offset(line.from);
            }
        }
    }

    /// # Safety
    /// The lines must be valid, dense, of whole bytes and at least a register's count of elements.
    #[inline(always)]
    unsafe fn in_vectors<S: Simd, const PER_BYTE: usize, const UNPACK: bool>(self, s: S) {
        let sign = s.splat_8(self.sign);
        let step_bytes = S::BYTES / PER_BYTE;
        for index in 0..self.lines.len {
            let line = self.at(Offsets::default().along(self.lines, index));
            for step in Steps::new(self.line.len / PER_BYTE, step_bytes) {
                // SAFETY: a register's count of the line's elements follows the step's start.
                unsafe {
                    let packed = line
                        .packed
                        .offset(line.offset >> PER_BYTE.ilog2())
                        .add(step);
                    let bytes = line.bytes.add(step * PER_BYTE);
                    if UNPACK {
                        let codes = spread::<S, PER_BYTE>(s, packed);
                        s.store(bytes, s.sub_8(s.xor(codes, sign), sign));
                    } else {
                        let joined = join::<S, PER_BYTE>(s, s.load(bytes));
                        packed.copy_from_nonoverlapping((&raw const joined).cast(), step_bytes);
                    }
                }
            }
        }
    }
}

impl Kernel<Self> for Lines {
    #[inline(always)]
    unsafe fn run<S: Simd>(s: S, lines: Self) {
        // SAFETY: `convert` has checked that the lines are dense, whole and long enough.
        unsafe {
            match (lines.direction, lines.bits) {
                (Direction::Unpack, 4) => lines.in_vectors::<S, 2, true>(s),
                (Direction::Unpack, _) => lines.in_vectors::<S, 4, true>(s),
                (Direction::Pack, 4) => lines.in_vectors::<S, 2, false>(s),
                (Direction::Pack, _) => lines.in_vectors::<S, 4, false>(s),
            }
        }
    }
}

/// Loads a register's count of elements, a byte each.
///
/// # Safety
/// `packed` must be readable for that many.
#[inline(always)]
unsafe fn spread<S: Simd, const PER_BYTE: usize>(s: S, packed: *const u8) -> S::Reg {
    if PER_BYTE == 2 {
        // SAFETY: the elements take half a register.
        let pairs = unsafe { s.load_u8_16(packed) };
        return s.and(s.or(pairs, s.shl_16(pairs, 4)), s.splat_8(0x0f));
    }
    // SAFETY: the elements take a quarter of a register.
    let quads = unsafe { s.load_u8_32(packed) };
    let pairs = s.or(quads, s.shl_32(quads, 12));
    s.and(s.or(pairs, s.shl_32(pairs, 6)), s.splat_8(0x03))
}

/// Packs the low bits of each byte into the start of the register.
#[inline(always)]
fn join<S: Simd, const PER_BYTE: usize>(s: S, bytes: S::Reg) -> S::Reg {
    if PER_BYTE == 2 {
        return join_pairs(s, s.and(bytes, s.splat_8(0x0f)), 4);
    }
    let pairs = join_pairs(s, s.and(bytes, s.splat_8(0x03)), 2);
    join_pairs(s, pairs, 4)
}

/// Makes one byte of each two that hold `bits` each.
#[inline(always)]
fn join_pairs<S: Simd>(s: S, bytes: S::Reg, bits: u32) -> S::Reg {
    // In its high byte, the product has the first as it is and the second shifted past it.
    let product = s.mul_16(bytes, s.splat_16(0x100 + (1 << bits)));
    let joined = s.shr_u16(product, 8);
    s.pack_i16_u8(joined, joined)
}
