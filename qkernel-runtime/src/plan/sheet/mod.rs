//! Calls whose operands all lie as layers of rows and columns.
//!
//! Binding a space and weighing the ways to cover it takes as long as a light map of 64 KiB does.
//! Most calls need none of it: one `walk` over each operand's axes gives its strip, and a loop that
//! fits a row is good enough. Whatever does not fit, or is wrong, is left to the general way, which
//! also words the error.

mod binder;
mod choice;
mod outline;
mod walk;

pub(crate) use self::binder::{Binder, Places};
pub(crate) use self::choice::Choice;
pub(crate) use self::outline::{Extent, FEW_ELEMENTS, MOST_PORTS, Reach, Sheet};
