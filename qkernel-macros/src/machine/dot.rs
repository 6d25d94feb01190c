//! Sums of narrow values times constants or params, as in a colour matrix or a filter.
//!
//! One instruction multiplies two pairs of 16-bit values and adds the products. So two terms are
//! widened into the halves of one 32-bit lane, which takes fewer shuffles than widening each. The
//! sum is exact modulo 2^32 in any order, and no user looks at more.

use super::instruction::Value;
use super::method::{Method, Sign};
use super::selector::Selector;
use crate::ir::{Id, Int, Lane, Op};

/// A value that is added or subtracted.
#[derive(Clone, Copy)]
struct Term {
    id: Id,
    is_subtracted: bool,
}

/// A term as a narrow value of the element, times a factor that fits `i16`.
#[derive(Clone, Copy)]
struct Product {
    term: Term,
    value: Id,
    /// 1 for unsigned bytes, and 2 for anything else that fits `i16`.
    bytes: u32,
    factor: Factor,
}

#[derive(Clone, Copy)]
enum Factor {
    /// Up to twice what fits, since two products can share it.
    Constant(i32),
    Invariant(Id),
}

impl Selector<'_> {
    /// The 32-bit sum `id`, if two of its terms make a pair.
    pub fn dot_product(&mut self, id: Id) -> Option<Value> {
        let terms = self.terms(id);
        let mut products: Vec<Product> = Vec::new();
        let mut rest: Vec<Term> = Vec::new();
        for term in terms {
            match self.product(term) {
                Some(product) => products.push(product),
                None => rest.push(term),
            }
        }
        let mut pairs: Vec<[Product; 2]> = Vec::new();
        for bytes in [1, 2] {
            let alike = products.iter().filter(|product| product.bytes == bytes);
            rest.extend(pair_up(alike.copied().collect(), &mut pairs));
        }
        if pairs.is_empty() {
            return None;
        }

        // What is the same for every element is added first, and so ahead of the loop.
        rest.sort_by_key(|term| self.graph.is_varying(term.id));
        let zero = self.code.splat(0, 4);
        let mut sum = zero;
        for Term { id, is_subtracted } in rest {
            let value = self.fetch(id, 4);
            sum = match is_subtracted {
                true => self.code.call(Method::Sub, &[sum, value]),
                false if sum == zero => value,
                false => self.code.call(Method::Add, &[sum, value]),
            };
        }
        for pair in pairs {
            let dot = self.dot(pair);
            sum = match sum == zero {
                true => dot,
                false => self.code.call(Method::Add, &[sum, dot]),
            };
        }
        Some(sum)
    }

    /// The terms of a sum, through the partial sums that nothing else uses.
    fn terms(&self, sum: Id) -> Vec<Term> {
        let mut terms = Vec::new();
        let mut pending = vec![Term {
            id: sum,
            is_subtracted: false,
        }];
        while let Some(term) = pending.pop() {
            if term.id != sum && !self.demands.is_partial_sum[term.id] {
                terms.push(term);
                continue;
            }
            let node = &self.graph[term.id];
            pending.push(Term {
                id: node.args[1],
                is_subtracted: term.is_subtracted != (node.op == Op::Sub),
            });
            pending.push(Term {
                id: node.args[0],
                ..term
            });
        }
        terms
    }

    fn product(&self, term: Term) -> Option<Product> {
        let graph = self.graph;
        let constant = |value: Int| {
            let signed = if term.is_subtracted { -value } else { value };
            let magnitude = i32::from(u16::try_from(signed.magnitude()).ok()?);
            let factor = if signed.is_negative() {
                -magnitude
            } else {
                magnitude
            };
            (magnitude < u16::MAX.into()).then_some(Factor::Constant(factor))
        };
        let factor_of = |id: Id| match graph.int_constant(id) {
            Some(value) => constant(value),
            None if graph.is_varying(id) || term.is_subtracted => None,
            None => graph
                .range(id)
                .fits(Lane::I16)
                .then_some(Factor::Invariant(id)),
        };
        let (value, factor) = match (&graph[term.id].op, &graph[term.id].args[..]) {
            (Op::Mul, &[a, b]) if graph.is_varying(a) => (a, factor_of(b)?),
            (Op::Mul, &[a, b]) => (b, factor_of(a)?),
            (Op::Shl, &[a, count]) => {
                let power = Int::ONE.checked_shl(graph.int_constant(count)?)?;
                (a, constant(power)?)
            }
            _ => (term.id, constant(Int::ONE)?),
        };
        // A value that is wide already would have to be narrowed first.
        let native = self.native(value).filter(|_| graph.is_varying(value))?;
        let bytes = match native {
            1 if graph.range(value).fits(Sign::Unsigned.lane(1)) => 1,
            1 | 2 if graph.range(value).fits(Lane::I16) => 2,
            _ => return None,
        };
        Some(Product {
            term,
            value,
            bytes,
            factor,
        })
    }

    fn dot(&mut self, pair: [Product; 2]) -> Value {
        let values = pair.map(|product| self.fetch(product.value, product.bytes));
        let method = match pair[0].bytes {
            1 => Method::PairBytes,
            _ => Method::Zip,
        };
        let values = self.code.call(method, &values);
        let factors = match pair.map(|product| product.factor) {
            [Factor::Constant(low), Factor::Constant(high)] => {
                self.code.splat((high << 16 | low & 0xffff) as u64, 4)
            }
            factors => {
                let [low, high] = factors.map(|factor| match factor {
                    Factor::Constant(constant) => self.code.splat(constant as u64, 4),
                    Factor::Invariant(id) => self.fetch(id, 4),
                });
                let low = self.code.with(Method::And, low, 0xffff);
                let high = self.code.call(Method::Shl(16), &[high]);
                self.code.call(Method::Or, &[low, high])
            }
        };
        self.code.call(Method::DotPairs, &[values, factors])
    }
}

/// Adds pairs of `products`, and returns the terms that are left over. One constant that is too
/// large is halved, if each half has a partner.
fn pair_up(products: Vec<Product>, pairs: &mut Vec<[Product; 2]>) -> Vec<Term> {
    let too_large = |product: &Product| match product.factor {
        Factor::Constant(constant) => i16::try_from(constant).is_err().then_some(constant),
        Factor::Invariant(_) => None,
    };
    let mut fitting = Vec::new();
    let mut halves = Vec::new();
    let mut left_over = Vec::new();
    for product in products {
        match too_large(&product) {
            None => fitting.push(product),
            Some(constant) if halves.is_empty() => {
                let parts = [constant / 2, constant - constant / 2].map(Factor::Constant);
                halves.extend(parts.map(|factor| Product { factor, ..product }));
            }
            Some(_) => left_over.push(product.term),
        }
    }
    if fitting.len() >= halves.len() {
        let partners = fitting.split_off(fitting.len() - halves.len());
        pairs.extend(partners.into_iter().zip(halves).map(<[Product; 2]>::from));
    } else {
        left_over.push(halves[0].term);
    }
    let (whole, odd) = fitting.as_chunks::<2>();
    pairs.extend(whole);
    left_over.extend(odd.iter().map(|product| product.term));
    left_over
}
