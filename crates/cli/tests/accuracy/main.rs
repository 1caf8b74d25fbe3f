//! Measures the error of every math function, in each precision, with and without fused multiply-add.

mod reference;

use std::f64::consts::FRAC_PI_2;
use std::fs;
use std::process::Command;

use half::f16;
use reference::FUNCTIONS;

const SAMPLES: usize = 8192;

struct Format {
    name: &'static str,
    bytes: usize,
    digits: i32,
    max_exponent: i32,
    encode: fn(f64) -> u64,
    decode: fn(u64) -> f64,
    /// A function's bound in this format.
    bound: fn(f64) -> f64,
}

const HALF: Format = Format {
    name: "half",
    bytes: 2,
    digits: 11,
    max_exponent: 15,
    encode: |x| f16::from_f64(x).to_bits().into(),
    decode: |bits| f16::from_bits(bits as u16).into(),
    bound: |bound| bound.min(1.0),
};

const FLOAT: Format = Format {
    name: "float",
    bytes: 4,
    digits: 24,
    max_exponent: 127,
    encode: |x| (x as f32).to_bits().into(),
    decode: |bits| f32::from_bits(bits as u32).into(),
    bound: |bound| bound,
};

const DOUBLE: Format = Format {
    name: "double",
    bytes: 8,
    digits: 53,
    max_exponent: 1023,
    encode: f64::to_bits,
    decode: f64::from_bits,
    // The reference is itself rounded to this format.
    bound: |bound| if bound > 0.5 { bound + 1.0 } else { bound },
};

impl Format {
    fn round(&self, x: f64) -> f64 {
        (self.decode)((self.encode)(x))
    }

    /// In units of the last place. A zero of the wrong sign is infinitely wrong.
    fn error(&self, found: f64, wanted: f64) -> f64 {
        let rounded = self.round(wanted);
        if found.is_nan() || rounded.is_nan() || wanted == 0.0 || rounded.is_infinite() {
            let is_same =
                found.to_bits() == rounded.to_bits() || (found.is_nan() && rounded.is_nan());
            return if is_same { 0.0 } else { f64::INFINITY };
        }
        let exponent = (wanted.abs().to_bits() >> 52) as i32 - 1023;
        let binade = f64::from(exponent.max(1 - self.max_exponent)).exp2();
        (found - wanted).abs() / binade * f64::from(self.digits - 1).exp2()
    }

    /// Every pair of special values, and then random pairs.
    fn samples(&self) -> Vec<[f64; 2]> {
        let infinity = (self.encode)(f64::INFINITY);
        let least_normal = 1 << (self.digits - 1);
        let ends = [1, least_normal - 1, least_normal, infinity - 1, infinity, infinity + 1];
        let sizes = ends.map(self.decode).into_iter().chain([0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 10.0]);
        let special: Vec<f64> = sizes.flat_map(|size| [size, -size]).collect();
        let pairs = special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y]));
        let mut random = Random(1);
        let drawn = std::iter::repeat_with(|| self.draw_pair(&mut random));
        pairs.chain(drawn).take(SAMPLES).map(|pair| pair.map(|x| self.round(x))).collect()
    }

    fn draw_pair(&self, random: &mut Random) -> [f64; 2] {
        let x = self.round(self.draw(random));
        // A power that is about to overflow or vanish has the largest error.
        let extreme = random.signed() * f64::from(self.max_exponent + self.digits) / x.abs().log2();
        [x, if random.bits().is_multiple_of(4) { extreme } else { self.draw(random) }]
    }

    fn draw(&self, random: &mut Random) -> f64 {
        let unit = random.signed();
        match random.bits() % 7 {
            0 => (self.decode)(random.bits()),
            1 => unit,
            2 => unit * 4.0,
            3 => unit * f64::from(self.max_exponent + self.digits),
            4 => (random.signed() * 25.0).exp2().copysign(unit),
            5 => 1.0 + (-random.signed().abs() * f64::from(self.digits)).exp2().copysign(unit),
            _ => (unit * 24.0).abs().exp2().floor() * FRAC_PI_2,
        }
    }
}

/// SplitMix64.
struct Random(u64);

impl Random {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    /// From -1 to 1.
    fn signed(&mut self) -> f64 {
        self.bits() as i64 as f64 / i64::MAX as f64
    }
}

fn program(format: &Format) -> String {
    let (name, mut stores) = (format.name, String::new());
    for (row, function) in FUNCTIONS.iter().enumerate() {
        stores += &format!("results[{} + id] = {};\n", row * SAMPLES, function.call);
    }
    format!(
        "StructuredBuffer<{name}2> samples;
        RWStructuredBuffer<{name}> results;
        [numthreads(32, 1, 1)]
        void main(uint id : SV_DispatchThreadID) {{
            let x = samples[id].x; let y = samples[id].y;
            {stores}
        }}"
    )
}

/// Each function's results, one function after another.
fn run(format: &Format, samples: &[[f64; 2]], options: &[&str]) -> Vec<f64> {
    let folder = tempfile::tempdir().unwrap();
    let encode = |&x| (format.encode)(x).to_le_bytes().into_iter().take(format.bytes);
    let bytes: Vec<u8> = samples.as_flattened().iter().flat_map(encode).collect();
    fs::write(folder.path().join("samples.bin"), bytes).unwrap();
    fs::write(folder.path().join("all.slang"), program(format)).unwrap();
    let status = Command::new(env!("CARGO_BIN_EXE_raddle"))
        .current_dir(&folder)
        .args(["run", "all.slang", "--no-cache", "--threads", &SAMPLES.to_string()])
        .args(["--in", "samples=samples.bin", "--out", "results=results.bin"])
        .args(["--zeros", &format!("results={}", SAMPLES * FUNCTIONS.len())])
        .args(options)
        .status();
    assert!(status.unwrap().success());
    let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let results = fs::read(folder.path().join("results.bin")).unwrap();
    results.chunks(format.bytes).map(bits).map(format.decode).collect()
}

fn measure(format: &Format, options: &[&str]) {
    let samples = format.samples();
    let results = run(format, &samples, options);
    assert_eq!(results.len(), SAMPLES * FUNCTIONS.len());
    let mut failures = Vec::new();
    for (function, results) in FUNCTIONS.iter().zip(results.chunks(SAMPLES)) {
        let errors = samples.iter().zip(results).map(|(&[x, y], &found)| {
            (format.error(found, (function.reference)(x, y)), x, y, found)
        });
        let (error, x, y, found) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        if error > (format.bound)(function.bound) {
            let call = function.call;
            failures
                .push(format!("{call} is {found:e} at x = {x:e}, y = {y:e}: off by {error:.2}"));
        }
    }
    assert!(failures.is_empty(), "{}:\n{}", format.name, failures.join("\n"));
}

#[test]
fn errors_are_within_bounds_on_this_cpu() {
    for format in [HALF, FLOAT, DOUBLE] {
        measure(&format, &["--device", "cpu"]);
    }
}

#[test]
fn errors_are_within_bounds_without_fused_multiply_add() {
    for format in [HALF, FLOAT, DOUBLE] {
        measure(&format, &["--device", "check", "--cpu", "x86-64-v2"]);
    }
}
