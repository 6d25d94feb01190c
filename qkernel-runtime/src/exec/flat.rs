//! Runs a map over slices and scalars. They make one row, so a program whose calls are all like this
//! links no planner and no buffers.

use arrayvec::ArrayVec;

use super::direct::Direct;
use super::job::Job;
use crate::abi::code::Code;
use crate::abi::frame::Strip;
use crate::plan::direct::{MOST_LINKS, code_for_one_row};
use crate::plan::space::Space;

/// # Safety
/// As for [`map::run`](super::map::run), with a space of one dimension whose tracks lie as vector
/// loops need.
pub(super) unsafe fn run(job: &Job, code: &'static Code, space: &Space) {
    assert!(space.rank == 1);
    let mut strips = ArrayVec::<Strip, MOST_LINKS>::new();
    for (track, link) in space.tracks.iter().zip(code.interface.links) {
        assert!(track.is_native());
        let bytes = isize::from(link.bytes);
        strips.push(Strip {
            column: track.strides[0] * bytes,
            channel: track.channel * bytes,
            ahead: if track.is_operand {
                job.ahead() as isize
            } else {
                0
            },
            ..Strip::line(track.address(track.offset), 0)
        });
    }
    let columns = space.lens[0];
    let rereads = space.tracks.iter().any(|track| track.is_reread);
    let (code, loops) = code_for_one_row(code, job.isa, &strips, columns, rereads);
    let direct = Direct {
        code,
        loops,
        layers: 1,
        rows: 1,
        columns,
        rereads,
        prefetching: job.prefetches_one_row,
        streaming: job.streaming,
    };
    // SAFETY: each strip is its track's row, which is at least a step of these loops.
    unsafe { direct.run(&mut strips, &|link| space.tracks[link].dtype) };
}
