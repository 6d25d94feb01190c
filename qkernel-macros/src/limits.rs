//! The sizes past which a spec is refused. `docs/limits.md` states them for users.

use proc_macro2::{TokenStream, TokenTree};

/// Dtype combinations times policy choices.
pub const COMBINATIONS: usize = 8192;
/// Arguments of a kernel.
pub const OPERANDS: usize = 16;
/// Brackets inside brackets.
pub const NESTING: usize = 64;
/// Expressions inside expressions, through calls too. `a + b + c` is two deep.
pub const DEPTH: usize = 400;
/// Distinct operations after unrolling and inlining.
pub const OPERATIONS: usize = 8192;
/// Expressions visited while unrolling and inlining.
pub const STEPS: usize = 200_000;
/// Entries of a `const` array.
pub const TABLE_ENTRIES: usize = 65_536;

/// Refuses deep nesting before the recursive parser meets it.
pub fn check_nesting(tokens: TokenStream) -> syn::Result<()> {
    let mut open = vec![tokens.into_iter()];
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            Some(TokenTree::Group(group)) if open.len() > NESTING => {
                let message = format!("brackets nest more than {NESTING} deep; name the inner parts with `let`");
                return Err(syn::Error::new(group.span_open(), message));
            }
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(_) => {}
            None => drop(open.pop()),
        }
    }
    Ok(())
}
