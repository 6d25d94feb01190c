use qkernel_runtime::{DType, Error, Tensor, View, f16, i4, u2};

use crate::allocator::{live_bytes, out_of_memory};
use crate::assert_refused;

#[test]
fn zeros_are_aligned_and_exactly_sized() -> Result<(), Error> {
    for &dtype in DType::ALL {
        for len in 0..70 {
            let tensor = Tensor::zeros_dyn(dtype, &[len])?;
            assert_eq!(tensor.as_bytes().as_ptr().addr() % 64, 0);
            assert_eq!(tensor.as_bytes(), vec![0; (len * dtype.bits()).div_ceil(8)]);
        }
    }
    Ok(())
}

#[test]
fn clones_share_until_written() -> Result<(), Error> {
    let original = Tensor::from_slice(&[1_u32, 2, 3], &[3])?;
    let (mut by_slice, mut by_view) = (original.clone(), original.clone());
    assert_eq!(by_slice.as_slice().as_ptr(), original.as_slice().as_ptr());
    by_slice.as_mut_slice()?[0] = 7;
    by_view.view_mut()?.set(&[2], 9)?;
    assert_eq!(
        [original.as_slice(), by_slice.as_slice(), by_view.as_slice()],
        [[1, 2, 3], [7, 2, 3], [1, 2, 9]]
    );
    let unshared = by_slice.as_slice().as_ptr();
    assert_eq!(by_slice.as_mut_slice()?.as_ptr(), unshared);
    Ok(())
}

#[test]
fn the_last_clone_frees_the_buffer() -> Result<(), Error> {
    let before = live_bytes();
    let tensor = Tensor::<u8>::zeros(&[1000])?;
    let clone = tensor.clone().reshape(&[10, 100])?.into_dyn();
    drop(tensor);
    assert!((1000..1100).contains(&live_bytes().wrapping_sub(before)));
    drop(clone);
    assert_eq!(live_bytes(), before);
    Ok(())
}

#[test]
fn a_vec_is_adopted_without_a_copy_and_freed_once() -> Result<(), Error> {
    let before = live_bytes();
    let mut elements = Vec::with_capacity(100);
    elements.extend([1_u64, 2, 3, 4]);
    let address = elements.as_ptr();
    let mut tensor = Tensor::from_vec(elements, &[2, 2])?;
    assert_eq!(tensor.as_mut_slice()?.as_ptr(), address);

    let clone = tensor.clone();
    tensor.view_mut()?.set(&[1, 0], 9)?;
    assert_eq!(tensor.as_slice(), [1, 2, 9, 4]);
    assert_eq!(clone.as_slice(), [1, 2, 3, 4]);
    assert_eq!(clone.as_bytes().len(), 32);
    drop((tensor, clone));

    assert!(Tensor::<u8>::from_vec(Vec::with_capacity(5), &[0, 3])?.is_empty());
    assert_refused(
        Tensor::from_vec(vec![1_u8; 3], &[4]),
        "shape [4] needs 4 elements, but the slice has 3",
    );
    let elements = vec![1_u8];
    assert!(out_of_memory(|| Tensor::from_vec(elements, &[])).is_err());
    assert_eq!(live_bytes(), before);
    Ok(())
}

#[test]
fn clones_are_written_from_many_threads() -> Result<(), Error> {
    let shared = Tensor::from_slice(&[100_u64; 4], &[4])?;
    std::thread::scope(|scope| {
        for index in 0..4 {
            let shared = &shared;
            scope.spawn(move || {
                for _ in 0..1000 {
                    let mut own = shared.clone();
                    own.as_mut_slice().unwrap()[index] = 0;
                    assert_eq!(own.as_slice().iter().sum::<u64>(), 300);
                }
            });
        }
    });
    assert_eq!(shared.as_slice(), [100; 4]);
    Ok(())
}

#[test]
fn failed_allocations_are_errors() -> Result<(), Error> {
    let original = Tensor::from_slice(&[1_u16, 2], &[2])?;
    let mut clone = out_of_memory(|| original.clone());
    let message = "failed to allocate 4 bytes";
    assert_refused(out_of_memory(|| Tensor::scalar(1_f32)), message);
    assert_refused(out_of_memory(|| clone.as_mut_slice()), message);
    assert_refused(out_of_memory(|| clone.view_mut()), message);
    assert_refused(out_of_memory(|| clone.to_vec()), message);
    assert_refused(out_of_memory(|| clone.view().to_tensor()), message);
    assert_eq!(clone.as_slice(), [1, 2]);
    Ok(())
}

#[test]
fn impossible_sizes_are_errors() -> Result<(), Error> {
    let most = isize::MAX as usize;
    assert!(matches!(
        Tensor::<u8>::zeros(&[most]),
        Err(Error::AllocationFailed { .. })
    ));
    assert!(matches!(
        Tensor::<u16>::zeros(&[most]),
        Err(Error::ShapeTooLarge { .. })
    ));
    assert!(matches!(
        Tensor::<u2>::zeros(&[most, 2]),
        Err(Error::ShapeTooLarge { .. })
    ));
    let huge = View::new(&[1_f64], &[])?.broadcast(&[most])?;
    assert!(matches!(huge.to_vec(), Err(Error::AllocationFailed { .. })));
    assert!(matches!(huge.to_tensor(), Err(Error::ShapeTooLarge { .. })));
    Ok(())
}

#[test]
fn packing_is_lowest_bits_first_with_spare_bits_zero() -> Result<(), Error> {
    let elements = [1, -1, -8].map(|value| i4::new(value).unwrap());
    let tensor = Tensor::from_slice(&elements, &[3])?;
    assert_eq!(tensor.as_bytes(), [0xf1, 0x08]);
    assert_eq!(tensor.to_vec()?, elements);
    assert_eq!(
        Tensor::<u2>::from_bytes(&[0xff, 0xff], &[5])?.as_bytes(),
        [0xff, 0x03]
    );
    assert_refused(
        Tensor::from_slice(&elements, &[4]),
        "shape [4] needs 4 elements, but the slice has 3",
    );
    Ok(())
}

#[test]
fn dyn_tensors_downcast_only_to_their_dtype() -> Result<(), Error> {
    let tensor = Tensor::from_bytes_dyn(DType::F16, &0x3e00_u16.to_ne_bytes(), &[])?;
    assert!(matches!(
        tensor.clone().downcast::<u16>(),
        Err(Error::WrongDowncast {
            dtype: DType::F16,
            ..
        })
    ));
    assert_eq!(tensor.downcast::<f16>()?.get(&[])?.to_f32(), 1.5);
    Ok(())
}

#[test]
fn equality_is_of_dtype_shape_and_values() -> Result<(), Error> {
    assert_eq!(Tensor::scalar(0.0_f32)?, Tensor::scalar(-0.0)?);
    assert_ne!(Tensor::scalar(f16::NAN)?, Tensor::scalar(f16::NAN)?);
    assert_ne!(
        Tensor::from_slice(&[1.0, 2.0], &[2])?,
        Tensor::from_slice(&[1.0, 3.0], &[2])?
    );
    assert_ne!(Tensor::scalar(1_u8)?, Tensor::scalar(2)?);
    assert_ne!(Tensor::scalar(1_u8)?, Tensor::from_slice(&[1], &[1])?);
    assert_ne!(
        Tensor::scalar(1_u8)?.into_dyn(),
        Tensor::scalar(1_i8)?.into_dyn()
    );
    assert_eq!(Tensor::from_bytes(&[2], &[])?, Tensor::scalar(true)?);
    Ok(())
}
