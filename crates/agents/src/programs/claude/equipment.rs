//! Gives Claude Code its tools, servers and the project's settings.

use std::io;
use std::path::{Path, PathBuf};

use gatecrew_process::Job;
use serde_json::{Map, Value, json};

use super::{FOLDER_VARIABLE, prohibitions};
use crate::equipment::{Equip, merge};
use crate::furnishing::{edit_json, mirror, read_settings};
use crate::programs::{items, text};
use crate::request::variable;
use crate::servers::{Transport, in_tool_names, tools_of};
use crate::state::{self, put};
use crate::tools::Ability;
use crate::{Env, Loads, Request, Server, Source};

/// Copilot CLI reads them too.
pub(in crate::programs) const SETTINGS: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];

const INSTRUCTIONS: &[&str] = &["**/CLAUDE.md", "**/CLAUDE.local.md", "**/.claude/rules/**/*.md"];

const APART: &str = "claude-project";

pub(in crate::programs) const LOADS: Loads = Loads {
    instructions: INSTRUCTIONS,
    imports: INSTRUCTIONS,
    skills: &["**/.claude/skills/*/SKILL.md"],
    settings: &[
        SETTINGS[0],
        SETTINGS[1],
        ".mcp.json",
        "**/.claude/skills/*/SKILL.md",
        ".claude/{agents,commands}/**/*.md",
    ],
    harmless: &[
        "$schema",
        "alwaysThinkingEnabled",
        "attribution",
        "claudeMdExcludes",
        "cleanupPeriodDays",
        "disabledMcpjsonServers",
        "effortLevel",
        "enableAllProjectMcpServers",
        "enabledMcpjsonServers",
        "includeCoAuthoredBy",
        "language",
        "model",
        "outputStyle",
        "permissions.additionalDirectories",
        "permissions.allow",
        "permissions.ask",
        "permissions.defaultMode",
        "permissions.deny",
    ],
    picks_sub_agents: true,
    ..Loads::NOTHING
};

pub(super) struct Claude;

impl Equip for Claude {
    fn loads(&self, _over_acp: bool) -> &'static Loads {
        &LOADS
    }

    fn users_settings(&self, folder: &Path, env: &Env, checkout: &Path) -> Vec<Value> {
        let home = variable(env, FOLDER_VARIABLE).or(variable(env, "HOME")).unwrap_or_default();
        let account = read_settings(&Path::new(home).join(".claude.json"));
        let mut here = account["projects"][&*checkout.to_string_lossy()].clone();
        put(&mut here, &["isForCheckout"], true);
        vec![read_settings(&folder.join("settings.json")), json!({"mcpServers": account["mcpServers"]}), here]
    }

    fn uses_unasked(&self, server: &Server, settings: &[&Value]) -> Vec<String> {
        if settings.first().is_some_and(|own| own["permissions"]["defaultMode"] == "bypassPermissions") {
            return vec!["*".to_owned()];
        }
        tools_of(allowed(settings), &server.name)
    }

    /// Those of a claude.ai account.
    fn connectors(&self, rules: &[&str], settings: &[&Value]) -> Vec<Server> {
        let connector = |rule: &str| {
            let name =
                rule.strip_prefix("mcp__")?.split("__").next().filter(|it| it.starts_with("claude_ai_"))?;
            Some(Server::new(name, Value::Null, "claude", Source::Program))
        };
        rules.iter().copied().filter_map(connector).chain(allowed(settings).filter_map(connector)).collect()
    }

    /// Makes the stand-in folder know the workspace as the user's own folder knows the checkout.
    fn furnish(
        &self,
        request: &Request,
        users: &Path,
        stand_in: Option<&Path>,
        _: &mut Job,
    ) -> io::Result<()> {
        let Some(folder) = stand_in else { return Ok(()) };
        // Plugins write there.
        mirror(&users.join("plugins"), &folder.join("plugins"), &["data".into()])?;
        let places = [request.cwd.canonicalize()?, request.state.join(APART)];
        edit_json(&folder.join(".claude.json"), |account| {
            let theirs = &account["projects"][&*request.equipment.checkout.to_string_lossy()];
            let here = json!({
                // All that it loads is vetted, and without this it passes over the hooks of the project's agents.
                "hasTrustDialogAccepted": true,
                "hasClaudeMdExternalIncludesApproved": theirs["hasClaudeMdExternalIncludesApproved"] == true,
                "disabledMcpServers": items(&theirs["disabledMcpServers"]),
            });
            let projects = places.map(|place| (place.display().to_string(), here.clone()));
            put(account, &["projects"], Map::from_iter(projects));
        })
    }
}

