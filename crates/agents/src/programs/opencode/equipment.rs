//! Gives OpenCode its servers, and the project's settings, agents and plugins.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gatecrew_process::Job;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::CONFIG_VARIABLE;
use crate::equipment::{Equip, merge};
use crate::furnishing::{mirror_with, read_settings};
use crate::programs::items;
use crate::request::variable;
use crate::servers::{Transport, in_tool_names};
use crate::state::{parse_settings, put, replace};
use crate::tools::Ability;
use crate::{Env, Loads, Request, Server};

const FILE_VARIABLE: &str = "OPENCODE_CONFIG";
const FOLDER_VARIABLE: &str = "OPENCODE_CONFIG_DIR";

pub(super) const CONFIGS: [&str; 4] =
    ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];
const CODE: &str = ".opencode/{lib,plugin,plugins,tool,tools}/**";
const PACKAGES: &str = ".opencode/package.json";

/// With the project's config off, it reads only the instructions of a subfolder in which it opens a file.
const LOADS: Loads = Loads {
    instructions: &["*/**/AGENTS.md"],
    skills: &[".{agents,claude,opencode}/skills/*/SKILL.md"],
    settings: &[CONFIGS[0], CONFIGS[1], CONFIGS[2], CONFIGS[3], CODE, PACKAGES],
    handed: &[".opencode/{agent,agents}/**/*.md", CODE, PACKAGES],
    harmless: &["$schema", "autoupdate", "compaction", "instructions", "keybinds", "theme", "tui", "watcher"],
    picks_sub_agents: true,
    ..Loads::NOTHING
};

pub(super) struct OpenCode;

impl Equip for OpenCode {
    fn loads(&self, _over_acp: bool) -> &'static Loads {
        &LOADS
    }

    fn users_settings(&self, _folder: &Path, env: &Env, _checkout: &Path) -> Vec<Value> {
        let folders = config_folder(env).into_iter().chain(variable(env, FOLDER_VARIABLE).map(PathBuf::from));
        let files =
            folders.flat_map(|folder| ["config.json", CONFIGS[0], CONFIGS[1]].map(|name| folder.join(name)));
        let given =
            variable(env, CONFIG_VARIABLE).and_then(|text| parse_settings(text.as_encoded_bytes(), "").ok());
        files
            .chain(variable(env, FILE_VARIABLE).map(PathBuf::from))
            .map(|file| read_settings(&file))
            .chain(given)
            .collect()
    }

    /// It uses every tool unless a rule says otherwise, and the last rule that matches counts.
    fn uses_unasked(&self, server: &Server, settings: &[&Value]) -> Vec<String> {
        let (name, mut tools) = (in_tool_names(&server.name), vec!["*".to_owned()]);
        for (pattern, is_allowed) in rules(settings) {
            if ["*".to_owned(), format!("{name}*"), format!("{name}_*")].contains(&pattern) {
                tools = Vec::from_iter(is_allowed.then(|| "*".to_owned()));
            } else if let Some(tool) = pattern.strip_prefix(&format!("{name}_")).filter(|_| is_allowed) {
                tools.push(tool.to_owned());
            }
        }
        tools
    }

    fn furnish(
        &self,
        request: &Request,
        _users: &Path,
        _stand_in: Option<&Path>,
        job: &mut Job,
    ) -> io::Result<()> {
        let (equipment, env) = (&request.equipment, &request.env);
        let theirs = variable(env, FILE_VARIABLE).map(Path::new);
        let mut config = theirs.map_or(json!({}), |file| anchored(&read_settings(file), file));
        for path in CONFIGS {
            let mut values = anchored(equipment.file(path), &request.cwd.join(path));
            // The prompt has the instructions, and the servers follow.
            values
                .as_object_mut()
                .into_iter()
                .for_each(|keys| keys.retain(|key, _| key != "instructions" && key != "mcp"));
            merge(&mut config, &values);
        }
        let users = equipment.users.iter().flat_map(|file| items(&file["skills"]["paths"]).to_vec());
        let own = request.cwd.join(".opencode/skills");
        let paths = Vec::from_iter(users.chain(own.is_dir().then(|| own.to_string_lossy().into())));
        merge(&mut config, &json!({"skills": {"paths": paths}}));
        for name in &equipment.closed_servers {
            put(&mut config, &["mcp", name, "enabled"], false);
        }
        for server in equipment.servers.iter().filter(|server| !server.is_found_by("opencode")) {
            put(&mut config, &["mcp", &server.name], server.spelt_for("opencode", env, spell));
        }
        let file = request.temp.join("gatecrew-opencode.json");
        replace(&file, config.to_string().as_bytes())?;
        job.env.push((FILE_VARIABLE.into(), file.into()));

        // It installs packages in each such folder, so there is one only where it is needed.
        if equipment.files.is_empty() {
            return Ok(());
        }
        let (folder, theirs) =
            (request.temp.join("gatecrew-opencode"), variable(env, FOLDER_VARIABLE).map(PathBuf::from));
        // It takes the user's instructions from this folder alone.
        let notes = config_folder(env)
            .filter(|_| theirs.is_none())
            .and_then(|own| std::fs::read(own.join("AGENTS.md")).ok());
        let files = equipment
            .files_in(".opencode")
            .chain(notes.as_deref().map(|text| (Path::new("AGENTS.md"), text)));
        mirror_with(&theirs.unwrap_or_default(), &folder, files)?;
        job.env.push((FOLDER_VARIABLE.into(), folder.into()));
        Ok(())
    }
}

