//! No input makes the macro panic or hang, and a long body is rolled up.

use proc_macro2::{Group, TokenStream, TokenTree};
use qkernel_random_specs::{Random, RandomSpec, seeds};

use super::tokens;
use crate::{expand, limits};

const WORDS: &str = "\
    a b v0 x Input Output Scale Param Quantized u8 i4 f16 f32 f64 u128 usize bool f8e8m0 fn let \
    mut const if else match for in return as while loop break self Self crate pub r#fn _ input \
    output types except round clamp simd wrap up MAX abs powi min exp len rev from iter 0 1 2 \
    127 128 65537 0.5 1e999 1u8 1f16 true 'a 'c' \"s\" b'x' \
    340282366920938463463374607431768211455 + - * / % & | ^ ! < > = += == && || << >> .. ..= . , \
    ; : :: -> => @ # ? () [] {} (a,b) [a;0] [a,b] (0..3) {return;} {return(a)} {a=b;}";

fn soup(random: &mut Random) -> TokenStream {
    (0..random.below(9))
        .map(|_| tokens(random.word(WORDS)))
        .collect()
}

/// Drops, repeats or replaces about one token in `rarity`.
fn mutated(stream: TokenStream, rarity: usize, random: &mut Random) -> TokenStream {
    let mutate = |token: TokenTree| match (random.below(4 * rarity), token) {
        (0, _) => TokenStream::new(),
        (1, token) => [token.clone(), token].into_iter().collect(),
        (2 | 3, _) => tokens(random.word(WORDS)),
        (_, TokenTree::Group(group)) => TokenTree::from(Group::new(
            group.delimiter(),
            mutated(group.stream(), rarity, random),
        ))
        .into(),
        (_, token) => token.into(),
    };
    stream.into_iter().map(mutate).collect()
}

/// Whether the spec compiles. Either way the macro must answer with items.
fn compiles(attribute: TokenStream, item: TokenStream) -> bool {
    let source = format!("#[qkernel({attribute})] {item}");
    let output = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| expand(attribute, item)));
    let text = output
        .unwrap_or_else(|_| panic!("the macro panics on {source}"))
        .to_string();
    assert!(
        text.contains("compile_error") || text.contains("Definition"),
        "no answer to {source}"
    );
    !text.contains("compile_error")
}

