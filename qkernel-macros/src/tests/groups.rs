//! The cut into phases: a routine, run as the runtime documents it, gives what the whole program
//! means.

use std::collections::HashMap;

use qkernel_random_specs::Random;

use super::interpreter::{Operands, operands, run, value_of};
use super::{random_specs, with_spec};
use crate::compile::Code;
use crate::interner::Interner;
use crate::ir::{Constant, Op, Origin, Program, Reduction, Type, evaluate};
use crate::lower;
use crate::phases::{self, Access, Body, Fold, Map, Passes, Rule, Source, Tied, Values};
use crate::spec::{Port, PortRole};

/// The values of a group's elements.
type Column = Vec<Constant>;

pub struct Cut {
    whole: Program,
    ports: Vec<Port>,
    pub passes: Passes,
    pub maps: Vec<Map>,
}

/// The first combination of a spec that uses groups.
pub fn cut(attribute: &str, function: &str) -> Cut {
    with_spec(attribute, function, |spec, errors| {
        let policy = spec.keys.policies.choices().next()?;
        let body = lower::body(
            spec,
            &spec.combinations[0],
            policy.round,
            &mut Vec::new(),
            errors,
        )?;
        let whole = body.stored(policy)?;
        let mut maps = Interner::default();
        let routine = phases::cut(whole.clone(), &body.ports, body.grouping, &mut maps).ok()?;
        let Body::Grouped(passes) = routine.body else {
            return None;
        };
        Some(Cut {
            whole,
            ports: body.ports,
            passes,
            maps: maps.into_items(),
        })
    })
}

fn apply(op: &Op, ty: Type, args: &[Constant]) -> Constant {
    evaluate(op, ty, args).expect("arithmetic on constants")
}

/// Sums go from left to right here, on both sides of the comparison.
fn reduce(reduction: Reduction, ty: Type, column: Column) -> Constant {
    let op = match reduction {
        Reduction::Sum => Op::Add,
        Reduction::Min => Op::Min,
        Reduction::Max => Op::Max,
    };
    let combine = |a, b| apply(&op, ty, &[a, b]);
    column.into_iter().reduce(combine).expect("an element")
}

fn find(keys: &[Constant], extreme: Constant) -> usize {
    let matches =
        |&key: &Constant| apply(&Op::Eq, Type::Bool, &[key, extreme]) == Constant::Bool(true);
    keys.iter().position(matches).unwrap_or(0)
}

fn integer(value: usize) -> Constant {
    Constant::Int((value as i128).into())
}

/// Each result of the whole program, for each element.
fn meaning(program: &Program, elements: &[Operands]) -> Vec<Column> {
    let mut columns: Vec<Column> = Vec::new();
    for (id, node) in program.graph.nodes().iter().enumerate() {
        let arg = |position: usize| &columns[node.args[position]];
        let for_all = |value| vec![value; elements.len()];
        let of_element = |(index, operands): (usize, &Operands)| {
            let args: Column = node.args.iter().map(|&arg| columns[arg][index]).collect();
            value_of(&program.graph, id, &args, operands).unwrap()
        };
        columns.push(match node.op {
            Op::Reduce(reduction) => for_all(reduce(reduction, node.ty, arg(0).clone())),
            Op::Find => for_all(integer(find(arg(0), arg(1)[0]))),
            Op::Pick => for_all(arg(2)[find(arg(0), arg(1)[0])]),
            _ => elements.iter().enumerate().map(of_element).collect(),
        });
    }
    program
        .results
        .iter()
        .map(|&id| columns[id].clone())
        .collect()
}

/// The runtime's buffers for one group.
struct Machine<'a> {
    cut: &'a Cut,
    elements: &'a [Operands],
    /// What has been written to each channel of a term, a total or a port.
    written: HashMap<(Source, usize), Column>,
}

