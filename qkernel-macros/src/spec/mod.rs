//! A kernel's declaration, parsed and checked: the attribute's keys and the function's signature.

mod attribute;
mod combinations;
mod conditions;
mod policies;
mod ports;
mod signature;

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::{Expr, Ident, Item, ItemFn, Lit, Path, ReturnType, Type, UnOp, Visibility};

pub use combinations::Combination;
pub use conditions::{check_helper, is_conditional};
pub use policies::{Bounds, Clamp, Policies, Policy, Scaling};
pub use ports::{Port, PortRole};

use crate::dtype::{DTYPES, DType};
use crate::errors::{Errors, remedy};

pub struct Spec<'a> {
    pub function: &'a ItemFn,
    /// The items of the `#[qkernel] mod` around it.
    pub module: &'a [Item],
    pub attribute: TokenStream,
    pub keys: Keys,
    /// The arguments, then the results.
    pub operands: Vec<Operand>,
    pub combinations: Vec<Combination>,
}

/// What the attribute says.
pub struct Keys {
    pub variables: Vec<Variable>,
    /// Variables whose declaration has an error, and so cause no more.
    pub broken: Vec<String>,
    pub exceptions: Vec<Exception>,
    pub policies: Policies,
    /// The name under which the body gets its first result's scale, to divide by it itself.
    pub output_scale: Option<syn::Pat>,
    /// The dtypes of inputs that the runtime widens to 32 bits.
    pub widened: Vec<DType>,
    pub group: Option<Group>,
    /// Vector widths to emit, in bits.
    pub widths: Vec<u32>,
    pub runtime: Path,
}

/// The granularity that the `group` key fixes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    /// Blocks of this size along the last axis.
    Block(u32),
    All,
}

pub struct Variable {
    pub name: String,
    /// The key or name that declares it.
    pub declaration: Ident,
    pub dtypes: Vec<DType>,
}

/// One entry of `except`: variables, by name, and the dtypes they must have to be left out.
pub struct Exception {
    pub source: Expr,
    pub conditions: Vec<(Ident, Vec<DType>)>,
}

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

#[derive(Clone, Copy, PartialEq)]
pub enum TypeRef {
    Fixed(DType),
    Variable(usize),
}

impl<'a> Spec<'a> {
    /// Goes on after an error wherever it can, so that the body's errors are found too.
    pub fn parse(attribute: TokenStream, function: &'a ItemFn, errors: &mut Errors) -> Self {
        let keys = attribute::parse(attribute.clone(), errors);
        let operands = signature::parse(function, &keys, errors);
        let combinations = combinations::enumerate(&keys, &operands, &function.sig.ident, errors);
        Self {
            function,
            module: &[],
            attribute,
            keys,
            operands,
            combinations,
        }
    }

    pub fn name(&self) -> String {
        self.function.sig.ident.unraw().to_string()
    }

    pub fn has_exceptions(&self) -> bool {
        !self.keys.exceptions.is_empty()
    }

    /// The variables that have more than one dtype to choose from.
    pub fn chosen_variables(&self) -> impl Iterator<Item = usize> {
        (0..self.keys.variables.len()).filter(|&index| self.keys.variables[index].dtypes.len() > 1)
    }

    /// The variables that the body or its module may name. A longer word that holds a name counts.
    pub fn variables_in_body(&self) -> Vec<usize> {
        if self.combinations.len() == 1 {
            return Vec::new();
        }
        let block = &self.function.block;
        let module = self
            .module
            .iter()
            .filter(|item| !matches!(item, Item::Fn(function) if !is_helper(function)));
        let text = quote::quote!(#block #(#module)*).to_string();
        let variables = &self.keys.variables;
        (0..variables.len())
            .filter(|&index| text.contains(&variables[index].name))
            .collect()
    }

    pub fn inputs(&self) -> &[Operand] {
        &self.operands[..self.function.sig.inputs.len()]
    }

    /// Empty if the function declares no result, which is an error.
    pub fn results(&self) -> &[Operand] {
        &self.operands[self.function.sig.inputs.len()..]
    }

    /// Whether a call passes its outputs as a tuple, which may have one part.
    pub fn returns_tuple(&self) -> bool {
        match &self.function.sig.output {
            ReturnType::Type(_, ty) => matches!(bare_type(ty), Type::Tuple(_)),
            ReturnType::Default => false,
        }
    }
}

impl Operand {
    /// Stands in for an operand whose type has an error.
    fn broken(name: String) -> Self {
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

impl Keys {
    /// Resolves a type's name by its spelling. The error is `None` if it has been reported already.
    pub fn resolve(&self, name: &str) -> Result<TypeRef, Option<String>> {
        if let Some(index) = self
            .variables
            .iter()
            .position(|variable| variable.name == name)
        {
            return Ok(TypeRef::Variable(index));
        }
        if let Some(dtype) = DType::named(name) {
            return Ok(TypeRef::Fixed(dtype));
        }
        if self.broken.iter().any(|broken| broken == name) {
            return Err(None);
        }
        if ["Input", "Scale", "Output"].contains(&name) {
            let key = name.to_lowercase();
            return Err(Some(format!(
                "`{name}` is not declared; add `{key} = [..]` to the attribute"
            )));
        }
        let variables = self.variables.iter().map(|variable| variable.name.as_str());
        let known: Vec<&str> = variables
            .chain(DTYPES.iter().map(|dtype| dtype.name))
            .collect();
        Err(Some(format!(
            "unknown type `{name}`; {}",
            remedy(name, &known)
        )))
    }

    /// Every dtype that `ty` may stand for.
    pub fn candidates(&self, ty: TypeRef) -> Vec<DType> {
        match ty {
            TypeRef::Fixed(dtype) => vec![dtype],
            TypeRef::Variable(index) => self.variables[index].dtypes.clone(),
        }
    }
}

/// Whether a function of a `#[qkernel] mod` is there for its kernels to read, and is not emitted.
pub fn is_helper(function: &ItemFn) -> bool {
    let signature = &function.sig;
    matches!(function.vis, Visibility::Inherited)
        && signature.constness.is_none()
        && signature.asyncness.is_none()
        && signature.unsafety.is_none()
        && signature.abi.is_none()
        && signature.generics.params.is_empty()
        && conditions::are_plain(&function.attrs)
}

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
fn integer_literal(expr: &Expr) -> Option<i128> {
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
