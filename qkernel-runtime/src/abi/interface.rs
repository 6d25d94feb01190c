//! The memory that a program touches, and what it costs.

use super::frame::Strip;

/// The most links that a program may have.
pub(crate) const MAX_LINKS: usize = 128;

/// How many inputs are fetched ahead. The CPU follows any others well enough.
pub(crate) const STREAMS: usize = 4;

/// What a program reads and writes, and the size of its step.
#[derive(Debug)]
pub struct Interface {
    /// Each place that it reads or writes, at most 128.
    pub links: &'static [Link],
    /// The bytes of each value that is computed from params alone, ahead of the loop. At most 24.
    pub hoisted: &'static [u8],
    /// A step takes as many elements as a register has lanes of this many bytes. A value in
    /// narrower lanes fills only the low end of a register.
    pub unit: usize,
    /// The length that rows are expected to have if that is short, and else 0.
    pub short_row: usize,
    /// Roughly the instructions that a step spends on as many elements as a register has bytes.
    pub cost: u32,
    /// The same for computing the hoisted values.
    pub hoisted_cost: u32,
    /// Roughly the instructions that the scalar reference spends on one element, with its loads and
    /// stores. The planner takes it in place of vector code where it is cheaper than buffers.
    pub scalar_cost: u32,
    /// Whether every `Load` and `Store` link interleaves as many channels, and each channel of a
    /// result is one formula of that same channel of the inputs.
    pub treats_channels_alike: bool,
    /// If the program only moves bytes from its one `Load` link to its one `Store` link, the source
    /// of each byte of an element. Both links' elements then have at most 16. Else empty.
    pub moves: &'static [Moved],
    /// The link that gains most by keeping its accesses within cache lines.
    pub heaviest: usize,
    /// The first link that is stored.
    pub first_store: usize,
    /// The bytes that one element loads and stores.
    pub streamed_bytes: usize,
    /// Whether a table, an estimate or a shuffle could stand in for the program.
    pub has_shortcut: bool,
    /// Whether there is vector code for 128, 256 and 512 bits.
    pub widths: [bool; 3],
}

/// One place that a program reads or writes.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// How it is used.
    pub access: Access,
    /// The size of one value. A packed dtype comes as a byte each, extended by its sign.
    pub bytes: u8,
    /// The length of an array or a table, and else 1.
    pub channels: u32,
}

/// How a program uses a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It loads a value for each element.
    Load,
    /// It takes values that are usually the same along a row, through slots.
    Param,
    /// It takes entries of one array, through slots or by computed indices.
    Table,
    /// It stores every channel for each element.
    Store,
}

/// Where a byte of a result comes from.
#[derive(Clone, Copy, Debug)]
pub enum Moved {
    /// This byte of the same element of the input.
    From(u8),
    /// It is always this.
    Constant(u8),
}

/// An input that is fetched ahead when it is large.
#[derive(Clone, Copy)]
pub(crate) struct Stream {
    pub(crate) link: usize,
    /// Of one element.
    pub(crate) bytes: usize,
}

impl Link {
    /// Whether vector code can split and merge so many interleaved channels.
    #[inline(always)]
    pub(crate) const fn shuffles(channels: usize) -> bool {
        matches!(channels, 2..=4 | 6)
    }

    /// Whether the vector code reaches it only through `load_channels` or `store_channels`, and so
    /// takes it interleaved as well as in planes.
    #[inline(always)]
    pub(crate) const fn interleaves(self) -> bool {
        matches!(self.access, Access::Load | Access::Store)
            && Self::shuffles(self.channels as usize)
    }

    /// The bytes between columns that are adjacent, and interleaved if the link interleaves.
    #[inline(always)]
    pub(crate) const fn dense_bytes(self) -> usize {
        match self.interleaves() {
            true => self.element_bytes(),
            false => self.bytes as usize,
        }
    }

    /// The bytes of all of one element's channels.
    #[inline(always)]
    pub(crate) const fn element_bytes(self) -> usize {
        self.bytes as usize * self.channels as usize
    }
}

impl Interface {
    /// Whether any of its params differs from row to row of `strips`.
    #[inline]
    pub(crate) fn params_move(&self, strips: &[Strip]) -> bool {
        let mut links = self.links.iter().zip(strips);
        links.any(|(link, strip)| link.access == Access::Param && strip.row != 0)
    }

    /// Whether a row's hoisted values take longer to compute than to fetch from a buffer.
    /// `is_gathered` tells the params whose rows' values would have to be brought together first.
    #[inline]
    pub(crate) fn gains_by_preparing(&self, is_gathered: impl Fn(usize) -> bool) -> bool {
        // A value that is moved costs an instruction or two a row, of which a quarter of the cost counts.
        let mut moved = self.hoisted.len();
        for (index, link) in self.links.iter().enumerate() {
            if link.access == Access::Param && is_gathered(index) {
                moved += link.channels as usize;
            }
        }
        self.hoisted_cost as usize > 8 * moved
    }

    /// The bytes of the widest hoisted value, for which each has room in a buffer.
    #[inline]
    pub(crate) fn widest_hoisted(&self) -> usize {
        self.hoisted.iter().copied().max().unwrap_or(0).into()
    }

    /// As `unit`, for `prepare`. Most hoisted values then take one register, which keeps it short.
    pub(crate) const fn prepare_unit(&self) -> usize {
        if self.unit > 4 { self.unit } else { 4 }
    }

    /// The first links of few channels that are loaded. Any others have no bytes.
    pub(crate) const fn streams(&self) -> [Stream; STREAMS] {
        let none = Stream { link: 0, bytes: 0 };
        let mut streams = [none; STREAMS];
        let mut found = 0;
        let mut index = 0;
        while index < self.links.len() && found < STREAMS {
            let link = self.links[index];
            if matches!(link.access, Access::Load) && (link.channels == 1 || link.interleaves()) {
                streams[found] = Stream {
                    link: index,
                    bytes: link.element_bytes(),
                };
                found += 1;
            }
            index += 1;
        }
        streams
    }

    /// The bytes of a link's values if it is a loaded one of one channel, and else 0.
    pub(crate) const fn plain_input_bytes(&self, index: usize) -> usize {
        if index >= self.links.len() {
            return 0;
        }
        match self.links[index] {
            Link {
                access: Access::Load,
                bytes,
                channels: 1,
            } => bytes as usize,
            _ => 0,
        }
    }

    /// Whether only one link is stored.
    #[inline]
    pub(crate) fn has_one_store(&self) -> bool {
        let mut later = self.links[self.first_store + 1..].iter();
        later.all(|link| link.access != Access::Store)
    }

    /// Whether any link interleaves.
    pub(crate) const fn interleaves(&self) -> bool {
        let mut index = 0;
        while index < self.links.len() && !self.links[index].interleaves() {
            index += 1;
        }
        index < self.links.len()
    }

    /// The first link that is used in this way.
    #[inline]
    pub(crate) const fn first(&self, access: Access) -> Option<usize> {
        let mut index = 0;
        while index < self.links.len() {
            if self.links[index].access as u8 == access as u8 {
                return Some(index);
            }
            index += 1;
        }
        None
    }
}
