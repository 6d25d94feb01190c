//! A call to time, with the result that it must give.

use qkernel_runtime::Element;
use qkernel_runtime::prelude::*;

use crate::array::{blank, decode, nearest};
use crate::scales::Scales;

/// A name, and what builds the case for a number of elements.
pub type Named = (&'static str, fn(usize) -> Case);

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

    /// `values`, rounded to the output's dtype and saturated.
    pub fn listed<R: Copy + Into<f64> + 'static>(values: Vec<R>) -> Self {
        Self::new(move |index| values[index])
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

/// The tensors that a call fills: one, or a tuple.
pub trait Outputs {
    /// The dtype and bytes of each.
    fn contents(&self) -> Vec<(DType, &[u8])>;
}

impl<T: Element> Outputs for Tensor<T> {
    fn contents(&self) -> Vec<(DType, &[u8])> {
        vec![(T::DTYPE, self.as_bytes())]
    }
}

impl<A: Outputs, B: Outputs> Outputs for (A, B) {
    fn contents(&self) -> Vec<(DType, &[u8])> {
        [self.0.contents(), self.1.contents()].concat()
    }
}

impl<A: Outputs, B: Outputs, C: Outputs> Outputs for (A, B, C) {
    fn contents(&self) -> Vec<(DType, &[u8])> {
        [self.0.contents(), self.1.contents(), self.2.contents()].concat()
    }
}

/// Keeps the types of a call out of the code that times and checks it.
trait Call {
    fn run(&mut self, options: &Options) -> Result<(), Error>;
    fn outputs(&self) -> Vec<(DType, &[u8])>;
}

impl<O: Outputs, F: FnMut(&Options, &mut O) -> Result<(), Error>> Call for (F, O) {
    fn run(&mut self, options: &Options) -> Result<(), Error> {
        self.0(options, &mut self.1)
    }

    fn outputs(&self) -> Vec<(DType, &[u8])> {
        self.1.contents()
    }
}

/// A call on prepared data.
pub struct Case {
    /// What a time is divided by: elements of the output or of the input, or pixels.
    pub elements: usize,
    /// The bytes of data and scales that a call reads.
    pub read: usize,
    /// The bytes that a call writes.
    pub written: usize,
    call: Box<dyn Call>,
    /// One for each output.
    expected: Vec<Expected>,
}

impl Case {
    /// A `call` that reads `read` bytes of input and fills an output of `shape`.
    pub fn new<O: Element>(
        shape: &[usize],
        read: usize,
        expected: Expected,
        call: impl FnMut(&Options, &mut Tensor<O>) -> Result<(), Error> + 'static,
    ) -> Self {
        let elements = shape.iter().product();
        Self::several(elements, read, blank(shape), vec![expected], call)
    }

    /// A `call` that handles `elements`, reads `read` bytes of input and fills `outputs`.
    pub fn several<O: Outputs + 'static>(
        elements: usize,
        read: usize,
        outputs: O,
        expected: Vec<Expected>,
        call: impl FnMut(&Options, &mut O) -> Result<(), Error> + 'static,
    ) -> Self {
        Self::boxed(elements, read, expected, Box::new((call, outputs)))
    }

    fn boxed(elements: usize, read: usize, expected: Vec<Expected>, call: Box<dyn Call>) -> Self {
        let outputs = call.outputs();
        assert_eq!(outputs.len(), expected.len(), "every output is checked");
        let scales = expected.iter().flat_map(|output| &output.scales);
        Self {
            elements,
            read: read + scales.map(Scales::bytes).sum::<usize>(),
            written: outputs.iter().map(|(_, bytes)| bytes.len()).sum(),
            call,
            expected,
        }
    }

    /// Times are to be divided by `elements`.
    #[must_use]
    pub fn per(self, elements: usize) -> Self {
        Self { elements, ..self }
    }

    /// Makes the call once. Panics if it is refused, which [`Self::verify`] reports as an error.
    pub fn run(&mut self, options: &Options) {
        self.call.run(options).expect("a benchmark's call is valid");
    }

    /// Makes the call once, and compares every element of the outputs with scalar arithmetic.
    ///
    /// # Errors
    /// If the call is refused, or at the first wrong element.
    pub fn verify(&mut self, options: &Options) -> Result<(), String> {
        self.call.run(options).map_err(|error| error.to_string())?;
        for (index, (dtype, bytes)) in self.call.outputs().into_iter().enumerate() {
            let checked = self.expected[index].check(dtype, bytes);
            checked.map_err(|message| format!("in output {index}, {message}"))?;
        }
        Ok(())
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
