use std::time::Duration;

use gatecrew_agents::{Ending, Request, call};

use crate::{Scratch, scripted};

const REPORT: &str = r#"{"status": "done"}"#;

fn ending_with(script: &str, adjust: impl FnOnce(&mut Request)) -> Ending {
    let scratch = Scratch::new();
    let mut request = scratch.request("The task.");
    adjust(&mut request);
    call(&scripted("mine", script), request, &mut |_| {}).ending
}

fn ending(script: &str) -> Ending {
    ending_with(script, |_| {})
}

/// The ending of a program that prints `text`, with `rest` after the command.
fn printing(text: &str, rest: &str) -> Ending {
    ending_with(&format!("printf %s \"$TEXT\" {rest}"), |request| {
        request.env.push(("TEXT".into(), text.into()))
    })
}

#[test]
fn the_instructions_come_before_the_prompt() {
    let ending = ending_with("cat", |request| request.instructions = "The role.\n".into());
    assert_eq!(ending, Ending::Message("The role.\n\nThe task.".into()));
}

#[test]
fn a_non_zero_exit_fails_whatever_was_printed() {
    let ending = printing(REPORT, "; echo 'File \"rate_limit.py\", line 429' >&2; exit 3");
    assert_eq!(
        ending,
        Ending::Failed("the agent program exited with code 3\nFile \"rate_limit.py\", line 429".into())
    );
}

#[test]
fn a_report_is_kept_when_the_program_then_hangs() {
    let script = format!("printf %s '{REPORT}'; sleep 600");
    let kept = Ending::Message(REPORT.into());
    assert_eq!(ending_with(&script, |request| request.deadlines.grace = Duration::from_millis(50)), kept);
    let idle = |request: &mut Request| {
        (request.deadlines.grace, request.deadlines.idle) =
            (Duration::from_secs(600), Some(Duration::from_secs(1)));
    };
    assert_eq!(ending_with(&script, idle), kept);
    assert!(
        matches!(ending_with("echo Working; sleep 600", idle), Ending::Failed(why) if why.contains("idle_timeout"))
    );
}

#[test]
fn an_echoed_example_does_not_end_the_call() {
    let ending = ending_with("cat; sleep 0.3; echo; echo Finished", |request| {
        request.prompt = format!("Do the work, and end your message like this:\n```json\n{REPORT}\n```");
        request.deadlines.grace = Duration::from_millis(10);
    });
    assert!(matches!(ending, Ending::Message(text) if text.ends_with("Finished\n")));
}

#[test]
fn a_stop_interrupts() {
    assert_eq!(ending_with("sleep 600", |request| request.stop.fire()), Ending::Interrupted);
}

#[test]
fn the_end_of_a_flood_is_kept() {
    let script = format!(r"head -c 30000000 /dev/zero | tr '\0' x; printf '\377\n```json\n{REPORT}\n```'");
    let Ending::Message(text) = ending(&script) else { panic!("no message") };
    assert!(text.len() < 9 << 20 && gatecrew_report::has_report(&text));
}

#[test]
fn a_refusal_is_never_success() {
    let quotas = [
        ("Claude AI usage limit reached|1767225600", true),
        ("You've hit your limit · resets 3pm (Europe/Berlin)", true),
        ("5-hour limit reached ∙ resets 2am", true),
        ("■ You’ve hit your usage limit. Upgrade to Pro, or try again in 2 hours 5 minutes.", true),
        ("Error: 429 Too Many Requests, retry after 7 seconds", true),
        ("Rate limit exceeded.\nTry again in 20s.", true),
        (r#"API Error: 429 {"type":"error"}"#, false),
        ("I read the code.\n\nYou've hit your weekly limit", false),
    ];
    let logins = [
        "Invalid API key · Please run /login",
        "Not logged in · Please run /login",
        "Failed to authenticate. API Error: 401 refused",
        "401 Unauthorized",
        "Your access token could not be refreshed. Please log out and sign in again.",
    ];
    for rest in ["", "; exit 1", ">&2", ">&2; exit 1"] {
        for (text, timed) in quotas {
            let ending = printing(text, rest);
            assert!(
                matches!(ending, Ending::Quota { resets_at, .. } if resets_at.is_some() == timed),
                "{text} {rest}: {ending:?}"
            );
        }
        for text in logins {
            assert_eq!(printing(text, rest), Ending::Login(text.into()), "{rest}");
        }
    }
}

#[test]
fn talk_about_limits_is_no_refusal() {
    for text in [
        "I added rate limiting: the server answers 429 Too Many Requests, retry after 7 seconds.",
        "429 Too Many Requests is now returned after ten calls.",
        "Authentication required: added the middleware.",
        "Rate limit exceeded errors are retried.",
        "Invalid API key handling now gives 401 Unauthorized.",
        "The banner reads:\n> You've hit your limit",
        "A refused client sees:\n\n401 Unauthorized",
        "Rate limit exceeded.\n```json\n{\"status\": \"done\"}\n```",
    ] {
        assert_eq!(
            printing(text, "; echo 'warning: 429 Too Many Requests' >&2"),
            Ending::Message(text.into())
        );
    }
}
