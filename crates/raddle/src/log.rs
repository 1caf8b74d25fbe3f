//! Turns what threads wrote in a launch's log into printed text and reports of faults.

use std::collections::BTreeMap;

use raddle_ir::log::{MAX_WORDS, Record};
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
}

impl Heard {
    pub fn from_log(words: &[u32], messages: &[Message], allowed: &[Fault]) -> Self {
        let log = raddle_ir::log::decode(words, messages);
        let (mut heard, mut faults) = (Self::default(), BTreeMap::new());
        for record in &log.records {
            let message = &messages[record.message.as_u32() as usize];
            match message.kind {
                MessageKind::Print => heard.printed += &format(message, record),
                MessageKind::FailedAssert if allowed.contains(&Fault::Assert) => {}
                MessageKind::MisalignedView if allowed.contains(&Fault::Alignment) => {}
                _ => {
                    faults.entry((message.span, &message.text)).or_insert((message, record, 0)).2 +=
                        1
                }
            }
        }
        let at_least = if log.words_wanted > words.len() { "at least " } else { "" };
        for (message, first, count) in faults.into_values() {
            let [x, y, z] = first.thread;
            let times = if count == 1 { "once".into() } else { format!("{count} times, first") };
            let note = format!("this happened {at_least}{times} in thread ({x}, {y}, {z})");
            heard
                .faults
                .push(Diagnostic::error(message.span, title(message, first)).with_note(note));
        }
        heard
    }
}

fn format(message: &Message, record: &Record) -> String {
    let arguments = message.arguments.iter().copied().zip(record.arguments.iter().copied());
    printf::format(&message.text, arguments)
}

fn title(message: &Message, record: &Record) -> String {
    match message.kind {
        MessageKind::FailedAssert if message.text.is_empty() => "assertion failed".into(),
        MessageKind::FailedAssert => format!("assertion failed: {}", message.text),
        MessageKind::MisalignedView => format!("misaligned view: {}", message.text),
        _ => format(message, record),
    }
}
