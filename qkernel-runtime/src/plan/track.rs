//! Where one port's value lies for each index of a space.

use crate::dtype::DType;
use crate::tensor::{MAX_RANK, Raw};

/// A tensor's dimensions, and two more for cutting tiles out of them.
pub(crate) const MAX_DIMS: usize = MAX_RANK + 2;

/// Something for each dimension, the innermost first.
pub(crate) type Dims<T> = [T; MAX_DIMS];

/// The layout of one port, term or total. Distances are in elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Track {
    /// Null if the track is one value, which is then in `value`.
    pub(crate) base: *mut u8,
    pub(crate) offset: isize,
    pub(crate) strides: Dims<isize>,
    /// From one channel of an array to the next.
    pub(crate) channel: isize,
    pub(crate) blocks: [Block; 2],
    /// A single param, widened, in the first bytes.
    pub(crate) value: u64,
    pub(crate) conversion: Conversion,
    pub(crate) dtype: DType,
    /// The size of an element in memory. A total may be wider than any dtype.
    pub(crate) bits: u8,
    /// Whether it is the caller's memory, and no buffer.
    pub(crate) is_operand: bool,
    /// Whether it is written.
    pub(crate) is_result: bool,
    /// Whether it is an output that an input stands for.
    pub(crate) is_reread: bool,
}

// SAFETY: a track is only addresses. Threads read through them, and write disjoint parts.
unsafe impl Sync for Track {}

/// Along `dim`, a track moves by its stride once in `size` indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    /// 0 if there is no block.
    pub(crate) size: usize,
    /// How far into its block index 0 is.
    pub(crate) phase: usize,
    pub(crate) dim: usize,
}

impl Block {
    pub(crate) const NONE: Self = Self {
        size: 0,
        phase: 0,
        dim: 0,
    };
}

/// What turns the values in memory into those that a loop takes, besides unpacking.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Conversion {
    None,
    /// A narrow param or staged input becomes 32 bits.
    Widen,
}

impl Track {
    /// The first element of an operand, at every index.
    #[inline(always)]
    pub(crate) fn of(data: &Raw) -> Self {
        Self {
            offset: data.phase.into(),
            dtype: data.dtype,
            bits: data.dtype.bits() as u8,
            is_operand: true,
            ..Self::buffer(data.ptr, 1)
        }
    }

    /// The first value in a buffer of the runtime's own, at every index.
    #[inline(always)]
    pub(crate) fn buffer(base: *mut u8, bytes: u8) -> Self {
        Self {
            base,
            offset: 0,
            strides: [0; MAX_DIMS],
            channel: 0,
            blocks: [Block::NONE; 2],
            value: 0,
            conversion: Conversion::None,
            dtype: DType::U8,
            bits: bytes * 8,
            is_operand: false,
            is_result: false,
            is_reread: false,
        }
    }

    /// One value of `bytes` at every index.
    #[inline(always)]
    pub(crate) fn single(value: u64, bytes: u8) -> Self {
        Self {
            value,
            ..Self::buffer(core::ptr::null_mut(), bytes)
        }
    }

    #[inline(always)]
    pub(crate) fn is_packed(&self) -> bool {
        self.bits < 8
    }

    /// The size of an element, once unpacked.
    #[inline(always)]
    pub(crate) fn bytes(&self) -> usize {
        usize::from(self.bits).div_ceil(8)
    }

    /// Whether a loop can take its elements as they are in memory.
    #[inline(always)]
    pub(crate) fn is_native(&self) -> bool {
        !self.is_packed() && matches!(self.conversion, Conversion::None)
    }

    /// The address of the element at `offset`, which has whole bytes.
    #[inline(always)]
    pub(crate) fn address(&self, offset: isize) -> *mut u8 {
        if self.base.is_null() {
            return core::ptr::from_ref(&self.value).cast_mut().cast();
        }
        self.base
            .wrapping_offset(offset.wrapping_mul(self.bytes() as isize))
    }

    #[inline(always)]
    pub(crate) fn has_blocks(&self) -> bool {
        self.blocks[0].size | self.blocks[1].size != 0
    }

    #[inline]
    pub(crate) fn block_along(&self, dim: usize) -> Option<Block> {
        let is_along = |block: &Block| block.size != 0 && block.dim == dim;
        self.blocks.into_iter().find(is_along)
    }

    /// The offset of the element at `index`, which is 0 along the dimensions that it lacks.
    #[inline(always)]
    pub(crate) fn offset_at(&self, index: impl Iterator<Item = usize>) -> isize {
        if self.has_blocks() {
            return self.offset_among_blocks(index);
        }
        let mut offset = self.offset;
        for (index, &stride) in index.zip(&self.strides) {
            // Tiles mostly start at 0, and asking keeps this short loop from being vectorised.
            if index != 0 {
                offset += stride * index as isize;
            }
        }
        offset
    }

    #[inline(never)]
    fn offset_among_blocks(&self, index: impl Iterator<Item = usize>) -> isize {
        let mut offset = self.offset;
        for (dim, (index, &stride)) in index.zip(&self.strides).enumerate() {
            let block = self.block_along(dim).filter(|_| index != 0);
            let moves = block.map_or(index, |block| (block.phase + index) / block.size);
            offset += stride * moves as isize;
        }
        offset
    }

    /// Makes `start` the first index along `dim`.
    #[inline]
    pub(crate) fn skip(&mut self, dim: usize, start: usize) {
        let mut moves = start;
        for block in &mut self.blocks {
            if block.size != 0 && block.dim == dim {
                moves = (block.phase + start) / block.size;
                block.phase = (block.phase + start) % block.size;
            }
        }
        self.offset += self.strides[dim] * moves as isize;
    }

    /// Whether `inner`, of length `len`, runs on into `outer` with no gap. Blocks are not looked at.
    #[inline(always)]
    pub(crate) fn continues(&self, inner: usize, len: usize, outer: usize) -> bool {
        self.strides[inner].checked_mul(len as isize) == Some(self.strides[outer])
    }
}
