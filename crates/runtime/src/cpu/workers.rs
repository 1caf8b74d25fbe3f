//! Shares the tiles of a launch among threads.
//!
//! The calling thread starts on the tiles at once, and helpers join in as they wake. It waits for
//! tiles and never for helpers, so a launch does not pay for one that wakes too late to be of use.
//! Waking takes longer than a small launch, so a helper stays awake a while for the next one.
//! Each thread starts on a share of its own, where its cache may still hold the last launch's data.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering, fence};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::placement::Waker;
use super::{Entry, LaunchBlock, Stack};
use crate::{Error, Memory, PerProcess};

/// The work, in cycles, that repays waking a thread.
const CYCLES_PER_WORKER: u64 = 100_000;
/// Launches that begin this soon after each other are one piece of work, for which to wake threads.
const STREAK_GAP: Duration = Duration::from_micros(200);
/// How long a helper stays awake after a launch.
const LINGER: Duration = Duration::from_millis(1);
/// The work that repays taking a chunk from the shared counter.
const CYCLES_PER_CHUNK: u64 = 10_000;
/// How long the caller polls for the last tiles before it sleeps. Waking takes about this long.
const PATIENCE: Duration = Duration::from_micros(100);
const STACK_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Any,
    /// Tiles start one at a time, by rising index, since one may wait for an earlier one.
    Increasing,
}

/// A kernel with all that it runs on.
#[derive(Clone, Copy)]
pub struct Launch {
    pub entry: Entry,
    pub uniforms: *const u8,
    pub buffers: *const [usize; 2],
    pub block: LaunchBlock,
    pub tiles: [u32; 3],
    pub scratch_bytes: usize,
    pub stack: Stack,
    /// A rough count of the cycles that one tile takes.
    pub tile_cost: u64,
    /// Whether it may take any number of times that.
    pub is_open_ended: bool,
    pub order: Order,
}

/// A number of threads, of which the caller is one. The rest start when first needed.
pub struct Workers {
    count: Option<NonZero<usize>>,
    helpers: PerProcess<Helpers>,
}

#[derive(Default)]
struct Helpers {
    pool: OnceLock<Option<ThreadPool>>,
    board: Arc<Board>,
    streak: Mutex<Streak>,
}

/// Launches in quick succession.
#[derive(Default)]
struct Streak {
    latest: Option<Instant>,
    cycles: u64,
}

impl Streak {
    /// Counts a launch, and gives the work of all of them.
    fn extend(&mut self, now: Instant, cycles: u64) -> u64 {
        let goes_on = self.latest.replace(now).is_some_and(|latest| now - latest < STREAK_GAP);
        self.cycles = cycles.saturating_add(if goes_on { self.cycles } else { 0 });
        self.cycles
    }
}

impl Workers {
    /// Without a count, there is a worker for each core that the process may use.
    pub fn new(count: Option<NonZero<usize>>) -> Self {
        Self { count, helpers: PerProcess::default() }
    }

