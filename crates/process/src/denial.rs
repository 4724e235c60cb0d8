//! Finds, in a failed job's output, the paths that the sandbox refused. The output is anybody's text, so
//! nothing may be opened, and no work passed, because of it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::rules::{Access, Rules};
use crate::{Confinement, Mechanism};

const REFUSED: [&str; 7] = [
    "read-only file system",
    "permission denied",
    "operation not permitted",
    "accessdeniedexception",
    "erofs",
    "eacces",
    "eperm",
];
/// Under namespaces a hidden folder looks empty.
const ABSENT: [&str; 2] = ["no such file", "enoent"];
pub(crate) const MOST_DENIALS: usize = 10;
/// Each line that is examined costs some system calls.
pub(crate) const MOST_LINES: usize = 1000;
pub(crate) const LONGEST_LINE: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Readable,
    Writable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Denial {
    /// What to open: the refused path, or the first part of it that is missing.
    pub path: PathBuf,
    pub need: Need,
    /// The user has to create it, because a rule on a missing path does nothing.
    pub missing: bool,
}

impl Denial {
    /// The setting that opens the path, such as `[sandbox] writable = ["/opt/cache"]`.
    pub fn config_line(&self) -> String {
        let key = if self.need == Need::Readable { "readable" } else { "writable" };
        format!("[sandbox] {key} = [{}]", toml::Value::from(&*self.path.to_string_lossy()))
    }
}

impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = if self.missing { "create it and " } else { "" };
        write!(f, "the sandbox closes {:?}; to open it, {first}set {}", self.path, self.config_line())
    }
}

/// The absolute paths that `output` says were refused and that `confinement` really closes, at most ten.
pub fn denied(output: &str, confinement: &Confinement) -> Vec<Denial> {
    denied_from(Path::new("/"), output, confinement)
}

/// The same for a job in `cwd`, whose paths may also start with `../`.
pub(crate) fn denied_from(cwd: &Path, output: &str, confinement: &Confinement) -> Vec<Denial> {
    let rules = Rules::new(confinement, cwd);
    // Without mounts, a job's HOME is a folder of links.
    let stand_in =
        confinement.layers.as_ref().map(|layers| layers.stand_in("HOME")).zip(std::env::home_dir());
    let real = |path: PathBuf| {
        let moved = stand_in.as_ref().and_then(|(ours, home)| Some(home.join(path.strip_prefix(ours).ok()?)));
        moved.filter(|_| !path.ancestors().any(Path::is_symlink)).unwrap_or(path)
    };
    let mut denials = Vec::new();
    let mut budget = MOST_LINES;
    // Cargo and uv name the path on one line and the cause on a later one.
    let (mut subject, mut after_caused_by) = ("", false);
    for line in output.lines().filter(|line| line.len() <= LONGEST_LINE) {
        let lower = line.to_ascii_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let caused_by = says(&["caused by", "cause:"]);
        if line.contains('/') || !(caused_by || after_caused_by || line.trim().is_empty()) {
            subject = line;
        }
        after_caused_by = caused_by;
        let refused = says(&REFUSED);
        if is_warning(line)
            || is_warning(subject)
            || !(refused || confinement.mechanism == Mechanism::Namespaces && says(&ABSENT))
        {
            continue;
        }
        // A message names its own program first, and a destination after its source.
        let found = paths(subject)
            .into_iter()
            .rev()
            .find_map(|path| closed(&rules, &real(cwd.join(path)), confinement));
        denials.extend(found.filter(|new| (refused || new.need == Need::Readable) && !denials.contains(new)));
        budget -= 1;
        if denials.len() == MOST_DENIALS || budget == 0 {
            break;
        }
    }
    denials
}

/// A tool that warns of something has gone on without it.
pub(crate) fn is_warning(line: &str) -> bool {
    let is_label = |word: &str| ["warn", "warning"].iter().any(|label| word.eq_ignore_ascii_case(label));
    line.split(|c: char| !c.is_ascii_alphabetic() && c != '/')
        .take_while(|word| !word.contains('/'))
        .any(is_label)
}

/// The absolute paths in a line, and those that start with `../`. A quoted one may hold spaces.
fn paths(line: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut rest = line;
    while let Some(start) = rest.find('/') {
        let start = rest[..start].strip_suffix("..").map_or(start, str::len);
        let (before, text) = (rest[..start].chars().next_back(), &rest[start..]);
        let end = match before {
            Some('\'' | '"' | '`' | '‘') => text.find(['\'', '"', '`', '’']),
            _ => text.find(|c: char| c.is_whitespace() || ":,;)'\"".contains(c)),
        };
        let (path, after) = text.split_at(end.unwrap_or(text.len()));
        let names_a_script = after.starts_with(": line ");
        if before.is_none_or(|c| c.is_whitespace() || "'\"`‘(=".contains(c))
            && !names_a_script
            && !path.contains(char::is_control)
        {
            found.push(path);
        }
        rest = after;
    }
    found
}

fn closed(rules: &Rules, path: &Path, confinement: &Confinement) -> Option<Denial> {
    let (known, real) = path.ancestors().find_map(|part| Some((part, part.canonicalize().ok()?)))?;
    let absent = path.strip_prefix(known).ok()?.iter().next();
    let permits = |access| rustix::fs::access(&real, access).is_ok();
    let is_program = real.is_file() && permits(rustix::fs::Access::EXEC_OK);
    let temp = Path::new(crate::layers::TEMP).canonicalize().ok();
    let in_temp = temp.as_ref().and_then(|temp| Some((temp, real.strip_prefix(temp).ok()?.iter().next()?)));
    let is_own = |(_, top)| confinement.layers.as_ref().is_some_and(|layers| layers.claim(top, false));
    let need = match rules.access(&real) {
        Access::Scratch | Access::Read if in_temp.is_some_and(is_own) => return None,
        Access::Scratch => {
            let (temp, top) =
                in_temp.filter(|_| rules.shared_temp.is_some() && permits(rustix::fs::Access::WRITE_OK))?;
            return (!is_program).then(|| Denial {
                path: temp.join(top),
                need: Need::Writable,
                missing: false,
            });
        }
        Access::Hidden if absent.is_none() && permits(rustix::fs::Access::READ_OK) => Need::Readable,
        // What the user can't write either is not the sandbox's doing.
        Access::Read if permits(rustix::fs::Access::WRITE_OK) && !is_program => Need::Writable,
        _ => return None,
    };
    let path = absent.map_or(real.clone(), |name| real.join(name));
    Some(Denial { path, need, missing: absent.is_some() })
}
