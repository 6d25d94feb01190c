//! A light program's loop for short rows, whose steps take one register of the widest tensor.
//!
//! Such a step is the program's own, on copies that are padded with zeros. The copies stay in
//! registers, and the optimiser drops the work on the padding. A row's last step is computed first
//! and stored last, so that it may overlap the one before even in place.

use core::mem::MaybeUninit;

use super::frame::{Frame, Strip};
use super::interface::{Access, Interface, Link};
use super::kinds::{LIGHT, is_light_operator};
use super::loops::strips_of;
use super::parts::{self, MOST_PARTS, each_part};
use super::program::Program;
use super::rows::{read_late, starts_of_layer};
use super::step::{Step, Uniform};
use crate::simd::{BLOCK, Backend, Simd, WIDEST, WORD};

/// The most links of a program that has such a loop.
const MOST_LINKS: usize = 4;

/// The slim loop for one instruction set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slim {
    /// Elements per step, a power of two.
    pub(crate) step: usize,
    /// Whether an input's columns may also run backwards.
    pub(crate) mirrors: bool,
    /// # Safety
    /// As for a uniform [`Loop`](super::frame::Loop), except that every tensor's columns are
    /// adjacent values, in either order for an input if it `mirrors`. Any number of them from a step
    /// on may be read in place. It streams nothing, and takes no hoisted values.
    pub(crate) run: unsafe fn(&Frame),
}

impl Slim {
    /// The loop of `P`, if that is a light map to one result, and no link has channels.
    pub(super) const fn new<B: Backend, P: Program, const LINKS: usize, const HELD: usize>()
    -> Option<Self> {
        if !has_loop(&P::INTERFACE) || P::HAS_LEAD {
            return None;
        }
        Some(Self {
            step: step(&P::INTERFACE, B::BYTES),
            mirrors: mirrors(&P::INTERFACE, B::BYTES),
            run: run::<B, P, LINKS, HELD>,
        })
    }
}

const fn has_loop(interface: &Interface) -> bool {
    let links = interface.links;
    let mut index = 0;
    while index < links.len() {
        let Link {
            access, channels, ..
        } = links[index];
        let is_later_store = matches!(access, Access::Store) && index > interface.first_store;
        if channels > 1 || matches!(access, Access::Table) || is_later_store {
            return false;
        }
        index += 1;
    }
    links.len() <= MOST_LINKS && interface.cost + interface.hoisted_cost <= LIGHT
}

/// Whether the loop has a copy for inputs that run backwards. A permuted loop, which has the longer
/// steps of the program, wastes too much of those on wide values.
const fn mirrors(interface: &Interface, register_bytes: usize) -> bool {
    let bytes = register_bytes / step(interface, register_bytes);
    let fill_registers =
        interface.plain_input_bytes(0) == bytes && interface.plain_input_bytes(1) == bytes;
    register_bytes > BLOCK && is_light_operator(interface) && fill_registers && bytes >= WORD
}

/// The bytes of a link's values if it is loaded or stored, and else 0.
const fn tensor_bytes(interface: &Interface, link: usize) -> usize {
    match link < interface.links.len() && !matches!(interface.links[link].access, Access::Param) {
        true => interface.links[link].bytes as usize,
        false => 0,
    }
}

/// It is never more than the program's own step.
const fn step(interface: &Interface, register_bytes: usize) -> usize {
    let mut widest = interface.unit;
    let mut link = 0;
    while link < interface.links.len() {
        if tensor_bytes(interface, link) > widest {
            widest = tensor_bytes(interface, link);
        }
        link += 1;
    }
    register_bytes / widest
}

/// # Safety
/// As for [`Slim::run`].
unsafe fn run<B: Backend, P: Program, const LINKS: usize, const HELD: usize>(frame: &Frame) {
    // SAFETY: a loop runs only on a CPU that has its instruction set, and on a strip for each link.
    let (simd, strips) = unsafe { (B::assume(), strips_of::<LINKS>(frame)) };
    simd.vectorize_over(
        strips,
        #[inline(always)]
        // SAFETY: the frame is valid for this loop.
        move |strips| unsafe {
            let simd = B::assume();
            if const { mirrors(&P::INTERFACE, B::BYTES) }
                && strips.iter().any(|strip| strip.column < 0)
            {
                return run_rows::<B, P, LINKS, HELD, true>(simd, frame, strips);
            }
            run_rows::<B, P, LINKS, HELD, false>(simd, frame, strips)
        },
    );
}

/// # Safety
/// As for [`Slim::run`], with the frame's strips. No input runs backwards unless it is `MIRRORED`.
#[inline(always)]
unsafe fn run_rows<
    S: Simd,
    P: Program,
    const LINKS: usize,
    const HELD: usize,
    const MIRRORED: bool,
