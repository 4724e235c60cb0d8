//! OpenCode, through `opencode run --format json`.

mod equipment;
mod sub_agents;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use gatecrew_process::{Exit, Job};
use gatecrew_report::{Usage, has_report};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{Dialect, Event, Program, add_image_flags, folder_for, set, sum, text};
use crate::equipment::{Equip, merge};
use crate::image::Image;
use crate::login::{self, Login};
use crate::request::variable;
use crate::state::{parse_settings, put};
use crate::tools::Ability;
use crate::{Activity, Ending, Env, Request, State, refusal, reset};

const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";

pub(super) struct OpenCode;

impl Program for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn login(&self) -> &'static dyn Login {
        &login::OpenCode
    }

    fn equip(&self) -> &'static dyn Equip {
        &equipment::OpenCode
    }

    fn model(&self, model: &str) -> Option<String> {
        let (provider, id) = model.split_once('/')?;
        (!provider.is_empty() && !id.is_empty()).then(|| model.to_owned())
    }

    fn state(&self, home: &Path, env: &Env) -> State {
        let state = State::inside("XDG_DATA_HOME", home.join(".local/share"), "opencode", env);
        State {
            conversations: state.paths(&["opencode.db", "opencode.db-wal", "storage", "snapshot", "log"]),
            shares_parent: true,
            scratch: &["XDG_STATE_HOME", "XDG_CACHE_HOME"],
            ..state
        }
    }

    fn installs_itself(&self) -> bool {
        true
    }

    /// Neither `OPENCODE_DISABLE_PROJECT_CONFIG` nor `OPENCODE_PURE` keeps it from importing the project's plugins.
    fn runs_unasked(&self, request: &Request) -> Option<String> {
        let (workspace, is_unvetted) = (&request.cwd, |name: &&str| !request.equipment.is_vetted(name));
        let has_files =
            |name: &&str| fs::read_dir(workspace.join(name)).is_ok_and(|mut files| files.next().is_some());
        let names_one = |name: &&str| {
            let file = Some(workspace.join(name)).filter(|file| file.is_file());
            let config = file.and_then(|file| fs::read(file).ok()).unwrap_or_default();
            // An escape could spell the key too.
            [r#""plugin"#, r"\u00"].iter().any(|mark| String::from_utf8_lossy(&config).contains(mark))
        };
        let folder =
            [".opencode/plugin", ".opencode/plugins"].into_iter().filter(is_unvetted).find(has_files);
        folder
            .or_else(|| equipment::CONFIGS.into_iter().filter(is_unvetted).find(names_one))
            .map(str::to_owned)
    }

    fn isolate(&self, job: &mut Job) {
        if job.confinement.is_some() {
            // If this fails, the program names the file.
            add_gitignore(&job.env);
        }
        let off = ["PROJECT_CONFIG", "AUTOUPDATE"];
        job.env.extend(off.map(|name| (format!("OPENCODE_DISABLE_{name}").into(), "1".into())));
        set(job, &[("OPENCODE_PRINT_LOGS", "1"), ("OPENCODE_LOG_LEVEL", "ERROR")]);
    }

    fn prepare(&self, request: &Request, job: &mut Job) -> io::Result<Box<dyn Dialect>> {
        let theirs = variable(&request.env, CONFIG_VARIABLE).unwrap_or_default();
        let mut config = parse_settings(theirs.as_encoded_bytes(), CONFIG_VARIABLE)?;
        put(&mut config, &["snapshot"], false);
        put(&mut config, &["share"], "disabled");
        let mut permission = limits(request);
        // An agent's own rules win over the general ones, and a project may give these some.
        for agent in ["build", "general", "explore"] {
            merge(&mut config, &json!({"agent": {agent: {"permission": permission}}}));
        }
        equipment::add_rules(request, &mut permission);
        permission["question"] = json!("deny");
        set(job, &[(CONFIG_VARIABLE, &config.to_string()), ("OPENCODE_PERMISSION", &permission.to_string())]);

        // Without `--auto`, a question ends the run with exit 0. A title saves a request.
        job.args.extend(request.unattended(["run", "--format=json", "--auto", "--title=gatecrew", "--dir"]));
        // Its log would spoil the screen.
        job.env.retain(|(name, _)| request.screen.is_none() || name != "OPENCODE_PRINT_LOGS");
        job.args.push(request.cwd.clone().into());
        // Only `opencode run` has this option.
        let effort = request.effort.iter().filter(|_| request.screen.is_none());
        job.args.extend(effort.map(|effort| format!("--variant={effort}").into()));
        job.args.extend(request.model.iter().map(|model| format!("--model={model}").into()));
        job.args.extend(request.conversation.iter().map(|known| format!("--session={}", known.id()).into()));
        job.stdin = request.next_message().into_bytes();
        Ok(Box::new(Events { folder: folder_for(self, job), began: Timestamp::now(), ..Events::default() }))
    }

    /// It waits out a rate limit in silence, however long. Its log has the provider's words, but no status.
    fn notice(&self, line: &str) -> Option<Event> {
        let (_, error) = line.split_once(r#"message="stream error""#)?.1.split_once("error.error=")?;
        let error = error.trim().trim_matches('"');
        Some(if refusal::speaks_of_quota(error) {
            Event::Hopeless(refusal::quota(error, None))
        } else {
            Event::Did(Activity::Retrying(error.to_owned()))
        })
    }

    fn show(&self, images: &[Image], job: &mut Job) {
        add_image_flags(job, "--file", images);
    }

    fn unknown_conversation(&self) -> &'static str {
        "Session not found"
    }
}

