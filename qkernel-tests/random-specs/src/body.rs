//! Fills the forms' holes, keeping track of enough to stay within the language's rules.

use super::forms::{self, Growth};
use super::{FLOATS, INTEGERS, Random};

/// Magnitudes stay within this many bits, so that every value fits `i128`.
pub const MOST_BITS: u32 = 125;

const METHODS: &str = "floor ceil trunc round round_ties_even floor ceil trunc round \
                       round_ties_even fract recip sqrt sqrt exp ln sin cos rsqrt tanh sigmoid \
                       erf exp2 log2 log10 exp_m1 ln_1p atan";
const FLOAT_LITERALS: &str = "0.0 0.0 (-0.0) 1.0 (-1.0) 0.5 2.0 0.25 6.0 0.1 0.1_f64 (-2.5) 3.0 \
                              127.0 (-128.0) 255.0 255.5 32767.0 65536.0 1e-3 1e-40 3e9 (-3e9) \
                              2147483648.0 1e19 1e38 f32::MAX f16::MIN f32::INFINITY f32::NAN";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Bool,
    /// With a magnitude of at most 2 to this power.
    Integer(u32),
    Float,
}

impl Kind {
    pub fn of(dtype: &str) -> Self {
        match dtype
            .strip_prefix(['u', 'i'])
            .and_then(|bits| bits.parse().ok())
        {
            Some(bits) => Self::Integer(bits),
            None if dtype == "bool" => Self::Bool,
            None => Self::Float,
        }
    }

    fn is_like(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }
}

const ANY_INTEGER: Kind = Kind::Integer(0);

#[derive(Clone)]
pub struct Term {
    pub text: String,
    pub kind: Kind,
}

pub struct Body {
    pub random: Random,
    pub variables: Vec<Term>,
}

impl Body {
    pub fn statements(mut self) -> String {
        let mut text = String::new();
        let count = self.random.pick(&[0, 1, 1, 1, 1, 2, 2, 3]);
        for index in 0..count {
            let kind = self.any_kind();
            let depth = self.random.pick(&[1, 1, 2, 2, 3]);
            let term = self.term(kind, depth);
            text += &format!("    let v{index} = {};\n", term.text);
            if index + 1 < count && self.random.one_in(6) {
                text += &format!(
                    "    if {} {{ return v{index}; }}\n",
                    self.term(Kind::Bool, 1).text
                );
            }
            self.variables.push(Term {
                text: format!("v{index}"),
                kind: term.kind,
            });
        }
        text + &format!("    {}\n", self.variables[self.variables.len() - 1].text)
    }

    /// Mostly the kind of a variable.
    pub fn any_kind(&mut self) -> Kind {
        let known = self.random.pick(&self.variables).kind;
        if self.random.one_in(3) {
            self.random
                .pick(&[Kind::Bool, ANY_INTEGER, Kind::Float, Kind::Float])
        } else {
            known
        }
    }

