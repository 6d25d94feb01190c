//! Rolls a long function up, so that the time to build it does not grow with its length.
//!
//! The lines are cut into pieces, and pieces that read alike share one arm of a `match`. A loop
//! follows a tape, which names each piece's arm, its literals, and the places in an array where
//! the variables that pass between pieces are kept. So the same statements run in the same order.
//! A round of a loop that was unrolled becomes one piece, and runs about as fast as before.

use std::collections::BTreeMap;
use std::ops::Range;

use proc_macro2::Literal;

use super::line::{Hole, Line, Storage, Variable, straight};
use super::text::put;
use crate::hash::HashMap;
use crate::interner::Interner;

/// The lengths of a round that are looked for. A shorter one is taken several times over, to spread
/// the cost of following the tape.
const ROUND_LINES: Range<usize> = 16..257;
/// A repetition must have this many lines, and four rounds, to be worth an arm of its own.
const REPEATED_LINES: usize = 192;
/// Other pieces are up to this many lines that read alike: the parts of one value.
const RUN_LINES: usize = 8;
/// Past this many lines in all arms, the rounds differ too much to have one each.
const ARM_LINES: usize = 1500;

/// The weight up to which a function is written straight.
#[derive(Clone, Copy)]
pub struct Budget(u32);

impl Budget {
    /// `rustc` takes a few seconds for 1,000 lines of vector code, and time grows faster than
    /// length. A kernel of many maps has that many functions to check.
    pub fn for_maps(maps: usize) -> Self {
        Self((12_000 / maps.max(1)).clamp(300, 1000) as u32)
    }
}

/// The body of a function.
pub fn body(lines: &[Line], Budget(budget): Budget) -> String {
    let weight: u32 = lines.iter().map(|line| line.weight).sum();
    if weight <= budget {
        return straight(lines);
    }
    let mut templates = Interner::default();
    let number = |line: &Line| templates.number(line.template.clone());
    let templates: Vec<usize> = lines.iter().map(number).collect();
    let pieces = cut(&templates, true);
    // Outside rounds the tape slows the code several times, so there it is the last resort.
    let in_runs = pieces
        .iter()
        .map(Range::len)
        .filter(|&len| len <= RUN_LINES);
    if weight <= 3 * budget && in_runs.sum::<usize>() > lines.len() / 4 {
        return straight(lines);
    }
    let mut rolled = Rolled::new(lines, &pieces);
    if rolled.arm_lines > ARM_LINES {
        rolled = Rolled::new(lines, &cut(&templates, false));
    }
    rolled.into_text()
}

/// Cuts lines, given by the numbers of their templates, into pieces.
fn cut(templates: &[usize], finds_rounds: bool) -> Vec<Range<usize>> {
    let mut rounds: Vec<&[usize]> = Vec::new();
    let mut pieces = Vec::new();
    let mut start = 0;
    while start < templates.len() {
        let rest = &templates[start..];
        let mut round = rounds.iter().copied().find(|round| rest.starts_with(round));
        if round.is_none() && finds_rounds {
            round = repeated_start(rest);
            rounds.extend(round);
        }
        let run = rest.iter().take(RUN_LINES).take_while(|&&t| t == rest[0]);
        let len = round.map_or(run.count(), <[usize]>::len);
        pieces.push(start..start + len);
        start += len;
    }
    pieces
}

/// The shortest round that `templates` begins by repeating.
fn repeated_start(templates: &[usize]) -> Option<&[usize]> {
    let repeats = |&len: &usize| {
        let span = REPEATED_LINES.max(4 * len);
        span <= templates.len() && templates[..span - len] == templates[len..span]
    };
    let mut lengths = ROUND_LINES;
    lengths.find(repeats).map(|len| &templates[..len])
}

/// The array that keeps the variables of one type.
#[derive(Default)]
struct Places {
    len: usize,
    free: Vec<usize>,
}

