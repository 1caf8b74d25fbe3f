//! Array values and the operations that loop over them.
//!
//! An array is a value: nothing changes it. Its sizes and indices all have the integer type that
//! its type names, and no size is negative. A region of an array operation ends with a `yield`,
//! which is its only way out, and may run any number of times, in any order. A region that prints
//! or writes a buffer is the exception: it runs once for each index.

use std::sync::Arc;

use crate::{
    Builder, Function, InstData, Op, Region, Scalar, Space, Team, Type, Types, Value, Values,
};

/// The type of an array whose sizes are known at run time.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NdArray {
    pub element: Arc<Type>,
    pub rank: u8,
    /// The type of its sizes and indices: `i32` or `i64`.
    pub size: Scalar,
}

impl Type {
    pub fn nd_array(element: Type, rank: usize, size: Scalar) -> Type {
        Type::NdArray(NdArray { element: Arc::new(element), rank: rank as u8, size })
    }

    pub fn as_nd_array(&self) -> Option<&NdArray> {
        if let Type::NdArray(array) = self { Some(array) } else { None }
    }

    /// Whether it is an array of run-time size, or an aggregate that holds one.
    pub fn holds_nd_array(&self) -> bool {
        self.contains(&|ty| ty.as_nd_array().is_some())
    }
}

impl Op {
    /// Whether it runs a region for each index of a space.
    pub fn is_array_loop(self) -> bool {
        use Op::*;
        matches!(self, Tabulate | Reduce(_) | Scan(_) | Scatter | Accumulate | Parallel(_))
    }
}

/// The operands and regions of an instruction for which [`Op::is_array_loop`] holds.
#[derive(Clone, Copy)]
pub struct ArrayLoop<'a> {
    /// For `scatter` and `accumulate`: the size of the results' first axis.
    pub bins: Option<Value>,
    /// How far each parameter of `map` counts.
    pub space: &'a [Value],
    /// If there is an operator: a neutral value for each result.
    pub starts: &'a [Value],
    pub map: Region,
    /// Takes the earlier values and then the later ones.
    pub operator: Option<Region>,
}

impl<'a> ArrayLoop<'a> {
    pub fn of(data: &'a InstData) -> Option<ArrayLoop<'a>> {
        let (bins, rest) = match data.op {
            Op::Scatter | Op::Accumulate => (data.args.first().copied(), data.args.get(1..)?),
            op if op.is_array_loop() => (None, &data.args[..]),
            _ => return None,
        };
        let starts = if data.regions.len() > 1 { data.results.len() } else { 0 };
        let (space, starts) = rest.split_at(rest.len().checked_sub(starts)?);
        let (map, operator) = (*data.regions.first()?, data.regions.get(1).copied());
        Some(ArrayLoop { bins, space, starts, map, operator })
    }

    /// The sizes of each result that is an array.
    pub fn shape(&self) -> Values {
        let skipped = usize::from(self.bins.is_some());
        self.bins.iter().chain(&self.space[skipped..]).copied().collect()
    }

    /// Whether the instruction's operands, regions and results agree.
    pub(crate) fn is_well_typed(&self, function: &Function, data: &InstData) -> bool {
        let (space, results) = (function.types(self.space), function.types(&data.results));
        let element = |ty: &Type| match (data.op, ty.as_nd_array()) {
            (Op::Reduce(_), _) => Some(ty.clone()),
            (_, Some(array)) if usize::from(array.rank) == space.len() => {
                space.iter().all(|ty| *ty == array.size.into()).then(|| (*array.element).clone())
            }
            _ => None,
        };
        let Some(elements) = results.iter().map(element).collect::<Option<Types>>() else {
            return false;
        };
        let takes = |region, params: &[Type], yields: &[Type]| {
            let exit = function.insts(region).last().map(|&exit| &function[exit]);
            function.types(function.params(region))[..] == *params
                && exit.is_some_and(|exit| match exit.op {
                    Op::Yield => function.types(&exit.args)[..] == *yields,
                    op => op == Op::Unreachable,
                })
        };
        let bin = function.types(self.bins.as_slice());
        let combines = matches!(data.op, Op::Reduce(_) | Op::Scan(_) | Op::Accumulate);
        let has_space = match data.op {
            Op::Reduce(_) => space.len() == 1,
            Op::Tabulate => true,
            _ => !space.is_empty() && bin.iter().all(|ty| *ty == space[0]),
        };
        has_space
            && space.iter().all(|ty| [Type::I32, Type::I64].contains(ty))
            && (!combines || function.types(self.starts) == elements)
            && data.regions.len() == 1 + usize::from(combines)
            && takes(self.map, &space, &[&bin[..], &elements].concat())
            && self.operator.is_none_or(|op| takes(op, &[&elements[..]; 2].concat(), &elements))
    }
}

impl Builder {
    /// Builds a region of an array operation, which yields what `fill` gives.
    fn yielding(
        &mut self,
        params: &[Type],
        fill: impl FnOnce(&mut Builder, &[Value]) -> Values,
    ) -> (Region, Types) {
        let (params, span) = (self.open(params), self.span);
        let values = fill(self, &params);
        self.span = span;
        self.effect(Op::Yield, &values);
        (self.close(), self.types(&values))
    }

