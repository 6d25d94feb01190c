//! Checks a call's operands against each other, and lines each port up with the call's shape.

use alloc::vec::Vec;

use arrayvec::ArrayVec;

use super::axes::{Axes, TwoAxes};
use super::policy;
use super::space::Space;
use super::track::{Block, Conversion, Dims, MAX_DIMS, Track};
use crate::abi::routine::{Port, Role};
use crate::dtype::DType;
use crate::error::Error;
use crate::operand::argument::Argument;
use crate::operand::granularity::{Granularity, Grouping, WHOLE};
use crate::options::Options;
use crate::tensor::{MAX_RANK, Raw};

/// A call's operands, with what the kernel makes of them. Its methods link the code for `Reduced`
/// results only if they are told that it `REDUCES`, and likewise for `PARAMS`.
#[derive(Clone, Copy)]
pub(crate) struct Operands<'a> {
    pub(crate) ports: &'a [Port],
    pub(crate) names: &'a [&'static str],
    pub(crate) arguments: &'a [Argument<'a>],
    /// The position of the first result among the arguments.
    pub(crate) first_result: usize,
    /// Which elements make a group.
    pub(crate) group: Option<Granularity>,
    /// The policies that the call names, for the ports that take them.
    pub(crate) options: &'a Options<'a>,
}

/// The lengths of a call's dimensions, the innermost first.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) rank: usize,
    pub(crate) lens: Dims<usize>,
}

impl Shape {
    const SCALAR: Self = Self {
        rank: 0,
        lens: [1; MAX_DIMS],
    };

    /// The outermost first, as users write it.
    pub(crate) fn written(&self) -> ArrayVec<usize, MAX_RANK> {
        self.lens[..self.rank].iter().rev().copied().collect()
    }

    pub(crate) fn space<'a>(&self, tracks: &'a mut [Track]) -> Space<'a> {
        Space {
            rank: self.rank,
            lens: self.lens,
            tracks,
        }
    }
}

