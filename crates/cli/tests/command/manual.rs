//! Runs the examples in the README and in `docs/`, and follows their links.
//!
//! Each page gets a folder that holds `examples/`. A code block whose first line is a comment with
//! only a file's name is saved there under that name. In a `console` block, each `$ command` must
//! print the lines that follow it, where `...` stands for any lines, and may fail only with an
//! `error` among them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use crate::Folder;

struct Block<'a> {
    language: &'a str,
    lines: Vec<&'a str>,
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> Vec<PathBuf> {
    let files = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = files.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.chain([root().join("README.md")]).collect()
}

/// The lines outside code blocks, and those blocks.
fn split(page: &str) -> (Vec<&str>, Vec<Block<'_>>) {
    let (mut lines, mut prose, mut blocks) = (page.lines(), Vec::new(), Vec::new());
    while let Some(line) = lines.next() {
        if let Some(language) = line.strip_prefix("```") {
            let lines = lines.by_ref().take_while(|&line| line != "```").collect();
            blocks.push(Block { language, lines });
        } else {
            prose.push(line);
        }
    }
    (prose, blocks)
}

impl Block<'_> {
    fn file_name(&self) -> Option<&str> {
        let name = self.lines.first()?.strip_prefix("// ")?;
        (name.contains('.') && !name.contains(' ')).then_some(name)
    }

    /// Each command, with what it is shown to print.
    fn commands(&self) -> impl Iterator<Item = (String, &[&str])> {
        self.lines.chunk_by(|_, next| !next.starts_with("$ ")).map(|lines| {
            let continued = lines.iter().take_while(|line| line.ends_with('\\')).count();
            let (command, shown) = lines.split_at(continued + 1);
            (command.join("\n")[2..].into(), shown)
        })
    }
}

fn agrees(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["...", rest @ ..] => (0..=printed.len()).any(|skip| agrees(rest, &printed[skip..])),
        [line, rest @ ..] => printed.first() == Some(line) && agrees(rest, &printed[1..]),
    }
}

fn run(folder: &Folder, command: &str, shown: &[&str]) -> Result<(), String> {
    let programs = Path::new(env!("CARGO_BIN_EXE_raddle")).parent().unwrap();
    let output = Command::new("sh")
        .args(["-c", &format!("exec 2>&1; {command}")])
        .current_dir(&folder.0)
        .env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()))
        .env("RADDLE_CACHE", folder.path("cache"))
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    let status = i32::from(shown.iter().any(|line| line.starts_with("error")));
    let lines: Vec<_> = printed.lines().map(str::trim_end).collect();
    if output.status.code() == Some(status) && agrees(shown, &lines) {
        return Ok(());
    }
    Err(format!("$ {command}\n{printed}{}", output.status))
}

/// Gives how many commands it has run.
fn follow(page: &Path) -> Result<usize, String> {
    let (folder, mut count) = (Folder::with(""), 0);
    std::os::unix::fs::symlink(root().join("examples"), folder.path("examples")).unwrap();
    for block in split(&fs::read_to_string(page).unwrap()).1 {
        if let Some(name) = block.file_name() {
            folder.write(name, block.lines.join("\n") + "\n");
        } else if block.language == "console" {
            for (command, shown) in block.commands() {
                run(&folder, &command, shown)
                    .map_err(|ran| format!("{}:\n{ran}", page.display()))?;
                count += 1;
            }
        }
    }
    Ok(count)
}

#[test]
fn the_examples_print_what_is_shown() {
    // The Python package's tests run its page.
    let pages = pages().into_iter().filter(|page| !page.ends_with("python.md"));
    let readers: Vec<_> = pages.map(|page| thread::spawn(move || follow(&page))).collect();
    let outcomes: Vec<_> = readers.into_iter().map(|reader| reader.join().unwrap()).collect();
    let failures: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.clone().err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(outcomes.iter().flatten().sum::<usize>() > 0);
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let as_anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    let text = fs::read_to_string(page).unwrap();
    split(&text).0.into_iter().any(|line| line.starts_with('#') && as_anchor(line) == anchor)
}

#[test]
fn the_links_lead_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let outside_code = split(&text).0.into_iter().flat_map(|line| line.split('`').step_by(2));
        let links = outside_code.flat_map(|words| words.split("](").skip(1));
        for (link, _) in links.filter_map(|rest| rest.split_once(')')) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let exists = || target.exists() && (anchor.is_empty() || has_heading(&target, anchor));
            assert!(link.contains("://") || exists(), "{}: {link}", page.display());
        }
    }
}
