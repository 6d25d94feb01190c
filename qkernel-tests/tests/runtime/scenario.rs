//! One call with made-up operands, and its comparison with the model.

use std::mem::MaybeUninit;

use qkernel_runtime::__private::{Strategy, forcing};
use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::kernels::Subject;
use crate::memory::{Layout, Memory, Placement, Strided};
use crate::model;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Tensor,
    Param,
    /// With the scale's dtype.
    Quantized(DType),
}

#[derive(Debug)]
pub struct Operand {
    pub role: Role,
    /// `None` is `InPlace`.
    pub data: Option<Strided>,
    pub scale: Option<Strided>,
    pub zero_point: Option<Strided>,
    pub granularity: Granularity,
}

impl Operand {
    pub fn view(&self) -> View<'_> {
        self.data.as_ref().unwrap().view()
    }

    pub fn param(&self) -> Param<View<'_>> {
        Param::new(self.view(), self.granularity)
    }

    pub fn quantized<D>(&self, codes: D) -> Quantized<D, View<'_>, View<'_>> {
        let (scale, zero_point) = (self.scale.as_ref().unwrap(), self.zero_point.as_ref());
        Quantized::from_parts(
            codes,
            scale.view(),
            zero_point.map(Strided::view),
            self.granularity,
        )
    }
}

/// What a scenario leaves to chance.
#[derive(Clone, Copy)]
pub struct Freedom {
    /// Strides, offsets and broadcasting.
    pub layouts: bool,
    /// Params per axis or block.
    pub params: bool,
    pub in_place: bool,
    pub placement: Option<Placement>,
}

impl Freedom {
    pub const ALL: Self = Self {
        layouts: true,
        params: true,
        in_place: true,
        placement: None,
    };
    pub const NONE: Self = Self {
        layouts: false,
        params: false,
        in_place: false,
        placement: None,
    };
}

pub struct Scenario {
    pub kernel: &'static Subject,
    /// The output is the last.
    pub operands: Vec<Operand>,
    /// A strategy to try besides the planner's own.
    pub strategy: Strategy,
}

impl Scenario {
    pub fn new(
        random: &mut Random,
        kernel: &'static Subject,
        shape: &[usize],
        freedom: Freedom,
    ) -> Self {
        let formals = (kernel.formals)(random);
        let (last, in_place) = (formals.len() - 1, freedom.in_place && random.one_in(3));
        let in_place = in_place && kernel.works_in_place && formals[0].1 == formals[last].1;
        let mut maker = Maker { random, freedom };
        let operands = formals.iter().enumerate().map(|(index, &(role, dtype))| {
            let is_output = index == last || index == 0 && in_place;
            let own = if is_output || role == Role::Param {
                shape.to_vec()
            } else {
                maker.broadcasting_to(shape)
            };
            let (granularity, param_shape) = maker.granularity(&own);
            let data = maker.values(
                dtype,
                if role == Role::Param {
                    &param_shape
                } else {
                    &own
                },
                !is_output,
                false,
            );
            let data = (index > 0 || !in_place).then_some(data);
            let Role::Quantized(scale) = role else {
                return Operand {
                    role,
                    data,
                    scale: None,
                    zero_point: None,
                    granularity,
                };
            };
            let zero_shape =
                maker
                    .random
                    .pick(&[None, Some(&[][..]), Some(&param_shape), Some(&param_shape)]);
            let zero_point = zero_shape.map(|shape| maker.values(dtype, shape, true, false));
            Operand {
                role,
                data,
                scale: Some(maker.values(scale, &param_shape, true, true)),
                zero_point,
                granularity,
            }
        });
        Self {
            kernel,
            operands: operands.collect(),
            strategy: random.pick(&Strategy::ALL),
        }
    }

    pub fn output(&self) -> &Strided {
        self.operands
            .last()
            .and_then(|output| output.data.as_ref())
            .unwrap()
    }

