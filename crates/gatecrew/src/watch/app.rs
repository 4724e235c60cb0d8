//! What is on the screen, and what each key does to it. It knows no terminal and no clock.

use gatecrew_error::Result;
use gatecrew_journal::{Home, Journal, StoredRun};
use gatecrew_protocol::Status;
use gatecrew_views::actions::{Action, offered};
use ratatui::Frame;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::{Constraint, Layout, Position};
use ratatui::style::Color;
use ratatui::text::{Line, Text};
use ratatui::widgets::{Block, Borders};

use super::list::RunList;
use super::prompt::{Choice, Prompt, Reply, Seat, choices};
use super::run::RunView;
use super::style::{BAD, BOLD, DIM, LIVE, PLAIN, Page, WARN, span};
use crate::exit::Exit;

/// Stands in the typed text for the cursor, so that wrapping finds its place.
const CURSOR: char = '▏';

pub struct App {
    home: Home,
    journal: Journal,
    list: RunList,
    /// The list shows when no run does.
    run: Option<RunView>,
    prompt: Option<Prompt>,
    /// The prompt whose action is under way. A refusal opens it again, with what was typed.
    sent: Option<Prompt>,
    trouble: Option<String>,
    colours: bool,
}

pub enum Intent {
    Act(Action),
    TakeOver(Seat),
    Leave(Exit),
}

impl App {
    pub fn new(
        home: Home,
        journal: Journal,
        list: RunList,
        run: Option<StoredRun>,
        colours: bool,
    ) -> Result<Self> {
        let run = run.map(|run| RunView::open(&home, &journal, run)).transpose()?;
        Ok(Self { home, journal, list, run, prompt: None, sent: None, trouble: None, colours })
    }

    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// Whether the screen changes with time alone.
    pub fn is_live(&self) -> bool {
        self.run.as_ref().map_or(self.list.is_live(), |run| run.record.summary.status == Status::Running)
    }

    /// Reads what the journal has gained, for a screen of `height` lines.
    pub fn refresh(&mut self, height: u16) -> Result<()> {
        let Some(run) = &mut self.run else { return self.list.refresh(&self.home, &self.journal, height) };
        run.refresh(&self.journal)?;
        if self.prompt.take_if(|prompt| prompt.is_stale(run.question())).is_some() {
            self.trouble = Some("The run has moved on, so nothing was sent.".into());
        }
        Ok(())
    }

    /// Takes the end of the action that was wished for.
    pub fn acted(&mut self, outcome: Result<()>) {
        let sent = self.sent.take();
        if let Err(error) = outcome {
            self.trouble = Some(error.to_string());
            self.prompt = sent.filter(|prompt| !prompt.typed.is_empty());
        }
    }

    pub fn take(&mut self, event: Event) -> Option<Intent> {
        match event {
            Event::Key(KeyEvent { code, modifiers, .. }) if modifiers.contains(KeyModifiers::CONTROL) => {
                self.prompt.iter_mut().filter(|_| code == KeyCode::Char('u')).for_each(|it| it.typed.clear());
                (code == KeyCode::Char('c')).then_some(Intent::Leave(Exit::Interrupted))
            }
            Event::Key(key) => self.press(key.code),
            Event::Paste(text) => {
                self.prompt.as_mut()?.paste(&text);
                None
            }
            _ => None,
        }
    }

    fn press(&mut self, key: KeyCode) -> Option<Intent> {
        self.trouble = None;
        let choice = self.choices().into_iter().find(|(letter, ..)| key == KeyCode::Char(*letter));
        match (&mut self.run, &mut self.prompt, key) {
            (Some(run), Some(_), KeyCode::PageUp | KeyCode::PageDown) => run.press(key),
            (_, Some(prompt), _) => match prompt.press(key) {
                Reply::Open => {}
                Reply::Closed => self.prompt = None,
                Reply::TakeOver(seat) => return Some(Intent::TakeOver(seat)),
                Reply::Act(action) => {
                    self.sent = self.prompt.take();
                    return Some(Intent::Act(action));
                }
            },
            (.., KeyCode::Char('q')) => return Some(Intent::Leave(Exit::Done)),
            (Some(run), _, KeyCode::Esc) if run.reading => run.reading = false,
            (Some(_), _, KeyCode::Esc) if self.sent.is_none() => self.run = None,
            (Some(run), ..) => match choice {
                Some((.., choice)) => {
                    run.show_question();
                    self.prompt = Some(Prompt::new(choice, &run.record.run.id, run.question()));
                }
                None => run.press(key),
            },
            (None, _, KeyCode::Enter | KeyCode::Right | KeyCode::Char('l')) => {
                match RunView::open(&self.home, &self.journal, self.list.chosen()?.clone()) {
                    Ok(run) => self.run = Some(run),
                    Err(error) => self.trouble = Some(error.to_string()),
                }
            }
            (None, ..) => self.list.press(key),
        }
        None
    }

