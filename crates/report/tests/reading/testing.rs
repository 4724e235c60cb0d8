//! What a tester says of its tests.

use gatecrew_report::{Expected, read};

use crate::fenced;

/// `None` is no answer.
fn has_passed(message: &str) -> Option<bool> {
    let report = read(message, Expected { tests: true, ..Expected::default() }).unwrap().report;
    assert!(!(report.has_passed && report.has_failed), "{message}");
    (report.has_passed || report.has_failed).then_some(report.has_passed)
}

fn qa(conforms: &str, failures: &str, ran: &str, result: &str) -> String {
    format!(
        "## QA REPORT\n### API CONFORMITY STATUS: {conforms}\n### FAILURES AND DEVIATIONS\n{failures}\n\
         ### TEST EXECUTION\n- Tests run: {ran}\n- Result: {result}\n"
    )
}

fn ui(passed: u32, failures: &str, console: &str) -> String {
    format!(
        "## UI TEST REPORT\n### SUMMARY\n- Total tests run: 3\n- Passed: {passed}\n- Failed: 0\n\
         ### FAILURES\n{failures}\n### CONSOLE ERRORS\n{console}\n"
    )
}

fn counted(tests: &str) -> String {
    format!("## QA REPORT\n### CONFORMITY: YES\n### TESTS\n{tests}\n### FAILURES\nNone\n")
}

const GOOD: &str = r#""tests": {"passed": 4, "failed": 0}"#;

#[test]
fn a_pass_takes_word_that_tests_ran_and_that_nothing_is_amiss() {
    for message in [
        qa("YES", "None", "YES", "ALL PASS"),
        format!("Here it is:\n\n```markdown\n{}```", qa("**YES**", "None.", "YES", "12 passed")),
        ui(3, "No failures.", "None observed\n\nThat is all."),
        counted("Added 2, ran 5: 5 passed, 0 failed."),
        counted("- Passed: 5\n- Failed: 0\n- Covers 3 error paths"),
        fenced(&format!("{{{GOOD}}}")),
    ] {
        assert_eq!(has_passed(&message), Some(true), "{message}");
    }
}

#[test]
fn bad_news_anywhere_overrules_the_good() {
    let bad = qa("NO", "None", "YES", "ALL PASS");
    let beside_good = |more: &str| fenced(&format!("{{{GOOD}, {more}}}"));
    for message in [
        qa("YES", "None", "YES", "SOME FAIL"),
        qa("YES", "None", "YES", "3 passed, 2 failed"),
        qa("YES", "None", "NO", "ALL PASS (expected)"),
        qa("YES", "- Endpoint: GET /a\n  - Severity: Critical", "YES", "ALL PASS"),
        bad.replace("QA REPORT", "QA Report - Sprint 1"),
        bad.replace("## QA REPORT\n", ""),
        format!("```markdown\n{bad}```\n{}", beside_good(r#""summary": "See above.""#)),
        format!("{bad}\n{}", qa("YES", "None", "YES", "ALL PASS")),
        beside_good(r#""summary": "Conformity: NO. 2 tests fail""#),
        beside_good(r#""verdict": "revise""#),
        beside_good(r#""findings": [{"severity": "S5", "title": "No login"}]"#),
        fenced(r#"{"tests": {"passed": 0, "failed": 0}}"#),
        fenced(r#"{"tests": {"passed": 4, "failed": 1}}"#),
        counted("Ran 5: 5 errors at import"),
        counted("Added 3 tests. I couldn't run them."),
        ui(0, "None", "None"),
        ui(3, "- No response from /a", "None"),
        ui(3, "None", "Uncaught TypeError"),
    ] {
        assert_eq!(has_passed(&message), Some(false), "{message}");
    }
}

#[test]
fn anything_else_is_no_answer() {
    for message in [
        "The runner is not installed.".into(),
        "Conformity: YES".into(),
        fenced(r#"{"status": "done", "verdict": "approve"}"#),
        counted("| ran | passed | failed |\n|-|-|-|\n| 5 | 3 | 2 |"),
        qa("YES, but for the login", "None", "YES", "ALL PASS"),
        qa("YES", "None", "YES", "ALL PASS (expected)"),
        ui(2, "None", "None"),
    ] {
        assert_eq!(has_passed(&message), None, "{message}");
    }
}
