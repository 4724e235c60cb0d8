//! Styles, and the only ways by which text reaches the screen. Each makes it printable first.

use std::borrow::Cow;

use console::truncate_str;
use gatecrew_views::Mark;
use gatecrew_views::words::printable;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
pub const DIM: Style = Style::new().add_modifier(Modifier::DIM);
const CHOSEN: Style = Style::new().add_modifier(Modifier::REVERSED);
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const BAD: Style = Style::new().fg(Color::Red);
pub const WARN: Style = Style::new().fg(Color::Yellow);
pub const LIVE: Style = Style::new().fg(Color::Cyan);

/// A sign that says without colour what its colour says.
pub fn sign(mark: impl Into<Mark>) -> (Style, &'static str) {
    match mark.into() {
        Mark::Passed => (GOOD, "✓"),
        Mark::Failed => (BAD, "✗"),
        Mark::Running => (LIVE, "●"),
        Mark::Attention => (WARN, "!"),
        Mark::Idle => (DIM, "○"),
        Mark::Plain => (DIM, "·"),
    }
}

pub fn span(style: Style, text: &str) -> Span<'static> {
    Span::styled(printable(text).replace(['\n', '\t'], " "), style)
}

/// A line of `width` cells: `left`, cut to fit, and `right` at the edge if that leaves `left` half of them.
pub fn row(left: Vec<Span<'static>>, right: &str, width: u16) -> Line<'static> {
    let (width, right) = (usize::from(width), span(DIM, right));
    let right = (right.width() > 0 && right.width() * 2 < width).then_some(right);
    let mut room = width - right.as_ref().map_or(0, |right| right.width() + 1);
    let mut line = Line::default();
    for mut part in left {
        let is_cut = part.width() > room;
        if is_cut {
            part.content = truncate_str(&part.content, room, "…").into_owned().into();
        }
        room = room.saturating_sub(part.width());
        line.push_span(part);
        if is_cut || room == 0 {
            break;
        }
    }
    line.push_span(" ".repeat(room + usize::from(right.is_some())));
    line.extend(right);
    line
}

pub fn marked(line: Line<'static>, chosen: bool) -> Line<'static> {
    if chosen { line.into_iter().map(|part| part.style(CHOSEN)).collect() } else { line }
}

/// Paragraphs that are wrapped only as far as they are read.
#[derive(Clone, Default)]
pub struct Page(Vec<(Style, &'static str, String)>);

impl Page {
    pub fn text(&mut self, style: Style, text: &str) {
        self.0.push((style, "", printable(text.trim_end()).replace('\t', "    ")));
    }

    /// Its later lines hang under its first.
    pub fn item(&mut self, style: Style, text: &str) {
        self.0.push((style, "  ", printable(text.trim_end()).replace('\t', "    ")));
    }

    pub fn gap(&mut self) {
        if !self.0.is_empty() {
            self.text(PLAIN, "");
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.text(BOLD, text);
    }

    /// A heading with its items, or nothing if there are none.
    pub fn section(&mut self, heading: &str, items: impl IntoIterator<Item = (Style, String)>) {
        for (index, (style, text)) in items.into_iter().enumerate() {
            if index == 0 {
                self.heading(heading);
            }
            self.item(style, &text);
        }
    }

    pub fn lines(&self, width: u16) -> impl Iterator<Item = Line<'_>> {
        self.0.iter().flat_map(move |(style, hang, text)| {
            let wrap = move |(index, line)| {
                let options = textwrap::Options::new(width.into()).subsequent_indent(hang);
                let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
                textwrap::wrap(line, options.initial_indent(if index == 0 { "" } else { hang }))
            };
            text.split('\n').enumerate().flat_map(wrap).map(move |line: Cow<str>| Line::styled(line, *style))
        })
    }
}

/// Moves `top` as little as will show the row `chosen` of `rows` in `height` lines.
pub fn scroll_to(top: &mut usize, chosen: usize, rows: usize, height: u16) {
    let height = usize::from(height).max(1);
    *top = (*top).min(rows.saturating_sub(height)).clamp(chosen.saturating_sub(height - 1), chosen);
}
