//! Reads tags and criteria from what people wrote, and makes others' words safe to post.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The most bytes of a body. GitHub's limit is 65,536 characters.
const LONGEST: usize = 60_000;
/// Invisible, and ends a mention or a keyword.
const JOINER: char = '\u{2060}';

macro_rules! pattern {
    ($name:ident, $text:expr) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($text).expect("a valid pattern"));
    };
}

pattern!(TAG, r"^\s*\\?\[\s*([^\[\]\\]+?)\s*\\?\]");
pattern!(ITEM, r"^(\s*)(?:[-*+]|\d+[.)])\s+(\\?\[[ xX]\\?\]\s*)?(.*)$");
pattern!(HEADING, r"^(?:(#{1,6})\s.*|(?:\*\*|__).*(?:\*\*|__):?|[\w ]{1,40}:|(?i:acceptance criteria))$");
pattern!(CRITERIA, r"(?i)acceptance|criteri|definition of done");
pattern!(ESCAPE, r"(`[^`]*`)|\\([[:punct:]])");
pattern!(MENTION, r"\B@\w");
pattern!(
    CLOSING,
    r"(?i)\b(?:clos|fix|resolv|complet|implement)\w*[\s:*_]+(?:issues?\s+)?(?:[\w./-]*\\?#\d|\w+-\d|<?https?:)"
);

/// The tag of a title such as `[Kokoro] Add the endpoint`.
pub fn tag(title: &str) -> Option<&str> {
    Some(TAG.captures(title)?.get(1)?.as_str())
}

/// The items under a heading about acceptance criteria, or else every checkbox. Ticked ones count too.
pub fn criteria(description: &str) -> Vec<String> {
    let (mut listed, mut boxes) = (Vec::<String>::new(), Vec::new());
    // The level of the criteria's heading, while under it.
    let (mut section, mut fence, mut continues) = (None, None::<&str>, false);
    for line in description.lines() {
        let trimmed = line.trim();
        let marks = &trimmed[..trimmed.len() - trimmed.trim_start_matches(['`', '~']).len()];
        if let Some(open) = fence {
            fence = fence.filter(|_| !trimmed.starts_with(open));
        } else if marks.len() >= 3 {
            fence = Some(marks);
        } else if let Some(item) = ITEM.captures(line).filter(|item| !item[3].trim().is_empty()) {
            boxes.extend(item.get(2).map(|_| plain(&item[3])));
            listed.extend(section.map(|_| plain(&item[3])));
            continues = section.is_some();
            continue;
        } else if let Some(last) = listed.last_mut().filter(|_| continues && line.starts_with(' ')) {
            *last = format!("{last} {}", plain(trimmed)).trim_end().to_owned();
            continue;
        } else if let Some(heading) = HEADING.captures(trimmed) {
            let level = heading.get(1).map_or(7, |marks| marks.len());
            let inside = section.filter(|section| level > *section);
            section = inside.or(CRITERIA.is_match(trimmed).then_some(level));
        }
        continues = false;
    }
    if listed.is_empty() { boxes } else { listed }
}

/// Without the backslashes that Linear puts before punctuation.
fn plain(text: &str) -> String {
    ESCAPE.replace_all(text.trim(), "$1$2").into_owned()
}

/// Reads the same, but mentions nobody and closes no issue.
pub fn defused(text: &str) -> String {
    let split = |found: &Captures| {
        let mut letters = found[0].chars();
        letters.next().into_iter().chain([JOINER]).chain(letters).collect::<String>()
    };
    CLOSING.replace_all(&MENTION.replace_all(text, split), split).into_owned()
}

/// Cut at the end of a line, to fit a comment or a pull request.
pub fn bounded(text: &str) -> String {
    if text.len() <= LONGEST {
        return text.to_owned();
    }
    let kept = &text[..text.floor_char_boundary(LONGEST)];
    let kept = kept.rsplit_once('\n').map_or(kept, |(lines, _)| lines);
    format!("{kept}\n\n(Cut short here. The run's trail has all of it.)")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_survive_escaping() {
        assert_eq!(tag(r" \[Kokoro\] Endpoint"), Some("Kokoro"));
        assert_eq!(tag("[ Pixel ]Button"), Some("Pixel"));
        assert_eq!(tag("Fix [this]"), None);
    }

    #[test]
    fn criteria_are_read_as_either_tracker_returns_them() {
        let linear = "- [ ] a chore\r\n\r\n## Acceptance Criteria\r\n\r\n* [X] One \\[x\\] `a\\.b`\r\n  goes on\r\n\
                      ### Errors\r\n1. Two\r\n```\r\n- code\r\n```\r\n## Notes\r\n- no";
        assert_eq!(criteria(linear), [r"One [x] `a\.b` goes on", "Two"]);
        assert_eq!(criteria("**Acceptance criteria:**\n- One\n\n**Notes**\n- no"), ["One"]);
        assert_eq!(criteria("Do it.\n- \\[ \\] One\n- plain\n* [x] Two"), ["One", "Two"]);
        assert!(criteria("Do it.").is_empty());
    }

    #[test]
    fn posted_words_mention_nobody_and_close_nothing() {
        let shown = |text| defused(text).replace(JOINER, "|");
        assert_eq!(
            shown("@ann: Fixes #1, closes: o/r#2, resolved SKY-3"),
            "@|ann: F|ixes #1, c|loses: o/r#2, r|esolved SKY-3"
        );
        assert_eq!(shown("a@b.example fixes the parser"), "a@b.example fixes the parser");
    }

    #[test]
    fn a_long_body_is_cut_between_characters() {
        let cut = bounded(&"日本語\n".repeat(20_000));
        assert!(cut.len() < 65_536 && cut.ends_with("has all of it.)"));
    }
}