    pub fn count(&self) -> usize {
        self.count.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get)
    }

    fn pool<'a>(&self, own: &'a Helpers) -> Result<Option<&'a ThreadPool>, Error> {
        if own.pool.get().is_none() {
            let helpers = self.count() - 1;
            let builder = ThreadPoolBuilder::new().num_threads(helpers).stack_size(STACK_BYTES);
            let builder = builder.thread_name(|index| format!("raddle-worker-{index}"));
            let pool = (helpers > 0).then(|| builder.build()).transpose()?;
            own.pool.get_or_init(|| pool);
        }
        Ok(own.pool.get().and_then(Option::as_ref))
    }

    /// Runs every tile once, unless the launch is stopped, and returns when all have finished.
    ///
    /// # Safety
    ///
    /// Until then it must be sound to call `launch.entry`, from any thread, with the launch's
    /// pointers and sizes, any of its tiles, and scratch memory of the size that it states.
    pub unsafe fn run(&self, launch: Launch) -> Result<(), Error> {
        let total = launch.tiles.iter().map(|&count| u128::from(count)).product::<u128>();
        let total =
            u64::try_from(total).ok().filter(|&n| n <= 1 << 62).ok_or(Error::LaunchTooLarge)?;
        // SAFETY: the caller's promise.
        let alone = |tiles| with_memory(&launch, |own| unsafe { launch.run_tiles(tiles, own) });
        let (mut launch, mut tiles) = (launch, 0..total);
        // A launch that looks too small to share may be long, and its first tile will tell.
        if launch.is_open_ended && total > 1 && self.useful(launch.tile_cost, total, |own| own) == 1
        {
            let start = Instant::now();
            alone(0..1)?;
            (launch.tile_cost, tiles.start) = (launch.tile_cost.max(cycles(start.elapsed())), 1);
        }
        let useful = self.useful(launch.tile_cost, total - tiles.start, |own| {
            let streak = self.helpers.get().streak.lock();
            streak.unwrap_or_else(PoisonError::into_inner).extend(Instant::now(), own)
        });
        if useful == 1 {
            return alone(tiles);
        }
        let helpers = self.helpers.get();
        let Some(pool) = self.pool(helpers)? else { return alone(tiles) };
        let workers = useful.min(pool.current_num_threads() as u64 + 1);
        with_memory(&launch, |scratch| {
            let job = Arc::new(Job::new(launch, tiles, workers));
            let awake = helpers.board.awake.load(Ordering::Relaxed);
            helpers.board.post(&job);
            if let Some(others) = workers.checked_sub(awake + 2) {
                let (job, board) = (Arc::clone(&job), Arc::clone(&helpers.board));
                Waker::run(|waker| pool.spawn(move || board.help(job, others, waker)));
            }
            job.work(0, scratch);
            job.wait();
        })
    }

    /// How many threads some tiles can keep busy, if there are that many. `repaying` gives the work
    /// that threads would be woken for, from that of the tiles.
    fn useful(&self, tile_cost: u64, tiles: u64, repaying: impl FnOnce(u64) -> u64) -> u64 {
        let work = tiles.saturating_mul(tile_cost);
        let most = (work / CYCLES_PER_CHUNK).min(tiles);
        if most <= 1 {
            return 1;
        }
        let awake = self.helpers.get().board.awake.load(Ordering::Relaxed);
        most.min((repaying(work) / CYCLES_PER_WORKER).max(awake + 1))
    }
}

/// Roughly how many cycles pass in some time.
pub fn cycles(time: Duration) -> u64 {
    3 * time.as_nanos() as u64
}

impl Launch {
    /// # Safety
    ///
    /// The launch must not have finished.
    unsafe fn is_stopped(&self) -> bool {
        // SAFETY: the caller's promise.
        unsafe { &*self.block.stop }.load(Ordering::Relaxed)
    }

    /// # Safety
    ///
    /// As for [`Workers::run`], of whose tiles these are some, numbered with x fastest.
    unsafe fn run_tiles(&self, mut tiles: Range<u64>, scratch: *mut u8) {
        let [width, height, _] = self.tiles.map(u64::from);
        let (row, mut begin) = (tiles.start / width.max(1), tiles.start % width.max(1));
        let (mut y, mut z) = (row % height.max(1), row / height.max(1));
        // SAFETY: the caller's promise.
        while !tiles.is_empty() && !unsafe { self.is_stopped() } {
            let end = width.min(begin + (tiles.end - tiles.start));
            tiles.start += end - begin;
            let [from, to, row, plane] = [begin, end, y, z].map(|n| n as u32);
            let Launch { uniforms, buffers, ref block, .. } = *self;
            // SAFETY: the caller's promise.
            unsafe { (self.entry)(uniforms, buffers, block, scratch, from, to, row, plane) }
            (begin, y, z) = if y + 1 < height { (0, y + 1, z) } else { (0, 0, z + 1) };
        }
        // A kernel's streaming stores are ordered by nothing weaker.
        fence(Ordering::SeqCst);
    }
}

fn with_memory(launch: &Launch, work: impl FnOnce(*mut u8)) -> Result<(), Error> {
    launch.stack.run(|| with_scratch(launch.scratch_bytes, work))
}

/// Calls `work` with this thread's scratch memory, which is kept for the next launch.
fn with_scratch(bytes: usize, work: impl FnOnce(*mut u8)) -> Result<(), Error> {
    thread_local! {
        static SCRATCH: RefCell<Option<Memory>> = const { RefCell::new(None) };
    }
    SCRATCH.with_borrow_mut(|kept| {
        let large_enough = kept.take().filter(|memory| memory.len() >= bytes);
        work(kept.insert(large_enough.map_or_else(|| Memory::zeroed(bytes), Ok)?).as_mut_ptr());
        Ok(())
    })
}

