//! Every scalar operation, on every type's corner values, gives what the IR defines: in the
//! interpreter once the passes for wgpu have rewritten it, and on an adapter if there is one.

use std::cell::Cell;
use std::io::Write;

use raddle_ir::{DeviceKind, Module, Op, Scalar, Sources, Type, eval, parse};
use raddle_passes::{Target, run_alone};
use raddle_runtime::gpu::wgpu::{Bindings, Features, Wgpu};
use raddle_runtime::gpu::{Gpu, Launch};
use raddle_wgsl::{Adapter, Buffers, Packing, emit, to_naga};

const OPERATIONS: &str = "add sub mul sdiv udiv srem urem smin smax umin umax shl lshr ashr and or \
    xor popcount clz ctz reverse_bits eq ne slt sle ult ule fadd fsub fmul fdiv fmin fmax fneg fabs \
    sqrt floor ceil trunc round feq fne flt fle zext sext narrow stof utof ftos ftou fconvert bitcast";

fn corners(scalar: Scalar) -> Vec<u64> {
    let top = 1 << (scalar.bits() - 1);
    if scalar.is_int() {
        let mixed = [0x1234_5678_9abc_def1, 0x8000_0080_0000_0001, 0xffff_ffff, 0x1_0000_0000];
        let near = [0, 1, 2, 7, 31, 32, 33, 63, 200, 2049, top - 1, top, top + 1, !6, !1, !0];
        return near.into_iter().chain(mixed).map(|bits| bits & scalar.ones()).collect();
    }
    let ties = [0.5, 1.5, 2.5, 1.0 + 2f64.powi(-11), 1.0 + 2f64.powi(-11) + 2f64.powi(-40)];
    let limits = [7, 8, 15, 31, 32, 63, 64].map(|bits| 2f64.powi(bits));
    let others = [0.0, 1.0, 0.3, 3e-7, 6e-5, 65504.0, 65520.0, 5.4e9, f64::INFINITY];
    let sizes = ties.into_iter().chain(limits).chain(others);
    let values = sizes.flat_map(|size| [size, -size]).chain([f64::NAN]);
    values.map(|value| eval::float_bits(scalar, value)).collect()
}

/// An operation on one thread's operands, or on its first and a constant.
#[derive(Clone, Copy)]
struct Case {
    op: Op,
    to: Scalar,
    arity: usize,
    constant: Option<u64>,
}

struct Table {
    from: Scalar,
    cases: Vec<Case>,
    operands: Vec<[u64; 2]>,
}

impl Table {
    fn of(from: Scalar, results: &[Scalar]) -> Table {
        let (mut cases, ty) = (Vec::new(), Type::from(from));
        let constants = if from.is_int() {
            [0, 33, u64::MAX]
        } else {
            [0.0, 1.5, f64::NAN].map(|it| eval::float_bits(from, it))
        };
        for op in OPERATIONS.split_whitespace().map(|name| Op::from_text(name).unwrap()) {
            for (&to, arity) in results.iter().flat_map(|to| [(to, 1), (to, 2)]) {
                if op.accepts(&[&ty; 2][..arity], &[&to.into()]) {
                    let fixed = constants.map(|bits| Some(bits & from.ones()));
                    let seconds =
                        [None].into_iter().chain(fixed).take(if arity == 2 { 4 } else { 1 });
                    cases.extend(seconds.map(|constant| Case { op, to, arity, constant }));
                }
            }
        }
        let values = corners(from);
        let operands = values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect();
        Table { from, cases, operands }
    }

    /// Each result goes to the start of eight bytes of its own.
    fn module(&self, target: &Target) -> Module {
        let (from, count) = (self.from, self.cases.len());
        let mut body = format!(
            "%id: i32 = thread.group_x; %pair: i32 = mul %id, 2:i32; %row: i32 = mul %id, {count}:i32
             %a: {from}, %b: {from} = read @in, %pair, true\n"
        );
        for (n, Case { op, to, arity, constant }) in self.cases.iter().enumerate() {
            let second = constant.map_or("%b".into(), |bits| format!("{bits:#x}:{from}"));
            body +=
                &format!("%r{n}: {to} = {} {}\n", op.name(), ["%a", &second][..*arity].join(", "));
            let stored =
                if *to == Scalar::Bool { "i32 = zext".into() } else { format!("{to} = bitcast") };
            body += &format!("%s{n}: {stored} %r{n}; %c{n}: i32 = add %row, {n}:i32\n");
            body += &format!("%i{n}: i32 = mul %c{n}, {}:i32\n", 8 / to.size());
            body += &format!("write @out, %i{n}, true, %s{n}\n");
        }
        let globals = "stage low\nglobal @in = buffer 0\nglobal @out = buffer 1 writable";
        let mut module = parse(&format!("{globals}\nfunc @main() {{\n{body}return\n}}")).unwrap();
        let passes = ["halves", "narrow", "pairs", "exits"].into_iter();
        for pass in passes.filter(|&pass| pass != "pairs" || !target.int64) {
            run_alone(pass, &mut module, target).unwrap().unwrap();
        }
        module
    }

