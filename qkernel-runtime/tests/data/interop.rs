#[cfg(feature = "ndarray")]
mod with_ndarray {
    use ndarray::{Array, ArrayD, s};
    use qkernel_runtime::{Error, View, ViewMut};

    #[test]
    fn views_follow_any_strides() -> Result<(), Error> {
        let array = Array::from_shape_fn((3, 4, 5), |(i, j, k)| (100 * i + 10 * j + k) as i32);
        let row = array.slice(s![1, 2, ..]);
        let parts = [
            array.view(),
            array.t(),
            array.slice(s![..;-1, 1..;2, ..;-3]),
            array.slice(s![.., 0..0, ..]),
            row.broadcast((2, 2, 5)).unwrap(),
        ];
        for part in parts {
            for view in [
                View::try_from(part)?,
                View::try_from(&part)?,
                View::try_from(&*part)?,
            ] {
                assert_eq!(
                    (view.shape(), view.to_vec()?),
                    (part.shape(), part.iter().copied().collect())
                );
            }
        }
        assert!(matches!(
            View::try_from(&ArrayD::<u8>::zeros(vec![1; 9])),
            Err(Error::RankTooHigh { rank: 9, .. })
        ));
        Ok(())
    }

    #[test]
    fn writes_reach_the_array_and_no_clone_of_it() -> Result<(), Error> {
        let original = Array::<u8, _>::zeros((2, 2)).into_shared();
        let mut array = original.clone();
        ViewMut::try_from(&mut array)?.set(&[0, 1], 1)?;
        ViewMut::try_from(&mut *array)?.set(&[0, 0], 2)?;
        ViewMut::try_from(array.slice_mut(s![..;-1, 1]))?.set(&[0], 3)?;
        assert_eq!(
            (array.as_slice(), original.sum()),
            (Some(&[2, 1, 0, 3][..]), 0)
        );
        Ok(())
    }
}

#[cfg(feature = "image")]
mod with_image {
    use image::{ColorType, DynamicImage, GenericImageView, Rgb, RgbImage};
    use qkernel_runtime::{DType, Error, View, ViewMut};

    #[test]
    fn buffers_are_height_width_channels() -> Result<(), Error> {
        // The container is longer than the image.
        let mut image = RgbImage::from_raw(4, 2, (0..30).collect()).unwrap();
        let view = View::try_from(&image)?;
        assert_eq!(
            (view.shape(), view.get(&[1, 2, 0])?),
            (&[2, 4, 3][..], image[(2, 1)][0])
        );
        ViewMut::try_from(&mut image)?.set(&[0, 3, 1], 99)?;
        assert_eq!(image[(3, 0)], Rgb([9, 99, 11]));
        Ok(())
    }

    #[test]
    fn dynamic_images_have_run_time_dtypes() -> Result<(), Error> {
        use ColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgb32F, Rgba8, Rgba16, Rgba32F};
        let colors: [(DType, &[ColorType]); 3] = [
            (DType::U8, &[L8, La8, Rgb8, Rgba8]),
            (DType::U16, &[L16, La16, Rgb16, Rgba16]),
            (DType::F32, &[Rgb32F, Rgba32F]),
        ];
        for (dtype, colors) in colors {
            for &color in colors {
                let image = DynamicImage::new(5, 2, color);
                let view = View::try_from(&image)?;
                assert_eq!(
                    (view.dtype(), view.shape()),
                    (dtype, &[2, 5, color.channel_count().into()][..])
                );
            }
        }
        let mut image = DynamicImage::new(2, 1, Rgba8);
        ViewMut::try_from(&mut image)?
            .downcast()?
            .set(&[0, 1, 2], 7_u8)?;
        assert_eq!(image.get_pixel(1, 0).0, [0, 0, 7, 0]);
        Ok(())
    }
}

#[cfg(feature = "safetensors")]
mod with_safetensors {
    use qkernel_runtime::{DType, Error, View};
    use safetensors::{Dtype, SafeTensors};

    use crate::assert_refused;

    #[test]
    fn misaligned_tensors_are_viewed_in_place() -> Result<(), Error> {
        let header = br#"{"w":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]}}  "#;
        let length = (header.len() as u64).to_le_bytes();
        let file = [
            &length[..],
            header,
            &1.5_f32.to_le_bytes(),
            &(-2_f32).to_le_bytes(),
        ]
        .concat();
        let view = View::try_from(
            SafeTensors::deserialize(&file)
                .unwrap()
                .tensor("w")
                .unwrap(),
        )?;
        assert_eq!(
            (view.shape(), view.downcast::<f32>()?.to_vec()?),
            (&[2, 1][..], vec![1.5, -2.0])
        );
        Ok(())
    }

    #[test]
    fn dtypes_convert_both_ways() -> Result<(), Error> {
        for &dtype in DType::ALL
            .iter()
            .filter(|dtype| !(dtype.is_integer() && dtype.is_packed()))
        {
            let theirs = Dtype::try_from(dtype)?;
            assert_eq!(
                (theirs.bitsize(), DType::try_from(theirs)?),
                (dtype.bits(), dtype)
            );
            let name = match dtype {
                DType::F8E4M3Fn => "f8e4m3",
                DType::F4E2M1 => "f4",
                _ => dtype.name(),
            };
            assert_eq!(format!("{theirs:?}").to_lowercase().replace('_', ""), name);
        }
        assert_refused(
            Dtype::try_from(DType::I4),
            "safetensors has no dtype that matches `i4`",
        );
        assert_refused(
            DType::try_from(Dtype::C64),
            "qkernel has no dtype that matches `C64`",
        );
        Ok(())
    }
}
