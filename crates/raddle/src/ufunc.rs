//! Applies a plain function to each element of some arrays, by way of an array program.

mod broadcast;
mod operand;
mod program;

use std::io;
use std::sync::Mutex;
use std::time::Duration;

use raddle_runtime::PerProcess;
use raddle_slang::{Direction, Function, FunctionKind, FunctionParameter, Overload};

use crate::error::suggest;
use crate::invocation::{Callee, Named};
use crate::module::diagnostics;
use crate::threads::{lock, on_large_stack};
use crate::{
    Access, Argument, Array, Cancel, Device, Diagnostics, Error, Invocation, Kernel, Module,
    Outputs, Place, Unbound,
};
use broadcast::Broadcast;
use operand::Operand;

/// A function that takes arrays in place of its values, as a NumPy ufunc does.
///
/// - Arrays broadcast. The last axes of one hold a vector's or a matrix's numbers.
/// - A parameter goes by its name, or by its position as `"0"`. Other names are global parameters.
/// - Integers convert to floats, and numbers to wider or narrower ones of their kind. An integer
///   that does not fit is an error.
/// - The overload that needs the least converting is taken. A generic function takes
///   the module's [`specializations`](crate::SourceOptions), or else its first array's numbers.
/// - The outputs are `result` and the `out` and `inout` parameters. A writable array that is given
///   under the name `result`, or for an `out` parameter, receives that output as well.
///
/// ```
/// let source = "float mix(float a, float b, float t) { return a + (b - a) * t; }";
/// let module = raddle::Module::from_source("mix.slang", source, Default::default());
/// let mix = module.ufunc("mix", &raddle::Device::cpu()?)?;
/// let outputs = mix.invoke().arg("a", &[0.0, 10.0]).arg("b", 20).arg("t", 0.5).call()?;
/// assert_eq!(outputs.get("result")?.to_vec::<f32>()?, [10.0, 15.0]);
/// # Ok::<(), raddle::Error>(())
/// ```
pub struct Ufunc {
    module: Module,
    device: Device,
    name: String,
    /// For each list of generic arguments that has been tried.
    overloads: boxcar::Vec<(Vec<String>, Overloads)>,
    /// For each program that has been needed.
    kernels: boxcar::Vec<(program::Key, Kernel)>,
    looking: PerProcess<Mutex<()>>,
}

type Overloads = Vec<Result<Overload, Diagnostics>>;

/// What an invocation's arguments are to one overload.
struct Match<'a> {
    overload: &'a Overload,
    roles: Vec<Role<'a>>,
}

enum Role<'a> {
    Input(Operand<'a>),
    /// It is to hold the output of this name.
    Receiver(&'a str),
    Global,
}

impl<'a> Role<'a> {
    fn operand(&self) -> Option<&Operand<'a>> {
        if let Self::Input(operand) = self { Some(operand) } else { None }
    }
}

impl Ufunc {
    pub(crate) fn new(module: &Module, name: &str, device: &Device) -> Result<Self, Error> {
        let mut functions = module.functions()?;
        functions.retain(|it| matches!(it.kind, FunctionKind::Plain | FunctionKind::Exported));
        if functions.iter().all(|function| function.name != name) {
            let known = suggest(name, functions.iter().map(|function| function.name.as_str()));
            return Err(Error::Input(format!("no plain function is named `{name}`; {known}")));
        }
        let (overloads, kernels, looking) = Default::default();
        Ok(Self {
            module: module.clone(),
            device: device.clone(),
            name: name.into(),
            overloads,
            kernels,
            looking,
        })
    }

