//! Draws a program: its types, its functions and its kernel.
//!
//! Whatever a thread computes, it hashes into `seen`, which it writes out as it returns. The language
//! leaves nothing undefined, so the only care taken is over races, barriers and the ends of loops.

mod control;
mod expressions;
mod groups;
mod indices;
mod memory;
mod statements;

use std::rc::Rc;

use clap::ValueEnum;
use fastrand::Rng;

use crate::case::{Buffer, Case};
use crate::tree::Node;
use crate::types::{Scalar, Ty};
use groups::Tile;
use memory::{Input, Output};

/// Each program has about half of these, so that none drowns out the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Feature {
    Floats,
    Halves,
    Doubles,
    /// 8 and 16-bit integers.
    Narrow,
    /// 64-bit integers.
    Wide,
    Vectors,
    Matrices,
    Structs,
    Arrays,
    /// `exp`, `sin` and the like.
    Math,
    Calls,
    /// Interface values and generic functions.
    Interfaces,
    Barriers,
    Atomics,
    Waves,
    /// `[WaveSize]`
    WaveSizes,
    Print,
    /// A short kernel, as some of the CPU's passes need.
    Brevity,
    /// More branches, loops and exits.
    Tangles,
    /// Deeper expressions.
    Depth,
}

const GROUP_SIZES: [[usize; 3]; 20] = [
    [1, 1, 1],
    [3, 1, 1],
    [8, 1, 1],
    [17, 1, 1],
    [32, 1, 1],
    [33, 1, 1],
    [64, 1, 1],
    [64, 1, 1],
    [100, 1, 1],
    [256, 1, 1],
    [1, 24, 1],
    [2, 2, 1],
    [5, 7, 1],
    [8, 8, 1],
    [16, 16, 1],
    [32, 3, 1],
    [4, 4, 4],
    [3, 2, 5],
    [16, 2, 2],
    [8, 16, 8],
];

/// Where a thread is. `me` and `ours` number the threads and the groups of the launch.
const PLACE: &str =
    "struct Place { uint3 id; uint3 local; uint3 group; uint index; uint me; uint ours; };";

/// The most statements that a thread should run, about.
const COST_LIMIT: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Nature {
    Mutable,
    Constant,
    /// Constant, and the same for all of a group's threads.
    Uniform,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Ty,
    nature: Nature,
}

#[derive(Clone)]
struct Function {
    name: String,
    /// Each with its `out` or `inout`, if any.
    params: Vec<(&'static str, Ty)>,
    result: Ty,
    /// It may hold barriers, so a whole group must call it.
    is_collective: bool,
    is_called: bool,
    cost: usize,
}

/// Who may take an exit.
#[derive(Clone, Copy, PartialEq)]
enum Leave {
    Nobody,
    /// A barrier lies ahead.
    WholeGroup,
    Anyone,
}

/// What holds at a point in a function.
#[derive(Clone)]
struct Context {
    /// All the group's threads that have not returned get here together.
    together: bool,
    /// A function that any thread may call at any time cannot know how the tiles are being used.
    knows_tiles: bool,
    /// Only values that are the same for the whole group are wanted.
    uniform: bool,
    breaks: Leave,
    continues: Leave,
    returns: Leave,
    /// None in the kernel.
    result: Option<Ty>,
    /// The most times that a call of the function gets here.
    trips: usize,
    depth: usize,
}

impl Context {
    fn at_start(result: Option<Ty>, returns: Leave, together: bool) -> Context {
        let (breaks, continues) = (Leave::Nobody, Leave::Nobody);
        Context {
            together,
            knows_tiles: together,
            uniform: false,
            breaks,
            continues,
            returns,
            result,
            trips: 1,
            depth: 0,
        }
    }
}

struct Generator {
    rng: Rng,
    features: Vec<Feature>,
    group_size: [usize; 3],
    groups: [usize; 3],
    items: Vec<Node>,
    buffers: Vec<Buffer>,
    uniforms: Vec<(String, u32)>,
    structs: Vec<Ty>,
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    /// Buffers that all threads update, each with one atomic operation.
    totals: Vec<(Input, &'static str)>,
    tiles: Vec<Tile>,
    functions: Vec<Function>,
    variables: Vec<Variable>,
    context: Context,
    names: usize,
    /// How many more statements the function should get.
    fuel: usize,
    cost: usize,
}

/// The case that a seed stands for.
pub fn generate(seed: u64, without: &[Feature]) -> Case {
    let mut rng = Rng::with_seed(seed);
    let drawn = Feature::value_variants().iter().filter(|&&feature| match feature {
        Feature::Print => rng.u8(..10) == 0,
        Feature::Halves | Feature::Doubles | Feature::Interfaces => rng.u8(..4) == 0,
        Feature::Brevity => rng.u8(..3) == 0,
        _ => rng.bool(),
    });
    let features = drawn.copied().filter(|feature| !without.contains(feature)).collect();
    let group_size = GROUP_SIZES[rng.usize(..GROUP_SIZES.len())];
    let mut groups = [
        rng.usize(1..=9) * if group_size[0] < 9 { 5 } else { 1 },
        rng.usize(1..=3),
        rng.usize(1..=2),
    ];
    for axis in [2, 1, 0] {
        let threads: usize = groups.iter().chain(&group_size).product();
        if threads > 4000 || (axis > 0 && group_size[axis] == 1 && rng.u8(..4) > 0) {
            groups[axis] = if axis == 0 { 2 } else { 1 };
        }
    }
    let cpu = rng.choice([None, Some("x86-64-v2"), Some("x86-64-v3"), Some("x86-64-v4")]).flatten();
    let (gang, workers) = (rng.bool().then_some(1 << rng.u32(..8)), rng.u32(1..=4));
    let mut generator = Generator {
        rng,
        features,
        group_size,
        groups,
        items: vec![Node::text(PLACE)],
        buffers: Vec::new(),
        uniforms: Vec::new(),
        structs: Vec::new(),
        inputs: Vec::new(),
        outputs: Vec::new(),
        totals: Vec::new(),
        tiles: Vec::new(),
        functions: Vec::new(),
        variables: Vec::new(),
        context: Context::at_start(None, Leave::Anyone, false),
        names: 0,
        fuel: 0,
        cost: 0,
    };
    generator.program();
    let Generator { items, buffers, uniforms, .. } = generator;
    Case { program: Node::list(items), buffers, uniforms, groups, cpu, gang, workers }
}

impl Generator {
    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn declare(&mut self, name: &str, ty: &Ty, nature: Nature) {
        self.variables.push(Variable { name: name.into(), ty: ty.clone(), nature });
    }

