//! Checks a call, and only then runs it, region by region and piece by piece.

use super::job::Job;
use super::scratch::{Scratch, bytes_for};
use super::{flat, grouped, map};
use crate::abi::code::Code;
use crate::abi::routine::{Body, Passes, Role};
use crate::error::Error;
use crate::moves::{Mover, widen_one};
use crate::plan::bind::{Operands, Shape};
use crate::plan::groups::{self, Grouped};
use crate::plan::pieces::Pieces;
use crate::plan::regions::Regions;
use crate::plan::space::Space;
use crate::plan::track::Track;
use crate::plan::width;
use crate::tensor::Raw;

/// Checks the operands against each other, and only then writes the results.
///
/// Each constant that is false leaves code out of the program. Without `THREADS` a map stays on the
/// calling thread, without `REDUCES` the body is a map, without `PARAMS` every operand is a plain
/// tensor, and without `SHAPES` every operand is a slice or a scalar.
///
/// # Safety
/// The operands' ports are those of the body's routine, and their arguments have the kinds and dtypes that it
/// was compiled for. The results are borrowed exclusively, and their elements do not overlap.
/// Without `SHAPES`, none is packed, staged, or an array that loops cannot interleave.
pub(crate) unsafe fn run<
    const THREADS: bool,
    const REDUCES: bool,
    const PARAMS: bool,
    const SHAPES: bool,
>(
    body: &Body,
    operands: &Operands,
    mover: &'static Mover,
) -> Result<(), Error> {
    Scratch::first(bytes_for::<Track>(operands.ports.len()), |scratch| {
        // SAFETY: this function's preconditions are those of the others.
        unsafe {
            match *body {
                Body::Elementwise(code) => {
                    run_map::<THREADS, PARAMS, SHAPES>(code, operands, mover, scratch)
                }
                Body::Grouped(passes) if REDUCES => run_passes(passes, operands, mover, scratch),
                Body::Grouped(_) => unreachable!("the kernel is known not to reduce"),
            }
        }
    })
}

/// # Safety
/// As for [`run`].
unsafe fn run_map<const THREADS: bool, const PARAMS: bool, const SHAPES: bool>(
    code: &'static Code,
    operands: &Operands,
    mover: &'static Mover,
    scratch: &mut Scratch,
) -> Result<(), Error> {
    let mut job = Job::new(operands.options, mover)?;
    let shape = operands.shape::<false>()?;
    let tracks = scratch.collect(operands.ports.len(), |_| Track::single(0, 1));
    let mut space = bind::<false, PARAMS>(operands, &shape, tracks)?;
    job.size(&Body::Elementwise(code), operands, &space);
    let run_whole = match THREADS {
        true => run_in_pieces::<SHAPES>,
        false => run_piece::<SHAPES>,
    };
    if !PARAMS || !SHAPES || !space.has_blocks() {
        // SAFETY: the space is the checked operands'.
        unsafe { run_elementwise(&job, code, &mut space, scratch, run_whole) };
        return Ok(());
    }
    let regions = Regions::for_params(&space);
    for_each_region::<false>(operands, &shape, space, &regions, &mut |region| {
        if region.elements() > 0 {
            region.split_blocks();
            // SAFETY: the region is part of that space, and none of its elements has been touched.
            unsafe { run_elementwise(&job, code, region, scratch, run_whole) };
        }
    })
}

/// Checks the operands, and lays each port over `shape`.
#[inline(never)]
fn bind<'a, const REDUCES: bool, const PARAMS: bool>(
    operands: &Operands,
    shape: &Shape,
    tracks: &'a mut [Track],
) -> Result<Space<'a>, Error> {
    // SAFETY: it is called on a param of one element, and params are never uninitialised.
    let single = |param: &Raw| unsafe { widen_one(param.dtype, param.ptr, param.phase) };
    for (port, track) in operands.ports.iter().zip(&mut *tracks) {
        operands.track::<REDUCES, PARAMS>(port, shape, single, track)?;
    }
    Ok(shape.space(tracks))
}

