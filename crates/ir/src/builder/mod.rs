//! Makes a function, one instruction after another.
//!
//! The builder folds what needs no analysis (see `fold`), so a result may be an older value. It
//! drops whatever follows an exit, so a caller need not ask whether its code can be reached.

mod fold;

use std::ops::Deref;

use cranelift_entity::{EntitySet, PrimaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::function::RegionData;
use crate::{
    Access, Const, Def, Function, GlobalId, Inlining, InstData, Label, Op, Region, Scalar, Space,
    Span, Type, Value, Values, eval,
};

struct OpenRegion {
    region: Region,
    ended: bool,
}

pub struct Builder {
    function: Function,
    /// The place in the source of the instructions to come.
    pub span: Span,
    open: Vec<OpenRegion>,
    constants: FxHashMap<(Type, Const), Value>,
    labels: u32,
    left: EntitySet<Label>,
}

/// The function so far, for looking at types and definitions.
impl Deref for Builder {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl Builder {
    /// Starts a function, with its body open.
    pub fn new(name: impl Into<String>, params: &[Type], results: &[Type]) -> Builder {
        let function = Function {
            name: name.into(),
            results: results.to_vec(),
            inlining: Inlining::Auto,
            span: Span::NONE,
            values: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            regions: PrimaryMap::new(),
        };
        let mut builder = Builder {
            function,
            span: Span::NONE,
            open: Vec::new(),
            constants: FxHashMap::default(),
            labels: 0,
            left: EntitySet::new(),
        };
        builder.open(params);
        builder
    }

    /// Starts a function that is to replace `old`.
    pub fn replacing(old: &Function, params: &[Type], results: &[Type]) -> Builder {
        let mut builder = Builder::new(old.name.clone(), params, results);
        (builder.function.inlining, builder.function.span) = (old.inlining, old.span);
        builder.function.values.reserve(old.values.len());
        builder.function.insts.reserve(old.insts.len());
        builder
    }

    pub fn finish(self) -> Function {
        debug_assert_eq!(self.open.len(), 1, "only the body is still open");
        self.function
    }

    /// The function's parameters.
    pub fn inputs(&self) -> Values {
        self.params(self.body()).into()
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label::from_u32(self.labels - 1)
    }

    /// Starts a region inside the open one, and gives its parameters.
    pub fn open(&mut self, params: &[Type]) -> Values {
        let region = self.function.regions.next_key();
        let params = self.define(params, Def::Param(region));
        self.function.regions.push(RegionData { params: params.clone(), insts: Vec::new() });
        self.open.push(OpenRegion { region, ended: self.has_ended() });
        params
    }

    /// Ends the innermost region, which is then to be given to [`Builder::enclose`].
    pub fn close(&mut self) -> Region {
        self.open.pop().expect("a region is open").region
    }

    /// Moves what a closed region holds, short of its exit, to the end of the open one, and gives
    /// that exit.
    pub fn dissolve(&mut self, region: Region) -> InstData {
        let mut insts = std::mem::take(&mut self.function.regions[region].insts);
        let exit = insts.pop().expect("a region ends with an exit");
        let open = self.open.last().expect("a region is open");
        self.function.regions[open.region].insts.append(&mut insts);
        self.function[exit].clone()
    }

    /// Builds a region that has no parameters.
    pub fn region(&mut self, fill: impl FnOnce(&mut Builder)) -> Region {
        self.open(&[]);
        fill(self);
        self.close()
    }

    /// Whether the open region has its exit, so that nothing more can be reached.
    pub fn has_ended(&self) -> bool {
        self.open.last().is_some_and(|open| open.ended)
    }

    /// Whether a `break` to the label has been built.
    pub fn is_left(&self, label: Label) -> bool {
        self.left.contains(label)
    }

    /// Adds an instruction that has regions. If nothing leaves it, `unreachable` follows.
    pub fn enclose(
        &mut self,
        op: Op,
        args: &[Value],
        regions: &[Region],
        results: &[Type],
    ) -> Values {
        let results = self.append(op, args, regions, results);
        if !matches!(op, Op::For(_) | Op::Resume(_))
            && op.label().is_some_and(|label| !self.is_left(label))
        {
            self.effect(Op::Unreachable, &[]);
        }
        results
    }

    /// Adds an instruction that has no regions, unless it folds.
    pub fn emit(&mut self, op: Op, args: &[Value], results: &[Type]) -> Values {
        if let [ty] = results
            && let Some(value) = self.fold(op, args, ty)
        {
            return Values::from_slice(&[value]);
        }
        self.append(op, args, &[], results)
    }

    /// Adds an instruction whose one result has a type that its operands settle.
    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let types: SmallVec<[&Type; 4]> = args.iter().map(|&arg| self.ty(arg)).collect();
        let ty = op.result_type(&types).unwrap_or_else(|| panic!("{op:?} does not take {types:?}"));
        drop(types);
        self.typed(op, args, ty)
    }

    /// Adds an instruction with one result, of the given type.
    pub fn typed(&mut self, op: Op, args: &[Value], result: Type) -> Value {
        self.emit(op, args, &[result])[0]
    }

    /// Adds an instruction with no results, such as a store or an exit.
    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.append(op, args, &[], &[]);
    }

    /// Adds an instruction exactly as it is given, unless it cannot be reached.
    pub fn append(
        &mut self,
        op: Op,
        args: &[Value],
        regions: &[Region],
        results: &[Type],
    ) -> Values {
        if self.has_ended() {
            return results.iter().map(|ty| self.zero(ty.clone())).collect();
        }
        let inst = self.function.insts.next_key();
        let results = self.define(results, Def::Result(inst));
        self.function.insts.push(InstData {
            op,
            args: Values::from_slice(args),
            results: Values::from_slice(&results),
            regions: SmallVec::from_slice(regions),
            span: self.span,
        });
        let open = self.open.last_mut().expect("a region is open");
        self.function.regions[open.region].insts.push(inst);
        open.ended = op.is_exit();
        if let Op::Break(label) = op {
            self.left.insert(label);
        }
        results
    }

    fn define(&mut self, types: &[Type], def: Def) -> Values {
        let mut values = Values::new();
        for ty in types {
            values.push(self.function.values.push((ty.clone(), def.clone())));
        }
        values
    }

    pub fn constant(&mut self, ty: Type, constant: Const) -> Value {
        let constant = match (constant, ty.scalar()) {
            (Const::Zero, Some(_)) => Const::Bits(0),
            (Const::Bits(bits), Some(scalar)) => Const::Bits(bits & scalar.ones()),
            (Const::Lanes(lanes), _) if lanes.iter().all(|bits| *bits == lanes[0]) => {
                Const::Bits(lanes[0])
            }
            (constant, _) => constant,
        };
        let values = &mut self.function.values;
        *(self.constants.entry((ty, constant))).or_insert_with_key(|(ty, constant)| {
            values.push((ty.clone(), Def::Const(constant.clone())))
        })
    }

    /// A scalar, or lanes that are all equal, from its bits. Bits beyond the type's are dropped.
    pub fn bits(&mut self, ty: impl Into<Type>, bits: u64) -> Value {
        self.constant(ty.into(), Const::Bits(bits))
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.bits(Type::BOOL, value.into())
    }

    pub fn i32(&mut self, value: u32) -> Value {
        self.bits(Type::I32, value.into())
    }

    /// The nearest float of a scalar or lanes type.
    pub fn float(&mut self, ty: impl Into<Type>, value: f64) -> Value {
        let ty = ty.into();
        let bits = eval::float_bits(ty.scalar().expect("a float type"), value);
        self.bits(ty, bits)
    }

    pub fn lanes(&mut self, scalar: Scalar, bits: impl IntoIterator<Item = u64>) -> Value {
        let bits: std::sync::Arc<[u64]> =
            bits.into_iter().map(|bits| bits & scalar.ones()).collect();
        self.constant(Type::Lanes(scalar, bits.len() as u8), Const::Lanes(bits))
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.constant(ty, Const::Zero)
    }

    pub fn global(&mut self, global: GlobalId, space: Space) -> Value {
        self.constant(Type::Memory(space), Const::Global(global))
    }

    /// `op` on a value and a constant of its type.
    pub fn op_with(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let constant = self.bits(self.ty(value).clone(), bits);
        self.op(op, &[value, constant])
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.op_with(Op::Xor, value, u64::MAX)
    }

    /// An unsigned integer as one of another width.
    pub fn resize(&mut self, value: Value, to: Scalar) -> Value {
        let ty = self.ty(value).with_scalar(to);
        match self.scalar(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.typed(Op::ZExt, &[value], ty),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.typed(Op::Narrow, &[value], ty),
        }
    }

    /// The leaves of a value (see [`Type::leaf_layout`]).
    pub fn take_apart(&mut self, value: Value) -> Values {
        match self.ty(value).member_count() {
            None => Values::from_slice(&[value]),
            Some(_) if self.ty(value).leaves() == 0 => Values::new(),
            Some(count) => (0..count)
                .flat_map(|index| {
                    let member = self.op(Op::Extract(index), &[value]);
                    self.take_apart(member)
                })
                .collect(),
        }
    }

    /// A value of a type, from as many leaves as it needs.
    pub fn put_together(&mut self, ty: &Type, leaves: &mut dyn Iterator<Item = Value>) -> Value {
        if ty.member_count().is_none() {
            return leaves.next().expect("there is a value for each leaf");
        } else if ty.leaves() == 0 {
            return self.zero(ty.clone());
        }
        let members: Values = ty.members().map(|ty| self.put_together(&ty, leaves)).collect();
        self.typed(Op::Construct, &members, ty.clone())
    }

    pub fn local(&mut self, ty: Type) -> Value {
        self.typed(Op::Local, &[], Type::pointer(ty))
    }

    pub fn load(&mut self, pointer: Value) -> Value {
        self.op(Op::Load(Access::Plain), &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.effect(Op::Store(Access::Plain), &[pointer, value]);
    }

    /// An `if` whose arms each give values of the same types, or else end with an exit.
    pub fn if_else(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Builder) -> Values,
        otherwise: impl FnOnce(&mut Builder) -> Values,
    ) -> Values {
        let label = self.label();
        let mut types = crate::Types::new();
        let mut leave = |builder: &mut Builder, values: Values| {
            if !builder.has_ended() || types.is_empty() {
                types = builder.types(&values);
            }
            builder.effect(Op::Break(label), &values);
            builder.close()
        };
        self.open(&[]);
        let values = then(self);
        let then = leave(self, values);
        self.open(&[]);
        let values = otherwise(self);
        let otherwise = leave(self, values);
        self.enclose(Op::If(label), &[condition], &[then, otherwise], &types)
    }

    /// A loop that runs `body` for each unsigned integer below `count`. Gives what `body` gave.
    pub fn count_to<T>(&mut self, count: Value, body: impl FnOnce(&mut Builder, Value) -> T) -> T {
        let (label, ty) = (self.label(), self.ty(count).clone());
        let index = self.open(std::slice::from_ref(&ty))[0];
        let is_done = self.op(Op::ULe, &[count, index]);
        self.when(is_done, |b| b.effect(Op::Break(label), &[]));
        let result = body(self, index);
        let next = self.op_with(Op::Add, index, 1);
        self.effect(Op::Continue(label), &[next]);
        let (region, zero) = (self.close(), self.zero(ty));
        self.enclose(Op::Loop(label), &[zero], &[region], &[]);
        result
    }

    /// An `if` with one arm and no results.
    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Builder)) {
        let then = |builder: &mut Builder| {
            then(builder);
            Values::new()
        };
        self.if_else(condition, then, |_| Values::new());
    }
}
