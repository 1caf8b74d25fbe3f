//! Lowers a checked program to host code, which launches array operations over the strands.

mod control;
mod create;
mod derivative;
mod emit;
mod expr;
mod field;
mod grid;
mod heap;
mod inputs;
mod memory;
mod outputs;
mod population;
mod print;
mod probe;
mod query;
mod reduce;
mod sequence;
mod steps;
mod stmt;
mod tensor;
mod terms;

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use raddle_ir::interface::Interface;
use raddle_ir::{Builder, Diagnostic, FuncId, Host, Label, Library, Module, Op, Scalar, Sources};
use raddle_ir::{Stage, Value, Values};
use rustc_hash::FxHashMap;

use crate::Lowered;
use crate::facts::Facts;
use crate::kernel::Kernel;
use crate::manifest::Manifest;
use crate::tree::{Tree, VarId};
use crate::types::Ty;
use control::{Helper, Scope, Scopes};
use field::{Field, FieldId, Image};
use population::Layout;
use sequence::Sequence;
use terms::{Term, Terms};

/// How deeply expressions, fields and expanded functions may nest, and how large they may grow.
const MAX_DEPTH: usize = 4000;
const MAX_STEPS: usize = 1 << 21;

pub fn lower(
    tree: &Tree,
    sources: &Sources,
    real: Scalar,
    library: &mut dyn Library,
) -> Result<Lowered, Diagnostic> {
    let strand = &tree.strand;
    let methods = Facts::of_blocks(tree, [&strand.start, &strand.update, &strand.stabilize]);
    let global = Facts::of_blocks(tree, [&tree.start, &tree.update]);
    let mut l = Lowerer {
        tree,
        sources,
        library,
        real,
        literals: tree.strings.iter().map(String::as_str).collect(),
        methods: &methods,
        can_die: methods.dies || global.dies,
        record: Layout::default(),
        members: Layout::default(),
        module: Module::new(Stage::High),
        interface: Interface::default(),
        manifest: Manifest { is_array: tree.create.is_array, ..Manifest::default() },
        helpers: FxHashMap::default(),
        sites: BTreeMap::new(),
        fields: PrimaryMap::new(),
        texts: Vec::new(),
        f: Frame::new(Builder::new("main", &[], &[]), real),
        mode: Mode::Emit,
        domain: None,
        exit: None,
        is_in_thread: false,
        heap: None,
        arena: None,
        population: None,
        births: None,
        search: None,
        needs_trial: None,
        is_trial: None,
        depth: 0,
        steps: 0,
        error: None,
    };
    l.lay_out(&global);
    let limit = l.step_limit();
    l.declare_inputs();
    l.block(&tree.globals);
    let sizes = l.create();
    l.run(limit);
    l.write_outputs(&sizes);
    l.finish()
}

/// What a variable holds.
#[derive(Clone)]
enum Binding {
    Data(Vec<Term>),
    /// A variable of the IR for each leaf, and what they held when they were last used, in `scope`.
    Cells {
        cells: Values,
        last: Vec<Term>,
        scope: Scope,
    },
    Image(Image),
    Kernel(&'static Kernel),
    Field(FieldId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Emit,
    /// Everything stays a term, so that it can be differentiated.
    Unfold,
    /// As `Unfold`, and library functions of constants are worked out too.
    Fold,
}

/// Where `return`, `continue`, `stabilize` and `die` go.
#[derive(Clone, Copy)]
struct Exit {
    label: Label,
    /// In a method, the variable that has the strand's status.
    status: Option<Value>,
}

/// A function that is being built.
struct Frame {
    b: Builder,
    terms: Terms,
    scopes: Scopes,
    bindings: FxHashMap<VarId, Binding>,
    emitted: SecondaryMap<Term, Option<(Values, Scope)>>,
}

impl Frame {
    fn new(b: Builder, real: Scalar) -> Frame {
        let (scopes, bindings, emitted) = Default::default();
        Frame { b, terms: Terms::new(real), scopes, bindings, emitted }
    }
}

/// Also acts as the [`Builder`] of the current function.
struct Lowerer<'a> {
    tree: &'a Tree,
    sources: &'a Sources,
    library: &'a mut dyn Library,
    real: Scalar,
    /// The strings, in order.
    literals: Vec<&'a str>,
    /// Of `start`, `update` and `stabilize`.
    methods: &'a Facts,
    can_die: bool,
    record: Layout,
    /// The leaves of a strand as a value: the state that the program reads through `.`.
    members: Layout,

    module: Module,
    interface: Interface,
    manifest: Manifest,
    helpers: FxHashMap<Helper, FuncId>,
    sites: BTreeMap<FuncId, probe::Site>,
    /// Each with the number of reals in its values.
    fields: PrimaryMap<FieldId, (Field<'a>, usize)>,
    texts: Vec<print::Text>,

    f: Frame,
    mode: Mode,
    /// During an `inside`, whether every probe so far is.
    domain: Option<Term>,
    exit: Option<Exit>,
    is_in_thread: bool,
    heap: Option<heap::Heap>,
    arena: Option<heap::Arena>,
    population: Option<population::Population>,
    /// The records of the strands that this one has made in this step.
    births: Option<sequence::Accumulator>,
    search: Option<query::Search>,
    /// A variable of host code, if the grid goes by the radii that strands have used.
    needs_trial: Option<Value>,
    /// Whether the launch is only to find those out.
    is_trial: Option<Value>,

    depth: usize,
    steps: usize,
    error: Option<Diagnostic>,
}

impl Deref for Lowerer<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.f.b
    }
}

