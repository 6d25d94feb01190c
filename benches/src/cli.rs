//! What the command lines of the two programs share.

use std::process::ExitCode;
use std::str::FromStr;

/// Whether `name` fits `glob`, in which `*` stands for any text and `?` for one character.
fn fits(glob: &[u8], name: &[u8]) -> bool {
    match (glob, name) {
        ([b'*', rest @ ..], _) => (0..=name.len()).any(|skip| fits(rest, &name[skip..])),
        ([wanted, glob @ ..], [found, name @ ..]) => {
            (wanted == found || *wanted == b'?') && fits(glob, name)
        }
        _ => glob.is_empty() && name.is_empty(),
    }
}

/// The indices of the `names` that fit the globs, each once, in the order of the globs.
///
/// # Errors
/// If a glob fits no name.
pub fn select(globs: &[String], names: &[&str]) -> Result<Vec<usize>, String> {
    let mut chosen = Vec::new();
    for glob in globs {
        let mut found: Vec<_> = (0..names.len())
            .filter(|&at| fits(glob.as_bytes(), names[at].as_bytes()))
            .collect();
        if found.is_empty() {
            return Err(format!("nothing matches `{glob}`; --list prints the names"));
        }
        found.retain(|index| !chosen.contains(index));
        chosen.extend(found);
    }
    Ok(chosen)
}

/// Reads the value that follows `flag`.
///
/// # Errors
/// If it is missing, or is not what `accepts` tests for and `wanted` describes.
pub fn value<T: FromStr>(
    flag: &str,
    text: Option<String>,
    wanted: &str,
    accepts: fn(&T) -> bool,
) -> Result<T, String> {
    text.and_then(|text| text.parse().ok())
        .filter(accepts)
        .ok_or_else(|| format!("{flag} takes {wanted}"))
}

/// Reads the value of `--seconds`.
///
/// # Errors
/// If it is no length of time.
pub fn seconds(text: Option<String>) -> Result<f64, String> {
    value(
        "--seconds",
        text,
        "a number, at least 0",
        |seconds: &f64| (0.0..f64::INFINITY).contains(seconds),
    )
}

/// Prints an error, and gives the program's exit status.
pub fn exit(result: Result<(), String>) -> ExitCode {
    result
        .inspect_err(|message| eprintln!("error: {message}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_choose_each_name_once_and_must_match() {
        let choose =
            |globs: [&str; 2]| select(&globs.map(String::from), &["dq_u8", "q_u8", "q_i8"]);
        assert_eq!(choose(["q_?8", "*u8"]), Ok(vec![1, 2, 0]));
        assert!(choose(["*", "q_"]).unwrap_err().contains("`q_`"));
    }
}
