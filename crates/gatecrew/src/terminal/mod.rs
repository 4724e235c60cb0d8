//! Everything that is printed for a person. Text from agents, files and users passes through `printable`.

mod columns;
pub mod eval;
mod live;
mod narrator;
mod preview;
pub mod question;
mod result;
mod stats;
mod tables;

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use gatecrew_journal::Record;
use gatecrew_protocol::Status;
use gatecrew_views::unjudged_warning;
use gatecrew_views::words::printable;
use serde::Serialize;

pub use columns::{columns, columns_under_headings};
pub use narrator::Narrator;
pub use preview::preview;
pub use result::{result, summary};
pub use stats::stats;
pub use tables::{list, patch, stat};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const NAME: Style = AnsiColor::Cyan.on_default();

/// A line of the result. A reader that has closed the pipe has had what it wanted.
pub fn say(line: impl Display) {
    let _ = writeln!(anstream::stdout(), "{line}");
}

pub fn say_json(value: &impl Serialize) {
    let mut stdout = std::io::stdout().lock();
    let _ = serde_json::to_writer(&mut stdout, value).map(|()| writeln!(stdout));
}

/// A line of narration. A run goes on whether or not anyone is there to read it.
pub fn narrate(line: impl Display) {
    let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn aside(text: &str) {
    narrate(paint(WARN, text));
}

pub fn warning(warning: &impl Display) {
    narrate(format!("{} {}", paint(WARN.bold(), "warning:"), printable(&warning.to_string())));
}

/// For a command that takes or shows a run's work: says if the run's branch has more than that.
pub fn warn_of_unjudged(record: &Record, taken: &str) {
    if let Some(words) = unjudged_warning(record) {
        let number = record.run.number;
        warning(&format!("{words} Only that is {taken}. `gatecrew show {number}` has the ways on."));
    }
}

pub fn error(error: &impl Display) {
    narrate(format!("{} {}", paint(BAD.bold(), "error:"), printable(&error.to_string())));
}

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", printable(text))
}

/// `line`, which starts in the column `indent`, broken between words where it would leave a terminal's screen.
fn folded(line: &str, terminal: &console::Term, indent: usize) -> String {
    let Some((_, columns)) = terminal.size_checked() else { return line.to_owned() };
    let options = textwrap::Options::new(usize::from(columns).saturating_sub(indent).max(1))
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::wrap(line, options).join(&format!("\n{:indent$}", ""))
}

fn style_of(status: Status) -> Style {
    match status {
        Status::Passed => GOOD,
        Status::Failed => BAD,
        Status::Paused => WARN,
        Status::Running => NAME,
        Status::Cancelled => DIM,
    }
}
