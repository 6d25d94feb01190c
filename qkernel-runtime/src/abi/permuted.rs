//! A light program's loop for steps that span several short rows.
//!
//! An input or param that repeats or runs backwards within a step is loaded as it lies, and put in
//! order in registers. Through a buffer, that would take about as long again as the program does.

use core::mem::MaybeUninit;

use super::frame::Frame;
use super::interface::{Access, Interface};
use super::kinds;
use super::loops::strips_of;
use super::parts::{MOST_PARTS, each_part};
use super::program::Program;
use super::rows::{read_late, starts_of_layer};
use super::step::{Step, Varying};
use crate::simd::{BLOCK, Backend, CACHE_LINE, Simd, WIDEST, WORD, unaligned};

/// The most links of a program that has such a loop.
pub(crate) const PERMUTED_LOOP_LINKS: usize = 4;
/// The parts of a step that have a permute of their own. Any others reuse those.
pub(crate) const DISTINCT_PARTS: usize = 4;

/// The link that is most often broadcast: a bias, or a scale.
const SECOND: usize = 1;

/// What a copy of the loop knows of the [`SECOND`] link.
mod second {
    /// Nothing.
    pub(super) const ANY: u8 = 0;
    /// It is the same at every step of a layer, and so is put in order once.
    pub(super) const STILL: u8 = 1;
    /// Its windows fit a block. A masked load of 512 bits would nearly always straddle cache lines.
    pub(super) const IN_BLOCKS: u8 = 2;
}

/// How each part of one link's step is made from a **window** of adjacent values.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Permute {
    /// All ones in the window's bytes, which are whole words.
    pub(crate) mask: [u8; WIDEST],
    /// For each part, the byte of the window that each byte is taken from, with the rest of its word.
    pub(crate) words: [[u8; WIDEST]; DISTINCT_PARTS],
    /// For values narrower than a word, the byte of its block that each is then taken from.
    pub(crate) bytes: [u8; WIDEST],
    /// From the step's first value to the window of its first part.
    pub(crate) first_window: isize,
    /// From there to the window of each part.
    pub(crate) windows: [isize; MOST_PARTS],
}

/// One for each link, initialised for those that are [permuted](is_permuted).
pub(crate) type Permutes = [MaybeUninit<Permute>; PERMUTED_LOOP_LINKS];

/// Takes each of a frame's rows as one step. Unless the strips' `column` is 0, one more step ends
/// each layer, at that distance from its last row.
///
/// # Safety
/// As for a [`Loop`](super::frame::Loop) with one step of columns, except that each permuted link
/// has readable windows in place of its columns. The frame has no hoisted values, and is not
/// streamed.
pub(crate) type PermutedLoop = unsafe fn(&Frame, &Permutes);

/// Whether a program has the loop: a light operator on two tensors, or a light map of one tensor
/// with a param or two.
pub(super) const fn has_loop(interface: &Interface) -> bool {
    let links = interface.links;
    let mut loads = 0;
    let mut index = 0;
    while index < links.len() {
        if links[index].channels > 1 || matches!(links[index].access, Access::Table) {
            return false;
        }
        loads += matches!(links[index].access, Access::Load) as usize;
        index += 1;
    }
    if interface.first(Access::Param).is_none() {
        return kinds::is_light_operator(interface);
    }
    let is_light = interface.cost + interface.hoisted_cost <= kinds::LIGHT;
    is_light && loads == 1 && links.len() <= PERMUTED_LOOP_LINKS
}

/// Whether it has a copy for what is known of the [`second`] link. A heavier program would not gain.
const fn has_copy(known: u8, interface: &Interface, register_bytes: usize) -> bool {
    let bytes = permuted_bytes(interface, SECOND);
    let can_gain = match known {
        second::IN_BLOCKS => register_bytes == CACHE_LINE && bytes >= WORD,
        _ => bytes > 0,
    };
    can_gain && interface.cost <= kinds::VERY_LIGHT
}

/// Whether the loop permutes a link: a param, or an input of a program that has none.
#[inline]
pub(crate) const fn is_permuted(interface: &Interface, link: usize) -> bool {
    link < interface.links.len()
        && match interface.links[link].access {
            Access::Param => true,
            Access::Load => interface.first(Access::Param).is_none(),
            Access::Table | Access::Store => false,
        }
}

/// The bytes of a link's values if it is permuted, and else 0.
const fn permuted_bytes(interface: &Interface, link: usize) -> usize {
    match is_permuted(interface, link) {
        true => interface.links[link].bytes as usize,
        false => 0,
    }
}

