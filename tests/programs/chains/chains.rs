// SPDX-License-Identifier: GPL-2.0-or-later
// Usage: PROGRAM MILLISECONDS
//
// Works that long in a known chain of calls, in the main thread and then in another.
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

static SINK: AtomicU64 = AtomicU64::new(0);

#[inline(never)]
fn leaf() {
    SINK.store(SINK.load(Relaxed) + 1, Relaxed);
}

#[inline(never)]
fn middle() {
    leaf();
    SINK.store(0, Relaxed);
}

#[inline(never)]
fn repeat(duration: Duration) {
    let start = Instant::now();

    while start.elapsed() < duration {
        (0..2000).for_each(|_| middle());
    }
}

fn main() {
    let duration = Duration::from_millis(std::env::args().nth(1).unwrap().parse().unwrap());

    repeat(duration);
    std::thread::spawn(move || repeat(duration)).join().unwrap();
}
