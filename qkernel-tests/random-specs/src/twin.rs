//! Functions that are both a spec and plain Rust, with one meaning, so that `rustc` is their
//! oracle.
//!
//! They stress what the lowering does for itself: scopes, the order of side effects, patterns and
//! the types of literals. All code works on one state, `(n, s, d, t)`, which is also the signature.
//! `$` and a letter is a hole:
//!
//! | Letter | Filled with |
//! |---|---|
//! | `S` | a statement |
//! | `i`, `u` | an `i64` of magnitude below 1009, so that nothing overflows; an index of `t` |
//! | `x`, `y`, `p` | an `f32`, an `f64`, a `bool` |
//! | `j`, `w` | an `i64` and an `f32` that assign nothing, for closures |
//! | `k`, `e` | a small integer literal; an unsuffixed float literal |
//! | `F`, `A` | a float type, the same all through the form; the variable of that type |

use super::Random;

const SIGNATURE: &str = "(mut n: i64, mut s: f32, mut d: f64, mut t: [i64; 3]) -> \
                         (i64, f32, f64, [i64; 3])";

/// Few of these are the same number in `f32` and `f64`.
const LITERALS: &str = "0.1 0.3 0.7 1.1 2.5 1e-3 16777217.0 33554435.0 123456.789";

const STATEMENTS: &[&str] = &[
    "n = $i;",
    "s = $x;",
    "d = $y;",
    "n += $i; n %= 1009;",
    "t[$k % 3] = $i;",
    "t[{ $S 1 }] -= $i; t[1] %= 1009;",
    "(n, t[0]) = ($i, n);",
    "[t[2], _, n] = [n, $i, t[2]];",
    "if $p { $S } else if $p { $S } else { $S }",
    "if $p { $S return (n, s, d, t); }",
    "for i in (0..2).rev() { $S n = (n * 3 + i) % 1009; }",
    "for (i, v) in t.into_iter().enumerate() { if i > 0 { t[i - 1] = (v + $j) % 1009; } }",
    "match $i & 3 { 0 => { $S } 1 | 2 if $p => { $S } _ if $p => {} _ => { $S } }",
    "match $i & 7 { 0..=4 | 3..=5 if { n = (n + 1) % 1009; $p } => { $S } _ => {} }",
    "match ($i & 1, $i & 3) { (0, v) | (v, 0) if { n = (n + v) % 1009; $p } => { $S } _ => {} }",
    "{ let n = $i; let t = [n; 3]; s += t[1] as f32; }",
    "{ let late: $F; if $p { late = $e; } else { late = $e; } d += late as f64; }",
    "{ let (v, w): ($F, i64); (v, w) = ($e, $i); n = (v as i64 + w) % 1009; }",
    "{ let late; match $i & 1 { 0 => late = $e, _ => late = $A } d -= late as f64; }",
    "{ let c = $e; d += c as f64; n = c as i64 % 1009; $S $A *= c; }",
    "{ let c = $e; let b = c * $e; $A += c; d = b as f64; }",
    "{ let c = $e + $e; n = (c * 3.0 > 1.2) as i64 + c as i64 % 1009 / 2; if $A < c { $S } }",
    "{ let mut c = $e; d += f64::from(c); c = $A; s += c as f32; }",
    "{ let mut c = $A; s += c as f32; c = $e; n = c as i64 % 1009; d += c as f64; }",
    "{ let c = [$e, $A, $e]; d += c[$u] as f64 + c[0] as f64; }",
    "{ let c = ($e, $e); d += c.0 as f64 + c.1 as f64; s *= c.0; d *= c.1; }",
    "{ fn same(v: $F) -> $F { v } let c = $e; d += c as f64; $A += same(c); }",
    "{ let wide = |v| v as f64; d = wide($e); d += wide($A); }",
    "{ let hidden = $i; { n = hidden; const hidden: i64 = $k; } t[1] = hidden; }",
    "{ let f = |v: i64| -v; { n = f($k); fn f(v: i64) -> i64 { v + 1 } } t[2] = f(n); }",
    "{ fn f$G { $S (n, s, d, t) } (n, s, d, t) = f($i, s, d, t); }",
    "{ let k = $i; let f = move |v: i64| (v + k + n) % 1009; $S t = t.map(f); }",
    "t = core::array::from_fn(|i| if i < 2 { t[i + 1] } else { $j });",
    "{ let mut all = core::array::from_fn(|i| t[2 - i]); all[0] = $i; t = all; }",
    "#[cfg_attr(all(), allow(unused))] let _ = $i;",
];

