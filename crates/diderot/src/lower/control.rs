//! Regions, and the functions, branches and loops that are made of them.

use raddle_ir::interface::Number;
use raddle_ir::{
    Along, Builder, FuncId, Inlining, Label, Message, MessageKind, Op, Region, Scalar,
};
use raddle_ir::{Team, Type, Types, Value, Values};

use super::{Frame, Lowerer};

/// Names a region that is or was open. What was worked out in it is of no use once it is closed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Scope {
    depth: usize,
    number: usize,
}

pub struct Scopes {
    /// Each with the depth of the innermost loop around it.
    open: Vec<(Scope, usize)>,
    count: usize,
}

impl Default for Scopes {
    fn default() -> Scopes {
        Scopes { open: vec![(Scope::default(), 0)], count: 1 }
    }
}

impl Scopes {
    pub fn current(&self) -> Scope {
        self.open[self.open.len() - 1].0
    }

    pub fn is_open(&self, scope: Scope) -> bool {
        self.open.get(scope.depth).is_some_and(|(open, _)| *open == scope)
    }

    /// Whether a scope is open, and no loop has begun inside it.
    pub fn is_straight_from(&self, scope: Scope) -> bool {
        self.is_open(scope) && self.open[self.open.len() - 1].1 <= scope.depth
    }
}

/// How often a region runs each time that its instruction does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runs {
    Once,
    Repeatedly,
}

/// A function that is built once, for all its calls.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Helper {
    User(crate::tree::FunctionId),
    PrintString,
    CopyWords,
    SelectStrands,
}

