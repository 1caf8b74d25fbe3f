//! Parses a module. It takes instructions as they are written: the verifier judges them.

use std::fmt;
use std::str::FromStr;

use logos::Logos;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::KERNEL_SEPARATOR;
use crate::imp::Tiling;
use crate::interface::MatrixOrder;
use crate::op::Spelling;
use crate::{
    Builder, Const, DynamicInterface, FuncId, Function, Global, GlobalId, Host, Inlining, Label,
    Matrix, Message, Module, Op, Scalar, Space, Span, Stage, Storage, Type, Value, Values,
    WitnessTable, eval,
};

const MAX_NESTING: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub line: usize,
    pub problem: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.problem)
    }
}

type Parsed<T> = Result<T, ParseError>;

#[derive(Logos)]
#[logos(skip r"[ \t\r]+", skip(r"//[^\n]*", allow_greedy = true))]
enum Token {
    #[regex(r"[%^@-]?[A-Za-z0-9_.]+(-[0-9]+)?")]
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    #[regex(r"->|[\n;,:=|<>(){}\[\]]")]
    Any,
}

/// The module that `text` spells (see [the format](super)).
pub fn parse(text: &str) -> Result<Module, ParseError> {
    let mut lines_before = 0;
    let mut parts = text.split(KERNEL_SEPARATOR).map(|part| {
        let parsed =
            parse_one(part).map_err(|it| ParseError { line: it.line + lines_before, ..it });
        lines_before += part.matches('\n').count() + KERNEL_SEPARATOR.matches('\n').count();
        parsed
    });
    let mut module = parts.next().expect("splitting gives at least one part")?;
    for kernel in parts {
        module.host.get_or_insert_default().kernels.push(kernel?);
    }
    Ok(module)
}

fn parse_one(text: &str) -> Parsed<Module> {
    let tokens = Token::lexer(text).spanned().map(|(_, bytes)| (bytes.start, &text[bytes]));
    let tokens: Vec<_> = tokens.collect();
    let headers = tokens.windows(2).filter(|pair| pair[0].1 == "func");
    let functions = headers.zip(0..).map(|(pair, id)| (pair[1].1, FuncId::from_u32(id))).collect();
    let (module, globals) = (Module::new(Stage::High), FxHashMap::default());
    let newlines = text.match_indices('\n').map(|(offset, _)| offset).collect();
    Parser { text, newlines, tokens, at: 0, depth: 0, module, functions, globals }.module()
}

struct Parser<'a> {
    text: &'a str,
    newlines: Vec<usize>,
    tokens: Vec<(usize, &'a str)>,
    at: usize,
    depth: usize,
    module: Module,
    functions: FxHashMap<&'a str, FuncId>,
    globals: FxHashMap<&'a str, GlobalId>,
}

/// The function being parsed.
struct Body<'a> {
    builder: Builder,
    values: FxHashMap<&'a str, Value>,
    labels: FxHashMap<&'a str, Label>,
}

