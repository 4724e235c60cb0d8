//! The words of the table that the terminal and the page both show.

use gatecrew_views::words::{duration, money};

use crate::report::Figures;
use crate::statistics::Interval;

pub const HEADS: [&str; 7] =
    ["setup", "solved", "falsely passed", "not passed", "cost a task", "time a task", "cost a solved task"];

pub const LEGEND: &str = "Ranges are 95% confidence intervals. A run has passed falsely if the commit's own tests fail on \
                          its work. One that didn't pass is judged as it stood.";

/// Each with its interval, or an empty text.
pub fn cells(figures: &Figures) -> [(String, String); 7] {
    let Figures { name, tasks, solved, falsely_passed, not_passed, cost_usd, seconds, intervals, .. } =
        figures;
    let all = (*tasks).max(1) as f64;
    let share = |part: usize, interval| {
        (format!("{part}/{tasks} {}", percent(part as f64 / all)), range(Some(interval), percent))
    };
    let price = |usd: Option<f64>| usd.map_or(money(None), |usd| cost(usd, figures.calls_without_cost));
    let each_solved = if *solved == 0 { "-".into() } else { price(figures.cost_per_solved_usd) };
    [
        (name.clone(), String::new()),
        share(*solved, intervals.solved),
        share(*falsely_passed, intervals.falsely_passed),
        (not_passed.to_string(), String::new()),
        (price(cost_usd.map(|usd| usd / all)), range(intervals.cost_per_task_usd, dollars)),
        (time(seconds / all), range(intervals.seconds_per_task, time)),
        (each_solved, range(intervals.cost_per_solved_usd, dollars)),
    ]
}

/// A sum that leaves out so many calls.
pub fn cost(usd: f64, calls_without_cost: u32) -> String {
    format!("{}{}", if calls_without_cost > 0 { "at least " } else { "" }, dollars(usd))
}

fn range(interval: Option<Interval>, show: fn(f64) -> String) -> String {
    match interval {
        Some([low, high]) if high.is_finite() => format!("{}–{}", show(low), show(high)),
        Some([low, _]) if low.is_finite() => format!("{} or more", show(low)),
        _ => String::new(),
    }
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub(crate) fn dollars(usd: f64) -> String {
    money(Some(usd))
}

pub(crate) fn time(seconds: f64) -> String {
    duration((seconds * 1000.0) as i64)
}
