//! The platforms that a library can be for, and the system's tools that link it.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use raddle_llvm::Cpu;

use super::Parts;
use crate::Error;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Static,
    Shared,
}

impl Kind {
    /// From a library's path, with its name: `libblur.a` is `blur`.
    pub fn of(path: &Path) -> Result<(Kind, &str), Error> {
        let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        let name = stem.strip_prefix("lib").filter(|rest| !rest.is_empty()).unwrap_or(stem);
        match path.extension().and_then(|ending| ending.to_str()) {
            Some("a") => Ok((Kind::Static, name)),
            Some("so") => Ok((Kind::Shared, name)),
            _ => Err(Error::Input(format!(
                "cannot build `{}`: a static library's name ends in `.a`, and a shared one's in `.so`",
                path.display()
            ))),
        }
    }
}

pub(super) struct Platform {
    architecture: &'static str,
    /// The plainest CPU with each of its instruction sets, oldest first.
    cpus: &'static [&'static str],
}

const PLATFORMS: &[Platform] = &[
    Platform { architecture: "x86_64", cpus: &["x86-64-v2", "x86-64-v3", "x86-64-v4"] },
    Platform { architecture: "aarch64", cpus: &["generic"] },
];

impl Platform {
    pub fn named(triple: Option<&str>) -> Result<&'static Platform, Error> {
        let own = format!("{}-{}", env::consts::ARCH, env::consts::OS);
        let parts: Vec<&str> = triple.unwrap_or(&own).split('-').collect();
        let fits =
            |platform: &&Platform| parts[0] == platform.architecture && parts.contains(&"linux");
        PLATFORMS.iter().find(fits).ok_or_else(|| {
            let known = "`x86_64-unknown-linux-gnu` and `aarch64-unknown-linux-gnu`";
            Error::Input(format!("cannot build for `{}`: the targets are {known}", parts.join("-")))
        })
    }

    pub fn cpus(&self) -> Vec<Cpu> {
        self.cpus.iter().flat_map(|name| Cpu::named(name)).collect()
    }

    fn is_own(&self) -> bool {
        (env::consts::ARCH, env::consts::OS) == (self.architecture, "linux")
    }

    /// The tool that a variable names, or else the usual one for this platform.
    fn tool(&self, variable: &str, own: &str, cross: &str) -> OsString {
        let usual = if self.is_own() {
            own.into()
        } else {
            format!("{}-linux-gnu-{cross}", self.architecture)
        };
        env::var_os(variable).filter(|tool| !tool.is_empty()).unwrap_or(usual.into())
    }

    /// Writes the parts of a library in a folder, and starts a command that compiles them.
    fn compiler(&self, folder: &Path, parts: &Parts) -> Result<Command, Error> {
        let mut compiler = Command::new(self.tool("CC", "cc", "gcc"));
        compiler.current_dir(folder).args(["-std=gnu11", "-O2", "-fPIC", "-pthread"]);
        compiler.args(env::var("CFLAGS").unwrap_or_default().split_whitespace()).arg("library.c");
        fs::write(folder.join("library.c"), &parts.source).map_err(trouble)?;
        for (number, code) in parts.code.iter().enumerate() {
            fs::write(folder.join(format!("{number}.o")), &code.object).map_err(trouble)?;
            compiler.arg(format!("{number}.o"));
        }
        Ok(compiler)
    }

    /// The bytes of a library.
    pub fn link(&self, kind: Kind, path: &Path, parts: &Parts) -> Result<Vec<u8>, Error> {
        let folder = tempfile::tempdir().map_err(trouble)?;
        let mut compiler = self.compiler(folder.path(), parts)?;
        match kind {
            Kind::Shared => {
                let name = path.file_name().unwrap_or_default();
                run(
                    "CC",
                    compiler
                        .args(["-shared", "-o", "library", "-Xlinker", "-soname", "-Xlinker"])
                        .arg(name),
                )?;
            }
            Kind::Static => {
                run("CC", compiler.args(["-r", "-nostdlib", "-o", "raddle.o"]))?;
                run(
                    "AR",
                    Command::new(self.tool("AR", "ar", "ar"))
                        .current_dir(&folder)
                        .args(["rcs", "library", "raddle.o"]),
                )?;
            }
        }
        fs::read(folder.path().join("library")).map_err(trouble)
    }

    /// Links a library with a `main`, runs that in a folder, and gives what it prints.
    pub fn run_program(&self, folder: &Path, parts: &Parts, main: &str) -> Result<String, Error> {
        fs::write(folder.join("program.h"), &parts.header.text).map_err(trouble)?;
        fs::write(folder.join("main.c"), main).map_err(trouble)?;
        let (mut compiler, program) = (self.compiler(folder, parts)?, folder.join("program"));
        compiler.args(["main.c", "-o"]).arg(&program);
        let mut command = Command::new(&program);
        if !self.is_own() {
            // The emulator then needs none of that platform's shared libraries.
            compiler.arg("-static");
            let usual = format!("qemu-{}", self.architecture);
            command = Command::new(env::var_os("EMULATOR").unwrap_or(usual.into()));
            command.arg(&program);
        }
        run("CC", &mut compiler)?;
        run("EMULATOR", command.current_dir(folder))
    }
}

pub(super) fn trouble(cause: io::Error) -> Error {
    Error::Device(format!("cannot use a temporary folder: {cause}"))
}

/// Gives what it prints.
fn run(variable: &str, command: &mut Command) -> Result<String, Error> {
    let (outcome, tool) = (command.output(), command.get_program().display());
    match outcome {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        Ok(output) => Err(Error::Device(format!(
            "`{tool}` failed with {}:\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr).trim_end()
        ))),
        Err(cause) => Err(Error::Device(format!(
            "cannot run `{tool}`: {cause}; install it, or name another in `{variable}`"
        ))),
    }
}
