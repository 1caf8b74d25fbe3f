//! Runs one case through the `raddle` command, and compares what comes out with what is due.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::time::Duration;

use half::f16;
use libtest_mimic::Completion;
use raddle::formats::{Reader, Scalar};
use raddle::{Device, DeviceKind};
use wait_timeout::ChildExt;

use crate::directives::{Case, Expectation, Mark, Program};
use crate::setting;

/// The options of a case that change its code. Each takes a value, but for the last two.
const COMPILE_OPTIONS: [&str; 8] = [
    "--entry",
    "-D",
    "-I",
    "--matrix-layout",
    "--conform",
    "--specialize",
    "--fast-math",
    "--no-asserts",
];

/// What an error says when the program is right, but needs more than this GPU has.
const SHORTCOMINGS: [&str; 3] =
    ["the adapter allows", "the adapter does not", "; the device's have"];

/// How long one command may take. The slowest takes a few seconds in a debug build.
const PATIENCE: Duration = Duration::from_secs(180);

/// Where there is no CUDA device, a path for libraries that has the PTX simulator as the driver.
static LIBRARY_PATH: LazyLock<Option<OsString>> = LazyLock::new(|| {
    let is_missing = Device::open(DeviceKind::Cuda, &Default::default()).is_err();
    raddle_ptxsim::library_path().ok().filter(|_| is_missing)
});

/// Runs a command to its end, or kills it once it has had its time.
fn finish(command: &mut Command, limit: Duration) -> Result<Output, String> {
    // Unlike pipes, files need nobody to read them in the meantime.
    let files = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
    let [out, errors] = files.each_ref().map(|file| file.reopen().unwrap());
    let mut child = command.stdout(out).stderr(errors).spawn().unwrap();
    let Some(status) = child.wait_timeout(limit).unwrap() else {
        child.kill().and_then(|()| child.wait()).unwrap();
        return Err(format!("it was still running after {limit:?}"));
    };
    let [stdout, stderr] = files.map(|file| std::fs::read(file).unwrap());
    Ok(Output { status, stdout, stderr })
}

/// The harness's own test: a program that never ends fails, and does not hold up the rest.
pub fn gives_up() -> Result<(), String> {
    let source = tempfile::NamedTempFile::with_suffix(".slang").unwrap();
    let endless = "RWBuffer<uint> a; [numthreads(1, 1, 1)] void main() { while (true) a[0]++; }";
    std::fs::write(&source, endless).unwrap();
    let mut command = binary();
    command.arg("run").arg(source.path()).args(["--no-cache", "--zeros", "a=1"]);
    let outcome = finish(&mut command, Duration::from_secs(1));
    outcome.map_or(Ok(()), |output| Err(format!("it ended: {output:?}")))
}

pub fn binary() -> Command {
    let mut command = Command::new(setting("RADDLE_BIN", env!("CARGO_BIN_EXE_raddle")));
    // Mesa looks for a display there, and prints an error of its own if this is not set.
    command.env("XDG_RUNTIME_DIR", std::env::temp_dir());
    // Optimising a library's C would take longer than all the rest of its test.
    command.env("CFLAGS", "-O0");
    command.envs(LIBRARY_PATH.as_ref().map(|path| ("LD_LIBRARY_PATH", path)));
    command
}

fn raddle(verb: &str, program: &Program) -> Command {
    let mut command = binary();
    command.current_dir(program.path.parent().unwrap());
    command.arg(verb).arg(program.path.file_name().unwrap()).arg("--no-cache");
    command
}

pub fn check(program: &Program) -> Result<(), String> {
    let output = finish(&mut raddle("check", program), PATIENCE)?;
    compare_messages(&output, &program.marks.iter().collect::<Vec<_>>(), &[])
}

fn shortcoming(output: &Output) -> Option<Completion> {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let mut errors = stderr.lines().filter_map(|line| line.strip_prefix("error: "));
    errors
        .find(|it| SHORTCOMINGS.iter().any(|text| it.contains(text)))
        .map(Completion::ignored_with)
}

