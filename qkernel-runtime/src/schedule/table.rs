//! A kernel of one input of 8 bits or fewer has at most 256 results for given params. Where it is costly, its own
//! loop computes them once, and shuffles look them up.

use arrayvec::ArrayVec;

use super::MAX_PARAMS;
use super::line::{Apply, Fit, Line};
use crate::kernel::code::{Frame, Interface, Loops, Strip};
use crate::kernel::loops::{for_each_step, store_parts};
use crate::simd::{Simd, VectorTask, dispatch};
use crate::{DType, Isa};

pub(super) const ENTRIES: usize = 256;
/// Fitting a line takes about as long as looking up a few thousand elements.
const LINE_FROM_ELEMENTS: usize = 8192;
/// What building a table costs besides running the kernel on its entries, in instructions per byte of result.
const SETUP_COST: usize = 300;

/// The instructions that looking up a register of codes takes, or `None` if a table cannot stand in.
fn lookup_cost(interface: &Interface, isa: Isa, dtype: DType) -> Option<u32> {
    let per_plane = match isa {
        _ if interface.inputs != [1] || interface.output > 4 => return None,
        Isa::Scalar => return None,
        _ if dtype.is_packed() => 2,
        Isa::Avx512 | Isa::Neon => crate::simd::lookup256_cost(isa),
        _ if interface.output == 4 => isa.vector_bits() / 8,
        _ => 48,
    };
    let planes = interface.output as u32;
    Some(planes * (per_plane + planes.ilog2()) + 1)
}

/// The cost of the cheapest way that the kernel may run.
pub(super) fn least_cost(interface: &Interface, loops: &Loops) -> u32 {
    let stand_ins = [
        loops.estimate.map(|estimate| estimate.cost),
        lookup_cost(interface, loops.isa, DType::U8),
    ];
    stand_ins
        .into_iter()
        .flatten()
        .fold(interface.cost, u32::min)
}

/// How many elements must share their params for a table to pay. `None` if it never does.
pub(crate) fn threshold(interface: &Interface, isa: Isa, dtype: DType) -> Option<usize> {
    let saving = interface
        .cost
        .checked_sub(lookup_cost(interface, isa, dtype)?)
        .filter(|&saving| saving > 2)?;
    let build = ENTRIES * interface.cost as usize
        + SETUP_COST * interface.output * isa.vector_bits() as usize / 8;
    Some((2 * build / saving as usize).next_power_of_two())
}

/// Whether a shuffle picks from only 16 entries.
fn shuffles_are_narrow(isa: Isa) -> bool {
    !matches!(isa, Isa::Avx512 | Isa::Neon)
}

/// What a table is built for.
#[derive(Clone, Copy)]
pub(super) struct TableInput {
    pub(super) dtype: DType,
    /// How many elements have the same params.
    pub(super) sharing: usize,
}

#[repr(C, align(64))]
pub(super) struct Table {
    /// Each code's result.
    results: [u32; 256],
    /// For results of more than a byte: each of their bytes apart.
    planes: [[u8; 256]; 4],
    /// A formula that gives the same bytes for less.
    line: Option<Line>,
    /// The params that it was built for.
    params: Option<ArrayVec<u64, MAX_PARAMS>>,
}

impl Default for Table {
    fn default() -> Self {
        Self {
            results: [0; 256],
            planes: [[0; 256]; 4],
            line: None,
            params: None,
        }
    }
}

impl Table {
    /// A look-up takes a whole register of codes, which may be more than the kernel's step.
    pub(super) fn can_run(frame: &Frame, loops: &Loops, in_place: bool) -> bool {
        let step = loops.isa.vector_bits() as usize / 8;
        frame.columns >= step && (!in_place || frame.columns.is_multiple_of(step))
    }

    /// # Safety
    /// As for the uniform loop, with a frame that the table [can run](Self::can_run).
    pub(super) unsafe fn run(
        &mut self,
        frame: &Frame,
        interface: &Interface,
        loops: &Loops,
        input: TableInput,
    ) {
        let together = if frame.slots.iter().all(|slot| slot.pitch == 0) {
            frame.rows
        } else {
            1
        };
        for row in (0..frame.rows).step_by(together) {
            let slots: ArrayVec<Strip, MAX_PARAMS> =
                frame.slots.iter().map(|slot| slot.at_row(row)).collect();
            // SAFETY: the caller's.
            unsafe { self.build(&slots, interface, loops, input) };
            let (inputs, output) = (&[frame.inputs[0].at_row(row)], frame.output.at_row(row));
            let frame = &Frame {
                rows: together,
                inputs,
                output,
                ..*frame
            };
            match self.line {
                Some(line) => dispatch(loops.isa, Apply { line, frame }),
                None => dispatch(
                    loops.isa,
                    Lookup {
                        table: self,
                        frame,
                        bytes: interface.output,
                        small: input.dtype.is_packed(),
                    },
                ),
            }
        }
    }

