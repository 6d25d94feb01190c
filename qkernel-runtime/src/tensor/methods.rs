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
        #[inline]
        pub fn slice(
            mut self,
            axis: isize,
            range: impl core::ops::RangeBounds<usize>,
        ) -> Result<Self, Error> {
            let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
            let offset = self.window.layout.slice(axis, bounds)?;
            self.window.advance(offset);
            Ok(self)
        }

        /// A region of interest: one range for each of the first axes. Any further axes stay whole.
        ///
        /// # Errors
        /// If there are more ranges than axes, or one is out of bounds.
        #[inline]
        pub fn region(mut self, ranges: &[core::ops::Range<usize>]) -> Result<Self, Error> {
            let offset = self.window.layout.region(ranges)?;
            self.window.advance(offset);
            Ok(self)
        }

        /// Reshapes to `blocks`, slices and transposes in one step, without a copy of the view for each.
        #[cfg(feature = "gguf")]
        #[inline]
        pub(crate) fn keep_lines(
            &mut self,
            blocks: &[usize],
            part: core::ops::Range<usize>,
            line_len: usize,
        ) -> Result<(), Error> {
            let offset = self
                .window
                .layout
                .keep_lines_of_blocks(blocks, part, line_len)?;
            self.window.advance(offset);
            Ok(())
        }

        /// Every `step`th element along `axis`, from the first, or backwards from the last if `step` is negative.
        ///
        /// # Errors
        /// If the axis is out of range, or the step is zero.
        #[inline]
        pub fn step(mut self, axis: isize, step: isize) -> Result<Self, Error> {
            let offset = self.window.layout.step(axis, step)?;
            self.window.advance(offset);
            Ok(self)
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
        #[inline]
        pub fn index_axis(mut self, axis: isize, index: usize) -> Result<Self, Error> {
            let offset = self.window.layout.index_axis(axis, index)?;
            self.window.advance(offset);
            Ok(self)
        }

        /// Adds an axis of length 1, which becomes axis `axis` of the result. So -1 appends one.
        ///
        /// ```
        /// use qkernel_runtime::View;
        ///
        /// let column = View::from(&[1, 2, 3][..]).insert_axis(-1)?;
        /// assert_eq!(column.shape(), [3, 1]);
        /// # Ok::<(), qkernel_runtime::Error>(())
        /// ```
        ///
        /// # Errors
        /// If the result has no such axis, or more than [`MAX_RANK`](crate::MAX_RANK).
        #[inline]
        pub fn insert_axis(mut self, axis: isize) -> Result<Self, Error> {
            self.window.layout = self.layout().insert_axis(axis)?;
            Ok(self)
        }

        /// Swaps axes `a` and `b`.
        ///
        /// # Errors
        /// If either is out of range.
        #[inline]
        pub fn transpose(mut self, a: isize, b: isize) -> Result<Self, Error> {
            self.window.layout.transpose(a, b)?;
            Ok(self)
        }

        /// Reorders the axes: axis `i` of the result is the present axis `axes[i]`.
        ///
        /// # Errors
        /// Unless `axes` names each axis once.
        #[inline]
        pub fn permute(mut self, axes: &[isize]) -> Result<Self, Error> {
            self.window.layout = self.layout().permute(axes)?;
            Ok(self)
        }

        /// The same elements, in the same row-major order, with another shape.
        ///
        /// # Errors
        /// If the number of elements differs, or no strides give that shape. It never copies.
        #[inline]
        pub fn reshape(mut self, shape: &[usize]) -> Result<Self, Error> {
            self.reshape_in_place(shape)?;
            Ok(self)
        }

        /// Moving a view that has just been changed takes longer than changing it.
        #[inline]
        pub(crate) fn reshape_in_place(&mut self, shape: &[usize]) -> Result<(), Error> {
            self.window.layout.reshape(shape)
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
