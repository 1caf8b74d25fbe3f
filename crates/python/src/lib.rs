//! `raddle._native`, the extension module under the Python package in `../raddle`.
//!
//! It takes the arguments that are common, so that a call with those runs no Python. The package
//! turns all others into those, and has what is easier said in Python.

mod argument;
mod buffer;
mod callable;
mod describe;
mod dlpack;
mod dtype;
mod error;
mod extent;
mod interrupt;
mod names;
mod ndarray;
mod source;
mod texture;
mod vectorcall;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        argument::File,
        buffer::Buffer,
        callable::Callable,
        dlpack::Tensor,
        interrupt::after_fork,
        source::{Device, Source},
        texture::Texels,
        vectorcall::with_vectorcall,
    };

    #[pymodule_init]
    fn add_version(module: &Bound<PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    /// Runs the `raddle` command, and gives its exit status.
    #[pyfunction]
    fn command(launcher: Option<PathBuf>, words: Vec<OsString>) -> u8 {
        raddle_cli::main(launcher.as_deref(), &words)
    }
}
