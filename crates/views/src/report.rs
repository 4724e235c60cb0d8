//! The report: what a busy person reads before merging. The verdict comes first, and what needs them next.

use gatecrew_journal::{CallRecord, FindingState, Record, Summary};
use gatecrew_protocol::{Ending, Fate, Finding, Status, Waiver};
use gatecrew_report::Report;
use gatecrew_workspace::Repository;

use super::markdown::{LONGEST_LINE, block, code, list, table, text};
use super::next::short_commands;
use super::progress::Progress;
use super::trail::evidence_of;
use super::words::{self, count, duration, fenced, money, one_line, printable, short_id};

/// The most rows in a list of files or tests.
const ROWS: usize = 100;
const ACCOUNTS: &str = "What the authors say";

/// Without the repository, the list of changed files is left out.
pub fn report(record: &Record, repository: Option<&Repository>) -> String {
    let (summary, progress) = (&record.summary, Progress::of(record));
    let sections = [
        (None, outcome(record, &progress)),
        (Some(ACCOUNTS), accounts(summary)),
        (Some("Pull requests"), list(summary.pull_requests.iter().map(|pull| text(&pull.url)))),
        (Some("Waived"), waived(summary)),
        (Some("What changed"), repository.map(|repository| changes(summary, repository)).unwrap_or_default()),
        (Some("Tasks"), tasks(&progress)),
        (Some("Candidates"), candidates(record)),
        (Some("Unmerged work"), list(record.unmerged().iter().map(|name| code(name)))),
        (Some("Checks"), checks(summary)),
        (Some("New tests"), new_tests(summary)),
        (Some("Evidence"), kept_files(record)),
        (Some("Mutants"), mutants(summary)),
        (Some("Review"), review(summary)),
        (Some("Open findings"), summary.open_findings().map(open_finding).collect()),
        (Some("Fixed findings"), fixed(summary)),
        (Some("Claims"), claims(summary)),
        (Some("Rounds"), rounds(&progress)),
        (Some("Escalations"), escalations(&progress)),
        (Some("Calls"), calls(summary)),
        (Some("Notes"), notes(record)),
        (Some("Next"), next(record)),
    ];
    joined(sections)
}

/// The part of the report that a pull request shows. It names nothing on this machine.
pub fn evidence(summary: &Summary, repository: &Repository) -> String {
    joined([
        (Some(ACCOUNTS), accounts(summary)),
        (Some("Waived"), waived(summary)),
        (Some("Checks"), checks(summary)),
        (Some("Open findings"), summary.open_findings().map(open_finding).collect()),
        (Some("Criteria and claims"), claims(summary)),
        (Some("Review"), review(summary)),
        (Some("New tests"), new_tests(summary)),
        (Some("Fixed findings"), fixed(summary)),
        (Some("What changed"), changes(summary, repository)),
    ])
}

