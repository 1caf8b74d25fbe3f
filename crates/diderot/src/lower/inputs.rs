//! Makes parameters of the program's inputs, and works out its constants and defaults.

use raddle_ir::interface::{Binding as Bound, BufferKind, DataShape, DataType, MatrixOrder};
use raddle_ir::interface::{Number, Parameter, UniformKind};
use raddle_ir::{
    Diagnostic, Global, GlobalId, Op, Scalar, Space, Span, Storage, Type, Value, Values,
};

use super::field::Image;
use super::memory::{load_run, sizes_of};
use super::print::Text;
use super::sequence::Sequence;
use super::tensor::transpose;
use super::terms::Term;
use super::{Binding, Lowerer, Mode};
use crate::facts::Facts;
use crate::manifest::{self, DIRECTIONS, InputKind, ORIGIN, STEP_LIMIT};
use crate::tree::{Border, Expr, Input, Operation, Source, StmtKind, VarId, Variable};
use crate::types::Ty;

/// A sequence that has yet to be copied to the heap.
struct Pending {
    variable: VarId,
    numbers: GlobalId,
    length: Value,
}

impl<'a> Lowerer<'a> {
    pub(super) fn data_type(&self, ty: &Ty) -> DataType {
        let real = if self.real == Scalar::F32 { Number::F32 } else { Number::F64 };
        let array = |element: &Ty, count| DataShape::Array {
            element: self.data_type(element).into(),
            count,
        };
        let shape = match ty {
            Ty::Bool => DataShape::Number(Number::Bool),
            Ty::Fixed(element, count) => array(element, *count),
            Ty::Tensor(shape) => match shape[..] {
                [] => DataShape::Number(real),
                [count] => DataShape::Vector { element: real, count },
                [rows, columns] => {
                    DataShape::Matrix { element: real, rows, columns, order: MatrixOrder::RowMajor }
                }
                [count, ..] => array(&Ty::Tensor(shape[1..].into()), count),
            },
            _ => DataShape::Number(Number::I32),
        };
        DataType {
            name: ty.to_string(),
            size: self.leaves(ty).iter().map(|leaf| leaf.size()).sum(),
            shape,
        }
    }

    /// The most super-steps to take, as an unsigned number.
    pub(super) fn step_limit(&mut self) -> Value {
        let limit =
            self.uniform(STEP_LIMIT, &Ty::Int, Some((-1_i32).to_le_bytes().into()), Span::NONE)[0];
        self.force(limit)
    }

    /// Declares the constants and the inputs, and makes the heap.
    pub(super) fn declare_inputs(&mut self) {
        let mut computed = Vec::new();
        for stmt in &self.tree.constants {
            let StmtKind::Declare(id, Some(value)) = &stmt.kind else { continue };
            match self.fold_constant(value) {
                Some(leaves) => self.bind(*id, Binding::Data(leaves)),
                None => computed.push(stmt),
            }
        }
        let pending: Vec<_> =
            self.tree.inputs.iter().filter_map(|input| self.input(input)).collect();
        self.copy_to_heap(&pending);
        computed.into_iter().for_each(|stmt| self.stmt(stmt));
    }

    /// The leaves of a constant, if it needs no loop, no heap and no constant that does.
    fn fold_constant(&mut self, value: &'a Expr) -> Option<Vec<Term>> {
        let facts = Facts::of_exprs(self.tree, [value]);
        let is_bound = facts.globals(self.tree).all(|id| self.f.bindings.contains_key(&id));
        (is_bound && facts.is_differentiable() && !facts.needs_context).then(|| {
            self.in_mode(Mode::Fold, |l| {
                let leaves = l.data(value);
                l.settle(&leaves)
            })
        })
    }

