//! The project's instructions that a program doesn't load by itself, as text for its prompt.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use gatecrew_agents::Loads;
use gatecrew_plan::Document;
use gatecrew_project::imports;
use globset::GlobSet;
use serde_json::Value;

use super::files::{globs, read_file};
use super::settings::Settings;
use super::{Belongings, IsHidden};

/// In the order in which one folder's files are given.
const FILES: [&str; 8] = [
    "**/AGENTS.md",
    "**/AGENTS.override.md",
    "**/CLAUDE.md",
    "**/GEMINI.md",
    "**/.github/copilot-instructions.md",
    "**/.claude/rules/**/*.md",
    ".github/instructions/**/*.instructions.md",
    "**/CLAUDE.local.md",
];

/// A larger file is named, for the agent to read.
const LARGEST: usize = 64 << 10;
/// So are the files past this many bytes of those that always hold, and of those for a part of the project.
const ROOM: [usize; 2] = [256 << 10, 24 << 10];
const DEEPEST_IMPORT: usize = 5;

/// The globs of the further files that a program's settings name as instructions.
pub(super) fn named_by<'a>(settings: &'a [Settings], users: impl Iterator<Item = &'a Value>) -> Vec<String> {
    let list = |value: &Value| -> Vec<String> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().filter_map(|item| Some(item.as_str()?.trim_start_matches("./").to_owned())).collect()
    };
    let projects = || settings.iter().filter(|file| !file.is_prose()).map(|file| &file.values);
    let names = projects()
        .chain(users)
        .flat_map(|file| [&file["context"]["fileName"], &file["project_doc_fallback_filenames"]]);
    let anywhere = names.flat_map(list).map(|name| format!("**/{name}"));
    let placed = projects().flat_map(|file| list(&file["instructions"]));
    // A judge is shown the base's copy of each, so a pattern that takes in code would hide the work from it.
    let is_prose =
        |pattern: &String| [".md", ".mdc", ".txt", "rules"].iter().any(|end| pattern.ends_with(end));
    anywhere.chain(placed).filter(is_prose).collect()
}

struct Instruction {
    path: PathBuf,
    /// The part of the project that it is for, unless it always holds.
    scope: Option<String>,
    /// Whether the program reads it by itself.
    is_own: bool,
}

/// Gathers each text once. Projects often keep one under several names.
pub(super) struct Gathered<'a> {
    belongings: &'a Belongings,
    is_hidden: IsHidden<'a>,
    seen: HashSet<String>,
    room: [usize; 2],
    pub sections: Vec<String>,
}

impl<'a> Gathered<'a> {
    pub fn new(belongings: &'a Belongings, is_hidden: IsHidden<'a>) -> Self {
        Self { belongings, is_hidden, seen: HashSet::new(), room: ROOM, sections: Vec::new() }
    }

    /// `None` if the call may not see it, or it is not text.
    fn document(&self, path: &Path) -> Option<Document> {
        let files = &self.belongings.files;
        let bytes = match path.strip_prefix("~") {
            Ok(below) => read_file(&self.belongings.places.home.as_ref()?.join(below)),
            Err(_) => {
                files.resolve(path).filter(|real| !(self.is_hidden)(real)).and_then(|_| files.read(path))
            }
        };
        let bytes = bytes.filter(|_| !(self.is_hidden)(path))?;
        // Whatever its format, it is given as it is.
        Document::parse("", String::from_utf8_lossy(&bytes).as_bytes()).ok()
    }

    /// The files that `text`, which stands in `path`, imports.
    fn imported(&self, path: &Path, text: &str) -> Vec<PathBuf> {
        let files = &self.belongings.files;
        let file = |import: &str| {
            // Only the user's own files may lead to their home.
            if import.starts_with("~/") {
                return (files.ignored.contains(path) && import.ends_with(".md")).then(|| import.into());
            }
            let real = files.resolve(path).unwrap_or_default();
            let places = [real.with_file_name(import), path.with_file_name(import), import.into()];
            places
                .iter()
                .find(|place| files.has(place))
                .and_then(|place| gatecrew_project::within_project(place))
        };
        imports(text).filter_map(|import| file(&import)).collect()
    }

    /// Adds what `text` imports.
    pub fn add_imports(&mut self, path: &Path, text: &str) {
        for path in self.imported(path, text) {
            self.add(&Instruction { path, scope: None, is_own: false }, false, 1);
        }
    }

