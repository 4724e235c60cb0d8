//! The seam for agent programs. Each is one file that says how it is started and what its events mean.

mod claude;
mod codex;

use std::io;
use std::path::Path;

use gatecrew_process::Job;
use gatecrew_report::Usage;
use serde_json::Value;

use crate::{Activity, Ending, Env, Request, State};

/// In order of preference.
pub(crate) const PROGRAMS: &[&dyn Program] = &[&claude::Claude, &codex::Codex];

pub(crate) trait Program: Sync {
    /// The name of the backend and of the executable.
    fn name(&self) -> &'static str;

    fn login_hint(&self) -> &'static str;

    /// The variables that stand in for a stored login.
    fn login_variables(&self) -> &'static [&'static str];

    /// Its spelling of a lower-case model id, if it serves that model.
    fn model<'a>(&self, model: &'a str) -> Option<&'a str>;

    fn state(&self, home: &Path, env: &Env) -> State;

    /// Adds the arguments, variables and input.
    fn prepare(&self, request: &Request, job: &mut Job) -> io::Result<()>;

    fn dialect(&self) -> Box<dyn Dialect>;

    /// Words of its error for a conversation that it doesn't have, for which no program has a code.
    fn unknown_conversation(&self) -> &'static str;
}

/// Reads the lines of one call. Lines that it doesn't know mean nothing.
pub(crate) trait Dialect {
    fn read(&mut self, line: &Value) -> Vec<Event>;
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
    /// The program's last word. It should now exit.
    Ended(Ending),
    /// The program would go on retrying, and is to be ended.
    Hopeless(Ending),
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
}
