//! Checks the operands of a sheet one by one, and places their ports.
//!
//! This is inlined where the operands' types are known, and takes no argument's address, so that for
//! slices and scalars nearly all of it folds away.

use core::mem::replace;

use super::outline::{MOST_ELEMENTS, Reach, Sheet};
use super::walk::{GroupRows, Walk, group_rows};
use crate::abi::frame::{Strip, near_ahead};
use crate::abi::interface::Link;
use crate::abi::routine::{Port, Role};
use crate::dtype::DType;
use crate::operand::argument::Argument;
use crate::operand::granularity::Granularity;
use crate::tensor::{Layout, Raw};

/// What takes the places of a call's ports, in order.
pub(crate) trait Places {
    /// How many it has.
    fn count(&self) -> usize;
    fn push(&mut self, strip: Strip, reach: Reach);
    /// Adds a param of one widened value.
    fn push_value(&mut self, value: u64);
    /// Adds a param of one element.
    fn push_single(&mut self, param: Raw);
}

pub(crate) struct Binder<'a> {
    ports: &'a [Port],
    /// The operand that gives the call its shape, and the length of its arrays or 0.
    lead: Raw<'a>,
    lead_width: u32,
    /// Whether that is the first result, for which `InPlace` stands.
    leads_results: bool,
    /// The call's shape, unless it is the one axis of `sheet.elements`.
    shape: Option<&'a [usize]>,
    pub(crate) groups: GroupRows,
    pub(crate) sheet: Sheet,
}

impl<'a> Binder<'a> {
    /// `group` is `None` for a kernel that does not reduce.
    #[inline(always)]
    pub(crate) fn new(
        ports: &'a [Port],
        lead: Raw<'a>,
        width: u32,
        leads_results: bool,
        group: Option<Granularity>,
    ) -> Option<Self> {
        // A kernel of params alone that only reduces has no operand to lead.
        require(ports.iter().any(|port| port.role.is_tensor()))?;
        let elements = lead.len / width.max(1) as usize;
        require((1..=MOST_ELEMENTS).contains(&elements))?;
        let shape = match (lead.layout, width) {
            (Some(layout), 0) => Some(layout.shape()),
            (Some(layout), _) if layout.rank() != 1 => Some(layout.shape().split_last()?.1),
            _ => None,
        };
        let group = group.unwrap_or(Granularity::PerTensor);
        let groups = group_rows(shape.unwrap_or(&[elements]), elements, group)?;
        let sheet = Sheet {
            elements,
            columns: groups.len,
            rereads: false,
            are_adjacent: true,
            params_vary: false,
            has_narrow_params: false,
            block: 0,
        };
        Some(Self {
            ports,
            lead,
            lead_width: width,
            leads_results,
            shape,
            groups,
            sheet,
        })
    }

    /// `None` if the argument does not suit a sheet.
    #[inline(always)]
    pub(crate) fn add(&mut self, argument: Argument, places: &mut impl Places) -> Option<()> {
        let port = self.ports[places.count()];
        let data = argument.data.unwrap_or(self.lead);
        if argument.data.is_none() {
            self.sheet.rereads = true;
            require(self.leads_results && !data.uninit && port.width == self.lead_width)?;
        }
        match port.role {
            Role::Param => return self.param(data, argument.granularity, None, places),
            Role::Table => {
                require(data.len == port.channels() && data.is_contiguous())?;
                self.place(port, data, Walk::STILL, places);
                return Some(());
            }
            Role::Reduced => return self.reduced(port, data, places),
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
        let is_line = match (data.layout, self.lead.layout) {
            (None, _) => self.shape.is_none() && data.len == self.sheet.elements * channels,
            (Some(own), Some(lead)) => {
                port.width == 0 && self.lead_width == 0 && own.is_contiguous_like(lead)
            }
            _ => false,
        };
        let walk = if is_line {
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
        self.place(port, data, walk, places);
        Some(())
    }

    #[inline(always)]
    fn reduced(&mut self, port: Port, data: Raw, places: &mut impl Places) -> Option<()> {
        let channels = port.channels();
        let elements = self.sheet.elements;
        require(!data.dtype.is_packed() && (data.nested == 0 || data.nested == port.width))?;
        let GroupRows { len, are_columns } = self.groups;
        let walk = if are_columns {
            require(port.width == 0 && data.len == len)?;
            Walk::for_columns(len, data.layout)?
        } else {
            require(data.len.checked_mul(len) == Some(elements * channels))?;
            match data.layout {
                None => Walk::for_groups(len, channels as isize, 1),
                Some(layout) => {
                    Walk::of_reduced(self.shape.unwrap_or(&[elements]), len, layout, channels)?
                }
            }
        };
        self.place(port, data, walk, places);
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
        require(values.is_contiguous() && values.nested == 0 && !values.dtype.is_packed())?;
        // Codes that are repeated would have params that are repeated with them.
        let elements = self.sheet.elements;
        let flat_call = [elements];
        let shape = self.shape.unwrap_or(&flat_call);
        require(codes.is_none_or(|codes| codes.len == elements && rank(codes) == shape.len()))?;
        let flat = [values.len];
        let own = values.layout.map_or(&flat[..], Layout::shape);
        let walk = Walk::of_param(shape, elements, granularity, own)?;
        if walk.block != 0 {
            let earlier = replace(&mut self.sheet.block, walk.block as u32);
            require(earlier == 0 || earlier == self.sheet.block)?;
        }
        self.sheet.params_vary |= walk.column != 0;
        self.sheet.has_narrow_params |= is_narrow(values.dtype);
        self.place(self.ports[places.count()], values, walk, places);
        Some(())
    }

    #[inline(always)]
    fn place(&mut self, port: Port, data: Raw, walk: Walk, places: &mut impl Places) {
        let bytes = isize::from(port.bytes);
        let row = walk.row.wrapping_mul(bytes);
        let is_one_run = walk.run == usize::MAX;
        let strip = Strip {
            ptr: data.ptr,
            column: walk.column.wrapping_mul(bytes),
            row,
            layer: walk.layer.wrapping_mul(bytes),
            channel: walk.channel.wrapping_mul(bytes),
            ahead: match near_ahead() {
                distance if distance == 0 || is_one_run => distance as isize,
                _ => row,
            },
        };
        let is_param = matches!(port.role, Role::Param | Role::Scale | Role::ZeroPoint);
        // A sheet's lengths fit 32 bits, and `usize::MAX` becomes `Reach::ALL`.
        let reach = Reach {
            run: walk.run as u32,
            plane: walk.plane as u32,
            narrow_values: if is_param && is_narrow(data.dtype) {
                data.len as u32
            } else {
                0
            },
            dtype: data.dtype,
            has_blocks: walk.block != 0,
        };
        self.sheet.columns = self.sheet.columns.min(walk.run);
        places.push(strip, reach);
    }
}

#[inline(always)]
fn is_narrow(dtype: DType) -> bool {
    dtype.bits() < DType::F32.bits()
}

#[inline(always)]
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

#[inline(always)]
fn rank(data: Raw) -> usize {
    data.layout.map_or(1, Layout::rank)
}
