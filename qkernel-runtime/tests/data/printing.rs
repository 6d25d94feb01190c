use std::mem::MaybeUninit;

use qkernel_runtime::{Error, Tensor, View, ViewMut, bf16, i4};

#[test]
fn display_shows_dtype_shape_and_rows() -> Result<(), Error> {
    let cube = View::new(&[1_i64, -2, 3, 4, 5, 6, 7, 8], &[2, 2, 2])?;
    assert_eq!(
        cube.to_string(),
        "i64 [2, 2, 2]\n[[[1, -2],\n  [3, 4]],\n [[5, 6],\n  [7, 8]]]"
    );
    assert_eq!(
        View::<i4>::from_bytes(&[0x8f], &[2])?
            .into_dyn()
            .to_string(),
        "i4 [2]\n[-1, -8]"
    );
    assert_eq!(Tensor::scalar(bf16::ONE)?.to_string(), "bf16 []\n1.0");
    assert_eq!(
        Tensor::scalar(u64::MAX)?.to_string(),
        "u64 []\n18446744073709551615"
    );
    assert_eq!(Tensor::<f32>::zeros(&[2, 0])?.to_string(), "f32 [2, 0]\n[]");
    Ok(())
}

#[test]
fn width_and_precision_apply_to_elements() -> Result<(), Error> {
    assert_eq!(
        format!("{:5.2}", View::from(&[0.126_f64, -1.0][..])),
        "f64 [2]\n[ 0.13, -1.00]"
    );
    assert_eq!(
        format!("{:.2}", View::<bool>::from_bytes(&[7, 0], &[2])?),
        "bool [2]\n[true, false]"
    );
    Ok(())
}

#[test]
fn debug_adds_strides_on_one_line() -> Result<(), Error> {
    assert_eq!(
        format!("{:?}", View::new(&[1_u8, 2, 3, 4], &[2, 2])?.flip(0)?),
        "View { dtype: u8, shape: [2, 2], strides: [-2, 1], elements: [[3, 4], [1, 2]] }"
    );
    assert_eq!(
        format!(
            "{:?}",
            ViewMut::from_uninit(&mut [MaybeUninit::<f32>::uninit()], &[1])?
        ),
        "ViewMut { dtype: f32, shape: [1], strides: [1], elements: <uninitialised> }"
    );
    Ok(())
}

#[test]
fn long_axes_are_elided() -> Result<(), Error> {
    let numbers: Vec<u16> = (0..1000).collect();
    assert_eq!(
        View::from(&numbers[..]).to_string(),
        "u16 [1000]\n[0, 1, 2, ..., 997, 998, 999]"
    );
    assert_eq!(
        View::new(&numbers, &[1000, 1])?.to_string(),
        "u16 [1000, 1]\n[[0],\n [1],\n [2],\n ...,\n [997],\n [998],\n [999]]"
    );
    assert!(
        View::new(&[1_u8], &[])?
            .broadcast(&[14; 8])?
            .to_string()
            .lines()
            .count()
            < 600
    );
    Ok(())
}
