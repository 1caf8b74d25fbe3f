//! `raddle run`: binds the arguments, launches, and writes the results.

use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal};
use std::mem::discriminant;
use std::num::NonZero;
use std::path::Path;
use std::time::Duration;

use raddle::formats::Staged;
use raddle::interface::Interface;
use raddle::{
    Arguments, Checkpoint, Device, DeviceKind, DeviceOptions, Diagnostic, Diagnostics, Error,
    Extent, Kernel, Module, Trial,
};
use serde_json::Value;

use crate::options::Run;
use crate::{diderot, output};

pub fn run(run: &Run, module: &Module) -> Result<(), Error> {
    let workers = run.workers.and_then(|count| NonZero::new(count.into()));
    let options = DeviceOptions {
        workers,
        cpu: run.source.cpu,
        allowed: run.allow.clone(),
        in_place_of: run.in_place_of,
    };
    let kernel =
        module.kernel(run.source.entry.as_deref(), &Device::open(run.source.device, &options)?)?;
    output::diagnose(&kernel.warnings());

    let mut arguments = bind(run, &kernel)?;
    probe_outputs(run, &arguments)?;
    mention_unused_outputs(run, &kernel);
    if kernel.is_host_code() && run.groups.or(run.threads).is_some() {
        let problem =
            "only a kernel takes `--threads` and `--groups`; array code sizes its own launches";
        return Err(Error::Input(problem.into()));
    }
    let times = match run.target.clone() {
        Some(target) => {
            let trial = Trial { target, extent: extent(run, &arguments)?, workers };
            let printed = show_faulted(kernel.try_library(&mut arguments, &trial))?;
            output::print(printed.as_bytes()).map(|()| Vec::new())?
        }
        None if kernel.is_host_code() => call(run, &kernel, &mut arguments)?,
        None => launch(run, &kernel, &arguments)?,
    };

    // Every file is written in full before any takes its place.
    let staged = run.outputs.iter().map(|(name, path)| arguments.stage(name, path));
    let mut staged = staged.collect::<Result<Vec<_>, _>>()?;
    if let Some(path) = &run.timing {
        staged.push(Staged::bytes(path, timing(kernel.compile_time(), &times).as_bytes())?);
    }
    for name in &run.print {
        output::with_stdout(|out| Ok(arguments.print(name, out)?.and_then(|()| writeln!(out))))?;
    }
    Ok(staged.into_iter().try_for_each(Staged::commit)?)
}

