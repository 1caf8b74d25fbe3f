//! The library's array operations, whose lambdas become regions, and the results of host code.

use raddle_ir::interface::{Number, Output};
use raddle_ir::{Builder, Message, MessageKind, Op, Region, Scalar, Type, Types, Value, Values};

use super::Lowerer;
use super::parameters::holds_resources;
use super::place::Place;
use crate::check::Signature;
use crate::syntax::Name;
use crate::types::Ty;

/// The most axes that an array can have.
const MAX_RANK: i128 = 16;

impl Lowerer<'_, '_> {
    /// The element and the rank of an `NDArray`.
    pub(super) fn array_parts(&self, ty: Ty) -> Option<(Ty, i128)> {
        let &[element, rank] = self.checker.as_library_type(ty, "NDArray")? else { return None };
        Some((element, self.checker.types.as_int(rank)?))
    }

    pub(super) fn array_type(&mut self, element: Ty, rank: i128) -> Result<Type, String> {
        if !(0..=MAX_RANK).contains(&rank) {
            return Err(format!("an array's rank must be from 0 to {MAX_RANK}, not {rank}"));
        }
        let size = if self.checker.modules.has_wide_sizes { Scalar::I64 } else { Scalar::I32 };
        Ok(Type::nd_array(self.ir_type(element), rank as usize, size))
    }

    /// `[__array("name")]`. Sizes and indices come packed in one value, and a loop's lambdas last.
    pub(super) fn array_intrinsic(
        &mut self,
        name: &str,
        signature: &Signature,
        operands: &[Value],
    ) -> Value {
        self.not_constant();
        let result = self.ir_type(signature.result);
        match (name, operands) {
            ("index", &[array, indices]) => {
                let indices = self.b.take_apart(indices);
                self.b.index(array, &indices)
            }
            ("shape", &[array]) => {
                let sizes = self.b.shape(array);
                self.b.put_together(&result, &mut sizes.into_iter())
            }
            ("store", &[array, sizes]) => {
                let parts: Values =
                    self.b.elements(array).into_iter().chain(self.b.take_apart(sizes)).collect();
                self.b.typed(Op::Wrap, &parts, result)
            }
            ("fail", &[text, values]) => self.failure(MessageKind::Failure, text, values),
            ("too_wide", &[text, values]) => self.failure(MessageKind::TooWide, text, values),
            _ => match Op::from_text(name).filter(|op| op.is_array_loop()) {
                Some(op) => self.array_loop(op, signature, operands, result),
                None => {
                    self.fail(signature.result, format!("there is no array operation `{name}`"))
                }
            },
        }
    }

    fn array_loop(
        &mut self,
        op: Op,
        signature: &Signature,
        operands: &[Value],
        result: Type,
    ) -> Value {
        let mut operands =
            signature.params.iter().map(|param| param.ty).zip(operands.iter().copied());
        let mut next = || operands.next().expect("the library passes every operand");
        let mut args =
            Values::from_iter(matches!(op, Op::Scatter | Op::Accumulate).then(|| next().1));
        let (sends, axes) = (!args.is_empty(), next().1);
        let (space, axes) = (self.b.take_apart(axes), self.b.ty(axes).clone());
        let neutral = (!matches!(op, Op::Tabulate | Op::Scatter)).then(|| next().1);
        args.extend(space.iter().copied().chain(neutral));

        let pack = |b: &mut Builder, indices: &[Value]| {
            Values::from_elem(b.put_together(&axes, &mut indices.iter().copied()), 1)
        };
        let unpack = |b: &mut Builder, value: Value| match sends {
            true => [0, 1].map(|member| b.op(Op::Extract(member), &[value])).into_iter().collect(),
            false => Values::from_elem(value, 1),
        };
        let mut regions = vec![self.region_of(next(), &self.b.types(&space), pack, unpack)];
        if let Some(neutral) = neutral {
            let types: Types = self.b.types(&[neutral; 2]);
            regions.push(self.region_of(
                next(),
                &types,
                |_, both| both.into(),
                |_, value| Values::from_elem(value, 1),
            ));
        }
        self.b.enclose(op, &args, &regions, &[result])[0]
    }

