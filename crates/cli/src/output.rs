//! Standard output, and the messages on standard error.

use std::io::{self, BufWriter, IsTerminal, Write};

use raddle::{Diagnostic, Diagnostics, Error, Style, Unbound};

/// Writes to standard output. A reader that has gone away is no error.
pub fn with_stdout(
    write: impl FnOnce(&mut dyn Write) -> Result<io::Result<()>, Error>,
) -> Result<(), Error> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out)?.and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(raddle::formats::Error::Write { path: "standard output".into(), cause }.into())
        }
        _ => Ok(()),
    }
}

/// Lets a program run on to write its files when its text has no more reader.
pub struct Lenient<W>(pub W);

impl<W: Write> Write for Lenient<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.write(bytes) {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(bytes.len()),
            written => written,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub fn print(text: &[u8]) -> Result<(), Error> {
    with_stdout(|out| Ok(out.write_all(text)))
}

pub fn diagnose(diagnostics: &Diagnostics) {
    let is_coloured =
        io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|v| v.is_empty());
    if !diagnostics.list.is_empty() {
        let text = diagnostics.render(if is_coloured { Style::Coloured } else { Style::Plain });
        // There is nowhere left to tell of a failure.
        let _ = writeln!(io::stderr(), "{text}");
    }
}

pub fn report(error: &Error) {
    let list = match error {
        Error::Program(diagnostics) | Error::Faulted { faults: diagnostics, .. } => {
            return diagnose(diagnostics);
        }
        Error::Unbound(unbound) => unbound.iter().take(20).map(explain_unbound).collect(),
        _ => vec![Diagnostic::error(Default::default(), error.to_string())],
    };
    diagnose(&Diagnostics { list, sources: Default::default() });
}

fn explain_unbound(Unbound { name, type_name, takes_array }: &Unbound) -> Diagnostic {
    let remedy = match takes_array {
        true => format!("give it `--in {name}=FILE` or `--zeros {name}=SHAPE`"),
        false => format!("give it `--set {name}=VALUE`, or pass `--zero-unbound`"),
    };
    let message = format!("no value is bound to the parameter `{name}`, of type `{type_name}`");
    Diagnostic::error(Default::default(), message).with_help(remedy)
}