/// Has NVIDIA's assembler judge the PTX of a case, which must also name every address space.
pub fn assemble(program: &Program, case: &Case) -> Result<Completion, String> {
    let folder = tempfile::tempdir().unwrap();
    let (mut command, ptx) = (raddle("emit", program), folder.path().join("kernel.ptx"));
    for (at, option) in case.options.iter().enumerate() {
        if let Some(known) = COMPILE_OPTIONS.iter().position(|name| option.starts_with(name)) {
            let has_value = known < COMPILE_OPTIONS.len() - 2 && option == COMPILE_OPTIONS[known];
            command.args(&case.options[at..=at + usize::from(has_value)]);
        }
    }
    let emitted = finish(command.args(["--to", "ptx", "-o"]).arg(&ptx), PATIENCE)?;
    let must_fail = !case.fails.is_empty() || program.marks.iter().any(|it| it.kind == "error");
    match emitted.status.code() {
        Some(0) => {}
        Some(1) if must_fail => return Ok(Completion::Completed),
        _ => return shortcoming(&emitted).ok_or(String::from_utf8_lossy(&emitted.stderr).into()),
    }
    let text = std::fs::read_to_string(&ptx).unwrap();
    // Host code has a module for each kernel that it launches.
    for module in text.split("\n.version").skip(1) {
        std::fs::write(&ptx, format!(".version{module}")).unwrap();
        let mut ptxas = Command::new("ptxas");
        let assembled = finish(
            ptxas.current_dir(&folder).args(["-arch=sm_90", "-Werror"]).arg(&ptx),
            PATIENCE,
        )?;
        if !assembled.status.success() {
            return Err(String::from_utf8_lossy(&assembled.stderr).into());
        }
    }
    let is_generic = |word: &&str| {
        ["ld.", "st.", "atom."].iter().any(|op| word.starts_with(op))
            && ![".global", ".shared", ".local", ".param"].iter().any(|space| word.contains(space))
    };
    match text.split_whitespace().find(is_generic) {
        Some(access) => Err(format!("`{access}` names no address space")),
        None => Ok(Completion::Completed),
    }
}

pub fn run(
    program: &Program,
    case: &Case,
    device: &str,
    options: &[&str],
) -> Result<Completion, String> {
    let folder = tempfile::tempdir().unwrap();
    let file = |index: usize| folder.path().join(format!("{index}.npy"));
    let mut command = raddle("run", program);
    command.args(options).args(&case.options);
    for (index, expectation) in case.expectations.iter().enumerate() {
        command.arg("--out").arg(format!("{}={}", expectation.name, file(index).display()));
    }
    let output = finish(&mut command, PATIENCE)?;
    if let Some(skipped) = shortcoming(&output).filter(|_| case.fails.is_empty()) {
        return Ok(skipped);
    }

    let is_due = |mark: &&Mark| mark.kind != "finding" || device == "check";
    compare_messages(
        &output,
        &program.marks.iter().filter(is_due).collect::<Vec<_>>(),
        &case.fails,
    )?;
    let printed = String::from_utf8_lossy(&output.stdout);
    if !printed.lines().map(str::trim_end).eq(case.prints.iter().map(|line| line.trim_end())) {
        return Err(format!(
            "expected the output:\n{}\nbut got:\n{printed}",
            case.prints.join("\n")
        ));
    }
    let mut written = case.expectations.iter().enumerate().filter(|_| output.status.success());
    written.try_for_each(|(index, expectation)| compare_numbers(expectation, &file(index)))?;
    Ok(Completion::Completed)
}

/// An error or a warning, as it was rendered.
struct Message {
    is_error: bool,
    line: Option<usize>,
    /// Without the excerpts, which hold the very comments that mark them.
    text: String,
}

fn parse_messages(stderr: &str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for line in stderr.lines() {
        if line.starts_with("error") || line.starts_with("warning") {
            messages.push(Message {
                is_error: line.starts_with("error"),
                line: None,
                text: String::new(),
            });
        }
        let (Some(message), line) = (messages.last_mut(), line.trim_start()) else { continue };
        if let Some(place) = line.strip_prefix("--> ") {
            message.line =
                message.line.or(place.rsplit(':').nth(1).and_then(|line| line.parse().ok()));
        } else if !line.starts_with(|letter: char| letter.is_ascii_digit()) {
            message.text += &format!("{line}\n");
        }
    }
    messages
}

