//! Draws a program. This file holds what all the parts know: what is in scope, and what is safe.
//!
//! Whatever a thread computes, it hashes into `seen`, which it writes out as it returns. The language
//! leaves nothing undefined, so the only care taken is over races, barriers and the ends of loops.

mod algebra;
mod answers;
mod arrays;
mod collectives;
mod control;
mod declarations;
mod diderot;
mod expressions;
mod groups;
mod idioms;
mod indices;
mod memory;
mod parameters;
mod pointers;
mod recipe;
mod statements;
mod textures;

use std::rc::Rc;

use fastrand::Rng;

use crate::case::Parameter;
use crate::tree::Node;
use crate::types::{Scalar, Ty};
use groups::Tile;
use parameters::{Input, Output};
pub use recipe::{Feature, Kind, Recipe};
use textures::Texture;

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
    /// For code that must run to its end, unless the thread ends.
    fn forbid_exits(&mut self) {
        (self.breaks, self.continues) = (Leave::Nobody, Leave::Nobody);
        if self.result.is_some() {
            self.returns = Leave::Nobody;
        }
    }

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
    kind: Kind,
    features: Vec<Feature>,
    group_size: [usize; 3],
    groups: [usize; 3],
    items: Vec<Node>,
    parameters: Vec<Parameter>,
    structs: Vec<Ty>,
    /// A struct that starts with an array too large for registers.
    large: Option<Ty>,
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    /// Buffers that all threads update, each with one atomic operation.
    totals: Vec<(Input, &'static str)>,
    tiles: Vec<Tile>,
    textures: Vec<Texture>,
    /// The few sizes of which an array program makes most of its shapes.
    sizes: Vec<usize>,
    functions: Vec<Function>,
    variables: Vec<Variable>,
    context: Context,
    names: usize,
    /// How many more statements the function should get.
    fuel: usize,
    cost: usize,
}

impl Generator {
    fn new(
        rng: Rng,
        kind: Kind,
        features: Vec<Feature>,
        group_size: [usize; 3],
        groups: [usize; 3],
    ) -> Generator {
        Generator {
            rng,
            kind,
            features,
            group_size,
            groups,
            items: Vec::new(),
            parameters: Vec::new(),
            structs: Vec::new(),
            large: None,
            inputs: Vec::new(),
            outputs: Vec::new(),
            totals: Vec::new(),
            tiles: Vec::new(),
            textures: Vec::new(),
            sizes: Vec::new(),
            functions: Vec::new(),
            variables: Vec::new(),
            context: Context::at_start(None, Leave::Anyone, false),
            names: 0,
            fuel: 0,
            cost: 0,
        }
    }

    fn threads(&self) -> usize {
        self.groups.iter().product::<usize>() * self.group_threads()
    }

    fn group_threads(&self) -> usize {
        self.group_size.iter().product()
    }

    /// The threads of the launch along x.
    fn width(&self) -> usize {
        self.groups[0] * self.group_size[0]
    }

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

    /// A template, with what `hole` gives for each word in capitals or with a `#`.
    fn expand(&mut self, template: &str, hole: &mut dyn FnMut(&mut Self, &str) -> Node) -> Node {
        let is_in_word = |letter: char| letter.is_alphabetic() || letter == '#';
        let letters: Vec<char> = template.chars().collect();
        let (mut text, mut children) = (String::new(), Vec::new());
        for word in letters.chunk_by(|&a, &b| is_in_word(a) && is_in_word(b)) {
            let word = String::from_iter(word);
            if word.ends_with('#') || word.chars().all(|letter| letter.is_ascii_uppercase()) {
                children.push(hole(self, &word));
                text.push('$');
            } else {
                text += &word;
            }
        }
        Node::new(text, children)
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

    /// Any scalar but `bool`.
    fn number(&mut self) -> Scalar {
        match self.scalar() {
            Scalar::Bool => self.number(),
            number => number,
        }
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
        } else if let Some(large) = self.large.clone().filter(|_| self.one_in(3)) {
            if self.rng.bool() { large.members().remove(0) } else { large }
        } else {
            self.data_type()
        }
    }
}
