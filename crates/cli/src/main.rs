//! The `raddle` command.

mod build;
mod options;
mod output;
mod run;
mod show;

use std::process::ExitCode;

use clap::Parser;

use options::{Cli, Command};

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Run(run) => run::run(&run),
        Command::Check(source) => show::check(&source),
        Command::Reflect(source) => show::reflect(&source),
        Command::Emit(emit) => show::emit(&emit),
        Command::Explain(source) => show::explain(&source),
        Command::Build(build) => build::build(&build),
        Command::Devices => show::devices(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::report(&error);
            ExitCode::FAILURE
        }
    }
}
