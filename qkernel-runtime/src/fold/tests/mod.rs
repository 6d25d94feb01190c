//! Every back end against the definitions, written plainly.

mod finder;
mod folder;
mod samples;
