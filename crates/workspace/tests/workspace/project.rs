//! A scratch repository with a pool beside it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use gatecrew_workspace::{Pool, Purpose, Repository, Snapshot, Why, Workspace};
use tempfile::TempDir;

pub struct Project {
    _scratch: TempDir,
    pub top: PathBuf,
    pub root: PathBuf,
}

/// Keeps this machine's git config out, and leaves misleading variables that the crate must ignore.
fn seal() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let set = [
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_DIR", "/nowhere"),
            ("GIT_INDEX_FILE", "/nowhere/index"),
        ];
        let unset =
            ["EMAIL", "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        // SAFETY: every test passes here first, and only std, under its lock, reads the environment.
        unsafe {
            set.iter().for_each(|(name, value)| std::env::set_var(name, value));
            unset.iter().for_each(|name| std::env::remove_var(name));
        }
    });
}

/// Runs a script, which must succeed, and returns its output.
pub fn sh(folder: &Path, script: &str) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(folder).env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

pub const IDENTITY: &str = "git config user.name Test; git config user.email test@example.com";

impl Project {
    pub fn empty(init_options: &str) -> Self {
        Self::empty_in(&std::env::temp_dir(), init_options)
    }

    pub fn empty_in(folder: &Path, init_options: &str) -> Self {
        seal();
        let scratch = TempDir::new_in(folder).unwrap();
        let top = scratch.path().canonicalize().unwrap();
        sh(&top, &format!("git init -q -b trunk {init_options} repo; cd repo; {IDENTITY}"));
        Self { root: top.join("repo"), top, _scratch: scratch }
    }

    pub fn new() -> Self {
        let project = Self::empty("");
        project.commit("echo one > a.txt; mkdir src; echo two > src/b.txt; echo '*.local' > .gitignore");
        project
    }

    pub fn sh(&self, script: &str) -> String {
        sh(&self.root, script)
    }

    pub fn commit(&self, script: &str) -> String {
        self.sh(&format!("{script}\ngit add -A; git commit -q --allow-empty -m Change; git rev-parse HEAD"))
    }

    pub fn head(&self) -> String {
        self.sh("git rev-parse HEAD")
    }

    pub fn repository(&self) -> Repository {
        Repository::discover(&self.root).unwrap()
    }

    pub fn pool(&self) -> Pool {
        Pool::open(&self.repository(), &self.top.join("pool"))
            .unwrap()
            .with_manifests(|path| path.ends_with(".toml"))
    }

    /// A workspace at HEAD, from a pool that holds nothing afterwards.
    pub fn lease(&self, purpose: Purpose, holder: &str) -> Workspace {
        self.pool().lease(purpose, &self.head(), holder).unwrap()
    }

    /// The snapshot after an agent has run `script`.
    pub fn work(&self, script: &str) -> Snapshot {
        let mut workspace = self.lease(Purpose::Write, "author");
        sh(workspace.path(), script);
        workspace.snapshot().unwrap()
    }

    /// What a commit changes from HEAD, such as `M a.txt, A new`.
    pub fn changed(&self, commit: &str) -> String {
        let listed = self.sh(&format!("git diff-tree -r --name-status HEAD {commit}"));
        listed.replace('\t', " ").replace('\n', ", ")
    }

    /// Everything in the checkout and its git directory, except objects and gatecrew's refs.
    pub fn fingerprint(&self) -> String {
        self.sh("find . -type f ! -path './.git/objects/*' ! -path '*/gatecrew/*' -exec cksum {} + | sort; ls -i .git/index")
    }
}

/// The files of a workspace, without its `.git`.
pub fn listing(workspace: &Workspace) -> String {
    sh(workspace.path(), "find . -path ./.git -prune -o ! -type d -print | cut -c3- | LC_ALL=C sort")
        .replace('\n', " ")
}

pub fn left_out(snapshot: &Snapshot) -> Vec<(&str, Why)> {
    snapshot.left_out.iter().map(|left| (left.path.to_str().unwrap(), left.why.clone())).collect()
}
