//! Draws host code over whole arrays.
//!
//! An expression is drawn for the shape that is wanted, so shapes always match. Each is inside
//! `KEEP`, with which the reference stores every array and so fuses nothing.

use super::{Generator, Nature, PLACE};
use crate::case::{Parameter, REFERENCE_MACRO};
use crate::tree::Node;
use crate::types::{Scalar, Ty};

const MOST_ELEMENTS: usize = 20_000;
const INT: Scalar = Scalar::Int(32);

/// Associative, but for the rounding of floats. The last two do not commute.
const COMBINERS: &[&str] = &["x + y", "x + y", "x * y", "y != #(0) ? y : x", "x != #(0) ? x : y"];

const STANDALONE: &str = "[noinline] NDArray<T, R> turned<T : __BuiltinArithmeticType, let R : int>\
                          (NDArray<T, R> a, T step) {\nif (step == T(2)) return a;\nreturn reverse(a) + step;\n}";

/// What a cell of a table makes of row `i` of `a` and column `j` of `b`. Rows share reads of `b`.
const PAIRINGS: &[&str] = &[
    "return sum(a.row(i) * b.column(j));",
    "return max(a.row(i) - b.column(j)) + #(i);",
    "# total = #(j);\nfor (int k = 0; k < a.size(1); k++) total = total * #(3) + a[i, k] * b[k, j];\nreturn total;",
    "# best = #(0), last = #(i);\nfor (int k = 0; k < a.size(1); k++) {\nif (b[k, j] == #(1)) continue;\n\
     if (b[k, j] == #(2)) break;\nif (a[i, k] > last) best += b[k, j];\nlast = a[i, k];\n}\nreturn best - last;",
];

/// `shape` with another size at an axis.
fn resized(shape: &[usize], axis: usize, size: usize) -> Vec<usize> {
    [&shape[..axis], &[size], &shape[axis + 1..]].concat()
}

/// `shape` with one more axis.
fn widened(shape: &[usize], axis: usize, size: usize) -> Vec<usize> {
    [&shape[..axis], &[size], &shape[axis..]].concat()
}

fn fits(shape: &[usize]) -> bool {
    shape.len() <= 3 && shape.iter().product::<usize>() <= MOST_ELEMENTS
}

impl Generator {
    pub(super) fn array_program(&mut self) {
        let keep = format!(
            "#ifdef {REFERENCE_MACRO}\n#define KEEP stored\n#else\n#define KEEP\n#endif\n\
             import arrays;\n{PLACE}\n\
             Place place(uint x, uint y) {{\n\
             return {{ uint3(x, y, 0), uint3(x % 8, y % 4, 0), uint3(x / 8, y / 4, 0), x % 32, x + y, y }};\n}}"
        );
        self.items.extend([Node::text(keep), Node::text(STANDALONE)]);
        self.readable_parameters();
        let long = self.pick(&[0, 1, 31, 64, 100, 257, 300, 1000, 2049, 5000, 17_000]);
        self.sizes = vec![long, self.rng.usize(1..70), self.pick(&[1, 2, 3, 4, 8, 16, 17, 33])];
        for (number, size) in self.sizes.clone().into_iter().enumerate() {
            self.parameter("uniform int", Parameter::new(&format!("size{number}"), "set", size));
        }
        let mut lines = vec![Node::text("Place at = place(little, count);")];
        for _ in 0..self.rng.u8(..3) {
            lines.push(self.array_statement());
        }
        let mut outputs = Vec::new();
        for _ in 0..self.pick(&[1, 1, 2]) {
            let (name, scalar) = (self.name("output"), self.number());
            let (ty, value) = self.array_result(scalar);
            outputs.push(format!("out {ty} {name}"));
            lines.push(Node::new(format!("{name} = $;"), [value]));
            self.parameters.push(Parameter::output(&name, scalar));
        }
        let function = format!("export void compute({}) {{\n$}}", outputs.join(", "));
        self.items.push(Node::new(function, [Node::list(lines)]));
    }

    fn size(&mut self) -> usize {
        self.pick(&self.sizes.clone())
    }

