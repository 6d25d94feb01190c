//! Copies between a strided stream and a buffer of adjacent elements.

use arrayvec::ArrayVec;

use super::packed;
use super::space::{MAX_DIMS, Stream};
use crate::Isa;
use crate::simd::{Simd, VectorTask, dispatch};

/// The length and stride of each dimension, the outermost first. There is at least one.
pub(super) type Extent = ArrayVec<(usize, isize), { MAX_DIMS + 1 }>;

/// The same elements in as few dimensions as possible.
pub(super) fn extent(dims: impl IntoIterator<Item = (usize, isize)>) -> Extent {
    let mut merged = Extent::new();
    for (len, stride) in dims.into_iter().filter(|&(len, _)| len > 1) {
        match merged.last_mut() {
            Some(outer) if stride.checked_mul(len as isize) == Some(outer.1) => {
                *outer = (outer.0 * len, stride)
            }
            _ => merged.push((len, stride)),
        }
    }
    if merged.is_empty() {
        merged.push((1, 1));
    }
    merged
}

pub(super) fn count(extent: &[(usize, isize)]) -> usize {
    extent.iter().map(|&(len, _)| len).product()
}

/// Copies the extent's elements to `buffer`, in order. Packed ones become a byte each, extended by their sign.
///
/// # Safety
/// The extent must be readable in the stream from `offset`, and the buffer must have room for it.
pub(super) unsafe fn gather(
    isa: Isa,
    stream: &Stream,
    offset: isize,
    extent: &[(usize, isize)],
    buffer: *mut u8,
) {
    let (bytes, (len, stride)) = (stream.dtype.bits().div_ceil(8), extent[0]);
    let each = count(&extent[1..]) * bytes;
    // SAFETY: the caller's; each call takes one index of the outermost dimension, and its share of the buffer.
    unsafe {
        if stride == 0 && (extent.len() > 1 || stream.dtype.is_packed()) {
            gather(
                isa,
                stream,
                offset,
                if extent.len() > 1 {
                    &extent[1..]
                } else {
                    &[(1, 1)]
                },
                buffer,
            );
            repeat(buffer, each, len * each);
        } else if extent.len() > 2 || (extent.len() == 2 && stream.dtype.is_packed()) {
            (0..len).for_each(|i| {
                gather(
                    isa,
                    stream,
                    offset + i as isize * stride,
                    &extent[1..],
                    buffer.add(i * each),
                )
            });
        } else if stream.dtype.is_packed() {
            packed::unpack(isa, stream, offset, extent[0], buffer);
        } else {
            dispatch(isa, Plane::<true>::new(stream, offset, extent, buffer));
        }
    }
}

/// The reverse of [`gather`]. The neighbours of packed elements keep their bits.
///
/// # Safety
/// The extent must be writable in the stream from `offset`, and the buffer must hold its elements.
pub(super) unsafe fn scatter(
    isa: Isa,
    buffer: *mut u8,
    stream: &Stream,
    offset: isize,
    extent: &[(usize, isize)],
) {
    let (len, stride) = extent[0];
    let each = count(&extent[1..]) * stream.dtype.bits().div_ceil(8);
    // SAFETY: as in `gather`.
    unsafe {
        if extent.len() > 2 || (extent.len() == 2 && stream.dtype.is_packed()) {
            (0..len).for_each(|i| {
                scatter(
                    isa,
                    buffer.add(i * each),
                    stream,
                    offset + i as isize * stride,
                    &extent[1..],
                )
            });
        } else if stream.dtype.is_packed() {
            packed::pack(isa, buffer, stream, offset, extent[0]);
        } else {
            dispatch(isa, Plane::<false>::new(stream, offset, extent, buffer));
        }
    }
}

/// Repeats the first `filled` bytes up to `total`, doubling each time.
///
/// # Safety
/// The buffer must have room for `total` bytes.
unsafe fn repeat(buffer: *mut u8, mut filled: usize, total: usize) {
    while filled < total {
        let more = filled.min(total - filled);
        // SAFETY: the two ranges are apart, and end within `total`.
        unsafe { buffer.add(filled).copy_from_nonoverlapping(buffer, more) };
        filled += more;
    }
}

/// A copy of one or two dimensions of whole bytes, to the buffer if `GATHER` and else from it.
struct Plane<const GATHER: bool> {
    start: *mut u8,
    buffer: *mut u8,
    bytes: usize,
    rows: (usize, isize),
    columns: (usize, isize),
}

impl<const GATHER: bool> Plane<GATHER> {
    /// # Safety
    /// As for [`gather`] or [`scatter`], when the task runs.
    unsafe fn new(
        stream: &Stream,
        offset: isize,
        extent: &[(usize, isize)],
        buffer: *mut u8,
    ) -> Self {
        let bytes = stream.dtype.bits() / 8;
        let (start, rows) = (
            stream.base.wrapping_offset(offset * bytes as isize),
            if extent.len() > 1 { extent[0] } else { (1, 0) },
        );
        Self {
            start,
            buffer,
            bytes,
            rows,
            columns: extent[extent.len() - 1],
        }
    }

    #[inline(always)]
    fn copy_elements(self) {
        match self.bytes {
            1 => self.copy::<u8>(),
            2 => self.copy::<u16>(),
            4 => self.copy::<u32>(),
            _ => self.copy::<u64>(),
        }
    }

    /// The usual strides are spelt out: as constants, they become shuffles and broadcasts.
    #[inline(always)]
    fn copy<T: Copy>(self) {
        match self.columns {
            (2, 1) => self.copy_with::<T>(2, 1),
            (3, 1) => self.copy_with::<T>(3, 1),
            (4, 1) => self.copy_with::<T>(4, 1),
            (len, 1) => self.copy_with::<T>(len, 1),
            (3, 0) if GATHER => self.copy_with::<T>(3, 0),
            (4, 0) if GATHER => self.copy_with::<T>(4, 0),
            (8, 0) if GATHER => self.copy_with::<T>(8, 0),
            (16, 0) if GATHER => self.copy_with::<T>(16, 0),
            (len, 0) if GATHER => self.copy_with::<T>(len, 0),
            (len, -1) => self.copy_with::<T>(len, -1),
            (len, 2) if GATHER => self.copy_with::<T>(len, 2),
            (len, 3) if GATHER => self.copy_with::<T>(len, 3),
            (len, 4) if GATHER => self.copy_with::<T>(len, 4),
            (len, stride) => self.copy_with::<T>(len, stride),
        }
    }

    #[inline(always)]
    fn copy_with<T: Copy>(self, len: usize, stride: isize) {
        for row in 0..self.rows.0 {
            // SAFETY: promised when the plane was made.
            unsafe {
                let (strided, adjacent) = (
                    self.start.cast::<T>().offset(row as isize * self.rows.1),
                    self.buffer.cast::<T>().add(row * len),
                );
                for column in 0..len {
                    let (strided, adjacent) = (
                        strided.offset(column as isize * stride),
                        adjacent.add(column),
                    );
                    if GATHER {
                        adjacent.write(strided.read_unaligned())
                    } else {
                        strided.write_unaligned(adjacent.read())
                    }
                }
            }
        }
    }
}

impl<const GATHER: bool> VectorTask for Plane<GATHER> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        self.copy_elements();
    }

    fn run_scalar(self) {
        self.copy_elements();
    }
}
