//! Draws what the threads of a group do together: tiles, barriers and wave operations.
//!
//! Between two barriers, a tile is used in just one way, so no two threads race on it.

use super::memory::COMMUTING;
use super::parameters::WRITABLE;
use super::{Context, Feature, Generator};
use crate::tree::Node;
use crate::types::{Scalar, Ty};

#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    /// Each thread reads and writes one element.
    Private,
    ReadOnly,
    /// Any thread applies this atomic operation to any element.
    Updated(&'static str),
}

/// A groupshared array, or a group's part of a buffer.
#[derive(Clone)]
pub(super) struct Tile {
    /// An element, whose index is `$`.
    pub place: String,
    pub element: Ty,
    length: usize,
    own_index: String,
    sharing: Sharing,
}

pub(super) const BARRIER: &str = "AllMemoryBarrierWithGroupSync();";

const SHUFFLES: &[&str] = &[
    "WaveReadLaneFirst($)",
    "WaveReadLaneAt($, $ % 40)",
    "WaveReadLaneAt($, $ % WaveGetLaneCount())",
    "WaveReadLaneAt($, 3)",
    "WaveShuffleUp($, 1)",
    "WaveShuffleDown($, $ & 7)",
    "WaveShuffleXor($, 2)",
    "WaveShuffle($, $, 4)",
    "WaveRotate($, little)",
    "QuadReadAcrossY($)",
];

/// Each `$` is a `bool`.
const VOTES: &[&str] =
    &["WaveActiveAnyTrue($)", "WaveActiveAllTrue($)", "WaveIsFirstLane()", "QuadAny($)"];
const COUNTS: &[&str] = &[
    "WaveActiveCountBits($)",
    "WavePrefixCountBits($)",
    "WaveActiveBallot($).x",
    "WaveActiveBallot($).y",
    "WaveGetLaneIndex()",
    "WaveGetWaveIndex()",
];

impl Generator {
    pub(super) fn tiles(&mut self) {
        let [x, y, z] = self.group_size;
        let threads = x * y * z;
        for _ in 0..if self.has(Feature::Barriers) { self.rng.u8(1..=2) } else { 0 } {
            let (name, mut element) = (self.name("tile"), self.data_type());
            if element.layout().size * threads > 8192 || self.rng.bool() {
                element = self.atomic_type();
            }
            let own_index = match self.rng.u8(..6) {
                0 => format!("{} - at.index", threads - 1),
                1 => format!("(at.index + 1) % {threads}"),
                2 => format!("(at.local.x * {y} + at.local.y) * {z} + at.local.z"),
                3 => format!("(at.local.z * {y} + at.local.y) * {x} + at.local.x"),
                _ => "at.index".into(),
            };
            let (place, length) = if self.one_in(4) {
                self.buffer(WRITABLE, &name, element.clone(), self.threads());
                (format!("{name}[at.ours * {threads} + ($) % {threads}]"), threads)
            } else {
                let length = (threads + self.pick(&[0, 1, 1, 1, 1, 2, 3])).max(2) - 1;
                self.items.push(Node::text(format!("groupshared {element} {name}[{length}];")));
                (format!("{name}[$]"), length)
            };
            self.tiles.push(Tile { place, element, length, own_index, sharing: Sharing::Private });
        }
    }

    pub(super) fn tiles_are_private(&self) -> bool {
        self.tiles.iter().all(|tile| tile.sharing == Sharing::Private)
    }

    fn any_tile(&mut self) -> Option<(usize, Tile)> {
        let number = self.rng.choice(0..self.tiles.len()).filter(|_| self.context.knows_tiles)?;
        Some((number, self.tiles[number].clone()))
    }

    /// An element that the thread may read.
    pub(super) fn tile_element(&mut self, depth: usize) -> Option<(Node, Ty)> {
        let (_, tile) = self.any_tile()?;
        let index = match tile.sharing {
            Sharing::Private => Node::text(tile.own_index),
            Sharing::ReadOnly => self.index(tile.length, depth),
            Sharing::Updated(_) => return None,
        };
        Some((Node::new(tile.place, [index]), tile.element))
    }

