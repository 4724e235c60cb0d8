//! Which tracker and forge, at which address, with which token.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use gatecrew_error::Result;
use gatecrew_plan::{Problem, Progress, Tracker as Settings, TrackerKind};
use gatecrew_tracker::{GitHub, Linear, Patience, Tracker, host_of};
use gatecrew_workspace::{Remote, Repository};
use jiff::Timestamp;

const OUTAGE: Duration = Duration::from_secs(50);

pub(crate) fn patience(
    max_wait: Duration,
    sleep: Arc<impl Fn(&str, Duration) -> bool + Send + Sync + 'static>,
) -> Patience {
    Patience { outage: OUTAGE.min(max_wait), rate_limit: max_wait, sleep }
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Where the config names no kind, the form of `reference` tells. `since` is when the run began.
pub fn connect(
    settings: &Settings,
    reference: &str,
    repository: &Repository,
    since: Timestamp,
    patience: Patience,
) -> Result<Box<dyn Tracker>> {
    let linear = match settings.kind {
        Some(kind) => kind == TrackerKind::Linear,
        None if settings.url.is_some() => {
            return Err(Problem::new("tracker.url needs a tracker.kind")
                .hint(r#"add kind = "linear" or "github""#)
                .into());
        }
        None => Linear::recognises(reference),
    };
    if linear {
        let missing = Problem::new(format!("{} is not set", Linear::VARIABLE));
        let token =
            variable(Linear::VARIABLE).ok_or(missing.hint("make a personal API key in Linear's settings"))?;
        return Ok(Box::new(Linear::new(settings.url.as_deref().unwrap_or(Linear::URL), &token, patience)?));
    }
    let remote = repository.remote();
    let login = Login::find(
        settings,
        host_of(reference).filter(|_| reference.contains("://")).or(remote.as_ref().and_then(Remote::host)),
    )?;
    let github = GitHub::new(&login.root, &login.token, remote.and_then(|remote| remote.slug()), patience)?;
    Ok(Box::new(
        github.tracking(Progress::ALL.map(|progress| settings.state(progress).to_owned()).into(), since),
    ))
}

struct Login {
    root: String,
    /// The host that serves the repositories.
    host: String,
    token: String,
}

impl Login {
    /// github.com is assumed only for a project that is there.
    fn find(settings: &Settings, project_host: Option<String>) -> Result<Self> {
        let configured = settings.url.clone().filter(|_| settings.kind == Some(TrackerKind::Github));
        let known =
            project_host.and_then(|host| match host.split('.').rev().take(2).collect::<Vec<_>>()[..] {
                ["com", "github"] => Some(GitHub::URL.to_owned()),
                ["com", "ghe"] => Some(format!("https://api.{host}")),
                _ => (variable("GH_HOST").as_ref() == Some(&host)).then(|| format!("https://{host}/api/v3")),
            });
        let root = configured.or(variable("GITHUB_API_URL")).or(known);
        let host = host_of(root.as_deref().unwrap_or(GitHub::URL)).unwrap_or_default();
        let host = host.strip_prefix("api.").unwrap_or(&host).to_owned();
        // As gh does it. In Actions on an Enterprise Server, the usual variable is that server's.
        let is_cloud = host == "github.com" || host.ends_with(".ghe.com");
        let enterprise = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"].into_iter().filter(|_| !is_cloud);
        let token =
            enterprise.chain(["GH_TOKEN", GitHub::VARIABLE]).find_map(variable).or_else(|| gh_token(&host));
        let missing =
            Problem::new(format!("{} is not set, and gh has no login for {host}", GitHub::VARIABLE));
        let token = token.ok_or(missing.hint("set it, or run `gh auth login`"))?;
        let elsewhere = Problem::new("this repository has no remote on github.com")
            .hint("add one, or name your GitHub server in GH_HOST, or its API root in GITHUB_API_URL");
        Ok(Self { root: root.ok_or(elsewhere)?, host, token })
    }
}

fn gh_token(host: &str) -> Option<String> {
    let asked =
        Command::new("gh").args(["auth", "token", "--hostname", host]).stdin(Stdio::null()).output().ok()?;
    let token = String::from_utf8_lossy(&asked.stdout).trim().to_owned();
    (asked.status.success() && !token.is_empty()).then_some(token)
}

/// Where pull requests go.
pub struct Forge {
    pub github: GitHub,
    pub remote: Remote,
}

impl Forge {
    pub fn connect(settings: &Settings, repository: &Repository, patience: Patience) -> Result<Self> {
        let missing = Problem::new("a pull request needs a git remote, and this repository has none");
        let remote = repository.remote().ok_or(missing.hint("add one with `git remote add origin URL`"))?;
        let unnamed =
            Problem::new(format!("the URL of the remote {} doesn't end in OWNER/NAME", remote.name));
        let (slug, login) = (remote.slug().ok_or(unnamed)?, Login::find(settings, remote.host())?);
        let github = GitHub::new(&login.root, &login.token, Some(slug), patience)?;
        Ok(Self { github, remote: remote.with_token(&login.host, &login.token) })
    }

    /// The branch that the run started from if the remote has it, else the remote's default.
    pub fn target(&self, started_from: Option<&str>) -> Result<String> {
        let heads = self.remote.heads()?;
        let tracked = started_from.and_then(|name| name.strip_prefix(&self.remote.name)?.strip_prefix('/'));
        let names = [started_from, tracked, heads.default.as_deref(), Some("main"), Some("master")];
        let found = names.into_iter().flatten().find(|name| heads.tips.contains_key(*name));
        let only = heads.tips.keys().next().filter(|_| heads.tips.len() == 1).map(String::as_str);
        let none =
            Problem::new(format!("the remote {} has no default branch to merge into", self.remote.name));
        Ok(found.or(only).ok_or(none.hint("push your main branch first"))?.to_owned())
    }
}
