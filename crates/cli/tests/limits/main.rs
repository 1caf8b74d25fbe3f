//! The limits of `docs/limits.md`. Just inside one, a program runs, even when it is called from a
//! small stack. Past one, the command says so and where, within a gigabyte of address space.
#![cfg(target_os = "linux")]

mod diderot;
mod files;
mod growth;
mod memory;
mod nesting;
mod preprocessor;

use std::fs;
use std::process::{Command, Output};

use raddle::{Device, DeviceKind, Extent, Module, Options};
use tempfile::TempDir;

/// What macOS gives a thread. Without optimisation, as here, frames are several times their size.
const SMALL_STACK: usize = 512 << 10;

/// A folder of files, the first of which is a program.
struct Program {
    folder: TempDir,
    name: &'static str,
}

impl Program {
    fn new(name: &'static str, source: &str) -> Self {
        Self { folder: TempDir::new().unwrap(), name }.with(name, source)
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.folder.path().join(name), contents).unwrap();
        self
    }

    /// The statements can change `x`, which is 1 at first and is then printed.
    fn kernel(name: &'static str, declarations: &str, statements: &str) -> Self {
        let head = "[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID)";
        let body = format!("int x = id.x + 1;\n{statements}\nprintf(\"%d\", x);");
        Self::new(name, &format!("{declarations}\n{head} {{\n{body}\n}}\n"))
    }

    fn slang(declarations: &str, statements: &str) -> Self {
        Self::kernel("a.slang", declarations, statements)
    }

    #[track_caller]
    fn prints(&self, expected: impl ToString) {
        let path = self.folder.path().join(self.name);
        for kind in [DeviceKind::Cpu, DeviceKind::Check] {
            let run = || {
                let device = Device::open(kind, &Default::default())?;
                let kernel = Module::load(&path, Options::default())?.kernel(None, &device)?;
                let mut arguments = kernel.arguments()?;
                if !kernel.is_host_code() {
                    return Ok(kernel.launch(&arguments, Extent::Groups([1; 3]))?.printed);
                }
                let mut printed = Vec::new();
                kernel
                    .call(&mut arguments, &mut printed)
                    .map(|_| String::from_utf8(printed).unwrap())
            };
            let small = std::thread::Builder::new().stack_size(SMALL_STACK);
            let printed =
                std::thread::scope(|scope| small.spawn_scoped(scope, run).unwrap().join());
            assert_eq!(printed.unwrap().unwrap(), expected.to_string(), "on {kind}");
        }
    }

    fn output(&self, command: &str, options: &str) -> Output {
        let script = format!("ulimit -v 1048576 && exec \"$0\" {command} {} {options}", self.name);
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_raddle")]).current_dir(&self.folder);
        shell.env("RADDLE_CACHE", "cache").output().unwrap()
    }

    /// What the command says as it fails.
    #[track_caller]
    fn complaint(&self, command: &str, options: &str) -> String {
        let output = self.output(command, options);
        let complaint = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{complaint}");
        complaint
    }

    /// With one error, which points into a file of the user's.
    #[track_caller]
    fn is_refused(&self, reason: &str) {
        let launch = if self.name.ends_with(".diderot") { "" } else { "--groups 1" };
        let complaint = self.complaint("run", launch);
        let errors: Vec<_> = complaint.lines().filter(|line| line.starts_with("error")).collect();
        assert!(matches!(errors[..], [only] if only.contains(reason)), "{complaint}");
        let place = complaint.split_once("--> ").map(|(_, place)| place);
        assert!(place.is_some_and(|place| !place.starts_with("lib/")), "{complaint}");
    }
}

/// A line for each number below `count`, which is given with the next.
fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|n| line(n, n + 1) + "\n").collect()
}

fn nested(depth: usize, [open, inside, close]: [&str; 3]) -> String {
    format!("{}{inside}{}", open.repeat(depth), close.repeat(depth))
}
