//! The base of `raddle.Function`: a call, from Python's arguments to its result.

use std::sync::OnceLock;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyString, PyTuple};
use raddle::{Arguments, Array, Direction, Error, Extent, Function, FunctionKind};
use raddle::{Invocation, Kernel, Outputs, Ufunc};

use crate::argument::{Named, add, is_resident, receiver, refusal};
use crate::buffer::Buffer;
use crate::describe::{self, Described};
use crate::error::{self, Raise, Stdout, bad_argument};
use crate::extent::extent;
use crate::source::Source;
use crate::{interrupt, names, ndarray};

type Object<'py> = Bound<'py, PyAny>;

#[pyclass(frozen, subclass, module = "raddle._native")]
pub struct Callable {
    source: Py<Source>,
    /// Its overloads. A Diderot program has none, and no kind.
    functions: Vec<Function>,
    kind: Option<FunctionKind>,
    /// The names that positional arguments go by.
    positional: Vec<String>,
    /// The keywords that it takes for itself.
    #[pyo3(get, name = "_options")]
    options: &'static [&'static str],
    target: OnceLock<Target>,
}

enum Target {
    Kernel(Box<Kernel>),
    Ufunc(Box<Ufunc>),
}

/// What Python passes: values, of which the last have keywords.
#[derive(Clone, Copy)]
pub struct Given<'a, 'py> {
    pub values: &'a [Object<'py>],
    pub keywords: &'a [&'a str],
}

impl<'a, 'py> Given<'a, 'py> {
    fn positional(self) -> &'a [Object<'py>] {
        &self.values[..self.values.len() - self.keywords.len()]
    }

    fn named(self) -> impl Iterator<Item = (&'a str, &'a Object<'py>)> {
        self.keywords.iter().copied().zip(&self.values[self.positional().len()..])
    }

    fn lend<R>(
        positional: impl IntoIterator<Item = Object<'py>>,
        named: Option<&Bound<'py, PyDict>>,
        call: impl FnOnce(Given<'_, 'py>) -> PyResult<R>,
    ) -> PyResult<R> {
        let (keys, named): (Vec<_>, Vec<_>) = named.into_iter().flatten().unzip();
        let keywords = keys.iter().map(|key| key.extract()).collect::<PyResult<Vec<&str>>>()?;
        let values = Vec::from_iter(positional.into_iter().chain(named));
        call(Given { values: &values, keywords: &keywords })
    }
}

/// The result of a call, or else the first argument that it does not take as it stands.
type Attempt<'a, 'py> = Result<Object<'py>, (&'a str, &'a Object<'py>)>;

