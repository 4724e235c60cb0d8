//! Gives Gemini CLI its servers, sub-agents and the project's settings, all as the user's own.

use std::path::Path;
use std::{fs, io};

use gatecrew_process::Job;
use serde_json::{Map, Value, json};

use super::INSTRUCTIONS;
use crate::equipment::{Equip, merge};
use crate::furnishing::{copy_agents, copy_instructions, edit_json, mirror, read_settings};
use crate::programs::{items, text};
use crate::servers::{Transport, tools_of};
use crate::state::put;
use crate::tools::Ability;
use crate::{Env, Loads, Request, Server};

const SETTINGS: &str = ".gemini/settings.json";

/// Over ACP the folder stays untrusted, and it reads nothing there.
const OVER_ACP: Loads = Loads {
    settings: &[SETTINGS, ".gemini/.env", ".gemini/agents/*.md"],
    handed: &[".gemini/agents/*.md"],
    harmless: &[
        "$schema",
        "context.fileFiltering",
        "context.fileName",
        "general",
        "model",
        "tools.allowed",
        "tools.exclude",
        "ui",
    ],
    lacks: &[Ability::Navigate],
    picks_sub_agents: true,
    ..Loads::NOTHING
};

const LOADS: Loads = Loads {
    instructions: &["**/GEMINI.md"],
    imports: &["**/GEMINI.md"],
    skills: &[".{agents,gemini}/skills/*/SKILL.md"],
    ..OVER_ACP
};

pub(super) struct Gemini;

impl Equip for Gemini {
    fn loads(&self, over_acp: bool) -> &'static Loads {
        if over_acp { &OVER_ACP } else { &LOADS }
    }

    fn users_settings(&self, folder: &Path, _env: &Env, _checkout: &Path) -> Vec<Value> {
        let policies =
            fs::read_dir(folder.join("policies")).into_iter().flatten().flatten().map(|entry| entry.path());
        [folder.join("settings.json")].into_iter().chain(policies).map(|file| read_settings(&file)).collect()
    }

    fn uses_unasked(&self, server: &Server, settings: &[&Value]) -> Vec<String> {
        let mut tools = Vec::from_iter((server.definition["trust"] == true).then(|| "*".to_owned()));
        for file in settings {
            tools.extend(tools_of(items(&file["tools"]["allowed"]).iter().map(text), &server.name));
            for rule in items(&file["rule"]).iter().filter(|rule| rule["decision"] == "allow") {
                let names = rule["toolName"]
                    .as_array()
                    .map_or(std::slice::from_ref(&rule["toolName"]), Vec::as_slice);
                match rule["mcpName"].as_str() {
                    Some(name) if name == "*" || name == server.name => {
                        tools.extend(names.iter().map(|tool| tool.as_str().unwrap_or("*").to_owned()));
                    }
                    Some(_) => {}
                    None => tools.extend(tools_of(names.iter().map(text), &server.name)),
                }
            }
        }
        tools
    }

    fn furnish(
        &self,
        request: &Request,
        users: &Path,
        stand_in: Option<&Path>,
        _: &mut Job,
    ) -> io::Result<()> {
        let (Some(folder), equipment) = (stand_in, &request.equipment) else { return Ok(()) };
        // The folder above stands for the user's home.
        mirror(&users.with_file_name(".agents"), &folder.with_file_name(".agents"), &[])?;
        copy_instructions(INSTRUCTIONS, users, folder)?;
        copy_agents(users, folder, equipment.files_in(".gemini/agents"))?;

        let servers =
            equipment.servers.iter().map(|server| (server.name.clone(), definition(server, &request.env)));
        edit_json(&folder.join("settings.json"), |settings| {
            merge(settings, equipment.file(SETTINGS));
            super::settings(settings, request.confinement.is_some());
            put(settings, &["mcpServers"], Map::from_iter(servers));
            request.effort.iter().for_each(|effort| merge(settings, &thinking(effort)));
            if !request.grants(Ability::Skills) {
                put(settings, &["skills", "enabled"], false);
            }
        })
    }
}

/// The settings for an effort. Gemini 3 takes a level, and 2.5 a number of tokens.
fn thinking(effort: &str) -> Value {
    let (level, tokens) = match effort {
        "minimal" | "low" => ("LOW", 1024),
        "medium" => ("MEDIUM", 8192),
        _ => ("HIGH", 24576),
    };
    let rule = |family: &str, thinking: Value| json!({"match": {"model": family}, "modelConfig": {"generateContentConfig": {"thinkingConfig": thinking}}});
    let rules = [
        rule("chat-base-3", json!({"thinkingLevel": level})),
        rule("chat-base-2.5", json!({"thinkingBudget": tokens})),
    ];
    json!({"modelConfigs": {"customOverrides": rules}})
}

/// The servers that may start. No name at all would stand for every one.
pub(super) fn allowed_servers(request: &Request) -> String {
    let names = request.equipment.servers.iter().map(|server| server.name.as_str());
    Vec::from_iter(names.chain(["gatecrew-none"])).join(",")
}

fn definition(server: &Server, env: &Env) -> Value {
    let mut definition = server.spelt_for("gemini", env, Transport::usual);
    if let Some(tools) = server.only_tools() {
        definition["includeTools"] = json!(tools);
    }
    merge(&mut definition, &json!({"excludeTools": server.denied_tools}));
    definition
}
