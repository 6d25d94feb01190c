//! Where a call's work runs.

#[cfg(feature = "rayon")]
mod pool;

use core::fmt;
use core::sync::atomic::{AtomicUsize, Ordering};

/// Less work than this, in nanoseconds, stays on the calling thread. Waking and joining others
/// takes up to 35 µs.
const PARALLEL_FROM_NS: f32 = 200_000.0;
/// The least work worth a thread, or a piece, of its own.
const PIECE_NS: f32 = 50_000.0;
/// Several pieces per thread let the quick ones make up for one that starts late.
const PIECES_PER_THREAD: usize = 8;

/// The threads that a call may use.
///
/// The calling thread always takes part. It does not wait for a busy rayon pool: it does the work
/// that no other thread has begun.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub enum Threads<'a> {
    /// The calling thread alone.
    #[default]
    Caller,
    /// The rayon pool that the caller is in, or else the global one. If that cannot start its
    /// threads, the calling thread alone.
    #[cfg(feature = "rayon")]
    Rayon,
    /// The given rayon pool.
    #[cfg(feature = "rayon")]
    Pool(&'a rayon_core::ThreadPool),
    /// The caller's own threads.
    Executor(&'a dyn Executor),
}

/// A thread pool of the caller's own.
///
/// ```
/// use qkernel_runtime::{Executor, Options, Threads};
///
/// struct Scoped(usize);
///
/// impl Executor for Scoped {
///     fn threads(&self) -> usize {
///         self.0
///     }
///
///     fn run(&self, workers: usize, work: &(dyn Fn() + Sync)) {
///         std::thread::scope(|scope| {
///             (1..workers).for_each(|_| drop(scope.spawn(work)));
///             work();
///         });
///     }
/// }
///
/// let options = Options::new().threads(Threads::Executor(&Scoped(4)));
/// # let _ = options;
/// ```
pub trait Executor: Sync {
    /// How many threads can work at once, the caller's included.
    fn threads(&self) -> usize;

    /// Calls `work` on up to `workers` threads, and returns when all those calls have.
    ///
    /// The calls share one queue, and the caller finishes what they leave, so any number of them
    /// gives the same result, even none. So a busy pool may skip the calls that it cannot start.
    fn run(&self, workers: usize, work: &(dyn Fn() + Sync));
}

/// A call's threads, and the code that shares work among them. Only [`Crew::new`] names that code,
/// so a program that never asks for threads links none of it.
#[derive(Clone, Copy)]
pub(crate) struct Crew<'a> {
    threads: Threads<'a>,
    /// `None` for the calling thread alone.
    sharing: Option<&'static Sharing>,
}

type Work<'a> = &'a (dyn Fn() + Sync);

struct Sharing {
    count: fn(&Threads) -> usize,
    share: fn(&Threads, usize, Work),
}

impl<'a> Crew<'a> {
    pub(crate) const CALLER: Self = Self {
        threads: Threads::Caller,
        sharing: None,
    };

    #[inline]
    pub(crate) const fn new(threads: Threads<'a>) -> Self {
        const SHARING: &Sharing = &Sharing {
            count: |threads| threads.count(),
            share: |threads, workers, work| threads.share(workers, work),
        };
        match threads {
            Threads::Caller => Self::CALLER,
            _ => Self {
                threads,
                sharing: Some(SHARING),
            },
        }
    }

    #[inline(always)]
    pub(crate) fn is_caller(&self) -> bool {
        self.sharing.is_none()
    }

    fn count(&self) -> usize {
        self.sharing
            .map_or(1, |sharing| (sharing.count)(&self.threads))
    }

    /// How many pieces to cut work into that would take one thread `nanoseconds`.
    #[inline]
    pub(crate) fn pieces(&self, nanoseconds: f32) -> usize {
        if nanoseconds < PARALLEL_FROM_NS {
            return 1;
        }
        match self.count() {
            ..=1 => 1,
            threads => threads
                .saturating_mul(PIECES_PER_THREAD)
                .min((nanoseconds / PIECE_NS) as usize),
        }
    }

    /// Calls `piece` exactly once with each number below `pieces`, however an executor behaves.
    pub(crate) fn for_each(&self, pieces: usize, piece: &(dyn Fn(usize) + Sync)) {
        let next = AtomicUsize::new(0);
        let claim = || {
            let after = |claimed| (claimed < pieces).then_some(claimed + 1);
            next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, after)
                .ok()
        };
        let work = || core::iter::from_fn(claim).for_each(piece);
        let workers = if pieces > 1 {
            self.count().min(pieces)
        } else {
            1
        };
        if let Some(sharing) = self.sharing.filter(|_| workers > 1) {
            (sharing.share)(&self.threads, workers, &work);
        }
        work();
    }
}

impl Default for Crew<'_> {
    fn default() -> Self {
        Self::CALLER
    }
}

impl fmt::Debug for Crew<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.threads.fmt(f)
    }
}

impl Threads<'_> {
    fn count(&self) -> usize {
        match self {
            Self::Caller => 1,
            #[cfg(feature = "rayon")]
            Self::Rayon => pool::current_threads(),
            #[cfg(feature = "rayon")]
            Self::Pool(pool) => pool.current_num_threads(),
            Self::Executor(executor) => executor.threads(),
        }
    }

    fn share(&self, workers: usize, work: Work) {
        match self {
            Self::Caller => {}
            #[cfg(feature = "rayon")]
            Self::Rayon => pool::share(None, workers, work),
            #[cfg(feature = "rayon")]
            Self::Pool(pool) => pool::share(Some(pool), workers, work),
            Self::Executor(executor) => executor.run(workers, work),
        }
    }
}

impl fmt::Debug for Threads<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Caller => f.write_str("Caller"),
            #[cfg(feature = "rayon")]
            Self::Rayon => f.write_str("Rayon"),
            #[cfg(feature = "rayon")]
            Self::Pool(pool) => f.debug_tuple("Pool").field(pool).finish(),
            Self::Executor(executor) => write!(f, "Executor({} threads)", executor.threads()),
        }
    }
}
