//! Arrays, raw bytes and images, in and out.

use raddle::formats::{Dtype, Field, Header, Scalar};

use crate::{Folder, SAXPY, floats};

fn copying(from: &str, to: &str, index: &str) -> Folder {
    Folder::with(&format!(
        "struct Item {{ bool on; double mass; }};
        {from} source; {to} target;
        [numthreads(1, 1, 1)]
        void main(uint3 id : SV_DispatchThreadID) {{ target[{index}] = source[{index}]; }}"
    ))
}

#[test]
fn each_repeat_starts_from_the_inputs() {
    // The larger is read again, and the smaller kept.
    for count in [5, 300_000] {
        let folder = Folder::with(SAXPY);
        let values: Vec<f32> = (0..count).map(|n| n as f32).collect();
        folder.save_floats("y.npy", &[count], &values);
        folder.succeeds("run a.slang --in x=y.npy --in y=y.npy --set factor=2 --out y=y.npy --repeat 3 --timing t.json");
        let tripled: Vec<f32> = values.iter().map(|value| 3.0 * value).collect();
        assert!(folder.load("y.npy") == (Header::new(Scalar::F32, [count]), floats(&tripled)));

        let timing: serde_json::Value =
            serde_json::from_slice(&std::fs::read(folder.path("t.json")).unwrap()).unwrap();
        assert!(timing["compile_ms"].as_f64().unwrap() > 0.0);
        assert_eq!(timing["run_ms"].as_array().unwrap().len(), 3);
    }
}

#[test]
fn last_axes_make_an_element() {
    let folder =
        copying("StructuredBuffer<float2>", "RWStructuredBuffer<float2>", "id.y * 2 + id.x");
    let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0];
    folder.save_floats("in.npy", &[6, 2], &values);
    folder.succeeds("run a.slang --in source=in.npy --zeros target=2x3 --out target=out.npy");
    assert_eq!(folder.load("out.npy"), (Header::new(Scalar::F32, [3, 2, 2]), floats(&values)));
    folder.save_floats("in.npy", &[4, 3], &values);
    folder.fails(
        "run a.slang --in source=in.npy",
        1,
        "each element has 2 numbers, but the array has the shape (4, 3)",
    );
}