    /// Starts a call.
    pub fn invoke(&self) -> Invocation<'_> {
        Invocation::new(Callee::Ufunc(self))
    }

    /// Its overloads, with their parameters' layouts. A generic one that has been given no
    /// arguments is shown for `float`, if it takes that.
    ///
    /// # Errors
    ///
    /// [`Error::Program`] if the generic arguments in the options do not parse.
    pub fn overloads(&self) -> Result<impl Iterator<Item = &Overload>, Error> {
        Ok(self.overloads_for(|| Some("float".into()))?.iter().flatten())
    }

    /// The time spent so far on its code, as for [`Kernel::compile_time`].
    pub fn compile_time(&self) -> Duration {
        self.kernels.iter().map(|(_, (_, kernel))| kernel.compile_time()).sum()
    }

    pub(crate) fn call(
        &self,
        given: &mut [Named],
        out: &mut (dyn io::Write + Send),
        cancel: &Cancel,
    ) -> Result<Outputs, Error> {
        let Match { overload, roles } = self.choose(given)?;
        let operands: Vec<&Operand> = roles.iter().filter_map(Role::operand).collect();
        let broadcast = Broadcast::of(&operands)?;
        let key = program::Key::of(overload, &operands, &broadcast);
        let kernel = self.find_or_add(&self.kernels, key, |_| {
            let text = program::write(overload, &operands, &broadcast);
            self.module.extended(&[], &text).kernel(Some(program::ENTRY), &self.device)
        })?;

        let hold = |((_, argument), role): (&Named, &Role)| match role {
            Role::Input(operand) => operand.hold(argument, &broadcast),
            _ => Ok(None),
        };
        let held = given.iter().zip(&roles).map(hold).collect::<Result<Vec<_>, _>>()?;
        let mut call = kernel.invoke();
        for (((name, argument), role), held) in given.iter_mut().zip(&roles).zip(&held) {
            match (role, held) {
                (Role::Input(operand), Some(array)) => call.arg(operand.name, array),
                (Role::Input(operand), None) => {
                    call.arg(operand.name, operand.lend(argument, &broadcast)?)
                }
                (Role::Global, _) => call.arg(name, argument.reborrow()),
                (Role::Receiver(_), _) => continue,
            };
        }
        let Outputs { arrays, elapsed } = call.cancelled_by(cancel).call_printing_to(out)?;
        let named = overload.function.outputs().zip(arrays);
        let arrays = named.map(|((name, _), (_, array))| (name.into(), broadcast.restore(&array)));
        let outputs = Outputs { arrays: arrays.collect(), elapsed };
        for ((_, argument), role) in given.iter_mut().zip(&roles) {
            if let Role::Receiver(name) = role {
                deliver(outputs.get(name)?, argument).map_err(|why| {
                    Error::Input(format!(
                        "cannot put `{name}` in the array that is given for it: {why}"
                    ))
                })?;
            }
        }
        Ok(outputs)
    }

    /// The value of a key in a list that only grows. It is made, once, if it is not there.
    fn find_or_add<'a, K: PartialEq, V>(
        &self,
        list: &'a boxcar::Vec<(K, V)>,
        key: K,
        make: impl FnOnce(&K) -> Result<V, Error>,
    ) -> Result<&'a V, Error> {
        let find = || list.iter().find_map(|(_, (known, value))| (*known == key).then_some(value));
        if let Some(value) = find() {
            return Ok(value);
        }
        let _turn = lock(self.looking.get());
        if let Some(value) = find() {
            return Ok(value);
        }
        let value = make(&key)?;
        Ok(&list[list.push((key, value))].1)
    }

    /// The overload that suits the arguments best, or else the first one's complaint.
    fn choose(&self, given: &[Named]) -> Result<Match<'_>, Error> {
        let overloads = self.overloads_for(|| operand::likely_type(given))?;
        let matches = overloads.iter().map(|overload| {
            Match::of(overload.as_ref().map_err(|why| Error::Program(why.clone()))?, given)
        });
        let best = matches.min_by_key(|found| found.as_ref().map_or(u32::MAX, Match::cost));
        best.expect("a function has an overload")
    }

    /// `guess` gives the type argument of a generic function, if the options do not.
    fn overloads_for(&self, guess: impl FnOnce() -> Option<String>) -> Result<&Overloads, Error> {
        let given = &self.module.options.source.specializations;
        match self.overloads_with(given.clone())? {
            overloads if given.is_empty() && overloads.iter().any(Result::is_err) => {
                self.overloads_with(guess().into_iter().collect())
            }
            overloads => Ok(overloads),
        }
    }

    fn overloads_with(&self, arguments: Vec<String>) -> Result<&Overloads, Error> {
        self.find_or_add(&self.overloads, arguments, |arguments| {
            on_large_stack(|| {
                let mut program = self.module.extended(arguments, "").checked()?;
                let overloads = program.overloads(&self.name).into_iter();
                Ok(overloads.map(|it| it.map_err(|why| diagnostics(&program, vec![why]))).collect())
            })
        })
    }
}

