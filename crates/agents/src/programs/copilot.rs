//! GitHub Copilot CLI, through `copilot --output-format json`.

mod equipment;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gatecrew_process::{Exit, Job};
use gatecrew_report::Usage;
use regex::Regex;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Dialect, Event, Program, add_image_flags, items, set, sum, text};
use crate::equipment::Equip;
use crate::image::Image;
use crate::login::{self, Login};
use crate::state::{Copied, put, read_agents_file};
use crate::tools::Ability;
use crate::{Activity, Ending, Env, Request, State, refusal};

pub(super) struct Copilot;

impl Program for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn login(&self) -> &'static dyn Login {
        &login::Copilot
    }

    fn equip(&self) -> &'static dyn Equip {
        &equipment::Copilot
    }

    fn model(&self, model: &str) -> Option<String> {
        static SERVED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:(claude-[a-z]+-[0-9])-([0-9])|auto|claude-[a-z]+-[0-9.]+|(?:gpt-|gemini-|grok-|o[0-9]).*)$")
                .expect("a valid pattern")
        });
        let model = model.strip_prefix("github-copilot/").unwrap_or(model);
        let found = SERVED.captures(model)?;
        // Anthropic's `claude-sonnet-4-5` is `claude-sonnet-4.5` here.
        Some(found.get(1).map_or(model.to_owned(), |major| format!("{}.{}", major.as_str(), &found[2])))
    }

    fn state(&self, home: &Path, env: &Env) -> State {
        let state = State::at("COPILOT_HOME", home.join(".copilot"), env);
        State {
            conversations: state.paths(&[
                "session-state",
                "session-store.db",
                "session-store.db-wal",
                "logs",
            ]),
            settings: state.paths(&[
                "copilot-instructions.md",
                "instructions",
                "skills",
                "agents",
                "installed-plugins",
            ]),
            copied: vec![
                // A trusted folder's hooks and MCP servers would run.
                Copied::Edited(state.folder.join("config.json"), |config, _| {
                    put(config, &["trustedFolders"], json!([]));
                }),
                Copied::Edited(state.folder.join("settings.json"), |settings, confined| {
                    if confined {
                        put(settings, &["sandbox", "enabled"], false);
                    }
                }),
            ],
            ..state
        }
    }

    fn installs_itself(&self) -> bool {
        true
    }

    fn isolate(&self, job: &mut Job) {
        // The built-in MCP server acts on GitHub in the user's name.
        let args = ["--disable-builtin-mcps", "--no-auto-update", "--no-remote-export"];
        job.args.extend(args.map(OsString::from));
        job.args.push(format!("--secret-env-vars={}", crate::login::COPILOT_TOKEN).into());
        // Each of these would trust the repository.
        let off = ["REPO_HOOKS", "WORKSPACE_MCP", "EXTENSIONS"];
        job.env.extend(off.map(|name| (format!("GITHUB_COPILOT_PROMPT_MODE_{name}").into(), "false".into())));
        set(job, &[("COPILOT_ALLOW_ALL", "false")]);
    }

    fn prepare(&self, request: &Request, job: &mut Job) -> io::Result<Box<dyn Dialect>> {
        // It prints the id only at the end, too late for a call that is interrupted.
        let (flag, id) = match &request.conversation {
            Some(conversation) => ("--resume", conversation.id().to_owned()),
            None => ("--session-id", Uuid::new_v4().to_string()),
        };
        job.args.extend(request.unattended(["--output-format=json", "--no-ask-user"]));
        let mut args = vec![format!("{flag}={id}")];
        args.extend(permissions(request));
        args.extend(request.effort.iter().map(|effort| format!("--reasoning-effort={effort}")));
        args.extend(request.model.iter().map(|model| format!("--model={model}")));
        job.args.extend(args.into_iter().map(OsString::from));
        let usage_file = request.temp.join(format!("gatecrew-usage-{}.json", Uuid::new_v4()));
        job.args.extend(["--usage-output-file".into(), (&usage_file).into()]);
        job.stdin = request.next_message().into_bytes();
        Ok(Box::new(Events { id: Some(id), usage_file, ending: None }))
    }

    fn show(&self, images: &[Image], job: &mut Job) {
        add_image_flags(job, "--attachment", images);
    }

    fn unknown_conversation(&self) -> &'static str {
        "No session, task, or name matched"
    }
}

