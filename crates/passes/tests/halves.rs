//! Conversions of halves in integer code, on every half and on both sides of every tie.

mod common;

use raddle_ir::{DeviceKind, Isa, Op, Scalar, eval, parse};
use raddle_passes::{Target, run_alone};

fn check_conversion(from: Scalar, to: Scalar, inputs: &[u64]) {
    let count = inputs.len();
    let mut module = parse(&format!(
        "stage low
        kernel @main group 32 1 1
        global @from = buffer 0
        global @to = buffer 1 writable
        func @main() {{
          %first: i32 = thread.local_x
          loop ^each %first {{ |%i: i32|
            %more: bool = ult %i, {count}:i32
            if ^test %more {{ break ^test }} {{ break ^each }}
            %x: {from} = read @from, %i, true
            %y: {to} = fconvert %x
            write @to, %i, true, %y
            %next: i32 = add %i, 32:i32
            continue ^each %next
          }}
          return
        }}"
    ))
    .unwrap();
    let target = Target { isa: Isa::Sse4, ..Target::new(DeviceKind::Cpu) };
    run_alone("halves", &mut module, &target).unwrap().unwrap();
    assert!(!module.to_string().contains("f16 = fconvert"));
    let bytes =
        inputs.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(from.size() as usize));
    let buffers =
        common::execute(&module, &[], &[bytes.collect(), vec![0; count * to.size() as usize]]);
    for (&input, bytes) in inputs.iter().zip(buffers[1].chunks(to.size() as usize)) {
        let got = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let wanted = eval::scalar(Op::FConvert, from, to, &[input]).unwrap();
        let is_nan = |bits| eval::float_value(to, bits).is_nan();
        assert!(got == wanted || is_nan(got) && is_nan(wanted), "{input:#x} gave {got:#x}");
    }
}

#[test]
fn every_half_widens_exactly() {
    check_conversion(Scalar::F16, Scalar::F32, &(0..1 << 16).collect::<Vec<_>>());
}

#[test]
fn narrowing_rounds_once_and_to_even() {
    for from in [Scalar::F32, Scalar::F64] {
        let value = |bits| eval::float_value(Scalar::F16, bits).min(65536.0);
        let ties = (0..0x7c00).map(|bits| f64::midpoint(value(bits), value(bits + 1)));
        let centres = ties.chain([1e-30, 1e30, f64::INFINITY]).map(|x| eval::float_bits(from, x));
        let sign = 1 << (from.bits() - 1);
        let inputs: Vec<_> =
            centres.flat_map(|bits| [bits - 1, bits, bits + 1, bits | sign]).collect();
        check_conversion(from, Scalar::F16, &inputs);
    }
}
