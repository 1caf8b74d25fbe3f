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

    /// A pointer that steps through a local array, and perhaps past its end.
    pub(super) fn pointer_walk(&mut self) -> Option<Node> {
        let (scalar, length) = (self.number(), self.rng.usize(2..9));
        let (ty, items, name) = (Ty::Scalar(scalar), self.name("items"), self.name("p"));
        let template = format!(
            "{{\n{ty} {items}[{length}] = {{}};\n\
             for ({ty}* {name} = &{items}[0] + $ % 3; {name} < &{items}[0] + {}; {name} += {}) \
             {name}[$ & 1] += $;\n$\n}}",
            self.rng.usize(1..length + 3),
            self.rng.usize(1..4),
        );
        let read = Node::new(format!("{items}[$]"), [self.index(length, 0)]);
        Some(Node::new(
            template,
            [self.term(0), self.term(0), self.value(&ty, 1), see(scalar, read)],
        ))
    }
}
