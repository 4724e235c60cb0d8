//! The files that agent instructions lead to, by a symbolic link or by an `@path` import.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

/// As many as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// Paths that an agent reads as instructions, whatever their names. They need not exist.
#[derive(Debug, Default)]
pub struct Imported {
    files: BTreeSet<PathBuf>,
    /// A link may lead to a folder, and then all in it counts.
    linked: BTreeSet<PathBuf>,
}

impl Imported {
    /// Follows `instructions` as far as they lead. `files` are all of the project's, each with whether it is a link,
    /// and `read` gives a file's text or a link's target.
    pub fn find<E>(
        files: &BTreeMap<PathBuf, bool>,
        instructions: impl Fn(&Path) -> bool,
        read: impl Fn(&Path) -> Result<String, E>,
    ) -> Result<Self, E> {
        let mut found = Self::default();
        let mut unread: Vec<&PathBuf> = files.keys().filter(|path| instructions(path)).collect();
        let mut seen: BTreeSet<&PathBuf> = unread.iter().copied().collect();
        while let Some(file) = unread.pop() {
            let (text, is_link, folder) = (read(file)?, files[file], file.parent().unwrap_or(file));
            // An agent that is given the text in its prompt looks for an import from the top.
            let targets: Vec<PathBuf> = match is_link {
                true => vec![folder.join(&text)],
                false => imports(&text).flat_map(|path| [folder.join(&path), path.into()]).collect(),
            };
            for target in targets {
                let Some(target) = found.reach(&target, files, &read)? else { continue };
                let under = files.range(target.clone()..).map(|(path, _)| path);
                let reached =
                    under.take_while(|path| **path == target || is_link && path.starts_with(&target));
                unread.extend(reached.filter(|path| seen.insert(*path)));
                if is_link { &mut found.linked } else { &mut found.files }.insert(target);
            }
        }
        Ok(found)
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.files.contains(path) || path.ancestors().any(|place| self.linked.contains(place))
    }

    /// Where `path` lies in the project, past any linked folders on its way, which count too.
    fn reach<E>(
        &mut self,
        path: &Path,
        files: &BTreeMap<PathBuf, bool>,
        read: impl Fn(&Path) -> Result<String, E>,
    ) -> Result<Option<PathBuf>, E> {
        let mut next = within_project(path);
        for _ in 0..MOST_LINKS {
            let Some(path) = next else { break };
            let Some(link) = path.ancestors().skip(1).find(|folder| files.get(*folder) == Some(&true)) else {
                return Ok(Some(path));
            };
            self.files.insert(link.to_owned());
            let rest = path.strip_prefix(link).unwrap_or(&path);
            next = within_project(&link.parent().unwrap_or(link).join(read(link)?).join(rest));
        }
        Ok(None)
    }
}

/// Each `@path` that starts a word outside code blocks, without the punctuation after it. A backslash puts a space in one.
pub fn imports(text: &str) -> impl Iterator<Item = String> {
    let mut is_fenced = false;
    let prose = text.trim_start_matches('\u{feff}').lines().filter(move |line| {
        is_fenced ^= line.trim_start().starts_with("```") && line.matches("```").count() == 1;
        !is_fenced
    });
    let words = prose.flat_map(|line| {
        let mut last = ' ';
        line.split(move |c: char| std::mem::replace(&mut last, c) != '\\' && c.is_whitespace())
    });
    words.filter_map(|word| {
        let path = word.trim_start_matches(['(', '*', '_']).strip_prefix('@')?.split('#').next()?;
        Some(path.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '*', '_']).replace("\\ ", " "))
    })
}

/// Without `.` and `..`. `None` for the project's top, and for anything outside it.
pub fn within_project(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir if plain.pop() => {}
            _ => return None,
        }
    }
    Some(plain).filter(|plain| !plain.as_os_str().is_empty())
}
