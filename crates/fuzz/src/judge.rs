//! Runs a case on `check` and on another device, and compares what they give.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fmt, io};

use wait_timeout::ChildExt;

use crate::Case;
use crate::case::Buffer;

const REFERENCE: &str = "check";
const TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct Failure {
    /// The same for failures that likely have one cause.
    pub(crate) kind: String,
    detail: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}\n{}", self.kind, self.detail.trim_end())
    }
}

pub struct Judge {
    raddle: PathBuf,
    device: String,
}

impl Judge {
    /// `raddle` is the path of the command.
    pub fn new(raddle: &Path, device: &str) -> io::Result<Judge> {
        let raddle = raddle.canonicalize().map_err(|error| {
            io::Error::other(format!("cannot find {}: {error}; build it first", raddle.display()))
        })?;
        Ok(Judge { raddle, device: device.into() })
    }

    pub fn judge(&self, case: &Case) -> io::Result<Option<Failure>> {
        let mut case = case.clone();
        case.cpu = case.cpu.filter(|&cpu| self.device == "cpu" && runs_here(cpu));
        let folder = tempfile::tempdir()?;
        case.save(folder.path())?;
        let devices = [REFERENCE, &self.device];
        for device in devices {
            if let Some(failure) = self.run(&case, device, folder.path())? {
                return Ok(Some(failure));
            }
        }
        let read = |file: String| fs::read(folder.path().join(file));
        let [expected, found] = devices.map(|device| read(format!("{device}.out")));
        let mut detail = (expected? != found?).then(|| "in what they print".to_string());
        for buffer in case.bound().filter(|buffer| buffer.is_output) {
            let [expected, found] = devices.map(|device| read(buffer.output_file(device)));
            detail = detail.or(difference(buffer, &expected?, &found?));
        }
        let kind = format!("{} and {REFERENCE} differ", self.device);
        Ok(detail.map(|detail| Failure { kind, detail }))
    }

    fn run(&self, case: &Case, device: &str, folder: &Path) -> io::Result<Option<Failure>> {
        let errors = folder.join("errors");
        let mut child = Command::new(&self.raddle)
            .args(case.arguments(device))
            .current_dir(folder)
            .stdout(File::create(folder.join(format!("{device}.out")))?)
            .stderr(File::create(&errors)?)
            .spawn()?;
        let ending = match child.wait_timeout(TIME_LIMIT)? {
            Some(status) if status.success() => return Ok(None),
            Some(status) => status.to_string(),
            None => {
                child.kill()?;
                child.wait()?;
                "no end in time".into()
            }
        };
        let errors = String::from_utf8_lossy(&fs::read(errors)?).into_owned();
        let is_cause = |line: &&str| line.starts_with("error") || line.contains("panicked");
        let lines = errors.lines().skip_while(|line| !is_cause(line));
        let detail = lines.take(20).collect::<Vec<_>>().join("\n");
        let cause = detail.lines().next().unwrap_or_default().replace(char::is_numeric, "");
        Ok(Some(Failure { kind: format!("{device} failed ({ending}) {cause}"), detail }))
    }
}

fn runs_here(cpu: &str) -> bool {
    #[cfg(target_arch = "x86_64")]
    match cpu {
        "x86-64-v4" => is_x86_feature_detected!("avx512vl"),
        "x86-64-v3" => is_x86_feature_detected!("avx2"),
        _ => true,
    }
    #[cfg(not(target_arch = "x86_64"))]
    !cpu.starts_with("x86")
}

/// Where two outputs differ, other than in padding or in a NaN's payload.
fn difference(buffer: &Buffer, expected: &[u8], found: &[u8]) -> Option<String> {
    let (name, layout) = (&buffer.name, buffer.element.layout());
    if expected.len() != found.len() {
        return Some(format!("in the length of `{name}`"));
    }
    let starts = (0..expected.len()).step_by(layout.size);
    let scalars = starts.flat_map(|start| layout.scalars.iter().map(move |scalar| (start, scalar)));
    let mut differences = scalars.filter_map(|(start, &(offset, scalar))| {
        let [a, b] = [expected, found].map(|bytes| {
            let bytes = &bytes[start + offset..][..scalar.size()];
            bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
        });
        let index = start / layout.size;
        (a != b && !(scalar.is_nan(a) && scalar.is_nan(b)))
            .then(|| format!("`{name}[{index}]` at byte {offset} is {b:#x}, not {a:#x}"))
    });
    let first = differences.next()?;
    Some(format!("{first} (and {} more)", differences.count()))
}
