//! The base of `raddle.Texture`. Its arrays all have the axes (depth, height, width, channels).

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use raddle::formats::TexelFormat;
use raddle::{Depth, Texture};

use crate::buffer::with_view;
use crate::error::{Raise, bad_argument};
use crate::ndarray;

#[pyclass(frozen, subclass, module = "raddle._native")]
pub struct Texels(pub Texture);

fn format_named(name: &str) -> PyResult<TexelFormat> {
    name.parse().map_err(|why| bad_argument(format!("cannot take `format`: {why}")))
}

fn depth_of(kind: &str) -> Depth {
    if kind == "3d" { Depth::Slices } else { Depth::Layers }
}

#[pymethods]
impl Texels {
    /// The same memory, unless it is to have other levels. `None` stands for all that it can.
    #[new]
    fn new(py: Python, first: &Self, levels: Option<usize>) -> PyResult<Self> {
        match levels.unwrap_or_else(|| first.0.most_levels()) {
            levels if levels == first.0.levels() => Ok(Self(first.0.clone())),
            levels => py.detach(|| first.0.with_levels(levels)).raise(py).map(Self),
        }
    }

    #[staticmethod]
    fn _copy_of(array: &Bound<PyAny>, format: Option<&str>, kind: &str) -> PyResult<Self> {
        let format = format.map(format_named).transpose()?;
        with_view(array, None, |view| Texture::copy_of(view, format, depth_of(kind))).map(Self)
    }

    #[staticmethod]
    fn _zeros(py: Python, shape: [usize; 3], format: &str, kind: &str) -> PyResult<Self> {
        let [z, y, x] = shape;
        Texture::zeroed(format_named(format)?, [x, y, z], depth_of(kind), 1).raise(py).map(Self)
    }

    /// The storage format, such as `rgba8unorm`.
    #[getter]
    fn format(&self) -> String {
        self.0.format().to_string()
    }

    /// The number of mip levels.
    #[getter]
    fn levels(&self) -> usize {
        self.0.levels()
    }

    fn _shape(&self) -> (usize, usize, usize) {
        let [x, y, z] = self.0.size_of(0);
        (z, y, x)
    }

    fn _level(&self, level: usize) -> PyResult<Self> {
        let absent = || PyIndexError::new_err(format!("it has {} mip levels", self.0.levels()));
        self.0.level(level).map(Self).ok_or_else(absent)
    }

    fn _numpy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        ndarray::from_array(py, py.detach(|| self.0.to_array(0)).raise(py)?)
    }

    /// Replaces the first level with an array of its shape.
    fn _copy_from(&self, array: &Bound<PyAny>) -> PyResult<()> {
        let own = &self.0;
        with_view(array, None, |view| {
            let new = Texture::copy_of(view, Some(own.format()), own.depth())?;
            let copy = |to: &mut [u8], from: &[u8]| {
                to[own.bytes_of(0)].copy_from_slice(&from[new.bytes_of(0)]);
            };
            own.buffer().fetch()?;
            own.buffer().write(|to| new.buffer().read(|from| copy(to, from)));
            Ok(())
        })
    }
}
