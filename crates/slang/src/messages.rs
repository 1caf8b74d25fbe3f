//! Keeps a program's messages few and in order. A file of the wrong kind has an error in every line.

use raddle_ir::{Diagnostic, Severity};
use rustc_hash::FxHashSet;

pub const MAX_MESSAGES: usize = 100;

/// Adds a message, unless there are enough. Warnings stop first, so they never crowd out an error.
pub fn add(messages: &mut Vec<Diagnostic>, message: Diagnostic) {
    let room = if message.severity == Severity::Error { MAX_MESSAGES } else { MAX_MESSAGES / 2 };
    if messages.len() < room {
        messages.push(message);
    }
}

/// Puts messages in the order of the source, each once.
pub fn tidy(messages: &mut Vec<Diagnostic>) {
    let (mut all, mut seen) = (std::mem::take(messages), FxHashSet::default());
    all.retain(|message| seen.insert((message.span, message.message.clone())));
    all.sort_by_key(|message| message.span.start);
    all.into_iter().for_each(|message| add(messages, message));
    if let Some(last) = messages.get_mut(MAX_MESSAGES - 1) {
        last.notes.push(format!("only the first {MAX_MESSAGES} messages are shown"));
    }
}
