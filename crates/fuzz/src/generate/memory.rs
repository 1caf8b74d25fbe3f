//! Draws buffers, and accesses that cannot race.

use super::statements::see;
use super::{Feature, Generator, Nature};
use crate::case::Buffer;
use crate::tree::Node;
use crate::types::{Scalar, Ty};

/// Atomic operations whose order does not show in the outcome.
pub(super) const COMMUTING: &[&str] = &["Add", "Add", "Min", "Max", "And", "Or", "Xor"];

const SUBSCRIPTS: &[&str] =
    &["[$]", "[$]", "[$]", "[$]", "[int($)]", "[int($)]", "[int64_t(int($)) + 1]"];

#[derive(Clone)]
pub(super) struct Input {
    pub name: String,
    pub element: Ty,
    pub length: usize,
}

/// A buffer of which each thread has `share` elements to itself.
#[derive(Clone)]
pub(super) struct Output {
    name: String,
    element: Ty,
    /// The index, in which `$` is a number below `share`.
    slot: String,
    share: usize,
    /// Which threads have a share, if not all.
    owners: Option<String>,
}

impl Generator {
    pub(super) fn threads(&self) -> usize {
        self.groups.iter().chain(&self.group_size).product()
    }

    /// Declares a buffer of random values. `kind` is its type, in which `T` is that of an element.
    pub(super) fn buffer(&mut self, kind: &str, name: String, element: Ty, length: usize) -> Input {
        let layout = element.layout();
        let mut bytes = vec![0; layout.size * length];
        for item in bytes.chunks_mut(layout.size) {
            for &(offset, scalar) in &layout.scalars {
                let value = scalar.draw(&mut self.rng).to_le_bytes();
                item[offset..][..scalar.size()].copy_from_slice(&value[..scalar.size()]);
            }
        }
        self.items
            .push(Node::text(format!("{} {name};", kind.replace("<T>", &format!("<{element}>")))));
        let is_output = kind.contains("RW");
        self.buffers.push(Buffer {
            name: name.clone(),
            element: element.clone(),
            bytes,
            is_output,
        });
        Input { name, element, length }
    }

    /// About as many elements as are wanted: sometimes too few, and sometimes more.
    fn length_near(&mut self, wanted: usize) -> usize {
        match self.rng.u8(..4) {
            0 => self.rng.usize(1..=wanted),
            1 => wanted + self.rng.usize(..40),
            _ => wanted,
        }
    }

    pub(super) fn parameters(&mut self) {
        let (threads, width) = (self.threads(), self.groups[0] * self.group_size[0]);
        let values = [width, self.rng.usize(..=threads), self.rng.usize(..6)];
        for (name, value) in ["width", "count", "little"].into_iter().zip(values) {
            self.items.push(Node::text(format!("uniform uint {name};")));
            self.uniforms.push((name.into(), value as u32));
            self.declare(name, &Ty::UINT, Nature::Uniform);
        }
        self.buffer("RWStructuredBuffer<T>", "result".into(), Ty::UINT, threads);
        let length = self.length_near(threads);
        self.buffer("StructuredBuffer<T>", "other".into(), Ty::UINT, length / 2 + 1);
        self.buffer("ByteAddressBuffer", "raw".into(), Ty::UINT, length);
        for element in [Ty::UINT, self.data_type(), self.data_type(), self.data_type()] {
            let wanted = self.pick(&[7, threads, threads, 3 * threads]);
            let (name, length) = (self.name("input"), self.length_near(wanted));
            let input = self.buffer("StructuredBuffer<T>", name, element, length);
            self.inputs.push(input);
        }
        self.table();
        (0..self.rng.u8(1..=3)).for_each(|_| self.output());
        for _ in 0..if self.has(Feature::Atomics) { 2 } else { 0 } {
            let (name, element, length) =
                (self.name("total"), self.atomic_type(), self.pick(&[1, 7, 64, 5000]));
            let total =
                (self.buffer("RWStructuredBuffer<T>", name, element, length), self.pick(COMMUTING));
            self.totals.push(total);
        }
        if self.has(Feature::Atomics) {
            self.buffer("RWStructuredBuffer<T>", "tickets".into(), Ty::UINT, 8);
        }
    }

    fn table(&mut self) {
        let (scalar, length) = (self.scalar(), self.rng.usize(1..40));
        let values: Vec<_> = (0..length).map(|_| scalar.literal(&mut self.rng)).collect();
        self.items.push(Node::text(format!(
            "static const {scalar} table[] = {{ {} }};",
            values.join(", ")
        )));
        self.inputs.push(Input { name: "table".into(), element: Ty::Scalar(scalar), length });
    }

    pub(super) fn atomic_type(&mut self) -> Ty {
        let bits = if self.has(Feature::Wide) && self.one_in(3) { 64 } else { 32 };
        Ty::Scalar(self.pick(&[Scalar::Int(bits), Scalar::Uint(bits)]))
    }

