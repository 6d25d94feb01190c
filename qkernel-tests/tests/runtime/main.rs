//! The planner and the executor, through a few small user kernels.

#![cfg_attr(target_family = "wasm", allow(dead_code, reason = "it has no threads"))]

mod allocations;
#[path = "../common/allocator.rs"]
mod allocator;
mod arrays;
mod channels;
mod errors;
mod examples;
mod executors;
mod extremes;
mod grid;
mod groups;
mod instruction_sets;
mod kernels;
mod layers;
mod lines;
mod memory;
mod model;
mod orders;
mod random_calls;
mod regions;
mod scenario;
mod sharing;
mod short_rows;
mod shortcuts;
mod shuffles;
#[path = "../common/stack.rs"]
mod stack;
mod streamed_rows;
#[path = "../common/sum.rs"]
mod sum;
mod summing_maps;
mod threads;
mod typed;
