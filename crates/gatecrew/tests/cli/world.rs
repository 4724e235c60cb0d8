//! A small project with one passing check, a home of its own, and scripted agents.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const TASK: &str = "Add double.sh";
pub const TEST: &str = r#"test = 'for f in *.sh; do sh -n "$f" || exit; done; [ "$(sh add.sh 2 3)" = 5 ] || { echo "FAILED: add.sh 2 3 is not 5"; false; }'"#;

pub struct World {
    pub root: PathBuf,
    pub repo: PathBuf,
    /// Agents and checks may write here, for the test to read.
    pub spy: PathBuf,
    pub env: Vec<(String, String)>,
    _folder: TempDir,
}

#[derive(Debug)]
pub struct Done {
    pub code: i32,
    pub out: String,
    pub err: String,
}

pub struct Call {
    pub brief: Value,
    pub prompt: String,
}

impl World {
    pub fn new() -> Self {
        // Not under /tmp, which a sandbox treats specially.
        let folder = tempfile::Builder::new().prefix("gatecrew-").tempdir_in("/var/tmp").unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (repo, spy) = (root.join("repo"), root.join("spy"));
        for folder in [&repo, &spy, &root.join("home")] {
            fs::create_dir(folder).unwrap();
        }
        fs::write(spy.join("agent.sh"), include_str!("agent.sh")).unwrap();
        let inherited =
            ["PATH", "GATECREW_SANDBOX"].map(|name| Some((name.to_owned(), std::env::var(name).ok()?)));
        let own = [("HOME", root.join("home")), ("GATECREW_HOME", root.join("state")), ("SPY", spy.clone())];
        let own = own.map(|(name, path)| (name.to_owned(), path.display().to_string()));
        let fixed = [("GATECREW_TRUST", "1"), ("GIT_CONFIG_NOSYSTEM", "1")]
            .map(|(k, v)| (k.to_owned(), v.to_owned()));
        let env = inherited.into_iter().flatten().chain(own).chain(fixed).collect();
        let world = Self { root, repo, spy, env, _folder: folder };
        world.git(&["init", "-q", "-b", "main"]);
        world.git(&["config", "user.name", "Test"]);
        world.git(&["config", "user.email", "test@example.com"]);
        world.write("add.sh", "echo $(($1 + $2))\n");
        world.write(".gitignore", "*.local\n");
        world.configure(&format!("[checks]\n{TEST}"));
        world
    }

    /// Commits a config with the scripted backend and these tables.
    pub fn configure(&self, tables: &str) {
        let spy = self.spy.display();
        let backend =
            format!("backend = 'scripted'\n[backends.scripted]\ncommand = ['sh', '{spy}/agent.sh']");
        self.commit(
            ".gatecrew/config.toml",
            &format!("{backend}\n[sandbox]\nwritable = ['{spy}']\n{tables}\n"),
        );
    }

    pub fn workflow(&self, name: &str, text: &str) {
        self.commit(&format!(".gatecrew/workflows/{name}.yaml"), text);
    }

    /// Gives a role a script, which can use what agent.sh defines.
    pub fn role(&self, name: &str, script: &str) {
        fs::write(self.spy.join(format!("role-{name}")), script).unwrap();
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.repo.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn commit(&self, name: &str, text: &str) {
        self.write(name, text);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "Set up"]);
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.repo).env_clear().envs(self.env.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let done = finish(self.command("git", args).spawn().unwrap());
        assert_eq!(done.code, 0, "git {args:?}: {}", done.err);
        done.out
    }

    pub fn gatecrew(&self, args: &[&str]) -> Command {
        // A long soak uses a copy, which a rebuild meanwhile leaves alone.
        let copy = std::env::var("GATECREW_TEST_BINARY");
        self.command(copy.as_deref().unwrap_or(env!("CARGO_BIN_EXE_gatecrew")), args)
    }

    pub fn plain(&self, args: &[&str]) -> Done {
        finish(self.gatecrew(args).spawn().unwrap())
    }

    /// Runs a command with `--json`, and checks the run's status and the exit code that goes with it.
    #[track_caller]
    pub fn run(&self, args: &[&str], status: &str) -> Value {
        let done = self.plain(&[args, &["--json"]].concat());
        let run: Value = serde_json::from_str(&done.out).unwrap_or_else(|_| panic!("{done:#?}"));
        let code = ["passed", "failed", "", "paused"].iter().position(|name| *name == status).unwrap();
        assert_eq!(
            (run["status"].as_str().unwrap(), done.code),
            (status, code as i32),
            "{}\n{}",
            done.err,
            done.out
        );
        run
    }

    /// The calls so far, of one role or with "" of all.
    pub fn calls(&self, role: &str) -> Vec<Call> {
        let folders = (1..).map(|number| self.spy.join(format!("call-{number}")));
        // A call that was ended at once has left no brief.
        let read = |folder: PathBuf| {
            let brief = serde_json::from_str(&fs::read_to_string(folder.join("brief")).ok()?).unwrap();
            Some(Call { brief, prompt: fs::read_to_string(folder.join("prompt")).unwrap() })
        };
        folders
            .take_while(|folder| folder.exists())
            .filter_map(read)
            .filter(|call| role.is_empty() || call.brief["role"] == role)
            .collect()
    }

    pub fn roles(&self) -> Vec<String> {
        self.calls("").iter().map(|call| text(&call.brief["role"]).to_owned()).collect()
    }

    /// A file on the run's branch.
    pub fn file(&self, run: &Value, name: &str) -> String {
        self.git(&["show", &format!("{}:{name}", text(&run["branch"]))])
    }

    pub fn files(&self, run: &Value) -> Vec<String> {
        let names = self.git(&["ls-tree", "-r", "-z", "--name-only", text(&run["branch"])]);
        names.split_terminator('\0').map(str::to_owned).collect()
    }

    /// Everything of the user's that a run must leave alone.
    pub fn checkout(&self) -> Vec<String> {
        let views: [&[&str]; 6] = [
            &["status", "--porcelain", "-uall"],
            &["diff"],
            &["diff", "--cached"],
            &["stash", "list"],
            &["rev-parse", "HEAD", "--abbrev-ref", "HEAD"],
            &["config", "--local", "--list"],
        ];
        views.iter().map(|view| self.git(view)).chain(names(&self.repo.join(".git/hooks"))).collect()
    }
}

pub fn finish(child: Child) -> Done {
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Done { code: output.status.code().unwrap_or(-1), out, err }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The names of the Markdown files in the run's trail, in order.
pub fn trail(run: &Value) -> Vec<String> {
    names(Path::new(text(&run["trail"]))).into_iter().filter(|name| name.ends_with(".md")).collect()
}

pub fn report(run: &Value) -> String {
    fs::read_to_string(Path::new(text(&run["trail"])).join(trail(run).last().unwrap())).unwrap()
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
