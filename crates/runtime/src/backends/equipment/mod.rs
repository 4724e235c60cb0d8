//! Gives an agent what it has when the user starts it in their checkout, and names what it can't have.
//!
//! All of the project's part is read from the run's base, or from files that the user keeps out of git.

mod borrowed;
mod files;
mod instructions;
mod notes;
mod role;
mod settings;
mod skills;
mod workspace;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gatecrew_agents::{Backend, Server};
use gatecrew_error::Result;
use gatecrew_plan::{Places, Plugin};
use gatecrew_project::{imports, within_project};
use gatecrew_workspace::Repository;
use globset::GlobSet;
use serde_json::Value;

use self::files::{AgentFiles, globs};
use self::settings::{Settings, commands};

/// Tells whether a file is hidden from a call.
type IsHidden<'a> = &'a dyn Fn(&Path) -> bool;

/// All that the project and the user have for agents.
pub(crate) struct Belongings {
    files: AgentFiles,
    settings: Vec<Settings>,
    /// The further instruction files that the settings name.
    named: Vec<PathBuf>,
    is_named: GlobSet,
    /// The instruction files that hold for the folder that they lie in.
    by_folder: GlobSet,
    /// The ignored files that the project's instructions import, and that may be secrets.
    unshared: BTreeSet<PathBuf>,
    /// The files that trusted settings have run or read.
    used: BTreeSet<PathBuf>,
    places: Places,
    plugins: Vec<Plugin>,
    /// The MCP servers of the user and of plugins, for any program.
    servers: Vec<Server>,
    /// The user's settings for each program.
    users: BTreeMap<&'static str, Vec<Value>>,
    /// The user's whole environment.
    env: Vec<(OsString, OsString)>,
}

impl Belongings {
    /// `is_accepted` is asked about each text that [`Self::guarded`] would give.
    pub fn of(repository: &Repository, commit: &str, is_accepted: impl Fn(&str) -> bool) -> Result<Self> {
        let (whole, root): (Vec<_>, _) = (std::env::vars_os().collect(), repository.root());
        let users = Backend::known().map(|known| (known.program_name(), known.users_settings(&whole, root)));
        let users: BTreeMap<_, _> = users.collect();

        let mut files = AgentFiles::of(repository, commit)?;
        let mut settings = files.settings();
        for file in &mut settings {
            file.is_trusted = file.is_trusted || is_accepted(&file.shown());
        }
        let patterns = instructions::named_by(&settings, users.values().flatten());
        let (by_folder, is_named) = (instructions::by_folder(&patterns), globs(&patterns));
        let named =
            files.tracked.iter().filter(|it| is_named.is_match(&it.path)).map(|it| it.path.clone()).collect();

        let mut unread: Vec<_> = files.matching(&by_folder).cloned().collect();
        let mut unshared = BTreeSet::new();
        while let Some(path) = unread.pop() {
            let text = String::from_utf8_lossy(&files.read(&path).unwrap_or_default()).into_owned();
            let targets = imports(&text).filter_map(|import| within_project(&path.with_file_name(import)));
            for target in targets {
                // Only the user's own notes may ask for any file of theirs.
                if !files.ignored.contains(&path) && target.extension().is_none_or(|end| end != "md") {
                    unshared.extend(Some(target).filter(|target| files.is_left_behind(target)));
                } else if files.add_ignored(&target) {
                    unread.push(target);
                }
            }
        }
        unshared.retain(|path| !files.ignored.contains(path));
        let trusted = settings.iter().map(Settings::usable).chain(users.values().flatten());
        files.add_scripts(trusted.flat_map(commands).flatten());
        let (used, places) = (files.used_by(&settings), Places::from_env(root));
        let (plugins, env) = (places.plugins(), whole);
        let servers = role::users_servers(&users, &plugins);
        Ok(Self {
            files,
            settings,
            named,
            is_named,
            by_folder,
            unshared,
            used,
            places,
            plugins,
            servers,
            users,
            env,
        })
    }

    /// What the project's files would have the programs run, file by file, for the user to accept.
    pub fn guarded(&self) -> BTreeSet<String> {
        let is_projects = |file: &&Settings| !self.files.ignored.contains(&file.path);
        self.settings
            .iter()
            .filter(|file| !file.guarded.is_null())
            .filter(is_projects)
            .map(Settings::shown)
            .collect()
    }

    /// The user's own settings for this checkout, which git doesn't hold.
    pub fn local_settings(&self) -> Vec<Value> {
        let own = self.settings.iter().filter(|file| self.files.ignored.contains(&file.path));
        own.map(|file| file.values.clone()).collect()
    }

    /// The files that are the user's own, and that instructions may be among.
    pub fn ignored(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.ignored.iter()
    }

    /// The text of one of those.
    pub fn ignored_text(&self, path: &Path) -> Option<String> {
        let bytes = self.files.ignored.contains(path).then(|| self.files.read(path))?;
        Some(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
    }

    /// Whether a plugin of this program has hooks.
    pub fn has_plugin_hooks(&self, program: &str) -> bool {
        let mut own = self.plugins.iter().filter(|plugin| plugin.program == program);
        own.any(|plugin| !plugin.manifest["hooks"].is_null() || plugin.root.join("hooks").is_dir())
    }

    /// Whether settings name this file as instructions, or would if it were there.
    pub fn names(&self, path: &Path) -> bool {
        self.is_named.is_match(path)
    }

    /// Whether trusted settings have this file run, or read as a prompt.
    pub fn runs(&self, path: &Path) -> bool {
        self.used.contains(path)
    }
}
