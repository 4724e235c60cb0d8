//! What an agent has at home besides its prompt: settings, hooks, skills, sub-agents and MCP servers.
//!
//! No program is told to trust the workspace, which agents write. It is handed the project's settings as the caller
//! has vetted them.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use gatecrew_process::Job;
use serde_json::{Map, Value};

use crate::tools::Ability;
use crate::{Backend, Env, Request, Server, Source};

#[derive(Clone, Debug)]
pub struct Equipment {
    /// The user's checkout, under whose path the programs keep what the user has chosen for this project.
    pub checkout: PathBuf,
    /// The places in the checkout that are open to the call.
    pub borrowed: Vec<PathBuf>,
    /// For a judge, a copy of the run's base for hooks and servers to run in.
    pub base: Option<PathBuf>,
    /// As [`Backend::users_settings`] gives them.
    pub users: Vec<Value>,
    /// The project's settings for this program, by path, without anything that the user has not accepted.
    pub settings: BTreeMap<String, Value>,
    /// The project's files that are [`Loads::handed`], apart from those that the user has not accepted.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// The workspace's files that would run something, and are not as the user accepted them.
    pub unvetted: Vec<PathBuf>,
    pub servers: Vec<Server>,
    /// The names of the servers that the program knows of, and that the call may not use.
    pub closed_servers: Vec<String>,
    /// Whether the call may also use servers that are in no file, such as an account's.
    pub has_unlisted_servers: bool,
    /// The only sub-agents that the role's `agents` key allows.
    pub sub_agents: Option<Vec<String>>,
    /// The role's own, in Claude Code's format.
    pub hooks: Value,
    /// The folders of the plugins that are installed for the checkout alone.
    pub plugins: Vec<PathBuf>,
}

/// Nothing of the project's, in a workspace that is unvetted as a whole.
impl Default for Equipment {
    fn default() -> Self {
        Self {
            checkout: PathBuf::new(),
            borrowed: Vec::new(),
            base: None,
            users: Vec::new(),
            settings: BTreeMap::new(),
            files: BTreeMap::new(),
            unvetted: vec![PathBuf::new()],
            servers: Vec::new(),
            closed_servers: Vec::new(),
            has_unlisted_servers: false,
            sub_agents: None,
            hooks: Value::Null,
            plugins: Vec::new(),
        }
    }
}

/// How one program is given its equipment.
pub(crate) trait Equip: Sync {
    fn loads(&self, over_acp: bool) -> &'static Loads;

    /// The values of the user's files, of which a later one wins. `folder` is the program's own.
    fn users_settings(&self, folder: &Path, env: &Env, checkout: &Path) -> Vec<Value>;

    /// The server's tools that these settings allow without asking. `*` is all of them.
    fn uses_unasked(&self, server: &Server, settings: &[&Value]) -> Vec<String>;

    /// The servers that are in no file, and are known only by the rules that name them.
    fn connectors(&self, _rules: &[&str], _settings: &[&Value]) -> Vec<Server> {
        Vec::new()
    }

    /// A sentence about what this call can't be given.
    fn withheld(&self, _request: &Request) -> Option<String> {
        None
    }

    /// Writes the files and sets the variables, which also hold over ACP. `users` is the user's folder.
    fn furnish(
        &self,
        request: &Request,
        users: &Path,
        stand_in: Option<&Path>,
        job: &mut Job,
    ) -> io::Result<()>;
}

/// What a program loads from a project. Paths are globs from the project's top.
#[derive(Debug)]
pub struct Loads {
    /// The instruction files that it reads from the workspace by itself.
    pub instructions: &'static [&'static str],
    /// Those whose `@path` imports it follows.
    pub imports: &'static [&'static str],
    /// The skills that it finds by itself.
    pub skills: &'static [&'static str],
    /// The files that can have it run something.
    pub settings: &'static [&'static str],
    /// The files that it reads only in a trusted folder, and so is given copies of.
    pub handed: &'static [&'static str],
    /// The keys of its settings that run nothing, with dots between the levels.
    pub(crate) harmless: &'static [&'static str],
    /// What a role can't have on it.
    pub(crate) lacks: &'static [Ability],
    /// Whether a role can be held to some sub-agents.
    pub(crate) picks_sub_agents: bool,
    /// Whether it is left to tell which tools of its own servers need a yes, and to refuse those.
    pub(crate) refuses_itself: bool,
}

impl Backend {
    /// The known program behind it, or the empty string.
    pub fn program_name(&self) -> &'static str {
        self.program.map_or("", |program| program.name())
    }

    pub fn loads(&self) -> &'static Loads {
        self.program.map_or(&Loads::NOTHING, |program| program.equip().loads(self.speaks_acp))
    }

    /// The values of the user's own files for its program, of which a later one wins.
    pub fn users_settings(&self, env: &Env, checkout: &Path) -> Vec<Value> {
        let found = self.program.zip(self.state(env));
        found
            .map(|(program, state)| program.equip().users_settings(&state.folder, env, checkout))
            .unwrap_or_default()
    }

    /// A command backend doesn't.
    pub fn takes_servers(&self) -> bool {
        self.program.is_some() || self.speaks_acp
    }
}

/// The keys of a skill's or an agent's front matter that run something.
const RUNNING: [&str; 4] = ["hooks", "mcpServers", "mcp_servers", "mcp-servers"];

impl Loads {
    pub const NOTHING: Self = Self {
        instructions: &[],
        imports: &[],
        skills: &[],
        settings: &[],
        handed: &[],
        harmless: &[],
        lacks: &[],
        picks_sub_agents: false,
        refuses_itself: false,
    };

