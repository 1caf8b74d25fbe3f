//! One launch or call, with arguments that are borrowed for no longer than it lasts.

mod direct;
mod loans;

use std::io;
use std::time::Duration;

use tinyvec::TinyVec;

use crate::cancel::NEVER;
use crate::error::suggest;
use crate::{Argument, Arguments, Array, Cancel, Error, Extent, Kernel, Report, Ufunc};
pub(crate) use direct::Plan;

/// An argument with the name of its parameter.
pub(crate) type Named<'a> = (&'a str, Argument<'a>);

/// The arguments of a launch or a call, from [`Kernel::invoke`] or [`Ufunc::invoke`].
/// It can be run any number of times.
///
/// A name is a parameter, a field of a `cbuffer`, or a path into either, such as `scene.lights[2]`.
/// Only what the entry point reaches, and has no default, needs an argument.
///
/// Arrays may overlap. Where they do and the kernel writes one, it sees its writes through both, or
/// the launch is refused: that happens only if one of them had to be copied, as [`View`](crate::View) tells.
pub struct Invocation<'a> {
    callee: Callee<'a>,
    base: Option<&'a Arguments>,
    cancel: &'a Cancel,
    /// Unlike a `SmallVec` it has no destructor of its own, so temporaries can be arguments.
    given: TinyVec<[Named<'a>; 8]>,
}

#[derive(Clone, Copy)]
pub(crate) enum Callee<'a> {
    Kernel(&'a Kernel),
    Ufunc(&'a Ufunc),
}

/// What a call gives: `result`, its fields that are arrays, `out` parameters, or Diderot's outputs.
#[derive(Clone)]
pub struct Outputs {
    pub(crate) arrays: Vec<(String, Array)>,
    /// From the start of the call to its end, without compiling or copying arguments.
    pub elapsed: Duration,
}

impl<'a> Invocation<'a> {
    #[inline]
    pub(crate) fn new(callee: Callee<'a>) -> Self {
        Self { callee, base: None, cancel: &NEVER, given: TinyVec::new() }
    }

    /// Gives a parameter its argument. Whether it suits shows when the invocation is run.
    #[inline]
    pub fn arg(&mut self, name: &'a str, argument: impl Into<Argument<'a>>) -> &mut Self {
        self.given.push((name, argument.into()));
        self
    }

    /// Takes whatever is not given here from arguments that the same kernel has made.
    pub fn starting_from(&mut self, arguments: &'a Arguments) -> &mut Self {
        self.base = Some(arguments);
        self
    }

    /// Lets a flag end it early.
    #[inline]
    pub fn cancelled_by(&mut self, cancel: &'a Cancel) -> &mut Self {
        self.cancel = cancel;
        self
    }

    /// Runs a compute shader to its end. The borrowed arrays then hold what it wrote.
    ///
    /// # Errors
    ///
    /// - [`Error::Unbound`] and [`Error::Input`] for arguments that are missing or do not suit, for a
    ///   launch that is too large, and for host code. Nothing has been written.
    /// - [`Error::Program`] if the device cannot compile the program, and [`Error::Device`] if it fails.
    /// - [`Error::File`] if a file cannot be read.
    /// - [`Error::Faulted`] and [`Error::Cancelled`], after which the arrays hold what was written.
    pub fn launch(&mut self, extent: Extent) -> Result<Report, Error> {
        let Self { callee: Callee::Kernel(kernel), base, cancel, .. } = *self else {
            return Err(Error::Input("a function is called, not launched".into()));
        };
        if let (Some(plan), None) = (&kernel.plan, base)
            && let Some(report) = plan.launch(kernel, &self.given, extent, cancel)
        {
            return report;
        }
        loans::with_arguments(kernel, base, &mut self.given, |arguments| {
            kernel.launch_until(&arguments, extent, cancel)
        })
    }

    /// Runs host code to its end. What it prints goes to standard output.
    ///
    /// A Diderot input that is not given is loaded from the file that the program names.
    ///
    /// # Errors
    ///
    /// As for [`Invocation::launch`], with [`Error::Input`] for a compute shader, and
    /// [`Error::Output`] if what it prints cannot be written.
    pub fn call(&mut self) -> Result<Outputs, Error> {
        self.call_printing_to(&mut io::stdout())
    }

    /// As [`Invocation::call`], and what it prints goes to `out` as it comes.
    ///
    /// # Errors
    ///
    /// As for [`Invocation::call`].
    pub fn call_printing_to(&mut self, out: &mut (dyn io::Write + Send)) -> Result<Outputs, Error> {
        let Self { callee, base, cancel, .. } = *self;
        let kernel = match (callee, base) {
            (Callee::Kernel(kernel), _) => kernel,
            (Callee::Ufunc(ufunc), None) => return ufunc.call(&mut self.given, out, cancel),
            (Callee::Ufunc(_), Some(_)) => {
                return Err(Error::Input("these arguments were made for a kernel".into()));
            }
        };
        loans::with_arguments(kernel, base, &mut self.given, |mut arguments| {
            let elapsed = kernel.call_until(&mut arguments, out, cancel)?;
            Ok(Outputs { arrays: arguments.into_outputs()?, elapsed })
        })
    }
}

impl Outputs {
    /// The output of some name. A function's own is `result`. A Diderot output that is a dynamic
    /// sequence `x` is two: each strand's offset and length in `x-len`, and the elements in `x-data`.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if there is none of that name.
    pub fn get(&self, name: &str) -> Result<&Array, Error> {
        let found = self.arrays.iter().find(|(own, _)| own == name);
        found.map(|(_, array)| array).ok_or_else(|| {
            let known = suggest(name, self.arrays.iter().map(|(own, _)| own.as_str()));
            Error::Input(format!("no output is named `{name}`; {known}"))
        })
    }
}

impl IntoIterator for Outputs {
    type Item = (String, Array);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.arrays.into_iter()
    }
}