    /// An array for each value that `body` gives for an index.
    pub fn tabulate(
        &mut self,
        sizes: &[Value],
        body: impl FnOnce(&mut Builder, &[Value]) -> Values,
    ) -> Values {
        let (map, elements) = self.yielding(&self.types(sizes), body);
        self.enclose(Op::Tabulate, sizes, &[map], &self.arrays_of(&elements, sizes))
    }

    /// Runs `body` for each index, in threads.
    pub fn parallel(&mut self, sizes: &[Value], body: impl FnOnce(&mut Builder, &[Value])) {
        let (region, _) = self.yielding(&self.types(sizes), |builder, indices| {
            body(builder, indices);
            Values::new()
        });
        self.enclose(Op::Parallel(Team::Thread), sizes, &[region], &[]);
    }

    /// New memory for an array of these sizes.
    pub fn allocate(&mut self, element: &Type, sizes: &[Value]) -> Value {
        let bytes = u32::try_from(element.size()).unwrap_or(u32::MAX);
        self.typed(Op::Allocate(bytes), sizes, Type::Memory(Space::Device))
    }

    /// A `reduce`, `scan` or `accumulate`, whose operands are `sizes` and then `neutrals`.
    pub fn combine(
        &mut self,
        op: Op,
        sizes: &[Value],
        neutrals: &[Value],
        map: impl FnOnce(&mut Builder, &[Value]) -> Values,
        operator: impl FnOnce(&mut Builder, &[Value], &[Value]) -> Values,
    ) -> Values {
        let elements = self.types(neutrals);
        let space = &sizes[usize::from(op == Op::Accumulate)..];
        let map = self.yielding(&self.types(space), map).0;
        let operator = self.yielding(&[&elements[..]; 2].concat(), |builder, both| {
            operator(builder, &both[..elements.len()], &both[elements.len()..])
        });
        let results = match op {
            Op::Reduce(_) => elements,
            _ => self.arrays_of(&elements, space),
        };
        self.enclose(op, &[sizes, neutrals].concat(), &[map, operator.0], &results)
    }

    /// A `scatter`, whose operands are `sizes`.
    pub fn scatter(
        &mut self,
        sizes: &[Value],
        map: impl FnOnce(&mut Builder, &[Value]) -> Values,
    ) -> Values {
        let (map, sent) = self.yielding(&self.types(&sizes[1..]), map);
        let results = self.arrays_of(&sent[1..], &sizes[1..]);
        self.enclose(Op::Scatter, sizes, &[map], &results)
    }

    fn arrays_of(&self, elements: &[Type], space: &[Value]) -> Types {
        let size = space.first().map_or(Scalar::I32, |&size| self.scalar(size));
        elements.iter().map(|ty| Type::nd_array(ty.clone(), space.len(), size)).collect()
    }

    pub fn index(&mut self, array: Value, indices: &[Value]) -> Value {
        self.op(Op::Index, &[&[array], indices].concat())
    }

    /// An array's size along each axis.
    pub fn shape(&mut self, array: Value) -> Values {
        let rank = self.ty(array).as_nd_array().map_or(0, |array| array.rank);
        (0..rank).map(|axis| self.op(Op::Extent(axis.into()), &[array])).collect()
    }

    /// The array whose elements fill the start of a buffer.
    pub fn wrap(&mut self, memory: Value, element: Type, sizes: &[Value]) -> Value {
        let size = sizes.first().map_or(Scalar::I32, |&size| self.scalar(size));
        let args = [&[memory, self.bits(size, 0)], sizes].concat();
        self.typed(Op::Wrap, &args, Type::nd_array(element, sizes.len(), size))
    }

    /// The memory that holds an array, and the number of its first element there.
    pub fn elements(&mut self, array: Value) -> Values {
        let size = self.ty(array).as_nd_array().map_or(Scalar::I32, |array| array.size);
        self.emit(Op::Elements, &[array], &[Type::Memory(Space::Device), size.into()])
    }

    /// Makes an array, or any plain value, one of the program's outputs.
    pub fn output(&mut self, number: u32, value: Value) {
        let array = match self.ty(value) {
            Type::NdArray(_) => value,
            _ => self.tabulate(&[], |_, _| Values::from_slice(&[value]))[0],
        };
        let mut args = self.shape(array);
        args.insert(0, self.elements(array)[0]);
        self.effect(Op::Output(number), &args);
    }

    /// The size of an array that is made in this function.
    pub(crate) fn known_extent(&mut self, array: Value, axis: usize) -> Option<Value> {
        let Some(maker) = self.producer(array) else {
            let size = self.ty(array).as_nd_array()?.size;
            return self.as_const(array).is_some().then(|| self.bits(size, 0));
        };
        match maker.op {
            Op::Wrap => maker.args.get(2 + axis).copied(),
            Op::Reduce(_) => None,
            _ => ArrayLoop::of(maker)?.shape().get(axis).copied(),
        }
    }
}
