//! Lays a module out as [`Code`].

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use raddle_ir::{
    Const, Diagnostic, Effect, FuncId, Function, InstData, Label, Module, Op, Region, Span, Value,
};
use rustc_hash::FxHashMap;

use crate::code::{Code, Pc, Reg, Site, Step, Test};
use crate::memory::handle_of;
use crate::select;

/// A function of up to this many instructions takes less time than passing its arguments would.
const SHORT: usize = 32;

pub fn compile(module: &Module, wave_size: usize) -> Result<Code, Diagnostic> {
    let mut compiler = Compiler {
        module,
        wave_size: wave_size as u64,
        code: Code::default(),
        constants: FxHashMap::default(),
        sites: FxHashMap::default(),
        with_barrier: EntitySet::new(),
        copied: SecondaryMap::new(),
        callees: FxHashMap::default(),
        top: 0,
    };
    compiler.site(Span::NONE);
    let functions = module.callees_first();
    compiler.place_constants(&functions);
    for id in functions {
        let function = &module.functions[id];
        if compiler.has_barrier(function, function.body()) {
            compiler.with_barrier.insert(id);
        }
        let size = compiler.size(function);
        if id == module.kernel.function {
            compiler.code.entry = compiler.function(function, After::Nothing)?.entry;
        } else if size <= SHORT || compiler.with_barrier.contains(id) {
            compiler.copied[id] = Some(size);
        } else {
            let callee = compiler.function(function, After::More)?;
            compiler.callees.insert(id, callee);
        }
    }
    Ok(compiler.code)
}

/// What is left for a thread to do. With nothing left it has returned, as far as barriers care.
#[derive(Clone, Copy, PartialEq, Eq)]
enum After {
    Nothing,
    More,
}

#[derive(Clone)]
struct Callee {
    entry: Pc,
    params: Vec<Reg>,
    results: Vec<Reg>,
}

/// Where an exit goes.
#[derive(Clone)]
struct Target {
    scope: usize,
    start: Pc,
    results: Vec<Reg>,
    after: After,
}

/// One copy of a function.
struct Frame<'a> {
    function: &'a Function,
    regs: SecondaryMap<Value, Option<Reg>>,
    labels: FxHashMap<Label, Target>,
    exit: Target,
    /// The place of the call, in a copy that lies within its caller.
    call_span: Span,
}

impl Frame<'_> {
    fn target(&self, exit: Op) -> &Target {
        exit.label().map_or(&self.exit, |label| &self.labels[&label])
    }

    fn bind(&mut self, values: &[Value], regs: &[Reg]) {
        values.iter().zip(regs).for_each(|(&value, &reg)| self.regs[value] = Some(reg));
    }
}

struct Compiler<'a> {
    module: &'a Module,
    wave_size: u64,
    code: Code,
    constants: FxHashMap<u64, Reg>,
    sites: FxHashMap<Span, Site>,
    with_barrier: EntitySet<FuncId>,
    /// The functions that are copied into their callers, with their sizes.
    copied: SecondaryMap<FuncId, Option<usize>>,
    callees: FxHashMap<FuncId, Callee>,
    /// Registers are a stack, which each region pops as it ends.
    top: usize,
}

fn bits_of(constant: &Const) -> u64 {
    match *constant {
        Const::Bits(bits) => bits,
        Const::Global(global) => handle_of(global),
        _ => 0,
    }
}

impl<'a> Compiler<'a> {
    fn place_constants(&mut self, functions: &[FuncId]) {
        self.code.constants = vec![0, 0];
        self.constants.insert(0, Reg::ZERO);
        let functions = functions.iter().map(|&id| &self.module.functions[id]);
        let all = functions.flat_map(|f| f.values().filter_map(|value| f.as_const(value)));
        for bits in all.map(bits_of).chain([self.wave_size]) {
            self.constants.entry(bits).or_insert_with(|| {
                self.code.constants.push(bits);
                Reg::new(self.code.constants.len() - 1)
            });
        }
        self.code.registers = self.code.constants.len();
    }

    fn site(&mut self, span: Span) -> Site {
        *self.sites.entry(span).or_insert_with(|| self.code.spans.push(span))
    }

