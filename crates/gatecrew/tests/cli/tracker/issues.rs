//! The same stories on both trackers.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::service::{Reply, TOKEN};
use super::{CRITERIA, assert_refused, project};
use crate::world::{World, assert_has, finish, text};

/// Each tracker, with what comes before an issue's number.
const BOTH: [(&str, &str); 2] = [("linear", "SKY-"), ("github", "#")];

fn authors(world: &World) -> Vec<String> {
    world.roles().into_iter().filter(|role| role != "reviewer").collect()
}

#[test]
fn sub_issues_run_in_order_and_each_write_happens_once_though_replies_are_lost() {
    for (kind, key) in BOTH {
        let (world, service) =
            project(kind, &["[Hermes] Ship", "[Pixel] Old", "[Kokoro] Api", r"\[pixel\] Ui"], "");
        world.commit(".claude/agents/k.md", "---\nname: kokoro-specialist\ndescription: x\n---\nWork.\n");
        world.git(&["switch", "-q", "-c", "side"]);
        world.commit("side.txt", "x");
        service.data().issues[2].states = vec!["Done".into()];
        // A relation outranks the tags' order.
        service.data().issues[3].blockers = vec![2, 4];
        service.data().lose_replies();
        let done = world.plain(&["dev", &format!("{key}0"), "--json"]);
        // A release is prepared, and a person ships it.
        assert_eq!(done.code, 3, "{done:?}");
        assert_eq!(service.data().issues[1].states.last().unwrap(), "In Progress");
        service.data().issues[1].states.push("Done".into());
        world.run(&["resume"], "passed");
        assert_eq!(authors(&world), ["frontend-engineer", "kokoro-specialist", "devops-engineer"]);
        for said in ["Ready: ", "Blocked by", "with 1 criterion; unblocked"] {
            assert_has(&done.err, said);
        }
        assert!(!world.files(&serde_json::from_str(&done.out).unwrap()).contains(&"side.txt".into()));
        assert_has(&world.git(&["branch"]), "0/kokoro-2");
        let data = service.data();
        assert_eq!(data.issues[0].states, ["Todo", "In Progress", "In Review"]);
        for issue in [1, 3, 4].map(|index| &data.issues[index]) {
            assert_eq!(
                (issue.states[1..].join(", ").as_str(), issue.comments.len()),
                ("In Progress, Done", 1)
            );
            assert_has(&issue.comments[0], "- [x] Zebras are counted");
        }
        assert!(!std::fs::read_to_string(world.spy.join("call-1/env")).unwrap().contains(TOKEN));
    }
}

#[test]
fn a_kill_after_each_write_repeats_nothing() {
    for (kind, key) in BOTH {
        let (world, service) = project(kind, &["[Kokoro] Api"], "");
        let (mut args, mut kills) = (vec!["dev".to_owned(), format!("{key}0")], 0);
        let mut seen = std::collections::HashSet::new();
        let victim = Arc::new(Mutex::new(None));
        let engine = victim.clone();
        service.data().after = Some(Box::new(move |request| {
            request.writes()
                && seen.insert(format!("{}{}", request.path, request.body))
                && rustix::process::kill_process(
                    engine.lock().unwrap().unwrap(),
                    rustix::process::Signal::KILL,
                )
                .is_ok()
        }));
        loop {
            let mut slot = victim.lock().unwrap();
            let child = world.gatecrew(&[]).args(&args).spawn().unwrap();
            *slot = Some(rustix::process::Pid::from_child(&child));
            drop(slot);
            match finish(child).code {
                -1 => (args, kills) = (vec!["resume".into()], kills + 1),
                code => break assert_eq!((code, kills), (0, 5)),
            }
        }
        let data = service.data();
        assert_eq!(
            (data.issues[0].states.len(), data.issues[1].states.len(), data.issues[1].comments.len()),
            (3, 3, 1)
        );
        assert_eq!(world.calls("").len(), 2);
    }
}