/// What an option gives a parameter.
enum Given<'a> {
    Zeros(&'a [u64]),
    File(&'a Path),
    Json(&'a Value),
    Alias(&'a str, usize),
}

fn bind(run: &Run, kernel: &Kernel) -> Result<Arguments, Error> {
    let mut all: Vec<_> =
        run.zeros.iter().map(|(name, sizes)| (name, Given::Zeros(sizes))).collect();
    all.extend(run.inputs.iter().map(|(name, path)| (name, Given::File(path))));
    all.extend(run.set.iter().map(|(name, value)| (name, Given::Json(value))));
    // A whole is bound before its parts, whose paths are longer.
    all.sort_by_key(|(name, _)| name.len());
    all.extend(run.alias.iter().map(|(name, (other, first))| (name, Given::Alias(other, *first))));

    let mut arguments = kernel.arguments()?;
    arguments.set_raw_layout(run.cbuffer_layout);
    run.format.iter().try_for_each(|(name, format)| arguments.set_format(name, *format))?;
    let mut seen = HashMap::new();
    for (name, given) in all {
        // Only a texture's options add up: its shape, its texels, and its sampler's settings.
        if let Some(before) = seen.insert(name, discriminant(&given))
            && (before == discriminant(&given) || arguments.texture(name).is_err())
        {
            return Err(Error::Input(format!("`{name}` is given a value twice")));
        }
        match given {
            Given::Zeros(sizes) => arguments
                .zeros(name, &Vec::from_iter(sizes.iter().rev().map(|&size| size as usize))),
            Given::File(path) => arguments.load(name, path),
            Given::Json(value) => arguments.set(name, value),
            Given::Alias(other, first) => arguments.alias(name, other, first),
        }?;
    }
    run.mips.iter().try_for_each(|(name, levels)| arguments.make_mips(name, *levels))?;
    run.steps.map_or(Ok(()), |steps| arguments.limit_steps(steps))?;
    arguments.load_defaults()?;
    if run.zero_unbound {
        arguments.zero_unbound()?;
    }
    arguments.require_complete().map(|()| arguments)
}

/// Finds before the launch what would fail after it.
fn probe_outputs(run: &Run, arguments: &Arguments) -> Result<(), Error> {
    let (mut paths, mut seen) =
        (run.outputs.iter().map(|output| &output.1).chain(&run.timing), HashSet::new());
    if let Some(path) = paths.find(|&path| !seen.insert(path)) {
        return Err(Error::Input(format!("two outputs would be written to `{}`", path.display())));
    }
    run.outputs.iter().try_for_each(|(name, path)| arguments.probe(name, path))?;
    run.print.iter().try_for_each(|name| arguments.shape(name).map(drop))?;
    Ok(run.timing.as_deref().map_or(Ok(()), Staged::probe)?)
}

/// Tells a person at a terminal that the results are not being kept.
fn mention_unused_outputs(run: &Run, kernel: &Kernel) {
    let is_trial = run.timing.is_some() || run.source.device == DeviceKind::Check;
    if is_trial || !run.outputs.is_empty() || !run.print.is_empty() || !io::stderr().is_terminal() {
        return;
    }
    let Interface { outputs, parameters, .. } = kernel.interface();
    let written = parameters.iter().filter(|parameter| kernel.writes(parameter));
    let mut names =
        outputs.iter().map(|output| &output.name).chain(written.map(|written| &written.name));
    if let Some(name) = names.next() {
        let warning = Diagnostic::warning(Default::default(), "no output will be written")
            .with_help(format!("pass `--out {name}=FILE` or `--print {name}`"));
        output::diagnose(&Diagnostics { list: vec![warning], sources: Default::default() });
    }
}

fn extent(run: &Run, arguments: &Arguments) -> Result<Extent, Error> {
    if let Some(extent) = run.groups.map(Extent::Groups).or(run.threads.map(Extent::Threads)) {
        return Ok(extent);
    }
    match run.outputs.first().map(|output| &output.0).or(run.print.first()) {
        Some(name) => arguments.shape(name).map(|shape| Extent::covering(&shape)),
        None => Ok(Extent::Output),
    }
}

/// Shows what a run that has faulted had printed.
fn show_faulted<T>(outcome: Result<T, Error>) -> Result<T, Error> {
    if let Err(Error::Faulted { printed, .. }) = &outcome {
        output::print(printed.as_bytes())?;
    }
    outcome
}

/// Gives the time of each launch. What the last one prints is shown.
fn launch(run: &Run, kernel: &Kernel, arguments: &Arguments) -> Result<Vec<Duration>, Error> {
    let extent = extent(run, arguments)?;
    let inputs = (run.repeat.get() > 1).then(|| arguments.checkpoint()).transpose()?;
    let mut times = Vec::new();
    loop {
        let report = show_faulted(kernel.launch(arguments, extent))?;
        times.push(report.elapsed);
        match &inputs {
            Some(inputs) if times.len() < run.repeat.get() => inputs.restore()?,
            _ => return output::print(report.printed.as_bytes()).map(|()| times),
        }
    }
}

/// As [`launch`], for host code.
fn call(run: &Run, kernel: &Kernel, arguments: &mut Arguments) -> Result<Vec<Duration>, Error> {
    let inputs = (run.repeat.get() > 1).then(|| arguments.checkpoint()).transpose()?;
    let mut times = Vec::new();
    for _ in 1..run.repeat.get() {
        // A run that fails is made again below, where what it prints is shown.
        let time = kernel.call(arguments, &mut io::sink());
        inputs.iter().try_for_each(Checkpoint::restore)?;
        let Ok(time) = time else { break };
        times.push(time);
    }
    let bar = diderot::show_progress(arguments);
    let time = kernel.call(arguments, &mut diderot::Beneath(&bar, output::Lenient(io::stdout())));
    bar.finish_and_clear();
    times.push(time?);
    output::print(&[]).map(|()| times)
}

fn timing(compile: Duration, launches: &[Duration]) -> String {
    let milliseconds = |time: &Duration| time.as_nanos() as f64 / 1e6;
    let launches: Vec<f64> = launches.iter().map(milliseconds).collect();
    format!("{}\n", serde_json::json!({ "compile_ms": milliseconds(&compile), "run_ms": launches }))
}
