//! Draws a Diderot program: fields over small images, and strands that probe them and one another.
//!
//! In a template, `#` and a letter stand for a value of a type in [`TYPES`], `#n` for the
//! dimension of space, and `#{` for a block. A strand lives a few steps and has few children.

use super::{Feature, Generator};
use crate::case::Parameter;
use crate::tree::Node;
use crate::types::Scalar;

struct Type {
    letter: char,
    name: &'static str,
    plainest: &'static str,
    /// With no holes. An empty list leaves only variables and the plainest.
    leaves: &'static [&'static str],
    forms: &'static [&'static str],
}

#[rustfmt::skip]
const TYPES: &[Type] = &[
    Type { letter: 'B', name: "bool", plainest: "true", leaves: &["false"], forms: &[
        "(#R < #R)", "(#R >= #R)", "(#I == #I)", "(#I % 3 != 0)", "(#I < #I)", "(#B && #B)",
        "(#B || #B)", "(!#B)", "inside(#V, F)", "inside(#V, G)", "exists { x > #R | x in #S }",
    ] },
    Type { letter: 'I', name: "int", plainest: "1", leaves: &["0", "2", "7", "(-3)", "little"], forms: &[
        "(#I + #I)", "(#I - #I)", "(#I * #I)", "(#I / #I)", "(#I % 5)", "min(#I, #I)", "max(#I, #I)",
        "int(#R)", "length(#S)", "length(#P)", "(#I if #B else #I)", "sum { k*#I | k in 0..#I % 4 }",
    ] },
    Type { letter: 'R', name: "real", plainest: "1.0", leaves: &["0.0", "0.3", "(-2.5)", "π"], forms: &[
        "(#R + #R)", "(#R - #R)", "(#R * #R)", "(#R / (1 + |#R|))", "(#R * #R + #R)", "(0.5 * #I)",
        "(#R)^2", "sqrt(|#R|)", "sin(#R)", "exp(-|#R|)", "atan2(#R, #R)", "floor(#R)", "round(#R)",
        "fmod(#R, 1.5)", "min(#R, #R)", "clamp(-1.0, 2.0, #R)", "lerp(#R, #R, #R)", "(#R if #B else #R)",
        "(#V • #V)", "(|#V|)", "(#V)[1]", "dist(#V, #V)", "trace(#M)", "det(#M)", "(#M : #M)", "(#M)[0,1]",
        "evals(symmetric(#M))[(little + #I) % 2]", "(#S)[#I]", "(#T)[(little + #I) % 3]", "sum { x*#R | x in #S }",
        "max { x | x in #S @ 0.0 }", "mean { |x| | x in #P @ #V }",
        "F(#V)", "F(#V)", "(∇•G)(#V)", "curve(#R)", "∇curve(#R)", "helper(#R, #V)",
    ] },
    Type { letter: 'V', name: "vec#n", plainest: "ones", leaves: &["zeros[#n]"], forms: &[
        "(#V + #V)", "(#V - #V)", "(#R * #V)", "(#V / 3)", "vector(#R, #R)", "vector(#R, #R)",
        "modulate(#V, #V)", "normalize(#V + ones)", "lerp(#V, #V, #R)", "(#V if #B else #V)", "(#M • #V)",
        "(#M)[:,0]", "evecs(symmetric(#M))[0]", "(#P)[#I % 3]", "∇F(#V)", "G(#V)",
    ] },
    Type { letter: 'M', name: "tensor[#n,#n]", plainest: "identity[#n]", leaves: &[], forms: &[
        "(#M + #M)", "(#M • #M)", "(#R * #M)", "(#V ⊗ #V)", "transpose(#M)", "inv(#M + 3*identity[#n])",
        "(#M if #B else #M)", "∇⊗∇F(#V)", "∇⊗G(#V)",
    ] },
    Type { letter: 'T', name: "real[3]", plainest: "triple", leaves: &[], forms: &[
        "{#R, #R, #R}", "(#T if #B else #T)",
    ] },
    Type { letter: 'S', name: "real[]", plainest: "samples", leaves: &[], forms: &[
        "(#S @ #R)", "(#R @ #S)", "few(#S @ #S)", "{ x + #R | x in #S }", "{ |x| | x in #P }",
        "{ #R * k | k in 0..#I % 5 }", "(#S if #B else #S)",
    ] },
    Type { letter: 'P', name: "vec#n[]", plainest: "corners", leaves: &[], forms: &[
        "(#P @ #V)", "{ x*#V | x in #S }", "(#P if #B else #P)",
    ] },
];

const SMOOTH_KERNELS: &[&str] = &["c2tent", "c2tent", "c2ctmr", "bspln3", "bspln3"];
const WIDE_KERNELS: &[&str] = &["bspln5", "c4hexic"];

