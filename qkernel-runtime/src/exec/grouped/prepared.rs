//! Runs a map over short groups, with the work on their totals done in vectors beforehand.

use core::mem::MaybeUninit;

use arrayvec::ArrayVec;

use crate::abi::frame::{Frame, Hoisted, Strip};
use crate::abi::interface::Access;
use crate::exec::direct::Direct;
use crate::moves;
use crate::plan::direct::{MOST_CONSTANT_PARAMS, MOST_LINKS, PREPARED_STEP};
use crate::plan::streaming::can_stream;

/// It holds a step of the 24 widest values that a map may hoist.
const HOISTED_BYTES: usize = 3 << 10;

#[repr(C, align(64))]
struct Buffers {
    hoisted: [u8; HOISTED_BYTES],
    copies: [[u64; PREPARED_STEP]; MOST_CONSTANT_PARAMS],
}

/// Takes as many rows at a time as the buffer has hoisted values for.
///
/// # Safety
/// As for [`Direct::run`], with one layer, and whole steps of an output that is read. The strips
/// are ones that [`prepares_rows`](crate::plan::direct::prepares_rows) accepts.
#[inline(never)]
pub(super) unsafe fn run(direct: &Direct, strips: &mut [Strip]) {
    let Direct { code, loops, .. } = *direct;
    let interface = &code.interface;
    let prepare = loops.prepare.expect("only such loops are prepared");
    let mut memory = MaybeUninit::<Buffers>::uninit();
    let buffers = memory.as_mut_ptr();
    let row_bytes = interface.hoisted.len() * interface.widest_hoisted();
    let most_rows = 1 << (HOISTED_BYTES / row_bytes).ilog2();
    let hoisted = Hoisted {
        ptr: buffers.cast(),
        spacing: most_rows * interface.widest_hoisted(),
        first: 0,
        pitch: 1,
    };

    // The loop that prepares takes the rows as its columns.
    let mut turned = ArrayVec::<Strip, MOST_LINKS>::new();
    let mut constants = 0;
    for (&strip, link) in strips.iter().zip(interface.links) {
        let mut ptr = strip.ptr;
        if link.access == Access::Param && strip.row == 0 {
            // SAFETY: the param is one value of at most 8 bytes, and there is room for a step.
            unsafe {
                ptr = (&raw mut (*buffers).copies[constants]).cast();
                moves::fill(loops.isa, link.bytes.into(), strip.ptr, ptr, PREPARED_STEP);
            }
            constants += 1;
        }
        let column = strip.row;
        turned.push(Strip {
            ptr,
            column,
            ..strip
        });
    }

    for first in (0..direct.rows).step_by(most_rows) {
        let rows = most_rows.min(direct.rows - first);
        let mut frame = Frame {
            prefetching: direct.prefetching,
            ..Frame::new(rows, direct.columns, strips)
        };
        frame.streaming = direct.streaming && can_stream(&frame, interface);
        // SAFETY: both frames are of these rows, whose hoisted values fit the buffer. Without those
        // the loop computes its own.
        unsafe {
            if rows >= PREPARED_STEP {
                frame.hoisted = hoisted;
                prepare(&Frame {
                    hoisted,
                    ..Frame::new(1, rows, &turned)
                });
            }
            (loops.uniform)(&frame);
        }
        for strip in strips.iter_mut().chain(&mut turned) {
            *strip = strip.at(rows, 0);
        }
    }
}
