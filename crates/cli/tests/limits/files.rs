//! Data files whose headers claim far more than they hold.

use crate::Program;

fn reader() -> Program {
    Program::slang("StructuredBuffer<float> data;", "x = int(data[0]);")
}

fn complaint(name: &str, contents: &[u8]) -> String {
    let options = format!("--groups 1 --in data={name}");
    let complaint = reader().with(name, contents).complaint("run", &options);
    assert!(complaint.contains(name), "{complaint}");
    complaint
}

fn npy(descr: &str, shape: &str) -> Vec<u8> {
    let text = format!("{{'descr': {descr}, 'fortran_order': True, 'shape': {shape}}}\n");
    [b"\x93NUMPY\x02\0", &(text.len() as u32).to_le_bytes()[..], text.as_bytes(), &[0; 4]].concat()
}

#[test]
fn npy_headers() {
    let huge = "(1000000000000000,)";
    let record = format!("[('a', [('b', '<f4'), ('c', '<i4')], {huge})]");
    for (file, reason) in [
        (npy("'<f4'", huge), "only 4 bytes of data follow"),
        (npy(&record, "(0,)"), "only 4 bytes of data follow"),
        (npy("[]", huge), "has no bytes"),
        (npy("'<f4'", &format!("({})", "1,".repeat(65))), "more than 64 axes"),
        (npy("'<f4'", &format!("(1,{})", " ".repeat(1 << 18))), "longer than 262144 bytes"),
    ] {
        assert!(complaint("a.npy", &file).contains(reason), "{reason}");
    }
}

#[test]
fn nrrd_headers() {
    let many_files = format!("raw\ndata file: {}%d 1 1000000 1", "a".repeat(10_000));
    for (sizes, encoding, reason) in [
        ("1000000000000", "raw", "only 2000 bytes of data follow"),
        ("1000000000000", "gzip", "only 2000 bytes of data follow"),
        ("1000000000", "bzip2", "more than there is memory for"),
        ("1000000", &many_files, "16 MiB of names"),
    ] {
        let fields = format!("type: float\nendian: big\ndimension: 1\nsizes: {sizes}");
        let file = format!("NRRD0005\n{fields}\nencoding: {encoding}\n\n{:2000}", "");
        assert!(complaint("a.nrrd", file.as_bytes()).contains(reason), "{reason}");
    }
}

#[test]
fn the_length_and_the_axes_of_a_nrrd_header() {
    let file = |axes: usize, comment: usize| {
        let fields =
            format!("dimension: {axes}\nsizes:{}\n#{}", " 1".repeat(axes), "-".repeat(comment));
        format!("NRRD0005\ntype: float\n{fields}\nencoding: ascii\n\n7")
    };
    let inside = reader().with("a.nrrd", file(16, (1 << 24) - 200));
    assert_eq!(inside.output("run", "--groups 1 --device check --in data=a.nrrd").stdout, b"7");
    assert!(complaint("a.nrrd", file(17, 0).as_bytes()).contains("not from 1 to 16"));
    assert!(
        complaint("a.nrrd", file(1, 1 << 24).as_bytes()).contains("longer than 16777216 bytes")
    );
}

#[test]
fn nifti_headers() {
    let mut file = [&348_u32.to_le_bytes()[..], &[0; 340], b"n+1\0", &[0; 8]].concat();
    for (offset, number) in [(40, 3), (42, 30_000), (44, 30_000), (46, 30_000), (70, 16_i16)] {
        file[offset..][..2].copy_from_slice(&number.to_le_bytes());
    }
    assert!(complaint("a.nii", &file).contains("which it cannot hold"));
}
