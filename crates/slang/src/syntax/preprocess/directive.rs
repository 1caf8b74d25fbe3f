//! Lines that start with `#`.

use raddle_ir::{Diagnostic, Span};

use super::{BYTES_PER_TOKEN, Kind, MAX_INCLUDE_DEPTH, Preprocessor, Token, spell};

/// An `#if` whose `#endif` is still to come.
pub struct Conditional {
    pub span: Span,
    state: State,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// No branch has been taken yet.
    Searching,
    Live,
    /// A branch has been taken, or the whole conditional is in skipped text.
    Done,
}

impl Conditional {
    pub fn is_live(&self) -> bool {
        self.state == State::Live
    }
}

impl<'a> Preprocessor<'a, '_> {
    /// Acts on the tokens after a `#`. Gives what the parser must know of it, if anything.
    pub(super) fn directive(&mut self, line: &[Token<'a>]) -> Option<Token<'a>> {
        let ((&name, rest), file) = (line.split_first()?, self.open.last_mut()?);
        match name.text {
            "if" | "ifdef" | "ifndef" => {
                let state = if file.is_live() { State::Searching } else { State::Done };
                file.conditionals.push(Conditional { span: name.span, state, has_else: false });
                self.branch(name, rest);
            }
            "elif" | "elifdef" | "elifndef" | "else" => self.branch(name, rest),
            "endif" => {
                if file.conditionals.pop().is_none() {
                    self.error(name.span, "`#endif` without `#if`");
                }
            }
            _ if !file.is_live() => {}
            "define" => self.define(name, rest),
            "undef" => {
                if let Some(target) = self.macro_name(name, rest) {
                    self.macros.remove(target);
                }
            }
            "include" => self.include(name, rest),
            "pragma" => return self.pragma(rest),
            "line" => self.line(name, rest),
            // Other preprocessors write `# 12 "file"`.
            _ if name.kind == Kind::Number => self.line(name, line),
            "error" => self.error(name.span, format!("#error {}", spell(rest))),
            "warning" => {
                let message = format!("#warning {}", spell(rest));
                self.report(Diagnostic::warning(name.span, message));
            }
            "language" | "lang" => self.language(name, rest),
            "version" | "extension" => {}
            other => self.error(name.span, format!("`#{other}` is not a directive")),
        }
        None
    }

    /// Starts the next branch of the innermost conditional.
    fn branch(&mut self, directive: Token<'a>, rest: &[Token<'a>]) {
        let Some(mut conditional) = self.open.last_mut().and_then(|file| file.conditionals.pop())
        else {
            return self.error(directive.span, format!("`#{}` without `#if`", directive.text));
        };
        if conditional.has_else {
            self.error(directive.span, format!("`#{}` after `#else`", directive.text));
        }
        conditional.has_else |= directive.text == "else";
        conditional.state = match conditional.state {
            State::Searching if self.holds(directive, rest) => State::Live,
            State::Searching => State::Searching,
            State::Live | State::Done => State::Done,
        };
        if let Some(file) = self.open.last_mut() {
            file.conditionals.push(conditional);
        }
    }

    fn holds(&mut self, directive: Token<'a>, rest: &[Token<'a>]) -> bool {
        match directive.text {
            "else" => true,
            "if" | "elif" => self.condition(directive, rest),
            test => self
                .macro_name(directive, rest)
                .is_some_and(|name| self.is_defined(name) != test.ends_with("ndef")),
        }
    }

    pub(super) fn macro_name(&mut self, after: Token<'a>, rest: &[Token<'a>]) -> Option<&'a str> {
        let name = rest.first().filter(|name| name.kind == Kind::Word);
        if name.is_none() {
            self.error(after.span, format!("expected a macro's name after `{}`", after.text));
        }
        name.map(|name| name.text)
    }

    fn include(&mut self, directive: Token<'a>, rest: &[Token<'a>]) {
        let span = rest.last().map_or(directive.span, |last| rest[0].span.to(last.span));
        let Some(path) = included_path(rest).or_else(|| included_path(&self.expand_all(rest)))
        else {
            return self.error(span, "expected \"file\" or <file> after `#include`");
        };
        if self.open.len() > MAX_INCLUDE_DEPTH {
            return self.give_up(span, format!("includes nest more than {MAX_INCLUDE_DEPTH} deep"));
        }
        let Some(from) = self.open.last() else { return };
        match self.includes.include(&path, from.name) {
            Ok(file) => {
                let is_wanted = !self.once.contains(&*file.name);
                // Even a file that is passed over has been read.
                if self.spend(file.text.len() / BYTES_PER_TOKEN, span) && is_wanted {
                    self.enter(file);
                }
            }
            Err(reason) => self.error(span, reason),
        }
    }

    /// Pragmas that mean nothing here are accepted.
    fn pragma(&mut self, rest: &[Token<'a>]) -> Option<Token<'a>> {
        let texts: Vec<&'a str> = rest.iter().map(|token| token.text).collect();
        match texts[..] {
            ["once", ..] => self.once.extend(self.open.last().map(|file| file.name)),
            ["pack_matrix", "(", order @ ("row_major" | "column_major"), ")"] => {
                return Some(rest[2].replaced(Kind::MatrixOrder, order));
            }
            ["push_macro", "(", name, ")"] => {
                let name = name.trim_matches('"');
                self.saved.entry(name).or_default().push(self.macros.get(name).cloned());
            }
            ["pop_macro", "(", name, ")"] => {
                let name = name.trim_matches('"');
                match self.saved.get_mut(name).and_then(Vec::pop) {
                    Some(Some(definition)) => drop(self.macros.insert(name, definition)),
                    Some(None) => drop(self.macros.remove(name)),
                    None => {}
                }
            }
            _ => {}
        }
        None
    }

    fn line(&mut self, directive: Token<'a>, rest: &[Token<'a>]) {
        let rest = self.expand_all(rest);
        let Some(file) = self.open.last_mut() else { return };
        let number = rest.first().map_or("default", |number| number.text);
        if number == "default" {
            (file.shown_name, file.line_offset) = (file.name, 0);
        } else if let Ok(number) = number.parse::<u32>() {
            file.line_offset = i64::from(number) - i64::from(directive.line) - 1;
            file.shown_name =
                rest.get(1).map_or(file.shown_name, |name| name.text.trim_matches('"'));
        } else {
            self.error(directive.span, "expected a line number after `#line`");
        }
    }

    fn language(&mut self, directive: Token<'a>, rest: &[Token<'a>]) {
        self.language_version = Some(match rest.last().map_or("", |version| version.text) {
            "2018" | "legacy" | "default" | "slang" => 2018,
            "2025" | "202a" => 2025,
            "2026" | "202b" | "latest" => 2026,
            "202c" | "next" => 2027,
            _ => {
                return self.error(directive.span, "expected `slang` and 2018, 2025, 2026 or 202c");
            }
        });
    }
}

fn included_path(tokens: &[Token<'_>]) -> Option<String> {
    match tokens {
        [path, ..] if path.kind == Kind::String => Some(path.text.trim_matches('"').to_owned()),
        [open, path @ .., close] if open.text == "<" && close.text == ">" => Some(spell(path)),
        _ => None,
    }
}