>(
    simd: S,
    frame: &Frame,
    strips: &[Strip; LINKS],
) {
    let step = const { step(&P::INTERFACE, S::BYTES) };
    let last = frame.columns - step;
    let results = &strips[const { P::INTERFACE.first_store }];
    // Steps of 128 bits have no time for it.
    let fetches = S::BYTES > BLOCK && results.repays_near_fetches(S::BYTES);
    let params_move = frame.params_move;
    // SAFETY: any bytes make a register.
    let mut held: [S::Reg; HELD] = unsafe { MaybeUninit::zeroed().assume_init() };
    let mut places = [core::ptr::null_mut(); LINKS];
    let mut at = Step::<S, Uniform>::planar(simd, strips, &mut places, &mut held);
    let mut layer = 0;
    while layer < read_late(&frame.layers) {
        let mut starts = starts_of_layer(strips, layer);
        let mut rows_left = read_late(&frame.rows);
        let mut is_stale = true;
        loop {
            if const { HELD > 0 } && is_stale {
                at.starts.copy_from_slice(&starts);
                P::hold(&mut at);
                P::prepare(simd, &mut at);
            }
            // SAFETY: the row is at least a step long, and each other step starts before the last.
            unsafe {
                let end = compute::<S, P, MIRRORED>(&mut at, &starts, last);
                let mut column = 0;
                while column < last {
                    let values = compute::<S, P, MIRRORED>(&mut at, &starts, column);
                    let target = write::<S, P>(&starts, column, values);
                    if fetches {
                        simd.prefetch(target.wrapping_offset(results.ahead));
                    }
                    // Keeps the loop from being unrolled, which short rows would notice.
                    core::hint::black_box(());
                    column += step;
                }
                write::<S, P>(&starts, last, end);
            }
            rows_left -= 1;
            if rows_left == 0 {
                break;
            }
            is_stale = params_move;
            each_part!(link in LINKS => {
                starts[link] = starts[link].wrapping_offset(strips[link].row);
            });
        }
        layer += 1;
    }
}

/// The results of the step at `column`, in the low end of a register.
///
/// # Safety
/// Each input has a step of values from that column on, given where its row `starts`.
#[inline(always)]
unsafe fn compute<S: Simd, P: Program, const MIRRORED: bool>(
    at: &mut Step<'_, S, Uniform>,
    starts: &[*mut u8],
    column: usize,
) -> S::Reg {
    let zeros = parts::same::<S, MOST_PARTS>(at.simd.splat_32(0));
    let mut copies: [_; MOST_LINKS] = [zeros, zeros, zeros, zeros];
    let copies: *mut [S::Reg; MOST_PARTS] = copies.as_mut_ptr();
    let step = const { step(&P::INTERFACE, S::BYTES) };
    macro_rules! copy {
        ($($link:literal)*) => {$(
            if const { tensor_bytes(&P::INTERFACE, $link) > 0 } {
                at.starts[$link] = copies.wrapping_add($link).cast();
            }
            if const { P::INTERFACE.plain_input_bytes($link) > 0 } {
                let bytes = const { P::INTERFACE.plain_input_bytes($link) };
                let (row, copy) = (starts[$link], at.starts[$link]);
                // SAFETY: the input has these values. They fit a register, and fill it if mirrored.
                unsafe {
                    if const { MIRRORED } {
                        let distance = at.strips[$link].column;
                        at.simd.store(copy, load_in_order(at.simd, row, distance, bytes, column));
                    } else {
                        let values = row.wrapping_add(column.wrapping_mul(bytes));
                        copy.copy_from_nonoverlapping(values, step * bytes);
                    }
                }
            }
        )*};
    }
    copy!(0 1 2 3);
    P::step(at.simd, at);
    // SAFETY: there is a copy for each link.
    unsafe { (*copies.add(const { P::INTERFACE.first_store }))[0] }
}

/// A register of values of `bytes` from a `column` on, in a `row` whose columns are a `distance` of
/// one value apart either way.
///
/// # Safety
/// The row has those values, which are whole words.
#[inline(always)]
unsafe fn load_in_order<S: Simd>(
    simd: S,
    row: *const u8,
    distance: isize,
    bytes: usize,
    column: usize,
) -> S::Reg {
    const PLACES: [u8; WIDEST] = {
        let mut places = [0; WIDEST];
        let mut byte = 0;
        while byte < WIDEST {
            places[byte] = byte as u8;
            byte += 1;
        }
        places
    };
    // Flipping the bits of a value's place reverses the values.
    let place_of_first = if distance < 0 { S::BYTES - bytes } else { 0 };
    let sources = simd.xor(simd.constant(&PLACES), simd.splat_8(place_of_first as u8));
    let first = row.wrapping_offset(distance.wrapping_mul(column as isize));
    // SAFETY: the register is those values.
    let values = unsafe { simd.load(first.wrapping_sub(place_of_first)) };
    simd.permute_words(values, sources)
}

/// Stores the results of the step at `column`, and returns where.
///
/// # Safety
/// The output has room for a step from that column on, given where its row `starts`.
#[inline(always)]
unsafe fn write<S: Simd, P: Program>(
    starts: &[*mut u8],
    column: usize,
    results: S::Reg,
) -> *mut u8 {
    let step = const { step(&P::INTERFACE, S::BYTES) };
    let bytes = const { tensor_bytes(&P::INTERFACE, P::INTERFACE.first_store) };
    let row = starts[const { P::INTERFACE.first_store }];
    let target = row.wrapping_add(column.wrapping_mul(bytes));
    // SAFETY: there is room for them, and they fit a register.
    unsafe { target.copy_from_nonoverlapping((&raw const results).cast(), step * bytes) };
    target
}
