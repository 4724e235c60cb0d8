//! How a run stands, in a screenful.

use gatecrew_runtime::Record;
use gatecrew_runtime::view::Overview;
use gatecrew_runtime::view::words::{count, duration, money, one_line};

use super::{BAD, BOLD, DIM, GOOD, PLAIN, WARN, paint, say, say_json, style_of};
use crate::args::Output;

pub fn result(record: &Record, output: &Output) {
    let run = Overview::of(record);
    if output.json {
        return say_json(&run);
    }
    say(format!(
        "{}  {}",
        paint(style_of(run.status).bold(), &run.status.to_string()),
        paint(BOLD, &run.title)
    ));
    for document in run.questions.iter().filter_map(|question| question.document.as_ref()) {
        say(format!(
            "\n{}",
            paint(PLAIN, record.text(document).unwrap_or_else(|error| error.to_string()).trim_end())
        ));
    }
    if let Some(reason) = &run.reason {
        say(format!("\n{}", paint(PLAIN, reason)));
    }
    say("");
    let checks = run.checks.iter().map(|check| match check.passed {
        true => paint(GOOD, &format!("{} passed", check.name)),
        false => paint(
            BAD,
            &format!("{} red{}", check.name, if check.red_on_base { " (as on the base)" } else { "" }),
        ),
    });
    let findings = run.findings.iter().map(|finding| {
        let place = finding.place().map(|place| format!(" ({place})")).unwrap_or_default();
        paint(
            PLAIN,
            &one_line(
                &format!("{} {} {}{place}", finding.id, finding.remark.severity, finding.remark.title),
                200,
            ),
        )
    });
    let waived = run.waived.iter().map(|w| paint(WARN, &one_line(&format!("{}: {}", w.what, w.reason), 200)));
    let mut spent = vec![count(run.calls, "call"), duration(record.summary.active_millis)];
    spent.extend(run.tokens.map(|tokens| format!("{tokens} tokens")));
    spent.extend(run.cost_usd.map(|usd| money(Some(usd))));
    let unreviewed = (!run.unreviewed.is_empty())
        .then(|| format!("the last change to {}", count(run.unreviewed.len(), "file")));

    field("run", [paint(PLAIN, &run.run)]);
    field("branch", [paint(BOLD, &run.branch)]);
    field("checks", (!run.checks.is_empty()).then(|| checks.collect::<Vec<_>>().join(", ")));
    field("findings", findings);
    field("waived", waived);
    field("unreviewed", unreviewed);
    field("unmerged", run.unmerged.iter().map(|name| paint(PLAIN, name)));
    field("notes", run.notes.iter().map(|note| paint(WARN, &one_line(note, 500))));
    field("spent", [spent.join(", ")]);
    field("trail", [paint(PLAIN, &run.trail.display().to_string())]);
    let width = run.next.iter().map(|next| next.command.chars().count()).max().unwrap_or(0).min(80);
    field(
        "next",
        run.next.iter().map(|next| {
            format!(
                "{}  {}",
                paint(PLAIN, &format!("{:width$}", next.command)),
                paint(DIM, &format!("# {}", next.does))
            )
        }),
    );
}

fn field(name: &str, lines: impl IntoIterator<Item = String>) {
    for (index, line) in lines.into_iter().enumerate() {
        say(format!("  {} {line}", paint(DIM, &format!("{:10}", if index == 0 { name } else { "" }))));
    }
}
