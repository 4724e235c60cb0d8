//! Reads the statements of an intent file.

use std::path::Path;

use gatecrew_plan::Problem;

const MOST: usize = 100;

/// The items of its lists. A file without a list has a statement on each line that is no heading.
pub fn statements(text: &str, file: &Path) -> Result<Vec<String>, Problem> {
    let lines = || text.lines().map(str::trim).map(|line| if line.starts_with('#') { "" } else { line });
    let (mut all, mut in_item) = (Vec::<String>::new(), false);
    for line in lines() {
        match (item(line), all.last_mut()) {
            (Some(item), _) => all.push(item.to_owned()),
            (None, Some(last)) if in_item && !line.is_empty() => *last = format!("{last} {line}"),
            _ => {}
        }
        in_item = !line.is_empty() && (in_item || item(line).is_some());
    }
    if all.is_empty() {
        all = lines().filter(|line| line.contains(char::is_alphanumeric)).map(str::to_owned).collect();
    }
    if (1..=MOST).contains(&all.len()) {
        return Ok(all);
    }
    let problem = Problem::new(format!("{} has {} statements of intent", file.display(), all.len()));
    Err(problem.hint(format!("list from 1 to {MOST} things that can be seen by running the system")))
}

fn item(line: &str) -> Option<&str> {
    let (mark, rest) = line.split_once([' ', '\t'])?;
    let is_number = mark.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok());
    let rest = rest.trim_start();
    let unboxed = ["[ ] ", "[x] ", "[X] "].iter().find_map(|tick| rest.strip_prefix(tick));
    (is_number || ["-", "*", "+", "•"].contains(&mark)).then_some(unboxed.unwrap_or(rest))
}
