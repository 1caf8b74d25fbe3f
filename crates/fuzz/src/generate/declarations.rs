//! Draws the declarations of a program with a kernel: its types, its functions and the kernel.

use super::parameters::READABLE;
use super::{
    Context, Feature, Function, Generator, Kind, Leave, Nature, PLACE, pointers, statements,
};
use crate::tree::Node;
use crate::types::Ty;

impl Generator {
    pub(super) fn kernel_program(&mut self) {
        self.items.extend(self.has(Feature::Reductions).then(|| Node::text("import arrays;")));
        self.items.push(Node::text(PLACE));
        self.items.extend(statements::OBSERVERS.map(Node::text));
        for _ in 0..if self.has(Feature::Structs) { self.rng.u8(1..=3) } else { 0 } {
            self.structure();
        }
        self.readable_parameters();
        if self.has(Feature::LargeValues) {
            self.large_structure();
        }
        self.writable_parameters();
        self.textures();
        self.tiles();
        if self.has(Feature::Interfaces) {
            self.interface();
        }
        if self.has(Feature::Pointers) {
            self.items.extend(pointers::HELPERS.map(Node::text));
        }
        for _ in 0..if self.kind == Kind::Tangle { self.pick(&[0, 0, 1, 2]) } else { 0 } {
            let (name, ty) = (self.name("global"), self.data_type());
            self.items.push(Node::text(format!("static {ty} {name} = {};", ty.plain_value())));
            self.declare(&name, &ty, Nature::Mutable);
        }
        for _ in 0..if self.has(Feature::Calls) { self.rng.u8(1..=3) } else { 0 } {
            self.function();
        }
        self.kernel();
    }

    fn structure(&mut self) {
        let mut fields: Vec<_> = (0..self.rng.u8(1..=4)).map(|_| self.data_type()).collect();
        fields.retain(|field| field.layout().scalars.len() <= 12);
        fields.extend(fields.is_empty().then_some(Ty::INT));
        let ty = self.declare_structure(fields);
        self.structs.push(ty);
    }

    /// It is kept apart from the other structs, so that only one short buffer holds any.
    fn large_structure(&mut self) {
        let fields = vec![Ty::Array(Ty::Scalar(self.scalar()).into(), 67), self.data_type()];
        let ty = self.declare_structure(fields);
        let input = self.buffer(READABLE, "bulky", ty.clone(), 5);
        self.inputs.push(input);
        self.large = Some(ty);
    }

    fn declare_structure(&mut self, fields: Vec<Ty>) -> Ty {
        let declared: Vec<_> =
            fields.iter().enumerate().map(|(n, ty)| format!("{ty} f{n}")).collect();
        let ty = Ty::Struct(self.structs.len(), fields.into());
        self.items.push(Node::text(format!("struct {ty} {{ {}; }};", declared.join("; "))));
        ty
    }

    /// An interface with a few types, `pick` to make a value of one, and a generic function over them.
    fn interface(&mut self) {
        self.items.push(Node::text("interface IStep { [mutating] uint step(Place at, uint x); }"));
        self.features.retain(|&feature| feature != Feature::Interfaces);
        let mut cases = String::new();
        for number in 0..self.rng.u8(2..=3) {
            let (scalar, ty) = (self.scalar(), self.data_type());
            let variables = [("state", Ty::Scalar(scalar)), ("more", ty.clone()), ("x", Ty::UINT)];
            let body =
                self.body(&variables, Context::at_start(Some(Ty::UINT), Leave::Anyone, false), 3);
            let method = "[mutating] uint step(Place at, uint x) {\n$}";
            let text = format!(
                "struct Step{number} : IStep {{\n{scalar} state; {ty} more;\n{method}\n}};"
            );
            self.items.push(Node::new(text, [body]));
            let label = if number == 0 { "default".into() } else { format!("case {number}") };
            cases += &format!("{label}: return Step{number}({scalar}(x), {});\n", ty.plain_value());
        }
        self.features.push(Feature::Interfaces);
        let twice =
            "uint twice<T : IStep>(T s, Place at, uint x) { return s.step(at, s.step(at, x)); }";
        let pick = format!("IStep pick(uint kind, uint x) {{\nswitch (kind % 3) {{\n{cases}}}\n}}");
        self.items.extend([Node::text(twice), Node::text(pick)]);
    }

