//! Calls of nested functions, helpers and closures, which are all inlined.

use std::mem;
use std::rc::Rc;

use syn::ext::IdentExt;
use syn::{
    Expr, ExprCall, ExprClosure, ExprPath, FnArg, GenericArgument, Ident, Item, ItemFn,
    PathArguments, ReturnType,
};

use super::scope::{Binding, Closure, Flow, Frame, Items, Variable};
use super::state::Lowering;
use super::value::{Value, Written};
use crate::dtype::DType;
use crate::errors::wrong_arity;
use crate::ir::Origin;
use crate::spec::{is_helper, plain_name, ungrouped};

pub enum Callee<'a> {
    Closure(usize),
    Function(&'a ItemFn, Rc<Items<'a>>),
    /// Such as `f32::max`.
    Associated(DType, &'a Ident),
    /// `group_index` or `group_len`.
    Group(Origin, &'a Ident),
}

pub struct Argument<'a> {
    pub value: Option<Value>,
    pub source: &'a Expr,
}

impl<'a> Lowering<'a> {
    pub fn call(&mut self, call: &'a ExprCall, source: &'a Expr) -> Option<Value> {
        if let Expr::Path(path) = ungrouped(&call.func)
            && self.is_from_fn(path)
        {
            if call.args.len() != 1 {
                return self.fail(source, wrong_arity("from_fn", 1, call.args.len()));
            }
            let ty = self.type_of_from_fn(path)?;
            let array = self.array_from_fn(&call.args[0], ty.length(), source)?;
            return self.annotate(array, &ty, source);
        }
        let callee = self.callee(&call.func);
        let arguments = self.arguments(call.args.iter());
        self.invoke(&callee?, arguments, source)
    }

    pub fn arguments(&mut self, sources: impl Iterator<Item = &'a Expr>) -> Vec<Argument<'a>> {
        let argument = |source| Argument {
            value: self.expr(source),
            source,
        };
        sources.map(argument).collect()
    }

    fn is_from_fn(&self, path: &ExprPath) -> bool {
        let segments = path.path.segments.iter();
        let names: Vec<String> = segments.map(|segment| segment.ident.to_string()).collect();
        match names.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["from_fn"] => !self.is_declared("from_fn"),
            ["array", "from_fn"] | ["core" | "std", "array", "from_fn"] => true,
            _ => false,
        }
    }

    /// `[T; N]` for `from_fn::<T, N, _>`.
    fn type_of_from_fn(&mut self, path: &'a ExprPath) -> Option<Written> {
        let PathArguments::AngleBracketed(list) = &path.path.segments.last()?.arguments else {
            return Some(Written::Any);
        };
        let entry = match list.args.first() {
            Some(GenericArgument::Type(ty)) => self.written(ty)?,
            _ => Written::Any,
        };
        let length = match list.args.get(1) {
            Some(GenericArgument::Const(length)) => Some(self.written_length(length)?),
            // The name of a constant reads as a type.
            Some(GenericArgument::Type(ty)) if plain_name(ty).is_some() => {
                return self.fail(ty, "put the constant in braces, as in `{ N }`");
            }
            _ => None,
        };
        Some(Written::Array(Rc::new(entry), length))
    }

