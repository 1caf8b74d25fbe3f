//! Counts the faults of a launch, and words the first on each line as a diagnostic.

use std::collections::BTreeMap;

use raddle_ir::{Diagnostic, Sources, Span};
use rustc_hash::FxHashMap;

use crate::Kind;
use crate::code::{Code, Site};
use crate::races::Party;
use crate::threads::{Thread, Threads};

pub enum Fault {
    Bounds { thread: Thread, index: u64, length: u64 },
    Race { memory: String, offset: usize, parties: [Party; 2] },
    Unwritten { thread: Thread, read: Option<(Site, String)>, outcome: Site },
    Barrier { present: Thread, absent: Thread },
}

struct Finding {
    kind: Kind,
    site: Site,
    first: Fault,
    count: u64,
}

pub struct Findings {
    threads: Threads,
    allowed: Vec<Kind>,
    /// In the order in which they came up.
    all: Vec<Finding>,
    indices: FxHashMap<(Kind, [Site; 2]), usize>,
}

impl Findings {
    pub fn new(threads: Threads, allowed: &[Kind]) -> Findings {
        let (all, indices) = Default::default();
        Findings { threads, allowed: allowed.to_vec(), all, indices }
    }

    /// Counts a fault at the first of two sites. It is made only if it is the first at them.
    pub fn add(&mut self, kind: Kind, sites: [Site; 2], count: u32, fault: impl FnOnce() -> Fault) {
        if !self.allowed.contains(&kind) {
            let index = *self.indices.entry((kind, sites)).or_insert_with(|| {
                self.all.push(Finding { kind, site: sites[0], first: fault(), count: 0 });
                self.all.len() - 1
            });
            self.all[index].count += u64::from(count);
        }
    }

    pub fn diagnostics(&self, code: &Code, sources: &Sources) -> Vec<Diagnostic> {
        let line = |span| sources.locate(span).map(|at| (at.file, at.line));
        let mut by_line = BTreeMap::new();
        for finding in &self.all {
            let span = code.spans[finding.site];
            let mut worded = self.word(&finding.first, span, code);
            worded.labels.retain(|&(other, _)| line(other) != line(span));
            let (first, count) =
                by_line.entry((line(span), finding.kind)).or_insert_with(|| (worded.clone(), 0));
            *count += finding.count;
            // A line may race with several others, and each of those is at fault too.
            for (other, label) in worded.labels.into_iter().filter(|_| finding.kind == Kind::Race) {
                if first.labels.iter().all(|&(named, _)| line(named) != line(other)) {
                    first.labels.push((other, label));
                }
            }
        }
        let counted = by_line.into_iter().map(|((_, kind), (diagnostic, count))| {
            let times = if count == 1 { "1 time".into() } else { format!("{count} times") };
            let word = kind.word();
            diagnostic.with_note(format!("found {times} on this line (kind `{word}`)"))
        });
        counted.collect()
    }

    fn word(&self, fault: &Fault, span: Span, code: &Code) -> Diagnostic {
        let name = |thread: &Thread| self.threads.describe(*thread);
        match fault {
            Fault::Bounds { thread, index, length } => {
                out_of_bounds(span, *index, *length).with_note(format!("first by {}", name(thread)))
            }
            Fault::Race { memory, offset, parties } => {
                let [this, other] = parties
                    .map(|party| format!("{} by {}", party.touch.describe(), name(&party.thread)));
                let help = if parties[0].thread.group == parties[1].thread.group {
                    "put a barrier with group sync between them, or make both atomic"
                } else {
                    "no barrier orders two groups: use atomics, or a fence and then an atomic flag"
                };
                Diagnostic::error(span, format!("data race on {memory}"))
                    .with_label(code.spans[parties[1].site], &other)
                    .with_note(format!("at byte {offset}, this {this}"))
                    .with_note(format!("races with the {other}"))
                    .with_help(help)
            }
            Fault::Unwritten { thread, read, outcome } => {
                let source = read.as_ref().map_or("a local variable", |(_, memory)| memory);
                let message = format!("use of an unwritten value from {source}");
                let mut unwritten = Diagnostic::error(span, message);
                if let Some((site, _)) = read {
                    unwritten =
                        unwritten.with_label(code.spans[*site], "read here, before any write");
                }
                unwritten
                    .with_label(code.spans[*outcome], "this depends on it")
                    .with_note(format!("first by {}", name(thread)))
            }
            Fault::Barrier { present, absent } => {
                let message =
                    "divergent barrier: only some of the group's running threads reach it";
                let (present, absent) = (name(present), name(absent));
                Diagnostic::error(span, message)
                    .with_note(format!("{present} reaches it, but {absent} does not"))
                    .with_help("move it out of the branch or loop on which the threads differ")
            }
        }
    }
}

pub fn out_of_bounds(span: Span, index: u64, length: u64) -> Diagnostic {
    let index = describe_index(index);
    Diagnostic::error(span, format!("out-of-bounds access: index {index}, length {length}"))
}

/// Indices are unsigned, but a huge one was most likely meant to be negative.
fn describe_index(index: u64) -> String {
    let signed = u32::try_from(index).map_or(index as i64, |index| i64::from(index as i32));
    if signed < 0 { format!("{index} ({signed} if signed)") } else { index.to_string() }
}
