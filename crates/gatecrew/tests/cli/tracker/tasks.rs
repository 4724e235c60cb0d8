//! A task that is an issue's key or URL.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::service::{Service, TOKEN, ok};
use super::{assert_refused, project};
use crate::world::{World, assert_has, text};

/// Whether each request from now on writes.
fn watch(service: &Service) -> Arc<Mutex<Vec<bool>>> {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    service.data().after = Some(Box::new(move |request| {
        seen.lock().unwrap().push(request.writes());
        false
    }));
    requests
}

fn last_prompt(world: &World, role: &str) -> String {
    world.calls(role).pop().unwrap().prompt
}

#[test]
fn the_issue_reaches_author_and_reviewer_and_the_tracker_is_only_read() {
    for (kind, task) in [("linear", " sky-0\n"), ("github", "#0"), ("github", "acme/shop#0")] {
        let (world, service) = project(kind, &["Count zebras", "Count yaks"], "");
        service.data().issues[0].body = format!("The whole, with {TOKEN}.");
        service.data().issues[2].states = vec!["Done".into()];
        let requests = watch(&service);
        assert_has(text(&world.run(&["run", task], "passed")["branch"]), "0-doubling");
        for prompt in ["coder", "reviewer"].map(|role| last_prompt(&world, role)) {
            assert_has(&prompt, "0: Doubling\n\nThe whole, with [redacted].");
            assert!(prompt.contains("Count zebras") && !prompt.contains("Count yaks"), "{prompt}");
        }
        assert!(!requests.lock().unwrap().contains(&true));
    }
}

#[test]
fn a_url_is_read_from_the_configured_server_if_that_is_where_it_lives() {
    let linear = "https://linear.app/sky/issue/SKY-0/größe";
    let github = "https://www.github.com/acme/shop/issues/0#issuecomment-1";
    for (kind, url, other) in [("linear", linear, "linear.example/sky"), ("github", github, "forge.example")]
    {
        let (world, service) = project(kind, &[], "");
        assert_refused(&world, &["run", url], &format!("but the tracker here is {other}"));
        let issue = json!({"id": "x", "number": 0, "title": "Okapis", "url": linear, "html_url": github, "state": "open"});
        let mut reply = Some(if kind == "linear" { json!({"data": {"issue": issue}}) } else { issue });
        let none = json!({"data": {"issue": {"children": {"nodes": [], "pageInfo": {}}}}});
        let none = if kind == "linear" { none } else { json!([]) };
        service.data().before = Some(Box::new(move |_| Some(ok(reply.take().unwrap_or(none.clone())))));
        world.run(&["run", url], "passed");
        assert_has(&last_prompt(&world, "coder"), "Okapis");
    }
}

#[test]
fn anything_else_stays_text_and_no_server_is_asked() {
    let (world, service) = project("github", &[], "");
    let (elsewhere, requests) = (Service::start(), watch(&service));
    let url = elsewhere.data().url.replace("127.0.0.1", "localhost");
    let strays = watch(&elsewhere);
    for task in ["SKY-0", "Mend #0", &format!("{url}/acme/shop/issues/0"), &format!("{url}/sky/issue/SKY-0")]
    {
        world.run(&["run", task], "passed");
        assert_has(&last_prompt(&world, "coder"), &format!("{task}\n"));
    }
    assert!(requests.lock().unwrap().is_empty() && strays.lock().unwrap().is_empty());
}

#[test]
fn an_issue_that_cannot_be_read_starts_nothing() {
    let (mut world, _service) = project("linear", &[], "");
    assert_refused(&world, &["run", "SKY-9"], "SKY-9");
    world.env.retain(|(name, _)| name != "LINEAR_API_KEY");
    assert_refused(&world, &["run", "SKY-0"], "LINEAR_API_KEY is not set");
}
