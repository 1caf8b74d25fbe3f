//! The `raddle` command, for the program of that name and for the Python package.

mod build;
mod diderot;
mod options;
mod output;
mod run;
mod show;

use std::ffi::OsString;
use std::path::Path;

use clap::Parser;
use clap::error::ErrorKind;
use raddle::{Embedded, Error};

use options::{Cli, Command};

/// Runs a command line, whose first word is the command's name, and gives the exit status.
///
/// `launcher` is a program that calls this with its own path. `raddle build` copies it to make a
/// Diderot executable, and if it is such a copy, the program in it is run.
pub fn main(launcher: Option<&Path>, words: &[OsString]) -> u8 {
    let result = match launcher.and_then(Embedded::find) {
        Some(program) => diderot::run_embedded(&program, words.iter().cloned()),
        None => match Cli::try_parse_from(words) {
            Ok(cli) => execute(cli.command, launcher),
            Err(error) => misunderstood(error, words),
        },
    };
    match result {
        Ok(()) => 0,
        Err(error) => {
            output::report(&error);
            1
        }
    }
}

fn execute(command: Command, launcher: Option<&Path>) -> Result<(), Error> {
    match command {
        Command::Run(run) => run::run(&run, &run.load()?),
        Command::Check(source) => show::check(&source),
        Command::Reflect(source) => show::reflect(&source),
        Command::Emit(emit) => show::emit(&emit),
        Command::Explain(source) => show::explain(&source),
        Command::Build(build) => build::build(&build, launcher),
        Command::Devices => show::devices(),
    }
}

/// Reports wrong usage, or shows the help. A Diderot program has its own.
fn misunderstood(error: clap::Error, words: &[OsString]) -> Result<(), Error> {
    let wants_help = error.kind() == ErrorKind::DisplayHelp;
    let help = wants_help.then(|| diderot::help(words.iter().cloned())).flatten();
    output::print(help.unwrap_or_else(|| error.exit())?.as_bytes())
}
