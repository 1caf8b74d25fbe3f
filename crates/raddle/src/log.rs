//! The log of a launch: what its threads write there becomes printed text and reports of faults.

use std::collections::BTreeMap;
use std::time::Duration;

use raddle_ir::log::MAX_WORDS;
use raddle_ir::{Diagnostic, Message, MessageKind};
use raddle_runtime::Memory;

use crate::device::{Executable, Launch, Outcome};
use crate::storage::Storage;
use crate::table::{Slot, Slots, Table};
use crate::{Buffer, Device, Error, Fault, printf};

/// The size of a kernel's log until it proves too small.
pub(crate) const FIRST_WORDS: usize = 1 << 14;

/// The memory for the logs of some launches, which is allocated when one first needs it.
pub(crate) struct Log<'a> {
    device: &'a Device,
    words: usize,
    buffer: Option<Buffer>,
}

impl<'a> Log<'a> {
    pub fn new(device: &'a Device, words: usize) -> Self {
        Self { device, words, buffer: None }
    }

    /// The size that it has grown to.
    pub fn words(&self) -> usize {
        self.words
    }

    /// Launches, and again from the same inputs for as long as the log is too small for the text.
    /// The log goes in the slot `own`, which may be the one after the last.
    pub fn launch(
        &mut self,
        code: &dyn Executable,
        messages: &[Message],
        launch: &Launch,
        slots: &mut Slots,
        own: usize,
    ) -> Result<(Duration, Heard), Error> {
        let run = |table: &mut Table| {
            launch.cancel.check()?;
            let outcome = code.launch(launch, table)?;
            launch.cancel.check().map(|()| outcome)
        };
        if messages.is_empty() {
            let Outcome { elapsed, findings } = run(&mut Table::lock(slots))?;
            return Ok((elapsed, Heard { faults: findings, ..Heard::default() }));
        }
        let buffer = match &self.buffer {
            Some(buffer) => buffer,
            None => self.buffer.insert(self.device.backend.allocate(4 * self.words)?),
        };
        let slot = Slot::whole(buffer.clone(), true);
        match slots.get_mut(own) {
            Some(place) => *place = slot,
            None => slots.push(slot),
        }
        let mut table = Table::lock(slots);
        // The first failed asserts tell enough, so asserts alone are not worth keeping the inputs.
        let prints = messages.iter().any(|message| message.kind == MessageKind::Print);
        let inputs = prints.then(|| table.snapshot_but(own)).transpose()?;
        loop {
            table.storage_mut(own).write_part(0, &[0; 4])?;
            let Outcome { elapsed, findings } = run(&mut table)?;
            let log = table.storage(own);
            let words = first_words(log, first_words(log, 1)?[0] as usize + 1)?;
            let (Some(inputs), Some(wanted)) = (&inputs, size_wanted(&words)) else {
                let mut heard = Heard::from_log(&words, messages, &self.device.allowed);
                heard.faults.splice(..0, findings);
                return Ok((elapsed, heard));
            };
            self.words = wanted?;
            self.buffer = None;
            *table.storage_mut(own) = Storage::new(Memory::zeroed(4 * self.words)?, None);
            table.restore(inputs)?;
        }
    }
}

fn first_words(log: &Storage, most: usize) -> Result<Vec<u32>, Error> {
    let mut words = vec![0; most.min(log.size / 4)];
    log.read_part(0, bytemuck::cast_slice_mut(&mut words)).map(|()| words)
}

/// If the log overflowed, the words that a new one should have.
fn size_wanted(log: &[u32]) -> Option<Result<usize, Error>> {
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