impl<'a> Match<'a> {
    fn of(overload: &'a Overload, given: &[Named]) -> Result<Self, Error> {
        let Function { name: function, parameters, .. } = &overload.function;
        let role = |(name, argument): &Named| {
            let named = parameters.iter().position(|parameter| parameter.name == *name);
            match named.or(name.parse().ok()) {
                None if *name == Function::RESULT => Ok(Role::Receiver(Function::RESULT)),
                None => Ok(Role::Global),
                Some(index) => match parameters.get(index) {
                    Some(it) if it.direction == Direction::Out => Ok(Role::Receiver(&it.name)),
                    Some(_) => Operand::new(overload, index, argument).map(Role::Input),
                    None => Err(Error::Input(format!(
                        "`{function}` takes {} arguments",
                        parameters.len()
                    ))),
                },
            }
        };
        let roles = given.iter().map(role).collect::<Result<Vec<_>, _>>()?;
        let read = || roles.iter().filter_map(Role::operand).map(|operand| operand.index);
        if let Some(index) = read().find(|&index| read().filter(|&it| it == index).count() > 1) {
            return Err(Error::Input(format!("`{}` is given twice", parameters[index].name)));
        }
        let is_needed = |index: usize| {
            let is_last = |it: &FunctionParameter| it.has_default && it.direction == Direction::In;
            read().any(|other| other > index) || !parameters[index..].iter().all(is_last)
        };
        let missing = parameters.iter().enumerate().filter(|&(index, parameter)| {
            parameter.direction != Direction::Out
                && is_needed(index)
                && !read().any(|it| it == index)
        });
        let unbound = |(_, it): (_, &FunctionParameter)| Unbound {
            name: it.name.clone(),
            type_name: it.type_name.clone(),
            takes_array: true,
        };
        match Vec::from_iter(missing.map(unbound)) {
            missing if missing.is_empty() => Ok(Self { overload, roles }),
            missing => Err(Error::Unbound(missing)),
        }
    }

    /// A name that is no parameter's counts for more than any conversion.
    fn cost(&self) -> u32 {
        let cost = |role: &Role| match role {
            Role::Input(operand) => operand.cost,
            Role::Receiver(_) => 0,
            Role::Global => 2 * operand::UNSUITED,
        };
        self.roles.iter().map(cost).sum()
    }
}

fn deliver(output: &Array, receiver: &mut Argument) -> Result<(), String> {
    let header = match receiver {
        Argument::View(view) if view.access() == Access::Read => {
            return Err("it is read-only".into());
        }
        Argument::View(view) if view.layout().may_overlap_itself() => {
            return Err("its items overlap".into());
        }
        Argument::View(view) if matches!(view.place(), Place::Host(_)) => view.header(),
        Argument::Array(array) => array.header().clone(),
        _ => return Err("that is not an array on the host".into()),
    };
    match receiver {
        _ if header != *output.header() => {
            return Err(format!("that is {header}, and it is {}", output.header()));
        }
        Argument::Array(array) => array.buffer().copy_from(output.buffer()),
        Argument::View(view) => view.update_from(output.buffer()),
        _ => Ok(()),
    }
    .map_err(|why| why.to_string())
}