    /// Generates something in a changed context, and forgets the variables that it declares.
    fn within<T>(
        &mut self,
        change: impl FnOnce(&mut Context),
        make: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (context, variables) = (self.context.clone(), self.variables.len());
        change(&mut self.context);
        let made = make(self);
        self.context = context;
        self.variables.truncate(variables);
        made
    }

    fn scalar(&mut self) -> Scalar {
        use Scalar::{Bool, Float, Int, Uint};
        let mut choices = vec![Bool, Int(32), Int(32), Uint(32), Uint(32)];
        let optional: [(Feature, &[Scalar]); 5] = [
            (Feature::Floats, &[Float(32); 4]),
            (Feature::Halves, &[Float(16); 2]),
            (Feature::Doubles, &[Float(64); 2]),
            (Feature::Narrow, &[Int(8), Uint(8), Int(16), Uint(16)]),
            (Feature::Wide, &[Int(64), Uint(64)]),
        ];
        choices.extend(
            optional.iter().filter(|(feature, _)| self.has(*feature)).flat_map(|pair| pair.1),
        );
        self.pick(&choices)
    }

    /// Any type that can be in a buffer.
    fn data_type(&mut self) -> Ty {
        let (scalar, rows, columns) = (self.scalar(), self.rng.usize(2..=4), self.rng.usize(2..=4));
        match self.rng.u8(..16) {
            0..3 if self.has(Feature::Vectors) => Ty::Vector(scalar, rows),
            3 if self.has(Feature::Matrices) && scalar != Scalar::Bool => {
                Ty::Matrix(scalar, rows, columns)
            }
            4..6 if !self.structs.is_empty() => self.pick(&self.structs.clone()),
            6..8 if self.has(Feature::Arrays) => match self.data_type() {
                element @ Ty::Scalar(_) => {
                    Ty::Array(Rc::new(element), self.pick(&[1, 3, 4, 8, 19]))
                }
                element if element.layout().scalars.len() <= 6 => Ty::Array(Rc::new(element), rows),
                element => element,
            },
            _ => Ty::Scalar(scalar),
        }
    }

    fn any_type(&mut self) -> Ty {
        if self.has(Feature::Interfaces) && self.one_in(8) {
            Ty::Interface
        } else {
            self.data_type()
        }
    }

    fn program(&mut self) {
        self.items.extend(statements::OBSERVERS.map(Node::text));
        for _ in 0..if self.has(Feature::Structs) { self.rng.u8(1..=3) } else { 0 } {
            self.structure();
        }
        self.parameters();
        self.tiles();
        if self.has(Feature::Interfaces) {
            self.interface();
        }
        for _ in 0..self.rng.u8(..4).saturating_sub(1) {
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
        let declared: Vec<_> =
            fields.iter().enumerate().map(|(n, ty)| format!("{ty} f{n}")).collect();
        let ty = Ty::Struct(self.structs.len(), fields.into());
        self.items.push(Node::text(format!("struct {ty} {{ {}; }};", declared.join("; "))));
        self.structs.push(ty);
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
                let mut statements = if is_kernel { this.seeds() } else { Vec::new() };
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
        let statements = self.rng.usize(1..10);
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
        let statements = self.rng.usize(if self.has(Feature::Brevity) { 1..7 } else { 5..30 });
        let body = self.body(&[], Context::at_start(None, Leave::Anyone, true), statements);
        self.items.push(Node::new(text, [body]));
    }
}
