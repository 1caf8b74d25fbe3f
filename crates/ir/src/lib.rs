//! Raddle's intermediate representation: typed SSA with structured control flow.
//!
//! A [`Module`] holds functions and the memory that they use. A [`Function`] is a tree of regions,
//! each a list of instructions that run in order and end with an exit. [`Op`] is the table of what
//! an instruction can be. Functions are never edited: a [`Builder`] makes one, and a pass makes a
//! new one from an old one with the [`Rewriter`].

mod arrays;
mod bounds;
mod builder;
mod diagnostic;
mod dynamic;
pub mod eval;
mod function;
pub mod host;
pub mod imp;
pub mod interface;
mod isa;
mod library;
pub mod log;
mod module;
mod op;
mod rewriter;
mod source;
mod text;
mod types;
mod uses;
mod verifier;

pub use arrays::{ArrayLoop, NdArray};
pub use builder::Builder;
pub use diagnostic::{Diagnostic, Severity, Style};
pub use dynamic::{AnyValue, AnyValues, DynamicInterface, InterfaceId, TableId, WitnessTable};
pub use function::{Const, Def, Function, Inlining, Inst, InstData, Label, Region, Value, Values};
pub use isa::Isa;
pub use library::Library;
pub use module::{
    FuncId, Global, GlobalId, Host, Kernel, Message, MessageId, MessageKind, Module, Stage, Storage,
};
pub use op::{
    Access, Along, AtomicOp, Builtin, DeviceKind, Effect, Op, Regrouping, Team, Unrolling,
};
pub use rewriter::{Rewrite, Rewriter, rewrite};
pub use source::{Location, SourceFile, Sources, Span, decode_source, escaped_control};
pub use text::{ParseError, parse};
pub use types::{Matrix, Scalar, Space, Struct, Type, Types};
pub use uses::Uses;
pub use verifier::{Fault, verify};

/// Defines an enum whose variants each have a word in the text form.
macro_rules! words {
    ($(#[$doc:meta])* pub enum $name:ident { $($(#[$vdoc:meta])* $variant:ident $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$vdoc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            pub fn from_word(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.word() == word)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str(self.word())
            }
        }
    };
}
pub(crate) use words;
