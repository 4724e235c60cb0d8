use gatecrew_report::{Remark, Report, Verdict, read, read_reply};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{REVIEW, review};

/// Text made of `special` pieces, the marks that matter to the reader, and anything else.
fn text(special: &'static [&'static str]) -> impl Strategy<Value = String> {
    let marks = &[
        "\n",
        "\n\n",
        "\r\n",
        "```",
        "```json\n",
        "\n```\n",
        "~~~",
        "> ",
        "{",
        "}",
        "\"",
        ":",
        "**",
        "    ",
    ];
    let piece = prop_oneof![
        prop::sample::select(special).prop_map(String::from),
        prop::sample::select(marks).prop_map(String::from),
        "[^✅]{0,4}",
    ];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

const REFUSING: &[&str] =
    &["Verdict: ", "REVISE", "BLOCKED:", "❌", "⚠️", r#"{"verdict": "revise"}"#, r#""verdict":"#];
const APPROVING: &[&str] = &["Verdict: APPROVE", "PASS", "✅", "```json\n{\"verdict\": \"approve\"}\n```"];

fn approves(message: &str) -> bool {
    review(message).is_ok_and(|report| report.verdict == Some(Verdict::Approve))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn text_without_an_approval_approves_nothing(message in text(REFUSING)) {
        prop_assert!(!approves(&message));
    }

    #[test]
    fn cited_text_approves_nothing(message in text(APPROVING)) {
        let quoted: String = message.lines().map(|line| format!("> {line}\n")).collect();
        let fence = "`".repeat(100);
        let enclosed = format!("{fence}text\n{message}\n{fence}");
        prop_assert!(!approves(&quoted) && !approves(&enclosed));
    }

    #[test]
    fn an_echoed_prompt_approves_nothing(prompt in text(APPROVING)) {
        let prompt = format!("Review the change below, and give your verdict.\n{prompt}");
        prop_assert!(read_reply(&prompt, &prompt, REVIEW).is_err());
    }

    #[test]
    fn a_report_survives_any_text_in_its_strings(title in text(APPROVING)) {
        let finding = Remark { title: format!("<{title}>"), ..Remark::default() };
        let report = Report { verdict: Some(Verdict::Revise), findings: vec![finding], ..Report::default() };
        let message = crate::fenced(&serde_json::to_string_pretty(&report).unwrap());
        prop_assert_eq!(read(&message, REVIEW).unwrap().report, report);
    }
}
