//! Which file a tool means when it prints a base name, or a path from a folder of its own.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::lines::any_of;
use crate::paths::{file_name, parent};

#[derive(Default)]
pub(super) struct Places {
    by_name: HashMap<String, Vec<String>>,
    folders: HashSet<String>,
    /// Where the command starts, and where the output last said that it was. Empty for the root.
    start: String,
    current: String,
}

impl Places {
    pub(super) fn new(paths: impl IntoIterator<Item = String>, command: &str) -> Self {
        let mut places = Self::default();
        for path in paths {
            places.folders.extend(path.match_indices('/').map(|(at, _)| path[..at].to_owned()));
            places.by_name.entry(file_name(&path).to_owned()).or_default().push(path);
        }
        let target = command.strip_prefix("cd ").and_then(|rest| shlex::Shlex::new(rest).next());
        places.enter(&target.unwrap_or_default());
        places.start.clone_from(&places.current);
        places
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    fn enter(&mut self, folder: &str) {
        let folder = folder.trim_start_matches("./").trim_end_matches(['/', ';']);
        let known =
            [joined(&self.start, folder), folder.to_owned()].into_iter().find(|f| self.folders.contains(f));
        if let Some(known) = known {
            self.current = known;
        }
    }

    /// The line without the label that pnpm, Turborepo or Bun puts before a package's output.
    pub(super) fn follow<'l>(&mut self, line: &'l str) -> &'l str {
        static LABEL: LazyLock<Regex> = LazyLock::new(|| {
            any_of(&[r"^([@\w.][\w./@-]*)[ :](?:pre)?(?:test|build|lint|type|check)[\w:-]*:(?: |$)"])
        });
        static HEADING: LazyLock<Regex> = LazyLock::new(|| {
            any_of(&[
                r"^(?:Entering |make.*: Entering directory '|rootdir: |\s*RUN\s+v\S+ |> \S+@\S* \S+ )([^']+)'?$",
            ])
        });
        let label = LABEL.captures(line);
        let rest = label.as_ref().map_or(line, |label| &line[label[0].len()..]);
        for found in label.iter().chain(&HEADING.captures(rest)) {
            self.enter(&found[1]);
        }
        rest
    }

    /// The files that `word` of this line may mean.
    pub(super) fn meant(&self, word: &str, line: &str) -> Vec<String> {
        let Some(named) = self.by_name.get(file_name(word)) else { return Vec::new() };
        let frame = java_frame(word, line);
        let word = frame.as_deref().unwrap_or(word);
        let exact = [&self.current, &self.start, ""].map(|folder| joined(folder, word));
        // `go test` names a file from its package's folder, which it tells only afterwards.
        let is_in_package = word.ends_with(".go") && !word.contains('/') && line.starts_with([' ', '\t']);
        if let Some(path) = exact.into_iter().find(|path| !is_in_package && named.contains(path)) {
            return vec![path];
        }
        // A base name with no line number is more likely a word of the message.
        if !word.contains('/') && !line.contains(&format!("{word}:")) {
            return Vec::new();
        }
        let is_ours = |path: &&String| self.start.is_empty() || path.starts_with(&format!("{}/", self.start));
        named.iter().filter(|path| ends_with(path, word)).filter(is_ours).cloned().collect()
    }

    /// Of several files with one name, the one in the Go package whose import path is `package`.
    pub(super) fn in_package<'f>(&self, files: &'f [String], package: &str) -> Option<&'f String> {
        let fit = |path: &&String| {
            let folder = parent(path).strip_prefix(&self.start).unwrap_or_default().trim_start_matches('/');
            let shared = folder.rsplit('/').zip(package.rsplit('/')).take_while(|(a, b)| a == b).count();
            (shared, std::cmp::Reverse(path.matches('/').count()))
        };
        files.iter().max_by_key(fit)
    }
}

fn joined(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") }
}

fn ends_with(path: &str, end: &str) -> bool {
    path.strip_suffix(end).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

/// `a/b/C.java` for `C.java` in `at a.b.C.method(C.java:3)`.
fn java_frame(word: &str, line: &str) -> Option<String> {
    let (method, _) = line.trim_start().strip_prefix("at ")?.split_once(&format!("({word}:"))?;
    let package = file_name(method).rsplitn(3, '.').nth(2).filter(|_| !method.contains(' '))?;
    // Kotlin's folders needn't follow its packages.
    word.ends_with(".java").then(|| joined(&package.replace('.', "/"), word))
}
