//! Figures and untrusted text, made fit to show.

use std::borrow::Cow;

use gatecrew_journal::{CallRecord, Record, Summary};
use gatecrew_protocol::{
    Ending, Finding, FoundChecks, GateKind, Id, Offer, Place, Rule, Ruling, Segment, Source, Waiver,
};
use gatecrew_report::{Status, Usage, Verdict, headline, is_control, shorten};

/// `text` with no control codes but line ends and tabs, and nothing that reorders what a terminal shows.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unfit = |c: char| is_control(c) && !matches!(c, '\n' | '\t');
    if text.contains(unfit) {
        text.replace("\r\n", "\n").replace(unfit, "\u{fffd}").into()
    } else {
        text.into()
    }
}

/// `text` on one line of at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let words: Vec<&str> = text.split_whitespace().take(limit).collect();
    shorten(&printable(&words.join(" ")), limit)
}

/// A Markdown code block that nothing in `text` can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

/// A word that a shell reads as it stands.
pub fn quoted(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or_default()
}

/// Lower-case words joined by dashes, in any script, for the names of runs, branches and files.
pub fn slug(text: &str, limit: usize) -> String {
    let lower = headline(text, 200).to_lowercase();
    let mut slug = String::new();
    for word in lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if slug.is_empty() {
            slug.extend(word.chars().take(limit));
        } else if slug.chars().count() + 1 + word.chars().count() <= limit {
            slug.extend(["-", word]);
        } else {
            break;
        }
    }
    slug
}

pub fn short_id(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn duration(millis: i64) -> String {
    let seconds = millis / 1000;
    match seconds {
        ..10 => format!("{:.1}s", millis.max(0) as f64 / 1000.0),
        10..60 => format!("{seconds}s"),
        60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        _ => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

pub fn money(usd: Option<f64>) -> String {
    match usd {
        None => "unknown".into(),
        Some(usd) if usd > 0.0 && usd < 0.01 => format!("${usd:.4}"),
        Some(usd) => format!("${usd:.2}"),
    }
}

/// Every token that was read or written, cached or not.
pub fn tokens(usage: &Usage) -> Option<u64> {
    [usage.input, usage.cached, usage.output].into_iter().flatten().reduce(u64::saturating_add)
}

/// A finding without its detail: `f1 S3 Endless retry (src/net.py:12)`.
pub fn finding(finding: &Finding) -> String {
    let place = finding.location().map(|place| format!(" ({place})")).unwrap_or_default();
    format!("{} {} {}{place}", finding.id, weight(finding), finding.remark.title)
}

/// A finding's severity. What the person has asked for has one only so that it blocks.
pub(crate) fn weight(finding: &Finding) -> String {
    if finding.source == Source::Person { "requested".into() } else { finding.remark.severity.to_string() }
}

/// The reviewer's finding that a waiver is of, if it is of one.
pub(crate) fn waived_finding<'a>(summary: &'a Summary, waiver: &Waiver) -> Option<&'a Finding> {
    let own = summary.findings.iter().rfind(|it| waiver.closes(&it.scope, &it.finding.id))?;
    (!own.finding.source.roles().is_empty()).then_some(&own.finding)
}

/// What the run went without, and why. A finding keeps its severity and its place.
pub fn waiver(summary: &Summary, waiver: &Waiver) -> String {
    let what = waived_finding(summary, waiver).map_or(waiver.what.clone(), finding);
    format!("{what}: {}", waiver.reason)
}

/// A gate's name for the person. To agents, every gate that may turn to the person is "The user".
pub(crate) fn gate(place: &Place, name: &str) -> String {
    match place.last() {
        Some(Segment::Gate(GateKind::Ask, _)) => "Your review",
        Some(last) if *last == Rule::StillRed.into() => "The rule on checks that stayed red",
        Some(last) if *last == Rule::Leftovers.into() => "The rule on open claims",
        _ => name,
    }
    .to_owned()
}

/// A waived finding in the words in which it has come back.
pub(crate) fn repeat(finding: &Finding) -> String {
    format!("Taken for the waived {}: {finding}", finding.id)
}

/// A call's role, with the number of the candidate that it makes: `coder #2`.
pub(crate) fn caller(call: &CallRecord) -> String {
    numbered(&call.role, call.key.place.candidate())
}

pub fn numbered(name: &str, candidate: Option<u32>) -> String {
    candidate.map_or_else(|| name.to_owned(), |number| format!("{name} #{number}"))
}

/// The run's task in one line, or else its workflow's name.
pub fn title(summary: &Summary) -> String {
    let title = summary.title();
    if title.is_empty() { summary.start.plan.workflow.name.clone() } else { title }
}

pub(crate) const RESTARTED: &str = "gatecrew has changed since this run stopped. Its work, documents and answers were \
                                    kept, and the work is judged afresh.";

pub(crate) fn discarded<'a>(role: &str, files: impl IntoIterator<Item = &'a String>) -> String {
    let files: Vec<&str> = files.into_iter().map(String::as_str).collect();
    format!("{role} has read access, so its changes were thrown away: {}", files.join(", "))
}

