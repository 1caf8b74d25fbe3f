//! Runs a case on `check` and on another device, and compares what they give.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fmt, io};

use wait_timeout::ChildExt;

use crate::Case;
use crate::types::{Scalar, Ty};

/// Keeps glibc from handing memory back and faulting it in again, which is much of a short run.
const MALLOC_SETTINGS: &str = "glibc.malloc.top_pad=67108864:glibc.malloc.mmap_threshold=33554432:\
                               glibc.malloc.tcache_count=1000:glibc.malloc.arena_max=1";

pub struct Failure {
    /// The same for failures that likely have one cause.
    pub(crate) kind: String,
    detail: String,
    /// An output that differs, and what `check` has in it, as a program test would expect it.
    expectation: Option<String>,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}\n{}", self.kind, self.detail.trim_end())
    }
}

impl Failure {
    /// Writes a case that has failed so as a program test, and gives the command that runs it.
    pub fn save(&self, case: &Case, folder: &Path) -> io::Result<String> {
        let [bindings, device, tuning] =
            [&case.bindings(), &case.device_options(), &case.tuning].map(|words| words.join(" "));
        let expectation = self.expectation.as_deref().unwrap_or_default();
        case.save(folder, &format!("// run: {bindings} {tuning}\n{expectation}"))?;
        Ok(format!("cd {} && raddle run {} {bindings} {device}", folder.display(), case.file()))
    }
}

#[derive(Clone)]
pub struct Judge {
    raddle: PathBuf,
    pub(crate) time_limit: Duration,
}

/// What a run has printed, and the bytes of each output.
struct Results {
    printed: Vec<u8>,
    outputs: Vec<Vec<u8>>,
}

impl Judge {
    /// `raddle` is the path of the command.
    pub fn new(raddle: &Path) -> io::Result<Judge> {
        let raddle = raddle.canonicalize().map_err(|error| {
            io::Error::other(format!("cannot find {}: {error}; build it first", raddle.display()))
        })?;
        Ok(Judge { raddle, time_limit: Duration::from_secs(120) })
    }

    pub fn judge(&self, case: &Case) -> io::Result<Option<Failure>> {
        let folder = tempfile::tempdir()?;
        case.save(folder.path(), "")?;
        let (bindings, bound) = (case.bindings(), case.bound());
        let (names, types): (Vec<_>, Vec<_>) =
            bound.iter().filter_map(|it| Some((&*it.name, it.compared_as.as_ref()?))).unzip();
        let (device, mut results) = (case.device.to_string(), Vec::new());
        for (who, options) in
            [("check", case.reference_options()), (&device, case.device_options())]
        {
            match self.run(
                who,
                &[&[case.file().into()], &bindings[..], &options].concat(),
                &names,
                folder.path(),
            )? {
                Ok(given) => results.push(given),
                Err(failure) => return Ok(Some(failure)),
            }
        }
        let (expected, found) = (&results[0], &results[1]);
        let differ = |detail, expectation| Failure {
            kind: format!("{device} and check differ"),
            detail,
            expectation,
        };
        if expected.printed != found.printed {
            return Ok(Some(differ("in what they print".into(), None)));
        }
        Ok((0..names.len()).find_map(|at| {
            let (name, ty, expected) = (names[at], types[at], &expected.outputs[at]);
            let detail = difference(name, ty, expected, &found.outputs[at])?;
            Some(differ(detail, Some(expectation(name, ty, expected))))
        }))
    }

    fn run(
        &self,
        who: &str,
        options: &[String],
        outputs: &[&str],
        folder: &Path,
    ) -> io::Result<Result<Results, Failure>> {
        let file = |name: &str| folder.join(format!("{name}.{who}.bin"));
        let mut child = Command::new(&self.raddle)
            .args(["run", "--no-cache"])
            .args(options)
            .args(outputs.iter().map(|name| format!("--out={name}={}", file(name).display())))
            .env("GLIBC_TUNABLES", MALLOC_SETTINGS)
            .env("CFLAGS", "-O0")
            .current_dir(folder)
            .stdout(File::create(file("stdout"))?)
            .stderr(File::create(file("stderr"))?)
            .spawn()?;
        let ending = match child.wait_timeout(self.time_limit)? {
            Some(status) if status.success() => {
                let outputs = outputs.iter().map(|name| fs::read(file(name)));
                let outputs = outputs.collect::<io::Result<_>>()?;
                return Ok(Ok(Results { printed: fs::read(file("stdout"))?, outputs }));
            }
            Some(status) => status.to_string(),
            None => {
                child.kill()?;
                child.wait()?;
                "no end in time".into()
            }
        };
        let errors = String::from_utf8_lossy(&fs::read(file("stderr"))?).into_owned();
        let is_cause = |line: &&str| line.starts_with("error") || line.contains("panicked");
        let lines = errors.lines().skip_while(|line| !is_cause(line));
        let detail = lines.take(20).collect::<Vec<_>>().join("\n");
        let cause = detail.lines().next().unwrap_or_default().replace(char::is_numeric, "");
        let kind = format!("{who} failed ({ending}) {cause}");
        Ok(Err(Failure { kind, detail, expectation: None }))
    }
}

/// Each number of some elements, with its place in bytes. Any NaN is `None`.
fn numbers(element: &Ty, bytes: &[u8]) -> Vec<(usize, Option<u64>)> {
    let layout = element.layout();
    let number = |at: usize, scalar: Scalar| {
        let bytes = &bytes[at..][..scalar.size()];
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        (at, Some(bits).filter(|&bits| !scalar.is_nan(bits)))
    };
    let of_element = |start: usize| {
        layout.scalars.iter().map(move |&(offset, scalar)| number(start + offset, scalar))
    };
    (0..bytes.len()).step_by(layout.size).flat_map(of_element).collect()
}

fn text(bits: Option<u64>) -> String {
    bits.map_or("nan".into(), |bits| format!("{bits:#x}"))
}

/// Where two outputs differ, other than in padding or in a NaN's payload.
fn difference(name: &str, element: &Ty, expected: &[u8], found: &[u8]) -> Option<String> {
    if expected == found {
        return None;
    } else if expected.len() != found.len() {
        return Some(format!("in the length of `{name}`"));
    }
    let pairs = numbers(element, expected).into_iter().zip(numbers(element, found));
    let mut differences = pairs.filter(|(a, b)| a != b);
    let ((at, a), (_, b)) = differences.next()?;
    let (size, more) = (element.layout().size, differences.count());
    let (index, offset, a, b) = (at / size, at % size, text(a), text(b));
    Some(format!("`{name}[{index}]` at byte {offset} is {b}, not {a} (and {more} more)"))
}

fn expectation(name: &str, element: &Ty, bytes: &[u8]) -> String {
    let numbers: Vec<_> = numbers(element, bytes).into_iter().map(|(_, bits)| text(bits)).collect();
    let lines: Vec<_> = numbers.chunks(8).map(|line| line.join(", ")).collect();
    format!("// expect {name} = [{}]\n", lines.join(",\n//     "))
}
