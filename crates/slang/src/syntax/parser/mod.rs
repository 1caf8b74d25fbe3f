//! Tokens to a tree, by recursive descent. This file has the cursor, errors and limits.
//!
//! The parser never backtracks: where the grammar is ambiguous, `lookahead` decides. After an error
//! it skips to the end of the enclosing brackets, statement or declaration and goes on.

mod aggregate;
mod decl;
mod expr;
mod function;
mod generics;
mod lookahead;
mod modifiers;
mod qualified;
pub(super) mod script;
mod stmt;
mod types;

use raddle_ir::{Diagnostic, Span};

use super::ast::{Expr, ExprKind, Ident, Keyword};
use super::lexer::{Kind, Token};
use super::{Language, Name};
use lookahead::{Meaning, Names};

/// Of brackets, blocks and prefix operators.
const MAX_NESTING: u32 = 256;
/// Of the tree, in which `a + b + c` and `else if` chains add a level for each link.
const MAX_HEIGHT: u32 = 2000;

/// An error that is already among the diagnostics.
pub struct Reported;

type Parsed<T> = Result<T, Reported>;

pub struct Parser<'a, 'env> {
    /// Each `>` is a token of its own here, so that `>>` can close two lists.
    tokens: Vec<Token<'a>>,
    /// For an opening bracket or `<`, the index of the token that closes it; otherwise 0.
    partners: Vec<u32>,
    at: usize,
    language: Language,
    has_tuple_syntax: bool,
    /// A library's text and the offset of its start, for the bodies that were skipped.
    library: (&'static str, u32),
    names: Names<'a>,
    /// The index of the token from which each `#pragma pack_matrix` holds, and its order.
    matrix_orders: Vec<(usize, Keyword)>,
    /// Whether a `>` here ends a list of generic arguments.
    in_angles: bool,
    nesting: u32,
    /// Of the tallest tree that has been built at this level of nesting.
    height: u32,
    /// Errors before this token would only follow from an earlier one.
    quiet_until: usize,
    diagnostics: &'env mut Vec<Diagnostic>,
}

impl<'a, 'env> Parser<'a, 'env> {
    /// `tokens` end in [`Kind::End`].
    pub fn new(
        tokens: Vec<Token<'a>>,
        language: Language,
        diagnostics: &'env mut Vec<Diagnostic>,
    ) -> Self {
        let (tokens, matrix_orders) = lookahead::prepare(tokens, diagnostics);
        Parser {
            matrix_orders,
            partners: lookahead::match_brackets(&tokens),
            names: Names::with_types_of(&tokens),
            tokens,
            at: 0,
            language,
            has_tuple_syntax: false,
            library: ("", 0),
            in_angles: false,
            nesting: 0,
            height: 0,
            quiet_until: 0,
            diagnostics,
        }
    }

    pub fn with_library(self, text: &'static str, start: u32) -> Self {
        Parser { library: (text, start), ..self }
    }

    fn token(&self, index: usize) -> &Token<'a> {
        &self.tokens[index.min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &Token<'a> {
        &self.tokens[self.at]
    }

    fn text(&self) -> &'a str {
        self.peek().text
    }