#[derive(Default)]
struct Rolled {
    arms: Interner<String>,
    arm_lines: usize,
    tape: Vec<u8>,
    arrays: BTreeMap<Storage, Places>,
    place_of: HashMap<Variable, usize>,
}

impl Rolled {
    fn new(lines: &[Line], pieces: &[Range<usize>]) -> Self {
        let mut last_read = HashMap::default();
        for (index, line) in lines.iter().enumerate() {
            for hole in &line.holes {
                if let Hole::Reads(variable) = hole {
                    last_read.insert(*variable, index);
                }
            }
        }
        let mut rolled = Self::default();
        for piece in pieces {
            let is_read_later = |v: &Variable| last_read.get(v).is_some_and(|&at| at >= piece.end);
            rolled.add(&lines[piece.clone()], is_read_later);
        }
        rolled
    }

    /// A piece reads all that it takes before it keeps anything, so it may reuse those places.
    fn add(&mut self, lines: &[Line], is_read_later: impl Fn(&Variable) -> bool) {
        let mut arm = String::new();
        let mut entries: Vec<u8> = Vec::new();
        let mut locals: Vec<Variable> = Vec::new();
        for line in lines {
            for &hole in &line.holes {
                match hole {
                    Hole::Reads(variable) if !locals.contains(&variable) => {
                        let array = variable.ty as usize;
                        put!(arm, "let __t{} = __a{array}[__tape.index()];", locals.len());
                        entries.extend(index_bytes(self.place_of[&variable]));
                        locals.push(variable);
                    }
                    Hole::Defines(variable) => locals.push(variable),
                    _ => {}
                }
            }
            line.write(&mut arm, |arm, hole| match hole {
                Hole::Defines(variable) | Hole::Reads(variable) => {
                    let local = locals.iter().position(|&known| known == variable);
                    put!(*arm, "__t{}", local.expect("it was listed above"));
                }
                Hole::Literal(literal) => {
                    arm.push_str("__tape.literal()");
                    entries.extend(literal.to_le_bytes());
                }
            });
        }
        for variable in locals.iter().filter(|&variable| !is_read_later(variable)) {
            if let Some(place) = self.place_of.remove(variable) {
                self.places(variable.ty).free.push(place);
            }
        }
        for (local, variable) in locals.iter().enumerate() {
            if is_read_later(variable) && !self.place_of.contains_key(variable) {
                let place = self.places(variable.ty).take();
                self.place_of.insert(*variable, place);
                put!(
                    arm,
                    "__a{}[__tape.index()] = __t{local};",
                    variable.ty as usize
                );
                entries.extend(index_bytes(place));
            }
        }

        let known_arms = self.arms.len();
        let number = self.arms.number(arm);
        if number == known_arms {
            self.arm_lines += lines.len();
        }
        self.tape.extend(index_bytes(number));
        self.tape.extend(entries);
    }

    fn places(&mut self, ty: Storage) -> &mut Places {
        self.arrays.entry(ty).or_default()
    }

    fn into_text(self) -> String {
        let mut text = String::new();
        for (&ty, places) in &self.arrays {
            let blank = match ty {
                Storage::Register => "__s.splat_32(0)".to_owned(),
                Storage::Bool => "false".to_owned(),
                _ => format!("0_{}", ty.name()),
            };
            put!(
                text,
                "let mut __a{} = [{blank}; {}];",
                ty as usize,
                places.len
            );
        }
        let tape = Literal::byte_string(&self.tape);
        put!(text, "let mut __tape = __qk::Tape::new({tape});");
        text += "while !__tape.has_ended() { match __tape.index() {";
        for (number, arm) in self.arms.into_items().iter().enumerate() {
            put!(text, "{number} => {{ {arm} }}");
        }
        text + "_ => {} } }"
    }
}

impl Places {
    fn take(&mut self) -> usize {
        self.free.pop().unwrap_or_else(|| {
            self.len += 1;
            self.len - 1
        })
    }
}

fn index_bytes(index: usize) -> [u8; 4] {
    (index as u32).to_le_bytes()
}
