//! Draws an expression of a given type.

use super::{COST_LIMIT, Feature, Function, Generator, Nature};
use crate::tree::Node;
use crate::types::{Scalar, Ty};

/// Each `$` is an operand of the result's type.
const ON_BOOLS: &[&str] = &["!$", "($ == $)", "($ ^ $)", "($ & $)", "($ | $)"];
const ON_NUMBERS: &[&str] = &[
    "($ + $)",
    "($ + $)",
    "($ - $)",
    "($ * $)",
    "($ / $)",
    "($ * $ + $)",
    "(-$)",
    "min($, $)",
    "max($, $)",
    "clamp($, $, $)",
];
const ON_INTEGERS: &[&str] = &[
    "($ % $)",
    "($ & $)",
    "($ | $)",
    "($ ^ $)",
    "($ << $)",
    "($ >> $)",
    "(~$)",
    "abs($)",
    "countbits($)",
    "reversebits($)",
    "firstbithigh($)",
    "firstbitlow($)",
];
const ON_FLOATS: &[&str] = &[
    "abs($)",
    "sqrt($)",
    "rsqrt($)",
    "floor($)",
    "ceil($)",
    "trunc($)",
    "round($)",
    "frac($)",
    "saturate($)",
    "step($, $)",
    "lerp($, $, $)",
    "($ - $ * $)",
];
const MATH: &[&str] =
    &["exp($)", "log2($)", "sin($)", "cos($)", "tanh($)", "pow($, $)", "atan2($, $)", "($ % $)"];

impl Generator {
    pub(super) fn value(&mut self, ty: &Ty, depth: usize) -> Node {
        if self.one_in(12) && !self.context.uniform {
            return self.uniform_value(ty, depth);
        }
        loop {
            let drawn = if depth == 0 || self.one_in(8) {
                self.leaf(ty)
            } else {
                self.compound(ty, depth - 1)
            };
            if let Some(node) = drawn {
                return node.of_type(ty);
            }
        }
    }

    pub(super) fn uniform_value(&mut self, ty: &Ty, depth: usize) -> Node {
        self.within(|context| context.uniform = true, |this| this.value(ty, depth))
    }

    /// A template with a value of one type for each `$`.
    pub(super) fn fill(&mut self, template: &str, ty: &Ty, depth: usize) -> Node {
        let operands: Vec<_> = template.matches('$').map(|_| self.value(ty, depth)).collect();
        Node::new(template, operands)
    }

    fn leaf(&mut self, ty: &Ty) -> Option<Node> {
        match (self.rng.u8(..10), ty) {
            (0..5, _) => {
                let uniform = self.context.uniform;
                self.variable(ty, |nature| !uniform || nature == Nature::Uniform)
            }
            (5, _) => self.load(ty, 0),
            (6 | 7, Ty::Scalar(Scalar::Bool)) => Some(self.edge_test()),
            (6 | 7, Ty::Scalar(scalar)) => Some(Node::call(scalar, vec![self.coordinate()])),
            (8, Ty::Scalar(scalar)) => Some(Node::text(scalar.literal(&mut self.rng))),
            (8, _) => Some(self.construct(ty, 0)),
            _ => None,
        }
    }

    /// A variable of some nature, or a part of one.
    pub(super) fn variable(&mut self, ty: &Ty, wanted: impl Fn(Nature) -> bool) -> Option<Node> {
        let fits: Vec<_> =
            self.variables.iter().filter(|v| wanted(v.nature) && v.ty.holds(ty)).collect();
        let variable = self.rng.choice(fits)?.clone();
        Some(self.part(Node::text(variable.name), &variable.ty, ty))
    }

    /// Some part of a place that has the wanted type, which the place must hold.
    pub(super) fn part(&mut self, place: Node, ty: &Ty, wanted: &Ty) -> Node {
        if ty == wanted {
            return place;
        }
        let members = ty.members();
        let fits: Vec<_> = (0..members.len()).filter(|&n| members[n].holds(wanted)).collect();
        let n = self.pick(&fits);
        let member = match ty {
            Ty::Struct(..) => Node::new(format!("$.f{n}"), [place]),
            Ty::Array(..) if !self.one_in(3) => {
                Node::new("$[$]", [place, self.index(members.len(), 0)])
            }
            _ if self.one_in(6) => Node::new("$[$]", [place, self.index(members.len(), 0)]),
            Ty::Vector(..) => Node::new(format!("$.{}", &"xyzw"[n..=n]), [place]),
            _ => Node::new(format!("$[{n}]"), [place]),
        };
        self.part(member, &members[n], wanted)
    }

    fn construct(&mut self, ty: &Ty, depth: usize) -> Node {
        match ty {
            Ty::Interface => self.fill("pick($, $)", &Ty::UINT, depth),
            Ty::Array(..) => Node::text(ty.plain_value()),
            Ty::Vector(scalar, _) | Ty::Matrix(scalar, ..) if self.one_in(3) => {
                Node::call(ty, vec![self.value(&Ty::Scalar(*scalar), depth)])
            }
            _ => Node::call(ty, ty.members().iter().map(|ty| self.value(ty, depth / 2)).collect()),
        }
    }

