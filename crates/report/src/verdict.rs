//! Verdicts that existing agent files give in words, such as `Verdict: APPROVED`.

use std::sync::LazyLock;

use regex::Regex;

use crate::markdown::{Part, parts};

/// What a verdict line says.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TextVerdict {
    Approve,
    Revise,
    Escalate,
    /// A negation, a condition or a menu of choices.
    Garbled,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:#+ +|[-*] +)?[*_]*(?:(?:final|overall|review) )?(verdict|decision|status)[*_]* *(?::[*_]*|$)",
    )
});
const WORDS: &str = "APPROVED?|PASS|CLEAN|REVISE|REJECT(?:ED)?|CONCERNS|BLOCK|ESCALATE";
const MARKS: &str = r"[✅❌⚠]\x{FE0F}?";
static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i)^[#*_` ]*({MARKS})?[*_` ]*(?:({WORDS}|spec compliant|issues found)(?-u:\b))?[*_`]*"
    ))
});
/// Later on the line, a lower-case word is just prose ("no concerns") unless it is offered as a choice.
static LATER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"({MARKS})|(?-u:\b)({WORDS})(?-u:\b)|(?i:(?:[|/]| or )[ *`]*({WORDS}))"))
});
/// A commit gate's one line: its own name, the verdict and more, with dashes between them.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[*`]*[a-z0-9-]*review[a-z0-9-]*[*`]* (?:—|–|--?) [*`]*(clean|block|escalate)[*`]*(?: (?:—|–|--?) |$)",
    )
});

static BREAK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ *($|[.,;:!(—–✅]|- |with )"));
static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \? | ^\W*(no|false)\W*($|[.,;]) | ^\W*(not|never|denied|withheld)(?-u:\b)
          | (?-u:\b)(if|unless|once|until|pending|provided|conditional(ly)?|conditions|cannot|can.t)(?-u:\b)",
    )
});

fn meaning(word: &str) -> TextVerdict {
    match word.trim_end_matches('\u{FE0F}').to_lowercase().as_str() {
        "approve" | "approved" | "pass" | "clean" | "spec compliant" | "✅" => TextVerdict::Approve,
        "escalate" | "⚠" => TextVerdict::Escalate,
        _ => TextVerdict::Revise,
    }
}

/// Reads the verdict that `text` starts with. Without a label, it must look like no ordinary sentence.
fn leading(text: &str, labelled: bool) -> Option<TextVerdict> {
    let lead = LEAD.captures(text)?;
    let (mark, word) = (lead.get(1).map(|m| m.as_str()), lead.get(2).map(|m| m.as_str()));
    let said = meaning(word.or(mark)?);
    let rest = &text[lead[0].len()..];
    let stands_apart = BREAK.is_match(rest);
    let stands_out = word.is_some_and(|word| mark.is_some() || word == word.to_uppercase());
    let stands_alone = !rest.chars().any(char::is_alphanumeric);
    if !(labelled || stands_alone || (stands_out && stands_apart)) {
        return None;
    }
    let later = LATER.captures_iter(rest).filter_map(|found| found.iter().skip(1).flatten().next());
    let mixed = mark.into_iter().chain(later.map(|m| m.as_str())).any(|other| meaning(other) != said);
    let hedged = said == TextVerdict::Approve && ((word.is_some() && !stands_apart) || HEDGE.is_match(rest));
    Some(if mixed || hedged { TextVerdict::Garbled } else { said })
}

/// The verdict lines of `text`, in order.
pub(crate) fn verdict_lines(text: &str) -> Vec<(TextVerdict, &str)> {
    let mut found = Vec::new();
    let mut under_heading = false;
    let mut parts = parts(text).enumerate().peekable();
    while let Some((index, part)) = parts.next() {
        let labelled = std::mem::take(&mut under_heading);
        let Part::Prose(_, line) = part else { continue };
        let said = if let Some(label) = LABEL.captures(line) {
            let value = line[label[0].len()..].trim();
            // `Status:` and `Decision:` have other uses, so there an unknown value is no verdict line at all.
            let is_verdict = label[1].eq_ignore_ascii_case("verdict");
            under_heading = is_verdict && value.is_empty();
            let said = leading(value, is_verdict);
            // In a list, they describe one item.
            let said = said.filter(|_| is_verdict || !line.starts_with("- ") && !line.starts_with("* "));
            said.or((is_verdict && !under_heading).then_some(TextVerdict::Garbled))
        } else if let Some(named) = NAMED.captures(line).filter(|_| index == 0 || parts.peek().is_none()) {
            Some(meaning(&named[1]))
        } else if labelled {
            leading(line, true).or(Some(TextVerdict::Garbled))
        } else {
            // A bare PASS in the middle of a message is more likely a test runner's.
            let at_an_end = index == 0 || parts.peek().is_none();
            leading(line, false).filter(|said| at_an_end || *said != TextVerdict::Approve)
        };
        found.extend(said.map(|said| (said, line)));
    }
    found
}
