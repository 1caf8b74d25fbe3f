//! Defining and expanding macros.
//!
//! An expansion is pushed back in front of the input, above a mark that ends it. Until that mark is
//! read its macro is active, and a mention of an active macro never expands.

use std::rc::Rc;

use raddle_ir::Diagnostic;

use super::{Bodies, Kind, Preprocessor, Token, lex, spell, weight};

/// Of macro calls inside the arguments of macro calls.
const MAX_ARGUMENT_DEPTH: usize = 256;
const MAX_PARAMETERS: usize = 256;

pub struct Macro<'a> {
    name: Token<'a>,
    /// `None` without parentheses.
    params: Option<Params<'a>>,
    body: Vec<Token<'a>>,
}

#[derive(Default, PartialEq)]
struct Params<'a> {
    names: Vec<&'a str>,
    /// The last takes all further arguments.
    is_variadic: bool,
}

pub enum Pending<'a> {
    Token(Token<'a>),
    EndOfMacro(&'a str),
    /// The end of a list that is being expanded on its own.
    EndOfList,
}

/// A use of a macro.
struct Call<'a, 'm> {
    site: Token<'a>,
    params: &'m Params<'a>,
    args: Vec<Vec<Token<'a>>>,
    /// Each argument is expanded at most once, and only if it is used that way.
    expanded: Vec<Option<Vec<Token<'a>>>>,
}

impl Call<'_, '_> {
    fn parameter(&self, token: &Token<'_>) -> Option<usize> {
        self.params.names.iter().position(|&name| name == token.text)
    }

    fn is_rest(&self, token: &Token<'_>) -> bool {
        self.params.is_variadic && self.params.names.last() == Some(&token.text)
    }
}

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.macros.contains_key(name) || matches!(name, "__LINE__" | "__FILE__")
    }

    pub(super) fn define(&mut self, directive: Token<'a>, line: &[Token<'a>]) {
        if self.macro_name(directive, line).is_none() {
            return;
        }
        let (name, mut body, mut params) = (line[0], &line[1..], None);
        if body.first().is_some_and(|open| open.text == "(" && !open.follows_space) {
            let close = body.iter().position(|token| token.text == ")");
            params = close.and_then(|close| parameters(&body[1..close]));
            let (Some(close), Some(_)) = (close, &params) else {
                return self.error(name.span, "expected names of parameters and then `)`");
            };
            if close > 2 * MAX_PARAMETERS + 1 {
                return self
                    .error(name.span, format!("a macro has at most {MAX_PARAMETERS} parameters"));
            }
            body = &body[close + 1..];
        }
        let ends = [body.first(), body.last()];
        if let Some(paste) = ends.into_iter().flatten().find(|token| token.text == "##") {
            return self.error(paste.span, "`##` needs a token on each side");
        }
        let new = Rc::new(Macro { name, params, body: body.to_vec() });
        if let Some(old) = self.macros.insert(name.text, new.clone())
            && (old.params != new.params || spell(&old.body) != spell(&new.body))
        {
            let warning = Diagnostic::warning(name.span, format!("`{}` is redefined", name.text));
            self.report(warning.with_label(old.name.span, "it was defined here"));
        }
    }

    pub(super) fn next_unexpanded(&mut self) -> Option<Token<'a>> {
        loop {
            match self.pending.pop() {
                None => return self.next_from_file(),
                Some(Pending::Token(mut token)) => {
                    token.may_expand &=
                        token.kind == Kind::Word && !self.active.contains(token.text);
                    return Some(token);
                }
                Some(Pending::EndOfMacro(name)) => drop(self.active.remove(name)),
                Some(Pending::EndOfList) => {
                    self.pending.push(Pending::EndOfList);
                    return None;
                }
            }
        }
    }

    pub(super) fn next_expanded(&mut self) -> Option<Token<'a>> {
        loop {
            let token = self.next_unexpanded()?;
            if token.kind != Kind::Word || !token.may_expand {
                return Some(token);
            }
            let Some(definition) = self.macros.get(token.text).cloned() else {
                return Some(self.builtin(token).unwrap_or(token));
            };
            if definition.params.is_some() && !self.eat_open_parenthesis() {
                return Some(token);
            }
            self.expand(token, &definition);
        }
    }

    /// Expands a list apart from what follows it.
    pub(super) fn expand_all(&mut self, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
        self.expand_with(tokens, Self::next_expanded)
    }

    pub(super) fn expand_with(
        &mut self,
        tokens: &[Token<'a>],
        next: fn(&mut Self) -> Option<Token<'a>>,
    ) -> Vec<Token<'a>> {
        self.pending.push(Pending::EndOfList);
        self.pending.extend(tokens.iter().rev().copied().map(Pending::Token));
        let expanded = std::iter::from_fn(|| next(self)).collect();
        self.pending.pop();
        expanded
    }

    fn builtin(&self, token: Token<'a>) -> Option<Token<'a>> {
        let (kind, text) = match (token.text, self.open.last()?) {
            ("__LINE__", file) => {
                (Kind::Number, (i64::from(token.line) + file.line_offset).to_string())
            }
            ("__FILE__", file) => (Kind::String, quote(file.shown_name)),
            _ => return None,
        };
        Some(token.replaced(kind, self.arena.alloc_str(&text)))
    }

    fn eat_open_parenthesis(&mut self) -> bool {
        let next = self.next_unexpanded();
        self.pending.extend(next.filter(|next| next.text != "(").map(Pending::Token));
        next.is_some_and(|next| next.text == "(")
    }

    fn expand(&mut self, mut site: Token<'a>, definition: &Macro<'a>) {
        let none = Params::default();
        let (params, args) = match &definition.params {
            None => (&none, Vec::new()),
            Some(params) => match self.arguments(&mut site, params) {
                Some(args) => (params, args),
                None => return,
            },
        };
        let mut call = Call { site, params, expanded: vec![None; args.len()], args };
        let mut tokens = self.substitute(&definition.body, &mut call);
        if let Some(first) = tokens.first_mut() {
            (first.follows_space, first.starts_line) = (site.follows_space, site.starts_line);
        }
        if self.spend(1, site.span) {
            self.active.insert(site.text);
            self.pending.push(Pending::EndOfMacro(site.text));
            self.pending.extend(tokens.into_iter().rev().map(Pending::Token));
        }
    }

    /// Reads up to the `)` of a call, and makes `site` cover it.
    fn arguments(
        &mut self,
        site: &mut Token<'a>,
        params: &Params<'a>,
    ) -> Option<Vec<Vec<Token<'a>>>> {
        let (wanted, mut depth) = (params.names.len(), 0);
        let (mut args, mut current) = (Vec::new(), Vec::new());
        let close = loop {
            let Some(token) = self.next_unexpanded() else {
                self.error(site.span, format!("the arguments of `{}` have no `)`", site.text));
                return None;
            };
            match token.text {
                ")" if depth == 0 => break token,
                "," if depth == 0 && !(params.is_variadic && args.len() + 1 == wanted) => {
                    args.push(std::mem::take(&mut current));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            current.push(token);
        };
        site.span = site.span.to(close.span);
        if wanted > 0 || !args.is_empty() || !current.is_empty() {
            args.push(current);
        }
        if params.is_variadic && args.len() + 1 == wanted {
            args.push(Vec::new());
        }
        if args.len() != wanted {
            let (name, given) = (site.text, args.len());
            let plural = if wanted == 1 { "" } else { "s" };
            self.error(site.span, format!("`{name}` takes {wanted} argument{plural}, not {given}"));
            return None;
        }
        self.spend(args.iter().map(Vec::len).sum(), site.span).then_some(args)
    }

    /// The body with arguments in place of parameters, and `#` and `##` applied.
    fn substitute(&mut self, mut body: &[Token<'a>], call: &mut Call<'a, '_>) -> Vec<Token<'a>> {
        let (mut out, mut piece_start) = (Vec::with_capacity(body.len()), 0);
        while let [first, rest @ ..] = body {
            if first.text != "##" || rest.is_empty() {
                piece_start = out.len();
                body = self.piece(body, call, &mut out);
            } else if call.is_rest(&rest[0]) && out.last().is_some_and(|last| last.text == ",") {
                // `, ## __VA_ARGS__` drops the comma if nothing follows it.
                if call.args.last().is_some_and(Vec::is_empty) {
                    out.pop();
                    piece_start = out.len();
                }
                body = rest;
            } else {
                let joint = out.len();
                body = match call.parameter(&rest[0]) {
                    Some(index) => self.append(&call.args[index], &rest[0], &mut out, &rest[1..]),
                    None => self.piece(rest, call, &mut out),
                };
                if piece_start < joint && joint < out.len() {
                    let pasted = self.paste(out[joint - 1], out[joint], call.site);
                    out.splice(joint - 1..=joint, pasted);
                }
            }
        }
        out
    }

    /// Appends what the start of `body` stands for, and returns the rest.
    fn piece<'b>(
        &mut self,
        body: &'b [Token<'a>],
        call: &mut Call<'a, '_>,
        out: &mut Vec<Token<'a>>,
    ) -> &'b [Token<'a>] {
        let rest = &body[1..];
        // Messages about a macro's own tokens point at its use.
        let first = Token { span: call.site.span, line: call.site.line, ..body[0] };
        if let Some(index) = call.parameter(&first) {
            if rest.first().is_some_and(|next| next.text == "##") {
                return self.append(&call.args[index], &first, out, rest);
            }
            let expanded = call.expanded[index]
                .get_or_insert_with(|| self.expand_argument(&call.args[index], call.site));
            self.append(expanded, &first, out, rest)
        } else if first.text == "#"
            && let Some(index) = rest.first().and_then(|next| call.parameter(next))
        {
            let text = self.arena.alloc_str(&quote(&spell(&call.args[index])));
            self.spend(text.len(), first.span);
            self.append(&[first.replaced(Kind::String, text)], &first, out, &rest[1..])
        } else if first.text == "__VA_OPT__"
            && let Some((inside, rest)) = split_parenthesised(rest)
        {
            let has_rest = call.args.last().is_some_and(|rest| !rest.is_empty());
            let tokens = if has_rest { self.substitute(inside, call) } else { Vec::new() };
            self.append(&tokens, &first, out, rest)
        } else {
            self.append(&[first], &first, out, rest)
        }
    }

    /// Appends `tokens` in the place of `at`. Returns `rest`, or nothing once past the limit.
    fn append<'b>(
        &mut self,
        tokens: &[Token<'a>],
        at: &Token<'a>,
        out: &mut Vec<Token<'a>>,
        rest: &'b [Token<'a>],
    ) -> &'b [Token<'a>] {
        if !self.spend(weight(tokens).max(1), at.span) {
            return &[];
        }
        if let [first, others @ ..] = tokens {
            out.push(Token { follows_space: at.follows_space, ..*first });
            out.extend_from_slice(others);
        }
        rest
    }

    fn expand_argument(&mut self, argument: &[Token<'a>], site: Token<'a>) -> Vec<Token<'a>> {
        if self.argument_depth == MAX_ARGUMENT_DEPTH {
            self.give_up(
                site.span,
                format!("macro calls nest more than {MAX_ARGUMENT_DEPTH} deep"),
            );
            return Vec::new();
        }
        self.argument_depth += 1;
        let expanded = self.expand_all(argument);
        self.argument_depth -= 1;
        expanded
    }

    /// The joined text as tokens. Like the shader compilers, this lets it be more than one.
    fn paste(&mut self, left: Token<'a>, right: Token<'a>, site: Token<'a>) -> Vec<Token<'a>> {
        if !self.spend(left.text.len() + right.text.len(), site.span) {
            return Vec::new();
        }
        let text = self.arena.alloc_str(&[left.text, right.text].concat());
        let place = Token { follows_space: left.follows_space, ..site };
        let tokens = lex(text, 0, Bodies::Lex, self.arena).into_iter();
        let tokens = tokens.filter(|token| token.kind != Kind::End);
        tokens.map(|token| place.replaced(token.kind, token.text)).collect()
    }
}

fn parameters<'a>(list: &[Token<'a>]) -> Option<Params<'a>> {
    let mut params = Params::default();
    for param in list.split(|token| token.text == ",").filter(|_| !list.is_empty()) {
        let name = match param {
            _ if params.is_variadic => return None,
            [dots] if dots.text == "..." => "__VA_ARGS__",
            [name] if name.kind == Kind::Word => name.text,
            [name, dots] if name.kind == Kind::Word && dots.text == "..." => name.text,
            _ => return None,
        };
        params.names.push(name);
        params.is_variadic = param.last()?.text == "...";
    }
    Some(params)
}

/// What is inside the parentheses of a `__VA_OPT__`, which may not nest, and what follows them.
fn split_parenthesised<'b, 'a>(
    tokens: &'b [Token<'a>],
) -> Option<(&'b [Token<'a>], &'b [Token<'a>])> {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "(" => depth += 1,
            _ if depth == 0 => break,
            "__VA_OPT__" => break,
            ")" if depth == 1 => return Some((&tokens[1..at], &tokens[at + 1..])),
            ")" => depth -= 1,
            _ => {}
        }
    }
    None
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
