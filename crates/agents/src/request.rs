//! What a call is given.

use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::Arc;

use gatecrew_process::{Confinement, Deadlines, Stop};

use crate::{Conversation, Equipment};

/// A complete environment. Of two entries with one name, the later counts.
pub type Env = [(OsString, OsString)];

/// The value of a variable, unless it is empty.
pub(crate) fn variable<'a>(env: &'a Env, name: &str) -> Option<&'a OsStr> {
    env.iter()
        .rfind(|(key, _)| key == name)
        .map(|(_, value)| value.as_os_str())
        .filter(|value| !value.is_empty())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// No editing tools. The shell stays, for builds and tests, so the caller must throw away what is written.
    Read,
    Write,
}

/// One call. All paths are absolute.
#[derive(Clone)]
pub struct Request {
    /// The role's instructions.
    pub instructions: String,
    pub prompt: String,
    /// The files outside `cwd` that the prompt says to read.
    pub files: Vec<PathBuf>,
    /// Those of them that the user attached. A new conversation is shown the images among them.
    pub attachments: Vec<PathBuf>,
    pub access: Access,
    /// The role's tools, in any vendor's spelling. `None` is all of them.
    pub tools: Option<Vec<String>>,
    /// The tools that the role switches off. They win over `tools`.
    pub denied_tools: Vec<String>,
    pub equipment: Equipment,
    /// One that the backend doesn't serve gives way to its default.
    pub model: Option<String>,
    /// `minimal`, `low`, `medium`, `high`, `xhigh` or `max`. A program gets the nearest that it has.
    pub effort: Option<String>,
    /// The conversation to continue, which needs the same `state` as before.
    pub conversation: Option<Conversation>,
    /// What this call may spend, where the backend can be told.
    pub budget_usd: Option<f64>,
    pub cwd: PathBuf,
    /// An existing folder for this call alone, which becomes `TMPDIR`.
    pub temp: PathBuf,
    /// Where a confined program keeps its conversations, in place of its folder in the user's home. It is made when
    /// needed. The agent can write it, so give each conversation its own, and hide it from other calls.
    pub state: PathBuf,
    pub env: Vec<(OsString, OsString)>,
    /// The user's own environment, if it isn't `env`. Their login is renewed in it, outside the sandbox.
    pub users_env: Option<Vec<(OsString, OsString)>>,
    /// The call adds `temp` and `state` to what is writable.
    pub confinement: Option<Confinement>,
    pub deadlines: Deadlines,
    pub stop: Stop,
    /// The file that gets the program's raw output.
    pub log: Option<PathBuf>,
    /// Has an [interactive](crate::Backend::is_interactive) backend draw here and talk to the person, with no prompt.
    pub screen: Option<Arc<OwnedFd>>,
}

impl Request {
    /// An unconfined call with write access, and no role, environment or limit.
    pub fn new(prompt: impl Into<String>, cwd: PathBuf, temp: PathBuf, state: PathBuf) -> Self {
        Self {
            instructions: String::new(),
            prompt: prompt.into(),
            files: Vec::new(),
            attachments: Vec::new(),
            access: Access::Write,
            tools: None,
            denied_tools: Vec::new(),
            equipment: Equipment::default(),
            model: None,
            effort: None,
            conversation: None,
            budget_usd: None,
            cwd,
            temp,
            state,
            env: Vec::new(),
            users_env: None,
            confinement: None,
            deadlines: Deadlines::default(),
            stop: Stop::new(),
            log: None,
            screen: None,
        }
    }

    /// `args`, unless a person is at the program.
    pub(crate) fn unattended<const N: usize>(&self, args: [&str; N]) -> Vec<OsString> {
        args.into_iter().filter(|_| self.screen.is_none()).map(Into::into).collect()
    }

    /// The instructions and the prompt as one text, for a program that can't take them apart.
    pub(crate) fn whole_prompt(&self) -> String {
        match self.instructions.trim() {
            "" => self.prompt.clone(),
            instructions => format!("{instructions}\n\n{}", self.prompt),
        }
    }
}
