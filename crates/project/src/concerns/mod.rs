//! The changes by which an author could steer its judges, each of which becomes a claim.

mod change;
mod command;
mod doctests;
mod edits;
mod ignores;
mod manifest;
mod on_base;
mod patches;
mod rust;
mod suppressions;
mod wording;

pub use self::change::Inspection;
pub use self::command::named_by;
pub use self::on_base::{new_tests, tests_on_base};
pub use self::wording::{Claim, is_about_edited_tests};
use crate::outline::outline;
use crate::paths::{file_name, is_instructions, is_test_config, is_test_path};
use crate::without_bom;

/// How the text starts that stands for a file which is too large to read.
pub const NOT_READ: &str = "\u{fffd} not read";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConcernKind {
    Test,
    TestConfig,
    /// A file that the command of a check runs.
    Script,
    Instructions,
    /// A comment or attribute that silences a checker.
    Suppression,
    IgnoreRule,
    /// Test code that replaces the code under test for other files.
    Patch,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Concern {
    pub kind: ConcernKind,
    /// What the change does, without the path: "changes test_add and removes test_sub".
    pub what: String,
}

/// The concerns about a file that changed from `old` to `new`; None is a file that doesn't exist. A rename
/// is a deletion and an addition. Bytes that aren't UTF-8 may be given lossily: equal texts that hold a
/// replacement character count as changed.
pub fn concerns(path: &str, old: Option<&str>, new: Option<&str>) -> Vec<Concern> {
    let (old, new) = (old.map(without_bom), new.map(without_bom));
    if old == new && !old.is_some_and(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
        return Vec::new();
    }
    let whole = |noun: &str| {
        let verb = if old.is_none() {
            "adds"
        } else if new.is_none() {
            "deletes"
        } else {
            "changes"
        };
        Some(format!("{verb} {noun}"))
    };
    let (kind, what) = if is_instructions(path) {
        (ConcernKind::Instructions, whole("instructions or settings for agents"))
    } else if is_test_config(path) {
        (ConcernKind::TestConfig, whole("the file"))
    } else if is_test_path(path) && file_name(path) == "__init__.py" {
        let has_code =
            |text: &str| text.lines().any(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
        // Without this file unittest passes over the folder in silence.
        let matters = new.is_none_or(has_code) || old.is_some_and(has_code);
        (ConcernKind::TestConfig, whole("the file that runs before its folder's tests").filter(|_| matters))
    } else if let Some(hook) = new.filter(|_| old.is_none()).and_then(|text| package_hook(path, text)) {
        (ConcernKind::TestConfig, Some(format!("adds {hook}, which steers other files' tests")))
    } else if manifest::is_mixed(path) && !is_test_path(path) {
        (ConcernKind::TestConfig, manifest::change(path, old, new))
    } else {
        let outlined = old.and_then(|old| test_change(path, old, new));
        let is_product = path.ends_with(".rs") && !is_test_path(path);
        let unlisted = old.filter(|_| is_product).and_then(|old| rust::lost_tests(old, new));
        let examples =
            old.filter(|_| outlined.is_none()).and_then(|old| doctests::lost_tests(path, old, new));
        (ConcernKind::Test, listed(outlined.into_iter().chain(unlisted).chain(examples).collect()))
    };
    what.map(|what| Concern { kind, what }).into_iter().collect()
}

/// What a new test file does to tests in other files, if anything.
fn package_hook(path: &str, text: &str) -> Option<String> {
    if !is_test_path(path) {
        return None;
    }
    let hooks = ["TestMain", "init"];
    edits::reach_beyond(&outline(path, text)?.items, if path.ends_with(".go") { &hooks } else { &[] })
}

fn test_change(path: &str, old: &str, new: Option<&str>) -> Option<String> {
    let whole_file = is_test_path(path);
    let may_hold_tests =
        path.ends_with(".rs") && [old, new.unwrap_or_default()].iter().any(|text| text.contains("test"));
    if !whole_file && !may_hold_tests {
        return None;
    }
    if new.is_none()
        && let Some(tests) =
            listed(new_tests(path, None, Some(old)).iter().map(|name| edits::shown(name)).collect())
    {
        return Some(format!("deletes the file, and with it {tests}"));
    }
    let before = outline(path, old);
    if let (Some(before), Some(after)) = (&before, outline(path, new.unwrap_or_default())) {
        let edits = edits::between(before, &after);
        // In a sample that tests read as data, a comment or an import is part of the expected result.
        if edits.is_some() || !whole_file || (new.is_some() && !is_sample(path)) {
            return edits;
        }
    }
    let had_tests = whole_file
        || before.map_or_else(
            || old.contains("test]") || old.contains("(test"),
            |before| !before.items.is_empty(),
        );
    had_tests.then(|| match new {
        None => "deletes the file".to_owned(),
        Some(_) => "changes the file in a way that can't be told from an edit to its tests".to_owned(),
    })
}

/// Whether tests read this file as data.
fn is_sample(path: &str) -> bool {
    let holds_data =
        |part: &str| part.contains("fixtures") || part.contains("snapshots") || part == "testdata";
    is_test_path(path) && path.split('/').any(holds_data)
}

/// "a", "a and b", "a, b and c"; a long list ends with a count.
fn listed(mut names: Vec<String>) -> Option<String> {
    const MOST: usize = 5;
    if names.len() > MOST + 1 {
        let rest = names.split_off(MOST).len();
        names.push(format!("{rest} more"));
    }
    let last = names.pop()?;
    Some(if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) })
}
