//! Lists of runs and files, and diffs.

use gatecrew_views::Overview;
use gatecrew_views::words::{count, duration, money, one_line};
use gatecrew_workspace::LineCount;

use super::{BAD, BOLD, GOOD, NAME, PLAIN, WARN, narrate, paint, say, style_of};

pub fn list(runs: &[Overview]) {
    if runs.is_empty() {
        narrate("No runs yet. Start one with: gatecrew run \"TASK\"");
    }
    let width = runs.iter().map(|run| run.run.chars().count()).max().unwrap_or(0);
    let digits = runs.iter().map(|run| run.number.to_string().len()).max().unwrap_or(0);
    for run in runs {
        let status = paint(style_of(run.status), &format!("{:9}", run.status));
        let cost = run.cost_usd.map(|usd| money(Some(usd))).unwrap_or_default();
        let (calls, time) = (count(run.calls, "call"), duration((run.seconds * 1000.0) as i64));
        say(format!(
            "{:<digits$}  {:width$}  {status} {calls:>9} {time:>7} {cost:>7}  {}{}",
            run.number,
            run.run,
            run.unjudged.as_ref().map(|_| paint(WARN, "(its branch has moved) ")).unwrap_or_default(),
            one_line(&run.title, 60)
        ));
    }
}

pub fn stat(files: &[LineCount]) {
    for file in files {
        let lines = match file.binary {
            true => format!("{:>13}", "binary"),
            false => format!(
                "{} {}",
                paint(GOOD, &format!("{:>+6}", file.added)),
                paint(BAD, &format!("{:>6}", format!("-{}", file.removed)))
            ),
        };
        say(format!("{lines}  {}", one_line(&file.path.to_string_lossy(), 4096)));
    }
}

pub fn patch(patch: &str) {
    for line in patch.lines() {
        let style = match line.as_bytes() {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'd', ..] => BOLD,
            [b'+', ..] => GOOD,
            [b'-', ..] => BAD,
            [b'@', ..] => NAME,
            _ => PLAIN,
        };
        say(paint(style, line));
    }
}
