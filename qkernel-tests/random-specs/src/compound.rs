//! Specs with arrays, tables, several results and reductions.

use super::body::{Body, Kind, MOST_BITS, Term};
use super::{Random, RandomSpec};

/// Arrays hold only dtypes of whole bytes.
const DTYPES: &str =
    "u8 u8 u8 i8 u16 i16 i32 u32 i64 bool f32 f32 f32 f64 f16 bf16 f8e4m3fn f8e8m0";
/// What a sum over the longest group adds to the bits of its terms.
const GROUP_BITS: u32 = 40;

pub fn spec(seed: u64, mut random: Random) -> RandomSpec {
    let has_groups = random.one_in(2);
    let mut keys = vec![
        format!("round = {}", random.word("nearest_even nearest_even up")),
        format!("clamp = {}", random.word("saturate saturate wrap 1..=100")),
    ];
    if has_groups && random.one_in(2) {
        keys.push(format!("group = {}", random.word("1 3 16 32 32 100 all")));
    }
    let mut body = Body {
        random,
        variables: Vec::new(),
    };
    let arguments = arguments(&mut body);

    let mut statements = String::new();
    let mut totals = Vec::new();
    let reductions = if has_groups {
        body.random.pick(&[1, 1, 2, 3])
    } else {
        0
    };
    for index in 0..reductions {
        let total = reduction(&mut body);
        totals.push(declare(
            &mut body,
            format!("g{index}"),
            total,
            &mut statements,
        ));
    }

    let mut types = Vec::new();
    let mut values = Vec::new();
    for index in 0..body.random.pick(&[1, 1, 1, 2, 2, 3]) {
        let (ty, value) = if has_groups && body.random.one_in(2) {
            reduced_result(&mut body.random, &totals)
        } else {
            result(&mut body)
        };
        statements += &format!("    let r{index} = {value};\n");
        types.push(ty);
        values.push(format!("r{index}"));
    }
    let [types, values] = [types, values].map(|parts| match &parts[..] {
        [only] => only.clone(),
        _ => format!("({})", parts.join(", ")),
    });
    RandomSpec {
        attribute: keys.join(", "),
        function: format!(
            "fn kernel{seed}({arguments}) -> {types} {{\n{statements}    {values}\n}}"
        ),
    }
}

/// The signature's arguments. What can be read of each becomes a variable of the body.
fn arguments(body: &mut Body) -> String {
    let mut arguments = Vec::new();
    for name in &["a", "b", "c"][..body.random.pick(&[1, 1, 2, 2, 3])] {
        let dtype = body.random.word(DTYPES);
        let choices = if arguments.is_empty() { 2 } else { 4 };
        let (ty, reads) = match body.random.below(choices) {
            0 => (dtype.to_owned(), vec![(*name).to_owned()]),
            1 => {
                let width = body.random.pick(&[1, 2, 2, 3, 3, 3, 4, 4, 5, 12]);
                let channels = (0..width).map(|channel| format!("{name}[{channel}]"));
                (format!("[{dtype}; {width}]"), channels.collect())
            }
            2 => (format!("Param<{dtype}>"), vec![(*name).to_owned()]),
            _ => {
                let len = body.random.pick(&[1, 3, 16, 17, 256, 256, 1000]);
                let index = body.term(Kind::Integer(0), 0).text;
                let indices = [format!("{index}.rem_euclid({len})"), (len - 1).to_string()];
                let entries = indices.map(|index| format!("{name}[{index}]"));
                (format!("Param<[{dtype}; {len}]>"), entries.to_vec())
            }
        };
        arguments.push(format!("{name}: {ty}"));
        let kind = Kind::of(dtype);
        let variables = reads.into_iter().map(|text| Term { text, kind });
        body.variables.extend(variables);
    }
    arguments.join(", ")
}

fn declare(body: &mut Body, name: String, value: Term, statements: &mut String) -> String {
    *statements += &format!("    let {name} = {};\n", value.text);
    body.variables.push(Term {
        text: name.clone(),
        kind: value.kind,
    });
    name
}

fn shallow_term(body: &mut Body) -> Term {
    let kind = body.any_kind();
    let depth = body.random.pick(&[0, 1, 1, 2]);
    body.term(kind, depth)
}

fn reduction(body: &mut Body) -> Term {
    let Term { text, kind } = shallow_term(body);
    let sum = match kind {
        Kind::Bool => Kind::Integer(GROUP_BITS),
        Kind::Integer(bits) => Kind::Integer(bits + GROUP_BITS),
        Kind::Float => Kind::Float,
    };
    let may_sum = !matches!(sum, Kind::Integer(bits) if bits > MOST_BITS);
    let side = body.random.word("min max");
    let position = Kind::Integer(GROUP_BITS);
    let (text, kind) = match body.random.below(9) {
        0..=2 if may_sum => (format!("{text}.reduce_sum()"), sum),
        3 if may_sum => (format!("{text}.reduce_mean()"), Kind::Float),
        4 => (format!("{text}.arg{side}()"), position),
        5 => {
            let key = shallow_term(body).text;
            (format!("{text}.reduce_{side}_by_key({key})"), kind)
        }
        6 => {
            let half = "2 * group_index() < group_len()";
            let masked = format!("(if {half} {{ {text} }} else {{ false }})");
            (format!("{masked}.reduce_{side}()"), kind)
        }
        _ => (format!("{text}.reduce_{side}()"), kind),
    };
    Term { text, kind }
}

/// A result's type and value.
fn result(body: &mut Body) -> (String, String) {
    let dtype = body.random.word(DTYPES);
    let mut value = shallow_term(body).text;
    let width = body.random.pick(&[1, 2, 3, 3, 4, 6]);
    let array = format!("[{dtype}; {width}]");
    match body.random.below(6) {
        0 | 1 => (dtype.to_owned(), value),
        2 => ("Quantized<i8>".to_owned(), value),
        3 => (array, format!("core::array::from_fn(|i| {value} + i)")),
        _ => {
            for _ in 1..width {
                value += &format!(", {}", body.random.pick(&body.variables).text);
            }
            (array, format!("[{value}]"))
        }
    }
}

fn reduced_result(random: &mut Random, totals: &[String]) -> (String, String) {
    let dtype = random.word(DTYPES);
    if random.one_in(3) {
        let ty = format!("Reduced<[{dtype}; {}]>", totals.len());
        return (ty, format!("[{}]", totals.join(", ")));
    }
    let total = random.pick(totals);
    let value = random.pick(&[total.clone(), format!("{total} * 0.5 + 1.0")]);
    (format!("Reduced<{dtype}>"), value)
}