    /// # Safety
    /// `slots` must hold the params of a row.
    unsafe fn build(
        &mut self,
        slots: &[Strip],
        interface: &Interface,
        loops: &Loops,
        input: TableInput,
    ) {
        let TableInput { dtype, sharing } = input;
        let read = |(slot, &bytes): (&Strip, &u8)| {
            // SAFETY: the caller's.
            unsafe {
                if bytes == 4 {
                    slot.ptr.cast::<u32>().read_unaligned().into()
                } else {
                    slot.ptr.cast::<u64>().read_unaligned()
                }
            }
        };
        let params = Some(slots.iter().zip(interface.slots).map(read).collect());
        if self.params == params {
            return;
        }
        self.params = params;
        // Each index as the loop expects a code: its low bits, extended by their sign.
        let (spare, signed) = (
            8 - dtype.bits() as u32,
            matches!(dtype, DType::I4 | DType::I2),
        );
        let extend = |index: u8| {
            if signed {
                ((index << spare) as i8 >> spare) as u8
            } else {
                index << spare >> spare
            }
        };
        let mut codes: [u8; 256] = core::array::from_fn(|index| extend(index as u8));
        let bytes = interface.output;
        let output = Strip::new(
            if bytes == 1 {
                self.planes[0].as_mut_ptr()
            } else {
                self.results.as_mut_ptr().cast()
            },
            0,
        );
        let inputs = &[Strip::new(codes.as_mut_ptr(), 0)];
        // SAFETY: both arrays have 256 elements of the interface's sizes, or more.
        unsafe {
            (loops.uniform)(&Frame {
                rows: 1,
                columns: 256,
                inputs,
                slots,
                output,
                varying: false,
                large: false,
                streaming: false,
            })
        };
        if bytes > 1 {
            dispatch(loops.isa, Split { table: self, bytes });
        } else if matches!(dtype, DType::U8 | DType::I8)
            && sharing >= LINE_FROM_ELEMENTS
            && shuffles_are_narrow(loops.isa)
        {
            self.line = dispatch(
                loops.isa,
                Fit {
                    table: &self.planes[0],
                    signed_codes: dtype == DType::I8,
                },
            );
        }
    }
}

/// Moves the bytes of the results to their planes.
struct Split<'a> {
    table: &'a mut Table,
    bytes: usize,
}

impl VectorTask for Split<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let results = self.table.results.as_ptr().cast::<u8>();
        for (index, plane) in self.table.planes[..self.bytes].iter_mut().enumerate() {
            for start in (0..256).step_by(S::BYTES) {
                let mut parts = [simd.splat_8(0); 4];
                for (part, register) in parts.iter_mut().enumerate().take(self.bytes) {
                    // SAFETY: there are 256 results of `bytes` each.
                    let wide =
                        unsafe { simd.load(results.add(start * self.bytes + part * S::BYTES)) };
                    *register = simd.shr_u32(wide, 8 * index as u32);
                }
                if self.bytes == 4 {
                    (parts[0], parts[1]) = (
                        simd.narrow_32(parts[0], parts[1]),
                        simd.narrow_32(parts[2], parts[3]),
                    );
                }
                // SAFETY: the plane's length is a multiple of a register's.
                unsafe {
                    simd.store(
                        plane.as_mut_ptr().add(start),
                        simd.narrow_16(parts[0], parts[1]),
                    )
                };
            }
        }
    }

    fn run_scalar(self) {
        unreachable!("scalar code uses no table")
    }
}

/// The frame must be valid for the kernel, and one that the table can run.
struct Lookup<'a> {
    table: &'a Table,
    frame: &'a Frame<'a>,
    bytes: usize,
    /// Whether the low four bits of a code tell it apart.
    small: bool,
}

impl Lookup<'_> {
    #[inline(always)]
    fn rows<S: Simd, const BYTES: usize, const SMALL: bool>(self, simd: S) {
        let Frame {
            rows,
            columns,
            streaming,
            ..
        } = *self.frame;
        // A copy that no store can alias, so that it may stay in registers.
        let planes: [[u8; 256]; BYTES] = core::array::from_fn(|index| self.table.planes[index]);
        for row in 0..rows {
            let (input, output) = (
                self.frame.inputs[0].at_row(row).ptr,
                self.frame.output.at_row(row).ptr,
            );
            for_each_step!(column in columns, S::BYTES, {
                let mut parts = [simd.splat_8(0); BYTES];
                // SAFETY: the row holds a register of codes from this column, and room for their results.
                unsafe {
                    if BYTES == 4 && !SMALL && cfg!(not(target_arch = "aarch64")) && S::BYTES < 64 {
                        for (index, part) in parts.iter_mut().enumerate() {
                            *part = simd.gather_32(&self.table.results, simd.load_u8_32(input.add(column + index * S::BYTES / 4)));
                        }
                    } else {
                        let codes = simd.load(input.add(column));
                        for (part, plane) in parts.iter_mut().zip(&planes) {
                            *part = match plane.first_chunk().filter(|_| SMALL) {
                                Some(entries) => simd.lookup16_8(entries, simd.and(codes, simd.splat_8(0x0f))),
                                None => simd.lookup256_8(plane, codes),
                            };
                        }
                        interleave(simd, &mut parts);
                    }
                    store_parts(simd, output.add(column * BYTES), parts, streaming);
                }
            });
        }
    }
}

/// Turns one register for each byte of the results into the results in order.
#[inline(always)]
fn interleave<S: Simd>(simd: S, parts: &mut [S::Reg]) {
    if let [a, b] = parts {
        (*a, *b) = simd.zip_8(*a, *b);
    } else if let [a, b, c, d] = parts {
        let (low, high) = (simd.zip_8(*a, *b), simd.zip_8(*c, *d));
        ((*a, *b), (*c, *d)) = (simd.zip_16(low.0, high.0), simd.zip_16(low.1, high.1));
    }
}

impl VectorTask for Lookup<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        match (self.bytes, self.small) {
            (1, false) => self.rows::<S, 1, false>(simd),
            (1, true) => self.rows::<S, 1, true>(simd),
            (2, false) => self.rows::<S, 2, false>(simd),
            (2, true) => self.rows::<S, 2, true>(simd),
            (_, false) => self.rows::<S, 4, false>(simd),
            (_, true) => self.rows::<S, 4, true>(simd),
        }
    }

    fn run_scalar(self) {
        unreachable!("scalar code uses no table")
    }
}