    /// A size as a constant, or as a parameter.
    fn size_text(&mut self, size: usize) -> String {
        let known = self.sizes.iter().position(|&known| known == size);
        known.filter(|_| !self.one_in(4)).map_or(size.to_string(), |at| format!("size{at}"))
    }

    fn sizes_text(&mut self, shape: &[usize]) -> String {
        shape.iter().map(|&size| self.size_text(size)).collect::<Vec<_>>().join(", ")
    }

    /// The names, scalars and shapes of the arrays in scope.
    fn arrays(&self) -> Vec<(String, Scalar, Vec<usize>)> {
        let arrays = self.variables.iter().filter_map(|variable| match &variable.ty {
            Ty::Whole(scalar, shape) => Some((variable.name.clone(), *scalar, shape.clone())),
            _ => None,
        });
        arrays.collect()
    }

    /// Mostly that of an array that there is, so that arrays are used more than once.
    fn shape(&mut self) -> Vec<usize> {
        let shape = match self.rng.choice(self.arrays()) {
            Some((_, _, shape)) if !self.one_in(3) => shape,
            _ => (0..self.pick(&[1, 1, 2, 2, 3])).map(|_| self.size()).collect(),
        };
        if fits(&shape) { shape } else { self.shape() }
    }

    fn array_statement(&mut self) -> Node {
        let (name, scalar, shape) = (self.name("a"), self.number(), self.shape());
        if self.one_in(5) {
            let mut total = self.total_of(scalar, &shape, 1);
            if self.rng.bool() {
                // Reductions of one length share a loop.
                total = Node::new(
                    format!("{scalar}($ - $)"),
                    [total, self.total_of(scalar, &shape, 0)],
                );
            }
            self.declare(&name, &Ty::Scalar(scalar), Nature::Constant);
            return Node::new(format!("{scalar} {name} = $;"), [total]);
        }
        let (ty, first) = (Ty::Whole(scalar, shape.clone()), self.array(scalar, &shape, 1));
        self.declare(&name, &ty, Nature::Constant);
        let (template, operands) = match self.rng.u8(..8) {
            0 | 1 => (
                "for (uint t = 0; t < little; t++) # = $;".into(),
                vec![self.changed(&name, scalar, &shape)],
            ),
            2 => (
                "if ($) # = $;".into(),
                vec![self.value(&Ty::BOOL, 1), self.changed(&name, scalar, &shape)],
            ),
            3 => {
                let mut operands = self.subscripts(&shape, 0);
                operands.push(self.value(&Ty::Scalar(scalar), 1));
                (format!("#[{}] = $;", vec!["$"; shape.len()].join(", ")), operands)
            }
            4 => (
                "# = $ ? # : $;".into(),
                vec![self.value(&Ty::BOOL, 1), self.array(scalar, &shape, 0)],
            ),
            5 => (format!("# = turned(#, {scalar}(little));"), Vec::new()),
            _ => (String::new(), Vec::new()),
        };
        let change = Node::new(template.replace('#', &name), operands);
        Node::list(vec![Node::new(format!("{ty} {name} = $;"), [first]), change])
    }

    /// A new value for an array, which depends on its old one.
    fn changed(&mut self, name: &str, scalar: Scalar, shape: &[usize]) -> Node {
        let template = self.pick(&["KEEP(# + $)", "KEEP(reverse(#) - $)", "KEEP(max(#, $))"]);
        Node::new(template.replace('#', name), [self.array(scalar, shape, 1)])
    }

    fn array_result(&mut self, scalar: Scalar) -> (Ty, Node) {
        let shape = self.shape();
        let value = match self.rng.u8(..10) {
            0..2 => return (Ty::Scalar(scalar), self.total_of(scalar, &shape, 2)),
            2 => Node::new(
                "filter($, $)",
                [self.array(scalar, &shape, 1), self.mask(&shape[..1], 1)],
            ),
            _ => self.array(scalar, &shape, 2),
        };
        (Ty::Whole(scalar, shape), value)
    }

