//! Writes the kernel as Rust: its loops, a descriptor, and three thin functions.
//!
//! Loops are written as text, which is shorter than building tokens. They are safe code, and every name that they
//! introduce starts with `__`, so that no item of the user's can capture it.

mod descriptor;
mod docs;
mod functions;
mod loops;
mod reference;

use proc_macro2::TokenStream;
use quote::quote;

pub use functions::stub;

use crate::compile::Kernel;
use crate::spec::Spec;

pub fn kernel(spec: &Spec, kernel: &Kernel) -> TokenStream {
    let names = functions::Names::new(spec);
    let functions = functions::functions(spec, &names);
    let declarations = descriptor::declarations(spec, &names);
    let outers = kernel
        .outers
        .iter()
        .enumerate()
        .map(|(index, outer)| descriptor::outer_constant(index, outer));
    let variants = kernel
        .variants
        .iter()
        .enumerate()
        .map(|(index, variant)| loops::variant(spec, index, variant));
    let text: String = variants
        .chain([descriptor::definition(spec, kernel, &names)])
        .collect();
    let code: TokenStream = text.parse().expect("the emitted text is Rust");
    let (runtime, cfgs) = (&spec.keys.runtime, &names.cfgs);
    let mentions = docs::mention_types(spec);
    quote! {
        #declarations
        #functions
        #(#cfgs)*
        const _: () = {
            use #runtime::__private as __qk;
            #mentions
            #(#outers)*
            #code
        };
    }
}
