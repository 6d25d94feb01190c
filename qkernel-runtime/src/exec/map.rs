//! Runs a program over a space, tile by tile.

use super::buffer::{Buffer, Transfer};
use super::job::Job;
use super::runner::Runner;
use super::scratch::{Scratch, bytes_for};
use super::siblings::Siblings;
use crate::abi::code::Code;
use crate::abi::frame::{Frame, Hoisted, Strip};
use crate::abi::interface::{Access, Link};
use crate::plan::feed::{Feed, Params};
use crate::plan::map::{Plan, Request};
use crate::plan::pieces::Pieces;
use crate::plan::space::Space;
use crate::plan::tiling::Tile;
use crate::plan::track::Track;

/// The scratch that a map takes besides its buffers.
pub(super) const fn bookkeeping(links: usize) -> usize {
    bytes_for::<Feed>(links) + walk_bytes(links)
}

const fn walk_bytes(links: usize) -> usize {
    bytes_for::<Strip>(2 * links) + bytes_for::<Buffer>(links)
}

/// Calls `run` with a copy of the space for each piece, on the job's threads.
pub(super) fn for_each_piece(
    job: &Job,
    space: &Space,
    pieces: &Pieces,
    scratch: &Scratch,
    run: &(dyn Fn(&mut Space, &mut Scratch) + Sync),
) {
    let allowance = scratch.allowance();
    let len = space.tracks.len();
    let tracks = &*space.tracks;
    let Space { rank, lens, .. } = *space;
    job.threads.for_each(pieces.count(), &|index| {
        let bytes = bytes_for::<Track>(len) + bookkeeping(len);
        allowance.scratch().reserve(bytes, |scratch| {
            let tracks = scratch.collect(len, |index| tracks[index]);
            let mut piece = Space { rank, lens, tracks };
            piece.narrow(pieces.dim, pieces.range(index));
            run(&mut piece, scratch);
        });
        job.finish();
    });
}

/// # Safety
/// The space is simplified and not empty, its tracks are valid for the code's links, and no other
/// thread touches the bytes that it stores.
pub(super) unsafe fn run(job: &Job, code: &'static Code, space: &Space, scratch: &mut Scratch) {
    scratch.reserve(bookkeeping(space.tracks.len()), |scratch| {
        let feeds = scratch.collect(space.tracks.len(), |_| Feed::Direct);
        let plan = plan(job, code, space, feeds, scratch);
        // SAFETY: the plan and the feeds were just made for this space.
        unsafe { follow(job, space, &plan, feeds, scratch) };
    });
}

/// Plans how the code covers a space within what is left of `scratch`, and fills `feeds`.
#[inline(never)]
pub(super) fn plan(
    job: &Job,
    code: &'static Code,
    space: &Space,
    feeds: &mut [Feed],
    scratch: &Scratch,
) -> Plan {
    let request = Request {
        code,
        space,
        isa: job.isa,
        room: scratch.room().saturating_sub(walk_bytes(feeds.len())),
        streams: job.streaming,
        forced: job.forced,
    };
    Plan::new(&request, feeds)
}

/// # Safety
/// As for [`run`], with a plan and feeds that were made for the space.
#[inline(always)]
pub(super) unsafe fn follow(
    job: &Job,
    space: &Space,
    plan: &Plan,
    feeds: &[Feed],
    scratch: &mut Scratch,
) {
    // SAFETY: the plan's bytes are reserved.
    scratch.reserve(
        walk_bytes(feeds.len()) + plan.tiling.bytes,
        |scratch| unsafe {
            walk(job, space, plan, feeds, scratch);
        },
    );
}

/// # Safety
/// As for [`follow`], with the bytes of the walk and its buffers free in `scratch`.
#[inline(never)]
unsafe fn walk(job: &Job, space: &Space, plan: &Plan, feeds: &[Feed], scratch: &mut Scratch) {
    let links = feeds.len();
    let strips = scratch.collect(2 * links, |_| Strip::line(core::ptr::null_mut(), 0));
    let (strips, spare) = strips.split_at_mut(links);
    let buffered = if plan.tiling.bytes == 0 { 0 } else { links };
    let siblings = match buffered {
        0 => None,
        _ => Siblings::find(space, plan.method.interface.links, feeds),
    };
    let mut walk = Walk {
        job,
        space,
        plan,
        feeds,
        strips,
        buffers: scratch.collect(buffered, |_| Buffer::NONE),
        siblings: siblings.as_ref(),
        hoisted: Hoisted::NONE,
        hoisted_extent: (0, 0),
        params_move: false,
    };
    // SAFETY: the walk is the plan's.
    unsafe { walk.run(spare, scratch) };
}

