//! Codex, through `codex exec --json`.

mod equipment;
mod sub_agents;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use gatecrew_process::{Exit, Job};
use gatecrew_report::Usage;
use jiff::Timestamp;
use serde_json::Value;

use super::{Dialect, Event, Program, add_image_flags, folder_for, items, text};
use crate::equipment::Equip;
use crate::image::Image;
use crate::login::{self, Login};
use crate::state::Copied;
use crate::tools::Ability;
use crate::{Activity, Ending, Env, Request, State, refusal};

pub(super) struct Codex;

impl Program for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn login(&self) -> &'static dyn Login {
        &login::Codex
    }

    fn equip(&self) -> &'static dyn Equip {
        &equipment::Codex
    }

    fn model(&self, model: &str) -> Option<String> {
        let model = model.strip_prefix("openai/").unwrap_or(model);
        let is_o_series =
            model.strip_prefix('o').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        (is_o_series || model.starts_with("gpt-") || model.starts_with("codex-")).then(|| model.to_owned())
    }

    fn state(&self, home: &Path, env: &Env) -> State {
        let state = State::at("CODEX_HOME", home.join(".codex"), env);
        State {
            conversations: state.paths(&["sessions", "archived_sessions", "history.jsonl", "memories"]),
            settings: state.paths(&[
                "AGENTS.md",
                "AGENTS.override.md",
                "rules",
                ".env",
                "hooks.json",
                "prompts",
            ]),
            copied: vec![Copied::Plain(state.folder.join("config.toml"), "")],
            ..state
        }
    }

    fn prepare(&self, request: &Request, job: &mut Job) -> io::Result<Box<dyn Dialect>> {
        // A JSON string is a TOML string too.
        let workspace = Value::from(request.cwd.canonicalize()?.to_string_lossy());
        let (mut settings, flags) = equipment::arguments(request)?;
        settings.extend([
            "project_doc_max_bytes=0".to_owned(),
            // An untrusted project's config, hooks and rules don't load.
            format!(r#"projects={{{workspace}={{trust_level="untrusted"}}}}"#),
            "features.memories=false".to_owned(),
            "features.unbounded_connection_retries=false".to_owned(),
        ]);
        if !request.grants(Ability::Search) {
            settings.push(r#"web_search="disabled""#.to_owned());
        }
        job.args.extend(request.unattended(["exec", "--json", "--skip-git-repo-check"]));
        job.args.extend(flags.into_iter().map(OsString::from));
        if request.screen.is_some() {
            // Its shared server would have other settings, and no sandbox.
            job.args.push("--no-daemon".into());
            settings.push("check_for_update_on_startup=false".to_owned());
        }
        if request.confinement.is_some() {
            // Its own sandbox can't start under Landlock, and then every command fails.
            job.args.push("--sandbox=danger-full-access".into());
        } else {
            // Readers too: they build and run tests.
            job.args.extend([
                "--sandbox=workspace-write".into(),
                "--add-dir".into(),
                request.cwd.join(".git").into(),
            ]);
            settings.push("sandbox_workspace_write.network_access=true".to_owned());
        }
        settings.extend(
            request
                .effort
                .iter()
                .map(|it| format!("model_reasoning_effort='{}'", it.replace("max", "xhigh"))),
        );
        job.args.extend(settings.into_iter().flat_map(|setting| ["-c".into(), setting.into()]));
        job.args.extend(request.model.iter().map(|model| format!("--model={model}").into()));
        job.args.extend(
            request.conversation.iter().flat_map(|conversation| ["resume".into(), conversation.id().into()]),
        );
        job.args.extend(request.unattended(["-"]));
        // Its only other way to add instructions is an argument, which is too short for some and open to `ps`.
        job.stdin = request.next_message().into_bytes();
        let delegated = request.grants(Ability::SubAgents).then(|| (folder_for(self, job), Timestamp::now()));
        Ok(Box::new(Events { delegated, ..Events::default() }))
    }

    fn show(&self, images: &[Image], job: &mut Job) {
        // It would take a comma for the end of a path.
        add_image_flags(
            job,
            "--image",
            images.iter().filter(|image| !image.path.to_string_lossy().contains(',')),
        );
    }

    fn unknown_conversation(&self) -> &'static str {
        "no rollout found"
    }
}

#[derive(Default)]
struct Events {
    /// The end event has no text. A message that a tool call follows was not the final one.
    last_message: String,
    thread: String,
    /// Where sub-agents would leave their conversations, and when the call began.
    delegated: Option<(PathBuf, Timestamp)>,
}

impl Dialect for Events {
    fn read(&mut self, line: &Value) -> Vec<Event> {
        let item = &line["item"];
        let event = match (text(&line["type"]), text(&item["type"])) {
            ("thread.started", _) => {
                text(&line["thread_id"]).clone_into(&mut self.thread);
                Event::Opened(self.thread.clone())
            }
            ("item.completed", "agent_message") => {
                text(&item["text"]).clone_into(&mut self.last_message);
                Event::Did(Activity::Said(self.last_message.clone()))
            }
            ("item.started", kind) => {
                let Some(activity) = tool(kind, item) else { return Vec::new() };
                self.last_message.clear();
                Event::Did(activity)
            }
            // These are retry notices, and carry the HTTP status only in their text.
            ("error", _) if text(&line["message"]).starts_with("Reconnecting") => {
                let notice = text(&line["message"]);
                let reason =
                    notice.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or(notice);
                refusal::in_error(reason)
                    .map_or_else(|| Event::Did(Activity::Retrying(reason.to_owned())), Event::Hopeless)
            }
            ("turn.failed", _) => Event::Ended(Ending::Failed(text(&line["error"]["message"]).to_owned())),
            ("turn.completed", _) => {
                let used = Event::Used { total: usage(&line["usage"]), own: Usage::default() };
                return vec![used, Event::Ended(Ending::Message(std::mem::take(&mut self.last_message)))];
            }
            _ => return Vec::new(),
        };
        vec![event]
    }

    fn finish(&mut self, _exit: Exit, _stderr: &str) -> Vec<Event> {
        let used =
            self.delegated.iter().flat_map(|(folder, since)| sub_agents::used(folder, &self.thread, *since));
        used.map(Event::AlsoUsed).collect()
    }
}

fn tool(kind: &str, item: &Value) -> Option<Activity> {
    Some(match kind {
        "command_execution" => {
            let command = text(&item["command"]);
            match shlex::split(command).as_deref() {
                Some([_shell, flag, script]) if flag == "-lc" || flag == "-c" => {
                    Activity::tool("shell", script)
                }
                _ => Activity::tool("shell", command),
            }
        }
        "file_change" => {
            let paths: Vec<&str> =
                items(&item["changes"]).iter().map(|change| text(&change["path"])).collect();
            Activity::tool("edit", &paths.join(", "))
        }
        "mcp_tool_call" => Activity::tool(text(&item["tool"]), text(&item["server"])),
        "collab_tool_call" => Activity::tool(text(&item["tool"]), text(&item["prompt"])),
        "web_search" => Activity::tool("search", text(&item["query"])),
        _ => return None,
    })
}

/// Its input count includes the cached tokens.
fn usage(counts: &Value) -> Usage {
    let cached = counts["cached_input_tokens"].as_u64();
    Usage {
        input: counts["input_tokens"].as_u64().map(|input| input.saturating_sub(cached.unwrap_or(0))),
        cached,
        output: counts["output_tokens"].as_u64(),
        cost_usd: None,
    }
}
