//! Reads one instruction. An opcode is accepted only if each of its modifiers is understood.

use crate::convert::Conversion;
use crate::memory::Space;
use crate::parse::Parser;
use crate::program::{
    ALWAYS, Access, Call, Formula, Inst, Kind, Op, Order, Slot, Type, Variables, WarpOp,
};
use crate::tokens::Parsed;
use crate::{float, integer};

/// An instruction's operands, with lists and addresses opened out.
#[derive(Default)]
struct Operands {
    slots: Vec<Slot>,
    /// Where a list in braces starts, and its length.
    list: Option<(usize, usize)>,
    /// Which is an address, and its offset.
    address: Option<(usize, i32)>,
}

impl<'a> Parser<'a> {
    pub fn instruction(&mut self, mut opcode: &'a str) -> Parsed<Inst> {
        let (mut guard, mut skip_on) = (ALWAYS, false);
        if opcode == "@" {
            (skip_on, guard, opcode) = (self.tokens.eat("!"), self.operand()?, self.tokens.take());
        }
        let unknown = || format!("`{opcode}` is not simulated with these operands");
        let (op, mut slots) = match opcode {
            // With no guard, `.uni` holds of itself.
            "bra" | "bra.uni" if opcode == "bra" || guard == ALWAYS => {
                (Op::Branch, self.list(";", |parser| Ok(parser.next_label()))?)
            }
            "call.uni" if guard == ALWAYS => (self.call()?, Vec::new()),
            "brx.idx" => self.branch_by_index()?,
            _ => {
                let mut operands = Operands::default();
                self.list(";", |parser| parser.add_operand(&mut operands))?;
                (decode(opcode, &mut operands).ok_or_else(unknown)?, operands.slots)
            }
        };
        slots.resize(slots.len().max(5), ALWAYS);
        let rest = slots[1..].try_into().map_err(|_| unknown())?;
        Ok(Inst { op, guard, skip_on, first: slots[0], rest })
    }

    fn add_operand(&mut self, operands: &mut Operands) -> Parsed<()> {
        let at = operands.slots.len();
        if self.tokens.eat("{") {
            operands.slots.extend(self.list("}", Self::operand)?);
            operands.list = Some((at, operands.slots.len() - at));
        } else if self.tokens.eat("[") {
            operands.slots.push(self.operand()?);
            let offset = if self.tokens.eat("+") { self.tokens.number()? as i64 } else { 0 };
            let offset = offset.try_into().map_err(|_| "an offset has only 32 bits")?;
            operands.address = Some((at, offset));
            self.tokens.expect("]")?;
        } else {
            operands.slots.push(self.operand()?);
        }
        Ok(())
    }

    fn branch_by_index(&mut self) -> Parsed<(Op, Vec<Slot>)> {
        let index = self.operand()?;
        self.tokens.expect(",")?;
        let table = *self.tables.get(self.tokens.take()).ok_or("expected `.branchtargets`")?;
        self.tokens.expect(";")?;
        Ok((Op::BranchBy(table), vec![index]))
    }

    fn call(&mut self) -> Parsed<Op> {
        let address = |parser: &mut Self| {
            parser.operand().map(|slot| parser.program.registers[slot as usize])
        };
        let mut variables = Variables::default();
        if self.tokens.eat("(") {
            variables.results = self.list(")", address)?;
            self.tokens.expect(",")?;
        }
        let name = self.tokens.take();
        let callee = self.program.functions.iter().position(|it| it.name == name && !it.is_kernel);
        let callee = callee.ok_or_else(|| format!("`{name}` is not a function"))?;
        self.tokens.expect(",")?;
        self.tokens.expect("(")?;
        variables.params = self.list(")", address)?;
        self.tokens.expect(";")?;
        self.program.calls.push(Call { callee, variables });
        Ok(Op::Call(self.program.calls.len() - 1))
    }
}

