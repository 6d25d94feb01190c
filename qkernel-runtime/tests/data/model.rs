//! A plain model of a view: a shape, and a function from an index to a position in the buffer.

use std::rc::Rc;

/// A seeded linear congruential generator.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        ((u128::from(self.0) * limit as u128) >> 64) as usize
    }

    /// Mostly below `limit`, and now and then next to a power of two that could overflow.
    pub fn size(&mut self, limit: usize) -> usize {
        if self.below(12) > 0 {
            return self.below(limit);
        }
        let shift = [0, 1, 1, 2, 3, usize::BITS / 2][self.below(6)];
        (usize::MAX >> shift)
            .wrapping_add(self.below(3))
            .wrapping_sub(1)
    }

    pub fn signed(&mut self, limit: usize) -> isize {
        let magnitude = self.size(limit) as isize;
        if self.below(2) == 0 {
            magnitude
        } else {
            magnitude.wrapping_neg()
        }
    }

    pub fn list<T>(&mut self, len: usize, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..len).map(|_| item(self)).collect()
    }
}

/// The number of elements, if a view may have this shape.
pub fn count(shape: &[usize]) -> Option<usize> {
    let non_zero = shape
        .iter()
        .filter(|&&len| len != 0)
        .fold(1_u128, |count, &len| count.saturating_mul(len as u128));
    (shape.len() <= 8 && non_zero <= isize::MAX as u128).then(|| shape.iter().product())
}

/// The index of the `number`th element in row-major order.
pub fn unravel(shape: &[usize], number: usize) -> Vec<usize> {
    (0..shape.len())
        .map(|axis| number / shape[axis + 1..].iter().product::<usize>() % shape[axis])
        .collect()
}

type Position = dyn Fn(&[usize]) -> i128;

/// Each operation gives `None` where a view's should give an error.
#[derive(Clone)]
pub struct Model {
    pub shape: Vec<usize>,
    pub position: Rc<Position>,
}

impl Model {
    pub fn strided(
        shape: &[usize],
        strides: &[isize],
        offset: usize,
        buffer_len: usize,
    ) -> Option<Self> {
        let count = count(shape).filter(|_| strides.len() == shape.len())?;
        let strides = strides.to_vec();
        let position = move |index: &[usize]| {
            index
                .iter()
                .zip(&strides)
                .fold(offset as i128, |sum, (&i, &stride)| {
                    sum + i as i128 * stride as i128
                })
        };
        let corner_is_inside = |corner: usize| {
            let index = shape
                .iter()
                .enumerate()
                .map(|(axis, len)| (corner >> axis & 1) * (len - 1));
            (0..buffer_len as i128).contains(&position(&index.collect::<Vec<_>>()))
        };
        let inside = count == 0 || (0..1 << shape.len()).all(corner_is_inside);
        inside.then(|| Self {
            shape: shape.to_vec(),
            position: Rc::new(position),
        })
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Every element's position, in row-major order.
    pub fn positions(&self) -> Vec<i128> {
        (0..self.len())
            .map(|number| (self.position)(&unravel(&self.shape, number)))
            .collect()
    }

    /// Whether some strides give these positions.
    pub fn has_strides(&self) -> bool {
        let positions = self.positions();
        let stride = |axis: usize| {
            positions[self.shape[axis + 1..].iter().product::<usize>()] - positions[0]
        };
        positions.iter().enumerate().all(|(number, &position)| {
            let moves = unravel(&self.shape, number)
                .into_iter()
                .enumerate()
                .filter(|&(_, i)| i > 0);
            position
                == positions[0]
                    + moves
                        .map(|(axis, i)| i as i128 * stride(axis))
                        .sum::<i128>()
        })
    }

    fn axis(&self, axis: isize) -> Option<usize> {
        let rank = self.shape.len() as isize;
        (-rank..rank)
            .contains(&axis)
            .then(|| axis.rem_euclid(rank) as usize)
    }

    fn remap(
        &self,
        shape: Vec<usize>,
        old_index: impl Fn(&[usize]) -> Vec<usize> + 'static,
    ) -> Self {
        let position = self.position.clone();
        Self {
            shape,
            position: Rc::new(move |index| position(&old_index(index))),
        }
    }

    fn remap_axis(&self, axis: usize, len: usize, old: impl Fn(usize) -> usize + 'static) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] = len;
        self.remap(shape, move |index| {
            [&index[..axis], &[old(index[axis])], &index[axis + 1..]].concat()
        })
    }

    pub fn slice(&self, axis: isize, start: usize, end: usize) -> Option<Self> {
        let axis = self
            .axis(axis)
            .filter(|&axis| start <= end && end <= self.shape[axis])?;
        Some(self.remap_axis(axis, end - start, move |i| start + i))
    }

    pub fn step(&self, axis: isize, step: isize) -> Option<Self> {
        let axis = self.axis(axis).filter(|_| step != 0)?;
        let (len, distance) = (self.shape[axis], step.unsigned_abs());
        let old = move |i| {
            if step > 0 {
                i * distance
            } else {
                len - 1 - i * distance
            }
        };
        Some(self.remap_axis(axis, (0..len).step_by(distance).len(), old))
    }

    pub fn index_axis(&self, axis: isize, at: usize) -> Option<Self> {
        let axis = self.axis(axis).filter(|&axis| at < self.shape[axis])?;
        let shape = [&self.shape[..axis], &self.shape[axis + 1..]].concat();
        Some(self.remap(shape, move |index| {
            [&index[..axis], &[at], &index[axis..]].concat()
        }))
    }

    pub fn transpose(&self, a: isize, b: isize) -> Option<Self> {
        let mut axes: Vec<isize> = (0..self.shape.len() as isize).collect();
        axes.swap(self.axis(a)?, self.axis(b)?);
        self.permute(&axes)
    }

    pub fn permute(&self, axes: &[isize]) -> Option<Self> {
        let axes: Vec<usize> = axes
            .iter()
            .map(|&axis| self.axis(axis))
            .collect::<Option<_>>()?;
        let new_place = |old| axes.iter().position(|&axis| axis == old);
        let places: Vec<usize> = (0..self.shape.len())
            .map(new_place)
            .collect::<Option<_>>()?;
        let shape = axes.iter().map(|&axis| self.shape[axis]).collect();
        (axes.len() == places.len()).then(|| {
            self.remap(shape, move |index| {
                places.iter().map(|&p| index[p]).collect()
            })
        })
    }

    /// Succeeds even where a view would need a copy.
    pub fn reshape(&self, shape: &[usize]) -> Option<Self> {
        let (old, new) = (self.shape.clone(), shape.to_vec());
        let ravel = move |index: &[usize]| {
            index
                .iter()
                .zip(&new)
                .fold(0, |number, (i, len)| number * len + i)
        };
        (count(shape)? == self.len())
            .then(|| self.remap(shape.to_vec(), move |index| unravel(&old, ravel(index))))
    }

    pub fn broadcast(&self, shape: &[usize]) -> Option<Self> {
        let (old, added) = (
            self.shape.clone(),
            count(shape).and(shape.len().checked_sub(self.shape.len()))?,
        );
        let fits = old
            .iter()
            .zip(&shape[added..])
            .all(|(&old, &new)| old == new || old == 1);
        let old_index = move |index: &[usize]| {
            index[added..]
                .iter()
                .zip(&old)
                .map(|(i, len)| i % len)
                .collect()
        };
        fits.then(|| self.remap(shape.to_vec(), old_index))
    }
}
