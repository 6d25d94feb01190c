//! Machine code: the optimised IR as calls to the runtime's op layer, on lanes of chosen widths.
//!
//! One step of a loop handles the same number of elements in every instruction, so a value in wider
//! lanes takes more registers.

mod convert;
mod dot;
mod float;
mod instruction;
mod integer;
mod listing;
mod lookup;
mod method;
mod order;
mod print;
mod resize;
mod schedule;
mod select;
mod selector;
mod shift;
mod widths;

#[cfg(test)]
pub use instruction::Rounded;
pub use instruction::{Gather, Instruction, Kind, Load, PerLane, Place, Value};
#[cfg(test)]
pub use method::FloatMethod;
pub use method::{Immediate, Method, Sign};
pub use order::{Statement, Task};
pub use schedule::Schedule;
pub use select::compile;
pub use selector::TooWide;
