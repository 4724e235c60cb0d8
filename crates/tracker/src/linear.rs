//! Linear, through its GraphQL API.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use ureq::http::Method;

use crate::http::{Client, PAGES, Reply, string, until};
use crate::{Error, Issue, Once, Patience, Result, Standing, Tracker};

const SERVICE: &str = "Linear";
const FIELDS: &str = "id identifier url title description archivedAt state { name type } team { id }";

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let key = r"(?:https?://[^/]+/[^/]+/issue/)?([[:alnum:]]+-[0-9]+)(?:[/?#].*)?";
    Regex::new(&format!(r"^(?:([[:xdigit:]]{{8}}-[[:xdigit:]-]{{27}})|{key})$")).expect("a valid pattern")
});

pub struct Linear {
    client: Client,
    url: String,
}

impl Linear {
    pub const URL: &str = "https://api.linear.app/graphql";
    pub const VARIABLE: &str = "LINEAR_API_KEY";

    pub fn new(url: &str, token: &str, patience: Patience) -> Result<Self> {
        // A personal key is refused if it comes as a bearer token.
        let scheme = if token.starts_with("lin_oauth_") { "Bearer " } else { "" };
        Ok(Self { client: Client::new(SERVICE, url, format!("{scheme}{token}"), patience)?, url: url.into() })
    }

    /// Whether `reference` has the form of a Linear issue's key or URL.
    pub fn recognises(reference: &str) -> bool {
        REFERENCE.is_match(reference.trim())
    }

    /// One try. Errors come at any status, and a rate limit comes as 400.
    fn send(&self, query: &str, variables: &Value) -> Result<Value> {
        let request = json!({"query": query, "variables": variables});
        let mut reply = self.client.send(&Method::POST, &self.url, Some(&request))?;
        let errors = reply.body["errors"].as_array().map_or(&[][..], Vec::as_slice);
        if reply.status == 200 && errors.is_empty() && reply.body["data"].is_object() {
            return Ok(reply.body["data"].take());
        }
        let is = |kinds: &[&str]| {
            let named =
                errors.iter().flat_map(|error| ["code", "type"].map(|key| string(&error["extensions"][key])));
            named.map(|kind| kind.to_lowercase().replace('_', " ")).any(|kind| kinds.contains(&kind.as_str()))
        };
        let said = errors.first().map_or(format!("HTTP {}", reply.status), |error| string(&error["message"]));
        let why = self.client.quote(&said);
        Err(if reply.status == 429 || is(&["ratelimited"]) {
            Error::Limited(reset(&reply))
        } else if reply.status == 401 || is(&["authentication error"]) {
            Error::Login { service: SERVICE, variable: Self::VARIABLE, why }
        // These two share one code, and only their words tell them apart.
        } else if said.starts_with("Entity not found") {
            Error::NotFound { service: SERVICE, what: "such issue".into() }
        } else if said.starts_with("conflict on insert") {
            Error::Exists
        } else if matches!(reply.status, 408 | 500..)
            || (reply.status == 200 && errors.is_empty())
            || is(&["internal error", "internal server error", "lock timeout", "network error"])
        {
            Error::Passing(why)
        } else {
            self.client.refused(&said)
        })
    }

    fn query(&self, query: &str, variables: &Value) -> Result<Value> {
        self.client.retry(|| self.send(query, variables))
    }

