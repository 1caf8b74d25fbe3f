//! Reads, writes and atomic updates of scalars that lie in arrays of words.

use raddle_ir::{Access, AtomicOp, Op, Scalar};

use crate::arrays::{Array, Home};
use crate::scalar::{self, Operand, literal, type_name};
use crate::text::Text;

/// One scalar in an array.
pub(crate) struct Place<'a> {
    pub(crate) home: Home,
    pub(crate) array: &'a Array,
    pub(crate) scalar: Scalar,
    /// How many such scalars come before it.
    pub(crate) index: Operand,
}

impl Place<'_> {
    /// The expression for its value.
    pub(crate) fn read(&self) -> String {
        let bits = match self.halves() {
            Some(halves) => scalar::from_words(halves.map(|half| half.read())),
            None => self.extract(&self.load()),
        };
        scalar::from_bits(self.scalar, bits)
    }

    pub(crate) fn write(&self, value: &Operand, access: Access, text: &mut Text) {
        if let Some(halves) = self.halves() {
            let parts = halves.iter().zip(value.words());
            return parts.for_each(|(half, word)| half.write(&word, access, text));
        }
        let (word, bits) = (self.word(), value.to_bits());
        if !self.array.atomic {
            text.line(format!("{word} = {};", self.insert(&word, &bits)));
        } else if self.fills_word() {
            text.line(format!("atomicStore(&{word}, {bits});"));
        } else if access == Access::Plain {
            text.line(format!("atomicAnd(&{word}, ~{});", self.mask()));
            text.line(format!("atomicOr(&{word}, {});", self.shifted(&bits)));
        } else {
            self.retry(None, &value.text, text);
        }
    }

    /// Leaves the old value in the variable `result`.
    pub(crate) fn update(
        &self,
        op: AtomicOp,
        operands: &[Operand],
        result: &Operand,
        text: &mut Text,
    ) {
        let seen = Operand::named("seen", self.scalar);
        let new = match (op.combiner(), operands) {
            (Some(op), _) => {
                scalar::operation(op, &[seen.clone(), operands[0].clone()], self.scalar)
            }
            (None, [expected, new]) => {
                format!("select(seen, {new}, {} == {})", seen.to_bits(), expected.to_bits())
            }
            (None, _) => operands[0].text.clone(),
        };
        if !self.array.atomic {
            text.line(format!("let seen = {};", self.read()));
            text.line(format!("let next = {new};"));
            text.line(format!("{result} = seen;"));
            self.write(&Operand::named("next", self.scalar), Access::Plain, text);
        } else if let Some(native) = native(op).filter(|_| self.fills_word()) {
            let old = format!("{native}(&{}, {})", self.word(), operands[0].to_bits());
            text.line(format!("{result} = {};", scalar::from_bits(self.scalar, old)));
        } else {
            self.retry(Some(result), &new, text);
        }
    }

    /// Replaces the scalar with `new`, an expression in `seen`, by compare and exchange.
    fn retry(&self, result: Option<&Operand>, new: &str, text: &mut Text) {
        text.open("loop");
        text.line(format!("let old = {};", self.load()));
        text.line(format!("let seen = {};", scalar::from_bits(self.scalar, self.extract("old"))));
        text.line(format!("let next = {new};"));
        let word = self.insert("old", &Operand::named("next", self.scalar).to_bits());
        if let Some(result) = result {
            text.line(format!("{result} = seen;"));
        }
        let exchange = format!("atomicCompareExchangeWeak(&{}, old, {word})", self.word());
        text.line(format!("if {exchange}.exchanged {{ break; }}"));
        text.close();
    }

    /// The two words of a scalar that is wider than one.
    fn halves(&self) -> Option<[Self; 2]> {
        let half = |half| {
            let index = self.index.with(Op::Mul, 2).with(Op::Add, half);
            Place { scalar: Scalar::I32, index, ..*self }
        };
        (self.scalar.bits() > self.array.word.bits()).then(|| [0, 1].map(half))
    }

    fn per_word(&self) -> u32 {
        self.array.word.bits() / self.scalar.bits()
    }

    fn fills_word(&self) -> bool {
        self.per_word() == 1
    }

    fn word(&self) -> String {
        let index = self.index.with(Op::LShr, self.per_word().ilog2().into());
        match self.home {
            Home::Uniforms => {
                format!("launch.uniforms[{}][{}]", index.with(Op::LShr, 2), index.with(Op::And, 3))
            }
            _ => format!("{}[{index}]", self.array.name),
        }
    }

    fn load(&self) -> String {
        if self.array.atomic { format!("atomicLoad(&{})", self.word()) } else { self.word() }
    }

    fn shift(&self) -> Operand {
        let position = self.index.with(Op::And, (self.per_word() - 1).into());
        position.with(Op::Mul, self.scalar.bits().into())
    }

    fn shifted(&self, bits: &str) -> String {
        format!("({}({bits}) << {})", type_name(self.array.word), self.shift())
    }

    fn mask(&self) -> String {
        self.shifted(&literal(Scalar::I32, self.scalar.ones()))
    }

    fn extract(&self, word: &str) -> String {
        if self.fills_word() {
            return word.into();
        }
        format!("u32({word} >> {}) & {}", self.shift(), literal(Scalar::I32, self.scalar.ones()))
    }

    fn insert(&self, word: &str, bits: &str) -> String {
        if self.fills_word() {
            return bits.into();
        }
        format!("({word} & ~{}) | {}", self.mask(), self.shifted(bits))
    }
}

/// The function for an operation that WGSL has on unsigned words.
fn native(op: AtomicOp) -> Option<&'static str> {
    Some(match op {
        AtomicOp::Add => "atomicAdd",
        AtomicOp::And => "atomicAnd",
        AtomicOp::Or => "atomicOr",
        AtomicOp::Xor => "atomicXor",
        AtomicOp::UMin => "atomicMin",
        AtomicOp::UMax => "atomicMax",
        AtomicOp::Exchange => "atomicExchange",
        _ => return None,
    })
}
