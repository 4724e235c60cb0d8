//! Streams that the real programs can't be made to print from a scripted server.

use std::time::Duration;

use gatecrew_agents::{Activity, Ending, Reply, call};
use serde_json::{Value, json};

use crate::{Scratch, scripted};

fn play(name: &str, lines: &[Value], then: &str) -> Reply {
    let scratch = Scratch::new();
    scratch.write("work/stream", &lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    let mut request = scratch.request("Hello");
    request.deadlines.grace = Duration::from_millis(if then.contains("sleep") { 50 } else { 60_000 });
    call(&scripted(name, &format!("cat stream; {then}")), request, &mut |_| {})
}

fn result(is_error: bool, text: &str) -> Value {
    json!({"type": "result", "subtype": "success", "is_error": is_error, "result": text, "total_cost_usd": 0.5})
}

#[test]
fn a_result_survives_a_hang_but_not_a_failed_exit() {
    let lines = [result(false, "Done.")];
    let reply = play("claude", &lines, "sleep 600");
    assert_eq!((reply.ending, reply.usage.cost_usd), (Ending::Message("Done.".into()), Some(0.5)));
    assert!(matches!(play("claude", &lines, "exit 1").ending, Ending::Failed(_)));
}

#[test]
fn a_result_is_read_after_a_flood() {
    let then = format!(r"head -c 70000000 /dev/zero; printf '\377\n'; echo '{}'", result(false, "Done."));
    assert_eq!(play("claude", &[], &then).ending, Ending::Message("Done.".into()));
}

#[test]
fn a_spent_subscription_names_its_reset() {
    let spent = |reply: Reply| matches!(reply.ending, Ending::Quota { resets_at: Some(1767225600), .. });
    assert!(spent(play("claude", &[result(false, "Claude AI usage limit reached|1767225600")], "")));
    let lines = [
        json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1767225600}}),
        json!({"type": "assistant", "error": "rate_limit", "message": {"model": "<synthetic>"}}),
        result(true, "Come back later"),
    ];
    assert!(spent(play("claude", &lines, "exit 1")));
    let failed = json!({"type": "turn.failed", "error": {"message": "You've hit your usage limit. Try again at 3:15 PM."}});
    assert!(matches!(play("codex", &[failed], "exit 1").ending, Ending::Quota { resets_at: Some(_), .. }));
}

#[test]
fn a_subscription_may_renew_its_token_once() {
    let init = json!({"type": "system", "subtype": "init", "session_id": "s1", "apiKeySource": "none"});
    let retry =
        |attempt| json!({"type": "system", "subtype": "api_retry", "attempt": attempt, "error_status": 401});
    assert!(matches!(
        play("claude", &[init.clone(), retry(1), result(false, "Done.")], "").ending,
        Ending::Message(_)
    ));
    assert!(matches!(play("claude", &[init, retry(1), retry(2)], "sleep 600").ending, Ending::Login(_)));
}

#[test]
fn an_interrupted_call_keeps_its_conversation_for_its_own_backend() {
    let scratch = Scratch::new();
    let request = scratch.request("Hello");
    let (stop, mut opened) = (request.stop.clone(), None);
    let backend = scripted("codex", r#"echo '{"type":"thread.started","thread_id":"t1"}'; sleep 600"#);
    let reply = call(&backend, request, &mut |activity| {
        opened = Some(activity);
        stop.fire();
    });
    assert_eq!(reply.ending, Ending::Interrupted);
    assert_eq!(opened.unwrap(), Activity::Opened(reply.conversation.clone().unwrap()));
    let mut request = scratch.request("Go on");
    request.conversation = reply.conversation;
    assert_eq!(call(&scripted("claude", "true"), request, &mut |_| {}).ending, Ending::ConversationLost);
}

#[test]
fn words_before_an_error_are_no_result() {
    let gemini = [
        json!({"type": "message", "role": "assistant", "content": "Done."}),
        json!({"type": "error", "severity": "error", "message": "Cut off"}),
        json!({"type": "result", "status": "success"}),
    ];
    let opencode = [
        json!({"type": "text", "part": {"text": "Done."}}),
        json!({"type": "error", "error": {"name": "Cut off"}}),
        json!({"type": "step_start"}),
    ];
    let copilot = [
        json!({"type": "assistant.message", "data": {"content": "Done."}}),
        json!({"type": "abort"}),
        json!({"type": "result", "exitCode": 0}),
    ];
    for (name, lines) in [("gemini", gemini), ("opencode", opencode), ("copilot", copilot)] {
        assert!(matches!(play(name, &lines, "").ending, Ending::Failed(_)), "{name}");
    }
}
