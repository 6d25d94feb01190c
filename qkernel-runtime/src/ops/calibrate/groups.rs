//! Sorts a tensor's elements into the groups that share a param, and cuts the groups into tiles.

use arrayvec::ArrayVec;

use crate::tensor::Raw;
use crate::{Error, MAX_RANK};

/// The most groups in a tile. Their extremes are kept on the stack.
pub(super) const TILE: usize = 1024;

/// An offset or a stride, in elements, in each of `x`, the scale and the zero point.
pub(super) type Place = [isize; 3];
pub(super) const X: usize = 0;
pub(super) const SCALE: usize = 1;
pub(super) const ZERO_POINT: usize = 2;

#[derive(Clone, Copy)]
pub(super) struct Dim {
    pub(super) len: usize,
    /// That in `x` is not negative.
    pub(super) strides: Place,
}

/// The outermost first.
pub(super) type Dims = ArrayVec<Dim, MAX_RANK>;

/// Groups of equal shape.
#[derive(Clone)]
pub(super) struct Groups {
    pub(super) origin: Place,
    /// From one group to the next. There is at least one.
    pub(super) across: Dims,
    /// From one element of a group to the next. There is at least one, and it moves in `x` only.
    pub(super) within: Dims,
}

impl Groups {
    /// All of `x` as one group.
    pub(super) fn whole(x: &Raw) -> Self {
        Self::new(
            [0; 3],
            [],
            axes(x).map(|(len, stride)| (len, [stride, 0, 0])),
        )
    }

    /// The groups of `x` for params along an axis, perhaps in blocks, which have these strides along each axis of `x`.
    ///
    /// Short last blocks make a second set.
    pub(super) fn along(
        x: &Raw,
        (axis, block): (usize, Option<usize>),
        [scale, zero_point]: [[isize; MAX_RANK]; 2],
    ) -> [Option<Self>; 2] {
        let dims = || {
            axes(x)
                .enumerate()
                .map(|(own, (len, stride))| (len, [stride, scale[own], zero_point[own]]))
        };
        let others = || {
            dims()
                .enumerate()
                .filter(|&(own, _)| own != axis)
                .map(|(_, dim)| dim)
        };
        let (len, strides) = (
            x.shape()[axis],
            [x.strides()[axis], scale[axis], zero_point[axis]],
        );
        let Some(size) = block else {
            let within = others().map(|(len, strides)| (len, [strides[X], 0, 0]));
            return [Some(Self::new([0; 3], [(len, strides)], within)), None];
        };
        // The stride is only used, and only known to fit, if it leads to another block.
        let by_block = [
            if size < len {
                strides[X] * size as isize
            } else {
                0
            },
            strides[SCALE],
            strides[ZERO_POINT],
        ];
        let blocks = |first: usize, count: usize, size: usize| {
            (count > 0 && size > 0).then(|| {
                let origin = by_block.map(|stride| stride * first as isize);
                Self::new(
                    origin,
                    others().chain([(count, by_block)]),
                    [(size, [strides[X], 0, 0])],
                )
            })
        };
        [
            blocks(0, len / size, size),
            blocks(len / size, 1, len % size),
        ]
    }

    fn new(
        mut origin: Place,
        across: impl IntoIterator<Item = (usize, Place)>,
        within: impl IntoIterator<Item = (usize, Place)>,
    ) -> Self {
        // A repeated element adds nothing to its group.
        let within = within
            .into_iter()
            .filter(|&(len, strides)| len == 0 || strides[X] != 0);
        let (across, within) = (simplify(&mut origin, across), simplify(&mut origin, within));
        Self {
            origin,
            across,
            within,
        }
    }

    pub(super) fn count(&self) -> usize {
        product(&self.across)
    }

    pub(super) fn elements(&self) -> usize {
        self.count() * product(&self.within)
    }

    /// Visits sets of at most [`TILE`] groups that together make up these. There is at least one group.
    pub(super) fn for_each_tile(
        &self,
        visit: &mut dyn FnMut(&Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let cut = (0..self.across.len())
            .find(|&dim| product(&self.across[dim + 1..]) <= TILE)
            .unwrap_or(0);
        let (Dim { len, strides }, chunk) =
            (self.across[cut], TILE / product(&self.across[cut + 1..]));
        let mut tile = Self {
            across: self.across[cut..].iter().copied().collect(),
            ..self.clone()
        };
        for origin in places(self.origin, &self.across[..cut]) {
            for start in (0..len).step_by(chunk) {
                (tile.origin, tile.across[0].len) =
                    (advance(origin, strides, start), chunk.min(len - start));
                visit(&tile)?;
            }
        }
        Ok(())
    }
}

fn axes<'a>(x: &'a Raw) -> impl Iterator<Item = (usize, isize)> + 'a {
    x.shape().iter().copied().zip(x.strides().iter().copied())
}

pub(super) fn product(dims: &[Dim]) -> usize {
    dims.iter().map(|dim| dim.len).product()
}

pub(super) fn advance(place: Place, strides: Place, steps: usize) -> Place {
    core::array::from_fn(|operand| place[operand] + strides[operand] * steps as isize)
}

/// The place of each index of `dims`, in row-major order.
pub(super) fn places(origin: Place, dims: &[Dim]) -> impl Iterator<Item = Place> {
    (0..product(dims)).map(move |flat| {
        let step = |(place, rest), dim: &Dim| {
            (advance(place, dim.strides, rest % dim.len), rest / dim.len)
        };
        dims.iter().rev().fold((origin, flat), step).0
    })
}

/// Orders the dimensions as `x` lies in memory, and merges those that every operand runs through.
fn simplify(origin: &mut Place, dims: impl IntoIterator<Item = (usize, Place)>) -> Dims {
    let mut sorted = Dims::new();
    for (len, mut strides) in dims.into_iter().filter(|&(len, _)| len != 1) {
        if strides[X] < 0 {
            (*origin, strides) = (
                advance(*origin, strides, len - 1),
                strides.map(|stride| -stride),
            );
        }
        sorted.push(Dim { len, strides });
    }
    sorted.sort_unstable_by_key(|dim| -dim.strides[X]);
    let mut merged = Dims::new();
    for dim in sorted {
        let reach = dim
            .strides
            .map(|stride| stride.checked_mul(dim.len as isize));
        match merged.last_mut() {
            Some(outer) if outer.strides.map(Some) == reach => {
                *outer = Dim {
                    len: outer.len * dim.len,
                    ..dim
                }
            }
            _ => merged.push(dim),
        }
    }
    if merged.is_empty() {
        merged.push(Dim {
            len: 1,
            strides: [0; 3],
        });
    }
    merged
}
