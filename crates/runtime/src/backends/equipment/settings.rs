//! The project's settings for the agent programs, and the part of them that needs the user's trust.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gatecrew_agents::{Backend, Loads, Server, Source};
use gatecrew_plan::Document;
use gatecrew_project::within_project;
use serde_json::{Value, json};

use super::files::{AgentFiles, globs};

/// gatecrew's own roles, and VS Code's servers. No program loads them, but a role may name what they define.
const OTHERS: [&str; 2] = [".gatecrew/agents/**/*.md", ".vscode/mcp.json"];

/// One file, as one program reads it.
pub(crate) struct Settings {
    pub path: PathBuf,
    /// Empty if no program loads it.
    pub program: &'static str,
    pub values: Value,
    pub harmless: Value,
    /// Null if it runs nothing.
    pub guarded: Value,
    pub is_trusted: bool,
}

impl Settings {
    /// `None` for a skill or an agent that only instructs.
    pub fn parse(path: &Path, bytes: &[u8], program: &'static str, loads: &Loads) -> Option<Self> {
        let (name, text) = (path.to_string_lossy(), String::from_utf8_lossy(bytes));
        let is_prose = name.ends_with(".md");
        // There may be thousands. An escape could spell a key too.
        let header =
            text.trim_start_matches('\u{feff}').trim_start().split("\n---").next().unwrap_or_default();
        if is_prose && !["hooks", "mcp", "\\u", "\\x"].iter().any(|mark| header.contains(mark)) {
            return None;
        }
        let has_values = is_prose || [".json", ".jsonc", ".toml"].iter().any(|end| name.ends_with(end));
        let (values, (harmless, guarded)) = match Document::parse(&name, bytes).ok().filter(|_| has_values) {
            Some(document) => (document.values.clone(), loads.split(&name, &document.values)),
            // Code, or what the program may read otherwise than we do.
            None => (Value::Null, (Value::Null, json!({"file with the hash": hash(&text)}))),
        };
        (!is_prose || !guarded.is_null()).then(|| Self {
            path: path.to_owned(),
            program,
            values,
            harmless,
            is_trusted: guarded.is_null(),
            guarded,
        })
    }

    /// What the user accepts, in a form that depends on the values alone.
    pub fn shown(&self) -> String {
        let mut guarded = self.guarded.clone();
        guarded.sort_all_objects();
        format!("{}\n{guarded:#}", self.path.display())
    }

    pub fn usable(&self) -> &Value {
        if self.is_trusted { &self.values } else { &self.harmless }
    }

    /// Whether it is a skill, a command or an agent, whose servers and hooks are its own.
    pub fn is_prose(&self) -> bool {
        self.path.extension().is_some_and(|end| end == "md") || self.path.iter().any(|part| part == "agents")
    }

    /// The files that it has read as prompts, by their paths from its folder.
    fn prompts(&self) -> Vec<String> {
        let text = self.guarded.to_string();
        let included = text.split("{file:").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        let pairs = self.guarded.as_object().into_iter().flatten();
        let named = pairs.filter(|(key, _)| key.ends_with("_file")).filter_map(|(_, file)| file.as_str());
        included.chain(named).map(str::to_owned).collect()
    }
}

/// For each hook and server among a file's values, the words of its command.
pub(super) fn commands(values: &Value) -> Vec<Vec<String>> {
    let servers = Server::all_in(values, "", Source::Project);
    let mut commands: Vec<Vec<String>> =
        servers.iter().map(|server| server.command().into_iter().map(str::to_owned).collect()).collect();
    let mut open = vec![&values["hooks"]];
    while let Some(value) = open.pop() {
        let line = value["command"].as_str().or(value["bash"].as_str());
        let args = value["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let words = line.map(|line| line.split([' ', ';', '&', '|', '<', '(', ')']).chain(args));
        commands.extend(words.map(|words| words.map(|word| word.replace(['"', '\''], "")).collect()));
        open.extend(value.as_object().into_iter().flat_map(|pairs| pairs.values()));
        open.extend(value.as_array().into_iter().flatten());
    }
    commands
}

/// The same for a file's blob and for its copy with other line ends.
fn hash(text: &str) -> String {
    blake3::hash(gatecrew_report::normalized(text).as_bytes()).to_hex()[..32].to_owned()
}

impl AgentFiles {
    pub(super) fn settings(&self) -> Vec<Settings> {
        let programs = Backend::known()
            .map(|backend| (backend.program_name(), backend.loads().settings, backend.loads()));
        let mut all = Vec::new();
        for (program, patterns, loads) in programs.chain([("", &OTHERS[..], &Loads::NOTHING)]) {
            for path in self.matching(&globs(patterns)) {
                let settings =
                    self.read(path).and_then(|bytes| Settings::parse(path, &bytes, program, loads));
                let is_users = self.ignored.contains(path);
                all.extend(settings.map(|it| Settings { is_trusted: it.is_trusted || is_users, ..it }));
            }
        }
        all
    }

    /// The files that trusted settings have read as prompts or run. Of a command, that is the first word that is a file.
    pub(super) fn used_by(&self, settings: &[Settings]) -> BTreeSet<PathBuf> {
        let file = |path: &Path| within_project(path).filter(|path| self.has(path));
        let script = |word: &String| file(&self.named_by(word)?);
        let mut used = BTreeSet::new();
        for settings in settings.iter().filter(|settings| settings.is_trusted) {
            used.extend(commands(&settings.values).iter().filter_map(|words| words.iter().find_map(script)));
            used.extend(
                settings.prompts().iter().filter_map(|name| file(&settings.path.with_file_name(name))),
            );
        }
        used
    }
}