    fn compound(&mut self, ty: &Ty, depth: usize) -> Option<Node> {
        let varies = !self.context.uniform;
        match (self.rng.u8(..20), ty.scalar()) {
            (0, _) if *ty != Ty::Interface => {
                let operands =
                    [self.value(&Ty::BOOL, depth), self.value(ty, depth), self.value(ty, depth)];
                Some(Node::new("($ ? $ : $)", operands))
            }
            (1 | 2, _) => self.load(ty, depth),
            (3, _) if varies => {
                let fits = self.functions.iter().filter(|f| f.result == *ty && !f.is_collective);
                let function = self.rng.choice(fits.collect::<Vec<_>>())?.clone();
                self.call(&function, depth)
            }
            (4 | 5, _) if varies && self.has(Feature::Waves) => self.wave_value(ty, depth),
            (6, _) if !matches!(ty, Ty::Scalar(_)) => Some(self.construct(ty, depth)),
            (6, _) if varies && *ty == Ty::UINT && self.has(Feature::Interfaces) => {
                let stepper = self.variable(&Ty::Interface, |nature| nature == Nature::Mutable)?;
                let template = self.pick(&["$.step(at, $)", "twice($, at, $)"]);
                Some(Node::new(template, [stepper, self.value(ty, depth)]))
            }
            (7 | 8, Some(_)) => {
                let from = ty.with(self.scalar());
                Some(Node::call(ty, vec![self.value(&from, depth)]))
            }
            (9 | 10, Some(scalar)) => self.across_components(ty, scalar, depth),
            (11..17, Some(Scalar::Bool)) => Some(self.comparison(ty, depth)),
            (11.., Some(scalar)) => Some(self.arithmetic(ty, scalar, depth)),
            _ => None,
        }
    }

    fn comparison(&mut self, ty: &Ty, depth: usize) -> Node {
        match self.scalar() {
            Scalar::Bool if *ty == Ty::BOOL => {
                let template = self.pick(&["($ && $)", "($ || $)"]);
                self.fill(template, ty, depth)
            }
            Scalar::Bool => self.arithmetic(ty, Scalar::Bool, depth),
            scalar => {
                let operator = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
                self.fill(&format!("($ {operator} $)"), &ty.with(scalar), depth)
            }
        }
    }

    fn arithmetic(&mut self, ty: &Ty, scalar: Scalar, depth: usize) -> Node {
        if scalar != Scalar::Bool && matches!(ty, Ty::Scalar(_)) && self.one_in(5) {
            return self.algebra(scalar, depth / 2);
        }
        let templates = match scalar {
            Scalar::Bool => ON_BOOLS,
            _ if self.rng.bool() => ON_NUMBERS,
            _ if scalar.is_integer() => ON_INTEGERS,
            _ if self.has(Feature::Math) && matches!(ty, Ty::Scalar(_)) && self.rng.bool() => MATH,
            _ => ON_FLOATS,
        };
        let mut template = self.pick(templates).to_string();
        if template.matches('$').count() == 2 && self.one_in(3) {
            // A constant operand is what strength reduction and most folding rules look for.
            let (head, tail) = template.rsplit_once('$').expect("it has two");
            template = format!("{head}{}{tail}", scalar.literal(&mut self.rng));
        }
        if scalar.size() < 4 || template.contains("bit") {
            template = format!("{ty}({template})");
        }
        self.fill(&template, ty, depth)
    }

    /// Swizzles, selects, products, and reductions of vectors.
    fn across_components(&mut self, ty: &Ty, scalar: Scalar, depth: usize) -> Option<Node> {
        let count = self.rng.usize(2..=4);
        let (vector, multiplies) =
            (Ty::Vector(scalar, count), scalar.is_float() && self.has(Feature::Matrices));
        let (template, operands): (String, _) = match (self.rng.u8(..3), ty) {
            (0, _) => {
                ("select($, $, $)".into(), vec![ty.with(Scalar::Bool), ty.clone(), ty.clone()])
            }
            (_, Ty::Scalar(_)) if !self.has(Feature::Vectors) => return None,
            (_, &Ty::BOOL) => (self.pick(&["any($)", "all($)"]).into(), vec![vector]),
            (_, Ty::Scalar(_)) => (format!("{ty}(dot($, $))"), vec![vector; 2]),
            (1, &Ty::Vector(_, rows)) if multiplies => {
                ("mul($, $)".into(), vec![Ty::Matrix(scalar, rows, count), vector])
            }
            (_, &Ty::Vector(_, length)) => {
                let letters: String =
                    (0..length).map(|_| self.pick(&['x', 'y', 'z', 'w'][..count])).collect();
                (format!("($).{letters}"), vec![vector])
            }
            (_, &Ty::Matrix(_, rows, columns)) => {
                ("transpose($)".into(), vec![Ty::Matrix(scalar, columns, rows)])
            }
            _ => return None,
        };
        Some(Node::new(template, operands.iter().map(|ty| self.value(ty, depth / 2))))
    }

    pub(super) fn call(&mut self, function: &Function, depth: usize) -> Option<Node> {
        let cost = function.cost * self.context.trips;
        if self.cost + cost > COST_LIMIT {
            return None;
        }
        let mut arguments = vec![Node::text("at")];
        for (direction, ty) in &function.params {
            arguments.push(match *direction {
                "" => self.value(ty, depth),
                _ => self.variable(ty, |nature| nature == Nature::Mutable)?,
            });
        }
        self.cost += cost;
        self.functions.iter_mut().for_each(|other| other.is_called |= other.name == function.name);
        Some(Node::call(&function.name, arguments))
    }
}
