//! A rough count of the cycles that a way to run a map takes. It only has to rank the ways.
//!
//! Every program links this, so what has many callers is kept out of line.

use super::feed::{Feed, Params, Rows};
use super::space::Space;
use super::tiling::transposes_along;
use super::track::Track;
use crate::abi::code::{Code, Loops};
use crate::abi::interface::{Access, Interface, Link};
use crate::abi::slim::Slim;
use crate::isa::Isa;
use crate::isa::cpu::{self, Family};
use crate::moves;
use crate::simd::{BLOCK, CACHE_LINE, HAS_256};

/// Calls that move more bytes than this have their inputs in no core's own cache.
pub(crate) const PREFETCHING_FROM_BYTES: usize = 5 << 18;

/// Starting and ending a row of this length is a small share of its time.
pub(super) const LONG_ROW: usize = 256;

/// Instructions of 512 bits have two ports, narrower ones three, and scalar ones four.
const WIDEST_INSTRUCTION: f32 = 0.5;
const VECTOR_INSTRUCTION: f32 = 0.36;
const SCALAR_INSTRUCTION: f32 = 0.33;
/// Zen 5 takes this share of those cycles, with its four ports of 512 bits. Its copies gain little.
const ZEN_5_PACE: f32 = 0.6;
/// The second-level cache moves no more, however wide the loop.
const BYTES_STREAMED_A_CYCLE: f32 = 80.0;
/// Starting a row of a loop, for each link.
const ROW: f32 = 0.7;
/// The same for x86's loops of 128 bits, on any CPU. They have no copies for the usual kinds of frame.
const GENERAL_ROW: f32 = 1.4;
/// The same for all links of a slim loop.
const SLIM_ROW: f32 = 1.5;
/// A register's store that straddles two cache lines, besides the store itself.
const SPLIT_STORE: f32 = 1.0;
/// Starting a copy to or from a buffer.
const COPY: f32 = 60.0;
/// The same in a later tile, which is cut short for it.
pub(super) const REFILL: f32 = 200.0;
/// Copying a run of adjacent or repeated values, besides its bytes.
const RUN: f32 = 1.5;
/// What it adds if the run ends with a second, overlapping store.
const RAGGED_RUN: f32 = 0.8;
/// With the setup of the tiles that a buffer's bytes make more numerous.
const BYTES_COPIED_A_CYCLE: f32 = 16.0;
/// Moving a byte by shuffles, which one port does.
const SHUFFLED_BYTE: f32 = 0.1;
/// Moving an element alone, which is bound by the store port.
const ELEMENT_ALONE: f32 = 1.2;
/// Scalar code's access to a transposed operand, each of which is to another cache line.
const FAR_ELEMENT: f32 = 0.5;

/// SSE4 emulates fused multiply-adds and `f16`. A cheap program has none of the first and few of
/// the second; a costly one is likely to be mostly those.
const MOST_WITHOUT_EMULATION: u32 = 48;
const EMULATION: f32 = 5.0;

/// With at most so many instructions for each register that it moves, a loop waits for the caches.
const WAITING: usize = 2;
/// With so many instructions for each register that it moves, a loop leaves the caches idle.
const HEAVY: usize = 6;

/// Whether a loop has at `most` so many instructions for each register that it moves.
#[inline]
pub(super) fn is_within(interface: &Interface, most: usize) -> bool {
    interface.cost as usize <= most * interface.streamed_bytes
}

/// Whether a program is so light that its loop waits for the second-level cache.
#[inline]
pub(super) fn waits_for_caches(interface: &Interface) -> bool {
    is_within(interface, WAITING)
}

/// Whether a program has the time to fetch inputs from the second-level cache for a later one.
#[inline]
pub(crate) fn is_heavy(interface: &Interface) -> bool {
    interface.cost as usize >= HEAVY * interface.streamed_bytes
}

/// Whether the loop is likely to spend most of its time on emulated instructions.
#[inline]
pub(super) fn emulates(interface: &Interface, loops: &Loops) -> bool {
    loops.isa == Isa::Sse4 && interface.cost > MOST_WITHOUT_EMULATION
}

/// The cycles that an element takes in whole steps of a loop.
#[inline(never)]
pub(super) fn per_element(interface: &Interface, loops: &Loops) -> f32 {
    computing(interface, loops).max(waiting(interface))
}

