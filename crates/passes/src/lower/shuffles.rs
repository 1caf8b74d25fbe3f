//! Lowers shuffles to those that every device has.
//!
//! Needs: only scalars.
//! Leaves: only shuffles of an `i32`.

use raddle_ir::{Inst, Module, Op, Rewrite, Rewriter, rewrite};

use super::words::{from_words, to_words};
use crate::Target;
use crate::context::functions_with;

pub(crate) fn shuffles(module: &mut Module, _: &Target) {
    for id in functions_with(module, |op| op == Op::Shuffle) {
        module.functions[id] = rewrite(&module.functions[id], &mut Shuffles);
    }
}

struct Shuffles;

impl Rewrite for Shuffles {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        if data.op != Op::Shuffle {
            return r.copy(self, inst);
        }
        let (value, lane) = (r.get(data.args[0]), r.get(data.args[1]));
        let mut words = to_words(r, value);
        words.iter_mut().for_each(|word| *word = r.op(Op::Shuffle, &[*word, lane]));
        let result = from_words(r, &words, old.scalar(data.args[0]));
        r.set(data.results[0], result);
    }
}
