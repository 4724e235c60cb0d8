//! The project's test command with the hook loaded, and the conversation with it.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use gatecrew_process::{Flow, Lines, Stream};
use serde::{Deserialize, Serialize};

use crate::general::MEMORY_CAP;
use crate::{Command, Error, Workspace};

const HOOK: [(&str, &str); 4] = [
    ("sitecustomize.py", include_str!("hook/sitecustomize.py")),
    ("_gatecrew.py", include_str!("hook/_gatecrew.py")),
    ("_gatecrew_pytest.py", include_str!("hook/_gatecrew_pytest.py")),
    ("_gatecrew_unittest.py", include_str!("hook/_gatecrew_unittest.py")),
];

#[derive(Serialize)]
pub(super) struct Request<'a> {
    pub path: PathBuf,
    /// `None` runs the same tests without a mutant.
    pub text: Option<String>,
    pub tests: Vec<&'a str>,
    /// Limits, in seconds.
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

/// Call it before anything of the project's has run in the scratch folder.
pub(super) fn install(workspace: &dyn Workspace) -> Result<(), Error> {
    let folder = workspace.scratch().join("python");
    let written = fs::create_dir(&folder)
        .and_then(|()| HOOK.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text)));
    written.map_err(|source| Error::Write { path: folder.display().to_string(), source })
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
    let mut lines = Lines::new(16 << 10);
    let mut watcher = |stream: Stream, bytes: &[u8]| {
        let mut reply = None;
        if stream == Stream::Stdout {
            lines.push(bytes, |line| {
                let read =
                    line.bytes.strip_prefix(b"gatecrew ").and_then(|json| serde_json::from_slice(json).ok());
                reply = read.or(reply.take());
            });
        }
        match reply.map(|reply| next(reply).and_then(|request| serde_json::to_string(&request).ok())) {
            None => Flow::Continue,
            Some(None) => Flow::Finished,
            Some(Some(request)) => Flow::Send(format!("{request}\n").into_bytes()),
        }
    };
    workspace.run(command, &mut watcher).map(drop)
}
