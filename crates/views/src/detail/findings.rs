//! A finding as a page shows it.

use gatecrew_protocol::{Blob, Finding, Source};
use gatecrew_report::Severity;
use serde::Serialize;

use super::text::lines::spelled;
use super::text::{log, prose};
use crate::excerpt::telling_lines;
use crate::words::printable;

#[derive(Serialize)]
pub(super) struct ShownFinding<'a> {
    id: String,
    source: String,
    severity: Severity,
    /// It is what the person has asked for, and no fault.
    is_yours: bool,
    confidence: Option<&'a str>,
    file: Option<String>,
    line: Option<u32>,
    /// Its reviewer had seen these lines before, and said nothing.
    is_late: bool,
    title: String,
    /// Its detail, if that is somebody's words.
    prose: Vec<prose::Node>,
    /// Its detail, if that is a command's output or our own.
    output: String,
    /// The lines of a failed command that say what went wrong, and its whole log.
    telling: Vec<String>,
    log: Option<&'a Blob>,
}

impl<'a> ShownFinding<'a> {
    pub fn of(finding: &'a Finding) -> Self {
        let remark = &finding.remark;
        let detail = if remark.detail == remark.title { "" } else { &remark.detail };
        let is_prose = matches!(finding.source, Source::Role(_) | Source::Roles(_) | Source::Person);
        let (words, output) = if is_prose { (detail, String::new()) } else { ("", log::plain(detail)) };
        // The first line is the command.
        let printed = output.split_once('\n').filter(|_| finding.log.is_some()).unwrap_or_default().1;
        Self {
            id: finding.id.to_string(),
            source: finding.source.to_string(),
            severity: remark.severity,
            is_yours: finding.source == Source::Person,
            confidence: remark.confidence.as_deref().filter(|_| is_prose),
            file: remark.file.as_deref().map(|file| spelled(file.trim_start_matches("./"))),
            line: remark.line,
            is_late: remark.is_on_seen_lines,
            title: if is_prose { printable(&remark.title).into_owned() } else { log::plain(&remark.title) },
            prose: prose::parse(words),
            telling: telling_lines(printed).into_iter().map(str::to_owned).collect(),
            output,
            log: finding.log.as_ref(),
        }
    }
}
