//! Draws the loops that real kernels have and optimisers look for, with random code inside them.

use super::parameters::{Input, READABLE};
use super::statements::see;
use super::{COST_LIMIT, Feature, Generator, Kind, Nature};
use crate::tree::Node;
use crate::types::{Scalar, Ty};

/// About how often an idiom's loop runs.
const TRIPS: usize = 24;

// In these, `SUM` is a variable of type `TYPE` that is there already, and `I` is a `uint` that
// must be declared before `BODY`. `Generator::hole` knows the other capitals. Names in lower case
// with a `#` are made unique.

/// Loops that each thread leaves at a time of its own.
const DIVERGENT: &[&str] = &[
    "uint I = 0;\nwhile (I < LIMIT && COIN) {\nBODY\nI++;\n}\nsee(I);",
    "uint I = 0;\nfor (; I < LIMIT; I++) {\nBODY\nif (!COIN) break;\nSTEP\n}\nsee(I);",
    "uint I = 0;\ndo {\nBODY\n} while (++I < (NOISE & 31));\nsee(I);",
    "uint I = NOISE % 40 + 1, steps# = 0;\nwhile (I != 1) {\n\
     I = (I & 1) == 1 ? 3 * I + 1 : I / 2;\nsteps#++;\nSTEP\n}\nsee(steps#);",
    "uint low# = 0, high# = count, key# = NOISE & 15;\nwhile (low# < high#) {\n\
     uint I = (low# + high#) / 2;\nSTEP\nif (WORDS[I] < key#) low# = I + 1; else high# = I;\n}\nsee(low#);",
    "uint first# = at.me * little, end# = first# + (WORDS[at.me] & 15);\n\
     for (uint I = first#; I < end#; I++) {\nSUM += TYPE(DATA[I]) * TYPE(DATA[WORDS[I]]);\nBODY\n}",
    "uint I = NOISE % 61;\nfor (uint tries# = 0; tries# < LIMIT; tries#++) {\n\
     if (WORDS[I] % 5 == 0) { see(tries#); break; }\nBODY\nI = (I + 1) % 61;\n}",
    "for (uint outer# = 0; outer# < little; outer#++) {\nuint I = outer#;\n\
     while (I < 9 && COIN) {\nBODY\nI++;\n}\nsee(I);\n}",
    "for (uint I = 0; I < LIMIT; I++) {\nif (!COIN) { result[at.me] = I; END }\nBODY\n}",
];

const DIVERGENT_ON_FLOATS: &[&str] = &[
    "float2 c# = float2(at.id.x * 0.011 - 1.9, at.me % 37 * 0.03), z# = c#;\nuint I = 0;\n\
     for (; I < LIMIT; I++) {\nif (dot(z#, z#) > 4) break;\n\
     z# = float2(z#.x * z#.x - z#.y * z#.y, 2 * z#.x * z#.y) + c#;\nSTEP\n}\nsee(I);",
    "float t# = 0, far# = NOISE % 90;\nfor (uint I = 0; I < LIMIT; I++) {\n\
     float d# = sqrt(abs(far# - t#)) * 0.9;\nif (d# < 0.7 || t# > 50) break;\nt# += d#;\nBODY\n}\nseeFloat(t#);",
];

