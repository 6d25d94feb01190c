//! How time changes with threads, size and strides.

use std::cell::RefCell;

use qkernel_benches::case::Case;
use qkernel_benches::cases::region::Region;
use qkernel_benches::cases::{Named, fused, linear, plain};
use qkernel_benches::scales::Layout;
use qkernel_benches::timing::{Time, Timer};
use qkernel_runtime::prelude::*;

use crate::{Outcome, Target};

const MI: usize = 1 << 20;
const CHEAP: Named = ("u8 add", plain::add::<u8>);
const COSTLY: Named = ("add and GELU", fused::gelu);
const WIDENING: Named = ("dequantize", |elements| {
    linear::dequantize::<u8, f32, f32>(Layout::Tensor, elements)
});

fn label(name: &str, elements: usize) -> String {
    if elements < MI {
        format!("{name}, {} Ki", elements >> 10)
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
    let (with, without) = (Options::new().threads(threads), Options::new());
    let (elements, case) = (case.elements, RefCell::new(verified(what, case, &with)?));
    let run = |options| case.borrow_mut().run(options);
    let times = Timer {
        seconds,
        threads: 2,
    }
    .race(elements, [&mut || run(&with), &mut || run(&without)]);
    verified(what, case.into_inner(), &without).map(|_| times)
}

pub fn threads(seconds: f64) -> Outcome {
    for (name, build) in [CHEAP, COSTLY] {
        for elements in (10..=24).map(|power| 1 << power) {
            let what = format!(
                "{}: {} threads over one",
                label(name, elements),
                rayon::current_num_threads()
            );
            let [with, without] =
                with_and_without(&what, build(elements), Threads::Rayon, seconds)?;
            // The best round hides a thread that is slow to wake, so the middle one is shown too.
            let detail = format!(
                "{}; medians {:.2} x",
                both(with, without),
                with.median / without.median
            );
            Target::AtMost(1.1).report(&what, with.min / without.min, "x", &detail);
        }
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    let what = format!("{}: speed-up on two threads", label(COSTLY.0, 16 * MI));
    let [two, one] = with_and_without(&what, COSTLY.1(16 * MI), Threads::Pool(&pool), seconds)?;
    Target::AtLeast(1.7).report(&what, one.min / two.min, "x", &both(two, one));
    Ok(())
}

pub fn sizes(seconds: f64) -> Outcome {
    let options = Options::new();
    for (name, build) in [WIDENING, COSTLY] {
        let time = |elements| -> Result<Time, String> {
            let mut case = verified(&label(name, elements), build(elements), &options)?;
            Ok(Timer {
                seconds,
                threads: 1,
            }
            .race(elements, [&mut || case.run(&options)])[0])
        };
        let smallest = time(16 * MI)?;
        for elements in [64 * MI, 160 * MI] {
            let (what, time) = (
                format!("{}: time over that at 16 Mi", label(name, elements)),
                time(elements)?,
            );
            Target::AtMost(1.1).report(&what, time.min / smallest.min, "x", &both(time, smallest));
        }
    }
    Ok(())
}

pub fn regions(seconds: f64) -> Outcome {
    type Build = fn(Region, usize) -> Case;
    let options = Options::new();
    let ops: [(_, Build); 3] = [
        ("u8 add", Region::saturating_add),
        ("dequantize", Region::dequantize),
        ("quantize", Region::quantize),
    ];
    for elements in [1 << 16, 16 * MI] {
        for (name, build) in ops {
            for row in [256, 300, 1000] {
                let what = format!("{}: rows of {row} over contiguous", label(name, elements));
                let mut inside = verified(&what, build(Region::inside(row), elements), &options)?;
                let mut whole = verified(&what, build(Region::whole(row), elements), &options)?;
                let [inside, whole] = Timer {
                    seconds,
                    threads: 1,
                }
                .race(
                    whole.elements,
                    [&mut || inside.run(&options), &mut || whole.run(&options)],
                );
                Target::AtMost(1.25).report(
                    &what,
                    inside.min / whole.min,
                    "x",
                    &both(inside, whole),
                );
            }
        }
    }
    Ok(())
}
