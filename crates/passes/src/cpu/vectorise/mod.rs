//! Turns the code of one thread into the code of a gang.
//!
//! Needs a module whose gangs are formed. A uniform value stays a scalar, an affine one becomes a
//! scalar for each segment, and any other becomes a vector for each part. Divergent control runs
//! under masks, and private memory holds the whole gang's. A callee is copied for each set of
//! uniform arguments, and given the mask. Leaves `local`s for SSA construction to remove.

mod affine;
mod arithmetic;
mod atomics;
mod calls;
mod control;
mod memory;
mod private;
mod stencils;
mod strided;
mod tables;
mod values;
mod votes;
mod waves;
mod windows;

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use raddle_ir::{
    Builder, FuncId, Function, GlobalId, Inst, InstData, Label, Module, Op, Region, Rewrite,
    Rewriter, Scalar, Type, Value, Values,
};
use rustc_hash::FxHashMap;

use super::gang::Gang;
use super::shapes::{Analysis, Instance, Shape, Shapes};
use crate::Target;
use affine::Segment;
use control::Meeting;
use private::PrivateLayout;
use stencils::Stencils;
use windows::Windows;

pub(crate) fn vectorise(module: &mut Module, target: &Target) {
    let gang = Gang::of(module, target);
    if gang.lanes() == 1 {
        return;
    }
    let exchange = waves::exchange(module, gang);
    let mut program = Program {
        target,
        exchange,
        analysis: Analysis::new(module, gang),
        private: PrivateLayout::of(module),
        functions: PrimaryMap::new(),
        instances: FxHashMap::default(),
    };
    let kernel = program.instance(program.analysis.kernel(), gang);
    (module.functions, module.kernel.function) = (program.functions, kernel);
    private::widen_globals(module, gang);
}

/// The vector functions made so far.
struct Program<'m> {
    target: &'m Target,
    analysis: Analysis<'m>,
    private: PrivateLayout,
    exchange: Option<GlobalId>,
    functions: PrimaryMap<FuncId, Function>,
    instances: FxHashMap<(Instance, Gang), FuncId>,
}

impl Program<'_> {
    fn instance(&mut self, instance: Instance, gang: Gang) -> FuncId {
        if let Some(&id) = self.instances.get(&(instance.clone(), gang)) {
            return id;
        }
        let (module, target) = (self.analysis.module, self.target);
        let (old, shapes) = (&module.functions[instance.0], self.analysis.shapes(&instance));
        let mut vectoriser = Vectoriser {
            program: self,
            gang,
            is_whole_group: module.kernel.tiling.is_some_and(|tiling| tiling.gangs() == 1),
            shapes: shapes.clone(),
            windows: Windows::of(module, target, old, &shapes, gang),
            stencils: Stencils::of(old, &shapes, gang),
            segments: SecondaryMap::new(),
            mask: Values::new(),
            may_be_idle: false,
            when_idle: None,
            meetings: SecondaryMap::new(),
            loop_depth: 0,
        };
        let params = old.params(old.body());
        let is_kernel = instance.0 == module.kernel.function;
        let mut types = vectoriser.carried_types(old, params);
        types.extend(vectoriser.mask_types().filter(|_| !is_kernel));
        let results = old.results.iter().zip(&shapes.results);
        let results: Vec<Type> =
            results.flat_map(|(ty, &shape)| vectoriser.types_for(ty, shape)).collect();

        let mut builder = Builder::replacing(old, &types, &results);
        let inputs = builder.inputs();
        let mut rewriter = Rewriter::new(old, &mut builder);
        vectoriser.mask = vectoriser.receive(&mut rewriter, params, &inputs).into();
        if is_kernel {
            vectoriser.mask = vectoriser.mask_types().map(|ty| rewriter.bits(ty, 1)).collect();
        }
        vectoriser.region(&mut rewriter, old.body());
        let id = self.functions.push(builder.finish());
        self.instances.insert((instance, gang), id);
        id
    }
}

struct Vectoriser<'a, 'm> {
    program: &'a mut Program<'m>,
    gang: Gang,
    is_whole_group: bool,
    shapes: Rc<Shapes>,
    windows: Windows,
    stencils: Stencils,
    /// For affine and mostly affine values. The rewriter has the scalars and vectors of the rest.
    segments: SecondaryMap<Value, Vec<Segment>>,
    /// Which lanes are running, a part at a time.
    mask: Values,
    /// Whether the mask may have no lane on.
    may_be_idle: bool,
    /// Where to go if it has none: the end of the innermost code that waiting lanes sit out.
    when_idle: Option<Label>,
    meetings: SecondaryMap<Label, Meeting>,
    loop_depth: u32,
}

impl Rewrite for Vectoriser<'_, '_> {
    fn region(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        let (insts, mut waiting) = (rewriter.old.insts(region), Vec::new());
        for (position, &inst) in insts.iter().enumerate() {
            if rewriter.has_ended() {
                break;
            }
            rewriter.locate(inst);
            if self.may_be_idle && control::is_worth_skipping(rewriter.old, &insts[position..]) {
                self.skip_if_idle(rewriter);
            }
            if self.can_wait(rewriter.old, inst) {
                waiting.push(inst);
                continue;
            }
            if !self.is_independent(&rewriter.old[inst]) {
                self.compute_all(rewriter, &std::mem::take(&mut waiting));
            }
            rewriter.locate(inst);
            self.inst(rewriter, inst);
        }
    }

    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let data = &rewriter.old[inst];
        let is_uniform = |&value: &Value| self.shapes.of(value) == Shape::Uniform;
        match data.op {
            Op::Read(_) | Op::Write(_) | Op::Update(_) => self.access(rewriter, data),
            Op::Size => self.size(rewriter, data),
            Op::Ballot(word) => self.ballot(rewriter, data, word),
            Op::Anyone | Op::Headcount | Op::Elect => self.vote(rewriter, data),
            Op::Least => self.least(rewriter, data),
            Op::Shuffle => self.shuffle(rewriter, data),
            Op::Call(callee) => self.call(rewriter, data, callee),
            Op::Return => {
                let results = data.args.iter().zip(self.shapes.results.clone());
                let values: Values = results
                    .flat_map(|(&value, shape)| self.carried(rewriter, value, shape))
                    .collect();
                rewriter.effect(Op::Return, &values);
            }
            // The threads of one gang are in step.
            Op::Barrier if self.is_whole_group => {}
            Op::For(_) if self.is_whole_group => self.part_by_part(rewriter, data),
            Op::Barrier => {
                self.skip_if_idle(rewriter);
                rewriter.effect(Op::Barrier, &[]);
            }
            // Every lane has left, but others may be waiting.
            Op::Unreachable => rewriter.effect(self.when_idle.map_or(data.op, Op::Break), &[]),
            op if op.label().is_some() => self.control(rewriter, data),
            _ if data.results.iter().all(is_uniform) => rewriter.copy(&mut (), inst),
            _ => self.compute(rewriter, inst),
        }
    }
}

impl Vectoriser<'_, '_> {
    fn lanes_of(&self, scalar: Scalar) -> Type {
        Type::Lanes(scalar, self.gang.width as u8)
    }

    /// A `for` within a gang runs its parts, each as a gang of its own.
    fn part_by_part(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        let (gang, mask) = (self.gang, self.mask.clone());
        self.gang = gang.part();
        self.mask.truncate(1);
        self.is_whole_group = false;
        self.control(rewriter, data);
        (self.gang, self.mask, self.is_whole_group) = (gang, mask, true);
    }
}
