//! A program as a tree of text, which knows just enough to be shrunk.

use crate::types::Ty;

#[derive(Clone, PartialEq)]
pub enum Role {
    /// Has to stay as it is, though its children need not.
    Fixed,
    /// Statements or declarations, any of which can go.
    List,
    /// Any other value of its type can take its place. The type goes by its plainest value.
    Value(String),
}

#[derive(Clone)]
pub struct Node {
    pub role: Role,
    /// Each `$` stands for the next child. A list has none.
    template: String,
    pub children: Vec<Node>,
}

impl Node {
    pub fn new(template: impl Into<String>, children: impl IntoIterator<Item = Node>) -> Node {
        let (template, children) = (template.into(), Vec::from_iter(children));
        assert_eq!(template.matches('$').count(), children.len(), "in `{template}`");
        Node { role: Role::Fixed, template, children }
    }

    pub fn text(text: impl Into<String>) -> Node {
        Node::new(text, [])
    }

    pub fn list(children: Vec<Node>) -> Node {
        Node { role: Role::List, template: String::new(), children }
    }

    /// `open`, the items with commas between them, and `close`.
    pub fn commas(open: &str, items: Vec<Node>, close: &str) -> Node {
        Node::new(format!("{open}{}{close}", vec!["$"; items.len()].join(", ")), items)
    }

    pub fn call(function: impl std::fmt::Display, arguments: Vec<Node>) -> Node {
        Node::commas(&format!("{function}("), arguments, ")")
    }

    pub fn of_type(self, ty: &Ty) -> Node {
        self.like(ty.plain_value())
    }

    pub fn like(self, plainest: String) -> Node {
        Node { role: Role::Value(plainest), ..self }
    }

    pub fn flat(&self) -> String {
        let children = self.children.iter().map(Node::flat);
        if self.role == Role::List {
            return children.map(|line| line + "\n").collect();
        }
        let pieces = self.template.split('$').zip(children.chain([String::new()]));
        pieces.map(|(text, child)| format!("{text}{child}")).collect()
    }

    /// The text, indented by its braces.
    pub fn pretty(&self) -> String {
        let mut depth = 0;
        let indent = |line: &str| {
            depth -= usize::from(line.starts_with('}'));
            let indented = format!("{}{line}\n", "    ".repeat(depth));
            depth += usize::from(line.ends_with('{'));
            indented
        };
        self.flat().lines().filter(|line| !line.is_empty()).map(indent).collect()
    }
}