/// Those that its instructions take.
#[inline(never)]
fn computing(interface: &Interface, loops: &Loops) -> f32 {
    if loops.isa == Isa::Scalar {
        return scalar(interface);
    }
    let register_bytes = (loops.isa.vector_bits() / 8) as f32;
    let instructions = interface.cost as f32 + 2.0 * interface.links.len() as f32;
    let slowdown = if emulates(interface, loops) {
        EMULATION
    } else {
        1.0
    };
    instructions * slowdown * per_instruction(loops) / register_bytes
}

/// Those that its bytes take, at the same time.
#[inline]
fn waiting(interface: &Interface) -> f32 {
    interface.streamed_bytes as f32 / BYTES_STREAMED_A_CYCLE
}

/// The cycles that an element takes in scalar code.
#[inline]
pub(super) fn scalar(interface: &Interface) -> f32 {
    interface.scalar_cost as f32 * SCALAR_INSTRUCTION
}

#[inline]
fn per_instruction(loops: &Loops) -> f32 {
    let cycles = match loops.isa {
        Isa::Avx512 => WIDEST_INSTRUCTION,
        _ => VECTOR_INSTRUCTION,
    };
    cycles * pace()
}

#[inline]
fn pace() -> f32 {
    match cpu::family() {
        Family::Zen5 => ZEN_5_PACE,
        _ => 1.0,
    }
}

/// The cycles that a loop takes for a row, whose last step overlaps the one before.
#[inline(never)]
pub(super) fn row(interface: &Interface, loops: &Loops, columns: usize) -> f32 {
    let stepped = (columns + loops.step - 1) & !(loops.step - 1);
    let start = match loops.isa.vector_bits() {
        128 if HAS_256 => GENERAL_ROW,
        _ => ROW * pace(),
    };
    let starting = start * interface.links.len() as f32;
    let working = starting + stepped as f32 * computing(interface, loops);
    let mut cycles = working.max(stepped as f32 * waiting(interface));
    let bytes = usize::from(interface.links[interface.first_store].bytes);
    let register_bytes = loops.step * interface.unit;
    if loops.step > 1 && (columns * bytes) & (register_bytes - 1) != 0 {
        cycles += SPLIT_STORE * (stepped * bytes / CACHE_LINE) as f32;
    }
    cycles
}

/// The same for the slim loop beside `loops`. A part of a register takes as long as a whole one.
pub(super) fn slim_row(interface: &Interface, loops: &Loops, slim: &Slim, columns: usize) -> f32 {
    let stepped = (columns + slim.step - 1) & !(slim.step - 1);
    let padded = stepped * BLOCK.div_ceil(slim.bytes);
    SLIM_ROW + padded as f32 * per_element(interface, loops)
}

/// The same where no steps may overlap, so that ever narrower loops end the row.
pub(super) fn row_in_whole_steps(code: &Code, widest: &Loops, columns: usize) -> f32 {
    let mut cycles = 0.0;
    let mut left = columns;
    for loops in code.loops_within(widest.isa.vector_bits()) {
        let whole = left & !(loops.step - 1);
        if whole > 0 {
            cycles += row(&code.interface, loops, whole);
        }
        left -= whole;
    }
    cycles
}

/// What it adds to a row, if its last step is stored in a buffer and copied from there.
pub(super) fn tail_aside(interface: &Interface, loops: &Loops) -> f32 {
    let bytes = loops.step * interface.links[interface.first_store].element_bytes();
    row(interface, loops, 0) + run(bytes)
}

/// The cycles that copying so many adjacent or repeated bytes takes.
#[inline]
pub(super) fn run(bytes: usize) -> f32 {
    RUN + bytes as f32 / BYTES_COPIED_A_CYCLE
}

