//! Gives Codex its servers, the project's settings, and what lies beside the user's config.

use std::path::{Path, PathBuf};
use std::{fs, io};

use gatecrew_process::Job;
use serde_json::{Map, Value, json};

use crate::equipment::{Equip, merge};
use crate::furnishing::{copy_agents, mirror, mirror_with, read_settings};
use crate::servers::Transport;
use crate::state::{put, replace};
use crate::tools::Ability;
use crate::{Env, Loads, Request, Server};

const CONFIG: &str = ".codex/config.toml";
const HOOKS: &str = ".codex/hooks.json";
const RULES: &str = ".codex/rules";

/// The keys that it takes from no project, however trusted.
const USERS_ALONE: [&str; 8] = [
    "chatgpt_base_url",
    "model_provider",
    "model_providers",
    "notify",
    "openai_base_url",
    "otel",
    "profile",
    "profiles",
];

/// In an untrusted folder it reads no `AGENTS.md`.
const LOADS: Loads = Loads {
    skills: &[".{agents,codex}/skills/*/SKILL.md"],
    settings: &[CONFIG, HOOKS, ".codex/agents/**/*.toml"],
    handed: &[".codex/agents/**/*.toml", ".codex/rules/*.rules"],
    harmless: &[
        "approval_policy",
        "description",
        "developer_instructions",
        "model",
        "model_reasoning_effort",
        "model_reasoning_summary",
        "model_verbosity",
        "name",
        "nickname_candidates",
        "personality",
        "project_doc_fallback_filenames",
        "project_doc_max_bytes",
        "sandbox_mode",
    ],
    lacks: &[Ability::Navigate],
    refuses_itself: true,
    ..Loads::NOTHING
};

pub(super) struct Codex;

impl Equip for Codex {
    fn loads(&self, _over_acp: bool) -> &'static Loads {
        &LOADS
    }

    fn users_settings(&self, folder: &Path, _env: &Env, _checkout: &Path) -> Vec<Value> {
        ["config.toml", "hooks.json"].map(|name| read_settings(&folder.join(name))).into()
    }

    fn uses_unasked(&self, server: &Server, settings: &[&Value]) -> Vec<String> {
        if server.definition["default_tools_approval_mode"] == "approve"
            || never_asks(settings.first().copied())
        {
            return vec!["*".to_owned()];
        }
        let tools = server.definition["tools"].as_object().into_iter().flatten();
        tools.filter(|(_, tool)| tool["approval_mode"] == "approve").map(|(name, _)| name.clone()).collect()
    }

    fn withheld(&self, request: &Request) -> Option<String> {
        let has_rules = request.equipment.files_in(RULES).next().is_some();
        (has_rules && request.confinement.is_none())
            .then(|| format!("With --no-sandbox, codex goes without the project's rules in {RULES}."))
    }

    fn furnish(
        &self,
        request: &Request,
        users: &Path,
        stand_in: Option<&Path>,
        _: &mut Job,
    ) -> io::Result<()> {
        let Some(folder) = stand_in else { return Ok(()) };
        // It writes these two.
        mirror(&users.join("skills"), &folder.join("skills"), &[".system".into()])?;
        mirror(&users.join("plugins"), &folder.join("plugins"), &["data".into()])?;
        copy_agents(users, folder, request.equipment.files_in(".codex/agents"))?;
        copy_rules(request, &users.join("rules"), &folder.join("rules"))?;

        let file = folder.join("config.toml");
        let mut config = read_settings(&file);
        if config.is_null() {
            // It says what is wrong with the file.
            return Ok(());
        }
        anchor(&mut config, "", users);
        move_hook_trust(&mut config, users, &folder.canonicalize()?);
        // Lists add up, so a server that is given whole must not meet the user's of that name.
        if let Some(users) = config.get_mut("mcp_servers").and_then(Value::as_object_mut) {
            let given = request.equipment.servers.iter().filter(|server| !server.is_found_by("codex"));
            given.for_each(|server| drop(users.remove(&server.name)));
        }
        merge(&mut config, &additions(request));
        replace(&file, toml::to_string(&config).map_err(io::Error::other)?.as_bytes())
    }
}

/// The user's rules and the project's. They need no trust, since what they allow still runs in our sandbox.
fn copy_rules(request: &Request, users: &Path, folder: &Path) -> io::Result<()> {
    let entries = fs::read_dir(users).into_iter().flatten().flatten();
    let own = entries.filter_map(|file| Some((PathBuf::from(file.file_name()), fs::read(file.path()).ok()?)));
    let projects = request.equipment.files_in(RULES);
    let projects =
        projects.map(|(name, bytes)| (format!("project-{}", name.display()).into(), bytes.to_vec()));
    let moved =
        |(name, bytes): (PathBuf, Vec<u8>)| (name, request.moved(&String::from_utf8_lossy(&bytes), None));
    let files: Vec<_> = own.chain(projects).map(moved).collect();
    mirror_with(users, folder, files.iter().map(|(name, text)| (name.as_path(), text.as_bytes())))
}

fn never_asks(users: Option<&Value>) -> bool {
    users.is_some_and(|config| {
        config["approval_policy"] == "never" && config["sandbox_mode"] == "danger-full-access"
    })
}

