//! The library's functions that have no body: the IR's operations, and a few that the compiler
//! itself must work out.

use raddle_ir::interface::Number;
use raddle_ir::{Message, MessageId, MessageKind, Op, Scalar, Type, Value, Values};

use super::Lowerer;
use super::arithmetic::kind_index;
use super::format::Format;
use super::parameters::holds_resources;
use super::place::{Place, Use};
use crate::check::{Mode, Param, Signature};
use crate::syntax::ast::{Attribute, ExprKind};
use crate::types::{DeclRef, Ty};

/// The most scalars that `bit_cast` takes apart. Anything larger goes through memory.
const MAX_REPACKED: u64 = 256;

/// What `getStringHash` gives.
fn string_hash(text: &str) -> u32 {
    text.bytes().fold(0, |hash: u32, byte| hash.wrapping_mul(65599).wrapping_add(byte as i8 as u32))
}

impl Lowerer<'_, '_> {
    pub(super) fn string(&mut self, text: &str) -> Value {
        let hash = string_hash(text);
        self.strings.insert(hash, text.into());
        self.b.i32(hash)
    }

    pub(super) fn text(&mut self, string: Value) -> String {
        let known =
            self.b.as_bits(string).and_then(|hash| self.strings.get(&(hash as u32)).cloned());
        known.unwrap_or_else(|| {
            self.error("this string must be a literal");
            String::new()
        })
    }

    pub(super) fn intrinsic(
        &mut self,
        callee: DeclRef,
        signature: &Signature,
        args: &[Place],
    ) -> Option<Place> {
        let decl = self.checker.decls[callee.decl];
        let operand = |(arg, param): (&Place, &Param)| match param.mode {
            Mode::In => self.load(arg),
            Mode::ConstRef => self.pointer_to(arg.clone(), Use::Read),
            _ => self.pointer_to(arg.clone(), Use::Modify),
        };
        let operands: Values = args.iter().zip(signature.inputs()).map(operand).collect();
        if let Some(attribute) = decl.modifiers.attribute("__op") {
            return self.operation(attribute, signature, &operands);
        }
        if let Some(ExprKind::String(name)) =
            decl.modifiers.attribute("__array").map(|it| &*it.args[0].kind)
        {
            return Some(Place::Value(self.array_intrinsic(name, signature, &operands)));
        }
        let result = self.ir_type(signature.result);
        Some(Place::Value(match (decl.name.as_str(), &operands[..]) {
            ("bit_cast", &[value]) if let Some(problem) = self.size_mismatch(value, signature) => {
                self.fail(signature.result, problem)
            }
            ("bit_cast" | "reinterpret", &[value]) => self.reinterpret(value, &result),
            ("getStringHash", &[string]) => string,
            ("printf", &[format, values]) => self.print(format, values, signature.params[1].ty),
            ("__assert", &[test, text]) => {
                let text = self.text(text);
                let message = self.message(MessageKind::FailedAssert, text, Vec::new());
                self.b.effect(Op::Assert(message), &[test]);
                self.void()
            }
            ("static_assert", &[test, text]) => match (self.b.as_bits(test), self.text(text)) {
                (Some(0), text) => self.fail(Ty::VOID, format!("static assertion failed: {text}")),
                (Some(_), _) => self.void(),
                (None, _) => self.fail(Ty::VOID, "`static_assert` needs a compile-time constant"),
            },
            ("__needsDerivatives", []) => self.fail(
                self.checker.types[callee.args][0],
                "a level of detail needs a pixel shader's derivatives, which Raddle does not have",
            ),
            ("WorkgroupSize", []) => {
                self.not_constant();
                let sizes = self.module.kernel.group_size.map(|size| self.b.i32(size));
                self.b.typed(Op::Construct, &sizes, result)
            }
            ("__stride", []) => {
                let size = self.size_of(self.checker.types[callee.args][0]);
                self.b.bits(result, size)
            }
            ("__aligned", &[view, bytes]) => {
                match self.b.as_bits(bytes).filter(|bytes| bytes.is_power_of_two()) {
                    Some(bytes) => {
                        self.b.effect(Op::Aligned(bytes as u32), &[view]);
                        view
                    }
                    None => {
                        self.fail(signature.result, "an alignment must be a constant power of two")
                    }
                }
            }
            ("createDynamicObject", &[id, data]) if matches!(result, Type::Any(_)) => {
                self.not_constant();
                self.open_interfaces_in(signature.result);
                self.b.typed(Op::Assemble, &[id, data], result)
            }
            (name, _) => self.fail(signature.result, format!("`{name}` does not take these types")),
        }))
    }

    /// `[__op("a")]`, or `[__op("signed", "unsigned", "float")]` by the first operand.
    fn operation(
        &mut self,
        attribute: &Attribute,
        signature: &Signature,
        operands: &[Value],
    ) -> Option<Place> {
        let kind = signature
            .inputs()
            .next()
            .and_then(|first| self.number_of(first.ty))
            .map_or(0, kind_index);
        let text = attribute.args.get(kind).or(attribute.args.first()).map(|text| &*text.kind);
        let Some(ExprKind::String(text)) = text else { return None };
        let result = self.ir_type(signature.result);
        let result = if signature.returns_place { Type::pointer(result) } else { result };
        let results = Vec::from_iter((signature.result != Ty::VOID).then_some(result));
        let types: Vec<&Type> = operands.iter().map(|&operand| self.b.ty(operand)).collect();
        let Some(op) =
            Op::from_text(text).filter(|op| op.accepts(&types, &Vec::from_iter(&results)))
        else {
            let types: Vec<String> = signature
                .inputs()
                .map(|param| format!("`{}`", self.checker.show(param.ty)))
                .collect();
            self.error(format!("the operation `{text}` does not take {}", types.join(", ")));
            return None;
        };
        let value = self.b.emit(op, operands, &results).pop().unwrap_or_else(|| self.void());
        Some(if signature.returns_place { Place::Memory(value) } else { Place::Value(value) })
    }

