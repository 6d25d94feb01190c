//! The named cases, by family.

#[cfg(feature = "blocks")]
mod blocks;
#[cfg(any(feature = "elementwise", feature = "rows"))]
mod dynamic;
#[cfg(feature = "elementwise")]
pub mod elementwise;
#[cfg(feature = "pixels")]
mod pixels;
#[cfg(feature = "rows")]
mod rows;

use crate::case::Named;

/// Cases of one kind.
pub struct Family {
    /// Its name in the peer harness, and that of its Cargo feature.
    pub name: &'static str,
    /// The cases that the peer harness has too, with the same shapes, params and ranges of data.
    pub compared: &'static [Named],
    /// The cases that the peer harness lacks.
    pub extra: &'static [Named],
}

/// The families that were built.
pub const FAMILIES: &[Family] = &[
    #[cfg(feature = "elementwise")]
    Family {
        name: "elementwise",
        compared: elementwise::COMPARED,
        extra: elementwise::EXTRA,
    },
    #[cfg(feature = "pixels")]
    Family {
        name: "pixels",
        compared: pixels::COMPARED,
        extra: pixels::EXTRA,
    },
    #[cfg(feature = "rows")]
    Family {
        name: "rows",
        compared: rows::COMPARED,
        extra: rows::EXTRA,
    },
    #[cfg(feature = "blocks")]
    Family {
        name: "blocks",
        compared: blocks::COMPARED,
        extra: &[],
    },
];
