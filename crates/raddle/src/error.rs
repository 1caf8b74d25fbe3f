//! What can go wrong, and how it is told.

use std::fmt;
use std::sync::Arc;

use raddle_ir::{Diagnostic, Sources, Style};

/// All that can go wrong. Each prints as a message for a person.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program does not compile.
    #[error("{0}")]
    Program(Diagnostics),
    /// The launch ran to its end, but an assert failed or the `check` device found a fault.
    #[error("{faults}")]
    Faulted {
        /// One for each place in the source.
        faults: Diagnostics,
        /// What a launch printed.
        printed: String,
    },
    /// The entry point reaches parameters that have no value.
    #[error("no value is bound to {}", list(.0.iter().map(|unbound| &unbound.name)))]
    Unbound(Vec<Unbound>),
    /// A name, a value or a size that the caller gave does not suit the program.
    #[error("{0}")]
    Input(String),
    /// The device is missing, or cannot do what is asked.
    #[error("{0}")]
    Device(String),
    /// A [`Cancel`](crate::Cancel) flag was set.
    #[error("the launch was cancelled")]
    Cancelled,
    /// What host code prints could not be written.
    #[error("cannot write what the program prints: {0}")]
    Output(std::io::Error),
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] raddle_formats::Error),
}

/// A parameter, or a part of one, that needs a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unbound {
    /// The name or path that binds it.
    pub name: String,
    /// As the source spells it.
    pub type_name: String,
    /// Whether it takes an array, and not one value.
    pub takes_array: bool,
}

impl Error {
    /// An error that a back end found in the program.
    pub(crate) fn at(error: Diagnostic, sources: &Sources) -> Self {
        Self::Program(Diagnostics { list: vec![error], sources: Arc::new(sources.clone()) })
    }
}

impl From<raddle_runtime::Error> for Error {
    fn from(error: raddle_runtime::Error) -> Self {
        Self::Device(error.to_string())
    }
}

impl From<raddle_runtime::gpu::Error> for Error {
    fn from(error: raddle_runtime::gpu::Error) -> Self {
        Self::Device(error.to_string())
    }
}

impl From<raddle_wgsl::Refused> for Error {
    fn from(error: raddle_wgsl::Refused) -> Self {
        Self::Device(error.to_string())
    }
}

impl From<raddle_llvm::Error> for Error {
    fn from(error: raddle_llvm::Error) -> Self {
        Self::Device(error.to_string())
    }
}

/// Messages, with the sources that they point into.
#[derive(Clone)]
pub struct Diagnostics {
    /// Errors come last.
    pub list: Vec<Diagnostic>,
    /// The text of each file.
    pub sources: Arc<Sources>,
}

impl Diagnostics {
    /// Each message with its excerpts, and an empty line between them.
    pub fn render(&self, style: Style) -> String {
        let rendered = self.list.iter().map(|diagnostic| diagnostic.render(&self.sources, style));
        rendered.collect::<Vec<_>>().join("\n\n")
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.render(Style::Plain))
    }
}

impl fmt::Debug for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// The first few names, quoted.
pub(crate) fn list(names: impl IntoIterator<Item = impl fmt::Display>) -> String {
    const MOST: usize = 20;
    let mut quoted: Vec<_> = names.into_iter().take(MOST + 1).map(|n| format!("`{n}`")).collect();
    if let Some(last) = quoted.get_mut(MOST) {
        *last = "and more".into();
    }
    quoted.join(", ")
}

/// Words to follow a complaint about an unknown name: the nearest known one, or else all of them.
pub(crate) fn suggest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let distance = |name: &str| strsim::osa_distance(&name.to_lowercase(), &unknown.to_lowercase());
    match known.iter().min_by_key(|name| distance(name)) {
        Some(nearest) if distance(nearest) * 3 <= unknown.len() + 1 => {
            format!("did you mean `{nearest}`?")
        }
        Some(_) => format!("there is only {}", list(known)),
        None => "there is none".into(),
    }
}
