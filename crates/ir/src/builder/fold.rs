//! The folds that the builder always makes: constants, members of known aggregates, and the
//! identities that lowerings would otherwise have to avoid by hand.

use smallvec::SmallVec;

use crate::{Builder, Const, Op, Type, Value, eval};

impl Builder {
    /// The value of an operation, if it is one that exists already or a constant.
    pub fn fold(&mut self, op: Op, args: &[Value], ty: &Type) -> Option<Value> {
        match (op, args) {
            (Op::Select, &[_, a, b]) if a == b => Some(a),
            (Op::Select, &[test, a, b]) if self.as_bits(test).is_some() => {
                Some(if self.as_bits(test) == Some(0) { b } else { a })
            }
            (Op::Bitcast, &[value]) if self.ty(value) == ty => Some(value),
            (Op::Extract(index), &[whole]) => {
                match (self.expression(whole), self.as_const(whole)) {
                    (Some((Op::Construct, members)), _) => Some(members[index as usize]),
                    (_, Some(blank)) => Some(self.constant(ty.clone(), blank.clone())),
                    _ => None,
                }
            }
            (Op::Extent(axis), &[array]) => self.known_extent(array, axis as usize),
            (Op::Broadcast, &[a, b]) if a == b || self.as_bits(b) == Some(1) => Some(a),
            (Op::Broadcast, &[a, b]) => match self.as_bits(a)? {
                1 => Some(b),
                _ => self.evaluate(Op::UMin, args, ty),
            },
            (Op::Stretch, &[index, _]) if self.as_bits(index) == Some(0) => Some(index),
            (Op::Stretch, &[index, size]) => {
                Some(if self.as_bits(size)? == 1 { self.bits(ty.clone(), 0) } else { index })
            }
            (Op::Splat, &[value]) => Some(self.bits(ty.clone(), self.as_bits(value)?)),
            (Op::Any | Op::All | Op::MaskBits, &[mask]) => {
                let count = self.ty(mask).lanes()?;
                let lanes = (0..count).map(|lane| Some(self.lane_bits(mask, lane.into())? << lane));
                let set = lanes.sum::<Option<u64>>()?;
                let bits = match op {
                    Op::Any => u64::from(set != 0),
                    Op::All => u64::from(set.count_ones() == u32::from(count)),
                    _ => set,
                };
                Some(self.bits(ty.clone(), bits))
            }
            // Whether it is fused depends on the target, so it folds here only if that is no matter.
            (Op::MulAdd, &[a, b, c]) => {
                let fused = self.evaluate(op, args, ty)?;
                let product = self.evaluate(Op::FMul, &[a, b], ty)?;
                self.evaluate(Op::FAdd, &[product, c], ty).filter(|&split| split == fused)
            }
            (Op::InBounds, _) => {
                self.evaluate(op, args, ty).filter(|&ok| self.as_bits(ok) == Some(1))
            }
            _ if op.is_lanewise() && args.iter().any(|&arg| self.as_const(arg).is_some()) => {
                self.evaluate(op, args, ty).or_else(|| self.identity(op, args))
            }
            _ => None,
        }
    }

    /// The result of a scalar operation whose operands are all constants.
    pub fn evaluate(&mut self, op: Op, args: &[Value], ty: &Type) -> Option<Value> {
        args.iter().try_for_each(|&arg| self.as_const(arg).map(drop))?;
        let (from, to) = (self.ty(args[0]).scalar()?, ty.scalar()?);
        let lane = |lane: u8| {
            let args = args.iter().map(|&arg| self.lane_bits(arg, lane.into()));
            eval::scalar(op, from, to, &args.collect::<Option<SmallVec<[u64; 3]>>>()?)
        };
        let first = lane(0)?;
        let constant = match ty.lanes() {
            None => Const::Bits(first),
            Some(count) => Const::Lanes((0..count).map(lane).collect::<Option<_>>()?),
        };
        Some(self.constant(ty.clone(), constant))
    }

    fn identity(&self, op: Op, args: &[Value]) -> Option<Value> {
        let &[a, b] = args else { return None };
        let (value, constant) =
            if op.commutes() && self.as_bits(a).is_some() { (b, a) } else { (a, b) };
        let (bits, ones) = (self.as_bits(constant)?, self.scalar(constant).ones());
        match (op, bits) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr, 0) => {
                Some(value)
            }
            (Op::Mul | Op::UDiv, 1) => Some(value),
            (Op::And, _) if bits == ones => Some(value),
            (Op::And, 0) => Some(constant),
            (Op::Or, _) if bits == ones => Some(constant),
            _ => None,
        }
    }
}