    fn choices(&self) -> Vec<(char, &'static str, Choice)> {
        let run = self.run.as_ref().filter(|_| self.sent.is_none());
        run.map(|run| choices(&offered(&run.record), run.question())).unwrap_or_default()
    }

    pub fn draw(&mut self, frame: &mut Frame, now: i64) {
        let (area, said) = (frame.area(), self.said());
        let mut foot: Vec<Line> = said.lines(area.width).chain(self.keys(area.width)).collect();
        foot.drain(..foot.len().saturating_sub(usize::from(area.height / 2).max(1)));
        let height = Constraint::Length(foot.len() as u16 + 1);
        let [body, below] = Layout::vertical([Constraint::Fill(1), height]).areas(area);
        match &mut self.run {
            Some(run) => run.draw(frame, body, now),
            None => self.list.draw(frame, body, now),
        }
        let rule = Block::new().borders(Borders::TOP).border_style(DIM);
        frame.render_widget(&rule, below);
        frame.render_widget(Text::from(foot), rule.inner(below));
        // An input method puts what it is composing at the terminal's own cursor.
        let is_cursor = |at: &Position| frame.buffer_mut()[*at].symbol().starts_with(CURSOR);
        if let Some(at) = below.positions().filter(is_cursor).last().filter(|_| self.prompt.is_some()) {
            frame.buffer_mut()[at].set_char(' ');
            frame.set_cursor_position(at);
        }
        // crossterm's own way with NO_COLOR resets bold and reverse too.
        for cell in frame.buffer_mut().content.iter_mut().filter(|_| !self.colours) {
            cell.set_fg(Color::Reset);
        }
    }

    /// What stands above the keys.
    fn said(&self) -> Page {
        let mut page = Page::default();
        self.trouble.iter().for_each(|trouble| page.text(BAD, trouble));
        self.sent.iter().for_each(|_| page.text(LIVE, "Sending…"));
        if let Some(prompt) = &self.prompt {
            page.text(WARN.patch(BOLD), &prompt.asks());
            if prompt.takes_text() {
                page.item(PLAIN, &format!("> {}{CURSOR}", prompt.typed));
            }
        }
        page
    }

    /// The keys that do something now, on as many lines as they need.
    fn keys(&self, width: u16) -> Vec<Line<'static>> {
        let others: &[(&str, &str)] = match (&self.prompt, &self.run) {
            (Some(prompt), _) if prompt.takes_text() => &[("enter", "send"), ("esc", "back")],
            (Some(_), _) => &[("y", "yes"), ("n", "no")],
            (_, Some(run)) if run.reading => &[("↑↓", "scroll"), ("esc", "back"), ("q", "quit")],
            (_, Some(_)) => &[
                ("↑↓", "move"),
                ("←→", "fold"),
                ("enter", "read"),
                ("d", "diff"),
                ("esc", "runs"),
                ("q", "quit"),
            ],
            (_, None) => &[("↑↓", "move"), ("enter", "open"), ("q", "quit")],
        };
        let choices = self.choices().into_iter().filter(|_| self.prompt.is_none());
        let choices = choices.map(|(key, name, _)| (key.to_string(), name, WARN));
        let mut lines = vec![Line::default()];
        for (key, name, style) in
            choices.chain(others.iter().map(|(key, name)| (key.to_string(), *name, PLAIN)))
        {
            let hint = [span(style.patch(BOLD), &key), span(style, &format!(" {name}  "))];
            let needs = hint[0].width() + hint[1].width() - 2;
            match lines.last_mut().filter(|line| line.width() + needs <= width.into()) {
                Some(line) => line.extend(hint),
                None => lines.push(Line::from_iter(hint)),
            }
        }
        lines
    }
}