/// Where helpers that are awake find the next launch.
#[derive(Default)]
struct Board {
    latest: Mutex<Option<Arc<Job>>>,
    /// How many launches have been posted.
    posted: AtomicU64,
    /// How many helpers are watching.
    awake: AtomicU64,
}

impl Board {
    fn latest(&self) -> MutexGuard<'_, Option<Arc<Job>>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(&self, job: &Arc<Job>) {
        *self.latest() = Some(Arc::clone(job));
        self.posted.fetch_add(1, Ordering::Release);
    }

    /// Wakes `others` more helpers, as a tree so that no thread pays for many, and then works.
    fn help(self: Arc<Self>, first: Arc<Job>, others: u64, waker: Waker) {
        waker.make_way();
        for share in [others.div_ceil(2), others / 2].into_iter().filter(|&share| share > 0) {
            let (board, job) = (Arc::clone(&self), Arc::clone(&first));
            Waker::run(|waker| rayon::spawn(move || board.help(job, share - 1, waker)));
        }
        let worker = rayon::current_thread_index().map_or(0, |helper| helper + 1);
        let (mut job, mut seen) = (Some(first), 0);
        while let Some(current) = job {
            // A helper with no scratch memory leaves the tiles to the others.
            let _ = with_memory(&current.launch, |scratch| current.work(worker, scratch));
            job = self.watch(&mut seen);
        }
    }

    fn watch(&self, seen: &mut u64) -> Option<Arc<Job>> {
        let start = Instant::now();
        self.awake.fetch_add(1, Ordering::Relaxed);
        while self.posted.load(Ordering::Acquire) == *seen && start.elapsed() < LINGER {
            thread::yield_now();
        }
        self.awake.fetch_sub(1, Ordering::Relaxed);
        let before = std::mem::replace(seen, self.posted.load(Ordering::Acquire));
        self.latest().clone().filter(|_| *seen != before)
    }
}

/// Consecutive tiles, on a cache line of their own.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

/// A launch in progress. A late helper may hold it after [`Workers::run`] has returned.
struct Job {
    launch: Launch,
    total: u64,
    shares: Vec<Share>,
    /// The fewest and the most tiles in a chunk.
    chunk: (u64, u64),
    finished: AtomicU64,
    caller: Thread,
}

// SAFETY: the launch's pointers are used only to run tiles that a thread has claimed and not yet
// counted as finished. `Workers::run` is still waiting then, so its caller's promise holds.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

impl Job {
    fn new(launch: Launch, tiles: Range<u64>, workers: u64) -> Self {
        let total = tiles.end - tiles.start;
        let fewest = (CYCLES_PER_CHUNK / launch.tile_cost.max(1)).max(1);
        let (count, chunk) = match launch.order {
            Order::Increasing => (1, (1, 1)),
            // No chunk is so large that it could hold most of the work of an uneven launch.
            Order::Any => (workers, (fewest, fewest.max(total / (16 * workers)))),
        };
        let start = |share: u64| tiles.start + total / count * share + share.min(total % count);
        let share = |share| Share { next: AtomicU64::new(start(share)), end: start(share + 1) };
        let (shares, finished) = ((0..count).map(share).collect(), AtomicU64::new(0));
        Self { launch, total, shares, chunk, finished, caller: thread::current() }
    }

    /// Chunks shrink towards the end, so that all workers finish together.
    fn claim(&self, Share { next, end }: &Share) -> Option<Range<u64>> {
        let left = end.checked_sub(next.load(Ordering::Relaxed)).filter(|&left| left > 0)?;
        let size = (left / 4).clamp(self.chunk.0, self.chunk.1);
        let start = next.fetch_add(size, Ordering::Relaxed);
        (start < *end).then(|| start..(*end).min(start + size))
    }