const INTEGERS: &[&str] = &[
    "($i + $i) % 1009",
    "($i * $i - $k) % 1009",
    "$i / ($k + 1)",
    "$i.rem_euclid($k + 1) - $i.div_euclid(-2 - $k) / 2",
    "($i & 255).count_ones() as i64",
    "$i.pow(3) % 1009",
    "$x as i64 % 1009",
    "t[$u]",
    "t.iter().sum::<i64>() % 1009",
    "if $p { $i } else { $i }",
    "match $i { ..0 => $i, v @ (1 | 2) if $p => v, 0..=99 if $p => $k, other => other }",
    "match t { [0, ..] => $k, [_, v, -999..=-1] | [v, 1..=9, _] => v, [.., last] => last }",
    "{ const _PAD: i64 = 1; match $i & 1 { _PAD => $i, _ => $k } }",
    "(|v: i64| { if v > 5 { return $j; } v })($j)",
];

const SINGLES: &[&str] = &[
    "$x * $e + $x",
    "$x / $x",
    "$x.fract() - $x.floor()",
    "$x.rem_euclid($e)",
    "$i as f32",
    "$y as f32",
    "if $p { $e } else { $x }",
    "[$w, $w, $e].iter().sum::<f32>()",
    "t.map(|v| v as f32 * $w)[1]",
];

const DOUBLES: &[&str] = &[
    "$y * $e - $y",
    "$x as f64",
    "$y.div_euclid($e)",
    "match $p { true => $e, false => $y }",
];

const CONDITIONS: &[&str] = &[
    "$i < $i",
    "$i & 1 == 0",
    "$x > $e",
    "$y.is_finite()",
    "$p && $p",
    "$p || $p",
    "!$p",
    "$p ^ $p",
];

/// A function that takes and gives `(i64, f32, f64, [i64; 3])`.
pub fn twin(seed: u64, name: &str) -> String {
    let mut writer = Writer(Random(seed));
    let statements: String = (0..3)
        .map(|_| format!("    {}\n", writer.fill('S', 3, false, 0)))
        .collect();
    let start = "n %= 1009; t = t.map(|v| v % 1009);";
    format!("fn {name}{SIGNATURE} {{\n    {start}\n{statements}    (n, s, d, t)\n}}")
}

struct Writer(Random);

impl Writer {
    fn expand(&mut self, form: &str, depth: usize, is_pure: bool) -> String {
        let float = self.0.below(2);
        let mut pieces = form.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let hole = piece.chars().next().expect("a letter follows each `$`");
            text += &self.fill(hole, depth, is_pure, float);
            text += &piece[1..];
        }
        text
    }

    /// `float` says which type the form's `F` and `A` stand for.
    fn fill(&mut self, hole: char, depth: usize, is_pure: bool, float: usize) -> String {
        let (forms, leaves): (_, &[&str]) = match hole {
            'k' => return self.0.below(6).to_string(),
            'e' => return self.0.word(LITERALS).to_owned(),
            'F' => return ["f32", "f64"][float].to_owned(),
            'A' => return ["s", "d"][float].to_owned(),
            'G' => return SIGNATURE.to_owned(),
            'u' => return self.expand("$i.rem_euclid(3) as usize", depth, is_pure),
            'j' => return self.fill('i', depth, true, float),
            'w' => return self.fill('x', depth, true, float),
            'S' => (
                STATEMENTS,
                &["n = (n + 7) % 1009;", "t[0] = n;", "s *= 0.5;"],
            ),
            'i' => (INTEGERS, &["n", "n", "t[0]", "t[1]", "t[2]", "$k_i64"]),
            'x' => (SINGLES, &["s"]),
            'y' => (DOUBLES, &["d"]),
            'p' => (CONDITIONS, &["n > 9", "t[1] & 1 == 0", "s < 1.0", "true"]),
            _ => unreachable!("no form has the hole `{hole}`"),
        };
        let is_statement = hole == 'S';
        let is_leaf = depth == 0 || (!is_statement && self.0.one_in(2));
        let form = self.0.pick(if is_leaf { leaves } else { forms });
        let inner = depth.saturating_sub(1);
        let text = self.expand(form, inner, is_pure);
        if is_statement {
            text
        } else if !is_pure && depth > 0 && self.0.one_in(4) {
            format!("({{ {} ({text}) }})", self.fill('S', inner, false, float))
        } else {
            format!("({text})")
        }
    }
}
