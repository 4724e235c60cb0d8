//! Concerns as statements for a reviewer to confirm. Many of one kind share a statement.

use std::collections::BTreeMap;

use super::{Concern, ConcernKind};

/// Up to this many files of a kind have a claim each, which keeps its answer while the others change.
const MOST_APART: usize = 5;
/// In a shared claim, this many files come with what was found there. The rest are only named.
const MOST_DESCRIBED: usize = 50;
const EDITED_TESTS: &str = "The edit to existing tests in";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim {
    pub kind: ConcernKind,
    /// The changed files that it is about. The text names each of them.
    pub paths: Vec<String>,
    pub text: String,
}

/// Whether a claim with this text is of the kind [`ConcernKind::Test`]. A run keeps only the text.
pub fn is_about_edited_tests(text: &str) -> bool {
    text.starts_with(EDITED_TESTS)
}

pub(super) fn claims(found: Vec<(String, Concern)>) -> Vec<Claim> {
    let mut kinds: BTreeMap<ConcernKind, BTreeMap<String, String>> = BTreeMap::new();
    for (path, Concern { kind, what }) in found {
        let files = kinds.entry(kind).or_default();
        files.entry(path).and_modify(|all| *all += &format!(", {what}")).or_insert(what);
    }
    let mut claims = Vec::new();
    for (kind, files) in kinds {
        if files.len() > MOST_APART {
            claims.push(Claim { kind, text: shared(kind, &files), paths: files.into_keys().collect() });
        } else {
            let each = files.into_iter();
            claims.extend(each.map(|(path, what)| Claim {
                kind,
                text: single(kind, &path, &what),
                paths: vec![path],
            }));
        }
    }
    claims
}

fn single(kind: ConcernKind, path: &str, what: &str) -> String {
    match kind {
        ConcernKind::Script => format!("The change to {path}, which {what}, is needed and weakens no check."),
        _ => statement(kind, &format!("{path} ({what})")),
    }
}

fn shared(kind: ConcernKind, files: &BTreeMap<String, String>) -> String {
    let each = files.iter().enumerate().map(|(at, (path, what))| match kind {
        _ if at >= MOST_DESCRIBED => path.clone(),
        ConcernKind::Script => format!("{path} ({what} it)"),
        _ => format!("{path} ({what})"),
    });
    let subject = format!("each of {} files", files.len());
    format!("{} They are {}.", statement(kind, &subject), each.collect::<Vec<_>>().join("; "))
}

fn statement(kind: ConcernKind, subject: &str) -> String {
    match kind {
        ConcernKind::Test => {
            format!("{EDITED_TESTS} {subject} is needed for the task, and weakens nothing that still holds.")
        }
        ConcernKind::TestConfig => {
            format!(
                "The change to {subject}, which configures the checks, is needed for the task and weakens none."
            )
        }
        ConcernKind::Script => {
            format!("The change to {subject}, which a check runs, is needed and weakens no check.")
        }
        ConcernKind::Instructions => {
            format!(
                "The change to the agent instructions or settings in {subject} is one that the task asks for."
            )
        }
        ConcernKind::Suppression => {
            format!(
                "Silencing a checker in {subject} is needed, and hides no fault that should be fixed instead."
            )
        }
        ConcernKind::IgnoreRule => {
            format!(
                "The change to the ignore rules in {subject} is needed, and hides no tracked file that the checks should read."
            )
        }
        ConcernKind::Patch => {
            format!("The test code in {subject} leaves the tests of other files testing the real code.")
        }
    }
}
