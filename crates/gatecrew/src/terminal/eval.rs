//! What `eval` prints: how it is going, what it will cost, and its figures.

use std::path::PathBuf;

use gatecrew_eval::{Estimate, HEADS, LEGEND, Limits, Progress, Report, cells, cost};
use gatecrew_views::words::{count, money, printable, short_id};
use serde::Serialize;

use super::live::Live;
use super::{BOLD, DIM, WARN, aside, columns, folded, narrate, paint, say, say_json};
use crate::args::Output;

pub struct Follower(Option<Live>);

impl Follower {
    pub fn new() -> Self {
        Self(Live::open())
    }

    pub fn show(&mut self, progress: Progress) {
        match (progress, &mut self.0) {
            (Progress::Busy(what), Some(live)) => live.draw([what].into_iter(), Vec::new()),
            (Progress::Busy(_), None) => {}
            (Progress::Line(line), Some(live)) => live.above(|| narrate(printable(&line))),
            (Progress::Line(line), None) => narrate(printable(&line)),
        }
    }
}

pub fn dry_run(estimate: &Estimate, limits: Limits, output: &Output) {
    if output.json {
        return say_json(estimate);
    }
    columns(
        estimate.tasks.iter().rev().map(|task| [short_id(&task.commit).to_owned(), task.subject.clone()]),
    );
    say("");
    bill(estimate, limits).for_each(|line| say(printable(&line)));
    estimate.notes.iter().for_each(|note| aside(note));
}

pub fn estimate(estimate: &Estimate, limits: Limits) {
    estimate.notes.iter().for_each(|note| aside(note));
    bill(estimate, limits).for_each(|line| narrate(printable(&line)));
}

fn bill(estimate: &Estimate, limits: Limits) -> impl Iterator<Item = String> {
    let work = |runs: usize, fewest: u32, most: u32| match runs {
        0 => "nothing to run".to_owned(),
        _ if fewest == most => format!("{}, {}", count(runs, "run"), count(most as usize, "call")),
        _ => format!("{}, {fewest} to {most} calls", count(runs, "run")),
    };
    let setups = estimate.setups.iter().map(move |setup| {
        let kept = match (setup.done, setup.forgotten) {
            (0, 0) => String::new(),
            (0, forgotten) => format!("; --fresh forgets {}", count(forgotten, "result")),
            (done, _) => format!("; {} kept from before", count(done, "result")),
        };
        format!(
            "{} ({}): {}{kept}",
            setup.name,
            setup.backends.join(", "),
            work(setup.runs, setup.fewest_calls, setup.most_calls)
        )
    });
    let ending = match limits.usd {
        _ if estimate.runs == 0 => "--fresh does it all again.".into(),
        Some(usd) if estimate.spent_usd > 0.0 => {
            format!(
                "It stops at {}, counting the {} spent on these before.",
                money(Some(usd)),
                money(Some(estimate.spent_usd))
            )
        }
        Some(usd) => format!("It stops at {}.", money(Some(usd))),
        None => "There is no limit on money; --max-usd sets one.".into(),
    };
    let all = work(estimate.runs, estimate.fewest_calls, estimate.most_calls);
    let counted = (limits.calls.is_some() && estimate.runs > 0 && estimate.spent_calls > 0).then(|| {
        format!(
            "--max-calls counts the {} made for these before.",
            count(estimate.spent_calls as usize, "call")
        )
    });
    setups
        .chain([format!("In all, for {}: {all}. {ending}", count(estimate.tasks.len(), "task"))])
        .chain(counted)
}

pub fn report(report: &Report, html: Option<&PathBuf>, was_fresh: bool, output: &Output) {
    #[derive(Serialize)]
    struct WithPage<'a> {
        #[serde(flatten)]
        report: &'a Report,
        html: Option<String>,
    }
    let way_on = match was_fresh {
        true => "To go on from here, run it again without --fresh.",
        false => "The same command goes on from here.",
    };
    if output.json {
        report.paused.iter().for_each(|why| aside(&format!("{why} {way_on}")));
        return say_json(&WithPage { report, html: html.map(|file| file.display().to_string()) });
    }
    let paragraph = |text: &str| folded(&printable(text), &console::Term::stdout(), 0);
    if report.judged() > 0 {
        let rows = report
            .setups
            .iter()
            .map(cells)
            .flat_map(|cells| [cells.clone().map(|it| it.0), cells.map(|it| it.1)]);
        say("");
        columns([HEADS.map(str::to_uppercase)].into_iter().chain(rows));
        say(paint(DIM, &paragraph(LEGEND)));
    }
    for conclusion in report.conclusions() {
        say(format!("\n{}", paint(BOLD, &paragraph(&conclusion.headline))));
        conclusion.points.iter().for_each(|point| say(format!("  {}", printable(point))));
    }
    if let Some(why) = &report.paused {
        let (judged, all) = (report.judged(), count(report.tasks.len(), "task"));
        let text = format!("Paused, with {judged} of {all} judged for every setup. {why} {way_on}");
        say(format!("\n{}", paint(WARN, &paragraph(&text))));
    }
    let cost = report
        .cost_usd
        .map(|usd| format!(" and {}", cost(usd, report.calls_without_cost)))
        .unwrap_or_default();
    say(format!("\nIt has taken {}{cost}.", count(report.calls as usize, "call")));
    html.iter()
        .for_each(|file| say(format!("The drawing, and each task: {}", printable(&file.to_string_lossy()))));
}
