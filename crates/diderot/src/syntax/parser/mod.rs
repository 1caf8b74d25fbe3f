//! A recursive-descent parser, which carries on after an error at the next statement or item.

mod expr;
mod item;
mod stmt;

use raddle_ir::{Diagnostic, SourceFile, Span};

use super::Version;
use super::ast::{Expr, Unit, Word};
use super::lexer::{Kind, Token, lex};

/// How deeply statements and expressions may nest. Each link of `a + b + …` counts as a level.
const MAX_DEPTH: usize = 1000;

/// The tree of a file, unless so much of it is lost that checking it would only mislead.
pub fn parse<'a>(file: &'a SourceFile, errors: &mut Vec<Diagnostic>) -> Option<Unit<'a>> {
    Parser::new(file, errors)?.unit()
}

/// The tree of a file that holds one expression.
pub fn parse_expression<'a>(
    file: &'a SourceFile,
    errors: &mut Vec<Diagnostic>,
) -> Option<Expr<'a>> {
    let mut parser = Parser::new(file, errors)?;
    let expr = parser.expr().ok()?;
    if parser.peek().kind == Kind::End { Some(expr) } else { parser.expected("no more").ok() }
}

/// An error has been added to the list.
struct Reported;

type Parsed<T> = Result<T, Reported>;

struct Parser<'a, 'e> {
    version: Version,
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: usize,
    /// The depth of the deepest part of the expression being built.
    deepest: usize,
    strand: Option<&'a str>,
    errors: &'e mut Vec<Diagnostic>,
}

impl<'a, 'e> Parser<'a, 'e> {
    fn new(file: &'a SourceFile, errors: &'e mut Vec<Diagnostic>) -> Option<Self> {
        let (version, tokens) = lex(file, errors)?;
        Some(Parser { version, tokens, at: 0, depth: 0, deepest: 0, strand: None, errors })
    }

    fn ahead(&self, count: usize) -> Token<'a> {
        self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    /// The next token's text if it is fixed, and else nothing.
    fn fixed(&self) -> &'a str {
        Some(self.peek()).filter(|token| token.kind == Kind::Fixed).map_or("", |token| token.text)
    }

    fn is_done(&self) -> bool {
        self.peek().kind == Kind::End
    }

    fn next(&mut self) -> Word<'a> {
        let Token { text, span, .. } = self.peek();
        self.at += usize::from(!self.is_done());
        Word { text, span }
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.fixed() == text;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    /// A `;` that is missing before what seems the next statement is reported, and then assumed.
    fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(";") {
            return Ok(());
        }
        let is_operator = |text: &str| !text.starts_with(|c: char| c.is_alphabetic() || c == '}');
        if is_operator(self.peek().text) && !self.is_done() {
            return self.expected("`;`");
        }
        let end = self.since(Span::NONE).end;
        self.report(Diagnostic::error(Span { start: end, end }, "expected `;` after this"));
        Ok(())
    }

    fn name(&mut self) -> Parsed<Word<'a>> {
        if self.peek().kind == Kind::Name { Ok(self.next()) } else { self.expected("a name") }
    }

    /// From a place to the end of the last token that was taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    fn report(&mut self, error: Diagnostic) -> Reported {
        if self.errors.last().is_none_or(|last| last.span != error.span) {
            self.errors.push(error);
        }
        if self.errors.len() >= crate::MAX_ERRORS {
            self.at = self.tokens.len() - 1;
        }
        Reported
    }

    fn expected<T>(&mut self, wanted: &str) -> Parsed<T> {
        let Token { kind, text, span } = self.peek();
        let found = if kind == Kind::End { "the end".into() } else { format!("`{text}`") };
        let mut error = Diagnostic::error(span, format!("expected {wanted}, found {found}"));
        error.help = self.version.advice_on(text).map(String::from);
        Err(self.report(error))
    }

    fn check_depth(&mut self, depth: usize) -> Parsed<()> {
        self.deepest = self.deepest.max(depth);
        if depth <= MAX_DEPTH {
            return Ok(());
        }
        let message = format!("this is nested more than {MAX_DEPTH} levels deep");
        self.report(Diagnostic::error(self.peek().span, message));
        self.at = self.tokens.len() - 1;
        self.errors.dedup_by(|a, b| a.message == b.message);
        Err(Reported)
    }

    /// Parses something one level deeper.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::take(&mut self.deepest);
        self.depth += 1;
        let parsed = self.check_depth(self.depth).and_then(|()| parse(self));
        self.depth -= 1;
        self.deepest = self.deepest.max(outer);
        parsed
    }

    /// Items with commas between them, and the bracket that closes them.
    fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.eat(close) {
            return Ok(Vec::new());
        }
        let first = item(self)?;
        self.rest_of_list(first, close, item)
    }

    fn rest_of_list<T>(
        &mut self,
        first: T,
        close: &str,
        item: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![first];
        while self.eat(",") {
            items.push(item(self)?);
        }
        if self.eat(close) { Ok(items) } else { self.expected(&format!("`,` or `{close}`")) }
    }

    /// Skips the rest of a statement or item that began at the token `start`.
    fn recover(&mut self, start: usize) {
        let count = |brace| self.tokens[start..self.at].iter().filter(|t| t.text == brace).count();
        let (mut open, mut in_expression) = (count("{").saturating_sub(count("}")), true);
        while !self.is_done() && (open > 0 || self.fixed() != "}") {
            let before = self.tokens[self.at.saturating_sub(1)].text;
            match self.next().text {
                ";" if open == 0 || in_expression => return,
                "{" => {
                    in_expression &= before != ")" && open > 0;
                    open += 1;
                }
                "}" if open == 1 && !in_expression && !matches!(self.fixed(), "else" | ";") => {
                    return;
                }
                "}" => open -= 1,
                _ => {}
            }
        }
    }
}
