//! The way for the commonest short call: contiguous operands of one shape, and one value for each
//! param. Its time is mostly checks, so it is inlined where the types are known, and takes no
//! argument's address, so that those fold away.

use core::mem::MaybeUninit;

use crate::abi::code::Code;
use crate::abi::frame::{Frame, Strip};
use crate::abi::routine::{Port, Role};
use crate::moves::widen_one;
use crate::operand::argument::Argument;
use crate::options::Options;
use crate::plan::policy;
use crate::tensor::{Layout, Raw};

/// Up to this many elements, nothing beats one call to the plain loop.
const SHORT: usize = 512;
/// The most arguments, since the loop over them is written out.
const MOST_ARGUMENTS: usize = 6;

/// Runs the call if it is of that kind, and valid. Otherwise does nothing, and returns `false`.
///
/// # Safety
/// The code's links are `ports`. `is_declared` says whether an argument has the kind and dtypes
/// that it was compiled for. Those from `first_result` on are borrowed exclusively.
#[inline(always)]
pub(crate) unsafe fn run<const N: usize>(
    code: &Code,
    ports: &[Port],
    options: &Options,
    arguments: [Argument; N],
    first_result: usize,
    is_declared: impl Fn(usize) -> bool,
) -> bool {
    let Some(isa) = options.widest_isa_if_known() else {
        return false;
    };
    let Some(output) = arguments[first_result].data else {
        return false;
    };
    if N > MOST_ARGUMENTS || output.len > SHORT || options.forced.is_some() {
        return false;
    }
    let loops = code.loops(isa.vector_bits());
    let mut room = Room::<N>::new();
    let mut links = Links {
        strips: room.strips.as_flattened_mut(),
        values: room.values.as_flattened_mut(),
        ports,
        output,
        step: loops.step,
        len: 0,
    };
    // A loop of this size would not be unrolled.
    macro_rules! add {
        ($($index:literal)*) => {$(
            if $index < N && !(is_declared($index % N) && links.add(arguments[$index % N])) {
                return false;
            }
        )*};
    }
    add!(0 1 2 3 4 5);
    for port in &ports[links.len..] {
        let Some(value) = policy::value(port.role, options, output.dtype) else {
            return false;
        };
        links.add_value(value);
    }
    // SAFETY: there is a strip for each port. Every tensor is at least a step of adjacent elements,
    // and an output that is read is whole steps.
    unsafe {
        let strips = links.strips[..links.len].assume_init_ref();
        (loops.uniform)(&Frame::new(1, output.len, strips));
    }
    true
}

/// What the frame of `N` arguments points to. Each has at most three ports, and the policies
/// have three more.
struct Room<const N: usize> {
    strips: [[MaybeUninit<Strip>; 6]; N],
    values: [[MaybeUninit<u64>; 6]; N],
}

impl<const N: usize> Room<N> {
    #[inline(always)]
    fn new() -> Self {
        Self {
            strips: [[MaybeUninit::uninit(); 6]; N],
            values: [[MaybeUninit::uninit(); 6]; N],
        }
    }
}

/// The links so far.
struct Links<'a> {
    strips: &'a mut [MaybeUninit<Strip>],
    values: &'a mut [MaybeUninit<u64>],
    ports: &'a [Port],
    output: Raw<'a>,
    step: usize,
    len: usize,
}

impl Links<'_> {
    /// Whether the argument suits the short way.
    #[inline(always)]
    fn add(&mut self, argument: Argument) -> bool {
        let output = self.output;
        let port = self.ports[self.len];
        let data = match argument.data {
            Some(data) => data,
            // A last step that overlaps would read what the step before it wrote.
            None if output.uninit || output.len & (self.step - 1) != 0 => return false,
            None => output,
        };
        if port.width != 0 || port.is_staged {
            return false;
        }
        if port.role == Role::Param {
            return self.add_param(data);
        }
        if data.len < self.step || !is_flat_like(data, output) {
            return false;
        }
        self.push(Strip::line(data.ptr, port.bytes.into()));
        let Some(scale) = argument.scale else {
            return true;
        };
        let is_integer = data.dtype.is_integer();
        self.add_param(scale)
            && match argument.zero_point {
                Some(zero) => zero.dtype == data.dtype && is_integer && self.add_param(zero),
                None if is_integer => self.add_value(0),
                None => true,
            }
    }

    #[inline(always)]
    fn add_param(&mut self, param: Raw) -> bool {
        // SAFETY: the param has one element, and params are never uninitialised.
        param.len == 1 && self.add_value(unsafe { widen_one(param.dtype, param.ptr, param.phase) })
    }

    #[inline(always)]
    fn add_value(&mut self, value: u64) -> bool {
        let kept = core::ptr::from_mut(self.values[self.len].write(value));
        self.push(Strip::line(kept.cast(), 0));
        true
    }

    #[inline(always)]
    fn push(&mut self, strip: Strip) {
        self.strips[self.len].write(strip);
        self.len += 1;
    }
}

#[inline(always)]
fn rank(data: Raw) -> usize {
    data.layout.map_or(1, Layout::rank)
}

#[inline(always)]
fn is_flat_like(data: Raw, output: Raw) -> bool {
    let same_shape = match (data.layout, output.layout) {
        (Some(own), Some(other)) => own.shape().iter().eq(other.shape()),
        _ => data.len == output.len && rank(data) == rank(output),
    };
    same_shape && data.nested == 0 && data.is_contiguous() && !data.dtype.is_packed()
}