    fn text_ahead(&self, distance: usize) -> &'a str {
        self.token(self.at + distance).text
    }

    fn is_at(&self, text: &str) -> bool {
        self.text() == text
    }

    fn is_at_end(&self) -> bool {
        self.peek().kind == Kind::End
    }

    fn advance(&mut self) -> Token<'a> {
        let token = *self.peek();
        self.jump(self.at + 1);
        token
    }

    fn jump(&mut self, index: usize) {
        self.at = index.min(self.tokens.len() - 1);
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is_at(text);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// A `;` that is missing at the end of a line is reported there, and parsing goes on.
    fn expect_semicolon(&mut self) -> Parsed<()> {
        if !self.is_at(";") && (self.peek().starts_line || self.is_at("}")) {
            let end = self.previous_span().end;
            self.error(Span { start: end, end }, "expected `;`");
            return Ok(());
        }
        self.expect(";")
    }

    /// What `rule` gives, if the next token is `text`.
    fn after<T>(
        &mut self,
        text: &str,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        if self.eat(text) { rule(self).map(Some) } else { Ok(None) }
    }

    fn ident(&mut self) -> Parsed<Ident> {
        if !self.is_name(self.at) {
            return Err(self.expected("a name"));
        }
        Ok(self.word())
    }

    /// Names with `separator` between them, joined by `joint`.
    fn path(&mut self, separator: &str, joint: &str) -> Parsed<String> {
        let mut path = self.ident()?.name.to_string();
        while self.eat(separator) {
            path.extend([joint, self.ident()?.name.as_str()]);
        }
        Ok(path)
    }

    /// Takes the next token as a name, whatever it is.
    fn word(&mut self) -> Ident {
        let token = self.advance();
        Ident { name: Name::new(token.text), span: token.span }
    }

    /// A name that is being declared.
    fn new_name(&mut self, meaning: Meaning) -> Parsed<Ident> {
        let ident = self.ident()?;
        self.names.declare(ident.name.as_str(), meaning);
        Ok(ident)
    }

    fn previous_span(&self) -> Span {
        self.tokens[self.at.saturating_sub(1)].span
    }

    /// From `start` to the last token that was taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.previous_span())
    }

    fn finish(&self, kind: ExprKind, start: Span) -> Expr {
        Expr::new(kind, self.since(start))
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        if self.at >= self.quiet_until {
            crate::messages::add(self.diagnostics, Diagnostic::error(span, message));
            self.quiet_until = self.at + 1;
        }
        Reported
    }

    fn expected(&mut self, what: &str) -> Reported {
        let token = *self.peek();
        match token.kind {
            Kind::End => self.error(self.previous_span(), format!("expected {what} after this")),
            Kind::Skipped => self.error(token.span, format!("expected {what}, found `{{`")),
            _ => self.error(token.span, format!("expected {what}, found `{}`", token.text)),
        }
    }

    /// Runs a rule that may lead back to itself.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.give_up(format!("this nests more than {MAX_NESTING} levels deep")));
        }
        let outer_height = std::mem::take(&mut self.height);
        self.nesting += 1;
        let result = rule(self);
        self.nesting -= 1;
        self.height = outer_height.max(self.height + 1);
        result
    }

    /// Notes that a loop has put a node on top of what it has built.
    fn grow(&mut self) -> Parsed<()> {
        self.height += 1;
        if self.height > MAX_HEIGHT {
            return Err(self.give_up(format!("this chain has more than {MAX_HEIGHT} links")));
        }
        Ok(())
    }

    fn give_up(&mut self, message: String) -> Reported {
        self.error(self.peek().span, message);
        self.jump(usize::MAX);
        self.quiet_until = usize::MAX;
        Reported
    }

    /// Runs a rule whose declarations end with it.
    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.names.mark();
        let result = rule(self);
        self.names.forget_since(mark);
        result
    }

    /// Runs `rule` between a pair of brackets. After an error the cursor is past them, if they match.
    fn enclosed<T>(
        &mut self,
        [open, close]: [&str; 2],
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let partner = self.partner(self.at);
        self.expect(open)?;
        let outer = std::mem::replace(&mut self.in_angles, open == "<");
        let result = rule(self).and_then(|inside| self.expect(close).map(|()| inside));
        self.in_angles = outer;
        if let (Err(Reported), Some(partner)) = (&result, partner) {
            self.jump(self.at.max(partner + 1));
        }
        result
    }

    /// Items between brackets, with commas between them and perhaps after the last.
    fn list<T>(
        &mut self,
        brackets: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.enclosed(brackets, |parser| {
            let mut items = Vec::new();
            while !parser.is_at(brackets[1]) {
                items.push(item(parser)?);
                if !parser.eat(",") && !parser.is_at(brackets[1]) {
                    return Err(parser.expected(&format!("`,` or `{}`", brackets[1])));
                }
            }
            Ok(items)
        })
    }

    /// One or more items with commas between them.
    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Runs `item` on all that is between braces. An error spoils only its own item.
    fn braced(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let open = self.peek().span;
        self.expect("{")?;
        let outer = std::mem::take(&mut self.in_angles);
        while !self.is_at("}") && !self.is_at_end() {
            self.recovering(&mut item);
        }
        self.in_angles = outer;
        if !self.eat("}") {
            self.error(open, "this `{` has no `}`");
        }
        Ok(())
    }

    /// Runs a rule for a statement or declaration. If it fails, skips the rest of that.
    fn recovering(&mut self, item: impl FnOnce(&mut Self) -> Parsed<()>) {
        let start = self.at;
        if item(self).is_ok() {
            return;
        }
        if self.at == start || !(self.is_at("}") || self.tokens[self.at - 1].text == "}") {
            self.skip_item();
        }
    }

    /// Skips past the next `;` or block, or up to a later `}`.
    fn skip_item(&mut self) {
        while !self.is_at_end() {
            let text = self.text();
            self.skip_tree();
            if matches!(text, ";" | "{" | "}") || self.is_at("}") {
                break;
            }
        }
    }

    /// Skips one token, or from an opening bracket to its end.
    fn skip_tree(&mut self) {
        let partner = self.partner(self.at).filter(|_| !self.is_at("<"));
        self.jump(partner.unwrap_or(self.at) + 1);
    }
}

const PARENTHESES: [&str; 2] = ["(", ")"];
const BRACKETS: [&str; 2] = ["[", "]"];
const BRACES: [&str; 2] = ["{", "}"];
const ANGLES: [&str; 2] = ["<", ">"];
