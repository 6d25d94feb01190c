//! The dtypes that an op takes. An op may run on several kernels, so it states them apart from those.

use alloc::string::String;

use super::text::Text;
use crate::abi::routine::Routine as Code;
use crate::kernel::call::Selection;
use crate::kernel::signature::undeclared;
use crate::operand::argument::Argument;
use crate::operand::checks::Known;
use crate::{DType, Error, Options};

/// A set of dtypes.
#[derive(Clone, Copy)]
pub(super) struct DTypes(u32);

impl DTypes {
    pub(super) const ALL: Self = Self::of(DType::ALL);
    pub(super) const F32: Self = Self::of(&[DType::F32]);
    pub(super) const FLOATS: Self = Self::of(&[DType::F16, DType::Bf16, DType::F32, DType::F64]);
    pub(super) const BYTES: Self = Self::of(&[DType::U8, DType::I8]);
    pub(super) const SIGNED: Self = Self::of(&[DType::I8, DType::I16, DType::I32, DType::I64]);
    pub(super) const INTEGERS: Self =
        Self::SIGNED.and(&[DType::U8, DType::U16, DType::U32, DType::U64]);
    /// The real values of ONNX's linear quantisation.
    pub(super) const REALS: Self = Self::of(&[DType::F32, DType::F16, DType::Bf16]);
    pub(super) const SCALES: Self = Self::REALS.and(&[DType::F8E8M0]);
    /// What `quantize_linear` writes.
    pub(super) const CODES: Self = Self::BYTES
        .and(&[
            DType::U16,
            DType::I16,
            DType::U4,
            DType::I4,
            DType::U2,
            DType::I2,
            DType::F4E2M1,
        ])
        .and(&[
            DType::F8E4M3Fn,
            DType::F8E4M3Fnuz,
            DType::F8E5M2,
            DType::F8E5M2Fnuz,
        ]);

    pub(super) const fn of(dtypes: &[DType]) -> Self {
        Self(0).and(dtypes)
    }

    pub(super) const fn and(self, more: &[DType]) -> Self {
        match more {
            [] => self,
            [first, rest @ ..] => Self(self.0 | 1 << *first as u8).and(rest),
        }
    }

    pub(super) const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) const fn without(self, dtype: DType) -> Self {
        Self(self.0 & !(1 << dtype as u8))
    }

    pub(super) const fn contains(self, dtype: DType) -> bool {
        self.0 >> dtype as u8 & 1 == 1
    }

    /// `None` is a dtype known only at run time.
    pub(super) const fn may_contain(self, dtype: Option<DType>) -> bool {
        !matches!(dtype, Some(dtype) if !self.contains(dtype))
    }

    pub(super) fn names(self) -> String {
        Text::EMPTY.and_dtypes(self).as_str().into()
    }
}

impl Text {
    /// `u8 | i8`.
    const fn and_dtypes(mut self, dtypes: DTypes) -> Self {
        let (mut index, mut separator) = (0, "");
        while index < DType::ALL.len() {
            if dtypes.contains(DType::ALL[index]) {
                (self, separator) = (self.and(separator).and(DType::ALL[index].name()), " | ");
            }
            index += 1;
        }
        self
    }

    /// `(Quantized<u8 | i8, f32>) -> f16`.
    const fn and_form(mut self, form: &[Accepts]) -> Self {
        let mut index = 0;
        while index < form.len() {
            let Accepts { elements, scales } = form[index];
            self = self.and(if index == 0 {
                "("
            } else if index + 1 < form.len() {
                ", "
            } else {
                ") -> "
            });
            self = self.and(if scales.is_some() { "Quantized<" } else { "" });
            self = if let Some(elements) = elements {
                self.and_dtypes(elements)
            } else {
                self.and("the same")
            };
            if let Some(scales) = scales {
                self = self.and(", ").and_dtypes(scales).and(">");
            }
            index += 1;
        }
        self
    }
}

/// What one operand may be.
#[derive(Clone, Copy)]
pub(super) struct Accepts {
    /// `None` for the dtype of the first operand.
    elements: Option<DTypes>,
    scales: Option<DTypes>,
}

impl Accepts {
    /// A plain tensor of the first operand's dtype.
    pub(super) const SAME: Self = Self {
        elements: None,
        scales: None,
    };

    pub(super) const fn plain(elements: DTypes) -> Self {
        Self {
            elements: Some(elements),
            scales: None,
        }
    }

