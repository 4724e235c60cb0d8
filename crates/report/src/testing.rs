//! How a tester says that its tests went. A report that says neither that they passed nor that they didn't is no
//! answer, so bad news in words that are not known here is never taken for good.

use std::sync::LazyLock;

use regex::Regex;

use crate::account::Account;
use crate::form::{Message, is_nothing, pattern};
use crate::{Report, Verdict};

static NO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^[^a-z❌]* (❌ |
          (no|not|non|false|some\ fail\w*|fail|failed|failing|partial|partially|partly|incomplete|blocked)(?-u:\b))",
    )
});
/// With nothing after it that could take it back.
static YES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^[^a-z❌]*(yes|true|✅)[^a-z❌]*$"));
static ALL_PASS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^[^a-z❌]*(all )?(tests )?pass(ed|ing)?[^a-z❌]*$"));

static SOME_FAILED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)[1-9][0-9]* (tests? )?(fail|errors?(?-u:\b) ?($|[,.;)]|at |in |during ))|(fail(ed|ures|ing)|errors)[*:= ]+[1-9][0-9]*($|[,.;)])",
    )
});
static NONE_FAILED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(^|[^0-9])(0|none|no) (tests? )?fail|fail(ed|ures|ing)[*:= ]+0"));
static SOME_PASSED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)[1-9][0-9]* (tests? )?pass|passed[*:= ]+[1-9]"));
static NONE_RAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^[* ]*(0|none|no|n/a)[*. ]*($|[,(])|(^|[^0-9])0 (tests? )?(passed|run|ran)|^0 tests?\.?$|(none|no tests?) (was |were )?(run|ran)|(not|n['’]t) (be )?run|skipped$|(run|ran|passed)[*:= ]+0",
    )
});

/// Whether an answer to "does it conform?" is less than a yes.
pub(crate) fn is_no(answer: &str) -> bool {
    NO.is_match(answer)
}

fn count(text: &str) -> Option<u64> {
    text.trim_matches('*').split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// All that it says of the tests in words.
fn words(account: &Account) -> String {
    let values = account.values("Tests").iter().chain(account.values("Result"));
    values.map(|value| value.text).collect::<Vec<_>>().join(", ")
}

fn some_passed(account: &Account) -> bool {
    account.entries("Passed").filter_map(count).any(|passed| passed > 0)
        || SOME_PASSED.is_match(&words(account))
}

/// Whether it says that the work doesn't conform, that something failed, or that no test ran.
pub(crate) fn has_failed(account: &Account) -> bool {
    let (words, first) = (words(account), |word| account.entries(word).next());
    let is_listed = |entry: &str| !is_nothing(entry) && count(entry) != Some(0);
    let ran_none = NONE_RAN.is_match(&words) || first("Passed").and_then(count) == Some(0);
    first("Status")
        .into_iter()
        .chain(account.entries("Conformity"))
        .chain(account.entries("Result"))
        .any(is_no)
        || account.entries("Failed").filter_map(count).any(|failed| failed > 0)
        || account.entries("Failures").chain(account.entries("Console errors")).any(is_listed)
        || SOME_FAILED.is_match(&words)
        || ran_none && !some_passed(account)
}

/// Whether it says both that tests passed and that nothing is amiss.
pub(crate) fn has_passed(account: &Account) -> bool {
    let first = |word| account.entries(word).next();
    let conforms = first("Conformity").is_some_and(|said| YES.is_match(said));
    let none_failed = first("Failed").and_then(count) == Some(0) || NONE_FAILED.is_match(&words(account));
    let is_short = first("Tests").and_then(count) > first("Passed").and_then(count).or(Some(u64::MAX));
    let all_pass = first("Result").is_some_and(|said| ALL_PASS.is_match(said));
    let is_clear = conforms || first("Conformity").is_none() && none_failed;
    is_clear && !is_short && (some_passed(account) || conforms && all_pass)
}

/// Lets bad news anywhere in a tester's JSON report overrule the good.
pub(crate) fn settle(report: &mut Report, summary: &str) {
    report.has_failed |= report.verdict == Some(Verdict::Revise)
        || report.findings.iter().any(|finding| finding.severity.blocks())
        || has_failed(&Account::of(Message::new("", summary).lines.iter()));
    report.has_passed &= !report.has_failed;
}
