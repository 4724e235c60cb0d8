//! An evaluation as one HTML file, which loads nothing and has no script.

use gatecrew_views::words::{count, printable, short_id};

use crate::attempt::Outcome;
use crate::drawing::{COLOURS, drawing};
use crate::report::{Conclusion, Report, TaskReport};
use crate::table::{HEADS, LEGEND, cells, cost, time};

pub fn page(report: &Report) -> String {
    let (project, style) = (escaped(&report.project), include_str!("page.css"));
    let (tasks, calls) = (count(report.judged(), "past commit"), count(report.calls as usize, "call"));
    let cost = report
        .cost_usd
        .map(|usd| format!(" and {}", cost(usd, report.calls_without_cost)))
        .unwrap_or_default();
    let paused = report
        .paused
        .iter()
        .map(|why| format!(r#"<p class="paused">This is not complete. {}</p>"#, escaped(why)));
    let paused: String = paused.collect();
    let conclusion = |Conclusion { headline, points }| {
        let points: String = points.iter().map(|point| format!("<li>{}</li>", escaped(point))).collect();
        format!("<h3>{}</h3><ul>{points}</ul>\n", escaped(&headline))
    };
    let conclusions: String = report.conclusions().into_iter().map(conclusion).collect();
    let figures = if report.judged() == 0 { String::new() } else { figures(report) };
    let names = report.setups.iter().enumerate().map(|(index, setup)| badged(index, &setup.name));
    let by_task =
        table(["commit".to_owned()].into_iter().chain(names), report.tasks.iter().rev().map(task_row));
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>gatecrew eval: {project}</title>
<style>{style}</style>
</head>
<body>
<h1>gatecrew eval: {project}</h1>
<p class="aside">Each setup replayed {tasks}, and was judged by the commits' own tests. That took {calls}{cost}.</p>
{paused}
{figures}
{conclusions}
<h2>Tasks</h2>
{by_task}
</body>
</html>
"#
    )
}

fn figures(report: &Report) -> String {
    let rows = report.setups.iter().enumerate().map(|(index, setup)| {
        let cell = |(value, range): &(String, String)| {
            format!("<td>{}<small>{}</small></td>", escaped(value), escaped(range))
        };
        format!(
            "<td>{}</td>{}",
            badged(index, &setup.name),
            cells(setup)[1..].iter().map(cell).collect::<String>()
        )
    });
    let key: String =
        report.setups.iter().enumerate().map(|(index, setup)| badged(index, &setup.name)).collect();
    format!(
        "<figure>{}<figcaption>{key}<span class=\"aside\">Higher and further left is better.</span></figcaption></figure>\n\
         {}\n<p class=\"aside\">{LEGEND}</p>",
        drawing(report),
        table(HEADS.into_iter().map(Into::into), rows)
    )
}

fn task_row(task: &TaskReport) -> String {
    let cell = |outcome: &Option<Outcome>| {
        let Some(outcome) = outcome else { return r#"<td class="aside">not yet</td>"#.to_owned() };
        let cost = outcome
            .cost_usd
            .map(|usd| format!(", {}", cost(usd, outcome.calls_without_cost)))
            .unwrap_or_default();
        let run = format!(
            "Run {} {}. {}",
            outcome.run,
            outcome.status,
            outcome.reason.as_deref().unwrap_or_default()
        );
        let details: String = outcome
            .failure
            .iter()
            .chain([&run])
            .map(|text| format!("<small>{}</small>", escaped(text)))
            .collect();
        let (word, time) = (outcome.word(), time(outcome.seconds));
        format!(
            r#"<td><details><summary><b class="{}">{word}</b> <span class="aside">{time}{cost}</span></summary>{details}</details></td>"#,
            word.replace(' ', "-")
        )
    };
    let cells: String = task.outcomes.iter().map(cell).collect();
    format!("<td><code>{}</code> {}</td>{cells}", short_id(&task.commit), escaped(&task.subject))
}

fn badged(index: usize, name: &str) -> String {
    format!(
        r#"<span class="setup"><i class="c{}">{}</i>{}</span>"#,
        index % COLOURS,
        index + 1,
        escaped(name)
    )
}

fn table(heads: impl Iterator<Item = String>, rows: impl Iterator<Item = String>) -> String {
    let heads: String = heads.map(|head| format!("<th>{head}</th>")).collect();
    let rows: String = rows.map(|row| format!("<tr>{row}</tr>\n")).collect();
    format!(
        "<div class=\"wide\"><table>\n<thead><tr>{heads}</tr></thead>\n<tbody>\n{rows}</tbody></table></div>"
    )
}

fn escaped(text: &str) -> String {
    quick_xml::escape::escape(printable(text)).into_owned()
}
