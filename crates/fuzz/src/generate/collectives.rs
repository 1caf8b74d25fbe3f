//! Draws the algorithms that a group runs on a tile: sums, scans, sorts and tiled loops.

use super::groups::BARRIER;
use super::{Feature, Generator};
use crate::tree::Node;
use crate::types::{Scalar, Ty};

// Each starts with `TILE(ME)` filled, and must end with a barrier. `SIZE` counts the group's
// threads, `ROUND` is that rounded up to a power of two, and `VALUE` is any value of `TYPE`.

const ON_ANY_NUMBERS: &[&str] = &[
    // Sums: by halves, by neighbours, by packed neighbours, by butterflies, and by one thread.
    "for (uint s = ROUND / 2; s > 0; s >>= 1) {\n\
     if (ME < s && ME + s < SIZE) TILE(ME) += TILE(ME + s);\nSYNC\n}",
    "UNROLL for (uint s = ROUND / 2; s > 0; s >>= 1) {\n\
     if (ME < s) TILE(ME) = max(TILE(ME), TILE(min(ME + s, SIZE - 1)));\nSYNC\n}",
    "for (uint s = 1; s < SIZE; s *= 2) {\n\
     if (ME % (2 * s) == 0 && ME + s < SIZE) TILE(ME) += TILE(ME + s);\nSYNC\n}",
    "for (uint s = 1; s < SIZE; s *= 2) {\nuint k = 2 * s * ME;\n\
     if (k + s < SIZE) TILE(k) += TILE(k + s);\nSYNC\n}",
    "for (uint s = ROUND / 2; s > 0; s /= 2) {\nTYPE x = TILE(ME ^ s);\nSYNC\nTILE(ME) -= x;\nSYNC\n}",
    "if (ME == 0) for (uint k = 1; k < SIZE; k++) TILE(0) += TILE(k);\nSYNC",
    // Scans: by doubling, and up and down a tree.
    "UNROLL for (uint s = 1; s < SIZE; s *= 2) {\nTYPE x = TILE(ME);\n\
     if (ME >= s) x += TILE(ME - s);\nSYNC\nTILE(ME) = x;\nSYNC\n}",
    "for (uint s = 1; s < SIZE; s <<= 1) {\nTYPE x = ME >= s ? TILE(ME - s) : TYPE(0);\n\
     SYNC\nTILE(ME) += x;\nSYNC\n}",
    "for (uint s = 1; s < SIZE; s *= 2) {\nuint k = (ME + 1) * 2 * s - 1;\n\
     if (k < SIZE) TILE(k) += TILE(k - s);\nSYNC\n}\n\
     for (uint s = ROUND / 2; s > 0; s /= 2) {\nuint k = (ME + 1) * 2 * s - 1;\n\
     if (k + s < SIZE) TILE(k + s) += TILE(k);\nSYNC\n}",
    // Tiled loops: over all of a tile, over a row and a column, and over neighbours.
    "TYPE total = VALUE;\nfor (uint t = 0; t < ROUNDS; t++) {\n\
     TILE(ME) = TYPE(WORDS[t * SIZE + ME]) + VALUE;\nSYNC\n\
     for (uint k = 0; k < min(SIZE, 24); k++) total += TILE(k) * VALUE;\nSYNC\n}\nTILE(ME) = total;\nSYNC",
    "TYPE total = TYPE(0);\nfor (uint t = 0; t < ROUNDS; t++) {\n\
     TILE(ME) = TYPE(WORDS[at.id.y * width + t * SIDE + at.local.x]);\nSYNC\n\
     UNROLL for (uint k = 0; k < min(SIDE, 16); k++) \
     total += TILE(at.local.y * SIDE + k) * TILE(k * SIDE + at.local.x);\nSYNC\n}\nTILE(ME) = total;\nSYNC",
    "for (uint t = 0; t < ROUNDS; t++) {\n\
     TYPE x = TILE(max(int(ME) - 1, 0)) + TILE(min(ME + 1, SIZE - 1)) - VALUE;\nSYNC\nTILE(ME) = x;\nSYNC\n}",
    "TYPE x = TILE(at.local.x * (SIZE / SIDE) + ME / SIDE);\nSYNC\nTILE(ME) = x;\nSYNC",
    "for (uint k = ME; k < SIZE && ME < 8; k += 8) TILE(k) += TYPE(k);\nSYNC",
];

