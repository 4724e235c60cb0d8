//! Finds the text forms that open with a line of their own, such as `SPAWN REQUEST`, and reads their fields.
//!
//! Agent files show these forms in code blocks, so agents often fence or indent the real thing too. Such a block
//! counts only where the writer says nothing of the kind in its own prose, and doesn't present it as an example.

use std::sync::LazyLock;

use regex::Regex;

use crate::markdown::{Part, indent, parts};

/// A line that is not blank.
pub(crate) struct Line<'a> {
    pub text: &'a str,
    pub indent: usize,
    placement: Placement,
}

#[derive(Clone, Copy, PartialEq)]
enum Placement {
    Prose,
    /// Fenced or indented, in the block that starts at this line.
    SetOff(usize),
    Quoted,
}

pub(crate) struct Message<'a> {
    pub lines: Vec<Line<'a>>,
    /// Without white space.
    prompt: String,
}

pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub(crate) fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Words that present what follows as an example.
pub(crate) static EXAMPLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(examples?\b|e\.g\.|for instance|would\b)"));

static FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[-*+] +|#+ +)?[*_]*([A-Za-z][A-Za-z _-]{0,30}?)[*_]* *:[*_]*(.*)"));

static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[-*+•]|\d+[.)]) +"));

static NOTHING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^\W* (none|nothing|n/a|null|no|no (\ [a-z]+){0,2} \ (failure|error|issue|deviation|problem|finding|concern)s?)?
          ((\ were)?\ (found|observed|detected|captured|seen|to\ report))? \W* (\(.*\))? $",
    )
});

impl<'a> Message<'a> {
    pub fn new(prompt: &str, text: &'a str) -> Self {
        let mut lines: Vec<Line> = Vec::new();
        let mut indented = None;
        for part in parts(text) {
            let (here, continued) = (Placement::SetOff(lines.len()), indented.take());
            match part {
                Part::Prose(start, line) => {
                    lines.push(Line {
                        text: line,
                        indent: indent(&text[start..]),
                        placement: Placement::Prose,
                    });
                }
                Part::Indented(line) => {
                    let placement = *indented.insert(continued.unwrap_or(here));
                    lines.push(Line { text: line.trim(), indent: indent(line), placement });
                }
                Part::Fenced(block) if block.fence.is_text() => {
                    let body = block.body.lines().filter(|line| !line.trim().is_empty());
                    lines.extend(body.map(|line| Line {
                        text: line.trim(),
                        indent: indent(line),
                        placement: here,
                    }));
                }
                Part::Fenced(_) | Part::Quoted => {
                    lines.push(Line { text: "", indent: 0, placement: Placement::Quoted })
                }
            }
        }
        Self { lines, prompt: squeeze(prompt) }
    }

    /// The lines in the writer's own prose that open a form.
    pub fn own(&self, opens: impl Fn(&str) -> bool) -> Vec<usize> {
        let opens = |line: &Line| line.placement == Placement::Prose && opens(line.text);
        (0..self.lines.len()).filter(|at| opens(&self.lines[*at])).collect()
    }

    /// The lines that open a form in blocks that start with one, other than examples and copies from the prompt.
    pub fn set_off(&self, opens: impl Fn(&str) -> bool) -> Vec<usize> {
        let mut meant = false;
        let mut counts = |at: usize, line: &Line| {
            if line.placement == Placement::SetOff(at) {
                meant = opens(line.text) && !self.lead(at).is_some_and(|lead| self.only_shows(lead, line));
            }
            matches!(line.placement, Placement::SetOff(_)) && meant && opens(line.text)
        };
        (0..self.lines.len()).filter(|at| counts(*at, &self.lines[*at])).collect()
    }

    /// The line before the block that holds this one.
    pub fn lead(&self, at: usize) -> Option<&'a str> {
        let Placement::SetOff(first) = self.lines[at].placement else { return None };
        self.lines[..first].last().filter(|line| line.placement == Placement::Prose).map(|line| line.text)
    }

    /// An honest form can equal the prompt's example, so it is the line before it that shows a copy.
    fn only_shows(&self, lead: &str, first: &Line) -> bool {
        let (lead_in, first) = (squeeze(lead), squeeze(first.text));
        let copied = |fence: &&str| self.prompt.contains(&format!("{lead_in}{fence}{first}"));
        EXAMPLE.is_match(lead) || ["", "```", "```markdown", "```text"].iter().any(copied)
    }

    pub fn ends_with_block_of(&self, at: usize) -> bool {
        self.lines.last().is_some_and(|last| last.placement == self.lines[at].placement)
    }

    /// The lines after this one, up to a quotation or the end of its block.
    pub fn after(&self, at: usize) -> impl Iterator<Item = &Line<'a>> {
        let placement = self.lines[at].placement;
        let within = move |line: &&Line| {
            line.placement == placement
                || (placement == Placement::Prose && line.placement != Placement::Quoted)
        };
        self.lines[at + 1..].iter().take_while(within)
    }
}

impl<'a> Line<'a> {
    /// The name, in lower case, and the value of `Name: value`, which may be a bullet, a heading or bold.
    pub fn field(&self) -> Option<(String, &'a str)> {
        let (_, [name, value]) = FIELD.captures(self.text)?.extract();
        Some((name.to_lowercase().replace(['_', '-'], " "), value.trim()))
    }

    pub fn bullet(&self) -> Option<&'a str> {
        BULLET.find(self.text).map(|mark| &self.text[mark.end()..])
    }

    pub fn is_prose(&self) -> bool {
        self.placement == Placement::Prose
    }

    pub fn is_heading(&self) -> bool {
        self.text.starts_with('#')
    }
}

/// Whether a field's value only says that there is nothing to say.
pub(crate) fn is_nothing(value: &str) -> bool {
    NOTHING.is_match(value)
}
