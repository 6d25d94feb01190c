//! Computes a program's results for all 256 codes with its own loop, and looks them up.

use core::mem::{MaybeUninit, replace};

use super::line::{Apply, Fit, Line};
use super::part::Part;
use crate::abi::frame::{Frame, Loop, Strip};
use crate::abi::interface::{Access, Interface};
use crate::abi::order::Order;
use crate::abi::parts::store_parts;
use crate::abi::rows::{for_each_row, for_each_step};
use crate::abi::stand_in::{StandIn, TableMemory, TableRequest};
use crate::dtype::DType;
use crate::isa::Isa;
use crate::plan::shortcut::{ENTRIES, Lookup, MOST_TABLE_PARAMS};
use crate::simd::{Simd, VectorTask, dispatch, unaligned};

/// What a program that may be tabled names.
pub const TABLE: &StandIn = &StandIn {
    table: Some(run),
    ..StandIn::NONE
};

/// # Safety
/// As for a [`Tabler`](crate::abi::stand_in::Tabler).
unsafe fn run(memory: &mut TableMemory, request: TableRequest) {
    const { assert!(size_of::<Table>() <= size_of::<TableMemory>()) };
    let table = memory.0.as_mut_ptr().cast::<Table>();
    // SAFETY: the memory is large and aligned enough, and holds a table after the first request.
    // The other fields may be uninitialised. Writing a whole table would fill those too.
    unsafe {
        if request.is_first {
            (&raw mut (*table).line).write(None);
            (&raw mut (*table).params).write(Params::UNKNOWN);
        }
        (*table).run(request);
    }
}

#[repr(C, align(64))]
struct Table {
    /// Each code's result, if that has several bytes.
    results: MaybeUninit<[u32; ENTRIES]>,
    /// Each of the results' bytes apart.
    planes: [MaybeUninit<[u8; ENTRIES]>; 4],
    /// A formula that gives the same bytes for less.
    line: Option<Line>,
    params: Params,
}

/// Every channel of the params that a table was built for.
struct Params {
    values: [u64; MOST_TABLE_PARAMS],
    /// False before the first table.
    are_known: bool,
}

impl Params {
    const UNKNOWN: Self = Self {
        values: [0; MOST_TABLE_PARAMS],
        are_known: false,
    };

    /// Notes those that the strips hold, and returns whether the last were the same.
    ///
    /// # Safety
    /// The strips hold a row's params.
    #[inline(always)]
    unsafe fn are_same_else_replace(&mut self, interface: &Interface, strips: &[Strip]) -> bool {
        let mut are_same = replace(&mut self.are_known, true);
        let mut place = 0;
        let links = strips.iter().zip(interface.links);
        for (strip, link) in links.filter(|(_, link)| link.access == Access::Param) {
            for channel in 0..link.channels as usize {
                let address = strip.address(0, 0, channel);
                // SAFETY: the channel is a value of so many bytes.
                let value = unsafe {
                    match link.bytes {
                        1 => unaligned::read::<u8>(address).into(),
                        2 => unaligned::read::<u16>(address).into(),
                        4 => unaligned::read::<u32>(address).into(),
                        _ => unaligned::read(address),
                    }
                };
                are_same &= replace(&mut self.values[place], value) == value;
                place += 1;
            }
        }
        are_same
    }
}

