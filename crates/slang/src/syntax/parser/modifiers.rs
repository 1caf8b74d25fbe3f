//! Keywords and attributes before a declaration, and the annotations after its name.

use super::{BRACKETS, Kind, Meaning, Name, PARENTHESES, Parsed, Parser};
use crate::syntax::ast::{Attribute, Expr, Ident, Keyword, Keywords, Modifiers};

/// What a modifier stands for. Some mean nothing here.
fn keywords(word: &str) -> Option<Keywords> {
    let none = Keywords::default();
    Some(none.with(match word {
        "static" => Keyword::Static,
        "const" => Keyword::Const,
        "constexpr" => Keyword::Constexpr,
        "uniform" => Keyword::Uniform,
        "groupshared" => Keyword::GroupShared,
        "extern" => Keyword::Extern,
        "export" => Keyword::Export,
        "__exported" => Keyword::Exported,
        "public" => Keyword::Public,
        "internal" => Keyword::Internal,
        "private" => Keyword::Private,
        "in" => Keyword::In,
        "out" => Keyword::Out,
        "inout" => return Some(none.with(Keyword::In).with(Keyword::Out)),
        "__ref" => Keyword::Ref,
        "__constref" => Keyword::ConstRef,
        "precise" => Keyword::Precise,
        "volatile" => Keyword::Volatile,
        "globallycoherent" | "coherent" => Keyword::Coherent,
        "row_major" => Keyword::RowMajor,
        "column_major" => Keyword::ColumnMajor,
        "inline" => Keyword::Inline,
        "override" => Keyword::Override,
        "no_diff" => Keyword::NoDiff,
        "__prefix" => Keyword::Prefix,
        "__postfix" => Keyword::Postfix,
        "nointerpolation" | "noperspective" | "linear" | "sample" | "centroid" | "point"
        | "line" | "triangle" | "lineadj" | "triangleadj" | "vertices" | "indices"
        | "primitives" | "payload" | "pervertex" | "unorm" | "snorm" | "dyn" => return Some(none),
        "shared" | "highp" | "mediump" | "lowp" | "restrict" | "readonly" | "writeonly"
        | "dynamic_uniform" | "reordercoherent" | "explicit" | "param" | "require" | "__global"
        | "__extern_cpp" => {
            return Some(none);
        }
        _ => return None,
    }))
}

/// Modifiers with arguments. They are kept as attributes.
pub fn takes_arguments(word: &str) -> bool {
    matches!(
        word,
        "__implicit_conversion" | "__intrinsic_op" | "__target_intrinsic" | "__glsl_extension"
    ) || matches!(word, "__specialized_for_target" | "__glsl_version" | "__intrinsic_type")
}

impl Parser<'_, '_> {
    /// Most modifiers are also legal names: `sample = 1;` and `point p;` have none.
    pub(super) fn is_modifier(&self, index: usize) -> bool {
        let word = self.token(index).text;
        word.starts_with(|first: char| first.is_ascii_lowercase() || first == '_')
            && keywords(word).is_some()
            && match self.token(index + 1).text {
                "[" | "::" | "(" => {
                    matches!(word, "public" | "private" | "internal" | "static" | "const")
                        || matches!(word, "inline" | "export" | "extern" | "uniform" | "override")
                }
                _ => {
                    self.is_operand_word(index + 1)
                        && self.names.meaning(word) != Some(Meaning::Type)
                }
            }
    }

    pub(super) fn modifiers(&mut self) -> Parsed<Modifiers> {
        let mut modifiers = Modifiers::default();
        self.more_modifiers(&mut modifiers)?;
        Ok(modifiers)
    }

    pub(super) fn more_modifiers(&mut self, modifiers: &mut Modifiers) -> Parsed<()> {
        loop {
            modifiers.keywords = modifiers.keywords.union(self.keywords());
            if self.is_at("[") {
                modifiers.attributes.extend(self.attribute_list()?);
            } else if takes_arguments(self.text()) {
                modifiers.attributes.push(self.attribute()?);
            } else if self.is_at("layout") && self.is_prefix(self.at, "layout") {
                self.advance();
                modifiers.attributes.extend(self.list(PARENTHESES, Self::attribute)?);
            } else {
                return Ok(());
            }
        }
    }

    pub(super) fn keywords(&mut self) -> Keywords {
        let mut all = Keywords::default();
        while self.is_modifier(self.at) {
            all = all.union(keywords(self.advance().text).unwrap_or_default());
        }
        all
    }

    pub(super) fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.is_at("[") {
            attributes.extend(self.attribute_list()?);
        }
        Ok(attributes)
    }

    /// `[a, b(c)]` or `[[a]]`.
    fn attribute_list(&mut self) -> Parsed<Vec<Attribute>> {
        if self.text_ahead(1) == "[" {
            return self.enclosed(BRACKETS, Self::bracketed_attributes);
        }
        self.bracketed_attributes()
    }

    /// The commas between them may be left out.
    fn bracketed_attributes(&mut self) -> Parsed<Vec<Attribute>> {
        self.enclosed(BRACKETS, |parser| {
            let mut attributes = Vec::new();
            while parser.is_name(parser.at) || parser.is_at("::") {
                attributes.push(parser.attribute()?);
                parser.eat(",");
            }
            Ok(attributes)
        })
    }

    fn attribute(&mut self) -> Parsed<Attribute> {
        self.eat("::");
        let (start, path) = (self.peek().span, self.path("::", "_")?);
        let name = Ident { name: Name::new(&path), span: self.since(start) };
        let args = match self.text() {
            "(" => self.arguments()?,
            _ => self.after("=", Self::assignment)?.into_iter().collect(),
        };
        Ok(Attribute { name, args, span: self.since(name.span) })
    }

    /// Any number of `: SEMANTIC`, `: register(…)` and `: packoffset(…)`. Returns the width, if one
    /// of them is that of a bit field.
    pub(super) fn annotations(&mut self, modifiers: &mut Modifiers) -> Parsed<Option<Expr>> {
        let mut bit_width = None;
        while self.eat(":") {
            let is_constant =
                self.names.constants.contains(self.text()) || self.text_ahead(1) == "::";
            if self.peek().kind != Kind::Word || is_constant {
                bit_width = Some(self.conditional()?);
            } else if self.text_ahead(1) == "(" {
                modifiers.attributes.push(self.attribute()?);
            } else {
                modifiers.semantic = Some(self.word());
            }
        }
        Ok(bit_width)
    }
}
