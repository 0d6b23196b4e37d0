//! Threads that live for one call.
//!
//! A standing pool would save some 50 microseconds a call, but its workers do not survive a
//! `fork`, and the child would wait for them for ever.

use std::ops::Range;
use std::sync::Mutex;
use std::thread;

/// The least work, in rows read or drawn, that pays for starting a thread.
const WORK_PER_THREAD: usize = 1 << 17;

pub fn available_threads() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// How many of `threads` are worth starting for `work` rows.
pub fn worthwhile(threads: usize, work: usize) -> usize {
    threads.min(work / WORK_PER_THREAD).max(1)
}

/// `0..len` in consecutive pieces of at most `size`.
pub fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range
        .step_by(size)
        .map(move |start| start..end.min(start + size))
}

/// Runs `job` on every task, and returns the results in the order of the tasks.
pub fn map<T: Send, R: Send>(
    threads: usize,
    tasks: impl IntoIterator<Item = T>,
    job: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let tasks: Vec<T> = tasks.into_iter().collect();
    let mut results: Vec<Option<R>> = tasks.iter().map(|_| None).collect();
    let threads = threads.min(tasks.len());
    let queue = Mutex::new(tasks.into_iter().zip(&mut results));
    let next = || queue.lock().expect("no job runs under the lock").next();
    let work = || {
        while let Some((task, result)) = next() {
            *result = Some(job(task));
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            // If the system refuses a thread, the others take its share.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    drop(queue);
    results.into_iter().flatten().collect()
}

/// Runs `job` on one part of `0..len` for each thread.
pub fn map_parts<R: Send>(
    threads: usize,
    len: usize,
    job: impl Fn(Range<usize>) -> R + Sync,
) -> Vec<R> {
    let threads = worthwhile(threads, len);
    map(threads, pieces(0..len, len.div_ceil(threads).max(1)), job)
}
