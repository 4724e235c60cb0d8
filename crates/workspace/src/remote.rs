//! The remote that pull requests go to. Nothing here prompts, runs a hook or forces a push.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use gatecrew_process::Stop;

use crate::Repository;
use crate::error::Result;
use crate::git::{Git, id};
use crate::refs::{ours, well_formed};

const LISTING: Duration = Duration::from_secs(30);
const TRANSFER: Duration = Duration::from_mins(10);
/// Git asks it only if the user's own helpers have no answer. The token is in its environment alone.
const HELPER: &str = r#"!f() { echo username=x-access-token; echo "password=$GATECREW_FORGE_TOKEN"; }; f"#;

pub struct Remote {
    repository: Repository,
    pub name: String,
    /// As the config has it, which may include a password.
    url: String,
    /// A host, and the token that it may be given.
    login: Option<(String, String)>,
    stop: Stop,
}

/// A remote's branches.
pub struct Heads {
    pub default: Option<String>,
    pub tips: BTreeMap<String, String>,
}

impl Repository {
    /// `origin`, or else the first by name.
    pub fn remote(&self) -> Option<Remote> {
        self.remotes().min_by_key(|remote| (remote.name != "origin", remote.name.clone()))
    }

    pub fn remotes(&self) -> impl Iterator<Item = Remote> {
        self.0.config.0.iter().filter_map(|(key, url)| {
            let name = key.strip_prefix("remote.")?.strip_suffix(".url")?.to_owned();
            Some(Remote { repository: self.clone(), name, url: url.clone(), login: None, stop: Stop::new() })
        })
    }

    /// The remotes that are folders of this machine.
    pub fn local_remotes(&self) -> Vec<PathBuf> {
        let urls =
            self.0.config.0.iter().filter(|(key, _)| key.starts_with("remote.") && key.ends_with("url"));
        let places = urls.map(|(_, url)| self.root().join(url.trim_start_matches("file://")));
        places.filter_map(|place| place.canonicalize().ok()).collect()
    }
}

impl Remote {
    /// `None` for a folder. An alias in the user's SSH config gives the host that it stands for.
    pub fn host(&self) -> Option<String> {
        let authority = match self.url.split_once("://") {
            Some((_, rest)) => rest.split('/').next()?,
            None => self.url.split_once(':').filter(|(host, _)| !host.contains('/'))?.0,
        };
        let written = authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())?;
        let is_ssh = self.url.split_once("://").is_none_or(|(scheme, _)| scheme.contains("ssh"));
        Some(is_ssh.then(|| behind_alias(written)).flatten().unwrap_or(written.to_owned()).to_lowercase())
    }

    /// The last two parts of its path, which on a forge are `owner/name`.
    pub fn slug(&self) -> Option<String> {
        let mut parts = self.url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
        let slug = parts.next().and_then(|name| Some(format!("{}/{name}", parts.next()?)))?;
        slug.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)).then_some(slug)
    }

    pub fn with_token(self, host: &str, token: &str) -> Self {
        Self { login: Some((host.to_owned(), token.to_owned())), ..self }
    }

    pub fn until(self, stop: &Stop) -> Self {
        Self { stop: stop.clone(), ..self }
    }

    /// The default branch as last fetched, or the local one of that name if it has all of that.
    pub fn default_base(&self) -> Result<Option<String>> {
        let (repository, tracking) = (&self.repository, format!("refs/remotes/{}/", self.name));
        let head = repository.git("symbolic-ref").args(["-q", &format!("{tracking}HEAD")]).answer()?;
        let known = head.and_then(|head| Some(crate::git::text(&head).strip_prefix(&tracking)?.to_owned()));
        // Only a clone records the default. If the remote can't be asked either, the usual names are tried.
        let named = known.or_else(|| self.heads().ok()?.default);
        for name in named.iter().map(String::as_str).chain(["main", "master"]) {
            let (local, fetched) = (format!("refs/heads/{name}"), format!("{tracking}{name}"));
            match (repository.find(&local)?, repository.find(&fetched)?) {
                (Some(ours), Some(theirs)) if repository.is_ancestor(&theirs, &ours)? => {
                    return Ok(Some(local));
                }
                (_, Some(_)) => return Ok(Some(fetched)),
                (Some(_), None) => return Ok(Some(local)),
                (None, None) => {}
            }
        }
        Ok(None)
    }

    pub fn heads(&self) -> Result<Heads> {
        let listed = self.run("ls-remote", &["--symref"], &["HEAD", "refs/heads/*"])?;
        let mut heads = Heads { default: None, tips: BTreeMap::new() };
        for (value, name) in listed.lines().filter_map(|line| line.split_once('\t')) {
            match (value.strip_prefix("ref: refs/heads/"), name.strip_prefix("refs/heads/")) {
                (Some(default), _) if name == "HEAD" => heads.default = Some(default.to_owned()),
                (None, Some(branch)) => drop(heads.tips.insert(branch.to_owned(), value.to_owned())),
                _ => {}
            }
        }
        Ok(heads)
    }

    /// Brings a branch into a ref under `refs/gatecrew/`, and moves no other. Returns its commit.
    pub fn fetch(&self, branch: &str, into: &str) -> Result<String> {
        let options = [
            "-q",
            "--no-tags",
            "--no-prune",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--refmap=",
        ];
        self.run("fetch", &options, &[&format!("+refs/heads/{}:{}", well_formed(branch)?, ours(into)?)])?;
        self.repository.resolve(into)
    }

    /// Creates a branch or moves it forward.
    pub fn push(&self, commit: &str, branch: &str) -> Result<()> {
        // Git LFS uploads from the hook that is switched off here. Its files must be there before their pointers.
        let attributes = self.repository.files_holding(commit, b"filter=lfs")?;
        if attributes.iter().any(|file| file.ends_with(".gitattributes"))
            && self.repository.0.config.get("filter.lfs.clean").is_some()
        {
            self.run("lfs", &["push"], &[id(commit)?])?;
        }
        let options = ["-q", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
        self.run("push", &options, &[&format!("{}:refs/heads/{}", id(commit)?, well_formed(branch)?)])
            .map(drop)
    }

    fn run(&self, verb: &'static str, options: &[&str], refs: &[&str]) -> Result<String> {
        let helper = self.login.iter().map(|(host, _)| format!("credential.https://{host}.helper={HELPER}"));
        let mut git = Git::new(self.repository.root(), &helper.collect::<Vec<_>>(), verb);
        if let Some((_, token)) = &self.login {
            git = git.env("GATECREW_FORGE_TOKEN", token);
        }
        let git =
            git.env("GIT_ASKPASS", "").env("SSH_ASKPASS_REQUIRE", "never").env("GCM_INTERACTIVE", "never");
        let git = git.args(options).args(["--", &self.name]).args(refs);
        git.supervised(if verb == "ls-remote" { LISTING } else { TRANSFER }, &self.stop)?.line()
    }
}

/// This only has ssh read its config.
fn behind_alias(alias: &str) -> Option<String> {
    let settings = Command::new("ssh").args(["-G", "--", alias]).stdin(Stdio::null()).output().ok()?.stdout;
    crate::git::text(&settings).lines().find_map(|line| line.strip_prefix("hostname ")).map(str::to_owned)
}
