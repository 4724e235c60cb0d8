//! Reviews in the forms that existing agent files prescribe.

use gatecrew_report::{ClaimResult, Expected, Severity, Status, Verdict, read};

use crate::{REVIEW, fenced, review};

const GATE: &str = "python-review-lite — clean — 1/2/0/0/0 — verdict: a.md";

#[test]
fn verdicts_are_read_as_their_files_show_them() {
    for message in [
        "- ✅ Spec compliant",
        "I read it.\n- ✅ Spec compliant\n- ❌ Issues found: none\n- ⚠️ Cannot verify from diff: nothing",
        "✅ QA COMPLETE\n\nAll passing: 12/12",
        "**Verdict:** PASS\n\n### Concerns\n- None",
        "**Verdict:** PASS\n\n- [S2 · low · a.py:1] A long name\n\n| Severity | Count |\n|-|-|\n| High | 0 |",
        &format!("```\n{GATE}\n```"),
        &format!("### Concerns\n- A long name\n{}", fenced(r#"{"verdict": "approve"}"#)),
    ] {
        assert_eq!(review(message).unwrap().verdict, Some(Verdict::Approve), "{message}");
    }
    for (message, title) in [
        ("- ❌ Issues found: no flag\n- ⚠️ Cannot verify from diff: the CLI", "❌ Issues found: no flag"),
        ("### Verdict: REVISE\n\n| # | Severity | Issue |\n|-|-|-|\n| 1 | HIGH | No index |", "No index"),
        ("🔴 **Bug**: a.rs:1 panics", "Bug: a.rs:1 panics"),
    ] {
        let report = review(message).unwrap();
        assert_eq!((report.verdict, &*report.findings[0].title), (Some(Verdict::Revise), title));
    }
    let doubt = review("- ✅ Spec compliant\n- ⚠️ Cannot verify from diff: the CLI").unwrap();
    assert_eq!((doubt.status, doubt.verdict), (Status::Question, None));
}

#[test]
fn an_approval_beside_bad_news_is_none() {
    let news = [
        "- ❌ Issues found: no flag (a.py:1)",
        "- [S5 · high · a.py:1] It deletes data",
        "- [not-met] \"It doubles\" — it crashed",
        "- [can't-tell] \"It doubles\" — it won't start",
        "| # | Severity | Issue |\n|-|-|-|\n| 1 | HIGH | Data loss |",
        "### SEC-1: A leak\n- **Severity**: CRITICAL",
        "🔴 **Bug**: it panics",
    ];
    let in_words = news.map(|news| format!("**Verdict:** PASS\n\n{news}"));
    let in_json = news.map(|news| format!("{news}\n\n{}", fenced(r#"{"verdict": "approve"}"#)));
    let others = [GATE.replace("0/0/0", "0/1/1"), "Verdict: PASS\n### Concerns\n- It loses data".into()];
    for message in in_words.iter().chain(&in_json).chain(&others) {
        assert_ne!(review(message).ok().and_then(|it| it.verdict), Some(Verdict::Approve), "{message}");
    }
}

#[test]
fn a_claim_is_answered_by_its_words() {
    let report = review("Verdict: PASS\n- [met] \"double(2) gives 4\" — I ran it").unwrap();
    let [answer] = &report.claims[..] else { panic!() };
    assert_eq!(
        (&*answer.id, answer.result, &*answer.evidence),
        ("double(2) gives 4", ClaimResult::Met, "I ran it")
    );
}

#[test]
fn advice_needs_no_verdict_and_loses_no_finding() {
    let advice = |message| read(message, Expected { advice: true, ..REVIEW }).unwrap().report;
    let two = "### SEC-1: A leak\n\n- **Severity**: CRITICAL (credentials)\n- **Location**: `src/a.rs` (line 12)\n\n\
               ```\n### SEC-2: Wide rights\n- **Severity**: LOW\n```";
    let [leak, rights] = &advice(two).findings[..] else { panic!() };
    assert_eq!((leak.severity, &*leak.title, rights.severity), (Severity::S5, "SEC-1: A leak", Severity::S2));
    assert_eq!((leak.file.as_deref(), leak.line), (Some("src/a.rs"), Some(12)));
    assert_eq!(advice("The token is logged.").findings[0].detail, "The token is logged.");
    let clean = advice("No security issues found.");
    assert_eq!((clean.verdict, clean.findings.len()), (Some(Verdict::Approve), 0));
    assert_eq!(advice("").verdict, None);
}
