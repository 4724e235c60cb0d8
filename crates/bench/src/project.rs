//! A scratch repository with a home of its own, a scripted agent and one instant check.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::measure::{Cost, time};
use crate::{Bench, Result};

const GIT_CONFIG: &str = "[user]\nname = Bench\nemail = bench@example.invalid\n[init]\ndefaultBranch = main\n\
    [protocol]\nallow = never\n[protocol \"file\"]\nallow = always\n";

pub const GRAPH: &str = "
steps:
  - { id: plan, agent: architect, access: read, prompt: '{{ task }}', expects: [tasks] }
  - each: plan.tasks
    steps:
      - { agent: '{{ item.agent }}', prompt: '{{ item.brief }}', gates: [check: all] }
";

pub struct Project {
    folder: TempDir,
    binary: PathBuf,
    /// Commands get our whole environment, and so the user's tools and caches.
    is_real: bool,
    /// gatecrew uses Landlock, and not the best sandbox that there is.
    pub uses_landlock: bool,
}

impl Project {
    fn empty(bench: &Bench, is_real: bool) -> Result<Self> {
        // Not under /tmp, which is often in memory and which the sandbox treats specially.
        let parent = bench.keep.as_deref().unwrap_or(Path::new("/var/tmp"));
        fs::create_dir_all(parent)?;
        let folder = tempfile::Builder::new()
            .prefix("bench-")
            .disable_cleanup(bench.keep.is_some())
            .tempdir_in(parent)?;
        Ok(Self { folder, binary: bench.binary.clone(), is_real, uses_landlock: false })
    }

    /// A clone of a real repository, with no agent or config yet.
    pub fn cloned(bench: &Bench, source: &Path) -> Result<Self> {
        let project = Self::empty(bench, true)?;
        time(Command::new("git").args(["clone", "-q", "--no-local"]).args([source, &project.path("repo")]))?;
        project.shell("git config user.name Bench && git config user.email bench@example.invalid")?;
        Ok(project)
    }

    /// A repository with this many files, twenty to a folder, besides `notes.txt`.
    pub fn new(bench: &Bench, files: usize) -> Result<Self> {
        let project = Self::empty(bench, false)?;
        project.write("home/.gitconfig", GIT_CONFIG)?;
        project.write_program("home/agent", include_str!("agent.sh"))?;
        let agent = json!(project.path("home/agent"));
        let config = format!(
            "backend = \"scripted\"\n[backends.scripted]\ncommand = [{agent}]\n[checks]\ntest = \"true\"\n"
        );
        project.write("repo/.gatecrew/config.toml", &config)?;
        project.write("repo/.gatecrew/workflows/graph.yaml", GRAPH)?;
        project.write("repo/notes.txt", "Notes.\n")?;
        project.shell("git init -q && git add -A && git commit -qm Start")?;

        let mut import = BufWriter::new(File::create(project.path("import"))?);
        write!(import, "commit refs/heads/main\ncommitter B <b@example.invalid> 0 +0000\ndata 5\nFiles\n")?;
        writeln!(import, "from refs/heads/main^0")?;
        for file in 0..files {
            let text = format!("This is line of file {file}.\n").repeat(40);
            let path = format!("src/p{}/m{}/f{file}.txt", file / 1000, file / 20);
            write!(import, "M 644 inline {path}\ndata {}\n{text}\n", text.len())?;
        }
        import.flush()?;
        project.shell("git fast-import --quiet <../import && git reset -q --hard && rm ../import")?;
        Ok(project)
    }

    /// A place beside the checkout, which is `repo`, and the home folder, which is `home`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("it is in the project"))?;
        Ok(fs::write(path, text)?)
    }

    pub fn write_program(&self, name: &str, text: &str) -> Result<()> {
        self.write(name, text)?;
        Ok(fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755))?)
    }

    /// Writes the workflow `steps`, which calls the coder this many times in a row.
    pub fn write_steps(&self, count: usize) -> Result<()> {
        let steps: String = (0..count).map(|step| format!("  - {{ id: s{step}, agent: coder }}\n")).collect();
        self.write("repo/.gatecrew/workflows/steps.yaml", &format!("steps:\n{steps}"))
    }

    /// The tracked files.
    pub fn files(&self) -> Result<Vec<String>> {
        let listed = String::from_utf8(self.command("git").args(["ls-files", "-z"]).output()?.stdout)?;
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn commit(&self) -> Result<()> {
        self.shell("git add -A && git commit -qm More").map(drop)
    }

    /// A command in the checkout. For a made-up project it has nothing of our own environment but `PATH`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut path = self.path("home/bin").into_os_string();
        path.extend([":".into(), std::env::var_os("PATH").unwrap_or_default()]);
        let mut command = Command::new(program);
        command.current_dir(self.path("repo"));
        if !self.is_real {
            command.env_clear().env("PATH", path).env("HOME", self.path("home"));
        }
        command
    }

    pub fn shell(&self, script: &str) -> Result<Cost> {
        time(self.command("sh").args(["-ec", script]))
    }

    pub fn gatecrew(&self, args: &[&str]) -> Command {
        let mut command = self.command(&self.binary);
        command.args(args).env("GATECREW_HOME", self.path("state")).env("GATECREW_TRUST", "1");
        command.envs(self.uses_landlock.then_some(("GATECREW_SANDBOX", "landlock")));
        command
    }

    pub fn time(&self, args: &[&str]) -> Result<Cost> {
        time(&mut self.gatecrew(args))
    }

    /// Runs `build`: a coder, the check and a reviewer.
    pub fn build(&self) -> Result<Cost> {
        self.time(&["run", "Add a note"])
    }

    /// Runs these tasks, each checked and merged.
    pub fn graph(&self, tasks: &[Task], parallel: usize) -> Result<Cost> {
        let described: Vec<Value> = tasks.iter().map(Task::describe).collect();
        self.write(
            if self.is_real { "agent/plan.json" } else { "home/plan.json" },
            &json!({ "tasks": described }).to_string(),
        )?;
        let limits = ["--parallel", &parallel.to_string(), "--max-calls", "5000"];
        let cost = time(self.gatecrew(&["run", "Fan out", "-w", "graph"]).args(limits))?;
        self.require_files("gatecrew/fan-out", "t", tasks.len())?;
        Ok(cost)
    }

    /// Makes sure that the work was done: `branch` has `count` files that start with `prefix`.
    pub fn require_files(&self, branch: &str, prefix: &str, count: usize) -> Result<()> {
        self.shell(&format!("[ $(git ls-tree --name-only {branch} | grep -c '^{prefix}[0-9]') = {count} ]"))
            .map(drop)
    }
}

/// A task that waits, then writes a file of its own.
#[derive(Clone)]
pub struct Task {
    pub id: String,
    pub after: Vec<String>,
}

impl Task {
    pub fn new(number: usize, tenths: usize) -> Self {
        Self { id: format!("t{number}-{tenths}"), after: Vec::new() }
    }

    fn describe(&self) -> Value {
        let Self { id, after } = self;
        let paths = [format!("{id}.txt")];
        json!({"id": id, "agent": "coder", "brief": format!("Write {id}."), "why": "It is missing.", "paths": paths, "after": after})
    }
}
