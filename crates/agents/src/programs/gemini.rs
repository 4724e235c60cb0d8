//! Gemini CLI, through `gemini --output-format stream-json`.

mod equipment;

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use gatecrew_process::{Exit, Job};
use gatecrew_report::Usage;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::{Dialect, Event, Program, folder_for, set, text};
use crate::equipment::Equip;
use crate::login::{self, Login};
use crate::state::{self, Copied, put};
use crate::tools::Ability;
use crate::{Activity, Ending, Env, Request, State, refusal};

const INSTRUCTIONS: &str = "GEMINI.md";

pub(super) struct Gemini;

impl Program for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn login(&self) -> &'static dyn Login {
        &login::Gemini
    }

    fn equip(&self) -> &'static dyn Equip {
        &equipment::Gemini
    }

    fn model(&self, model: &str) -> Option<String> {
        let model = model.strip_prefix("google/").unwrap_or(model);
        let is_alias = ["auto", "pro", "flash", "flash-lite"].contains(&model);
        (is_alias || model.starts_with("gemini-")).then(|| model.to_owned())
    }

    fn state(&self, home: &Path, env: &Env) -> State {
        let state = State::inside("GEMINI_CLI_HOME", home.into(), ".gemini", env);
        State {
            conversations: state.paths(&["tmp", "history"]),
            settings: state.paths(&[".env", "skills", "commands", "extensions", "policies"]),
            copied: vec![Copied::Edited(state.folder.join("settings.json"), settings)],
            ..state
        }
    }

    /// Its variables could name another server, or code to load.
    fn runs_unasked(&self, request: &Request) -> Option<String> {
        let path = ".gemini/.env";
        (request.cwd.join(path).exists() && !request.equipment.is_vetted(path)).then(|| path.to_owned())
    }

    fn isolate(&self, job: &mut Job) {
        // An untrusted project's settings, hooks, MCP servers, skills and GEMINI.md don't load.
        set(job, &[("GEMINI_CLI_TRUST_WORKSPACE", "false"), ("NO_BROWSER", "true")]);
        if job.confinement.is_some() {
            set(job, &[("GEMINI_SANDBOX", "false")]);
        }
    }

    fn prepare(&self, request: &Request, job: &mut Job) -> io::Result<Box<dyn Dialect>> {
        let file = request.temp.join("gatecrew-policy.toml");
        state::replace(&file, policy(request).as_bytes())?;
        // An untrusted folder refuses every git command. This flag takes effect after the settings are read, so the
        // project's stay out, as long as the program doesn't start itself a second time.
        job.args.extend(["--skip-trust".into(), "--approval-mode=yolo".into()]);
        set(job, &[("GEMINI_CLI_NO_RELAUNCH", "true")]);
        // At a TERM it takes the whole turn out of its stored conversation, though the files keep what it did.
        job.gets_no_warning = request.screen.is_none();
        job.args.extend(request.unattended(["--output-format=stream-json"]));
        job.args.extend(["--policy".into(), file.into()]);
        // A file that is named takes the place of the user's own.
        let own = Some(folder_for(self, job).join("policies")).filter(|own| own.exists());
        job.args.extend(own.into_iter().flat_map(|own| ["--policy".into(), own.into()]));
        job.args.push(format!("--allowed-mcp-server-names={}", equipment::allowed_servers(request)).into());
        job.args.extend(request.model.iter().map(|model| format!("--model={model}").into()));
        job.args.extend(request.conversation.iter().map(|known| format!("--resume={}", known.id()).into()));
        // Its file tools refuse any path outside the folders that it is given.
        for folder in request.files.iter().filter_map(|file| file.parent()).collect::<BTreeSet<_>>() {
            job.args.extend(["--include-directories".into(), folder.into()]);
        }
        // Its only place for a role would replace its own system prompt.
        job.stdin = without_mentions(&request.next_message(), &request.cwd).into_bytes();
        Ok(Box::<Events>::default())
    }

    /// It retries for minutes, and says so only here.
    fn notice(&self, line: &str) -> Option<Event> {
        let (_, reason) = line.strip_prefix("Attempt ")?.split_once(" failed")?;
        Some(if reason.starts_with(" with status 429") || reason.contains("Retrying after") {
            Event::Hopeless(refusal::quota(line, None))
        } else {
            Event::Did(Activity::Retrying(line.to_owned()))
        })
    }

    fn unknown_conversation(&self) -> &'static str {
        "Error resuming session"
    }
}

fn settings(settings: &mut Value, _confined: bool) {
    // With this on, it refuses to start in an untrusted folder. The variable keeps the folder untrusted.
    put(settings, &["security", "folderTrust", "enabled"], false);
    put(settings, &["context", "fileName"], INSTRUCTIONS);
    put(settings, &["advanced", "ignoreLocalEnv"], true);
    put(settings, &["general", "enableAutoUpdate"], false);
    // Otherwise `@word` in a task attaches any file with that word in its name.
    put(settings, &["context", "fileFiltering", "enableRecursiveFileSearch"], false);
}

