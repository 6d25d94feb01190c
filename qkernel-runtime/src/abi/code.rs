//! The compiled loops of one program.

use super::frame::{Doubts, Frame, Loop};
use super::interface::{Access, Interface, MAX_LINKS};
use super::loops;
use super::partials::SummingLoop;
use super::permuted::{self, PermutedLoop};
use super::program::{Program, Reference};
use super::rows::work;
use super::slim::Slim;
use super::stand_in::StandIn;
use super::step::{Uniform, Varying};
use crate::isa::Isa;
use crate::simd::{Backend, HAS_128, HAS_256, HAS_512, Vector128, Vector256, Vector512};

/// Marks the steps that are in doubt.
///
/// # Safety
/// As for a [`Loop`], with no more steps than there are marks.
pub(crate) type EstimateLoop = unsafe fn(&Frame, &mut Doubts);

/// Cheaper loops, whose results are right except in the steps that they put in doubt.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    /// It has hoisted values of its own.
    pub(crate) interface: &'static Interface,
    pub(crate) uniform: EstimateLoop,
    /// Its loop for params that change along a row, and the one that fills its buffer of hoisted
    /// values, if it has params.
    pub(crate) varying: Option<(EstimateLoop, Loop)>,
}

/// The loops for one instruction set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loops {
    pub(crate) isa: Isa,
    /// Elements per step, a power of two.
    pub(crate) step: usize,
    /// For params that are constant along a row.
    pub(crate) uniform: Loop,
    /// For params that change along a row. Code for constant rows has none.
    pub(crate) varying: Option<Loop>,
    /// Fills the buffer of hoisted values from the params, taken as a varying loop takes them.
    pub(crate) prepare: Option<Loop>,
    /// For steps that span several short rows.
    pub(crate) permuted: Option<PermutedLoop>,
    /// For a map whose first result is the terms of an `f32` sum.
    pub(crate) summing: Option<SummingLoop>,
    pub(crate) estimate: Option<Estimate>,
    pub(crate) stand_in: &'static StandIn,
}

/// All the loops of one program.
#[derive(Debug)]
pub struct Code {
    pub(crate) interface: Interface,
    /// From the widest to the narrowest.
    vector: [Option<Loops>; 3],
    reference: Option<Loops>,
    /// For rows of a few registers or less, from the longest step to the shortest.
    slim: [Option<Slim>; 4],
    /// The same map, with some of its `Load` links as `Param`s.
    pub(crate) for_constant_rows: Option<&'static Code>,
}

impl Code {
    /// The loops of `P`, which has `LINKS` links, and holds `HELD` registers.
    pub const fn new<P: Reference, const LINKS: usize, const HELD: usize>() -> Self {
        let scalar = loops::reference::<P, LINKS>;
        let mut code = Self::vector_only::<P, LINKS, HELD>(true);
        code.reference = Some(Loops {
            isa: Isa::Scalar,
            step: 1,
            uniform: scalar,
            varying: Some(scalar),
            prepare: None,
            permuted: None,
            summing: None,
            estimate: None,
            stand_in: &StandIn::NONE,
        });
        code
    }

    /// The loops of a `P` that is only for [`with_constant_rows`](Self::with_constant_rows).
    pub const fn constant_rows<P: Program, const LINKS: usize, const HELD: usize>() -> Self {
        Self::vector_only::<P, LINKS, HELD>(false)
    }

    const fn vector_only<P: Program, const LINKS: usize, const HELD: usize>(varies: bool) -> Self {
        let interface = P::INTERFACE;
        assert!(interface.links.len() == LINKS && LINKS <= MAX_LINKS);
        let [narrow, middle, wide] = interface.widths;
        let vector = [
            vector_loops::<Vector512, P, LINKS, HELD>(HAS_512 && wide, varies),
            vector_loops::<Vector256, P, LINKS, HELD>(HAS_256 && middle, varies),
            vector_loops::<Vector128, P, LINKS, HELD>(HAS_128 && narrow, varies),
        ];
        Self {
            interface,
            vector,
            reference: None,
            slim: [None; 4],
            for_constant_rows: None,
        }
    }

    /// Adds `P` as the estimate, where multiplying and adding is one instruction. Its links and its
    /// step are the exact program's.
    pub const fn with_estimate<P: Program, const LINKS: usize, const HELD: usize>(
        mut self,
    ) -> Self {
        assert!(P::INTERFACE.unit == self.interface.unit && self.interface.links.len() == LINKS);
        add_estimate::<Vector512, P, LINKS, HELD>(&mut self.vector[0]);
        add_estimate::<Vector256, P, LINKS, HELD>(&mut self.vector[1]);
        add_estimate::<Vector128, P, LINKS, HELD>(&mut self.vector[2]);
        self
    }

    /// Adds the loops for short rows of `P`, the exact program, if it is light enough to have them.
    /// Only AVX2 and AVX-512 have the masked loads that a permuted one needs. A slim one of 512 bits
    /// would straddle cache lines at every step.
    pub const fn with_short_row_loops<P: Program, const LINKS: usize, const HELD: usize>(
        mut self,
    ) -> Self {
        if self.vector[1].is_some() {
            self.slim[0] = Slim::new::<Vector256, P, LINKS, HELD, 32>();
        }
        if self.vector[2].is_some() {
            self.slim[1] = Slim::new::<Vector128, P, LINKS, HELD, 16>();
            self.slim[2] = Slim::new::<Vector128, P, LINKS, HELD, 8>();
            self.slim[3] = Slim::new::<Vector128, P, LINKS, HELD, 4>();
        }
        if permuted::has_loop(&P::INTERFACE) {
            if let Some(loops) = &mut self.vector[0] {
                loops.permuted = Some(permuted::run::<Vector512, P, LINKS, HELD>);
            }
            if let Some(loops) = &mut self.vector[1] {
                loops.permuted = Some(permuted::run::<Vector256, P, LINKS, HELD>);
            }
        }
        self
    }