/// The cycles that all of a space takes besides its [rows](row): in buffers, and on its params.
#[inline]
pub(super) fn feeding(
    space: &Space,
    interface: &Interface,
    loops: &Loops,
    rows: &Rows,
    feeds: &[Feed],
) -> f32 {
    let elements = space.elements() as f32;
    let row_count = elements / rows.len as f32;
    let stepped = (rows.len + rows.step - 1) & !(rows.step - 1);
    let mut per_row = 0.0;
    let register_bytes = (rows.step * interface.unit) as f32;
    let mut cycles = 0.0;
    let mut params_vary = false;
    for ((track, &link), &feed) in space.tracks.iter().zip(interface.links).zip(feeds) {
        let is_param = link.access == Access::Param;
        let moves = track.strides[rows.dim] != 0;
        params_vary |= is_param && moves;
        if feed == Feed::Direct {
            if rows.step == 1 && is_far(space, track) {
                cycles += FAR_ELEMENT * elements;
            }
            continue;
        }
        let mut filling = buffering(space, track, link, rows, feed);
        if is_param && feed == Feed::Columns {
            // A uniform loop would have held it in a register.
            let loads = (stepped * usize::from(link.bytes)) as f32 / register_bytes;
            filling += loads * per_instruction(loops);
        }
        if moves {
            cycles += COPY;
            per_row += filling;
        } else {
            // It is filled again wherever the track moves on.
            let outer = rows.joined..space.rank;
            let moving = outer.filter(|&dim| track.strides[dim] != 0);
            let refills = moving.map(|dim| space.lens[dim]).product::<usize>() - 1;
            cycles += COPY + refills as f32 * (REFILL + filling);
        }
    }
    if params_vary && rows.step > 1 {
        let vectorised = interface.hoisted_cost as f32 * per_instruction(loops);
        per_row += match rows.params {
            // Most hoisted values are 32 bits wide.
            Params::Uniform => vectorised / 4.0,
            Params::Prepared => vectorised / register_bytes + interface.hoisted.len() as f32,
            Params::Varying => {
                // Each hoisted value is loaded, stored and loaded again, in steps of 32-bit lanes.
                let moving = 16.0 * interface.hoisted.len() as f32 * per_instruction(loops);
                (vectorised + moving) / register_bytes * stepped as f32
            }
        };
    }
    cycles + per_row * row_count
}

fn is_transposed(space: &Space, track: &Track) -> bool {
    (1..space.rank).any(|dim| transposes_along(track, dim))
}

/// Whether a track is transposed, and has at most two of a row's elements in a cache line.
fn is_far(space: &Space, track: &Track) -> bool {
    let distance = track.strides[0]
        .unsigned_abs()
        .saturating_mul(track.bytes());
    distance >= CACHE_LINE / 2 && is_transposed(space, track)
}

/// The cycles that filling or draining one row of a buffer takes.
fn buffering(space: &Space, track: &Track, link: Link, rows: &Rows, feed: Feed) -> f32 {
    let channels = link.channels as f32;
    let bytes = f32::from(link.bytes);
    let run = |len: usize| run(len * usize::from(link.bytes));
    match feed {
        Feed::Direct => return 0.0,
        Feed::One => return channels * ELEMENT_ALONE,
        Feed::Copies | Feed::Tail => return channels * run(rows.step),
        Feed::Columns => {}
    }
    let line = track
        .block_along(0)
        .map_or(space.lens[0], |block| block.size);
    let shuffled = (bytes * SHUFFLED_BYTE).min(ELEMENT_ALONE);
    let is_transposed = track.channel == 1 || is_transposed(space, track);
    let is_short = moves::permutes_repeats(link.bytes.into(), line) && !track.is_packed();
    let is_scattered = link.access == Access::Store && !is_transposed;
    let per_element = match track.strides[0] {
        0 if is_short => shuffled / 2.0,
        1 if line <= 4 && !track.is_packed() => (run(line) / line as f32).min(2.0 * shuffled),
        1 if !line.is_power_of_two() => (run(line) + RAGGED_RUN) / line as f32,
        0 | 1 => run(line) / line as f32,
        stride @ 2..=4 if is_scattered && !moves::scatters(stride as usize * track.bytes()) => {
            ELEMENT_ALONE
        }
        -1 | 2..=4 => shuffled,
        _ if is_transposed => 2.0 * shuffled,
        _ => ELEMENT_ALONE,
    };
    // Unpacking or widening is a second pass, which stores what the loop will load.
    let converting = if track.is_native() {
        0.0
    } else {
        bytes / BYTES_COPIED_A_CYCLE
    };
    channels * (per_element + converting) * rows.len as f32
}