#[test]
fn a_short_limit_is_waited_for_and_a_long_one_or_an_outage_pauses() {
    for (kind, key) in BOTH {
        let (world, service) = project(kind, &["[Kokoro] Api"], "[limits]\nmax_wait = '2s'");
        let limit = move |seconds: i64| {
            let at = jiff::Timestamp::now().as_second() + seconds;
            match kind {
                "linear" => {
                    let errors =
                        json!({"errors": [{"message": "No", "extensions": {"code": "RATELIMITED"}}]});
                    Reply(400, format!("x-ratelimit-requests-reset: {at}000\r\n"), errors)
                }
                _ => {
                    Reply(403, format!("x-ratelimit-remaining: 0\r\nx-ratelimit-reset: {at}\r\n"), json!({}))
                }
            }
        };
        let mut replies = vec![limit(3600), limit(0)];
        service.data().before = Some(Box::new(move |request| request.writes().then(|| replies.pop())?));
        assert_has(
            text(&world.run(&["dev", &format!("{key}0")], "paused")["reason"]),
            "rate limit is reached until 2",
        );
        service.data().before = Some(Box::new(|request| {
            request.body.to_string().contains("Zebras").then(|| Reply(503, String::new(), json!(null)))
        }));
        let run = world.run(&["resume"], "paused");
        assert_has(text(&run["reason"]), "HTTP 503");
        assert!(world.files(&run).iter().any(|file| file.ends_with("1/done.txt")));
        service.data().before = None;
        world.run(&["resume"], "passed");
        assert_eq!((world.calls("").len(), service.data().issues[1].comments.len()), (2, 1));
    }
}

#[test]
fn bad_input_changes_nothing() {
    for (kind, key) in BOTH {
        let (mut world, service) = project(kind, &["Call legal", "Sign"], "");
        let dev = ["dev", &format!("{key}0")];
        assert_refused(&world, &["dev", &format!("{key}7")], "has no issue");
        assert_refused(&world, &["dev", "../x"], "is not an issue");
        assert_refused(&world, &dev, "--all");
        service.data().issues[1].title = "[Kokor] Api".into();
        assert_refused(&world, &dev, "did you mean \"Kokoro\"");
        for (index, other) in [(1, 2), (2, 1)] {
            service.data().issues[index].title = "[Kokoro] Api".into();
            service.data().issues[index].blockers = vec![other];
        }
        assert_refused(&world, &dev, &format!("cycle: {key}1, {key}2"));
        // The same server under another name counts as another host.
        let elsewhere =
            format!("location: {}/linear\r\n", service.data().url.replace("127.0.0.1", "localhost"));
        service.data().before = Some(Box::new(move |_| Some(Reply(307, elsewhere.clone(), json!({})))));
        assert_refused(&world, &dev, "another host");
        world
            .env
            .iter_mut()
            .filter(|(_, value)| value == TOKEN)
            .for_each(|(_, value)| *value = "another".into());
        assert_refused(&world, &dev, "refused the token");
        assert!(service.data().issues.iter().all(|issue| issue.states.len() == 1));
    }
    let (mut world, _) = project("linear", &[], "states.in_review = 'QA'");
    assert_refused(&world, &["dev", "SKY-0"], "unknown state \"QA\"");
    world.env.retain(|(name, _)| name != "LINEAR_API_KEY");
    assert_refused(&world, &["dev", "SKY-0"], "LINEAR_API_KEY is not set");
    world.configure(
        "[tracker.tags]\nA = { type = 'seo', after = ['B'] }\nB = { type = 'seo', after = ['A'] }",
    );
    assert_refused(&world, &["dev", "SKY-0"], "cycle among A, B");
}

#[test]
fn a_person_wins_and_their_own_tasks_are_waited_for() {
    for (kind, key) in BOTH {
        let (world, service) = project(kind, &["[Kokoro] One", "[Kokoro] Two", "Call legal"], "");
        world.role(
            "backend-engineer",
            r#"good; if [ $n = 1 ]; then report '"status": "gave_up"'; else report '"summary": "Done."'; fi"#,
        );
        world.run(&["dev", &format!("{key}0")], "paused");
        service.data().issues[1].states.push("Canceled".into());
        service.data().issues[2].states.push("Testing".into());
        world.run(&["answer", "--text", "Try again."], "paused");
        service.data().issues[3].states.push("Done".into());
        let run = world.run(&["resume"], "passed");
        let done: Vec<String> =
            world.files(&run).into_iter().filter(|file| file.ends_with("done.txt")).collect();
        assert!(matches!(&done[..], [only] if only.ends_with("2/done.txt")), "{done:?}");
        assert_has(&run["waived"].to_string(), "was cancelled");
        let states: Vec<String> =
            service.data().issues.iter().map(|issue| issue.state().to_owned()).collect();
        assert_eq!(states, ["In Review", "Canceled", "Testing", "Done"]);
    }
}

