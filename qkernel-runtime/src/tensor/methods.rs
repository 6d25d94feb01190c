//! The methods that the tensor and view types have in common.

/// Questions about shape and dtype, for a type that has `fn layout(&self) -> &Layout` and `fn raw(&self)`.
macro_rules! shape_methods {
    () => {
        /// The length of each axis.
        #[inline]
        pub fn shape(&self) -> &[usize] {
            self.layout().shape()
        }

        /// The distance between neighbours along each axis, in elements.
        ///
        /// A stride that no two elements depend on, as along an axis of length 1, may differ from the one given.
        #[inline]
        pub fn strides(&self) -> &[isize] {
            self.layout().strides()
        }

        /// The number of axes.
        #[inline]
        pub fn rank(&self) -> usize {
            self.layout().rank()
        }

        /// The number of elements.
        #[inline]
        pub fn len(&self) -> usize {
            self.layout().len()
        }

        /// Whether there are no elements.
        #[inline]
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// The elements' dtype.
        #[inline]
        pub fn dtype(&self) -> crate::dtype::DType {
            self.raw().dtype
        }
    };
}

/// Operations that narrow or rearrange a view. None makes an element reachable twice, so they suit mutable views too.
macro_rules! view_methods {
    ($view:ident) => {
        crate::tensor::methods::shape_methods!();

        #[inline]
        fn layout(&self) -> &crate::tensor::Layout {
            &self.window.layout
        }

        #[inline]
        pub(crate) fn raw(&self) -> Raw<'_> {
            self.window.raw()
        }

        /// Whether the elements lie in row-major order, without gaps.
        #[inline]
        pub fn is_contiguous(&self) -> bool {
            self.layout().is_contiguous()
        }

        /// The elements whose index along `axis` is in `range`.
        ///
        /// # Errors
        /// If the axis or the range is out of bounds.
        pub fn slice(
            self,
            axis: isize,
            range: impl core::ops::RangeBounds<usize>,
        ) -> Result<Self, Error> {
            let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
            Ok(Self::wrap(
                self.window.moved(self.layout().slice(axis, bounds)?),
            ))
        }

        /// A region of interest: one range for each of the first axes. Any further axes stay whole.
        ///
        /// # Errors
        /// If there are more ranges than axes, or one is out of bounds.
        pub fn region(self, ranges: &[core::ops::Range<usize>]) -> Result<Self, Error> {
            Ok(Self::wrap(self.window.moved(self.layout().region(ranges)?)))
        }

        /// Every `step`th element along `axis`, from the first, or backwards from the last if `step` is negative.
        ///
        /// # Errors
        /// If the axis is out of range, or the step is zero.
        pub fn step(self, axis: isize, step: isize) -> Result<Self, Error> {
            Ok(Self::wrap(
                self.window.moved(self.layout().step(axis, step)?),
            ))
        }

        /// The elements in reverse order along `axis`.
        ///
        /// # Errors
        /// If the axis is out of range.
        pub fn flip(self, axis: isize) -> Result<Self, Error> {
            self.step(axis, -1)
        }

        /// The elements at `index` along `axis`, without that axis.
        ///
        /// # Errors
        /// If the axis or the index is out of bounds.
        pub fn index_axis(self, axis: isize, index: usize) -> Result<Self, Error> {
            Ok(Self::wrap(
                self.window.moved(self.layout().index_axis(axis, index)?),
            ))
        }

        /// Swaps axes `a` and `b`.
        ///
        /// # Errors
        /// If either is out of range.
        pub fn transpose(self, a: isize, b: isize) -> Result<Self, Error> {
            Ok(Self::wrap(
                self.window.rearranged(self.layout().transpose(a, b)?),
            ))
        }

        /// Reorders the axes: axis `i` of the result is the present axis `axes[i]`.
        ///
        /// # Errors
        /// Unless `axes` names each axis once.
        pub fn permute(self, axes: &[isize]) -> Result<Self, Error> {
            Ok(Self::wrap(
                self.window.rearranged(self.layout().permute(axes)?),
            ))
        }

        /// The same elements, in the same row-major order, with another shape.
        ///
        /// # Errors
        /// If the number of elements differs, or no strides give that shape. It never copies.
        pub fn reshape(self, shape: &[usize]) -> Result<Self, Error> {
            Ok(Self::wrap(
                self.window.rearranged(self.layout().reshape(shape)?),
            ))
        }

        /// Makes the dtype a run-time value.
        #[inline]
        pub fn into_dyn(self) -> $view<'a, Dyn> {
            $view::wrap(self.window)
        }

        /// Gives the elements their Rust type. It converts nothing.
        ///
        /// # Errors
        /// If `U` is neither the type of the view's dtype nor [`Dyn`].
        #[inline]
        pub fn downcast<U: ElementType>(self) -> Result<$view<'a, U>, Error> {
            crate::tensor::window::check_downcast::<U>(self.dtype())?;
            Ok($view::wrap(self.window))
        }
    };
}

pub(super) use {shape_methods, view_methods};
