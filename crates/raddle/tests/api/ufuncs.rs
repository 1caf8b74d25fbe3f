//! Plain functions over arrays.

use ndarray::{Array1, Array2, ArrayD, IxDyn, array, s};
use raddle::{Device, Direction, FunctionKind, Invocation, Module, Options, Ufunc};
use serde_json::json;

use crate::{assert_refused, devices, module};

fn on_cpu(source: &str, name: &str) -> Ufunc {
    module(source).ufunc(name, &Device::cpu().unwrap()).unwrap()
}

#[track_caller]
fn result<T: bytemuck::Pod>(call: &mut Invocation) -> ArrayD<T> {
    call.call().unwrap().get("result").unwrap().to_ndarray().unwrap()
}

#[test]
fn arrays_broadcast() {
    let module = module("int scale(int x, int scale, int plus = 1) { return x * scale + plus; }");
    let numbered = |shape: &[usize]| {
        let count = shape.iter().product::<usize>() as i32;
        ArrayD::from_shape_vec(IxDyn(shape), (1..=count).collect()).unwrap()
    };
    let shapes: [[&[usize]; 2]; 6] = [
        [&[2, 3], &[2, 3]],
        [&[4, 1], &[3]],
        [&[], &[1, 1]],
        [&[0, 3], &[1, 3]],
        [&[2, 1, 2, 1, 2, 1], &[3, 1, 3, 1, 3]],
        [&[3, 2, 5], &[1]],
    ];
    for device in devices() {
        let scale = module.ufunc("scale", &device).unwrap();
        for [x, k] in shapes.map(|pair| pair.map(numbered)) {
            assert_eq!(result::<i32>(scale.invoke().arg("x", &x).arg("scale", &k)), &x * &k + 1);
        }
        let x = array![[1, 2], [3, 4]];
        let by_position =
            result::<i32>(scale.invoke().arg("2", json!([0, 100])).arg("0", x.t()).arg("1", 2));
        assert_eq!(by_position, array![[2, 106], [4, 108]].into_dyn());
        let misfit = scale.invoke().arg("x", &x).arg("scale", &[1, 2, 3]).call();
        assert_refused(misfit, &["`x` (2, 2)", "`scale` (3,)"]);
        assert_refused(scale.invoke().arg("x", &x).call(), &["no value", "`scale`"]);
    }
}

#[test]
fn vectors_structs_and_out_parameters_are_elements() {
    let source = "StructuredBuffer<float> table; namespace shapes {
        struct Ball { float3 centre; float radius; }
        bool holds(Ball ball, float3 point, out float3 offset, inout int count)
        { offset = point - ball.centre; count += int(table[0]); return length(offset) < ball.radius; } }";
    for device in devices() {
        let holds = module(source).ufunc("holds", &device).unwrap();
        let (points, mut offsets) =
            (array![[1.0f32, 0.0, 0.0], [5.0, 0.0, 1.0]], Array2::<f32>::zeros((3, 2)));
        let outputs = (holds.invoke().arg("ball", json!({"centre": [1, 1, 0], "radius": 2})))
            .arg("point", &points)
            .arg("offset", offsets.view_mut().reversed_axes())
            .arg("count", &[10, 20])
            .arg("table", &[3.0f32])
            .call()
            .unwrap();
        assert_eq!(outputs.get("result").unwrap().to_vec::<u8>().unwrap(), [1, 0]);
        assert_eq!(outputs.get("count").unwrap().to_vec::<i32>().unwrap(), [13, 23]);
        assert_eq!(offsets, array![[0.0, 4.0], [-1.0, -1.0], [0.0, 1.0]]);
    }
}

#[test]
fn numbers_convert_within_their_kind() {
    let shift = on_cpu("float2 shift(float2 x, uint n) { return x + n; }", "shift");
    let sum =
        result::<f32>(shift.invoke().arg("x", &[[0.5f64, 1.5], [2.5, 3.5]]).arg("n", &[1i64, 2]));
    assert_eq!(sum, array![[1.5, 2.5], [4.5, 5.5]].into_dyn());
    for misfit in [-1, 1 << 32] {
        assert_refused(
            shift.invoke().arg("x", &[1, 2]).arg("n", &[0i64, misfit]).call(),
            &["`n`", "uint32"],
        );
    }
    assert_refused(
        shift.invoke().arg("x", &[1, 2]).arg("n", &[0.5, 1.0]).call(),
        &["`n`", "float64"],
    );
    assert_refused(shift.invoke().arg("x", &[1, 2, 3]).arg("n", 1).call(), &["`x`", "2 numbers"]);
}

