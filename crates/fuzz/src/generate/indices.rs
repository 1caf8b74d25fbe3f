//! Draws indices and tests of them, in the forms that the optimiser and the vectoriser tell apart.

use super::{Generator, Nature};
use crate::tree::Node;
use crate::types::Ty;

impl Generator {
    /// A `uint` that comes from where the thread is.
    pub(super) fn coordinate(&mut self) -> Node {
        let of_group = ["at.ours", "at.group.x", "at.group.y", "little", "count"];
        let of_thread = [
            "at.me",
            "at.me",
            "at.id.x",
            "at.id.y",
            "at.id.z",
            "at.index",
            "at.local.x",
            "at.local.y",
        ];
        let choices =
            if self.context.uniform || self.one_in(4) { &of_group[..] } else { &of_thread };
        Node::text(self.pick(choices)).of_type(&Ty::UINT)
    }

    /// A `uint` that is often below `length`.
    pub(super) fn index(&mut self, length: usize, depth: usize) -> Node {
        if length > 20 && !self.context.uniform && self.one_in(5) {
            return self.stencil_index();
        }
        let (small, stride) = (self.rng.usize(..5), self.pick(&[2, 3, 4, 5, 8, 16]));
        let linear = match self.rng.u8(..12) {
            0 => format!("($ + {small})"),
            1 => format!("($ - {small})"),
            2 => format!("($ * {stride} + {small})"),
            3 => format!("($ * {stride} + $)"),
            4 => format!("({length} - $)"),
            5 => self
                .pick(&["($ + $)", "($ * little + $)", "($ - $)", "($ / 2)", "($ >> 2)", "($ ^ 1)"])
                .into(),
            6 if self.one_in(4) => {
                self.pick(&["($ + 2147483640u)", "($ * 1073741824u + $)", "($ - count)"]).into()
            }
            7 if self.rng.bool() => format!("(($ + {small}) ^ {})", self.pick(&["little", "2"])),
            _ => "$".into(),
        };
        let template = match self.rng.u8(..if length < 20 { 7 } else { 14 }) {
            0 => format!("min({linear}, {}u)", length - 1),
            1 => format!("uint(clamp(int({linear}), 0, {}))", length - 1),
            2 | 3 => format!("({linear} % {length})"),
            4 => format!("({linear} & {})", length.next_power_of_two() - 1),
            5 if length > 20 => format!("min({linear}, count - 1)"),
            _ => linear,
        };
        let terms: Vec<_> = template.matches('$').map(|_| self.term(depth)).collect();
        Node::new(template, terms).of_type(&Ty::UINT)
    }

    pub(super) fn term(&mut self, depth: usize) -> Node {
        let uniform = self.context.uniform;
        let counters = self.variables.iter().filter(|variable| {
            let is_steady = variable.nature == Nature::Uniform || !uniform;
            is_steady && variable.nature != Nature::Mutable && variable.name.starts_with('i')
        });
        let counter =
            self.rng.choice(counters.collect::<Vec<_>>()).map(|variable| variable.name.clone());
        match (self.rng.u8(..6), counter) {
            (0 | 1, Some(counter)) => Node::text(format!("uint({counter})")).of_type(&Ty::UINT),
            (2, _) => self.value(&Ty::UINT, depth),
            _ => self.coordinate(),
        }
    }

    /// A neighbour's place in the launch, perhaps kept from its edges.
    fn stencil_index(&mut self) -> Node {
        let height = self.groups[1] * self.group_size[1];
        let [x, y] = [("x", "int(width)".into()), ("y", height.to_string())].map(
            |(axis, size): (_, String)| {
                let moved = format!("(int(at.id.{axis}) + {})", self.rng.i32(-2..=2));
                match self.rng.u8(..5) {
                    0 => format!("clamp({moved}, 0, {size} - 1)"),
                    1 => format!("max({moved}, 0)"),
                    2 => format!("({moved} + {size}) % {size}"),
                    _ => moved,
                }
            },
        );
        Node::text(format!("uint({y} * int(width) + {x})")).of_type(&Ty::UINT)
    }

    /// A test of a thread's place against a size, as at the edge of an array.
    pub(super) fn edge_test(&mut self) -> Node {
        let constant = format!("{}u", self.pick(&[0, 0, 1, 3, 16, 31, 32, 64, 100]));
        let limit =
            self.pick(&["count", "count", "width", "width - 1", "little", &constant, &constant]);
        let operator = self.pick(&["<", "<", "<=", ">", ">=", ">=", "==", "!="]);
        let template = match self.one_in(3) {
            true => format!("(int($) {operator} int({limit}))"),
            false => format!("($ {operator} {limit})"),
        };
        let place = if self.rng.bool() { self.coordinate() } else { self.index(64, 0) };
        Node::new(template, [place]).of_type(&Ty::BOOL)
    }
}
