//! Finds the loops that walk a tree with a stack for each thread.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Access, Effect, Function, GlobalId, Inst, InstData, Module, Op, Region, Space, Type, Uses,
    Value,
};

use crate::cpu::pattern::is_in;
use crate::cpu::shapes::{Shape, Shapes};

/// The most instructions in a loop that is copied.
const MAX_SIZE: usize = 1500;

/// A loop that indexes a local array by one of its carried values, and gathers by what it finds.
pub(super) struct Walk {
    pub stack: GlobalId,
    /// Its size.
    pub bytes: u64,
    /// The carried value that indexes the stack.
    pub depth: Value,
    /// The pure instructions that need nothing else of the loop.
    pub indexing: Vec<Inst>,
    /// The writes of the stack that go by the depth.
    pub pushes: EntitySet<Inst>,
    /// Conditions on the depth, and their truths, without which a trip does not get to its node.
    pub entry: Vec<(Value, bool)>,
    /// What says which node a thread is at: other carried values, and what a trip starts by popping.
    pub keys: Vec<Value>,
    /// What is pushed, where it is the same for all threads at one node.
    pub derived: EntitySet<Value>,
}

/// Which of the loop's sources a value follows from, a bit for each.
type Sources = u64;

/// Stands for any memory that has been read on the way.
const LOADED: Sources = 1 << 63;

struct Survey<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    /// The carried integers, and those that are read from a local array before it is written.
    sources: Vec<Value>,
    /// For each value of the loop. `None` within if it also differs between threads in other ways.
    follows: SecondaryMap<Value, Option<Option<Sources>>>,
    written: EntitySet<GlobalId>,
}

impl Walk {
    pub fn of(module: &Module, function: &Function, shapes: &Shapes, body: Region) -> Option<Walk> {
        let insts: Vec<Inst> = function.walk(body).take(MAX_SIZE + 1).collect();
        let writes_private = |&inst: &Inst| {
            matches!(function[inst].op, Op::Write(_))
                && is_in(function, &function[inst], Space::Private)
        };
        let writes: Vec<Inst> = insts.iter().copied().filter(writes_private).collect();
        if insts.len() > MAX_SIZE || writes.is_empty() || !can_wait(module, function, &insts) {
            return None;
        }
        let survey = Survey::of(function, shapes, body);
        let (stack, depth) = writes.iter().find_map(|&write| {
            let depth = survey.sole_source(function[write].args[1])?;
            let is_depth = function.params(body).contains(&depth)
                && *function.ty(depth) == Type::I32
                && shapes.of(depth) == Shape::Varying;
            Some((function.as_global(function[write].args[0])?, depth)).filter(|_| is_depth)
        })?;
        let goes_by_depth = |access: &InstData| {
            function.as_global(access.args[0]) == Some(stack)
                && survey.sole_source(access.args[1]) == Some(depth)
        };
        let can_be_key = |source: Value| function.producer(source).is_none_or(goes_by_depth);

        let mut keys: Vec<Value> = Vec::new();
        for read in insts.iter().map(|&inst| &function[inst]) {
            let is_gather = read.op == Op::Read(Access::Plain)
                && is_in(function, read, Space::Device)
                && shapes.of(read.args[1]) == Shape::Varying;
            let needed = survey.all(&read.args).filter(|_| is_gather).unwrap_or(0);
            if survey.members(needed).all(can_be_key) {
                keys.extend(survey.members(needed).filter(|&source| source != depth));
            }
        }
        keys.sort();
        keys.dedup();
        let is_indexing = |&inst: &Inst| {
            let sources = survey.all(&function[inst].args);
            function[inst].op.effect() == Effect::Pure
                && sources.is_some_and(|sources| sources & !survey.bit(depth) == 0)
        };
        let indexing = insts.iter().copied().filter(is_indexing).collect();
        let node = survey.all(&keys).unwrap_or(0) | LOADED;
        let is_derived =
            |&value: &Value| survey.sources_of(value).is_some_and(|set| set & !node == 0);
        let (mut pushes, mut derived) = (EntitySet::new(), EntitySet::new());
        derived.extend(writes.iter().map(|&write| function[write].args[3]).filter(is_derived));
        pushes.extend(writes.into_iter().filter(|&write| goes_by_depth(&function[write])));
        let stays = |data: &InstData| {
            let Op::If(own) = data.op else { return None };
            let stays = |arm: usize| function.exit(data.regions[arm]).op == Op::Break(own);
            (stays(0) != stays(1)).then(|| (data.args[0], stays(0)))
        };
        let start = function.insts(body).iter().map(|&inst| &function[inst]);
        let mut start = start.skip_while(|data| data.op.effect() == Effect::Pure);
        let guards = keys.iter().filter_map(|&key| Some((function.producer(key)?.args[2], true)));
        let mut entry: Vec<_> = start.next().and_then(stays).into_iter().chain(guards).collect();
        entry.retain(|&(condition, _)| survey.sole_source(condition) == Some(depth));
        let bytes = module.globals[stack].size()?;
        (!keys.is_empty()).then_some(Walk {
            stack,
            bytes,
            depth,
            indexing,
            pushes,
            entry,
            keys,
            derived,
        })
    }
}