impl Table {
    /// # Safety
    /// As for [`run`].
    unsafe fn run(&mut self, request: TableRequest) {
        let TableRequest {
            interface,
            isa,
            exact,
            lookup,
            frame,
            layer,
            rows,
            columns,
            order,
            spare,
            ..
        } = request;
        let register = isa.vector_bits() as usize / 8;
        // In a cache a look-up goes backwards by itself, which is quicker than a row for each step.
        let (order, is_backward) = match order {
            Order::Backward(_) if frame.streaming => (Order::Backward(register), false),
            Order::Backward(_) => (Order::Forward, true),
            other => (other, false),
        };
        let differ_by_row = interface.params_move(frame.strips);
        let together = if differ_by_row { 1 } else { rows.len() };
        // Stepping through a range would take a division.
        let mut row = rows.start;
        while row < rows.end {
            let sharing = Part {
                layer,
                rows: row..row + together,
                columns: columns.clone(),
                order,
            };
            let sharing = sharing.of(frame, interface, spare);
            let input = sharing.strips[usize::from(lookup.input)];
            let output = sharing.strips[usize::from(lookup.output)];
            let strips = [input, output];
            let looked_up = Frame {
                strips: &strips,
                // A look-up's step may be longer than the loop's.
                streaming: sharing.streaming && sharing.columns & (register - 1) == 0,
                ..sharing
            };
            // SAFETY: the strips hold the params of these rows. Both tasks get a frame of the codes
            // and their results, as wide as a register.
            unsafe {
                self.build(interface, isa, exact, lookup, spare);
                match self.line {
                    Some(line) => dispatch(isa, Apply::new(line, &looked_up)),
                    None => {
                        let task = LookUp {
                            table: self,
                            frame: &looked_up,
                            bytes: lookup.output_bytes(interface),
                            is_small: lookup.dtype.is_packed(),
                            gathers: lookup.gathers(interface, isa),
                            is_backward,
                        };
                        dispatch(isa, task);
                    }
                }
            }
            row += together;
        }
    }

    /// # Safety
    /// `strips` hold a row's params, and the program's tables.
    unsafe fn build(
        &mut self,
        interface: &Interface,
        isa: Isa,
        exact: Loop,
        lookup: Lookup,
        strips: &mut [Strip],
    ) {
        // SAFETY: the strips hold the params.
        if unsafe { self.params.are_same_else_replace(interface, strips) } {
            return;
        }

        let codes = all_codes(lookup.dtype).as_ptr().cast_mut();
        let bytes = lookup.output_bytes(interface);
        let results = match bytes {
            1 => self.planes[0].as_mut_ptr().cast(),
            _ => self.results.as_mut_ptr().cast(),
        };
        strips[usize::from(lookup.input)] = Strip::line(codes, 1);
        strips[usize::from(lookup.output)] = Strip::line(results, bytes);
        // SAFETY: both arrays have 256 values of their links' sizes, and the codes are only read.
        unsafe { exact(&Frame::new(1, ENTRIES, strips)) };
        if bytes > 1 {
            dispatch(isa, Split { table: self, bytes });
        } else if lookup.fits_line {
            let fit = Fit {
                // SAFETY: the loop has just filled it.
                table: unsafe { self.planes[0].assume_init_ref() },
                signed_codes: lookup.dtype == DType::I8,
            };
            self.line = dispatch(isa, fit);
        }
    }
}

/// Each index as a loop expects a code: its low bits, extended by their sign.
fn all_codes(dtype: DType) -> &'static [u8; ENTRIES] {
    const fn codes(bits: u32, is_signed: bool) -> [u8; ENTRIES] {
        let spare = u8::BITS - bits;
        let mut codes = [0; ENTRIES];
        let mut index = 0;
        while index < ENTRIES {
            let top = (index as u8) << spare;
            codes[index] = match is_signed {
                true => (top as i8 >> spare) as u8,
                false => top >> spare,
            };
            index += 1;
        }
        codes
    }
    match (dtype.bits(), matches!(dtype, DType::I4 | DType::I2)) {
        (2, true) => &const { codes(2, true) },
        (2, false) => &const { codes(2, false) },
        (4, true) => &const { codes(4, true) },
        (4, false) => &const { codes(4, false) },
        _ => &const { codes(8, false) },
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
            for start in (0..ENTRIES).step_by(S::BYTES) {
                let mut parts = [simd.splat_8(0); 4];
                for (part, register) in parts.iter_mut().enumerate().take(self.bytes) {
                    // SAFETY: there are 256 results of `bytes` each.
                    let wide =
                        unsafe { simd.load(results.add(start * self.bytes + part * S::BYTES)) };
                    *register = simd.shr_u32(wide, 8 * index as u32);
                }
                if self.bytes == 4 {
                    parts[0] = simd.narrow_32(parts[0], parts[1]);
                    parts[1] = simd.narrow_32(parts[2], parts[3]);
                }
                let narrow = simd.narrow_16(parts[0], parts[1]);
                // SAFETY: the plane's length is a multiple of a register's.
                unsafe { simd.store(plane.as_mut_ptr().cast::<u8>().add(start), narrow) };
            }
        }
    }

    fn run_scalar(self) {
        unreachable!("scalar code uses no table")
    }
}

