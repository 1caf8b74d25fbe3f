//! Draws the statements that have no blocks of their own.

use super::{Feature, Function, Generator, Nature, Variable};
use crate::tree::Node;
use crate::types::{Scalar, Ty};

/// What makes a value count. A NaN's payload may differ between devices, so it is left out.
pub(super) const OBSERVERS: [&str; 5] = [
    "static uint seen = 0;",
    "void see(uint x) { seen = (seen ^ (seen >> 15)) * 2654435761u + x; }",
    "void seeWide(uint64_t x) { see(uint(x)); see(uint(x >> 32)); }",
    "void seeFloat(float x) { see(x != x ? 1u : asuint(x)); }",
    "void seeDouble(double x) { seeWide(x != x ? 1ull : bit_cast<uint64_t>(x)); }",
];

impl Generator {
    pub(super) fn statements(&mut self, most: usize) -> Vec<Node> {
        let mut statements = Vec::new();
        while statements.len() < most && self.fuel > 0 {
            self.fuel -= 1;
            self.cost += self.context.trips;
            let statement = std::iter::repeat_with(|| self.statement()).flatten().next();
            statements.extend(statement);
        }
        statements
    }

    /// Statements that observe most of the variables from the `first` on.
    pub(super) fn observations(&mut self, first: usize) -> Vec<Node> {
        let variables = self.variables.clone();
        let observe = |variable: &Variable| {
            (variable.nature == Nature::Mutable && !self.one_in(8)).then(|| self.observe(variable))
        };
        variables[first..].iter().filter_map(observe).collect()
    }

    /// A few variables that differ in every thread, so that what is made of them is not dull.
    pub(super) fn seeds(&mut self) -> Vec<Node> {
        let count = if self.has(Feature::Brevity) { self.rng.u8(..2) } else { 3 };
        let seed = |_| {
            let (name, scalar) = (self.name("v"), self.scalar());
            let noise =
                format!("((at.me + 1) * {}u >> {})", self.rng.u32(..) | 1, self.pick(&[8, 20, 28]));
            let value = match scalar {
                Scalar::Bool => format!("{noise} % 3 == 0"),
                Scalar::Float(_) => format!("{scalar}(({noise} & 255) * 0.037 - 2)"),
                _ => format!("{scalar}({noise})"),
            };
            self.declare(&name, &Ty::Scalar(scalar), Nature::Mutable);
            Node::text(format!("{scalar} {name} = {value};"))
        };
        (0..count).map(seed).collect()
    }

    /// A call of each function that has had none.
    pub(super) fn uncalled(&mut self) -> Vec<Node> {
        let functions = self.functions.clone();
        let uncalled = functions.iter().filter(|function| !function.is_called);
        uncalled.filter_map(|function| self.call_statement(function, 1)).collect()
    }

    fn statement(&mut self) -> Option<Node> {
        let depth = self.rng.usize(if self.has(Feature::Depth) { 2..6 } else { 0..4 });
        if self.has(Feature::Tangles) && self.one_in(3) {
            return self.control();
        }
        match self.rng.u8(..33) {
            0..5 => Some(self.declaration(depth)),
            5..10 => {
                let variable = self.mutable()?;
                let assignment = self.assignment(Node::text(&variable.name), &variable.ty, depth);
                let observation = self.one_in(4).then(|| self.observe(&variable));
                Some(Node::list([assignment].into_iter().chain(observation).collect()))
            }
            10..12 => Some(self.store(depth)),
            12 => {
                let scalar = self.scalar();
                Some(see(scalar, self.value(&Ty::Scalar(scalar), depth)))
            }
            13..15 => {
                let function = self.rng.choice(&self.functions)?.clone();
                self.call_statement(&function, depth.min(2))
            }
            15..17 if self.has(Feature::Atomics) => Some(self.atomic(depth)),
            17..20 => self.group_statement(depth),
            20 if self.has(Feature::Print) && self.context.trips == 1 => {
                Some(self.fill("printf(\"%u\\n\", $);", &Ty::UINT, depth))
            }
            21..23 => Some(self.neighbours(depth)),
            23 if self.has(Feature::Pointers) => self.through_pointer(depth),
            24 if self.has(Feature::Pointers) => Some(self.over_local_array()),
            25 if self.one_in(4) => self.idiom(),
            25 if self.has(Feature::Reductions) => Some(self.reduction_in_thread()),
            25 if self.has(Feature::Atomics) => Some(Node::text("DeviceMemoryBarrier();")),
            26.. => self.control(),
            _ => None,
        }
    }

    fn reduction_in_thread(&mut self) -> Node {
        let form = self.pick(&["sum(#)", "max(#)", "argmin(#)", "sum(reverse(#) * iota(5)[1])"]);
        let array = "tabulate(n, (int k) => int(raw.Load(4 * (k + m))) ^ k)";
        let form = form.replace('#', array);
        self.fill(&format!("{{ uint n = $ % 40, m = $; see(uint({form})); }}"), &Ty::UINT, 1)
    }

