//! Draws a program's uniforms and buffers, with their contents.

use super::memory::COMMUTING;
use super::{Feature, Generator, Nature};
use crate::case::Parameter;
use crate::tree::Node;
use crate::types::{Scalar, Ty};

/// The types of parameters, in which `#` is the type of an element.
pub(super) const READABLE: &str = "StructuredBuffer<#>";
pub(super) const WRITABLE: &str = "RWStructuredBuffer<#>";
const COHERENT: &str = "globallycoherent RWStructuredBuffer<#>";
const POINTER: &str = "uniform #*";

#[derive(Clone)]
pub(super) struct Input {
    pub name: String,
    pub element: Ty,
    pub length: usize,
    /// Neither a constant table nor a pointer.
    pub is_buffer: bool,
}

/// A buffer of which each thread has `share` elements to itself.
#[derive(Clone)]
pub(super) struct Output {
    /// The elements that it can be written by, and read by. `#` is an index into the whole buffer.
    pub writers: Vec<String>,
    pub readers: Vec<String>,
    pub element: Ty,
    /// The index, in which `$` is a number below `share`.
    pub slot: String,
    pub share: usize,
    /// Which threads have a share, if not all.
    pub owners: Option<String>,
}

impl Generator {
    pub(super) fn parameter(&mut self, ty: &str, parameter: Parameter) {
        self.items.push(Node::text(format!("{ty} {};", parameter.name)));
        self.parameters.push(parameter);
    }

    /// Declares a buffer that holds some bytes.
    pub(super) fn filled(&mut self, kind: &str, name: &str, element: &Ty, bytes: Vec<u8>) {
        let compared_as = [WRITABLE, COHERENT, POINTER].contains(&kind).then(|| element.clone());
        let parameter = Parameter { compared_as, ..Parameter::from_file(name, "bin", bytes) };
        self.parameter(&kind.replace('#', &element.to_string()), parameter);
    }

    /// Declares a buffer of random values.
    pub(super) fn buffer(&mut self, kind: &str, name: &str, element: Ty, length: usize) -> Input {
        let bytes = element.draw(length, &mut self.rng);
        self.filled(kind, name, &element, bytes);
        Input { name: name.into(), element, length, is_buffer: kind != POINTER }
    }

    /// Gives its name, and how many of the other's elements it leaves out.
    fn alias(&mut self, kind: &str, of: &Input) -> (String, usize) {
        let (name, first) = (self.name("alias"), self.pick(&[0, 1, 1, 2, 3, 4, 16, 17]));
        let first = if self.has(Feature::PartialOverlap) { first.min(of.length) } else { 0 };
        let ty = kind.replace('#', &of.element.to_string());
        self.parameter(&ty, Parameter::new(&name, "alias", format!("{}+{first}", of.name)));
        (name, first)
    }

