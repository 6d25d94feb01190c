//! Views of `safetensors` tensors, and its names for dtypes.

use alloc::format;

use safetensors::Dtype;

use crate::{DType, Error};

const MATCHING: [(DType, Dtype); 19] = [
    (DType::Bool, Dtype::BOOL),
    (DType::U8, Dtype::U8),
    (DType::I8, Dtype::I8),
    (DType::U16, Dtype::U16),
    (DType::I16, Dtype::I16),
    (DType::U32, Dtype::U32),
    (DType::I32, Dtype::I32),
    (DType::U64, Dtype::U64),
    (DType::I64, Dtype::I64),
    (DType::F16, Dtype::F16),
    (DType::Bf16, Dtype::BF16),
    (DType::F32, Dtype::F32),
    (DType::F64, Dtype::F64),
    (DType::F8E4M3Fn, Dtype::F8_E4M3),
    (DType::F8E4M3Fnuz, Dtype::F8_E4M3FNUZ),
    (DType::F8E5M2, Dtype::F8_E5M2),
    (DType::F8E5M2Fnuz, Dtype::F8_E5M2FNUZ),
    (DType::F4E2M1, Dtype::F4),
    (DType::F8E8M0, Dtype::F8_E8M0),
];

/// Fails for complex numbers and 6-bit floats.
impl TryFrom<Dtype> for DType {
    type Error = Error;

    fn try_from(dtype: Dtype) -> Result<Self, Error> {
        let found = MATCHING
            .into_iter()
            .find_map(|(ours, theirs)| (theirs == dtype).then_some(ours));
        found.ok_or_else(|| Error::NoMatchingDType {
            name: format!("{dtype:?}"),
            library: "qkernel",
        })
    }
}

/// Fails for packed integers.
impl TryFrom<DType> for Dtype {
    type Error = Error;

    fn try_from(dtype: DType) -> Result<Self, Error> {
        let found = MATCHING
            .into_iter()
            .find_map(|(ours, theirs)| (ours == dtype).then_some(theirs));
        found.ok_or_else(|| Error::NoMatchingDType {
            name: dtype.name().into(),
            library: "safetensors",
        })
    }
}

/// The format is little-endian, and views are in native byte order.
#[cfg(target_endian = "little")]
mod views {
    use safetensors::tensor::TensorView;

    use crate::{Dyn, Error, View};

    /// A view of the file's bytes, whatever their alignment.
    impl<'a> TryFrom<&TensorView<'a>> for View<'a, Dyn> {
        type Error = Error;

        fn try_from(tensor: &TensorView<'a>) -> Result<Self, Error> {
            Self::from_bytes_dyn(tensor.dtype().try_into()?, tensor.data(), tensor.shape())
        }
    }

    /// A view of the file's bytes, whatever their alignment.
    impl<'a> TryFrom<TensorView<'a>> for View<'a, Dyn> {
        type Error = Error;

        fn try_from(tensor: TensorView<'a>) -> Result<Self, Error> {
            Self::try_from(&tensor)
        }
    }
}
