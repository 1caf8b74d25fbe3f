//! Devices, and a module on one.

use std::num::NonZero;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use raddle::{
    Cache, Conformance, Cpu, DeviceKind, DeviceOptions, Fault, MatrixOrder, Module, Options,
    SourceOptions,
};

use crate::error::{Raise, bad_argument};

#[pyclass(frozen, module = "raddle._native")]
pub struct Device(raddle::Device);

/// What a word stands for, in an option that takes one of a few.
fn choose<T>(
    option: &str,
    word: &str,
    choices: impl IntoIterator<Item = (&'static str, T)>,
) -> PyResult<T> {
    let (words, values): (Vec<_>, Vec<_>) = choices.into_iter().unzip();
    let found = words.iter().zip(values).find_map(|(own, value)| (*own == word).then_some(value));
    found.ok_or_else(|| {
        bad_argument(format!("`{option}` is one of `{}`, not `{word}`", words.join("`, `")))
    })
}

#[pymethods]
impl Device {
    #[new]
    fn new(
        py: Python,
        kind: &str,
        workers: Option<i64>,
        cpu: Option<&str>,
        allow: Vec<String>,
    ) -> PyResult<Self> {
        let kind = choose("device", kind, DeviceKind::ALL.iter().map(|&it| (it.word(), it)))?;
        let count = |count| {
            let workers = u16::try_from(count).ok().and_then(|it| NonZero::new(it.into()));
            workers.ok_or_else(|| bad_argument(format!("`workers` cannot be {count}")))
        };
        let fault = |word: &String| choose("allow", word, Fault::all().map(|it| (it.word(), it)));
        let cpu = cpu.map(Cpu::named).transpose();
        let options = DeviceOptions {
            workers: workers.map(count).transpose()?,
            cpu: cpu.map_err(|why| bad_argument(format!("cannot take `cpu`: {why}")))?,
            allowed: allow.iter().map(fault).collect::<PyResult<_>>()?,
            ..DeviceOptions::default()
        };
        py.detach(|| raddle::Device::open(kind, &options)).raise(py).map(Self)
    }

    fn describe(&self, py: Python) -> PyResult<String> {
        py.detach(|| self.0.describe()).raise(py)
    }
}

/// A module that has been checked, and the device that it is for.
#[pyclass(frozen, module = "raddle._native")]
pub struct Source {
    pub module: Module,
    pub device: raddle::Device,
    pub functions: Vec<raddle::Function>,
}

fn option<T: for<'a, 'py> FromPyObject<'a, 'py>>(all: &Bound<PyDict>, name: &str) -> PyResult<T> {
    let value = all.as_any().get_item(name)?;
    value.extract().map_err(|_| bad_argument(format!("`{name}` cannot be {value:?}")))
}

fn options(all: &Bound<PyDict>, is_cached: bool) -> PyResult<Options> {
    let orders = [("row", MatrixOrder::RowMajor), ("column", MatrixOrder::ColumnMajor)];
    let order: Option<String> = option(all, "matrix_layout")?;
    let conform: Vec<_> = option(all, "conform")?;
    let conformance = |(ty, interface, id)| Conformance { ty, interface, id };
    let source = SourceOptions {
        defines: option(all, "defines")?,
        include_paths: option(all, "include_paths")?,
        matrix_order: order.map(|word| choose("matrix_layout", &word, orders)).transpose()?,
        conformances: conform.into_iter().map(conformance).collect(),
        specializations: option(all, "specialize")?,
        array_lengths: option(all, "array_lengths")?,
    };
    Ok(Options {
        source,
        double: option(all, "double")?,
        fast_math: option(all, "fast_math")?,
        no_asserts: !option::<bool>(all, "asserts")?,
        cache: is_cached.then(Cache::for_user).flatten(),
        ..Options::default()
    })
}

impl Source {
    fn of(py: Python, module: Module, device: &Device) -> PyResult<Self> {
        let functions = py.detach(|| module.functions()).raise(py)?;
        Ok(Self { module, device: device.0.clone(), functions })
    }
}

#[pymethods]
impl Source {
    #[new]
    fn new(
        path: PathBuf,
        text: Option<String>,
        is_cached: bool,
        device: &Device,
        options: &Bound<PyDict>,
    ) -> PyResult<Self> {
        let (py, options) = (options.py(), self::options(options, is_cached)?);
        let module = match text {
            Some(text) => Module::from_source(path, text, options),
            None => py.detach(|| Module::load(path, options)).raise(py)?,
        };
        Self::of(py, module, device)
    }

    #[staticmethod]
    fn from_bytes(py: Python, data: &[u8], is_cached: bool, device: &Device) -> PyResult<Self> {
        let cache = is_cached.then(Cache::for_user).flatten();
        Self::of(py, Module::from_bytes(data, cache).raise(py)?, device)
    }

    fn to_bytes(&self, py: Python) -> PyResult<Vec<u8>> {
        py.detach(|| self.module.to_bytes()).raise(py)
    }

    /// Their names. An overloaded one comes more than once.
    fn functions(&self) -> Vec<&str> {
        match self.module.is_diderot() {
            true => vec!["main"],
            false => self.functions.iter().map(|function| &*function.name).collect(),
        }
    }

    fn warnings(&self, py: Python) -> PyResult<String> {
        py.detach(|| self.module.check(None)).raise(py).map(|warnings| warnings.to_string())
    }
}