    /// A region that calls a lambda on what `pack` makes of its parameters.
    fn region_of(
        &mut self,
        (ty, lambda): (Ty, Value),
        params: &[Type],
        pack: impl FnOnce(&mut Builder, &[Value]) -> Values,
        unpack: impl FnOnce(&mut Builder, Value) -> Values,
    ) -> Region {
        let callee = self.checker.members(ty, Name::new("operator()"))[0].reference();
        let params = self.b.open(params);
        let args = [lambda].into_iter().chain(pack(&mut self.b, &params));
        let result = self.invoke(callee, args.map(Place::Value).collect());
        let result = self.load(&result);
        let values = unpack(&mut self.b, result);
        self.b.effect(Op::Yield, &values);
        self.b.close()
    }

    /// Each `$` of the text takes an integer, or an array for its shape.
    fn failure(&mut self, kind: MessageKind, text: Value, pack: Value) -> Value {
        let (mut text, mut values) = (self.text(text), Values::new());
        for value in self.b.take_apart(pack) {
            let is_array = self.b.ty(value).as_nd_array().is_some();
            let numbers = if is_array { self.b.shape(value) } else { Values::from_elem(value, 1) };
            let list = vec!["%d"; numbers.len()].join(", ");
            text = text.replacen('$', &if is_array { format!("({list})") } else { list }, 1);
            values.extend(numbers);
        }
        let number = |&value: &Value| {
            if self.b.scalar(value) == Scalar::I64 { Number::I64 } else { Number::I32 }
        };
        // One instance of the library serves many calls, so inlining is left to give it a place.
        let arguments = values.iter().map(number).collect();
        let message =
            self.module.messages.push(Message { kind, text, arguments, span: self.b.span });
        self.b.effect(Op::Print(message), &values);
        self.void()
    }

    /// An array that the caller binds: its buffer, and its sizes from the uniform block.
    pub(super) fn bound_array(&mut self, memory: Value, sizes: Value, ty: Type) -> Value {
        let array = ty.as_nd_array().expect("the parameter is an array").clone();
        let sizes = self.b.typed(
            Op::Address,
            &[sizes],
            Type::pointer(Type::array(Type::I64, array.rank.into())),
        );
        let sizes = self.b.load(sizes);
        let mut parts = Values::from_slice(&[memory, self.b.bits(array.size, 0)]);
        for size in self.b.take_apart(sizes) {
            parts.push(self.b.resize(size, array.size));
        }
        self.b.typed(Op::Wrap, &parts, ty)
    }

    /// Gives a value to the caller: whole if it is plain data or one array, and else by its members.
    pub(super) fn give(&mut self, name: String, value: Value, ty: Ty) {
        let (element, rank) = self.array_parts(ty).unwrap_or((ty, 0));
        let lowered = self.ir_type(element);
        if !holds_resources(&lowered) || rank > 0 {
            let output = Output {
                name,
                element: self.data_type(element, &mut Vec::new()),
                rank: rank as u8,
            };
            let outputs = &mut self.parameters.interface.outputs;
            self.b.output(outputs.len() as u32, value);
            return outputs.push(output);
        } else if lowered.member_count().is_none() {
            return self.error(format!(
                "`{name}` cannot be given to the caller: it is a buffer, not a value"
            ));
        }
        let fields = self.checker.fields(ty);
        for (index, member) in self.member_types(ty).into_iter().enumerate() {
            let step = match &fields {
                Some(fields) => self
                    .field_name(ty, index, &fields[index])
                    .map_or(String::new(), |field| format!(".{field}")),
                None => format!("[{index}]"),
            };
            let part = self.b.op(Op::Extract(index as u32), &[value]);
            self.give(format!("{name}{step}"), part, member);
        }
    }
}
