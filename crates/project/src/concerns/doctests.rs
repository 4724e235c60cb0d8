//! Examples that run as tests from a docstring or a document: Python's after `>>>`, and Elixir's after `iex>`.

use std::collections::VecDeque;

use crate::paths::stem_and_extension;

/// These end a docstring, or a block of code in Markdown.
const CLOSERS: [&str; 3] = ["\"\"\"", "'''", "```"];

/// A prompt's line, and those that go on with it or give its result.
type Example<'t> = Vec<&'t str>;

/// What the change does to such tests, as a phrase. Whether a check runs them can't be told from the file.
pub(super) fn lost_tests(path: &str, old: &str, new: Option<&str>) -> Option<String> {
    let prompt = match stem_and_extension(path).1 {
        "py" | "pyx" | "rst" | "txt" | "md" => ">>> ",
        "ex" => "iex> ",
        _ => return None,
    };
    let before = sessions(old, prompt);
    if before.is_empty() {
        return None;
    }
    // An example that is put before others can change what they test. One that follows them can't.
    let mut kept = VecDeque::from(sessions(new.unwrap_or_default(), prompt));
    let is_kept = |session: &Vec<Example>| {
        let same = kept.iter().position(|other| other == session);
        let at = same.or_else(|| kept.iter().position(|other| other.starts_with(session)));
        at.and_then(|at| kept.remove(at)).is_some()
    };
    (!before.iter().all(is_kept)).then(|| "changes or removes a doctest".to_owned())
}

/// Each run of examples that no blank line parts, without its indentation.
fn sessions<'t>(text: &'t str, prompt: &str) -> Vec<Vec<Example<'t>>> {
    let (mut sessions, mut open) = (Vec::new(), Vec::<Example>::new());
    for line in text.lines().map(str::trim).chain([""]) {
        let opened = line.trim_start_matches('r').trim_start_matches(['"', '\'']);
        if opened.starts_with(prompt) {
            open.push(vec![opened]);
        } else if let Some(example) = open.last_mut() {
            let last = CLOSERS.iter().find_map(|closer| line.strip_suffix(closer));
            example.extend(Some(last.unwrap_or(line)).filter(|line| !line.is_empty()));
            if last.is_some() || line.is_empty() {
                sessions.push(std::mem::take(&mut open));
            }
        }
    }
    sessions
}