impl Machine<'_> {
    fn run(&mut self, keeps_terms: bool) {
        for pass in &self.cut.passes.passes {
            pass.groups.iter().for_each(|map| self.map(map));
            if !keeps_terms {
                self.written
                    .retain(|(source, _), _| !matches!(source, Source::Term(_)));
                pass.again.iter().for_each(|map| self.map(map));
            }
            pass.elements.iter().for_each(|map| self.map(map));
            for fold in &pass.folds {
                self.set_total(fold.total, self.fold(fold));
            }
            for search in &pass.searches {
                let extreme = self.written[&(Source::Total(search.extreme), 0)][0];
                let position = find(&self.column(search.keys), extreme);
                self.set_total(search.position, integer(position));
                for &(values, total) in &search.picks {
                    self.set_total(total, self.column(values)[position]);
                }
            }
        }
    }

    fn set_total(&mut self, total: usize, value: Constant) {
        let column = vec![value; self.elements.len()];
        let earlier = self.written.insert((Source::Total(total), 0), column);
        assert!(earlier.is_none(), "total {total} is written twice");
    }

    fn read(&self, source: Source, channel: usize, element: usize) -> Option<Constant> {
        let origin = match source {
            Source::Port(port) => Origin::Port { port, channel },
            Source::Index => Origin::GroupIndex,
            Source::Length => Origin::GroupLen,
            _ => return Some(self.written[&(source, channel)][element]),
        };
        self.elements[element].get(&origin).copied()
    }

    fn column(&self, values: Values) -> Column {
        let (source, channel) = match values {
            Values::Channel { port, channel } => (Source::Port(port), channel),
            Values::Term(term) => (Source::Term(term), 0),
        };
        let read = |element| self.read(source, channel, element).expect("an operand");
        (0..self.elements.len()).map(read).collect()
    }

    fn fold(&self, fold: &Fold) -> Constant {
        let ty = match fold.total_type.to_string().as_str() {
            "f32" => Type::F32,
            "f64" => Type::F64,
            _ => Type::Int,
        };
        let pairs = self
            .column(fold.terms)
            .into_iter()
            .zip(self.column(fold.factors));
        let values = pairs.map(|(term, factor)| match fold.rule {
            Rule::SumOfSquares => apply(&Op::Mul, ty, &[term, term]),
            Rule::SumOfProducts => apply(&Op::Mul, ty, &[term, factor]),
            Rule::SumOfSquaredDifferences => {
                let difference = apply(&Op::Sub, ty, &[term, factor]);
                apply(&Op::Mul, ty, &[difference, difference])
            }
            Rule::SumOfDistances => apply(&Op::Abs, ty, &[apply(&Op::Sub, ty, &[term, factor])]),
            Rule::MaxMagnitude => apply(&Op::Abs, ty, &[term]),
            _ => term,
        });
        let reduction = match fold.rule {
            Rule::Sum
            | Rule::SumOfSquares
            | Rule::SumOfProducts
            | Rule::SumOfSquaredDifferences
            | Rule::SumOfDistances => Reduction::Sum,
            Rule::Min => Reduction::Min,
            Rule::Max | Rule::MaxMagnitude => Reduction::Max,
        };
        reduce(reduction, ty, values.collect())
    }

    fn map(&mut self, tied: &Tied) {
        let map = &self.cut.maps[tied.map];
        for (link, source) in tied.sources.iter().enumerate() {
            assert!(
                !tied.sources[..link].contains(source),
                "{source:?} has two links"
            );
            let bytes = match *source {
                Source::Term(term) => self.cut.passes.terms[term],
                Source::Total(total) => self.cut.passes.totals[total],
                Source::Port(port) => self.cut.ports[port].lane().bytes,
                Source::Index => 4,
                Source::Length => 8,
            };
            assert_eq!(map.links[link].bytes, bytes, "the width of {source:?}");
        }
        let of_element = |element| run(&map.program, &self.inputs(tied, element)).unwrap();
        let rows: Vec<Column> = (0..self.elements.len()).map(of_element).collect();
        for (result, written) in map.written().enumerate() {
            let column = rows.iter().map(|row| row[result]).collect();
            self.written
                .insert((tied.sources[written.link], written.channel), column);
        }
    }

    fn inputs(&self, tied: &Tied, element: usize) -> Operands {
        let mut operands = Operands::new();
        let links = self.cut.maps[tied.map].links.iter().enumerate();
        for (port, link) in links.filter(|(_, link)| link.access != Access::Store) {
            for channel in 0..link.channels {
                let value = self.read(tied.sources[port], channel, element);
                operands.extend(value.map(|value| (Origin::Port { port, channel }, value)));
            }
        }
        operands
    }
}

impl Cut {
    /// The operands of a group's elements, which share their params.
    fn group(&self, random: &mut Random) -> Vec<Operands> {
        let len = 1 + random.below(6);
        let shared = operands(&self.whole, random);
        let is_input = |(origin, _): &(Origin, Constant)| match *origin {
            Origin::Port { port, .. } => self.ports[port].role == PortRole::Input,
            _ => false,
        };
        let element = |index| {
            let mut element = shared.clone();
            element.extend(operands(&self.whole, random).into_iter().filter(is_input));
            element.insert(Origin::GroupIndex, integer(index));
            element.insert(Origin::GroupLen, integer(len));
            element
        };
        (0..len).map(element).collect()
    }

    fn assert_keeps_meaning(&self, source: &str) {
        let random = &mut Random(7);
        let number = |value: &Constant| value.float().is_none_or(|x| !x.is_nan()).then_some(*value);
        let numbers = |column: &Column| column.iter().map(number).collect::<Vec<_>>();
        for round in 0..40 {
            let elements = self.group(random);
            let mut machine = Machine {
                cut: self,
                elements: &elements,
                written: HashMap::new(),
            };
            machine.run(round % 2 == 0);
            let mut expected = meaning(&self.whole, &elements).into_iter();
            for (index, port) in self.ports.iter().enumerate() {
                for channel in (0..port.channels()).filter(|_| port.is_written()) {
                    let actual = &machine.written[&(Source::Port(index), channel)];
                    let expected = expected.next().expect("a result for each channel");
                    assert_eq!(
                        numbers(actual),
                        numbers(&expected),
                        "port {index} of {source}"
                    );
                }
            }
        }
        for map in &self.maps {
            let outcome = random_specs::check(&Code::new(map.clone()), random);
            outcome.unwrap_or_else(|problem| panic!("{source}\n{problem}"));
        }
    }
}

