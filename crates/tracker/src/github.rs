//! GitHub's REST API, and its issues as a tracker. A state is a label, except that the last one closes the issue.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use serde_json::{Value, json};
use ureq::http::Method;

use crate::http::{Client, PAGES, Reply, string, until};
use crate::{Error, Issue, Once, Patience, Result, Standing, Tracker};

pub(crate) const SERVICE: &str = "GitHub";
/// How much earlier than ours GitHub's clock may be.
const SKEW: SignedDuration = SignedDuration::from_hours(24);

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let repository = r"([\w-]+/[\w.-]*[\w-])";
    let pattern = format!(
        r"(?-u)^(?:https?://[\w.:-]+/(?:[\w/]*repos/)?{repository}/issues/|{repository}#|#?)(\d+)(?:[/?#][[:graph:]]*)?$"
    );
    Regex::new(&pattern).expect("a valid pattern")
});

pub struct GitHub {
    pub(crate) client: Client,
    pub(crate) root: String,
    /// `owner/name`, which a bare number refers to.
    repository: Option<String>,
    /// The names of the states, in order.
    states: Vec<String>,
    /// No issue that this has created is older.
    since: Timestamp,
}

impl GitHub {
    pub const URL: &str = "https://api.github.com";
    pub const VARIABLE: &str = "GITHUB_TOKEN";

    pub fn new(root: &str, token: &str, repository: Option<String>, patience: Patience) -> Result<Self> {
        let client = Client::new(SERVICE, root, format!("Bearer {token}"), patience)?;
        let root = root.trim_end_matches('/').to_owned();
        Ok(Self { client, root, repository, states: Vec::new(), since: Timestamp::now() })
    }

    /// Whether `reference` has the form of an issue's number or URL.
    pub fn recognises(reference: &str) -> bool {
        REFERENCE.is_match(reference.trim())
    }

    /// Readies it for issues, in a run that began at `since`.
    pub fn tracking(self, states: Vec<String>, since: Timestamp) -> Self {
        Self { states, since, ..self }
    }

    pub(crate) fn repository(&self) -> Result<&str> {
        let unknown =
            || self.client.refused("no git remote names the repository; add one, or give the issue's URL");
        self.repository.as_deref().ok_or_else(unknown)
    }

    /// One try.
    pub(crate) fn send(&self, method: &Method, url: &str, body: Option<&Value>) -> Result<Reply> {
        let reply = self.client.send(method, url, body)?;
        let details =
            reply.body["errors"].as_array().into_iter().flatten().map(|error| string(&error["message"]));
        let said =
            [format!("HTTP {}", reply.status), string(&reply.body["message"])].into_iter().chain(details);
        let said = said.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
        let spent =
            reply.number("x-ratelimit-reset").filter(|_| reply.number("x-ratelimit-remaining") == Some(0));
        let wait = reply.retry_after().or(spent.map(|seconds| until(seconds.saturating_mul(1000))));
        // A secondary limit may have no header, and then only its words tell it from a lack of permission.
        let limited = reply.status == 429
            || (reply.status == 403 && (wait.is_some() || said.contains("rate limit")))
            || matches!(reply.body["errors"][0]["type"].as_str(), Some("RATE_LIMIT" | "RATE_LIMITED"));
        Err(match reply.status {
            _ if limited => Error::Limited(wait.or(Some(Duration::from_mins(1)))),
            200..300 if !reply.body.is_null() => return Ok(reply),
            401 => Error::Login { service: SERVICE, variable: Self::VARIABLE, why: self.client.quote(&said) },
            404 | 410 => {
                let what =
                    url.trim_start_matches(&self.root).split('?').next().unwrap_or_default().to_owned();
                Error::NotFound { service: SERVICE, what }
            }
            200..300 | 408 | 500.. => Error::Passing(self.client.quote(&said)),
            _ => self.client.refused(&said),
        })
    }

    /// One try. `path` follows `/repos/`, here and below.
    pub(crate) fn write(&self, method: &Method, path: &str, body: &Value) -> Result<Value> {
        Ok(self.send(method, &format!("{}/repos/{path}", self.root), Some(body))?.body)
    }

    pub(crate) fn get(&self, path: &str) -> Result<Value> {
        Ok(self.client.retry(|| self.send(&Method::GET, &format!("{}/repos/{path}", self.root), None))?.body)
    }

    pub(crate) fn list(&self, path: &str) -> Result<Vec<Value>> {
        self.list_in(path, "")
    }

