//! Small calls whose operands all lie as rows and columns.
//!
//! Binding a space and weighing the ways to cover it takes longer than such a call's work. Most
//! small calls need none of it: one walk over each operand's axes gives its strip, and the widest
//! loop that fits a row is good enough. Whatever does not fit, or is wrong, is left to the general
//! way, which also words the error.
//!
//! Binding is inlined where the operands' types are known, and takes no argument's address, so that
//! for slices and scalars nearly all of it folds away.

use super::cost;
use super::shortcut::ENTRIES;
use super::walk::Walk;
use crate::abi::code::{Code, Loops};
use crate::abi::frame::Strip;
use crate::abi::interface::Link;
use crate::abi::routine::{Port, Role};
use crate::dtype::DType;
use crate::isa::Isa;
use crate::operand::argument::Argument;
use crate::operand::granularity::Granularity;
use crate::tensor::{Layout, Raw};

/// Beyond this many elements or rows, a planned way may gain more than planning costs.
const MOST_ELEMENTS: usize = 4096;
const MOST_ROWS: usize = 64;
/// From this cost on, a table or an estimate may pay for more than twice a table's entries.
const COSTLY: u32 = 32;
/// The instructions of scalar code that take as long as planning and filling buffers would.
const SCALAR_INSTRUCTIONS: usize = 2400;
/// Scalar code of fewer instructions is done before a vector loop has set itself up.
const FEW_INSTRUCTIONS: usize = 60;

/// Where one port lies.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    /// Its `row` holds only if the walk has several runs.
    pub(crate) strip: Strip,
    /// As [`Walk::run`].
    pub(crate) run: usize,
    /// The dtype and the count of a param's adjacent values, if they have yet to be widened.
    pub(crate) narrow: Option<(DType, u16)>,
}

/// What takes the places of a call's ports, in order.
pub(crate) trait Places {
    /// How many it has.
    fn count(&self) -> usize;
    fn push(&mut self, place: Place);
    /// Adds a param of one widened value.
    fn push_value(&mut self, value: u64);
    /// Adds a param of one element.
    fn push_single(&mut self, param: Raw);
}

/// The shape of a small call, as far as its operands have been added.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sheet {
    pub(crate) elements: usize,
    /// The shortest run of any port.
    pub(crate) columns: usize,
    /// Whether an output is read too, so that no element may be computed twice.
    pub(crate) rereads: bool,
    /// Whether every port's columns lie as vector loops need.
    pub(crate) are_adjacent: bool,
    pub(crate) params_vary: bool,
    pub(crate) has_narrow_params: bool,
}

/// Checks the operands of an elementwise call one by one, and places their ports.
pub(crate) struct Binder<'a> {
    ports: &'a [Port],
    output: Raw<'a>,
    output_width: u32,
    /// The call's shape, unless it is the one axis of `sheet.elements`.
    shape: Option<&'a [usize]>,
    pub(crate) sheet: Sheet,
}

impl<'a> Binder<'a> {
    /// `output` is the first result, and `width` the length of its arrays or 0.
    #[inline(always)]
    pub(crate) fn new(ports: &'a [Port], output: Raw<'a>, width: u32) -> Option<Self> {
        let elements = output.len / width.max(1) as usize;
        let shape = match (output.layout, width) {
            (Some(layout), 0) => Some(layout.shape()),
            (Some(layout), _) if layout.rank() != 1 => Some(layout.shape().split_last()?.1),
            _ => None,
        };
        let sheet = Sheet {
            elements,
            columns: elements,
            rereads: false,
            are_adjacent: true,
            params_vary: false,
            has_narrow_params: false,
        };
        (1..=MOST_ELEMENTS).contains(&elements).then_some(Self {
            ports,
            output,
            output_width: width,
            shape,
            sheet,
        })
    }

    /// `None` if the argument does not suit a sheet.
    #[inline(always)]
    pub(crate) fn add(&mut self, argument: Argument, places: &mut impl Places) -> Option<()> {
        let port = self.ports[places.count()];
        let data = argument.data.unwrap_or(self.output);
        if argument.data.is_none() {
            self.sheet.rereads = true;
            require(!data.uninit && port.width == self.output_width)?;
        }
        match port.role {
            Role::Param => return self.param(data, argument.granularity, None, places),
            Role::Table => {
                require(data.len == port.channels() && data.is_contiguous())?;
                self.place(port, data.ptr, Walk::STILL, None, places);
                return Some(());
            }
            _ => self.tensor(port, data, places)?,
        }
        let Some(scale) = argument.scale else {
            return Some(());
        };
        self.param(scale, argument.granularity, Some(data), places)?;
        match argument.zero_point {
            Some(zero) => {
                require(zero.dtype == data.dtype && data.dtype.is_integer())?;
                require(zero.len == 1 || zero.len == scale.len)?;
                self.param(zero, argument.granularity, Some(data), places)?;
            }
            None if data.dtype.is_integer() => places.push_value(0),
            None => {}
        }
        Some(())
    }