const ON_SCALARS: &[&str] = &[
    // Sorts: bitonic, by one of each pair and by both; odd and even; and by rank.
    "for (uint k = 2; k <= ROUND; k <<= 1) for (uint j = k >> 1; j > 0; j >>= 1) {\nuint twin = ME ^ j;\n\
     if (twin > ME && twin < SIZE) {\nTYPE x = TILE(ME), y = TILE(twin);\n\
     if ((x > y) == ((ME & k) == 0)) { TILE(ME) = y; TILE(twin) = x; }\n}\nSYNC\n}",
    "for (uint k = 2; k <= ROUND; k *= 2) for (uint j = k / 2; j > 0; j /= 2) {\n\
     TYPE x = TILE(ME), y = TILE(ME ^ j);\nSYNC\n\
     TILE(ME) = ((ME & j) == 0) == ((ME & k) == 0) ? min(x, y) : max(x, y);\nSYNC\n}",
    "for (uint k = 2; k <= ROUND; k *= 2) for (uint j = k / 2; j > 0; j /= 2) {\n\
     uint low = 2 * ME - (ME & (j - 1));\nif (low + j < SIZE) {\nTYPE x = TILE(low), y = TILE(low + j);\n\
     if ((x > y) == ((low & k) == 0)) { TILE(low) = y; TILE(low + j) = x; }\n}\nSYNC\n}",
    "for (uint t = 0; t < ROUNDS; t++) {\nuint k = 2 * ME + (t & 1);\n\
     if (k + 1 < SIZE && TILE(k) > TILE(k + 1)) { TYPE x = TILE(k); TILE(k) = TILE(k + 1); TILE(k + 1) = x; }\nSYNC\n}",
    "TYPE x = TILE(ME);\nuint rank = 0;\nfor (uint k = 0; k < min(SIZE, 40); k++) rank += uint(TILE(k) < x);\n\
     see(rank);\nSYNC",
    // A loop that one thread's word ends.
    "for (uint t = 0; t < 6; t++) {\nbool stops = TILE(t % SIZE) > TILE(0);\nSYNC\n\
     if (stops) break;\nTILE(ME) -= VALUE;\nSYNC\n}",
];

const WITH_WAVES: &str = "TYPE x = WaveActiveSum(TILE(ME));\nSYNC\n\
    if (WaveIsFirstLane()) TILE(ME / WaveGetLaneCount()) = x;\nSYNC\n\
    x = WavePrefixSum(TILE(WaveGetLaneIndex()));\nSYNC\nTILE(ME) = x;\nSYNC";

impl Generator {
    /// A tile filled, put through an algorithm, and read.
    pub(super) fn collective(&mut self) -> Option<Node> {
        let is_safe = self.context.together && self.context.knows_tiles && self.tiles_are_private();
        let tile = self.rng.choice(&self.tiles).filter(|_| is_safe && self.context.trips <= 8)?;
        let (tile, threads) = (tile.clone(), self.group_threads());
        let ty = &tile.element;
        ty.scalar().filter(|&scalar| scalar != Scalar::Bool)?;
        let algorithm = match (ty, self.rng.u8(..3)) {
            (Ty::Scalar(_), 0) => self.pick(ON_SCALARS),
            (Ty::Scalar(_), 1) if self.has(Feature::Waves) => WITH_WAVES,
            _ => self.pick(ON_ANY_NUMBERS),
        };
        let template = format!("SYNC\nTILE(ME) = FIRST;\nSYNC\n{{\n{algorithm}\n}}\nREAD\nSYNC");
        let (open, close) = tile.place.split_once('$').expect("a place has an index");
        let template = subscripted(&template, open, close);
        let barrier = if close == "]" { "GroupMemoryBarrierWithGroupSync();" } else { BARRIER };
        let may_return = self.context.result.is_none() && self.one_in(3);
        // The random parts may not read tiles, which other threads are writing.
        let tiles = std::mem::take(&mut self.tiles);
        let code = self.expand(&template, &mut |this, word| {
            Node::text(match word {
                "ME" => "at.index".into(),
                "SIZE" => format!("{threads}u"),
                "ROUND" => format!("{}u", threads.next_power_of_two()),
                "SIDE" => format!("{}u", this.group_size[0]),
                "TYPE" => ty.to_string(),
                // A thread that has returned counts as arrived.
                "SYNC" if may_return && this.one_in(4) => {
                    let (test, exit) = (this.value(&Ty::BOOL, 1), this.leave_function());
                    return Node::new(format!("if ($) {{ $ }}\n{barrier}"), [test, exit]);
                }
                "SYNC" => barrier.into(),
                "WORDS" => this.inputs[0].name.clone(),
                "ROUNDS" => this.pick(&["little", "3", "count % 7"]).into(),
                "UNROLL" => this.pick(&["", "", "[unroll]"]).into(),
                "VALUE" => return this.value(ty, 0),
                "FIRST" => {
                    let noise = format!("{ty}((at.me + 1) * {}u >> 26) + $", this.rng.u32(..) | 1);
                    return this.fill(&noise, ty, 1);
                }
                "READ" => return this.use_shared(&tile, 0),
                _ => unreachable!("no template has `{word}`"),
            })
        });
        self.tiles = tiles;
        Some(code)
    }
}

/// A text in which each `TILE(index)` has become the index between `open` and `close`.
fn subscripted(text: &str, open: &str, close: &str) -> String {
    let Some((before, rest)) = text.split_once("TILE(") else { return text.into() };
    let mut depth = 1;
    let closes = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    };
    let (index, after) = rest.split_once(closes).expect("brackets are balanced");
    format!("{before}{open}{index}{close}{}", subscripted(after, open, close))
}
