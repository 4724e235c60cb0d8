//! Plain cargo commands, and what cargo says of a build.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::pattern;

/// A check that is one call of cargo, split where options can be added.
pub(super) struct Cargo<'a> {
    head: &'a str,
    verb: &'a str,
    rest: &'a str,
}

impl<'a> Cargo<'a> {
    pub fn of(command: &'a str) -> Option<Self> {
        let plain = pattern(
            r"^((?:\w+=[\w./,:=-]* +)*cargo +(?:\+[\w.-]+ +)?(test|nextest +run|build|check))( [^;&|<>`#\n]*)?$",
        );
        let parts = plain.captures(command.trim())?;
        let part = |number| parts.get(number).map_or("", |part| part.as_str());
        Some(Self { head: part(1), verb: part(2), rest: part(3) })
    }

    pub fn runs_tests(&self) -> bool {
        self.verb == "test" || self.is_nextest()
    }

    pub fn is_nextest(&self) -> bool {
        self.verb.starts_with("nextest")
    }

    pub fn with(&self, options: &str) -> String {
        format!("{} {options}{}", self.head, self.rest)
    }

    /// The command that builds the same, runs nothing and tells of it in JSON.
    pub fn build(&self) -> String {
        self.with(match self.verb {
            "test" => "--no-run --message-format=json",
            _ if self.is_nextest() => "--no-run --cargo-message-format=json",
            _ => "--message-format=json",
        })
    }

    /// A command that fails if this cargo would keep doc tests from a runner, as those before 1.89 do.
    pub fn has_doc_runner(&self) -> String {
        let cargo = self.head.trim_end_matches(self.verb);
        format!("{cargo} --version | {{ IFS=. read -r _ minor _; [ \"$minor\" -ge 89 ]; }}")
    }
}

#[derive(Default)]
pub(super) struct Build {
    pub complaints: Vec<Complaint>,
    /// The name and path of each of the project's programs.
    pub programs: Vec<(String, String)>,
    /// The source folders of procedural macros, whose code runs in the compiler.
    pub macros: Vec<PathBuf>,
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Message {
    CompilerMessage { message: Complaint },
    CompilerArtifact { target: Target, profile: Profile, executable: Option<String> },
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
}

#[derive(Deserialize)]
struct Profile {
    test: bool,
}

#[derive(Deserialize)]
pub(super) struct Complaint {
    level: String,
    message: String,
    code: Option<Code>,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
struct Span {
    file_name: PathBuf,
    byte_start: usize,
    byte_end: usize,
    is_primary: bool,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

impl Build {
    pub fn hear(&mut self, line: &[u8]) {
        match serde_json::from_slice(line) {
            Ok(Message::CompilerMessage { message }) if message.level == "error" => {
                self.complaints.push(message)
            }
            Ok(Message::CompilerArtifact { target, profile, executable }) => {
                if target.kind == ["proc-macro"] {
                    self.macros.extend(target.src_path.parent().map(Path::to_owned));
                } else if target.kind == ["bin"] && !profile.test {
                    self.programs.extend(executable.map(|path| (target.name, path)));
                }
            }
            _ => {}
        }
    }
}

impl Complaint {
    /// The bytes that it is about, or the call of the macro that it is about.
    pub fn span_in(&self, path: &Path) -> Option<Range<usize>> {
        let primary = self.spans.iter().find(|span| span.is_primary);
        let calls = std::iter::successors(primary, |span| span.expansion.as_ref().map(|call| &call.span));
        calls.filter(|span| span.file_name == path).last().map(|span| span.byte_start..span.byte_end)
    }

    /// Whether it says that a function of this name has to be `const`.
    pub fn needs_const(&self, name: &str) -> bool {
        let mut words = self.message.split(|c: char| !c.is_alphanumeric() && c != '_');
        self.code.as_ref().is_some_and(|code| code.code == "E0015") && words.any(|word| word == name)
    }

    pub fn is_about_inference(&self) -> bool {
        self.code.as_ref().is_some_and(|code| ["E0282", "E0283", "E0284"].contains(&code.code.as_str()))
    }

    /// Whether a branch that draws this would draw it without the fork too. A mismatch of the whole
    /// branch may be only with the other branches.
    pub fn is_certain(&self, is_about_whole: bool) -> bool {
        match self.code.as_ref().map_or("", |code| &code.code) {
            // The operator isn't implemented for these types.
            "E0277" | "E0368" | "E0369" | "E0600" => true,
            "E0308" => !is_about_whole,
            "arithmetic_overflow" | "unconditional_panic" | "unused_comparisons" | "overflowing_literals" => {
                true
            }
            _ => self.is_about_inference(),
        }
    }
}
