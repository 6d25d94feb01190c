//! What generated code and the runtime agree on.
//!
//! One combination of a kernel is a [`routine`]: a table of ports, and the maps and folds that run
//! over them. A map is a [`program`], written by the macro, which reads and writes values through a
//! [`step`] or a [`position`] as its [`interface`] declares. [`loops`] wrap a program in rows and
//! columns, [`code`] lists those for each instruction set, and a [`frame`] is one call's work, which
//! may be of one of the usual [`kinds`], and lay a row out in some [`order`]. A light map also has a
//! [`permuted`] and a [`slim`] loop for short rows, and one whose terms are summed has a loop that
//! keeps their [`partials`].

mod blockwise;
pub(crate) mod code;
pub(crate) mod frame;
mod held;
pub(crate) mod interface;
pub(crate) mod kinds;
mod loops;
pub(crate) mod order;
pub(crate) mod partials;
pub(crate) mod parts;
pub(crate) mod permuted;
pub(crate) mod position;
pub(crate) mod program;
pub(crate) mod rounding;
pub(crate) mod routine;
pub(crate) mod rows;
pub(crate) mod scalar;
pub(crate) mod slim;
pub(crate) mod stand_in;
pub(crate) mod step;
pub(crate) mod tape;
