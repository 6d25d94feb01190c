//! Writes the kernel as Rust: its maps, its routines, a descriptor, and three thin functions.
//!
//! Most of it is written as text, which is shorter than building tokens. Every name that it
//! introduces starts with `__`, so that no item of the user's can capture it.
//!
//! The maps implement the runtime's unsafe traits `Program` and `Reference`. They keep the promise
//! of those because each access is written from a link of the map whose interface is written too,
//! and because `machine::order` puts each store after the loads that it may overwrite.

mod bounds;
mod code;
mod descriptor;
mod docs;
mod functions;
mod lead;
mod line;
mod names;
mod notes;
mod reference;
mod roll;
mod routine;
mod text;
mod vector;

use proc_macro2::TokenStream;
use quote::quote;

use code::Uses;
pub use functions::stub;
use names::Names;
use roll::Budget;
use text::Constants;

use crate::compile::Kernel;
use crate::phases::Body;
use crate::spec::Spec;

pub fn kernel(spec: &Spec, kernel: &Kernel) -> TokenStream {
    let names = Names::new(spec);
    let declarations = bounds::declarations(spec, &names);
    let functions = functions::functions(spec, &names);
    let mentions = docs::mention_types(spec);
    let outers = kernel.outers.iter().enumerate();
    let outers = outers.map(|(index, outer)| descriptor::outer_constant(index, outer));
    let items = items(spec, kernel, &names);
    let items: TokenStream = items.parse().expect("the emitted text is Rust");
    let runtime = &spec.keys.runtime;
    let cfgs = &names.cfgs;
    quote! {
        #declarations
        #functions
        #(#cfgs)*
        const _: () = {
            use #runtime::__private as __qk;
            #mentions
            #(#outers)*
            #items
        };
    }
}

fn items(spec: &Spec, kernel: &Kernel, names: &Names) -> String {
    let mut constants = Constants::default();
    let budget = Budget::for_maps(kernel.maps.len());
    // Its constants are evaluated only if a call reaches them, where free ones all would be.
    let mut text = String::from("enum __Tables {}");
    for (index, map) in kernel.maps.iter().enumerate() {
        let bodies = || kernel.routines.iter().map(|routine| &routine.body);
        let uses = Uses {
            is_elementwise: bodies().any(|body| *body == Body::Elementwise(index)),
            is_summed: bodies().any(|body| body.sums_in(index)),
        };
        let widths = &spec.keys.widths;
        text += &code::code(index, map, uses, widths, budget, &mut constants);
    }
    text += "impl __Tables {";
    for (index, routine) in kernel.routines.iter().enumerate() {
        text += &routine::routine(index, routine, &mut constants);
    }
    text += "}";
    text += &descriptor::definition(spec, kernel, names);
    text += &bounds::declared_types(spec, names);
    text + &constants.into_text()
}
