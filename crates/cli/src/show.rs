//! The commands that show something and run nothing.

use std::io::{self, Write};

use raddle::formats::Staged;
use raddle::{Device, DeviceKind, Error, Explanation};

use crate::options::{Emit, Form, Source};
use crate::output;

pub fn check(source: &Source) -> Result<(), Error> {
    source.load()?.check(source.entry.as_deref()).map(|warnings| output::diagnose(&warnings))
}

pub fn reflect(source: &Source) -> Result<(), Error> {
    let reflection = source.load()?.reflect(source.entry.as_deref())?;
    output::with_stdout(|out| {
        let written = serde_json::to_writer_pretty(&mut *out, &reflection);
        Ok(written.map_err(io::Error::from).and_then(|()| writeln!(out)))
    })
}

pub fn emit(Emit { to, after, output, source }: &Emit) -> Result<(), Error> {
    if after.is_some() && *to != Form::Ir {
        return Err(Error::Input("`--after` goes only with `--to ir`".into()));
    }
    let (module, entry, cpu) = (source.load()?, source.entry.as_deref(), source.cpu_or_host()?);
    let emit = |form| module.emit(entry, source.device, cpu, form);
    let code = match to {
        Form::Ir => emit(raddle::Form::Ir { after: after.as_deref() }),
        Form::Passes => module.pass_times(entry, source.device, cpu).map(String::into_bytes),
        Form::Cfg => emit(raddle::Form::Cfg),
        Form::Llvm => emit(raddle::Form::Llvm),
        Form::Asm => emit(raddle::Form::Assembly),
        Form::Ptx => emit(raddle::Form::Ptx),
        Form::Wgsl => emit(raddle::Form::Wgsl),
        Form::Spirv => emit(raddle::Form::SpirV),
    }?;
    match output {
        Some(path) => Ok(Staged::bytes(path, &code)?.commit()?),
        None => output::print(&code),
    }
}

pub fn explain(source: &Source) -> Result<(), Error> {
    let explanation = source.load()?.explain(source.entry.as_deref(), source.cpu_or_host()?)?;
    output::with_stdout(|out| Ok(write_explanation(&explanation, out)))
}

fn write_explanation(
    Explanation { summary, lines }: &Explanation,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "{summary}")?;
    for lines in lines.chunk_by(|a, b| a.file == b.file) {
        writeln!(out, "\n{}", lines[0].file)?;
        for line in lines {
            writeln!(out, "{:5} | {}", line.number, line.text.replace('\t', " "))?;
            for (column, fact) in &line.facts {
                writeln!(out, "      |{}^ {fact}", " ".repeat(*column))?;
            }
        }
    }
    Ok(())
}

pub fn devices() -> Result<(), Error> {
    let line = |&kind: &DeviceKind| {
        let state = Device::open(kind, &Default::default()).and_then(|device| device.describe());
        let state = state.unwrap_or_else(|why| format!("not available: {why}"));
        format!("{:7}{}\n", kind.word(), state.replace('\n', "\n       "))
    };
    output::print(DeviceKind::ALL.iter().map(line).collect::<String>().as_bytes())
}
