use std::fmt::Debug;
use std::mem::MaybeUninit;

use qkernel_runtime::{DType, Error, View, ViewMut, i4, u2, u4};

#[track_caller]
fn assert_reason<T: Debug>(result: Result<T, Error>, expected: &str) {
    let message = result.expect_err("should be refused").to_string();
    assert!(message.ends_with(expected), "{message}");
}

/// Two rows, over every size, start, length and stride. The rule is restated here in bits.
#[test]
fn rows_keep_their_bits_or_are_refused() -> Result<(), Error> {
    use DType::{I4, U2, U4, U8, U16, U64};

    let bytes: Vec<u8> = (0..=255_u8).map(|byte| byte.wrapping_mul(167)).collect();
    for (dtype, target) in [U2, U4, U8, U16, U64]
        .into_iter()
        .flat_map(|dtype| [U2, I4, U8, U16, U64].map(|target| (dtype, target)))
    {
        let from = dtype.bits();
        let to = target.bits();
        for case in 0..4 * 8 * 17 {
            let offset = 8 + case % 4;
            let len = 1 + case / 4 % 8;
            let stride = (case / 32) as isize - 8;
            let view =
                View::from_bytes_strided_dyn(dtype, &bytes, &[2, len], &[stride, 1], offset)?;
            let stride_bits = stride.unsigned_abs() * from;
            let whole = (len * from).is_multiple_of(to) && stride_bits.is_multiple_of(to);
            let on_bytes = (offset * from).is_multiple_of(8) && stride_bits.is_multiple_of(8);
            let result = view.reinterpret_dyn(target);
            assert_eq!(
                result.is_ok(),
                from == to || (whole && on_bytes),
                "{view:?} as {target}"
            );
            if let Ok(result) = result {
                assert_eq!(result.shape(), [2, len * from / to]);
                assert_eq!(result.to_tensor()?.as_bytes(), view.to_tensor()?.as_bytes());
            }
        }
    }
    Ok(())
}

#[test]
fn only_a_change_of_size_needs_a_contiguous_last_axis() -> Result<(), Error> {
    let view = View::new(&[1_u16, 2, 3, 0xffff], &[2, 2])?;
    let transposed = view.transpose(0, 1)?;
    assert_eq!(transposed.reinterpret::<i16>()?.to_vec()?, [1, 3, 2, -1]);
    crate::assert_refused(
        transposed.reinterpret::<u8>(),
        "cannot reinterpret u16 of shape [2, 2] with strides [1, 2] as u8: \
         the last axis is not contiguous",
    );
    assert_reason(view.flip(1)?.reinterpret::<u32>(), "not contiguous");

    let scalar = View::new(&[1.0_f32], &[])?;
    assert_eq!(scalar.reinterpret::<u32>()?.get(&[])?, 0x3f80_0000);
    assert_reason(scalar.reinterpret::<u8>(), "could change");
    assert_reason(
        scalar.broadcast(&[2])?.reinterpret::<u8>(),
        "not contiguous",
    );
    Ok(())
}

#[test]
fn strides_that_nothing_depends_on_are_ignored() -> Result<(), Error> {
    let column = View::new(&[0x0101_u16, 0, 0x0202, 0], &[2, 2])?.slice(1, ..1)?;
    assert_eq!(column.reinterpret::<u8>()?.to_vec()?, [1, 1, 2, 2]);
    let row = View::strided(&[7_u8; 5], &[1, 4], &[5, 1], 1)?;
    assert_eq!(row.reinterpret::<u32>()?.to_vec()?, [0x0707_0707]);
    let odd = View::<u4>::from_bytes(&[0xe4, 0x01], &[1, 3])?;
    assert_eq!(odd.reinterpret::<u2>()?.shape(), [1, 6]);

    let empty = View::<u8>::new(&[], &[0, 6])?;
    assert_eq!(empty.reinterpret::<u16>()?.shape(), [0, 3]);
    assert_eq!(empty.transpose(0, 1)?.reinterpret::<u64>()?.shape(), [6, 0]);
    assert_reason(empty.reinterpret::<u32>(), "would not be whole");
    Ok(())
}

#[test]
fn sizes_that_overflow_are_refused() -> Result<(), Error> {
    let most = isize::MAX as usize;
    let empty = View::<u64>::new(&[], &[0, most])?;
    assert_reason(empty.reinterpret::<u8>(), "would not fit isize");
    let repeated = View::new(&[0_u64], &[1])?.broadcast(&[most, 1])?;
    assert_reason(repeated.reinterpret::<u8>(), "does not fit isize");
    Ok(())
}

#[test]
fn a_mutable_bool_keeps_its_dtype() -> Result<(), Error> {
    let mut flags = [true, false];
    assert_eq!(
        View::new(&flags, &[2])?.reinterpret::<u8>()?.to_vec()?,
        [1, 0]
    );
    let mut view = ViewMut::new(&mut flags, &[2])?;
    assert_reason(view.reborrow().reinterpret::<u8>(), "0 or 1");
    assert_reason(view.into_dyn().reinterpret_dyn(DType::U16), "0 or 1");

    let mut bytes = [0_u8, 7];
    let as_flags = ViewMut::new(&mut bytes, &[2])?.reinterpret::<bool>()?;
    assert_eq!(as_flags.to_vec()?, [false, true]);
    Ok(())
}

#[test]
fn uninitialised_memory_stays_unreadable_and_unpacked() -> Result<(), Error> {
    let mut memory = [MaybeUninit::<u8>::uninit(); 2];
    let mut view = ViewMut::from_uninit(&mut memory, &[2])?;
    assert_reason(view.reborrow().reinterpret::<u4>(), "would read the rest");
    assert_reason(view.reinterpret::<u16>()?.get(&[0]), "cannot be read");

    let zeroed = ViewMut::<u4>::from_uninit_bytes(&mut memory, &[4])?;
    assert_reason(zeroed.reinterpret::<i4>()?.get(&[0]), "cannot be read");
    Ok(())
}
