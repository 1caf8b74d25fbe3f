//! What the tests of the syntax share: parsing from memory, and trees as short text.

mod declarations;
mod errors;
mod expressions;
mod preprocessor;

use raddle_ir::Sources;

use super::ast::{DeclKind, Expr, ExprKind, Stmt, StmtKind, Unit};
use super::{File, Includes, Language, Settings, parse};

struct Memory<'a>(&'a [(&'a str, &'a str)]);

impl Includes for Memory<'_> {
    fn include(&mut self, path: &str, _from: &str) -> Result<File, String> {
        let (_, text) = self.0.iter().find(|file| file.0 == path).ok_or(format!("no `{path}`"))?;
        Ok(file(path, text))
    }
}

fn file(name: &str, text: &str) -> File {
    File::decode(name.to_owned(), text.as_bytes())
}

/// The tree, and each diagnostic as `line: message`.
fn parse_with(text: &str, settings: Settings<'_>, others: &[(&str, &str)]) -> (Unit, Vec<String>) {
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let main = file("main", text);
    let unit = parse(main, &settings, &mut Memory(others), &mut sources, &mut diagnostics);
    let line = |span| sources.locate(span).expect("a diagnostic has a place").line;
    (unit, diagnostics.iter().map(|d| format!("{}: {}", line(d.span), d.message)).collect())
}

fn errors(text: &str) -> Vec<String> {
    parse_with(text, Settings::default(), &[]).1
}

fn valid(language: Language, text: &str) -> Unit {
    let (unit, errors) = parse_with(text, Settings { language, ..Settings::default() }, &[]);
    assert_eq!(errors, [""; 0], "in {text}");
    unit
}

/// The statements of a function with this body, which follows `context`.
fn statements(context: &str, body: &str) -> Vec<Stmt> {
    let unit = valid(Language::Slang, &format!("{context}\nvoid test() {{ {body} }}"));
    match &unit.decls.last().unwrap().kind {
        DeclKind::Function(function) => function.body.as_ref().unwrap().block().stmts.clone(),
        other => panic!("{other:?} is not a function"),
    }
}

fn expression(context: &str, text: &str) -> String {
    match &statements(context, &format!("return {text};"))[0].kind {
        StmtKind::Return(Some(value)) => show(value),
        other => panic!("{other:?} is not a return"),
    }
}

/// The expression with every operation in parentheses, and generic arguments in `«»`.
fn show(expr: &Expr) -> String {
    let list = |items: &[Expr]| items.iter().map(show).collect::<Vec<_>>().join(", ");
    match &*expr.kind {
        ExprKind::Int(literal) => literal.value.to_string(),
        ExprKind::Float(literal) => format!("{:?}", literal.value),
        ExprKind::String(text) => format!("{text:?}"),
        ExprKind::Name(name) => name.to_string(),
        ExprKind::Paren(inner) => show(inner),
        ExprKind::Member { base, member } => format!("{}.{}", show(base), member.name),
        ExprKind::Generic { base, args } => format!("{}«{}»", show(base), list(args)),
        ExprKind::Call { callee, args } => format!("{}({})", show(callee), list(args)),
        ExprKind::Index { base, args } => format!("{}[{}]", show(base), list(args)),
        ExprKind::Unary { op, operand } => format!("({op:?} {})", show(operand)),
        ExprKind::Binary { op, left, right } => {
            format!("({} {} {})", show(left), op.symbol(), show(right))
        }
        ExprKind::Assign { op, target, value } => {
            format!("({} {}= {})", show(target), op.map_or("", |op| op.symbol()), show(value))
        }
        ExprKind::Conditional { condition, then, otherwise } => {
            format!("({} ? {} : {})", show(condition), show(then), show(otherwise))
        }
        ExprKind::Cast { ty, value } => format!("(cast {} {})", show(ty), show(value)),
        ExprKind::Is { value, ty } => format!("({} is {})", show(value), show(ty)),
        ExprKind::Comma(items) => format!("(comma {})", list(items)),
        ExprKind::Tuple(items) => format!("(tuple {})", list(items)),
        ExprKind::InitList(items) => format!("{{{}}}", list(items)),
        ExprKind::Expand(inner) => format!("(expand {})", show(inner)),
        ExprKind::Each(inner) => format!("(each {})", show(inner)),
        ExprKind::Pointer(inner) => format!("{}*", show(inner)),
        ExprKind::Query { query, args } => format!("{query:?}({})", list(args)),
        ExprKind::Lambda { params, .. } => format!("(lambda of {})", params.len()),
        other => format!("{other:?}"),
    }
}
