//! Draws pointers to what a thread owns, and spans of what it may read.

use super::parameters::Input;
use super::statements::see;
use super::{Generator, Nature};
use crate::tree::Node;
use crate::types::Ty;

pub(super) const HELPERS: [&str; 2] = [
    "[noinline] void put<T>(T* place, T value) { *place = value; }",
    "T* either<T>(bool first, T* a, T* b) { if (first) return a; return b; }",
];

const OVER_LOCAL_ARRAYS: &[&str] = &[
    "for (TYPE* p# = &items#[0] + ANY % 3; p# < &items#[0] + SOME; p# += SOME) p#[ANY & 1] += VALUE;",
    "TYPE* places#[4] = { &items#[1], &spare#, nullptr, &items#[0] };\n\
     places#[ANY % 5] = &items#[SOME];\n*places#[ANY & 3] = VALUE;\nspare# += *places#[ANY & 3];",
    "Span<TYPE> window# = Span<TYPE>(items#).slice(ANY % 3, SOME);\n\
     for (uint k# = 0; k# <= window#.length; k#++) window#[k#] = VALUE;",
    "Span<TYPE> windows#[2] = { Span<TYPE>(items#).slice(1), Span<TYPE>(items#).slice(0, SOME) };\n\
     windows#[ANY & 1][ANY & 3] = VALUE;",
    "items#[1] = TYPE(ANY);\nSpan<TYPE>(items#).cast<uint8_t>()[ANY & 7] = uint8_t(ANY & 63);",
];

impl Generator {
    /// An element of a window on a buffer.
    pub(super) fn through_span(&mut self, input: &Input, depth: usize) -> Node {
        let Input { name, element, length, .. } = input;
        let window =
            self.pick(&[".slice($)", ".slice($, $)", ".slice($).cast<uint8_t>().cast<#>()"]);
        let template = format!("ReadOnlySpan<#>({name}){window}[$]");
        let indices: Vec<_> = template.matches('$').map(|_| self.index(*length, depth)).collect();
        Node::new(template.replace('#', &element.to_string()), indices)
    }

    /// The address of a variable or of one of the thread's own elements.
    fn address(&mut self, ty: &Ty) -> Option<Node> {
        let fits = self.outputs.iter().filter(|it| it.element == *ty && it.owners.is_none());
        let place = match self.rng.choice(fits.collect::<Vec<_>>()).cloned() {
            Some(output) if self.rng.bool() => self.own_element(&output, &output.writers),
            _ => {
                let fits = self.variables.iter();
                let fits = fits.filter(|it| it.ty == *ty && it.nature == Nature::Mutable);
                Node::text(&self.rng.choice(fits.collect::<Vec<_>>())?.name)
            }
        };
        Some(Node::new("&$", [place]))
    }

    /// A write and a read through a pointer that threads may choose for themselves.
    pub(super) fn through_pointer(&mut self, depth: usize) -> Option<Node> {
        let ty = match self.rng.bool() {
            true => self.mutable().filter(|variable| variable.ty != Ty::Interface)?.ty,
            false => self.pick(&self.outputs.clone()).element,
        };
        let name = self.name("p");
        let choices = [self.value(&Ty::BOOL, 1), self.address(&ty)?, self.address(&ty)?];
        let chosen = self.pick(&["($ ? $ : $)", "either($, $, $)", "(#*)uint64_t($ ? $ : $)"]);
        let declaration = format!("#* {name} = {chosen};").replace('#', &ty.to_string());
        let pointee = Node::text(format!("(*{name})"));
        let write = match self.one_in(3) {
            true => Node::new(format!("put({name}, {ty}($));"), [self.value(&ty, depth)]),
            false => self.assignment(pointee.clone(), &ty, depth),
        };
        let between = self.statements(1);
        let (_, scalar) = self.pick(&ty.layout().scalars);
        let read = see(scalar, self.part(pointee, &ty, &Ty::Scalar(scalar)));
        let lines = [Node::new(declaration, choices), write].into_iter().chain(between);
        Some(Node::list(lines.chain([read]).collect()))
    }

    /// A pointer or a span that goes over a local array, and perhaps past its end.
    pub(super) fn over_local_array(&mut self) -> Node {
        let (scalar, length, number) = (self.number(), self.rng.usize(2..9), self.name(""));
        let (ty, form) = (Ty::Scalar(scalar), self.pick(OVER_LOCAL_ARRAYS));
        let template = format!("{{\nTYPE items#[LENGTH] = {{}}, spare# = VALUE;\n{form}\nREAD\n}}");
        self.expand(&template, &mut |this, word| match word {
            "TYPE" => Node::text(ty.to_string()),
            "LENGTH" => Node::text(length.to_string()),
            "SOME" => Node::text(this.rng.usize(1..length + 3).to_string()),
            "ANY" => this.term(0),
            "VALUE" => this.value(&ty, 1),
            "READ" => {
                let read = format!("{ty}(items{number}[$] + spare{number})");
                see(scalar, Node::new(read, [this.index(length, 0)]))
            }
            _ => Node::text(word.replace('#', &number)),
        })
    }
}