/// Whether no thread could tell that others had sat out some trips.
fn can_wait(module: &Module, function: &Function, insts: &[Inst]) -> bool {
    let uses = Uses::of(function);
    insts.iter().map(|&inst| &function[inst]).all(|data| match data.op {
        Op::Update(_) => uses.count(data.results[0]) == 0,
        Op::Call(_) => module.is_rare_call(data.op),
        op => !matches!(op.effect(), Effect::Synchronises | Effect::Convergent),
    })
}

impl<'a> Survey<'a> {
    fn of(function: &'a Function, shapes: &'a Shapes, body: Region) -> Survey<'a> {
        let (sources, follows, written) = Default::default();
        let mut survey = Survey { function, shapes, sources, follows, written };
        function.params(body).iter().for_each(|&param| survey.add_source(param));
        survey.region(body, 0);
        survey
    }

    fn add_source(&mut self, value: Value) {
        let is_integer = self.function.ty(value).scalar().is_some_and(|scalar| scalar.is_int());
        let bit = Some(1 << self.sources.len()).filter(|&bit| is_integer && bit != LOADED);
        self.follows[value] = Some(bit);
        self.sources.extend(bit.map(|_| value));
    }

    fn region(&mut self, region: Region, inner_loops: u32) {
        let function = self.function;
        for data in function.insts(region).iter().map(|&inst| &function[inst]) {
            let private = data.args.first().and_then(|&memory| function.as_global(memory));
            let private = private.filter(|_| is_in(function, data, Space::Private));
            let sources = match (data.op, private) {
                (Op::Read(_), Some(array)) if inner_loops == 0 && !self.written.contains(array) => {
                    data.results.iter().for_each(|&result| self.add_source(result));
                    continue;
                }
                (Op::Read(_), None) => self.all(&data.args).map(|sources| sources | LOADED),
                (op, _) if op.effect() == Effect::Pure => self.all(&data.args),
                _ => {
                    self.written.extend(private);
                    None
                }
            };
            for &inner in &data.regions {
                function.params(inner).iter().for_each(|&param| self.follows[param] = Some(None));
                self.region(inner, inner_loops + u32::from(matches!(data.op, Op::Loop(_))));
            }
            data.results.iter().for_each(|&result| self.follows[result] = Some(sources));
        }
    }

    fn sources_of(&self, value: Value) -> Option<Sources> {
        self.follows[value].unwrap_or((self.shapes.of(value) == Shape::Uniform).then_some(0))
    }

    fn all(&self, values: &[Value]) -> Option<Sources> {
        values.iter().try_fold(0, |all, &value| Some(all | self.sources_of(value)?))
    }

    fn bit(&self, source: Value) -> Sources {
        self.sources_of(source).expect("a source follows from itself")
    }

    fn members(&self, set: Sources) -> impl Iterator<Item = Value> {
        self.sources.iter().copied().filter(move |&source| set & self.bit(source) != 0)
    }

    fn sole_source(&self, value: Value) -> Option<Value> {
        let set = self.sources_of(value).filter(|set| set.is_power_of_two())?;
        self.members(set).next()
    }
}
