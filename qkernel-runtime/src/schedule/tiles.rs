//! Cuts a space into tiles of rows and columns, small enough for whatever must go through a buffer.
//!
//! The columns are the last dimension, or the last few if it is shorter than a vector. The rows are the one before.

use super::Job;
use super::runner::Runner;
use super::space::{MAX_DIMS, Space};
use super::stage::{Stager, Tile};
use crate::kernel::code::Loops;

/// Short rows are joined until they are this many steps long.
const STEPS_PER_JOINED_ROW: usize = 4;
/// Joined rows are cut at about this many elements, so that their repeated params stay in the first-level cache.
const JOINED_ROW: usize = 768;
/// A row that is cut into strips reuses each strip's params for this many rows.
const BAND: usize = 32;

/// # Safety
/// The streams must be valid for the job's code over the whole space, which has no blocks, and no other thread may
/// touch the bytes of its output.
pub(super) unsafe fn run(job: &Job, space: &mut Space) {
    let loops = choose_loops(job, space.lens[space.lens.len() - 1]);
    let first = first_column_dim(job, space, loops.step);
    let (len, inner) = (
        space.lens[first],
        space.lens[first + 1..].iter().product::<usize>(),
    );
    // The least count of indices that makes whole steps.
    let period = loops.step >> inner.trailing_zeros().min(loops.step.trailing_zeros());
    let size = if inner > 1 {
        (JOINED_ROW / inner).next_multiple_of(period)
    } else {
        len - len % period
    };
    // A long joined row becomes many equal ones. In place, whole steps need no buffer.
    let worth_splitting = if inner > 1 {
        len >= 2 * size
    } else {
        job.in_place && first == 0 && size > 0 && size < len
    };
    // SAFETY: the caller's; a split only renumbers the same elements.
    unsafe {
        if worth_splitting && space.lens.len() < MAX_DIMS {
            let left_over = space.split(first, size);
            run_tiles(job, loops, space, first + 1);
            left_over
                .iter()
                .for_each(|rest| run_tiles(job, loops, rest, first));
        } else {
            run_tiles(job, loops, space, first);
        }
    }
}

/// Blocks of 32 fill 256-bit vectors exactly where 512-bit ones would need their params spread out.
fn choose_loops(job: &Job, row: usize) -> &'static Loops {
    let code = job.stages.main;
    let (widest, narrower) = (
        code.loops(job.isa.vector_bits()),
        code.loops(job.isa.vector_bits().min(256)),
    );
    let fits_better = narrower.isa.vector_bits() == 256
        && row < 2 * widest.step
        && row % widest.step == narrower.step;
    if fits_better { narrower } else { widest }
}

fn first_column_dim(job: &Job, space: &Space, step: usize) -> usize {
    let (lens, last) = (&space.lens, space.lens.len() - 1);
    let long_enough = (STEPS_PER_JOINED_ROW * step).min(Stager::least_capacity(job));
    // Joining is free where the tensors run on and the params repeat; it saves each row's overlapping last step.
    let joins_freely = || {
        let params = job.stages.main.interface.inputs.len()..space.streams.len() - 1;
        space.streams.iter().enumerate().all(|(index, stream)| {
            if params.contains(&index) {
                stream.strides[last - 1] == 0
            } else {
                stream.continues(last - 1, last, lens[last])
            }
        })
    };
    if last == 0 || (lens[last] >= step && (lens[last].is_multiple_of(step) || !joins_freely())) {
        return last;
    }
    let (mut first, mut columns) = (last, lens[last]);
    while first > 0 && columns < long_enough {
        first -= 1;
        columns *= lens[first];
    }
    first
}

/// # Safety
/// As for [`run`].
#[inline(never)]
unsafe fn run_tiles(job: &Job, loops: &'static Loops, space: &Space, first: usize) {
    let mut buffers = core::mem::MaybeUninit::uninit();
    let mut stager = Stager::new(job, loops, space, first, &mut buffers);
    let mut runner = Runner::new(
        job,
        loops,
        space.streams[0].dtype,
        stager.elements_sharing_params(),
    );
    let (rows, chunks) = (
        if first > 0 { space.lens[first - 1] } else { 1 },
        space.lens[first],
    );
    let (max_rows, max_chunk) = stager.limits();
    let band = if chunks > max_chunk && stager.repeats_rows() {
        max_rows.max(BAND)
    } else {
        max_rows
    };
    let outer = &space.lens[..first.saturating_sub(1)];
    let mut tile = Tile {
        origin: [0; MAX_DIMS],
        rows: 0,
        chunk: 0,
    };
    loop {
        for band_start in (0..rows).step_by(band) {
            let band_end = rows.min(band_start.saturating_add(band));
            for start in (0..chunks).step_by(max_chunk) {
                (tile.origin[first], tile.chunk) = (start, max_chunk.min(chunks - start));
                // Less than a step is padded, which works on one row.
                let height = if stager.columns(tile.chunk) < loops.step {
                    1
                } else {
                    max_rows
                };
                for row in (band_start..band_end).step_by(height) {
                    if first > 0 {
                        tile.origin[first - 1] = row;
                    }
                    tile.rows = height.min(band_end - row);
                    // SAFETY: the tile is within the space and the stager's limits.
                    unsafe { stager.run(&tile, &mut runner) };
                }
            }
        }
        let Some(dim) = (0..outer.len()).rfind(|&dim| tile.origin[dim] + 1 < outer[dim]) else {
            return;
        };
        tile.origin[dim] += 1;
        tile.origin[dim + 1..outer.len()].fill(0);
    }
}
