//! The examples of groups and waves give what plain Rust gives, and `check` finds no fault in them.

use raddle::{Buffer, Device, DeviceKind, DeviceOptions, Error, Extent, Module, Options};

const GROUP: usize = 256;
const LENGTHS: [usize; 3] = [1, GROUP, 17 * GROUP + 9];

fn example(name: &str) -> Result<Module, Error> {
    Module::load(
        format!("{}/../../examples/{name}", env!("CARGO_MANIFEST_DIR")),
        Options::default(),
    )
}

fn devices() -> [Device; 2] {
    let options = DeviceOptions { workers: 4.try_into().ok(), ..DeviceOptions::default() };
    [DeviceKind::Cpu, DeviceKind::Check].map(|kind| Device::open(kind, &options).unwrap())
}

/// Numbers that use all 32 bits, with repeats.
fn scattered(length: usize) -> Vec<u32> {
    (0..length as u32).map(|index| (index % 3000 + 1).wrapping_mul(2_654_435_761)).collect()
}

fn groups(count: usize) -> Extent {
    Extent::Groups([count as _, 1, 1])
}

#[test]
fn the_chained_scan_gives_running_totals() -> Result<(), Error> {
    for device in devices() {
        let scan = example("chained_scan.slang")?.kernel(None, &device)?;
        for values in LENGTHS.map(scattered) {
            let tiles = values.len().div_ceil(GROUP);
            let mut arguments = scan.arguments()?;
            arguments.bind("values", &Buffer::from_slice(&values)?)?;
            for (name, length) in [("totals", values.len()), ("tiles", tiles), ("nextTile", 1)] {
                arguments.zeros(name, &[length])?;
            }
            scan.launch(&arguments, groups(tiles))?;
            let totals = values.iter().scan(0u32, |total, &value| {
                *total = total.wrapping_add(value);
                Some(*total)
            });
            assert_eq!(arguments.buffer("totals")?.to_vec::<u32>(), Vec::from_iter(totals));
        }
    }
    Ok(())
}

#[test]
fn the_radix_sort_sorts() -> Result<(), Error> {
    let module = example("radix_sort.slang")?;
    for device in devices() {
        let [count, accumulate, scatter] = ["count", "accumulate", "scatter"]
            .map(|entry| module.kernel(Some(entry), &device).unwrap());
        for mut keys in LENGTHS.map(scattered) {
            let blocks = keys.len().div_ceil(GROUP);
            let (mut from, mut to) = (Buffer::from_slice(&keys)?, Buffer::zeroed(4 * keys.len())?);
            let offsets = Buffer::zeroed(4 * 16 * blocks)?;
            for shift in (0..32).step_by(4) {
                for (kernel, blocks) in [(&count, blocks), (&accumulate, 1), (&scatter, blocks)] {
                    let mut arguments = kernel.arguments()?;
                    arguments.set("shift", &shift.into())?;
                    for (name, buffer) in [("keys", &from), ("sorted", &to), ("offsets", &offsets)]
                    {
                        arguments.bind(name, buffer)?;
                    }
                    kernel.launch(&arguments, groups(blocks))?;
                }
                (from, to) = (to, from);
            }
            keys.sort_unstable();
            assert_eq!(from.to_vec::<u32>(), keys);
        }
    }
    Ok(())
}