    #[inline(always)]
    fn tensor(&mut self, port: Port, data: Raw, places: &mut impl Places) -> Option<()> {
        require(!data.dtype.is_packed() && !port.is_staged)?;
        require(data.nested == 0 || data.nested == port.width)?;
        let channels = port.channels();
        let is_input = port.role == Role::Input;
        let is_line = self.shape.is_none() && data.layout.is_none();
        let walk = if is_line && data.len == self.sheet.elements * channels {
            Walk::line(channels)
        } else if is_input && port.width == 0 && data.layout.map(Layout::rank) == Some(0) {
            Walk::STILL
        } else {
            Walk::of_tensor(
                self.shape,
                self.sheet.elements,
                data.layout,
                data.len,
                port.width,
                is_input,
            )?
        };
        let is_interleaved =
            Link::shuffles(channels) && walk.channel == 1 && walk.column == channels as isize;
        self.sheet.are_adjacent &=
            walk.column == 1 || is_interleaved || (is_input && walk.column == 0);
        self.place(port, data.ptr, walk, None, places);
        Some(())
    }

    /// A scale or a zero point is laid out against its `codes`.
    #[inline(always)]
    fn param(
        &mut self,
        values: Raw,
        granularity: Granularity,
        codes: Option<Raw>,
        places: &mut impl Places,
    ) -> Option<()> {
        if values.len == 1 {
            places.push_single(values);
            return Some(());
        }
        let Granularity::PerAxis { axis } = granularity else {
            return None;
        };
        require(
            rank(values) == 1
                && values.is_contiguous()
                && values.nested == 0
                && !values.dtype.is_packed(),
        )?;
        // Codes that are repeated would have params that are repeated with them.
        let elements = self.sheet.elements;
        let call_rank = self.shape.map_or(1, <[usize]>::len);
        require(codes.is_none_or(|codes| codes.len == elements && rank(codes) == call_rank))?;
        let walk = Walk::along_axis(self.shape, elements, axis, values.len)?;
        let narrow = (values.dtype.bits() < 32).then_some((values.dtype, values.len as u16));
        self.sheet.params_vary |= walk.column != 0;
        self.sheet.has_narrow_params |= narrow.is_some();
        self.place(self.ports[places.count()], values.ptr, walk, narrow, places);
        Some(())
    }

    #[inline(always)]
    fn place(
        &mut self,
        port: Port,
        ptr: *mut u8,
        walk: Walk,
        narrow: Option<(DType, u16)>,
        places: &mut impl Places,
    ) {
        let bytes = isize::from(port.bytes);
        let strip = Strip {
            ptr,
            column: walk.column.wrapping_mul(bytes),
            row: walk.row.wrapping_mul(bytes),
            channel: walk.channel.wrapping_mul(bytes),
            ahead: 0,
        };
        self.sheet.columns = self.sheet.columns.min(walk.run);
        places.push(Place {
            strip,
            run: walk.run,
            narrow,
        });
    }
}

#[inline(always)]
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

#[inline(always)]
fn rank(data: Raw) -> usize {
    data.layout.map_or(1, Layout::rank)
}

impl Sheet {
    /// Whether the call is one row that the uniform loop takes as it is.
    #[inline(always)]
    pub(crate) fn is_flat_for(&self, code: &Code, loops: &Loops) -> bool {
        let is_plain = self.are_adjacent && !self.params_vary && !self.has_narrow_params;
        let fits = self.columns >= loops.step && self.left_over(loops) == 0;
        is_plain && fits && self.columns == self.elements && !self.may_have_shortcut(code)
    }

    #[inline(always)]
    fn may_have_shortcut(&self, code: &Code) -> bool {
        self.elements > 2 * ENTRIES && code.interface.cost >= COSTLY
    }

    /// The last columns, which scalar code takes if they are not a whole step of an output that is
    /// read.
    #[inline(always)]
    pub(crate) fn left_over(&self, loops: &Loops) -> usize {
        if self.rereads {
            self.columns & (loops.step - 1)
        } else {
            0
        }
    }

    /// The loops to run on this many rows, unless a planned way would be better.
    #[inline]
    pub(crate) fn choose(
        &self,
        code: &'static Code,
        isa: Isa,
        rows: usize,
    ) -> Option<&'static Loops> {
        if self.may_have_shortcut(code) || rows > MOST_ROWS {
            return None;
        }
        let scalar_per_column = rows * code.interface.scalar_cost as usize;
        let scalar = scalar_per_column * self.columns;
        if self.are_adjacent && scalar > FEW_INSTRUCTIONS {
            for loops in code.vector_loops().iter().flatten() {
                let is_allowed = loops.isa.vector_bits() <= isa.vector_bits();
                if is_allowed
                    && loops.step <= self.columns
                    && self.left_over(loops) * scalar_per_column <= SCALAR_INSTRUCTIONS / 16
                    && (loops.isa == isa || !cost::emulates(&code.interface, loops))
                {
                    return Some(loops);
                }
            }
        }
        code.reference().filter(|_| scalar <= SCALAR_INSTRUCTIONS)
    }
}