/// Running a region renumbers its space, so each after the first is bound anew. That takes no more
/// stack than one does, and cannot fail where the first did not.
fn for_each_region<const REDUCES: bool>(
    operands: &Operands,
    shape: &Shape,
    mut space: Space,
    regions: &Regions,
    run: &mut dyn FnMut(&mut Space),
) -> Result<(), Error> {
    for index in 0..regions.count() {
        if index > 0 {
            space = bind::<REDUCES, true>(operands, shape, space.tracks)?;
        }
        regions.narrow(&mut space, index);
        run(&mut space);
    }
    Ok(())
}

/// # Safety
/// The space's tracks are valid for the code's links, and their blocks have been split. `run_whole`
/// is valid for the space once that is simplified.
unsafe fn run_elementwise(
    job: &Job,
    code: &'static Code,
    space: &mut Space,
    scratch: &mut Scratch,
    run_whole: unsafe fn(&Job, &'static Code, &Space, &mut Scratch),
) {
    if space.elements() == 0 {
        return;
    }
    space.simplify(code.interface.first_store);
    let job = &match job.forced {
        Some(_) => *job,
        None => Job {
            isa: width::best_isa_over(code, job.isa, space),
            ..*job
        },
    };
    // SAFETY: simplifying keeps the elements.
    unsafe { run_whole(job, code, space, scratch) };
    job.finish();
}

/// # Safety
/// As for [`map::run`], and without `SHAPES` as for [`flat::run`].
unsafe fn run_piece<const SHAPES: bool>(
    job: &Job,
    code: &'static Code,
    space: &Space,
    scratch: &mut Scratch,
) {
    // SAFETY: this function's preconditions are those of the others.
    unsafe {
        match SHAPES {
            true => map::run(job, code, space, scratch),
            false => flat::run(job, code, space),
        }
    }
}

/// # Safety
/// As for [`run_piece`].
unsafe fn run_in_pieces<const SHAPES: bool>(
    job: &Job,
    code: &'static Code,
    space: &Space,
    scratch: &mut Scratch,
) {
    let pieces = (job.pieces > 1).then(|| Pieces::new(space, 0..space.rank, job.pieces));
    // SAFETY: cutting keeps the elements, and pieces share no byte of a result.
    unsafe {
        match pieces.flatten() {
            Some(pieces) => map::for_each_piece(job, space, &pieces, scratch, &|piece, scratch| {
                run_piece::<SHAPES>(job, code, piece, scratch);
            }),
            None => run_piece::<SHAPES>(job, code, space, scratch),
        }
    }
}

/// # Safety
/// As for [`run`].
unsafe fn run_passes(
    passes: &'static Passes,
    operands: &Operands,
    mover: &'static Mover,
    scratch: &mut Scratch,
) -> Result<(), Error> {
    let mut job = Job::new(operands.options, mover)?;
    let shape = &operands.shape::<true>()?;
    let tracks = scratch.collect(operands.ports.len(), |_| Track::single(0, 1));
    let space = bind::<true, true>(operands, shape, tracks)?;
    job.size(&Body::Grouped(passes), operands, &space);
    let job = &job;
    let ports = operands.ports;
    let grouping = operands.grouping(shape)?;
    let name_of = |port: usize| operands.name(&ports[port]);
    if !groups::check(&space, grouping, passes, name_of)? {
        return Ok(());
    }
    if space.elements() == 0 {
        match ports.iter().find(|port| port.role == Role::Reduced) {
            None => return Ok(()),
            Some(port) if !passes.takes_empty_groups => {
                let operand = operands.name(port);
                return Err(Error::EmptyGroup { operand });
            }
            Some(_) => {}
        }
    }
    let lead = groups::lead(ports, &space);
    let regions = Regions::for_groups(&space, grouping);
    for_each_region::<true>(operands, shape, space, &regions, &mut |region| {
        let grouped = Grouped::new(region, grouping, lead);
        let work = grouped::Work {
            job,
            passes,
            ports,
            grouped,
            lead,
        };
        // SAFETY: the region is part of the operands' space, renumbered as `grouped` says.
        unsafe { work.run(region, scratch) };
        job.finish();
    })
}
