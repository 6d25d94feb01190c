//! Takes a slim loop along the rows of each layer of a frame.

use core::mem::MaybeUninit;

use super::row::{run_in_pairs, run_row};
use super::rules::{self, MOST_LINKS, param_bytes};
use super::step::MIRRORED;
use crate::abi::frame::{Frame, Strip};
use crate::abi::kinds;
use crate::abi::loops::strips_of;
use crate::abi::parts::{self, each_part};
use crate::abi::program::Program;
use crate::abi::rows::read_late;
use crate::abi::step::{Mode, Step, Uniform, Varying};
use crate::simd::{BLOCK, Backend, Simd};

/// As the bytes of a row's last step: there is none apart, since the row is whole pairs of steps.
const PAIRS: usize = 0;

/// Runs the copy that is for the frame's kind.
///
/// # Safety
/// As for [`Slim::run`](super::Slim::run).
pub(super) unsafe fn run<B, P, const LINKS: usize, const HELD: usize, const BYTES: usize>(
    frame: &Frame,
) where
    B: Backend,
    P: Program,
{
    // SAFETY: a loop runs only on a CPU that has its instruction set, and on a strip for each link.
    let (simd, strips) = unsafe { (B::assume(), strips_of::<LINKS>(frame)) };
    simd.vectorize_over(
        strips,
        #[inline(always)]
        // SAFETY: the frame is valid for this loop, and each copy is run on its own kind.
        move |strips| unsafe {
            let simd = B::assume();
            let step = const { rules::step(&P::INTERFACE, BYTES) };
            let last_columns = (frame.columns - 1) % step + 1;
            macro_rules! run_as {
                ($mode:ty, $kind:expr) => {
                    if const { rules::ends_in_halves(&P::INTERFACE, BYTES) && $kind != MIRRORED }
                        && last_columns <= step / 2
                    {
                        run_rows::<B, P, $mode, LINKS, HELD, BYTES, BLOCK, { $kind }>(
                            simd, frame, strips,
                        )
                    } else {
                        run_rows::<B, P, $mode, LINKS, HELD, BYTES, BYTES, { $kind }>(
                            simd, frame, strips,
                        )
                    }
                };
            }
            if const { rules::repeats(&P::INTERFACE, BYTES) } && strips[0].column == 0 {
                run_as!(Uniform, kinds::FIRST_REPEATS)
            } else if const { rules::repeats(&P::INTERFACE, BYTES) } && strips[1].column == 0 {
                run_as!(Uniform, kinds::SECOND_REPEATS)
            } else if const { rules::mirrors(&P::INTERFACE, BYTES) }
                && strips.iter().any(|strip| strip.column < 0)
            {
                run_as!(Uniform, MIRRORED)
            } else if const { rules::varies(&P::INTERFACE, BYTES) } && params_vary::<P>(strips) {
                run_as!(Varying, kinds::CACHED)
            } else if const { rules::takes_pairs(&P::INTERFACE, BYTES) }
                && frame.columns.is_multiple_of(2 * step)
                && frame.is_cached()
            {
                run_rows::<B, P, Uniform, LINKS, HELD, BYTES, PAIRS, { kinds::CACHED }>(
                    simd, frame, strips,
                )
            } else {
                run_as!(Uniform, kinds::CACHED)
            }
        },
    );
}

#[inline(always)]
fn params_vary<P: Program>(strips: &[Strip]) -> bool {
    let varies = |link: usize| param_bytes(&P::INTERFACE, link) > 0 && strips[link].column != 0;
    (0..strips.len()).any(varies)
}

/// A row's last step takes `LAST_BYTES`, and the others `BYTES`.
///
/// # Safety
/// As for [`run`], with the frame's strips. It is of this `KIND` and mode, and the last step covers
/// what the others leave.
#[inline(always)]
unsafe fn run_rows<
    S: Simd,
    P: Program,
    M: Mode,
    const LINKS: usize,
    const HELD: usize,
    const BYTES: usize,
    const LAST_BYTES: usize,
    const KIND: u8,
>(
    simd: S,
    frame: &Frame,
    strips: &[Strip; LINKS],
) {
    let columns = frame.columns;
    let results = &strips[const { P::INTERFACE.first_store }];
    // Steps of 128 bits have no time for it.
    let fetches = BYTES > BLOCK && results.repays_near_fetches(BYTES);
    let ahead = fetches.then_some(results.ahead);
    let params_move = frame.params_move;
    // SAFETY: any bytes make a register.
    let mut held: [S::Reg; HELD] = unsafe { MaybeUninit::zeroed().assume_init() };
    let mut places = [core::ptr::null_mut(); LINKS];
    let mut at = Step::<S, M>::planar(simd, strips, &mut places, &mut held);
    let mut single_params = MaybeUninit::<[S::Reg; MOST_LINKS]>::uninit();
    let mut starts = [core::ptr::null_mut(); LINKS];
    let mut to_next_layer = [0; LINKS];
    each_part!(link in LINKS => {
        let strip = &strips[link];
        starts[link] = strip.ptr;
        let to_last_row = strip.row.wrapping_mul(frame.rows as isize - 1);
        to_next_layer[link] = strip.layer.wrapping_sub(to_last_row);
    });
    let mut layers_left = frame.layers;
    loop {
        let mut rows_left = read_late(&frame.rows);
        let mut is_stale = true;
        loop {
            if const { HELD > 0 && !M::VARYING } && is_stale {
                at.starts.copy_from_slice(&starts);
                P::hold(&mut at);
                P::prepare(simd, &mut at);
            }
            let mut sources = starts;
            if const { M::VARYING } {
                let room = single_params.as_mut_ptr().cast();
                // SAFETY: each param has a value for the row, and the room outlasts the sources.
                unsafe { copy_single_params::<S, P>(simd, strips, &mut sources, room) };
            }
            // SAFETY: the sources are those of one of the frame's rows.
            unsafe {
                if const { LAST_BYTES == PAIRS } {
                    run_in_pairs::<S, P, M, BYTES>(&mut at, &sources, columns);
                } else {
                    run_row::<S, P, M, BYTES, LAST_BYTES, KIND>(&mut at, &sources, columns, ahead);
                }
            }
            // Unrolling this loop would double the code, and slow rows of one step.
            core::hint::black_box(());
            rows_left -= 1;
            if rows_left == 0 {
                break;
            }
            is_stale = params_move;
            each_part!(link in LINKS => {
                starts[link] = starts[link].wrapping_offset(strips[link].row);
            });
        }
        layers_left -= 1;
        if layers_left == 0 {
            return;
        }
        each_part!(link in LINKS => {
            starts[link] = starts[link].wrapping_offset(read_late(&to_next_layer[link]));
        });
    }
}

/// Makes each param that has one value for the row start at a register of copies, in the `room`.
///
/// # Safety
/// Each param has a value where it `starts`, and there is room for a register for each link.
#[inline(always)]
unsafe fn copy_single_params<S: Simd, P: Program>(
    simd: S,
    strips: &[Strip],
    starts: &mut [*mut u8],
    room: *mut S::Reg,
) {
    each_part!(link in MOST_LINKS => {
        let bytes = param_bytes(&P::INTERFACE, link);
        if bytes > 0 && strips[link].column == 0 {
            let copies = room.wrapping_add(link);
            // SAFETY: the param has a value of so many bytes, and this is its part of the room.
            unsafe { copies.write(parts::splat_of(simd, starts[link], bytes)) };
            starts[link] = copies.cast();
        }
    });
}