    pub(super) fn group_statement(&mut self, depth: usize) -> Option<Node> {
        let (number, tile) = self.any_tile()?;
        let own = Node::new(&tile.place, [Node::text(&tile.own_index)]);
        let together = self.context.together;
        match (tile.sharing, self.rng.u8(..8)) {
            (_, 0) if together => Some(Node::text(BARRIER)),
            (Sharing::Private, 1) => self.collective(),
            (Sharing::Private, 2..5) if together => {
                let store = self.assignment(own, &tile.element, depth);
                Some(Node::list(vec![store, self.shared_phase(number)]))
            }
            (Sharing::Private, 5 | 6) if self.has(Feature::Atomics) => {
                Some(self.observed_atomic(own, &tile.element, depth))
            }
            (Sharing::Private, _) => Some(self.assignment(own, &tile.element, depth)),
            _ => Some(self.use_shared(&tile, depth)),
        }
    }

    /// A read of any element of a tile, or an update of one.
    pub(super) fn use_shared(&mut self, tile: &Tile, depth: usize) -> Node {
        let place = Node::new(&tile.place, [self.index(tile.length, depth)]);
        if let Sharing::Updated(operation) = tile.sharing {
            return Node::new(
                format!("Interlocked{operation}($, $);"),
                [place, self.value(&tile.element, depth)],
            );
        }
        let (_, scalar) = self.pick(&tile.element.layout().scalars);
        super::statements::see(scalar, self.part(place, &tile.element, &Ty::Scalar(scalar)))
    }

    /// A block between barriers, in which all of a tile is open to every thread.
    fn shared_phase(&mut self, number: usize) -> Node {
        let is_atomic = matches!(
            self.tiles[number].element,
            Ty::Scalar(Scalar::Int(32..) | Scalar::Uint(32..))
        );
        let updates = is_atomic && self.has(Feature::Atomics) && self.rng.bool();
        self.tiles[number].sharing =
            if updates { Sharing::Updated(self.pick(COMMUTING)) } else { Sharing::ReadOnly };
        let first = self.use_shared(&self.tiles[number].clone(), 1);
        let mut body = self.block(Context::forbid_exits);
        body.children.insert(0, first);
        self.tiles[number].sharing = Sharing::Private;
        Node::new(format!("{BARRIER}\n{{\n$}}\n{BARRIER}"), [body])
    }

    pub(super) fn wave_value(&mut self, ty: &Ty, depth: usize) -> Option<Node> {
        let (template, operand) = match (self.rng.u8(..4), ty) {
            (_, Ty::Interface) => return None,
            (0, _) => {
                let template = self.pick(SHUFFLES);
                let operands = [self.value(ty, depth), self.index(32, 0)];
                return Some(Node::new(
                    template,
                    operands.into_iter().take(template.matches('$').count()),
                ));
            }
            (1, &Ty::BOOL) => ("WaveActiveAllEqual($)".into(), Ty::UINT),
            (_, &Ty::BOOL) => (self.pick(VOTES).into(), Ty::BOOL),
            (1, &Ty::UINT) => (self.pick(COUNTS).into(), Ty::BOOL),
            (_, Ty::Scalar(scalar) | Ty::Vector(scalar, 2)) if *scalar != Scalar::Bool => {
                let operators =
                    ["Sum", "Sum", "Product", "Min", "Max", "BitAnd", "BitOr", "BitXor"];
                let operator = self.pick(&operators[..if scalar.is_float() { 5 } else { 8 }]);
                let forms = [
                    "Active#($)",
                    "Active#($)",
                    "Prefix#($)",
                    "MultiPrefix#($, WaveMatch(at.me % 3))",
                ];
                (format!("Wave{}", self.pick(&forms).replace('#', operator)), ty.clone())
            }
            _ => return None,
        };
        Some(self.fill(&template, &operand, depth))
    }
}