/// The settings to give as arguments, and any flags.
pub(super) fn arguments(request: &Request) -> io::Result<(Vec<String>, Vec<&'static str>)> {
    let equipment = &request.equipment;
    let is_confined = request.confinement.is_some();
    // With no sandbox of its own, `never` would say yes to every MCP tool. `exec` says no to each question.
    let asks = is_confined && !never_asks(equipment.users.first());
    let mut settings = vec![format!("approval_policy={}", json!(if asks { "on-request" } else { "never" }))];
    let off = [
        ("agents.enabled", request.grants(Ability::SubAgents) && request.sub_agents().is_none()),
        ("features.apps", equipment.has_unlisted_servers),
        ("features.plugins", equipment.has_unlisted_servers),
    ];
    // Without a stand-in folder, there is no file to put them in.
    if let Some(additions) = additions(request).as_object().filter(|_| !is_confined) {
        let inline =
            |(key, value)| Ok(format!("{key}={}", toml::Value::try_from(value).map_err(io::Error::other)?));
        settings.splice(..0, additions.iter().map(inline).collect::<io::Result<Vec<_>>>()?);
    }
    settings.extend(off.into_iter().filter(|(_, is_on)| !is_on).map(|(key, _)| format!("{key}=false")));
    // `gatecrew trust` has vetted them. Its own record of that is by path, and a workspace has another.
    let has_hooks = [CONFIG, HOOKS].iter().any(|file| !equipment.file(file)["hooks"].is_null());
    // Nor does it know the user's own again once they have been moved.
    let has_reviewed = equipment.users.first().is_some_and(|config| config["hooks"]["state"].is_object());
    let are_moved =
        is_confined && equipment.users.iter().any(|file| request.move_hooks_in(&mut file.clone()));
    let has_hooks = has_hooks || has_reviewed && are_moved;
    Ok((settings, Vec::from_iter(has_hooks.then_some("--dangerously-bypass-hook-trust"))))
}

/// What is laid over the user's config.
fn additions(request: &Request) -> Value {
    let (equipment, mut config) = (&request.equipment, Value::Object(Map::new()));
    merge(&mut config, equipment.file(CONFIG));
    merge(&mut config, &json!({"hooks": equipment.file(HOOKS)["hooks"]}));
    anchor(&mut config, "", &request.cwd.join(".codex"));
    if let Some(keys) = config.as_object_mut() {
        keys.retain(|key, _| key != "mcp_servers" && !USERS_ALONE.contains(&key.as_str()));
    }
    let is_users = |name: &&String| equipment.users.iter().any(|file| !file["mcp_servers"][*name].is_null());
    for name in equipment.closed_servers.iter().filter(is_users) {
        put(&mut config, &["mcp_servers", name, "enabled"], false);
    }
    for server in &equipment.servers {
        put(&mut config, &["mcp_servers", &server.name], table(server, &request.env));
    }
    config
}

fn table(server: &Server, env: &Env) -> Value {
    let mut table = match server.transport(env) {
        _ if server.is_found_by("codex") => json!({}),
        _ if server.program == "codex" => server.definition.clone(),
        Transport::Remote { url, headers, .. } => json!({"url": url, "http_headers": headers}),
        Transport::Started { command, args, env: own } => {
            // The other programs pass their whole environment on, and wait longer.
            let names = Vec::from_iter(env.iter().filter_map(|(name, _)| name.to_str()));
            json!({"command": command, "args": args, "env": own, "env_vars": names, "startup_timeout_sec": 60})
        }
    };
    match server.only_tools() {
        None => table["default_tools_approval_mode"] = json!("approve"),
        Some(tools) => {
            tools.iter().for_each(|tool| put(&mut table, &["tools", tool, "approval_mode"], "approve"));
            if !server.offers_the_rest {
                table["enabled_tools"] = json!(tools);
            }
        }
    }
    if !server.denied_tools.is_empty() {
        merge(&mut table, &json!({"disabled_tools": server.denied_tools}));
    }
    table
}

/// Makes the paths in a config absolute, since they count from the `folder` that it was written in.
fn anchor(value: &mut Value, key: &str, folder: &Path) {
    let is_for_a_path = ["_file", "_json", "path", "_roots"].iter().any(|end| key.ends_with(end));
    match value {
        Value::Object(pairs) if key != "mcp_servers" => {
            pairs.iter_mut().for_each(|(key, inner)| anchor(inner, key, folder));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| anchor(item, key, folder)),
        Value::String(path) if is_for_a_path && !path.is_empty() && folder.join(&*path).exists() => {
            *path = folder.join(&*path).display().to_string();
        }
        _ => {}
    }
}

/// It records each hook that the user has reviewed under the path of its file.
fn move_hook_trust(config: &mut Value, users: &Path, stand_in: &Path) {
    let Some(reviewed) = config.pointer_mut("/hooks/state").and_then(Value::as_object_mut) else { return };
    let folders = [users.to_owned(), users.canonicalize().unwrap_or_default()];
    for (key, state) in reviewed.clone() {
        if let Some(rest) = folders.iter().find_map(|folder| Path::new(&key).strip_prefix(folder).ok()) {
            reviewed.insert(stand_in.join(rest).display().to_string(), state);
        }
    }
}
