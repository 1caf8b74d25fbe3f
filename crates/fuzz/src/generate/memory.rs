//! Draws accesses to buffers that cannot race.

use super::groups::BARRIER;
use super::parameters::{Input, Output};
use super::statements::see;
use super::{Feature, Generator};
use crate::tree::Node;
use crate::types::{Scalar, Ty};

/// Atomic operations whose order does not show in the outcome.
pub(super) const COMMUTING: &[&str] = &["Add", "Add", "Min", "Max", "And", "Or", "Xor"];

const SUBSCRIPTS: &[&str] =
    &["[$]", "[$]", "[$]", "[$]", "[int($)]", "[int($)]", "[int64_t(int($)) + 1]"];

impl Generator {
    /// An element of a buffer, a table or a tile, or a part of one.
    pub(super) fn load(&mut self, ty: &Ty, depth: usize) -> Option<Node> {
        let (place, element) = match self.rng.u8(..8) {
            0..4 if !self.sizes.is_empty() => return self.array_element(ty, depth),
            5 | 6 if self.has(Feature::Textures) => return self.texel(ty, depth),
            0 if !self.context.uniform => {
                let output = self
                    .rng
                    .choice(&self.outputs)
                    .filter(|output| output.owners.is_none())?
                    .clone();
                (self.own_element(&output, &output.readers), output.element)
            }
            1..4 if !self.context.uniform && !self.tiles.is_empty() => self.tile_element(depth)?,
            4 if *ty == Ty::UINT || *ty == Ty::Vector(Scalar::Uint(32), 2) => {
                let offset = self.index(self.threads(), depth);
                let load =
                    if *ty == Ty::UINT { "Load" } else { self.pick(&["Load2", "Load<uint2>"]) };
                return Some(Node::new(format!("raw.{load}($ * 4)"), [offset]));
            }
            _ => {
                let fits: Vec<_> =
                    self.inputs.iter().filter(|input| input.element.holds(ty)).collect();
                let input = self.rng.choice(fits)?.clone();
                let place = match self.has(Feature::Pointers) && input.is_buffer && self.one_in(4) {
                    true => self.through_span(&input, depth),
                    false => {
                        let template = input.name + self.pick(SUBSCRIPTS);
                        Node::new(template, [self.index(input.length, depth)])
                    }
                };
                (place, input.element)
            }
        };
        element.holds(ty).then(|| self.part(place, &element, ty))
    }

    /// Reads of nearby elements, from a buffer that threads may choose for themselves.
    pub(super) fn neighbours(&mut self, depth: usize) -> Node {
        let Input { name, element, length, is_buffer } = self.pick(&self.inputs.clone());
        let (_, scalar) = self.pick(&element.layout().scalars);
        let mut lines = vec![Node::new("uint k = $;", [self.index(length, depth)])];
        let mut source = name.clone();
        if is_buffer && element == Ty::UINT && self.rng.bool() {
            lines.push(self.fill(
                &format!("StructuredBuffer<uint> chosen = $ ? {name} : other;"),
                &Ty::BOOL,
                depth,
            ));
            source = "chosen".into();
            let can_wait = self.has(Feature::Barriers) && self.context.together;
            lines.extend(can_wait.then(|| Node::text(BARRIER)));
        }
        for offset in self.pick::<&[&str]>(&[
            &["", " + 1"],
            &[" - 1", "", " + 1"],
            &["", " + 1", " + width", " + width + 1"],
        ]) {
            let place = Node::text(format!("{source}[k{offset}]"));
            lines.push(see(scalar, self.part(place, &element, &Ty::Scalar(scalar))));
        }
        Node::new("{\n$}", [Node::list(lines)])
    }

    /// One of a thread's own elements, by one of the buffer's names.
    pub(super) fn own_element(
        &mut self,
        Output { slot, share, .. }: &Output,
        names: &[String],
    ) -> Node {
        let which = match *share > 1 && self.one_in(3) {
            true => Node::new(format!("($ % {share})"), [self.term(0)]),
            false => Node::text(self.rng.usize(..*share).to_string()),
        };
        Node::new(self.pick(names).replace('#', slot), [which])
    }

    /// A statement on an element that is the thread's own.
    pub(super) fn on_own_element(
        &mut self,
        make: impl FnOnce(&mut Self, Node, &Ty) -> Node,
    ) -> Node {
        let output = self.pick(&self.outputs.clone());
        let place = self.own_element(&output, &output.writers);
        let statement = make(self, place, &output.element);
        match output.owners {
            Some(owners) => Node::new(format!("if ({owners}) $"), [statement]),
            None if self.one_in(4) => Node::new("if (at.me < count) $", [statement]),
            None => statement,
        }
    }

    pub(super) fn store(&mut self, depth: usize) -> Node {
        if self.has(Feature::Textures) && self.one_in(3) {
            return self.texel_store(depth);
        }
        self.on_own_element(|this, place, ty| this.assignment(place, ty, depth))
    }

    pub(super) fn atomic(&mut self, depth: usize) -> Node {
        match self.rng.u8(..4) {
            0 => self.on_own_element(|this, place, ty| this.observed_atomic(place, ty, depth)),
            // Whichever thread gets which ticket, the same ones are handed out.
            1 => self.fill(
                "{ uint k = $ & 3, ticket; InterlockedAdd(tickets[k], 1u, ticket); \
                 InterlockedAdd(tickets[k + 4], ticket * ticket); }",
                &Ty::UINT,
                depth,
            ),
            _ => {
                let (Input { name, element, length, .. }, operation) =
                    self.pick(&self.totals.clone());
                let operands = [self.index(length, depth), self.value(&element, depth)];
                Node::new(format!("Interlocked{operation}({name}[$], $);"), operands)
            }
        }
    }

    /// Any atomic operation, on a place that no other thread touches.
    pub(super) fn observed_atomic(&mut self, place: Node, ty: &Ty, depth: usize) -> Node {
        let (scalar, operations): (_, &[_]) = match *ty {
            Ty::Scalar(scalar @ Scalar::Float(_)) => (scalar, &["Add", "Min", "Max", "Exchange"]),
            Ty::Scalar(scalar @ (Scalar::Int(32..) | Scalar::Uint(32..))) => {
                (scalar, &["Add", "Min", "Max", "And", "Xor", "Exchange", "CompareExchange"])
            }
            _ => return self.assignment(place, ty, depth),
        };
        let operation = self.pick(operations);
        let operands =
            self.fill(if operation == "CompareExchange" { "$, $" } else { "$" }, ty, depth);
        let template = format!("{{ {ty} old; Interlocked{operation}($, $, old); $ }}");
        Node::new(template, [place, operands, see(scalar, Node::text("old"))])
    }
}
