//! A few random programs, on which `cpu` must agree with `check`. `raddle-fuzz` runs any number.

use raddle_fuzz::{Device, Judge, Kind, Recipe};

#[test]
fn cpu_agrees_with_check() {
    let judge = Judge::new(env!("CARGO_BIN_EXE_raddle").as_ref()).unwrap();
    for (seed, kind) in (0..).zip(Kind::MIX) {
        let recipe = Recipe { devices: vec![Device::Cpu], kinds: vec![kind], without: Vec::new() };
        let case = recipe.case(seed);
        if let Some(failure) = judge.judge(&case).unwrap() {
            panic!("seed {seed}: {failure}\n{}", case.source());
        }
    }
}
