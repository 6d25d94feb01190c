use qkernel_runtime::{Error, View, ViewMut, broadcast_shapes, signed_strides, u4};

use crate::assert_refused;

#[test]
fn shapes_broadcast_in_either_order() -> Result<(), Error> {
    let cases: [[&[usize]; 3]; 4] = [
        [&[], &[], &[]],
        [&[], &[2, 3], &[2, 3]],
        [&[8, 1, 6, 1], &[7, 1, 5], &[8, 7, 6, 5]],
        [&[0, 1], &[1, 0], &[0, 0]],
    ];
    for [a, b, expected] in cases {
        assert_eq!(broadcast_shapes(a, b)?, expected);
        assert_eq!(broadcast_shapes(b, a)?, expected);
    }
    assert_refused(
        broadcast_shapes(&[2], &[4, 0]),
        "shapes [2] and [4, 0] do not broadcast together",
    );
    Ok(())
}

#[test]
fn unsigned_strides_must_fit() -> Result<(), Error> {
    assert_eq!(signed_strides(&[usize::MAX / 2, 0])?, [isize::MAX, 0]);
    assert!(signed_strides(&[1, usize::MAX / 2 + 1]).is_err());
    Ok(())
}

#[test]
fn an_inserted_axis_is_counted_in_the_result() -> Result<(), Error> {
    let view = View::new(&[0, 1, 2, 3, 4, 5], &[2, 3])?.transpose(0, 1)?;
    for (axis, shape) in [(0, [1, 3, 2]), (1, [3, 1, 2]), (2, [3, 2, 1])] {
        for axis in [axis, axis - 3] {
            let inserted = view.insert_axis(axis)?;
            assert_eq!(inserted.shape(), shape);
            assert_eq!(inserted.to_vec()?, [0, 3, 1, 4, 2, 5]);
        }
    }
    assert_refused(
        view.insert_axis(3),
        "axis 3 is out of range for 3 dimensions",
    );
    assert!(view.insert_axis(-4).is_err());
    assert_refused(
        ViewMut::new(&mut [0], &[1; 8])?.insert_axis(0),
        "a shape has 9 dimensions, but the limit is 8",
    );
    Ok(())
}

#[test]
fn a_shared_view_splits_inside_a_byte() -> Result<(), Error> {
    let view = View::<u4>::from_bytes(&[0x21, 0x43], &[4])?;
    let (before, after) = view.split_at(0, 1)?;
    assert_eq!(before.to_tensor()?.as_bytes(), [0x01]);
    assert_eq!(after.to_tensor()?.as_bytes(), [0x32, 0x04]);
    assert!(view.split_at(0, 5).is_err());
    Ok(())
}