    pub(super) const fn scaled_by(self, scales: DTypes) -> Self {
        Self {
            scales: Some(scales),
            ..self
        }
    }

    #[inline]
    const fn admits(&self, known: Known, first: Option<DType>) -> bool {
        let elements = match (self.elements, first) {
            (Some(elements), _) => elements,
            (None, Some(first)) => DTypes(1 << first as u8),
            (None, None) => DTypes::ALL,
        };
        elements.may_contain(known.element)
            && match (self.scales, known.scale) {
                (Some(scales), Some(scale)) => scales.may_contain(scale),
                (scales, scale) => scales.is_none() && scale.is_none(),
            }
    }
}

/// An op's name, the names of its operands, and each way to call it.
pub(super) struct Op {
    pub(super) name: &'static str,
    pub(super) names: &'static [&'static str],
    pub(super) forms: &'static [&'static [Accepts]],
}

impl Op {
    /// Stops the build of a call whose types fit no form.
    pub(super) const fn require(&self, known: &[Known]) {
        let (mut form, mut operand) = (0, 0);
        while operand < known.len() {
            if form == self.forms.len() {
                panic!("{}", self.refusal().as_str());
            }
            let fits = self.forms[form][operand].admits(known[operand], known[0].element);
            (form, operand) = if fits {
                (form, operand + 1)
            } else {
                (form + 1, 0)
            };
        }
    }

    /// Checks that the arguments fit a form.
    #[inline]
    pub(super) fn check(&self, arguments: &[Argument]) -> Result<(), Error> {
        let first = Some(arguments[0].data_in(arguments).dtype);
        let fits = |(accepts, argument): (&Accepts, &Argument)| {
            let (element, scale) = argument.dtypes(arguments);
            accepts.admits(
                Known {
                    element: Some(element),
                    scale: scale.map(Some),
                },
                first,
            )
        };
        if self
            .forms
            .iter()
            .any(|form| form.iter().zip(arguments).all(fits))
        {
            Ok(())
        } else {
            Err(self.undeclared(arguments))
        }
    }

    const fn refusal(&self) -> Text {
        let mut text = Text::EMPTY
            .and("`")
            .and(self.name)
            .and("` is not declared for these operands; it is declared for ");
        let mut form = 0;
        while form < self.forms.len() {
            text = text
                .and(if form > 0 { ", " } else { "" })
                .and_form(self.forms[form]);
            form += 1;
        }
        text
    }

    #[cold]
    fn undeclared(&self, arguments: &[Argument]) -> Error {
        let declared = self
            .forms
            .iter()
            .map(|form| Text::EMPTY.and_form(form).as_str().into());
        undeclared(
            self.name,
            self.names,
            arguments,
            arguments.len() - 1,
            declared.collect(),
        )
    }

    /// The code for `dtypes`, which [`Self::check`] has passed, and for the policies in `options`.
    #[inline]
    pub(super) fn code(
        &self,
        kernel: &Selection,
        dtypes: &[DType],
        options: &Options,
    ) -> Result<&'static Code, Error> {
        let choices = kernel
            .for_dtypes(dtypes)
            .expect("an op's kernels cover its forms");
        let index = kernel
            .signature
            .policy_index(options)
            .map_err(|error| match error {
                Error::UndeclaredPolicy {
                    key,
                    policy,
                    declared,
                    ..
                } => Error::UndeclaredPolicy {
                    kernel: self.name,
                    key,
                    policy,
                    declared,
                },
                other => other,
            });
        Ok(choices[index?])
    }
}

/// The code for `dtypes` and the policies in `options`, if the kernel has both.
pub(super) fn code_if_declared(
    kernel: &Selection,
    dtypes: &[DType],
    options: &Options,
) -> Option<&'static Code> {
    let signature = kernel.signature;
    // Tested first because building the error would allocate.
    let listed = options
        .round
        .is_none_or(|round| signature.rounds.contains(&round))
        && options
            .clamp
            .is_none_or(|clamp| signature.clamps.contains(&clamp))
        && options
            .scaling
            .is_none_or(|scaling| signature.scalings.contains(&scaling));
    Some(kernel.for_dtypes(dtypes).filter(|_| listed)?[signature.policy_index(options).ok()?])
}

/// The [`Known`] types of generic operands.
macro_rules! known {
    ($($operand:ident),*) => {
        [$($crate::operand::checks::Known::of::<$operand::Element, $operand::Scale>()),*]
    };
}
pub(super) use known;
