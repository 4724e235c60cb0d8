use gatecrew_report::{
    ClaimResult, Expected, Kind, ReadError, Severity, Status, Verdict, has_report, read, read_reply,
};

use crate::{REVIEW, fenced, review};

#[test]
fn the_document_is_the_text_around_the_report() {
    for (message, document) in [
        (fenced(r#"{"summary": "Short."}"#).as_str(), "Notes."),
        (r#"{"summary": "Short."}"#, "Short."),
        ("```json\n{\"summary\": \"Short.\"}\n```", "Short."),
        ("Just\n\nwords.\n", "Just\n\nwords."),
        ("A\n```json\n{\"port\": 1}\n```", "A\n```json\n{\"port\": 1}\n```"),
        ("A\n```json\n{\"summary\": \"Short.\"}\n```\nB", "A\nB"),
        ("A\n\n{\"status\": \"ok\"}", "A\n\n{\"status\": \"ok\"}"),
        ("", ""),
    ] {
        let reading = read(message, Expected::default()).unwrap();
        assert_eq!((reading.document.as_str(), reading.report.status), (document, Status::Done));
    }
}

#[test]
fn harmless_spelling_is_accepted() {
    let json = r#"{"Verdict": " Approved", "status": null, "mood": 1, "mood": 2, "cost_usd": "0.5",
        "findings": [{"severity": "minor", "line": "12-14", "kind": "Design Flaw", "detail": "A\n```json\nB"},
                     {"severity": "odd", "kind": "style", "title": "T"}],
        "claims": [{"id": 1, "result": "Not Met"}, {"id": "1", "result": "not_met"}],
        "tasks": [{"id": "api", "paths": "server/**", "after": null}]}"#;
    let report = review(&format!("\u{FEFF}```JSON\n{json}\n```  \n\n").replace('\n', "\r\n")).unwrap();
    assert_eq!((report.verdict, report.cost_usd), (Some(Verdict::Approve), Some(0.5)));
    let [first, second] = &report.findings[..] else { panic!("{report:?}") };
    assert_eq!((first.severity, first.line, first.kind), (Severity::S2, Some(12), Some(Kind::DesignFlaw)));
    assert_eq!((first.title.as_str(), second.severity, second.kind), ("A", Severity::S3, None));
    assert_eq!(
        report.claims.iter().map(|c| (&*c.id, c.result)).collect::<Vec<_>>(),
        [("1", ClaimResult::NotMet)]
    );
    assert_eq!(report.tasks.unwrap()[0].paths, ["server/**"]);
}

#[test]
fn doubtful_meaning_is_an_error_that_says_what_to_do() {
    for (json, advice) in [
        (r#"{"verdict": "approve-ish"}"#, "one of approve, revise"),
        (r#"{"verdict": true}"#, "one of approve, revise"),
        (r#"{"status": "not done"}"#, "one of done, blocked"),
        (r#"{"verdict": "revise", "VERDICT": "approve"}"#, "`verdict` twice"),
        (r#"{"findings": [{"severity": "S5", "severity": "S1"}]}"#, "`findings[0].severity` twice"),
        (r#"{"findings": "a bad bug"}"#, "a list"),
        (r#"{"claims": [{"id": "c1", "result": "mostly"}]}"#, "`claims[0].result`"),
        (r#"{"claims": [{"id": "c1"}]}"#, "missing"),
        (r#"{"claims": [{"id": "c1", "result": "met"}, {"id": "c1", "result": "not_met"}]}"#, "`c1` twice"),
        ("{status: 'blocked'}", "not valid JSON"),
        (r#"{"status": "blocked", "summary": "It says "no"."}"#, "not valid JSON"),
        (r#"{"status": "blocked" "summary": "x"}"#, "not valid JSON"),
    ] {
        for message in [json.to_owned(), fenced(json), format!("{json}\nBye."), fenced(json) + "\nBye."] {
            let error = review(&message).unwrap_err().to_string();
            assert!(error.contains(advice), "{message}: {error}");
        }
    }
    assert!(matches!(review("Cut off.\n```json\n{\"sta"), Err(ReadError::Syntax(_))));
    assert_eq!(review("```sh\nls\n\n```json\n{\"status\": \"blocked\"}\n```"), Err(ReadError::Fence));
    assert_eq!(review("```\n{\"status\": \"blocked\"}\n```"), Err(ReadError::Fence));
}

#[test]
fn an_example_is_no_report() {
    let block = "```json\n{\"verdict\": \"approve\"}\n```";
    let prefixed = |prefix: &str| block.lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
    for message in [
        format!("````md\n{block}\n````"),
        format!("~~~\n{block}\n~~~"),
        format!("```md\n{block}\n```"),
        prefixed("> "),
        prefixed("    "),
    ] {
        assert_eq!(review(&message).unwrap().verdict, None, "{message}");
    }
    assert_eq!(
        review(&format!("{block}\n{}", fenced(r#"{"verdict": "revise"}"#))).unwrap().verdict,
        Some(Verdict::Revise)
    );
}

const BLOCKED: &str = r#"{"status": "blocked", "summary": "No key."}"#;

#[test]
fn nothing_after_a_report_hides_it() {
    let forms =
        [fenced(BLOCKED), BLOCKED.to_owned(), format!("Notes.\n{BLOCKED}"), format!("```json {BLOCKED}```")];
    for report in forms {
        for after in
            ["", "How shall I go on?", "```sh\nls\n```", "It needs:\n```json\n{\"key\": 1}\n```", "> x"]
        {
            let message = format!("{report}\n\n{after}");
            let read = review(&message).unwrap();
            assert_eq!((read.status, read.summary.as_str()), (Status::Blocked, "No key."), "{message}");
            assert_eq!(has_report(&message), after.is_empty(), "{message}");
        }
    }
}

#[test]
fn a_misplaced_report_is_never_done() {
    for message in [
        format!("```\n{BLOCKED}\n```"),
        format!("```sh\nls\n{}", fenced(BLOCKED)),
        format!("```js\n{BLOCKED}\n```"),
        format!("```json {BLOCKED}\n```"),
        format!("- ```json\n  {BLOCKED}\n  ```"),
        format!("```json\n{BLOCKED}```"),
        format!("```json\n{BLOCKED}"),
        format!("```json\n[{BLOCKED}]\n```"),
        format!("```json\n{{\"report\": {BLOCKED}}}\n```"),
        format!("{{\"report\": {BLOCKED}}}"),
        format!("Notes.\n{}", &BLOCKED[..30]),
    ] {
        assert!(review(&format!("{message}\n\nBye.")).is_err(), "{message}");
        assert!(!review(&message).is_ok_and(|report| report.status == Status::Done), "{message}");
    }
}

#[test]
fn slips_that_leave_no_doubt_are_accepted() {
    for json in [
        "{\"status\": \"blocked\", \"summary\": \"One\n\nTwo\",}",
        "{\"status\": \"blocked\", // for now\n \"summary\": [\"One\\n\\nTwo\",]}",
    ] {
        for message in [json.to_owned(), fenced(json), fenced(json) + "\nBye."] {
            let report = review(&message).unwrap();
            assert_eq!(
                (report.status, report.summary.as_str()),
                (Status::Blocked, "One\n\nTwo"),
                "{message}"
            );
        }
    }
}

#[test]
fn an_approval_with_words_after_it_counts_unless_it_may_be_an_example() {
    let approval = fenced(r#"{"verdict": "approve"}"#);
    let verdict =
        |prompt, message: String| read_reply(prompt, &message, REVIEW).map(|read| read.report.verdict);
    assert_eq!(verdict("", format!("{approval}\nGood work.")), Ok(Some(Verdict::Approve)));
    assert_eq!(
        verdict("", approval.replace("Notes.", "For example:") + "\nBut no."),
        Err(ReadError::NotLast)
    );
    assert_eq!(verdict("", format!("{approval}\n{}", fenced("[1]"))), Err(ReadError::NotLast));
    assert_eq!(
        verdict(r#"+{"verdict":"approve"}"#, format!("{approval}\nThat is odd.")),
        Err(ReadError::NotLast)
    );
    for later in ["Verdict: REVISE", "BLOCKED: no key"] {
        assert!(matches!(verdict("", format!("{approval}\n{later}")), Err(ReadError::Contradiction(_))));
    }
}

#[test]
fn json_of_any_depth_is_read_or_refused() {
    let nested =
        |depth| fenced(&format!(r#"{{"status": "done", "x": {}1{}}}"#, "[".repeat(depth), "]".repeat(depth)));
    assert!(review(&nested(100)).is_ok());
    assert!(review(&nested(100_000)).is_err());
}

#[test]
fn an_impossible_cost_is_unknown() {
    for cost in ["-1", "NaN", "-Infinity", "1e999", "\"inf\"", "[]"] {
        assert_eq!(review(&format!(r#"{{"cost_usd": {cost}}}"#)).unwrap().cost_usd, None, "{cost}");
    }
}

#[test]
fn an_echo_approves_nothing() {
    let example = "```json\n{\"verdict\": \"approve\"}\n```";
    let prompt = format!("Review the change.\nVerdict: APPROVE\nEnd your message like this:\n{example}\n");
    let verdict = |message: &str| read_reply(&prompt, message, REVIEW).map(|reading| reading.report.verdict);
    assert_eq!(verdict(&prompt), Err(ReadError::Echo));
    assert_eq!(
        verdict(&format!("You said:\nEnd your message like this:\n\n{example}")),
        Err(ReadError::Echo)
    );
    assert_eq!(verdict(&format!("{prompt}\nI have no opinion.")), Ok(None));
    assert_eq!(verdict(&format!("{prompt}\nVerdict: REVISE")), Ok(Some(Verdict::Revise)));
    assert_eq!(verdict(&format!("All is well.\n{example}")), Ok(Some(Verdict::Approve)));
    assert_eq!(verdict(example), Ok(Some(Verdict::Approve)));
}

#[test]
fn a_report_is_found_after_megabytes_of_noise() {
    let noise = "x".repeat(4_000_000) + &"\n```\n> a\n```\nBLOCKED: none".repeat(20_000);
    assert_eq!(
        review(&format!("{noise}\n{}", fenced(r#"{"verdict": "revise"}"#))).unwrap().verdict,
        Some(Verdict::Revise)
    );
}

#[test]
fn a_finding_keeps_all_the_lines_that_it_names_and_whether_its_severity_was_read() {
    let finding = |fields: &str| {
        let json = format!(r#"{{"verdict": "revise", "findings": [{{"title": "T", {fields}}}]}}"#);
        review(&fenced(&json)).unwrap().findings.remove(0)
    };
    for (fields, line, span) in [
        (r#""line": 12"#, Some(12), None),
        (r#""line": "12–14""#, Some(12), Some((12, 14))),
        (r#""line": "40, 90 and 12""#, Some(40), Some((12, 90))),
        (r#""line": "12-end""#, Some(12), Some((12, u32::MAX))),
        (r#""line": 12, "endLine": 14"#, Some(12), Some((12, 14))),
        (r#""line": 12, "end_line": 12, "span": [1, 2]"#, Some(12), None),
        (r#""line": [12, 14]"#, None, None),
        (r#""line": "-3""#, None, None),
    ] {
        assert_eq!((finding(fields).line, finding(fields).span), (line, span), "{fields}");
    }
    for (fields, gravity) in [
        (r#""severity": "medium", "is_ungraded": true"#, Severity::S3),
        (r#""severity": "P0", "is_ungraded": false"#, Severity::S4),
        (r#""is_on_seen_lines": true"#, Severity::S4),
    ] {
        let read = finding(fields);
        assert_eq!((read.severity, read.gravity(), read.is_on_seen_lines), (Severity::S3, gravity, false));
    }
}