/// Made only by [`Table::run`], with a frame of codes and results that is a register wide or more.
struct LookUp<'a> {
    table: &'a Table,
    frame: &'a Frame<'a>,
    bytes: usize,
    /// Whether the low four bits of a code tell it apart.
    is_small: bool,
    gathers: bool,
    /// Whether a cached row is best taken from its end.
    is_backward: bool,
}

/// The ways to look a register of codes up.
const SMALL: u8 = 0;
const PLANES: u8 = 1;
const GATHER: u8 = 2;

/// What is known of the frame: nothing, that it is cached, or that it is also taken backwards.
const ANY: u8 = 0;
const CACHED: u8 = 1;
const BACKWARD: u8 = 2;

impl LookUp<'_> {
    #[inline(always)]
    fn rows<S: Simd, const BYTES: usize, const WAY: u8, const FRAME: u8>(self, simd: S) {
        let Frame {
            columns,
            strips,
            streaming,
            ..
        } = *self.frame;
        let streaming = streaming && FRAME == ANY;
        let ahead = Some(strips[1].ahead).filter(|&ahead| ahead != 0 && FRAME == ANY);
        // A copy that no store can alias, so that it may stay in registers.
        // SAFETY: the table has been built, with a plane for each byte of a result.
        let plane = |index: usize| unsafe { self.table.planes[index].assume_init() };
        let planes: [[u8; ENTRIES]; BYTES] = core::array::from_fn(plane);
        for_each_row!([input, output] in self.frame, {
            for_each_step!(column in columns, S::BYTES, const { BYTES == 1 && S::BYTES == 64 }, {
                let column = if FRAME == BACKWARD { columns - S::BYTES - column } else { column };
                let mut parts = [simd.splat_8(0); BYTES];
                // SAFETY: the row holds a register of codes from this column, and room for their
                // results, aligned if they are streamed. Gathered results fill their array.
                unsafe {
                    if WAY == GATHER {
                        for (index, part) in parts.iter_mut().enumerate() {
                            let codes = simd.load_u8_32(input.add(column + index * S::BYTES / 4));
                            *part = simd.gather_32(self.table.results.assume_init_ref(), codes);
                        }
                    } else {
                        let codes = simd.load(input.add(column));
                        let low_bits = simd.and(codes, simd.splat_8(0x0f));
                        // Zipping is not always inlined, and then takes several times as long.
                        for (index, plane) in planes.iter().enumerate() {
                            parts[index] = match plane.first_chunk().filter(|_| WAY == SMALL) {
                                Some(entries) => simd.lookup16_8(entries, low_bits),
                                None => simd.lookup256_8(plane, codes),
                            };
                        }
                        if BYTES > 1 {
                            parts = simd.interleave::<BYTES, 1>(parts);
                        }
                    }
                    store_parts(simd, output.add(column * BYTES), parts, streaming, ahead);
                }
            });
        });
    }
}

impl VectorTask for LookUp<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        match (self.bytes, self.is_small) {
            // One register of results is so quick that jumps on the frame's flags would show.
            (1, false) if const { S::BYTES == 64 } && self.frame.is_cached() => {
                match self.is_backward {
                    true => self.rows::<S, 1, PLANES, BACKWARD>(simd),
                    false => self.rows::<S, 1, PLANES, CACHED>(simd),
                }
            }
            (1, false) => self.rows::<S, 1, PLANES, ANY>(simd),
            (1, true) => self.rows::<S, 1, SMALL, ANY>(simd),
            (2, false) => self.rows::<S, 2, PLANES, ANY>(simd),
            (2, true) => self.rows::<S, 2, SMALL, ANY>(simd),
            (_, false) if self.gathers => self.rows::<S, 4, GATHER, ANY>(simd),
            (_, false) => self.rows::<S, 4, PLANES, ANY>(simd),
            (_, true) => self.rows::<S, 4, SMALL, ANY>(simd),
        }
    }

    fn run_scalar(self) {
        unreachable!("scalar code uses no table")
    }
}
