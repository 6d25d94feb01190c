//! Runs a small call whose operands all lie as rows and columns, with one or two calls to a loop.

use core::mem::MaybeUninit;

use super::scratch::Scratch;
use crate::abi::code::{Code, Loops};
use crate::abi::frame::{CACHE_LINE, Frame, Hoisted, Strip};
use crate::abi::interface::Access;
use crate::abi::routine::Port;
use crate::dtype::DType;
use crate::isa::Isa;
use crate::moves;
use crate::operand::argument::Argument;
use crate::options::Options;
use crate::plan::policy;
use crate::plan::sheet::{Binder, Place, Places, Sheet};
use crate::tensor::Raw;

/// More arguments and ports than these are rare, and would only make every call's frame larger.
const MOST_ARGUMENTS: usize = 6;
const MOST_PORTS: usize = 14;
/// Enough for a few params that vary along rows of 64.
const BUFFER_BYTES: usize = 3 << 10;

/// What a sheet's frame points to.
struct Room {
    strips: [MaybeUninit<Strip>; MOST_PORTS],
    runs: [MaybeUninit<usize>; MOST_PORTS],
    narrow: [MaybeUninit<Option<(DType, u16)>>; MOST_PORTS],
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
    fn push(&mut self, place: Place) {
        // SAFETY: the room outlives its filler, and no reference to it exists.
        unsafe {
            (*self.room).strips[self.count] = MaybeUninit::new(place.strip);
            (*self.room).runs[self.count] = MaybeUninit::new(place.run);
            (*self.room).narrow[self.count] = MaybeUninit::new(place.narrow);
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
        self.push(Place {
            strip: Strip::line(kept.cast(), 0),
            run: usize::MAX,
            narrow: None,
        });
    }

    #[inline(always)]
    fn push_single(&mut self, param: Raw) {
        // SAFETY: the param has one element, and params are never uninitialised.
        self.push_value(unsafe { moves::widen_one(param.dtype, param.ptr, param.phase) });
    }
}

/// A call's code, and the kernel's side of its operands.
#[derive(Clone, Copy)]
pub(crate) struct Small<'a> {
    pub(crate) code: &'static Code,
    pub(crate) ports: &'a [Port],
    pub(crate) options: &'a Options<'a>,
    /// The position of the first result among the arguments.
    pub(crate) first_result: usize,
    /// The length of that result's arrays, or 0.
    pub(crate) width: u32,
}

