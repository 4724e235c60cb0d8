//! The folders that hold agent files, in the order in which they win, and the definitions in each.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::definition::{Definition, Form, stem};
use super::keys::Key;
use super::{Origin, plugins, settings};
use crate::{Places, Problem};

/// One program's agents, of one origin.
pub(super) struct RoleSource {
    pub origin: Origin,
    pub layout: Layout,
    pub folders: Vec<PathBuf>,
    /// The folder of the plugin that they come with.
    pub plugin: Option<PathBuf>,
}

pub(super) enum Layout {
    Markdown,
    /// Files that start with `_` are switched off.
    Gemini,
    /// Only `*.agent.md`, since prompts lie in the same folder.
    VsCode,
    /// With the folders that may hold its config.
    OpenCode(Vec<PathBuf>),
    /// With its config.
    Codex(PathBuf),
}

pub(super) fn sources(places: &Places, problems: &mut Vec<Problem>) -> Vec<RoleSource> {
    let project = |folder| places.project.join(folder);
    let mut sources = vec![
        RoleSource::under(Origin::Project, Layout::Markdown, &places.project_config()),
        RoleSource::under(Origin::Project, Layout::Markdown, &project(".claude")),
        RoleSource::under(Origin::Project, Layout::Markdown, &project(".github")),
        RoleSource::opencode(Origin::Project, &project(".opencode"), Some(&places.project)),
        RoleSource::under(Origin::Project, Layout::Gemini, &project(".gemini")),
        RoleSource::codex(Origin::Project, &project(".codex")),
    ];
    sources
        .extend(places.user_config.iter().map(|own| RoleSource::under(Origin::User, Layout::Markdown, own)));
    if let Some(home) = &places.home {
        sources.extend([
            RoleSource::under(Origin::User, Layout::Markdown, &home.claude),
            RoleSource::under(Origin::User, Layout::Markdown, &home.copilot),
            RoleSource {
                origin: Origin::User,
                layout: Layout::VsCode,
                folders: vec![home.vs_code.join("prompts")],
                plugin: None,
            },
        ]);
        sources.extend(home.opencode.iter().map(|folder| RoleSource::opencode(Origin::User, folder, None)));
        sources.push(RoleSource::under(Origin::User, Layout::Gemini, &home.gemini));
        sources.push(RoleSource::codex(Origin::User, &home.codex));
        sources.extend(plugins::installed(home, places, problems).iter().map(plugins::Plugin::agents));
    }
    sources
}

impl RoleSource {
    pub fn under(origin: Origin, layout: Layout, root: &Path) -> Self {
        Self { origin, layout, folders: vec![root.join("agents")], plugin: None }
    }

    fn opencode(origin: Origin, root: &Path, project: Option<&Path>) -> Self {
        let configs = [root].into_iter().chain(project).map(Path::to_owned).collect();
        Self {
            origin,
            layout: Layout::OpenCode(configs),
            folders: vec![root.join("agent"), root.join("agents")],
            plugin: None,
        }
    }

    fn codex(origin: Origin, root: &Path) -> Self {
        Self::under(origin, Layout::Codex(root.join("config.toml")), root)
    }

    /// `seen` holds the folders walked so far, so that links neither loop nor repeat a role.
    pub fn definitions(
        &self,
        places: &Places,
        seen: &mut HashSet<PathBuf>,
        problems: &mut Vec<Problem>,
    ) -> Vec<Definition> {
        let mut files = Vec::new();
        for folder in self.folders.iter().filter(|folder| folder.exists()) {
            self.walk(folder, places, seen, &mut files, problems);
        }
        let mut or_note =
            |read: Result<_, _>| read.map_err(|problem| problems.push(problem)).unwrap_or(Vec::new());
        match &self.layout {
            Layout::Codex(config) => {
                let mut declared = or_note(settings::codex(config, places));
                let paths: HashSet<_> = declared.iter().flat_map(|role| role.path.canonicalize()).collect();
                files.retain(|file| {
                    paths.is_empty() || !file.path.canonicalize().is_ok_and(|path| paths.contains(&path))
                });
                declared.append(&mut files);
                return declared;
            }
            Layout::OpenCode(roots) => {
                let configs = roots
                    .iter()
                    .flat_map(|root| ["opencode.jsonc", "opencode.json"].map(|name| root.join(name)));
                for declared in configs.flat_map(|config| or_note(settings::opencode(&config, places))) {
                    // With neither key it only adjusts one of OpenCode's own agents.
                    let is_role = [Key::Instructions, Key::Description]
                        .iter()
                        .any(|key| declared.declared.contains_key(key));
                    match files.iter_mut().find(|file| file.default_name == declared.default_name) {
                        Some(file) => {
                            file.declared =
                                declared.declared.into_iter().chain(file.declared.clone()).collect()
                        }
                        None if is_role => files.push(declared),
                        None => {}
                    }
                }
            }
            Layout::Markdown | Layout::Gemini | Layout::VsCode => {}
        }
        files
    }

    /// Adds the shallowest files first, and those of one depth by path.
    fn walk(
        &self,
        folder: &Path,
        places: &Places,
        seen: &mut HashSet<PathBuf>,
        files: &mut Vec<Definition>,
        problems: &mut Vec<Problem>,
    ) {
        let is_wanted = |entry: &DirEntry| {
            // Editors keep their lock files under hidden names.
            let is_hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
            let mut is_new = || entry.path().canonicalize().is_ok_and(|path| seen.insert(path));
            !is_hidden && (!entry.file_type().is_dir() || is_new())
        };
        let by_path = |a: &DirEntry, b: &DirEntry| a.path().as_os_str().cmp(b.path().as_os_str());
        let mut found = Vec::new();
        for entry in
            WalkDir::new(folder).follow_links(true).sort_by(by_path).into_iter().filter_entry(is_wanted)
        {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => found.push((entry.depth(), entry.into_path())),
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => match error.path().unwrap_or(folder) {
                    link if link.is_symlink() => found.push((error.depth(), link.to_owned())),
                    path => problems.push(Problem::unreadable(places.name(path), &error)),
                },
            }
        }
        found.sort_by_key(|(depth, _)| *depth);
        files.extend(found.into_iter().filter_map(|(_, path)| self.definition(folder, path)));
    }

    fn definition(&self, folder: &Path, path: PathBuf) -> Option<Definition> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let (form, is_agent) = match self.layout {
            Layout::Codex(_) => (Form::Toml, name.ends_with(".toml")),
            Layout::VsCode => (Form::Markdown, name.ends_with(".agent.md")),
            Layout::Gemini => (Form::Markdown, name.ends_with(".md") && !name.starts_with('_')),
            Layout::Markdown | Layout::OpenCode(_) => (Form::Markdown, name.ends_with(".md")),
        };
        let mut definition = (is_agent && !name.starts_with('.')).then(|| Definition::new(path, form))?;
        definition.plugin.clone_from(&self.plugin);
        if let Layout::OpenCode(_) = self.layout {
            let below = definition.path.strip_prefix(folder).ok()?;
            definition.default_name = below.with_file_name(stem(below)).display().to_string();
        }
        Some(definition)
    }
}
