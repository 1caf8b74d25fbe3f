//! NRRD and NIfTI files, written here by their formats' definitions.

use std::fs;
use std::io::Write;

use raddle_formats::{Array, Grid, Header, Reader, Scalar, Staged};
use tempfile::TempDir;

const NUMBERS: [f64; 6] = [1.0, -2.0, 3.0, 400.0, 5.0, 6.0];
const SHORTS: &str = "type: short\ndimension: 2\nsizes: 3 2\n";

fn shorts(order: fn(i16) -> [u8; 2]) -> Vec<u8> {
    NUMBERS.iter().flat_map(|&number| order(number as i16)).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

fn nrrd(fields: &str, data: &[u8]) -> Vec<u8> {
    [format!("NRRD0005\n{fields}\n\n").as_bytes(), data].concat()
}

/// Reads the first of some files as an image.
fn image(
    files: &[(&str, &[u8])],
    dimension: usize,
    components: usize,
) -> Result<(Grid, Vec<f64>), String> {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let reader =
        Reader::open(&folder.path().join(files[0].0)).map_err(|error| error.to_string())?;
    let grid = reader.grid(dimension, components)?;
    let mut bytes = vec![0; 8 * grid.count()];
    reader.read_grid(&grid, Scalar::F64, &mut bytes).map_err(|error| error.to_string())?;
    Ok((grid, bytes.as_chunks().0.iter().map(|&number| f64::from_le_bytes(number)).collect()))
}

fn plane(fields: &str, data: &[u8]) -> Result<(Grid, Vec<f64>), String> {
    image(&[("a.nrrd", &nrrd(&format!("{SHORTS}{fields}"), data))], 2, 1)
}

#[test]
fn every_encoding_byte_order_and_skip() {
    let (little, big) = (shorts(i16::to_le_bytes), shorts(i16::to_be_bytes));
    let after = |junk: &[u8], data: &[u8]| [junk, data].concat();
    for (fields, data) in [
        ("encoding: raw\nendian: little", little.clone()),
        ("Encoding: RAW\r\n# note\r\nkey:=value: more\r\nendian: big\r", big.clone()),
        ("encoding: gz\nendian: big", gzip(&big)),
        ("encoding: bzip2\nendian: little", bzip2(&little)),
        ("encoding: text", b"1 -2\n3,\t+400 5 6".to_vec()),
        ("encoding: hex\nendian: big", b"0001fFfE0003\n0190 00050006".to_vec()),
        ("encoding: raw\nendian: big\nlineskip: 2\nbyte skip: 3", after(b"a\nb\nxyz", &big)),
        ("encoding: raw\nendian: big\nbyte skip: -1", after(b"anything", &big)),
        (
            "encoding: gzip\nendian: big\nline skip: 1\nbyte skip: 2",
            after(b"a\n", &gzip(&after(b"xy", &big))),
        ),
        ("encoding: gzip\nendian: big\nbyte skip: -1", gzip(&after(b"anything", &big))),
    ] {
        let (grid, numbers) = plane(fields, &data).unwrap();
        assert_eq!((grid.sizes, numbers), (vec![3, 2], NUMBERS.into()), "{fields}");
    }
}

#[test]
fn every_type_at_its_limit() {
    for (name, text) in [
        ("signed char", "-128"),
        ("uchar", "255"),
        ("unsigned short int", "65535"),
        ("int", "-2147483648"),
        ("uint32_t", "4294967295"),
        ("long long", "-9223372036854775808"),
        ("uint64", "18446744073709551615"),
        ("float", "-inf"),
        ("double", "0.1"),
    ] {
        let file = nrrd(
            &format!("type: {name}\ndimension: 1\nsizes: 1\nencoding: ascii"),
            text.as_bytes(),
        );
        assert_eq!(image(&[("a.nrrd", &file)], 1, 1).unwrap().1, [text.parse::<f64>().unwrap()]);
    }
}

#[test]
fn data_in_other_files() {
    let data = shorts(i16::to_le_bytes);
    for files in ["all.raw", "row%02d.raw 7 5 -2", "LIST\nrow07.raw\nrow05.raw", "LIST 2\nall.raw"]
    {
        let header = format!("NRRD0004\n{SHORTS}encoding: raw\nendian: little\ndata file: {files}");
        let rows = [("row07.raw", &data[..6]), ("row05.raw", &data[6..])];
        let found =
            image(&[("a.nhdr", header.as_bytes()), ("all.raw", &data), rows[0], rows[1]], 2, 1);
        assert_eq!(found.unwrap().1, NUMBERS, "{files}");
    }
}

#[test]
fn where_samples_lie() {
    for (fields, origin, directions) in [
        ("content: none", [0.0, 0.0], [[1.0, 0.0], [0.0, 1.0]]),
        ("spacings: 2 nan", [0.0, 0.0], [[2.0, 0.0], [0.0, 1.0]]),
        (
            "axis mins: 0 1\naxis maxs: 6 4\ncenters: cell node",
            [1.0, 1.0],
            [[2.0, 0.0], [0.0, 3.0]],
        ),
        (
            "space: LPS\nspace origin: (7, 8, 9)\nspace directions: (1,2,0) (3,4,0)",
            [7.0, 8.0],
            [[1.0, 2.0], [3.0, 4.0]],
        ),
    ] {
        let grid = plane(&format!("encoding: ascii\n{fields}"), b"1 2 3 4 5 6").unwrap().0;
        assert_eq!((grid.origin, grid.directions.concat()), (origin.into(), directions.concat()));
    }
}

#[test]
fn components_are_brought_together() {
    let read = |kinds: &str, components| {
        let file = nrrd(&format!("{SHORTS}encoding: ascii\nkinds: {kinds}"), b"1 2 3 4 5 6");
        image(&[("a.nrrd", &file)], 1, components).unwrap().1
    };
    assert_eq!(read("??? ???", 3), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(read("domain 2-vector", 2), [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
    assert_eq!(read("2D-symmetric-matrix space", 4), [1.0, 2.0, 2.0, 3.0, 4.0, 5.0, 5.0, 6.0]);
}

#[test]
fn a_fault_names_its_field() {
    let (data, text) = (shorts(i16::to_le_bytes), b"1 2 3 4 5 6");
    let mut corrupt = gzip(&data);
    let checksum = corrupt.len() - 6;
    corrupt[checksum] ^= 1;
    for (fields, data, named) in [
        ("encoding: raw", &data[..], "no `endian`"),
        ("encoding: raw\nendian: little", &data[..11], "`sizes`"),
        ("encoding: gzip\nendian: little", &gzip(&data[..10]), "after 5 of the 6"),
        ("encoding: gzip\nendian: little", &corrupt, "`encoding`"),
        ("encoding: bzip2\nendian: little", &data, "`encoding`"),
        ("encoding: hex\nendian: little", &[b'g'; 24], "`encoding`"),
        ("encoding: zip", text, "`encoding: zip`"),
        ("encoding: ascii", b"1 2 3 4 5 40000", "`type`"),
        ("encoding: ascii\nline skip: 4", text, "`line skip`"),
        ("encoding: ascii\nsizes: 3 2", text, "`sizes` twice"),
        ("encoding: ascii\nspacing: 1 1", text, "unknown field `spacing`"),
        ("encoding: ascii\nspacings: 1", text, "`spacings: 1`"),
        ("encoding: ascii\nkinds: 4-vector space", text, "`kinds"),
        ("encoding: ascii\nkinds: 3-vector space", text, "dimension"),
        ("encoding: ascii\nspace directions: (1,2) (2,4)", text, "space directions"),
        ("encoding: ascii\ndata file: absent.txt", text, "absent.txt"),
        ("encoding: ascii\ndata file: row%d.txt 1 3 1", text, "`data file"),
    ] {
        let message = plane(fields, data).unwrap_err();
        assert!(message.contains(named), "{fields}: {message}");
    }
}

#[test]
fn what_is_written_reads_back() {
    let (folder, bytes) = (TempDir::new().unwrap(), shorts(i16::to_le_bytes));
    let array = Array { header: Header::new(Scalar::I16, [2, 3]), bytes: &bytes, recode: None };
    for name in ["a.nrrd", "a.nhdr"] {
        Staged::array(&folder.path().join(name), &array).unwrap().commit().unwrap();
    }
    let [whole, header, raw] =
        ["a.nrrd", "a.nhdr", "a.raw"].map(|name| fs::read(folder.path().join(name)).unwrap());
    let fields = "type: int16\ndimension: 2\nsizes: 3 2\nendian: little\nencoding: raw";
    assert_eq!(whole, nrrd(fields, &bytes));
    assert_eq!(image(&[("a.nhdr", &header), ("a.raw", &raw)], 2, 1).unwrap().1, NUMBERS);
}

/// A NIfTI-1 file of 3×2×1 big-endian shorts, with some more fields of floats and of shorts.
fn nifti(floats: &[(usize, &[f32])], codes: &[(usize, &[i16])]) -> Vec<u8> {
    let mut file = [&348_u32.to_be_bytes()[..], &[0; 340], b"n+1\0", &[0; 4]].concat();
    let mut put = |at: usize, bytes: Vec<u8>| file[at..][..bytes.len()].copy_from_slice(&bytes);
    for (at, numbers) in [(108, &[352.0][..]), (76, &[-1.0, 2.0, 3.0, 4.0])].iter().chain(floats) {
        put(*at, numbers.iter().flat_map(|number| number.to_be_bytes()).collect());
    }
    for (at, numbers) in [(40, &[3, 3, 2, 1][..]), (70, &[4])].iter().chain(codes) {
        put(*at, numbers.iter().flat_map(|number| number.to_be_bytes()).collect());
    }
    [file, shorts(i16::to_be_bytes)].concat()
}

#[test]
fn nifti_frames_and_scaling() {
    let read = |file: &[u8]| image(&[("a.nii.gz", &gzip(file))], 3, 1).unwrap();
    let (grid, numbers) = read(&nifti(&[(112, &[2.0, 1.0])], &[]));
    assert_eq!(numbers, NUMBERS.map(|number| 2.0 * number + 1.0));
    assert_eq!(grid.directions, [[2.0, 0.0, 0.0], [0.0, 3.0, 0.0], [0.0, 0.0, 4.0]]);

    // A third of a turn about the diagonal, with the last axis flipped.
    let grid = read(&nifti(&[(256, &[0.5, 0.5, 0.5, 7.0, 8.0, 9.0])], &[(252, &[1, 0])])).0;
    assert_eq!(grid.origin, [7.0, 8.0, 9.0]);
    assert_eq!(grid.directions, [[0.0, 2.0, 0.0], [0.0, 0.0, 3.0], [-4.0, 0.0, 0.0]]);

    let rows = [1.0, 5.0, 0.0, 10.0, 0.0, 2.0, 0.0, 20.0, 0.0, 0.0, 3.0, 30.0];
    let grid = read(&nifti(&[(280, &rows)], &[(252, &[1, 1])])).0;
    assert_eq!(grid.origin, [10.0, 20.0, 30.0]);
    assert_eq!(grid.directions, [[1.0, 0.0, 0.0], [5.0, 2.0, 0.0], [0.0, 0.0, 3.0]]);
}

#[test]
fn damaged_nifti_names_its_field() {
    for (file, named) in [
        (nifti(&[], &[])[..360].to_vec(), "`dim`"),
        (nifti(&[], &[(40, &[9])]), "`dim`"),
        (nifti(&[], &[(70, &[1])]), "`datatype`"),
        (vec![1; 400], "`sizeof_hdr`"),
    ] {
        let message = image(&[("a.nii", &file)], 3, 1).unwrap_err();
        assert!(message.contains(named), "{message}");
    }
}