/// Of a scalar field `f` and a vector field `g`.
const SCALAR_FIELDS: &[&str] =
    &["f", "f", "2*f - 1", "f*f", "sin(f)", "f / (2 + f*f)", "g[0] + f", "g • ones", "f ∘ g"];
const VECTOR_FIELDS: &[&str] = &["g", "g", "f*g", "g + ones", "identity[#n] • g - 3*g", "∇f"];

const STATEMENTS: &[&str] = &[
    "if (#B) #{",
    "if (#B) #{ else #{",
    "foreach (int j#u in 0..#I % 4) {\nr += j#u;\n#{\n}",
    "foreach (real x#u in #S) {\nr = 0.5*r + x#u;\n#{\n}",
];

const IN_UPDATE: &[&str] = &[
    "if (#B && #B) continue;",
    "if (#B && age > 1) stabilize;",
    "if (#B && id % 16 == 1) print(id, \" \", #R, \" \", #V, \" \", #S, \"\\n\");",
    "pos += 0.2*normalize(#V + ones);",
];

/// In their blocks, `#o` is a neighbour.
const QUERIES: &[&str] = &[
    "foreach (S #o in sphere(#d)) {\nv += pos - #o.pos;\nr += #o.r / 8;\ni += 1;\n}",
    "foreach (S #o in sphere(pos + #V / 9, #d)) {\ni = 3*i + #o.i;\n#{\n}",
    "foreach (S #o in sphere(#d)) {\nif (length(s) < 6) s = s @ (#o.r + length(#o.s));\n}",
    "r = sum { #o.v • #V | #o in sphere(#d) };",
    "i += max { #o.age | #o in sphere(#d) } % 9;",
];

const IN_COLLECTION: &[&str] =
    &["if (#B && age > 1) die;", "if (#B && age > 1 && id % 3 == 0) die;"];
const BIRTH: &str = "if (#B && id < 2000 && age < 3) new S(id + 1000, pos + #V / 9);";

const REDUCTIONS: &[&str] = &[
    "level = mean { q.r | q in S.#s } if numActive() > 0 else 1.0;",
    "level += sum { q.v • q.pos | q in S.#s } / 100;",
    "level = max { |q.m| | q in S.#s } - variance { q.r | q in S.all };",
    "tally += sum { length(q.s) | q in S.#s } + min { q.i | q in S.#s };",
    "if (exists { q.r > #R | q in S.#s }) tally += numStable();",
    "if (all { q.age > 2 | q in S.#s } && #B) stabilize;",
    "print(tally, \" \", level, \" \", numStrands(), \"\\n\");",
];

const STATE: [(&str, char); 7] =
    [("i", 'I'), ("r", 'R'), ("v", 'V'), ("m", 'M'), ("t", 'T'), ("s", 'S'), ("p", 'P')];

/// Each probe is hundreds of operations, so a program has only so many.
const PROBES: usize = 4;

fn type_of(letter: char) -> &'static Type {
    TYPES.iter().find(|ty| ty.letter == letter).expect("a template names a type")
}

fn is_probe(form: &str) -> bool {
    ["F(", "G(", "G)(", "curve("].iter().any(|name| form.contains(name))
}

struct Writer<'a> {
    generator: &'a mut Generator,
    dimension: usize,
    /// What can be read, and whether it can be assigned.
    variables: Vec<(String, char, bool)>,
    /// The statements that can stand here, beside those that always can.
    special: Vec<&'static str>,
    probes: usize,
    has_helper: bool,
}

impl Generator {
    pub(super) fn diderot_program(&mut self) {
        let dimension = self.pick(&[2, 2, 3]);
        let (variables, special) = (Vec::new(), Vec::new());
        let mut writer =
            Writer { generator: self, dimension, variables, special, probes: 1, has_helper: false };
        writer.globals();
        writer.strands();
    }
}

