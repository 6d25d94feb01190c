//! Runs the maps of a tile, and keeps their plans, since most tiles have the shape of the last.

use crate::abi::frame::{Frame, Strip};
use crate::abi::routine::{Map, Passes};
use crate::exec::job::Job;
use crate::exec::map;
use crate::exec::runner;
use crate::exec::scratch::{Scratch, bytes_for};
use crate::plan::feed::Feed;
use crate::plan::map::Plan;
use crate::plan::space::Space;
use crate::plan::track::{Dims, MAX_DIMS, Track};

/// Plans are kept only while they leave the tile most of the stack.
const MOST_KEPT_BYTES: usize = 6 << 10;

/// A box of a tile, over which a map runs.
pub(super) trait Extent {
    /// The number of its dimensions.
    fn rank(&self) -> usize;
    /// The length of one.
    fn len(&self, dim: usize) -> usize;
    /// A link's track over it.
    fn track(&self, link: usize) -> Track;
    /// That track's offset alone.
    fn offset(&self, link: usize) -> isize;
}

/// A map, and how it last ran.
struct Kept<'a> {
    map: &'static Map,
    /// The box that the plan is for.
    lens: Dims<usize>,
    plan: Option<Plan>,
    space: Space<'a>,
    feeds: &'a mut [Feed],
    /// What simplifying the space added to each track's offset.
    shifts: &'a mut [isize],
    /// If the plan is one frame: its strips, and as many spare ones.
    strips: &'a mut [Strip],
    is_one_frame: bool,
    params_move: bool,
}

impl<'a> Kept<'a> {
    const fn bytes(links: usize) -> usize {
        let planning = bytes_for::<Track>(links) + bytes_for::<Feed>(links);
        planning + bytes_for::<isize>(links) + bytes_for::<Strip>(2 * links)
    }

    fn new(map: &'static Map, scratch: &mut Scratch<'a>) -> Self {
        let links = map.sources.len();
        Self {
            map,
            lens: [0; MAX_DIMS],
            plan: None,
            space: Space {
                rank: 0,
                lens: [0; MAX_DIMS],
                tracks: scratch.collect(links, |_| Track::single(0, 1)),
            },
            feeds: scratch.collect(links, |_| Feed::Direct),
            shifts: scratch.collect(links, |_| 0),
            strips: scratch.collect(2 * links, |_| Strip::line(core::ptr::null_mut(), 0)),
            is_one_frame: false,
            params_move: false,
        }
    }

    /// # Safety
    /// As for [`Maps::run`].
    unsafe fn run(&mut self, job: &Job, extent: &impl Extent, scratch: &mut Scratch) {
        if (0..extent.rank()).all(|dim| self.lens[dim] == extent.len(dim)) {
            for (link, track) in self.space.tracks.iter_mut().enumerate() {
                track.offset = extent.offset(link) + self.shifts[link];
            }
        } else {
            self.plan_anew(job, extent, scratch);
        }
        let plan = self.plan.as_ref().expect("no extent is empty");
        if !self.is_one_frame {
            // SAFETY: the plan is for a space of these lengths and strides, now at the extent's
            // offsets.
            return unsafe { map::follow(job, &self.space, plan, self.feeds, scratch) };
        }
        let (strips, spare) = self.strips.split_at_mut(self.feeds.len());
        for (strip, track) in strips.iter_mut().zip(&*self.space.tracks) {
            strip.ptr = track.address(track.offset);
        }
        let frame = Frame {
            params_move: self.params_move,
            prefetching: job.large,
            streaming: job.streaming,
            ..Frame::new(plan.tiling.rows, plan.rows.len, strips)
        };
        // SAFETY: the frame is all of that space, and the plan takes each link where it lies.
        unsafe { runner::run_once(&plan.method, plan.rows.params, &frame, spare) };
    }

    #[inline(never)]
    fn plan_anew(&mut self, job: &Job, extent: &impl Extent, scratch: &Scratch) {
        let space = &mut self.space;
        space.rank = extent.rank();
        space.lens = [1; MAX_DIMS];
        for dim in 0..space.rank {
            space.lens[dim] = extent.len(dim);
        }
        for (link, track) in space.tracks.iter_mut().enumerate() {
            *track = extent.track(link);
            self.shifts[link] = -track.offset;
        }
        // Each box starts elsewhere in a block, so such a plan serves no other.
        self.lens = if space.has_blocks() {
            [0; MAX_DIMS]
        } else {
            space.lens
        };
        space.split_blocks();
        space.simplify(self.map.code.interface.first_store);
        for (shift, track) in self.shifts.iter_mut().zip(&*space.tracks) {
            *shift += track.offset;
        }
        let plan = map::plan(job, self.map.code, space, self.feeds, scratch);
        self.is_one_frame = plan.is_one_frame(space, self.feeds);
        let links = space.tracks.iter().zip(plan.method.interface.links);
        for (strip, (track, &link)) in self.strips.iter_mut().zip(links) {
            *strip = map::unplaced_strip(job, space, &plan, track, link);
        }
        self.params_move = plan.method.interface.params_move(self.strips);
        self.plan = Some(plan);
    }
}

/// The maps of a kernel's passes, with the scratch that they run in.
pub(super) struct Maps<'a, 's> {
    kept: &'a mut [Kept<'a>],
    scratch: &'s mut Scratch<'a>,
}

impl<'a, 's> Maps<'a, 's> {
    /// The scratch that they need besides their buffers.
    pub(super) fn bytes(passes: &Passes) -> usize {
        let most_links = passes.most_links;
        Self::kept_bytes(passes).unwrap_or(Kept::bytes(most_links)) + map::bookkeeping(most_links)
    }

    fn kept_bytes(passes: &Passes) -> Option<usize> {
        let each = |map: &Map| bytes_for::<Kept>(1) + Kept::bytes(map.sources.len());
        let bytes = passes.maps().map(each).sum();
        (bytes <= MOST_KEPT_BYTES).then_some(bytes)
    }

    pub(super) fn new(passes: &Passes, scratch: &'s mut Scratch<'a>) -> Self {
        let mut kept: &mut [Kept] = &mut [];
        if Self::kept_bytes(passes).is_some() {
            let mut maps = passes.maps();
            let mut list = scratch.split_off(bytes_for::<Kept>(passes.maps().count()));
            kept = list.collect(passes.maps().count(), |_| {
                Kept::new(maps.next().expect("they were counted"), scratch)
            });
        }
        Self { kept, scratch }
    }

    /// # Safety
    /// The extent's tracks are valid for the map's links, and no other thread touches the bytes that
    /// it stores. A link's track differs between extents of equal lengths only in its offset and the
    /// phases of its blocks.
    pub(super) unsafe fn run(&mut self, job: &Job, map: &'static Map, extent: &impl Extent) {
        let is_for_map = |kept: &&mut Kept| {
            let has_sources = || core::ptr::eq(kept.map, map) || kept.map.sources == map.sources;
            core::ptr::eq(kept.map.code, map.code) && has_sources()
        };
        // SAFETY: a kept plan is for this map.
        unsafe {
            match self.kept.iter_mut().find(is_for_map) {
                Some(kept) => kept.run(job, extent, self.scratch),
                None => self
                    .scratch
                    .reserve(Kept::bytes(map.sources.len()), |scratch| {
                        Kept::new(map, scratch).run(job, extent, scratch);
                    }),
            }
        }
    }
}