#[test]
fn overloads_and_generics_follow_the_arrays() {
    let source = "int kind(int x) { return 1; } int kind(float x) { return 2; } int kind(double x) { return 3; }
        int kind(float3 x) { return 4; } int kind(float x, float y) { return 5; }
        T twice<T : IArithmetic>(T x) { return x + x; }";
    let kind = on_cpu(source, "kind");
    let of = |call: &mut Invocation| result::<i32>(call).into_iter().collect::<Vec<_>>();
    assert_eq!(of(kind.invoke().arg("x", &[1i64, 2])), [1, 1]);
    assert_eq!(of(kind.invoke().arg("x", 0.5)), [2]);
    assert_eq!(of(kind.invoke().arg("x", &[0.5f64, 1.0])), [3, 3]);
    assert_eq!(of(kind.invoke().arg("x", &[[0.5f32; 3]; 2])), [4, 4]);
    assert_eq!(of(kind.invoke().arg("x", 0).arg("y", 0)), [5]);
    let twice = on_cpu(source, "twice");
    assert_eq!(result::<i16>(twice.invoke().arg("x", &[3i16, 4])), array![6, 8].into_dyn());
    assert_eq!(
        result::<f64>(twice.invoke().arg("x", &[0.25, 1e300])),
        array![0.5, 2e300].into_dyn()
    );
}

#[test]
fn a_function_with_effects_runs_once_for_each_element() {
    let source = "void count(uint bin, RWStructuredBuffer<uint> bins) { InterlockedAdd(bins[bin], 1); }
        uint both(uint bin, RWStructuredBuffer<uint> bins, out uint same) { count(bin, bins); return same = bin; }";
    let mut bins = Array1::<u32>::zeros(4);
    for name in ["count", "both"] {
        let function = on_cpu(source, name);
        function
            .invoke()
            .arg("bin", &[1u32, 0, 1])
            .arg("bins", bins.slice_mut(s![..;2]))
            .call()
            .unwrap();
    }
    assert_eq!(bins, array![2, 0, 4, 0]);
}

#[test]
fn a_module_lists_its_functions_and_travels_without_its_files() {
    let folder = tempfile::tempdir().unwrap();
    let source = "#include \"half.hlsli\"
        [numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID, uniform float k) {}";
    std::fs::write(folder.path().join("main.hlsl"), source).unwrap();
    std::fs::write(folder.path().join("half.hlsli"), "void halve(inout float x) { x /= BY; }")
        .unwrap();
    let mut options = Options::default();
    options.source.defines.push(("BY".into(), "2".into()));
    let bytes = Module::load(folder.path().join("main.hlsl"), options).unwrap().to_bytes().unwrap();
    drop(folder);

    let module = Module::from_bytes(&bytes, None).unwrap();
    let functions = module.functions().unwrap();
    let listed = functions
        .iter()
        .map(|it| (&*it.name, it.kind, &*it.parameters[0].name, it.parameters[0].direction));
    let expected = [
        ("halve", FunctionKind::Plain, "x", Direction::InOut),
        ("main", FunctionKind::Kernel, "k", Direction::In),
    ];
    assert_eq!(Vec::from_iter(listed), expected);
    let halve = module.ufunc("halve", &Device::cpu().unwrap()).unwrap();
    let outputs = halve.invoke().arg("x", &[1.0f32, 3.0]).call().unwrap();
    assert_eq!(outputs.get("x").unwrap().to_vec::<f32>().unwrap(), [0.5, 1.5]);
    assert_refused(Module::from_bytes(&bytes[..20], None), &["not a module"]);
    assert_refused(module.ufunc("main", &Device::cpu().unwrap()), &["no plain function"]);
}
