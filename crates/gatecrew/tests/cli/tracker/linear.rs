//! The service as Linear. It tells queries apart by their words.

use serde_json::{Value, json};

use super::service::{Data, PAGE, Reply, ok};
use crate::world::text;

const STATES: [&str; 6] = ["Todo", "In Progress", "In Review", "Testing", "Done", "Canceled"];

pub fn connection(nodes: Vec<Value>, after: &Value) -> Value {
    let start = after.as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let info = json!({"hasNextPage": start + PAGE < nodes.len(), "endCursor": (start + PAGE).to_string()});
    json!({"nodes": nodes.into_iter().skip(start).take(PAGE).collect::<Vec<_>>(), "pageInfo": info})
}

fn refusal(message: &str) -> Reply {
    ok(json!({"data": null, "errors": [{"message": message, "extensions": {"code": "INPUT_ERROR"}}]}))
}

impl Data {
    fn find(&self, id: &Value) -> Option<usize> {
        (0..self.issues.len()).find(|index| *id == self.issues[*index].uuid || *id == format!("SKY-{index}"))
    }

    fn node(&self, index: usize) -> Value {
        let issue = &self.issues[index];
        let kind = match issue.state() {
            "Done" => "completed",
            "Canceled" => "canceled",
            _ => "started",
        };
        json!({
            "id": issue.uuid, "identifier": format!("SKY-{index}"), "url": format!("https://linear.example/sky/issue/SKY-{index}"),
            "title": issue.title, "description": issue.body, "state": {"name": issue.state(), "type": kind},
            "team": {"id": "sky"}, "subIssueSortOrder": index,
        })
    }

    pub fn linear(&mut self, request: &Value) -> Reply {
        let (query, variables) = (text(&request["query"]), &request["variables"]);
        if query.starts_with("mutation") {
            return self.mutate(query.split(['{', '(']).nth(2).unwrap().trim(), variables);
        }
        let page = |nodes: Vec<Value>| connection(nodes, &variables["after"]);
        if query.contains("viewer") || query.contains("states(") {
            let states = page(STATES.map(|name| json!({"id": name, "name": name})).into());
            return ok(json!({"data": {"viewer": {"id": "me"}, "team": {"states": states}}}));
        }
        let Some(index) = self.find(&variables["id"]) else { return refusal("Entity not found: Issue") };
        let (issue, mut node) = (&self.issues[index], self.node(index));
        let blockers =
            issue.blockers.iter().map(|other| json!({"type": "blocks", "issue": self.node(*other)}));
        let related = std::iter::repeat_n(json!({"type": "related", "issue": self.node(index)}), PAGE);
        node["inverseRelations"] = page(related.chain(blockers).collect());
        node["children"] =
            page(self.children(index).into_iter().rev().map(|child| self.node(child)).collect());
        node["attachments"] = page(issue.links.iter().map(|url| json!({"url": url})).collect());
        ok(json!({"data": {"issue": node}}))
    }

    fn mutate(&mut self, name: &str, variables: &Value) -> Reply {
        let input = &variables["input"];
        if input["id"].as_str().is_some_and(|id| !self.ids.insert(id.into())) {
            return refusal("conflict on insert of Entity");
        }
        let ids = [&variables["id"], &input["relatedIssueId"], &input["issueId"], &input["parentId"]];
        let (index, blocker) =
            (ids.into_iter().find_map(|id| self.find(id)).unwrap(), self.find(&input["issueId"]));
        let issue = &mut self.issues[index];
        match name {
            "issueUpdate" if input["stateId"].is_string() => {
                issue.states.push(text(&input["stateId"]).into())
            }
            "issueUpdate" => issue.body = text(&input["description"]).replace("\n- ", "\n* "),
            "commentCreate" => issue.comments.push(text(&input["body"]).into()),
            "attachmentCreate" => issue.links.push(text(&input["url"]).into()),
            "issueRelationCreate" => issue.blockers.extend(blocker),
            _ => {
                let new = self.add(text(&input["title"]), text(&input["description"]), Some(index));
                self.issues[new].uuid = text(&input["id"]).into();
            }
        }
        ok(json!({"data": {name: {"success": true}}}))
    }
}
