//! A call to time, with the result that it must give.

use std::cell::RefCell;
use std::rc::Rc;

use qkernel_runtime::Element;
use qkernel_runtime::prelude::*;

use crate::array::{decode, nearest};
use crate::scales::Scales;

/// What an output must hold.
pub struct Expected {
    real: Box<dyn Fn(usize) -> f64>,
    scales: Option<Scales>,
    relative_error: f64,
    absolute_error: f64,
}

impl Expected {
    /// `real(index)` at each flat index, rounded to the output's dtype and saturated.
    pub fn new<R: Into<f64>>(real: impl Fn(usize) -> R + 'static) -> Self {
        Self {
            real: Box::new(move |index| real(index).into()),
            scales: None,
            relative_error: 0.0,
            absolute_error: 0.0,
        }
    }

    /// The output is quantised with `scales`.
    #[must_use]
    pub fn quantized(self, scales: &Scales) -> Self {
        Self {
            scales: Some(scales.clone()),
            ..self
        }
    }

    /// Allows the error of a math function, before the result is stored.
    #[must_use]
    pub fn within_steps(self, steps: u8) -> Self {
        Self {
            relative_error: f64::from(steps) * f64::from(f32::EPSILON),
            ..self
        }
    }

    /// Allows an absolute error, before the result is stored.
    #[must_use]
    pub fn within(self, absolute_error: f64) -> Self {
        Self {
            absolute_error,
            ..self
        }
    }

    fn stored(&self, dtype: DType, index: usize, real: f64) -> f64 {
        self.scales.as_ref().map_or_else(
            || nearest(dtype, real),
            |scales| scales.code(dtype, index, real as f32),
        )
    }

    fn check(&self, dtype: DType, bytes: &[u8]) -> Result<(), String> {
        for index in 0..bytes.len() * 8 / dtype.bits() {
            let (got, real) = (decode(dtype, bytes, index), (self.real)(index));
            let want = self.stored(dtype, index, real);
            let error = self.relative_error * real.abs() + self.absolute_error;
            let allowed = || {
                self.stored(dtype, index, real - error)..=self.stored(dtype, index, real + error)
            };
            if got != want && !allowed().contains(&got) {
                return Err(format!(
                    "element {index} is {got}, but scalar arithmetic gives {want}"
                ));
            }
        }
        Ok(())
    }
}

/// Keeps the types of a call out of the code that times and checks it.
trait Call {
    fn run(&mut self, options: &Options) -> Result<(), Error>;
    fn output(&self) -> (DType, &[u8]);
}

impl<O: Element, F: FnMut(&Options, &mut Tensor<O>) -> Result<(), Error>> Call for (F, Tensor<O>) {
    fn run(&mut self, options: &Options) -> Result<(), Error> {
        self.0(options, &mut self.1)
    }

    fn output(&self) -> (DType, &[u8]) {
        (O::DTYPE, self.1.as_bytes())
    }
}

/// A call on prepared data.
pub struct Case {
    /// What a time is divided by: the elements of the output, or of a reduction's input.
    pub elements: usize,
    /// The bytes of data and scales that a call reads.
    pub read: usize,
    /// The bytes that a call writes.
    pub written: usize,
    call: Box<dyn Call>,
    expected: Expected,
    second_output: Option<(SharedOutput, Expected)>,
}

/// An output that both a call and its check can reach.
pub type SharedOutput = Rc<RefCell<Tensor<u8>>>;

impl Case {
    /// A `call` that reads `read` bytes of input and fills an output of `shape`.
    pub fn new<O: Element>(
        shape: &[usize],
        read: usize,
        expected: Expected,
        call: impl FnMut(&Options, &mut Tensor<O>) -> Result<(), Error> + 'static,
    ) -> Self {
        Self::boxed(
            shape,
            read,
            expected,
            Box::new((call, Tensor::zeros(shape).expect("memory for the output"))),
        )
    }

    fn boxed(shape: &[usize], read: usize, expected: Expected, call: Box<dyn Call>) -> Self {
        let read = read + expected.scales.as_ref().map_or(0, Scales::bytes);
        let (elements, written) = (shape.iter().product(), call.output().1.len());
        Self {
            elements,
            read,
            written,
            call,
            expected,
            second_output: None,
        }
    }

    /// The call fills `output` too.
    #[must_use]
    pub fn and_output(self, output: SharedOutput, expected: Expected) -> Self {
        let written = self.written + output.borrow().len();
        Self {
            written,
            second_output: Some((output, expected)),
            ..self
        }
    }

    /// Makes the call once. Panics if it is refused, which [`Self::verify`] reports as an error.
    pub fn run(&mut self, options: &Options) {
        self.call.run(options).expect("a benchmark's call is valid");
    }

    /// Makes the call once, and compares every element of the output with scalar arithmetic.
    ///
    /// # Errors
    /// If the call is refused, or at the first wrong element.
    pub fn verify(&mut self, options: &Options) -> Result<(), String> {
        self.call.run(options).map_err(|error| error.to_string())?;
        if let Some((output, expected)) = &self.second_output {
            expected.check(DType::U8, output.borrow().as_bytes())?;
        }
        let (dtype, bytes) = self.call.output();
        self.expected.check(dtype, bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_code_fails_unless_it_is_within_the_error_of_a_tie() {
        let expected = Expected::new(|index| [1.0, 1.250_001, 900.0][index]);
        let exact = expected.quantized(&Scales::per_tensor(DType::I8, 0.5, 1));
        assert_eq!(exact.check(DType::I8, &[3, 4, 127]), Ok(()));
        assert_eq!(
            exact.check(DType::I8, &[3, 3, 127]).unwrap_err(),
            "element 1 is 3, but scalar arithmetic gives 4"
        );
        let loose = exact.within(1e-5);
        assert_eq!(loose.check(DType::I8, &[3, 3, 127]), Ok(()));
        assert!(loose.check(DType::I8, &[2, 4, 127]).is_err());
    }

    #[test]
    fn floats_may_be_off_by_their_steps_and_are_never_nan() {
        let expected = Expected::new(|_| 1.0).within_steps(1);
        let passes = |value: f32| expected.check(DType::F32, &value.to_le_bytes()).is_ok();
        assert_eq!(
            [1.0_f32.next_up(), 1.0_f32.next_up().next_up(), f32::NAN].map(passes),
            [true, false, false]
        );
    }
}
