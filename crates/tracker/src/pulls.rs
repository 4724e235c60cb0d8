//! GitHub's pull requests and their review comments.

use std::collections::HashSet;

use serde_json::{Value, json};
use ureq::http::Method;

use crate::http::{PAGES, string};
use crate::text::bounded;
use crate::{Error, GitHub, Once, Result};

/// Only GraphQL knows whether a thread is resolved.
const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) { \
    repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) { \
    nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } } pageInfo { hasNextPage endCursor } } } } }";

#[derive(Clone, Debug, PartialEq)]
pub struct Pull {
    pub number: u64,
    pub url: String,
    pub open: bool,
    pub merged: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReviewComment {
    pub id: u64,
    /// The first comment of its thread, which is the one that takes replies.
    pub thread: u64,
    pub author: String,
    /// The file, and the line if there is one.
    pub place: String,
    pub body: String,
}

fn pull(item: &Value) -> Pull {
    Pull {
        number: item["number"].as_u64().unwrap_or_default(),
        url: string(&item["html_url"]),
        open: item["state"] != "closed",
        merged: item["merged"] == true || item["merged_at"].is_string(),
    }
}

fn encoded(text: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._/:".contains(&byte);
    text.bytes()
        .map(|byte| if plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}

impl GitHub {
    pub fn pull(&self, number: u64) -> Result<Pull> {
        Ok(pull(&self.get(&format!("{}/pulls/{number}", self.repository()?))?))
    }

    /// The pull requests from a branch of this repository, in any state, newest first.
    pub fn pulls_from(&self, branch: &str) -> Result<Vec<Pull>> {
        let repository = self.repository()?;
        let head = encoded(&format!("{}:{branch}", repository.split('/').next().unwrap_or_default()));
        let items = self.list(&format!("{repository}/pulls?state=all&head={head}"))?;
        // GitHub ignores a filter that it can't make sense of, as after the owner was renamed.
        Ok(items.iter().filter(|item| item["head"]["ref"] == branch).map(pull).collect())
    }

    /// Opens a pull request, or renews the body of the open one. A title that a person has changed stays.
    pub fn propose(&self, branch: &str, base: &str, title: &str, body: &str) -> Result<Pull> {
        let (pulls, body) = (format!("{}/pulls", self.repository()?), bounded(body));
        self.client.retry(|| {
            let written = match self.pulls_from(branch)?.into_iter().find(|pull| pull.open) {
                Some(open) => {
                    self.write(&Method::PATCH, &format!("{pulls}/{}", open.number), &json!({"body": body}))
                }
                None => {
                    let fields = json!({"title": title, "head": branch, "base": base, "body": body});
                    self.write(&Method::POST, &pulls, &fields)
                }
            };
            Ok(pull(&written?))
        })
    }

    /// The comments in unresolved threads, oldest first, without gatecrew's own.
    pub fn unresolved(&self, number: u64) -> Result<Vec<ReviewComment>> {
        let open = self.unresolved_threads(number)?;
        let items = self.list(&format!("{}/pulls/{number}/comments", self.repository()?))?;
        let comments = items.iter().filter_map(|item| {
            let (id, line) = (item["id"].as_u64()?, item["line"].as_u64().or(item["original_line"].as_u64()));
            Some(ReviewComment {
                id,
                thread: item["in_reply_to_id"].as_u64().unwrap_or(id),
                author: string(&item["user"]["login"]),
                place: string(&item["path"]) + &line.map(|line| format!(":{line}")).unwrap_or_default(),
                body: string(&item["body"]),
            })
        });
        Ok(comments.filter(|comment| open.contains(&comment.thread) && !Once::marks(&comment.body)).collect())
    }

    fn unresolved_threads(&self, number: u64) -> Result<HashSet<u64>> {
        let (owner, name) = self.repository()?.split_once('/').unwrap_or_default();
        let url = format!("{}/graphql", self.root.trim_end_matches("/v3"));
        let (mut open, mut after) = (HashSet::new(), Value::Null);
        for _ in 0..PAGES {
            let variables = json!({"owner": owner, "name": name, "number": number, "after": after});
            let request = json!({"query": THREADS, "variables": variables});
            let reply = self.client.retry(|| self.send(&Method::POST, &url, Some(&request)))?.body;
            let page = &reply["data"]["repository"]["pullRequest"]["reviewThreads"];
            let Some(threads) = page["nodes"].as_array().filter(|_| reply["errors"].is_null()) else {
                return Err(self.client.refused(&string(&reply["errors"][0]["message"])));
            };
            let unresolved = threads.iter().filter(|thread| thread["isResolved"] == false);
            open.extend(unresolved.filter_map(|thread| {
                // Ids have outgrown GraphQL's numbers, so this one is text.
                thread["comments"]["nodes"][0]["fullDatabaseId"].as_str()?.parse::<u64>().ok()
            }));
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(open);
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
        Err(self.client.refused("a list has no end"))
    }

    /// A comment's `author_association` can't tell: members and collaborators may have read access only.
    pub fn can_write(&self, login: &str) -> Result<bool> {
        match self.get(&format!("{}/collaborators/{}/permission", self.repository()?, encoded(login))) {
            Err(Error::NotFound { .. }) => Ok(false),
            found => Ok(matches!(found?["permission"].as_str(), Some("admin" | "maintain" | "write"))),
        }
    }

    /// A thread that has been deleted needs no reply.
    pub fn reply(&self, number: u64, thread: u64, once: &Once, body: &str) -> Result<()> {
        let comments = format!("{}/pulls/{number}/comments", self.repository()?);
        match self.post_once(&comments, &format!("{comments}/{thread}/replies"), once, json!({"body": body}))
        {
            Ok(_) | Err(Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }
}
