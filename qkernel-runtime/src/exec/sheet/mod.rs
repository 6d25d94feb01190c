//! Runs a call whose operands all lie as rows and columns, without a plan.

mod blocks;
mod map;
mod params;
mod work;

use core::mem::{MaybeUninit, swap};

use super::grouped::lines;
use super::job::Job;
use super::scratch::Scratch;
use crate::abi::frame::{Frame, Strip, turn};
use crate::abi::routine::{Body, Passes, Port, Routine};
use crate::dtype::DType;
use crate::isa::Isa;
use crate::moves::{self, Mover};
use crate::operand::argument::Argument;
use crate::operand::granularity::Granularity;
use crate::options::Options;
use crate::plan::cost::PREFETCHING_FROM_BYTES;
use crate::plan::groups::Lines;
use crate::plan::load::Load;
use crate::plan::policy;
use crate::plan::sheet::{Binder, FEW_ELEMENTS, MOST_PORTS, Places, Reach, Sheet};
use crate::tensor::Raw;

/// More arguments than these are rare, and would only make every call's frame larger.
pub(crate) const MOST_ARGUMENTS: usize = 6;
/// A row of up to this length gains by no shortcut, and would notice asking.
const SHORT: usize = 512;

/// What a sheet's frame points to.
struct Room {
    strips: [MaybeUninit<Strip>; MOST_PORTS],
    reaches: [MaybeUninit<Reach>; MOST_PORTS],
    values: [MaybeUninit<u64>; MOST_PORTS],
}

/// Fills a [`Room`]. Strips point into that, so it is reached only through this one pointer.
struct Filler {
    room: *mut Room,
    count: usize,
}

impl Places for Filler {
    #[inline(always)]
    fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn push(&mut self, strip: Strip, reach: Reach) {
        // SAFETY: the room outlives its filler, and no reference to it exists.
        unsafe {
            (*self.room).strips[self.count] = MaybeUninit::new(strip);
            (*self.room).reaches[self.count] = MaybeUninit::new(reach);
        }
        self.count += 1;
    }

    #[inline(always)]
    fn push_value(&mut self, value: u64) {
        // SAFETY: the room outlives its filler, and no reference to it exists.
        let kept = unsafe {
            (*self.room).values[self.count] = MaybeUninit::new(value);
            &raw mut (*self.room).values[self.count]
        };
        self.push(Strip::line(kept.cast(), 0), Reach::SINGLE);
    }

    #[inline(always)]
    fn push_single(&mut self, param: Raw) {
        // SAFETY: the param has one element, and params are never uninitialised.
        self.push_value(unsafe { moves::widen_one(param.dtype, param.ptr, param.phase) });
    }
}

/// A call's routine, and the kernel's side of its operands.
#[derive(Clone, Copy)]
pub(crate) struct Small<'a> {
    pub(crate) routine: &'a Routine,
    pub(crate) options: &'a Options<'a>,
    /// The position among the arguments of the one that gives the call its shape.
    pub(crate) lead: usize,
    /// The length of its arrays, or 0.
    pub(crate) width: u32,
    /// Whether it is the first result.
    pub(crate) leads_results: bool,
    /// The groups, if the kernel fixes them.
    pub(crate) group: Option<Granularity>,
}

