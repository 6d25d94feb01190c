//! Layouts in, a strategy out. All of it is safe code that touches no element of a tensor.
//!
//! `bind` checks a call's operands and lines them up as the tracks of one `space`, which `regions`
//! cuts where blocks are ragged. `map` then plans how a program covers a space, from each link's
//! `feed`, a `cost` for each way, and a `tiling`; a `shortcut` may stand in for the loop, and
//! a `permuted` or a `slim` loop for the scalar one. `groups` plans the passes of a kernel that
//! reduces. `pieces` shares either among threads. The `width` of a loop, the `order` of its steps, and
//! its `streaming` and `weaving` depend on where the operands lie. A call that is a `sheet` of rows and
//! columns skips most of that: it needs only each `walk`, and a `direct` choice of loops.

mod axes;
pub(crate) mod bind;
pub(crate) mod cost;
pub(crate) mod direct;
pub(crate) mod feed;
pub(crate) mod groups;
pub(crate) mod load;
pub(crate) mod map;
pub(crate) mod order;
pub(crate) mod permuted;
pub(crate) mod pieces;
pub(crate) mod policy;
pub(crate) mod regions;
pub(crate) mod sheet;
pub(crate) mod shortcut;
pub(crate) mod slim;
pub(crate) mod space;
pub(crate) mod streaming;
pub(crate) mod tiling;
pub(crate) mod track;
pub(crate) mod weaving;
pub(crate) mod width;