/// Walks of a tree with a stack of `DEPTH`, which may overflow and then gives zeros.
const WALKS: &[&str] = &[
    "uint stack#[DEPTH];\nuint top# = 0;\nMAYBE stack#[top#++] = ROOT;\nwhile (top# > 0) {\n\
     uint I = stack#[--top#];\nTWIST\nif (I == 0 || !COIN) continue;\n\
     if (I >= 4 + 2 * little) {\nBODY\ncontinue;\n}\n\
     stack#[top#++] = 2 * I;\nTWIST\nstack#[top#++] = 2 * I + 1;\n}\nAFTER",
    "uint stack#[DEPTH];\nint top# = 0;\nstack#[top#++] = ROOT;\nwhile (top# > 0) {\n\
     uint I = stack#[--top#];\nBODY\nif (I == 0 || I > 15 || !COIN) continue;\n\
     stack#[top#++] = 2 * I;\nTWIST\nif (COIN) stack#[top#++] = 2 * I + 1;\n}\nAFTER",
    "int stack#[DEPTH];\nuint top# = 1;\nstack#[0] = 1;\nwhile (top# != 0) {\n\
     top# -= 1;\nuint I = stack#[top#];\nif (!COIN) continue;\nint2 below# = LINKS[I];\n\
     if (below#.x == 0) {\nBODY\nTWIST\n} else {\n\
     stack#[top#] = below#.x;\nstack#[top# + 1] = below#.y;\ntop# += 2;\n}\n}\nAFTER",
    "uint stack#[DEPTH], top# = 0, I = ROOT;\nwhile (true) {\nint2 below# = LINKS[I];\n\
     if (below#.x != 0 && COIN) {\nif (COIN) below# = below#.yx;\n\
     if (top# < DEPTH) stack#[top#++] = below#.y;\nI = below#.x;\ncontinue;\n}\n\
     BODY\nif (top# == 0) break;\nI = stack#[--top#];\n}",
    "uint2 stack#[DEPTH];\nTYPE kept#[DEPTH];\nint top# = 0;\nstack#[0] = uint2(0, NOISE & 15);\n\
     kept#[0] = SUM;\nwhile (top# >= 0) {\nuint I = stack#[top#].x, end# = stack#[top#].y;\n\
     SUM += kept#[top#--];\nif (end# - I < 2) {\nBODY\n} else {\nuint middle# = (I + end#) / 2;\n\
     stack#[++top#] = uint2(I, middle#);\nkept#[top#] = SUM;\n\
     stack#[++top#] = uint2(middle#, end#);\nkept#[top#] = TYPE(I);\n}\n}",
];

/// What a plain walk lacks, inside its loop and after it.
const TWISTS: &[&str] = &[
    "if (!COIN) break;",
    "see(uint(top#));",
    "see(uint(stack#[top# - 1]));",
    "if (!COIN) top# = 0;",
    "if (top# > 0 && !COIN) top#--;",
    "STEP",
];
const AFTERMATHS: &[&str] = &["see(uint(top#));", "see(uint(stack#[0]));", "see(uint(stack#[2]));"];

const ON_LOCAL_ARRAYS: &[&str] = &[
    "TYPE best#[DEPTH];\nuint length# = NOISE % 8;\nfor (uint I = 0; I < length#; I++) {\nSTEP\n\
     int j# = I;\nfor (; j# > 0 && best#[j# - 1] > SUM; j#--) best#[j#] = best#[j# - 1];\n\
     best#[j#] = SUM;\n}\nSUM = best#[NOISE % 8];",
    "TYPE bins#[DEPTH] = {};\nfor (uint I = 0; I < LIMIT; I++) {\nSTEP\n\
     bins#[WORDS[at.me + I] % DEPTH] += SUM;\n}\nfor (uint k# = 0; k# < 3; k#++) SUM -= bins#[k#];",
];

