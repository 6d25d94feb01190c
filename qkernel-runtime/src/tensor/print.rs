//! `Display` and `Debug` for tensors and views. A width or precision applies to each element.

use core::fmt::{self, Debug, Display, Formatter};

use super::{Raw, Tensor, View, ViewMut};
use crate::dtype::ElementType;

/// Up to this many elements are all shown.
const SHOWN_IN_FULL: usize = 256;

/// The elements as nested lists.
struct Rows<'a> {
    /// `None` if they cannot be read.
    view: Option<View<'a>>,
    one_per_line: bool,
}

impl Debug for Rows<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.view {
            None => f.write_str("<uninitialised>"),
            Some(view) if view.is_empty() => f.write_str("[]"),
            Some(view) => self.write(view, 0, view.len() > SHOWN_IN_FULL, f),
        }
    }
}

impl Rows<'_> {
    fn write(
        &self,
        view: View<'_>,
        depth: usize,
        elide: bool,
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        let Some(&len) = view.shape().first() else {
            return view.value(&[]).map_err(|_| fmt::Error)?.fmt(f);
        };
        // Outer axes show less, so that the output stays short at any rank.
        let edge = if view.rank() <= 2 { 3 } else { 1 };
        let (head, tail) = if elide && len > 2 * edge + 1 {
            (edge, len - edge)
        } else {
            (len, len)
        };
        let separate = |f: &mut Formatter<'_>| {
            if self.one_per_line && view.rank() > 1 {
                write!(f, ",\n{:1$}", "", depth + 1)
            } else {
                f.write_str(", ")
            }
        };
        f.write_str("[")?;
        for index in (0..head).chain(tail..len) {
            if index > 0 {
                separate(f)?;
            }
            if index == tail {
                f.write_str("...")?;
                separate(f)?;
            }
            self.write(
                view.index_axis(0, index).map_err(|_| fmt::Error)?,
                depth + 1,
                elide,
                f,
            )?;
        }
        f.write_str("]")
    }
}

fn display(raw: Raw<'_>, view: Option<View<'_>>, f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "{} {:?}", raw.dtype, raw.shape())?;
    Rows {
        view,
        one_per_line: true,
    }
    .fmt(f)
}

fn debug(name: &str, raw: Raw<'_>, view: Option<View<'_>>, f: &mut Formatter<'_>) -> fmt::Result {
    f.debug_struct(name)
        .field("dtype", &format_args!("{}", raw.dtype))
        .field("shape", &format_args!("{:?}", raw.shape()))
        .field("strides", &format_args!("{:?}", raw.strides()))
        .field(
            "elements",
            &Rows {
                view,
                one_per_line: false,
            },
        )
        .finish()
}

macro_rules! printable {
    ($name:literal, $type:ty, |$this:ident| $readable:expr) => {
        impl<T: ElementType> Display for $type {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                let $this = self;
                display(self.raw(), $readable.map(View::into_dyn), f)
            }
        }

        impl<T: ElementType> Debug for $type {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                let $this = self;
                debug($name, self.raw(), $readable.map(View::into_dyn), f)
            }
        }
    };
}

printable!("Tensor", Tensor<T>, |tensor| Some(tensor.view()));
printable!("View", View<'_, T>, |view| Some(*view));
printable!("ViewMut", ViewMut<'_, T>, |view| view.view().ok());