/// Runs `$body` for each `$link` of program `P` that is permuted, as a constant.
macro_rules! each_permuted {
    ($link:ident => $body:block) => {
        each_permuted!($link, $body, 0 1 2 3)
    };
    ($link:ident, $body:block, $($index:literal)*) => {$(
        if const { is_permuted(&P::INTERFACE, $index) } {
            const $link: usize = $index;
            $body
        }
    )*};
}

/// # Safety
/// As for a [`PermutedLoop`].
pub(super) unsafe fn run<B: Backend, P: Program, const LINKS: usize, const HELD: usize>(
    frame: &Frame,
    permutes: &Permutes,
) {
    // SAFETY: a loop runs only on a CPU that has its instruction set.
    let simd = unsafe { B::assume() };
    simd.vectorize_over(
        permutes,
        #[inline(always)]
        // SAFETY: the frame and the permutes are valid for this loop. The second link is permuted
        // if there is a copy, and is as that copy knows it to be.
        move |permutes| unsafe {
            let (simd, strips) = (B::assume(), strips_of::<LINKS>(frame));
            if const { has_copy(second::STILL, &P::INTERFACE, B::BYTES) }
                && (strips[SECOND].row, strips[SECOND].column) == (0, 0)
            {
                run_steps::<B, P, LINKS, HELD, { second::STILL }>(simd, frame, permutes)
            } else if const { has_copy(second::IN_BLOCKS, &P::INTERFACE, B::BYTES) }
                && permutes[SECOND].assume_init_ref().mask[BLOCK] == 0
            {
                run_steps::<B, P, LINKS, HELD, { second::IN_BLOCKS }>(simd, frame, permutes)
            } else {
                run_steps::<B, P, LINKS, HELD, { second::ANY }>(simd, frame, permutes)
            }
        },
    );
}

/// The step reads its permuted links and hoisted values from arrays, which stay in registers.
///
/// # Safety
/// As for a [`PermutedLoop`], and the [`second`] link is as it is `KNOWN` to be.
#[inline(always)]
unsafe fn run_steps<S: Simd, P: Program, const LINKS: usize, const HELD: usize, const KNOWN: u8>(
    simd: S,
    frame: &Frame,
    permutes: &Permutes,
) {
    // Nothing has to be held, since params vary and there is no table.
    const { assert!(!P::HAS_LEAD && P::INTERFACE.hoisted.len() <= HELD) };
    // SAFETY: a loop's frame has a strip for each link.
    let strips = unsafe { strips_of::<LINKS>(frame) };
    let store = const { P::INTERFACE.first_store };
    let mut advances = [0; LINKS];
    each_part!(link in LINKS => advances[link] = strips[link].row);
    let mut ordered = MaybeUninit::<[[S::Reg; MOST_PARTS]; PERMUTED_LOOP_LINKS]>::uninit();
    let ordered = ordered.as_mut_ptr().cast::<[S::Reg; MOST_PARTS]>();
    let mut hoisted = MaybeUninit::<[[S::Reg; MOST_PARTS]; HELD]>::uninit();
    // SAFETY: any bytes make a register.
    let mut held: [S::Reg; HELD] = unsafe { MaybeUninit::zeroed().assume_init() };
    let mut places = [core::ptr::null_mut(); LINKS];
    let mut at = Step::<S, Varying>::planar(simd, strips, &mut places, &mut held);
    at.hoisted.ptr = hoisted.as_mut_ptr().cast();
    at.hoisted.spacing = const { MOST_PARTS * S::BYTES };
    // Narrower loops have no time for it.
    at.fetches_results = const { S::BYTES == CACHE_LINE } && strips[store].ahead != 0;
    let to_last_row = advances[store].wrapping_mul(frame.rows as isize - 1);
    let mut layer = 0;
    while layer < read_late(&frame.layers) {
        let mut starts = starts_of_layer(strips, layer);
        each_permuted!(LINK => {
            // SAFETY: the link has a permute.
            let permute = unsafe { permutes[LINK].assume_init_ref() };
            starts[LINK] = starts[LINK].wrapping_offset(read_late(&permute.first_window));
        });
        if const { KNOWN == second::STILL } {
            // SAFETY: the link has a permute and readable windows, and room in the array.
            unsafe { put_in_order::<S, P, SECOND, KNOWN>(simd, permutes, &starts, ordered) };
        }
        // A loop that counted would be unrolled, and then have too few registers.
        let last_row = starts[store].wrapping_offset(to_last_row);
        let mut last_step = last_row;
        loop {
            // SAFETY: each permuted link has a permute and readable windows, and room in the array.
            // Every param is permuted.
            unsafe {
                each_permuted!(LINK => {
                    if const { KNOWN != second::STILL || LINK != SECOND } {
                        put_in_order::<S, P, LINK, KNOWN>(simd, permutes, &starts, ordered);
                    }
                });
                prepare::<S, P>(&mut at, ordered);
            }
            at.index = 0;
            at.starts.copy_from_slice(&starts);
            each_permuted!(LINK => { at.starts[LINK] = ordered.wrapping_add(LINK).cast() });
            P::step(simd, &at);
            if starts[store] != last_step {
                each_part!(link in LINKS => starts[link] = starts[link].wrapping_offset(advances[link]));
                continue;
            }
            last_step = last_row.wrapping_offset(read_late(&strips[store].column));
            if starts[store] == last_step {
                break;
            }
            each_part!(link in LINKS => {
                starts[link] = starts[link].wrapping_offset(read_late(&strips[link].column));
            });
        }
        layer += 1;
    }
}

