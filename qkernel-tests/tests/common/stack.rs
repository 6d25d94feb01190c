//! A thread with a small stack. The tests of the ops include this file too.

/// Runs `work` on no more stack than a call is promised to need.
pub fn on_a_small_stack(work: impl FnOnce() + Send) {
    if cfg!(target_family = "wasm") {
        return work();
    }
    let bytes = if cfg!(debug_assertions) {
        2 << 20
    } else {
        64 << 10
    };
    std::thread::scope(|scope| {
        let small = std::thread::Builder::new().stack_size(bytes);
        small.spawn_scoped(scope, work).unwrap();
    });
}
