//! Shares work with a rayon pool, without waiting for a busy one.
//!
//! A rayon scope ends only when each of its jobs has run, however long the workers are held up
//! elsewhere. So the jobs here are detached, and reach the call's work only through a [`Loan`],
//! which the caller ends before it returns. A job that starts later finds nothing to do.

use std::any::Any;
use std::boxed::Box;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

type Work<'a> = &'a (dyn Fn() + Sync);

/// The number of threads in the caller's pool, or else in the global one. It is 1 if that cannot
/// start.
pub(super) fn current_threads() -> usize {
    static GLOBAL_POOL_RUNS: OnceLock<bool> = OnceLock::new();

    let in_pool = rayon_core::current_thread_index().is_some();
    if in_pool || *GLOBAL_POOL_RUNS.get_or_init(start_global_pool) {
        rayon_core::current_num_threads()
    } else {
        1
    }
}

/// Whether the global pool runs. Rayon would start it on first use too, but panic on failure.
fn start_global_pool() -> bool {
    // Where there are no threads at all, only rayon's own start falls back on the caller.
    if !cfg!(target_family = "wasm") {
        let started = ThreadPoolBuilder::new().build_global();
        // An error without a source says only that this was not the first attempt.
        if started.is_err_and(|error| error.source().is_some()) {
            return false;
        }
    }
    // If the program's own attempt failed, rayon tells so only by a panic.
    catch_unwind(rayon_core::current_num_threads).is_ok()
}

/// Calls `work` on this thread, and on each of `workers - 1` others that is free before that call
/// ends. `None` is the current pool, which must be running.
pub(super) fn share(pool: Option<&ThreadPool>, workers: usize, work: Work<'_>) {
    // SAFETY: only the lifetime changes. Jobs use the reference only under the loan's read lock,
    // and `Lender` removes it under the write lock before this function returns or unwinds.
    let lent = unsafe { core::mem::transmute::<Work<'_>, Work<'static>>(work) };
    let loan = Arc::new(Loan {
        work: RwLock::new(Some(lent)),
        panic: Mutex::new(None),
    });
    let lender = Lender(&loan);
    for _ in 1..workers {
        let loan = Arc::clone(&loan);
        let job = move || loan.help();
        match pool {
            Some(pool) => pool.spawn(job),
            None => rayon_core::spawn(job),
        }
    }
    work();
    drop(lender);

    let panic = loan.panic.lock().ok().and_then(|mut panic| panic.take());
    if let Some(panic) = panic {
        resume_unwind(panic);
    }
}

/// What a call shares with its jobs, which may outlive it.
struct Loan {
    /// `None` once the call is over. A job holds the read lock for as long as it works.
    work: RwLock<Option<Work<'static>>>,
    /// A job's panic, for the caller to resume. In a detached job it would abort the process.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Loan {
    fn help(&self) {
        // Only the end of the loan takes the write lock, so there is nothing to wait for.
        let Ok(lent) = self.work.try_read() else {
            return;
        };
        if let Some(work) = *lent
            && let Err(panic) = catch_unwind(AssertUnwindSafe(work))
        {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
        }
    }
}

/// Ends the loan when dropped, waiting only for the jobs that are at work.
struct Lender<'a>(&'a Loan);

impl Drop for Lender<'_> {
    fn drop(&mut self) {
        *self.0.work.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

#[cfg(all(test, not(target_family = "wasm")))]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    use std::sync::mpsc::channel;
    use std::time::Duration;

    use super::*;

    fn pool(threads: usize) -> ThreadPool {
        let builder = ThreadPoolBuilder::new().num_threads(threads);
        builder.build().unwrap()
    }

    #[test]
    fn a_blocked_pool_is_not_awaited_and_never_sees_the_work() {
        let pool = pool(1);
        let (release, released) = channel();
        // The timeout only turns a deadlock into a failure.
        pool.spawn_fifo(move || released.recv_timeout(Duration::from_secs(60)).unwrap());
        let calls = AtomicUsize::new(0);
        share(Some(&pool), 4, &|| _ = calls.fetch_add(1, Relaxed));
        release.send(()).unwrap();
        // This job is behind the late ones in the queue.
        pool.install(|| ());
        assert_eq!(calls.into_inner(), 1);
    }

    #[test]
    fn jobs_that_have_begun_are_awaited() {
        let pool = pool(2);
        let all_begun = Barrier::new(3);
        let ended = AtomicUsize::new(0);
        share(Some(&pool), 3, &|| {
            all_begun.wait();
            if pool.current_thread_index().is_some() {
                std::thread::sleep(Duration::from_millis(20));
            }
            ended.fetch_add(1, Relaxed);
        });
        assert_eq!(ended.into_inner(), 3);
    }

    #[test]
    fn a_job_that_panics_does_so_on_the_caller() {
        let pool = pool(1);
        let both_begun = Barrier::new(2);
        let work = || {
            both_begun.wait();
            assert!(pool.current_thread_index().is_none(), "in the job");
        };
        let result = catch_unwind(AssertUnwindSafe(|| share(Some(&pool), 2, &work)));
        assert_eq!(result.unwrap_err().downcast_ref(), Some(&"in the job"));
    }

    /// The global pool starts once in a process, so the test runs again in one of its own, where
    /// no thread can have the stack that it asks for.
    #[test]
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    fn a_global_pool_that_cannot_start_leaves_one_thread() {
        const STACK: &str = "1000000000000000000";
        if std::env::var("RUST_MIN_STACK").is_ok_and(|size| size == STACK) {
            assert_eq!([current_threads(), current_threads()], [1, 1]);
            return;
        }
        let child = std::process::Command::new(std::env::current_exe().unwrap())
            .args([
                "a_global_pool_that_cannot_start",
                "--test-threads=1",
                "--nocapture",
            ])
            .envs([("RUST_MIN_STACK", STACK), ("RAYON_NUM_THREADS", "4")])
            .output()
            .unwrap();
        let printed = std::string::String::from_utf8_lossy(&child.stdout);
        assert!(printed.contains(" 1 passed"), "{child:?}");
        assert!(child.stderr.is_empty(), "{child:?}");
    }
}