/// Loads a step of a permuted link, given where its first window starts.
///
/// # Safety
/// The link has a permute and readable windows, and `ordered` has room for each link. The
/// [`second`] link is as it is `KNOWN` to be.
#[inline(always)]
unsafe fn put_in_order<S: Simd, P: Program, const LINK: usize, const KNOWN: u8>(
    simd: S,
    permutes: &Permutes,
    starts: &[*mut u8],
    ordered: *mut [S::Reg; MOST_PARTS],
) {
    let is_narrow = const { permuted_bytes(&P::INTERFACE, LINK) < WORD };
    let is_block = const { LINK == SECOND && KNOWN == second::IN_BLOCKS };
    each_part!(part in permuted_bytes(&P::INTERFACE, LINK).div_ceil(P::INTERFACE.unit) => {
        // SAFETY: the link is permuted, and a step has this part.
        unsafe {
            let permute = permutes[LINK].assume_init_ref();
            let register = load(simd, permute, starts[LINK], part, is_narrow, is_block);
            ordered.add(LINK).cast::<S::Reg>().add(part).write(register);
        }
    });
}

/// Computes a step's hoisted values from its params, in the shorter steps of preparing.
///
/// # Safety
/// `ordered` holds the step's params, and `at` has room for its hoisted values.
#[inline(always)]
unsafe fn prepare<S: Simd, P: Program>(
    at: &mut Step<'_, S, Varying>,
    ordered: *mut [S::Reg; MOST_PARTS],
) {
    each_part!(share in shares(&P::INTERFACE) => {
        at.index = share * const { S::BYTES / P::INTERFACE.prepare_unit() };
        each_permuted!(LINK => {
            let offset = at.index * const { permuted_bytes(&P::INTERFACE, LINK) };
            at.starts[LINK] = ordered.wrapping_add(LINK).cast::<u8>().wrapping_add(offset);
        });
        P::prepare(at.simd, at);
    });
}

/// The steps that it takes to prepare the hoisted values of one.
const fn shares(interface: &Interface) -> usize {
    match interface.hoisted.is_empty() {
        true => 0,
        false => interface.prepare_unit() / interface.unit,
    }
}

/// One part of a link's step, in order.
///
/// # Safety
/// The part's window must be readable, given where the `first` one starts. If it `is_block`, it
/// fits one, and the back end has masks.
#[inline(always)]
unsafe fn load<S: Simd>(
    simd: S,
    permute: &Permute,
    first: *const u8,
    part: usize,
    is_narrow: bool,
    is_block: bool,
) -> S::Reg {
    // SAFETY: each table is as long as any register, and the mask names the window.
    unsafe {
        let offset = if part == 0 { 0 } else { permute.windows[part] };
        let start = first.wrapping_offset(offset);
        let mask = unaligned::read(permute.mask.as_ptr());
        let window = match is_block {
            true => simd.load_block_masked(start, mask),
            false => simd.load_words(start, mask),
        };
        let places = permute.words[part % DISTINCT_PARTS].as_ptr();
        let words = simd.permute_words(window, unaligned::read(places));
        match is_narrow {
            true => simd.permute_bytes(words, unaligned::read(permute.bytes.as_ptr())),
            false => words,
        }
    }
}
