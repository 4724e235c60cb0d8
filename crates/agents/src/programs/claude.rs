//! Claude Code, through `claude -p --output-format stream-json`.

pub(super) mod equipment;
mod prohibitions;

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::path::Path;

use gatecrew_process::Job;
use gatecrew_report::Usage;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Dialect, Event, Program, as_text, items, text};
use crate::equipment::Equip;
use crate::image::Image;
use crate::login::{self, Login};
use crate::request::variable;
use crate::state::Copied;
use crate::{Activity, Ending, Env, Request, State, refusal, reset, state};

const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

/// A rate limit that lasts this long is waited out by the engine, which shows the wait and can fall back.
const PATIENCE_MS: f64 = 3000.0;

pub(super) struct Claude;

impl Program for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn login(&self) -> &'static dyn Login {
        &login::Claude
    }

    fn equip(&self) -> &'static dyn Equip {
        &equipment::Claude
    }

    fn model(&self, model: &str) -> Option<String> {
        let model = model.strip_prefix("anthropic/").unwrap_or(model);
        let is_alias =
            ["sonnet", "opus", "haiku", "fable", "opusplan"].contains(&model.trim_end_matches("[1m]"));
        // `claude-sonnet-4.5` is Copilot's spelling; `us.anthropic.claude-…` is Bedrock's.
        if model.starts_with("claude-") {
            return Some(model.replace('.', "-"));
        }
        (is_alias || model.contains("anthropic.claude-")).then(|| model.to_owned())
    }

    fn state(&self, home: &Path, env: &Env) -> State {
        let state = State::at(FOLDER_VARIABLE, home.join(".claude"), env);
        let account_folder = variable(env, FOLDER_VARIABLE).map_or(home, Path::new);
        State {
            conversations: state.paths(&["projects", "history.jsonl", "file-history", "plans"]),
            settings: state.paths(&[
                "settings.json",
                "CLAUDE.md",
                "rules",
                "skills",
                "commands",
                "agents",
                "hooks",
                "output-styles",
            ]),
            copied: vec![Copied::Plain(account_folder.join(".claude.json"), "{}")],
            ..state
        }
    }

    fn prepare(&self, request: &Request, job: &mut Job) -> io::Result<Box<dyn Dialect>> {
        let role = request.temp.join("gatecrew-role.md");
        state::replace(&role, request.instructions.as_bytes())?;
        job.args.extend(request.unattended([
            "-p",
            "--output-format=stream-json",
            "--verbose",
            "--include-hook-events",
        ]));
        // Skipping permissions is refused as root. This mode allows what is listed, and nobody answers the rest.
        let mut args = vec!["--permission-mode=default".to_owned()];
        args.extend(request.model.iter().map(|model| format!("--model={model}")));
        args.extend(
            request.effort.iter().map(|effort| format!("--effort={}", effort.replace("minimal", "low"))),
        );
        args.extend(request.budget_usd.iter().map(|budget| format!("--max-budget-usd={budget}")));
        args.extend(
            request.conversation.iter().map(|conversation| format!("--resume={}", conversation.id())),
        );
        job.args.extend(args.into_iter().map(OsString::from));
        job.args.extend(["--append-system-prompt-file".into(), role.into()]);
        equipment::add_arguments(request, job)?;

        // Memory would carry one role's notes to another, and an `@path` in a task is text.
        let mut off =
            request.unattended(["CLAUDE_CODE_DISABLE_FILE_MENTIONS", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"]);
        off.push("CLAUDE_CODE_DISABLE_AUTO_MEMORY".into());
        job.env.extend(off.into_iter().map(|name| (name, "1".into())));
        job.env.extend([
            ("DISABLE_AUTOUPDATER".into(), "1".into()),
            ("CLAUDE_CODE_TMPDIR".into(), (&request.temp).into()),
        ]);

        let has_role = request.conversation.is_none() || request.role_is_known();
        let prompt = if has_role { request.prompt.clone() } else { request.whole_prompt() };
        job.stdin = as_text(prompt).into_bytes();
        Ok(Box::<Events>::default())
    }

    fn show(&self, images: &[Image], job: &mut Job) {
        let block = |image: &Image| json!({"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64()}});
        let words = json!({"type": "text", "text": String::from_utf8_lossy(&job.stdin)});
        let content: Vec<Value> = images.iter().map(block).chain([words]).collect();
        let message = json!({"type": "user", "message": {"role": "user", "content": content}});
        job.args.push("--input-format=stream-json".into());
        job.stdin = format!("{message}\n").into_bytes();
    }

    fn unknown_conversation(&self) -> &'static str {
        "No conversation found"
    }
}

#[derive(Default)]
struct Events {
    /// A subscription's token is renewed after a first 401; a key is not.
    renews_login: bool,
    waited_ms: f64,
    resets_at: Option<i64>,
    /// The kind of error in the last message, which the program wrote in the model's place.
    error: String,
    /// The events for which a hook has failed.
    failed_hooks: HashSet<String>,
}

impl Dialect for Events {
    fn read(&mut self, line: &Value) -> Vec<Event> {
        match (text(&line["type"]), text(&line["subtype"])) {
            ("system", "init") => {
                self.renews_login = line["apiKeySource"] == "none";
                let unreached = items(&line["mcp_servers"]).iter().filter_map(unreached);
                [Event::Opened(text(&line["session_id"]).to_owned())].into_iter().chain(unreached).collect()
            }
            ("system", "hook_response") if line["outcome"] == "error" => self.hook_error(line),
            ("system", "api_retry") => self.retry(line),
            ("rate_limit_event", _) => {
                let limit = &line["rate_limit_info"];
                self.resets_at = limit["resetsAt"].as_i64().filter(|_| limit["status"] == "rejected");
                Vec::new()
            }
            // A sub-agent's words and errors are not the call's.
            ("assistant", _) if !line["parent_tool_use_id"].is_null() => items(&line["message"]["content"])
                .iter()
                .filter(|block| block["type"] == "tool_use")
                .filter_map(activity)
                .collect(),
            ("assistant", _) => {
                text(&line["error"]).clone_into(&mut self.error);
                if line["message"]["model"] == "<synthetic>" {
                    return Vec::new();
                }
                self.waited_ms = 0.0;
                items(&line["message"]["content"]).iter().filter_map(activity).collect()
            }
            ("result", _) => vec![usage(line), Event::Ended(self.ending(line))],
            _ => Vec::new(),
        }
    }
}

impl Events {
    fn hook_error(&mut self, line: &Value) -> Vec<Event> {
        let (event, said) = (text(&line["hook_event"]), text(&line["output"]));
        // With 2, a hook says no.
        let has_failed = line["exit_code"] != 2 || event == "SessionStart";
        let note = (has_failed && self.failed_hooks.insert(event.to_owned()))
            .then(|| Activity::Withheld(format!("A {event} hook of claude fails in a run. {said}")));
        note.into_iter().chain([Activity::Complained(said.to_owned())]).map(Event::Did).collect()
    }

    fn retry(&mut self, line: &Value) -> Vec<Event> {
        let status = line["error_status"].as_u64();
        let reason = text(&line["error"]).replace('_', " ");
        let reason = status.map_or(reason.clone(), |status| format!("{reason} (HTTP {status})"));
        let delay_ms = line["retry_delay_ms"].as_f64().unwrap_or(PATIENCE_MS);
        self.waited_ms += delay_ms;
        let ending = match status {
            Some(401) if !self.renews_login || line["attempt"] != 1 => Ending::Login(reason),
            // Bedrock's way to refuse a login.
            Some(403) if line["error"] == "authentication_failed" && line["attempt"] != 1 => {
                Ending::Login(reason)
            }
            Some(429) if self.waited_ms >= PATIENCE_MS => {
                // A short delay is only the program's own back-off.
                let told =
                    reset::after(delay_ms / 1000.0, Timestamp::now()).filter(|_| delay_ms >= PATIENCE_MS);
                Ending::Quota { resets_at: self.resets_at.or(told), message: reason }
            }
            _ => return vec![Event::Did(Activity::Retrying(reason))],
        };
        vec![Event::Hopeless(ending)]
    }

    /// The subtype is `success` even when the call has failed.
    fn ending(&self, line: &Value) -> Ending {
        let (subtype, result) = (text(&line["subtype"]), text(&line["result"]));
        if line["is_error"] == false && subtype == "success" && self.error.is_empty() {
            return Ending::Message(result.to_owned());
        }
        let errors = items(&line["errors"]).iter().map(text);
        let said = errors.chain([result]).collect::<Vec<_>>().join("\n").trim().to_owned();
        match (subtype, line["api_error_status"].as_u64(), self.error.as_str()) {
            ("error_max_budget_usd", ..) => Ending::OverBudget,
            (_, Some(429), _) | (.., "rate_limit" | "billing_error") => refusal::quota(&said, self.resets_at),
            (_, Some(401), _) | (.., "authentication_failed") => Ending::Login(said),
            _ => Ending::Failed(said),
        }
    }
}

fn unreached(server: &Value) -> Option<Event> {
    let why = match text(&server["status"]) {
        "failed" => "it did not start",
        "needs-auth" => "it needs a login",
        _ => return None,
    };
    let name = text(&server["name"]);
    Some(Event::Did(Activity::Withheld(format!("claude goes without the MCP server {name}, since {why}."))))
}

fn activity(block: &Value) -> Option<Event> {
    match text(&block["type"]) {
        "text" => Event::said(text(&block["text"])),
        "tool_use" => Some(Event::tool(text(&block["name"]), &block["input"])),
        _ => None,
    }
}

fn usage(result: &Value) -> Event {
    let total = Usage { cost_usd: cost(&result["total_cost_usd"]), ..by_model(&result["modelUsage"]) };
    let counts = &result["usage"];
    let written = counts["cache_creation_input_tokens"].as_u64().unwrap_or(0);
    // `usage` leaves out the last request of a call that ran over its budget, but older releases have nothing else.
    let own = match &result["model_usage_since_last_result"] {
        Value::Null => Usage {
            input: counts["input_tokens"].as_u64().map(|input| input.saturating_add(written)),
            cached: counts["cache_read_input_tokens"].as_u64(),
            output: counts["output_tokens"].as_u64(),
            cost_usd: None,
        },
        models => by_model(models),
    };
    Event::Used { total, own }
}

fn cost(value: &Value) -> Option<f64> {
    value.as_f64().filter(|cost| *cost >= 0.0)
}

/// The sum of a table of usage by model.
fn by_model(table: &Value) -> Usage {
    let Some(models) = table.as_object() else { return Usage::default() };
    let sum = |keys: &[&str]| {
        let counts = models.values().flat_map(|model| keys.iter().filter_map(|key| model[key].as_u64()));
        Some(counts.fold(0, u64::saturating_add))
    };
    Usage {
        input: sum(&["inputTokens", "cacheCreationInputTokens"]),
        cached: sum(&["cacheReadInputTokens"]),
        output: sum(&["outputTokens"]),
        cost_usd: models.values().map(|model| cost(&model["costUSD"])).sum(),
    }
}