/// Loops that all threads take together, over neighbours, rows and columns.
const COUNTED: &[&str] = &[
    "for (uint I = 0; I < LIMIT; I++) {\n\
     SUM += TYPE(DATA[at.id.y * width + I]) * TYPE(DATA[I * width + at.id.x]);\n}",
    "uint row# = LIMIT;\nfor (uint I = 0; I < row#; I++) {\n\
     SUM += TYPE(DATA[at.me * row# + I]) * TYPE(DATA[I]);\n}",
    "for (uint I = 0; I < min(count, 70); I++) {\nSUM += TYPE(DATA[I]);\nBODY\n}",
    "for (int k# = -int(little); k# <= int(little); k#++) {\nuint I = at.me + k#;\n\
     SUM += TYPE(DATA[I]);\nSTEP\n}",
    "for (int y# = -1; y# <= 1; y#++) for (int x# = -1; x# <= 1; x#++) {\n\
     uint I = max(int(at.id.y) + y#, 0) * width + clamp(int(at.id.x) + x#, 0, int(width) - 1);\n\
     SUM += TYPE(DATA[I]);\n}",
    "for (uint I = at.me; I < min(2 * count, at.me + 9 * width); I += width) {\nSUM += TYPE(DATA[I]);\nBODY\n}",
    "for (uint I = LIMIT; I > 0; I--) {\nSUM -= TYPE(DATA[at.me + (I - 1) * little]);\nSTEP\n}",
    "uint I = at.me;\nSUM += TYPE(DATA[I * STRIDE]) - TYPE(DATA[I * STRIDE + 1]);\nBODY",
    "uint I = at.me * 3 + little;\nSUM += TYPE(DATA[I]) - TYPE(DATA[I + 2]);\nSTEP\n\
     SUM += TYPE(DATA[I + 1]) * TYPE(DATA[I + STRIDE]);",
    "for (uint I = 0; I < LIMIT; I++) {\nuint n# = WORDS[at.me + I] * NOISE;\n\
     see(n# / (count - I));\nsee(n# % little);\nsee(uint(int(n#) / (2 - int(I))));\n\
     see(uint(int(n#) % int(width * I * 0x1234567u)));\n}",
    "uint corner# = NOISE % (count + 1) - little;\nfor (uint I = 0; I < ROWS; I++) {\n\
     uint row# = corner# + I * width;\n\
     SUM += TYPE(DATA[row#]) - TYPE(DATA[row# + 1]) * TYPE(DATA[row# + 2]) + TYPE(DATA[row# + 3]);\n}",
    "uint I = at.id.x % PERIOD, row# = at.id.x / PERIOD;\n\
     SUM += TYPE(DATA[row# * little + I]) * TYPE(DATA[row#]) - TYPE(DATA[(I + 1) % PERIOD]);\nBODY",
    "int flat# = int(at.id.x) - int(little), length# = int(PERIOD);\nuint I = flat# % length#;\n\
     SUM += TYPE(DATA[flat# / length# * 3 + max(int(I) - 1, 0)]);\nSTEP",
    "uint length# = PERIOD, I = (at.id.x + length# - STRIDE) % length#;\n\
     SUM += TYPE(DATA[at.id.y * little + I]) - TYPE(DATA[(int(at.id.x) - 2) % int(length#)]);\n\
     SUM += TYPE(DATA[(at.id.x + 1) & 63]);",
    "int x# = abs(int(at.id.x + count * SHIFT) - 2);\nuint I = x# >= int(width) ? 2 * width - 2 - x# : x#;\n\
     SUM += TYPE(DATA[at.id.y * little + I]);",
    "uint I = (at.group.y * HEIGHT + at.local.y) * width + at.group.x * WIDTH + at.local.x;\n\
     SUM += TYPE(DATA[I]) - TYPE(DATA[at.group.x * (2 * WIDTH) + little + 2 * at.index]);\nSTEP",
    "uint I = at.id.y << (little + 2) | at.id.x;\nSUM += TYPE(DATA[I]) - TYPE(DATA[count % 3 << 5 | at.me]);",
    "uint I = at.me ^ STRIDE;\nSUM += TYPE(DATA[I]) - TYPE(DATA[(at.me + STRIDE) ^ little]);\nBODY",
];

/// Reads of an image at another scale or slant, for a launch in two dimensions.
const RESAMPLING: &[&str] = &[
    "uint I = at.id.x * little + at.id.y;\nSUM += TYPE(DATA[I]) - TYPE(DATA[I + 1]) + TYPE(DATA[I + width]);\n\
     SUM += TYPE(DATA[at.id.x * width + at.id.z]) * TYPE(DATA[I + 9]);\nsee(at.index + at.group.y);",
    "uint I = at.id.y / 2 * width + at.id.x / STRIDE;\nSUM += TYPE(DATA[I]) - TYPE(DATA[I + 1]);\nBODY",
    "uint I = at.id.y * little + min((at.id.x >> 1) + little, count);\n\
     SUM += TYPE(DATA[I]) * TYPE(DATA[I + width]);\nSTEP",
    "for (uint I = 0; I < little; I++) {\n\
     if (COIN) SUM += TYPE(DATA[(at.id.y + I) * width + uint(int(at.id.x - I) / 3)]);\n}",
];

