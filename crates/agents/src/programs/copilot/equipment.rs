//! Gives Copilot CLI its servers and the project's hooks, as the user's own.

use std::path::{Path, PathBuf};
use std::{fs, io};

use gatecrew_process::Job;
use serde_json::{Map, Value, json};

use crate::equipment::Equip;
use crate::furnishing::{copy_instructions, mirror_with, read_settings};
use crate::programs::claude::equipment as claude;
use crate::programs::items;
use crate::servers::Transport;
use crate::state::replace;
use crate::tools::Ability;
use crate::{Env, Loads, Request, Server, Source};

const SERVERS: &str = "mcp-config.json";
const AGENTS: [&str; 2] = [".github/agents", ".claude/agents"];

/// It reads these even in an untrusted folder.
const LOADS: Loads = Loads {
    instructions: &[
        "**/{AGENTS,CLAUDE,GEMINI}.md",
        ".claude/rules/**/*.md",
        ".github/copilot-instructions.md",
        ".github/instructions/**/*.instructions.md",
    ],
    imports: &["**/{AGENTS,CLAUDE}.md", ".github/copilot-instructions.md"],
    skills: &[".{agents,claude,github}/skills/*/SKILL.md"],
    settings: &[
        claude::SETTINGS[0],
        claude::SETTINGS[1],
        ".mcp.json",
        ".github/mcp.json",
        ".github/copilot/settings{,.local}.json",
        ".github/hooks/*.json",
        ".claude/agents/**/*.md",
        ".github/agents/**/*.md",
    ],
    harmless: claude::LOADS.harmless,
    lacks: &[Ability::Navigate],
    ..Loads::NOTHING
};

pub(super) struct Copilot;

impl Equip for Copilot {
    fn loads(&self, _over_acp: bool) -> &'static Loads {
        &LOADS
    }

    fn users_settings(&self, folder: &Path, _env: &Env, checkout: &Path) -> Vec<Value> {
        let approvals = read_settings(&folder.join("permissions-config.json"));
        let here = approvals["locations"][&*checkout.to_string_lossy()].clone();
        let files =
            [folder.join("settings.json"), folder.join(SERVERS)].into_iter().chain(hook_files(folder));
        [here].into_iter().chain(files.map(|file| read_settings(&file))).collect()
    }

    fn uses_unasked(&self, server: &Server, settings: &[&Value]) -> Vec<String> {
        let approvals = settings.iter().take(1).flat_map(|here| items(&here["tool_approvals"]));
        let own =
            approvals.filter(|approval| approval["kind"] == "mcp" && approval["serverName"] == server.name);
        own.map(|approval| approval["toolName"].as_str().unwrap_or("*").to_owned()).collect()
    }

    fn furnish(
        &self,
        request: &Request,
        users: &Path,
        stand_in: Option<&Path>,
        job: &mut Job,
    ) -> io::Result<()> {
        let (Some(folder), equipment) = (stand_in, &request.equipment) else { return Ok(()) };
        copy_instructions("copilot-instructions.md", users, folder)?;
        let given = equipment.servers.iter().filter(|server| server.source != Source::Program);
        let define = |it: &Server| (it.name.clone(), it.spelt_for("copilot", &request.env, Transport::usual));
        let servers = json!({"mcpServers": Map::from_iter(given.map(define))});
        replace(&folder.join(SERVERS), servers.to_string().as_bytes())?;

        let hooks =
            equipment.settings.iter().filter(|(_, file)| !file["hooks"].is_null()).map(|(path, file)| {
                let mut own = file.as_object().cloned().unwrap_or_default();
                own.retain(|key, _| key == "version" || key == "hooks");
                (PathBuf::from(format!("project{}", path.replace('/', "-"))), Value::from(own).to_string())
            });
        let moved = hook_files(users).filter_map(|file| {
            let (name, mut values) = (file.file_name()?.into(), read_settings(&file));
            request.move_hooks_in(&mut values).then(|| (name, values.to_string()))
        });
        let hooks: Vec<_> = hooks.chain(moved).collect();
        job.env.push(("CLAUDE_PROJECT_DIR".into(), request.cwd.clone().into()));
        let files = hooks.iter().map(|(name, text)| (name.as_path(), text.as_bytes()));
        mirror_with(&users.join("hooks"), &folder.join("hooks"), files)
    }
}

fn hook_files(users: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(users.join("hooks")).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// It can't be held to some, and it starts the servers of any agent file that it delegates to.
pub(super) fn has_sub_agents(request: &Request) -> bool {
    request.grants(Ability::SubAgents)
        && request.sub_agents().is_none()
        && AGENTS.iter().all(|folder| request.equipment.is_vetted(folder))
}

/// The names of the servers' tools to offer, and the arguments that allow or deny them.
pub(super) fn server_tools(request: &Request) -> (Vec<String>, Vec<String>) {
    let (mut offered, mut args) = (Vec::new(), Vec::new());
    for server in &request.equipment.servers {
        let name = &server.name;
        match server.only_tools() {
            None => offered.push(name.clone()),
            Some(tools) => offered.extend(tools.iter().map(|tool| format!("{name}-{tool}"))),
        }
        args.push(format!("--allow-tool={name}"));
        args.extend(server.denied_tools.iter().map(|tool| format!("--deny-tool={name}({tool})")));
    }
    args.extend(request.equipment.closed_servers.iter().map(|name| format!("--disable-mcp-server={name}")));
    (offered, args)
}
