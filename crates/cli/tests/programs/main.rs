//! Runs every program under `tests/programs` on every device. `directives.rs` has the format.
//!
//! `RADDLE_BIN` and `RADDLE_PROGRAMS` name another binary and another folder of programs.

mod configuration;
mod directives;
mod judge;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use configuration::{Configuration, Method};
use directives::{Case, Program};

fn setting(name: &str, default: &str) -> PathBuf {
    std::path::absolute(env::var_os(name).unwrap_or(default.into())).unwrap()
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("slang" | "hlsl" | "diderot") => vec![path],
        _ => fs::read_dir(path)
            .into_iter()
            .flatten()
            .flat_map(|entry| sources(entry.unwrap().path()))
            .collect(),
    }
}

fn attempt(
    program: &Program,
    case: &Case,
    configuration: &Configuration,
) -> Result<Completion, String> {
    match (&configuration.method, configuration.excuse(case)) {
        (Method::Skip(why), _) => Ok(Completion::ignored_with(why)),
        (_, Some(why)) => Ok(Completion::ignored_with(why)),
        (Method::Run(options), _) => judge::run(program, case, configuration.device, options),
        (Method::Assemble, _) => judge::assemble(program, case),
    }
}

fn trials(name: &str, path: &Path, configurations: &[Configuration]) -> Vec<Trial> {
    let program = match Program::read(path) {
        Ok(program) => Arc::new(program),
        Err(problem) => return vec![Trial::test(name, || Err(problem.into()))],
    };
    if program.cases.is_empty() {
        let is_test = !program.marks.is_empty();
        let check = Trial::test(name, move || judge::check(&program).map_err(Failed::from));
        return is_test.then_some(check).into_iter().collect();
    }
    let mut trials = Vec::new();
    for (index, case) in program.cases.iter().enumerate() {
        let number =
            if program.cases.len() > 1 { format!("#{}", index + 1) } else { String::new() };
        for configuration in configurations.iter().filter(|it| case.runs_on(it.device)).cloned() {
            let (name, program) =
                (format!("{name}{number}::{}", configuration.name), program.clone());
            let run = move || attempt(&program, &program.cases[index], &configuration);
            trials.push(Trial::ignorable_test(name, move || run().map_err(Failed::from)));
        }
    }
    trials
}

fn main() -> std::process::ExitCode {
    let root =
        setting("RADDLE_PROGRAMS", concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/programs"));
    let (mut paths, configurations) = (sources(root.clone()), configuration::all());
    paths.sort();
    for Configuration { name, method, .. } in &configurations {
        if let Method::Skip(why) = method {
            eprintln!("every test on {name} is skipped: {why}");
        }
    }
    let name = |path: &Path| path.strip_prefix(&root).unwrap().display().to_string();
    let trials = paths.iter().flat_map(|path| trials(&name(path), path, &configurations));
    let own = Trial::test("a_case_that_never_ends_fails", || Ok(judge::gives_up()?));
    libtest_mimic::run(&Arguments::from_args(), trials.chain([own]).collect()).exit_code()
}
