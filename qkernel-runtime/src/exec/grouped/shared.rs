//! Shares the positions of long groups among threads, a pass at a time.
//!
//! A piece is a power of two of runs, so its sum is a node of the tree that pairs the runs, and
//! pairing the pieces' sums completes that tree.

use super::maps::Maps;
use super::work::Work;
use super::worker::Worker;
use crate::abi::routine::Pass;
use crate::exec::scratch::Scratch;
use crate::fold::NOT_FOUND;
use crate::plan::groups::{GroupTile, MOST_SHARED_GROUPS, visits_elements};
use crate::plan::space::Space;
use crate::simd::CACHE_LINE;

/// Copies of a tile's totals: one that all threads read, and then one that each piece writes.
#[derive(Clone, Copy)]
struct Ledger {
    start: *mut u8,
    /// The bytes of each total.
    totals: &'static [u8],
    /// The room for groups.
    groups: usize,
}

// SAFETY: while pieces run, each writes only its own copy, and the shared one is only read.
unsafe impl Sync for Ledger {}

const SHARED: usize = 0;

impl Ledger {
    fn copy_bytes(&self) -> usize {
        self.bytes_before(self.totals.len())
    }

    fn bytes_before(&self, total: usize) -> usize {
        let widths = self.totals[..total].iter().map(|&bytes| usize::from(bytes));
        widths.sum::<usize>() * self.groups
    }

    fn at(&self, copy: usize, total: u16) -> *mut u8 {
        let within = self.bytes_before(total.into());
        self.start.wrapping_add(copy * self.copy_bytes() + within)
    }

    /// # Safety
    /// No thread is writing the shared copy, and the worker's totals have room for `groups`.
    unsafe fn load(&self, worker: &Worker, groups: usize) {
        for (total, (own, bytes)) in worker.totals().enumerate() {
            // SAFETY: both places have room for these groups. Totals not yet written are copied as
            // the uninitialised bytes that they are.
            unsafe { own.copy_from_nonoverlapping(self.at(SHARED, total as u16), groups * bytes) };
        }
    }

    /// # Safety
    /// No other thread is using this copy, and the worker's totals have room for `groups`.
    unsafe fn save(&self, worker: &Worker, groups: usize, copy: usize) {
        for (total, (own, bytes)) in worker.totals().enumerate() {
            // SAFETY: as for loading.
            unsafe { own.copy_to_nonoverlapping(self.at(copy, total as u16), groups * bytes) };
        }
    }

    /// # Safety
    /// No thread is using the ledger, and `group` is one that it has room for.
    unsafe fn share(&self, copy: usize, total: u16, group: usize) {
        let bytes = usize::from(self.totals[usize::from(total)]);
        // SAFETY: the two copies are apart, and each has this group's value.
        unsafe {
            let value = self.at(copy, total).add(group * bytes);
            value.copy_to_nonoverlapping(self.at(SHARED, total).add(group * bytes), bytes);
        }
    }
}

/// Runs all passes with pieces of `size` positions.
///
/// # Safety
/// As for [`Work::run`], and no two pieces share a byte of an output.
pub(super) unsafe fn run(work: &Work, space: &Space, size: usize, scratch: &mut Scratch) {
    let pieces = work.grouped.len.div_ceil(size);
    let group_lens = &space.lens[work.grouped.position_dims..space.rank];
    let mut ledger = Ledger {
        start: core::ptr::null_mut(),
        totals: work.passes.totals,
        groups: group_lens.iter().product::<usize>().min(MOST_SHARED_GROUPS),
    };
    let bytes = (1 + pieces) * ledger.copy_bytes();
    scratch.reserve(bytes + CACHE_LINE, |scratch| {
        ledger.start = scratch.take(bytes);
        let allowance = scratch.allowance();
        let plan = work
            .plan(space, &allowance.scratch())
            .for_sharing(ledger.groups, size);
        let with_worker = |run: &mut dyn FnMut(&mut Worker, &mut Maps)| {
            Worker::with(
                work.job,
                work.passes,
                space,
                &plan,
                &mut allowance.scratch(),
                run,
            );
        };
        let mut tile = GroupTile::first(space, &plan);
        loop {
            for pass in work.passes.passes {
                // SAFETY: the shared copy holds the totals of the earlier passes, and is written
                // only between the pieces' turns. Each piece has its own copy and positions.
                unsafe {
                    with_worker(&mut |worker, maps| {
                        ledger.load(worker, tile.groups);
                        worker.map_groups(&tile, pass, maps);
                        ledger.save(worker, tile.groups, SHARED);
                    });
                    if !visits_elements(pass) {
                        continue;
                    }
                    let ledger = &ledger;
                    work.job.threads.for_each(pieces, &|piece| {
                        let positions = piece * size..plan.grouped.len.min((piece + 1) * size);
                        with_worker(&mut |worker, maps| {
                            ledger.load(worker, tile.groups);
                            worker.sweep(&tile, pass, positions.clone(), maps);
                            ledger.save(worker, tile.groups, 1 + piece);
                        });
                        work.job.finish();
                    });
                    combine(work, ledger, pass, pieces, tile.groups);
                }
            }
            if !tile.advance(space, &plan) {
                return;
            }
        }
    });
}

/// Makes the pass's totals of whole groups from those of their pieces.
///
/// # Safety
/// Every piece has saved its totals of this pass, and no thread is using the ledger.
unsafe fn combine(work: &Work, ledger: &Ledger, pass: &Pass, pieces: usize, groups: usize) {
    // SAFETY: each copy holds the pass's totals for these groups, and the copies are apart.
    unsafe {
        for fold in pass.folds {
            let mut apart = 1;
            while apart < pieces {
                for piece in (0..pieces - apart).step_by(2 * apart) {
                    let earlier = ledger.at(1 + piece, fold.total);
                    let later = ledger.at(1 + piece + apart, fold.total);
                    fold.folder.merge(work.job.isa, earlier, later, groups);
                }
                apart *= 2;
            }
            (0..groups).for_each(|group| ledger.share(1, fold.total, group));
        }
        for search in pass.searches {
            for group in 0..groups {
                let position = |copy| ledger.at(copy, search.position).cast::<u64>().add(group);
                let has_it = |&copy: &usize| position(copy).read_unaligned() != NOT_FOUND;
                let copy = (1..=pieces).find(has_it).unwrap_or(1);
                ledger.share(copy, search.position, group);
                for &(_, total) in search.picks {
                    ledger.share(copy, total, group);
                }
            }
        }
    }
}