impl Lowerer<'_> {
    pub(super) fn scope(
        &mut self,
        runs: Runs,
        params: &[Type],
        fill: impl FnOnce(&mut Self, &[Value]),
    ) -> Region {
        let (span, scopes) = (self.span, &mut self.f.scopes);
        let depth = scopes.open.len();
        let loop_depth = if runs == Runs::Once { scopes.open[depth - 1].1 } else { depth };
        scopes.open.push((Scope { depth, number: scopes.count }, loop_depth));
        scopes.count += 1;
        let params = self.open(params);
        fill(self, &params);
        self.f.scopes.open.pop();
        self.span = span;
        self.close()
    }

    /// A region that leaves a label with what `fill` gives, unless it ends otherwise.
    fn arm(&mut self, label: Label, fill: impl FnOnce(&mut Self) -> Values) -> (Region, Types) {
        let mut types = Types::new();
        let region = self.scope(Runs::Once, &[], |l, _| {
            let values = fill(l);
            types = l.types(&values);
            l.effect(Op::Break(label), &values);
        });
        (region, types)
    }

    pub(super) fn branch(
        &mut self,
        test: Value,
        then: impl FnOnce(&mut Self) -> Values,
        otherwise: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        let label = self.label();
        let ((then, types), (otherwise, _)) = (self.arm(label, then), self.arm(label, otherwise));
        self.enclose(Op::If(label), &[test], &[then, otherwise], &types)
    }

    pub(super) fn only_if(&mut self, test: Value, then: impl FnOnce(&mut Self)) {
        let then = |l: &mut Self| {
            then(l);
            Values::new()
        };
        self.branch(test, then, |_| Values::new());
    }

    /// Code that can be left early, by its label.
    pub(super) fn labelled(&mut self, fill: impl FnOnce(&mut Self, Label) -> Values) -> Values {
        let label = self.label();
        let (region, types) = self.arm(label, |l| fill(l, label));
        self.enclose(Op::Block(label), &[], &[region], &types)
    }

    /// A loop that ends when `body` leaves its label.
    pub(super) fn repeat(&mut self, body: impl FnOnce(&mut Self, Label)) {
        let label = self.label();
        let region = self.scope(Runs::Repeatedly, &[], |l, _| {
            body(l, label);
            l.effect(Op::Continue(label), &[]);
        });
        self.enclose(Op::Loop(label), &[], &[region], &[]);
    }

    pub(super) fn leave_if(&mut self, test: Value, label: Label) {
        self.when(test, |b| b.effect(Op::Break(label), &[]));
    }

    /// Runs `body` for each `i32` below an unsigned count, in order.
    pub(super) fn count_up(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        let (label, zero) = (self.label(), self.i32(0));
        let region = self.scope(Runs::Repeatedly, &[Type::I32], |l, index| {
            let is_done = l.op(Op::ULe, &[count, index[0]]);
            l.leave_if(is_done, label);
            body(l, index[0]);
            let next = l.op_with(Op::Add, index[0], 1);
            l.effect(Op::Continue(label), &[next]);
        });
        self.enclose(Op::Loop(label), &[zero], &[region], &[]);
    }

    /// A region of an array operation, which threads run.
    pub(super) fn in_threads(
        &mut self,
        params: &[Type],
        fill: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> Region {
        let outer = std::mem::replace(&mut self.is_in_thread, true);
        let region = self.scope(Runs::Repeatedly, params, |l, params| {
            let values = fill(l, params);
            l.effect(Op::Yield, &values);
        });
        self.is_in_thread = outer;
        region
    }

    /// Runs `body` for each `i32` below a count, each in a thread.
    pub(super) fn each(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        let region = self.in_threads(&[Type::I32], |l, index| {
            body(l, index[0]);
            Values::new()
        });
        self.enclose(Op::Parallel(Team::Thread), &[count], &[region], &[]);
    }

    /// For each index below a count, the sum of `item` up to and at it; and then the whole sum.
    pub(super) fn running_sums(
        &mut self,
        count: Value,
        item: impl FnOnce(&mut Self, Value) -> Value,
    ) -> (Value, Value) {
        let map = self.in_threads(&[Type::I32], |l, index| [item(l, index[0])][..].into());
        let add = self.in_threads(&[Type::I32; 2], |l, both| [l.op(Op::Add, both)][..].into());
        let (zero, array) = (self.i32(0), Type::nd_array(Type::I32, 1, Scalar::I32));
        let sums = self.enclose(Op::Scan(Along::Last), &[count, zero], &[map, add], &[array])[0];
        let memory = self.elements(sums)[0];
        let sums = self.typed(Op::View, &[memory], Type::view(Type::I32));
        (sums, self.sum_before(sums, count))
    }

    /// The sum of the items before an index, from running sums.
    pub(super) fn sum_before(&mut self, sums: Value, index: Value) -> Value {
        let (is_first, previous) =
            (self.op_with(Op::Eq, index, 0), self.op_with(Op::Sub, index, 1));
        self.branch(is_first, |l| [l.i32(0)][..].into(), |l| [l.get(sums, previous)][..].into())[0]
    }

    /// A new variable with a first value.
    pub(super) fn cell(&mut self, value: Value) -> Value {
        let ty = self.ty(value).clone();
        let cell = self.local(ty);
        self.store(cell, value);
        cell
    }

    /// Combines what is in a variable with a value.
    pub(super) fn update(&mut self, cell: Value, op: Op, value: Value) {
        let old = self.load(cell);
        let new = self.op(op, &[old, value]);
        self.store(cell, new);
    }

    /// Sends a message, whose text is a format.
    pub(super) fn send(&mut self, kind: MessageKind, text: impl Into<String>, args: &[Value]) {
        let number = |&arg: &Value| match self.scalar(arg) {
            Scalar::F32 => Number::F32,
            Scalar::F64 => Number::F64,
            _ => Number::I32,
        };
        let (arguments, span) = (args.iter().map(number).collect(), self.span);
        let message =
            self.module.messages.push(Message { kind, text: text.into(), arguments, span });
        self.effect(Op::Print(message), args);
    }

    /// Ends the run with an error, if a test holds.
    pub(super) fn fail_if(&mut self, test: Value, message: &str) {
        if self.as_bits(test) != Some(0) {
            self.only_if(test, |l| l.send(MessageKind::Failure, message.replace('%', "%%"), &[]));
        }
    }

    /// The product of some unsigned counts. If it is not an `int`, the run ends with the message.
    pub(super) fn product(&mut self, counts: &[Value], message: &str) -> Value {
        let (mut product, limit) = (self.bits(Type::I64, 1), 1 << 31);
        for &count in counts {
            let count = self.resize(count, Scalar::I64);
            let exact = self.op(Op::Mul, &[product, count]);
            product = self.op_with(Op::UMin, exact, limit);
        }
        let is_too_large = self.op_with(Op::Eq, product, limit);
        self.fail_if(is_too_large, message);
        self.resize(product, Scalar::I32)
    }

    /// Calls a function, which `body` builds from its parameters if this is its first call.
    pub(super) fn call_helper(
        &mut self,
        (helper, name): (Helper, &str),
        args: &[Value],
        results: &[Type],
        body: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> Values {
        let id = self.helpers.get(&helper).copied().unwrap_or_else(|| {
            let id = self.function(Builder::new(name, &self.types(args), results), body);
            if !matches!(helper, Helper::User(_)) {
                self.module.functions[id].inlining = Inlining::Never;
            }
            self.helpers.insert(helper, id);
            id
        });
        self.emit(Op::Call(id), args, results)
    }

    fn function(
        &mut self,
        builder: Builder,
        body: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> FuncId {
        let inputs = builder.inputs();
        let outer = std::mem::replace(&mut self.f, Frame::new(builder, self.real));
        let results = body(self, &inputs);
        self.effect(Op::Return, &results);
        let frame = std::mem::replace(&mut self.f, outer);
        self.module.functions.push(frame.b.finish())
    }
}