    pub(super) fn mutable(&mut self) -> Option<Variable> {
        let mutable = self.variables.iter().filter(|variable| variable.nature == Nature::Mutable);
        self.rng.choice(mutable.collect::<Vec<_>>()).cloned()
    }

    fn declaration(&mut self, depth: usize) -> Node {
        let (name, ty) = (self.name("v"), self.any_type());
        let is_uniform = ty.scalar().is_some() && self.one_in(6);
        let value = match ty {
            _ if is_uniform => self.uniform_value(&ty, depth),
            Ty::Array(ref element, count)
                if let (Ty::Scalar(of), true) = (&**element, self.one_in(3)) =>
            {
                let literals = (0..count).map(|_| Node::text(of.literal(&mut self.rng)));
                Node::commas("{ ", literals.collect(), " }")
            }
            Ty::Array(_, ..20) if self.rng.bool() => {
                Node::commas("{ ", ty.members().iter().map(|ty| self.value(ty, 0)).collect(), " }")
            }
            Ty::UINT if self.rng.bool() => self.index(40, 1),
            _ => self.value(&ty, depth),
        };
        self.declare(&name, &ty, if is_uniform { Nature::Uniform } else { Nature::Mutable });
        if !is_uniform && ty != Ty::Interface && self.one_in(12) {
            return Node::text(format!("{ty} {name};"));
        }
        Node::new(format!("{ty} {name} = $;"), [value])
    }

    /// The type itself or, more often, that of some part of it.
    fn part_type(&mut self, ty: &Ty) -> Ty {
        let member = self.rng.choice(ty.members()).filter(|_| !self.one_in(4));
        member.map_or(ty.clone(), |member| self.part_type(&member))
    }

    /// An assignment to a place, or to a part of it.
    pub(super) fn assignment(&mut self, whole: Node, whole_ty: &Ty, depth: usize) -> Node {
        let ty = self.part_type(whole_ty);
        let place = self.part(whole, whole_ty, &ty);
        if let (Ty::Vector(scalar, 3..), true) = (&ty, self.one_in(3)) {
            let template = self.pick(&["$.zx = $;", "$.yz = $;"]);
            return Node::new(template, [place, self.value(&Ty::Vector(*scalar, 2), depth)]);
        }
        let operators: &[_] = match ty.scalar() {
            Some(Scalar::Bool) | None => &["="],
            Some(Scalar::Float(_)) => &["=", "=", "+=", "*=", "-="],
            Some(_) if self.one_in(8) => return Node::new(self.pick(&["$++;", "--$;"]), [place]),
            Some(_) => &["=", "=", "=", "+=", "+=", "-=", "*=", "^=", "|=", ">>="],
        };
        Node::new(format!("$ {} $;", self.pick(operators)), [place, self.value(&ty, depth)])
    }

    fn call_statement(&mut self, function: &Function, depth: usize) -> Option<Node> {
        if function.is_collective && !(self.context.together && self.tiles_are_private()) {
            return None;
        }
        let mut lines = Vec::new();
        for (_, ty) in function.params.iter().filter(|(direction, _)| !direction.is_empty()) {
            let name = self.name("v");
            lines.push(Node::new(format!("{ty} {name} = $;"), [self.value(ty, 0)]));
            self.declare(&name, ty, Nature::Mutable);
        }
        if let Some(call) = self.call(function, depth) {
            let name = self.name("v");
            lines.push(Node::new(format!("{} {name} = $;", function.result), [call]));
            self.declare(&name, &function.result, Nature::Mutable);
        }
        Some(Node::list(lines))
    }

    pub(super) fn observe(&mut self, Variable { name, ty, .. }: &Variable) -> Node {
        let scalars = ty.layout().scalars;
        if scalars.is_empty() {
            let template = self.pick(&[
                "see(#.step(at, 1u));",
                "see(#.step(at, uint(# is Step1)));",
                "if (let held = # as Step0) see(uint(held.state));",
            ]);
            return Node::text(template.replace('#', name));
        }
        let mut observe_one = |_| {
            let (_, scalar) = self.pick(&scalars);
            see(scalar, self.part(Node::text(name), ty, &Ty::Scalar(scalar)))
        };
        Node::list((0..scalars.len().min(3)).map(&mut observe_one).collect())
    }

    pub(super) fn leave_function(&mut self) -> Node {
        match self.context.result.clone() {
            Some(ty) => self.fill("return $;", &ty, 2),
            None => Node::text("result[at.me] = seen; return;"),
        }
    }
}

pub(super) fn see(scalar: Scalar, value: Node) -> Node {
    let template = match scalar {
        Scalar::Float(64) => "seeDouble($);",
        Scalar::Float(_) => "seeFloat($);",
        Scalar::Int(64) | Scalar::Uint(64) => "seeWide(uint64_t($));",
        Scalar::Uint(32) => "see($);",
        _ => "see(uint($));",
    };
    Node::new(template, [value])
}
