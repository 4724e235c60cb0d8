//! Other orchestrators from npm. Each drives a stand-in for Claude Code, in a scratch project with no login.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::Result;
use crate::measure::{Cost, time};
use crate::project::Project;

pub const TAKT: &str = "takt@0.39.0";
pub const RALPHY: &str = "ralphy-cli@4.7.2";

pub struct Peers(PathBuf);

impl Peers {
    pub fn install(folder: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        let quietly = ["--ignore-scripts", "--omit=optional", "--no-audit", "--no-fund", "--prefer-offline"];
        time(Command::new("npm").args(["install", TAKT, RALPHY]).args(quietly).arg("--prefix").arg(folder))?;
        Ok(Self(folder.join("node_modules")))
    }

    /// takt runs the agent for this many steps, and commits nothing.
    pub fn takt(&self, project: &Project, steps: usize) -> Result<Cost> {
        play_claude(project, "\"$HOME/agent\" >/dev/null")?;
        project.write("home/.takt/config.yaml", "language: en\nprovider: claude\n")?;
        let name = |step| if step == steps { "COMPLETE".into() } else { format!("step{step}") };
        // With a single rule, takt calls no judge.
        let rules = |step| json!([{"condition": "done", "next": name(step + 1)}]);
        let step = |step| json!({"name": name(step), "edit": true, "instruction": "Add a note", "rules": rules(step)});
        let all: Vec<_> = (0..steps).map(step).collect();
        let workflow =
            json!({"name": "steps", "initial_step": name(0), "max_steps": steps + 1, "steps": all});
        project.write("repo/steps.yaml", &workflow.to_string())?;
        let mut takt = project.command(self.0.join("takt/bin/takt"));
        takt.args(["--pipeline", "--skip-git", "--workflow", "./steps.yaml", "--task", "Add notes"]);
        let cost = time(takt.env("NO_UPDATE_NOTIFIER", "1"))?;
        project.commit()?;
        project.require_files("HEAD", "notes-", steps).map(|()| cost)
    }

    /// ralphy runs this many one-second tasks at once, each in a worktree, and merges them.
    pub fn ralphy(&self, project: &Project, tasks: usize) -> Result<Cost> {
        // It merges only what the agent has committed.
        play_claude(project, "sleep 1; echo $$ >t$$.txt; git add t$$.txt; git commit -qm Task")?;
        let all: Vec<_> =
            (0..tasks).map(|task| json!({"title": format!("Task {task}"), "parallel_group": 1})).collect();
        project.write("repo/plan.yaml", &json!({ "tasks": all }).to_string())?;
        project.commit()?;
        let system = std::env::consts::OS.replace("macos", "darwin");
        let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let mut ralphy = project.command(self.0.join(format!("ralphy-cli/dist/ralphy-{system}-{processor}")));
        ralphy.args(["--claude", "--yaml", "plan.yaml", "--parallel", "--max-parallel", &tasks.to_string()]);
        let cost = time(ralphy.env("DO_NOT_TRACK", "1"))?;
        project.require_files("HEAD", "t", tasks).map(|()| cost)
    }
}

/// Puts a `claude` first on the project's `PATH`, which does `work` and reports success.
fn play_claude(project: &Project, work: &str) -> Result<()> {
    let result = json!({"type": "result", "subtype": "success", "is_error": false, "result": "done", "session_id": "1"});
    let script = format!("#!/bin/sh\n[ \"$1\" != --version ] || exec echo 2.1.0\n{work}\necho '{result}'\n");
    project.write_program("home/bin/claude", &script)
}
