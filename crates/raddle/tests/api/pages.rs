//! Borrowed memory that ends at a page which cannot be touched, or is larger than 4 GiB.

#![allow(unsafe_code)]

use std::collections::HashSet;

use memmap2::{MmapMut, MmapOptions};
use raddle::{Cpu, Device, DeviceKind, DeviceOptions, Extent, Module, Options};

use crate::{module, on_cpu};

/// At least a page, on any machine.
const PAGE: usize = 64 << 10;

/// A page of words between two that fault.
fn fenced() -> MmapMut {
    let mut pages = MmapMut::map_anon(3 * PAGE).unwrap();
    for fence in [0, 2 * PAGE] {
        // SAFETY: the page is this mapping's, and only the one between is used.
        let status =
            unsafe { libc::mprotect(pages.as_mut_ptr().add(fence).cast(), PAGE, libc::PROT_NONE) };
        assert_eq!(status, 0);
    }
    pages
}

#[test]
fn no_access_strays_from_an_array_however_it_is_aligned() {
    let source = "StructuredBuffer<uint> a; StructuredBuffer<uint3> triples; StructuredBuffer<uint8_t> bytes;
        RWStructuredBuffer<uint> out;
        [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID)
        {
            let i = id.x;
            let wild = triples[a[i] * 7 % 50];
            out[i] = a[i - 1] + a[i + 1] + a[2 * i] + a[i ^ 5] + a[min(i, 40)] + a[i * i % 90]
                + triples[i].z + wild.x + wild.y + wild.z + bytes[4 * i] + bytes[4 * (i * i % 90)];
        }";
    let module = Module::from_source(
        "test.slang",
        source,
        Options { as_if_large: true, ..Options::default() },
    );
    let mut cpus = Vec::from_iter(Cpu::names().into_iter().map(|name| Cpu::named(name).unwrap()));
    let mut sets = HashSet::new();
    cpus.retain(|cpu| cpu.runs_here() && sets.insert(cpu.isa()));
    let (mut input, mut output) = (fenced(), fenced());
    for cpu in cpus {
        let device =
            Device::open(DeviceKind::Cpu, &DeviceOptions { cpu: Some(cpu), ..Default::default() });
        let kernel = module.kernel(None, &device.unwrap()).unwrap();
        for (count, start) in
            (0..200).flat_map(|count| [(count, PAGE), (count, 2 * PAGE - 4 * count)])
        {
            let [a, out] = [&mut input, &mut output]
                .map(|it| bytemuck::cast_slice_mut::<u8, u32>(&mut it[start..][..4 * count]));
            a.iter_mut().zip(1..).for_each(|(word, number)| *word = number);
            let (a, triples) = (&*a, a[count % 3..].as_chunks::<3>().0);
            (kernel
                .invoke()
                .arg("a", a)
                .arg("triples", triples)
                .arg("bytes", bytemuck::cast_slice::<u32, u8>(a)))
            .arg("out", &mut *out)
            .launch(Extent::Threads([256, 1, 1]))
            .unwrap();
            let word = |i: usize| a.get(i).copied().unwrap_or(0);
            let triple = |i: usize| triples.get(i).copied().unwrap_or_default();
            let expected = (0..count).map(|i| {
                let words =
                    [i.wrapping_sub(1), i + 1, 2 * i, i ^ 5, i.min(40), i * i % 90, i, i * i % 90];
                words.map(word).iter().chain(&triple(word(i) as usize * 7 % 50)).sum::<u32>()
                    + triple(i)[2]
            });
            assert!(out.iter().copied().eq(expected), "{count} words on {}", cpu.name());
        }
    }
}

/// Zeros that take no memory until they are written.
fn sparse(bytes: usize) -> MmapMut {
    MmapOptions::new().len(bytes).no_reserve_swap().map_anon().unwrap()
}

const COUNT: usize = (1 << 30) + 1000;

#[test]
fn a_kernel_reaches_past_four_gibibytes_in_every_way() {
    let source = "RWStructuredBuffer<uint> a; uniform uint start;
        [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID)
        {
            uint count, stride;
            a.GetDimensions(count, stride);
            a[start + id.x] = count + a[start - 1 - id.x * id.x];
            InterlockedAdd(a[start - 5000 - id.x % 2], 1);
        }";
    let (mut memory, start) = (sparse(4 * COUNT), COUNT - 20);
    let a: &mut [u32] = bytemuck::cast_slice_mut(&mut memory);
    a[start - 10] = 5;
    on_cpu(source)
        .invoke()
        .arg("a", &mut *a)
        .arg("start", start)
        .launch(Extent::Groups([1; 3]))
        .unwrap();
    let count = COUNT as u32;
    assert_eq!(
        [a[start + 2], a[start + 3], a[COUNT - 1], a[start - 5001]],
        [count, count + 5, count, 32]
    );
    assert_eq!(a[..1000], [0; 1000], "no index has wrapped");
}

#[test]
fn an_array_program_takes_more_than_two_to_the_32_elements() {
    let source = "import arrays; export int64_t tail(NDArray<uint8_t, 1> a, out int total)
        { total = sum(tabulate(100, (int i) => int(a[a.size64() - 1 - i]))); return a.size64(); }";
    let mut memory = sparse(4 * COUNT);
    (memory[4 * COUNT - 1], memory[4 * COUNT - 100], memory[3999]) = (3, 4, 100);
    let kernel = module(source).kernel(None, &Device::cpu().unwrap()).unwrap();
    let outputs = kernel.invoke().arg("a", &memory[..]).call().unwrap();
    assert_eq!(outputs.get("result").unwrap().to_vec::<i64>().unwrap(), [4 * COUNT as i64]);
    assert_eq!(outputs.get("total").unwrap().to_vec::<i32>().unwrap(), [7]);
}