impl Small<'_> {
    /// Runs the call if it is a sheet, and valid. Otherwise does nothing, and returns `None`.
    ///
    /// # Safety
    /// The code's links are the ports, and the results are borrowed exclusively. `declared` gives
    /// the dtype that the code was compiled for, and that of the scale, for each argument.
    #[inline(always)]
    pub(crate) unsafe fn run_typed<const N: usize>(
        self,
        arguments: [Argument; N],
        declared: impl Fn(usize) -> (DType, Option<DType>),
    ) -> Option<()> {
        if const { N > MOST_ARGUMENTS } {
            return None;
        }
        let output = arguments[self.first_result].data?;
        // SAFETY: each argument is added in turn, once it is known to have the declared dtypes.
        unsafe {
            self.run_with(
                output,
                #[inline(always)]
                |binder, filler| {
                    // A loop of this size would not be unrolled.
                    macro_rules! add {
                        ($($index:literal)*) => {$(
                            if const { $index < N } {
                                let argument = arguments[$index % N];
                                let dtype = argument.data.unwrap_or(output).dtype;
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

    /// The same, for a call whose code is chosen when it runs.
    ///
    /// # Safety
    /// The code's links are the ports, the arguments have the dtypes that it was compiled for, and
    /// the results are borrowed exclusively.
    pub(crate) unsafe fn run(self, arguments: &[Argument]) -> Option<()> {
        let output = arguments[self.first_result].data?;
        let add_all = |binder: &mut Binder, filler: &mut Filler| {
            arguments
                .iter()
                .try_for_each(|&argument| binder.add(argument, filler))
        };
        // SAFETY: each argument is added in turn.
        unsafe { self.run_with(output, add_all) }
    }

    /// # Safety
    /// `add_all` adds each argument in turn, and they are as [`Self::run`] asks.
    #[inline(always)]
    unsafe fn run_with(
        self,
        output: Raw,
        add_all: impl FnOnce(&mut Binder, &mut Filler) -> Option<()>,
    ) -> Option<()> {
        let isa = self.options.widest_isa_if_known()?;
        if self.ports.len() > MOST_PORTS || self.options.forced.is_some() {
            return None;
        }
        let mut room = MaybeUninit::<Room>::uninit();
        let mut filler = Filler {
            room: room.as_mut_ptr(),
            count: 0,
        };
        let mut binder = Binder::new(self.ports, output, self.width)?;
        add_all(&mut binder, &mut filler)?;
        for port in &self.ports[filler.count..] {
            filler.push_value(policy::value(port.role, self.options, output.dtype)?);
        }
        let sheet = binder.sheet;
        let loops = self.code.loops(isa.vector_bits());
        // SAFETY: the room has the place of each port, and a flat sheet is valid for the loop.
        unsafe {
            let strips = (&mut (*filler.room).strips)[..filler.count].assume_init_mut();
            if sheet.is_flat_for(self.code, loops) {
                (loops.uniform)(&Frame::new(1, sheet.columns, strips));
                return Some(());
            }
            let runs = (&(*filler.room).runs)[..filler.count].assume_init_ref();
            let narrow = (&(*filler.room).narrow)[..filler.count].assume_init_ref();
            run_rows(self.code, isa, sheet, strips, runs, narrow)
        }
    }
}

/// # Safety
/// The CPU has `isa`. The sheet, and the places in the three slices, are those of checked operands.
#[inline(never)]
unsafe fn run_rows(
    code: &'static Code,
    isa: Isa,
    sheet: Sheet,
    strips: &mut [Strip],
    runs: &[usize],
    narrow: &[Option<(DType, u16)>],
) -> Option<()> {
    let mut rows = 1;
    if sheet.columns < sheet.elements {
        // A 32-bit division is much the quicker on some CPUs.
        rows = (sheet.elements as u32 / sheet.columns as u32) as usize;
        for (strip, &run) in strips.iter_mut().zip(runs) {
            if run == usize::MAX {
                strip.row = strip.column.wrapping_mul(sheet.columns as isize);
            } else if run != sheet.columns {
                return None;
            }
        }
    }
    let loops = sheet.choose(code, isa, rows)?;
    let work = Work {
        code,
        loops,
        isa,
        sheet,
        rows,
    };
    // SAFETY: the strips now hold the rows, and lie as the chosen loops need.
    unsafe {
        if sheet.has_narrow_params || (sheet.params_vary && loops.step > 1) {
            return work.run_with_buffers(strips, narrow);
        }
        work.run(loops.uniform, strips, Hoisted::NONE);
    }
    Some(())
}

/// A sheet, and the loops that were chosen for it.
struct Work {
    code: &'static Code,
    loops: &'static Loops,
    isa: Isa,
    sheet: Sheet,
    rows: usize,
}

impl Work {
    fn columns(&self) -> usize {
        self.sheet.columns - self.sheet.left_over(self.loops)
    }

    /// # Safety
    /// The strips and the hoisted values are valid for `run`, which is one of the chosen loops.
    #[inline(always)]
    unsafe fn run(&self, run: unsafe fn(&Frame), strips: &mut [Strip], hoisted: Hoisted) {
        let columns = self.columns();
        // SAFETY: an output that is read gets whole steps, and then scalar code, which takes any
        // strips.
        unsafe {
            run(&Frame {
                hoisted,
                ..Frame::new(self.rows, columns, strips)
            });
            if let Some(reference) = self
                .code
                .reference()
                .filter(|_| columns < self.sheet.columns)
            {
                for strip in &mut *strips {
                    *strip = strip.at(0, columns);
                }
                (reference.uniform)(&Frame::new(self.rows, self.sheet.columns - columns, strips));
            }
        }
    }

    /// Widens the params that are narrow, and lays them out for a varying loop if that is needed.
    /// Gives up, before any output is written, if they differ from row to row too or do not fit.
    ///
    /// # Safety
    /// The strips are valid for the loops, but for their params.
    #[inline(never)]
    unsafe fn run_with_buffers(
        &self,
        strips: &mut [Strip],
        narrow: &[Option<(DType, u16)>],
    ) -> Option<()> {
        let Self { loops, isa, .. } = *self;
        let interface = &self.code.interface;
        let is_varying = self.sheet.params_vary && loops.step > 1;
        Scratch::first(BUFFER_BYTES, |scratch| {
            let mut take = |bytes: usize| {
                (bytes + CACHE_LINE <= scratch.free_bytes()).then(|| scratch.take(bytes))
            };
            for ((strip, link), narrow) in strips.iter_mut().zip(interface.links).zip(narrow) {
                let bytes = usize::from(link.bytes);
                let values = strip.ptr;
                if let &Some((dtype, len)) = narrow {
                    strip.ptr = take(usize::from(len) * bytes)?;
                    // SAFETY: the param has this many adjacent values, and so has the buffer.
                    unsafe { moves::widen(isa, dtype, values, strip.ptr, len.into()) };
                }
                if !is_varying || link.access != Access::Param {
                    continue;
                }
                if strip.row != 0 {
                    return None;
                }
                if strip.column == 0 {
                    strip.ptr = take(loops.step * bytes)?;
                    // SAFETY: the param is one widened value, and the buffer holds a step of them.
                    unsafe { moves::fill(isa, bytes, values, strip.ptr, loops.step) };
                }
            }
            let mut hoisted = Hoisted::NONE;
            // SAFETY: a varying loop's params are each a row, or a step of copies, and the same for
            // all rows. So the buffer holds one row of each hoisted value.
            unsafe {
                if let Some(prepare) = loops.prepare.filter(|_| is_varying) {
                    hoisted.spacing = self.columns() * interface.widest_hoisted();
                    hoisted.ptr = take(hoisted.spacing * interface.hoisted.len())?;
                    prepare(&Frame {
                        hoisted,
                        ..Frame::new(1, self.columns(), strips)
                    });
                }
                let run = if is_varying {
                    loops.varying?
                } else {
                    loops.uniform
                };
                self.run(run, strips, hoisted);
            }
            Some(())
        })
    }
}
