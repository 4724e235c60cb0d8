//! The plugins that are installed and switched on for this project, by each program's own records.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::folders::{Layout, RoleSource};
use super::{Origin, settings};
use crate::{Places, Problem, UserHome};

/// A plugin, or an extension as Gemini CLI calls it.
#[derive(Clone, Debug, PartialEq)]
pub struct Plugin {
    pub name: String,
    pub root: PathBuf,
    /// The backend that has it installed.
    pub program: &'static str,
    pub manifest: Value,
    /// Whether it is installed or switched on for this project alone.
    pub is_projects: bool,
}

struct Records<'a> {
    places: &'a Places,
    problems: &'a mut Vec<Problem>,
}

impl Places {
    pub fn plugins(&self) -> Vec<Plugin> {
        self.home.as_ref().map(|home| installed(home, self, &mut Vec::new())).unwrap_or_default()
    }
}

pub(super) fn installed(home: &UserHome, places: &Places, problems: &mut Vec<Problem>) -> Vec<Plugin> {
    let mut records = Records { places, problems };
    let mut plugins = records.claude(&home.claude);
    plugins.extend(records.copilot(&home.copilot));
    plugins.extend(records.gemini(&home.gemini.join("extensions")));
    plugins
}

impl Plugin {
    /// Its agents are where its manifest says, or else in `agents`.
    pub(super) fn agents(&self) -> RoleSource {
        let layout = if self.program == "gemini" { Layout::Gemini } else { Layout::Markdown };
        let mut source = RoleSource::under(Origin::Plugin(self.name.clone()), layout, &self.root);
        let named = super::values::list(&self.manifest["agents"]);
        if !named.is_empty() {
            source.folders = named.iter().map(|path| self.root.join(path).components().collect()).collect();
        }
        RoleSource { plugin: Some(self.root.clone()), ..source }
    }
}

impl Records<'_> {
    fn read(&mut self, path: &Path) -> Value {
        settings::json(path, self.places).map_err(|problem| self.problems.push(problem)).unwrap_or_default()
    }

    fn claude(&mut self, home: &Path) -> Vec<Plugin> {
        let installed = self.read(&home.join("plugins/installed_plugins.json"));
        let Some(plugins) = installed["plugins"].as_object() else { return Vec::new() };
        let project = self.places.project.clone();
        let settings = [
            project.join(".claude/settings.local.json"),
            project.join(".claude/settings.json"),
            home.join("settings.json"),
        ]
        .map(|path| self.read(&path));
        let mut found = Vec::new();
        for (id, installs) in plugins {
            let enabled = settings.iter().find_map(|settings| settings["enabledPlugins"][id].as_bool());
            // The first version of the record has one install for each plugin, and no list.
            let installs = installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice);
            let is_here = |install: &&Value| {
                install["projectPath"]
                    .as_str()
                    .is_some_and(|path| Path::new(path).canonicalize().ok() == project.canonicalize().ok())
            };
            let install = installs
                .iter()
                .find(is_here)
                .or(installs.iter().find(|install| install["projectPath"].is_null()));
            if let Some(root) = install.and_then(|install| install["installPath"].as_str())
                && enabled != Some(false)
            {
                let plugin = self.plugin("claude", id.split('@').next().unwrap_or(id), Path::new(root));
                let is_projects = install.as_ref().is_some_and(is_here)
                    || enabled.is_some() && settings[2]["enabledPlugins"][id] != true;
                found.push(Plugin { is_projects, ..plugin });
            }
        }
        found
    }

    fn copilot(&mut self, home: &Path) -> Vec<Plugin> {
        let mut found = Vec::new();
        for (market, folder) in subfolders(&home.join("installed-plugins")) {
            let settings = self.read(&home.join("settings.json"));
            for (name, root) in subfolders(&folder) {
                if settings["enabledPlugins"][format!("{name}@{market}")] != false {
                    found.push(self.plugin("copilot", &name, &root));
                }
            }
        }
        found
    }

    fn gemini(&mut self, extensions: &Path) -> Vec<Plugin> {
        let enablement = self.read(&extensions.join("extension-enablement.json"));
        let project = format!("{}/", self.places.project.display());
        let is_enabled = |name: &str| {
            let rules =
                enablement[name]["overrides"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let applies = |rule: &&str| match rule.trim_start_matches('!').strip_suffix('*') {
                Some(parent) => project.starts_with(parent),
                None => Path::new(&project) == Path::new(rule.trim_start_matches('!')),
            };
            rules.rev().find(applies).is_none_or(|rule| !rule.starts_with('!'))
        };
        let enabled = subfolders(extensions).into_iter().filter(|(name, _)| is_enabled(name));
        enabled.map(|(name, root)| self.plugin("gemini", &name, &root)).collect()
    }

    fn plugin(&mut self, program: &'static str, name: &str, root: &Path) -> Plugin {
        let manifests: &[&str] = match program {
            "gemini" => &["gemini-extension.json"],
            _ => &[".claude-plugin/plugin.json", "plugin.json", ".github/plugin/plugin.json"],
        };
        let manifest = manifests.iter().map(|file| self.read(&root.join(file))).find(Value::is_object);
        let (name, root) = (name.to_owned(), root.to_owned());
        Plugin { name, root, program, manifest: manifest.unwrap_or_default(), is_projects: false }
    }
}

/// By name.
fn subfolders(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| entry.path().is_dir());
    let mut folders: Vec<_> =
        entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path())).collect();
    folders.sort();
    folders
}
