//! What one combination of a kernel does: its ports, and the passes over its elements.

use super::code::Code;
use super::interface::{Access, Link};
use crate::fold::{Finder, Folder, RangeFolder};

/// One combination and choice of policies. It names no dtype, so several may share it.
#[derive(Debug)]
pub struct Routine {
    /// What the operands supply, in their order. A quantised operand gives its codes, then its
    /// scale, then for integer codes its zero point.
    pub ports: &'static [Port],
    /// Its place among the kernel's routines.
    pub number: usize,
    /// What runs.
    pub body: Body,
}

/// One tensor or param of a call.
#[derive(Clone, Copy, Debug)]
pub struct Port {
    /// Its kind.
    pub role: Role,
    /// The position of its operand among the arguments, and then the results.
    pub operand: u8,
    /// The size of a value as maps see it.
    pub bytes: u8,
    /// The length of an array or a table, or 0 if it is neither.
    pub width: u32,
    /// Whether it is an `Input` of under 32 bits that is widened in a buffer, as a param is. That
    /// lets many combinations share one map.
    pub is_staged: bool,
}

/// The kind of a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A tensor that is read.
    Input,
    /// A `Param<T>`. Like a scale or a zero point, it reaches maps widened to 32 bits or more.
    Param,
    /// The scale of a quantised operand.
    Scale,
    /// The zero point of a quantised operand.
    ZeroPoint,
    /// A `Param<[T; N]>`. Its entries keep their width.
    Table,
    /// A result with a value for each element.
    Output,
    /// A result with a value for each group.
    Reduced,
    /// The number of the call's `round` policy. This and the next two come after the operands'
    /// ports, are widened as a `Param` is, and have the first result as their operand.
    Round,
    /// The least value that the call's `clamp` policy lets an integer result have.
    Min,
    /// The greatest.
    Max,
}

/// The work of a routine.
#[derive(Debug)]
pub enum Body {
    /// One map whose links are the ports, in order: the kernel uses no group.
    Elementwise(&'static Code),
    /// Passes over each group.
    Grouped(&'static Passes),
}

/// The work on a group.
///
/// A **term** is a value of each element that lives in a buffer of the runtime's, and a **total** a
/// value of each group that does.
#[derive(Debug)]
pub struct Passes {
    /// In order. Only the last stores to ports, and it has no folds or searches.
    pub passes: &'static [Pass],
    /// The bytes of each term, at most 512 in all. One that is no longer needed may be written
    /// again, but not by a map that reads it.
    pub terms: &'static [u8],
    /// The bytes of each total: up to 16, and at most 256 totals. Each is written once.
    pub totals: &'static [u8],
    /// The bytes of all the terms before each, and last of all of them.
    pub term_starts: &'static [u16],
    /// The same for the totals.
    pub total_starts: &'static [u16],
    /// The most elements that a group may have. The ranges of its values rest on that.
    pub longest_group: u64,
    /// Whether every reduction has a value for an empty group. Folds then give their identity.
    pub takes_empty_groups: bool,
    /// Bit `i` is set if a `Reduced` result depends on port `i` other than through a reduction, so
    /// that it must not vary inside a group.
    pub group_params: u128,
    /// Present if the last pass is one map over groups, which copies a total to a port as it is.
    pub delivered: Option<Delivered>,
    /// Bit `i` is set if a fold or a search reads port `i` where it lies.
    pub folded_ports: u128,
    /// Whether any map reads `Index`.
    pub has_index: bool,
    /// The most links that any map has.
    pub most_links: usize,
}

/// A total that is its result as it is. Where it can be kept there, the pass that would copy it is
/// left out.
#[derive(Clone, Copy, Debug)]
pub struct Delivered {
    /// The total.
    pub total: u16,
    /// The port of the result.
    pub port: u8,
}

/// One visit to all of a group's elements. Its parts run in the order of the fields.
#[derive(Debug)]
pub struct Pass {
    /// Maps whose elements are the groups. They `Load` totals, take `Length` and `group_params` as
    /// `Param`s, and `Store` totals or `Reduced` ports.
    pub groups: &'static [Map],
    /// Maps of earlier passes that write the terms which this one reads, directly or through each
    /// other. They run again only if a group is too long for its terms to be kept.
    pub again: &'static [Map],
    /// Maps over the elements. They `Load` inputs, terms and `Index`, take totals and `Length` as
    /// `Param`s, and `Store` terms or `Output` ports.
    pub elements: &'static [Map],
    /// Reductions to a total. A pass has at most 32 folds and searches.
    pub folds: &'static [Fold],
    /// Searches for an extreme that an earlier pass found.
    pub searches: &'static [Search],
}

/// A program, and what its links are tied to.
#[derive(Debug)]
pub struct Map {
    /// Its loops.
    pub code: &'static Code,
    /// One for each link.
    pub sources: &'static [Source],
}

/// What a link is tied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// All channels of a port.
    Port(u8),
    /// A term.
    Term(u16),
    /// A total.
    Total(u16),
    /// The element's position in its group, as a `u32`.
    Index,
    /// The group's length, as a `u64`.
    Length,
}

/// The values that a fold or a search reads, one for each element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// A channel of an `Input` port as it is stored, with no map between. Its dtype has whole
    /// bytes, and it is not staged.
    Channel {
        /// The port.
        port: u8,
        /// The channel, or 0 if it is no array.
        channel: u8,
    },
    /// A term.
    Term(u16),
}

