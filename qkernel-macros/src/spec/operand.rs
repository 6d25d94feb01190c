//! The arguments and results of a kernel.

use super::keys::TypeRef;

pub struct Operand {
    pub name: String,
    pub role: Role,
    /// `None` if the type has an error.
    pub dtype: Option<TypeRef>,
    /// The `N` of `[T; N]`.
    pub width: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Tensor,
    Param,
    /// `Param<[T; N]>`.
    Table,
    Quantized {
        scale: TypeRef,
    },
    Reduced,
}

impl Operand {
    /// Stands in for an operand whose type has an error.
    pub fn broken(name: String) -> Self {
        Self {
            name,
            role: Role::Tensor,
            dtype: None,
            width: None,
        }
    }

    /// The element type and, if there is one, the scale's.
    pub fn types(&self) -> impl Iterator<Item = TypeRef> + use<> {
        let scale = if let Role::Quantized { scale } = self.role {
            Some(scale)
        } else {
            None
        };
        self.dtype.into_iter().chain(scale)
    }
}
