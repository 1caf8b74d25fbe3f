//! Files as other programs write them, damaged files, and what Raddle writes.

use std::fs;
use std::path::Path;

use raddle_formats::{Array, Dtype, Error, Field, Header, Reader, Scalar, Staged};

fn read(path: &Path) -> Result<(Header, Vec<u8>), Error> {
    let reader = Reader::open(path)?;
    let (header, mut bytes) = (reader.header().clone(), vec![0; reader.header().size()]);
    reader.read_into(&mut bytes).map(|()| (header, bytes))
}

fn read_contents(name: &str, contents: &[u8]) -> Result<(Header, Vec<u8>), Error> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), contents).unwrap();
    read(&folder.path().join(name))
}

fn written(name: &str, header: &Header, bytes: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (path, array) =
        (folder.path().join(name), Array { header: header.clone(), bytes, recode: None });
    Staged::array(&path, &array).unwrap().commit().unwrap();
    fs::read(path).unwrap()
}

fn npy(version: u8, descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}  \n");
    let length = &text.len().to_le_bytes()[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, text.as_bytes(), data].concat()
}

fn png(width: u32, data: &[u8], set_up: impl FnOnce(&mut png::Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, 1);
    set_up(&mut encoder);
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

#[test]
fn npy_of_every_version_and_byte_order() {
    for version in 1..=3 {
        for (descr, data) in [("'<i2'", [1, 2, 3, 4]), ("'>i2'", [2, 1, 4, 3])] {
            let found = read_contents("a.npy", &npy(version, descr, "False", "(2,)", &data));
            assert_eq!(found.unwrap(), (Header::new(Scalar::I16, [2]), vec![1, 2, 3, 4]));
        }
    }
}

#[test]
fn npy_in_fortran_order() {
    let data = [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11];
    let (_, bytes) = read_contents("a.npy", &npy(1, "'|u1'", "True", "(2, 3, 2)", &data)).unwrap();
    assert_eq!(bytes, (0..12).collect::<Vec<u8>>());
}

#[test]
fn npy_records_keep_their_padding_and_swap_by_field() {
    let descr = "[('é', '>u2', (2,)), ('', '|V2'), ('b', '<u2')]";
    let file = npy(3, descr, "False", "()", &[1, 2, 3, 4, 5, 6, 7, 8]);
    let (header, bytes) = read_contents("a.npy", &file).unwrap();
    let fields = vec![
        Field { name: "é".into(), offset: 0, content: Header::new(Scalar::U16, [2]) },
        Field { name: "b".into(), offset: 6, content: Header::new(Scalar::U16, []) },
    ];
    assert_eq!(header.dtype, Dtype::Record { size: 8, fields });
    assert_eq!(bytes, [2, 1, 4, 3, 5, 6, 7, 8]);
    assert_eq!(
        read_contents("a.npy", &written("a.npy", &header, &bytes)).unwrap(),
        (header, bytes)
    );
}

#[test]
fn npy_is_written_as_numpy_writes_it() {
    let file = written("a.npy", &Header::new(Scalar::F32, [1]), &[0, 0, 128, 63]);
    let text = "{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }";
    let text = format!("{text:117}\n");
    assert_eq!(file, [b"\x93NUMPY\x01\0\x76\0", text.as_bytes(), &[0, 0, 128, 63]].concat());
}

#[test]
fn bad_npy_headers_are_refused_before_any_data_is_read() {
    let deep = format!("{}{}", "(".repeat(9000), ")".repeat(9000));
    let huge = "(4611686018427387904, 4611686018427387904)";
    for (file, complaint) in [
        (npy(1, "'<f4'", "False", "(3,)", &[0; 11]), "only 11 bytes"),
        (npy(1, "'<f4'", "False", huge, &[]), "only 0 bytes"),
        (npy(1, "'<f4'", "False", "(-1,)", &[]), "malformed"),
        (npy(1, "'|O'", "False", "(1,)", &[0; 8]), "dtype `|O`"),
        (npy(1, "'<c8'", "False", "(1,)", &[0; 8]), "dtype `<c8`"),
        (npy(1, "'<f4'", "False", &deep, &[]), "malformed"),
        (npy(9, "'<f4'", "False", "()", &[]), "version 9.0"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff".to_vec(), "longer than"),
        (b"1.0, 2.0, 3.0".to_vec(), "not a .npy file"),
        (Vec::new(), "ends before"),
    ] {
        let message = read_contents("a.npy", &file).unwrap_err().to_string();
        assert!(message.contains(complaint), "{message}");
    }
}

#[test]
fn png_with_few_bits_a_palette_or_sixteen_bits() {
    let two_bits = png(3, &[0b00_01_11_00], |encoder| encoder.set_depth(png::BitDepth::Two));
    let found = read_contents("a.png", &two_bits).unwrap();
    assert_eq!(found, (Header::new(Scalar::U8, [1, 3, 1]), vec![0, 85, 255]));

    let palette = png(2, &[1, 0], |encoder| {
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(vec![1, 2, 3, 4, 5, 6]);
        encoder.set_trns(vec![9]);
    });
    assert_eq!(read_contents("a.PNG", &palette).unwrap().1, [4, 5, 6, 255, 1, 2, 3, 9]);

    let deep = png(1, &[0x12, 0x34], |encoder| encoder.set_depth(png::BitDepth::Sixteen));
    let found = read_contents("a.png", &deep).unwrap();
    assert_eq!(found, (Header::new(Scalar::U16, [1, 1, 1]), vec![0x34, 0x12]));
}

#[test]
fn jpeg_is_read_unless_cut_short() {
    let mut file = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, 100);
    encoder.encode(&[200, 100, 50].repeat(6), 3, 2, image::ExtendedColorType::Rgb8).unwrap();
    let (header, bytes) = read_contents("a.jpg", &file).unwrap();
    assert_eq!(header, Header::new(Scalar::U8, [2, 3, 3]));
    assert!(bytes.iter().zip([200, 100, 50].iter().cycle()).all(|(a, b)| a.abs_diff(*b) <= 2));
    let message = read_contents("a.jpg", &file[..file.len() - 4]).unwrap_err().to_string();
    assert!(message.contains("ends before its picture"), "{message}");
}

#[test]
fn a_picture_cannot_claim_more_than_its_file_could_hold() {
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, 60_000, 60_000).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0; 10]).unwrap();
    drop(writer);
    let message = read_contents("a.png", &file).unwrap_err().to_string();
    assert!(message.contains("claims 60000x60000 pixels"), "{message}");
}

