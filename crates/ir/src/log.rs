//! The log: the buffer of 32-bit words through which threads send messages to the host.
//!
//! Its first word, which must start at zero, counts the words of records that threads wanted to
//! write. Records follow: a message's id, the thread's x, y and z, and the bits of each argument,
//! low word first. Of a record that does not fit, at most the id is written.

use crate::interface::Number;
use crate::{Message, MessageId};

/// The count stays near this once it has passed it, so that it never wraps.
pub const MAX_WORDS: u32 = 1 << 28;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub message: MessageId,
    pub thread: [u32; 3],
    /// The bits of each, with zeros above.
    pub arguments: Vec<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Log {
    /// By thread, with x counting fastest, and then in the order of sending.
    pub records: Vec<Record>,
    /// How long the buffer had to be. If it was shorter, records are missing.
    pub words_wanted: usize,
}

/// The records that a launch left in the log.
pub fn decode(words: &[u32], messages: &[Message]) -> Log {
    let Some((&count, rest)) = words.split_first() else { return Log::default() };
    let mut written = rest.iter().copied().take(count as usize);
    let mut records: Vec<_> = std::iter::from_fn(|| record(&mut written, messages)).collect();
    records.sort_by_key(|Record { thread: [x, y, z], .. }| (*z, *y, *x));
    Log { records, words_wanted: count as usize + 1 }
}

fn record(words: &mut impl Iterator<Item = u32>, messages: &[Message]) -> Option<Record> {
    let id = words.next()?;
    let thread = [words.next()?, words.next()?, words.next()?];
    let argument = |number: &Number| {
        let low = u64::from(words.next()?);
        let is_wide = matches!(number, Number::I64 | Number::U64 | Number::F64);
        Some(if is_wide { low | u64::from(words.next()?) << 32 } else { low })
    };
    let arguments = messages.get(id as usize)?.arguments.iter().map(argument);
    let arguments = arguments.collect::<Option<_>>()?;
    Some(Record { message: MessageId::from_u32(id), thread, arguments })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{MessageKind, Span};

    #[test]
    fn records_come_in_thread_order_and_one_cut_short_is_left_out() {
        let arguments = vec![Number::U64, Number::F32];
        let text = String::new();
        let messages = [Message { kind: MessageKind::Print, text, arguments, span: Span::NONE }];
        let log = decode(&[21, 0, 0, 1, 0, 5, 1, 6, 0, 9, 0, 0, 7, 0, 8, 0, 0], &messages);
        let seen: Vec<_> = log.records.iter().map(|r| (r.thread, &r.arguments[..])).collect();
        assert_eq!(seen, [([9, 0, 0], &[7, 8][..]), ([0, 1, 0], &[(1 << 32) + 5, 6])]);
        assert_eq!(log.words_wanted, 22);
    }
}
