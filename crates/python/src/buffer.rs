//! `raddle.Buffer`.

use numpy::{PyArrayDescr, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyTuple, PyType};
use raddle::formats::{Header, Scalar};
use raddle::{Array, View};

use crate::error::{Raise, bad_argument};
use crate::{dlpack, dtype, ndarray};

/// An array that stays on the device that last used it, until it is read. It starts as a copy.
#[pyclass(frozen, module = "raddle")]
pub struct Buffer(pub Array);

/// Lends `work` any object that NumPy can make an array of, with the GIL released.
pub fn with_view<T: Send>(
    array: &Bound<PyAny>,
    dtype: Option<&Bound<PyAny>>,
    work: impl FnOnce(&View) -> Result<T, raddle::Error> + Send,
) -> PyResult<T> {
    let py = array.py();
    let array = py.import("raddle._values")?.call_method1("on_host", (array, dtype))?;
    let array = array.cast::<PyUntypedArray>()?;
    let view = ndarray::view(array).ok_or_else(|| dtype::unsupported("array", &array.dtype()))?;
    py.detach(|| work(&view)).raise(py)
}

#[pymethods]
impl Buffer {
    #[new]
    #[pyo3(signature = (array, dtype = None))]
    fn new(array: &Bound<PyAny>, dtype: Option<&Bound<PyAny>>) -> PyResult<Self> {
        with_view(array, dtype, Array::copy_of).map(Self)
    }

    /// A buffer of zeros, which are `float32` by default.
    #[staticmethod]
    #[pyo3(signature = (shape, dtype = None))]
    fn zeros(py: Python, shape: &Bound<PyAny>, dtype: Option<&Bound<PyAny>>) -> PyResult<Self> {
        let axes = shape.extract::<Vec<usize>>().or_else(|_| shape.extract().map(|it| vec![it]));
        let axes = axes.map_err(|_| bad_argument(format!("`shape` cannot be {shape:?}")))?;
        let item = match dtype.map(|it| PyArrayDescr::new(py, it)).transpose()? {
            Some(it) => {
                dtype::header_from_numpy(&it).ok_or_else(|| dtype::unsupported("dtype", &it))?
            }
            None => Header::new(Scalar::F32, []),
        };
        Array::zeros(Header { shape: [axes, item.shape].concat(), ..item }).raise(py).map(Self)
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.shape())
    }

    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArrayDescr>> {
        dtype::to_numpy(py, &self.0.header().dtype)
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.0.header().size()
    }

    /// A copy of the contents.
    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        ndarray::from_array(py, self.0.clone())
    }

    /// Replaces the contents with those of an array of the same shape, cast to this dtype.
    fn copy_from(&self, array: &Bound<PyAny>) -> PyResult<()> {
        with_view(array, Some(self.dtype(array.py())?.as_any()), |view| self.0.copy_from(view))
    }

    /// Unless a copy was asked for it is read-only, since a write to it would be lost.
    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<&Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if copy == Some(false) {
            return Err(PyValueError::new_err("NumPy can have only a copy of a Buffer"));
        }
        let array = py.import("numpy")?.call_method1("asarray", (self.numpy(py)?, dtype))?;
        if copy.is_none() {
            array.getattr("flags")?.setattr("writeable", false)?;
        }
        Ok(array)
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        (if self.0.cuda_memory().is_some() { dlpack::CUDA } else { dlpack::CPU }, 0)
    }

    /// Its own memory if that is on CUDA, and otherwise a copy.
    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        // No work is under way between launches, so no stream has anything to wait for.
        let _ = stream;
        match (dl_device.unwrap_or_else(|| self.__dlpack_device__()), self.0.cuda_memory()) {
            ((dlpack::CUDA, 0), Some(memory)) if copy != Some(true) => {
                dlpack::export(py, memory, self.0.header(), max_version)
            }
            ((dlpack::CPU, 0), _) if copy != Some(false) => {
                let options = max_version.map(|it| ("max_version", it)).into_py_dict(py)?;
                self.numpy(py)?.call_method("__dlpack__", (), Some(&options))
            }
            _ => Err(PyBufferError::new_err(
                "a Buffer lends its own memory on CUDA, or a copy on the host",
            )),
        }
    }

    fn __len__(&self) -> PyResult<usize> {
        self.0.shape().first().copied().ok_or_else(|| PyTypeError::new_err("it has no axes"))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyAny>,))> {
        Ok((py.get_type::<Self>(), (self.numpy(py)?,)))
    }

    fn __repr__(&self) -> String {
        format!("<raddle.Buffer: {}>", self.0.header())
    }
}