    fn buffers(&self) -> [Vec<u8>; 2] {
        let bytes = |bits: &u64| bits.to_le_bytes().into_iter().take(self.from.size() as usize);
        let input = self.operands.iter().flatten().flat_map(bytes).collect();
        [input, vec![0; self.operands.len() * self.cases.len() * 8]]
    }

    fn groups(&self) -> [u32; 3] {
        [self.operands.len() as u32, 1, 1]
    }

    /// `is_open` tells the cases whose results a device may choose.
    fn check(&self, output: &[u8], is_open: impl Fn(&Case) -> bool) {
        let mut results =
            output.chunks(8).map(|bytes| u64::from_le_bytes(bytes.try_into().unwrap()));
        let mut wrong = Vec::new();
        for (&[a, b], case) in
            self.operands.iter().flat_map(|it| self.cases.iter().map(move |c| (it, c)))
        {
            let (Case { op, to, .. }, b, got) =
                (*case, case.constant.unwrap_or(b), results.next().unwrap());
            let want = eval::scalar(op, self.from, to, &[a, b]).unwrap();
            let is_nan = |bits| to.is_float() && eval::float_value(to, bits).is_nan();
            if got != want && !(is_nan(got) && is_nan(want)) && !is_open(case) {
                wrong
                    .push(format!("{} {a:#x}, {b:#x} -> {to}: {got:#x}, not {want:#x}", op.name()));
            }
        }
        assert!(wrong.is_empty(), "on {}: {:#?}", self.from, &wrong[..wrong.len().min(40)]);
    }
}

/// A table for each type, with 64-bit integers whole and in pairs.
fn tables() -> impl Iterator<Item = (Table, Module)> {
    [true, false].into_iter().flat_map(|int64| {
        let target = Target { int64, ..Target::new(DeviceKind::Wgpu) };
        let types: Vec<_> =
            Scalar::ALL.iter().copied().filter(|&it| int64 || it != Scalar::F64).collect();
        (1..types.len()).map(move |from| {
            let table = Table::of(types[from], &types);
            let module = table.module(&target);
            (table, module)
        })
    })
}

#[test]
fn the_passes_keep_every_result() {
    for (table, module) in tables() {
        let mut buffers = table.buffers();
        let cells =
            buffers.each_mut().map(|bytes| Cell::from_mut(&mut bytes[..]).as_slice_of_cells());
        let launch = raddle_interp::Launch {
            stop: &false.into(),
            groups: table.groups(),
            uniforms: &[],
            buffers: &cells,
            allowed: &[],
        };
        assert_eq!(raddle_interp::run(&module, &Sources::default(), &launch), []);
        table.check(&buffers[1], |_| false);
    }
}

/// The test runner would hide what `eprintln!` says.
fn say_skipped(why: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "skipped: {why}");
}

#[test]
fn an_adapter_gives_every_result_that_is_not_its_to_choose() {
    let gpu = match Wgpu::open() {
        Ok(gpu) => gpu,
        Err(why) => return say_skipped(why),
    };
    let int64 = gpu.features.contains(Features::SHADER_INT64);
    let adapter =
        Adapter { int64, float64: gpu.features.contains(Features::SHADER_F64), ..Adapter::ANY };
    for (table, module) in tables() {
        let Ok(shader) = emit(&module, &adapter, Packing::Separate) else {
            say_skipped(format!("the adapter lacks a type that {} converts to", table.from));
            continue;
        };
        let Buffers::Separate { slots, rows } = shader.buffers.clone() else { panic!("pooled") };
        let naga = to_naga(&shader).unwrap_or_else(|error| panic!("{error}"));
        let kernel =
            gpu.load(naga, shader.uniform_rows, Bindings::Separate { slots, rows }).unwrap();
        let mut bytes = table.buffers();
        let buffers = bytes.each_ref().map(|bytes| gpu.allocate(bytes.len()).unwrap());
        buffers
            .iter()
            .zip(&bytes)
            .for_each(|(buffer, bytes)| gpu.upload(buffer, 0, bytes).unwrap());
        let launch = Launch { groups: table.groups(), uniforms: &[], buffers: &buffers.each_ref() };
        gpu.launch(&kernel, &launch).unwrap();
        gpu.download(&buffers[1], 0, &mut bytes[1]).unwrap();
        // Float arithmetic follows the adapter's rules for rounding, infinities and signed zeros.
        table.check(&bytes[1], |case| table.from.is_float() && case.to.is_float());
    }
}