    /// A reduction of a whole array.
    fn total_of(&mut self, scalar: Scalar, shape: &[usize], depth: usize) -> Node {
        let combine = self.combiner(scalar);
        let reduce = format!("reduce($, {scalar}(1), {combine})");
        let forms = ["sum($)", "sum($)", "max($)", "min($)", "argmin($)", "product($)", &reduce];
        let template = format!("{scalar}({})", self.pick(&forms));
        Node::new(template, [self.array(scalar, shape, depth)]).of_type(&Ty::Scalar(scalar))
    }

    fn combiner(&mut self, scalar: Scalar) -> String {
        format!("(# x, # y) => #({})", self.pick(COMBINERS)).replace('#', &scalar.to_string())
    }

    fn mask(&mut self, shape: &[usize], depth: usize) -> Node {
        let scalar = self.number();
        let template = format!("($ {} {scalar}(2))", self.pick(&["<", ">=", "!="]));
        Node::new(template, [self.array(scalar, shape, depth)])
    }

    /// Indices that are mostly below `size`.
    fn indices(&mut self, count: usize, size: usize) -> Node {
        let template = match self.rng.bool() {
            true => format!("($ % {})", size + 1),
            false => format!("(($ + iota({count}) * 7) % {})", size + 1),
        };
        Node::new(template, [self.array(INT, &[count], 0)])
    }

    fn array(&mut self, scalar: Scalar, shape: &[usize], depth: usize) -> Node {
        let ty = Ty::Whole(scalar, shape.into());
        if depth == 0 {
            return self.array_leaf(scalar, shape).of_type(&ty);
        }
        loop {
            let drawn = match self.rng.u8(..10) {
                0..3 => Some(self.elementwise(scalar, shape, depth - 1)),
                3..5 => Some(self.with_lambda(scalar, shape, depth - 1)),
                5..8 => self.view(scalar, shape, depth - 1),
                _ => self.across_elements(scalar, shape, depth - 1),
            };
            if let Some(node) = drawn {
                return Node::new("KEEP($)", [node]).of_type(&ty);
            }
        }
    }

    /// An array that there is, or a new parameter.
    fn array_leaf(&mut self, scalar: Scalar, shape: &[usize]) -> Node {
        let mut arrays = self.arrays();
        arrays.retain(|(_, _, own)| own == shape);
        match self.rng.choice(arrays).filter(|_| !self.one_in(4)) {
            Some((name, own, _)) if own == scalar => Node::text(name),
            Some((name, ..)) => Node::text(format!("astype<{scalar}>({name})")),
            None => {
                let (name, ty) = (self.name("data"), Ty::Whole(scalar, shape.into()));
                let elements = self.elements(scalar, shape.iter().product());
                let parameter = Parameter::from_array(&name, scalar, shape, &elements);
                self.parameter(&format!("uniform {ty}"), parameter);
                self.declare(&name, &ty, Nature::Constant);
                Node::text(name)
            }
        }
    }

    /// Floats are mostly all modest, since one NaN or huge value would hide the rest in a sum.
    fn elements(&mut self, scalar: Scalar, count: usize) -> Vec<u8> {
        if !scalar.is_float() || self.one_in(4) {
            return Ty::Scalar(scalar).draw(count, &mut self.rng);
        }
        let modest = |_| scalar.float_bits(self.rng.f64() * 4.0 - 1.5).to_le_bytes();
        (0..count).map(modest).flat_map(|bytes| bytes.into_iter().take(scalar.size())).collect()
    }

    fn elementwise(&mut self, scalar: Scalar, shape: &[usize], depth: usize) -> Node {
        let first = self.array(scalar, shape, depth);
        let axis = self.rng.usize(..shape.len());
        let second = match self.rng.u8(..8) {
            0 => self.value(&Ty::Scalar(scalar), 0),
            1 => self.total_of(scalar, shape, 0),
            2 => self.array(scalar, &shape[axis..], depth),
            3 => self.array(scalar, &resized(shape, axis, 1), depth),
            _ => self.array(scalar, shape, depth),
        };
        match self.rng.u8(..8) {
            0 => Node::new("select($, $, $)", [self.mask(shape, 0), first, second]),
            _ => {
                let forms =
                    ["($ + $)", "($ - $)", "($ * $)", "($ / $)", "min($, $)", "(abs($) + $)"];
                Node::new(self.pick(&forms), [first, second])
            }
        }
    }

