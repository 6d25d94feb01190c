//! The plans in which a loop for short rows takes the place of the scalar one.

use super::{Plan, Request};
use crate::abi::code::Loops;
use crate::options::Strategy;
use crate::plan::feed::{Feed, Params, Rows};
use crate::plan::permuted::Span;
use crate::plan::shortcut::Shortcut;
use crate::plan::slim::Candidate;
use crate::plan::space::product;
use crate::plan::track::Track;

/// A permuted loop takes longer to set up.
const ELEMENTS_PER_PERMUTED_CALL: usize = 4096;

impl Request<'_> {
    /// The scalar loop's plan with a permuted loop in its place, if that pays or is forced.
    #[inline]
    pub(super) fn permuted(&self, feeds: &mut [Feed]) -> Option<Plan> {
        let space = self.space;
        let loops = self.code.loops(self.isa.vector_bits());
        loops.permuted?;
        let may_gain =
            space.lens[0] < loops.step || space.tracks.iter().any(|track| track.strides[0] < 0);
        if !may_gain || self.streams || space.has_blocks() {
            return None;
        }
        self.lay_out_permuted(loops, feeds)
    }

    #[inline(never)]
    fn lay_out_permuted(&self, loops: &'static Loops, feeds: &mut [Feed]) -> Option<Plan> {
        let space = self.space;
        let interface = &self.code.interface;
        // Most spaces fail already here, before the work of tiling.
        let span = Span::within([space.lens[0], space.lens[1], space.lens[2]], loops.step)?;
        let is_forced = self.forced == Some(Strategy::Permuted);
        let has_constant_rows = |track: &Track| track.strides[0] == 0 && track.strides[1] != 0;
        if span.phases > 1 && !is_forced && !space.tracks.iter().any(has_constant_rows) {
            return None;
        }
        let rows = Rows {
            joined: 1,
            len: space.lens[0],
            step: 1,
            params: Params::Varying,
            dim: (space.rank - 1).min(1),
            buffers_all: false,
        };
        self.fill_feeds(interface, &rows, feeds);
        let mut plan = self.with_rows(self.way(self.code.loops(0), 1), rows, feeds);
        plan.method.shortcut = Shortcut::Permuted(loops);

        let (span, lens) = Span::in_tiles(space, interface, loops, &rows, &plan.tiling, feeds)?;
        let is_long = product(&lens) >= space.elements().min(ELEMENTS_PER_PERMUTED_CALL);
        let pays = is_long && span.pays(lens, loops, self.rereads());
        ((pays || is_forced) && plan.tiling.bytes <= self.room).then_some(plan)
    }

    /// The scalar loop's plan with a slim loop in its place, if that pays or is forced.
    #[inline(never)]
    pub(super) fn slim(&self, feeds: &mut [Feed]) -> Option<Plan> {
        let space = self.space;
        let interface = &self.code.interface;
        let columns = space.lens[0];
        let strides_of = |link: usize| {
            let bytes = isize::from(interface.links[link].bytes);
            core::array::from_fn(|dim| space.tracks[link].strides[dim].wrapping_mul(bytes))
        };
        let candidate = Candidate::new(self.code, self.isa, columns, strides_of)?;
        let rereads = self.rereads();
        let rows = product(&space.lens[1..space.rank]);
        // From memory it loses to the usual loops, which fetch their inputs ahead.
        let pays = candidate.beats_rows(interface, rows, rereads)
            && candidate.beats_joining(rereads, rows / space.lens[1])
            && !self.streams;
        (pays || self.forced == Some(Strategy::Slim)).then_some(())?;
        let way = self.way(self.code.loops(0), 1);
        let mut rows = self.rows(way, feeds)?;
        if self.has_long_layers(way) {
            rows.dim = way.joined;
        }
        let mut plan = self.with_rows(way, rows, feeds);
        plan.method.shortcut = Shortcut::Slim(candidate.slim);
        let are_direct = feeds.iter().all(|&feed| feed == Feed::Direct);
        are_direct.then_some(plan)
    }
}
