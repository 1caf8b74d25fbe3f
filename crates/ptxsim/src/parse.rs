//! Reads a module's directives, variables and functions.

use std::collections::HashMap;

use crate::JUNK;
use crate::memory::{self, Block, Holder, Space};
use crate::program::{ALWAYS, Function, Inst, Op, Program, SPECIAL, Slot, Type, Variables};
use crate::tokens::{Parsed, Tokens, number};

const MOST_PARAM_BYTES: u64 = 4096;
const MOST_LOCAL_BYTES: usize = 512 << 10;

pub struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub program: Program,
    device: &'a mut Vec<Block>,
    constants: HashMap<u64, Slot>,
    /// Registers, variables and labels. LLVM uses no name after a later one has hidden it.
    names: HashMap<&'a str, Slot>,
    /// The first and the number of the registers that `%r<9>` declares.
    families: HashMap<&'a str, (Slot, u32)>,
    pub tables: HashMap<&'a str, usize>,
    /// The labels that are used and not yet defined.
    awaited: Vec<&'a str>,
}

struct Declaration<'a> {
    name: &'a str,
    element: Type,
    align: u64,
    size: usize,
}

/// Decodes a module, and adds its global variables to the device's memory.
pub fn parse(text: &str, device: &mut Vec<Block>) -> Parsed<Program> {
    let mut parser = Parser {
        tokens: Tokens::new(text),
        program: Program { registers: vec![1; 1 + SPECIAL.len()], ..Program::default() },
        device,
        constants: HashMap::new(),
        names: SPECIAL.into_iter().zip(ALWAYS + 1..).collect(),
        families: HashMap::new(),
        tables: HashMap::new(),
        awaited: Vec::new(),
    };
    match parser.module() {
        Ok(()) => Ok(parser.program),
        Err(problem) => Err(format!("line {}: {problem}", parser.tokens.line)),
    }
}

impl<'a> Parser<'a> {
    fn module(&mut self) -> Parsed<()> {
        let header = [".version", "7.0", ".target", "sm_70", ".address_size", "64"];
        header.into_iter().try_for_each(|word| self.tokens.expect(word))?;
        loop {
            match self.tokens.take() {
                "" => break,
                ".visible" => {}
                ".global" => self.global()?,
                ".extern" if self.program.shared.is_empty() && self.tokens.eat(".shared") => {
                    self.variable(Holder::Group, Space::Shared)?;
                    self.tokens.expect(";")?;
                }
                ".func" => self.function(Holder::Thread)?,
                ".entry" => self.function(Holder::Launch)?,
                word => return Err(format!("`{word}` is not simulated")),
            }
        }
        let locals = self.program.own.iter().filter(|block| block.space == Space::Local);
        match self.program.functions.iter().find(|function| function.start.is_none()) {
            Some(function) => Err(format!("`{}` is not defined", function.name)),
            None if locals.map(|block| block.bytes.len()).sum::<usize>() > MOST_LOCAL_BYTES => {
                Err("a thread has too much local memory".into())
            }
            None => Ok(()),
        }
    }