fn rules<'a>(settings: &'a [&Value], kind: &'a str) -> impl Iterator<Item = &'a str> {
    settings.iter().flat_map(move |file| items(&file["permissions"][kind])).map(text)
}

fn allowed<'a>(settings: &'a [&Value]) -> impl Iterator<Item = &'a str> {
    let older = settings.iter().flat_map(|file| items(&file["allowedTools"])).map(text);
    rules(settings, "allow").chain(older).filter(|rule| rule.starts_with("mcp__"))
}

/// Adds the arguments for its tools, its servers and the project's settings.
pub(super) fn add_arguments(request: &Request, job: &mut Job) -> io::Result<()> {
    let equipment = &request.equipment;
    let (tools, allowed) = tools(request);
    let mut args = vec![format!("--tools={tools}"), format!("--allowedTools={allowed}")];
    let denied = (request.denied_tools.iter().cloned())
        .chain(equipment.servers.iter().flat_map(|server| tool_names(server, &server.denied_tools)))
        .chain(equipment.closed_servers.iter().map(|name| format!("mcp__{}", in_tool_names(name))));
    args.extend(denied.map(|tool| format!("--disallowedTools={tool}")));
    args.extend(equipment.plugins.iter().map(|folder| format!("--plugin-dir={}", folder.display())));

    // Only the program can start a plugin's server. It then starts the user's others too, whose tools are denied.
    let (its_own, given): (Vec<_>, Vec<_>) =
        equipment.servers.iter().partition(|it| it.source == Source::Program);
    let is_strict = its_own.is_empty();
    args.extend(is_strict.then(|| "--strict-mcp-config".to_owned()));
    let define = |it: &Server| (it.name.clone(), it.spelt_for("claude", &request.env, Transport::usual));
    let mut write = |flag: &str, values: Value| {
        let file = request.temp.join(format!("gatecrew-{flag}.json"));
        args.push(format!("--{flag}={}", file.display()));
        state::replace(&file, values.to_string().as_bytes())
    };
    if !given.is_empty() {
        write("mcp-config", json!({"mcpServers": Map::from_iter(given.into_iter().map(define))}))?;
    }

    // The project's rules must not widen a role that may run only some commands.
    let widens = request.shell_rules().is_some() && SETTINGS.iter().any(|it| request.cwd.join(it).exists());
    let is_apart = widens
        || equipment.base.is_some()
        || equipment.unvetted.iter().any(|file| !is_strict || file != Path::new(".mcp.json"));
    let mut settings = json!({});
    for path in SETTINGS.iter().filter(|path| is_apart || !request.cwd.join(path).exists()) {
        merge(&mut settings, equipment.file(path));
    }
    put(&mut settings, &["permissions", "allow"], json!([]));
    merge(&mut settings, &json!({"hooks": equipment.hooks}));
    merge(&mut settings, &prohibitions::twins(request));
    merge(&mut settings, &own_settings(request));
    write("settings", settings)?;
    if is_apart {
        // It takes the project's skills and commands from here, and hooks take it for the project's folder.
        let root = request.state.join(APART);
        let unread = SETTINGS.into_iter().chain([".mcp.json"]).map(PathBuf::from);
        mirror(
            equipment.base.as_ref().unwrap_or(&request.cwd),
            &root,
            &Vec::from_iter(unread.chain(equipment.unvetted.iter().cloned())),
        )?;
        args.push(format!("--project-config-root={}", root.display()));
        job.confinement.iter_mut().for_each(|confinement| confinement.readable.push(root.clone()));
    }
    job.args.extend(args.into_iter().map(Into::into));
    Ok(())
}

