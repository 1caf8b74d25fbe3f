//! An indexed pointer reaches what its whole integer names, wherever its base lies.

mod common;

use raddle_ir::interface::pointer_bits;
use raddle_ir::{DeviceKind, parse};
use raddle_passes::{Target, run_alone};

#[test]
fn indexing_agrees_with_the_integer_at_every_edge() {
    let data: Vec<u8> = (1..=25).flat_map(u32::to_le_bytes).collect();
    let far = [0, 1 << 31, 1 << 32].into_iter().flat_map(|count: i64| [count, -count]);
    for (extend, stride) in [("sext", 4), ("zext", 4), ("sext", 12), ("zext", 64)] {
        let offsets = far.clone().map(|count| count * stride).chain([1 << 39, -(1 << 39)]);
        for offset in offsets.flat_map(|offset| [-13, 0, 2, 96].map(|bytes| offset + bytes)) {
            // The threads' indices straddle both ends of the data.
            let (base, first) = (pointer_bits(1) as i64 + offset, (-offset / stride - 3) as i32);
            let before = parse(&format!(
                "stage mid
                kernel @main group 32 1 1
                global @out = buffer 0 writable
                global @data = buffer 1
                global @base = uniform 0 8
                func @main() {{
                  %thread: i32 = thread.local_x
                  %index: i32 = add %thread, {first}:i32
                  %wide: i64 = {extend} %index
                  %distance: i64 = mul %wide, {stride}:i64
                  %given: ptr<i64> = address @base
                  %base: i64 = load %given
                  %bits: i64 = add %base, %distance
                  %pointer: ptr<i32> = from_integer %bits
                  %value: i32 = load %pointer
                  %out: view<i32> = view @out
                  %own: ptr<i32> = element %out, %thread
                  store %own, %value
                  return
                }}"
            ))
            .unwrap();
            let mut after = before.clone();
            for pass in ["places", "aggregates", "spaces", "dce"] {
                run_alone(pass, &mut after, &Target::new(DeviceKind::Cpu)).unwrap().unwrap();
            }
            assert!(after.to_string().contains("smin"), "the indices are bounded from the base");
            let buffers = [vec![0; 128], data.clone()];
            let [wanted, got] =
                [&before, &after].map(|m| common::execute(m, &base.to_le_bytes(), &buffers));
            assert_eq!(got, wanted, "{extend} by {stride} from {offset}");
        }
    }
}
