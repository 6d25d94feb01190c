//! A kernel's declaration, parsed and checked: the attribute's keys and the function's signature.

mod attribute;
mod combinations;
mod conditions;
mod kernel;
mod keys;
mod operand;
mod policies;
mod ports;
mod signature;
mod syntax;

pub use combinations::Combination;
pub use conditions::{check_helper, is_conditional};
pub use kernel::{Spec, is_helper};
pub use keys::{Group, TypeRef};
pub use operand::{Operand, Role};
pub use policies::{Bounds, Clamp, Policy, Scaling};
pub use ports::{Port, PortRole};
pub use syntax::{bare_type, plain_name, ungrouped};
