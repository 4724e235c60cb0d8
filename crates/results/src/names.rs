//! What is added to a runner's name for a test, or taken from it, so that it means one test on every commit.

use std::borrow::Cow;

use crate::pattern;

/// The name without what differs from run to run: the workspace, and ids, addresses, times and ports that were surely
/// generated. minitest also numbers a file's specs, so one more of them would rename those after it.
pub(crate) fn steady(name: &str, root: &str) -> String {
    let generated = pattern!(
        r"(?x-u) \b (?: [0-9a-f]{8} (?: -[0-9a-f]{4} ){3} -[0-9a-f]{12} | (?:0x)? [0-9a-f]{10,}
            | [0-9]{4}-[0-9]{2}-[0-9]{2} [T\ ] [0-9]{2}:[0-9]{2}:[0-9]{2} \.[0-9]+Z?
            | ( localhost: | 127\.0\.0\.1: ) [0-9]{5} ) \b"
    );
    let name = pattern!("#test_[0-9]{4}_").replace(name, "#").replace(root, "");
    generated.replace_all(&name, "${1}#").into_owned()
}

/// Sorts `names`, and tells those that are the same apart by a number.
pub(crate) fn number(names: &mut [String]) {
    names.sort_unstable();
    for same in names.chunk_by_mut(|a, b| a == b) {
        for (at, name) in same.iter_mut().enumerate().skip(1) {
            name.push_str(&format!(" ({})", at + 1));
        }
    }
    names.sort_unstable();
}

/// For a runner that gives a test's file only when it fails.
pub(crate) fn placed(name: &str, file: &str) -> String {
    format!("{name} (in {file})")
}

/// The name that the test has whether it passes or fails: without its [`number`], and not [`placed`].
pub(crate) fn bare(name: &str) -> &str {
    let added = pattern!(r"(?: \(in [^()]+\.[cm]?[jt]sx?\))?(?: \([0-9]+\))?$");
    if name.ends_with(')') { added.find(name).map_or(name, |added| &name[..added.start()]) } else { name }
}

/// The Python test of which this is a subtest or the teardown, or else the name itself.
pub(crate) fn whole(name: &str) -> &str {
    let part = pattern!(r"^([\w.]+\.\w+) [(\[]|^(.+) \(teardown\)$").captures(name);
    part.and_then(|part| part.get(1).or(part.get(2))).map_or(name, |whole| whole.as_str())
}

/// The name without the long figures that stand on their own in it. `test_12345` and `test[404]` keep theirs.
pub(crate) fn shape(name: &str) -> Cow<'_, str> {
    pattern!(r"(?-u)\b(?:0x[0-9a-f]+|[0-9]+(?:[.:T-][0-9]+)+Z?|[0-9a-f]{5,})\b").replace_all(name, "#")
}
