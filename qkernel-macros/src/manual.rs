//! Turns the manual's pages into the documentation of modules.

use std::path::Path;
use std::{env, fs};

pub fn page(name: &str) -> String {
    let package = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let path = Path::new(&package).join(format!("docs/{name}.md"));
    match fs::read_to_string(path) {
        Ok(text) => for_rustdoc(&text),
        // A checkout without symbolic links must not stop a user's `cargo doc`.
        Err(_) => format!("See `docs/{name}.md` in the repository."),
    }
}

/// Points links between pages at their modules. Rustdoc serves no other files, so images go, and
/// links to those files become text.
fn for_rustdoc(page: &str) -> String {
    let mut text = String::new();
    let mut rest = page;
    while let Some((before, label, target, after)) = first_link(rest) {
        let (file, heading) = target.split_at(target.find('#').unwrap_or(target.len()));
        let module = file.strip_suffix(".md").filter(|name| !name.contains('/'));
        text += &match (before.strip_suffix('!'), module) {
            (Some(before_image), _) => before_image.to_owned(),
            (_, Some(module)) => format!("{before}[{label}](../{module}/index.html{heading})"),
            _ if file.is_empty() => format!("{before}[{label}]({heading})"),
            _ => format!("{before}{label}"),
        };
        rest = after;
    }
    text + rest
}

/// What comes before the first link, its label, its target, and what follows.
fn first_link(text: &str) -> Option<(&str, &str, &str, &str)> {
    let (head, tail) = text.split_once("](")?;
    let (before, label) = head.rsplit_once('[')?;
    let (target, after) = tail.split_once(')')?;
    Some((before, label, target, after))
}

#[test]
fn links_lead_to_modules_or_become_text() {
    let page = "[a](ops.md#copy), [b](#here), [c](../benches/README.md) ![chart](chart.svg).";
    let expected = "[a](../ops/index.html#copy), [b](#here), c .";
    assert_eq!(for_rustdoc(page), expected);
}
