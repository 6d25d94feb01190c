//! Runs the maps of a tile, and keeps their plans, since most tiles have the shape of the last.

use crate::abi::routine::{Map, Passes};
use crate::exec::job::Job;
use crate::exec::map;
use crate::exec::scratch::{Scratch, bytes_for};
use crate::plan::feed::Feed;
use crate::plan::map::Plan;
use crate::plan::space::Space;
use crate::plan::track::{Dims, MAX_DIMS, Track};

/// Plans are kept only while they leave the tile most of the stack.
const MOST_KEPT_BYTES: usize = 4 << 10;

/// A box of a tile, over which a map runs.
pub(super) trait Extent {
    /// The number of its dimensions.
    fn rank(&self) -> usize;
    /// Their lengths.
    fn lens(&self) -> &Dims<usize>;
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
}

impl<'a> Kept<'a> {
    const fn bytes(links: usize) -> usize {
        bytes_for::<Track>(links) + bytes_for::<Feed>(links) + bytes_for::<isize>(links)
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
        }
    }

    /// # Safety
    /// As for [`Maps::run`].
    unsafe fn run(&mut self, job: &Job, extent: &impl Extent, scratch: &mut Scratch) {
        let rank = extent.rank();
        let plan = match &self.plan {
            Some(plan) if self.lens[..rank].iter().eq(&extent.lens()[..rank]) => {
                for (link, track) in self.space.tracks.iter_mut().enumerate() {
                    track.offset = extent.offset(link) + self.shifts[link];
                }
                plan
            }
            _ => {
                let plan = self.plan_anew(job, extent, scratch);
                &*self.plan.insert(plan)
            }
        };
        // SAFETY: the plan is for a space of these lengths and strides, now at the extent's offsets.
        unsafe { map::follow(job, &self.space, plan, self.feeds, scratch) };
    }

    fn plan_anew(&mut self, job: &Job, extent: &impl Extent, scratch: &Scratch) -> Plan {
        let space = &mut self.space;
        space.rank = extent.rank();
        space.lens = *extent.lens();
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
        space.simplify(self.map.code.interface.first_store());
        for (shift, track) in self.shifts.iter_mut().zip(&*space.tracks) {
            *shift += track.offset;
        }
        map::plan(job, self.map.code, space, self.feeds, scratch)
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
        let most_links = passes.maps().map(|map| map.sources.len()).max();
        let most_links = most_links.unwrap_or(0);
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
            core::ptr::eq(kept.map.code, map.code) && kept.map.sources == map.sources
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