const RESAMPLING_BY_FLOATS: &[&str] = &[
    "float2 p# = float2(at.id.x * SLOPE, at.id.y);\nfor (uint I = 0; I < LIMIT && COIN; I++) {\n\
     uint corner# = uint(p#.y) * width + uint(p#.x);\np# += float2(SLOPE, 0.3);\n\
     for (uint k# = 0; k# < ROWS; k#++) {\nuint row# = corner# + k# * little;\n\
     SUM += TYPE(DATA[row#]) - TYPE(DATA[row# + 1]) + TYPE(DATA[row# + 2]);\n}\n}",
    "float2 p# = float2(at.id.x * SLOPE + little, at.id.y + at.id.x * SLOPE * 0.1);\n\
     uint I = uint(p#.y) * width + uint(p#.x);\n\
     SUM += TYPE(DATA[I]) - TYPE(DATA[I + 1]) + TYPE(DATA[I + width]) - TYPE(DATA[I + width + 1]);",
    "int x# = int(floor(at.id.x * SLOPE - 2.5));\nfor (uint I = 0; I < 2; I++) {\n\
     uint row# = (at.id.y + I) * width;\nSUM += TYPE(DATA[row# + clamp(x#, 0, int(width) - 1)]);\n\
     SUM -= TYPE(DATA[row# + (x# + 1 < int(width) ? x# + 1 : 0)]);\n}",
];

/// What the holes of one idiom refer to.
struct Scope {
    number: String,
    scalar: Scalar,
    data: String,
    depth: usize,
    links: Option<String>,
}

impl Generator {
    /// One of the loops, and then a store of what it has summed.
    pub(super) fn idiom(&mut self) -> Option<Node> {
        if self.cost + self.context.trips * TRIPS * 10 > COST_LIMIT {
            return None;
        }
        let templates = match self.rng.u8(..15) {
            0 if self.has(Feature::Floats) => DIVERGENT_ON_FLOATS,
            12 | 13 if self.group_size[1] > 1 && self.has(Feature::Floats) => RESAMPLING_BY_FLOATS,
            12..15 if self.group_size[1] > 1 => RESAMPLING,
            0..5 => DIVERGENT,
            5..8 => WALKS,
            8 => ON_LOCAL_ARRAYS,
            _ => COUNTED,
        };
        let template = self.pick(templates);
        if template.contains("END")
            && (self.context.result.is_some() || self.has(Feature::Barriers))
        {
            return None;
        }
        let (scalar, mut inputs) = (self.number(), self.inputs.clone());
        inputs.retain(|input| matches!(input.element, Ty::Scalar(_)));
        let (Input { name: data, .. }, depth) =
            (self.pick(&inputs), self.pick(&[3, 8, 8, 16, 32, 64]));
        let links = template.contains("LINKS").then(|| self.links());
        let scope = Scope { number: self.name(""), scalar, data, depth, links };

        let (sum, ty) = (format!("sum{}", scope.number), Ty::Scalar(scalar));
        let start = Node::new(format!("{ty} {sum} = $;"), [self.value(&ty, 1)]);
        self.declare(&sum, &ty, Nature::Mutable);
        let code = self.expand(template, &mut |this, word| this.hole(word, &scope));
        let store = self.on_own_element(|this, place, element| match element.scalar() {
            Some(_) if !this.one_in(4) => Node::new(format!("$ = {element}({sum});"), [place]),
            _ => this.assignment(place, element, 1),
        });
        Some(Node::list(vec![start, Node::new("{\n$\n}", [code]), store]))
    }