    /// A `map` or a `tabulate`, whose function may loop or reduce.
    fn with_lambda(&mut self, scalar: Scalar, shape: &[usize], depth: usize) -> Node {
        let (ty, from, number) = (Ty::Scalar(scalar), self.number(), self.name(""));
        let (head, source, names, seed) = if self.rng.bool() {
            let source = self.array(from, shape, depth);
            ("map($, ".into(), Some(source), vec![format!("x{number}")], from)
        } else {
            let names = (0..shape.len()).map(|axis| format!("i{number}n{axis}")).collect();
            (format!("tabulate({}, ", self.sizes_text(shape)), None, names, INT)
        };
        let (first, last) = (&names[0], &names[names.len() - 1]);
        let length = self.pick(&["3", "8", "little", "size2", "size1", "(at.me * 5) % 7"]);
        let body = self.pick(&[
            "return $;".to_string(),
            "return $;".to_string(),
            format!("{ty} total = {ty}(0);\nfor (int # = 0; # < int({length}); #++) total += $;\nreturn total;"),
            format!("return sum(tabulate({length}, (int #) => $));"),
            format!("return cumsum(tabulate({length}, (int #) => $))[at.me % 4];"),
            format!("{ty} few[5] = {{}};\nfor (int # = 0; # < int({length}); #++) few[(at.me + #) % 6] += $;\nreturn few[at.me % 5];"),
        ]);
        let (counter, parameters) = (format!("i{number}"), names.join(&format!(", {seed} ")));
        let value = self.within(
            |_| (),
            |this| {
                names
                    .iter()
                    .for_each(|name| this.declare(name, &Ty::Scalar(seed), Nature::Constant));
                if body.contains('#') {
                    this.declare(&counter, &Ty::INT, Nature::Constant);
                }
                let (value, read) = (this.value(&ty, 2), this.array_element(&ty, 0));
                Node::new(
                    format!("{ty}($ + $)"),
                    [value, read.unwrap_or(Node::text(format!("{ty}({last})")))],
                )
            },
        );
        let template = format!(
            "{head}({seed} {parameters}) => {{\nPlace at = place(uint({last}), uint({first}));\n{}\n}})",
            body.replace('#', &counter)
        );
        Node::new(template, source.into_iter().chain([value]))
    }

    fn subscripts(&mut self, shape: &[usize], depth: usize) -> Vec<Node> {
        let subscript = |&size: &usize| Node::new("int($)", [self.index(size.max(1), depth)]);
        shape.iter().map(subscript).collect()
    }

    /// An element of an array in scope, as a scalar of any type.
    pub(super) fn array_element(&mut self, ty: &Ty, depth: usize) -> Option<Node> {
        let (name, _, shape) = self.rng.choice(self.arrays()).filter(|_| !self.context.uniform)?;
        let (&Ty::Scalar(_), subscripts) = (ty, self.subscripts(&shape, depth)) else {
            return None;
        };
        Some(Node::commas(&format!("{ty}({name}["), subscripts, "])"))
    }

    fn view(&mut self, scalar: Scalar, shape: &[usize], depth: usize) -> Option<Node> {
        let (rank, axis, other) = (shape.len(), self.rng.usize(..shape.len()), self.size());
        let (size, mut more) = (shape[axis], None);
        let (template, source): (String, Vec<usize>) = match self.rng.u8(..9) {
            0 | 1 if rank > 1 => {
                let mut source = shape.to_vec();
                source.swap(axis, rank - 1);
                (format!("transpose($, {axis}, -1)"), source)
            }
            2 => (format!("reverse($, {axis})"), shape.into()),
            3 => {
                let (start, step) = (self.rng.usize(..3), self.pick(&[1, 1, 2, 3]));
                let end = start + size * step;
                let source = resized(shape, axis, end + self.rng.usize(..3));
                (format!("$.sliceAlong({axis}, {start}, {end}, {step})"), source)
            }
            4 if rank > 1 => {
                let source = shape.iter().rev().copied().collect();
                let source = if self.rng.bool() { source } else { vec![shape.iter().product()] };
                (format!("reshape($, {})", self.sizes_text(shape)), source)
            }
            5 => {
                let split = self.rng.usize(..=size);
                more = Some(self.array(scalar, &resized(shape, axis, size - split), depth));
                (format!("concat($, $, {axis})"), resized(shape, axis, split))
            }
            6 => {
                more = Some(self.indices(shape[0], other));
                ("gather($, $)".into(), resized(shape, 0, other))
            }
            7 => ("$.row(int(little))".into(), widened(shape, 0, other)),
            8 => ("$.column(1)".into(), widened(shape, rank, other)),
            _ => return None,
        };
        let source = fits(&source).then(|| self.array(scalar, &source, depth))?;
        Some(Node::new(template, [source].into_iter().chain(more)))
    }