/// It writes this file to its config folder when it first runs, and ends if the folder is read-only.
fn add_gitignore(env: &Env) -> Option<()> {
    let mut file = fs::File::create_new(equipment::config_folder(env)?.join(".gitignore")).ok()?;
    file.write_all(b"node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n").ok()
}

/// Of the patterns for one tool, the last that matches counts.
fn limits(request: &Request) -> Value {
    let mut commands = Map::new();
    if let Some(allowed) = request.allowed_commands() {
        commands.insert("*".into(), json!("deny"));
        commands.extend(allowed.iter().map(|command| (format!("{command}*"), json!("allow"))));
    }
    for command in request.denied_commands() {
        commands.shift_remove(&format!("{command}*"));
        commands.insert(format!("{command}*"), json!("deny"));
    }
    let mut permission = if commands.is_empty() { json!({}) } else { json!({"bash": commands}) };
    let withheld = request.withheld(&[
        (Ability::Edit, &["edit"]),
        (Ability::Shell, &["bash"]),
        (Ability::Fetch, &["webfetch"]),
        (Ability::Search, &["websearch"]),
        (Ability::Skills, &["skill"]),
    ]);
    for tool in withheld {
        permission[tool] = json!("deny");
    }
    permission
}

#[derive(Default)]
struct Events {
    session: Option<String>,
    /// The program's folder.
    folder: PathBuf,
    began: Timestamp,
    has_delegated: bool,
    /// The text of the current step.
    message: Vec<String>,
    /// Whether the last step ended the model's turn. There is no end event.
    stopped: bool,
    usage: Usage,
}

impl Dialect for Events {
    fn read(&mut self, line: &Value) -> Vec<Event> {
        let (mut events, part) = (Vec::new(), &line["part"]);
        if let Some(id) = line["sessionID"].as_str().filter(|_| self.session.is_none()) {
            self.session = Some(id.to_owned());
            events.push(Event::Opened(id.to_owned()));
        }
        match text(&line["type"]) {
            "step_start" => (self.message, self.stopped) = (Vec::new(), false),
            "text" => {
                self.message.push(text(&part["text"]).to_owned());
                events.extend(Event::said(text(&part["text"])));
            }
            "tool_use" => {
                self.has_delegated |= part["tool"] == "task";
                events.push(Event::tool(text(&part["tool"]), &part["state"]["input"]));
            }
            "step_finish" => {
                self.count(part);
                events.push(Event::Used { total: Usage::default(), own: self.usage });
                self.stopped = part["reason"] == "stop";
                // It also stops after summing up a long conversation, and then goes on.
                events.extend(self.result().filter(|_| has_report(&self.message.join("\n"))));
            }
            "error" => {
                self.stopped = false;
                events.push(Event::Ended(failure(&line["error"])));
            }
            _ => {}
        }
        events
    }

    fn finish(&mut self, exit: Exit, _stderr: &str) -> Vec<Event> {
        let mut events = Vec::from_iter(self.result().filter(|_| exit == Exit::Code(0)));
        if let Some(session) = self.session.as_ref().filter(|_| self.has_delegated) {
            match sub_agents::steps(&self.folder, session, self.began) {
                Ok(steps) => steps.iter().for_each(|step| self.count(step)),
                Err(error) => events.push(Event::Did(Activity::Withheld(format!(
                    "What opencode's sub-agents used is not counted, since its database can't be read: {error}"
                )))),
            }
            events.push(Event::Used { total: Usage::default(), own: self.usage });
        }
        events
    }
}

impl Events {
    fn result(&self) -> Option<Event> {
        self.stopped.then(|| Event::Ended(Ending::Message(self.message.join("\n"))))
    }

    /// Each step has its own figures. They are 0 where the provider gave no count, or the model has no price.
    fn count(&mut self, step: &Value) {
        let (tokens, usage) = (&step["tokens"], &mut self.usage);
        if sum([&tokens["input"], &tokens["output"]]).is_some_and(|tokens| tokens > 0) {
            usage.input = sum([&json!(usage.input), &tokens["input"], &tokens["cache"]["write"]]);
            usage.cached = sum([&json!(usage.cached), &tokens["cache"]["read"]]);
            usage.output = sum([&json!(usage.output), &tokens["output"], &tokens["reasoning"]]);
        }
        if let Some(cost) = step["cost"].as_f64().filter(|cost| *cost > 0.0) {
            usage.cost_usd = Some(usage.cost_usd.unwrap_or(0.0) + cost);
        }
    }
}

fn failure(error: &Value) -> Ending {
    let data = &error["data"];
    let said = data["message"].as_str().unwrap_or(text(&error["name"]));
    match (text(&error["name"]), data["statusCode"].as_u64()) {
        ("ProviderAuthError", _) | (_, Some(401)) => Ending::Login(said.to_owned()),
        (_, Some(402 | 429)) => {
            let wait = text(&data["responseHeaders"]["retry-after"]).parse().ok();
            refusal::quota(said, wait.and_then(|seconds| reset::after(seconds, Timestamp::now())))
        }
        _ => Ending::Failed(said.to_owned()),
    }
}
