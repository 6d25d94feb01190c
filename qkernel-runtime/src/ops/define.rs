//! The two functions of an op that is nothing but its kernels.

/// Defines `$name` and `$with`, which run the first of the kernels that suits a call.
///
/// Policies after a `;` are arguments of both.
macro_rules! define_op {
    (
        $(#[$doc:meta])*
        $name:ident, $with:ident($($input:ident: $type:ident),*) = $kernels:tt
    ) => {
        $(#[$doc])*
        ///
        /// # Errors
        /// If the operands' dtypes, shapes or params do not fit. Nothing is written then.
        #[inline]
        pub fn $name<$($type: $crate::operand::Input<O::Element>,)* O: $crate::operand::Output>(
            $($input: $type,)*
            output: O,
        ) -> Result<(), $crate::error::Error> {
            $crate::dispatch!(stringify!($name), $kernels, $($input,)* output)
        }

        define_op!(@with $name, $with($($input: $type),*;) = $kernels);
    };
    (
        $(#[$doc:meta])*
        $name:ident, $with:ident($($input:ident: $type:ident),*; $($policy:ident: $kind:ty),*)
            = $kernels:tt
    ) => {
        $(#[$doc])*
        ///
        /// # Errors
        /// If the operands' dtypes, shapes or params do not fit. Nothing is written then.
        #[inline]
        pub fn $name<$($type: $crate::operand::Input<O::Element>,)* O: $crate::operand::Output>(
            $($input: $type,)*
            $($policy: $kind,)*
            output: O,
        ) -> Result<(), $crate::error::Error> {
            $with(const { &$crate::options::Options::new() }, $($input,)* $($policy,)* output)
        }

        define_op!(@with $name, $with($($input: $type),*; $($policy: $kind),*) = $kernels);
    };
    (
        @with $name:ident, $with:ident($($input:ident: $type:ident),*; $($policy:ident: $kind:ty),*)
            = $kernels:tt
    ) => {
        #[doc = concat!("[`", stringify!($name), "`] with [`Options`](crate::Options).")]
        ///
        /// # Errors
        /// As for the plain form, or if the options ask for what the op or the CPU lacks.
        #[inline]
        pub fn $with<$($type: $crate::operand::Input<O::Element>,)* O: $crate::operand::Output>(
            options: &$crate::options::Options<'_>,
            $($input: $type,)*
            $($policy: $kind,)*
            output: O,
        ) -> Result<(), $crate::error::Error> {
            $(let options = &options.$policy($policy);)*
            $crate::dispatch_with!(stringify!($name), $kernels, options, $($input,)* output)
        }
    };
}
pub(super) use define_op;