    /// `pointer` says where in each page the items are.
    pub(crate) fn list_in(&self, path: &str, pointer: &str) -> Result<Vec<Value>> {
        let joint = if path.contains('?') { '&' } else { '?' };
        let (mut items, mut url) = (Vec::new(), format!("{}/repos/{path}{joint}per_page=100", self.root));
        for _ in 0..PAGES {
            let reply = self.client.retry(|| self.send(&Method::GET, &url, None))?;
            let page = reply
                .body
                .pointer(pointer)
                .and_then(Value::as_array)
                .ok_or_else(|| self.client.refused("its reply is not a list"))?;
            items.extend(page.iter().cloned());
            let mut links =
                reply.header("link").unwrap_or_default().split('<').filter_map(|link| link.split_once('>'));
            match links.find(|(_, about)| about.contains(r#"rel="next""#)) {
                Some((next, _)) => url = next.to_owned(),
                None => return Ok(items),
            }
        }
        Err(self.client.refused("a list has no end"))
    }

    /// Posts `fields` with a marker at the end of its body, unless an item of `list` has that marker.
    pub(crate) fn post_once(&self, list: &str, path: &str, once: &Once, mut fields: Value) -> Result<Value> {
        let marker = once.marker();
        fields["body"] = format!("{}\n\n{marker}", string(&fields["body"])).into();
        self.client.retry(|| {
            match self.list(list)?.into_iter().find(|item| string(&item["body"]).contains(&marker)) {
                Some(posted) => Ok(posted),
                None => self.write(&Method::POST, path, &fields),
            }
        })
    }

    /// Sub-issues and blockers may be in other repositories. A server without the feature has none.
    fn related(&self, issue: &Issue, list: &str) -> Result<Vec<Issue>> {
        match self.list(&format!("{}/{list}", path(issue))) {
            Err(Error::NotFound { .. }) => Ok(Vec::new()),
            items => Ok(items?.iter().map(|item| self.read(item, &issue.team)).collect()),
        }
    }

    /// Both relations take the other issue's database id, which is not its number.
    fn relate(&self, issue: &Issue, list: &str, field: &str, other: &Issue) -> Result<()> {
        self.client.retry(|| {
            if self.related(issue, list)?.iter().any(|related| related.id == other.id) {
                return Ok(());
            }
            let body = json!({field: self.get(&path(other))?["id"]});
            self.write(&Method::POST, &format!("{}/{list}", path(issue)), &body).map(drop)
        })
    }

    fn read(&self, item: &Value, near: &str) -> Issue {
        let named = item["repository_url"].as_str().and_then(|url| url.split_once("/repos/"));
        let team = named.map_or(near, |(_, repository)| repository).to_owned();
        let labels = item["labels"].as_array().into_iter().flatten();
        let labels: Vec<String> = labels.map(|label| string(label.get("name").unwrap_or(label))).collect();
        let labelled = self.states.iter().rfind(|state| labels.iter().any(|label| same(label, state)));
        let (standing, state) = match (item["state"].as_str(), item["state_reason"].as_str()) {
            (Some("closed"), Some("not_planned" | "duplicate")) => (Standing::Cancelled, None),
            (Some("closed"), _) => (Standing::Done, self.states.last()),
            _ => (Standing::Open, labelled),
        };
        let id = format!("{team}#{}", item["number"]);
        let local = self.repository.as_ref().is_none_or(|own| same(own, &team));
        Issue {
            key: if local { format!("#{}", item["number"]) } else { id.clone() },
            id,
            url: string(&item["html_url"]),
            title: string(&item["title"]),
            description: string(&item["body"]),
            state: state.cloned().unwrap_or_else(|| string(&item["state"])),
            standing,
            team,
            labels,
        }
    }
}

fn same(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

fn path(issue: &Issue) -> String {
    issue.id.replace('#', "/issues/")
}

impl Tracker for GitHub {
    fn issue(&self, reference: &str) -> Result<Issue> {
        let found = REFERENCE.captures(reference.trim()).ok_or_else(|| Error::Reference(reference.into()))?;
        let repository =
            found.get(1).or(found.get(2)).map_or_else(|| self.repository(), |own| Ok(own.as_str()))?;
        match self.get(&format!("{repository}/issues/{}", &found[3])) {
            Ok(item) if item["pull_request"].is_null() => Ok(self.read(&item, repository)),
            Ok(_) | Err(Error::NotFound { .. }) => {
                Err(Error::NotFound { service: SERVICE, what: format!("issue {repository}#{}", &found[3]) })
            }
            Err(error) => Err(error),
        }
    }

    fn children(&self, parent: &Issue) -> Result<Vec<Issue>> {
        self.related(parent, "sub_issues")
    }

    fn blockers(&self, issue: &Issue) -> Result<Vec<Issue>> {
        self.related(issue, "dependencies/blocked_by")
    }

    fn states(&self, _: &Issue) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// One request swaps the label and closes, so that no crash leaves half of it.
    fn set_state(&self, issue: &Issue, state: &str) -> Result<bool> {
        self.client.retry(|| {
            let Issue { state: now, mut labels, .. } = self.issue(&issue.id)?;
            if now == state || now != issue.state {
                return Ok(now == state);
            }
            labels.retain(|label| !self.states.iter().any(|state| same(label, state)));
            let change = if self.states.last().is_some_and(|last| last == state) {
                json!({"labels": labels, "state": "closed", "state_reason": "completed"})
            } else {
                labels.push(state.to_owned());
                json!({"labels": labels})
            };
            self.write(&Method::PATCH, &path(issue), &change).map(|_| true)
        })
    }

    fn comment(&self, issue: &Issue, once: &Once, body: &str) -> Result<()> {
        let comments = format!("{}/comments", path(issue));
        self.post_once(&comments, &comments, once, json!({"body": body})).map(drop)
    }

    fn append(&self, issue: &Issue, once: &Once, text: &str) -> Result<()> {
        self.client.retry(|| match once.appended(&self.issue(&issue.id)?.description, text) {
            Some(body) => self.write(&Method::PATCH, &path(issue), &json!({"body": body})).map(drop),
            None => Ok(()),
        })
    }

    fn create(&self, parent: &Issue, once: &Once, title: &str, description: &str) -> Result<Issue> {
        let issues = format!("{}/issues", parent.team);
        let recent = format!("{issues}?state=all&since={:.0}", self.since - SKEW);
        let created = self.post_once(&recent, &issues, once, json!({"title": title, "body": description}))?;
        let created = self.read(&created, &parent.team);
        self.relate(parent, "sub_issues", "sub_issue_id", &created).map(|()| created)
    }

    fn block(&self, blocker: &Issue, blocked: &Issue) -> Result<()> {
        self.relate(blocked, "dependencies/blocked_by", "issue_id", blocker)
    }

    /// The pull request names the issue, and GitHub shows that by itself.
    fn link(&self, _: &Issue, _: &str, _: &str) -> Result<()> {
        Ok(())
    }

    fn ping(&self) -> Result<()> {
        self.get(self.repository()?).map(drop)
    }
}