    fn body(&mut self, params: &[(&str, Ty)], start: Context, statements: usize) -> Node {
        (self.fuel, self.cost) = (statements, 0);
        self.within(
            |context| *context = start,
            |this| {
                params.iter().for_each(|(name, ty)| this.declare(name, ty, Nature::Mutable));
                let is_kernel = this.context.result.is_none();
                let mut statements = if is_kernel { this.opening() } else { Vec::new() };
                statements.extend(this.statements(usize::MAX));
                if is_kernel {
                    statements.extend(this.uncalled());
                }
                statements.extend(this.observations(0));
                statements.push(this.leave_function());
                Node::list(statements)
            },
        )
    }

    /// How a kernel starts: with a few variables, and the idiom or algorithm that it is about.
    fn opening(&mut self) -> Vec<Node> {
        let mut statements = Vec::new();
        if self.kind == Kind::Idiom && self.rng.bool() {
            statements.push(Node::text(self.pick(&[
                "if (at.me >= count) return;",
                "if (at.id.x >= width - little) return;",
                "if (at.id.x >= width || at.id.y > count) return;",
            ])));
        }
        statements.extend(self.seeds());
        let before = self.rng.usize(..=self.fuel / 2);
        statements.extend(self.statements(before));
        let rest = self.fuel;
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            statements.extend(match self.kind {
                Kind::Idiom => self.idiom(),
                Kind::Collective => self.collective(),
                Kind::Algebra => Some(self.much_algebra()),
                _ => None,
            });
        }
        self.fuel = rest;
        statements
    }

    fn function(&mut self) {
        let (name, result) = (self.name("function"), self.any_type());
        let mut params = Vec::new();
        for _ in 0..self.rng.u8(..=3) {
            let (direction, ty) = (self.pick(&["", "", "inout ", "out "]), self.any_type());
            params.push((if ty == Ty::Interface { "" } else { direction }, ty));
        }
        let named: Vec<_> = ["a", "b", "c"].into_iter().zip(&params).collect();
        let declared =
            named.iter().map(|(name, (direction, ty))| format!(", {direction}{ty} {name}"));
        let attribute = self.pick(&["", "[noinline] "]);
        let header =
            format!("{attribute}{result} {name}(Place at{})", declared.collect::<String>());
        let is_collective = self.has(Feature::Barriers) && self.one_in(3);
        let returns = if is_collective { Leave::WholeGroup } else { Leave::Anyone };
        let variables: Vec<_> = named.iter().map(|(name, (_, ty))| (*name, ty.clone())).collect();
        let statements = self.rng.usize(1..7);
        let start = Context::at_start(Some(result.clone()), returns, is_collective);
        let body = self.body(&variables, start, statements);
        self.items.push(Node::new(header + " {\n$}", [body]));
        self.functions.push(Function {
            name,
            params,
            result,
            is_collective,
            is_called: false,
            cost: self.cost,
        });
    }

    fn kernel(&mut self) {
        let [x, y, z] = self.group_size;
        let [columns, rows, _] = self.groups;
        let wave_size = match self.has(Feature::Waves) && self.has(Feature::WaveSizes) {
            true => format!("[WaveSize({})] ", 4 << self.rng.u8(..6)),
            false => String::new(),
        };
        let me = match [y * rows, z * self.groups[2]] {
            [1, 1] => "id.x".into(),
            [_, 1] => "id.y * width + id.x".into(),
            [height, _] => format!("(id.z * {height} + id.y) * width + id.x"),
        };
        let text = format!(
            "{wave_size}[numthreads({x}, {y}, {z})]\n\
             void main(uint3 id : SV_DispatchThreadID, uint3 local : SV_GroupThreadID, \
             uint3 group : SV_GroupID, uint index : SV_GroupIndex) {{\n\
             Place at = {{ id, local, group, index, {me}, \
             (group.z * {rows} + group.y) * {columns} + group.x }};\n$}}"
        );
        let statements = self.rng.usize(match self.kind {
            Kind::Tangle if self.has(Feature::Brevity) => 1..7,
            Kind::Tangle => 5..22,
            Kind::Algebra => 0..1,
            _ => 0..4,
        });
        let body = self.body(&[], Context::at_start(None, Leave::Anyone, true), statements);
        self.items.push(Node::new(text, [body]));
    }
}
