//! Statements, branches, loops, items and arrays. Most bodies are compiled a second time, by `rustc`, as the oracle.

use qkernel_runtime::prelude::*;

case! {
    fn shadowing_and_compound_assignment(a: i8, b: u8) -> i32 {
        let a = a as i32;
        let mut y: i32 = { let a = a * 3; a + 1 };
        y += a;
        y *= b as i32;
        y -= 7;
        y /= 3;
        y <<= 2;
        y ^= a;
        y |= 64;
        y &= -3;
        y >>= 1;
        y %= 1000;
        y
    }
}

case! {
    fn branches_assign_only_where_taken(a: u8, b: u8) -> u8 {
        let (mut low, mut high, extra);
        (low, high) = (a, b);
        if a > b {
            (low, high) = (high, low);
            extra = 1;
        } else if a == b || b > 200 && a < 9 {
            low /= 2;
            extra = 2;
        } else {
            extra = 4;
        }
        (high - low) ^ extra
    }
}

case! {
    fn logic_short_circuits(p: bool, x: u8) -> u8 {
        let mut seen = 0;
        let both = p && { seen += 1; x > 9 };
        let either = !p || { seen += 2; x > 99 };
        seen + 4 * (both ^ either) as u8 + 8 * ((both & p) | !either) as u8
    }
}

case! {
    fn match_takes_the_first_arm(a: i8, b: i8) -> i8 {
        const SPECIAL: i8 = 42;
        match a {
            i8::MIN..=-100 => 1,
            -3 | 5 | 7..9 => b,
            SPECIAL => 2,
            n @ 0..=50 if n < b => n,
            100.. => 3,
            mut other => {
                other /= 2;
                other
            }
        }
    }
}

case! {
    fn match_arms_and_guards_assign(a: u8, b: u8) -> u8 {
        let mut y = b / 2;
        match a % 4 {
            0 => y += 1,
            1 if { y /= 2; b > 50 } => y = 7,
            2 => return 9,
            _ => {}
        }
        y
    }
}

case! {
    fn loops_unroll(x: u8) -> u32 {
        const BITS: u32 = 8;
        let mut y = 0;
        for bit in 0..BITS {
            y = y * 2 + ((x as u32 >> bit) & 1);
        }
        for i in (1..=5).rev().step_by(2) {
            for j in 0..i {
                y += (y & i) + j;
            }
        }
        y
    }
}

case! {
    fn a_constant_condition_guards_an_index(x: u8) -> u8 {
        const STEPS: [u8; 4] = [10, 50, 90, 200];
        for i in 0..STEPS.len() {
            if i > 0 && x < STEPS[i] {
                return STEPS[i - 1];
            }
        }
        x
    }
}

case! {
    fn nested_functions(x: f32) -> f32 {
        fn horner(x: f32) -> f32 {
            let mut sum = 0.0;
            for &coefficient in COEFFICIENTS.iter().rev() {
                sum = sum * x + coefficient;
            }
            sum
        }
        const COEFFICIENTS: [f32; 3] = [1.0, -0.3, 1.0 / 7.0];
        fn split(mut x: f32) -> (f32, f32) {
            if x < 0.0 {
                return (x, 1.0);
            }
            x *= 0.5;
            (x.floor(), horner(x))
        }
        let parts = split(x);
        horner(parts.0) - parts.1
    }
}

case! {
    fn tables(x: u8) -> f64 {
        const LEVELS: [f64; 3] = [0.1, -2.5, 1e300];
        const CODES: &[i16] = &[-300, 7, 0, 12345];
        const ODD: [bool; 2] = [false, true];
        if ODD[(x >> 7) as usize] { LEVELS[(x % 3) as usize] } else { CODES[x.min(3) as usize] as f64 }
    }
}

case! {
    fn tables_of_rows(row: u8, column: u8) -> u8 {
        const DITHER: [[u8; 2]; 3] = [[0, 8], [12, 4], [3, 11]];
        DITHER[(row % 3) as usize][(column & 1) as usize]
    }
}

const GAIN: f64 = 0.1;

mod tuning {
    pub const OFFSET: i8 = -5;
}

case! {
    fn outer_constants(x: u8) -> f64 { [GAIN as f64, 2.0][x & 1] * (x + tuning::OFFSET as i8) }
    == [GAIN, 2.0][usize::from(x & 1)] * (f64::from(x) + f64::from(tuning::OFFSET))
}
