//! The index space of a call, and where each operand's element is for each index.

use arrayvec::ArrayVec;

use super::{MAX_INPUTS, MAX_PARAMS};
use crate::{DType, MAX_RANK};

/// A tensor's dimensions, those that cutting blocks adds, and one for tiling short rows.
pub(super) const MAX_DIMS: usize = MAX_RANK + 4;
pub(super) const MAX_STREAMS: usize = MAX_INPUTS + MAX_PARAMS + 1;

/// One operand, or one of its params.
#[derive(Clone, Copy)]
pub(super) struct Stream {
    pub(super) base: *mut u8,
    /// In elements from `base`, as the strides are.
    pub(super) offset: isize,
    pub(super) strides: [isize; MAX_DIMS],
    pub(super) dtype: DType,
    pub(super) block: Option<Block>,
}

/// Along `dim`, the stream moves by its stride once in `size` indices.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub(super) dim: usize,
    pub(super) size: usize,
}

#[derive(Clone)]
pub(super) struct Space {
    pub(super) lens: ArrayVec<usize, MAX_DIMS>,
    /// The inputs, then the params, then the output.
    pub(super) streams: ArrayVec<Stream, MAX_STREAMS>,
}

// SAFETY: a space is only addresses. Threads read through them, and write disjoint parts of the output.
unsafe impl Sync for Space {}

impl Stream {
    pub(super) fn constant(base: *mut u8, phase: u8, dtype: DType) -> Self {
        Self {
            base,
            offset: phase.into(),
            strides: [0; MAX_DIMS],
            dtype,
            block: None,
        }
    }

    fn block_along(&self, dim: usize) -> Option<usize> {
        self.block
            .filter(|block| block.dim == dim)
            .map(|block| block.size)
    }

    /// Whether `inner`, of length `len`, runs on into `outer` with no gap.
    pub(super) fn continues(&self, outer: usize, inner: usize, len: usize) -> bool {
        self.strides[inner].checked_mul(len as isize) == Some(self.strides[outer])
    }
}

impl Space {
    pub(super) fn output(&self) -> &Stream {
        &self.streams[self.streams.len() - 1]
    }

    pub(super) fn elements(&self) -> usize {
        self.lens.iter().product()
    }

    /// Keeps `len` indices along `dim`, from `start`, which is where a block begins or within the only one kept.
    pub(super) fn narrow(&mut self, dim: usize, start: usize, len: usize) {
        self.lens[dim] = len;
        for stream in &mut self.streams {
            stream.offset +=
                stream.strides[dim] * (start / stream.block_along(dim).unwrap_or(1)) as isize;
        }
    }

    /// Makes `dim` two dimensions, of `len / size` and `size`, and returns the space of the indices left over.
    ///
    /// `size` is less than the length, and a multiple of any block along `dim`.
    pub(super) fn split(&mut self, dim: usize, size: usize) -> Option<Self> {
        let (whole, rest) = (self.lens[dim] / size, self.lens[dim] % size);
        let left_over = (rest > 0).then(|| {
            let mut left_over = self.clone();
            left_over.narrow(dim, whole * size, rest);
            left_over
        });
        self.lens[dim] = size;
        self.lens.insert(dim, whole);
        for stream in &mut self.streams {
            let moves = size / stream.block_along(dim).unwrap_or(1);
            stream.strides.copy_within(dim..MAX_DIMS - 1, dim + 1);
            stream.strides[dim] *= moves as isize;
            stream.block = stream.block.map(|block| Block {
                dim: block.dim + usize::from(block.dim >= dim),
                ..block
            });
        }
        left_over
    }

    /// Visits simplified spaces without blocks that together make up this one.
    pub(super) fn for_each_unblocked(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        for stream in &mut self.streams {
            match stream.block {
                Some(Block { dim, size }) if size >= self.lens[dim] => {
                    (stream.strides[dim], stream.block) = (0, None)
                }
                Some(Block { size: 1, .. }) => stream.block = None,
                _ => {}
            }
        }
        let Some(Block { dim, size }) = self
            .streams
            .iter()
            .filter_map(|stream| stream.block)
            .max_by_key(|b| b.size)
        else {
            self.simplify();
            return visit(self);
        };
        let sizes = || {
            self.streams
                .iter()
                .filter_map(|stream| stream.block_along(dim))
        };
        if self.lens.len() < MAX_DIMS - 1 && sizes().all(|other| size.is_multiple_of(other)) {
            let mut left_over = self.split(dim, size);
            self.for_each_unblocked(visit);
            return left_over
                .iter_mut()
                .for_each(|rest| rest.for_each_unblocked(visit));
        }
        // Blocks that do not nest: take one stretch at a time in which none of them ends.
        let mut start = 0;
        while start < self.lens[dim] {
            let len = sizes()
                .map(|size| size - start % size)
                .fold(self.lens[dim] - start, usize::min);
            let mut stretch = self.clone();
            stretch.narrow(dim, start, len);
            stretch.for_each_unblocked(visit);
            start += len;
        }
    }

    /// Orders the dimensions as the output lies in memory, and merges those that every stream runs through.
    /// At least one is left.
    fn simplify(&mut self) {
        let mut order: ArrayVec<usize, MAX_DIMS> = (0..self.lens.len())
            .filter(|&dim| self.lens[dim] > 1)
            .collect();
        for &dim in &order {
            if self.output().strides[dim] < 0 {
                for stream in &mut self.streams {
                    stream.offset += stream.strides[dim] * (self.lens[dim] - 1) as isize;
                    stream.strides[dim] = -stream.strides[dim];
                }
            }
        }
        order.sort_unstable_by_key(|&dim| -self.output().strides[dim]);
        // Each merged dimension's length, and its innermost part, whose strides it takes.
        let mut merged = ArrayVec::<(usize, usize), MAX_DIMS>::new();
        for dim in order {
            let len = self.lens[dim];
            match merged.last_mut() {
                Some(last)
                    if self
                        .streams
                        .iter()
                        .all(|stream| stream.continues(last.1, dim, len)) =>
                {
                    *last = (last.0 * len, dim)
                }
                _ => merged.push((len, dim)),
            }
        }
        for stream in &mut self.streams {
            let old = core::mem::take(&mut stream.strides);
            stream
                .strides
                .iter_mut()
                .zip(&merged)
                .for_each(|(stride, &(_, dim))| *stride = old[dim]);
        }
        self.lens = merged.iter().map(|&(len, _)| len).collect();
        if self.lens.is_empty() {
            self.lens.push(1);
        }
    }
}