const SOFTMAX: &str = "fn k(x: f32) -> f32 {
    let e = (x - x.reduce_max()).exp();
    e * (1.0 / e.reduce_sum())
}";

const WIDE_VARIANCE: &str = "fn k(x: i32, gain: Param<f32>) -> (f32, Reduced<bool>) {
    let sum = x.reduce_sum();
    let spread = (x * x).reduce_sum() - sum;
    (if sum > 0 { x * gain / spread as f32 } else { 0.0 }, spread < 9)
}";

/// Sums of 48 different terms, which is more than one pass takes.
const HISTOGRAM: &str = "fn k(x: u8) -> (Reduced<[u64; 24]>, Reduced<[u64; 24]>) {
    let low: [u64; 24] = core::array::from_fn(|i| (x == i).reduce_sum());
    let high: [u64; 24] = core::array::from_fn(|i| (x > 9 * i).reduce_sum());
    (low, high)
}";

#[test]
fn routines_give_what_their_programs_mean() {
    let functions = [
        SOFTMAX,
        WIDE_VARIANCE,
        HISTOGRAM,
        "fn k(x: f16, w: f16, e: Param<f32>) -> f16 {
            let c = x - x.reduce_mean();
            c * ((c * c).reduce_mean() + e).rsqrt() * w
        }",
        "fn k(x: f32, r: f32, w: f32) -> (f32, i8, Reduced<f32>) {
            let s = x + r;
            let y = s * (s * s).reduce_mean().rsqrt() * w;
            let scale = y.abs().reduce_max() / 127.0;
            (s, y / scale, scale)
        }",
        "fn k(x: [f32; 2]) -> (Reduced<[f32; 2]>, Reduced<u64>) {
            (x.map(|v| v.reduce_max_by_key(v.abs())), x[1].abs().argmax())
        }",
        "fn k(x: f32, key: i16) -> Reduced<[f32; 11]> {
            core::array::from_fn(|i| (x + i).reduce_min_by_key(key))
        }",
        "fn k(a: u8, b: i8, c: i4) -> Reduced<[i64; 4]> {
            let d = a - b;
            [(d * d).reduce_sum(), (a * b).reduce_sum(), (a * a).reduce_sum(), c.reduce_min()]
        }",
        "fn k(x: f32, table: Param<[f32; 5]>, p: Param<f32>) -> (f32, Reduced<f32>) {
            let costly = x.exp() > table[group_index() % 5];
            let a = (if costly { x } else { p }).reduce_sum();
            let b = (x.sin() * a + 1.0).reduce_max();
            let c = (x.sin() - b).reduce_min();
            (if costly { c } else { x.sin() }, p.reduce_sum() + p * table[2] + group_len())
        }",
        "fn k(x: u64) -> u64 { x - (x * 3).reduce_min() / 3 }",
        "fn k(x: u8) -> u8 { x >> (group_index() & 7) }",
    ];
    for function in functions {
        cut("", function).assert_keeps_meaning(function);
    }
}

#[test]
fn softmax_folds_its_input_in_place_and_keeps_its_exponentials() {
    let Cut { passes, maps, .. } = cut("", SOFTMAX);
    let [maximum, sum, scale] = &passes.passes[..] else {
        panic!("softmax takes three passes")
    };
    assert!(maximum.elements.is_none());
    assert_eq!(sum.folds[0].terms, Values::Term(0));
    let last = scale.elements.as_ref().unwrap();
    assert_eq!(
        last.sources,
        [Source::Term(0), Source::Total(1), Source::Port(1)]
    );
    assert!(!maps[last.map].program.to_string().contains("exp"));
}

#[test]
fn wide_totals_leave_the_elements_in_vectors() {
    let Cut { passes, maps, .. } = cut("", WIDE_VARIANCE);
    assert!(passes.totals.contains(&16));
    for tied in passes.passes.iter().flat_map(|pass| &pass.elements) {
        assert!(Code::new(maps[tied.map].clone()).exact.is_ok());
    }
    assert_eq!(passes.group_params, 0);
}

#[test]
fn a_full_pass_is_split_and_its_buffers_are_used_again() {
    let passes = cut("", HISTOGRAM).passes;
    let folds: Vec<usize> = passes.passes.iter().map(|pass| pass.folds.len()).collect();
    assert_eq!(folds, [32, 16, 0]);
    assert_eq!(passes.terms, [1; 32]);
}

#[test]
fn a_param_beside_a_reduction_must_not_vary_in_a_group() {
    let function = "fn k(x: f32, a: Param<f32>, b: Param<f32>) -> Reduced<f32> {
        (x * a).reduce_sum() + b
    }";
    assert_eq!(cut("", function).passes.group_params, 0b100);
}
