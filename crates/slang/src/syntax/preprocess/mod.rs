//! The C preprocessor, from tokens to tokens. This file reads files; the others act on what it finds.

mod condition;
mod directive;
mod macros;

use std::rc::Rc;

use bumpalo::Bump;
use raddle_ir::{Diagnostic, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Bodies, Kind, MAX_TOKENS, Token, lex};
use super::{File, Includes, Language, Settings};
use crate::messages;
use directive::Conditional;
use macros::{Macro, Pending};

const MAX_INCLUDE_DEPTH: usize = 200;
/// What opening a file counts for among [`MAX_TOKENS`].
const TOKENS_PER_FILE: usize = 64;
/// Long strings and comments count too: a token for this many bytes.
const BYTES_PER_TOKEN: usize = 64;

const SLANG_MACROS: &str = "#define __SLANG__ 1\n#define __SLANG_COMPILER__ 1\n\
    #define __HLSL__ 0\n#define __HLSL_VERSION 2018\n";
const HLSL_MACROS: &str = "#define __HLSL__ 1\n#define __HLSL_VERSION 2021\n\
    #define __hlsl_dx_compiler 1\n#define __HLSL_ENABLE_16_BIT 1\n\
    #define _Static_assert static_assert\n\
    #define __SHADER_STAGE_COMPUTE 5\n#define __SHADER_TARGET_STAGE 5\n\
    #define __SHADER_TARGET_MAJOR 6\n#define __SHADER_TARGET_MINOR 5\n";

pub struct Preprocessor<'a, 'env> {
    arena: &'a Bump,
    includes: &'env mut dyn Includes,
    sources: &'env mut Sources,
    diagnostics: &'env mut Vec<Diagnostic>,
    /// The file that is being read, after those that include it.
    open: Vec<OpenFile<'a>>,
    lexed: FxHashMap<String, Rc<Vec<Token<'a>>>>,
    /// The files that have said `#pragma once`.
    once: FxHashSet<&'a str>,
    macros: FxHashMap<&'a str, Rc<Macro<'a>>>,
    /// Definitions that `#pragma push_macro` has saved.
    saved: FxHashMap<&'a str, Vec<Option<Rc<Macro<'a>>>>>,
    /// What comes before the rest of the file, last first.
    pending: Vec<Pending<'a>>,
    /// The macros whose expansions are being read.
    active: FxHashSet<&'a str>,
    argument_depth: usize,
    tokens_left: usize,
    language_version: Option<u32>,
    end: Token<'a>,
}

pub struct Expanded<'a> {
    /// They end in [`Kind::End`].
    pub tokens: Vec<Token<'a>>,
    /// What `#language` asked for.
    pub version: Option<u32>,
    /// How much of [`MAX_TOKENS`] has been taken.
    pub spent: usize,
}

struct OpenFile<'a> {
    name: &'a str,
    tokens: Rc<Vec<Token<'a>>>,
    next: usize,
    conditionals: Vec<Conditional>,
    /// What `#line` makes of `__FILE__`, and adds to `__LINE__`.
    shown_name: &'a str,
    line_offset: i64,
}

impl<'a, 'env> Preprocessor<'a, 'env> {
    pub fn new(
        arena: &'a Bump,
        includes: &'env mut dyn Includes,
        sources: &'env mut Sources,
        diagnostics: &'env mut Vec<Diagnostic>,
    ) -> Self {
        Preprocessor {
            arena,
            includes,
            sources,
            diagnostics,
            open: Vec::new(),
            lexed: FxHashMap::default(),
            once: FxHashSet::default(),
            macros: FxHashMap::default(),
            saved: FxHashMap::default(),
            pending: Vec::new(),
            active: FxHashSet::default(),
            argument_depth: 0,
            tokens_left: MAX_TOKENS,
            language_version: None,
            end: lex("", 0, Bodies::Lex, arena)[0],
        }
    }

    /// Makes `file` the next thing to be read.
    fn enter(&mut self, File { name, text }: File) {
        if let Some(tokens) = self.lexed.get(&name) {
            return self.enter_tokens(&name, tokens.clone());
        }
        let copy = self.arena.alloc_str(&text);
        let start = self.sources.add(&name, text).span(0..0).start;
        let tokens = Rc::new(lex(copy, start, Bodies::Lex, self.arena));
        self.enter_tokens(&name, tokens.clone());
        self.lexed.insert(name, tokens);
    }

