//! The shuffling kernels by size of element, so that a program links only those for its dtypes.
//!
//! Without its kernel a move is slower, but right.

use super::channels::Channels;
use super::transpose::Tiles;

/// The kernels for elements of one size.
#[derive(Debug)]
struct ForSize {
    channels: Channels,
    /// Those that no wider element needs, for units of one element and of three.
    narrow_tiles: [&'static [Tiles]; 2],
}

/// As statics they are compiled in this crate, and not in each that names them.
static FOR_1: ForSize = ForSize {
    channels: Channels::of::<1>(),
    narrow_tiles: Tiles::FOR_BYTES,
};
static FOR_2: ForSize = ForSize {
    channels: Channels::of::<2>(),
    narrow_tiles: Tiles::FOR_HALVES,
};
static FOR_4: ForSize = ForSize {
    channels: Channels::of::<4>(),
    narrow_tiles: [&[], &[]],
};
static FOR_8: ForSize = ForSize {
    channels: Channels::of::<8>(),
    narrow_tiles: [&[], &[]],
};

/// The kernels for elements of 1, 2, 4 and 8 bytes, or for some of those.
#[derive(Debug)]
pub(super) struct Kit([Option<&'static ForSize>; 4]);

impl Kit {
    pub(super) const WHOLE: Self = Self::new(1 | 2 | 4 | 8);

    /// `sizes` is the union of the elements' bytes, each a power of two.
    #[inline]
    pub(super) const fn new(sizes: usize) -> Self {
        let mut kit = [Some(&FOR_1), Some(&FOR_2), Some(&FOR_4), Some(&FOR_8)];
        let mut index = 0;
        while index < kit.len() {
            if sizes >> index & 1 == 0 {
                kit[index] = None;
            }
            index += 1;
        }
        Self(kit)
    }

    #[inline]
    fn for_size(&self, bytes: usize) -> Option<&'static ForSize> {
        let kernels = self.0.get(bytes.trailing_zeros() as usize)?;
        kernels.filter(|_| bytes.is_power_of_two())
    }

    #[inline]
    pub(super) fn channels(&self, unit: usize) -> Option<&'static Channels> {
        self.for_size(unit).map(|kernels| &kernels.channels)
    }

    /// The tiles for a unit that is not whole words.
    #[inline]
    pub(super) fn narrow_tiles(&self, unit: usize) -> &'static [Tiles] {
        let (bytes, index) = match unit {
            3 | 6 => (unit / 3, 1),
            _ => (unit, 0),
        };
        let kernels = self.for_size(bytes);
        kernels.map_or(&[], |kernels| kernels.narrow_tiles[index])
    }
}
