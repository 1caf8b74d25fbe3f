//! Lowers the typed tree to IR: one function for each instance that the entry point reaches.
//!
//! Generic arguments are substituted as the tree is walked, so every type here is concrete, and a
//! requirement is met statically unless it is asked of an interface value.

mod arithmetic;
mod arrays;
mod call;
mod constant;
mod control;
mod data_types;
mod dynamic;
mod entry;
mod expr;
mod format;
mod function;
mod globals;
mod host;
mod instances;
mod intrinsic;
mod parameters;
mod place;
mod provider;
mod stmt;
mod textures;
mod types;

use std::mem::{replace, take};
use std::sync::Arc;

use raddle_ir::interface::{DataType, Interface};
use raddle_ir::{
    AnyValues, Builder, Diagnostic, Label, Module, Severity, Span, Stage, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::Checker;
use crate::tree::{Body, LocalId};
use crate::types::{DeclRef, List, Ty};
use place::Place;

pub use constant::{evaluate, layout};
pub use provider::StandardLibrary;

struct Lowerer<'c, 'a> {
    checker: &'c mut Checker<'a>,
    module: Module,
    errors: Vec<Diagnostic>,
    types: types::Lowered,
    functions: instances::Functions,
    globals: globals::Globals,
    parameters: parameters::Parameters,
    dynamic: dynamic::Dynamic,
    /// The text of each string, by its hash, which is its value.
    strings: FxHashMap<u32, String>,
    /// Set while an expression is lowered only to see what constant it folds to.
    evaluation: Option<constant::Evaluation>,
    /// The function that is being built.
    b: Builder,
    /// How many of its instructions have been counted as work.
    counted: usize,
    /// How many `break`s it has to each label.
    breaks: FxHashMap<Label, u32>,
    /// Those of its values that name memory which other threads may be using.
    coherent: FxHashSet<Value>,
    /// The bodies that are being expanded into it, innermost last.
    inlined: Vec<DeclRef>,
    frame: Frame,
}

/// What is known while one instance of one body is lowered.
#[derive(Default)]
struct Frame {
    body: Arc<Body>,
    /// `None` for code that no declaration has.
    instance: Option<DeclRef>,
    /// Library code takes the place of the call that reached it.
    has_spans: bool,
    is_precise: bool,
    locals: FxHashMap<LocalId, Place>,
    /// The variables that were given memory before their declaration.
    hoisted: FxHashSet<LocalId>,
    exit: control::Exit,
    scopes: Vec<control::Scope>,
    /// Stores that finish a write to something that is not memory, such as a property.
    write_backs: Vec<place::WriteBack>,
    /// The places that the enclosing updates change.
    updated: Vec<Place>,
    kept: FxHashMap<u32, Value>,
    /// Values that say which type an interface stands for, for calls of its static members.
    witnesses: Vec<(Ty, Place)>,
    /// The element that the innermost `expand` has come to.
    pack_index: Option<usize>,
}

/// The parameters that a host binds: the global ones, and then an entry point's.
pub fn interface(checker: &mut Checker, entry: Option<&str>) -> Result<Interface, Vec<Diagnostic>> {
    let entry =
        entry.map(|name| checker.entry_point(name)).transpose().map_err(|error| vec![error])?;
    Ok(lower(checker, |lowerer| lowerer.declare_parameters(entry))?.1)
}

pub fn kernel(checker: &mut Checker, entry: &str) -> Result<(Module, Interface), Vec<Diagnostic>> {
    let entry = checker.entry_point(entry).map_err(|error| vec![error])?;
    lower(checker, |lowerer| lowerer.lower_kernel(entry))
}

/// The layout of a type, unless it holds resources or has none.
pub fn plain_data(checker: &mut Checker, ty: Ty) -> Option<DataType> {
    let mut lowerer = Lowerer::new(checker);
    let is_plain = !parameters::holds_resources(&lowerer.ir_type(ty)) && lowerer.errors.is_empty();
    is_plain.then(|| lowerer.data_type(ty, &mut Vec::new()))
}

/// Whether a kernel's parameter is given by the launch, and not by the host.
pub fn is_system_value(checker: &mut Checker, kernel: DeclRef, index: usize, ty: Ty) -> bool {
    let mut lowerer = Lowerer::new(checker);
    lowerer.entry_params(kernel).get(index).is_some_and(|it| lowerer.is_input(&it.modifiers, ty))
}

/// Other errors are left out: they may be no more than options that only a run is given.
pub fn check_recursion(checker: &mut Checker, entry: DeclRef) -> Result<(), Vec<Diagnostic>> {
    checker.effort.renew();
    let mut lowerer = Lowerer::new(checker);
    lowerer.dynamic.registered = lowerer.checker.registered_conformances();
    lowerer.lower_kernel(entry);
    let is_endless = lowerer.functions.is_endless || lowerer.checker.effort.refusal().is_some();
    if is_endless && !lowerer.errors.is_empty() { Err(lowerer.errors) } else { Ok(()) }
}

/// The size of an interface value is known only when all the code has been seen. So if a size
/// depended on one, the work is done again.
fn lower(
    checker: &mut Checker,
    work: impl Fn(&mut Lowerer),
) -> Result<(Module, Interface), Vec<Diagnostic>> {
    let mut sizes = None;
    loop {
        let mut lowerer = Lowerer::new(checker);
        lowerer.dynamic.registered = lowerer.checker.registered_conformances();
        lowerer.types.any_values = sizes;
        work(&mut lowerer);
        lowerer.take_checker_errors();
        if !lowerer.errors.is_empty() {
            return Err(lowerer.errors);
        } else if !lowerer.types.lacked_sizes {
            return Ok((lowerer.module, lowerer.parameters.interface));
        }
        sizes = Some(AnyValues::of(&lowerer.module).map_err(|error| vec![error])?);
    }
}

impl<'c, 'a> Lowerer<'c, 'a> {
    fn new(checker: &'c mut Checker<'a>) -> Self {
        Lowerer {
            checker,
            module: Module::new(Stage::High),
            errors: Vec::new(),
            types: Default::default(),
            functions: Default::default(),
            globals: Default::default(),
            parameters: Default::default(),
            dynamic: Default::default(),
            strings: FxHashMap::default(),
            evaluation: None,
            counted: 0,
            b: Builder::new("", &[], &[]),
            breaks: FxHashMap::default(),
            coherent: FxHashSet::default(),
            inlined: Vec::new(),
            frame: Frame::default(),
        }
    }

    /// Builds another function, and then goes on with the current one.
    fn building<T>(
        &mut self,
        builder: Builder,
        build: impl FnOnce(&mut Self) -> T,
    ) -> (Builder, T) {
        let outer = replace(&mut self.b, builder);
        let state = (take(&mut self.frame), take(&mut self.breaks), take(&mut self.coherent));
        let counted = take(&mut self.counted);
        let result = build(self);
        self.counted = counted;
        (self.frame, self.breaks, self.coherent) = state;
        (replace(&mut self.b, outer), result)
    }

    /// The nearest place in the user's code.
    fn site(&self) -> Span {
        self.b.span.or(self.functions.site)
    }

    /// Reports an error, unless an earlier one may have caused it.
    fn error(&mut self, message: impl Into<String>) {
        self.take_checker_errors();
        if self.errors.is_empty() {
            self.errors.push(Diagnostic::error(self.site(), message));
        }
    }

    /// Reports an error, and gives a value to carry on with.
    fn fail(&mut self, ty: Ty, message: impl Into<String>) -> Value {
        self.error(message);
        self.zero(ty)
    }

    /// Takes over what the checker has found in the instances that it was just asked for.
    fn take_checker_errors(&mut self) {
        if self.evaluation.is_some() {
            return;
        }
        let site = self.site();
        for error in self.checker.take_diagnostics() {
            let at = error.span;
            self.errors.push(match error.severity {
                Severity::Warning => continue,
                _ if site == Span::NONE || site == at => error,
                _ if self.checker.modules.is_in_library(at) => {
                    Diagnostic { span: site, ..error }.with_label(at, "in the library, here")
                }
                _ => error.with_label(site, "needed here"),
            });
        }
    }

    /// Whether nothing more is to be built: the code cannot be reached, or it will not be used.
    fn is_stopped(&self) -> bool {
        self.b.has_ended()
            || !self.errors.is_empty()
            || self.evaluation.as_ref().is_some_and(|e| e.has_failed())
    }

    /// A type of the tree, in the current instance.
    fn concrete(&mut self, ty: Ty) -> Ty {
        let ty = self
            .checker
            .subst(ty, self.frame.instance.map_or(List::EMPTY, |instance| instance.args));
        self.frame.pack_index.map_or(ty, |index| self.checker.pack_element(ty, index))
    }

    fn concrete_ref(&mut self, reference: DeclRef) -> DeclRef {
        let mut args = self.checker.types.items(reference.args);
        args.iter_mut().for_each(|arg| *arg = self.concrete(*arg));
        DeclRef { args: self.checker.types.list(&args), ..reference }
    }

    fn zero(&mut self, ty: Ty) -> Value {
        let ty = self.ir_type(ty);
        self.b.zero(ty)
    }

    fn void(&mut self) -> Value {
        self.b.zero(Type::structure([]))
    }

    /// Runs `lower` with the instructions that it makes placed at a span.
    fn at<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.b.span;
        if self.frame.has_spans {
            self.b.span = span.or(outer);
        }
        let result = self.deeper(lower);
        self.b.span = outer;
        result
    }

    fn deeper<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.checker.effort.depth += 1;
        self.spend(1);
        let result = lower(self);
        self.checker.effort.depth -= 1;
        result
    }

    /// Counts work, with the instructions that have been made since the last time.
    fn spend(&mut self, steps: usize) {
        let made = self.b.size() - replace(&mut self.counted, self.b.size());
        if !self.checker.spend(steps + made, self.site()) && self.errors.is_empty() {
            self.errors = self.checker.take_diagnostics();
        }
    }
}
