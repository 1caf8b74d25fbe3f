//! Lowers `print` to messages, and strings to numbers.
//!
//! A string is its index among the program's literals. An input that equals no literal and no
//! earlier input has a number after those.

use raddle_ir::{
    Global, GlobalId, MessageKind, Op, Scalar, Space, Span, Storage, Type, Value, Values,
};

use super::Lowerer;
use super::control::{Helper, Runs};
use super::memory::sizes_of;
use super::sequence::Indexable;
use super::terms::Term;
use crate::tree::{Expr, Operation};
use crate::types::{Ty, volume};

/// An input that is a string: its code points, and where their count is.
#[derive(Clone, Copy)]
pub struct Text {
    pub characters: GlobalId,
    pub shape: GlobalId,
}

/// The message that is being put together.
#[derive(Default)]
struct Line {
    format: String,
    args: Vec<Value>,
}

impl Line {
    fn text(&mut self, text: &str) {
        self.format += &text.replace('%', "%%");
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn print(&mut self, args: &'a [Expr]) {
        let is_literal = |arg: &Expr| matches!(arg.op, Operation::String(_));
        let values: Vec<_> = args
            .iter()
            .map(|arg| if is_literal(arg) { Vec::new() } else { self.data(arg) })
            .collect();
        let is_real = self.is_real();
        let is_heard =
            self.arena.map_or(is_real, |arena| self.op(Op::And, &[arena.is_heard, is_real]));
        self.only_if(is_heard, |l| {
            let mut line = Line::default();
            for (arg, value) in args.iter().zip(values) {
                match &arg.op {
                    Operation::String(text) => line.text(text),
                    _ => l.format(&mut line, &value, &arg.ty),
                }
            }
            l.flush(&mut line);
        });
    }

    fn flush(&mut self, line: &mut Line) {
        let Line { format, args } = std::mem::take(line);
        if !format.is_empty() {
            self.send(MessageKind::Print, format, &args);
        }
    }

    fn say(&mut self, text: &str) -> Values {
        self.send(MessageKind::Print, text.replace('%', "%%"), &[]);
        Values::new()
    }

    fn format(&mut self, line: &mut Line, leaves: &[Term], ty: &Ty) {
        match ty {
            Ty::Tensor(shape) if !shape.is_empty() => {
                let part = Ty::Tensor(shape[1..].into());
                self.format_list(line, ["[", "]"], leaves.chunks(volume(&shape[1..])), &part);
            }
            Ty::Fixed(element, _) => {
                self.format_list(
                    line,
                    ["{", "}"],
                    leaves.chunks(element.numbers().max(1)),
                    element,
                );
            }
            Ty::Dynamic(element) => {
                line.text("{");
                self.flush(line);
                let sequence = self.sequence(leaves);
                self.count_up(sequence.length, |l, index| {
                    let value = l.element_at(&Indexable::Stored(sequence, element), index);
                    let is_later = l.op_with(Op::Ne, index, 0);
                    l.only_if(is_later, |l| drop(l.say(",")));
                    l.format(line, &value, element);
                    l.flush(line);
                });
                line.text("}");
            }
            Ty::Bool => {
                self.flush(line);
                let value = self.force(leaves[0]);
                self.branch(value, |l| l.say("true"), |l| l.say("false"));
            }
            Ty::String => {
                self.flush(line);
                let value = self.force(leaves[0]);
                self.call_helper((Helper::PrintString, "print_string"), &[value], &[], |l, id| {
                    l.print_string(id[0])
                });
            }
            _ => {
                let value = self.force(leaves[0]);
                line.args.push(value);
                line.format += match self.scalar(value) {
                    Scalar::F32 => "%.9g",
                    Scalar::F64 => "%.17g",
                    _ => "%d",
                };
            }
        }
    }

    fn format_list<'t>(
        &mut self,
        line: &mut Line,
        brackets: [&str; 2],
        items: impl Iterator<Item = &'t [Term]>,
        ty: &Ty,
    ) {
        line.text(brackets[0]);
        for (at, item) in items.enumerate() {
            line.text(if at == 0 { "" } else { "," });
            self.format(line, item, ty);
        }
        line.text(brackets[1]);
    }

    fn print_string(&mut self, id: Value) -> Values {
        let (label, literals) = (self.label(), self.literals.len());
        let count = literals + self.texts.len();
        let cases = (0..=count).map(|case| {
            self.scope(Runs::Once, &[], |l, _| {
                if case < literals {
                    l.say(l.literals[case]);
                } else if case < count {
                    let (characters, length) = l.text(l.texts[case - literals]);
                    l.count_up(length, |l, index| {
                        let character = l.get(characters, index);
                        l.send(MessageKind::Print, "%lc", &[character]);
                    });
                }
                l.effect(Op::Break(label), &[]);
            })
        });
        let cases: Vec<_> = cases.collect();
        let operands: Vec<_> =
            [id].into_iter().chain((0..count).map(|case| self.i32(case as u32))).collect();
        self.enclose(Op::Switch(label), &operands, &cases, &[])
    }

    /// An input's characters, and how many there are.
    fn text(&mut self, text: Text) -> (Value, Value) {
        let memory = self.global(text.characters, Space::Device);
        (self.typed(Op::View, &[memory], Type::view(Type::I32)), sizes_of(self, text.shape, 1)[0])
    }

    /// The number of a string that is an input.
    pub(super) fn intern(&mut self, text: Text) -> Value {
        let (characters, length) = self.text(text);
        let own = self.f.b.i32((self.literals.len() + self.texts.len()) as u32);
        let (id, zero) = (self.cell(own), self.i32(0));
        let compare =
            |l: &mut Self, other: Value, start: Value, other_length: Value, number: Value| {
                let has_same_length = l.op(Op::Eq, &[length, other_length]);
                l.only_if(has_same_length, |l| {
                    l.labelled(|l, different| {
                        l.count_up(length, |l, index| {
                            let at = l.step(start, index, 1);
                            let pair = [l.get(characters, index), l.get(other, at)];
                            let differs = l.op(Op::Ne, &pair);
                            l.leave_if(differs, different);
                        });
                        l.update(id, Op::UMin, number);
                        Values::new()
                    });
                });
            };
        let (table, start, count) =
            (self.literal_table(), self.cell(zero), self.literals.len() as u32);
        let count = self.i32(count);
        self.count_up(count, |l, number| {
            let head = l.load(start);
            let (other_length, first) = (l.get(table, head), l.op_with(Op::Add, head, 1));
            compare(l, table, first, other_length, number);
            let next = l.step(first, other_length, 1);
            l.store(start, next);
        });
        for (earlier, number) in self.texts.clone().into_iter().zip(self.literals.len() as u32..) {
            let ((other, other_length), number) = (self.text(earlier), self.i32(number));
            compare(self, other, zero, other_length, number);
        }
        self.texts.push(text);
        self.load(id)
    }

    /// Each literal's length and then its characters, as `int`s.
    fn literal_table(&mut self) -> Value {
        let ints = self.literals.iter().flat_map(|text| {
            [text.chars().count() as u32].into_iter().chain(text.chars().map(u32::from))
        });
        let storage = Storage::Constant(ints.flat_map(u32::to_le_bytes).collect());
        let table =
            self.module.globals.push(Global { name: "strings".into(), storage, span: Span::NONE });
        let memory = self.global(table, Space::Constant);
        self.typed(Op::View, &[memory], Type::view(Type::I32))
    }
}