    /// Compares the output's whole buffer with the model's, on every instruction set and each of `threads`.
    pub fn check<'a>(&self, threads: &[Threads<'a>]) {
        let (expected, output) = (model::expected(self), self.output());
        let mut memory = Memory::new(&output.memory, output.placement);
        let Layout {
            shape,
            strides,
            offset,
            ..
        } = &output.layout;
        let is_whole_buffer =
            *offset == 0 && *strides == Layout::contiguous(shape).strides && !shape.contains(&0);
        let may_be_uninit =
            is_whole_buffer && !output.dtype.is_packed() && self.operands[0].data.is_some();
        for isa in Isa::available().unwrap() {
            let on = |threads: &Threads<'a>| Options::new().isa(isa).threads(*threads);
            let mut ways: Vec<_> = threads.iter().map(|threads| (on(threads), false)).collect();
            ways.push((forcing(on(&threads[0]), self.strategy), false));
            ways.extend(may_be_uninit.then_some((on(&threads[0]), true)));
            for (options, uninit) in ways {
                memory.copy_from_slice(&output.memory);
                let view = if uninit {
                    // SAFETY: a kernel writes only initialised bytes.
                    let bytes = unsafe { &mut *(&raw mut *memory as *mut [MaybeUninit<u8>]) };
                    ViewMut::from_uninit_bytes_dyn(output.dtype, bytes, shape).unwrap()
                } else {
                    output.view_over(&mut memory)
                };
                let result = (self.kernel.call)(&options, &self.operands, view);
                if result.is_err() || *memory != *expected {
                    let wrong = memory
                        .iter()
                        .zip(&expected)
                        .position(|(got, expected)| got != expected);
                    let (name, operands) = (self.kernel.name, &self.operands);
                    panic!(
                        "{name}, {options:?}, uninit: {uninit}: {result:?}, wrong byte {wrong:?}\n{operands:#?}"
                    );
                }
            }
        }
    }
}

struct Maker<'a> {
    random: &'a mut Random,
    freedom: Freedom,
}

impl Maker<'_> {
    fn broadcasting_to(&mut self, shape: &[usize]) -> Vec<usize> {
        if !self.freedom.layouts || !self.random.one_in(4) {
            return shape.to_vec();
        }
        let first = if self.random.one_in(2) {
            self.random.below(shape.len() + 1)
        } else {
            0
        };
        shape[first..]
            .iter()
            .map(|&len| if self.random.one_in(3) { 1 } else { len })
            .collect()
    }

    fn granularity(&mut self, shape: &[usize]) -> (Granularity, Vec<usize>) {
        if !self.freedom.params || shape.is_empty() || self.random.one_in(3) {
            return (Granularity::PerTensor, vec![1; self.random.below(3)]);
        }
        let own = self.random.below(shape.len());
        let axis = own as isize - self.random.pick(&[0, shape.len() as isize]);
        if self.random.one_in(2) {
            return (Granularity::PerAxis { axis }, vec![shape[own]]);
        }
        let size = self.random.pick(&[
            1,
            2,
            3,
            4,
            5,
            7,
            8,
            16,
            16,
            32,
            32,
            48,
            64,
            100,
            128,
            1024,
            4100,
            usize::MAX,
        ]);
        let mut blocks = shape.to_vec();
        blocks[own] = shape[own].div_ceil(size);
        (Granularity::PerBlock { axis, size }, blocks)
    }

    /// Floats are finite, and scales are near 1, so that results depend on every operand.
    fn values(&mut self, dtype: DType, shape: &[usize], is_input: bool, is_scale: bool) -> Strided {
        let random = &mut *self.random;
        let is_strided = self.freedom.layouts && random.one_in(2);
        let layout = if is_strided {
            Layout::random(random, shape, is_input)
        } else {
            Layout::contiguous(shape)
        };
        let skews = [
            Placement::Skewed(random.below(64)),
            Placement::Skewed(16 * random.below(4)),
        ];
        let placement = random.pick(&[
            Placement::AfterGuard,
            Placement::BeforeGuard,
            skews[0],
            skews[1],
        ]);
        Strided::new(
            dtype,
            layout,
            self.freedom.placement.unwrap_or(placement),
            || {
                let bits = random.bits();
                let fraction = (bits >> 40) as f32 / (1 << 24) as f32;
                let real = if is_scale {
                    0.5 + 2.0 * fraction
                } else {
                    16.0 * fraction - 8.0
                };
                match dtype {
                    DType::F32 => real.to_bits().into(),
                    DType::F16 => f16::from_f32(real).to_bits().into(),
                    _ => bits,
                }
            },
        )
    }
}
