//! The shapes of expressions, with a bias towards those that the optimiser looks for.
//!
//! `$` and a letter is a hole, and holes with the same letter get the same text:
//!
//! | Letters | Filled with |
//! |---|---|
//! | `a b c` | an integer expression |
//! | `x y z` | a float expression |
//! | `n m` | any expression |
//! | `p q` | a condition |
//! | `k l` | an integer literal |
//! | `e f` | a float literal |
//! | `s` | a shift count of at most 40 |
//! | `o` | a comparison operator |
//! | `I`, `F` | an integer or a float type |
//! | `M` | a float method without arguments |
//! | `T`, `U` | an array of integers or floats, and a bounded index into it |

/// A bound on the bits of an integer's magnitude, given those of the integers in its holes.
#[derive(Clone, Copy)]
pub enum Growth {
    /// This many more than the widest.
    Widest(u32),
    /// This many more than all together.
    Total(u32),
    Fixed(u32),
}

use Growth::{Fixed, Total, Widest};

pub const INTEGER: &[(Growth, &[&str])] = &[
    (
        Widest(1),
        &[
            "$a + $b",
            "$a + $b",
            "$a - $b",
            "$a - $b",
            "$a + $k",
            "$k - $a",
            "-$a",
            "$a & $b",
            "$a | $b",
            "$a ^ $b",
            "$a & $k",
            "$a | $k",
            "$k ^ $a",
            "$a + $p",
            "$a >> $s",
            "$a >> ($b & 7)",
            "$a >> $b.clamp(0, 127)",
            "$a >> ($b & 63)",
            // Adding 0 lets the quotient become a float.
            "$a / $b + 0",
            "$a / $k + 0",
            "$a / $k + 0",
            "$k / $a + 0",
            "$a % $b",
            "$a % $k",
            "$a.div_round($b)",
            "$a.div_round($k)",
            "$a.div_round($k)",
            "$a.div_euclid($b)",
            "$a.div_euclid($k)",
            "$a.rem_euclid($b)",
            "$a.rem_euclid($k)",
            "$a.div_ceil($k)",
            "$a.abs()",
            "($a - $b).abs()",
            "$a.abs_diff($b)",
            "$a.signum()",
            "$a.min($b)",
            "$a.max($b)",
            "$a.min($k)",
            "$a.max($k)",
            "$a.clamp($k, $l)",
            "$a.clamp($b, $c)",
            "($a + $b).clamp($k.min($l), $k.max($l))",
            "($a - $b).max(0)",
            "if $p { $a } else { $b }",
            "if $p { $a } else { 0 }",
            "if $p { 0 } else if $q { $a } else { $k }",
            "if $a $o $b { $a } else { $b }",
            "if $a $o $k { $k } else { $a }",
            "match $a { 0 => $b, 1 | 3..=9 => $k, ..0 => $c, other => other }",
            "match $a & 3 { 0 => $k, 1 if $p => $l, low @ 0..=2 => low, 3 => $b }",
            "{ let mut t = $a; if $p { t -= $b; } else if $q { t = $k; } t }",
            "{ fn pick(v: i128, w: i128) -> i128 { if v > w { return v - w; } w } pick($a, $b) }",
            "[$a, $b, $k][$c.clamp(0, 2)]",
            "match ($a, $b & 1) { (..0, 0) => $k, (v, 1) | (0, v) => v, _ => $c }",
            "{ let mut t = [$a, $b]; if $p { t[1] = $k; } t.map(|v| v >> 1)[$q] }",
            "$T",
            "$T",
        ],
    ),
    (
        Widest(10),
        &[
            "($a + $b + 1) >> 1",
            "($a + $b) >> 1",
            "($a + 128) >> 8",
            "$a << ($b & 7)",
            "{ let mut t = 0; for i in 0..3 { t += ($a >> i) * (i + 1); } t }",
            "{ let mut t = $a; match $b % 3 { 0 => t *= 3, 1 => { t = $k; } _ => {} } t }",
        ],
    ),
    (
        Widest(42),
        &[
            "($a + (1 << $s >> 1)) >> $s",
            "$a << $s",
            "$a << $b.clamp(0, 40)",
        ],
    ),
    (
        Total(2),
        &[
            "$a * $b",
            "$a * $b",
            "$a * $k",
            "$a * $k",
            "$a * $a + $a",
            "($a * $b) >> $s",
            "($a * $k) >> $s",
            "($a * $b + 16384) >> 15",
            "($a * $b).div_round(255)",
            "$a * $b + $c",
        ],
    ),
    (
        Fixed(64),
        &[
            "$n as $I",
            "$n as $I",
            "$x as $I",
            "$x.$M() as $I",
            "$F::to_bits($n)",
            "($x * 1.0).to_bits()",
            "($n as i16).pow(3)",
            "$x.clamp($e, $f) as $I",
        ],
    ),
    (
        Fixed(64),
        &[
            "($a as u64 * $b as u64) >> 64",
            "($a as i64 * $b as i64) as i64",
            "($n as u128) >> 64",
        ],
    ),
    (
        Fixed(64),
        &[
            "($a as i128).min($b as u128) as $I",
            "(($a as u64) << ($b & 63)) as $I",
        ],
    ),
    (
        Fixed(16),
        &[
            "$n as u8",
            "$n as i8",
            "$n as i16",
            "$n as u16",
            "$a + outer::BIAS as i16 & 4095",
        ],
    ),
    (
        Fixed(9),
        &[
            "$p + $q",
            "$a.abs().count_ones()",
            "($n as u8).count_ones()",
            "$a & outer::MASK as u8",
            "$a.clamp(0, 255)",
            "$a.clamp(-128, 127)",
        ],
    ),
];