fn literal(scalar: Scalar, word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None if scalar == Scalar::Bool => word.parse::<bool>().ok().map(u64::from),
        None if scalar.is_int() => word.parse::<i128>().ok().map(|value| value as u64),
        None if scalar == Scalar::F32 => word.parse().ok().map(|value: f32| value.to_bits().into()),
        None => word.parse().ok().map(|value| eval::float_bits(scalar, value)),
    }
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens.get(self.at).map_or("", |token| token.1)
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        self.at += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> ParseError {
        let offset = self.tokens.get(self.at).map_or(self.text.len(), |token| token.0);
        let line = self.newlines.partition_point(|&newline| newline < offset) + 1;
        ParseError { line, problem: format!("expected {what}, found {:?}", self.peek()) }
    }

    /// The next token, as `read` understands it.
    fn take<T>(&mut self, what: &str, read: impl FnOnce(&Self, &'a str) -> Option<T>) -> Parsed<T> {
        let value = read(self, self.peek()).ok_or_else(|| self.expected(what))?;
        self.at += 1;
        Ok(value)
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        self.take(&format!("`{token}`"), |_, next| (next == token).then_some(()))
    }

    fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.take("a number", |_, word| word.parse().ok())
    }

    fn quoted<T: DeserializeOwned>(&mut self) -> Parsed<T> {
        self.take("a quoted word", |_, word| serde_json::from_str(word).ok())
    }

    fn name(&mut self, sigil: char) -> Parsed<&'a str> {
        self.take(&format!("a name with `{sigil}`"), |_, word| {
            word.starts_with(sigil).then_some(word)
        })
    }

    fn function_id(&mut self) -> Parsed<FuncId> {
        self.take("a function", |parser, name| parser.functions.get(name).copied())
    }

    fn skip_blank_lines(&mut self) {
        while self.eat("\n") || self.eat(";") {}
    }

    /// Items with commas between them. There are none if the next token is in `ends`.
    fn list<T>(
        &mut self,
        ends: &[&str],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while if items.is_empty() { !ends.contains(&self.peek()) } else { self.eat(",") } {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            return Err(self.expected(&format!("at most {MAX_NESTING} levels of nesting")));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    fn module(mut self) -> Parsed<Module> {
        loop {
            self.skip_blank_lines();
            if self.eat("stage") {
                self.module.stage = self.take("a stage", |_, word| Stage::from_word(word))?;
            } else if self.eat("kernel") {
                self.module.kernel.function = self.function_id()?;
                self.expect("group")?;
                self.module.kernel.group_size = [self.number()?, self.number()?, self.number()?];
                self.module.kernel.wave_size =
                    self.eat("wave").then(|| self.number()).transpose()?;
                if self.eat("leading") {
                    let axis = |_: &_, word: &str| word.parse().ok().filter(|&axis| axis < 3);
                    self.module.kernel.leading_axis = self.take("an axis", axis)?;
                }
                self.module.kernel.tiling = self.eat("tile").then(|| self.tiling()).transpose()?;
            } else if self.eat("host") {
                self.module.kernel.function = self.function_id()?;
                self.module.host = Some(Host::default());
            } else if self.eat("global") {
                self.global()?;
            } else if self.eat("message") {
                let (kind, text, mut arguments) = (self.quoted()?, self.quoted()?, Vec::new());
                while self.peek().starts_with('"') {
                    arguments.push(self.quoted()?);
                }
                self.module.messages.push(Message { kind, text, arguments, span: Span::NONE });
            } else if self.eat("interface") {
                let name = self.quoted()?;
                let value_size = self.eat("size").then(|| self.number()).transpose()?;
                self.module.interfaces.push(DynamicInterface {
                    name,
                    value_size,
                    span: Span::NONE,
                });
            } else if self.eat("table") {
                self.table()?;
            } else if self.eat("func") {
                let function = self.function()?;
                self.module.functions.push(function);
            } else if self.peek().is_empty() && !self.module.functions.is_empty() {
                return Ok(self.module);
            } else {
                return Err(self.expected("a declaration"));
            }
        }
    }

    fn tiling(&mut self) -> Parsed<Tiling> {
        let tile = [self.number()?, self.number()?, self.number()?];
        self.expect("gang")?;
        let gang = [self.number()?, self.number()?];
        Ok(Tiling { tile, gang, cost: 1, is_open_ended: false, in_order: false, private_copies: 1 })
    }

    fn global(&mut self) -> Parsed<()> {
        let name = self.name('@')?;
        self.expect("=")?;
        let storage = if self.eat("buffer") {
            let slot = u32::from(self.number::<u16>()?);
            self.module.log_slot = self.module.log_slot.max(slot + 1);
            Storage::Buffer { slot, writable: self.eat("writable") }
        } else if self.eat("uniform") {
            Storage::Uniform { offset: self.number()?, size: self.number()? }
        } else if self.eat("shared") {
            Storage::Shared { size: self.number()? }
        } else if self.eat("private") {
            Storage::Private { size: self.number()? }
        } else {
            self.expect("constant")?;
            Storage::Constant(self.take("bytes in hexadecimal", |_, word| {
                let digits = word.strip_prefix('"')?.strip_suffix('"')?;
                let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
                (0..digits.len()).step_by(2).map(byte).collect()
            })?)
        };
        let global = Global { name: name[1..].into(), storage, span: Span::NONE };
        self.globals.insert(name, self.module.globals.push(global));
        Ok(())
    }

    fn table(&mut self) -> Parsed<()> {
        let name = self.quoted()?;
        let Type::Any(interface) = self.ty()? else { return Err(self.expected("an interface")) };
        let (ty, id) = (self.ty()?, self.eat("id").then(|| self.number()).transpose()?);
        let mut methods = Vec::new();
        while self.peek().starts_with('@') {
            methods.push(self.function_id()?);
        }
        self.module.tables.push(WitnessTable {
            interface,
            ty,
            name,
            span: Span::NONE,
            id,
            methods,
        });
        Ok(())
    }

    fn ty(&mut self) -> Parsed<Type> {
        self.nested(|parser| {
            let start = parser.peek();
            let close = match start {
                "(" => ")",
                "[" => "]",
                "any" | "array" | "mem" | "ptr" | "view" | "matrix" => ">",
                _ => return parser.take("a type", |_, word| Self::simple_type(word)),
            };
            parser.at += 1;
            if close == ">" {
                parser.expect("<")?;
            }
            let ty = match start {
                "(" => Type::structure(parser.list(&[")"], Self::ty)?),
                "[" => Type::array(parser.ty()?, parser.next_number()?),
                "mem" => Type::Memory(parser.take("a space", |_, word| Space::from_word(word))?),
                "any" => Type::Any(parser.take("an interface", |parser, word| {
                    parser.module.interfaces.keys().nth(word.parse().ok()?)
                })?),
                "array" => parser.nd_array()?,
                "ptr" => Type::pointer(parser.ty()?),
                "view" => Type::view(parser.ty()?),
                _ => Type::Matrix(parser.matrix()?),
            };
            parser.expect(close).map(|()| ty)
        })
    }

    fn simple_type(word: &str) -> Option<Type> {
        let Some((scalar, lanes)) = word.split_once('x') else {
            return Scalar::from_word(word).map(Type::Scalar);
        };
        let lanes = lanes.parse().ok().filter(|lanes| (1..=32).contains(lanes))?;
        Some(Type::Lanes(Scalar::from_word(scalar)?, lanes))
    }

    fn next_number<T: FromStr>(&mut self) -> Parsed<T> {
        self.expect(",")?;
        self.number()
    }

    fn nd_array(&mut self) -> Parsed<Type> {
        let (element, rank) = (self.ty()?, self.next_number::<u8>()?);
        self.expect(",")?;
        let size = self.take("a scalar type", |_, word| Scalar::from_word(word))?;
        Ok(Type::nd_array(element, rank.into(), size))
    }

    fn matrix(&mut self) -> Parsed<Matrix> {
        let element = self.take("a scalar type", |_, word| Scalar::from_word(word))?;
        let (rows, columns) = (self.next_number()?, self.next_number()?);
        self.expect(",")?;
        let order = self.take("`row` or `column`", |_, word| match word {
            "row" => Some(MatrixOrder::RowMajor),
            "column" => Some(MatrixOrder::ColumnMajor),
            _ => None,
        })?;
        Ok(Matrix { element, rows, columns, order })
    }

    /// `%name: type, …` and then `end`.
    fn definitions(&mut self, end: &str) -> Parsed<(Vec<&'a str>, Vec<Type>)> {
        let definitions = self.list(&[end], |parser| {
            let name = parser.name('%')?;
            parser.expect(":")?;
            Ok((name, parser.ty()?))
        })?;
        self.expect(end)?;
        Ok(definitions.into_iter().unzip())
    }

    fn function(&mut self) -> Parsed<Function> {
        let name = self.name('@')?;
        self.expect("(")?;
        let (names, params) = self.definitions(")")?;
        let results = if self.eat("->") { self.list(&[], Self::ty)? } else { Vec::new() };
        let inlining = self.take("", |_, word| Inlining::from_word(word)).unwrap_or(Inlining::Auto);
        let builder = Builder::new(&name[1..], &params, &results);
        let values = names.into_iter().zip(builder.inputs()).collect();
        let mut body = Body { builder, values, labels: FxHashMap::default() };
        self.expect("{")?;
        self.insts(&mut body)?;
        let mut function = body.builder.finish();
        function.inlining = inlining;
        Ok(function)
    }

    fn insts(&mut self, body: &mut Body<'a>) -> Parsed<()> {
        self.skip_blank_lines();
        while !body.builder.has_ended() && self.peek() != "}" {
            self.inst(body)?;
            self.skip_blank_lines();
        }
        self.expect("}")
    }

    fn inst(&mut self, body: &mut Body<'a>) -> Parsed<()> {
        let has_results = self.peek().starts_with('%');
        let (names, types) = if has_results { self.definitions("=")? } else { Default::default() };
        let op = self.op(body)?;
        let args = self.list(&["\n", ";", "{", "}"], |parser| parser.operand(body))?;
        let mut regions = Vec::new();
        while self.eat("{") {
            let (names, types) =
                if self.eat("|") { self.definitions("|")? } else { Default::default() };
            let params = body.builder.open(&types);
            body.values.extend(names.into_iter().zip(params));
            self.nested(|parser| parser.insts(body))?;
            regions.push(body.builder.close());
        }
        let results: Values = body.builder.append(op, &args, &regions, &types);
        body.values.extend(names.into_iter().zip(results));
        Ok(())
    }

    fn op(&mut self, body: &mut Body<'a>) -> Parsed<Op> {
        if let Ok(op) = self.take("", |_, word| Op::from_text(word)) {
            return Ok(op);
        }
        let unknown = self.expected("an operation");
        let name = self.peek();
        self.at += 1;
        let immediate = match self.name('^') {
            Ok(label) => {
                Spelling::Label(*body.labels.entry(label).or_insert_with(|| body.builder.label()))
            }
            Err(_) if name == "call" => Spelling::Function(self.function_id()?),
            Err(_) => Spelling::Nothing,
        };
        Op::spelt(name, immediate).ok_or(unknown)
    }

    fn operand(&mut self, body: &mut Body<'a>) -> Parsed<Value> {
        if self.peek().starts_with('%') {
            return self.take("a defined value", |_, name| body.values.get(name).copied());
        }
        if self.peek().starts_with('@') {
            let id = self.take("a global", |parser, name| parser.globals.get(name).copied())?;
            return Ok(body.builder.global(id, self.module.globals[id].space()));
        }
        let wrong = self.expected("a constant of its type");
        let word = |parser: &mut Self| {
            parser.take("a constant", |_, word| Some(word).filter(|w| !w.is_empty()))
        };
        let mut words = Vec::new();
        if self.eat("<") {
            while !self.eat(">") {
                words.push(word(self)?);
            }
        } else {
            words.push(word(self)?);
        }
        let ty = if self.eat(":") { self.ty()? } else { Type::BOOL };
        let bits = |word: &&str| {
            ty.scalar().and_then(|scalar| Some(literal(scalar, word)? & scalar.ones()))
        };
        let constant = match words[..] {
            ["zero"] => Some(Const::Zero),
            ["unwritten"] => Some(Const::Unwritten),
            [word] => bits(&word).map(Const::Bits),
            _ if ty.lanes().map(usize::from) != Some(words.len()) => None,
            _ => words.iter().map(bits).collect::<Option<_>>().map(Const::Lanes),
        };
        Ok(body.builder.constant(ty, constant.ok_or(wrong)?))
    }
}