pub(super) fn config_folder(env: &Env) -> Option<PathBuf> {
    let default = || Some(Path::new(variable(env, "HOME")?).join(".config"));
    Some(variable(env, "XDG_CONFIG_HOME").map(PathBuf::from).or_else(default)?.join("opencode"))
}

/// Each pattern of tools, with whether it is allowed without asking.
fn rules(settings: &[&Value]) -> Vec<(String, bool)> {
    let of = |rules: &Value| match rules {
        Value::Object(pairs) => {
            let plain = pairs.iter().filter(|(_, rule)| !rule.is_object());
            plain.map(|(pattern, rule)| (pattern.clone(), rule == "allow" || rule == true)).collect()
        }
        Value::String(rule) => vec![("*".to_owned(), rule == "allow")],
        _ => Vec::new(),
    };
    settings.iter().flat_map(|file| [&file["tools"], &file["permission"]]).flat_map(of).collect()
}

/// Adds the rules for servers' tools and for sub-agents. Every question is answered with yes, so none may arise.
pub(super) fn add_rules(request: &Request, permission: &mut Value) {
    let is_limited = permission.as_object().is_some_and(|rules| !rules.is_empty());
    let asked = rules(&request.equipment.all_settings());
    for server in &request.equipment.servers {
        let start = format!("{}_", in_tool_names(&server.name));
        let refused = asked.iter().filter(|(pattern, is_allowed)| !is_allowed && pattern.starts_with(&start));
        permission[format!("{start}*")] = json!("deny");
        refused.for_each(|(pattern, _)| permission[pattern] = json!("deny"));
        server.tools.iter().for_each(|tool| permission[format!("{start}{tool}")] = json!("allow"));
        server.denied_tools.iter().for_each(|tool| permission[format!("{start}{tool}")] = json!("deny"));
    }
    // An agent file's own rules win over these, so a role with limits gets only the program's own sub-agents.
    let names = request.sub_agents().or(is_limited.then(|| vec!["general", "explore"]));
    if !request.grants(Ability::SubAgents) {
        permission["task"] = json!("deny");
    } else if let Some(names) = names {
        permission["task"] = json!({"*": "deny"});
        names.into_iter().for_each(|name| permission["task"][name] = json!("allow"));
    }
}

fn spell(transport: Transport) -> Value {
    match transport {
        Transport::Remote { url, headers, .. } => json!({"type": "remote", "url": url, "headers": headers}),
        Transport::Started { command, args, env } => {
            json!({"type": "local", "command": ([vec![command], args].concat()), "environment": env})
        }
    }
}

/// With each `{file:PATH}` counting from the folder of `file`, wherever the values go.
fn anchored(values: &Value, file: &Path) -> Value {
    static RELATIVE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{file:([^/~])").expect("a valid pattern"));
    let folder = Value::from(file.with_file_name("").to_string_lossy()).to_string();
    let anchor = |found: &Captures| format!("{{file:{}{}", &folder[1..folder.len() - 1], &found[1]);
    serde_json::from_str(&RELATIVE.replace_all(&values.to_string(), anchor)).unwrap_or_default()
}
