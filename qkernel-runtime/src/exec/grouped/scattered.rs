//! Runs a map over groups whose results have gaps between them, as the headers of blocks do.

use core::mem::MaybeUninit;

use arrayvec::ArrayVec;

use crate::abi::code::{Code, Loops};
use crate::abi::frame::{Frame, Strip};
use crate::abi::interface::{Access, Link};
use crate::moves::{self, Axis};
use crate::plan::direct::{MOST_LINKS, lies_for_vectors};

/// It takes no more of the stack than a map over the elements does.
const BUFFER_BYTES: usize = 3 << 10;
/// Fewer groups are sooner done in scalar code.
const LEAST_GROUPS: usize = 16;

/// Stores the results that vector loops cannot take through a buffer. Where that would not be
/// enough for them, it runs scalar code.
///
/// # Safety
/// `loops` are vector loops of the code that the CPU has, whose step is at most `groups`. The strips
/// are valid for the scalar loop on a row of that many, and no result is also read.
#[inline(never)]
pub(super) unsafe fn run(code: &Code, loops: &Loops, groups: usize, strips: &[Strip]) {
    let links = || strips.iter().zip(code.interface.links.iter().copied());
    let scattered = || links().filter(|&(strip, link)| !lies_for_vectors(strip, link));
    let group_bytes: usize = scattered().map(|(_, link)| link.element_bytes()).sum();
    let count = groups.min(BUFFER_BYTES / group_bytes);
    let are_results = scattered().all(|(_, link)| link.access == Access::Store);
    if !are_results || count < LEAST_GROUPS.max(loops.step) {
        // SAFETY: the scalar loop takes any distances.
        return unsafe { (code.loops(0).uniform)(&Frame::new(1, groups, strips)) };
    }

    let mut memory = MaybeUninit::<[u8; BUFFER_BYTES]>::uninit();
    for first in (0..groups).step_by(count) {
        let count = count.min(groups - first).max(loops.step);
        let first = first.min(groups - count);
        let mut free = memory.as_mut_ptr().cast::<u8>();
        let mut taken = ArrayVec::<Strip, MOST_LINKS>::new();
        for (strip, link) in links() {
            if lies_for_vectors(strip, link) {
                taken.push(strip.at(0, first));
            } else {
                taken.push(buffer(free, link, count));
                free = free.wrapping_add(count * link.element_bytes());
            }
        }
        // SAFETY: each strip holds these groups and lies as the loop needs, and the loop fills each
        // buffer.
        unsafe {
            (loops.uniform)(&Frame::new(1, count, &taken));
            for ((result, link), &buffer) in links().zip(&taken) {
                if !lies_for_vectors(result, link) {
                    drain(loops, link, count, buffer, result.at(0, first));
                }
            }
        }
    }
}

/// Room for `count` elements of a link, as vector loops store them.
fn buffer(start: *mut u8, link: Link, count: usize) -> Strip {
    let plane = if link.interleaves() { 1 } else { count };
    Strip {
        channel: (plane * usize::from(link.bytes)) as isize,
        ..Strip::line(start, link.dense_bytes())
    }
}

/// # Safety
/// Both strips hold `count` elements of the link, and the CPU has the loops' instruction set.
unsafe fn drain(loops: &Loops, link: Link, count: usize, buffer: Strip, result: Strip) {
    let axis = |len: usize, from: isize, to: isize| Axis {
        len,
        from: from >> link.bytes.ilog2(),
        to: to >> link.bytes.ilog2(),
    };
    let mut axes = [
        axis(link.channels as usize, buffer.channel, result.channel),
        axis(count, buffer.column, result.column),
    ];
    // SAFETY: the axes cover those elements on both sides.
    unsafe {
        moves::copy(
            loops.isa,
            link.bytes.into(),
            buffer.ptr,
            result.ptr,
            &mut axes,
        )
    };
}