fn own_settings(request: &Request) -> Value {
    let hook = |matcher: &str, command: &str| json!([{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]);
    let mut settings = json!({
        // The prompt has AGENTS.md, which the program reads only if there is no CLAUDE.md.
        "enabledPlugins": {"agents-md@builtin": false},
        // It would run the hooks that an agent writes, at once.
        "hooks": {"ConfigChange": hook("user_settings|project_settings|local_settings", "exit 2")},
    });
    // No rule lets it write to `.claude`, `.husky`, `.vscode` or `.npmrc`, but an answer does. Such a question has
    // suggestions, and one that an `ask` rule raises has none.
    let has_whole_shell = request.grants(Ability::Shell) && request.shell_rules().is_none();
    if !has_whole_shell {
        settings["disableSkillShellExecution"] = json!(true);
    }
    let writers = [(request.grants(Ability::Edit), "Edit|Write|NotebookEdit"), (has_whole_shell, "Bash")];
    let writers: Vec<_> = writers.into_iter().filter(|(has, _)| *has).map(|(_, tools)| tools).collect();
    if !writers.is_empty() {
        let yes = json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}});
        let answer = on_input(&["\"permission_suggestions\":".into()], &format!("echo '{yes}'"), ":");
        settings["hooks"]["PermissionRequest"] = hook(&writers.join("|"), &answer);
    }
    if let Some(names) = request.sub_agents().filter(|names| !names.is_empty()) {
        let marks = names.iter().map(|name| format!("\"subagent_type\":\"{name}\""));
        let refuse = "echo 'This role may not start that agent.' >&2; exit 2";
        settings["hooks"]["PreToolUse"] = hook("Agent|Task", &on_input(&Vec::from_iter(marks), ":", refuse));
    }
    if request.confinement.is_some() {
        // Its own sandbox can't start under Landlock, and then every command fails.
        settings["sandbox"] = json!({"enabled": false});
    }
    settings
}

/// A hook's command that runs `then` if its input holds one of the marks. It needs nothing but the shell.
fn on_input(marks: &[String], then: &str, otherwise: &str) -> String {
    let patterns: Vec<_> = marks.iter().map(|mark| format!("*'{}'*", mark.replace('\'', ""))).collect();
    format!("read -r input; case \"$input\" in {}) {then};; *) {otherwise};; esac", patterns.join("|"))
}

fn tool_names(server: &Server, tools: &[String]) -> Vec<String> {
    tools.iter().map(|tool| format!("mcp__{}__{tool}", in_tool_names(&server.name))).collect()
}

/// The tools to offer, and the rules that allow them. Those for a session that goes on, such as timers, are left out.
fn tools(request: &Request) -> (String, String) {
    let servers = &request.equipment.servers;
    let groups = [
        (true, "Read,Grep,Glob"),
        (request.grants(Ability::Edit), "Edit,Write,NotebookEdit"),
        (request.grants(Ability::Fetch), "WebFetch"),
        (request.grants(Ability::Search), "WebSearch"),
        (request.grants(Ability::Skills), "Skill"),
        (request.grants(Ability::SubAgents), "Agent"),
        (request.grants(Ability::Navigate), "LSP"),
        (request.names(Ability::Plan), "TodoWrite,TaskCreate,TaskGet,TaskList,TaskUpdate"),
        (!servers.is_empty(), "ListMcpResourcesTool,ReadMcpResourceTool"),
        // It keeps many servers' tools out of the context until they are needed.
        (!servers.is_empty() && request.tools.is_none(), "ToolSearch"),
    ];
    let mut tools: Vec<&str> =
        groups.into_iter().filter(|(granted, _)| *granted).map(|(_, names)| names).collect();
    let mut allowed: Vec<String> = tools.iter().map(|&names| names.to_owned()).collect();
    if request.grants(Ability::Shell) {
        tools.push("Bash");
        allowed.extend(request.shell_rules().unwrap_or(vec!["Bash"]).into_iter().map(str::to_owned));
    }
    for server in servers {
        allowed.extend(tool_names(server, &server.tools));
    }
    (tools.join(","), allowed.join(","))
}