impl Small<'_> {
    /// Runs the call if it is a sheet, and valid. Otherwise does nothing, and returns `None`.
    ///
    /// # Safety
    /// There are at most [`MOST_ARGUMENTS`], and the results are borrowed exclusively. `declared`
    /// gives the dtype that the routine was compiled for, and that of the scale, for each argument.
    #[inline(always)]
    pub(crate) unsafe fn run_typed<const N: usize>(
        self,
        arguments: [Argument; N],
        reduces: bool,
        declared: impl Fn(usize) -> (DType, Option<DType>),
    ) -> Option<()> {
        let lead = arguments[self.lead].data?;
        // SAFETY: each argument is added in turn, once it is known to have the declared dtypes.
        unsafe {
            self.run_with(
                lead,
                reduces,
                #[inline(always)]
                |binder, filler| {
                    // A loop of this size would not be unrolled.
                    macro_rules! add {
                        ($($index:literal)*) => {$(
                            if const { $index < N } {
                                let argument = arguments[$index % N];
                                let dtype = argument.data.unwrap_or(lead).dtype;
                                if (dtype, argument.scale.map(|scale| scale.dtype)) != declared($index) {
                                    return None;
                                }
                                binder.add(argument, filler)?;
                            }
                        )*};
                    }
                    add!(0 1 2 3 4 5);
                    Some(())
                },
            )
        }
    }

    /// The same, for a call whose code is chosen when it runs. Without `REDUCES`, the code for
    /// groups is not linked.
    ///
    /// # Safety
    /// The arguments have the dtypes that the routine was compiled for, and the results are
    /// borrowed exclusively.
    pub(crate) unsafe fn run<const REDUCES: bool>(self, arguments: &[Argument]) -> Option<()> {
        let lead = arguments[self.lead].data?;
        let add_all = |binder: &mut Binder, filler: &mut Filler| {
            arguments
                .iter()
                .try_for_each(|&argument| binder.add(argument, filler))
        };
        // SAFETY: each argument is added in turn.
        unsafe { self.run_with(lead, REDUCES, add_all) }
    }

    /// # Safety
    /// `add_all` adds each argument in turn, and they are as [`Self::run`] asks.
    #[inline(always)]
    unsafe fn run_with(
        self,
        lead: Raw,
        reduces: bool,
        add_all: impl FnOnce(&mut Binder, &mut Filler) -> Option<()>,
    ) -> Option<()> {
        let Self {
            routine, options, ..
        } = self;
        let isa = options.widest_isa_if_known()?;
        if routine.ports.len() > MOST_PORTS || options.forced.is_some() {
            return None;
        }
        let group = match (&routine.body, self.group, options.group) {
            (Body::Elementwise(_), ..) => None,
            (_, Some(fixed), Some(chosen)) if fixed != chosen => return None,
            (_, fixed, chosen) => Some(
                fixed
                    .or(chosen)
                    .unwrap_or(Granularity::PerLine { axis: -1 }),
            ),
        };
        let mut binder = Binder::new(routine.ports, lead, self.width, self.leads_results, group)?;
        let elements = binder.sheet.elements;
        let may_share = elements > FEW_ELEMENTS && !options.threads.is_caller();
        let load = || Load::new(isa, &routine.body, routine.ports, elements);
        if may_share && load().pieces(&options.threads) > 1 {
            return None;
        }
        let mut room = MaybeUninit::<Room>::uninit();
        let mut filler = Filler {
            room: room.as_mut_ptr(),
            count: 0,
        };
        add_all(&mut binder, &mut filler)?;
        for port in &routine.ports[filler.count..] {
            // These ports are for the first result.
            self.leads_results.then_some(())?;
            filler.push_value(policy::value(port.role, options, lead.dtype)?);
        }
        let sheet = binder.sheet;
        // SAFETY: the room has the place of each port, and a flat sheet is valid for the loop.
        unsafe {
            let strips = (&mut (*filler.room).strips)[..filler.count].assume_init_mut();
            let reaches = (&(*filler.room).reaches)[..filler.count].assume_init_ref();
            let code = match routine.body {
                Body::Elementwise(code) => code,
                Body::Grouped(passes) => {
                    let rows_are_groups = sheet.columns == binder.groups.len;
                    (reduces && rows_are_groups && sheet.block == 0).then_some(())?;
                    let are_columns = binder.groups.are_columns;
                    return run_groups(
                        passes,
                        routine.ports,
                        isa,
                        &{ sheet },
                        are_columns,
                        strips,
                        reaches,
                    );
                }
            };
            let loops = code.loops(isa.vector_bits());
            let is_ragged_in_place = sheet.rereads && sheet.columns & (loops.step - 1) != 0;
            let fits = (loops.step..=SHORT).contains(&sheet.columns) && !is_ragged_in_place;
            if sheet.is_flat() && fits {
                (loops.uniform)(&Frame::new(1, sheet.columns, strips));
                return Some(());
            }
            map::way_for(&sheet)(code, isa, &{ sheet }, strips, reaches)
        }
    }
}

/// Runs a kernel that reduces, if its groups suit. Otherwise does nothing, and returns `None`.
///
/// # Safety
/// The CPU has `isa`. The sheet's rows are the groups, or its columns if `are_columns`. The places
/// in the two slices are those of checked operands.
#[inline(never)]
unsafe fn run_groups(
    passes: &'static Passes,
    ports: &[Port],
    isa: Isa,
    sheet: &Sheet,
    are_columns: bool,
    strips: &mut [Strip],
    reaches: &[Reach],
) -> Option<()> {
    if sheet.elements > FEW_ELEMENTS {
        let bytes = sheet.elements.saturating_mul(Port::tensor_bytes(ports));
        (bytes < PREFETCHING_FROM_BYTES).then_some(())?;
    }
    let mut extent = sheet
        .extent(strips, reaches)
        .filter(|extent| extent.layers == 1 && extent.last_rows == 0)?;
    if are_columns {
        swap(&mut extent.rows, &mut extent.columns);
        turn(strips);
    }
    // SAFETY: once widened, each strip is its port's over the groups.
    Scratch::first(0, |scratch| unsafe {
        if sheet.has_narrow_params {
            params::widen_params(isa, strips, reaches, scratch)?;
        }
        let lines = Lines {
            passes,
            ports,
            strips,
            groups: extent.rows,
            len: extent.columns,
            rereads: sheet.rereads,
            large: false,
            streaming: false,
        };
        lines::run(
            &Job::small(isa, Mover::FOR_ANY_DTYPE),
            &lines,
            &|port| reaches[port].dtype,
            scratch,
        )
    })
}