fn compare_messages(output: &Output, marks: &[&Mark], fails: &[String]) -> Result<(), String> {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let messages = parse_messages(&stderr);
    let is_at = |mark: &Mark, message: &Message| {
        (mark.kind != "warning", Some(mark.line)) == (message.is_error, message.line)
    };
    let is_met =
        |mark: &Mark| messages.iter().any(|it| is_at(mark, it) && it.text.contains(&mark.text));
    let is_stray =
        |message: &Message| message.is_error && !marks.iter().any(|mark| is_at(mark, message));
    let must_fail = !fails.is_empty() || marks.iter().any(|mark| mark.kind != "warning");

    let problem = if output.status.code() != Some(must_fail.into()) {
        format!("it ended with {}", output.status)
    } else if let Some(Mark { kind, line, text }) = marks.iter().find(|mark| !is_met(mark)) {
        format!("line {line} has no {kind} that says `{text}`")
    } else if let Some(text) =
        fails.iter().find(|&text| !messages.iter().any(|it| it.text.contains(text)))
    {
        format!("no message says `{text}`")
    } else if let Some(stray) =
        messages.iter().find(|message| fails.is_empty() && is_stray(message))
    {
        format!("no line is marked for this {}", stray.text)
    } else {
        return Ok(());
    };
    Err(format!("{problem}\n{stderr}"))
}

fn compare_numbers(
    Expectation { name, numbers, tolerance }: &Expectation,
    file: &Path,
) -> Result<(), String> {
    let reader = Reader::open(file).unwrap();
    let (runs, mut bytes) = (reader.header().runs(), vec![0; reader.header().size()]);
    reader.read_into(&mut bytes).unwrap();
    let found = runs.iter().flat_map(|run| {
        bytes[run.bytes()].chunks(run.scalar.size()).map(|bytes| Number::read(run.scalar, bytes))
    });
    let found: Vec<Number> = found.collect();
    let wrong = found.iter().zip(numbers).position(|(got, want)| !got.is(want, *tolerance));
    let problem = match wrong {
        _ if found.len() != numbers.len() => {
            format!("has {} numbers, not {}", found.len(), numbers.len())
        }
        Some(at) => format!("has {} as number {at}, not {}", found[at].text(), numbers[at]),
        None => return Ok(()),
    };
    let all: Vec<String> = found.iter().take(256).map(Number::text).collect();
    Err(format!("`{name}` {problem}\n{name} = [{}]", all.join(", ")))
}

struct Number {
    scalar: Scalar,
    bits: u64,
}

impl Number {
    fn read(scalar: Scalar, bytes: &[u8]) -> Self {
        Self { scalar, bits: bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) }
    }

    fn float(&self) -> Option<f64> {
        match self.scalar {
            Scalar::F16 => Some(f16::from_bits(self.bits as u16).into()),
            Scalar::F32 => Some(f32::from_bits(self.bits as u32).into()),
            Scalar::F64 => Some(f64::from_bits(self.bits)),
            _ => None,
        }
    }

    fn text(&self) -> String {
        let unused = 64 - 8 * self.scalar.size();
        match (self.scalar, self.float()) {
            (Scalar::F32, Some(float)) => format!("{:?}", float as f32),
            (_, Some(float)) => format!("{float:?}"),
            (Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64, _) => {
                ((self.bits << unused) as i64 >> unused).to_string()
            }
            _ => self.bits.to_string(),
        }
    }

    fn is(&self, wanted: &str, tolerance: Option<f64>) -> bool {
        if let Some(digits) = wanted.strip_prefix("0x") {
            return u64::from_str_radix(digits, 16) == Ok(self.bits);
        }
        let wanted = wanted.replace("true", "1").replace("false", "0");
        let Ok(want) = wanted.parse::<f64>() else { return false };
        let rounded = match self.scalar {
            Scalar::F16 => f16::from_f64(want).into(),
            Scalar::F32 => (want as f32).into(),
            _ => want,
        };
        let got = self.float().unwrap_or_else(|| self.text().parse().unwrap());
        let is_near = tolerance
            .is_some_and(|by| want.is_finite() && (got - want).abs() <= by * want.abs().max(1.0));
        // A zero's sign counts only where the expectation shows one.
        let is_same = got == rounded && (got.is_sign_negative() || !wanted.starts_with('-'));
        is_near
            || self
                .float()
                .map_or(self.text() == wanted, |_| is_same || got.is_nan() && want.is_nan())
    }
}
