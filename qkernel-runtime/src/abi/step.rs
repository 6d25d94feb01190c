//! Vector code's access to memory.
//!
//! These methods are inlined into every loop, so each takes all parts of a value at once, and gets
//! what it needs from the macro as constants. [`parts`] says what `PARTS` and `SHARE` mean.
//! Streamed stores and repeated loads that have no stand-in are marked rare, so that the usual step
//! takes no jump.

use core::cell::Cell;
use core::marker::PhantomData;

use super::frame::{Hoisted, Strip};
use super::interface::STREAMS;
use super::parts::{self, each_part, store_parts};
use crate::simd::{CACHE_LINE, Simd, rarely, unaligned};

/// Where a loop keeps its slots and hoisted values.
pub trait Mode {
    /// Whether they are loaded for each column, and not held in registers for a row.
    const VARYING: bool;
}

/// Params are constant along a row.
pub(super) enum Uniform {}

impl Mode for Uniform {
    const VARYING: bool = false;
}

/// Params change along a row.
pub(super) enum Varying {}

impl Mode for Varying {
    const VARYING: bool = true;
}

/// How the tensors of a frame are known to lie.
#[derive(Clone, Copy)]
pub(super) enum Known {
    Nothing,
    /// Each one's columns are adjacent values.
    Planar,
    /// Each one's columns are adjacent values, or adjacent elements if it interleaves.
    Dense,
}

/// One step's place in each link.
///
/// Its methods are safe because only a loop makes one, from a frame that is valid for an interface,
/// and hands it only to a [`Program`](super::program::Program) that keeps to that interface.
pub struct Step<'a, S: Simd, M> {
    pub(super) simd: S,
    pub(super) strips: &'a [Strip],
    /// Each link's first element in this row.
    pub(super) starts: &'a mut [*mut u8],
    pub(super) column: isize,
    /// A register for each hoisted value, then for each slot. It is no memory once inlined.
    pub(super) held: &'a mut [S::Reg],
    pub(super) hoisted: Hoisted,
    /// The step's first place in the buffer of hoisted values.
    pub(super) index: usize,
    /// If not 0, interleaved elements are taken as planes of this many values: one step's.
    pub(super) flat_plane: usize,
    pub(super) streaming: bool,
    pub(super) known: Known,
    /// Whether stores that are not streamed fetch the lines ahead of them.
    pub(super) fetches_results: bool,
    /// Where this step's values of some inputs lie. For one that repeats it is a step of copies, so
    /// that reading it takes no jump.
    pub(super) sources: [Option<*mut u8>; STREAMS],
    pub(super) in_doubt: Cell<bool>,
    pub(super) mode: PhantomData<M>,
}

impl<'a, S: Simd, M> Step<'a, S, M> {
    /// The first step of rows whose columns are adjacent values, and that are neither streamed nor
    /// fetched ahead. It has no buffer of hoisted values.
    #[inline(always)]
    pub(super) fn planar(
        simd: S,
        strips: &'a [Strip],
        starts: &'a mut [*mut u8],
        held: &'a mut [S::Reg],
    ) -> Self {
        Self {
            simd,
            strips,
            starts,
            column: 0,
            held,
            hoisted: Hoisted::NONE,
            index: 0,
            flat_plane: 0,
            streaming: false,
            known: Known::Planar,
            fetches_results: false,
            sources: const { [None; STREAMS] },
            in_doubt: Cell::new(false),
            mode: PhantomData,
        }
    }
}

macro_rules! widening_loads {
    ($($(#[$doc:meta])* $method:ident($stored:ty => $lane:ty), $repeat:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $method<const PARTS: usize>(&self, link: usize, channel: usize) -> [S::Reg; PARTS] {
            const BYTES: usize = size_of::<$stored>();
            // SAFETY: the row has one value that repeats, or else a whole step lies at its place.
            unsafe {
                let Some(start) = self.place(link, channel, BYTES) else {
                    rarely();
                    let value = unaligned::read::<$stored>(self.row_start(link, channel));
                    return parts::same::<S, PARTS>(self.$repeat(value as $lane));
                };
                let mut parts = parts::same::<S, PARTS>(self.simd.splat_32(0));
                each_part!(part in PARTS => {
                    let offset = part.wrapping_mul(const { S::BYTES / size_of::<$lane>() * BYTES });
                    parts[part] = self.simd.$method(start.wrapping_add(offset))
                });
                parts
            }
        }
    )*};
}