/// The distances of a link that is taken where it lies.
#[inline(always)]
pub(super) fn unplaced_strip(
    job: &Job,
    space: &Space,
    plan: &Plan,
    track: &Track,
    link: Link,
) -> Strip {
    let bytes = isize::from(link.bytes);
    let row_stride = plan.tiling.row_stride(&plan.rows, track);
    let layer_stride = plan.tiling.layer_dim.map_or(0, |dim| track.strides[dim]);
    let strip = Strip {
        column: track.strides[0].wrapping_mul(bytes),
        row: row_stride.wrapping_mul(bytes),
        layer: layer_stride.wrapping_mul(bytes),
        channel: track.channel.wrapping_mul(bytes),
        ..Strip::line(core::ptr::null_mut(), 0)
    };
    if !track.is_operand {
        return strip;
    }
    if job.large && job.revisits && link.access == Access::Load {
        let outer = space.rank - 1;
        let ahead = track.strides[outer].wrapping_mul(bytes * space.lens[outer] as isize);
        return Strip { ahead, ..strip };
    }
    if job.large && plan.tiling.goes_down {
        // What follows a row belongs to a much later tile.
        return Strip {
            ahead: strip.row,
            ..strip
        };
    }
    strip.fetching(job.ahead(), plan.tiling.columns(plan.rows.step))
}

/// A plan under way.
struct Walk<'a> {
    job: &'a Job<'a>,
    space: &'a Space<'a>,
    plan: &'a Plan,
    feeds: &'a [Feed],
    /// Each link as the loop takes it, for the tile at hand.
    strips: &'a mut [Strip],
    buffers: &'a mut [Buffer],
    siblings: Option<&'a Siblings>,
    hoisted: Hoisted,
    /// The rows and columns that `hoisted` holds.
    hoisted_extent: (usize, usize),
    /// Whether any param differs from row to row.
    params_move: bool,
}

impl<'a> Walk<'a> {
    /// # Safety
    /// As for [`run`], with the plan's bytes free in `scratch`.
    #[inline(always)]
    unsafe fn run(&mut self, spare: &mut [Strip], scratch: &mut Scratch) {
        let Plan { rows, tiling, .. } = self.plan;
        let stores_in_place = self.lay_out(scratch);
        let mut runner = Runner::new(&self.plan.method, rows.params, spare);
        let prefetching = match self.space.rank {
            1 => self.job.prefetches_one_row,
            _ => self.job.large,
        };
        let layers = tiling.layer_dim.map_or(1, |dim| self.space.lens[dim]);
        let mut tile = Tile::first(self.space, rows, tiling);
        loop {
            // SAFETY: the tile is within the space and the tiling, so its links' strips hold it
            // once they are placed, and the hoisted values are made from those.
            unsafe {
                self.place(&tile);
                let columns = (tile.chunk * tiling.inner).max(rows.step);
                let hoisted = self.hoist(&tile, columns, &mut runner);
                let frame = Frame {
                    layers,
                    rows: tile.rows,
                    columns,
                    strips: self.strips,
                    hoisted,
                    params_move: self.params_move,
                    prefetching,
                    streaming: self.job.streaming && stores_in_place,
                    aligns_steps: false,
                };
                if !stores_in_place {
                    self.run_through_buffers(&tile, &frame, &mut runner);
                } else if !(frame.streaming && runner.stream_middles(&frame)) {
                    runner.run(&frame);
                }
            }
            if !tile.advance(self.space, rows, tiling) {
                return;
            }
        }
    }

    /// Takes the buffers, and sets the distances of each strip. Returns whether every store goes
    /// straight to its operand.
    #[inline(always)]
    fn lay_out(&mut self, scratch: &mut Scratch) -> bool {
        let Plan { rows, tiling, .. } = self.plan;
        let interface = self.plan.method.interface;
        let mut stores_in_place = true;
        for (index, (track, link)) in self.space.tracks.iter().zip(interface.links).enumerate() {
            let feed = self.feeds[index];
            self.strips[index] = unplaced_strip(self.job, self.space, self.plan, track, *link);
            stores_in_place &= link.access != Access::Store || feed == Feed::Direct;
            if feed != Feed::Direct && !self.is_led(index) {
                let (track, link) = self.buffered(index);
                self.buffers[index] = Buffer::new(self.plan, track, link, feed, scratch);
            }
        }
        self.params_move = interface.params_move(self.strips);
        let capacity = match rows.params {
            Params::Uniform => return stores_in_place,
            Params::Prepared => tiling.rows,
            Params::Varying if self.params_move => tiling.rows * tiling.columns(rows.step),
            Params::Varying => tiling.columns(rows.step),
        };
        let (count, bytes) = self.plan.method.hoisted();
        if count > 0 && rows.step > 1 {
            self.hoisted.spacing = capacity * bytes;
            self.hoisted.ptr = scratch.take(self.hoisted.spacing * count);
        }
        stores_in_place
    }

