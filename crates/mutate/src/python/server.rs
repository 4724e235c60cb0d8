//! The project's test command with the hook loaded, and the conversation with it.

use std::path::PathBuf;
use std::time::Duration;

use gatecrew_process::Flow;
use serde::{Deserialize, Serialize};

use crate::general::MEMORY_CAP;
use crate::{Command, Error, Workspace, hook};

const HOOK: [(&str, &str); 5] = [
    ("sitecustomize.py", include_str!("hook/sitecustomize.py")),
    ("_gatecrew.py", include_str!("hook/_gatecrew.py")),
    ("_gatecrew_plain.py", include_str!("hook/_gatecrew_plain.py")),
    ("_gatecrew_pytest.py", include_str!("hook/_gatecrew_pytest.py")),
    ("_gatecrew_unittest.py", include_str!("hook/_gatecrew_unittest.py")),
];

#[derive(Serialize)]
pub(super) struct Request<'a> {
    pub path: PathBuf,
    /// `None` runs the same tests without a mutant.
    pub text: Option<String>,
    pub tests: Vec<&'a str>,
    /// Limits, in seconds. The first two are of processor time, where 0 is none: until the first test, and for each.
    pub load: f64,
    pub cpu: f64,
    pub wall: f64,
}

#[derive(Deserialize)]
pub(super) struct Reply {
    pub ending: Ending,
    /// The test that failed, if one did.
    #[serde(default)]
    pub test: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    Ready,
    Passed,
    Failed,
    Timeout,
}

pub(super) fn install(workspace: &dyn Workspace) -> Result<(), Error> {
    hook::install(&workspace.scratch().join("python"), &HOOK)
}

pub(super) fn hits(workspace: &dyn Workspace) -> PathBuf {
    workspace.scratch().join("python/hits")
}

pub(super) fn command(workspace: &dyn Workspace, test: &str, mode: &str, deadline: Duration) -> Command {
    // The hook comes first on the path, also where the command sets its own.
    let test = test.replace("PYTHONPATH=", "PYTHONPATH=\"$GATECREW_HOOK\":");
    let env = [
        ("GATECREW_HOOK", workspace.scratch().join("python").display().to_string()),
        ("GATECREW_HITS", hits(workspace).display().to_string()),
        ("GATECREW_MODE", mode.to_owned()),
        // Bytecode spares each start the work, and must lie where it is removed with each mutant.
        ("PYTHONDONTWRITEBYTECODE", String::new()),
        ("PYTHONPYCACHEPREFIX", String::new()),
    ];
    Command {
        script: format!(
            "ulimit -c 0; {MEMORY_CAP}\nexport PYTHONPATH=\"$GATECREW_HOOK${{PYTHONPATH:+:$PYTHONPATH}}\"\n{test}"
        ),
        env: env.map(|(name, value)| (name.to_owned(), value)).into(),
        deadline,
        stdin: (mode != "cover").then(Vec::new),
    }
}

/// Gives `next` each reply, and sends the request that it returns, until it has none.
pub(super) fn converse<'a>(
    workspace: &mut dyn Workspace,
    command: &Command,
    mut next: impl FnMut(Reply) -> Option<Request<'a>>,
) -> Result<(), Error> {
    let hear = |reply: Option<Reply>| match reply.map(&mut next) {
        None => Flow::Continue,
        Some(None) => Flow::Finished,
        Some(Some(request)) => hook::send(&request),
    };
    hook::converse(workspace, command, hear).map(drop)
}