#[test]
fn unmet_criteria_rewind_and_missing_work_is_created() {
    for (kind, key) in BOTH {
        let (world, service) = project(kind, &["[Pixel] Ui"], "");
        let author = r#"case $n in
            1) touch bad.txt bad.local; report '"summary": "Done."';;
            2) report '"status": "blocked", "summary": "No endpoint."';;
            *) ls >listing.txt; report '"summary": "Done."';; esac"#;
        world.role("frontend-engineer", author);
        world.role(
            "reviewer",
            r#"if [ "$task" != api ] && [ $n = 1 ]; then approve not_met; else approve; fi"#,
        );
        world.role("refiner", r#"report '"summary": "Count the stripes."' | tail -n 3"#);
        let task = r#"{"id": "api", "agent": "Kokoro", "brief": "Endpoint", "why": "Needed.", "criteria": ["It answers"]}"#;
        world.role("coordinator", &format!("report '\"tasks\": [{task}]'"));
        service.data().lose_replies();
        let run = world.run(&["dev", &format!("{key}0")], "passed");
        assert_eq!(world.file(&run, "listing.txt"), "add.sh\napi\nlisting.txt\n");
        assert_has(&world.git(&["log", "--all", "--name-only"]), "bad.txt");
        assert_has(&world.calls("frontend-engineer")[1].prompt, "Count the stripes.");
        assert_has(&world.calls("coordinator")[0].prompt, "## Issue");
        let data = service.data();
        let [_, own, new] = &data.issues[..] else { panic!("{} issues", data.issues.len()) };
        assert!(
            own.body.starts_with(CRITERIA) && own.body.matches("Count the stripes.").count() == 1,
            "{}",
            own.body
        );
        assert_eq!((new.title.as_str(), new.parent, new.state()), ("[Kokoro] Endpoint", Some(0), "Done"));
    }
}

#[test]
fn refine_creates_sub_issues_only_on_approval() {
    for (kind, key) in BOTH {
        let (world, service) = project(kind, &[], "");
        let task = |id: &str, agent: &str, after: &[&str]| json!({"id": id, "agent": agent, "brief": id, "why": "Needed.", "after": after, "criteria": ["It works"]});
        let tasks = json!([task("Ui", "frontend-engineer", &["Api"]), task("Api", "backend-engineer", &[])]);
        world.role("refiner", &format!("report '\"tasks\": {tasks}'"));
        world.run(&["refine", &format!("{key}0")], "paused");
        assert_eq!(service.data().issues.len(), 1);
        service.data().lose_replies();
        world.run(&["answer", "--approve"], "passed");
        let data = service.data();
        let made: Vec<_> = data.issues[1..]
            .iter()
            .map(|new| (new.title.as_str(), new.parent, new.blockers.clone()))
            .collect();
        assert_eq!(made, [("[Pixel] Ui", Some(0), vec![2]), ("[Kokoro] Api", Some(0), vec![])]);
        assert_has(&data.issues[1].body, "- [ ] It works");
    }
}

#[test]
fn missing_work_that_nobody_describes_gets_a_sub_issue_unless_the_coordinator_sees_none() {
    for (answer, issues) in [(r#""summary": "It is missing.""#, 3), (r#""tasks": []"#, 2)] {
        let (world, service) = project("linear", &["[Pixel] Ui"], "");
        let author = r#"if [ $task = SKY-1 ] && [ $n = 1 ]; then report '"status": "blocked", "summary": "No API."'
            else touch $task.txt; report '"summary": "Done."'; fi"#;
        world.role("frontend-engineer", author);
        world.role("refiner", r#"report '"criteria": ["It answers"]'"#);
        world.role("coordinator", &format!("report '{answer}'"));
        world.run(&["dev", "SKY-0"], "passed");
        let data = service.data();
        assert_eq!(data.issues.len(), issues);
        data.issues[2..].iter().for_each(|issue| assert_has(&issue.title, "is missing: No API."));
    }
}
