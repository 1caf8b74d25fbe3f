//! Diderot from the command line: help, files, limits, and what `raddle build` makes.

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

const RAMP: &str = r#"
    input image(1)[] signal ("what is sampled") = image("signal.nrrd");
    input real gain ("scales the result") = 2;
    strand sample (int row, int column) {
        output vec2 pair = [row, gain*(tent ⊛ signal)(column/2.0)];
        output int{} upTo = 0..column;
        update { stabilize; }
    }
    initially [ sample(row, column) | row in 0..0, column in 0..2 ];
"#;

struct Folder(TempDir);

impl Folder {
    fn with(source: impl AsRef<[u8]>) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("a.diderot", source);
        folder.write(
            "signal.nrrd",
            "NRRD0001\ntype: uchar\ndimension: 1\nsizes: 3\nencoding: text\n\n10 20 40",
        );
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// `raddle` is the one that is being tested, and `./name` is in the folder.
    fn attempt(&self, line: &str) -> Output {
        let words: Vec<_> = line.split(' ').collect();
        let mut command = match words[0] {
            "raddle" => Command::new(env!("CARGO_BIN_EXE_raddle")),
            "cc" => Command::new("cc"),
            own => Command::new(self.0.path().join(own)),
        };
        if words[0].starts_with("./") {
            command.env("RADDLE_LLVM", "absent");
        }
        let options = (words[0] == "raddle").then_some("--no-cache");
        command.current_dir(&self.0).args(&words[1..]).args(options).output().unwrap()
    }

    fn run(&self, line: &str) -> String {
        let output = self.attempt(line);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn fail(&self, line: &str) -> String {
        let output = self.attempt(line);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{message}");
        message.into()
    }
}

fn nrrd(fields: &str, words: &[[u8; 4]]) -> Vec<u8> {
    let header = format!("NRRD0005\n{fields}\nendian: little\nencoding: raw\n\n");
    [header.as_bytes(), words.as_flattened()].concat()
}

fn pairs(gain: f32) -> Vec<u8> {
    let fields = "type: float\ndimension: 3\nsizes: 2 3 1\nkinds: 2-vector space space";
    nrrd(fields, &[0.0, 10.0, 0.0, 15.0, 0.0, 20.0].map(|value| (gain * value).to_le_bytes()))
}

#[test]
fn help_lists_the_inputs_and_outputs() {
    let help = Folder::with(RAMP).run("raddle run a.diderot --help");
    let help = help.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(help.contains("--set gain=VALUE scales the result [real; default: 2]"), "{help}");
    assert!(help.contains("--in signal=FILE what is sampled") && help.contains("--out pair=FILE"));
}

#[test]
fn outputs_are_laid_out_fastest_axis_first() {
    let folder = Folder::with(RAMP);
    folder.run("raddle run a.diderot --out pair=pair.nrrd --out upTo=s.nrrd");
    assert_eq!(folder.read("pair.nrrd"), pairs(2.0));
    assert_eq!(folder.run("raddle run a.diderot --print upTo"), "[[0], [0, 1], [0, 1, 2]]\n");
    let fields = "type: int32\ndimension: 3\nsizes: 2 3 1\nkinds: 2-vector space space";
    assert_eq!(folder.read("s-len.nrrd"), nrrd(fields, &[0, 1, 1, 2, 3, 3].map(i32::to_le_bytes)));
    let fields = "type: int32\ndimension: 1\nsizes: 6\nkinds: list";
    assert_eq!(folder.read("s-data.nrrd"), nrrd(fields, &[0, 0, 1, 0, 1, 2].map(i32::to_le_bytes)));
}

#[test]
fn a_source_as_people_save_it_means_the_same() {
    let text = format!("\u{FEFF}#version 1.0\n{RAMP}").replace('\n', "\r\n");
    let folder = Folder::with([text.as_bytes(), b"// caf\xE9"].concat());
    folder.run("raddle run a.diderot --out pair=pair.nrrd");
    assert_eq!(folder.read("pair.nrrd"), pairs(2.0));
}

#[test]
fn particles_do_not_depend_on_the_workers() {
    let folder = Folder::with(include_str!("../../../examples/diderot/particles.diderot"));
    let run = |workers| {
        let options = "--set spacing=0.08 --set steps=150 --print pos";
        folder.run(&format!("raddle run a.diderot {options} --workers {workers}"))
    };
    let alone = run(1);
    assert!(alone.matches('[').count() > 500 && alone == run(5));
}

#[test]
fn what_is_too_deep_or_grows_too_fast_is_refused() {
    let strand =
        "strand s () { output real x = f; update { stabilize; } } initially [ s() | i in 0..0 ];";
    let doubling = (1..40).map(|n| format!("function real f{n} () = f{0}() + f{0}();\n", n - 1));
    let doubling =
        format!("function real f0 () {{ print(1); return 1; }} {}", doubling.collect::<String>());
    for (globals, problem) in [
        (format!("real f = {}1;", "(".repeat(100_000)), "levels deep"),
        (format!("real f = 1{};", " + 1".repeat(100_000)), "levels deep"),
        (format!("function real g () {}", "{".repeat(100_000)), "levels deep"),
        (format!("{doubling} real f = f39();"), "too large"),
    ] {
        let message = Folder::with(format!("{globals}\n{strand}")).fail("raddle check a.diderot");
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn an_executable_runs_without_its_source_or_llvm() {
    let folder = Folder::with(RAMP);
    folder.run("raddle build a.diderot -o ramp");
    fs::remove_file(folder.0.path().join("a.diderot")).unwrap();
    folder.run("./ramp --set gain=3 --out pair=pair.nrrd");
    assert_eq!(folder.read("pair.nrrd"), pairs(3.0));
    assert!(folder.run("./ramp --help").contains("scales the result"));
    assert!(folder.fail("./ramp --double").contains("compiled already"));
}

#[test]
fn c_calls_a_library() {
    let folder = Folder::with(RAMP.replace("output int{} upTo = 0..column;", ""));
    folder.run("raddle build a.diderot -o libramp.a");
    let main = r#"
        #include <stdio.h>
        #include "ramp.h"
        int main(void) {
            float signal[] = {10, 20, 40};
            ramp_real_1 spacing = {{0.5f}};
            ramp_vec2 *pairs;
            int64_t shape[2];
            if (ramp_run(-1, signal, 3, 0, &spacing, 2, &pairs, shape) != RAMP_OK) return 1;
            for (int at = 0; at < shape[1]; at++) printf("%g ", pairs[at].y);
            ramp_free(pairs);
        }
    "#;
    folder.write("main.c", main);
    folder.run("cc -Wall -Werror main.c libramp.a -pthread -lm -o main");
    assert_eq!(folder.run("./main"), "20 40 80 ");
}
