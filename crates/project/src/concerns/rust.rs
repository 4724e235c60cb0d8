//! Rust tests that no outline shows: examples in doc comments, and those in a module with a file of its own.

use std::sync::LazyLock;

use regex::Regex;

use super::edits::shown;
use super::listed;
use crate::pattern;

/// What the change does to such tests, as a phrase.
pub(super) fn lost_tests(old: &str, new: Option<&str>) -> Option<String> {
    let kept = doc_tests(new.unwrap_or_default());
    let examples = doc_tests(old).iter().any(|test| !kept.contains(test));
    let examples = examples.then(|| "changes or removes a doc test".to_owned());
    let kept = modules(new.unwrap_or_default());
    let gone = modules(old)
        .into_iter()
        .filter(|module| !kept.contains(module) && !kept.contains(&(module.0, String::new())));
    let gone = listed(gone.map(|(name, _)| shown(name)).collect())
        .map(|names| format!("removes or restricts mod {names}, and so any tests there"));
    listed(examples.into_iter().chain(gone).collect())
}

/// Each block that rustdoc compiles, with its marks and without layout.
fn doc_tests(text: &str) -> Vec<String> {
    const MARKS: [&str; 5] = ["rust", "should_panic", "no_run", "compile_fail", "edition"];
    let docs =
        text.lines().map(str::trim).filter_map(|line| line.strip_prefix("///").or(line.strip_prefix("//!")));
    let (mut tests, mut open) = (Vec::new(), None::<(bool, String)>);
    for line in docs.map(str::trim) {
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        match &mut open {
            None if is_fence => {
                let marks = line.trim_start_matches(['`', '~', ' ']);
                let is_rust = marks.is_empty() || MARKS.iter().any(|mark| marks.starts_with(mark));
                open = Some((is_rust && !marks.contains("ignore"), marks.to_owned()));
            }
            Some((runs, code)) if is_fence => {
                tests.extend(runs.then(|| code.clone()));
                open = None;
            }
            Some((_, code)) if !line.starts_with("//") => code.extend(line.split_whitespace()),
            _ => {}
        }
    }
    tests
}

/// Each `mod name;` with the attributes that decide whether, and from where, it is compiled. The outline has
/// those that exist only for tests.
fn modules(text: &str) -> Vec<(&str, String)> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^[ \t]*((?:#\[[^\]]*\]\s*|//.*\n\s*)*)(?:pub(?:\([^)]*\))?\s+)?mod\s+([\w#]+)\s*;")
    });
    let declared = DECLARATION.captures_iter(text).filter_map(|found| {
        let code = found[1].lines().filter(|line| !line.trim_start().starts_with("//"));
        let attributes: String = code.flat_map(str::split_whitespace).collect();
        let deciding =
            attributes.split("#[").filter(|text| text.starts_with("cfg(") || text.starts_with("path"));
        Some((found.get(2)?.as_str(), deciding.collect::<String>()))
    });
    declared
        .filter(|(name, condition)| !matches!(*name, "test" | "tests") && condition != "cfg(test)]")
        .collect()
}
