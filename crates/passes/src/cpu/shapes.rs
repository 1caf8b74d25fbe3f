//! Finds how each value differs between the threads of a gang, and where control diverges.

use std::rc::Rc;

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Builtin, FuncId, Function, InstData, Label, Module, Op, Region, Scalar, Space, Value,
};
use rustc_hash::FxHashMap;

use super::gang::Gang;
use super::pattern::is_in;

const MAX_STRIDE: i64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// The same in every lane.
    Uniform,
    /// Grows by this stride from each lane of a segment to the next. Only integers have a stride
    /// that is not zero.
    Affine(i64),
    /// Affine in most segments, such as an index that is clamped or wraps. A test tells which.
    MostlyAffine(i64),
    Varying,
}

impl Shape {
    pub fn stride(self) -> Option<i64> {
        match self {
            Shape::Uniform => Some(0),
            Shape::Affine(stride) | Shape::MostlyAffine(stride) => Some(stride),
            Shape::Varying => None,
        }
    }

    /// Whether each segment has one value.
    pub fn is_level(self) -> bool {
        matches!(self, Shape::Uniform | Shape::Affine(0))
    }

    fn join(self, other: Shape) -> Shape {
        match (self, other) {
            (Shape::MostlyAffine(_), _) | (_, Shape::MostlyAffine(_)) => Shape::Varying,
            _ if self == other => self,
            _ if self.is_level() && other.is_level() => Shape::Affine(0),
            _ => Shape::Varying,
        }
    }

    fn uniform_if(is_uniform: bool) -> Shape {
        if is_uniform { Shape::Uniform } else { Shape::Varying }
    }
}

/// The facts about one function.
#[derive(Default)]
pub(super) struct Shapes {
    values: SecondaryMap<Value, Option<Shape>>,
    divergent: EntitySet<Label>,
    leaky: EntitySet<Label>,
    pub results: Vec<Shape>,
}

impl Shapes {
    pub fn of(&self, value: Value) -> Shape {
        self.values[value].unwrap_or(Shape::Uniform)
    }

    /// Whether the lanes that enter an instruction may reach its end at different times.
    pub fn is_divergent(&self, label: Label) -> bool {
        self.divergent.contains(label)
    }

    /// Whether some lanes may exit to an outer label while others reach its end.
    pub fn is_leaky(&self, label: Label) -> bool {
        self.leaky.contains(label)
    }

    /// What a call or the kernel runs.
    pub fn instance(&self, callee: FuncId, args: &[Value]) -> Instance {
        (callee, args.iter().map(|&arg| self.of(arg) == Shape::Uniform).collect())
    }
}

/// A function, and which of its parameters are uniform.
pub(super) type Instance = (FuncId, Vec<bool>);

pub(super) struct Analysis<'a> {
    pub module: &'a Module,
    pub gang: Gang,
    instances: FxHashMap<Instance, Rc<Shapes>>,
}

impl<'a> Analysis<'a> {
    pub fn new(module: &'a Module, gang: Gang) -> Self {
        Analysis { module, gang, instances: FxHashMap::default() }
    }

    pub fn kernel(&self) -> Instance {
        let id = self.module.kernel.function;
        let function = &self.module.functions[id];
        (id, vec![true; function.params(function.body()).len()])
    }

    pub fn shapes(&mut self, instance: &Instance) -> Rc<Shapes> {
        if let Some(shapes) = self.instances.get(instance) {
            return shapes.clone();
        }
        let function = &self.module.functions[instance.0];
        let mut solver = Solver {
            analysis: self,
            function,
            shapes: Shapes::default(),
            open: Vec::new(),
            changed: true,
        };
        for (&param, &is_uniform) in function.params(function.body()).iter().zip(&instance.1) {
            solver.shapes.values[param] = Some(Shape::uniform_if(is_uniform));
        }
        while std::mem::take(&mut solver.changed) {
            solver.region(function.body());
        }
        let shapes = Rc::new(solver.shapes);
        self.instances.insert(instance.clone(), shapes.clone());
        shapes
    }
}