    fn message(&mut self, kind: MessageKind, text: String, arguments: Vec<Number>) -> MessageId {
        self.not_constant();
        self.module.messages.push(Message { kind, text, arguments, span: self.site() })
    }

    /// Strings are known now, so each is written into the format in place of its `%s`.
    fn print(&mut self, format: Value, pack: Value, ty: Ty) -> Value {
        let mut format = Format::new(self.text(format));
        let (mut numbers, mut values) = (Vec::new(), Values::new());
        for (index, ty) in (0..).zip(self.member_types(ty)) {
            let value = self.b.op(Op::Extract(index), &[pack]);
            if self.checker.as_library_type(ty, "String").is_some() {
                if let Err(problem) = format.insert_string(&self.text(value)) {
                    self.error(problem);
                }
            } else if let Some(number) = self.number_of(ty) {
                for component in self.b.take_apart(value) {
                    format.pass_number();
                    numbers.push(number);
                    values.push(component);
                }
            } else {
                let message =
                    format!("`printf` takes numbers and strings, not `{}`", self.checker.show(ty));
                self.error(message);
            }
        }
        let message = self.message(MessageKind::Print, format.finish(), numbers);
        self.b.effect(Op::Print(message), &values);
        self.void()
    }

    /// A struct may differ in its padding, so only numbers must match exactly.
    fn size_mismatch(&mut self, value: Value, signature: &Signature) -> Option<String> {
        let (from, to) = (signature.params[0].ty, signature.result);
        self.number_of(from).and(self.number_of(to))?;
        let (have, want) = (self.b.ty(value).size(), self.size_of(to));
        let (from, to) = (self.checker.show(from), self.checker.show(to));
        (have != want).then(|| format!("`bit_cast` needs types of one size, but `{from}` has {have} bytes and `{to}` has {want}"))
    }

    /// The same bytes as another type. Any that the value lacks are zero.
    fn reinterpret(&mut self, value: Value, to: &Type) -> Value {
        let from = self.b.ty(value).clone();
        let needs_memory = |ty: &Type| {
            ty.leaves() > MAX_REPACKED || ty.contains(&|part| matches!(part, Type::Any(_)))
        };
        if from == *to {
            return value;
        } else if holds_resources(&from) || holds_resources(to) {
            self.error("a resource has no bytes to reinterpret");
            return self.b.zero(to.clone());
        } else if needs_memory(&from) || needs_memory(to) {
            return self.reinterpret_in_memory(value, to);
        }
        let values = self.b.take_apart(value);
        let sources: Vec<(Value, u64)> = values
            .into_iter()
            .zip(from.leaf_layout())
            .map(|(value, (_, at))| (value, at))
            .collect();
        let leaf = |(leaf, at): (Type, u64)| {
            self.gather_bytes(&sources, leaf.scalar().unwrap_or(Scalar::I32), at)
        };
        let leaves: Vec<Value> = to.leaf_layout().into_iter().map(leaf).collect();
        self.b.put_together(to, &mut leaves.into_iter())
    }

    /// The scalar that lies at an offset, from others with theirs.
    fn gather_bytes(&mut self, sources: &[(Value, u64)], scalar: Scalar, at: u64) -> Value {
        let mut bits = self.b.bits(scalar.as_int(), 0);
        for &(source, offset) in sources {
            let own = self.b.scalar(source);
            if (own, offset) == (scalar, at) {
                return source;
            } else if offset + own.size() <= at || at + scalar.size() <= offset {
                continue;
            }
            let op = if own == Scalar::Bool { Op::ZExt } else { Op::Bitcast };
            let word = self.b.typed(op, &[source], own.as_int().into());
            let low = self.b.op_with(Op::LShr, word, 8 * at.saturating_sub(offset));
            let low = self.b.resize(low, scalar.as_int());
            let placed = self.b.op_with(Op::Shl, low, 8 * offset.saturating_sub(at));
            bits = self.b.op(Op::Or, &[bits, placed]);
        }
        match scalar {
            Scalar::Bool => self.b.op_with(Op::Ne, bits, 0),
            _ => self.b.typed(Op::Bitcast, &[bits], scalar.into()),
        }
    }

    fn reinterpret_in_memory(&mut self, value: Value, to: &Type) -> Value {
        let from = self.b.ty(value).clone();
        let (have, want) = (self.laid_out(&from).size(), self.laid_out(to).size());
        let blank = self.b.zero(Type::array(Type::I32, have.max(want).div_ceil(4) as u32));
        let memory = self.spill(blank);
        let words = self.b.typed(Op::View, &[memory], Type::view(Type::I32));
        let mut first = |ty: Type| {
            let (view, zero) = (self.b.typed(Op::Cast, &[words], Type::view(ty)), self.b.i32(0));
            self.b.op(Op::Element, &[view, zero])
        };
        let (source, target) = (first(from), first(to.clone()));
        self.b.store(source, value);
        self.b.load(target)
    }
}