    pub fn enter_tokens(&mut self, name: &str, tokens: Rc<Vec<Token<'a>>>) {
        let (name, count, span) = (&*self.arena.alloc_str(name), weight(&tokens), tokens[0].span);
        let (conditionals, shown_name) = (Vec::new(), name);
        self.open.push(OpenFile {
            name,
            tokens,
            next: 0,
            conditionals,
            shown_name,
            line_offset: 0,
        });
        self.spend(count + TOKENS_PER_FILE, span);
    }

    /// Makes the next things to be read the definitions of the language and the user, and a file.
    pub fn start(&mut self, file: File, settings: &Settings<'_>) {
        self.tokens_left -= settings.earlier_tokens;
        self.enter(file);
        let mut text = String::from("#define __RADDLE__ 1\n");
        text += match settings.language {
            Language::Slang => SLANG_MACROS,
            Language::Hlsl => HLSL_MACROS,
        };
        for (name, value) in settings.defines {
            // The blank line keeps a final backslash from joining the next definition to this one.
            text += &format!("#define {name} {value}").replace(['\r', '\n'], " ");
            text += "\n\n";
        }
        self.enter(File { name: "<command line>".to_owned(), text });
    }

    pub fn run(mut self) -> Expanded<'a> {
        let mut tokens = Vec::with_capacity(self.open.iter().map(|file| file.tokens.len()).sum());
        while let Some(token) = self.next_expanded() {
            tokens.push(token);
        }
        if self.tokens_left == 0 {
            // A text that was cut short would only give further errors.
            tokens.clear();
        }
        tokens.push(self.end);
        Expanded { tokens, version: self.language_version, spent: MAX_TOKENS - self.tokens_left }
    }

    /// The next token of the open files that is not part of a directive.
    fn next_from_file(&mut self) -> Option<Token<'a>> {
        loop {
            let file = self.open.last_mut()?;
            let token = file.tokens[file.next];
            file.next += 1;
            if token.kind == Kind::End {
                self.end = token;
                self.leave_file();
            } else if token.starts_line && token.text == "#" {
                let line = file.rest_of_line();
                if let Some(token) = self.directive(&line) {
                    return Some(token);
                }
            } else if file.is_live() {
                return Some(token);
            }
        }
    }

    fn leave_file(&mut self) {
        for conditional in self.open.pop().into_iter().flat_map(|file| file.conditionals) {
            self.error(conditional.span, "this conditional has no `#endif`");
        }
    }

    /// Counts tokens against the limit, and says whether it still holds.
    fn spend(&mut self, tokens: usize, span: Span) -> bool {
        if tokens < self.tokens_left {
            self.tokens_left -= tokens;
        } else {
            self.give_up(span, format!("the text expands to more than {MAX_TOKENS} tokens"));
        }
        self.tokens_left > 0
    }

    fn give_up(&mut self, span: Span, message: String) {
        self.error(span, message);
        self.tokens_left = 0;
        self.open.clear();
        self.pending.clear();
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        if self.tokens_left > 0 {
            self.report(Diagnostic::error(span, message));
        }
    }

    fn report(&mut self, message: Diagnostic) {
        messages::add(self.diagnostics, message);
    }
}

impl<'a> OpenFile<'a> {
    fn rest_of_line(&mut self) -> Vec<Token<'a>> {
        let rest = self.tokens[self.next..].iter();
        let line: Vec<_> = rest.take_while(|token| !token.starts_line).copied().collect();
        self.next += line.len();
        line
    }

    fn is_live(&self) -> bool {
        self.conditionals.last().is_none_or(Conditional::is_live)
    }
}

/// What some tokens count for among [`MAX_TOKENS`].
fn weight(tokens: &[Token<'_>]) -> usize {
    tokens.iter().map(|token| 1 + token.text.len() / BYTES_PER_TOKEN).sum()
}

/// The tokens as text, with one space wherever they had any between them.
fn spell(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    text
}
