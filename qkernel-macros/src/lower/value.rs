//! The values of expressions, and the types that a body may write for them.

use std::rc::Rc;

use super::inference::Site;
use crate::dtype::DType;
use crate::ir::{Graph, Id, Type};

#[derive(Clone)]
pub enum Value {
    Scalar(Scalar),
    /// An array or a tuple.
    Array(Rc<[Value]>),
    /// The table at this port. Its entries are read only as they are needed.
    Table(usize),
    /// The nth closure made.
    Closure(usize),
    Unit,
    /// The expression returns from the function.
    Never,
    /// What a variable holds before its first assignment, which must give this type.
    Unassigned(Written),
    /// The array of this call of `from_fn`, whose length later code may still give.
    Unsized(Site),
    /// A part of an array or tuple that has an error.
    Broken,
}

#[derive(Clone, Copy)]
pub struct Scalar {
    pub id: Id,
    /// Present if the value is made only of unsuffixed float literals. `id` is then an `f32`.
    pub undecided: Option<Undecided>,
    /// The direct result of an integer `/`.
    pub is_quotient: bool,
    /// The narrow float that the value was loaded or cast as, if nothing has computed on it since.
    pub narrow: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub struct Undecided {
    /// The same value, computed in `f64`.
    pub as_f64: Id,
    /// One of its literals, as [`super::inference::Evidence`] numbers them.
    pub literal: usize,
}

/// A type on a `let`, a `const`, a nested `fn` or a closure.
#[derive(Clone)]
pub enum Written {
    Any,
    Scalar(DType),
    Tuple(Rc<[Written]>),
    /// The entries' type, and their number unless it is left open.
    Array(Rc<Written>, Option<usize>),
}

impl From<Id> for Scalar {
    fn from(id: Id) -> Self {
        Self {
            id,
            undecided: None,
            is_quotient: false,
            narrow: None,
        }
    }
}

impl From<Id> for Value {
    fn from(id: Id) -> Self {
        Self::Scalar(id.into())
    }
}

impl Value {
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(*scalar),
            _ => None,
        }
    }

    /// Whether the value stands for one that could not be lowered, and so causes no error itself.
    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unsized(_) | Self::Broken)
    }

    /// Whether the two are known to be one value, without looking into arrays.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Scalar(a), Self::Scalar(b)) => {
                let as_f64 = |scalar: &Scalar| scalar.undecided.map(|undecided| undecided.as_f64);
                a.id == b.id && as_f64(a) == as_f64(b)
            }
            (Self::Array(a), Self::Array(b)) => Rc::ptr_eq(a, b),
            (Self::Table(a), Self::Table(b)) | (Self::Closure(a), Self::Closure(b)) => a == b,
            (Self::Unit, Self::Unit) => true,
            _ => false,
        }
    }

    /// How many values this holds, nested ones included. Counting stops soon after `most`.
    pub fn size(&self, most: usize) -> usize {
        let mut size = 0;
        let mut pending = vec![self];
        while let Some(value) = pending.pop().filter(|_| size <= most) {
            if let Self::Array(entries) = value {
                size += entries.len();
                pending.extend(entries.iter());
            }
        }
        size
    }
}

impl Scalar {
    /// A value that was loaded or cast as `dtype`.
    pub fn of(id: Id, dtype: DType) -> Self {
        let is_narrow = dtype.is_float() && !dtype.is_primitive();
        Self {
            narrow: is_narrow.then_some(dtype.name),
            ..id.into()
        }
    }

    pub fn convert(self, graph: &mut Graph, ty: Type) -> Id {
        match self.undecided {
            Some(undecided) if ty == Type::F64 => undecided.as_f64,
            _ => graph.convert(self.id, ty),
        }
    }
}

impl Written {
    /// How many parts a value of this type has, if the type says.
    pub fn length(&self) -> Option<usize> {
        match self {
            Self::Tuple(parts) => Some(parts.len()),
            Self::Array(_, length) => *length,
            Self::Any | Self::Scalar(_) => None,
        }
    }

    /// The type of one part of a tuple or array.
    pub fn part(&self, index: usize) -> &Self {
        match self {
            Self::Tuple(parts) => &parts[index],
            Self::Array(entry, _) => entry,
            Self::Any | Self::Scalar(_) => &Self::Any,
        }
    }
}
