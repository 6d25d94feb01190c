use std::mem::MaybeUninit;

use qkernel_runtime::{DType, Error, Tensor, View, ViewMut, i4, u4};

use crate::assert_refused;

const SIX: [i32; 6] = [0, 1, 2, 3, 4, 5];

fn matrix() -> View<'static, i32> {
    View::new(&SIX, &[2, 3]).unwrap()
}

#[test]
fn bad_constructions_name_their_values() {
    assert_refused(
        View::new(&SIX, &[5]),
        "shape [5] needs 5 elements, but the slice has 6",
    );
    assert_refused(
        View::new(&SIX, &[1; 9]),
        "a shape has 9 dimensions, but the limit is 8",
    );
    assert_refused(
        View::<i4>::from_bytes(&[0; 3], &[3]),
        "shape [3] of i4 needs 2 bytes, but the buffer has 3",
    );
    assert_refused(
        View::strided(&SIX, &[2, 3], &[1], 0),
        "expected 2 strides, one per dimension, but got 1",
    );
    assert_refused(
        View::strided(&SIX, &[3], &[-1], 1),
        "shape [3] with strides [-1] at offset 1 reaches outside a buffer of 6 elements",
    );
    assert_refused(
        ViewMut::strided(&mut [0; 6], &[2, 2], &[1, 1], 0),
        "elements overlap in a mutable view of shape [2, 2] with strides [1, 1]",
    );
    assert!(matches!(
        View::<u8>::new(&[], &[0, usize::MAX]),
        Err(Error::ShapeTooLarge { .. })
    ));
    assert!(matches!(
        View::<u16>::from_bytes(&[], &[isize::MAX as usize]),
        Err(Error::ShapeTooLarge { .. })
    ));
    assert!(matches!(
        View::strided(&SIX, &[2], &[isize::MAX / 2], 0),
        Err(Error::StridesTooLarge { .. })
    ));
    assert!(
        View::<u16>::from_bytes_strided(&[0; 5], &[3], &[1], 0).is_err(),
        "half an element is none"
    );
}

#[test]
fn bad_operations_name_their_values() {
    assert_refused(
        matrix().flip(-3),
        "axis -3 is out of range for 2 dimensions",
    );
    assert_refused(
        matrix().slice(-1, 1..=3),
        "1..4 is not a range within axis 1 of length 3",
    );
    assert_refused(
        matrix().region(&[0..1, 0..1, 0..1]),
        "expected 2 ranges, one per dimension, but got 3",
    );
    assert_refused(matrix().step(0, 0), "the step along axis 0 is zero");
    assert_refused(
        matrix().get(&[1, 3]),
        "index 3 is out of bounds for axis 1 of length 3",
    );
    assert_refused(
        matrix().get(&[1]),
        "expected 2 indices, one per dimension, but got 1",
    );
    assert_refused(
        matrix().permute(&[1, -1]),
        "permutation [1, -1] names an axis twice",
    );
    assert_refused(
        matrix().reshape(&[4]),
        "cannot reshape [2, 3] to [4]: the numbers of elements differ",
    );
    assert_refused(
        matrix().transpose(0, 1).unwrap().reshape(&[6]),
        "cannot reshape [3, 2] with strides [1, 3] to [6] without a copy; call `to_tensor` first",
    );
    assert_refused(
        matrix().broadcast(&[3]),
        "shape [2, 3] does not broadcast to [3]",
    );
    assert_refused(
        matrix().into_dyn().downcast::<u32>(),
        "cannot downcast i32 elements to u32; converting them takes a cast",
    );
}

#[test]
fn every_kind_of_range_slices() -> Result<(), Error> {
    let row = View::from(&SIX[..]);
    assert_eq!(row.slice(0, ..)?.to_vec()?, SIX);
    assert_eq!(row.slice(0, 4..)?.to_vec()?, [4, 5]);
    assert_eq!(row.slice(0, ..=1)?.to_vec()?, [0, 1]);
    assert!(row.slice(0, 6..)?.is_empty());
    assert!(row.slice(0, ..=usize::MAX).is_err());
    Ok(())
}

#[test]
fn unused_strides_are_normalised() -> Result<(), Error> {
    assert_eq!(
        View::strided(&SIX, &[1, 3], &[isize::MIN, 1], 0)?.strides(),
        [3, 1]
    );
    assert_eq!(
        View::strided(&SIX, &[1, 3], &[isize::MIN, 2], 0)?.strides(),
        [0, 2]
    );
    assert_eq!(
        View::strided(&SIX, &[0, 3], &[isize::MIN, isize::MAX], 0)?.strides(),
        [0, 0]
    );
    Ok(())
}