/// Also puts the operands in the order that the result asks for.
fn decode(opcode: &str, operands: &mut Operands) -> Option<Op> {
    let words: Vec<&str> = opcode.split('.').collect();
    let slots = &mut operands.slots;
    Some(match (&words[..], operands.list, operands.address) {
        ([verb, modifiers @ .., ty], list, Some((at, offset))) => {
            slots[..=at].rotate_right(1);
            let count = list.map_or(1, |(_, count)| count as u8);
            let (space, order, rest) = qualifiers(modifiers)?;
            access(verb, rest, Access { space, order, element: Type::named(ty)?, count, offset })?
        }
        (["mov", ty], Some((0, count)), _) => {
            slots.rotate_right(1);
            Op::Split { bits: u32::from(Type::named(ty)?.bits) / count as u32, count }
        }
        (["mov", ty], Some((_, count)), _) => {
            Op::Compute(integer::join(Type::named(ty)?.bits, count)?)
        }
        (_, Some(_), _) => return None,
        (["cvt", modifiers @ .., to, from], ..) => {
            Op::Convert(Conversion::new(modifiers, Type::named(to)?, Type::named(from)?)?)
        }
        (["ret"], ..) => Op::Return,
        (["exit"], ..) => Op::Exit,
        (["fence", "acq_rel" | "acquire" | "release" | "sc", "cta" | "gpu" | "sys"], ..) => {
            Op::Fence
        }
        (["bar" | "barrier", "sync"], ..) if slots.len() == 1 => {
            Op::Barrier { is_aligned: words[0] == "bar" }
        }
        (["bar", "warp", "sync"], ..) => {
            slots.insert(0, ALWAYS);
            Op::Warp(WarpOp::Sync)
        }
        (["vote", "sync", "ballot", "b32"] | ["shfl", "sync", "idx", "b32"], ..) => {
            slots.get_mut(1..)?.rotate_right(1);
            Op::Warp(if words[0] == "vote" { WarpOp::Ballot } else { WarpOp::ShuffleByIndex })
        }
        _ => Op::Compute(formula(opcode)?),
    })
}

fn formula(opcode: &str) -> Option<Formula> {
    match opcode.rsplit_once('.')? {
        (name, "pred") => integer::bitwise(name),
        (name, ty) => match Type::named(ty)? {
            Type { kind: Kind::Float, bits } => float::formula(name, bits),
            ty => integer::formula(name, ty),
        },
    }
}

/// An access's space and order, and the modifiers after those. It must name its space.
fn qualifiers<'a>(words: &'a [&'a str]) -> Option<(Space, Order, &'a [&'a str])> {
    let (order, words) = match words {
        ["relaxed" | "acquire" | "release" | "acq_rel", "cta", rest @ ..] => {
            // That scope would not make an access atomic for other groups.
            (Order::Strong, Some(rest).filter(|rest| rest.first() == Some(&"shared"))?)
        }
        ["relaxed" | "acquire" | "release" | "acq_rel", "gpu" | "sys", rest @ ..] => {
            (Order::Strong, rest)
        }
        _ => (Order::Weak, words),
    };
    Some(match (words, order) {
        (["global", "nc", rest @ ..], Order::Weak) => (Space::Global, Order::NotCoherent, rest),
        (["global", rest @ ..], _) => (Space::Global, order, rest),
        (["shared", rest @ ..], _) => (Space::Shared, order, rest),
        (["local", rest @ ..], Order::Weak) => (Space::Local, order, rest),
        (["param", rest @ ..], Order::Weak) => (Space::Param, order, rest),
        _ => return None,
    })
}

fn access(verb: &str, modifiers: &[&str], access: Access) -> Option<Op> {
    let Access { space, order, element, count, .. } = access;
    let is_move = matches!((modifiers, count), ([], 1) | (["v2"], 2) | (["v4"], 4))
        && element.bytes() * usize::from(count) <= 16;
    match (verb, modifiers, space) {
        ("ld", ..) if is_move => Some(Op::Load(access)),
        ("st", ..) if is_move && order != Order::NotCoherent => Some(Op::Store(access)),
        ("atom", [name], Space::Global | Space::Shared) if count == 1 => {
            let formula = match element.kind {
                Kind::Float => float::atomic(name, element.bits, space),
                _ => integer::atomic(name, element),
            };
            Some(Op::Atom(access, formula?))
        }
        _ => None,
    }
}
