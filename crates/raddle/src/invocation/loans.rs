//! Binds borrowed arrays for the length of one run, and sees that what it writes gets back to them.

#![allow(unsafe_code)]

use super::Named;
use crate::arguments::{Converted, Need};
use crate::{Access, Argument, Arguments, Array, Buffer, Error, Kernel, Place, View};

/// An array that has been bound.
struct Loan {
    /// Which of the given arguments it is.
    index: usize,
    /// Its items, end to end: its own memory if that will do, or else a copy.
    items: Buffer,
    converted: Option<Converted>,
    is_written: bool,
}

/// Lends `run` the arguments, which it must not keep, nor any buffer that is bound in them.
pub(super) fn with_arguments<R>(
    kernel: &Kernel,
    base: Option<&Arguments>,
    given: &mut [Named],
    run: impl FnOnce(Arguments) -> Result<R, Error>,
) -> Result<R, Error> {
    let mut arguments = base.map_or_else(|| kernel.arguments(), Arguments::try_clone)?;
    let mut binder = Binder { kernel, given, loans: Vec::new() };
    binder.bind_all(&mut arguments)?;
    binder.check(&arguments)?;
    let (loans, result) = (binder.loans, run(arguments));
    if matches!(result, Ok(_) | Err(Error::Faulted { .. } | Error::Cancelled)) {
        for Loan { index, items, converted, .. } in loans.iter().filter(|loan| loan.is_written) {
            converted.iter().try_for_each(|converted| converted.undo(items))?;
            if let Argument::View(view) = &mut given[*index].1 {
                view.update_from(items)?;
            }
        }
    }
    result
}

struct Binder<'b, 'a> {
    kernel: &'b Kernel,
    given: &'b [Named<'a>],
    loans: Vec<Loan>,
}

impl Binder<'_, '_> {
    fn bind_all(&mut self, arguments: &mut Arguments) -> Result<(), Error> {
        // A whole is bound before its parts, whose paths are longer.
        let mut order = Vec::from_iter(0..self.given.len());
        order.sort_by_key(|&index| (self.given[index].0.len(), self.given[index].0));
        if let Some(pair) = order.windows(2).find(|it| self.given[it[0]].0 == self.given[it[1]].0) {
            return Err(Error::Input(format!("`{}` is given twice", self.given[pair[0]].0)));
        }
        order.into_iter().try_for_each(|index| self.bind(arguments, index))
    }

    fn bind(&mut self, arguments: &mut Arguments, index: usize) -> Result<(), Error> {
        let (name, argument) = &self.given[index];
        let (array, is_written) = match argument {
            Argument::Buffer(buffer) => return arguments.bind(name, buffer),
            Argument::Texture(texture) => return arguments.bind_texture(name, texture),
            Argument::Value(value) => return as_input(arguments, name, |it| it.set(name, value)),
            Argument::File(path) => return as_input(arguments, name, |it| it.load(name, path)),
            Argument::Array(array) => (Array::clone(array), arguments.need(name)?.is_written),
            Argument::View(view) => {
                let need = arguments.need(name)?;
                let items = self.items_of(view, need).map_err(|why| arguments.refuse(name, why))?;
                (
                    Array::new(view.header(), items),
                    need.is_written && view.access() == Access::ReadWrite,
                )
            }
        };
        let converted = arguments.bind_array(name, &array)?;
        self.loans.push(Loan { index, items: array.buffer().clone(), converted, is_written });
        Ok(())
    }

    fn view_of(&self, loan: &Loan) -> Option<&View<'_>> {
        match &self.given[loan.index].1 {
            Argument::View(view) => Some(view),
            _ => None,
        }
    }

    fn items_of(&self, view: &View, need: Need) -> Result<Buffer, String> {
        let copy = || Ok(Buffer::new(view.gather().map_err(|why| why.to_string())?, None));
        match view.access() {
            Access::Read if need.is_output => {
                return Err("the kernel writes it, but the array is read-only".into());
            }
            // Only a pointer could write it, and what the array's owner forbids must not happen.
            Access::Read if need.is_written => return copy(),
            Access::ReadWrite if need.is_written && view.layout().may_overlap_itself() => {
                return Err(
                    "the kernel writes it, but the array's items overlap one another".into()
                );
            }
            _ => {}
        }
        let is_same = |loan: &&Loan| {
            let is_aligned = !loan.items.is_lent() || view.address().is_multiple_of(need.alignment);
            is_aligned && self.view_of(loan).is_some_and(|other| has_same_bytes(view, other))
        };
        match (self.loans.iter().find(is_same), view.place()) {
            (Some(loan), _) => Ok(loan.items.clone()),
            (None, Place::Cuda(_)) => self.kernel.device().backend.adopt(view),
            // SAFETY: the buffer is dropped by the end of `with_arguments`, whose caller has the
            // view. A kernel writes only slots that it may, and those have views that allow it.
            (None, Place::Host(_)) => unsafe { view.lend(need.alignment) }.map_or_else(copy, Ok),
        }
    }

    /// Fails if a write would be lost, or would not show in an array that it overlaps.
    fn check(&self, arguments: &Arguments) -> Result<(), Error> {
        for loan in self.loans.iter().filter(|loan| loan.is_written && loan.items.size() > 0) {
            let name = self.given[loan.index].0;
            if !arguments.holds(loan.converted.as_ref().map_or(&loan.items, |it| &it.copy)) {
                let problem = "the kernel would write a copy of the array; give it a `Texture`";
                return Err(arguments.refuse(name, problem));
            }
            let mut others = self.loans.iter().filter(|other| other.index != loan.index);
            if let Some(other) = others.find(|other| self.would_part(loan, other)) {
                let problem = format!(
                    "its array overlaps that of `{}`, and one of them must be copied for this \
                     launch, so they would not see each other's writes; pass a copy of one",
                    self.given[other.index].0
                );
                return Err(arguments.refuse(name, problem));
            }
        }
        Ok(())
    }

    /// Whether two arrays share memory, and would not in the kernel.
    fn would_part(&self, a: &Loan, b: &Loan) -> bool {
        let is_converted = a.converted.is_some() || b.converted.is_some();
        if a.items.identity() == b.items.identity() {
            return is_converted;
        }
        let (Some(first), Some(second)) = (self.view_of(a), self.view_of(b)) else { return false };
        let is_on_host = self.kernel.device().is_on_host();
        let is_in_place = |loan: &Loan, view: &View| {
            loan.items.is_lent() && (is_on_host || matches!(view.place(), Place::Cuda(_)))
        };
        (is_converted || !is_in_place(a, first) || !is_in_place(b, second))
            && first.layout().meets(first.address(), second.layout(), second.address())
    }
}

/// Binds what the caller cannot read afterwards, which must therefore not be written.
fn as_input(
    arguments: &mut Arguments,
    name: &str,
    bind: impl FnOnce(&mut Arguments) -> Result<(), Error>,
) -> Result<(), Error> {
    let before = arguments.written_identities();
    bind(arguments)?;
    match arguments.written_identities() == before {
        true => Ok(()),
        false => Err(Error::Input(format!(
            "the kernel writes `{name}`, or a part of it, so that takes an array that can hold the result"
        ))),
    }
}

/// Whether two views list the same bytes in the same order.
fn has_same_bytes(a: &View, b: &View) -> bool {
    let are_dense = a.is_dense() && b.is_dense() && a.size() == b.size();
    a.place() == b.place() && (are_dense || a.layout() == b.layout())
}
