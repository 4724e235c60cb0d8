//! The service as GitHub, with the one repository `acme/shop`.

use serde_json::{Value, json};

use super::linear::connection;
use super::service::{Data, PAGE, Reply, Request, ok};
use crate::world::text;

/// Added to a number to make a database id.
const ID: usize = 9000;

impl Data {
    fn item(&self, index: usize) -> Value {
        let issue = &self.issues[index];
        let (state, reason, label) = match issue.state() {
            "Done" => ("closed", "completed", "bug"),
            "Canceled" => ("closed", "not_planned", "bug"),
            label => ("open", "", label),
        };
        json!({
            "id": ID + index, "number": index, "title": issue.title, "body": issue.body, "state": state, "state_reason": reason,
            "labels": [{"name": label}], "html_url": format!("https://forge.example/acme/shop/issues/{index}"),
        })
    }

    fn page(&self, request: &Request, items: impl IntoIterator<Item = Value>) -> Reply {
        let (path, start) = request.path.split_once("&from=").unwrap_or((&request.path, "0"));
        let start: usize = start.parse().unwrap();
        let mut items: Vec<Value> = items.into_iter().skip(start).collect();
        let link = format!("link: <{}{path}&from={}>; rel=\"next\"\r\n", self.url, start + PAGE);
        let link = if items.len() > PAGE { link } else { String::new() };
        items.truncate(PAGE);
        Reply(200, link, items.into())
    }

    pub fn github(&mut self, request: &Request) -> Reply {
        let body = &request.body;
        if request.path == "/graphql" {
            let thread = |first: &Value| json!({"isResolved": first["resolved"] == true, "comments": {"nodes": [{"fullDatabaseId": first["id"].to_string()}]}});
            let threads =
                self.reviews.iter().filter(|comment| comment["in_reply_to_id"].is_null()).map(thread);
            let threads = connection(threads.collect(), &body["variables"]["after"]);
            return ok(json!({"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}}));
        }
        let path = request.path.strip_prefix("/repos/acme/shop").unwrap();
        let parts: Vec<&str> = path.split('?').next().unwrap().split('/').skip(1).collect();
        let number: usize = parts.get(1).and_then(|number| number.parse().ok()).unwrap_or_default();
        let by_id = |field: &str| body[field].as_u64().unwrap() as usize - ID;
        let issues =
            |indices: Vec<usize>| self.page(request, indices.into_iter().map(|index| self.item(index)));
        match (request.method.as_str(), parts.as_slice()) {
            (_, ["issues", _, ..]) if number >= self.issues.len() => {
                return Reply(404, String::new(), json!({}));
            }
            ("GET", []) => {}
            ("GET", ["issues"]) => return issues((0..self.issues.len()).collect()),
            ("GET", ["issues", _]) => return ok(self.item(number)),
            ("GET", ["issues", _, "sub_issues"]) => return issues(self.children(number)),
            ("GET", ["issues", _, "dependencies", "blocked_by"]) => {
                return issues(self.issues[number].blockers.clone());
            }
            ("GET", ["issues", _, "comments"]) => {
                return self
                    .page(request, self.issues[number].comments.iter().map(|body| json!({"body": body})));
            }
            ("POST", ["issues"]) => {
                let new = self.add(text(&body["title"]), text(&body["body"]), None);
                return ok(self.item(new));
            }
            ("POST", ["issues", _, "sub_issues"]) => self.issues[by_id("sub_issue_id")].parent = Some(number),
            ("POST", ["issues", _, "dependencies", "blocked_by"]) => {
                self.issues[number].blockers.push(by_id("issue_id"))
            }
            ("POST", ["issues", _, "comments"]) => {
                self.issues[number].comments.push(text(&body["body"]).into())
            }
            ("PATCH", ["issues", _]) => match (body["labels"].as_array(), body["state"].as_str()) {
                (_, Some("closed")) => self.issues[number].states.push("Done".into()),
                (Some(labels), _) => self.issues[number].states.push(text(labels.last().unwrap()).into()),
                _ => self.issues[number].body = text(&body["body"]).into(),
            },
            ("GET", ["pulls"]) => return self.page(request, self.pulls.clone()),
            ("POST", ["pulls"]) => {
                let (mut pull, number) = (body.clone(), self.pulls.len());
                (pull["number"], pull["head"]) = (number.into(), json!({"ref": body["head"]}));
                (pull["state"], pull["html_url"]) =
                    ("open".into(), format!("https://forge.example/pull/{number}").into());
                self.pulls.push(pull.clone());
                return ok(pull);
            }
            (method, ["pulls", _]) => {
                if method == "PATCH" {
                    self.pulls[number]["body"] = body["body"].clone();
                }
                return ok(self.pulls[number].clone());
            }
            ("GET", ["pulls", _, "comments"]) => return self.page(request, self.reviews.clone()),
            ("POST", ["pulls", _, "comments", thread, "replies"]) => {
                let (id, thread): (_, u64) = (ID + self.reviews.len(), thread.parse().unwrap());
                self.reviews.push(json!({"id": id, "in_reply_to_id": thread, "body": body["body"], "user": {"login": "owner"}}));
            }
            ("GET", ["commits", commit, "check-runs"]) => {
                return ok(json!({"check_runs": self.ci.as_mut().map(|ci| ci(commit)).unwrap_or_default()}));
            }
            ("GET", ["commits", _, "status"]) => return ok(json!({"statuses": []})),
            ("GET", ["actions", "jobs", id]) => {
                return ok(json!({"workflow_name": format!("Workflow {id}")}));
            }
            ("GET", ["actions", "jobs", _, "logs"]) => {
                return Reply(302, format!("location: {}/signed-log\r\n", self.url), json!({}));
            }
            ("GET", ["collaborators", login, "permission"]) => {
                return ok(json!({"permission": if *login == "owner" { "write" } else { "read" }}));
            }
            other => panic!("{other:?} is not served"),
        }
        ok(json!({}))
    }
}