    pub fn term(&mut self, kind: Kind, depth: usize) -> Term {
        if depth == 0 {
            return self.leaf(kind);
        }
        let (growth, form) = match kind {
            Kind::Bool => (Growth::Fixed(0), self.random.pick(forms::CONDITION)),
            Kind::Float => (Growth::Fixed(0), self.random.pick(forms::FLOAT)),
            Kind::Integer(_) => {
                let all = forms::INTEGER
                    .iter()
                    .flat_map(|&(growth, forms)| forms.iter().map(move |&f| (growth, f)));
                self.random.pick(&all.collect::<Vec<_>>())
            }
        };
        let mut pieces = form.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        let mut sizes = vec![1];
        let mut filled = std::collections::HashMap::new();
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            let term = filled.entry(hole).or_insert_with(|| self.fill(hole, depth));
            sizes.extend(if let Kind::Integer(bits) = term.kind {
                Some(bits)
            } else {
                None
            });
            text = text + &term.text + rest;
        }
        let bits = match growth {
            // Forms have small literals of their own.
            Growth::Widest(more) => sizes.into_iter().fold(4, u32::max) + more,
            Growth::Total(more) => sizes.into_iter().sum::<u32>().max(15) + more,
            Growth::Fixed(bits) => bits,
        };
        match kind {
            Kind::Integer(_) if bits > MOST_BITS => self.leaf(kind),
            Kind::Integer(_) => Term {
                text: format!("({text})"),
                kind: Kind::Integer(bits),
            },
            _ => Term {
                text: format!("({text})"),
                kind,
            },
        }
    }

    fn fill(&mut self, hole: &str, depth: usize) -> Term {
        let depth = if self.random.one_in(3) { 0 } else { depth - 1 };
        let text = match hole {
            "a" | "b" | "c" => return self.term(ANY_INTEGER, depth),
            "x" | "y" | "z" => return self.term(Kind::Float, depth),
            "p" | "q" => return self.term(Kind::Bool, depth),
            "n" | "m" => {
                let kind = self.any_kind();
                return self.term(kind, depth);
            }
            "k" | "l" => return self.integer_literal(64),
            "T" | "U" => return self.table(hole == "U", depth),
            "e" | "f" => self.random.word(FLOAT_LITERALS),
            "s" => self
                .random
                .word("0 1 1 2 3 4 7 8 8 9 14 15 16 16 17 24 31 32 33 40"),
            "o" => self.random.word("< < <= > > >= == !="),
            "I" => self.random.word(INTEGERS),
            "F" => self.random.word(FLOATS),
            "M" => self.random.word(METHODS),
            _ => unreachable!("no form has the hole `{hole}`"),
        };
        Term {
            text: text.to_owned(),
            kind: Kind::Float,
        }
    }

    /// A variable, converted if none has the kind.
    fn leaf(&mut self, kind: Kind) -> Term {
        let mut fitting: Vec<Term> = self
            .variables
            .iter()
            .filter(|term| term.kind.is_like(kind))
            .cloned()
            .collect();
        // The latest is the likeliest, so that earlier statements matter.
        fitting.extend(
            fitting
                .last()
                .filter(|term| term.text.starts_with('v'))
                .cloned(),
        );
        if !fitting.is_empty() {
            return self.random.pick(&fitting);
        }
        let name = self.random.pick(&self.variables).text;
        let dtype = match kind {
            Kind::Bool => {
                return Term {
                    text: format!("({name} > {})", self.random.word("0 1 3 100")),
                    kind,
                };
            }
            Kind::Integer(_) => self.random.word(INTEGERS),
            Kind::Float => self.random.word("f32 f32 f32 f64"),
        };
        Term {
            text: format!("({name} as {dtype})"),
            kind: Kind::of(dtype),
        }
    }

    fn integer_literal(&mut self, most_bits: u32) -> Term {
        let bits = self
            .random
            .pick(&[2, 3, 4, 7, 7, 8, 8, 8, 10, 15, 16, 24, 31, 32, 53, 63, 64])
            .min(most_bits);
        let magnitude = match self.random.below(4) {
            0 => (1_u128 << bits) - 1,
            1 => 1 << self.random.below(bits as usize + 1),
            _ => u128::from(self.random.bits() >> (64 - bits)),
        };
        let text = if self.random.one_in(4) {
            format!("(-{magnitude})")
        } else {
            format!("({magnitude})")
        };
        Term {
            text,
            kind: Kind::Integer(bits),
        }
    }

    fn table(&mut self, floats: bool, depth: usize) -> Term {
        let len = self.random.pick(&[2, 4, 5, 16, 16, 17, 64, 256, 300]);
        let bits = self.random.pick(&[6, 8, 16, 31, 64]);
        let unsigned = self.random.one_in(2);
        let entry = |_| match floats {
            true => format!("{:?}", (self.random.below(4000) as f32 - 2000.0) / 300.0),
            false => self
                .integer_literal(bits)
                .text
                .replace(if unsigned { '-' } else { ' ' }, ""),
        };
        let entries = (0..len).map(entry).collect::<Vec<_>>().join(", ");
        let index = self.term(ANY_INTEGER, depth).text;
        let last = len - 1;
        let index = self.random.pick(&[
            format!("{index} & {last}"),
            format!("{index}.clamp(0, {last})"),
            format!("{index}.abs() % {len}"),
        ]);
        let ty = if floats {
            self.random.word("f32 f32 f64")
        } else {
            "i128"
        };
        let text = format!("{{ const TABLE: [{ty}; {len}] = [{entries}]; TABLE[{index}] }}");
        Term {
            text: format!("({text})"),
            kind: if floats {
                Kind::Float
            } else {
                Kind::Integer(bits)
            },
        }
    }
}
