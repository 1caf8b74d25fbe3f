//! Arrays in memory: natural layout, with the last axis fastest.

use raddle_ir::{Access, Builder, Op, Scalar, Type, Value, Values};

use crate::Target;
use crate::lower::{Place, access};

#[derive(Clone)]
pub(super) struct Stored {
    pub memory: Value,
    /// The number of its first element in the memory.
    pub start: Value,
    pub sizes: Values,
    pub element: Type,
}

impl Stored {
    /// Allocates one in host code.
    pub fn new(b: &mut Builder, element: &Type, sizes: &[Value]) -> Stored {
        let start = b.zero(sizes.first().map_or(Type::I32, |&size| b.ty(size).clone()));
        Stored {
            memory: b.allocate(element, sizes),
            start,
            sizes: sizes.into(),
            element: element.clone(),
        }
    }

    pub fn from_parts(parts: &[Value], element: &Type) -> Stored {
        Stored {
            memory: parts[0],
            start: parts[1],
            sizes: parts[2..].into(),
            element: element.clone(),
        }
    }

    pub fn parts(&self) -> Values {
        [self.memory, self.start].iter().chain(&self.sizes).copied().collect()
    }

    /// The number of an element in the memory.
    pub fn place(&self, b: &mut Builder, target: &Target, indices: &[Value]) -> Value {
        let start = b.resize(self.start, target.index());
        let flat = flatten(b, target.index(), indices, &self.sizes);
        b.op(Op::Add, &[flat, start])
    }

    fn pointer(&self, b: &mut Builder, target: &Target, indices: &[Value], guard: Value) -> Place {
        let place = self.place(b, target, indices);
        let index = b.op_with(Op::Mul, place, self.element.size() / self.element.align());
        Place { memory: self.memory, index, extent: guard }
    }

    /// Zero where the guard is false. Where it is true, the indices must be in range.
    pub fn load(&self, b: &mut Builder, target: &Target, indices: &[Value], guard: Value) -> Value {
        // Lanes run along the last axis. A branch on its size gives them either one element or
        // consecutive ones, where a choice of indices would make a gather of both.
        if let Some((&last, others)) = indices.split_last()
            && let Some((Op::Stretch, &[index, size])) = b.expression(last)
            && !target.is_gpu()
        {
            let (is_single, first) = (b.op_with(Op::Eq, size, 1), b.zero(b.ty(index).clone()));
            let at = |last| {
                move |b: &mut Builder| {
                    Values::from_elem(self.load(b, target, &[others, &[last]].concat(), guard), 1)
                }
            };
            return b.if_else(is_single, at(first), at(index))[0];
        }
        let pointer = self.pointer(b, target, indices, guard);
        access::load(b, pointer, &self.element, Access::Plain)
    }

    pub fn store(
        &self,
        b: &mut Builder,
        target: &Target,
        indices: &[Value],
        guard: Value,
        value: Value,
    ) {
        let pointer = self.pointer(b, target, indices, guard);
        access::store(b, pointer, &self.element, Access::Plain, value);
    }
}

fn flatten(b: &mut Builder, scalar: Scalar, indices: &[Value], sizes: &[Value]) -> Value {
    let (Some((&last, others)), Some((&size, other_sizes))) =
        (indices.split_last(), sizes.split_last())
    else {
        return b.bits(scalar, 0);
    };
    // A reshape takes a flat index apart, only for it to be put together again here.
    if let (Some((Op::URem, &[whole, divisor])), Some(&before)) =
        (b.expression(last), others.last())
        && divisor == size
        && b.expression(before) == Some((Op::UDiv, &[whole, size]))
    {
        let (mut indices, mut sizes) = (others.to_vec(), other_sizes.to_vec());
        indices[others.len() - 1] = whole;
        sizes[others.len() - 1] = b.op(Op::Mul, &[sizes[others.len() - 1], size]);
        return flatten(b, scalar, &indices, &sizes);
    }
    let last = b.resize(last, scalar);
    if others.is_empty() {
        return last;
    }
    let (rows, size) = (flatten(b, scalar, others, other_sizes), b.resize(size, scalar));
    let skipped = b.op(Op::Mul, &[rows, size]);
    b.op(Op::Add, &[skipped, last])
}