    fn or_pointer(&mut self, kind: &'static str) -> &'static str {
        if self.has(Feature::Pointers) && self.one_in(3) { POINTER } else { kind }
    }

    /// About as many elements as are wanted: sometimes too few, and sometimes more.
    fn length_near(&mut self, wanted: usize) -> usize {
        match self.rng.u8(..4) {
            0 => self.rng.usize(1..=wanted),
            1 => wanted + self.rng.usize(..40),
            _ => wanted,
        }
    }

    pub(super) fn readable_parameters(&mut self) {
        let threads = self.threads();
        let count = if self.one_in(4) { threads } else { self.rng.usize(..=threads) };
        let values = [self.width(), count, self.rng.usize(..6)];
        for (name, value) in ["width", "count", "little"].into_iter().zip(values) {
            self.parameter("uniform uint", Parameter::new(name, "set", value));
            self.declare(name, &Ty::UINT, Nature::Uniform);
        }
        let (name, scalar) = (self.name("given"), self.number());
        let bytes = Ty::Scalar(scalar).draw(1, &mut self.rng);
        self.parameter(&format!("uniform {scalar}"), Parameter::from_file(&name, "bin", bytes));
        self.declare(&name, &Ty::Scalar(scalar), Nature::Uniform);

        let length = self.length_near(threads);
        self.buffer(READABLE, "other", Ty::UINT, length / 2 + 1);
        self.buffer("ByteAddressBuffer", "raw", Ty::UINT, length);
        for element in [Ty::UINT, self.data_type(), self.data_type(), self.data_type()] {
            let wanted = self.pick(&[7, threads, threads, 3 * threads]);
            let (name, length) = (self.name("input"), self.length_near(wanted));
            let kind = self.or_pointer(READABLE);
            let input = self.buffer(kind, &name, element, length);
            self.inputs.push(input);
        }
        self.table();
    }

    pub(super) fn writable_parameters(&mut self) {
        self.buffer(WRITABLE, "result", Ty::UINT, self.threads());
        (0..self.rng.u8(1..=3)).for_each(|_| self.output());
        if self.has(Feature::Atomics) {
            (0..2).for_each(|_| self.total());
            self.buffer(WRITABLE, "tickets", Ty::UINT, 8);
        }
    }

    fn table(&mut self) {
        let (scalar, length) = (self.scalar(), self.rng.usize(1..40));
        let values: Vec<_> = (0..length).map(|_| scalar.literal(&mut self.rng)).collect();
        let values = values.join(", ");
        self.items.push(Node::text(format!("static const {scalar} table[] = {{ {values} }};")));
        let element = Ty::Scalar(scalar);
        self.inputs.push(Input { name: "table".into(), element, length, is_buffer: false });
    }

    pub(super) fn atomic_type(&mut self) -> Ty {
        let bits = if self.has(Feature::Wide) && self.one_in(3) { 64 } else { 32 };
        Ty::Scalar(self.pick(&[Scalar::Int(bits), Scalar::Uint(bits)]))
    }

    fn total(&mut self) {
        let (name, element, kind) =
            (self.name("total"), self.atomic_type(), self.or_pointer(WRITABLE));
        let (length, operation) = (self.pick(&[1, 7, 64, 5000]), self.pick(COMMUTING));
        let total = self.buffer(kind, &name, element, length);
        if self.has(Feature::Overlap) && self.one_in(4) {
            let (name, _) = self.alias(WRITABLE, &total);
            self.totals.push((Input { name, ..total.clone() }, operation));
        }
        self.totals.push((total, operation));
    }

    /// A number that no two threads have, among those that pass the test that comes with it.
    fn owner(&mut self) -> (String, Option<String>) {
        let (threads, per_group, shift) = (self.threads(), self.group_threads(), self.rng.u8(1..5));
        match self.rng.u8(..14) {
            0 => (format!("(at.me - {shift})"), None),
            1 => (format!("(at.me + little * {shift})"), None),
            2 => (format!("({threads} - 1 - at.me)"), None),
            3 => (format!("(at.me ^ {shift})"), None),
            4 => (format!("(at.id.x * {} + at.me / width)", threads / self.width()), None),
            5 => (format!("(at.ours * {per_group} + at.index)"), None),
            6 => ("at.ours".into(), Some(format!("at.index == {}", self.rng.usize(..per_group)))),
            7 => ("little".into(), Some(format!("at.me == {}", self.rng.usize(..threads)))),
            8 => ("(at.me / 2)".into(), Some("at.me % 2 == 0".into())),
            _ => ("at.me".into(), None),
        }
    }

    fn output(&mut self) {
        let (threads, share, (first, owners)) =
            (self.threads(), self.pick(&[1, 1, 1, 2, 3, 4]), self.owner());
        let slot = match self.one_in(4) {
            true => format!("{first} + $ * {}", threads + 32),
            false => format!("{first} * {share} + $"),
        };
        let element = if self.rng.bool() { self.data_type() } else { self.atomic_type() };
        let (name, length) = (self.name("output"), self.length_near(threads * share));
        let kind = if self.one_in(10) { COHERENT } else { self.or_pointer(WRITABLE) };
        let buffer = self.buffer(kind, &name, element.clone(), length);
        let mut writers = vec![format!("{name}[#]")];
        let mut readers = writers.clone();
        if self.has(Feature::Overlap) {
            for (kind, elements) in [(WRITABLE, &mut writers), (READABLE, &mut readers)] {
                let (name, first) = self.alias(kind, &buffer);
                elements.push(format!("{name}[# - {first}]"));
            }
        }
        self.outputs.push(Output { writers, readers, element, slot, share, owners });
    }
}
