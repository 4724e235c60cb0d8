//! The findings and the answers to claims that existing agent files give in words, each with a mark of its weight.

use std::sync::LazyLock;

use regex::Regex;

use crate::form::{Line, Message, is_nothing, pattern};
use crate::words::Word;
use crate::{ClaimAnswer, ClaimResult, ReportedFinding, Severity, shorten};

/// `[S4 · high · a.py:3] Title`, or a heading such as `S4 — Title`.
static GRADED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[*_]*(?:\[(S[1-5])(?-u:\b)[^\]]*\]|(S[1-5])[*_]* *[:—–-])[*_ ]*(.*)"));
static MARKED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([🔴🟡🟢📊]) *(.+)"));
/// `[met] "the statement" — the evidence`.
static ANSWER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)^[*_]*\[([a-z'’ _-]{3,11})\][*_]* *(?:["“](.+?)["”](?: *[—–:-] *|$))?(.*)"#)
});
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"`?([\w./-]+\.[A-Za-z]\w*)(?::|`? \(lines? )([0-9]+)|`([\w.-]+/[\w./-]+\.\w+)`")
});

/// A finding, and whether it stands in the writer's own prose and not in a block.
pub(crate) struct Remark {
    pub finding: ReportedFinding,
    pub is_own: bool,
}

fn severity(text: &str) -> Option<Severity> {
    let word = text.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty())?;
    // A bare number in a table is more likely a count.
    Severity::read(word).filter(|_| word.len() > 1)
}

fn plain<'a>(line: &Line<'a>) -> &'a str {
    line.bullet().unwrap_or(line.text).trim_start_matches(['#', ' '])
}

fn cells<'a>(line: &Line<'a>) -> Vec<&'a str> {
    line.text.strip_prefix('|').into_iter().flat_map(|row| row.split('|')).map(str::trim).collect()
}

fn remark(line: &Line, severity: Severity, title: &str, detail: String) -> Remark {
    let place = PLACE.captures(&detail);
    let part = |index| place.as_ref().and_then(|place| place.get(index)).map(|part| part.as_str());
    let (file, number) = (part(1).or(part(3)).map(str::to_owned), part(2).and_then(|it| it.parse().ok()));
    let title = shorten(&title.replace("**", ""), 120);
    let finding =
        ReportedFinding { severity, file, line: number, title, detail, ..ReportedFinding::default() };
    Remark { finding, is_own: line.is_prose() }
}

/// The finding that one line is.
fn graded<'a>(line: &Line<'a>) -> Option<(Severity, &'a str)> {
    if let Some(found) = GRADED.captures(plain(line)) {
        return Some((severity(found.get(1).or(found.get(2))?.as_str())?, found.get(3)?.as_str()));
    }
    let (_, [mark, title]) = MARKED.captures(plain(line))?.extract();
    let severity = match mark {
        "🔴" => Severity::S4,
        "🟢" => Severity::S1,
        _ => Severity::S2,
    };
    // As a heading it only sorts what follows.
    (!line.is_heading()).then_some((severity, title))
}

/// In the order of the message.
pub(crate) fn findings(message: &Message) -> Vec<Remark> {
    let (mut found, mut column) = (Vec::new(), None);
    let whole = |lines: &[Line]| lines.iter().map(|line| line.text).collect::<Vec<_>>().join("\n");
    let grade =
        |line: &Line| line.field().filter(|(name, _)| name == "severity").and_then(|(_, it)| severity(it));
    for section in message.lines.chunk_by(|_, next| !next.is_heading()) {
        let (head, grades) = (&section[0], section.iter().filter_map(grade).count());
        let of_section = graded(head).or_else(|| Some((section.iter().find_map(grade)?, plain(head))));
        if let Some((severity, title)) = of_section.filter(|_| head.is_heading() && grades <= 1) {
            found.push(remark(head, severity, title, whole(section)));
            continue;
        }
        for (at, line) in section.iter().enumerate() {
            let cells = cells(line);
            let heads = cells.iter().position(|cell| cell.trim_matches('*').eq_ignore_ascii_case("severity"));
            column = heads.or(column).filter(|_| !cells.is_empty());
            let in_row = |column: usize| {
                let title = cells[column..]
                    .iter()
                    .chain(&cells)
                    .skip(1)
                    .find(|it| it.contains(char::is_alphabetic))?;
                // A table of counts has nothing but numbers beside each severity.
                Some((severity(cells[column])?, *title)).filter(|_| *title != cells[column])
            };
            let in_list = || Some((grade(line)?, plain(&section[at.saturating_sub(1)])));
            let said = column.filter(|column| *column < cells.len()).and_then(in_row);
            if let Some((severity, title)) = said.or_else(|| graded(line)).or_else(in_list) {
                let says_nothing =
                    is_nothing(title.rsplit(':').next().unwrap_or(title)) && !title.ends_with(':');
                found.extend((!says_nothing).then(|| remark(line, severity, title, plain(line).to_owned())));
            }
        }
    }
    found
}

/// Each names its claim by the words that it quotes, if it quotes any.
pub(crate) fn answers(message: &Message) -> Vec<ClaimAnswer> {
    let answer = |line: &Line| {
        let found = ANSWER.captures(plain(line))?;
        let id = found.get(2).map_or("", |words| words.as_str()).to_owned();
        Some(ClaimAnswer { id, result: ClaimResult::read(&found[1])?, evidence: found[3].to_owned() })
    };
    message.lines.iter().filter(|line| line.is_prose()).filter_map(answer).collect()
}

/// The first entry under a heading such as `Concerns`.
pub(crate) fn concern<'a>(message: &Message<'a>) -> Option<&'a str> {
    let heads = |line: &Line| {
        let title = line.text.trim_matches(['#', '*', ':', ' ']);
        line.is_prose() && ["concerns", "issues found"].iter().any(|it| title.eq_ignore_ascii_case(it))
    };
    let under = message.lines.windows(2).filter(|pair| heads(&pair[0]) && !pair[1].is_heading());
    under.map(|pair| plain(&pair[1])).find(|entry| !is_nothing(entry))
}
