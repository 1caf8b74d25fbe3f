//! A few random programs, on which `cpu` must agree with `check`. `raddle-fuzz` runs any number.

use raddle_fuzz::{Judge, generate};

#[test]
fn cpu_agrees_with_check() {
    let judge = Judge::new(env!("CARGO_BIN_EXE_raddle").as_ref(), "cpu").unwrap();
    for seed in 0..12 {
        let case = generate(seed, &[]);
        if let Some(failure) = judge.judge(&case).unwrap() {
            panic!("seed {seed}: {failure}\n{}", case.source());
        }
    }
}
