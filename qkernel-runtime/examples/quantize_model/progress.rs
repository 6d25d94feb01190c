//! One line of progress, shown only on a terminal.

use std::io::{IsTerminal, Write, stderr};

pub struct Progress {
    done: usize,
    total: usize,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        Self { done: 0, total }
    }

    /// Shows that `work` of the total begins, on the tensor `name`.
    pub fn start(&mut self, name: &str, work: usize) {
        let name: String = name.escape_debug().take(60).collect();
        show(&format!(
            "{:3.0}% {name}",
            100.0 * self.done as f64 / self.total as f64
        ));
        self.done += work;
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        show("");
    }
}

fn show(line: &str) {
    if stderr().is_terminal() {
        // Progress that cannot be shown is no reason to stop.
        let _ = write!(stderr(), "\r{line:66}\r");
    }
}