fn joined(sections: impl IntoIterator<Item = (Option<&'static str>, Vec<String>)>) -> String {
    let mut blocks = Vec::new();
    for (title, body) in sections.into_iter().filter(|(_, body)| !body.is_empty()) {
        blocks.extend(title.map(|title| format!("## {title}")));
        blocks.extend(body);
    }
    blocks.join("\n\n") + "\n"
}

fn outcome(record: &Record, progress: &Progress) -> Vec<String> {
    let summary = &record.summary;
    let (plan, usage) = (&summary.start.plan, summary.usage());
    let status = match (summary.status, summary.waived().len()) {
        (Status::Passed, 0) => "Passed".into(),
        (Status::Passed, waived) => format!("Passed, with {waived} waived"),
        (status, _) => status.to_string()[..1].to_uppercase() + &status.to_string()[1..],
    };
    let unjudged = crate::unjudged_warning(record);
    let status = if unjudged.is_some() { format!("{status}, but its branch has moved") } else { status };
    let tokens = words::tokens(&usage).map_or("unknown".into(), |tokens| tokens.to_string());
    let facts = [
        format!(
            "Branch: {} at {}, from {}",
            summary.start.kind.name().map_or("none,".into(), code),
            short_id(&summary.head.commit),
            short_id(&summary.base.commit)
        ),
        format!(
            "Run {}: {}, workflow {}",
            record.run.number,
            code(&record.run.id),
            text(&plan.workflow.name)
        ),
        format!(
            "Time: {}. Calls: {}. Tokens: {tokens}. Cost: {}",
            duration(summary.active_millis),
            summary.calls.len(),
            money(usage.cost_usd)
        ),
        format!("Sandbox: {}", record.run.origin.sandbox.as_deref().unwrap_or("none (--no-sandbox)")),
    ];
    let step = progress.steps.last().map(|step| format!("Step: {}", code(step)));
    let facts = facts.into_iter().chain(step);
    let heading = format!("# {status}: {}", text(&words::title(summary)));
    let warnings = unjudged.iter().chain(&summary.reason).map(|words| block(words));
    [heading].into_iter().chain(warnings).chain(list(facts)).collect()
}

fn accounts(summary: &Summary) -> Vec<String> {
    let all = summary.accounts().into_iter().take(ROWS);
    all.flat_map(|(who, said)| [format!("**{}:**", text(&who)), block(said)]).collect()
}

fn candidates(record: &Record) -> Vec<String> {
    let rows = crate::candidates::candidates(record).into_iter().map(|it| {
        let tests = if it.passed + it.failed > 0 {
            format!("{} passed, {} failed", it.passed, it.failed)
        } else {
            String::new()
        };
        vec![
            text(&it.step),
            text(&it.line()),
            tests,
            money(it.cost_usd),
            it.saved.as_deref().map(code).unwrap_or_default(),
        ]
    });
    table(&["Step", "Candidate", "The others' new tests", "Cost", "Files"], rows, ROWS)
}

fn kept_files(record: &Record) -> Vec<String> {
    let paths = record.summary.calls.iter().rev().flat_map(|call| evidence_of(record, call)).take(ROWS);
    list(paths.map(|(path, _)| code(&path.strip_prefix(record.trail()).unwrap_or(&path).to_string_lossy())))
}

fn waived(summary: &Summary) -> Vec<String> {
    let line = |waiver: &Waiver| match words::waived_finding(summary, waiver) {
        Some(found) => {
            let Finding { remark, .. } = found;
            let detail = Some(&remark.detail).filter(|detail| !detail.is_empty() && **detail != remark.title);
            let detail = detail.map(|detail| format!("\n  - The finding says: {}", text(detail)));
            format!("{}: {}{}", finding(found), text(&waiver.reason), detail.unwrap_or_default())
        }
        None => {
            format!("**{}** {}: {}", text(&waiver.id.to_string()), text(&waiver.what), text(&waiver.reason))
        }
    };
    let mut blocks = list(summary.waived().iter().map(line));
    let repeat = |again: &Finding| format!("Found again, and taken for the waived {}", open_finding(again));
    blocks.extend(summary.repeats.iter().map(repeat));
    blocks
}

fn changes(summary: &Summary, repository: &Repository) -> Vec<String> {
    let (base, head) = (&summary.base.commit, &summary.head.commit);
    if summary.base.tree == summary.head.tree {
        return vec!["Nothing.".into()];
    }
    let (commits, files) = match (repository.log(Some(base), head, ROWS), repository.line_counts(base, head))
    {
        (Ok(commits), Ok(files)) => (commits, files),
        (Err(error), _) | (_, Err(error)) => return vec![block(&error.to_string())],
    };
    let mut blocks = list(
        commits.iter().rev().map(|commit| format!("{} {}", short_id(&commit.id), text(&commit.subject))),
    );
    let rows = files.iter().map(|file| {
        let lines =
            if file.binary { "binary".into() } else { format!("+{} −{}", file.added, file.removed) };
        vec![code(&file.path.to_string_lossy()), lines]
    });
    blocks.extend(table(&["File", "Lines"], rows, ROWS));
    blocks
}

fn tasks(progress: &Progress) -> Vec<String> {
    let rows = progress.tasks.iter();
    let rows =
        rows.map(|task| vec![code(&task.id), text(&task.agent), text(&task.standing()), text(&task.title)]);
    table(&["Task", "Agent", "State", "Title"], rows, ROWS)
}

/// A task's gates are listed only if they have said no.
fn rounds(progress: &Progress) -> Vec<String> {
    let gates = progress.gates.iter().filter(|gate| gate.task.is_none() || gate.rounds.is_some());
    list(gates.take(ROWS).map(|gate| {
        let task = gate.task.as_ref().map(|task| format!(" for {}", code(task))).unwrap_or_default();
        format!("{}{task}: {}", text(&gate.name), text(&gate.standing()))
    }))
}

fn escalations(progress: &Progress) -> Vec<String> {
    list(progress.escalations.iter().map(|raised| {
        let to = raised.to.as_deref().unwrap_or("you");
        format!("{} → {}: {}", text(&raised.from), text(to), text(&raised.question))
    }))
}

fn checks(summary: &Summary) -> Vec<String> {
    let rows = summary.checks().iter().map(|result| {
        let verdict = match (result.passed, summary.red_on_base.contains(&result.name)) {
            (true, _) => "passed",
            (false, true) => "**red**, as on the base",
            (false, false) => "**red**",
        };
        let time = duration(i64::try_from(result.millis).unwrap_or(i64::MAX));
        let tests = result.tests.as_ref().and_then(gatecrew_protocol::Tests::tally);
        vec![
            text(&result.name),
            verdict.into(),
            code(&result.command),
            time,
            tests.unwrap_or_else(|| "none seen".into()),
        ]
    });
    let mut table = table(&["Check", "Result", "Command", "Time", "Tests"], rows, usize::MAX);
    table.extend(list(summary.checks().iter().flat_map(|result| {
        result.sorted.lists().map(|(heading, names)| {
            let shown: Vec<String> = names.iter().take(ROWS).map(|name| code(name)).collect();
            let names = gatecrew_protocol::first_of(&shown, names.len() as u64, ROWS);
            format!("{heading}, in {}: {names}", text(&result.name))
        })
    })));
    if table.is_empty() { vec!["None has run on this commit.".into()] } else { table }
}

fn new_tests(summary: &Summary) -> Vec<String> {
    let rows = summary.new_tests.iter().map(|test| {
        let without = match test.fails_on_base {
            _ if test.never_ran => "**never ran**, with it or without",
            Some(true) => "fails",
            Some(false) => "**passes too**",
            None => "not known",
        };
        vec![code(&test.name), code(&test.file), without.into()]
    });
    table(&["Test", "File", "Without the change"], rows, ROWS)
}

/// The count of each outcome, and the mutants that no test noticed.
fn mutants(summary: &Summary) -> Vec<String> {
    let mut mutated = summary.mutated();
    let mut blocks = Vec::from_iter(Some(mutated.tally()).filter(|tally| !tally.is_empty()));
    mutated
        .mutants
        .retain(|mutant| matches!(mutant.outcome, Fate::Survived | Fate::Uncovered | Fate::Equivalent));
    mutated.mutants.sort_by_key(|mutant| mutant.outcome);
    let rows = mutated.mutants.iter().map(|mutant| {
        let reason = mutant.reason.as_ref().map(|reason| format!(": {}", text(reason))).unwrap_or_default();
        let place = code(&format!("{}:{}", mutant.file, mutant.line));
        vec![place, code(&mutant.original), code(&mutant.replacement), format!("{}{reason}", mutant.outcome)]
    });
    blocks.extend(table(&["Place", "Original", "Replacement", "Outcome"], rows, ROWS));
    let unmutated: Vec<String> = mutated.unmutated.iter().take(ROWS).map(|file| code(file)).collect();
    blocks.extend((!unmutated.is_empty()).then(|| format!("**No grammar reads:** {}", unmutated.join(", "))));
    blocks
}

/// Each reviewer's last call that gave a verdict, the latest last.
pub(crate) fn last_reviews(summary: &Summary) -> Vec<(&CallRecord, &Report)> {
    let mut last: Vec<(&CallRecord, &Report)> = Vec::new();
    for call in &summary.calls {
        if let Some(Ending::Reported { report, .. }) = call.called.as_ref().map(|called| &called.ending)
            && report.verdict.is_some()
        {
            last.retain(|(earlier, _)| earlier.role != call.role);
            last.push((call, report));
        }
    }
    last
}

/// Each reviewer's last word, and what none of them saw.
fn review(summary: &Summary) -> Vec<String> {
    let mut blocks = list(last_reviews(summary).into_iter().map(|(call, report)| {
        let omitted = report.omitted.as_ref().map(|omitted| format!(" Left out: {}", text(omitted)));
        let (role, said) = (text(&call.role), text(&report.summary));
        format!("{role} {}. {said}{}", words::ending(call), omitted.unwrap_or_default())
    }));
    if !summary.unreviewed.is_empty() {
        let files: Vec<String> = summary.unreviewed.iter().take(ROWS).map(|file| code(file)).collect();
        let all = count(summary.unreviewed.len(), "file");
        blocks.push(format!("**No reviewer saw the last change to {all}:** {}", files.join(", ")));
    }
    blocks
}

fn finding(finding: &Finding) -> String {
    let place = finding.location().map(|place| format!(", {}", code(&place))).unwrap_or_default();
    let (id, remark) = (text(&finding.id.to_string()), &finding.remark);
    format!(
        "**{id}** {} ({}, {}{place})",
        text(&remark.title),
        words::weight(finding),
        text(&finding.source.to_string())
    )
}

/// A section to add to a document, if there are any findings.
pub fn findings(title: &str, findings: &[Finding]) -> String {
    let all: Vec<String> = findings.iter().map(open_finding).collect();
    if all.is_empty() { String::new() } else { format!("\n\n## {title}\n\n{}\n", all.join("\n\n")) }
}

fn open_finding(open: &Finding) -> String {
    let detail = &open.remark.detail;
    let detail =
        (!detail.is_empty() && *detail != open.remark.title).then(|| format!("\n\n{}", block(detail)));
    finding(open) + &detail.unwrap_or_default()
}

fn fixed(summary: &Summary) -> Vec<String> {
    list(summary.findings_that_are(FindingState::Fixed).map(finding))
}

fn claims(summary: &Summary) -> Vec<String> {
    let rows = summary.claims.iter().map(|record| {
        let answer = format!("{} ({})", record.result.to_string().replace('_', " "), text(&record.by));
        vec![record.claim.id.to_string(), text(&record.claim.text), answer, text(&record.evidence)]
    });
    let mut parts = table(&["Id", "Claim", "Answer", "Evidence"], rows, usize::MAX);
    // A claim that many files share names them all.
    for claim in
        summary.claims.iter().map(|record| &record.claim).filter(|claim| claim.text.len() > LONGEST_LINE)
    {
        parts.extend([format!("Claim {} in full:", claim.id), block(&claim.text)]);
    }
    parts
}

fn calls(summary: &Summary) -> Vec<String> {
    let rows = summary.calls.iter().map(|call| {
        let usage = call.called.as_ref().map(|called| called.usage).unwrap_or_default();
        let task = call.task.as_ref().map(|task| format!(" for {task}")).unwrap_or_default();
        let figure = |tokens: Option<u64>| tokens.map_or("?".into(), |tokens| tokens.to_string());
        vec![
            text(&format!("{} v{}{task}", words::caller(call), call.version)),
            text(&words::played_by(summary, call)),
            text(&one_line(&words::ending(call), 80)),
            call.ended_at.map(|ended| duration(ended - call.started_at)).unwrap_or_default(),
            match words::tokens(&usage) {
                Some(_) => {
                    format!("{} / {} / {}", figure(usage.input), figure(usage.cached), figure(usage.output))
                }
                None => "unknown".into(),
            },
            money(usage.cost_usd),
        ]
    });
    table(&["Call", "Backend", "Result", "Time", "Tokens in / cached / out", "Cost"], rows, usize::MAX)
}

fn notes(record: &Record) -> Vec<String> {
    list(words::notes(record).iter().map(|note| text(note)))
}

fn next(record: &Record) -> Vec<String> {
    let lines: Vec<String> =
        short_commands(record).iter().map(|next| format!("{}  # {}", next.command, next.does)).collect();
    vec![fenced("sh", &printable(&lines.join("\n")))]
}
