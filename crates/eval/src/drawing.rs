//! Draws what each setup solves against what it costs, with the intervals of both, as SVG.

use crate::report::{Figures, Report};
use crate::statistics::Interval;
use crate::table::{dollars, percent, time};

const WIDTH: f64 = 760.0;
const HEIGHT: f64 = 400.0;
const LEFT: f64 = 70.0;
const RIGHT: f64 = WIDTH - 36.0;
const TOP: f64 = 20.0;
const BOTTOM: f64 = HEIGHT - 56.0;
/// How many colours the page's style has for setups.
pub(crate) const COLOURS: usize = 6;

/// Time stands in for money unless every setup's cost is known. Each point has its setup's number, from 1.
pub(crate) fn drawing(report: &Report) -> String {
    let has_costs = report.setups.iter().all(|setup| setup.cost_usd.is_some());
    let (title, show): (_, fn(f64) -> String) =
        if has_costs { ("Cost a task", dollars) } else { ("Time a task", time) };
    let price = |setup: &Figures| -> (f64, Option<Interval>) {
        let (total, interval) = match setup.cost_usd.filter(|_| has_costs) {
            Some(usd) => (usd, setup.intervals.cost_per_task_usd),
            None => (setup.seconds, setup.intervals.seconds_per_task),
        };
        (total / setup.tasks.max(1) as f64, interval)
    };
    let highest = report.setups.iter().map(price).map(|(mean, range)| range.map_or(mean, |[_, high]| high));
    let (step, steps) = ticks(highest.fold(0.0, f64::max));
    let x = |price: f64| LEFT + (RIGHT - LEFT) * price / (step * f64::from(steps));
    let y = |share: f64| BOTTOM - (BOTTOM - TOP) * share;

    let mut parts = Vec::new();
    for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
        parts.push(line("grid", (LEFT, y(share)), (RIGHT, y(share))));
        parts.push(label("end", (LEFT - 14.0, y(share) + 4.0), &percent(share)));
    }
    for price in (0..=steps).map(|tick| step * f64::from(tick)) {
        parts.push(line("grid", (x(price), TOP), (x(price), BOTTOM)));
        parts.push(label("middle", (x(price), BOTTOM + 26.0), &show(price)));
    }
    parts.push(label("middle", ((LEFT + RIGHT) / 2.0, HEIGHT - 6.0), title));
    let turned = label("middle", (-(TOP + BOTTOM) / 2.0, 14.0), "Tasks solved");
    parts.push(format!(r#"<g transform="rotate(-90)">{turned}</g>"#));
    let mut points = Vec::new();
    for (index, setup) in report.setups.iter().enumerate() {
        let ((mean, range), [low, high]) = (price(setup), setup.intervals.solved);
        let (at_x, at_y) = (x(mean), y(setup.solved as f64 / setup.tasks.max(1) as f64));
        let across =
            range.map(|[low, high]| line("range", (x(low), at_y), (x(high), at_y))).unwrap_or_default();
        let (upright, class) = (line("range", (at_x, y(low)), (at_x, y(high))), index % COLOURS);
        parts.push(format!(r#"<g class="c{class}">{upright}{across}</g>"#));
        let number = label("middle", (at_x, at_y + 4.5), &(index + 1).to_string());
        points.push(format!(
            r#"<g class="point c{class}"><circle cx="{at_x:.1}" cy="{at_y:.1}" r="10"/>{number}</g>"#
        ));
    }
    format!(
        r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="Tasks solved, against {}">{}</svg>"#,
        title.to_lowercase(),
        [parts, points].concat().join("\n")
    )
}

/// A round step, and how many of them reach beyond `highest`.
fn ticks(highest: f64) -> (f64, u32) {
    let rough = if highest > 0.0 { highest * 1.05 / 6.0 } else { 0.2 };
    let power = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0]
        .into_iter()
        .map(|times| times * power)
        .find(|step| *step >= rough)
        .unwrap_or(10.0 * power);
    (step, ((highest * 1.05 / step).ceil() as u32).max(1))
}

fn line(class: &str, from: (f64, f64), to: (f64, f64)) -> String {
    format!(r#"<path class="{class}" d="M{:.1} {:.1}L{:.1} {:.1}"/>"#, from.0, from.1, to.0, to.1)
}

/// Only for our own words, which need no escaping.
fn label(anchor: &str, at: (f64, f64), text: &str) -> String {
    format!(r#"<text x="{:.1}" y="{:.1}" text-anchor="{anchor}">{text}</text>"#, at.0, at.1)
}
