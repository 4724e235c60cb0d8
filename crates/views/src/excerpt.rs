//! Picks the few lines of a red check's output that say what went wrong.

use std::collections::HashSet;

const LINES: usize = 5;
const ALARMS: [&str; 8] = ["fail", "error", "assert", "panic", "expected", "exception", "not ok", "✗"];

/// These start a line that is about a failure, whatever else it says. An alarm may also be a word in quoted code.
const SURE_STARTS: [&str; 8] = ["E ", "ERROR", "--> ", "left:", "right:", "FAIL", "not ok", "error"];

/// The few lines that tell the most, or else the last ones.
pub fn telling_lines(excerpt: &str) -> Vec<&str> {
    let lines = worded_lines(excerpt);
    let mut alarms = alarms(&lines);
    alarms.sort_by_key(|(_, is_sure)| !is_sure);
    alarms.truncate(LINES);
    alarms.sort();
    match alarms.is_empty() {
        true => lines[lines.len().saturating_sub(LINES)..].to_vec(),
        false => alarms.into_iter().map(|(at, _)| lines[at]).collect(),
    }
}

/// Every line that surely tells of a failure, or else those that sound an alarm. They are trimmed.
pub(crate) fn failing_lines(output: &str) -> HashSet<&str> {
    let lines = worded_lines(output);
    let alarms = alarms(&lines);
    let best = alarms.iter().any(|(_, is_sure)| *is_sure);
    alarms.into_iter().filter(|(_, is_sure)| *is_sure == best).map(|(at, _)| lines[at]).collect()
}

fn worded_lines(output: &str) -> Vec<&str> {
    let is_banner = |line: &str| ["===", "---- ", "___", "⎯⎯⎯"].iter().any(|rule| line.starts_with(rule));
    let is_calm = |line: &str| line.ends_with("... ok") || line.contains("PASSED") || line.starts_with('✓');
    let lines = output.lines().map(str::trim);
    lines.filter(|line| line.contains(char::is_alphanumeric) && !is_banner(line) && !is_calm(line)).collect()
}

/// The index of each line that sounds an alarm, with whether it surely is one.
fn alarms(lines: &[&str]) -> Vec<(usize, bool)> {
    let alarm = |(at, line): (usize, &&str)| {
        // Rust and Go give the cause on the line after the alarm.
        let heads_a_cause =
            |line: &&str| ["panicked at", "--- FAIL"].iter().any(|alarm| line.contains(alarm));
        let places_a_warning = line.starts_with("--> ") && lines[at.saturating_sub(1)].starts_with("warning");
        let is_sure = SURE_STARTS.iter().any(|start| line.starts_with(start) && !places_a_warning)
            || line.contains("Error: ")
            || lines[at.saturating_sub(1)..=at].iter().any(heads_a_cause);
        let lower = line.to_lowercase();
        (is_sure || ALARMS.iter().any(|alarm| lower.contains(alarm))).then_some((at, is_sure))
    };
    lines.iter().enumerate().filter_map(alarm).collect()
}

#[cfg(test)]
mod tests {
    use super::telling_lines;

    #[test]
    fn the_failure_is_shown_and_not_the_banner() {
        let pytest = "=== test session starts ===\nplatform linux\n=== FAILURES ===\n___ test_a ___\n\
                      def test_a():\nE   assert 1 == 2\nFAILED t.py::test_a";
        assert_eq!(telling_lines(pytest), ["E   assert 1 == 2", "FAILED t.py::test_a"]);
        assert_eq!(telling_lines("a\nb\nc\nd\ne\nf"), ["b", "c", "d", "e", "f"]);
    }

    #[test]
    fn a_warnings_place_is_no_failure() {
        let rustc = "warning: unused\n --> a.rs:1:1\nerror: no such name\n --> b.rs:2:2";
        assert_eq!(telling_lines(rustc), ["error: no such name", "--> b.rs:2:2"]);
    }

    #[test]
    fn quoted_code_gives_way_to_the_failure() {
        let pytest = format!("{}E   assert 1 == 2", "assert fine()\n".repeat(9));
        assert_eq!(telling_lines(&pytest).last(), Some(&"E   assert 1 == 2"));
    }
}
