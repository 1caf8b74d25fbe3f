//! The functions that are still to be built, and the check that none reaches itself.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use raddle_ir::{Builder, Diagnostic, FuncId, Span};
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::dynamic::Method;
use super::globals::Key;
use super::parameters::Bound;
use crate::check::Signature;
use crate::decls::DeclKind;
use crate::types::{DeclRef, Ty};

/// How many instances of one generic may lead to one another.
const MAX_INSTANCE_DEPTH: usize = 128;

/// The most terms in a generic argument.
const MAX_ARGUMENT_SIZE: u32 = 1 << 16;

/// What a function costs in time and memory, beside an instruction.
const STEPS_PER_FUNCTION: usize = 32;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instance {
    pub callee: DeclRef,
    /// What is known of some of the arguments, by index.
    pub known: Vec<(usize, Knowledge)>,
    /// Interfaces among the generic arguments, for each of which a value comes after the rest.
    pub witnesses: Vec<Ty>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Knowledge {
    /// An interface value is given as a value of this type.
    Concrete(Ty),
    /// It is this part of a shader parameter, which the function reads for itself.
    Bound(Bound),
}

#[derive(Clone)]
pub enum Job {
    /// Runs the entry point with its system values and uniforms.
    Start(DeclRef),
    Instance(Instance),
    /// Stores the first value of a static variable.
    Initialiser(Key, Ty),
    Method {
        interface: Ty,
        concrete: Ty,
        method: Method,
    },
}

#[derive(Clone, Default)]
struct Node {
    instance: Option<DeclRef>,
    /// The function that first needed it.
    parent: Option<FuncId>,
    site: Span,
    calls: Vec<(FuncId, Span)>,
    /// The initialisers of the static variables that it uses.
    needs: Vec<FuncId>,
}

#[derive(Default)]
pub struct Functions {
    pub signatures: FxHashMap<DeclRef, Arc<Signature>>,
    /// The place in the user's code that led to the current function.
    pub site: Span,
    /// Whether some function has been found to reach itself, or ever more instances of itself.
    pub is_endless: bool,
    current: Option<FuncId>,
    instances: FxHashMap<Instance, FuncId>,
    waiting: Vec<(FuncId, Job)>,
    graph: SecondaryMap<FuncId, Node>,
}

impl Functions {
    pub fn note_need(&mut self, initialiser: Option<FuncId>) {
        if let Some(current) = self.current {
            self.graph[current].needs.extend(initialiser);
        }
    }

    /// Some functions and all that they call or need, each after those.
    pub fn in_order(&self, roots: &[FuncId]) -> Vec<FuncId> {
        let (mut order, mut seen) = (Vec::new(), SecondaryMap::<FuncId, bool>::new());
        let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((id, is_ready)) = stack.pop() {
            if is_ready {
                order.push(id);
            } else if !std::mem::replace(&mut seen[id], true) {
                let Node { calls, needs, .. } = &self.graph[id];
                stack.push((id, true));
                stack.extend(
                    calls.iter().map(|(callee, _)| callee).chain(needs).map(|&next| (next, false)),
                );
            }
        }
        order
    }

    /// A call that leads back to its own function, and what it calls.
    fn find_cycle(&self, all: impl DoubleEndedIterator<Item = FuncId>) -> Option<(DeclRef, Span)> {
        let (mut is_open, mut seen) =
            (SecondaryMap::<FuncId, bool>::new(), SecondaryMap::<FuncId, bool>::new());
        let mut stack: Vec<_> = all.rev().map(|root| (root, Span::NONE, false)).collect();
        while let Some((id, span, is_done)) = stack.pop() {
            if is_done {
                is_open[id] = false;
            } else if is_open[id] {
                return self.graph[id].instance.map(|instance| (instance, span));
            } else if !std::mem::replace(&mut seen[id], true) {
                is_open[id] = true;
                stack.push((id, span, true));
                stack.extend(
                    self.graph[id].calls.iter().map(|&(callee, span)| (callee, span, false)),
                );
            }
        }
        None
    }
}

impl Lowerer<'_, '_> {
    /// Sets a function aside to be built.
    pub(super) fn schedule(&mut self, job: Job) -> FuncId {
        self.spend(STEPS_PER_FUNCTION);
        let id = self.module.functions.push(Builder::new("", &[], &[]).finish());
        let instance =
            if let Job::Instance(instance) = &job { Some(instance.callee) } else { None };
        self.functions.graph[id] =
            Node { instance, parent: self.functions.current, site: self.site(), ..Node::default() };
        self.functions.waiting.push((id, job));
        id
    }

    /// The function for an instance, which the current one calls.
    pub(super) fn function_for(&mut self, instance: Instance) -> FuncId {
        let id = self.functions.instances.get(&instance).copied().unwrap_or_else(|| {
            self.check_instantiation(&instance);
            let id = self.schedule(Job::Instance(instance.clone()));
            *self.functions.instances.entry(instance).or_insert(id)
        });
        if let (Some(current), site) = (self.functions.current, self.site()) {
            self.functions.graph[current].calls.push((id, site));
        }
        id
    }

    fn check_instantiation(&mut self, Instance { callee, known, .. }: &Instance) {
        let (graph, args) = (&self.functions.graph, &self.checker.types[callee.args]);
        if args.is_empty() && known.is_empty() {
            return;
        }
        let chain = std::iter::successors(self.functions.current, |&id| graph[id].parent);
        let depth = chain
            .filter(|&id| graph[id].instance.is_some_and(|outer| outer.decl == callee.decl))
            .count();
        let is_huge = args.iter().any(|&arg| self.checker.types.size(arg) > MAX_ARGUMENT_SIZE);
        if depth >= MAX_INSTANCE_DEPTH || is_huge {
            self.functions.is_endless = true;
            let name = self.checker.decls[callee.decl].name;
            let error = Diagnostic::error(
                self.site(),
                format!("`{name}` needs ever more instances of itself"),
            );
            self.errors.push(error.with_note("each call makes a function for its generic arguments, so they must not grow without end"));
        }
    }

    pub(super) fn recursion_error(&mut self, callee: DeclRef, span: Span) -> Diagnostic {
        self.functions.is_endless = true;
        let decl = self.checker.decls[callee.decl];
        let name = match decl.kind {
            DeclKind::Var(_) | DeclKind::Default(_) => {
                return Diagnostic::error(
                    span,
                    format!("the value of `{}` depends on itself", decl.name),
                );
            }
            DeclKind::Constructor(_) => {
                format!("a constructor of `{}`", self.checker.decls[decl.parent].name)
            }
            _ => format!("`{}`", decl.name),
        };
        Diagnostic::error(span, format!("{name} calls itself, directly or through other functions"))
            .with_note("a shader has no stack, so recursion is not supported")
    }

    /// Builds functions until none is waiting.
    pub(super) fn build_waiting(&mut self) {
        while let Some((id, job)) = self.functions.waiting.pop().filter(|_| self.errors.is_empty())
        {
            (self.functions.current, self.functions.site) =
                (Some(id), self.functions.graph[id].site);
            self.module.functions[id] = match job {
                Job::Start(entry) => self.start_function(entry),
                Job::Instance(instance) => self.instance_function(&instance),
                Job::Initialiser(key, ty) => self.initialiser_function(key, ty),
                Job::Method { interface, concrete, method } => {
                    self.method_function(interface, concrete, method)
                }
            };
            self.take_checker_errors();
        }
    }

    pub(super) fn check_recursion(&mut self) {
        if let Some((callee, span)) = self.functions.find_cycle(self.module.functions.keys()) {
            let error = self.recursion_error(callee, span);
            self.errors.push(error);
        }
    }
}