    /// Runs the tiles of one worker's share, and then what is left of the others.
    fn work(&self, worker: usize, scratch: *mut u8) {
        let (before, rest) = self.shares.split_at(worker % self.shares.len());
        let mut done = 0;
        for share in rest.iter().chain(before) {
            while let Some(tiles) = self.claim(share) {
                done += tiles.end - tiles.start;
                // SAFETY: these tiles are claimed and unfinished; see `impl Send for Job`.
                let is_stopped = unsafe {
                    self.launch.run_tiles(tiles, scratch);
                    self.launch.is_stopped()
                };
                if is_stopped {
                    let next = share.next.fetch_max(share.end, Ordering::Relaxed);
                    done += share.end.saturating_sub(next);
                }
            }
        }
        if done > 0 && self.finished.fetch_add(done, Ordering::Release) + done == self.total {
            self.caller.unpark();
        }
    }

    fn wait(&self) {
        let start = Instant::now();
        while self.finished.load(Ordering::Acquire) < self.total {
            match start.elapsed() < PATIENCE {
                true => std::hint::spin_loop(),
                false => thread::park(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, AtomicU32};

    use super::*;

    /// A cost that stands for one that is not known.
    const OPEN_ENDED: u64 = 1;

    /// The uniforms of the test kernel.
    struct Visits {
        counts: Vec<AtomicU32>,
        order: Order,
    }

    /// Counts its visits to each tile. In order, it first waits for the tile before.
    unsafe extern "C" fn visit(
        uniforms: *const u8,
        _: *const [usize; 2],
        launch: *const LaunchBlock,
        scratch: *mut u8,
        begin: u32,
        end: u32,
        y: u32,
        z: u32,
    ) {
        // SAFETY: `visits` passes these, and asks for 100 bytes of scratch.
        let (visits, [width, height, ..]) = unsafe {
            scratch.write_bytes(1, 100);
            (&*uniforms.cast::<Visits>(), (*launch).sizes)
        };
        for tile in (begin..end).map(|x| ((z * height + y) * width + x) as usize) {
            let is_early = || tile > 0 && visits.counts[tile - 1].load(Ordering::Acquire) == 0;
            while visits.order == Order::Increasing && is_early() {
                thread::yield_now();
            }
            visits.counts[tile].fetch_add(1, Ordering::Release);
        }
    }

    fn visits(workers: &Workers, tiles: [u32; 3], tile_cost: u64, order: Order) -> Vec<u32> {
        let counts = (0..tiles.iter().product()).map(|_: u32| AtomicU32::new(0)).collect();
        let (visits, stop) = (Visits { counts, order }, AtomicBool::new(false));
        let launch = Launch {
            entry: visit,
            uniforms: (&raw const visits).cast(),
            buffers: std::ptr::null(),
            block: LaunchBlock { sizes: [tiles[0], tiles[1], tiles[2], 0], stop: &stop },
            tiles,
            scratch_bytes: 100,
            stack: Stack::for_code(0),
            tile_cost,
            is_open_ended: tile_cost == OPEN_ENDED,
            order,
        };
        // SAFETY: `visit` reads what is passed here, and nothing else.
        unsafe { workers.run(launch) }.unwrap();
        visits.counts.into_iter().map(AtomicU32::into_inner).collect()
    }

    #[test]
    fn every_tile_runs_once() {
        for count in [1, 2, 7] {
            let workers = Workers::new(NonZero::new(count));
            for tiles in [[1, 1, 1], [1000, 1, 1], [7, 13, 5], [1, 1, 300], [0, 4, 4], [4, 0, 1]] {
                for cost in [0, OPEN_ENDED, 900, u64::MAX] {
                    assert!(visits(&workers, tiles, cost, Order::Any).iter().all(|&n| n == 1));
                }
            }
        }
    }

    #[test]
    fn a_tile_may_wait_for_an_earlier_one() {
        let workers = Workers::new(NonZero::new(3));
        assert_eq!(visits(&workers, [20, 3, 2], u64::MAX, Order::Increasing), [1; 120]);
    }

    #[test]
    fn a_pause_ends_a_streak() {
        let (mut streak, start) = (Streak::default(), Instant::now());
        let work = [0, 1, 2, 9, 10].map(|step| streak.extend(start + step * STREAK_GAP / 2, 5));
        assert_eq!(work, [5, 10, 15, 5, 10]);
    }

    #[test]
    fn a_small_launch_starts_no_thread() {
        let workers = Workers::new(NonZero::new(4));
        assert_eq!(visits(&workers, [50, 1, 1], 100, Order::Any), [1; 50]);
        assert!(workers.helpers.get().pool.get().is_none());
    }
}