impl Callable {
    #[inline]
    pub fn call<'py>(this: &Bound<'py, Self>, given: Given<'_, 'py>) -> PyResult<Object<'py>> {
        let py = this.py();
        Self::attempt(this, given)?.or_else(|_| {
            let parts = (PyTuple::new(py, given.positional())?, given.named().into_py_dict(py)?);
            this.call_method1(intern!(py, "_adapt_and_call"), parts)
        })
    }

    #[inline]
    fn attempt<'a, 'py>(
        object: &'a Bound<'py, Self>,
        given: Given<'a, 'py>,
    ) -> PyResult<Attempt<'a, 'py>> {
        let (py, this) = (object.py(), object.get());
        let by_place = this.names_for(given.positional().len())?;
        let (mut arguments, mut options) = (Named::new(), [None; 2]);
        for (index, value) in given.values.iter().enumerate() {
            let name = match by_place.get(index) {
                Some(name) => name,
                None => {
                    let keyword = given.keywords[index - by_place.len()];
                    if let Some(option) = this.options.iter().position(|it| *it == keyword) {
                        options[option] = Some(value).filter(|value| !value.is_none());
                        continue;
                    }
                    this.parameter_for(keyword, by_place)?
                }
            };
            if add(&mut arguments, name, value).is_none() {
                return Ok(Err((name, value)));
            }
        }
        let call = |call: &mut Invocation| call.call_printing_to(&mut Stdout);
        let outputs = match (this.target(py)?, options) {
            (Target::Kernel(kernel), [threads, groups]) if !kernel.is_host_code() => {
                this.launch(py, kernel, &mut arguments, extent(threads, groups)?)?;
                return Ok(Ok(py.None().into_bound(py)));
            }
            (Target::Kernel(kernel), [Some(steps), _]) => {
                let limits = limited(kernel, steps)?;
                this.run(py, kernel.invoke().starting_from(&limits), &mut arguments, call)?
            }
            (Target::Kernel(kernel), _) => {
                this.run(py, &mut kernel.invoke(), &mut arguments, call)?
            }
            (Target::Ufunc(ufunc), [Some(out), _]) => {
                let (Some(receiver), Some(name)) = (receiver(out), this.only_output()) else {
                    return Ok(Err(("out", out)));
                };
                this.run(py, ufunc.invoke().arg(name, receiver), &mut arguments, call)?;
                return Ok(Ok(out.clone()));
            }
            (Target::Ufunc(ufunc), _) => this.run(py, &mut ufunc.invoke(), &mut arguments, call)?,
        };
        Self::result(object, outputs, given).map(Ok)
    }

    fn only_output(&self) -> Option<&str> {
        let mut outputs = self.functions.first()?.outputs();
        outputs.next().filter(|_| outputs.next().is_none()).map(|(name, _)| name)
    }

    #[inline]
    fn names_for(&self, count: usize) -> PyResult<&[String]> {
        self.positional.get(..count).ok_or_else(|| {
            let most = self.positional.len();
            bad_argument(format!(
                "it takes {most} positional argument(s), not {count}; global parameters go by name"
            ))
        })
    }

    #[inline]
    fn parameter_for<'a>(&self, keyword: &'a str, by_place: &[String]) -> PyResult<&'a str> {
        match names::unescaped(keyword, self.options) {
            name if by_place.iter().any(|taken| taken == name) => {
                Err(bad_argument(format!("`{name}` is given a value twice")))
            }
            name => Ok(name),
        }
    }

    /// Threads that race to make it all use the first, so its code is compiled once.
    #[inline]
    fn target(&self, py: Python) -> PyResult<&Target> {
        if let Some(target) = self.target.get() {
            return Ok(target);
        }
        let Source { module, device, .. } = self.source.get();
        let made = py.detach(|| match self.functions.first() {
            Some(Function { name, kind: FunctionKind::Plain, .. }) => {
                module.ufunc(name, device).map(|it| Target::Ufunc(it.into()))
            }
            entry => {
                module.kernel(entry.map(|it| &*it.name), device).map(|it| Target::Kernel(it.into()))
            }
        });
        made.raise(py).map(|made| self.target.get_or_init(|| made))
    }

    #[inline]
    fn launch(
        &self,
        py: Python,
        kernel: &Kernel,
        named: &mut Named,
        extent: Extent,
    ) -> PyResult<()> {
        if let Some(outcome) = kernel.launch_if_brief(named, extent) {
            return outcome.raise(py);
        }
        let report = self.run(py, &mut kernel.invoke(), named, |call| call.launch(extent))?;
        error::print(py, &report.printed)
    }

    /// Lets other threads and Ctrl-C in meanwhile.
    #[inline]
    fn run<'a, 'b: 'a, T: Send>(
        &self,
        py: Python,
        call: &mut Invocation<'a>,
        named: &mut Named<'b>,
        run: impl FnOnce(&mut Invocation<'a>) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        named.drain(..).for_each(|(name, argument)| _ = call.arg(name, argument));
        if let Some(cancel) = interrupt::arm(py)? {
            call.cancelled_by(cancel);
        }
        py.detach(|| run(call)).map_err(|error| names::respelled(error, self.options)).raise(py)
    }

    fn result<'py>(
        this: &Bound<'py, Self>,
        outputs: Outputs,
        given: Given,
    ) -> PyResult<Object<'py>> {
        let (py, stays) = (this.py(), given.values.iter().any(is_resident));
        let convert = |array: Array| match array.shape() {
            [] => ndarray::from_array(py, array)?.get_item(()),
            _ if stays => Bound::new(py, Buffer(array)).map(Bound::into_any),
            _ => ndarray::from_array(py, array),
        };
        let mut outputs = outputs.into_iter();
        let is_diderot = this.get().kind.is_none();
        match outputs.as_slice() {
            [] if !is_diderot => Ok(py.None().into_bound(py)),
            [(name, _)] if !is_diderot && !name.contains('.') => {
                convert(outputs.next().expect("there is one").1)
            }
            all => {
                let is_whole = is_diderot && all.iter().all(|(name, _)| !name.contains('-'));
                let named = PyDict::new(py);
                outputs.try_for_each(|(name, array)| named.set_item(name, convert(array)?))?;
                match is_whole {
                    true => Ok(named.into_any()),
                    false => this.call_method1(intern!(py, "_gather"), (named,)),
                }
            }
        }
    }
}

