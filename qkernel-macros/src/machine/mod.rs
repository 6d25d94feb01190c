//! Machine code: the optimised IR as calls to the runtime's op layer, on lanes of chosen widths.
//!
//! One step of a loop handles the same number of elements in every instruction, so a value in wider
//! lanes takes more registers.

mod convert;
mod float;
mod hoist;
mod instruction;
mod integer;
mod listing;
mod lookup;
mod method;
mod print;
mod resize;
mod select;
mod selector;
mod shift;
mod widths;

pub use hoist::{Schedule, schedule};
#[cfg(test)]
pub use instruction::Load;
pub use instruction::{Instruction, Kind, PerLane, Value};
#[cfg(test)]
pub use method::{FloatMethod, Method, Sign};
pub use select::select;
pub use selector::TooWide;