#[test]
fn bools_are_one_byte_in_an_array_and_four_in_memory() {
    let folder = copying("StructuredBuffer<bool>", "RWStructuredBuffer<bool>", "id.x");
    folder.save("in.npy", Header::new(Scalar::Bool, [2]), &[1, 0]);
    folder.succeeds(
        "run a.slang --in source=in.npy --zeros target=2 --out target=out.npy --out target=out.bin",
    );
    assert_eq!(folder.load("out.npy"), folder.load("in.npy"));
    assert_eq!(folder.load("out.bin").1, [1, 0, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn packed_records_feed_structs() {
    let folder = copying("StructuredBuffer<Item>", "RWStructuredBuffer<Item>", "id.x");
    let field = |name: &str, offset, scalar| Field {
        name: name.into(),
        offset,
        content: Header::new(scalar, []),
    };
    let record = |size, fields: [Field; 2]| Header {
        dtype: Dtype::Record { size, fields: fields.into() },
        shape: vec![1],
    };
    let packed = record(9, [field("on", 0, Scalar::Bool), field("mass", 1, Scalar::F64)]);
    folder.save("in.npy", packed, &[&[1][..], &2.5f64.to_le_bytes()].concat());
    let printed = folder.succeeds(
        "run a.slang --in source=in.npy --zeros target=1 --print target --out target=out.npy",
    );
    assert_eq!(printed, "[{\"on\": true, \"mass\": 2.5}]\n");
    assert_eq!(
        folder.load("out.npy").0,
        record(16, [field("on", 0, Scalar::U32), field("mass", 8, Scalar::F64)])
    );
}

#[test]
fn raw_bytes_fill_a_cbuffer_in_either_layout() {
    let folder = Folder::with(
        "cbuffer Block { float a; float2 b; float2 c; float d[2]; float e; row_major float2x2 m; }
        [numthreads(1, 1, 1)] void main() {}",
    );
    let expected = "{\"a\": 1.0, \"b\": [2.0, 3.0], \"c\": [4.0, 5.0], \"d\": [6.0, 7.0], \"e\": 8.0, \"m\": [[9.0, 10.0], [11.0, 12.0]]}\n";
    let rows =
        [[1, 2, 3, 0], [4, 5, 0, 0], [6, 0, 0, 0], [7, 8, 0, 0], [9, 10, 0, 0], [11, 12, 0, 0]];
    let packed: Vec<f32> = rows.as_flattened().iter().map(|&n: &u8| n.into()).collect();
    let natural: Vec<f32> = packed.iter().copied().filter(|&n| n != 0.0).collect();
    folder.write("d3d.bin", floats(&packed));
    folder.write("natural.bin", floats(&natural));
    let run = "run a.slang --device check --print Block --in Block=";
    assert_eq!(folder.succeeds(&format!("{run}natural.bin")), expected);
    assert_eq!(folder.succeeds(&format!("{run}d3d.bin --cbuffer-layout d3d")), expected);
    folder.fails(&format!("{run}d3d.bin"), 1, "it takes 48 bytes in natural layout, not 96");
    folder.fails(&format!("{run}natural.bin --cbuffer-layout d3d"), 1, "it takes 88 bytes");
}

#[test]
fn images_feed_buffers_and_come_from_them() {
    let folder = copying("StructuredBuffer<float4>", "RWStructuredBuffer<float4>", "id.x");
    folder.save("grey.png", Header::new(Scalar::U8, [1, 2, 1]), &[51, 255]);
    folder.succeeds("run a.slang --in source=grey.png --zeros target=2x1 --out target=out.png --out target=out.exr");
    assert_eq!(folder.load("out.png").1, [51, 51, 51, 255, 255, 255, 255, 255]);
    assert_eq!(folder.load("out.exr").1, floats(&[0.2, 0.2, 0.2, 1.0, 1.0, 1.0, 1.0, 1.0]));

    let packed = copying("StructuredBuffer<uint>", "RWStructuredBuffer<uint>", "id.x");
    packed.save("colour.png", Header::new(Scalar::U8, [1, 1, 3]), &[1, 2, 3]);
    let printed = packed.succeeds(
        "run a.slang --in source=colour.png --zeros target=1x1 --out target=out.png --print target",
    );
    assert_eq!(
        (printed, packed.load("out.png").1),
        (format!("[[{}]]\n", 0xff03_0201u32), vec![1, 2, 3, 255])
    );
}

#[test]
fn textures_take_images_arrays_and_raw_texels() {
    let folder = copying("Texture2D<float4>", "RWTexture2D<float4>", "id.xy");
    let run = |options: &str| folder.succeeds(&format!("run a.slang --zeros target=1x1 {options}"));
    folder.save("deep.png", Header::new(Scalar::U16, [1, 1, 3]), &[0x33, 0x33, 1, 0, 0xff, 0xff]);
    run("--in source=deep.png --format target=rgba16unorm --out target=out.png");
    assert_eq!(folder.load("out.png").1, [0x33, 0x33, 1, 0, 0xff, 0xff, 0xff, 0xff]);

    folder.save_floats("two.npy", &[1, 1, 2], &[0.2, 7.0]);
    run("--in source=two.npy --format target=bgra8unorm --out target=out.bin --out target=out.npy");
    assert_eq!(folder.load("out.bin").1, [0, 255, 51, 255]);
    assert_eq!(
        folder.load("out.npy"),
        (Header::new(Scalar::F32, [1, 1, 4]), floats(&[0.2, 1.0, 0.0, 1.0]))
    );
    let raw = "--format source=bgra8unorm --zeros source=1x1 --in source=out.bin --print target";
    assert_eq!(run(raw), "[[[0.2, 1.0, 0.0, 1.0]]]\n");

    folder.save_floats("flat.npy", &[1], &[0.0]);
    folder.fails(
        "run a.slang --in source=flat.npy",
        1,
        "(height, width, 1 to 4 channels), not (1,)",
    );
    folder.save("ints.npy", Header::new(Scalar::I32, [1, 1]), &[0; 4]);
    folder.fails("run a.slang --in source=ints.npy", 1, "astype(\"float32\")");
}

#[test]
fn a_typed_buffer_is_raw_in_its_format() {
    let folder = copying("Buffer<float>", "RWBuffer<float>", "id.x");
    folder.write("in.bin", [51, 255]);
    let formats = "--format source=r8unorm --format target=r16unorm";
    folder.succeeds(&format!(
        "run a.slang {formats} --in source=in.bin --zeros target=2 --out target=out.bin"
    ));
    assert_eq!(folder.load("out.bin").1, [0x33, 0x33, 0xff, 0xff]);
}
