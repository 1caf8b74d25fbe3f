//! Raddle's errors as the exceptions of `raddle._errors`.

use std::io;

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::import_exception;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use raddle::{Diagnostic, Diagnostics, Error, Severity, formats};

import_exception!(raddle._errors, ArgumentError);
import_exception!(raddle._errors, CheckError);
import_exception!(raddle._errors, CompileError);
import_exception!(raddle._errors, DeviceError);

pub fn bad_argument(message: impl Into<String>) -> PyErr {
    ArgumentError::new_err(message.into())
}

pub trait Raise<T> {
    fn raise(self, py: Python) -> PyResult<T>;
}

impl<T> Raise<T> for Result<T, Error> {
    fn raise(self, py: Python) -> PyResult<T> {
        self.or_else(|error| Err(exception(py, error)?))
    }
}

#[cold]
fn exception(py: Python, error: Error) -> PyResult<PyErr> {
    Ok(match error {
        Error::Program(errors) => CompileError::new_err(located(py, &errors)?),
        Error::Faulted { faults, printed } => {
            print(py, &printed)?;
            CheckError::new_err(located(py, &faults)?)
        }
        Error::Cancelled => {
            py.check_signals()?;
            PyKeyboardInterrupt::new_err(())
        }
        // It holds the exception of `sys.stdout`.
        Error::Output(cause) => cause.into(),
        Error::File(formats::Error::Read { ref cause, .. })
            if cause.kind() != io::ErrorKind::InvalidData =>
        {
            io::Error::new(cause.kind(), error.to_string()).into()
        }
        Error::Device(_) => DeviceError::new_err(error.to_string()),
        _ => bad_argument(error.to_string()),
    })
}

/// The arguments of an exception that has diagnostics.
fn located(py: Python, diagnostics: &Diagnostics) -> PyResult<(String, Py<PyTuple>)> {
    let class = py.import("raddle._errors")?.getattr("Diagnostic")?;
    let describe = |Diagnostic { severity, message, span, .. }: &Diagnostic| {
        let severity = if *severity == Severity::Error { "error" } else { "warning" };
        let at = diagnostics.sources.locate(*span);
        let (file, line, column) =
            (at.map(|it| it.file), at.map(|it| it.line), at.map(|it| it.column));
        class.call1((severity, message, file, line, column))
    };
    let list = diagnostics.list.iter().map(describe).collect::<PyResult<Vec<_>>>()?;
    Ok((diagnostics.to_string(), PyTuple::new(py, list)?.unbind()))
}

/// Writes to `sys.stdout`, which is where notebooks and test runners look.
pub fn print(py: Python, text: &str) -> PyResult<()> {
    if !text.is_empty() {
        let out = py.import("sys")?.getattr("stdout")?;
        if !out.is_none() {
            out.call_method1("write", (text,))?;
        }
    }
    Ok(())
}

pub struct Stdout;

impl io::Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Python::attach(|py| print(py, &String::from_utf8_lossy(bytes)))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