#[test]
fn interleaved_axes_are_no_overlap() -> Result<(), Error> {
    let mut numbers = [0, 1, 2, 3, 4, 5, 6, 7];
    assert_eq!(
        ViewMut::strided(&mut numbers, &[2, 3], &[3, 2], 0)?.to_vec()?,
        [0, 2, 4, 3, 5, 7]
    );
    Ok(())
}

#[test]
#[cfg(target_pointer_width = "64")]
fn the_overlap_search_gives_up_rather_than_hang() {
    // With powers of 16 added to a common stride, no steps of at most 7 cancel. The search cannot see that.
    let strides: [isize; 8] = std::array::from_fn(|axis| (1 << 50) + (1 << (4 * axis)));
    // SAFETY: no view is returned.
    let result =
        unsafe { ViewMut::<u8>::from_raw_parts(std::ptr::dangling_mut(), &[8; 8], &strides) };
    assert!(matches!(result, Err(Error::OverlapUndecided { .. })));
}

#[test]
fn any_non_zero_byte_is_true() -> Result<(), Error> {
    let view = View::<bool>::from_bytes(&[0, 1, 2, 0x80], &[4])?;
    assert_eq!(
        view.to_vec()?.into_iter().map(u8::from).collect::<Vec<_>>(),
        [0, 1, 1, 1]
    );
    assert_eq!(view.into_dyn().to_tensor()?.as_bytes(), [0, 1, 1, 1]);
    Ok(())
}

#[test]
fn uninitialised_views_are_written_but_never_read() -> Result<(), Error> {
    let mut memory = [MaybeUninit::<u16>::uninit(); 4];
    let (mut left, right) = ViewMut::from_uninit(&mut memory, &[2, 2])?.split_at(1, 1)?;
    left.set(&[1, 0], 7)?;
    assert_refused(
        left.get(&[1, 0]),
        "a view of uninitialised memory cannot be read",
    );
    assert!(matches!(
        left.reborrow().to_vec(),
        Err(Error::UninitializedRead { .. })
    ));
    assert!(right.into_dyn().flip(0)?.view().is_err());
    // SAFETY: it was just written.
    assert_eq!(unsafe { memory[2].assume_init() }, 7);
    Ok(())
}

#[test]
fn uninitialised_packed_bytes_are_zeroed_unless_refused() -> Result<(), Error> {
    let mut memory = [MaybeUninit::new(0xff); 2];
    // SAFETY: the bytes start out initialised.
    let read = |memory: [MaybeUninit<u8>; 2]| memory.map(|byte| unsafe { byte.assume_init() });
    assert!(ViewMut::<u4>::from_uninit_bytes(&mut memory, &[5]).is_err());
    assert_eq!(read(memory), [0xff, 0xff]);
    ViewMut::from_uninit_bytes(&mut memory, &[3])?.set(&[1], u4::MAX)?;
    assert_eq!(read(memory), [0xf0, 0]);
    Ok(())
}

#[test]
fn split_halves_go_to_different_threads() -> Result<(), Error> {
    let mut bytes = [0; 4];
    let mut view = ViewMut::<u4>::from_bytes(&mut bytes, &[2, 4])?;
    assert_refused(
        view.reborrow().split_at(1, 1),
        "splitting a u4 view at 1 along axis 1 could put one byte in both parts",
    );
    assert_refused(
        view.reborrow().split_at(1, 5),
        "0..5 is not a range within axis 1 of length 4",
    );
    let (mut left, mut right) = view.split_at(1, 2)?;
    std::thread::scope(|scope| {
        scope.spawn(move || left.set(&[1, 1], u4::from_bits(1)).unwrap());
        scope.spawn(move || right.set(&[1, 0], u4::from_bits(2)).unwrap());
    });
    assert_eq!(bytes, [0, 0, 0x10, 0x02]);
    Ok(())
}

#[test]
fn raw_parts_are_checked_as_far_as_they_can_be() -> Result<(), Error> {
    let mut numbers = SIX;
    let last = numbers.as_mut_ptr().wrapping_add(5).cast::<u8>();
    // SAFETY: each view that is returned is empty or lies in `numbers`, and is done with before the next is made.
    unsafe {
        ViewMut::from_raw_parts(last, &[3], &[-2])?.set(&[2], -1)?;
        assert_eq!(
            View::<i32>::from_raw_parts(last, &[3], &[-2])?.to_vec()?,
            [5, 3, -1]
        );
        assert!(matches!(
            ViewMut::<i32>::from_raw_parts(last, &[2], &[0]),
            Err(Error::Overlap { .. })
        ));
        assert!(matches!(
            View::<i32>::from_raw_parts(std::ptr::null(), &[], &[]),
            Err(Error::NullPointer { .. })
        ));
        let empty = View::from_raw_parts_dyn(DType::F32, std::ptr::null(), &[0], &[1])?;
        assert_eq!(empty.to_tensor()?, Tensor::zeros_dyn(DType::F32, &[0])?);
    }
    Ok(())
}