fn limited(kernel: &Kernel, steps: &Object) -> PyResult<Arguments> {
    let count =
        steps.extract().map_err(|_| bad_argument(format!("`max_steps` cannot be {steps}")))?;
    let mut arguments = kernel.arguments().raise(steps.py())?;
    arguments.limit_steps(count).raise(steps.py()).map(|()| arguments)
}

#[pymethods]
impl Callable {
    #[new]
    fn new(source: Py<Source>, name: &str) -> Self {
        let mut functions = source.get().functions.clone();
        functions.retain(|function| function.name == name);
        if let Some(entry) = functions.iter().find(|it| it.kind != FunctionKind::Plain) {
            functions = vec![entry.clone()];
        }
        functions.sort_by_key(|function| std::cmp::Reverse(function.parameters.len()));
        let positional = match &functions[..] {
            [] => Vec::new(),
            [only] => {
                let inputs = only.parameters.iter().filter(|it| it.direction != Direction::Out);
                inputs.map(|parameter| parameter.name.clone()).collect()
            }
            [longest, ..] => (0..longest.parameters.len()).map(|at| at.to_string()).collect(),
        };
        let kind = functions.first().map(|function| function.kind);
        let options: &[&str] = match kind {
            Some(FunctionKind::Kernel) => &["threads", "groups"],
            Some(FunctionKind::Plain) => &["out"],
            Some(FunctionKind::Exported | FunctionKind::Script) => &[],
            None => &["max_steps"],
        };
        Self { source, functions, kind, positional, options, target: OnceLock::new() }
    }

    #[pyo3(signature = (*positional, **named))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        positional: Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        Given::lend(positional, named, |given| Self::call(this, given))
    }

    fn _call_adapted<'py>(
        this: &Bound<'py, Self>,
        named: &Bound<'py, PyDict>,
    ) -> PyResult<Object<'py>> {
        Given::lend([], Some(named), |given| {
            Self::attempt(this, given)?.map_err(|(name, value)| refusal(name, value))
        })
    }

    /// `"kernel"`, `"exported"`, `"plain"`, `"script"` or `"diderot"`.
    #[getter]
    fn kind<'py>(&self, py: Python<'py>) -> &Bound<'py, PyString> {
        match self.kind {
            Some(FunctionKind::Kernel) => intern!(py, "kernel"),
            Some(FunctionKind::Exported) => intern!(py, "exported"),
            Some(FunctionKind::Plain) => intern!(py, "plain"),
            Some(FunctionKind::Script) => intern!(py, "script"),
            None => intern!(py, "diderot"),
        }
    }

    /// A kernel's `numthreads`, as (x, y, z).
    #[getter]
    fn group_size(&self, py: Python) -> PyResult<Option<(u32, u32, u32)>> {
        Ok(match self.target(py)? {
            Target::Kernel(kernel) if !kernel.is_host_code() => Some(kernel.group_size().into()),
            _ => None,
        })
    }

    /// The seconds that this process has spent compiling it, or loading it from the cache.
    #[getter]
    fn compile_time(&self) -> f64 {
        self.target.get().map_or(0.0, |target| match target {
            Target::Kernel(kernel) => kernel.compile_time().as_secs_f64(),
            Target::Ufunc(ufunc) => ufunc.compile_time().as_secs_f64(),
        })
    }

    fn _parameters(&self, py: Python) -> PyResult<Vec<Described>> {
        match self.target(py)? {
            Target::Kernel(kernel) => {
                describe::parameters(&self.source.get().module, kernel, &self.positional)
            }
            Target::Ufunc(ufunc) => describe::operands(ufunc, &self.functions[0]),
        }
        .raise(py)
    }

    fn _outputs(&self, py: Python) -> PyResult<Vec<Described>> {
        Ok(match self.target(py)? {
            Target::Kernel(kernel) => describe::outputs(kernel),
            Target::Ufunc(_) => describe::results(&self.functions[0]),
        })
    }

    fn _overloads(&self) -> Vec<String> {
        self.functions.iter().map(describe::declaration).collect()
    }

    fn _positional(&self, count: usize) -> PyResult<Vec<String>> {
        Ok(self.names_for(count)?.iter().map(|name| self._escaped(name)).collect())
    }

    fn _escaped(&self, name: &str) -> String {
        names::escaped(name, self.options)
    }

    fn _unescaped<'a>(&self, keyword: &'a str) -> &'a str {
        names::unescaped(keyword, self.options)
    }
}