    /// Parts a file's values into those that are harmless and those that need the user's trust.
    pub fn split(&self, path: &str, values: &Value) -> (Value, Value) {
        if !path.ends_with(".md") {
            return split(values, "", self.harmless);
        }
        let pairs = values.as_object().cloned().unwrap_or_default().into_iter();
        let (guarded, harmless): (Map<_, _>, Map<_, _>) =
            pairs.filter(|(_, value)| !is_empty(value)).partition(|(key, _)| RUNNING.contains(&key.as_str()));
        (harmless.into(), if guarded.is_empty() { Value::Null } else { guarded.into() })
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null()
        || value.as_object().is_some_and(Map::is_empty)
        || value.as_array().is_some_and(Vec::is_empty)
}

/// A side with nothing on it is null.
fn split(value: &Value, key: &str, harmless: &[&str]) -> (Value, Value) {
    let or_null = |value: Value| if is_empty(&value) { Value::Null } else { value };
    match value {
        // A rule that allows an MCP tool spends the user's accounts.
        Value::Array(rules) if harmless.contains(&key) && key.contains(".allow") => {
            let is_mcp = |rule: &Value| rule.as_str().is_some_and(|rule| rule.trim().starts_with("mcp_"));
            let (guarded, rest): (Vec<_>, Vec<_>) = rules.iter().cloned().partition(is_mcp);
            (or_null(rest.into()), or_null(guarded.into()))
        }
        _ if harmless.contains(&key) => (value.clone(), Value::Null),
        Value::Object(pairs) => {
            let mut sides = [Map::new(), Map::new()];
            for (name, inner) in pairs {
                let (one, other) = split(inner, format!("{key}.{name}").trim_start_matches('.'), harmless);
                for (side, part) in sides.iter_mut().zip([one, other]).filter(|(_, part)| !part.is_null()) {
                    side.insert(name.clone(), part);
                }
            }
            sides.map(|side| or_null(side.into())).into()
        }
        _ => (Value::Null, or_null(value.clone())),
    }
}

/// Lays `over` on `settings` as the programs lay a project's on the user's: tables and lists of hooks or rules add up.
pub(crate) fn merge(settings: &mut Value, over: &Value) {
    match (settings, over) {
        (_, Value::Null) => {}
        (Value::Object(pairs), Value::Object(over)) => {
            for (key, value) in over.iter().filter(|(_, value)| !value.is_null()) {
                merge(pairs.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(items), Value::Array(over)) => {
            let new: Vec<_> = over.iter().filter(|item| !items.contains(item)).cloned().collect();
            items.extend(new);
        }
        (settings, over) => *settings = over.clone(),
    }
}

impl Equipment {
    /// The values of one of the project's files, or null.
    pub(crate) fn file(&self, path: &str) -> &Value {
        self.settings.get(path).unwrap_or(&Value::Null)
    }

    /// Whether the workspace has nothing unvetted at or below `path`.
    pub(crate) fn is_vetted(&self, path: &str) -> bool {
        !self.unvetted.iter().any(|file| file.starts_with(path) || Path::new(path).starts_with(file))
    }

    /// Whether the project or the role has hooks, or servers that are started.
    pub fn starts_projects_code(&self) -> bool {
        let is_projects = |server: &Server| server.source < Source::User && !server.command().is_empty();
        !is_empty(&self.hooks)
            || self.settings.values().any(|file| !is_empty(&file["hooks"]))
            || self.servers.iter().any(is_projects)
    }

    /// Whether the user has hooks, or servers that start a file of `workspace`.
    pub fn may_start_code_in(&self, workspace: &Path) -> bool {
        let is_there = |word: &str| {
            let path = Path::new(word).strip_prefix(&self.checkout).unwrap_or(word.as_ref());
            word.contains("_PROJECT_DIR") || path.is_relative() && workspace.join(path).is_file()
        };
        self.users.iter().any(|file| !is_empty(&file["hooks"]))
            || self.servers.iter().flat_map(Server::command).any(is_there)
    }

    /// The user's settings, and then the project's.
    pub(crate) fn all_settings(&self) -> Vec<&Value> {
        self.users.iter().chain(self.settings.values()).collect()
    }

    /// The handed files below `folder`, by their paths from it.
    pub(crate) fn files_in(&self, folder: &str) -> impl Iterator<Item = (&Path, &[u8])> {
        self.files.iter().filter_map(move |(path, bytes)| Some((path.strip_prefix(folder).ok()?, &bytes[..])))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const LOADS: Loads = Loads { harmless: &["model", "permissions.allow"], ..Loads::NOTHING };

    #[test]
    fn only_listed_keys_are_harmless() {
        let file = json!({
            "model": "x", "hooks": {}, "env": {"A": "1"}, "modelHelper": "sh",
            "permissions": {"allow": ["Bash(ls)", "mcp__zoo"], "defaultMode": "plan"},
        });
        let (mut harmless, guarded) = LOADS.split("settings.json", &file);
        assert_eq!(harmless, json!({"model": "x", "permissions": {"allow": ["Bash(ls)"]}}));
        let rest = json!({"allow": ["mcp__zoo"], "defaultMode": "plan"});
        assert_eq!(guarded, json!({"env": {"A": "1"}, "modelHelper": "sh", "permissions": rest}));
        merge(&mut harmless, &guarded);
        assert_eq!(harmless["permissions"], file["permissions"]);
    }

    #[test]
    fn a_skill_needs_trust_only_for_its_hooks() {
        assert_eq!(LOADS.split("SKILL.md", &json!({"name": "x", "hooks": {}})).1, Value::Null);
        assert_eq!(LOADS.split("SKILL.md", &json!({"name": "x", "hooks": [1]})).1, json!({"hooks": [1]}));
    }
}
