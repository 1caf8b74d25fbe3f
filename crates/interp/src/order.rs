//! Which earlier accesses a thread is sure to come after.
//!
//! Those are its own, those of its group from before a barrier, and those that were handed over.
//! A thread hands its accesses over with a fence and then a coherent write, or a wave operation.
//!
//! One clock ticks at each group, barrier and fence. A coherent write leaves the time of its thread's
//! last fence on the memory, and whoever reads that has seen all that was handed over by then. That
//! is more than the program can count on, so it may hide a race but never invents one; and unlike
//! vector clocks it costs the same however many groups take part.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::mask::{self, Mask};
use crate::threads::Thread;

/// Starts at 1.
pub type Time = u64;

/// Each is a time before which some accesses lie.
#[derive(Clone, Copy, Default)]
struct Clocks {
    /// The thread's own, that it has fenced.
    fenced: Time,
    /// The thread's own, that its wave has seen.
    told_wave: Time,
    /// The thread's own, that anyone may have seen.
    published: Time,
    /// Everyone's published ones, that the thread has seen.
    seen: Time,
}

pub struct Order {
    pub now: Time,
    wave_size: usize,
    /// When each group so far started. The last is running.
    starts: Vec<Time>,
    group_start: Time,
    /// When the running group started or last passed a barrier.
    phase: Time,
    threads: Vec<Clocks>,
    /// Whether any of `threads` has been set, which most kernels never do.
    synchronised: bool,
    published_by_group: Vec<Time>,
    /// For threads of finished groups that published more than their group did.
    published_by_thread: FxHashMap<Thread, Time>,
}

impl Order {
    pub fn new(group_size: usize, wave_size: usize) -> Order {
        Order {
            now: 0,
            wave_size,
            starts: Vec::new(),
            group_start: 0,
            phase: 0,
            threads: vec![Clocks::default(); group_size],
            synchronised: false,
            published_by_group: Vec::new(),
            published_by_thread: FxHashMap::default(),
        }
    }

    pub fn start_group(&mut self) {
        if std::mem::take(&mut self.synchronised) {
            let group = self.starts.len() - 1;
            for (index, clocks) in self.threads.iter_mut().enumerate() {
                let (thread, published) = (Thread { group: group as u64, index }, clocks.published);
                if published > self.published_by_group[group] {
                    self.published_by_thread.insert(thread, published);
                }
                *clocks = Clocks::default();
            }
        }
        self.now += 1;
        (self.group_start, self.phase) = (self.now, self.now);
        self.starts.push(self.now);
        self.published_by_group.push(0);
    }

    pub fn group_start(&self) -> Time {
        self.group_start
    }

    /// The thread that had this index at that time.
    pub fn thread_at(&self, time: Time, index: usize) -> Thread {
        Thread { group: self.starts.partition_point(|&start| start <= time) as u64 - 1, index }
    }

    pub fn barrier(&mut self) {
        self.now += 1;
        self.phase = self.now;
        if self.synchronised {
            self.pool_seen(0..self.threads.len());
        }
    }

    fn pool_seen(&mut self, threads: impl Iterator<Item = usize> + Clone) {
        let seen = threads.clone().map(|thread| self.threads[thread].seen).max().unwrap_or(0);
        threads.for_each(|thread| self.threads[thread].seen = seen);
    }

    /// A fence in some lanes of the wave that starts with thread `first`.
    pub fn fence(&mut self, first: usize, lanes: Mask) {
        self.now += 1;
        self.synchronised = true;
        mask::lanes(lanes).for_each(|lane| self.threads[first + lane].fenced = self.now);
    }

    /// Some lanes take part in a wave operation.
    pub fn meet(&mut self, first: usize, lanes: Mask) {
        if self.synchronised {
            let threads = mask::lanes(lanes).map(|lane| first + lane);
            self.pool_seen(threads.clone());
            threads.for_each(|thread| self.threads[thread].told_wave = self.threads[thread].fenced);
        }
    }

    fn wave_of(&self, thread: usize) -> Range<usize> {
        let first = thread - thread % self.wave_size;
        first..self.threads.len().min(first + self.wave_size)
    }

    /// A coherent write, which gives the time to leave on the memory.
    pub fn release(&mut self, thread: usize) -> Time {
        let group = self.starts.len() - 1;
        let barrier = if self.phase > self.starts[group] { self.phase } else { 0 };
        self.published_by_group[group] = barrier;
        let Clocks { fenced, seen, told_wave, .. } = self.threads[thread];
        let mut time = barrier.max(seen).max(fenced);
        if told_wave != 0 {
            let wave = self.wave_of(thread);
            for other in &mut self.threads[wave] {
                other.published = other.published.max(other.told_wave);
                time = time.max(other.told_wave);
            }
        }
        self.threads[thread].published = fenced;
        time
    }

    /// A coherent read of memory that holds this time.
    pub fn acquire(&mut self, thread: usize, time: Time) {
        if time > self.threads[thread].seen {
            self.threads[thread].seen = time;
            self.synchronised = true;
        }
    }

    /// Whether what the thread with index `earlier` did at `time` comes before what `thread` does now.
    #[inline]
    pub fn precedes(&self, time: Time, earlier: usize, thread: usize) -> bool {
        let in_group = time >= self.group_start();
        (in_group && (earlier == thread || time < self.phase))
            || (self.synchronised && self.was_handed_over(time, earlier, thread))
    }

    #[inline(never)]
    fn was_handed_over(&self, time: Time, earlier: usize, thread: usize) -> bool {
        let is_seen = time < self.threads[thread].seen;
        if time >= self.group_start() {
            let Clocks { told_wave, published, .. } = self.threads[earlier];
            return (is_seen && time < published)
                || (time < told_wave && self.wave_of(thread).contains(&earlier));
        }
        is_seen && {
            let earlier = self.thread_at(time, earlier);
            time < self.published_by_group[earlier.group as usize]
                || self.published_by_thread.get(&earlier).is_some_and(|&until| time < until)
        }
    }
}
