//! The `raddle` command.

mod build;
mod diderot;
mod options;
mod output;
mod run;
mod show;

use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;
use raddle::{Embedded, Error};

use options::{Cli, Command};

fn main() -> ExitCode {
    let result = match std::env::current_exe().ok().and_then(|own| Embedded::find(&own)) {
        Some(program) => diderot::run_embedded(&program, std::env::args_os()),
        None => Cli::try_parse().map_or_else(misunderstood, |cli| execute(cli.command)),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::report(&error);
            ExitCode::FAILURE
        }
    }
}

fn execute(command: Command) -> Result<(), Error> {
    match command {
        Command::Run(run) => run::run(&run, &run.load()?),
        Command::Check(source) => show::check(&source),
        Command::Reflect(source) => show::reflect(&source),
        Command::Emit(emit) => show::emit(&emit),
        Command::Explain(source) => show::explain(&source),
        Command::Build(build) => build::build(&build),
        Command::Devices => show::devices(),
    }
}

/// Reports wrong usage, or shows the help. A Diderot program has its own.
fn misunderstood(error: clap::Error) -> Result<(), Error> {
    let wants_help = error.kind() == ErrorKind::DisplayHelp;
    let help = wants_help.then(|| diderot::help(std::env::args_os())).flatten();
    output::print(help.unwrap_or_else(|| error.exit())?.as_bytes())
}