    fn hole(&mut self, word: &str, scope: &Scope) -> Node {
        let Scope { number, scalar, .. } = scope;
        let noise = format!("((at.me + 1) * {}u >> 9)", self.rng.u32(..) | 1);
        Node::text(match word {
            "I" => format!("i{number}"),
            "SUM" => format!("sum{number}"),
            "TYPE" => scalar.to_string(),
            "DATA" => scope.data.clone(),
            "WORDS" => self.inputs[0].name.clone(),
            "LINKS" => scope.links.clone().expect("it was drawn for this template"),
            "DEPTH" => scope.depth.to_string(),
            "STRIDE" => self.pick(&[1, 2, 3, 4, 8]).to_string(),
            "PERIOD" => self
                .pick(&["width", "width", "count", "(count / 9)", "little", "64u", "70u"])
                .into(),
            "SHIFT" => self.pick(&["0u", "0u", "0x7fffffffu"]).into(),
            "WIDTH" => self.group_size[0].to_string(),
            "HEIGHT" => self.group_size[1].to_string(),
            "ROWS" => self.pick(&["4", "little"]).into(),
            "SLOPE" => self.pick(&["0.37", "1.0", "1.9", "-0.6", "4.5"]).into(),
            "LIMIT" => self.pick(&["20", "(little * 7)", "(count % 40)", "min(count, 33)"]).into(),
            "END" => "return;".into(),
            "NOISE" => noise,
            "ROOT" => self.pick(&["1", "1", "1", "1 + at.me % 3", "1 + at.me / 5 % 2"]).into(),
            "MAYBE" if self.one_in(4) => format!("if ({noise} % 3 != 0)"),
            "TWIST" | "AFTER" if self.one_in(5) => {
                let line = self.pick(if word == "TWIST" { TWISTS } else { AFTERMATHS });
                return Node::list(vec![
                    self.expand(line, &mut |this, word| this.hole(word, scope)),
                ]);
            }
            "MAYBE" | "TWIST" | "AFTER" => String::new(),
            // A test that most threads pass, on most trips.
            "COIN" if self.one_in(4) => return self.inside(scope, |this| this.value(&Ty::BOOL, 2)),
            "COIN" => {
                let loaded = format!("{}[i{number}]", self.inputs[0].name);
                let trip = if self.rng.bool() { loaded } else { format!("i{number}") };
                format!("(({noise} + {trip} * 77) % {} != 0)", self.pick(&[4, 9, 20]))
            }
            "STEP" => return self.inside(scope, |this| this.step(scope)),
            "BODY" => return self.inside(scope, |this| this.loop_body(scope)),
            _ => word.replace('#', number),
        })
    }

    /// Generates something inside an idiom's loop.
    fn inside(&mut self, scope: &Scope, make: impl FnOnce(&mut Self) -> Node) -> Node {
        self.within(
            |context| {
                context.forbid_exits();
                (context.together, context.trips) = (false, context.trips * TRIPS);
            },
            |this| {
                this.declare(&format!("i{}", scope.number), &Ty::UINT, Nature::Constant);
                make(this)
            },
        )
    }

    fn step(&mut self, Scope { number, scalar, .. }: &Scope) -> Node {
        let template = self.pick(&["# += $;", "# += $;", "# = # * $ + I;", "# = max(#, $);"]);
        let template = template.replace('I', &format!("{scalar}(i{number})"));
        let value = self.value(&Ty::Scalar(*scalar), 1);
        Node::list(vec![Node::new(template.replace('#', &format!("sum{number}")), [value])])
    }

    fn loop_body(&mut self, scope: &Scope) -> Node {
        let mut lines = vec![self.step(scope)];
        match self.rng.u8(..4) {
            0 if self.kind == Kind::Idiom => lines.push(Node::new("{\n$}", [self.block(|_| ())])),
            1 => lines.push(see(Scalar::Uint(32), Node::text(format!("i{}", scope.number)))),
            _ => {}
        }
        Node::list(lines)
    }

    /// A buffer with each node's two children, in a tree whose root is node 1. A leaf has zeros.
    fn links(&mut self) -> String {
        let (name, mut nodes) = (self.name("links"), vec![[0u32; 2]; 2]);
        for _ in 0..self.rng.usize(1..16) {
            let leaves: Vec<_> = (1..nodes.len()).filter(|&node| nodes[node][0] == 0).collect();
            let (leaf, next) = (self.pick(&leaves), nodes.len() as u32);
            nodes[leaf] = [next, next + 1];
            nodes.extend([[0; 2]; 2]);
        }
        let bytes = nodes.iter().flatten().flat_map(|link| link.to_le_bytes()).collect();
        self.filled(READABLE, &name, &Ty::Vector(Scalar::Int(32), 2), bytes);
        name
    }
}