    fn push(&mut self, step: Step, span: Span) -> Pc {
        let site = self.site(span);
        self.code.steps.push((step, site));
        self.code.steps.len() - 1
    }

    /// Makes an arm or a join go on from the next step when it has no lanes.
    fn skip_to_here(&mut self, pc: Pc) {
        let here = self.code.steps.len();
        if let Step::Arm { end, .. } | Step::Join { otherwise: end, .. } =
            &mut self.code.steps[pc].0
        {
            *end = here;
        }
    }

    fn fresh(&mut self, count: usize) -> Vec<Reg> {
        self.top += count;
        self.code.registers = self.code.registers.max(self.top);
        (self.top - count..self.top).map(Reg::new).collect()
    }

    fn regs(&self, frame: &Frame<'_>, values: &[Value]) -> Vec<Reg> {
        let reg = |&value: &Value| match frame.function.as_const(value) {
            Some(Const::Unwritten) => Reg::UNWRITTEN,
            Some(constant) => self.constants[&bits_of(constant)],
            None => frame.regs[value].expect("a value is defined before it is used"),
        };
        values.iter().map(reg).collect()
    }

    fn moves(&mut self, from: &[Reg], to: &[Reg]) {
        for (&from, &to) in from.iter().zip(to).filter(|(from, to)| from != to) {
            self.push(Step::Move { from, to }, Span::NONE);
        }
    }

    fn has_barrier(&self, function: &Function, region: Region) -> bool {
        function.walk(region).any(|inst| match function[inst].op {
            Op::Call(callee) => self.with_barrier.contains(callee),
            op => op == Op::Barrier,
        })
    }

    fn size(&self, function: &Function) -> usize {
        let size = |op| if let Op::Call(callee) = op { self.copied[callee] } else { None };
        function.ops().map(|op| size(op).unwrap_or(1)).fold(0, usize::saturating_add)
    }

    /// Nothing is recursive, so each function has registers of its own.
    fn function(&mut self, function: &'a Function, after: After) -> Result<Callee, Diagnostic> {
        self.top = self.code.registers;
        let entry = self.code.steps.len();
        let params = self.fresh(function.params(function.body()).len());
        let results = self.fresh(function.results.len());
        let join = self.body(function, &params, &results, after, Span::NONE)?;
        self.skip_to_here(join);
        self.push(Step::Return, Span::NONE);
        Ok(Callee { entry, params, results })
    }

    fn body(
        &mut self,
        function: &'a Function,
        args: &[Reg],
        results: &[Reg],
        after: After,
        call_span: Span,
    ) -> Result<Pc, Diagnostic> {
        let exit = self.enter(results, after);
        let (regs, labels) = Default::default();
        let mut frame = Frame { function, regs, labels, exit, call_span };
        frame.bind(function.params(function.body()), args);
        self.region(&mut frame, function.body())?;
        Ok(self.join(&frame.exit))
    }

    fn enter(&mut self, results: &[Reg], after: After) -> Target {
        let scope = self.code.scopes;
        self.code.scopes += 1;
        let start = self.push(Step::Enter(scope), Span::NONE);
        Target { scope, start, results: results.to_vec(), after }
    }

    fn join(&mut self, target: &Target) -> Pc {
        let join = self.push(Step::Join { scope: target.scope, otherwise: 0 }, Span::NONE);
        let inside = target.start..join;
        let is_barrier = |(step, _): &(Step, Site)| matches!(step, Step::Barrier);
        if target.after == After::More && self.code.steps[inside.clone()].iter().any(is_barrier) {
            self.push(Step::Passed(self.code.detours.len()), Span::NONE);
            self.code.detours.push(inside);
        }
        join
    }

    fn region(&mut self, frame: &mut Frame<'a>, region: Region) -> Result<(), Diagnostic> {
        let (function, top) = (frame.function, self.top);
        let (&exit, insts) = function.insts(region).split_last().expect("a region has an exit");
        let exit = &function[exit];
        let at_end = match exit.op {
            Op::Break(_) | Op::Return => frame.target(exit.op).after,
            _ => After::More,
        };
        let last_deed = insts.iter().rposition(|&inst| function[inst].op.effect() != Effect::Pure);
        let mut joins = Vec::new();
        for (index, &inst) in insts.iter().enumerate() {
            let after = if Some(index) >= last_deed { at_end } else { After::More };
            joins.extend(self.inst(frame, &function[inst], after)?);
        }
        self.exit(frame, region, exit);
        joins.into_iter().for_each(|join| self.skip_to_here(join));
        self.top = top;
        Ok(())
    }

