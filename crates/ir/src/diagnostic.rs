//! Messages about a program, and how they are shown.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use crate::{Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
}

/// Whether rendered text holds a terminal's colour codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Coloured,
}

/// An error or warning at a place in the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    /// Other places that bear on it, each with a few words.
    pub labels: Vec<(Span, String)>,
    /// Facts that explain it.
    pub notes: Vec<String>,
    /// The remedy.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        let (severity, message) = (Severity::Error, message.into());
        Self { severity, message, span, labels: Vec::new(), notes: Vec::new(), help: None }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    pub fn with_label(mut self, span: Span, label: impl Into<String>) -> Self {
        self.labels.push((span, label.into()));
        self
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Offers the known name that is nearest to a misspelt one, if any is near.
    pub fn with_suggestion(
        self,
        wrong: &str,
        known: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        /// The distance takes time and memory in the square of the length.
        const LONGEST: usize = 256;
        let limit = wrong.chars().count().div_ceil(3).min(3);
        let measure = |name: &str| {
            let is_near =
                name != wrong && name.len().abs_diff(wrong.len()) <= limit && name.len() <= LONGEST;
            let distance =
                || strsim::damerau_levenshtein(&wrong.to_lowercase(), &name.to_lowercase());
            is_near.then(|| (distance(), name.to_owned()))
        };
        match known.into_iter().filter_map(|name| measure(name.as_ref())).min() {
            Some((distance, name)) if distance <= limit && distance < wrong.len() => {
                self.with_help(format!("did you mean `{name}`?"))
            }
            _ => self,
        }
    }

    /// The message with its source excerpts.
    pub fn render(&self, sources: &Sources, style: Style) -> String {
        let excerpt = |span: Span, kind: AnnotationKind, label| {
            let file = sources.file(span)?;
            let annotation = kind.span(file.bytes(span)).label(label);
            Some(Snippet::source(&*file.text).path(&*file.name).annotation(annotation))
        };
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let labels = self.labels.iter();
        let group = Group::with_title(level.primary_title(&*self.message))
            .elements(excerpt(self.span, AnnotationKind::Primary, None))
            .elements(labels.filter_map(|(at, text)| {
                excerpt(*at, AnnotationKind::Context, Some(text.as_str()))
            }))
            .elements(self.notes.iter().map(|note| Level::NOTE.message(&**note)))
            .elements(self.help.as_deref().map(|help| Level::HELP.message(help)));
        let renderer = match style {
            Style::Plain => Renderer::plain(),
            Style::Coloured => Renderer::styled(),
        };
        renderer.render(&[group])
    }
}