#[test]
fn random_tokens_never_panic() {
    let mut random = Random(1);
    let mut accepted = 0;
    for _ in 0..2000 {
        let [attribute, item, signature, body, statement] = [(); 5].map(|()| soup(&mut random));
        compiles(attribute.clone(), item);
        compiles(attribute, quote::quote!(fn k(#signature) -> u8 { 0 }));
        compiles(
            TokenStream::new(),
            quote::quote!(fn k(mut a: u8, b: f32) -> u8 { #statement; a }),
        );
        accepted += usize::from(compiles(
            TokenStream::new(),
            quote::quote!(fn k(a: u8, b: f32) -> u8 { #body }),
        ));
    }
    assert!(accepted > 4, "the bodies never get past the parser");
}

#[test]
fn mutated_specs_never_panic() {
    let seeds = seeds(0..2000);
    let mut accepted = 0;
    for seed in seeds.clone() {
        let spec = RandomSpec::new(seed);
        let random = &mut Random(seed);
        let attribute = mutated(tokens(&spec.attribute), 80, random);
        let rarity = spec.function.len() / 3;
        accepted += usize::from(compiles(
            attribute,
            mutated(tokens(&spec.function), rarity, random),
        ));
    }
    let specs = seeds.count();
    assert!(
        specs < 100 || (accepted > 0 && accepted < specs),
        "{accepted} of {specs} compile"
    );
}

fn expanded(attribute: &str, body: &str) -> String {
    let attribute = attribute.to_owned();
    let function = format!("fn k(x: f32, n: u8) -> f32 {{ {body} }}");
    // As much stack as `rustc` gives a macro.
    let thread = std::thread::Builder::new().stack_size(8 << 20);
    thread
        .spawn(move || expand(tokens(&attribute), tokens(&function)).to_string())
        .unwrap()
        .join()
        .unwrap()
}

#[test]
fn each_limit_gives_one_error() {
    let nested = |depth| format!("{}x{}", "(".repeat(depth), ")".repeat(depth));
    let calls: String = (0..40)
        .map(|i| format!("fn f{i}(x: f32) -> f32 {{ f{0}(x) + f{0}(x) }}", i + 1))
        .collect();
    let unrolled = "unrolled, the body is over the limit";
    let bodies = [
        (nested(limits::NESTING), "brackets nest more than"),
        (nested(1000), "brackets nest more than"),
        (
            "x + ".repeat(limits::DEPTH) + "x",
            "expressions nest more than",
        ),
        ("return ".repeat(2000) + "x", "too long or too deep"),
        ("|| ".repeat(1000) + "x", "too long or too deep"),
        (
            format!("x as {}u8{}", "A<".repeat(600), ">".repeat(600)),
            "too long or too deep",
        ),
        ("x + ".repeat(50_000) + "x", "too long or too deep"),
        ("-".repeat(50_000) + "x", "too long or too deep"),
        (
            "x".to_owned() + &".abs()".repeat(50_000),
            "too long or too deep",
        ),
        (
            "if n == 0 { x } else ".repeat(10_000) + "{ x }",
            "too long or too deep",
        ),
        (
            format!(
                "let mut y = x; for _ in 0..={} {{ y *= x; }} y",
                limits::OPERATIONS
            ),
            unrolled,
        ),
        ("for _ in 0..1000000000000 {} x".to_owned(), unrolled),
        (
            "for _ in 0..100000 { for _ in 0..100000 {} } x".to_owned(),
            unrolled,
        ),
        (
            "for _ in 0..100000 { let t = [0; 60000]; } x".to_owned(),
            unrolled,
        ),
        (
            "for _ in 0..100000 { x.powi(1000); } x".to_owned(),
            unrolled,
        ),
        (
            "let mut t = x; for _ in 0..60000 { t = [t]; } x".to_owned(),
            "arrays or expressions nest more than",
        ),
        (
            format!("{calls} fn f40(x: f32) -> f32 {{ x }} f0(x)"),
            unrolled,
        ),
        (
            format!("[x; {}][0]", limits::TABLE_ENTRIES + 1),
            "an array holds at most",
        ),
        (
            "const T: [[u8; 60000]; 60000] = [[0; 60000]; 60000]; x".to_owned(),
            "an array holds at most",
        ),
        (
            "let mut t = x; for _ in 0..90 { t = (t, t); } x".to_owned(),
            "an array holds at most",
        ),
    ];
    for (body, message) in bodies {
        let output = expanded("", &body);
        let start = &body[..body.len().min(80)];
        assert!(
            output.contains(message),
            "`{start}` gives {}",
            &output[..300]
        );
        assert_eq!(output.matches("compile_error").count(), 1, "for `{start}`");
        assert!(
            output.contains("fn k_with"),
            "`{start}` leaves callers without a stub"
        );
    }
}

#[test]
fn too_many_combinations_are_refused_before_they_are_listed() {
    let variables: String = (0..80)
        .map(|index| format!("T{index} = [u8, i8],"))
        .collect();
    assert!(
        expanded(&format!("types({variables})"), "x")
            .contains("combinations of dtypes and policies are over")
    );
}

#[test]
fn too_many_operations_in_all_are_refused() {
    let attribute = "round = [nearest_even, nearest_away, toward_zero, down, up], \
                     input = [u8, i8, u16, i16], output = [u8, i8, u16, i16]";
    let body = "let mut y = x as f32; for _ in 0..1000 { y *= x; } y";
    let function = format!("fn k(x: Input) -> Output {{ {body} }}");
    let output = expand(tokens(attribute), tokens(&function)).to_string();
    assert!(output.contains("together have over"));
    assert_eq!(output.matches("compile_error").count(), 1);
}

/// The statements that a body becomes.
fn statements(body: &str) -> usize {
    let output = expanded("", body);
    assert!(!output.contains("compile_error"), "{}", &output[..300]);
    output.matches("let __").count()
}

#[test]
fn a_long_body_has_no_more_statements_than_a_short_one() {
    let bodies: [fn(usize) -> String; 4] = [
        |n| format!("let mut y = x; for _ in 0..{n} {{ y = y * y + y; }} y"),
        |n| {
            format!(
                "let mut y = x; for i in 0..{n} {{ if y > i {{ y *= x; }} else {{ y -= n; }} }} y"
            )
        },
        |n| format!("let mut y = x; for i in 0..{n} {{ if y < i {{ return y; }} y *= y; }} y"),
        |n| {
            format!(
                "match n * 9 {{ {} _ => x }}",
                (0..n)
                    .map(|i| format!("{i} => x * {i},"))
                    .collect::<String>()
            )
        },
    ];
    for body in bodies {
        let [short, long] = [100, 900].map(|size| statements(&body(size)));
        assert!(long <= short.max(500), "{short} to {long} for {}", body(1));
    }
}