    pub fn callee(&mut self, expr: &'a Expr) -> Option<Callee<'a>> {
        if let Expr::Path(path) = ungrouped(expr) {
            return self.named_callee(path);
        }
        match self.expr(expr)? {
            Value::Closure(index) => Some(Callee::Closure(index)),
            value if value.is_unknown() => None,
            _ => self.fail(expr, "expected a closure, or the name of a nested `fn`"),
        }
    }

    fn named_callee(&mut self, path: &'a ExprPath) -> Option<Callee<'a>> {
        let ident = &path.path.segments.last()?.ident;
        let name = ident.unraw().to_string();
        if let Some(owner) = self.owner(path) {
            return Some(Callee::Associated(owner, ident));
        }
        if path.path.get_ident().is_none() {
            return self.unknown_function(&name, path);
        }
        let variable = self.frame.find(&name);
        let value = variable.map(|index| self.frame.variable(index).value.clone());
        match (value, self.find_item(&name), name.as_str()) {
            (Some(Some(Value::Closure(index))), ..) => Some(Callee::Closure(index)),
            (_, Some((Item::Fn(function), items)), _) => {
                if items.is_module && !is_helper(function) {
                    let message = format!(
                        "`{name}` stays a Rust item, which a kernel cannot call; a helper is a \
                         private, plain `fn` without generics"
                    );
                    return self.fail(path, message);
                }
                Some(Callee::Function(function, items))
            }
            (Some(None), ..) => None,
            (_, None, "group_index") => Some(Callee::Group(Origin::GroupIndex, ident)),
            (_, None, "group_len") => Some(Callee::Group(Origin::GroupLen, ident)),
            (Some(_), ..) | (_, Some(_), _) => {
                self.fail(path, format!("`{name}` is a value, and cannot be called"))
            }
            (None, None, _) => self.unknown_function(&name, path),
        }
    }

    fn unknown_function<T>(&mut self, name: &str, path: &ExprPath) -> Option<T> {
        let remedy = match self.similar_name(name).filter(|similar| similar != name) {
            _ if self.is_method(name) => format!("write it as a method: `x.{name}()`"),
            Some(similar) => format!("did you mean `{similar}`?"),
            None => "a kernel can call only the functions nested in its body and the helpers of \
                     its `#[qkernel] mod`, by their plain names, so move it there"
                .to_owned(),
        };
        self.fail(path, format!("unknown function `{name}`; {remedy}"))
    }

    pub fn invoke(
        &mut self,
        callee: &Callee<'a>,
        arguments: Vec<Argument<'a>>,
        source: &'a Expr,
    ) -> Option<Value> {
        match *callee {
            Callee::Closure(index) => self.call_closure(index, arguments, source),
            Callee::Function(function, ref items) => {
                self.call_function(function, items.clone(), arguments, source)
            }
            Callee::Associated(owner, name) => self.associated_call(owner, name, arguments, source),
            Callee::Group(origin, _) if arguments.is_empty() => Some(self.of_group(origin).into()),
            Callee::Group(_, name) => self.fail(source, wrong_arity(name, 0, arguments.len())),
        }
    }

    /// Runs `lower` as a function of its own, which sees `items` and no variables.
    pub fn in_new_frame(
        &mut self,
        items: Option<Rc<Items<'a>>>,
        lower: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let flow = self.flow;
        self.flow = Flow {
            is_dead: flow.is_dead,
            is_guarded: flow.is_guarded || flow.has_left,
            ..Flow::default()
        };
        let frame: Frame = mem::take(&mut self.frame);
        let items = mem::replace(&mut self.items, items);
        let value = lower(self);
        self.items = items;
        self.frame = frame;
        self.flow = flow;
        value
    }

    fn call_function(
        &mut self,
        function: &'a ItemFn,
        items: Rc<Items<'a>>,
        arguments: Vec<Argument<'a>>,
        source: &Expr,
    ) -> Option<Value> {
        let signature = &function.sig;
        if !signature.generics.params.is_empty() {
            let message = "a nested `fn` has no generics; use the kernel's type variables";
            return self.fail(&signature.generics, message);
        }
        if arguments.len() != signature.inputs.len() {
            let message = wrong_arity(&signature.ident, signature.inputs.len(), arguments.len());
            return self.fail(source, message);
        }
        let ReturnType::Type(_, result_type) = &signature.output else {
            let message = "a nested `fn` returns a value; add its type, such as `-> f32`";
            return self.fail(&signature.ident, message);
        };
        self.inside_item(&signature.ident, items, |this| {
            for (parameter, argument) in signature.inputs.iter().zip(arguments) {
                let FnArg::Typed(parameter) = parameter else {
                    let message = "a nested `fn` is a free function; remove `self`";
                    return this.fail(parameter, message);
                };
                let typed = argument.value.zip(this.written(&parameter.ty));
                let value =
                    typed.and_then(|(value, ty)| this.annotate(value, &ty, argument.source));
                this.bind(&parameter.pat, value);
            }
            let tail = this.block(&function.block);
            let result = this.with_returns(tail, &*function.block);
            this.annotate_result(result, result_type)
        })
    }

    fn annotate_result(&mut self, result: Option<Value>, ty: &'a syn::Type) -> Option<Value> {
        let written = self.written(ty)?;
        self.annotate(result?, &written, ty)
    }

    /// A closure copies the variables, since Rust lets nothing change them while it is in use.
    pub fn closure(&mut self, source: &'a ExprClosure) -> Option<Value> {
        if source.asyncness.is_some() || source.movability.is_some() {
            return self.fail(source, "a kernel's closures are plain; write `|x| ..`");
        }
        let captured: Rc<[Variable]> = self.frame.visible().cloned().collect();
        self.visit(captured.len(), source)?;
        self.closures.push(Closure {
            source,
            captured,
            items: self.items.clone(),
            arguments: Vec::new(),
        });
        Some(Value::Closure(self.closures.len() - 1))
    }

    fn call_closure(
        &mut self,
        index: usize,
        arguments: Vec<Argument<'a>>,
        source: &Expr,
    ) -> Option<Value> {
        let closure = self.closures[index].clone();
        let parameters = &closure.source.inputs;
        if arguments.len() != parameters.len() {
            let message = wrong_arity("|..|", parameters.len(), arguments.len());
            return self.fail(source, format!("the closure {message}"));
        }
        self.visit(closure.captured.len(), source)?;
        for (earlier, argument) in closure.arguments.iter().zip(&arguments) {
            if let (Some(earlier), Some(value)) = (earlier, &argument.value) {
                self.relate(earlier, value, source)?;
            }
        }
        let values = arguments.iter().map(|argument| argument.value.clone());
        self.closures[index].arguments = values.collect();

        self.in_new_frame(closure.items, |this| {
            for variable in closure.captured.iter().cloned() {
                this.frame
                    .declare(variable.name, variable.value, Binding::Captured);
            }
            for (parameter, argument) in parameters.iter().zip(arguments) {
                this.bind_typed(parameter, argument.value, argument.source);
            }
            let tail = this.expr(&closure.source.body);
            let result = this.with_returns(tail, &*closure.source.body);
            match &closure.source.output {
                ReturnType::Type(_, ty) => this.annotate_result(result, ty),
                ReturnType::Default => result,
            }
        })
    }
}
