//! Runs plans: pointers, buffers and threads. Only `sheet` is generic, so the rest is compiled once.
//!
//! `sheet` takes a call whose operands lie as rows and columns `direct` to a loop. For the rest,
//! `call` binds the operands and shares the `job` among threads. Slices are then one `flat` row, and
//! any other `map` is run tile by tile: `buffer` carries what a loop cannot use in place, `siblings`
//! together, and `runner` calls the loop, or the `table`, `line`, `estimate`, `shuffle` or `permuted`
//! loop that stands in for it, on each `part`. `grouped` runs the passes of a kernel that reduces,
//! each of whose maps is such a map. All working memory is `scratch`.

mod buffer;
pub(crate) mod call;
mod direct;
mod estimate;
mod flat;
mod grouped;
mod job;
mod line;
mod map;
mod part;
mod permuted;
mod runner;
mod scratch;
pub(crate) mod sheet;
pub(crate) mod shuffle;
mod siblings;
pub(crate) mod table;
