//! Lowers `print` and `assert` to records in the log (see [`raddle_ir::log`]).
//!
//! Needs: no aggregates.
//! Leaves: neither, and a global for the log if there was either. A message that had no place in
//! the source is sent as a copy with that of its instruction. Host code has no log, and keeps a
//! `print` for each.

use cranelift_entity::PrimaryMap;
use raddle_ir::log::MAX_WORDS;
use raddle_ir::{
    Access, AtomicOp, Builder, Builtin, Global, GlobalId, Inst, Message, MessageId, Module, Op,
    Rewrite, Rewriter, Scalar, Space, Span, Storage, Type, Value, Values, rewrite,
};
use rustc_hash::FxHashMap;

use super::access::MAX_RUN;
use super::words::to_words;
use crate::Target;
use crate::context::functions_with;

pub(crate) fn messages(module: &mut Module, target: &Target) {
    let senders = functions_with(module, |op| matches!(op, Op::Print(_) | Op::Assert(_)));
    if senders.is_empty() {
        return;
    }
    let storage = Storage::Buffer { slot: module.log_slot, writable: true };
    let log = Global { name: "log".into(), storage, span: Span::NONE };
    let log =
        module.host.is_none().then(|| Log { log: module.globals.push(log), index: target.index() });
    let mut pass = Messages { log, messages: &mut module.messages, placed: FxHashMap::default() };
    for id in senders {
        module.functions[id] = rewrite(&module.functions[id], &mut pass);
    }
}

struct Log {
    log: GlobalId,
    index: Scalar,
}

struct Messages<'a> {
    log: Option<Log>,
    messages: &'a mut PrimaryMap<MessageId, Message>,
    placed: FxHashMap<(MessageId, Span), MessageId>,
}

impl Rewrite for Messages<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let data = &r.old[inst];
        match data.op {
            Op::Print(message) => {
                let arguments = r.get_all(&data.args);
                self.send(r, message, &arguments);
            }
            Op::Assert(message) => {
                let holds = r.get(data.args[0]);
                let fails = r.not(holds);
                r.when(fails, |b| self.send(b, message, &[]));
            }
            _ => r.copy(self, inst),
        }
    }
}

impl Messages<'_> {
    fn placed(&mut self, message: MessageId, span: Span) -> MessageId {
        if self.messages[message].span != Span::NONE || span == Span::NONE {
            return message;
        }
        let copy = || self.messages.push(Message { span, ..self.messages[message].clone() });
        *self.placed.entry((message, span)).or_insert_with(copy)
    }

    fn send(&mut self, b: &mut Builder, message: MessageId, arguments: &[Value]) {
        let message = self.placed(message, b.span);
        match &self.log {
            Some(log) => log.send(b, message, arguments),
            None => b.effect(Op::Print(message), arguments),
        }
    }
}

impl Log {
    fn send(&self, b: &mut Builder, message: MessageId, arguments: &[Value]) {
        let id = b.i32(message.as_u32());
        let mut rest: Vec<_> = Builtin::GLOBAL.map(|axis| b.op(Op::Thread(axis), &[])).into();
        rest.extend(arguments.iter().flat_map(|&argument| to_words(b, argument)));
        let taken = self.reserve(b, 1 + rest.len() as u32);
        self.write(b, taken, 1, &[id]);
        for (at, run) in (2..).step_by(MAX_RUN).zip(rest.chunks(MAX_RUN)) {
            self.write(b, taken, at, run);
        }
    }

    /// Counts some more words as wanted, and gives how many were before.
    fn reserve(&self, b: &mut Builder, words: u32) -> Value {
        let (log, zero) = (b.global(self.log, Space::Device), b.zero(self.index.into()));
        let (count, most) = (b.i32(words), b.i32(MAX_WORDS));
        let has_count = self.fits(b, zero);
        let taken = b.op(Op::Update(AtomicOp::Add), &[log, zero, has_count, count]);
        let is_past = b.op(Op::ULt, &[most, taken]);
        b.op(Op::Update(AtomicOp::UMin), &[log, zero, is_past, most]);
        b.resize(taken, self.index)
    }

    fn fits(&self, b: &mut Builder, word: Value) -> Value {
        let log = b.global(self.log, Space::Device);
        let size = b.typed(Op::Size, &[log], Type::from(self.index));
        let length = b.op_with(Op::LShr, size, 2);
        let length = b.op_with(Op::UMin, length, MAX_WORDS.into());
        b.op(Op::ULt, &[word, length])
    }

    fn write(&self, b: &mut Builder, taken: Value, at: u64, words: &[Value]) {
        let (log, index) = (b.global(self.log, Space::Device), b.op_with(Op::Add, taken, at));
        let last = b.op_with(Op::Add, index, words.len() as u64 - 1);
        let mut operands = Values::from_slice(&[log, index, self.fits(b, last)]);
        operands.extend_from_slice(words);
        b.effect(Op::Write(Access::Plain), &operands);
    }
}