    fn add(&mut self, file: &Instruction, imports_are_own: bool, depth: usize) {
        let name = file.path.display();
        let scope = file.scope.as_ref().map(|scope| format!(", for {scope}")).unwrap_or_default();
        let title = format!("# The project's {name}{scope}");
        let named = format!("{title}\n\nRead {name} and follow it.");
        let Some(Document { body, .. }) = self.document(&file.path) else {
            // A link that leads out of the project, or a huge file.
            let real = self.belongings.files.resolve(&file.path);
            let is_unread =
                !(self.is_hidden)(&file.path) && !real.is_some_and(|real| (self.is_hidden)(&real));
            return self.sections.extend((depth == 0 && !file.is_own && is_unread).then_some(named));
        };
        // Texts that import by a relative path differ with their folder.
        let imported = self.imported(&file.path, &body);
        let scoped = format!("{scope}{imported:?}{body}");
        if self.seen.contains(&format!("{imported:?}{body}")) || !self.seen.insert(scoped) {
            return;
        }
        let only_points = |line: &str| {
            let line = line.trim();
            let leads_on = |target| self.belongings.files.has(&file.path.with_file_name("").join(target));
            line.is_empty() || line.strip_prefix('@').is_some_and(leads_on)
        };
        if !file.is_own && !body.lines().all(only_points) {
            let room = &mut self.room[usize::from(file.scope.is_some())];
            let fits = body.len() <= LARGEST.min(*room);
            *room -= if fits { body.len() } else { 0 };
            self.sections.push(if fits { format!("{title}\n\n{body}") } else { named });
        }
        for path in imported.into_iter().filter(|_| depth < DEEPEST_IMPORT) {
            let import = Instruction { path, scope: file.scope.clone(), is_own: imports_are_own };
            self.add(&import, imports_are_own, depth + 1);
        }
    }

    fn instruction(&self, path: &Path, own: &GlobSet, started_in: &Path) -> Instruction {
        let is_plain = |part: &&std::ffi::OsStr| !part.as_encoded_bytes().starts_with(b".");
        let folder: PathBuf = path.parent().into_iter().flatten().take_while(is_plain).collect();
        // A file that the settings name by its path holds everywhere.
        let is_placed = self.belongings.by_folder.is_match(path);
        let folder = if is_placed { folder } else { PathBuf::new() };
        let document = self.document(path).unwrap_or_default();
        let mut patterns = [document.list("paths"), document.list("applyTo")].concat();
        if patterns.iter().any(|pattern| matches!(pattern.as_str(), "*" | "**" | "**/*")) {
            patterns.clear();
        }
        let is_on_the_way = started_in.starts_with(&folder);
        let parts = [
            (!patterns.is_empty()).then(|| format!("files that match {}", patterns.join(", "))),
            (!is_on_the_way).then(|| format!("work in {}", folder.display())),
        ];
        let scope =
            Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", in ")).filter(|it| !it.is_empty());
        // A program starts at the top, and would come to the folder that the user was in only later.
        let is_own = own.is_match(path) && (scope.is_some() || folder.as_os_str().is_empty());
        Instruction { path: path.to_owned(), scope, is_own }
    }
}

pub(super) fn by_folder(named: &[String]) -> GlobSet {
    globs(FILES.into_iter().chain(named.iter().map(String::as_str).filter(|glob| glob.starts_with("**/"))))
}

impl Belongings {
    /// Each distinct instruction file under its name, with what it imports.
    pub fn instructions(&self, loads: &Loads, started_in: &Path, is_hidden: IsHidden) -> String {
        let (usual, own, followed) = (globs(FILES), globs(loads.instructions), globs(loads.imports));
        let mut gathered = Gathered::new(self, is_hidden);
        let is_overridden = |path: &Path| {
            path.ends_with("AGENTS.md")
                && !own.is_match(path)
                && gathered
                    .document(&path.with_extension("override.md"))
                    .is_some_and(|it| !it.body.is_empty())
        };
        let paths = self.files.matching(&usual).chain(self.named.iter().filter(|path| !usual.is_match(path)));
        let paths = paths.filter(|path| !is_hidden(path) && !is_overridden(path));
        let mut files: Vec<_> = paths.map(|path| gathered.instruction(path, &own, started_in)).collect();
        files.sort_by_cached_key(|file| {
            let depth =
                file.path.iter().take_while(|part| !part.as_encoded_bytes().starts_with(b".")).count();
            let kind = usual.matches(&file.path).first().copied().unwrap_or(FILES.len());
            (file.scope.is_some(), !file.is_own, depth.max(1), kind)
        });
        for file in &files {
            gathered.add(file, file.is_own && followed.is_match(&file.path), 0);
        }
        gathered.sections.join("\n\n")
    }
}
