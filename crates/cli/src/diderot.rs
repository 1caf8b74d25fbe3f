//! What the command adds for a Diderot program: its own help, its progress on a terminal, and the
//! command line of its executable.

use std::ffi::OsString;
use std::io;

use clap::{Args, FromArgMatches, Parser};
use indicatif::{ProgressBar, ProgressStyle};
use raddle::{Arguments, Embedded, Error, InputKind, Manifest, Progress};

use crate::options::{Cli, Command, Run};
use crate::{output, run};

/// A run that has taken less than this shows no progress.
const QUIET_SECONDS: f32 = 0.5;

/// The help for `raddle run x.diderot --help`, if that is what these words are.
pub fn help(words: impl Iterator<Item = OsString>) -> Option<Result<String, Error>> {
    let others = words.filter(|word| !asks_for_help(word));
    let Command::Run(run) = Cli::try_parse_from(others).ok()?.command else { return None };
    let manifest = run.source.load().and_then(|module| module.manifest()).transpose()?;
    let command = format!("raddle run {}", run.source.file.display());
    Some(manifest.map(|manifest| describe(&command, &manifest)))
}

/// Runs the program in an executable, which takes the options of `raddle run`.
pub fn run_embedded(
    program: &Embedded,
    mut words: impl Iterator<Item = OsString>,
) -> Result<(), Error> {
    let (name, words) = (words.next().unwrap_or_default(), words.collect::<Vec<_>>());
    if let Some(manifest) = words.iter().any(asks_for_help).then(|| program.module.manifest()) {
        let text = describe(&name.to_string_lossy(), &manifest?.unwrap_or_default());
        return output::print(text.as_bytes());
    }
    let parse = |words: &[OsString]| {
        let usage = format!("{} [OPTIONS]", name.display());
        let command = Run::augment_args(clap::Command::new("program")).override_usage(usage);
        let matches =
            command.args_override_self(true).get_matches_from([&name; 2].into_iter().chain(words));
        Run::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    };
    let mut run = parse(&words);
    if run.source != parse(&[]).source {
        return Err(Error::Input(
            "this program is compiled already, so it takes no options for compiling".into(),
        ));
    }
    run.source.cpu = program.cpu;
    run::run(&run, &program.module)
}

fn asks_for_help(word: &OsString) -> bool {
    word == "--help" || word == "-h"
}

fn describe(command: &str, manifest: &Manifest) -> String {
    let inputs = manifest.inputs.iter().map(|input| {
        let (name, ty) = (&input.name, &input.ty);
        let is_file = input.file.is_some() || matches!(input.kind, InputKind::Image { .. });
        let usage =
            if is_file { format!("--in {name}=FILE") } else { format!("--set {name}=VALUE") };
        let default =
            input.default.as_ref().map_or("required".into(), |text| format!("default: {text}"));
        (usage, format!("{} [{ty}; {default}]", input.description).trim_start().into())
    });
    let outputs = manifest.outputs.iter().map(|output| {
        let files = if output.is_sequence { "; as FILE-len and FILE-data" } else { "" };
        (format!("--out {}=FILE", output.name), format!("[{}{files}]", output.ty))
    });
    let steps = ("--steps N".into(), "Stop after this many super-steps".into());
    let others = ("--print NAME".into(), "Print an output, as JSON".into());
    let sections: [(_, Vec<(String, String)>); 3] = [
        ("Inputs", inputs.collect()),
        ("Outputs", outputs.collect()),
        ("Options", vec![steps, others]),
    ];
    let rows = sections.iter().flat_map(|(_, rows)| rows);
    let width = rows.map(|(usage, _)| usage.chars().count()).max().unwrap_or(0);
    let mut text = format!("Usage: {command} [OPTIONS]\n");
    for (title, rows) in sections.iter().filter(|(_, rows)| !rows.is_empty()) {
        text += &format!("\n{title}:\n");
        text.extend(rows.iter().map(|(usage, about)| format!("  {usage:width$}  {about}\n")));
    }
    text + "\nOutputs can be .nrrd, .npy, .png or .exr. `raddle run --help` lists every option.\n"
}

/// Shows a long run's progress, if standard error is a terminal.
pub fn show_progress(arguments: &mut Arguments) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{elapsed:>4} {bar:30} {msg}").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style);
    let shown = bar.clone();
    arguments.watch(move |Progress { steps, active, strands }| {
        if !shown.is_hidden() && shown.elapsed().as_secs_f32() > QUIET_SECONDS {
            shown.update(|state| {
                state.set_len(strands.into());
                state.set_pos((strands - active).into());
            });
            shown.set_message(format!("step {steps}: {active} of {strands} strands active"));
        }
    });
    bar
}

/// Writes with the progress bar out of the way.
pub struct Beneath<'a, W>(pub &'a ProgressBar, pub W);

impl<W: io::Write> io::Write for Beneath<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.length() {
            Some(_) => self.0.suspend(|| self.1.write(bytes)),
            None => self.1.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.1.flush()
    }
}