#[test]
fn images_come_back_as_they_were_written() {
    for (name, scalar) in [("a.png", Scalar::U8), ("a.png", Scalar::U16), ("a.exr", Scalar::F32)] {
        for channels in 1..=4 {
            let header = Header::new(scalar, [37, 5, channels]);
            let bytes: Vec<u8> = (0..header.size()).map(|at| (at * 7 % 113) as u8).collect();
            let file = written(name, &header, &bytes);
            assert!(read_contents(name, &file[..file.len() / 2]).is_err());
            assert_eq!(read_contents(name, &file).unwrap(), (header, bytes));
        }
    }
}

#[test]
fn tiled_exr_of_halves() {
    let folder = tempfile::tempdir().unwrap();
    let (path, half) = (folder.path().join("a.exr"), |n: usize| half::f16::from_f32(n as f32));
    exr::prelude::write_rgb_file(&path, 70, 66, |x, y| (half(x), half(y), half(7))).unwrap();
    let (header, bytes) = read(&path).unwrap();
    assert_eq!(header, Header::new(Scalar::F32, [66, 70, 3]));
    assert_eq!(
        &bytes[bytes.len() - 12..],
        [69.0f32, 65.0, 7.0].map(f32::to_le_bytes).as_flattened()
    );
}

#[test]
fn a_file_is_replaced_only_on_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.png");
    fs::write(&path, "old").unwrap();
    drop(Staged::bytes(&path, b"dropped").unwrap());
    let no_image = Array { header: Header::new(Scalar::U8, [1]), bytes: &[0], recode: None };
    assert!(Staged::array(&path, &no_image).is_err());
    assert_eq!(fs::read(&path).unwrap(), b"old");
    Staged::bytes(&path, b"new").unwrap().commit().unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn replacing_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real.bin"), folder.path().join("link.bin"));
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    Staged::bytes(&link, b"new").unwrap().commit().unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&real).unwrap(), b"new");
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
}
