//! The sizes past which a spec is refused. `docs/limits.md` states them for users.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// Dtype combinations times policy choices.
pub const COMBINATIONS: usize = 8192;
/// Arguments of a kernel.
pub const OPERANDS: usize = 16;
/// Parts of a tuple of results.
pub const RESULTS: usize = 16;
/// Length of an array that a tensor's last axis holds.
pub const CHANNELS: usize = 32;
/// The `N` of `group = N`.
pub const BLOCK: u32 = 65_536;
/// Brackets inside brackets.
pub const NESTING: usize = 64;
/// Expressions inside expressions, through calls too. `a + b + c` is two deep.
pub const DEPTH: usize = 400;
/// Tokens that lead up to any one token, since the `;`, `,` or `=>` before it at each level of
/// brackets.
pub const TOKENS: usize = 4096;
/// What a token counts for if the parser, which then takes kilobytes of stack, may recurse on it.
const RECURSIVE_WEIGHT: usize = 24;
/// Distinct operations after unrolling and inlining.
pub const OPERATIONS: usize = 8192;
/// The same, in all the different loops of a kernel's combinations and policies together.
pub const KERNEL_OPERATIONS: usize = 60_000;
/// Expressions visited while unrolling and inlining.
pub const STEPS: usize = 200_000;
/// Visiting this many entries of arrays, nested ones included, counts as one expression.
pub const ENTRIES_PER_STEP: usize = 16;
/// Times that a body is lowered. Each `from_fn` whose length waits for another's takes one.
pub const ATTEMPTS: usize = 32;
/// The exponent of `powi`, which multiplies step by step, and of `pow`.
pub const EXPONENT: u32 = 1024;
/// Elements of a group.
pub const GROUP: u64 = 1 << 40;
/// Elements of a group whose positions are read, which then fit 32-bit lanes.
pub const INDEXED_GROUP: u64 = (1 << 31) - 1;
/// Entries of an array in a body, or of a table.
pub const TABLE_ENTRIES: usize = 65_536;

const PREFIX_KEYWORDS: [&str; 8] = [
    "return", "break", "yield", "become", "let", "mut", "const", "fn",
];

/// Refuses what would nest too deeply, before the recursive parser meets it.
pub fn check_nesting(tokens: TokenStream) -> syn::Result<()> {
    check_level(tokens, 0, 0)
}

fn check_level(tokens: TokenStream, brackets: usize, outer_tokens: usize) -> syn::Result<()> {
    let mut count = outer_tokens;
    let mut previous = None;
    for token in tokens {
        count = if starts_afresh(previous.as_ref(), &token) {
            outer_tokens
        } else {
            count + weight(previous.as_ref(), &token)
        };
        if count > TOKENS {
            let message = format!(
                "this expression is too long or too deep, at over {TOKENS} tokens; name its parts \
                 with `let`"
            );
            return Err(syn::Error::new(token.span(), message));
        }
        if let TokenTree::Group(group) = &token {
            if brackets >= NESTING {
                let message = format!(
                    "brackets nest more than {NESTING} deep; name the inner parts with `let`"
                );
                return Err(syn::Error::new(group.span_open(), message));
            }
            check_level(group.stream(), brackets + 1, count)?;
        }
        previous = Some(token);
    }
    Ok(())
}

fn weight(previous: Option<&TokenTree>, token: &TokenTree) -> usize {
    let recurses = match (previous, token) {
        (_, TokenTree::Ident(word)) => PREFIX_KEYWORDS.iter().any(|keyword| word == keyword),
        // Type arguments, since variables are in lower case.
        (Some(TokenTree::Ident(word)), TokenTree::Punct(punct)) if punct.as_char() == '<' => {
            word.to_string().starts_with(char::is_uppercase)
        }
        // A prefix operator.
        (Some(TokenTree::Punct(first)), TokenTree::Punct(second)) => {
            "-!*&|<".contains(second.as_char())
                && (first.spacing() == Spacing::Alone || second.spacing() == Spacing::Joint)
        }
        (_, TokenTree::Punct(punct)) => {
            punct.as_char() == '='
                && punct.spacing() == Spacing::Alone
                && !matches!(previous, Some(TokenTree::Punct(_)))
        }
        _ => false,
    };
    if recurses { RECURSIVE_WEIGHT } else { 1 }
}

/// Whether what follows is beside what came before, and not inside it.
fn starts_afresh(previous: Option<&TokenTree>, token: &TokenTree) -> bool {
    match (previous, token) {
        (Some(TokenTree::Punct(first)), TokenTree::Punct(second)) if first.as_char() == '=' => {
            second.as_char() == '>'
        }
        (_, TokenTree::Punct(punct)) => matches!(punct.as_char(), ';' | ',' | '#'),
        (Some(TokenTree::Group(block)), TokenTree::Ident(word)) => {
            block.delimiter() == Delimiter::Brace && word != "else" && word != "as"
        }
        _ => false,
    }
}
