//! Accuracy, special values and the same bits everywhere, for every function.

mod accuracy;
mod estimates;
mod functions;
mod inputs;
mod same_bits;
mod special;
mod sweep;