impl Operands<'_> {
    #[inline(always)]
    pub(crate) fn name(&self, port: &Port) -> &'static str {
        self.names[usize::from(port.operand)]
    }

    #[inline(always)]
    fn argument(&self, port: &Port) -> &Argument<'_> {
        &self.arguments[usize::from(port.operand)]
    }

    #[inline(always)]
    fn data(&self, port: &Port) -> &Raw<'_> {
        self.argument(port)
            .data_or(&self.arguments[self.first_result])
    }

    /// The axes that index a tensor's elements, and the stride of its channels.
    #[inline(always)]
    fn axes<'s>(&'s self, port: &Port, room: &'s mut TwoAxes) -> Result<(Axes<'s>, isize), Error> {
        let data = self.data(port);
        if port.width == 0 {
            return Ok((Axes::of(data, room), 0));
        }
        Axes::of_arrays(data, port.channels(), room).ok_or_else(|| Error::ArrayShape {
            operand: self.name(port),
            shape: shape_of(data),
            len: port.channels(),
        })
    }

    /// The call's shape: that of its outputs, or if all are reduced, of its inputs together.
    #[inline]
    pub(crate) fn shape<const REDUCES: bool>(&self) -> Result<Shape, Error> {
        let Some(output) = self.ports.iter().find(|port| port.role == Role::Output) else {
            assert!(REDUCES, "a map has an output");
            return self.shape_of_inputs();
        };
        let mut room = TwoAxes::default();
        let (axes, _) = self.axes(output, &mut room)?;
        let mut shape = Shape::SCALAR;
        shape.rank = axes.shape.len();
        for (len, &own) in shape.lens.iter_mut().zip(axes.shape.iter().rev()) {
            *len = own;
        }
        Ok(shape)
    }

    fn shape_of_inputs(&self) -> Result<Shape, Error> {
        let mut shape = Shape::SCALAR;
        for port in self.ports.iter().filter(|port| port.role == Role::Input) {
            self.check_in_place(port)?;
            let mut room = TwoAxes::default();
            let (axes, _) = self.axes(port, &mut room)?;
            shape.rank = shape.rank.max(axes.shape.len());
            // A length that conflicts is reported when its track is made.
            for (len, &own) in shape.lens.iter_mut().zip(axes.shape.iter().rev()) {
                if *len == 1 {
                    *len = own;
                }
            }
        }
        let mut lens = shape.lens.iter().map(|&len| len.max(1));
        match lens.try_fold(1_usize, usize::checked_mul) {
            Some(count) if isize::try_from(count).is_ok() => Ok(shape),
            _ => Err(Error::ShapeTooLarge {
                shape: shape.written().to_vec(),
            }),
        }
    }

    /// How the call's elements fall into groups.
    pub(crate) fn grouping(&self, shape: &Shape) -> Result<Grouping, Error> {
        match self.group {
            // The one element of a call with no axes is its only line, and its only block.
            None
            | Some(Granularity::PerBlock {
                axis: -1,
                size: 1..,
            }) if shape.rank == 0 => Ok(Grouping::Tensor),
            None => Ok(Grouping::Line(shape.rank - 1)),
            Some(granularity) => granularity.resolve("group", shape.rank),
        }
    }

    /// Checks one port, and lays it over `shape`.
    ///
    /// `single` gives the widened value of a param that has just one.
    #[inline(always)]
    pub(crate) fn track<const REDUCES: bool, const PARAMS: bool>(
        &self,
        port: &Port,
        shape: &Shape,
        single: impl Fn(&Raw) -> u64,
        track: &mut Track,
    ) -> Result<(), Error> {
        let argument = self.argument(port);
        let (values, part) = match port.role {
            Role::Input | Role::Output => return self.tensor(port, shape, track),
            Role::Reduced if REDUCES => return self.reduced(port, shape, track),
            Role::Reduced => unreachable!("a map has no groups"),
            Role::Round | Role::Min | Role::Max => {
                let value = policy::value(port.role, self.options, self.data(port).dtype);
                let value = value
                    .ok_or_else(|| policy::empty_range(self.options, self.data(port).dtype))?;
                *track = Track::single(value, port.bytes);
                return Ok(());
            }
            _ if !PARAMS => unreachable!("every operand is a plain tensor"),
            Role::Table => return self.table(port, track),
            Role::Param => (Some(self.data(port)), "value"),
            Role::Scale => {
                argument.check_zero_point(self.name(port), self.data(port).dtype)?;
                (argument.scale.as_ref(), "scale")
            }
            Role::ZeroPoint => (argument.zero_point.as_ref(), "zero point"),
        };
        match values {
            None => *track = Track::single(0, port.bytes),
            Some(values) if values.len == 1 => *track = Track::single(single(values), port.bytes),
            Some(values) => self.param(port, part, values, shape, track)?,
        }
        Ok(())
    }

    /// NumPy's rules: shapes line up at their ends, and an input's length of 1 repeats.
    #[inline(always)]
    fn tensor(&self, port: &Port, shape: &Shape, track: &mut Track) -> Result<(), Error> {
        self.check_in_place(port)?;
        let mut room = TwoAxes::default();
        let (axes, channel) = self.axes(port, &mut room)?;
        let is_result = port.role == Role::Output;
        *track = Track::of(self.data(port));
        track.channel = channel;
        track.is_result = is_result;
        if port.is_staged {
            track.conversion = Conversion::Widen;
        }
        if is_result && usize::from(port.operand) == self.first_result {
            track.is_reread = self.arguments.iter().any(Argument::is_in_place);
        }
        let rank = axes.shape.len();
        let mut fits = rank == shape.rank || (rank < shape.rank && !is_result);
        let dims = track.strides.iter_mut().zip(&shape.lens);
        for ((len, own_stride), (stride, &wanted)) in axes.outwards().zip(dims) {
            fits &= len == wanted || (len == 1 && !is_result);
            *stride = if len == 1 { 0 } else { own_stride };
        }
        if fits {
            Ok(())
        } else {
            Err(self.misshapen(port, axes.shape, shape))
        }
    }

    #[cold]
    fn misshapen(&self, port: &Port, own: &[usize], shape: &Shape) -> Error {
        let operand = self.name(port);
        let wanted = shape.written().to_vec();
        if port.role == Role::Output {
            return Error::OutputShape {
                operand,
                shape: own.into(),
                expected: wanted,
            };
        }
        Error::ShapeMismatch {
            operand,
            shape: own.into(),
            output: wanted,
        }
    }

    #[inline(always)]
    fn check_in_place(&self, port: &Port) -> Result<(), Error> {
        if !self.argument(port).is_in_place() {
            return Ok(());
        }
        let operand = self.name(port);
        let stands_in = |result: &Port| result.role == Role::Output && result.width == port.width;
        let first_result = self.ports.iter().find(|port| port.role.is_result());
        if !first_result.is_some_and(stands_in) {
            return Err(Error::InPlaceMismatch { operand });
        }
        if self.data(port).uninit {
            return Err(Error::InPlaceUninitialized { operand });
        }
        Ok(())
    }

    fn table(&self, port: &Port, track: &mut Track) -> Result<(), Error> {
        let data = self.data(port);
        if data.len != port.channels() || !data.is_contiguous() {
            return Err(Error::TableShape {
                operand: self.name(port),
                shape: shape_of(data),
                len: port.channels(),
            });
        }
        *track = Track::of(data);
        track.channel = 1;
        Ok(())
    }

    /// A param of several values. A scale or a zero point is laid out against its codes.
    fn param(
        &self,
        port: &Port,
        part: &'static str,
        values: &Raw,
        shape: &Shape,
        track: &mut Track,
    ) -> Result<(), Error> {
        let mut rooms = <[TwoAxes; 2]>::default();
        let [own_room, codes_room] = &mut rooms;
        let own = Axes::of(values, own_room);
        let written;
        let against = if port.role == Role::Param {
            written = shape.written();
            &written[..]
        } else {
            Axes::of(self.data(port), codes_room).shape
        };
        let granularity = self.argument(port).granularity;
        let grouping = granularity.check(self.name(port), part, own.shape, against)?;
        *track = Track::of(values);
        if values.dtype.bits() < DType::F32.bits() {
            track.conversion = Conversion::Widen;
        }
        let strides = own.outwards().filter(|&(len, _)| len != 1);
        spread(grouping, against, strides.map(|(_, stride)| stride), track);
        Ok(())
    }

    /// A result with the shape of the params for the call's groups. Axes of length 1 may be added or
    /// left out, and one axis may stand for all in row-major order.
    fn reduced(&self, port: &Port, shape: &Shape, track: &mut Track) -> Result<(), Error> {
        let data = self.data(port);
        let grouping = self.grouping(shape)?;
        let against = shape.written();
        let mut expected: ArrayVec<usize, { MAX_RANK + 1 }> =
            grouping.param_shape(&against).into_iter().collect();
        expected.extend((port.width != 0).then(|| port.channels()));
        let wanted = expected.iter().rev().copied().filter(|&len| len != 1);

        let mut room = TwoAxes::default();
        let own = Axes::of(data, &mut room);
        let given = own.outwards().filter(|&(len, _)| len != 1);
        let mut strides = ArrayVec::<isize, { MAX_RANK + 1 }>::new();
        let count = wanted.clone().try_fold(1_usize, usize::checked_mul);
        let holds_arrays = data.nested != 0 && data.nested == port.width;
        if given.clone().map(|(len, _)| len).eq(wanted.clone()) {
            strides.extend(given.map(|(_, stride)| stride));
        } else if count == Some(data.len) && (own.shape.len() == 1 || holds_arrays) {
            let mut stride = own.strides[own.strides.len() - 1];
            for len in wanted {
                strides.push(stride);
                stride = stride.wrapping_mul(len as isize);
            }
        } else {
            return Err(Error::OutputShape {
                operand: self.name(port),
                shape: own.shape.into(),
                expected: expected.to_vec(),
            });
        }

        *track = Track::of(data);
        track.is_result = true;
        let mut strides = strides.into_iter();
        if port.width > 1 {
            track.channel = strides.next().unwrap_or(0);
        }
        spread(grouping, &against, strides, track);
        Ok(())
    }
}

/// Gives a track one value for each group of a tensor of `shape`.
///
/// `strides` has one for each axis that does not have exactly one group, the innermost first.
fn spread(
    grouping: Grouping,
    shape: &[usize],
    mut strides: impl Iterator<Item = isize>,
    track: &mut Track,
) {
    let mut blocks = track.blocks.iter_mut();
    for (dim, (axis, &len)) in shape.iter().enumerate().rev().enumerate() {
        let size = grouping.span(axis);
        if size == WHOLE || (1..=size).contains(&len) {
            continue;
        }
        track.strides[dim] = strides.next().unwrap_or(0);
        if size > 1 {
            let block = blocks.next().expect("a tile has the most blocks, two");
            *block = Block {
                size,
                phase: 0,
                dim,
            };
        }
    }
}

fn shape_of(data: &Raw) -> Vec<usize> {
    Axes::of(data, &mut TwoAxes::default()).shape.into()
}
