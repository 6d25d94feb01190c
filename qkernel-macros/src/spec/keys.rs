//! What the attribute says, and the types that it lets a spec name.

use syn::{Expr, Ident, Path};

use super::policies::Policies;
use crate::dtype::{DTYPES, DType};
use crate::errors::remedy;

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

#[derive(Clone, Copy, PartialEq)]
pub enum TypeRef {
    Fixed(DType),
    Variable(usize),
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
