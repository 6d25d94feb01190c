//! The memory that a program touches, and what it costs.

/// The most links that a program may have.
pub(crate) const MAX_LINKS: usize = 128;

/// What a program reads and writes, and the size of its step.
#[derive(Debug)]
pub struct Interface {
    /// Each place that it reads or writes, at most 128.
    pub links: &'static [Link],
    /// The values that the vector code takes from `Param` and `Table` links.
    pub slots: &'static [Slot],
    /// The bytes of each value that is computed from slots alone, ahead of the loop. At most 24.
    pub hoisted: &'static [u8],
    /// A step takes as many elements as a register has lanes of this many bytes. It is no more than
    /// the bytes of any link that the vector code stores, or loads other than by widening.
    pub unit: usize,
    /// Roughly the instructions that a step spends on as many elements as a register has bytes.
    pub cost: u32,
    /// The same for computing the hoisted values.
    pub hoisted_cost: u32,
    /// Roughly the instructions that the scalar reference spends on one element, with its loads and
    /// stores. The planner takes it in place of vector code where it is cheaper than buffers.
    pub scalar_cost: u32,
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

/// A channel of a `Param` link, or an entry of a `Table` link. It has the link's width.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// The link's position in the interface.
    pub link: u8,
    /// The channel or entry.
    pub channel: u32,
}

impl Link {
    /// Whether the vector code reaches it only through `load_channels` or `store_channels`, and so
    /// takes it interleaved as well as in planes.
    #[inline(always)]
    pub(crate) const fn interleaves(self) -> bool {
        matches!(self.access, Access::Load | Access::Store) && matches!(self.channels, 2..=4)
    }

    /// The bytes of all of one element's channels.
    #[inline(always)]
    pub(crate) const fn element_bytes(self) -> usize {
        self.bytes as usize * self.channels as usize
    }
}

impl Interface {
    /// The bytes of the widest hoisted value, for which each has room in a buffer.
    #[inline]
    pub(crate) fn widest_hoisted(&self) -> usize {
        self.hoisted.iter().copied().max().unwrap_or(0).into()
    }

    /// The stream that comes after `skipped` others, with its position. A stream is a link of few
    /// channels that is loaded or stored.
    pub(crate) const fn stream(&self, mut skipped: usize) -> Option<(usize, Link)> {
        let mut index = 0;
        while index < self.links.len() {
            let link = self.links[index];
            if matches!(link.access, Access::Load | Access::Store) && link.channels <= 4 {
                if skipped == 0 {
                    return Some((index, link));
                }
                skipped -= 1;
            }
            index += 1;
        }
        None
    }

    /// The bytes that one element loads and stores.
    #[inline]
    pub(crate) fn streamed_bytes(&self) -> usize {
        let is_streamed = |link: &&Link| matches!(link.access, Access::Load | Access::Store);
        let streamed = self.links.iter().filter(is_streamed);
        streamed.map(|link| link.element_bytes()).sum()
    }

    /// The first link that is stored.
    #[inline]
    pub(crate) fn first_store(&self) -> usize {
        let is_stored = |link: &Link| link.access == Access::Store;
        self.links.iter().position(is_stored).unwrap_or(0)
    }

    /// Whether any link is used in this way.
    pub(crate) const fn has(&self, access: Access) -> bool {
        let mut index = 0;
        while index < self.links.len() {
            if self.links[index].access as u8 == access as u8 {
                return true;
            }
            index += 1;
        }
        false
    }
}