    fn exit(&mut self, frame: &Frame<'_>, region: Region, exit: &InstData) {
        let mut args = self.regs(frame, &exit.args);
        let target = frame.target(exit.op);
        let step = match exit.op {
            Op::Unreachable => Step::Unreachable,
            Op::Continue(_) => {
                let params = self.regs(frame, frame.function.params(region));
                for (index, arg) in args.iter_mut().enumerate() {
                    if params[..index].contains(arg) {
                        let saved = self.fresh(1);
                        self.moves(&[*arg], &saved);
                        *arg = saved[0];
                    }
                }
                self.moves(&args, &params);
                Step::Repeat(target.start + 1)
            }
            _ => {
                self.moves(&args, &target.results);
                Step::Break(target.scope)
            }
        };
        self.push(step, exit.span.or(frame.call_span));
    }

    /// Gives the instruction's join, if it has one.
    fn inst(
        &mut self,
        frame: &mut Frame<'a>,
        inst: &InstData,
        after: After,
    ) -> Result<Option<Pc>, Diagnostic> {
        let span = inst.span.or(frame.call_span);
        let (args, results) = (self.regs(frame, &inst.args), self.fresh(inst.results.len()));
        frame.bind(&inst.results, &results);
        match inst.op {
            Op::Call(callee) if self.copied[callee].is_some() => {
                let callee = &self.module.functions[callee];
                return self.body(callee, &args, &results, after, span).map(Some);
            }
            Op::Call(callee) => {
                let callee = self.callees[&callee].clone();
                self.moves(&args, &callee.params);
                self.push(Step::Call(callee.entry), span);
                self.moves(&callee.results, &results);
            }
            Op::Block(label) | Op::Loop(label) => {
                let carried = self.fresh(args.len());
                self.moves(&args, &carried);
                frame.bind(frame.function.params(inst.regions[0]), &carried);
                frame.labels.insert(label, self.enter(&results, after));
                self.region(frame, inst.regions[0])?;
                return Ok(Some(self.join(&frame.labels[&label])));
            }
            Op::If(label) | Op::Switch(label) => {
                frame.labels.insert(label, self.enter(&results, after));
                self.arms(frame, inst, args[0])?;
                return Ok(Some(self.join(&frame.labels[&label])));
            }
            Op::WaveSize => self.moves(&[self.constants[&self.wave_size]], &results),
            op => {
                if matches!(op, Op::BallotAmong | Op::ShuffleAmong) {
                    self.push(Step::Among(args[0]), span);
                }
                let step =
                    select::step(frame.function, inst, &args, &results).ok_or_else(|| {
                        let name = op.name();
                        Diagnostic::error(
                            span,
                            format!("the check device cannot run `{name}` here"),
                        )
                    })?;
                self.push(step, span);
            }
        }
        Ok(None)
    }

    fn arms(
        &mut self,
        frame: &mut Frame<'a>,
        inst: &InstData,
        selector: Reg,
    ) -> Result<(), Diagnostic> {
        let (function, scope) = (frame.function, frame.target(inst.op).scope);
        let cases: Box<[u64]> = match inst.op {
            Op::If(_) => Box::new([1]),
            _ => inst.args[1..].iter().filter_map(|&case| function.as_bits(case)).collect(),
        };
        let tests = cases.iter().map(|&case| Test::Is(case)).chain([Test::IsNoneOf(cases.clone())]);
        let mut arms: Vec<_> = tests.zip(inst.regions.iter().copied()).collect();
        // Lanes that return from another arm must have done so before a barrier opens.
        arms.sort_by_cached_key(|&(_, region)| self.has_barrier(function, region));
        arms.last_mut().expect("there is a default").0 = Test::Rest;
        for (test, region) in arms {
            let arm = Step::Arm { scope, selector, test, end: 0 };
            let arm = self.push(arm, inst.span.or(frame.call_span));
            self.region(frame, region)?;
            self.skip_to_here(arm);
        }
        Ok(())
    }
}