/// Says which commands a role has found, and how to have others.
pub fn found_checks(found: &FoundChecks) -> String {
    let commands = Vec::from_iter(found.lines()).join(", ");
    format!(
        "{} proposed these commands, which were proven on the unchanged project: {commands}. A [checks] table in \
         .gatecrew/config.toml takes their place.",
        found.by
    )
}

const OPEN: &str = "What you have changed with `gatecrew open` is not in the work yet, so `diff` and `apply` leave it out. \
                    If you have left, `gatecrew open` goes on with those files, and has them judged.";

pub(crate) fn untested(summary: &Summary) -> Option<String> {
    let files = Some(summary.untested.join(", ")).filter(|files| !files.is_empty())?;
    Some(format!("No test runs {files}: none failed with that made unusable."))
}

/// What taking the offer does.
pub(crate) fn offer(offer: &Offer) -> String {
    match offer {
        Offer::Workflow { name, .. } => format!("go on with the workflow {name}"),
        Offer::Role { label, role, .. } => format!("{label} ({role})"),
    }
}

/// All that the person should know of a run, and that decides nothing.
pub fn notes(record: &Record) -> Vec<String> {
    let summary = &record.summary;
    let open = record.home.opening(&record.run.id).exists().then(|| OPEN.to_owned());
    let thrown_away = summary.discarded.iter().map(|(role, files)| discarded(role, files));
    let ignored = summary.ignored.iter();
    let ignored =
        ignored.map(|file| format!("{} is not in the commit: it is ignored by {}.", file.path, file.rule));
    let restarted = summary.was_restarted.then(|| RESTARTED.to_owned());
    let found = summary.found_checks.iter().flatten().map(found_checks);
    open.into_iter()
        .chain(untested(summary))
        .chain(thrown_away)
        .chain(ignored)
        .chain(found)
        .chain(restarted)
        .chain(summary.notes.iter().cloned())
        .collect()
}

/// `passed`, `advised`, `rejected` or `waived`. A gate that needed a waiver has not passed.
pub fn ruling(ruling: &Ruling) -> &'static str {
    match ruling {
        Ruling::Passed => "passed",
        Ruling::Advised => "advised",
        Ruling::Rejected { .. } => "rejected",
        Ruling::Waived(_) | Ruling::Excused(_) => "waived",
    }
}

/// Ids as a person would type them.
pub fn ids<'a>(ids: impl IntoIterator<Item = &'a Id>) -> Vec<String> {
    ids.into_iter().map(Id::to_string).collect()
}

/// How a call ended, in a few words.
pub fn ending(call: &CallRecord) -> String {
    let Some(called) = &call.called else {
        return if call.ended_at.is_some() { "not started" } else { "unfinished" }.into();
    };
    match &called.ending {
        Ending::Reported { report, .. } => match (report.status, report.verdict) {
            (Status::Done, Some(Verdict::Approve)) => "approves".into(),
            (Status::Done, Some(Verdict::Revise)) => "asks for changes".into(),
            (status, _) => status.to_string().replace('_', " "),
        },
        Ending::Failed(why) => format!("failed: {why}"),
        Ending::Quota { message, .. } => format!("out of quota: {message}"),
        Ending::Refused(why) => format!("refused: {why}"),
        Ending::ConversationLost => "lost its conversation".into(),
        Ending::OverBudget => "stopped at the limit on money".into(),
        Ending::Interrupted => "interrupted".into(),
    }
}

/// A call's backend, with its model and effort where they are known: `claude (opus, high effort)`.
pub fn played_by(summary: &Summary, call: &CallRecord) -> String {
    let role = summary.start.plan.role(&call.role).map(|role| role.on_rung(call.rung));
    let model = match &call.called {
        Some(called) => called.model.clone(),
        None => role.as_ref().filter(|role| !role.ladder.is_empty()).and_then(|role| role.model.clone()),
    };
    let effort = role.and_then(|role| role.effort).map(|effort| format!("{effort} effort"));
    match Vec::from_iter(model.into_iter().chain(effort)).join(", ") {
        none if none.is_empty() => call.backend.clone(),
        how => format!("{} ({how})", call.backend),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_codes_never_reach_a_terminal() {
        assert_eq!(printable("a\u{1b}[2Jb\r\nc\u{9b}\u{202e}"), "a\u{fffd}[2Jb\nc\u{fffd}\u{fffd}");
        assert_eq!(one_line("two\nlines\tand more", 9), "two lines…");
    }

    #[test]
    fn a_fence_outlasts_the_backticks_inside() {
        assert_eq!(fenced("", "a ```` b\n"), "`````\na ```` b\n`````");
    }

    #[test]
    fn slugs_are_whole_words_in_any_script() {
        assert_eq!(slug("Add a --quiet flag to the parser!", 20), "add-a-quiet-flag-to");
        assert_eq!(slug("../../$(rm -rf)", 20), "rm-rf");
        assert_eq!(slug("ログイン機能を追加する", 4), "ログイン");
        assert_eq!(slug("🙂", 4), "");
    }
}
