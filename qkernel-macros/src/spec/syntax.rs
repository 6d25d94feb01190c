//! Reads what matters from expressions and types, however they are wrapped.

use quote::ToTokens;
use syn::{Expr, Lit, Type, UnOp};

/// Looks through parentheses, and the invisible groups that `macro_rules!` puts around its
/// arguments.
pub fn ungrouped(mut expr: &Expr) -> &Expr {
    while let Expr::Paren(syn::ExprParen { expr: inner, .. })
    | Expr::Group(syn::ExprGroup { expr: inner, .. }) = expr
    {
        expr = inner;
    }
    expr
}

/// As [`ungrouped`], for a type.
pub fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare_type(&group.elem),
        Type::Paren(paren) => bare_type(&paren.elem),
        _ => ty,
    }
}

/// The value of an integer literal, which may be negated.
pub fn integer_literal(expr: &Expr) -> Option<i128> {
    match ungrouped(expr) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(value) => value.base10_parse().ok(),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            integer_literal(&unary.expr)?.checked_neg()
        }
        _ => None,
    }
}

/// The last segment of a type's path, by which it is known: `half::f16` is `f16`.
pub fn last_segment(ty: &Type) -> Option<&syn::PathSegment> {
    match bare_type(ty) {
        Type::Path(path) if path.qself.is_none() => path.path.segments.last(),
        _ => None,
    }
}

/// The name of a type that has no arguments.
pub fn plain_name(ty: &Type) -> Option<String> {
    last_segment(ty)
        .filter(|segment| segment.arguments.is_none())
        .map(|segment| segment.ident.to_string())
}

/// The last word of a path.
pub fn word(expr: &Expr) -> String {
    match ungrouped(expr) {
        Expr::Path(path) => path
            .path
            .segments
            .last()
            .map_or_else(String::new, |last| last.ident.to_string()),
        other => other.to_token_stream().to_string(),
    }
}
