//! The screen of one run: its tree, and a pane about the chosen row.

use gatecrew_error::Result;
use gatecrew_journal::{Home, Journal, Record, StoredRun};
use gatecrew_protocol::{Question, TaskState};
use gatecrew_report::headline;
use gatecrew_views::outline::Outline;
use gatecrew_views::words::{count, duration, title};
use gatecrew_views::{Label, Spent};
use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Text};
use ratatui::widgets::{Block, Borders, Padding};

use super::detail;
use super::keys::moved;
use super::style::{BOLD, DIM, PLAIN, Page, WARN, marked, row, scroll_to, sign, span};

/// From this many columns on, the pane is beside the tree and not under it.
const WIDE: u16 = 100;
/// How old the change on the screen may be.
const DIFF_MILLIS: i64 = 3000;

pub struct RunView {
    pub record: Record,
    outline: Outline,
    chosen: Pick,
    /// The first row of the tree, and the first line of the pane, that are on the screen.
    top: usize,
    scroll: usize,
    /// The pane has the whole screen, and the keys that move.
    pub reading: bool,
    pane_height: u16,
    /// The change while it is on the screen, and when that was read.
    diff: Option<(i64, Page)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Pick {
    Question(usize),
    Overview,
    /// It has no row, and shows only while the pane has the whole screen.
    Diff,
    Node(usize),
}

impl RunView {
    pub fn open(home: &Home, journal: &Journal, run: StoredRun) -> Result<Self> {
        let mut outline = Outline::default();
        let record = Record::replay(home, journal, run, |record, row| {
            outline.take(&record.summary, row);
            Ok(())
        })?;
        let chosen = if record.summary.questions.is_empty() { Pick::Overview } else { Pick::Question(0) };
        Ok(Self { record, outline, chosen, top: 0, scroll: 0, reading: false, pane_height: 1, diff: None })
    }

    /// Reads what the journal has gained.
    pub fn refresh(&mut self, journal: &Journal) -> Result<()> {
        let (asked, outline) = (self.question().cloned(), &mut self.outline);
        self.record.catch_up(journal, |record, row| {
            outline.take(&record.summary, row);
            Ok(())
        })?;
        let questions = &self.record.summary.questions;
        match (self.chosen, questions.iter().position(|open| Some(open) == asked.as_ref())) {
            (Pick::Question(_), Some(index)) => self.chosen = Pick::Question(index),
            (Pick::Question(_), None) if questions.is_empty() => self.choose(Pick::Overview),
            (Pick::Question(_) | Pick::Overview, None) if !questions.is_empty() => {
                self.choose(Pick::Question(0));
            }
            _ => {}
        }
        Ok(())
    }

    /// The question that an answer is for: the chosen one, or else the first.
    pub fn question(&self) -> Option<&Question> {
        let index = if let Pick::Question(index) = self.chosen { index } else { 0 };
        self.record.summary.questions.get(index)
    }

    /// Brings that question onto the screen, so that nobody answers what they can't see.
    pub fn show_question(&mut self) {
        if !matches!(self.chosen, Pick::Question(_)) && self.question().is_some() {
            self.choose(Pick::Question(0));
        }
    }

    fn choose(&mut self, pick: Pick) {
        (self.chosen, self.scroll, self.diff) = (pick, 0, None);
    }

    /// The tree's rows with their depths, and which is chosen. A fold around the choice takes it over.
    fn rows(&mut self) -> (Vec<(Pick, usize)>, usize) {
        if let Pick::Node(index) = self.chosen {
            let nodes = &self.outline.nodes;
            let around = std::iter::successors(nodes[index].parent, |&at| nodes[at].parent);
            self.chosen = Pick::Node(around.filter(|&at| nodes[at].folded).last().unwrap_or(index));
        }
        let questions = (0..self.record.summary.questions.len()).map(|index| (Pick::Question(index), 0));
        let nodes = self.outline.visible().into_iter().map(|(index, depth)| (Pick::Node(index), depth));
        let rows: Vec<_> = questions.chain([(Pick::Overview, 0)]).chain(nodes).collect();
        let chosen = rows.iter().position(|(pick, _)| *pick == self.chosen).unwrap_or(0);
        (rows, chosen)
    }

