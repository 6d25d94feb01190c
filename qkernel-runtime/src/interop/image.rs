//! Views of `image` buffers, of shape `[height, width, channels]`.

use alloc::format;
use core::ops::{Deref, DerefMut};

use image::{ColorType, DynamicImage, ImageBuffer, Pixel};

use crate::{Dyn, Error, Unpacked, View, ViewMut};

/// The image's shape, and how many samples of its container that covers. A container may be longer than its image.
fn extent<P: Pixel, C: Deref<Target = [P::Subpixel]>>(
    image: &ImageBuffer<P, C>,
) -> ([usize; 3], usize) {
    let shape = [
        image.height() as usize,
        image.width() as usize,
        P::CHANNEL_COUNT.into(),
    ];
    (shape, shape.into_iter().fold(1, usize::saturating_mul))
}

/// A view of shape `[height, width, channels]`.
///
/// ```
/// use image::{Rgb, RgbImage};
/// use qkernel_runtime::View;
///
/// let image = RgbImage::from_pixel(4, 2, Rgb([10, 20, 30]));
/// let planar = View::try_from(&image)?.permute(&[2, 0, 1])?;
/// assert_eq!(planar.shape(), [3, 2, 4]);
/// assert_eq!(planar.get(&[2, 1, 3])?, 30);
/// # Ok::<(), qkernel_runtime::Error>(())
/// ```
impl<'a, T, P, C> TryFrom<&'a ImageBuffer<P, C>> for View<'a, T>
where
    T: Unpacked,
    P: Pixel<Subpixel = T>,
    C: Deref<Target = [T]>,
{
    type Error = Error;

    fn try_from(image: &'a ImageBuffer<P, C>) -> Result<Self, Error> {
        let (shape, len) = extent(image);
        let samples: &[T] = image;
        Self::new(&samples[..len.min(samples.len())], &shape)
    }
}

/// A view of shape `[height, width, channels]`.
impl<'a, T, P, C> TryFrom<&'a mut ImageBuffer<P, C>> for ViewMut<'a, T>
where
    T: Unpacked,
    P: Pixel<Subpixel = T>,
    C: DerefMut<Target = [T]>,
{
    type Error = Error;

    fn try_from(image: &'a mut ImageBuffer<P, C>) -> Result<Self, Error> {
        let (shape, len) = extent(image);
        let samples: &mut [T] = image;
        let len = len.min(samples.len());
        Self::new(&mut samples[..len], &shape)
    }
}

/// Views whichever buffer a `DynamicImage` holds.
macro_rules! view_dynamic {
    ($view:ident, $image:ident) => {
        match $image {
            DynamicImage::ImageLuma8(buffer) => $view::try_from(buffer).map($view::into_dyn),
            DynamicImage::ImageLumaA8(buffer) => $view::try_from(buffer).map($view::into_dyn),
            DynamicImage::ImageRgb8(buffer) => $view::try_from(buffer).map($view::into_dyn),
            DynamicImage::ImageRgba8(buffer) => $view::try_from(buffer).map($view::into_dyn),
            DynamicImage::ImageLuma16(buffer) => $view::try_from(buffer).map($view::into_dyn),
            DynamicImage::ImageLumaA16(buffer) => $view::try_from(buffer).map($view::into_dyn),
            DynamicImage::ImageRgb16(buffer) => $view::try_from(buffer).map($view::into_dyn),
            DynamicImage::ImageRgba16(buffer) => $view::try_from(buffer).map($view::into_dyn),
            DynamicImage::ImageRgb32F(buffer) => $view::try_from(buffer).map($view::into_dyn),
            DynamicImage::ImageRgba32F(buffer) => $view::try_from(buffer).map($view::into_dyn),
            other => Err(unknown_color(other.color())),
        }
    };
}

fn unknown_color(color: ColorType) -> Error {
    Error::NoMatchingDType {
        name: format!("{color:?}"),
        library: "qkernel",
    }
}

/// A view of shape `[height, width, channels]`, of `u8`, `u16` or `f32`.
impl<'a> TryFrom<&'a DynamicImage> for View<'a, Dyn> {
    type Error = Error;

    fn try_from(image: &'a DynamicImage) -> Result<Self, Error> {
        view_dynamic!(View, image)
    }
}

/// A view of shape `[height, width, channels]`, of `u8`, `u16` or `f32`.
impl<'a> TryFrom<&'a mut DynamicImage> for ViewMut<'a, Dyn> {
    type Error = Error;

    fn try_from(image: &'a mut DynamicImage) -> Result<Self, Error> {
        view_dynamic!(ViewMut, image)
    }
}