/// A reduction of each group to a total.
#[derive(Debug)]
pub struct Fold {
    /// Its loops.
    pub folder: Folder,
    /// What is folded.
    pub terms: Values,
    /// The second operand of a product or a difference. For any other fold, the same as `terms`.
    pub factors: Values,
    /// The total that it writes.
    pub total: u16,
    /// Whether it shares a loop with another on long rows.
    pub pairing: Pairing,
}

/// A minimum and a maximum of the same terms need only one reading of them, and a sum of terms
/// that were just computed needs none.
#[derive(Clone, Copy, Debug)]
pub enum Pairing {
    /// The fold is not one of such a pair.
    Alone,
    /// It is the minimum. This loop gives the maximum too, which is this total.
    Minimum(RangeFolder, u16),
    /// It is the maximum.
    Maximum,
    /// It is the `f32` sum of the first result of the pass's map, which may have summing loops.
    Map,
}

/// A search of each group for the first position whose key equals an extreme.
#[derive(Debug)]
pub struct Search {
    /// Its loops.
    pub finder: Finder,
    /// What is compared.
    pub keys: Values,
    /// The total that holds the extreme. A NaN is found at position 0.
    pub extreme: u16,
    /// The total that gets the position, as a `u64`.
    pub position: u16,
    /// At most 8 values to take from that position, each with the total that gets it.
    pub picks: &'static [(Values, u16)],
}

impl Port {
    /// The length of an array or a table, and else 1.
    #[inline]
    pub(crate) fn channels(&self) -> usize {
        self.width.max(1) as usize
    }

    /// The link of a map that loads or stores it, if it is a tensor.
    #[inline]
    pub(crate) fn link(&self) -> Link {
        Link {
            access: match self.role {
                Role::Output => Access::Store,
                _ => Access::Load,
            },
            bytes: self.bytes,
            channels: self.width.max(1),
        }
    }

    /// The bytes of all of one element's channels.
    #[inline]
    pub(crate) fn element_bytes(&self) -> usize {
        self.channels() * usize::from(self.bytes)
    }

    /// The bytes of one element of all the tensors among `ports`.
    pub(crate) fn tensor_bytes(ports: &[Self]) -> usize {
        let tensors = ports.iter().filter(|port| port.role.is_tensor());
        tensors.map(Self::element_bytes).sum()
    }
}

impl Routine {
    /// The code of each map over the elements.
    pub(crate) fn codes(&self) -> impl Iterator<Item = &'static Code> + use<> {
        self.body.codes()
    }
}

impl Body {
    /// The code of each map over the elements.
    pub(crate) fn codes(&self) -> impl Iterator<Item = &'static Code> + use<> {
        let (only, passes) = match *self {
            Self::Elementwise(code) => (Some(code), &[][..]),
            Self::Grouped(passes) => (None, passes.passes),
        };
        let maps = passes.iter().flat_map(|pass| pass.elements);
        only.into_iter().chain(maps.map(|map| map.code))
    }
}

impl Map {
    /// Whether it writes a term.
    pub(crate) fn stores_terms(&self) -> bool {
        let mut links = self.sources.iter().zip(self.code.interface.links);
        links
            .any(|(source, link)| matches!(source, Source::Term(_)) && link.access == Access::Store)
    }
}

impl Role {
    /// Whether it has a value for each element.
    #[inline]
    pub(crate) const fn is_tensor(self) -> bool {
        matches!(self, Self::Input | Self::Output)
    }

    /// Whether the kernel writes it.
    #[inline]
    pub(crate) const fn is_result(self) -> bool {
        matches!(self, Self::Output | Self::Reduced)
    }
}

impl Passes {
    /// The bytes of one of each term.
    #[inline]
    pub(crate) fn term_bytes(&self) -> usize {
        self.term_starts[self.terms.len()].into()
    }

    /// The bytes of one of each total.
    #[inline]
    pub(crate) fn total_bytes(&self) -> usize {
        self.total_starts[self.totals.len()].into()
    }

    /// Every map, once.
    pub(crate) fn maps(&self) -> impl Iterator<Item = &'static Map> + use<> {
        let maps_of = |pass: &'static Pass| pass.groups.iter().chain(pass.elements);
        self.passes.iter().flat_map(maps_of)
    }
}