impl DerefMut for Lowerer<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.f.b
    }
}

impl Lowerer<'_> {
    /// A record has the variables that methods change, then those that they only read, and then
    /// those that only others do, so that a step loads one run of words and stores one.
    fn lay_out(&mut self, global: &Facts) {
        let (strand, methods) = (&self.tree.strand, self.methods);
        let members = &methods.members | &global.members;
        self.members = self.layout(&[], members.iter().copied());
        let position = strand.position.filter(|_| !methods.radii.is_empty());
        let is_seen =
            |id| members.contains(&id) || strand.outputs.contains(&id) || position == Some(id);
        let rank = |id| {
            [methods.assigns.contains(&id), methods.reads.contains(&id), is_seen(id)]
                .iter()
                .position(|&is| is)
        };
        let mut kept: Vec<_> = strand
            .params
            .iter()
            .chain(&strand.state)
            .filter_map(|&id| Some((rank(id)?, id)))
            .collect();
        kept.sort();
        let header = [Scalar::I32, self.real];
        let header = if self.are_radii_global() { &header[..1] } else { &header };
        self.record = self.layout(header, kept.into_iter().map(|(_, id)| id));
    }

    fn finish(mut self) -> Result<Lowered, Diagnostic> {
        self.effect(Op::Return, &[]);
        let Lowerer { mut module, interface, manifest, sites, f, error: None, .. } = self else {
            return Err(self.error.expect("the pattern fails only on an error"));
        };
        sites.values().for_each(|site| site.expand(&mut module));
        module.kernel.function = module.functions.push(f.b.finish());
        (module.host, module.log_slot) = (Some(Host::default()), interface.slots);
        Ok(Lowered { module, interface, manifest })
    }

    /// The scalars that make up a value.
    fn leaves(&self, ty: &Ty) -> Vec<Scalar> {
        match ty {
            Ty::Bool => vec![Scalar::Bool],
            Ty::Tensor(_) => vec![self.real; ty.numbers()],
            Ty::Fixed(element, length) => self.leaves(element).repeat(*length as usize),
            Ty::Dynamic(_) => vec![Scalar::I32; Sequence::LEAVES],
            Ty::Strand => self.members.scalars.clone(),
            _ => vec![Scalar::I32],
        }
    }

    /// The value that is zero throughout.
    fn blank(&mut self, ty: &Ty) -> Vec<Term> {
        self.leaves(ty).into_iter().map(|scalar| self.f.terms.zero(scalar)).collect()
    }

    fn in_mode<T>(&mut self, mode: Mode, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.mode, mode);
        let lowered = lower(self);
        self.mode = outer;
        lowered
    }

    /// From the first error on, everything is lowered as zero, quickly.
    fn stop(&mut self, error: Diagnostic) {
        self.error.get_or_insert(error);
    }

    fn is_stopped(&mut self) -> bool {
        if self.error.is_none()
            && (self.depth > MAX_DEPTH || self.steps > MAX_STEPS || self.f.terms.is_overgrown())
        {
            let error = Diagnostic::error(self.span, "this is too large or too deep to compile");
            self.stop(error.with_note("fields, and functions that probe, print or use dynamic sequences, are expanded at each use"));
        }
        self.error.is_some()
    }

    /// Lowers something one level deeper, unless lowering has stopped.
    fn deeper<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
        let lowered = (!self.is_stopped()).then(|| lower(self));
        self.depth -= 1;
        lowered
    }
}
