//! `raddle-fuzz`: tries one seed after another, and shrinks and saves each program that fails.

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{io, thread};

use clap::Parser;
use raddle_fuzz::{Device, Feature, Judge, Kind, Recipe, shrink};

/// Compares devices with `check` on random programs.
#[derive(Parser)]
struct Options {
    /// The first seed [default: a random one]
    #[arg(long)]
    seed: Option<u64>,
    /// Stop after this many programs [default: 100, or no limit with --seconds]
    #[arg(long)]
    count: Option<u64>,
    /// Start no program after this many seconds
    #[arg(long)]
    seconds: Option<u64>,
    /// Start no program after this many have failed
    #[arg(long, default_value_t = 10)]
    most_failures: u64,
    /// How many programs to try at once
    #[arg(long, default_value = "1")]
    jobs: NonZero<usize>,
    /// The devices to draw from. One that is named twice is drawn twice as often
    #[arg(long, value_delimiter = ',', default_value = "cpu")]
    device: Vec<Device>,
    /// The kinds of program to draw from, likewise [default: all]
    #[arg(long, value_delimiter = ',')]
    kind: Vec<Kind>,
    /// Leave these out of the programs
    #[arg(long, value_delimiter = ',')]
    without: Vec<Feature>,
    /// The command under test [default: the `raddle` beside this program]
    #[arg(long)]
    raddle: Option<PathBuf>,
    /// How long to spend shrinking each failure
    #[arg(long, default_value_t = 120)]
    shrink_seconds: u64,
    /// Where to save each failure as a program test, in a folder named by its seed
    #[arg(long, default_value = "target/fuzz")]
    failures: PathBuf,
    /// Print the programs, and run nothing
    #[arg(long)]
    print: bool,
}

struct Campaign {
    options: Options,
    recipe: Recipe,
    first: u64,
    start: Instant,
    tried: AtomicU64,
    failed: AtomicU64,
}

impl Campaign {
    fn new(options: Options) -> Campaign {
        let kinds = if options.kind.is_empty() { Kind::MIX.into() } else { options.kind.clone() };
        Campaign {
            recipe: Recipe {
                devices: options.device.clone(),
                kinds,
                without: options.without.clone(),
            },
            first: options.seed.unwrap_or_else(|| fastrand::u32(..).into()),
            start: Instant::now(),
            tried: 0.into(),
            failed: 0.into(),
            options,
        }
    }

    fn next_seed(&self) -> Option<u64> {
        let Options { count, seconds, most_failures, .. } = self.options;
        let count = count.unwrap_or(seconds.map_or(100, |_| u64::MAX));
        let goes_on = seconds.is_none_or(|limit| self.start.elapsed().as_secs() < limit)
            && self.failed.load(Relaxed) < most_failures;
        let take = |tried| (goes_on && tried < count).then_some(tried + 1);
        Some(self.first.wrapping_add(self.tried.fetch_update(Relaxed, Relaxed, take).ok()?))
    }

    fn work(&self, judge: &Judge) -> io::Result<()> {
        while let Some(seed) = self.next_seed() {
            let case = self.recipe.case(seed);
            let Some(failure) = judge.judge(&case)? else { continue };
            self.failed.fetch_add(1, Relaxed);
            let patience = Duration::from_secs(self.options.shrink_seconds);
            let (case, failure) = shrink(case, failure, judge, patience)?;
            let command = failure.save(&case, &self.options.failures.join(seed.to_string()))?;
            println!("seed {seed}: {failure}\n{command}\n");
        }
        Ok(())
    }

    /// Says whether all agreed.
    fn run(&self) -> io::Result<bool> {
        if self.options.print {
            let seeds = std::iter::from_fn(|| self.next_seed());
            seeds.for_each(|seed| println!("{}", self.recipe.case(seed).source()));
            return Ok(true);
        }
        let sibling = std::env::current_exe()?.with_file_name("raddle");
        let judge = Judge::new(self.options.raddle.as_ref().unwrap_or(&sibling))?;
        thread::scope(|scope| {
            let jobs = (0..self.options.jobs.get()).map(|_| scope.spawn(|| self.work(&judge)));
            Vec::from_iter(jobs).into_iter().try_for_each(|job| job.join().expect("a job panicked"))
        })?;
        let [tried, failed] = [&self.tried, &self.failed].map(|count| count.load(Relaxed));
        let (first, time) = (self.first, self.start.elapsed());
        eprintln!("{tried} programs from seed {first} in {time:.0?}: {failed} failed");
        Ok(failed == 0)
    }
}

fn main() -> ExitCode {
    match Campaign::new(Options::parse()).run() {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => {}
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}
