//! Dtypes by the names and numbers that files give them.

use core::str::FromStr;

use crate::dtype::DType;
use crate::error::Error;

impl DType {
    /// The dtype with this number in ONNX's `TensorProto.DataType`.
    ///
    /// # Errors
    /// If there is none, as for strings and complex numbers.
    pub fn from_onnx(number: i32) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|dtype| dtype.to_onnx() == number);
        found.copied().ok_or(Error::UnknownOnnxType { number })
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|dtype| dtype.name() == name);
        let unknown = || Error::UnknownDType { name: name.into() };
        found.copied().ok_or_else(unknown)
    }
}
