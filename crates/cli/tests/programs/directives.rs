//! Reads what a program test says of itself, in its comments.
//!
//! | Comment | Meaning |
//! | --- | --- |
//! | `// run: OPTIONS` | Starts a case: `raddle run`, in the file's folder. |
//! | `// set NAME = JSON` | A value or a buffer. An open bracket continues on the next lines. |
//! | `// expect NAME = JSON` | Its numbers after the run, in the order of memory. |
//! | `// expect NAME = JSON within E` | Each may be off by `E * max(1, abs(expected))`. |
//! | `// prints: LINE` | The next line of standard output. |
//! | `// fails: TEXT` | The exit status is 1, and the message has this text. |
//! | `// devices: cpu check` | Only these. Before the first case, it is for all cases. |
//! | `// needs: exact floats` | Skipped on a wgpu adapter, as is `waves of 32` on most. |
//! | `code // error: TEXT` | An error on this line. Likewise `warning`. |
//! | `code // finding: TEXT` | An error on this line from `check`, and from no other device. |
//!
//! A file with marked lines and no case goes through `raddle check`. One with neither is no test.

use std::path::{Path, PathBuf};

pub struct Program {
    pub path: PathBuf,
    pub cases: Vec<Case>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Default)]
pub struct Case {
    pub options: Vec<String>,
    pub expectations: Vec<Expectation>,
    pub prints: Vec<String>,
    pub fails: Vec<String>,
    pub needs: Vec<Need>,
    devices: Option<String>,
}

/// What every device has but a wgpu adapter.
#[derive(Clone)]
pub enum Need {
    ExactFloats,
    WavesOf32,
}

#[derive(Clone)]
pub struct Expectation {
    pub name: String,
    pub numbers: Vec<String>,
    pub tolerance: Option<f64>,
}

/// A message that is due on a line.
pub struct Mark {
    pub kind: &'static str,
    pub line: usize,
    pub text: String,
}

impl Program {
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = String::from_utf8_lossy(&std::fs::read(path).unwrap()).replace('\u{feff}', "");
        let marks = (1..).zip(text.lines()).flat_map(|(line, text)| marks(line, text)).collect();
        let (mut common, mut cases) = (Case::default(), Vec::new());
        let mut comments = text.lines().filter_map(|line| line.trim_start().strip_prefix("// "));
        while let Some(comment) = comments.next() {
            match comment.strip_prefix("run:") {
                Some(options) => {
                    let options =
                        shlex::split(options).ok_or(format!("cannot split `{options}`"))?;
                    cases.push_mut(common.clone()).options.extend(options);
                }
                None => cases.last_mut().unwrap_or(&mut common).add(comment, &mut comments)?,
            }
        }
        Ok(Self { path: path.into(), cases, marks })
    }
}

fn marks(line: usize, text: &str) -> impl Iterator<Item = Mark> {
    text.split("// ").skip(1).filter_map(move |comment| {
        let (kind, text) = comment.split_once(':')?;
        let kind = ["error", "warning", "finding"].into_iter().find(|&known| known == kind)?;
        Some(Mark { kind, line, text: text.trim().into() })
    })
}

impl Case {
    pub fn runs_on(&self, device: &str) -> bool {
        self.devices
            .as_ref()
            .is_none_or(|names| names.split_whitespace().any(|name| name == device))
    }

    fn add<'a>(
        &mut self,
        comment: &str,
        more: &mut impl Iterator<Item = &'a str>,
    ) -> Result<(), String> {
        let (word, rest) = comment.split_once(' ').unwrap_or((comment, ""));
        match (word, rest.split_once(" =").filter(|(name, _)| !name.trim().contains(' '))) {
            ("prints:", _) => self.prints.push(rest.into()),
            ("fails:", _) => self.fails.push(rest.into()),
            ("needs:", _) => self.needs.push(match rest {
                "exact floats" => Need::ExactFloats,
                "waves of 32" => Need::WavesOf32,
                _ => return Err(format!("unknown need `{rest}`")),
            }),
            ("devices:", _) => self.devices = Some(rest.into()),
            ("set", Some((name, start))) => {
                self.options.extend(["--set".into(), format!("{name}={}", balanced(start, more)?)]);
            }
            ("expect", Some((name, start))) => {
                self.expectations.push(Expectation::parse(name.trim(), &balanced(start, more)?)?);
            }
            _ => {}
        }
        Ok(())
    }
}

/// `start`, with as many more lines as close its brackets.
fn balanced<'a>(start: &str, more: &mut impl Iterator<Item = &'a str>) -> Result<String, String> {
    let mut text = start.trim().to_string();
    while text.is_empty() || text.matches(['[', '{']).count() > text.matches([']', '}']).count() {
        text += more.next().ok_or(format!("`{start}` is never closed"))?;
    }
    Ok(text)
}

impl Expectation {
    fn parse(name: &str, text: &str) -> Result<Self, String> {
        let (json, tolerance) =
            text.split_once("within").map_or((text, None), |(json, rest)| (json, Some(rest)));
        let tolerance = tolerance
            .map(|text| text.trim().parse().map_err(|_| format!("bad tolerance `{text}`")));
        let values =
            json.split(['[', ']', '{', '}', ',']).filter_map(|item| item.rsplit(':').next());
        let numbers =
            values.map(|value| value.trim().trim_matches('"')).filter(|value| !value.is_empty());
        Ok(Self {
            name: name.into(),
            numbers: numbers.map(Into::into).collect(),
            tolerance: tolerance.transpose()?,
        })
    }
}
