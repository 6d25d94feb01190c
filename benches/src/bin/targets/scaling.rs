//! How time changes with threads, size, strides and extreme values.

use std::cell::RefCell;

use qkernel_benches::case::{Case, Named};
use qkernel_benches::cases::elementwise::region::Region;
use qkernel_benches::cases::elementwise::{fused, linear, plain};
use qkernel_benches::cli::{Figures, Outcome};
use qkernel_benches::scales::Layout;
use qkernel_benches::target::Target;
use qkernel_benches::timing::{Time, Timer};
use qkernel_runtime::prelude::*;

const KI: usize = 1 << 10;
const MI: usize = 1 << 20;
const CHEAP: Named = ("u8 add", plain::add::<u8>);
const COSTLY: Named = ("add and GELU", fused::gelu);
const WIDENING: Named = ("dequantize", |elements| {
    linear::dequantize::<u8, f32, f32>(Layout::Tensor, elements)
});

pub fn measure(figures: &Figures) -> Outcome {
    threads(figures)?;
    sizes(figures)?;
    regions(figures)?;
    masks(figures)
}

fn label(name: &str, elements: usize) -> String {
    if elements < MI {
        format!("{name}, {} Ki", elements / KI)
    } else {
        format!("{name}, {} Mi", elements / MI)
    }
}

fn both(first: Time, second: Time) -> String {
    format!("{:.4} against {:.4} ns/element", first.min, second.min)
}

fn verified(what: &str, mut case: Case, options: &Options) -> Result<Case, String> {
    case.verify(options)
        .map_err(|message| format!("{what}: {message}"))?;
    Ok(case)
}

/// The times with `threads` and on the calling thread alone.
fn with_and_without(
    what: &str,
    case: Case,
    threads: Threads,
    seconds: f64,
) -> Result<[Time; 2], String> {
    let with = Options::new().threads(threads);
    let without = Options::new();
    let elements = case.elements;
    let case = RefCell::new(verified(what, case, &with)?);
    let run = |options| case.borrow_mut().run(options);
    let timer = Timer {
        seconds,
        threads: 2,
    };
    let times = timer.race(elements, [&mut || run(&with), &mut || run(&without)]);
    verified(what, case.into_inner(), &without).map(|_| times)
}

fn threads(figures: &Figures) -> Outcome {
    let count = rayon::current_num_threads();
    for (name, build) in [CHEAP, COSTLY] {
        for elements in (10..=24).map(|power| 1 << power) {
            let what = format!("threads: {}, {count} over one", label(name, elements));
            if !figures.includes(&what) {
                continue;
            }
            let [with, without] =
                with_and_without(&what, build(elements), Threads::Rayon, figures.seconds)?;
            // The best round hides a thread that is slow to wake, so the middle one is shown too.
            let medians = with.median / without.median;
            let detail = format!("{}; medians {medians:.2} x", both(with, without));
            Target::AtMost(1.1).report(&what, with.min / without.min, "x", &detail)?;
        }
    }
    let (name, build) = COSTLY;
    let what = format!("threads: {}, speed-up on two", label(name, 16 * MI));
    if !figures.includes(&what) {
        return Ok(());
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    let [two, one] =
        with_and_without(&what, build(16 * MI), Threads::Pool(&pool), figures.seconds)?;
    Target::AtLeast(1.7).report(&what, one.min / two.min, "x", &both(two, one))
}

/// Reports the time of an element in the first case over that in the second, if it was asked for.
fn compare(figures: &Figures, what: &str, limit: f64, build: &dyn Fn() -> [Case; 2]) -> Outcome {
    if !figures.includes(what) {
        return Ok(());
    }
    let options = Options::new();
    let [first, second] = build();
    let mut first = verified(what, first, &options)?;
    let mut second = verified(what, second, &options)?;
    let elements = second.elements;
    let size = first.elements as f64 / elements as f64;
    let calls: [&mut dyn FnMut(); 2] = [&mut || first.run(&options), &mut || second.run(&options)];
    let [mut first, second] = figures.timer().race(elements, calls);
    first.min /= size;
    Target::AtMost(limit).report(what, first.min / second.min, "x", &both(first, second))
}

fn sizes(figures: &Figures) -> Outcome {
    for (name, build) in [WIDENING, COSTLY] {
        for elements in [64 * MI, 160 * MI] {
            let what = format!("sizes: {} over 16 Mi", label(name, elements));
            compare(figures, &what, 1.1, &|| [elements, 16 * MI].map(build))?;
        }
    }
    Ok(())
}

fn regions(figures: &Figures) -> Outcome {
    type Build = fn(Region, usize) -> Case;
    let ops: [(_, Build); 3] = [
        ("u8 add", Region::saturating_add),
        ("dequantize", Region::dequantize),
        ("quantize", Region::quantize),
    ];
    for elements in [64 * KI, 16 * MI] {
        for (name, build) in ops {
            for row in [256, 300, 1000] {
                let what = format!(
                    "regions: {}, rows of {row} over whole",
                    label(name, elements)
                );
                let regions = [Region::inside(row), Region::whole(row)];
                compare(figures, &what, 1.25, &|| {
                    regions.map(|region| build(region, elements))
                })?;
            }
        }
    }
    Ok(())
}

/// A masked row has values whose results underflow, which CPUs can be slow to compute.
fn masks(figures: &Figures) -> Outcome {
    let sigmoid = |range| {
        let real = |x: f64| 1.0 / (1.0 + (-x).exp());
        plain::unary::<f32>(64 * KI, range, real, 3, |options, x, out| {
            ops::sigmoid_with(options, x, out)
        })
    };
    for masked in [-90.0, -1e9] {
        let what = format!("masks: sigmoid of {masked} over ordinary values");
        compare(figures, &what, 2.0, &|| {
            [masked..masked, -4.0..4.0].map(sigmoid)
        })?;
    }
    Ok(())
}