pub const FLOAT: &[&str] = &[
    "$x + $n",
    "$x + $y",
    "$n - $x",
    "$x * $n",
    "$n * $e",
    "$n * $e + $f",
    "$x / $n",
    "$n / $e",
    "$e / $n",
    "-$x",
    "$x.abs()",
    "$n.$M()",
    "$n.$M()",
    "$n.$M()",
    "$x.min($n)",
    "$x.max($n)",
    "$x.min($e)",
    "$x.max($e)",
    "$x.max($e).min($f)",
    "$x.clamp($e, $f)",
    "$x.clamp($y, $z)",
    "$x.abs_diff($n)",
    "$x.signum()",
    "$x.copysign($n)",
    "$x.mul_add($n, $m)",
    "$x.div_round($n) % $e",
    "$n.powi(3) + $m.powi(-2)",
    "$x.rem_euclid($n) + $m.div_euclid($e)",
    "$n.powf($m)",
    "$n.atan2($m)",
    "$n.hypot($m)",
    "$F::from_bits($a)",
    "[$x, $n, $e].iter().sum()",
    "$n as $F",
    "$n as $F",
    "($a + $b) as f32",
    "($a - $b) * $x",
    "$n * outer::GAIN as f32",
    "$n * core::f32::consts::LN_2",
    "if $p { $x } else { $n }",
    "if $p { $x } else { 0.0 }",
    "if $x $o $y { $x } else { $y }",
    "if $x $o $e { $e } else { $x }",
    "if $x $o 0.0 { $x } else { 0.0 }",
    "if $x < 0.0 { $x * $y } else { $x }",
    "match $a { ..=-1 => $x, 0..4 => $e, _ => $n }",
    "{ let mut t = 0.0; for k in [$e, $f, 0.5] { t = t * $x + k; } t }",
    "{ fn soft(v: f32) -> f32 { v / (1.0 + v.abs()) } soft($n as f32) }",
    "$U",
    "$U * $x",
];

pub const CONDITION: &[&str] = &[
    "$a $o $b",
    "$a $o $b",
    "$a $o $k",
    "$a $o $k",
    "$x $o $n",
    "$n $o $e",
    "$a & $k != 0",
    "$n.is_nan()",
    "$n.is_finite() ^ $m.is_infinite()",
    "$n.is_sign_negative()",
    "$n as bool",
    "!$p",
    "$p && $q",
    "$p || $q",
    "$p ^ $q",
    "$p == $q",
    "if $p { $q } else { $a > 0 }",
];