    /// One try of a mutation whose input type is named after it. With `id`, it is an update.
    fn mutate(&self, name: &str, id: Option<&str>, input: Value) -> Result<()> {
        let kind = format!("{}{}Input!", name[..1].to_uppercase(), &name[1..]);
        let (query, variables) = match id {
            Some(id) => (
                format!(
                    "mutation($id: String!, $input: {kind}) {{ {name}(id: $id, input: $input) {{ success }} }}"
                ),
                json!({"id": id, "input": input}),
            ),
            None => (
                format!("mutation($input: {kind}) {{ {name}(input: $input) {{ success }} }}"),
                json!({"input": input}),
            ),
        };
        match self.send(&query, &variables) {
            Ok(data) if data[name]["success"] != true => {
                Err(self.client.refused(&format!("{name} did not succeed")))
            }
            Ok(_) | Err(Error::Exists) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Every node of one list of an issue or a team.
    fn list(
        &self,
        (owner, id): (&str, &str),
        list: &str,
        arguments: &str,
        fields: &str,
    ) -> Result<Vec<Value>> {
        let query = format!(
            "query($id: String!, $after: String) {{ {owner}(id: $id) {{ {list}(first: 50, after: $after{arguments}) \
             {{ nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }} }} }} }}"
        );
        let (mut nodes, mut after) = (Vec::new(), Value::Null);
        for _ in 0..PAGES {
            let data = self.query(&query, &json!({"id": id, "after": after}))?;
            let page = &data[owner][list];
            let found =
                page["nodes"].as_array().ok_or_else(|| self.client.refused("its reply lacks a list"))?;
            nodes.extend(found.iter().cloned());
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(nodes);
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
        Err(self.client.refused("a list has no end"))
    }

    fn team_states(&self, issue: &Issue) -> Result<Vec<Value>> {
        self.list(("team", &issue.team), "states", "", "id name")
    }
}

/// When the spent budgets are full again. The headers are in Unix milliseconds.
fn reset(reply: &Reply) -> Option<std::time::Duration> {
    let spent = ["requests", "complexity", "endpoint-requests"].into_iter().filter_map(|budget| {
        let header = |ending| reply.number(&format!("x-ratelimit-{budget}-{ending}"));
        header("reset").filter(|_| header("remaining").is_none_or(|left| left <= 0))
    });
    reply.retry_after().or(spent.max().map(until))
}

fn issue(node: &Value) -> Issue {
    Issue {
        id: string(&node["id"]),
        key: string(&node["identifier"]),
        url: string(&node["url"]),
        title: string(&node["title"]),
        description: string(&node["description"]),
        state: string(&node["state"]["name"]),
        standing: match node["state"]["type"].as_str() {
            Some("completed") => Standing::Done,
            Some("canceled" | "duplicate") => Standing::Cancelled,
            _ if !node["archivedAt"].is_null() => Standing::Cancelled,
            _ => Standing::Open,
        },
        team: string(&node["team"]["id"]),
        labels: Vec::new(),
    }
}

impl Tracker for Linear {
    fn issue(&self, reference: &str) -> Result<Issue> {
        let found = REFERENCE.captures(reference.trim()).ok_or_else(|| Error::Reference(reference.into()))?;
        let id = found.get(1).map_or_else(|| found[2].to_uppercase(), |id| id.as_str().to_owned());
        match self
            .query(&format!("query($id: String!) {{ issue(id: $id) {{ {FIELDS} }} }}"), &json!({"id": id}))
        {
            Ok(data) if data["issue"].is_object() => Ok(issue(&data["issue"])),
            Ok(_) | Err(Error::NotFound { .. }) => {
                Err(Error::NotFound { service: SERVICE, what: format!("issue {id}") })
            }
            Err(error) => Err(error),
        }
    }

    fn children(&self, parent: &Issue) -> Result<Vec<Issue>> {
        // Finished issues are archived in time, and a parent would then seem to have none.
        let fields = format!("{FIELDS} subIssueSortOrder trashed");
        let mut nodes = self.list(("issue", &parent.id), "children", ", includeArchived: true", &fields)?;
        nodes.retain(|node| node["trashed"] != true);
        let order = |node: &Value| node["subIssueSortOrder"].as_f64().unwrap_or_default();
        nodes.sort_by(|one, other| order(one).total_cmp(&order(other)));
        Ok(nodes.iter().map(issue).collect())
    }

    fn blockers(&self, blocked: &Issue) -> Result<Vec<Issue>> {
        let fields = format!("type issue {{ {FIELDS} }}");
        let relations = self.list(("issue", &blocked.id), "inverseRelations", "", &fields)?;
        Ok(relations
            .iter()
            .filter(|node| node["type"] == "blocks")
            .map(|node| issue(&node["issue"]))
            .collect())
    }

    fn states(&self, issue: &Issue) -> Result<Option<Vec<String>>> {
        Ok(Some(self.team_states(issue)?.iter().map(|state| string(&state["name"])).collect()))
    }

    fn set_state(&self, issue: &Issue, state: &str) -> Result<bool> {
        let states = self.team_states(issue)?;
        let wanted =
            states.iter().find(|other| string(&other["name"]).to_lowercase() == state.to_lowercase());
        let what = format!("state {state:?} in the team of {}", issue.key);
        let wanted = wanted.ok_or(Error::NotFound { service: SERVICE, what })?;
        self.client.retry(|| {
            let now = self.issue(&issue.id)?.state;
            if wanted["name"] == now || now != issue.state {
                return Ok(wanted["name"] == now);
            }
            self.mutate("issueUpdate", Some(&issue.id), json!({"stateId": wanted["id"]})).map(|()| true)
        })
    }

    fn comment(&self, issue: &Issue, once: &Once, body: &str) -> Result<()> {
        let input = json!({"id": once.uuid(), "issueId": issue.id, "body": body});
        self.client.retry(|| self.mutate("commentCreate", None, input.clone()))
    }

    fn append(&self, issue: &Issue, once: &Once, text: &str) -> Result<()> {
        self.client.retry(|| match once.appended(&self.issue(&issue.id)?.description, text) {
            Some(description) => {
                self.mutate("issueUpdate", Some(&issue.id), json!({"description": description}))
            }
            None => Ok(()),
        })
    }

    fn create(&self, parent: &Issue, once: &Once, title: &str, description: &str) -> Result<Issue> {
        let input = json!({
            "id": once.uuid(), "teamId": parent.team, "parentId": parent.id, "title": title, "description": description,
        });
        self.client.retry(|| self.mutate("issueCreate", None, input.clone()))?;
        self.issue(&once.uuid())
    }

    fn block(&self, blocker: &Issue, blocked: &Issue) -> Result<()> {
        self.client.retry(|| {
            if self.blockers(blocked)?.iter().any(|other| other.id == blocker.id) {
                return Ok(());
            }
            let input = json!({"issueId": blocker.id, "relatedIssueId": blocked.id, "type": "blocks"});
            self.mutate("issueRelationCreate", None, input)
        })
    }

    /// A plain attachment. Linear's own kind for pull requests would let it move the issue by itself.
    fn link(&self, issue: &Issue, url: &str, title: &str) -> Result<()> {
        self.client.retry(|| {
            if self
                .list(("issue", &issue.id), "attachments", "", "url")?
                .iter()
                .any(|node| node["url"] == url)
            {
                return Ok(());
            }
            self.mutate("attachmentCreate", None, json!({"issueId": issue.id, "url": url, "title": title}))
        })
    }

    fn ping(&self) -> Result<()> {
        self.query("query { viewer { id } }", &json!({})).map(drop)
    }
}