impl Writer<'_> {
    fn item(&mut self, template: &str) {
        let node = self.expand(template, 2);
        self.generator.items.push(node);
    }

    fn real(&self) -> Scalar {
        Scalar::Float(if self.generator.has(Feature::Doubles) { 64 } else { 32 })
    }

    /// Declares an input, and gives it with some border.
    fn image(&mut self, name: &str, axes: usize, components: Option<usize>) -> String {
        let rng = &mut self.generator.rng;
        let shape = Vec::from_iter((0..axes).map(|_| rng.usize(1..12)).chain(components));
        let samples =
            (0..shape.iter().product()).flat_map(|_| (rng.f32() * 4.0 - 1.0).to_le_bytes());
        let mut parameter =
            Parameter::from_array(name, Scalar::Float(32), &shape, &Vec::from_iter(samples));
        if axes > 1 && rng.bool() {
            let entry = |at| f32::from(at % (axes + 1) == 0) * 0.8 + f32::from(rng.i8(-2..3)) / 8.0;
            let directions = Vec::from_iter((0..axes * axes).map(entry));
            parameter
                .options
                .push(format!("--set={name}.directions={directions:?}").replace(' ', ""));
            parameter
                .options
                .push(format!("--set={name}.origin={:?}", vec![-1.5; axes]).replace(' ', ""));
        }
        self.generator.parameters.push(parameter);
        let (shape, outside) = components.map_or(("", "0.5"), |_| ("#n", "ones"));
        self.item(&format!("input image({axes})[{shape}] {name};"));
        let border = format!("border(@, {outside})");
        self.generator.pick(&["@", "clamp(@)", "mirror(@)", "wrap(@)", &border]).replace('@', name)
    }

    fn kernel(&mut self) -> &'static str {
        let is_wide = self.dimension == 2 && self.generator.one_in(5);
        self.generator.pick(if is_wide { WIDE_KERNELS } else { SMOOTH_KERNELS })
    }

    fn globals(&mut self) {
        let (dimension, little) = (self.dimension, self.generator.rng.u8(..6));
        self.generator.parameters.push(Parameter::new("little", "set", little));
        self.item("#version 2.0\ninput int little;");
        let images =
            [("grey", dimension, None), ("flow", dimension, Some(dimension)), ("line", 1, None)];
        let [grey, flow, line] = images.map(|(name, axes, components)| {
            format!("{} ⊛ {}", self.kernel(), self.image(name, axes, components))
        });
        let (ones, vector) = if dimension == 2 { ("", "") } else { (", 1", ", a - b") };
        self.item(&format!(
            "vec#n ones = [1, 1{ones}];\nreal[3] triple = {{1.0, 2.0, 3.0}};\n\
             real[] samples = {{0.5, 4.0}};\nvec#n[] corners = {{ones, -ones}};\n\
             function vec#n vector (real a, real b) = [a, b{vector}];\n\
             function tensor[#n,#n] symmetric (tensor[#n,#n] a) = a + transpose(a);\n\
             function real[] few (real[] a) = a if length(a) < 12 else samples;\n\
             field#2(#n)[] f = {grey};\nfield#2(#n)[#n] g = {flow};\nfield#2(1)[] curve = {line};"
        ));
        let (scalar, vector) =
            (self.generator.pick(SCALAR_FIELDS), self.generator.pick(VECTOR_FIELDS));
        self.item(&format!("field#2(#n)[] F = {scalar};\nfield#1(#n)[#n] G = {vector};"));
        self.variables = vec![("a".into(), 'R', false), ("b".into(), 'V', false)];
        self.item("function real helper (real a, vec#n b) {\nif (#B) return #R;\nreturn #R;\n}");
        self.item("real level = 1;\nint tally = 0;");
        self.variables = vec![("level".into(), 'R', false), ("tally".into(), 'I', false)];
        self.has_helper = true;
    }

    fn strands(&mut self) {
        let is_collection = self.generator.rng.bool();
        let globals = self.variables.clone();
        self.variables.extend([("id".into(), 'I', false), ("pos".into(), 'V', false)]);
        let mut parts = vec![Node::text("int age = 0;")];
        for (name, letter) in STATE {
            let output = if "IRVM".contains(letter) { "output " } else { "" };
            parts.push(
                self.expand(&format!("{output}{} {name} = #{letter};", type_of(letter).name), 1),
            );
            self.variables.push((name.into(), letter, true));
            let scalar = if letter == 'I' { Scalar::Int(32) } else { self.real() };
            self.generator
                .parameters
                .extend((!output.is_empty()).then(|| Parameter::output(name, scalar)));
        }
        self.variables.push(("age".into(), 'I', false));
        if self.generator.one_in(3) {
            parts.push(self.method("start", "", 2));
        }
        self.probes = PROBES;
        self.special = IN_UPDATE.into();
        self.special.extend(if self.generator.rng.bool() { QUERIES } else { &[] });
        self.special.extend(if is_collection { IN_COLLECTION } else { &[] });
        let birth = if is_collection && !self.generator.one_in(4) { BIRTH } else { "" };
        let opening = format!("age += 1;\nif (age > 2 + id % 3) stabilize;\n{birth}");
        let statements = self.generator.rng.usize(2..10);
        parts.push(self.method("update", &opening, statements));
        self.special.clear();
        let summary =
            "r += sum { x | x in s } + t[0] - t[2];\nforeach (vec#n x in p) {\nv = v/2 + x;\n}";
        parts.push(self.method("stabilize", summary, 1));
        let head =
            format!("strand S (int id, vec{0} first) {{\nvec{0} pos = first;\n$}}", self.dimension);
        self.generator.items.push(Node::new(head, [Node::list(parts)]));

        self.variables = globals;
        if self.generator.rng.bool() {
            let steps = Vec::from_iter((0..3).map(|_| self.generator.pick(REDUCTIONS)));
            let steps = steps.into_iter().map(|step| self.expand(step, 1)).collect();
            self.generator.items.push(Node::new("update {\n$}", [Node::list(steps)]));
        }
        let (rows, columns) =
            (self.generator.rng.u8(..6), self.generator.pick(&[0, 2, 15, 16, 36]));
        self.item(&format!(
            "create_{} {{ S(y*37 + x, vector(0.31*x - 1, 0.9*y + sin(x))) | y in 0..{rows}, x in 0..{columns} }}",
            if is_collection { "collection" } else { "array" }
        ));
    }

    fn method(&mut self, name: &str, opening: &str, statements: usize) -> Node {
        self.generator.fuel = statements;
        let parts = [self.expand(opening, 1), self.block(usize::MAX)];
        Node::new(format!("{name} {{\n$\n$}}"), parts)
    }

    fn block(&mut self, most: usize) -> Node {
        let (known, mut statements) = (self.variables.len(), Vec::new());
        while statements.len() < most && self.generator.fuel > 0 {
            self.generator.fuel -= 1;
            statements.push(self.statement());
        }
        self.variables.truncate(known);
        Node::list(statements)
    }

    fn statement(&mut self) -> Node {
        let assignable = Vec::from_iter(self.variables.iter().filter(|it| it.2).cloned());
        let (name, letter, _) = self.generator.pick(&assignable);
        let template = match self.generator.rng.u8(..10) {
            0..3 if !self.special.is_empty() => self.generator.pick(&self.special).into(),
            3 | 4 => self.generator.pick(STATEMENTS).into(),
            5 => {
                let name = self.generator.name("local");
                let node = self.expand(&format!("{} {name} = #{letter};", type_of(letter).name), 2);
                self.variables.push((name, letter, true));
                return node;
            }
            // Sequences must not double on every trip of a loop.
            _ if "SP".contains(letter) => {
                format!(
                    "{name} = #{letter};\nif (length({name}) > 9) {name} = {};",
                    type_of(letter).plainest
                )
            }
            6 | 7 if letter != 'T' => format!("{name} += #{letter};"),
            _ => format!("{name} = #{letter};"),
        };
        // A query within a loop would take the square of its time.
        let special = self.special.clone();
        if template.starts_with("foreach") {
            self.special.retain(|form| !form.contains("sphere"));
        }
        let depth = self.generator.pick(&[1, 2, 2, 3]);
        let node = self.expand(&template, depth);
        self.special = special;
        node
    }

    fn value(&mut self, ty: &Type, depth: usize) -> Node {
        let form = self.generator.pick(ty.forms);
        let is_allowed =
            (self.probes > 0 || !is_probe(form)) && (self.has_helper || !form.contains("helper"));
        let own = self.variables.iter().filter(|it| it.1 == ty.letter).map(|it| it.0.clone());
        let template = match self.generator.rng.choice(Vec::from_iter(own)) {
            _ if depth > 0 && is_allowed && !self.generator.one_in(6) => {
                self.probes -= usize::from(is_probe(form));
                form.into()
            }
            Some(variable) if !self.generator.one_in(5) => variable,
            _ => self.generator.pick(&[ty.leaves, &[ty.plainest]].concat()).into(),
        };
        self.expand(&template, depth.saturating_sub(1)).like(self.expand(ty.plainest, 0).flat())
    }

    fn expand(&mut self, template: &str, depth: usize) -> Node {
        let (number, mut pieces) = (self.generator.name(""), template.split('#'));
        let (mut text, mut children) = (pieces.next().unwrap_or_default().to_string(), Vec::new());
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &match hole {
                "n" => self.dimension.to_string(),
                "u" => number.clone(),
                "o" => format!("other{number}"),
                "d" => self.generator.pick(&["0.7", "1.5", "0.1*little", "0.3 + 0.2*age"]).into(),
                "s" => self.generator.pick(&["all", "active", "stable"]).into(),
                "{" => {
                    children.push(self.block(2));
                    "{\n$}".into()
                }
                _ => match TYPES.iter().find(|ty| hole.starts_with(ty.letter)) {
                    Some(ty) => {
                        children.push(self.value(ty, depth));
                        "$".into()
                    }
                    None => format!("#{hole}"),
                },
            };
            text += rest;
        }
        Node::new(text, children)
    }
}