    /// An input's default, in the layout of its parameter.
    fn default(&mut self, value: &'a Expr) -> Vec<u8> {
        let is_listed = value.op == Operation::Convert && value.ty.is_dynamic();
        let leaves = self.fold_constant(if is_listed { &value.args[0] } else { value });
        let mut leaves = leaves.unwrap_or_else(|| {
            let error = Diagnostic::error(
                value.span,
                "this default cannot be worked out before the program runs",
            );
            self.stop(error.with_note(
                "a default has no loop, reduction or eigensystem; a sequence's is a list",
            ));
            Vec::new()
        });
        if is_listed && value.args[0].ty.innermost() != value.ty.innermost() {
            leaves.iter_mut().for_each(|leaf| *leaf = self.f.terms.op(Op::SToF, &[*leaf]));
        }
        let values = self.force_all(&leaves);
        let numbers = values
            .iter()
            .map(|&value| (self.as_bits(value).unwrap_or(0), self.scalar(value).size()));
        match (&value.ty, numbers.clone().next()) {
            (Ty::String, Some((id, _))) => {
                let text = self.literals.get(id as usize).unwrap_or(&"");
                text.chars().flat_map(|character| u32::from(character).to_le_bytes()).collect()
            }
            _ => numbers
                .flat_map(|(bits, size)| bits.to_le_bytes().into_iter().take(size as usize))
                .collect(),
        }
    }

    fn input(&mut self, input: &'a Input) -> Option<Pending> {
        let (variable, Variable { name, ty, span, .. }) =
            (input.variable, &self.tree.variables[input.variable]);
        self.span = *span;
        let (default, shown, file) = match &input.source {
            Source::Nowhere => (None, None, None),
            Source::File(file) => (None, Some(format!("{file:?}")), Some(file.clone())),
            Source::Value(value) => {
                let written =
                    self.sources.file(value.span).map(|file| &file.text[file.bytes(value.span)]);
                let shown =
                    written.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
                (Some(self.default(value)), shown, None)
            }
        };
        let (mut pending, mut binding) = (None, None);
        let kind = match ty {
            Ty::Image { dimension, shape } => {
                binding = Some(Binding::Image(self.image_parameter(
                    name,
                    *dimension,
                    &Ty::Tensor(shape.clone()),
                )));
                InputKind::Image { dimension: *dimension as usize, components: ty.numbers() }
            }
            Ty::Dynamic(element) => {
                let (numbers, shape) = self.array(name, ty, element, 1);
                pending = Some(Pending { variable, numbers, length: sizes_of(self, shape, 1)[0] });
                InputKind::Sequence { default }
            }
            Ty::String => {
                let (characters, shape) = self.array(name, ty, &Ty::Int, 1);
                let id = self.intern(Text { characters, shape });
                binding = Some(Binding::Data(vec![self.term(id)]));
                InputKind::Text { default }
            }
            _ => {
                binding = Some(Binding::Data(self.uniform(name, ty, default, *span)));
                InputKind::Value
            }
        };
        binding.into_iter().for_each(|binding| self.declare(variable, binding));
        let (name, description, ty) = (name.clone(), input.description.clone(), ty.to_string());
        self.manifest.inputs.push(manifest::Input {
            name,
            ty,
            description,
            default: shown,
            file,
            kind,
            span: *span,
        });
        pending
    }

    /// Some new bytes of the uniform block, and their offset.
    fn uniform_bytes(&mut self, name: String, size: u64, span: Span) -> (GlobalId, u64) {
        let offset = self.interface.uniform_size;
        self.interface.uniform_size += size.next_multiple_of(8);
        (
            self.module.globals.push(Global {
                name,
                storage: Storage::Uniform { offset, size },
                span,
            }),
            offset,
        )
    }

    fn uniform(&mut self, name: &str, ty: &Ty, default: Option<Vec<u8>>, span: Span) -> Vec<Term> {
        let (data_type, leaves) = (self.data_type(ty), self.leaves(ty));
        let (global, offset) = self.uniform_bytes(name.into(), data_type.size, span);
        let binding = Bound::Uniform { offset, ty: data_type, kind: UniformKind::Plain, default };
        self.interface.parameters.push(Parameter {
            name: name.into(),
            type_name: ty.to_string(),
            binding,
            span,
        });
        let Some(&scalar) = leaves.first() else { return Vec::new() };
        let memory = self.global(global, Space::Uniform);
        let (view, zero) =
            (self.typed(Op::View, &[memory], Type::view(scalar.into())), self.i32(0));
        let values = load_run(self, view, zero, leaves.len());
        self.terms(&values)
    }

