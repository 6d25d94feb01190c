//! What the sweeps share: their sizes, their kernels, and an element type of each width.

use qkernel_runtime::Unpacked;
use qkernel_runtime::prelude::*;

/// About how many elements a call has.
pub const ELEMENTS: usize = 1 << 16;

/// Lengths of the innermost axis: each small one, then some around each width of a register.
pub const LENGTHS: [usize; 19] = [
    1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 24, 32, 40, 49, 64, 100, 130, 256, 1000,
];

#[qkernel(input = [u8, f32])]
fn add(a: Input, b: Input) -> Input {
    a + b
}

#[qkernel(input = [u8, f32])]
fn scale(x: Input, factor: Param<f32>) -> f32 {
    x * factor
}

#[qkernel(input = [u8, f32])]
fn mix(a: Input, a_factor: Param<f32>, b: Input, b_factor: Param<f32>) -> f32 {
    a * a_factor + b * b_factor
}

type Done = Result<(), Error>;
type Factor<'a> = Param<View<'a, f32>>;

/// An element type, with the typed calls of the kernels.
pub trait Sample: Unpacked + Into<f32> {
    /// What `add` gives for one element.
    fn plus(self, other: Self) -> Self;
    fn add(a: View<Self>, b: View<Self>, out: ViewMut<Self>) -> Done;
    fn add_in_place(b: View<Self>, out: ViewMut<Self>) -> Done;
    fn scale(x: View<Self>, factor: Factor, out: ViewMut<f32>) -> Done;
    fn mix(
        a: View<Self>,
        a_factor: Factor,
        b: View<Self>,
        b_factor: Factor,
        out: ViewMut<f32>,
    ) -> Done;
}

macro_rules! sample {
    ($type:ty, $plus:path) => {
        impl Sample for $type {
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            fn add(a: View<Self>, b: View<Self>, out: ViewMut<Self>) -> Done {
                add(a, b, out)
            }

            fn add_in_place(b: View<Self>, out: ViewMut<Self>) -> Done {
                add(InPlace, b, out)
            }

            fn scale(x: View<Self>, factor: Factor, out: ViewMut<f32>) -> Done {
                scale(x, factor, out)
            }

            fn mix(
                a: View<Self>,
                a_factor: Factor,
                b: View<Self>,
                b_factor: Factor,
                out: ViewMut<f32>,
            ) -> Done {
                mix(a, a_factor, b, b_factor, out)
            }
        }
    };
}

sample!(u8, u8::saturating_add);
sample!(f32, std::ops::Add::add);
