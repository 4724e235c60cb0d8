//! `demo`: a whole run through the real engine, on a sample project, with a shell script for the agents.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use gatecrew_error::{Error, Result};
use gatecrew_journal::Home;
use gatecrew_plan::{Overrides, Places, Request};
use gatecrew_runtime::{RunRequest, prepare, trust};
use gatecrew_workspace::Repository;

use crate::args::Output;
use crate::exit::Exit;
use crate::session::Session;
use crate::terminal;

const TASK: &str = "Add a leap year script, leap.sh";

const PROJECT: [(&str, &str); 5] = [
    ("days.sh", include_str!("../../demo/days.sh")),
    ("run-tests.sh", include_str!("../../demo/run-tests.sh")),
    ("tests/days.sh", include_str!("../../demo/days-test.sh")),
    (".gatecrew/scripted-agent.sh", include_str!("../../demo/scripted-agent.sh")),
    (".gatecrew/config.toml", include_str!("../../demo/config.toml")),
];

pub fn demo(output: &Output) -> Result<Exit> {
    let failed = |error: io::Error| {
        Error::machine(format!("the sample project can't be made: {error}"))
            .hint("the demo needs git, and a writable TMPDIR")
    };
    let folder = tempfile::Builder::new().prefix("gatecrew-demo-").tempdir().map_err(failed)?.keep();
    lay_out(&folder).map_err(failed)?;
    let (home, repository) = (Home::from_env()?, Repository::discover(&folder)?);
    // The user's own config could put a real model in one of the roles.
    let places = Places { project: repository.root().to_owned(), ..Places::default() };
    trust::accept(&home, &repository, &places)?;
    let request = RunRequest {
        pull_requests: None,
        request: Request { workflow: "build".into(), task: TASK.into(), set: [].into() },
        overrides: Overrides::default(),
        base: None,
        attachments: Vec::new(),
        yes: false,
        // The only agent is our own script, so a machine with no sandbox can still see the demo.
        no_sandbox: gatecrew_process::detect().is_err(),
    };
    terminal::aside(&format!(
        "This is a demo. The agents are scripted and no model is called; the engine, checks and git are real.\n\
         The sample project is in {}\n",
        folder.display()
    ));
    let prepared = prepare(&home, &repository, &places, request)?;
    let exit = Session::new()?.drive(prepared.begin()?, output);
    terminal::aside(
        "\nThe coder said that the tests passed; the engine ran them, and they didn't. Then the reviewer found a\n\
         bug that no test covered. Both were fixed before the branch was handed over.\n\
         In a repository of your own: gatecrew run \"add a --quiet flag\"",
    );
    Ok(exit)
}

fn lay_out(folder: &Path) -> io::Result<()> {
    for (name, text) in PROJECT {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    let steps: [&[&str]; 6] = [
        &["init", "--quiet", "--initial-branch=main", "--template="],
        &["config", "user.name", "gatecrew demo"],
        &["config", "user.email", "demo@gatecrew.invalid"],
        &["config", "commit.gpgsign", "false"],
        &["add", "--all"],
        &["commit", "--quiet", "--message=Count the days in a month"],
    ];
    for args in steps {
        let path = std::env::var_os("PATH").map(|path| ("PATH", path));
        let ran = Command::new("git").args(args).current_dir(folder).env_clear().envs(path).output()?;
        if !ran.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&ran.stderr).into_owned()));
        }
    }
    Ok(())
}
