//! Verdicts that existing agent files give in words, such as `Verdict: APPROVED`.

use std::sync::LazyLock;

use regex::Regex;

use crate::form::{is_nothing, pattern};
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

static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:#+ +|[-*] +)?[*_]*(?:(?:final|overall|review) )?(verdict|decision|status)[*_]* *(?::[*_]*|$)",
    )
});
const WORDS: &str = "APPROVED?|PASS|CLEAN|REVISE|REJECT(?:ED)?|CONCERNS|BLOCK|ESCALATE";
const PHRASES: &str = "spec compliant|qa complete|issues found|cannot verify(?: from (?:the )?diff)?";
const MARKS: &str = r"[✅❌⚠]\x{FE0F}?";
static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"(?i)^[#*_` ]*({MARKS})?[*_` ]*(?:({WORDS}|{PHRASES})(?-u:\b))?[*_`]*"))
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

/// Its counts of findings from S1 to S5, if any of them blocks.
static BLOCKING_COUNTS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r" [0-9]+/[0-9]+/(?:[1-9][0-9]*/[0-9]+/[0-9]|0/[1-9][0-9]*/[0-9]|0/0/[1-9])"));
/// A mark with a phrase that can only be a verdict, so it counts anywhere, and in a list too.
static PHRASE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i)^(?:[-*+] +)?([*_]*{MARKS}[*_ ]*(?:{PHRASES})(.*))")));
/// These also head the part of a review that lists them, whether or not there are any.
static SECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:#+ +[*_]*(?i:concerns|issues found)|[*_]*(?:Concerns|Issues [Ff]ound))[*_:]*$")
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
        "approve" | "approved" | "pass" | "clean" | "spec compliant" | "qa complete" | "✅" => {
            TextVerdict::Approve
        }
        "escalate" | "⚠" => TextVerdict::Escalate,
        word if word.starts_with("cannot verify") => TextVerdict::Escalate,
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

fn named(line: &str) -> Option<TextVerdict> {
    let said = meaning(&NAMED.captures(line)?[1]);
    Some(if said == TextVerdict::Approve && BLOCKING_COUNTS.is_match(line) {
        TextVerdict::Revise
    } else {
        said
    })
}

/// The verdict lines of `text`, in order.
pub(crate) fn verdict_lines(text: &str) -> Vec<(TextVerdict, &str)> {
    let mut found = Vec::new();
    let mut under_heading = false;
    let mut parts = parts(text).enumerate().peekable();
    while let Some((index, part)) = parts.next() {
        let labelled = std::mem::take(&mut under_heading);
        let line = match part {
            Part::Prose(_, line) => line,
            // Its file shows a commit gate's one line in a block, so the whole answer may be that block.
            Part::Fenced(block)
                if index == 0 && parts.peek().is_none() && block.body.trim().lines().count() == 1 =>
            {
                found.extend(named(block.body.trim()).map(|said| (said, block.body.trim())));
                continue;
            }
            _ => continue,
        };
        let said = if let Some(label) = LABEL.captures(line) {
            let value = line[label[0].len()..].trim();
            // `Status:` and `Decision:` have other uses, so there an unknown value is no verdict line at all.
            let is_verdict = label[1].eq_ignore_ascii_case("verdict");
            under_heading = is_verdict && value.is_empty();
            let said = leading(value, is_verdict);
            // In a list, they describe one item.
            let said = said.filter(|_| is_verdict || !line.starts_with("- ") && !line.starts_with("* "));
            said.or((is_verdict && !under_heading).then_some(TextVerdict::Garbled))
        } else if let Some(said) = named(line).filter(|_| index == 0 || parts.peek().is_none()) {
            Some(said)
        } else if let Some((_, [phrase, rest])) = PHRASE.captures(line).map(|found| found.extract()) {
            let is_denied = rest.contains(char::is_alphabetic) && is_nothing(rest);
            // Bad news counts however its sentence goes on.
            leading(phrase, !phrase.contains('✅')).filter(|said| *said == TextVerdict::Approve || !is_denied)
        } else if labelled {
            leading(line, true).or(Some(TextVerdict::Garbled))
        } else if SECTION.is_match(line) {
            None
        } else {
            // A bare PASS in the middle of a message is more likely a test runner's.
            let at_an_end = index == 0 || parts.peek().is_none();
            leading(line, false).filter(|said| at_an_end || *said != TextVerdict::Approve)
        };
        found.extend(said.map(|said| (said, line)));
    }
    found
}