    /// Declares a function of two matrices that has the shape of their product.
    fn pairing(&mut self, scalar: Scalar) -> String {
        let (name, cell) = (self.name("pairing"), self.pick(PAIRINGS));
        let function = format!(
            "NDArray<#, 2> {name}(NDArray<#, 2> a, NDArray<#, 2> b) {{\n\
             return tabulate(a.size(0), b.size(1), (int i, int j) => {{\n{cell}\n}});\n}}"
        );
        self.items.push(Node::text(function.replace('#', &scalar.to_string())));
        name
    }

    /// Reductions along an axis, products, scans, sorts and scatters.
    fn across_elements(&mut self, scalar: Scalar, shape: &[usize], depth: usize) -> Option<Node> {
        let (other, combine) = (self.size(), self.combiner(scalar));
        let axis = self.rng.usize(..shape.len());
        let (template, sources): (String, Vec<Vec<usize>>) = match (self.rng.u8(..12), shape) {
            (0..4, _) => {
                let axis = self.rng.usize(..=shape.len());
                let reduce = format!("reduce($, #, {scalar}(1), {combine})");
                let argmax = format!("astype<{scalar}>(argmax($, #))");
                let form =
                    self.pick(&["sum($, #)", "sum($, #)", "maxAlong($, #)", &argmax, &reduce]);
                (form.replace('#', &axis.to_string()), vec![widened(shape, axis, other)])
            }
            (5 | 6, &[rows]) => ("matmul($, $)".into(), vec![vec![rows, other], vec![other]]),
            (4..7, &[rows, columns]) if rows * columns * other < 10 * MOST_ELEMENTS => {
                let function = if self.one_in(3) { "matmul".into() } else { self.pairing(scalar) };
                (format!("{function}($, $)"), vec![vec![rows, other], vec![other, columns]])
            }
            (7, _) => (format!("cumsum($, {axis})"), vec![shape.into()]),
            (8, _) => (format!("scan($, {axis}, {scalar}(1), {combine})"), vec![shape.into()]),
            (4 | 9, _) => {
                let argsort = format!("astype<{scalar}>(argsort($))");
                let merged =
                    format!("sort($, ({scalar} x, {scalar} y) => int(x) / 2 > int(y) / 2)");
                (self.pick(&["sort($)", &argsort, &merged]).into(), vec![shape.into()])
            }
            (10, _) if fits(&resized(shape, 0, other)) => {
                let weights = self.array(scalar, &resized(shape, 0, other), depth);
                let template = format!("histogram({}, $, $)", self.size_text(shape[0]));
                return Some(Node::new(template, [self.indices(other, shape[0]), weights]));
            }
            (11, &[size]) => {
                let combined = format!("scatter($, $, $, {combine})");
                let template = self.pick(&["scatter($, $, $)", &combined]);
                let (into, values) =
                    (self.array(scalar, shape, 0), self.array(scalar, &[other], depth));
                return Some(Node::new(template, [into, self.indices(other, size), values]));
            }
            _ => return None,
        };
        let operands = |this: &mut Self| -> Vec<_> {
            sources.iter().map(|source| this.array(scalar, source, depth)).collect()
        };
        sources.iter().all(|source| fits(source)).then(|| Node::new(template, operands(self)))
    }
}