/// Rules win over the approval mode. The user's own lie between the one that allows all and the role's limits.
fn policy(request: &Request) -> String {
    const SHELL: &str = "run_shell_command";
    const DELEGATE: &str = "invoke_agent";
    // JSON strings and lists of them are TOML too.
    let rule = |priority: u16, decision: &str, tools: Value, command: Option<&str>| {
        let command =
            command.map(|prefix| format!("commandPrefix = {}\n", json!(prefix))).unwrap_or_default();
        format!(
            "[[rule]]\ntoolName = {tools}\n{command}decision = \"{decision}\"\npriority = {priority}\nallowRedirection = true\n"
        )
    };
    let mut denied = vec!["enter_plan_mode", "ask_user", "save_memory"];
    denied.extend(request.withheld(&[
        (Ability::Edit, &["write_file", "replace"]),
        (Ability::Shell, &[SHELL]),
        (Ability::Fetch, &["web_fetch"]),
        (Ability::Search, &["google_web_search"]),
        (Ability::SubAgents, &[DELEGATE]),
    ]));
    let mut rules = vec![rule(0, "allow", json!("*"), None), rule(999, "deny", json!(denied), None)];
    if let Some(commands) = request.allowed_commands() {
        rules.push(rule(997, "deny", json!(SHELL), None));
        rules.extend(commands.into_iter().map(|command| rule(998, "allow", json!(SHELL), Some(command))));
    }
    rules.extend(request.denied_commands().map(|command| rule(999, "deny", json!(SHELL), Some(command))));
    if let Some(names) = request.sub_agents() {
        rules.push(rule(997, "deny", json!(DELEGATE), None));
        let pattern = |name| json!(format!("\"agent_name\":\"{}\"", regex::escape(name)));
        rules.extend(names.into_iter().map(|name| {
            format!("{}argsPattern = {}\n", rule(998, "allow", json!(DELEGATE), None), pattern(name))
        }));
    }
    rules.concat()
}

/// `@path` would attach that file. The model sees the escape, so it goes only where the file exists.
fn without_mentions(prompt: &str, cwd: &Path) -> String {
    static MENTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"@"?([^\s,;!?()\[\]{}"'`]+)"#).expect("a valid pattern"));
    let escape = |found: &Captures| {
        let escape = if cwd.join(found[1].trim_end_matches('.')).exists() { "\\" } else { "" };
        format!("{escape}{}", &found[0])
    };
    MENTION.replace_all(prompt, escape).into_owned()
}

#[derive(Default)]
struct Events {
    /// The pieces since the last tool call.
    message: String,
    /// An error that no more text has followed.
    error: Option<String>,
}

impl Dialect for Events {
    fn read(&mut self, line: &Value) -> Vec<Event> {
        match text(&line["type"]) {
            "init" => return vec![Event::Opened(text(&line["session_id"]).to_owned())],
            "message" if line["role"] == "assistant" => {
                self.error = None;
                self.message.push_str(text(&line["content"]));
            }
            "error" if line["severity"] == "error" => self.error = Some(text(&line["message"]).to_owned()),
            "tool_use" => {
                let tool = Event::tool(text(&line["tool_name"]), &line["parameters"]);
                return Event::said(&std::mem::take(&mut self.message)).into_iter().chain([tool]).collect();
            }
            "result" => {
                if line["status"] != "success" {
                    let said = line["error"]["message"].as_str().map(str::to_owned);
                    self.error = said.or(self.error.take()).or(Some(String::new()));
                }
                let ending = self.error.clone().map_or(Ending::Message(self.message.clone()), Ending::Failed);
                let used = Event::Used { total: Usage::default(), own: usage(&line["stats"]) };
                return Event::said(&self.message).into_iter().chain([used, Event::Ended(ending)]).collect();
            }
            _ => {}
        }
        Vec::new()
    }

    /// The HTTP status is only in the exit code, modulo 256. 41 is its own code for a missing login.
    fn finish(&mut self, exit: Exit, stderr: &str) -> Vec<Event> {
        let said = self.error.as_deref().unwrap_or(stderr).trim();
        let ending = match exit {
            Exit::Code(41 | 145) => Ending::Login(said.to_owned()),
            // A wrong key is answered with 400.
            Exit::Code(144) if said.contains("API key") => Ending::Login(said.to_owned()),
            Exit::Code(173) => refusal::quota(said, None),
            _ => return Vec::new(),
        };
        vec![Event::Ended(ending)]
    }
}

/// Thinking is paid as output, but counted only in the total.
fn usage(stats: &Value) -> Usage {
    let Some(total) = stats["total_tokens"].as_u64().filter(|total| *total > 0) else {
        return Usage::default();
    };
    Usage {
        input: stats["input"].as_u64(),
        cached: stats["cached"].as_u64(),
        output: stats["input_tokens"].as_u64().map(|input| total.saturating_sub(input)),
        cost_usd: None,
    }
}