/// Leaving a tool out of the list is what turns it off.
fn permissions(request: &Request) -> Vec<String> {
    let groups = [
        (Ability::Edit, "create,edit,apply_patch"),
        (Ability::Shell, "bash,read_bash,write_bash,stop_bash,list_bash"),
        (Ability::Fetch, "web_fetch"),
        (Ability::Search, "web_search"),
        (Ability::Skills, "skill"),
    ];
    let granted = groups.into_iter().filter(|(ability, _)| request.grants(*ability)).map(|(_, tools)| tools);
    let (served, mut args) = equipment::server_tools(request);
    let mut tools: Vec<&str> =
        granted.chain(["view,grep,rg,glob,sql"]).chain(served.iter().map(String::as_str)).collect();
    tools.extend(equipment::has_sub_agents(request).then_some("task,read_agent,list_agents,write_agent"));
    args.extend([
        format!("--available-tools={}", tools.join(",")),
        "--allow-all-paths".into(),
        "--allow-all-urls".into(),
    ]);
    match request.allowed_commands() {
        None => args.push("--allow-all-tools".into()),
        Some(commands) => {
            args.push("--allow-tool=write".into());
            args.extend(commands.iter().map(|command| format!("--allow-tool=shell({command}:*)")));
        }
    }
    args.extend(request.denied_commands().map(|command| format!("--deny-tool=shell({command}:*)")));
    args
}

struct Events {
    /// Until the conversation exists.
    id: Option<String>,
    usage_file: PathBuf,
    /// How the call stands. The end event says exit code 0 even after an abort.
    ending: Option<Ending>,
}

impl Dialect for Events {
    fn read(&mut self, line: &Value) -> Vec<Event> {
        let data = &line["data"];
        let event = match text(&line["type"]) {
            // A sub-agent's words and errors are not the call's.
            kind if !line["agentId"].is_null() && kind != "tool.execution_start" => None,
            "user.message" => self.id.take().map(Event::Opened),
            "assistant.turn_start" | "abort" => {
                self.ending = None;
                None
            }
            "assistant.message" => {
                let is_final = items(&data["toolRequests"]).is_empty();
                self.ending = is_final.then(|| Ending::Message(text(&data["content"]).to_owned()));
                Event::said(text(&data["content"]))
            }
            "tool.execution_start" => Some(Event::tool(text(&data["toolName"]), &data["arguments"])),
            "model.call_failure" if data["statusCode"] == 429 => {
                Some(Event::Hopeless(refusal::quota(text(&data["errorMessage"]), None)))
            }
            "assistant.turn_retry" => {
                Some(Event::Did(Activity::Retrying(text(&data["reason"]).replace('_', " "))))
            }
            "session.error" => {
                self.ending = Some(failure(data));
                None
            }
            "result" => Some(Event::Ended(match self.ending.take() {
                Some(Ending::Message(_)) if line["exitCode"] != 0 => Ending::Failed(String::new()),
                ending => ending.unwrap_or(Ending::Failed(String::new())),
            })),
            _ => None,
        };
        event.into_iter().collect()
    }

    fn finish(&mut self, exit: Exit, stderr: &str) -> Vec<Event> {
        let file = read_agents_file(&self.usage_file).and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let used =
            file.and_then(|file| usage(&file)).map(|total| Event::Used { total, own: Usage::default() });
        let has_no_login = self.id.is_some() && exit == Exit::Code(1) && stderr.contains("authenticat");
        used.into_iter()
            .chain(has_no_login.then(|| Event::Ended(Ending::Login(stderr.trim().into()))))
            .collect()
    }
}

fn failure(error: &Value) -> Ending {
    let said = text(&error["message"]);
    match (text(&error["errorType"]), error["statusCode"].as_u64()) {
        ("authentication" | "authorization", _) | (_, Some(401)) => Ending::Login(said.to_owned()),
        ("rate_limit" | "quota", _) | (_, Some(402 | 429)) => refusal::quota(said, None),
        _ => Ending::Failed(said.to_owned()),
    }
}

/// Of the whole conversation. Its input count includes the cached tokens, and it counts requests, not money.
fn usage(file: &Value) -> Option<Usage> {
    let models = file["modelMetrics"].as_object()?;
    let count = |key: &str| sum(models.values().map(|model| &model["usage"][key]));
    let (input, cached) = (count("inputTokens").filter(|input| *input > 0)?, count("cacheReadTokens"));
    let input = Some(input.saturating_sub(cached.unwrap_or(0)));
    Some(Usage { input, cached, output: count("outputTokens"), cost_usd: None })
}
