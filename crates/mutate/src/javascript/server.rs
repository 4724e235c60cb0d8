//! The project's test runner with the hook loaded, and what is said to it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Runner;
use crate::general::MEMORY_CAP;
use crate::hook::{self, quoted};
use crate::{Command, Error, Workspace};

const HOOK: [(&str, &str); 5] = [
    ("main.cjs", include_str!("hook/main.cjs")),
    ("switch.cjs", include_str!("hook/switch.cjs")),
    ("sequencer.cjs", include_str!("hook/sequencer.cjs")),
    ("jest.cjs", include_str!("hook/jest.cjs")),
    ("vitest.mjs", include_str!("hook/vitest.mjs")),
];

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Request {
    /// Runs the test file again, with so many seconds of processor time.
    Run {
        fork: usize,
        cpu: f64,
    },
    Compile {
        path: PathBuf,
        text: String,
    },
    /// Goes on to the next test file.
    Leave,
}

#[derive(Deserialize)]
pub(super) struct Reply {
    pub ending: Ending,
    #[serde(default)]
    pub file: Name,
    /// The forks that the run reached. With a mutant, only its own.
    #[serde(default)]
    pub hits: HashSet<usize>,
    #[serde(default)]
    pub cpu: f64,
}

/// A test file. One may run in several of a runner's projects.
#[derive(Clone, Default, PartialEq, Deserialize)]
pub(super) struct Name {
    pub path: String,
    project: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    Passed,
    Failed,
    Timeout,
}

/// Under this name, Vitest leaves the hook for Node to load.
fn folder(workspace: &dyn Workspace) -> PathBuf {
    workspace.scratch().join("node_modules")
}

pub(super) fn install(workspace: &dyn Workspace) -> Result<(), Error> {
    hook::install(&folder(workspace), &HOOK)
}

/// The forks that were reached outside the run of a test file: by a config, a global setup or another process.
pub(super) fn outside(workspace: &dyn Workspace) -> HashSet<usize> {
    let notes = std::fs::read_to_string(folder(workspace).join("outside")).unwrap_or_default();
    notes.lines().filter_map(|line| line.parse().ok()).collect()
}

/// Runs these test files, or all if there are none. It writes to stderr each second, so that a hang is noticed.
pub(super) fn command(
    workspace: &dyn Workspace,
    runner: &Runner,
    mode: &str,
    files: &[&str],
    deadline: Duration,
) -> Command {
    let Runner { name, env, node_options, args, .. } = runner;
    // Workers don't inherit the runner's stdin and stdout, so they talk through FIFOs.
    let script = format!(
        "ulimit -c 0; {MEMORY_CAP}; d={}; PATH=$PWD/node_modules/.bin:$PATH\n\
         read -r wanted; printf %s \"$wanted\" >\"$d/wanted.json\"\n\
         rm -f \"$d/requests\" \"$d/replies\"; mkfifo \"$d/requests\" \"$d/replies\" || exit\n\
         exec 3<>\"$d/requests\" 4<>\"$d/replies\" 5<&0\n\
         cat <&5 >&3 & a=$!; cat <&4 & b=$!; while sleep 1 >/dev/null 2>&1; do echo >&2; done & c=$!\n\
         {env}node{node_options} \"$d/main.cjs\" {name}{args} </dev/null >/dev/null 2>&1 3>&- 4>&- 5>&-\n\
         status=$?; kill $a $b $c; exit $status",
        quoted(&folder(workspace).to_string_lossy()),
    );
    let stdin = Some(format!("{}\n", serde_json::json!(files)).into_bytes());
    Command { script, env: vec![("GATECREW_MODE".into(), mode.into())], deadline, stdin }
}
