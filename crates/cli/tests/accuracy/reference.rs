//! The library's math functions, each with its bound and its value in `f64`.

use std::f64::consts::{LN_2, PI};

pub struct Function {
    /// In Slang, of `x` and `y`.
    pub call: &'static str,
    /// In units of the last place.
    pub bound: f64,
    pub reference: fn(f64, f64) -> f64,
}

const fn function(call: &'static str, bound: f64, reference: fn(f64, f64) -> f64) -> Function {
    Function { call, bound, reference }
}

/// A bound of one half asks for the nearest value.
pub const FUNCTIONS: &[Function] = &[
    function("sqrt(x)", 0.5, |x, _| x.sqrt()),
    function("rcp(x)", 0.5, |x, _| 1.0 / x),
    function("rsqrt(x)", 1.0, |x, _| rsqrt(x)),
    function("exp(x)", 2.0, |x, _| x.exp()),
    function("exp2(x)", 2.0, |x, _| x.exp2()),
    function("exp10(x)", 1.0, |x, _| 10f64.powf(x)),
    function("log(x)", 2.0, |x, _| x.ln()),
    function("log2(x)", 3.0, |x, _| x.log2()),
    function("log10(x)", 2.0, |x, _| x.log10()),
    function("pow(x, y)", 3.0, |x, y| quiet(x).powf(quiet(y))),
    function("sin(x)", 3.0, |x, _| x.sin()),
    function("cos(x)", 3.0, |x, _| x.cos()),
    function("tan(x)", 4.0, |x, _| x.tan()),
    function("sinpi(x)", 3.0, |x, _| sin_pi(x)),
    function("cospi(x)", 3.0, |x, _| cos_pi(x)),
    function("tanpi(x)", 4.0, |x, _| sin_pi(x) / cos_pi(x)),
    function("asin(x)", 3.0, |x, _| x.asin()),
    function("acos(x)", 2.0, |x, _| x.acos()),
    function("atan(x)", 2.0, |x, _| x.atan()),
    function("atan2(x, y)", 2.0, f64::atan2),
    function("sinh(x)", 3.0, |x, _| x.sinh()),
    function("cosh(x)", 2.0, |x, _| x.cosh()),
    function("tanh(x)", 3.0, |x, _| x.tanh()),
    function("asinh(x)", 3.0, |x, _| asinh(x.abs()).copysign(x)),
    function("acosh(x)", 3.0, |x, _| acosh(x)),
    function("atanh(x)", 3.0, |x, _| x.abs().atanh().copysign(x)),
    function("fmod(x, y)", 0.0, |x, y| x % y),
    function("ldexp(x, int(y))", 0.5, |x, y| ldexp(x, y as i32)),
    function("round(x)", 0.0, |x, _| x.round_ties_even()),
    function("frac(x)", 0.5, |x, _| x - x.floor()),
];

/// Some C libraries give `pow(1, NaN)` another value if the NaN is a signalling one.
fn quiet(x: f64) -> f64 {
    if x.is_nan() { f64::NAN } else { x }
}

/// One Newton step with an exact residue, so that it is good to half a place in `f64` too.
fn rsqrt(x: f64) -> f64 {
    let estimate = 1.0 / x.sqrt();
    let root = x * estimate;
    let residue = (-root).mul_add(estimate, 1.0) - x.mul_add(estimate, -root) * estimate;
    if estimate.is_normal() { (0.5 * estimate).mul_add(residue, estimate) } else { estimate }
}

fn sin_pi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    let nearest = turn.round();
    let sine = (PI * (turn - nearest)).sin();
    (if nearest == 1.0 { 0.0 - sine } else { sine }) * x.signum()
}

fn cos_pi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    if turn < 0.25 { (PI * turn).cos() } else { sin_pi(0.5 - turn) + 0.0 }
}

// The standard library's own overflow for the largest numbers, and `acosh` loses digits near one.

fn asinh(x: f64) -> f64 {
    if x > 1e30 { x.ln() + LN_2 } else { x.asinh() }
}

fn acosh(x: f64) -> f64 {
    let t = if x < 1.0 { f64::NAN } else { x - 1.0 };
    if x > 1e30 { x.ln() + LN_2 } else { (t + (t * (t + 2.0)).sqrt()).ln_1p() }
}

/// In steps that are exact, but perhaps for the last.
fn ldexp(x: f64, power: i32) -> f64 {
    let power = power.clamp(-2400, 2400);
    (0..power.abs() / 600)
        .fold(x * 2f64.powi(power % 600), |x, _| x * 2f64.powi(600 * power.signum()))
}