/// Starts from everything uniform, and goes over the function until it learns nothing worse.
struct Solver<'a, 'm> {
    analysis: &'a mut Analysis<'m>,
    function: &'m Function,
    shapes: Shapes,
    /// The instructions around the one in hand, outermost first.
    open: Vec<(Label, &'m InstData)>,
    changed: bool,
}

impl<'m> Solver<'_, 'm> {
    fn region(&mut self, region: Region) {
        let function = self.function;
        for data in function.insts(region).iter().map(|&inst| &function[inst]) {
            match (data.op, data.op.label()) {
                (Op::Break(label), _) => self.leave(label, &data.args),
                (Op::Continue(_), _) => self.carry(function.params(region), &data.args),
                (Op::Return, _) => {
                    let is_uniform =
                        |&value| Shape::uniform_if(self.shapes.of(value) == Shape::Uniform);
                    self.shapes.results = data.args.iter().map(is_uniform).collect();
                }
                (Op::Call(callee), _) => {
                    let callee = self.analysis.shapes(&self.shapes.instance(callee, &data.args));
                    for (&result, &shape) in data.results.iter().zip(&callee.results) {
                        self.shapes.values[result] = Some(shape);
                    }
                }
                (_, Some(label)) => self.enclosure(label, data),
                (_, None) => {
                    let shape = Some(self.simple(data));
                    data.results.iter().for_each(|&result| self.shapes.values[result] = shape);
                }
            }
        }
    }

    fn enclosure(&mut self, label: Label, data: &'m InstData) {
        match data.op {
            Op::If(_) | Op::Switch(_) if self.shapes.of(data.args[0]) != Shape::Uniform => {
                self.changed |= self.shapes.divergent.insert(label);
            }
            Op::Loop(_) => self.carry(self.function.params(data.regions[0]), &data.args),
            _ => {}
        }
        self.open.push((label, data));
        data.regions.iter().for_each(|&region| self.region(region));
        self.open.pop();
    }

    /// An exit diverges if lanes may be waiting anywhere on its way out.
    fn leave(&mut self, target: Label, values: &[Value]) {
        let mut diverges = false;
        for depth in (0..self.open.len()).rev() {
            let (label, data) = self.open[depth];
            diverges |= self.shapes.is_divergent(label);
            if label == target && diverges {
                self.changed |= self.shapes.divergent.insert(label);
                return data.results.iter().for_each(|&result| self.widen(result, Shape::Varying));
            } else if label == target {
                return self.carry(&data.results, values);
            } else if diverges {
                self.shapes.leaky.insert(label);
            }
        }
    }

    fn carry(&mut self, to: &[Value], from: &[Value]) {
        to.iter().zip(from).for_each(|(&to, &from)| self.widen(to, self.shapes.of(from)));
    }

    fn widen(&mut self, value: Value, shape: Shape) {
        let joined = Some(self.shapes.values[value].unwrap_or(shape).join(shape));
        self.changed |= std::mem::replace(&mut self.shapes.values[value], joined) != joined;
    }

    fn simple(&self, data: &InstData) -> Shape {
        let shape = |position: usize| self.shapes.of(data.args[position]);
        let all = |test: fn(Shape) -> bool| data.args.iter().all(|&arg| test(self.shapes.of(arg)));
        match data.op {
            Op::Thread(builtin) => self.builtin(builtin),
            Op::Update(_) => Shape::Varying,
            Op::Read(_) if is_in(self.function, data, Space::Private) => Shape::Varying,
            Op::Ballot(_) | Op::Anyone | Op::Headcount | Op::Elect | Op::Least => Shape::Uniform,
            Op::Shuffle => Shape::uniform_if(shape(1) == Shape::Uniform),
            _ if all(|shape| shape == Shape::Uniform) => Shape::Uniform,
            Op::Read(_) if all(Shape::is_level) => Shape::Affine(0),
            op if op.is_lanewise() => self.lanewise(data).unwrap_or(Shape::Varying),
            _ => Shape::Varying,
        }
    }

    /// Until gangs are formed, this takes them to be rows of a group.
    fn builtin(&self, builtin: Builtin) -> Shape {
        use Builtin::*;
        match builtin {
            GangColumn | GlobalX | LocalX | LocalIndex | Lane => Shape::Affine(1),
            GangRow | GlobalY | LocalY | GlobalZ | LocalZ if self.analysis.gang.rows > 1 => {
                Shape::Affine(0)
            }
            _ => Shape::Uniform,
        }
    }

