//! Which program plays a role.

use std::ffi::OsString;
use std::path::Path;

use gatecrew_process::{Job, find_program};

use crate::programs::{PROGRAMS, Program};
use crate::request::variable;
use crate::{Env, Request, State};

/// An agent program that gatecrew knows, or any other command.
#[derive(Clone)]
pub struct Backend {
    name: String,
    executable: String,
    leading_args: Vec<String>,
    pub(crate) program: Option<&'static dyn Program>,
    pub(crate) speaks_acp: bool,
}

impl Backend {
    /// Under a known program's name, `command` replaces the executable and adds leading arguments. Under any other it
    /// is a command backend. An empty `command` stands for the name itself.
    pub fn named(name: &str, command: &[String]) -> Self {
        Self {
            name: name.to_owned(),
            executable: command.first().map_or(name, String::as_str).to_owned(),
            leading_args: command.iter().skip(1).cloned().collect(),
            program: PROGRAMS.iter().copied().find(|program| program.name() == name),
            speaks_acp: false,
        }
    }

    /// A command that speaks the Agent Client Protocol. If its executable is a known program, that program's state and
    /// login are looked after as usual.
    pub fn over_acp(name: &str, command: &[String]) -> Self {
        let backend = Self::named(name, command);
        let executable = Path::new(&backend.executable).file_name().unwrap_or_default();
        let program = PROGRAMS.iter().copied().find(|program| program.name() == executable);
        Self { program: program.or(backend.program), speaks_acp: true, ..backend }
    }

    /// The agent programs that gatecrew knows, in order of preference.
    pub fn known() -> impl Iterator<Item = Self> {
        PROGRAMS.iter().map(|program| Self::named(program.name(), &[]))
    }

    pub fn first_on_path(env: &Env) -> Option<Self> {
        Self::known().find(|backend| backend.is_installed(env, Path::new("/")))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether a person can talk to it in a terminal.
    pub fn is_interactive(&self) -> bool {
        self.program.is_some() && !self.speaks_acp
    }

    /// `cwd` matters only to a command with a relative path.
    pub fn is_installed(&self, env: &Env, cwd: &Path) -> bool {
        find_program(self.executable.as_ref(), env, cwd).is_some()
    }

    /// Whether asking for `model` is honoured. Every backend serves `inherit`, which means its default.
    pub fn serves(&self, model: &str) -> bool {
        model.trim().eq_ignore_ascii_case("inherit") || self.model(model).is_some()
    }

    /// `model` as the program spells it, if it serves it.
    pub(crate) fn model(&self, model: &str) -> Option<String> {
        let model = model.trim();
        let Some(program) = self.program.filter(|_| !self.speaks_acp) else {
            // Only a session, or a command itself, knows which models it has.
            return (!model.eq_ignore_ascii_case("inherit")).then(|| model.to_owned());
        };
        // Copilot's agent files have display names, such as `GPT-5 mini (copilot)`.
        let words: Vec<&str> = model.split(" (").next()?.split(' ').collect();
        let id = words.join("-").to_lowercase();
        let is_id = !id.starts_with('-') && !id.contains(|c: char| c.is_whitespace() || c.is_control());
        let served = program.model(&id).filter(|_| is_id)?;
        // The case of a provider's own id may matter.
        Some(if served.contains('/') && served.eq_ignore_ascii_case(model) {
            model.to_owned()
        } else {
            served
        })
    }

    /// What the program keeps in the user's home. `None` for a command backend, or without a `HOME`.
    pub fn state(&self, env: &Env) -> Option<State> {
        let program = self.program?;
        let state = program.state(Path::new(variable(env, "HOME")?), env);
        Some(State { login: state.paths(program.login().stores()), ..state })
    }

    /// What to tell a person whose login was refused.
    pub fn login_hint(&self) -> String {
        match self.program {
            Some(program) => program.login().hint().to_owned(),
            None => format!("check the login of `{}`", self.executable),
        }
    }

    /// The executable with its leading arguments.
    pub(crate) fn command(&self, cwd: &Path, env: &Env) -> Job {
        let args = self.leading_args.iter().map(OsString::from).collect();
        Job { args, env: env.to_vec(), ..Job::new(&self.executable, cwd) }
    }

    /// The part of a job that is the same for every backend.
    pub(crate) fn job(&self, request: &Request) -> Job {
        let mut job = self.command(&request.cwd, &request.env);
        job.env.extend([
            ("TMPDIR".into(), request.temp.clone().into()),
            ("PWD".into(), request.cwd.clone().into()),
        ]);
        job.confinement = request.confinement.clone();
        if let Some(confinement) = &mut job.confinement {
            confinement.writable.push(request.temp.clone());
        }
        job.deadlines = request.deadlines;
        job.stop = request.stop.clone();
        job
    }
}

impl std::fmt::Debug for Backend {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("Backend").field(&self.name).finish()
    }
}
