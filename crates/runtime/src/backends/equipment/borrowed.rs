//! What hooks, MCP servers and the user's links need from the checkout, which is otherwise closed to agents.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use gatecrew_agents::Server;
use gatecrew_project::within_project;
use walkdir::WalkDir;

use super::Belongings;
use super::files::AgentFiles;

/// The folders of installed packages. They hold nobody's secrets, and are too large to copy.
const PACKAGES: [&str; 3] = ["node_modules", ".venv", "venv"];
/// Any other file that a command names may be its keys.
const SCRIPTS: [&str; 10] = ["bash", "cjs", "js", "mjs", "php", "pl", "py", "rb", "sh", "ts"];
/// The parts of a program's own folder in which a link may stand for a file or a folder.
const LINKED: [&str; 10] = [
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    "agents",
    "commands",
    "hooks",
    "output-styles",
    "prompts",
    "rules",
    "skills",
];

fn packages_of(path: &Path) -> Option<&Path> {
    path.ancestors().filter(|folder| PACKAGES.iter().any(|name| folder.ends_with(name))).last()
}

impl AgentFiles {
    /// The path in the project that a word of a command would name.
    pub(super) fn named_by(&self, word: &str) -> Option<PathBuf> {
        let path = Path::new(if word.starts_with('$') { word.split_once('/')?.1 } else { word });
        within_project(path.strip_prefix(self.checkout()).unwrap_or(path))
    }

    /// Takes in the scripts among these words that git ignores.
    pub(super) fn add_scripts(&mut self, words: impl IntoIterator<Item = String>) {
        for word in words {
            let Some(path) = self.named_by(&word).filter(|path| packages_of(path).is_none()) else {
                continue;
            };
            let is_script = SCRIPTS.iter().any(|end| path.extension().is_some_and(|own| own == *end))
                || path.extension().is_none()
                    && self
                        .checkout()
                        .join(&path)
                        .metadata()
                        .is_ok_and(|it| it.permissions().mode() & 0o100 != 0);
            if is_script && self.add_ignored(&path) {
                self.add_neighbours(&path);
            }
        }
    }
}

impl Belongings {
    /// The places in the checkout that a call in `workspace` has to read.
    pub fn borrowed(&self, servers: &[Server], workspace: &Path) -> Vec<PathBuf> {
        let checkout = self.files.checkout();
        let named = servers.iter().flat_map(Server::command).filter_map(|word| self.files.named_by(word));
        let missing = named.filter(|path| checkout.join(path).exists() && !workspace.join(path).exists());
        let packages = missing.filter_map(|path| Some(checkout.join(packages_of(&path)?)));
        // A link in the commit could lead to any of the user's files.
        let packages = packages.filter(|folder| folder.canonicalize().is_ok_and(|real| real == *folder));

        let places =
            self.places.users_folders().into_iter().flat_map(|folder| LINKED.map(|it| folder.join(it)));
        let entries = places.flat_map(|place| WalkDir::new(place).max_depth(2)).flatten();
        let targets =
            entries.filter(|it| it.path_is_symlink()).filter_map(|it| it.path().canonicalize().ok());
        packages.chain(targets.filter(|real| real.starts_with(checkout) && real != checkout)).collect()
    }
}
