//! The seam for agent programs. Each is one file that says how it is started and what its events mean.

pub(crate) mod acp;
mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;

use std::io;
use std::path::{Path, PathBuf};

use gatecrew_process::{Exit, Job};
use gatecrew_report::Usage;
use serde_json::Value;

use crate::equipment::Equip;
use crate::image::Image;
use crate::login::Login;
use crate::request::variable;
use crate::{Activity, Ending, Env, Request, State};

/// In order of preference.
pub(crate) const PROGRAMS: &[&dyn Program] =
    &[&claude::Claude, &codex::Codex, &gemini::Gemini, &opencode::OpenCode, &copilot::Copilot];

pub(crate) trait Program: Sync {
    /// The name of the backend and of the executable.
    fn name(&self) -> &'static str;

    fn login(&self) -> &'static dyn Login;

    fn equip(&self) -> &'static dyn Equip;

    /// Its spelling of a lower-case model id, if it serves that model.
    fn model(&self, model: &str) -> Option<String>;

    fn state(&self, home: &Path, env: &Env) -> State;

    /// Whether its first start writes to the user's home what every later start needs.
    fn installs_itself(&self) -> bool {
        false
    }

    /// An unvetted file or folder in the workspace, with code or variables that it would load whatever it is told.
    fn runs_unasked(&self, _request: &Request) -> Option<String> {
        None
    }

    /// Keeps the repository from configuring it, in ways that also hold over ACP.
    fn isolate(&self, _job: &mut Job) {}

    /// Adds the arguments, variables and input, and returns the reader of what it will print. With a
    /// [`screen`](Request::screen), the job is its interactive form.
    fn prepare(&self, request: &Request, job: &mut Job) -> io::Result<Box<dyn Dialect>>;

    /// Adds one or more images to the message of a prepared job. Without this, its model opens their files itself.
    fn show(&self, _images: &[Image], _job: &mut Job) {}

    /// Reads a line of its stderr.
    fn notice(&self, _line: &str) -> Option<Event> {
        None
    }

    /// Words of its error for a conversation that it doesn't have, for which no program has a code.
    fn unknown_conversation(&self) -> &'static str;
}

/// Reads the lines of one call. Lines that it doesn't know mean nothing.
pub(crate) trait Dialect {
    fn read(&mut self, line: &Value) -> Vec<Event>;

    /// What is only known once the program has ended.
    fn finish(&mut self, _exit: Exit, _stderr: &str) -> Vec<Event> {
        Vec::new()
    }
}

pub(crate) enum Event {
    /// The conversation's id.
    Opened(String),
    Did(Activity),
    Used {
        /// By the whole conversation, if the program counts that.
        total: Usage,
        /// By this call so far, if the program counts that.
        own: Usage,
    },
    /// By sub-agents, where [`Self::Used`] leaves them out. It comes after that.
    AlsoUsed(Usage),
    /// The program's last word. It should now exit.
    Ended(Ending),
    /// The program would go on retrying, and is to be ended.
    Hopeless(Ending),
    /// For its stdin.
    Send(Vec<u8>),
}

impl Event {
    fn said(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| Self::Did(Activity::Said(text.to_owned())))
    }

    fn tool(name: &str, input: &Value) -> Self {
        let keys = [
            "command",
            "file_path",
            "filePath",
            "notebook_path",
            "pattern",
            "path",
            "url",
            "query",
            "skill",
            "description",
        ];
        let detail = keys.iter().find_map(|key| input[key].as_str());
        Self::Did(Activity::tool(name, detail.unwrap_or_default()))
    }
}

fn set(job: &mut Job, variables: &[(&str, &str)]) {
    job.env.extend(variables.iter().map(|(name, value)| (name.into(), value.into())));
}

/// Names each image's file in an argument that starts with `flag`.
fn add_image_flags<'a>(job: &mut Job, flag: &str, images: impl IntoIterator<Item = &'a Image>) {
    job.args
        .extend(images.into_iter().map(|image| [flag.as_ref(), image.path.as_os_str()].join("=".as_ref())));
}

/// Its folder as the `job` is told of it, which may be a stand-in.
fn folder_for(program: &dyn Program, job: &Job) -> PathBuf {
    program.state(Path::new(variable(&job.env, "HOME").unwrap_or_default()), &job.env).folder
}

/// The sum of those values that are counts, if any is.
fn sum<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<u64> {
    values.into_iter().filter_map(Value::as_u64).reduce(u64::saturating_add)
}

/// A string in an event, or the empty string.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A list in an event, or the empty list.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Request {
    /// Whether the conversation has had this role's instructions. Programs keep the first that they were given.
    fn role_is_known(&self) -> bool {
        self.conversation.as_ref().is_some_and(|conversation| conversation.knows(&self.instructions))
    }

    /// What to say to a program that gets its role as part of the conversation.
    fn next_message(&self) -> String {
        as_text(if self.role_is_known() { self.prompt.clone() } else { self.whole_prompt() })
    }
}

/// A prompt that starts like a command never reaches the model.
fn as_text(prompt: String) -> String {
    if prompt.trim_start().starts_with(['/', '!']) { format!("Your task:\n\n{prompt}") } else { prompt }
}
