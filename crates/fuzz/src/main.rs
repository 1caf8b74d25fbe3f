//! `raddle-fuzz`: tries one seed after another, and shrinks and saves each program that fails.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use raddle_fuzz::{Feature, Judge, generate, shrink};

/// Compares a device with `check` on random programs.
#[derive(Parser)]
struct Options {
    /// The first seed [default: a random one]
    #[arg(long)]
    seed: Option<u64>,
    /// Stop after this many programs [default: 100, or no limit with --seconds]
    #[arg(long)]
    count: Option<usize>,
    /// Start no program after this many seconds
    #[arg(long)]
    seconds: Option<u64>,
    /// The device under test. `cuda-ir` and `wgpu-ir` interpret the code for those, with no GPU
    #[arg(long, default_value = "cpu")]
    device: String,
    /// Leave these out of the programs
    #[arg(long, value_delimiter = ',')]
    without: Vec<Feature>,
    /// The command under test [default: the `raddle` beside this program]
    #[arg(long)]
    raddle: Option<PathBuf>,
    /// How long to spend shrinking each failure
    #[arg(long, default_value_t = 120)]
    shrink_seconds: u64,
    /// Where to save each failure's program and inputs, in a folder named by its seed
    #[arg(long, default_value = "target/fuzz")]
    failures: PathBuf,
    /// Print the programs, and run nothing
    #[arg(long)]
    print: bool,
}

/// Gives the number of failures.
fn campaign(options: &Options) -> io::Result<usize> {
    let first = options.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let count = options.count.unwrap_or(options.seconds.map_or(100, |_| usize::MAX));
    let start = Instant::now();
    let in_time = |_: &u64| options.seconds.is_none_or(|limit| start.elapsed().as_secs() < limit);
    let seeds = (first..=u64::MAX).take(count).take_while(in_time);
    if options.print {
        seeds.for_each(|seed| println!("{}", generate(seed, &options.without).source()));
        return Ok(0);
    }
    let sibling = std::env::current_exe()?.with_file_name("raddle");
    let judge = Judge::new(options.raddle.as_ref().unwrap_or(&sibling), &options.device)?;
    let (mut tried, mut failed) = (0, 0);
    for seed in seeds {
        let case = generate(seed, &options.without);
        tried += 1;
        if let Some(failure) = judge.judge(&case)? {
            failed += 1;
            let patience = Duration::from_secs(options.shrink_seconds);
            let (case, failure) = shrink(case, failure, &judge, patience)?;
            let folder = options.failures.join(seed.to_string());
            case.save(&folder)?;
            let arguments = case.arguments(&options.device).join(" ");
            println!("seed {seed}: {failure}\ncd {} && raddle {arguments}", folder.display());
            println!("{}", case.source());
        }
    }
    eprintln!("{tried} programs from seed {first} in {:.0?}: {failed} failed", start.elapsed());
    Ok(failed)
}

fn main() -> ExitCode {
    match campaign(&Options::parse()) {
        Ok(0) => return ExitCode::SUCCESS,
        Ok(_) => {}
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}