    fn output(&mut self) {
        let (threads, share, shift) =
            (self.threads(), self.pick(&[1, 1, 2, 3, 4]), self.rng.u8(1..5));
        let per_group: usize = self.group_size.iter().product();
        let width = self.groups[0] * self.group_size[0];
        let (first, owners) = match self.rng.u8(..12) {
            0 => (format!("(at.me - {shift})"), None),
            1 => (format!("(at.me + little * {shift})"), None),
            2 => (format!("({threads} - 1 - at.me)"), None),
            3 => (format!("(at.me ^ {shift})"), None),
            4 => (format!("(at.id.x * {} + at.me / width)", threads / width), None),
            5 => (format!("(at.ours * {per_group} + at.index)"), None),
            6 => ("at.ours".into(), Some(format!("at.index == {}", self.rng.usize(..per_group)))),
            7 => ("little".into(), Some(format!("at.me == {}", self.rng.usize(..threads)))),
            8 => ("(at.me / 2)".into(), Some("at.me % 2 == 0".into())),
            _ => ("at.me".into(), None),
        };
        let slot = match self.one_in(4) {
            true => format!("{first} + $ * {}", threads + 32),
            false => format!("{first} * {share} + $"),
        };
        let element = if self.rng.bool() { self.data_type() } else { self.atomic_type() };
        let (name, length) = (self.name("output"), self.length_near(threads * share));
        let kind = if self.one_in(10) {
            "globallycoherent RWStructuredBuffer<T>"
        } else {
            "RWStructuredBuffer<T>"
        };
        let Input { name, element, .. } = self.buffer(kind, name, element, length);
        self.outputs.push(Output { name, element, slot, share, owners });
    }

    /// An element of a buffer, a table or a tile, or a part of one.
    pub(super) fn load(&mut self, ty: &Ty, depth: usize) -> Option<Node> {
        let (place, element) = match self.rng.u8(..8) {
            0 if !self.context.uniform => {
                let output = self
                    .rng
                    .choice(&self.outputs)
                    .filter(|output| output.owners.is_none())?
                    .clone();
                (self.own_element(&output), output.element)
            }
            1..4 if !self.context.uniform && !self.tiles.is_empty() => self.tile_element(depth)?,
            4 if *ty == Ty::UINT || *ty == Ty::Vector(Scalar::Uint(32), 2) => {
                let offset = self.index(self.threads(), depth);
                return Some(Node::new(format!("raw.Load<{ty}>($ * 4)"), [offset]));
            }
            _ => {
                let fits: Vec<_> =
                    self.inputs.iter().filter(|input| input.element.holds(ty)).collect();
                let Input { name, element, length } = self.rng.choice(fits)?.clone();
                (Node::new(name + self.pick(SUBSCRIPTS), [self.index(length, depth)]), element)
            }
        };
        element.holds(ty).then(|| self.part(place, &element, ty))
    }

    /// Reads of nearby elements, from a buffer that threads may choose for themselves.
    pub(super) fn neighbours(&mut self, depth: usize) -> Node {
        let Input { name, element, length } = self.pick(&self.inputs.clone());
        let (_, scalar) = self.pick(&element.layout().scalars);
        let mut lines = vec![Node::new("uint k = $;", [self.index(length, depth)])];
        let mut source = name.clone();
        if name != "table" && element == Ty::UINT && self.rng.bool() {
            lines.push(self.fill(
                &format!("StructuredBuffer<uint> chosen = $ ? {name} : other;"),
                &Ty::BOOL,
                depth,
            ));
            source = "chosen".into();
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

    fn own_element(&mut self, Output { name, slot, share, .. }: &Output) -> Node {
        let which = match *share > 1 && self.one_in(3) {
            true => Node::new(format!("($ % {share})"), [self.term(0)]),
            false => Node::text(self.rng.usize(..*share).to_string()),
        };
        Node::new(format!("{name}[{slot}]"), [which])
    }

    /// A statement on an element that is the thread's own.
    fn on_own_element(&mut self, make: impl FnOnce(&mut Self, Node, &Ty) -> Node) -> Node {
        let output = self.pick(&self.outputs.clone());
        let place = self.own_element(&output);
        let statement = make(self, place, &output.element);
        match output.owners {
            Some(owners) => Node::new(format!("if ({owners}) $"), [statement]),
            None if self.one_in(4) => Node::new("if (at.me < count) $", [statement]),
            None => statement,
        }
    }

    pub(super) fn store(&mut self, depth: usize) -> Node {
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
                let (Input { name, element, length }, operation) = self.pick(&self.totals.clone());
                let operands = [self.index(length, depth), self.value(&element, depth)];
                Node::new(format!("Interlocked{operation}({name}[$], $);"), operands)
            }
        }
    }

    /// Any atomic operation, on a place that no other thread touches.
    pub(super) fn observed_atomic(&mut self, place: Node, ty: &Ty, depth: usize) -> Node {
        let (scalar, operations): (_, &[_]) = match *ty {
            Ty::Scalar(scalar @ Scalar::Float(32)) => (scalar, &["Add", "Exchange"]),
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
