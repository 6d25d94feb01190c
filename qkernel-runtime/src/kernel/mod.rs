//! The runtime's side of a kernel: what the macro describes, and how a call finds its code.

pub(crate) mod call;
pub(crate) mod describe;
pub(crate) mod dispatch;
mod forms;
mod samples;
mod setups;
pub(crate) mod signature;
mod trial;
pub(crate) mod verify;

/// Uses the imports of these names, if the caller has any. Only `$crate` reaches the runtime from inside the module,
/// since a kernel's `crate` path may be relative.
#[doc(hidden)]
#[macro_export]
macro_rules! __mention {
    ($($name:ident)*) => {
        mod __mentions {
            // Of two globs that bring in one item, only the first counts as used. The gap keeps rustfmt from sorting.
            use super::*;

            use $crate::prelude::*;
            $(use self::$name as _;)*
        }
    };
}

pub use __mention as mention;
