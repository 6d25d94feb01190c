//! Helpers for writing Rust as text.

use std::fmt::{Display, Write};

use crate::interner::Interner;

/// `write!` to a `String`, which cannot fail.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        let _ = ::std::fmt::Write::write_fmt(&mut $text, format_args!($($format)*));
    }};
}
pub(super) use put;

/// The items, with commas between them.
pub fn commas(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut text = String::new();
    for item in items {
        let separator = if text.is_empty() { "" } else { ", " };
        let _ = write!(text, "{separator}{item}");
    }
    text
}

/// The items as a slice.
pub fn slice(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("&[{}]", commas(items))
}

/// Constants that many combinations share, so that each is written and checked once.
#[derive(Default)]
pub struct Constants(Interner<String>);

impl Constants {
    /// The name of a constant with this type and value.
    pub fn name(&mut self, ty: &str, value: &str) -> String {
        format!("__K{}", self.0.number(format!("{ty} = {value}")))
    }

    pub fn into_text(self) -> String {
        let mut text = String::new();
        for (number, definition) in self.0.into_items().iter().enumerate() {
            put!(text, "const __K{number}: {definition};");
        }
        text
    }
}
