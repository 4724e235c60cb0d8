//! The client's side of ACP, against an agent that says its lines and keeps what it is told.

use gatecrew_agents::{Access, Activity, Backend, Ending, Request, call};
use serde_json::{Value, json};

use crate::Scratch;

struct Talk {
    ending: Ending,
    seen: Vec<Activity>,
    heard: Vec<Value>,
}

/// After its greeting, the agent answers each line that it hears with the next of `turns`.
fn talk(turns: &[&[Value]], change: impl FnOnce(&mut Request)) -> Talk {
    let (scratch, hello) = (Scratch::new(), [answer(1, json!({"protocolVersion": 1}))]);
    for (index, lines) in [&hello[..]].iter().chain(turns).enumerate() {
        let lines: String = lines.iter().map(|line| format!("{line}\n")).collect();
        scratch.write(&format!("work/turn-{index}"), &lines);
    }
    let script = r#"for turn in turn-*; do read -r line; printf '%s\n' "$line" >>heard; cat $turn; done"#;
    let (mut request, mut seen) = (scratch.request("Hello"), Vec::new());
    change(&mut request);
    let backend = Backend::over_acp("mine", &["sh", "-c", script].map(String::from));
    let ending = call(&backend, request, &mut |activity| seen.push(activity)).ending;
    let heard = scratch.read("work/heard").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    Talk { ending, seen, heard }
}

fn answer(id: u8, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

fn session() -> [Value; 1] {
    let choices = json!([{"group": "all", "name": "All", "options": [{"value": "z-1", "name": "Zebra"}]}]);
    let option = json!({"id": "m", "name": "Model", "category": "model", "type": "select", "currentValue": "z-0", "options": choices});
    [answer(2, json!({"sessionId": "s", "configOptions": [option]}))]
}

fn ends(text: &str) -> [Value; 2] {
    let update = json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}});
    let said =
        json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": update}});
    [said, answer(4, json!({"stopReason": "end_turn"}))]
}

#[test]
fn an_error_in_place_of_a_message_is_a_failure() {
    let ending = |text| talk(&[&session(), &ends(text)], |_| {}).ending;
    assert_eq!(ending("Done."), Ending::Message("Done.".into()));
    for text in ["API Error: 500 broken", r#"{"error": "broken"}"#, ""] {
        assert!(matches!(ending(text), Ending::Failed(_)), "{text}");
    }
}

#[test]
fn a_reader_is_refused_edits_and_denied_commands() {
    let options = ["allow_always", "allow_once", "reject_once"]
        .map(|kind| json!({"optionId": kind, "name": kind, "kind": kind}));
    let asks = |kind: &str, title: &str| {
        let params = json!({"sessionId": "s", "toolCall": {"toolCallId": "t", "kind": kind, "title": title}, "options": options});
        [json!({"jsonrpc": "2.0", "id": 9, "method": "session/request_permission", "params": params})]
    };
    let asked = [asks("edit", "a.txt"), asks("execute", "ls; git push"), asks("execute", "git log")];
    let talk = talk(&[&session(), &asked[0], &asked[1], &asked[2], &ends("Done.")], |request| {
        (request.access, request.denied_tools) = (Access::Read, vec!["Bash(git push *)".into()]);
    });
    let chosen: Vec<_> = talk.heard[3..].iter().map(|line| &line["result"]["outcome"]["optionId"]).collect();
    assert_eq!(chosen, ["reject_once", "reject_once", "allow_once"]);
}

#[test]
fn a_model_is_chosen_or_else_named_as_refused() {
    let error = [json!({"jsonrpc": "2.0", "id": 5, "error": {"code": -32602, "message": "No"}})];
    let with = |model: &str, turns: &[&[Value]]| {
        let talk = talk(turns, |request| request.model = Some(model.into()));
        assert_eq!(talk.ending, Ending::Message("Done.".into()));
        (talk.seen.contains(&Activity::ModelRefused(model.into())), talk.heard[2]["params"].clone())
    };
    let choice = json!({"sessionId": "s", "configId": "m", "value": "z-1"});
    assert_eq!(
        with("zebra", &[&session(), &[answer(5, json!({}))], &ends("Done.")]),
        (false, choice.clone())
    );
    assert_eq!(with("z-1", &[&session(), &error, &ends("Done.")]), (true, choice));
    assert!(with("okapi", &[&session(), &ends("Done.")]).0);
}
