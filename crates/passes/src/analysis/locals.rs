//! How each `local` is used: through which pointers, and whether those get out of sight.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use raddle_ir::{Access, Function, Inst, InstData, Op, Region, Value};

/// The most leaves of a variable that is kept in registers.
const MAX_LEAVES: u64 = 64;
/// The longest array, such as a vector or a matrix's row, whose run-time index becomes selects.
const MAX_CHOICES: u32 = 4;
/// The most selects that one access may become.
const MAX_SELECTS: u64 = 16;

pub(crate) struct Local {
    pub(crate) declaration: Inst,
    pub(crate) pointer: Value,
    /// Whether a pointer into it is used other than to load, store or make a narrower pointer.
    pub(crate) escapes: bool,
    /// Whether it can be made SSA values.
    pub(crate) is_promotable: bool,
    /// What uses a pointer into it, in program order.
    pub(crate) users: Vec<Inst>,
    /// The `for` or array operation that it is declared in.
    scope: Option<Inst>,
}

impl Local {
    /// Whether it would be promotable if all its indices were constants.
    pub(crate) fn may_become_promotable(&self, function: &Function) -> bool {
        !self.escapes && function.pointee(self.pointer).leaves() <= MAX_LEAVES
    }
}

/// Where a pointer into a local may point.
#[derive(Clone)]
pub(crate) struct Place {
    /// An index into [`Locals::all`].
    pub(crate) local: usize,
    /// The leaves that it may cover, if the local is promotable.
    pub(crate) leaves: Range<u32>,
    choices: u32,
}

#[derive(Default)]
pub(crate) struct Locals {
    pub(crate) all: Vec<Local>,
    places: SecondaryMap<Value, Option<Place>>,
}

impl Locals {
    pub(crate) fn of(function: &Function) -> Locals {
        let mut locals = Locals::default();
        locals.visit(function, function.body(), None);
        locals
    }

    pub(crate) fn place(&self, pointer: Value) -> Option<&Place> {
        self.places[pointer].as_ref()
    }

    /// The local that a pointer points into.
    pub(crate) fn behind(&self, pointer: Value) -> Option<&Local> {
        self.place(pointer).map(|place| &self.all[place.local])
    }

    fn visit(&mut self, function: &Function, region: Region, scope: Option<Inst>) {
        for &inst in function.insts(region) {
            let data = &function[inst];
            if data.op == Op::Local {
                self.declare(function, inst, scope);
            } else if !self.all.is_empty() {
                (0..data.args.len()).for_each(|at| self.note_use(function, inst, at, scope));
            }
            let is_parallel = matches!(data.op, Op::For(_)) || data.op.is_array_loop();
            let scope = if is_parallel { Some(inst) } else { scope };
            data.regions.iter().for_each(|&inner| self.visit(function, inner, scope));
        }
    }

    fn declare(&mut self, function: &Function, declaration: Inst, scope: Option<Inst>) {
        let pointer = function[declaration].results[0];
        let leaves = function.pointee(pointer).leaves();
        let (local, is_promotable) = (self.all.len(), leaves <= MAX_LEAVES);
        self.places[pointer] = Some(Place { local, leaves: 0..leaves as u32, choices: 1 });
        let users = Vec::new();
        self.all.push(Local { declaration, pointer, escapes: false, is_promotable, users, scope });
    }

    fn note_use(&mut self, function: &Function, inst: Inst, operand: usize, scope: Option<Inst>) {
        let data = &function[inst];
        let Some(mut place) = self.places[data.args[operand]].clone() else { return };
        let local = &mut self.all[place.local];
        local.users.push(inst);
        match (data.op, operand) {
            (Op::Load(Access::Plain), _) => {}
            // A `for` has no results through which to give a new value.
            (Op::Store(Access::Plain), 0) => local.is_promotable &= scope == local.scope,
            (Op::Field(_) | Op::Element, _) => {
                local.is_promotable = local.is_promotable && place.narrow(function, data);
                self.places[data.results[0]] = Some(place);
            }
            _ => (local.escapes, local.is_promotable) = (true, false),
        }
    }
}

impl Place {
    /// Follows a `field` or an `element`, and says whether selects can stand for the result.
    fn narrow(&mut self, function: &Function, step: &InstData) -> bool {
        let whole = function.pointee(step.args[0]);
        let leaves = function.pointee(step.results[0]).leaves();
        let mut member = if let Op::Field(index) = step.op { index } else { 0 };
        for (&index, count) in step.args[1..].iter().zip(whole.dimensions()) {
            match function.as_bits(index) {
                Some(bits) => {
                    member = member * count + bits.min(u64::from(count.max(1) - 1)) as u32
                }
                None if count > MAX_CHOICES => return false,
                None => self.choices *= count,
            }
        }
        if self.choices == 1 && whole.leaves() > 0 {
            let start = self.leaves.start + whole.leaves_before(member) as u32;
            self.leaves = start..start + leaves as u32;
        }
        self.choices == 1 || u64::from(self.choices) * leaves.max(1) <= MAX_SELECTS
    }
}
