//! Sources and data as editors and other programs save them.

use crate::Folder;

const SHADER: &str = r#"// Größe, à peu près
#include "en-têtes\à côté.h"
#define TWICE(a) \
    (2 * (a)) /* déjà */
printf(R"(%d é
)", TWICE(N) + __LINE__);
"#;

const STRANDS: &str = r#"#version 2.0 // Größe
strand S(int i) { /* à peu près */
    output real x = [1, 2] × [3, 5];
    update { stabilize; }
}
create_array { S(i) | i in 0..0 }
"#;

fn saved_forms(text: &str) -> [Vec<u8>; 7] {
    let (windows, marked) = (text.replace('\n', "\r\n"), format!("\u{FEFF}{text}"));
    [
        text.into(),
        text.replace('\n', "\r").into(),
        format!("\u{FEFF}{windows}\x1A").into(),
        windows.chars().map(|letter| u8::try_from(letter).unwrap()).collect(),
        windows.into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ]
}

#[test]
fn a_source_means_the_same_however_it_is_saved() {
    let folder = Folder::with("");
    for (shader, header) in
        saved_forms(SHADER).iter().zip(saved_forms("#define N 4 // ü\n").iter().rev())
    {
        folder.write("répertoire/été.slang", shader);
        folder.write("répertoire/en-têtes/à côté.h", header);
        assert_eq!(folder.succeeds("run répertoire/été.slang --device check"), "14 é\n");
    }
    for strands in saved_forms(STRANDS) {
        folder.write("été.diderot", strands);
        assert_eq!(folder.succeeds("run été.diderot --device check --print x"), "[-1.0]\n");
    }
}

#[test]
fn an_error_is_in_the_same_place_however_the_source_is_saved() {
    let folder = Folder::with("");
    for source in saved_forms("// é\n\n/* ü */ static int a = b;\n") {
        folder.write("a.slang", source);
        folder.fails("check a.slang", 1, "a.slang:3:24");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn includes_are_found_in_a_folder_whose_name_is_not_utf8() {
    use std::os::unix::ffi::OsStrExt;

    let folder = Folder::with("");
    let latin = folder.0.path().join(std::ffi::OsStr::from_bytes(b"caf\xE9"));
    folder.write("new/a.slang", "#include \"inner/first.h\"\nprintf(\"%d\", N);");
    folder.write("new/inner/first.h", "#include \"second.h\"");
    folder.write("new/inner/second.h", "#define N 4");
    std::fs::rename(folder.path("new"), &latin).unwrap();
    let output = folder.command("run").arg(latin.join("a.slang")).output().unwrap();
    assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"4"[..], &b""[..]));
}

#[test]
fn an_npy_binds_the_same_in_every_version_and_order() {
    let folder = Folder::with("StructuredBuffer<float3> a; [numthreads(1, 1, 1)] void main() {}");
    let orders = [("False", [1, 2, 3, 4, 5, 6]), ("True", [1, 4, 2, 5, 3, 6_u8])];
    let types = [("<f4", f32::to_le_bytes as fn(_) -> _), (">f4", f32::to_be_bytes)];
    for (version, length_bytes) in [(1, 2), (2, 4), (3, 4)] {
        for ((fortran, numbers), (ty, encode)) in orders.iter().flat_map(|o| types.map(|t| (o, t)))
        {
            let text =
                format!("{{'descr': '{ty}', 'fortran_order': {fortran}, 'shape': (2, 3)}}\n");
            let length = &text.len().to_le_bytes()[..length_bytes];
            let data = numbers.map(|number| encode(number.into())).concat();
            let file = [b"\x93NUMPY", &[version, 0][..], length, text.as_bytes(), &data].concat();
            folder.write("données.NPY", file);
            let printed = folder.succeeds("run a.slang --groups 1 --in a=données.NPY --print a");
            assert_eq!(printed, "[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]\n");
        }
    }
}

#[test]
fn a_png_of_any_colour_type_gives_a_texture_the_same_colours() {
    use png::BitDepth::{Eight, Four, One, Sixteen};
    use png::ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};

    let folder = Folder::with(
        "Texture2D<float4> t; [numthreads(1, 1, 1)]
        void main() { printf(\"%.3f %.3f %.3f %.3f, %.3f\", t[uint2(1, 0)], t[uint2(0, 0)].g); }",
    );
    let pictures: [(_, _, &[u8]); _] = [
        (Grayscale, Four, &[0xF3]),
        (Grayscale, Eight, &[255, 51]),
        (Grayscale, Sixteen, &[255, 255, 51, 51]),
        (GrayscaleAlpha, Eight, &[255, 0, 51, 255]),
        (GrayscaleAlpha, Sixteen, &[255, 255, 0, 0, 51, 51, 255, 255]),
        (Indexed, One, &[0b1000_0000]),
        (Indexed, Eight, &[1, 0]),
        (Rgb, Sixteen, &[0, 0, 255, 255, 0, 0, 51, 51, 51, 51, 51, 51]),
        (Rgba, Eight, &[0, 255, 0, 0, 51, 51, 51, 255]),
    ];
    for (colour, depth, data) in pictures {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, 2, 1);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        if colour == Indexed {
            encoder.set_palette(vec![51, 51, 51, 0, 255, 0]);
        }
        encoder.write_header().unwrap().write_image_data(data).unwrap();
        folder.write("a.png", file);
        let printed = folder.succeeds("run a.slang --groups 1 --in t=a.png");
        assert_eq!(printed, "0.200 0.200 0.200 1.000, 1.000", "{colour:?} {depth:?}");
    }
}
