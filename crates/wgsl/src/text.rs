//! Indented lines of WGSL.

#[derive(Default)]
pub(crate) struct Text {
    text: String,
    depth: usize,
}

impl Text {
    pub(crate) fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend(std::iter::repeat_n("  ", self.depth));
        self.text.push_str(line.as_ref());
        self.text.push('\n');
    }

    pub(crate) fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()));
        self.depth += 1;
    }

    pub(crate) fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    /// Closes an `if` and opens its `else`.
    pub(crate) fn otherwise(&mut self) {
        self.depth -= 1;
        self.open("} else");
    }

    /// How many braces are open.
    pub(crate) fn depth(&self) -> usize {
        self.depth
    }

    pub(crate) fn finish(self) -> String {
        self.text
    }
}

/// An identifier that `prefix` makes unique, and in which a reader can still see the source's name.
pub(crate) fn identifier(prefix: impl std::fmt::Display, name: &str) -> String {
    let tidy = name.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    format!("{prefix}_{}", tidy.collect::<String>())
}
