//! The sizes past which a spec is refused. `docs/limits.md` states them for users.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Dtype combinations times policy choices.
pub const COMBINATIONS: usize = 8192;
/// Arguments of a kernel.
pub const OPERANDS: usize = 16;
/// Brackets inside brackets.
pub const NESTING: usize = 64;
/// Expressions inside expressions, through calls too. `a + b + c` is two deep.
pub const DEPTH: usize = 400;
/// Tokens that lead up to any one token, since the `;`, `,` or `=>` before it at each level of brackets.
pub const TOKENS: usize = 2048;
/// Distinct operations after unrolling and inlining.
pub const OPERATIONS: usize = 8192;
/// Expressions visited while unrolling and inlining.
pub const STEPS: usize = 200_000;
/// Entries of a `const` array.
pub const TABLE_ENTRIES: usize = 65_536;

/// Refuses what would nest too deeply, before the recursive parser meets it.
pub fn check_nesting(tokens: TokenStream) -> syn::Result<()> {
    check_level(tokens, 0, 0)
}

fn check_level(tokens: TokenStream, brackets: usize, outer_tokens: usize) -> syn::Result<()> {
    let (mut count, mut previous) = (outer_tokens, None);
    for token in tokens {
        count = if starts_afresh(previous.as_ref(), &token) { outer_tokens } else { count + 1 };
        if count > TOKENS {
            let message = format!("this expression is over {TOKENS} tokens long; name its parts with `let`");
            return Err(syn::Error::new(token.span(), message));
        }
        if let TokenTree::Group(group) = &token {
            if brackets >= NESTING {
                let message = format!("brackets nest more than {NESTING} deep; name the inner parts with `let`");
                return Err(syn::Error::new(group.span_open(), message));
            }
            check_level(group.stream(), brackets + 1, count)?;
        }
        previous = Some(token);
    }
    Ok(())
}

/// Whether what follows is beside what came before, and not inside it.
fn starts_afresh(previous: Option<&TokenTree>, token: &TokenTree) -> bool {
    match (previous, token) {
        (Some(TokenTree::Punct(first)), TokenTree::Punct(second)) if first.as_char() == '=' => second.as_char() == '>',
        (_, TokenTree::Punct(punct)) => matches!(punct.as_char(), ';' | ',' | '#'),
        (Some(TokenTree::Group(block)), TokenTree::Ident(word)) => {
            block.delimiter() == Delimiter::Brace && word != "else" && word != "as"
        }
        _ => false,
    }
}