    /// A parameter that is an array: its elements, and its sizes.
    fn array(&mut self, name: &str, ty: &Ty, element: &Ty, rank: u32) -> (GlobalId, GlobalId) {
        let (slot, span) = (self.interface.slots, self.span);
        self.interface.slots += 1;
        let (shape, sizes) = self.uniform_bytes(format!("{name}.sizes"), 8 * u64::from(rank), span);
        let (kind, element) =
            (BufferKind::Array { rank: rank as u8, sizes }, self.data_type(element));
        let binding = Bound::Buffer { slot, element, kind, writable: false };
        self.interface.parameters.push(Parameter {
            name: name.into(),
            type_name: ty.to_string(),
            binding,
            span,
        });
        let storage = Storage::Buffer { slot, writable: false };
        (self.module.globals.push(Global { name: name.into(), storage, span }), shape)
    }

    fn image_parameter(&mut self, name: &str, dimension: u32, sample: &Ty) -> Image {
        let ty = Ty::Image { dimension, shape: sample.shape().unwrap_or_default().into() };
        let (samples, shape) = self.array(name, &ty, sample, dimension);
        let (rank, components) = (dimension as usize, sample.numbers());
        let sizes = sizes_of(self, shape, rank);
        let factors = [&sizes[..], &[self.i32(components as u32)]].concat();
        let count = self.product(&factors, &format!("`{name}` holds more than 2^31 numbers"));
        let is_empty = self.op_with(Op::Eq, count, 0);
        self.fail_if(is_empty, &format!("`{name}` has no samples"));

        let real = self.real;
        let reals = |count: usize, one_in: usize| {
            let bits = (0..count).map(|at| {
                raddle_ir::eval::float_bits(real, f64::from(one_in > 0 && at % one_in == 0))
            });
            Some(
                bits.flat_map(|bits| bits.to_le_bytes().into_iter().take(real.size() as usize))
                    .collect(),
            )
        };
        let (position, span) = (Ty::position(dimension), self.span);
        let origin = self.uniform(&format!("{name}.{ORIGIN}"), &position, reals(rank, 0), span);
        let steps = Ty::Fixed(position.into(), dimension);
        let steps = self.uniform(
            &format!("{name}.{DIRECTIONS}"),
            &steps,
            reals(rank * rank, rank + 1),
            span,
        );
        let to_index = self.f.terms.inverse(&transpose(&steps, rank));
        let (to_index, sizes) = (self.settle(&to_index), self.terms(&sizes));
        // With no border asked for, a probe that strays outside gets the nearest samples.
        Image {
            samples,
            shape,
            components,
            sizes,
            origin,
            to_index,
            border: Border::Clamp,
            outside: Vec::new(),
        }
    }

    fn copy_to_heap(&mut self, sequences: &[Pending]) {
        let (mut total, mut places) = (self.i32(0), Vec::new());
        for sequence in sequences {
            let Variable { name, ty, .. } = &self.tree.variables[sequence.variable];
            let factors = [sequence.length, self.i32(ty.numbers() as u32)];
            let count = self.product(&factors, &format!("`{name}` holds more than 2^31 numbers"));
            places.push((total, count));
            total = self.op(Op::Add, &[total, count]);
        }
        let (heap, zero) = (self.make_heap(total), self.i32(0));
        for (&Pending { variable, numbers, length }, (start, count)) in sequences.iter().zip(places)
        {
            let scalar = self.leaves(self.tree.variables[variable].ty.innermost())[0];
            self.each(count, |l, index| {
                let memory = l.global(numbers, Space::Device);
                let numbers = l.typed(Op::View, &[memory], Type::view(scalar.into()));
                let (number, at) = (l.get(numbers, index), l.step(start, index, 1));
                let number = l.term(number);
                l.write(heap, at, &[number]);
            });
            let leaves: Values = Sequence { start, length, room: [zero; 2] }.leaves();
            let leaves = self.terms(&leaves);
            self.declare(variable, Binding::Data(leaves));
        }
    }
}