    /// Items with commas between them, up to a closing mark.
    pub fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.eat(end) {
            if !items.is_empty() {
                self.tokens.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn declaration(&mut self) -> Parsed<Declaration<'a>> {
        let tokens = &mut self.tokens;
        let align = tokens.eat(".align").then(|| tokens.number()).transpose()?;
        let element = tokens.take().strip_prefix('.').and_then(Type::named);
        let element = element.ok_or("expected a type")?;
        // This tells of what a pointer points to, and promises nothing.
        if tokens.eat(".ptr") {
            [".global", ".align", "1"].into_iter().try_for_each(|word| tokens.expect(word))?;
        }
        let (name, mut count) = (tokens.take(), 1);
        if tokens.eat("[") {
            count = if tokens.peek() == "]" { 0 } else { tokens.number()? as usize };
            tokens.expect("]")?;
        }
        let align = align.unwrap_or(element.bytes() as u64);
        Ok(Declaration { name, element, align, size: count * element.bytes() })
    }

    fn place(&mut self, declared: &Declaration<'a>, holder: Holder, space: Space) -> u64 {
        let blocks = match holder {
            Holder::Device => &mut *self.device,
            Holder::Launch => &mut self.program.kernel_params,
            Holder::Group => &mut self.program.shared,
            Holder::Thread => &mut self.program.own,
        };
        let address = memory::add(blocks, holder, space, declared.align, declared.size);
        let slot = self.constant(address);
        self.names.insert(declared.name, slot);
        address
    }

    fn variable(&mut self, holder: Holder, space: Space) -> Parsed<u64> {
        let declared = self.declaration()?;
        Ok(self.place(&declared, holder, space))
    }

    fn global(&mut self) -> Parsed<()> {
        let declared = self.declaration()?;
        let mut values = Vec::new();
        if self.tokens.eat("=") {
            self.tokens.expect("{")?;
            values = self.list("}", |parser| parser.tokens.number())?;
        }
        let address = self.place(&declared, Holder::Device, Space::Global);
        self.program.globals.push(address);
        let bytes = &mut self.device[memory::index(address)].bytes;
        for (at, element) in bytes.chunks_mut(declared.element.bytes()).enumerate() {
            memory::write(element, values.get(at).copied().unwrap_or(0));
        }
        self.tokens.expect(";")
    }

    fn params(&mut self, holder: Holder) -> Parsed<Vec<u64>> {
        if !self.tokens.eat("(") {
            return Ok(Vec::new());
        }
        let mut bytes = 0u64;
        self.list(")", |parser| {
            parser.tokens.expect(".param")?;
            let declared = parser.declaration()?;
            bytes = bytes.next_multiple_of(declared.align) + declared.size as u64;
            if matches!(holder, Holder::Launch) && bytes > MOST_PARAM_BYTES {
                return Err("the kernel's parameters are too large".into());
            }
            Ok(parser.place(&declared, holder, Space::Param))
        })
    }

    /// A function or a kernel, as the holder of its parameters tells.
    fn function(&mut self, holder: Holder) -> Parsed<()> {
        let (results, name) = (self.params(holder)?, self.tokens.take());
        let variables = Variables { results, params: self.params(holder)? };
        let most_threads = self.tokens.eat(".maxntid").then(|| self.tokens.number()).transpose()?;
        let start = (!self.tokens.eat(";")).then_some(self.program.code.len());
        let is_kernel = matches!(holder, Holder::Launch);
        let function = Function { name: name.into(), is_kernel, start, variables, most_threads };
        match self.program.functions.iter_mut().find(|known| known.name == name) {
            Some(declared) => *declared = function,
            None => self.program.functions.push(function),
        }
        if start.is_some() {
            self.families.clear();
            self.tokens.expect("{")?;
            self.scope()?;
            let rest = [ALWAYS; 4];
            self.push(Inst { op: Op::End, guard: ALWAYS, skip_on: false, first: ALWAYS, rest });
        }
        self.awaited.first().map_or(Ok(()), |label| Err(format!("`{label}` is not defined")))
    }

    fn scope(&mut self) -> Parsed<()> {
        loop {
            match self.tokens.take() {
                "}" => return Ok(()),
                "{" => self.scope()?,
                word if word.starts_with('.') => self.directive(word)?,
                word if self.tokens.eat(":") => self.define(word)?,
                word => {
                    let inst = self.instruction(word)?;
                    self.push(inst);
                }
            }
        }
    }

    fn push(&mut self, inst: Inst) {
        self.program.code.push(inst);
        self.program.lines.push(self.tokens.line);
    }

    fn directive(&mut self, word: &str) -> Parsed<()> {
        match word {
            ".reg" => {
                let (_type, name) = (self.tokens.take(), self.tokens.take());
                if self.tokens.eat("<") {
                    let count = self.tokens.number()? as u32;
                    let first = self.fresh(count);
                    self.families.insert(name, (first, count));
                    self.tokens.expect(">")?;
                } else {
                    let slot = self.fresh(1);
                    self.names.insert(name, slot);
                }
            }
            ".local" => _ = self.variable(Holder::Thread, Space::Local)?,
            ".param" => _ = self.variable(Holder::Thread, Space::Param)?,
            ".pragma" => self.tokens.expect("\"nounroll\"")?,
            _ => return Err(format!("`{word}` is not simulated")),
        }
        self.tokens.expect(";")
    }

    fn define(&mut self, label: &'a str) -> Parsed<()> {
        if self.tokens.eat(".branchtargets") {
            let targets = self.list(";", |parser| Ok(parser.next_label()))?;
            self.tables.insert(label, self.program.tables.len());
            self.program.tables.push(targets);
        } else {
            let slot = self.label(label);
            self.program.registers[slot as usize] = self.program.code.len() as u64;
            self.awaited.retain(|&awaited| awaited != label);
        }
        Ok(())
    }

    fn label(&mut self, name: &'a str) -> Slot {
        self.names.get(name).copied().unwrap_or_else(|| {
            let slot = self.fresh(1);
            self.names.insert(name, slot);
            self.awaited.push(name);
            slot
        })
    }

    pub fn next_label(&mut self) -> Slot {
        let name = self.tokens.take();
        self.label(name)
    }

    /// The first of some new registers.
    fn fresh(&mut self, count: u32) -> Slot {
        let first = self.program.registers.len();
        self.program.registers.resize(first + count as usize, JUNK);
        first as Slot
    }

    fn constant(&mut self, value: u64) -> Slot {
        *self.constants.entry(value).or_insert_with(|| {
            self.program.registers.push(value);
            self.program.registers.len() as Slot - 1
        })
    }

    /// A number, a register, or the address of a variable.
    pub fn operand(&mut self) -> Parsed<Slot> {
        let word = self.tokens.take();
        if let Some(value) = number(word) {
            return Ok(self.constant(value));
        }
        let family = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let member = match (self.families.get(family), word[family.len()..].parse::<u32>()) {
            (Some(&(first, count)), Ok(at)) if at < count => Some(first + at),
            _ => self.names.get(word).copied(),
        };
        member.ok_or_else(|| format!("`{word}` is not declared"))
    }
}