    pub fn press(&mut self, key: KeyCode) {
        let pages = matches!(key, KeyCode::PageUp | KeyCode::PageDown | KeyCode::Char(' ' | 'b'));
        match (key, self.chosen) {
            (KeyCode::Char('d'), _) => {
                self.choose(Pick::Diff);
                self.reading = true;
            }
            (KeyCode::Enter | KeyCode::Tab, _) => self.reading = !self.reading,
            // Drawing finds where the text ends.
            _ if self.reading || pages => self.scroll = moved(key, self.scroll, 1 << 30, self.pane_height),
            (KeyCode::Right | KeyCode::Char('l'), Pick::Node(at)) => self.outline.nodes[at].folded = false,
            (KeyCode::Left | KeyCode::Char('h'), Pick::Node(at)) => {
                let node = &mut self.outline.nodes[at];
                match node.parent {
                    Some(parent) if node.folded || node.children.is_empty() => {
                        self.choose(Pick::Node(parent))
                    }
                    _ => node.folded = !node.children.is_empty(),
                }
            }
            _ => {
                let (rows, chosen) = self.rows();
                let next = moved(key, chosen, rows.len(), 1);
                if next != chosen {
                    self.choose(rows[next].0);
                }
            }
        }
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, now: i64) {
        if self.chosen == Pick::Diff && !self.reading {
            self.choose(Pick::Overview);
        }
        let [head, body] = Layout::vertical([Constraint::Length(2), Constraint::Fill(1)]).areas(area);
        frame.render_widget(self.head(head.width, now), head);
        let rule = Block::new().borders(Borders::TOP).border_style(DIM);
        frame.render_widget(&rule, body);
        let (body, (rows, chosen)) = (rule.inner(body), self.rows());
        let (tree, pane, block) = if self.reading {
            (Rect::ZERO, body, Block::new())
        } else if area.width >= WIDE {
            let [tree, pane] = Layout::horizontal([Constraint::Fill(1); 2]).spacing(1).areas(body);
            (tree, pane, Block::new().borders(Borders::LEFT).padding(Padding::left(1)))
        } else {
            let share = if matches!(self.chosen, Pick::Question(_)) { 4 } else { 2 };
            let height = rows.len().min(usize::from(body.height / share).max(1)) as u16;
            let [tree, pane] =
                Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(body);
            (tree, pane, rule)
        };
        scroll_to(&mut self.top, chosen, rows.len(), tree.height);
        let shown = rows.iter().skip(self.top).take(tree.height.into());
        let lines = shown.map(|&(pick, depth)| self.line(pick, depth, tree.width, now));
        frame.render_widget(lines.collect::<Text>(), tree);
        let block = block.border_style(DIM);
        frame.render_widget(&block, pane);
        self.draw_pane(frame, block.inner(pane), now);
    }

    fn head(&self, width: u16, now: i64) -> Text<'static> {
        let summary = &self.record.summary;
        let (style, mark) = sign(summary.status);
        let status = span(style.patch(BOLD), &format!("{mark} {}  ", summary.status));
        let cost = format!("cost {}", Spent::of(summary).cost());
        let mut facts = vec![duration(summary.active_until(now)), count(summary.calls.len(), "call"), cost];
        let merged = summary.tasks.iter().filter(|task| task.state == TaskState::Merged).count();
        let tasks = summary.tasks.len();
        facts.extend((tasks > 0).then(|| format!("{merged} of {} merged", count(tasks, "task"))));
        let open = summary.open_findings().count();
        facts.extend((open > 0).then(|| count(open, "open finding")));
        let names = format!(
            " · {} · {}",
            summary.start.plan.workflow.name,
            summary.start.kind.name().unwrap_or("no branch")
        );
        let id = if width >= WIDE { self.record.run.id.as_str() } else { "" };
        Text::from(vec![
            row(vec![status, span(BOLD, &title(summary))], id, width),
            row(vec![span(PLAIN, &facts.join(" · ")), span(DIM, &names)], "", width),
        ])
    }

    fn line(&self, pick: Pick, depth: usize, width: u16, now: i64) -> Line<'static> {
        let summary = &self.record.summary;
        let (left, figures) = match pick {
            Pick::Overview | Pick::Diff => (vec![span(DIM, "≡ "), span(BOLD, "Overview")], String::new()),
            Pick::Question(index) => {
                let question = &summary.questions[index];
                let who = question.task.as_ref().map_or("Needs you".into(), |id| format!("{id} needs you"));
                let text = span(WARN, &headline(&question.text, 200));
                (vec![span(WARN.patch(BOLD), &format!("! {who}  ")), text], String::new())
            }
            Pick::Node(index) => {
                let node = &self.outline.nodes[index];
                let Label { mark, name, says, figures } = Label::of(node, summary, now);
                let (style, mark) = sign(mark);
                let name = format!("{name}{}  ", if node.folded { " ▸" } else { "" });
                let name = span(if node.children.is_empty() { PLAIN } else { BOLD }, &name);
                let mark = span(style, &format!("{}{mark} ", "  ".repeat(depth)));
                (vec![mark, name, span(DIM, &says)], figures)
            }
        };
        marked(row(left, &figures, width), pick == self.chosen)
    }

    fn draw_pane(&mut self, frame: &mut Frame, area: Rect, now: i64) {
        let page = match self.chosen {
            Pick::Question(index) => detail::question(&self.record, &self.record.summary.questions[index]),
            Pick::Overview => detail::overview(&self.record, &self.outline, now),
            Pick::Diff => {
                self.diff.take_if(|(read, _)| now - *read >= DIFF_MILLIS);
                self.diff.get_or_insert_with(|| (now, detail::diff(&self.record))).1.clone()
            }
            Pick::Node(index) => detail::node(&self.record, &self.outline, index, now),
        };
        let height = usize::from(area.height);
        let mut lines: Vec<Line> = page.lines(area.width).take(self.scroll + height + 1).collect();
        self.scroll = self.scroll.min(lines.len().saturating_sub(height));
        lines.drain(..self.scroll);
        if lines.len() > height && height > 1 {
            lines[height - 1] = Line::styled("↓ more: space", DIM);
        }
        self.pane_height = area.height.saturating_sub(2).max(1);
        frame.render_widget(Text::from(lines), area);
    }
}