    /// Whether a link is fed from the buffer of a sibling.
    fn is_led(&self, index: usize) -> bool {
        self.siblings.is_some_and(|siblings| siblings.is_led(index))
    }

    /// What a link's buffer holds.
    fn buffered(&self, index: usize) -> (&'a Track, Link) {
        match self.siblings {
            Some(siblings) if siblings.is_lead(index) => (&siblings.track, siblings.link),
            _ => (
                &self.space.tracks[index],
                self.plan.method.interface.links[index],
            ),
        }
    }

    fn transfer<'t>(&self, index: usize, tile: &'t Tile) -> Transfer<'t>
    where
        'a: 't,
    {
        let (track, link) = self.buffered(index);
        Transfer {
            isa: self.job.isa,
            mover: self.job.mover,
            space: self.space,
            plan: self.plan,
            tile,
            track,
            link,
            feed: self.feeds[index],
        }
    }

    /// Points each strip at the tile, filling the buffers that are read.
    ///
    /// # Safety
    /// The tile is within the space and the tiling.
    #[inline(always)]
    unsafe fn place(&mut self, tile: &Tile) {
        // Only the first tile has not moved, and it lies at the origin.
        let moved_dims = if tile.moved == 0 { 0 } else { self.space.rank };
        let origin = &tile.origin[..moved_dims];
        for (index, track) in self.space.tracks.iter().enumerate() {
            if matches!(self.feeds[index], Feed::Direct | Feed::Tail) {
                self.strips[index].ptr = track.address(track.offset_at(origin.iter().copied()));
                continue;
            }
            if self.is_led(index) {
                continue;
            }
            let transfer = self.transfer(index, tile);
            // SAFETY: the buffer was taken for this link, and the tile is within the tiling.
            unsafe { transfer.present(&mut self.buffers[index], &mut self.strips[index]) };
            if self.job.large && self.plan.tiling.goes_down {
                transfer.fetch_tile_below();
            }
        }
        if let Some(siblings) = self.siblings {
            siblings.share(self.strips);
        }
    }

    /// The hoisted values of the tile's params, computed unless the last tile had the same.
    ///
    /// # Safety
    /// The strips are placed at the tile, which has this many columns.
    #[inline(always)]
    unsafe fn hoist(&mut self, tile: &Tile, columns: usize, runner: &mut Runner) -> Hoisted {
        let is_prepared = self.plan.rows.params == Params::Prepared;
        if self.hoisted.ptr.is_null() {
            return Hoisted::NONE;
        }
        if is_prepared && tile.rows < self.plan.rows.step {
            self.hoisted_extent = (0, 0);
            return Hoisted::NONE;
        }
        let mut links = self
            .space
            .tracks
            .iter()
            .zip(self.plan.method.interface.links);
        let has_moved =
            links.any(|(track, link)| link.access == Access::Param && tile.has_moved(track));
        let (extent, pitch) = match (is_prepared, self.params_move) {
            (true, _) => ((1, tile.rows), 1),
            (false, true) => ((tile.rows, columns), columns),
            (false, false) => ((1, columns), 0),
        };
        self.hoisted.pitch = pitch;
        if has_moved || extent != self.hoisted_extent {
            self.hoisted_extent = extent;
            let mut frame = Frame::new(extent.0, extent.1, self.strips);
            frame.hoisted = self.hoisted;
            // SAFETY: the params are fed as the plan's way of hoisting takes them, and the buffer
            // holds the values of the greatest tile.
            unsafe { runner.prepare(&frame, is_prepared) };
        }
        self.hoisted
    }

    /// Runs a tile some of whose stores go to buffers, and drains those.
    ///
    /// # Safety
    /// The frame is the tile's.
    #[inline(never)]
    unsafe fn run_through_buffers(&self, tile: &Tile, frame: &Frame, runner: &mut Runner) {
        let is_ragged = !frame.columns.is_multiple_of(self.plan.rows.step);
        let tail = self.feeds.iter().position(|&feed| feed == Feed::Tail);
        // SAFETY: the frame is valid, and each buffer holds its link's part of the tile once the
        // loop has run.
        unsafe {
            if let Some(index) = tail.filter(|_| is_ragged) {
                let transfer = self.transfer(index, tile);
                let buffer = &self.buffers[index];
                runner.run_with_tail_aside(frame, index, transfer.strip(buffer));
                transfer.drain_tail(buffer, frame.strips[index]);
            } else {
                runner.run(frame);
            }
            for (index, link) in self.plan.method.interface.links.iter().enumerate() {
                if link.access == Access::Store && self.feeds[index] == Feed::Columns {
                    self.transfer(index, tile).drain(&self.buffers[index]);
                }
            }
        }
    }
}
