//! Turns what threads wrote in a launch's log into printed text and reports of faults.

use std::collections::BTreeMap;

use raddle_ir::log::MAX_WORDS;
use raddle_ir::{Diagnostic, Message, MessageKind};

use crate::{Error, Fault, printf};

/// The size of a kernel's log until it proves too small.
pub(crate) const FIRST_WORDS: usize = 1 << 14;

/// If the log overflowed, the words that a new one should have.
pub(crate) fn size_wanted(log: &[u32]) -> Option<Result<usize, Error>> {
    let wanted = log[0] as usize + 1;
    (wanted > log.len()).then(|| match wanted < MAX_WORDS as usize {
        // With room to spare, since atomics can make the next run print more.
        true => Ok(wanted.next_power_of_two()),
        false => Err(Error::Input(format!(
            "the launch prints more than {} MiB of values; print from fewer threads",
            MAX_WORDS >> 18
        ))),
    })
}

#[derive(Default)]
pub(crate) struct Heard {
    pub printed: String,
    /// One for each faulty place in the source, in order.
    pub faults: Vec<Diagnostic>,
    /// Set if one of them is such that host code cannot go on.
    pub stop: Option<MessageKind>,
}

impl Heard {
    /// What host code itself sends.
    pub fn from_host(message: &Message, arguments: &[u64], allowed: &[Fault]) -> Self {
        let mut heard = Self::default();
        if heard.is_fault(message, arguments, allowed) {
            heard.faults.push(Diagnostic::error(message.span, title(message, arguments)));
        }
        heard
    }

    /// Takes in all of a message but the report of a fault.
    fn is_fault(&mut self, message: &Message, arguments: &[u64], allowed: &[Fault]) -> bool {
        match message.kind {
            MessageKind::Print => self.printed += &format(message, arguments),
            MessageKind::FailedAssert => return !allowed.contains(&Fault::Assert),
            MessageKind::MisalignedView => return !allowed.contains(&Fault::Alignment),
            MessageKind::Progress => return false,
            MessageKind::Failure => self.stop = self.stop.or(Some(message.kind)),
            MessageKind::TooWide => self.stop = Some(message.kind),
        }
        message.kind != MessageKind::Print
    }

    pub fn from_log(words: &[u32], messages: &[Message], allowed: &[Fault]) -> Self {
        let log = raddle_ir::log::decode(words, messages);
        let (mut heard, mut faults) = (Self::default(), BTreeMap::new());
        for record in &log.records {
            let message = &messages[record.message.as_u32() as usize];
            if heard.is_fault(message, &record.arguments, allowed) {
                faults.entry((message.span, &message.text)).or_insert((message, record, 0)).2 += 1;
            }
        }
        let at_least = if log.words_wanted > words.len() { "at least " } else { "" };
        for (message, first, count) in faults.into_values() {
            let [x, y, z] = first.thread;
            let times = if count == 1 { "once".into() } else { format!("{count} times, first") };
            let note = format!("this happened {at_least}{times} in thread ({x}, {y}, {z})");
            heard.faults.push(
                Diagnostic::error(message.span, title(message, &first.arguments)).with_note(note),
            );
        }
        heard
    }
}

fn format(message: &Message, bits: &[u64]) -> String {
    let arguments = message.arguments.iter().copied().zip(bits.iter().copied());
    printf::format(&message.text, arguments)
}

pub(crate) fn title(message: &Message, bits: &[u64]) -> String {
    match message.kind {
        MessageKind::FailedAssert if message.text.is_empty() => "assertion failed".into(),
        MessageKind::FailedAssert => format!("assertion failed: {}", message.text),
        MessageKind::MisalignedView => format!("misaligned view: {}", message.text),
        _ => format(message, bits),
    }
}
