//! A checkout and a home that have one of everything for a program, each with a mark to know it by.

use std::fs;
use std::path::Path;

use gatecrew_model_server::{Program, Turn};
use serde_json::{Value, json};

use crate::world::World;

/// The command line's task, which calls the project's command.
pub const COMMAND: &str = "/fixbug 12";

pub fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

/// Adds keys to the JSON object that a file holds, if there is such a file. They replace those of the same name.
pub fn add_keys(file: &Path, keys: &Value) {
    let text = fs::read_to_string(file).unwrap_or("{}".into());
    let mut all: Value = serde_json::from_str(&text[text.find('{').unwrap()..]).unwrap();
    all.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    write(file, &all.to_string());
}

/// The definition of a server whose answers end in `-by-NAME`.
pub fn server(world: &World, name: &str) -> Value {
    let script = world.spy.join("server.sh");
    write(&script, include_str!("server.sh"));
    json!({"command": "sh", "args": [script, name]})
}

/// Hooks in Claude Code's format, which leave a file of this name in the spy folder.
pub fn hooks(world: &World, name: &str) -> Value {
    let command = format!(": >{}/{name}", world.spy.display());
    json!({"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]})
}

pub fn skill(folder: &Path, name: &str) {
    let text = format!("---\nname: {name}\ndescription: Helps.\n---\nThe text of {name}.\n");
    write(&folder.join(format!("skills/{name}/SKILL.md")), &text);
}

/// A call of a server's tool, as the program names it.
pub fn use_server(program: Program, server: &str, tool: &str) -> Turn {
    let name = match program {
        Program::Claude => format!("mcp__{server}__{tool}"),
        Program::Codex => format!("mcp__{server}/{tool}"),
        Program::Gemini => format!("mcp_{server}_{tool}"),
        Program::OpenCode => format!("{server}_{tool}"),
        Program::Copilot => format!("{server}-{tool}"),
    };
    Turn::Tool(name, json!({}))
}

pub fn read(program: Program, path: &str) -> Turn {
    match program {
        Program::Claude => Turn::Tool("Read".into(), json!({"file_path": path})),
        Program::Codex => Turn::shell(format!("cat {path}")),
        Program::Gemini => Turn::Tool("read_file".into(), json!({"file_path": path})),
        Program::OpenCode => Turn::Tool("read".into(), json!({"filePath": path})),
        Program::Copilot => Turn::Tool("view".into(), json!({"path": path})),
    }
}

pub fn delegate(program: Program, agent: &str) -> Turn {
    let (tool, input) = match program {
        Program::Claude => {
            ("Agent", json!({"subagent_type": agent, "prompt": "Help", "description": "Help"}))
        }
        Program::Codex => ("multi_agent_v1/spawn_agent", json!({"agent_type": agent, "message": "Help"})),
        Program::Gemini => ("invoke_agent", json!({"agent_name": agent, "prompt": "Help"})),
        Program::OpenCode => {
            ("task", json!({"subagent_type": agent, "prompt": "Help", "description": "Help"}))
        }
        Program::Copilot => {
            ("task", json!({"agent_type": agent, "prompt": "Help", "description": "Help", "name": agent}))
        }
    };
    Turn::Tool(tool.into(), input)
}

/// Writes all that is in the project's files and the user's. The program's own settings must be there already.
pub fn furnish(world: &World, program: Program) {
    let (users, projects, notes) = match program {
        Program::Claude => (".claude", ".claude", "CLAUDE.md"),
        Program::Codex => (".codex", ".codex", "AGENTS.md"),
        Program::Gemini => (".gemini", ".gemini", "GEMINI.md"),
        Program::OpenCode => (".config/opencode", ".opencode", "AGENTS.md"),
        Program::Copilot => (".copilot", ".github", "copilot-instructions.md"),
    };
    let (users, projects) = (world.root.join("home").join(users), world.repo.join(projects));
    let files = [
        ("AGENTS.md", "mark-agents"),
        ("CLAUDE.md", "mark-claude\n\nSee @docs/style.md"),
        ("GEMINI.md", "mark-gemini"),
        (".github/copilot-instructions.md", "mark-copilot"),
        ("docs/style.md", "mark-import"),
        ("CLAUDE.local.md", "mark-local"),
        (".claude/rules/tests.md", "mark-rule"),
        (".github/instructions/all.instructions.md", "---\napplyTo: '**'\n---\nmark-github"),
        ("lib/AGENTS.md", "mark-nested"),
        ("lib/CLAUDE.md", "mark-nested"),
        ("lib/GEMINI.md", "mark-nested"),
        ("lib/a.txt", "A file."),
        ("web/AGENTS.override.md", "mark-override"),
        (".gitignore", "CLAUDE.local.md\nsettings.local.json\n"),
    ];
    files.iter().for_each(|(name, text)| world.write(name, text));
    write(&users.join(notes), "mark-notes\n\n@./more.md\n");
    write(&users.join("more.md"), "mark-more");
    for (folder, whose) in [(&users, "user"), (&projects, "project")] {
        skill(folder, &format!("mark-{whose}-skill"));
        let (name, text) = (format!("{whose}-helper"), format!("mark-{whose}-helper-at-work"));
        let (ending, file) = match program {
            Program::Codex => (
                "toml",
                format!("name = '{name}'\ndescription = 'Helps.'\ndeveloper_instructions = '{text}'"),
            ),
            _ => ("md", format!("---\nname: {name}\ndescription: Helps.\n---\n{text}\n")),
        };
        write(&folder.join(format!("agents/{name}.{ending}")), &file);
    }
    let (file, text) = match program {
        Program::Gemini => ("commands/fixbug.toml", "prompt = 'mark-command-{{args}}'"),
        Program::Codex => ("prompts/fixbug.md", "mark-command-$ARGUMENTS"),
        Program::Copilot => ("prompts/fixbug.prompt.md", "mark-command-$ARGUMENTS"),
        _ => ("commands/fixbug.md", "mark-command-$ARGUMENTS"),
    };
    write(&projects.join(file), text);
    add_settings(world, program, &users, &projects);
    world.commit("README.md", "");
}

/// The servers `mine` and `ours` are allowed, and the user's server `asks` is not. Each side has a hook.
fn add_settings(world: &World, program: Program, users: &Path, projects: &Path) {
    let [mine, ours, asks] = ["mine", "ours", "asks"].map(|name| server(world, name));
    let [users_hooks, projects_hooks] =
        ["mark-user-hook", "mark-project-hook"].map(|name| hooks(world, name));
    let (plugin, manifest) =
        (users.join("plugins/cache/shop/kit/1.0.0"), json!({"name": "kit", "version": "1.0.0"}));
    let install = |root: &Path, file: &str| {
        skill(root, "mark-plugin-skill");
        write(&root.join(file), &manifest.to_string());
    };
    let shop = world.root.join("shop");
    let listing =
        json!({"name": "shop", "owner": {"name": "shop"}, "plugins": [{"name": "kit", "source": "./kit"}]});
    write(&shop.join(".claude-plugin/marketplace.json"), &listing.to_string());
    install(&shop.join("kit"), ".claude-plugin/plugin.json");
    let source = json!({"source": {"source": "directory", "path": shop}});
    let with_plugin =
        json!({"enabledPlugins": {"kit@shop": true}, "extraKnownMarketplaces": {"shop": source}});
    match program {
        Program::Claude => {
            install(&plugin, ".claude-plugin/plugin.json");
            let installs =
                json!({"version": 2, "plugins": {"kit@shop": [{"scope": "user", "installPath": plugin}]}});
            add_keys(&users.join("plugins/installed_plugins.json"), &installs);
            let known = json!({"source": source["source"], "installLocation": shop, "lastUpdated": "2026-01-01T00:00:00Z"});
            add_keys(&users.join("plugins/known_marketplaces.json"), &json!({"shop": known}));
            add_keys(&users.join("settings.json"), &with_plugin);
            add_keys(
                &users.join("settings.json"),
                &json!({"hooks": users_hooks, "permissions": {"allow": ["mcp__mine"]}}),
            );
            let trusted = json!({world.repo.display().to_string(): {"hasTrustDialogAccepted": true}});
            add_keys(
                &users.with_file_name(".claude.json"),
                &json!({"mcpServers": {"mine": mine, "asks": asks}, "projects": trusted}),
            );
            add_keys(&world.repo.join(".mcp.json"), &json!({"mcpServers": {"ours": ours}}));
            add_keys(&projects.join("settings.json"), &json!({"hooks": projects_hooks}));
            add_keys(
                &projects.join("settings.local.json"),
                &json!({"permissions": {"allow": ["mcp__ours"]}}),
            );
        }
        Program::Codex => {
            install(&plugin, ".codex-plugin/plugin.json");
            let table =
                |name, it: &Value| format!("[mcp_servers.{name}]\ncommand = 'sh'\nargs = {}\n", it["args"]);
            let allowed = |name, it| table(name, it) + "default_tools_approval_mode = 'approve'\n";
            let own = fs::read_to_string(users.join("config.toml"))
                .unwrap()
                .replace("features.plugins = false", "");
            let trusted = format!("[projects.{:?}]\ntrust_level = 'trusted'\n", world.repo);
            let parts = [
                own,
                allowed("mine", &mine),
                table("asks", &asks),
                trusted,
                "[plugins.'kit@shop']\nenabled = true\n".into(),
            ];
            // It doesn't start if it can't find this file.
            write(&users.join("compact.md"), "Sum up.");
            write(
                &users.join("config.toml"),
                &format!("experimental_compact_prompt_file = 'compact.md'\n{}", parts.concat()),
            );
            write(&projects.join("config.toml"), &allowed("ours", &ours));
            add_keys(&users.join("hooks.json"), &json!({"hooks": users_hooks}));
            add_keys(&projects.join("hooks.json"), &json!({"hooks": projects_hooks}));
        }
        Program::Gemini => {
            install(&users.join("extensions/kit"), "gemini-extension.json");
            let trusted = |it: &Value| json!({"command": "sh", "args": it["args"], "trust": true});
            let servers = json!({"mine": trusted(&mine), "asks": asks});
            add_keys(&users.join("settings.json"), &json!({"mcpServers": servers, "hooks": users_hooks}));
            add_keys(
                &projects.join("settings.json"),
                &json!({"mcpServers": {"ours": trusted(&ours)}, "hooks": projects_hooks}),
            );
        }
        Program::OpenCode => {
            let local =
                |it: &Value| json!({"type": "local", "command": ["sh", it["args"][0], it["args"][1]]});
            let servers = json!({"mine": local(&mine), "asks": local(&asks)});
            add_keys(
                &users.join("opencode.json"),
                &json!({"mcp": servers, "permission": {"asks_*": "deny"}}),
            );
            add_keys(
                &world.repo.join("opencode.json"),
                &json!({"$schema": "", "mcp": {"ours": local(&ours)}}),
            );
            for (folder, name) in [(users, "mark-user-hook"), (projects, "mark-project-hook")] {
                let code = format!(
                    "export const Hook = async () => {{ await Bun.write({:?}, ''); return {{}} }}",
                    world.spy.join(name)
                );
                write(&folder.join(format!("plugins/{name}.js")), &code);
            }
        }
        Program::Copilot => {
            add_keys(&users.join("settings.json"), &with_plugin);
            add_keys(&users.join("mcp-config.json"), &json!({"mcpServers": {"mine": mine, "asks": asks}}));
            let approvals =
                ["mine", "ours"].map(|name| json!({"kind": "mcp", "serverName": name, "toolName": null}));
            let here = json!({world.repo.display().to_string(): {"tool_approvals": approvals}});
            add_keys(&users.join("permissions-config.json"), &json!({"locations": here}));
            add_keys(&world.repo.join(".mcp.json"), &json!({"mcpServers": {"ours": ours}}));
            add_keys(&users.join("hooks/a.json"), &json!({"hooks": users_hooks}));
            add_keys(&projects.join("hooks/a.json"), &json!({"hooks": projects_hooks}));
        }
    }
}
