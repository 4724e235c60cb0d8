//! Status keywords such as `BLOCKED:`, by which existing agent files escalate.

use std::sync::LazyLock;

use regex::Regex;

use crate::Status;
use crate::markdown::{Part, parts};
use crate::words::Word;

pub(crate) struct Keyword<'a> {
    pub status: Status,
    pub line: &'a str,
    /// All that follows the keyword, since a reason often runs on for paragraphs.
    pub reason: &'a str,
}

static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:#+ +)?[*_]*(BLOCKED|DESIGN[_ ]FLAW|SPEC[_ ]GAP|UNCLEAR|CONTRADICTION)[*_]*:[*_]*")
        .expect("a valid pattern")
});

/// "BLOCKED: none" denies it; "BLOCKED: no database" doesn't.
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?ix) ^[\s*_(-]* (no|none|nothing|nope|n/a|false|not\ (blocked|at\ all|any\ ?more)|no\ longer(\ blocked)?)
          (\ (found|here|so\ far|identified))? [*_)]* [\ \t]* (\n|$|[.,;!(—–]|-\ )",
    )
    .expect("a valid pattern")
});

pub(crate) fn keywords(text: &str) -> impl Iterator<Item = Keyword<'_>> {
    parts(text).filter_map(|part| {
        let Part::Prose(start, line) = part else { return None };
        let found = KEYWORD.captures(line)?;
        let reason = text[start..].trim_start()[found[0].len()..].trim_start();
        let status = Status::read(&found[1])?;
        (!DENIAL.is_match(reason)).then_some(Keyword { status, line, reason })
    })
}
