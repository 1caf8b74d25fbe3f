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
    let form = match to {
        Form::Ir => raddle::Form::Ir { after: after.as_deref() },
        _ if after.is_some() => {
            return Err(Error::Input("`--after` goes only with `--to ir`".into()));
        }
        Form::Cfg => raddle::Form::Cfg,
        Form::Llvm => raddle::Form::Llvm,
        Form::Asm => raddle::Form::Assembly,
    };
    let code =
        source.load()?.emit(source.entry.as_deref(), source.device, source.cpu_or_host()?, form)?;
    match output {
        Some(path) => Ok(Staged::bytes(path, code.as_bytes())?.commit()?),
        None => output::print(code.as_bytes()),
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