    fn lanewise(&self, data: &InstData) -> Option<Shape> {
        let (gang, scalar) = (self.analysis.gang, self.function.scalar(data.results[0]));
        let shapes = || data.args.iter().map(|&arg| self.shapes.of(arg));
        if shapes().all(Shape::is_level) {
            // With several segments to a vector, one vector operation is the cheaper.
            return (!scalar.is_float() || gang.span() == gang.width).then_some(Shape::Affine(0));
        }
        if !matches!(scalar, Scalar::I32 | Scalar::I64) {
            return None;
        }
        let stride = |position: usize| self.shapes.of(data.args[position]).stride();
        let constant = self.function.as_bits(*data.args.last()?).map(|bits| scalar.signed(bits));
        let power = || Some(1 << constant.filter(|count| (0..31).contains(count))?);
        let exact = match data.op {
            _ if shapes().all(|shape| shape.stride() == Some(0)) => 0,
            Op::Add => stride(0)? + stride(1)?,
            Op::Sub => stride(0)? - stride(1)?,
            Op::Mul => stride(0)?.checked_mul(constant?)?,
            Op::Shl => stride(0)? * power()?,
            Op::Narrow => stride(0)?,
            Op::Select => {
                let strides = [stride(1), stride(2)];
                return Some(Shape::MostlyAffine(
                    strides.into_iter().flatten().filter(|&stride| stride != 0).max()?,
                ));
            }
            op => {
                let (moving, fixed) = moving_first(data, &self.shapes);
                let stride = self.shapes.of(moving).stride().filter(|&stride| stride > 0)?;
                // `abs` is the greater of a value that rises and one that falls.
                let stays_behind = |stride| stride == 0 || op == Op::SMax && stride < 0;
                let other = fixed.map_or(Some(0), |fixed| self.shapes.of(fixed).stride());
                other.is_some_and(stays_behind).then_some(())?;
                // Only `row << shift | column` is likely to be a sum.
                if op == Op::Or && !matches!(self.function.expression(fixed?), Some((Op::Shl, _))) {
                    return None;
                }
                let divisor =
                    if matches!(op, Op::LShr | Op::AShr) { Some(power()?) } else { constant };
                return usual_stride(op, stride, divisor, gang).map(Shape::MostlyAffine);
            }
        };
        let is_sure = shapes().all(|shape| !matches!(shape, Shape::MostlyAffine(_)));
        let shape = if is_sure { Shape::Affine(exact) } else { Shape::MostlyAffine(exact) };
        (-MAX_STRIDE..=MAX_STRIDE).contains(&exact).then_some(shape)
    }
}

/// The operands of an operation on a value with a stride, that one first if they commute.
pub(super) fn moving_first(data: &InstData, shapes: &Shapes) -> (Value, Option<Value>) {
    match data.args[..] {
        [a, b] if data.op.commutes() && shapes.of(a).stride().is_some_and(|it| it <= 0) => {
            (b, Some(a))
        }
        _ => (data.args[0], data.args.get(1).copied()),
    }
}

/// The stride that `op` mostly leaves, where its other operand is level and perhaps a constant.
fn usual_stride(op: Op, stride: i64, constant: Option<i64>, gang: Gang) -> Option<i64> {
    let outlasts_a_segment =
        constant.is_none_or(|period| period >= stride * i64::from(gang.span()) - 1);
    match (op, constant) {
        (Op::Or | Op::ZExt | Op::SExt | Op::SMin | Op::SMax | Op::UMin | Op::UMax, _) => {
            Some(stride)
        }
        (Op::And | Op::URem | Op::SRem, _) => outlasts_a_segment.then_some(stride),
        (Op::LShr | Op::AShr | Op::UDiv | Op::SDiv, Some(divisor @ 1..))
            if stride % divisor == 0 =>
        {
            Some(stride / divisor)
        }
        (Op::LShr | Op::AShr | Op::UDiv | Op::SDiv, _) => outlasts_a_segment.then_some(0),
        _ => None,
    }
}