impl<S: Simd, M: Mode> Step<'_, S, M> {
    /// A channel of a link's first element in this step.
    #[inline(always)]
    pub(super) fn address(&self, link: usize, channel: usize) -> *mut u8 {
        let along = self.strips[link].column.wrapping_mul(self.column);
        self.row_start(link, channel).wrapping_offset(along)
    }

    /// A channel of a link's first element in this row.
    #[inline(always)]
    pub(super) fn row_start(&self, link: usize, channel: usize) -> *mut u8 {
        let across = self.strips[link].channel.wrapping_mul(channel as isize);
        self.starts[link].wrapping_offset(across)
    }

    /// Moves the sources along. A product with the column would delay each load.
    #[inline(always)]
    pub(super) fn move_sources(&mut self, columns: isize) {
        each_part!(link in STREAMS => if let Some(source) = &mut self.sources[link % STREAMS] {
            *source = source.wrapping_offset(self.strips[link].column.wrapping_mul(columns));
        });
    }

    /// Whether an input has one value for the whole row.
    #[inline(always)]
    fn repeats(&self, link: usize) -> bool {
        matches!(self.known, Known::Nothing) && self.strips[link].column == 0
    }

    /// Where this step's values of an input lie, which have `bytes`. `None` if only one value does.
    #[inline(always)]
    fn place(&self, link: usize, channel: usize, bytes: usize) -> Option<*mut u8> {
        if link < STREAMS && self.sources[link].is_some() {
            return self.sources[link];
        }
        if self.repeats(link) {
            return None;
        }
        Some(self.along(self.row_start(link, channel), bytes))
    }

    /// This step's place in a row whose columns are known to be `bytes` apart.
    #[inline(always)]
    fn along(&self, row: *mut u8, bytes: usize) -> *mut u8 {
        row.wrapping_offset(self.column.wrapping_mul(bytes as isize))
    }

    /// Reads a channel as it is. This and the widening loads are for links that do not interleave.
    #[inline(always)]
    pub fn load<const BYTES: usize, const PARTS: usize, const SHARE: usize>(
        &self,
        link: usize,
        channel: usize,
    ) -> [S::Reg; PARTS] {
        // SAFETY: the row has one value that repeats, or else a whole step lies at its place.
        unsafe {
            let Some(start) = self.place(link, channel, BYTES) else {
                rarely();
                let copy = parts::splat::<S, BYTES>(self.simd, self.row_start(link, channel));
                return parts::same::<S, PARTS>(copy);
            };
            parts::read::<S, PARTS, SHARE>(self.simd, start)
        }
    }

    widening_loads! {
        /// Reads `u8` into 16-bit lanes.
        load_u8_16(u8 => u16), repeat_16;
        /// Reads `i8` into 16-bit lanes.
        load_i8_16(i8 => u16), repeat_16;
        /// Reads `u8` into 32-bit lanes.
        load_u8_32(u8 => u32), repeat_32;
        /// Reads `i8` into 32-bit lanes.
        load_i8_32(i8 => u32), repeat_32;
        /// Reads `u16` into 32-bit lanes.
        load_u16_32(u16 => u32), repeat_32;
        /// Reads `i16` into 32-bit lanes.
        load_i16_32(i16 => u32), repeat_32;
        /// Reads `f16` as `f32`.
        load_f16(u16 => u32), repeat_f16;
    }

    #[inline(always)]
    fn repeat_16(&self, value: u16) -> S::Reg {
        self.simd.splat_16(value)
    }

    #[inline(always)]
    fn repeat_32(&self, value: u32) -> S::Reg {
        self.simd.splat_32(value)
    }

    #[inline(always)]
    fn repeat_f16(&self, code: u32) -> S::Reg {
        self.simd.widen_f16(self.simd.splat_16(code as u16)).0
    }

    /// Writes a link of one channel, whose values have `bytes`.
    #[inline(always)]
    pub fn store<const PARTS: usize>(&self, link: usize, bytes: usize, parts: [S::Reg; PARTS]) {
        let start = self.along(self.row_start(link, 0), bytes);
        let ahead = self.fetches_results.then_some(self.strips[link].ahead);
        // SAFETY: there is room for a whole step, aligned if it is streamed.
        unsafe { store_parts(self.simd, start, parts, self.streaming, ahead) }
    }

    /// Writes `f32` values to a link of one channel, as `f16`.
    #[inline(always)]
    pub fn store_f16<const PARTS: usize>(&self, link: usize, parts: [S::Reg; PARTS]) {
        let start = self.along(self.row_start(link, 0), size_of::<u16>());
        each_part!(part in PARTS => if part & 1 == 0 {
            let (low, high) = (parts[part], parts[(part + 1) % PARTS]);
            let target = start.wrapping_add(part * S::BYTES / 2);
            // SAFETY: there is room for a whole step, aligned if it is streamed.
            unsafe {
                if self.streaming {
                    rarely();
                    self.simd.store_streaming(target, self.simd.narrow_f32(low, high));
                } else {
                    // AMD's CPUs, which run most loops that do not fetch, are quicker with one whole
                    // store. So is a loop of 512 bits that loads its params too.
                    match self.fetches_results && const { !M::VARYING || S::BYTES < CACHE_LINE } {
                        true => self.simd.store_f16(target, low, high),
                        false => self.simd.store(target, self.simd.narrow_f32(low, high)),
                    }
                    if (part * S::BYTES / 2).is_multiple_of(CACHE_LINE) {
                        self.fetch_ahead_of(link, target, S::BYTES);
                    }
                }
            }
        });
    }

    /// Writes a channel of a link that does not interleave, or one that fills no register. It is
    /// streamed only in whole cache lines, since the planes take turns.
    #[inline(always)]
    pub fn store_plane<const BYTES: usize, const PARTS: usize, const SHARE: usize>(
        &self,
        link: usize,
        channel: usize,
        parts: [S::Reg; PARTS],
    ) {
        let start = self.along(self.row_start(link, channel), BYTES);
        // SAFETY: there is room for a whole step of this channel, aligned if it is streamed.
        unsafe {
            if const { SHARE == 1 && S::BYTES == CACHE_LINE } {
                let ahead = self.fetches_results.then_some(self.strips[link].ahead);
                return store_parts(self.simd, start, parts, self.streaming, ahead);
            }
            parts::write::<S, PARTS, SHARE>(start, parts);
        }
        self.fetch_ahead_of(link, start, const { PARTS * S::BYTES / SHARE });
    }

    /// Fetches the lines that a later step will store to, as this one does to `bytes` at `target`.
    #[inline(always)]
    fn fetch_ahead_of(&self, link: usize, target: *mut u8, bytes: usize) {
        if self.fetches_results {
            parts::fetch(self.simd, target, self.strips[link].ahead, bytes);
        }
    }

    /// The bytes from one plane of a link to the next, or `None` if it must be shuffled.
    #[inline(always)]
    fn plane<const N: usize, const BYTES: usize>(&self, link: usize) -> Option<isize> {
        let strip = &self.strips[link];
        if self.flat_plane != 0 {
            return Some(self.flat_plane.wrapping_mul(BYTES) as isize);
        }
        match self.known {
            Known::Dense => None,
            Known::Nothing if strip.column == const { (N * BYTES) as isize } => None,
            _ => Some(strip.channel),
        }
    }

    /// The first value of this step, in a link that interleaves.
    #[inline(always)]
    fn element<const N: usize, const BYTES: usize>(&self, link: usize) -> *mut u8 {
        match self.known {
            Known::Nothing => self.address(link, 0),
            Known::Planar => self.along(self.starts[link], BYTES),
            Known::Dense => self.along(self.starts[link], const { N * BYTES }),
        }
    }

    /// Reads one part of each channel of a link that interleaves, whose values have `BYTES`.
    #[inline(always)]
    pub fn load_channels<const N: usize, const BYTES: usize, const SHARE: usize>(
        &self,
        link: usize,
        part: usize,
    ) -> [S::Reg; N] {
        let simd = self.simd;
        let start = self.element::<N, BYTES>(link);
        let offset = part.wrapping_mul(S::BYTES);
        // SAFETY: one element repeats or a whole step lies there, interleaved or in planes as the
        // strip says, and the part is within it. A padded copy has `N` whole registers.
        unsafe {
            let Some(plane) = self.plane::<N, BYTES>(link) else {
                let elements = start.wrapping_add(offset.wrapping_mul(N));
                if const { SHARE == 1 } {
                    return simd.load_interleaved::<N, BYTES>(elements);
                }
                let padded = parts::read::<S, N, SHARE>(simd, elements);
                return simd.load_interleaved::<N, BYTES>((&raw const padded).cast());
            };
            let mut channels = parts::same::<S, N>(simd.splat_32(0));
            if self.repeats(link) {
                rarely();
                each_part!(channel in N => {
                    let value = start.wrapping_offset(plane.wrapping_mul(channel as isize));
                    channels[channel] = parts::splat::<S, BYTES>(simd, value)
                });
                return channels;
            }
            let first = start.wrapping_add(offset);
            each_part!(channel in N => {
                let source = first.wrapping_offset(plane.wrapping_mul(channel as isize));
                [channels[channel]] = parts::read::<S, 1, SHARE>(simd, source)
            });
            channels
        }
    }

    /// Writes some parts of each channel of a link that interleaves, whose values have `BYTES`.
    /// They go out in the order of memory, which the caches take up to a fifth faster.
    #[inline(always)]
    pub fn store_channels<
        const N: usize,
        const BYTES: usize,
        const SHARE: usize,
        const PARTS: usize,
    >(
        &self,
        link: usize,
        first_part: usize,
        channels: [[S::Reg; PARTS]; N],
    ) {
        let start = self.element::<N, BYTES>(link);
        let offset = first_part.wrapping_mul(S::BYTES);
        let run_bytes = const { PARTS * S::BYTES };
        let mut first = start.wrapping_add(offset);
        let mut distance = run_bytes as isize;
        let mut runs = channels;
        // SAFETY: there is room for a whole step of elements, interleaved or in planes as the strip
        // says, and the parts are within it. If they are streamed, each register is aligned.
        unsafe {
            if let Some(plane) = self.plane::<N, BYTES>(link) {
                distance = plane;
            } else {
                runs = parts::interleave::<S, N, BYTES, PARTS>(self.simd, channels);
                first = start.wrapping_add(offset.wrapping_mul(N));
                if const { SHARE > 1 } {
                    return parts::write::<S, N, SHARE>(
                        first,
                        unaligned::read(runs.as_ptr().cast()),
                    );
                }
            }
            let target = |run: usize| first.wrapping_offset(distance.wrapping_mul(run as isize));
            if const { SHARE == 1 } && self.streaming {
                rarely();
                each_part!(run in N => store_parts(self.simd, target(run), runs[run], true, None));
                return;
            }
            each_part!(run in N => parts::write::<S, PARTS, SHARE>(target(run), runs[run]));
            if distance == run_bytes as isize && matches!(self.known, Known::Dense) {
                return self.fetch_ahead_of(link, first, const { N * PARTS * S::BYTES });
            }
            each_part!(run in N => self.fetch_ahead_of(link, target(run), run_bytes));
        }
    }

    /// Puts the step in doubt if a lane's low 16 bits are below its window. Returns the parts.
    #[inline(always)]
    pub fn doubt<const PARTS: usize>(
        &self,
        parts: [S::Reg; PARTS],
        windows: [S::Reg; PARTS],
    ) -> [S::Reg; PARTS] {
        let mut least = parts[0];
        let mut widest = windows[0];
        each_part!(part in PARTS => if part > 0 {
            least = self.simd.min_u16(least, parts[part]);
            if M::VARYING {
                widest = self.simd.max_u16(widest, windows[part]);
            }
        });
        let near_tie = self.simd.any_low_half_below(least, widest);
        self.in_doubt.set(self.in_doubt.get() | near_tie);
        parts
    }
}
