//! `copy`, against reading and writing one element at a time.

use std::fmt::Debug;

use qkernel_runtime::prelude::*;
use qkernel_runtime::{Element, Executor};

/// Bytes that differ from their neighbours, and are seldom 0 or 1.
fn bytes(len: usize) -> Vec<u8> {
    (0..len)
        .map(|index| (index * 37 + index / 251) as u8)
        .collect()
}

/// Makes a call cut its work into pieces, and runs them on the calling thread.
struct Pieces;

impl Executor for Pieces {
    fn threads(&self) -> usize {
        3
    }

    fn run(&self, _: usize, work: &(dyn Fn() + Sync)) {
        work();
    }
}

/// Copies windows, upright and transposed, that start and end at each place in a byte.
fn check_windows<T: Element + Debug>() -> Result<(), Error> {
    const SIDE: usize = 112;
    let memory = bytes((SIDE * SIDE * T::DTYPE.bits()).div_ceil(8));
    let whole = View::<T>::from_bytes(&memory, &[SIDE, SIDE])?;
    let background = whole.flip(0)?.to_tensor()?;
    for (from, to, len) in [
        (0, 0, SIDE),
        (0, 4, 7),
        (4, 0, 101),
        (1, 0, 9),
        (0, 3, 100),
        (2, 2, 1),
    ] {
        for source in [whole, whole.transpose(0, 1)?] {
            let x = source.slice(1, from..from + len)?;
            let mut output = background.clone();
            ops::copy(x, output.view_mut()?.slice(1, to..to + len)?)?;

            let mut expected = background.clone();
            let mut window = expected.view_mut()?.slice(1, to..to + len)?;
            for index in (0..SIDE * len).map(|flat| [flat / len, flat % len]) {
                window.set(&index, x.get(&index)?)?;
            }
            assert_eq!(
                output.as_bytes(),
                expected.as_bytes(),
                "{from}, {to}, {len}"
            );
        }
    }
    Ok(())
}

#[test]
fn windows_of_each_width_keep_their_neighbours() -> Result<(), Error> {
    check_windows::<bool>()?;
    check_windows::<i2>()?;
    check_windows::<u4>()?;
    check_windows::<u8>()?;
    check_windows::<i16>()?;
    check_windows::<u64>()
}

#[test]
fn a_nan_keeps_its_payload() -> Result<(), Error> {
    let mut output = [0.0_f32; 3];
    ops::copy(f32::from_bits(0x7f80_0001), &mut output)?;
    assert_eq!(output.map(f32::to_bits), [0x7f80_0001; 3]);
    Ok(())
}

#[test]
fn rows_and_arrays_broadcast() -> Result<(), Error> {
    let mut pixels = [[0_u8; 3]; 2];
    ops::copy(&[1_u8, 2, 3], &mut pixels[..])?;
    assert_eq!(pixels, [[1, 2, 3]; 2]);
    ops::copy(View::new(&[7_u8, 8], &[2, 1])?, &mut pixels[..])?;
    assert_eq!(pixels, [[7; 3], [8; 3]]);
    Ok(())
}

#[test]
fn threads_cover_every_element() -> Result<(), Error> {
    const SHAPE: [usize; 2] = [2_500, 3_001];
    let memory = bytes(SHAPE[0] * SHAPE[1]);
    let mut output = vec![0_u8; memory.len()];
    let options = Options::new().threads(Threads::Executor(&Pieces));
    let x = View::new(&memory, &SHAPE)?.flip(0)?;
    ops::copy_with(&options, x, ViewMut::new(&mut output, &SHAPE)?)?;
    assert!(output.chunks(SHAPE[1]).eq(memory.chunks(SHAPE[1]).rev()));
    Ok(())
}

#[test]
fn what_does_not_fit_changes_nothing() -> Result<(), Error> {
    let mut output = [9_u8; 4];
    let short = ops::copy(&[1_u8, 2], &mut output);
    assert!(matches!(
        short,
        Err(Error::ShapeMismatch { operand: "x", .. })
    ));
    let deep = ops::copy(View::new(&[1_u8; 4], &[1, 4])?, &mut output);
    assert!(matches!(deep, Err(Error::ShapeMismatch { .. })));
    let signed = ops::copy(View::new(&[1_i8; 4], &[4])?.into_dyn(), &mut output);
    assert!(matches!(
        signed,
        Err(Error::UndeclaredCombination { kernel: "copy", .. })
    ));
    let wrapping = ops::copy_with(&Options::new().clamp(Clamp::Wrap), 1_u8, &mut output);
    assert!(matches!(
        wrapping,
        Err(Error::UndeclaredPolicy { key: "clamp", .. })
    ));
    assert_eq!(output, [9; 4]);
    Ok(())
}