    /// Adds the summing loops of `P`, the exact program, whose first result is the terms of an `f32` sum.
    pub const fn with_summing_loops<P: Program, const LINKS: usize, const HELD: usize>(
        mut self,
    ) -> Self {
        if P::INTERFACE.unit <= size_of::<f32>() {
            if let Some(loops) = &mut self.vector[0] {
                loops.summing = Some(loops::summing::<Vector512, P, LINKS, HELD>);
            }
            if let Some(loops) = &mut self.vector[1] {
                loops.summing = Some(loops::summing::<Vector256, P, LINKS, HELD>);
            }
        }
        self
    }

    /// Lets a table or a shuffle run in place of the vector loops.
    pub const fn with_stand_in(mut self, stand_in: &'static StandIn) -> Self {
        let mut index = 0;
        while index < self.vector.len() {
            if let Some(loops) = &mut self.vector[index] {
                loops.stand_in = stand_in;
            }
            index += 1;
        }
        self
    }

    /// Adds code with the same links, except that some `Load`s are `Param`s of the same width. It
    /// runs where those are constant along a row, so that the work on them leaves the inner loop.
    pub const fn with_constant_rows(mut self, code: &'static Code) -> Self {
        assert!(code.interface.links.len() == self.interface.links.len());
        self.for_constant_rows = Some(code);
        self
    }

    /// The loops of at most `bits`, the widest first and the scalar reference last. A CPU that has
    /// an instruction set has the narrower ones too.
    #[inline]
    pub(crate) fn loops_within(&self, bits: u32) -> impl Iterator<Item = &Loops> + Clone {
        let all = self.vector.iter().chain([&self.reference]).flatten();
        all.filter(move |loops| loops.isa.vector_bits() <= bits)
    }

    /// The widest slim loop of at most `bits` whose step fits the `columns`.
    #[inline(never)]
    pub(crate) fn slim_loop(&self, bits: u32, columns: usize) -> Option<&Slim> {
        let mut all = self.slim.iter().flatten();
        all.find(|slim| slim.step <= columns && slim.isa.vector_bits() <= bits)
    }

    pub(crate) fn has_estimate(&self) -> bool {
        let mut all = self.vector.iter().flatten();
        all.any(|loops| loops.estimate.is_some())
    }

    /// The vector loops, from the widest to the narrowest.
    #[inline(always)]
    pub(crate) fn vector_loops(&self) -> &[Option<Loops>; 3] {
        &self.vector
    }

    #[inline(always)]
    pub(crate) fn reference(&self) -> Option<&Loops> {
        self.reference.as_ref()
    }

    /// The widest loops of at most `bits`. Not for code for constant rows.
    #[inline(always)]
    pub(crate) fn loops(&self, bits: u32) -> &Loops {
        let widest = match &self.vector {
            [Some(loops), ..] if bits >= 512 => Some(loops),
            [_, Some(loops), _] if bits >= 256 => Some(loops),
            [.., Some(loops)] if bits >= 128 => Some(loops),
            _ => self.reference(),
        };
        widest.expect("only code for constant rows has no reference")
    }
}

const fn vector_loops<B: Backend, P: Program, const LINKS: usize, const HELD: usize>(
    emitted: bool,
    varies: bool,
) -> Option<Loops> {
    if !emitted {
        return None;
    }
    let uniform: Loop = loops::vector::<B, P, Uniform, LINKS, HELD, { work::EXACT }>;
    let has_params = P::INTERFACE.first(Access::Param).is_some();
    let varying: Option<Loop> = match (varies, has_params) {
        (true, true) => Some(loops::vector::<B, P, Varying, LINKS, HELD, { work::EXACT }>),
        _ => None,
    };
    let hoists = has_params && !P::INTERFACE.hoisted.is_empty();
    Some(Loops {
        isa: B::ISA,
        step: B::BYTES / P::INTERFACE.unit,
        uniform,
        varying,
        prepare: if hoists {
            Some(loops::prepare::<B, P, LINKS, HELD>())
        } else {
            None
        },
        permuted: None,
        summing: None,
        estimate: None,
        stand_in: &StandIn::NONE,
    })
}

const fn add_estimate<B: Backend, P: Program, const LINKS: usize, const HELD: usize>(
    loops: &mut Option<Loops>,
) {
    if let (Some(loops), true) = (loops, B::HAS_FMA) {
        let has_params = P::INTERFACE.first(Access::Param).is_some();
        loops.estimate = Some(Estimate {
            interface: &P::INTERFACE,
            uniform: loops::estimate::<B, P, Uniform, LINKS, HELD>,
            varying: match has_params {
                true => Some((
                    loops::estimate::<B, P, Varying, LINKS, HELD>,
                    loops::prepare::<B, P, LINKS, HELD>(),
                )),
                false => None,
            },
        });
    }
}
