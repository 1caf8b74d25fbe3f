//! The `raddle` program.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    raddle_cli::main(env::current_exe().ok().as_deref(), &Vec::from_iter(env::args_os())).into()
}
