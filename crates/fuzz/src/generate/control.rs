//! Draws branches, loops and the exits from them.

use super::{COST_LIMIT, Context, Feature, Generator, Leave, Nature};
use crate::tree::Node;
use crate::types::Ty;

const DEEPEST: usize = 5;
const MOST_TRIPS: usize = 8;

/// `I` is the counter and `N` a bound below [`MOST_TRIPS`]. The last `$` is the body.
const LOOPS: &[&str] = &[
    "for (int I = 0; I < int(N); I++) {\n$}",
    "for (int I = 0; I < int(N); I++) {\n$}",
    "for (int I = 0; I <= int(N); ++I) {\n$}",
    "for (int I = int(N); I > -2; I -= 2) {\n$}",
    "for (uint I = 0; I < N; I++) {\n$}",
    "for (uint I = 1u << N; I > 0; I >>= 1) {\n$}",
    "for (uint I = 4294967294u + N; I != 5; I++) {\n$}",
    "{\nuint I = 0;\nwhile (I++ < N) {\n$}\n}",
    "{\nint I = int(N);\ndo {\n$} while (--I > 0);\n}",
    "for (int I = 0;; I++) {\nif (I >= int(N)) break;\n$}",
];

/// Loops in which each thread starts from a place of its own. `G` is the size of a group.
const STRIDING_LOOPS: &[&str] = &[
    "for (uint I = at.index; I < N * G + little; I += G) {\n$}",
    "for (uint I = at.me; I < min(count + N, at.me + 8 * width); I += width) {\n$}",
    "for (int I = int(at.id.x) - 2; I <= int(at.id.x + N) - 3; I++) {\n$}",
];

impl Generator {
    pub(super) fn control(&mut self) -> Option<Node> {
        match self.rng.u8(..10) {
            _ if self.context.breaks != Leave::Nobody && self.one_in(3) => self.guarded_exit(),
            0..2 => self.guarded_exit(),
            _ if self.context.depth >= DEEPEST => None,
            2..6 => Some(self.branch()),
            6..9 => self.repeat(),
            _ => Some(self.switch()),
        }
    }

    /// A few statements, and sometimes an exit.
    pub(super) fn block(&mut self, change: impl FnOnce(&mut Context)) -> Node {
        self.within(change, |this| {
            this.context.depth += 1;
            this.fuel = this.fuel.max(if this.context.depth < 3 { 2 } else { 1 });
            let (most, outer) = (this.rng.usize(1..=5), this.variables.len());
            let mut statements = this.statements(most);
            statements.extend(this.observations(outer));
            if this.one_in(if this.has(Feature::Tangles) { 4 } else { 8 }) {
                statements.extend(this.exit());
            }
            Node::list(statements)
        })
    }

    /// A value to branch on, and whether it keeps a group together.
    fn decision(&mut self, ty: &Ty) -> (Node, bool) {
        let odds = if self.has(Feature::Barriers) && self.context.together { 2 } else { 4 };
        if self.one_in(odds) {
            (self.uniform_value(ty, 2), self.context.together)
        } else if *ty == Ty::BOOL && self.one_in(3) {
            (self.edge_test(), false)
        } else {
            (self.value(ty, 2), false)
        }
    }

    fn exit(&mut self) -> Option<Node> {
        let Context { together, breaks, continues, returns, .. } = self.context;
        let may = |leave| leave == Leave::Anyone || (leave == Leave::WholeGroup && together);
        match self.rng.u8(..5) {
            0..2 if may(breaks) => Some(Node::text("break;")),
            2..4 if may(continues) => Some(Node::text("continue;")),
            4 if may(returns) => Some(self.leave_function()),
            _ => None,
        }
    }

    fn guarded_exit(&mut self) -> Option<Node> {
        let (test, together) = self.decision(&Ty::BOOL);
        let exit = self.within(|context| context.together = together, Self::exit)?;
        Some(Node::new("if ($) { $ }", [test, exit]))
    }

    fn branch(&mut self) -> Node {
        let (test, together) = self.decision(&Ty::BOOL);
        let template = self.pick(&["if ($) {\n$}", "if ($) {\n$} else {\n$}"]);
        let arms = template
            .matches('$')
            .skip(1)
            .map(|_| self.block(|context| context.together = together));
        Node::new(template, [test].into_iter().chain(arms))
    }

    /// Whether a loop or a switch may hold barriers, and so who may leave it early.
    fn leavers(&mut self, together: bool) -> Leave {
        if together && self.has(Feature::Barriers) && !self.one_in(4) {
            Leave::WholeGroup
        } else {
            Leave::Anyone
        }
    }

    fn repeat(&mut self) -> Option<Node> {
        if self.cost + self.context.trips * MOST_TRIPS * 5 > COST_LIMIT {
            return None;
        }
        let (counter, strides) = (self.name("i"), self.one_in(5));
        let group = self.group_threads();
        let mut template = self
            .pick(if strides { STRIDING_LOOPS } else { LOOPS })
            .replace('G', &group.to_string());
        let ty = if template.contains("uint I") { Ty::UINT } else { Ty::INT };
        let (bound, together) = if self.one_in(3) {
            if template.starts_with("for") {
                template.insert_str(0, self.pick(&["", "[unroll] ", "[loop] "]));
            }
            (Node::text(format!("{}u", self.rng.usize(..6))), self.context.together)
        } else {
            let (value, together) = self.decision(&Ty::UINT);
            (Node::new(self.pick(&["($ & 7u)", "($ & 3u)", "min($, 5u)"]), [value]), together)
        };
        let leave = self.leavers(together && !strides);
        let together = leave == Leave::WholeGroup;
        let enter = |context: &mut Context| {
            (context.together, context.breaks, context.continues) = (together, leave, leave);
            context.trips *= MOST_TRIPS;
        };
        let body = self.within(enter, |this| {
            this.declare(&counter, &ty, if together { Nature::Uniform } else { Nature::Constant });
            this.block(|_| ())
        });
        Some(Node::new(template.replace('I', &counter).replace('N', "$"), [bound, body]))
    }

    fn switch(&mut self) -> Node {
        let (selector, together) = self.decision(&Ty::UINT);
        let leave = self.leavers(together);
        let mut labels = ["case 0", "case 1", "case 2", "case 3", "case 5", "default"];
        self.rng.shuffle(&mut labels);
        let mut cases = Vec::new();
        for label in &labels[..self.rng.usize(1..=5)] {
            let body = self.block(|context| {
                (context.together, context.breaks) = (leave == Leave::WholeGroup, leave)
            });
            let ending = self.pick(&["\nbreak;", "\nbreak;", ""]);
            cases.push(Node::new(format!("{label}: {{\n$}}{ending}"), [body]));
        }
        let template = self.pick(&[
            "$ % 6u",
            "int($ & 3u)",
            "int($ & 3u)",
            "uint8_t($) & uint8_t(7)",
            "uint64_t($) % 6",
        ]);
        Node::new(format!("switch ({template}) {{\n$}}"), [selector, Node::list(cases)])
    }
}
