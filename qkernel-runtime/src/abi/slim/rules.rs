//! Which slim loops a program has, and which copies of each. All of them take time to compile.

use crate::abi::interface::{Access, Interface, Link};
use crate::abi::kinds::{LIGHT, VERY_LIGHT, is_light_operator};
use crate::simd::BLOCK;

/// The most links of a program that has such a loop.
pub(super) const MOST_LINKS: usize = 4;

/// Whether it is a light map to one result, no link has channels, and a step of `step_bytes` pays.
pub(super) const fn has_loop(interface: &Interface, step_bytes: usize) -> bool {
    let links = interface.links;
    let mut index = 0;
    while index < links.len() {
        let Link {
            access, channels, ..
        } = links[index];
        let is_later_store = matches!(access, Access::Store) && index > interface.first_store;
        if channels > 1 || matches!(access, Access::Table) || is_later_store {
            return false;
        }
        index += 1;
    }
    let most_cost = if step_bytes < BLOCK {
        VERY_LIGHT
    } else {
        LIGHT
    };
    links.len() <= MOST_LINKS
        && whole_cost(interface) <= most_cost
        && step(interface, step_bytes) > 1
}

/// Whether the loop has copies whose rows end with half a step, which straddles fewer cache lines.
pub(super) const fn ends_in_halves(interface: &Interface, step_bytes: usize) -> bool {
    step_bytes > BLOCK && whole_cost(interface) <= VERY_LIGHT
}

/// Whether it has a copy for rows that are whole pairs of steps. Where rows start within cache lines,
/// it gains by loading both before it stores either.
pub(super) const fn takes_pairs(interface: &Interface, step_bytes: usize) -> bool {
    ends_in_halves(interface, step_bytes) && interface.first(Access::Param).is_none()
}

/// Whether it has a copy for inputs that run backwards. A permuted loop, which has the longer steps
/// of the program, wastes too much of those on ragged rows.
pub(super) const fn mirrors(interface: &Interface, step_bytes: usize) -> bool {
    let bytes = widest(interface);
    let fill_registers =
        interface.plain_input_bytes(0) == bytes && interface.plain_input_bytes(1) == bytes;
    step_bytes > BLOCK && is_light_operator(interface) && fill_registers
}

/// Whether it has a copy for each input that repeats. A permuted loop is better on shorter rows.
pub(super) const fn repeats(interface: &Interface, step_bytes: usize) -> bool {
    step_bytes >= BLOCK && is_light_operator(interface)
}

/// Whether it has a copy for params that change along a row. A step of each must fit a register.
pub(super) const fn varies(interface: &Interface, step_bytes: usize) -> bool {
    let widest = widest(interface);
    let mut index = 0;
    while index < interface.links.len() {
        if interface.links[index].bytes as usize > widest {
            return false;
        }
        index += 1;
    }
    let takes_params_as_they_are =
        interface.first(Access::Param).is_some() && interface.hoisted.is_empty();
    takes_params_as_they_are && step_bytes > BLOCK && whole_cost(interface) <= VERY_LIGHT
}

/// The elements of a step. They are never more than those of the program's own.
pub(super) const fn step(interface: &Interface, step_bytes: usize) -> usize {
    step_bytes / widest(interface)
}

/// The bytes of a link's values if it is loaded or stored, and else 0.
pub(super) const fn tensor_bytes(interface: &Interface, link: usize) -> usize {
    match link < interface.links.len() && !matches!(interface.links[link].access, Access::Param) {
        true => interface.links[link].bytes as usize,
        false => 0,
    }
}

/// The bytes of a link's values if it is a param, and else 0.
pub(super) const fn param_bytes(interface: &Interface, link: usize) -> usize {
    match link < interface.links.len() && matches!(interface.links[link].access, Access::Param) {
        true => interface.links[link].bytes as usize,
        false => 0,
    }
}

/// The bytes of the widest tensor's values, or the program's unit if that is more.
const fn widest(interface: &Interface) -> usize {
    let mut widest = interface.unit;
    let mut link = 0;
    while link < interface.links.len() {
        if tensor_bytes(interface, link) > widest {
            widest = tensor_bytes(interface, link);
        }
        link += 1;
    }
    widest
}

const fn whole_cost(interface: &Interface) -> u32 {
    interface.cost + interface.hoisted_cost
}
