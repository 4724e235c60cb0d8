//! The keys that steer a run, and what each asks before it acts. No single key changes a run.

use gatecrew_protocol::{Decision, Limit, Question, Resume};
use gatecrew_views::actions::{Action, Answer, Offered};
use gatecrew_views::words::{ids, printable};
use ratatui::crossterm::event::KeyCode;

#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    Approve,
    Comment,
    Waive,
    Reject,
    Resume,
    Rounds,
    Raise(Limit),
    Revise,
    Pause,
    Open,
    Cancel,
}

/// Each choice that is on offer, with its key and its name.
pub fn choices(offered: &Offered, question: Option<&Question>) -> Vec<(char, &'static str, Choice)> {
    let options = question.filter(|open| offered.questions.contains(open)).map(|open| &open.options);
    let all = [
        ('a', "approve", options.filter(|it| it.approve).and(Some(Choice::Approve))),
        ('c', "comment", options.filter(|it| it.text).and(Some(Choice::Comment))),
        (
            'w',
            "waive",
            options.filter(|it| !it.waive.is_empty() || it.drop.is_some()).and(Some(Choice::Waive)),
        ),
        ('r', "reject", options.and(Some(Choice::Reject))),
        ('g', "go on", offered.resume.then_some(Choice::Resume)),
        ('m', "more rounds", offered.rounds.then_some(Choice::Rounds)),
        ('u', "up the limit", offered.limit.map(Choice::Raise)),
        ('v', "revise", (offered.revise && (offered.pause || options.is_none())).then_some(Choice::Revise)),
        ('p', "pause", offered.pause.then_some(Choice::Pause)),
        ('o', "take over", offered.open.then_some(Choice::Open)),
        ('x', "cancel", offered.cancel.then_some(Choice::Cancel)),
    ];
    all.into_iter().filter_map(|(key, name, choice)| Some((key, name, choice?))).collect()
}

pub struct Prompt {
    choice: Choice,
    run: String,
    /// The question that was on the screen when the prompt opened.
    question: Option<Question>,
    /// What is to be waived, once that is chosen.
    waive: Vec<String>,
    pub typed: String,
}

pub enum Reply {
    Open,
    Closed,
    Act(Action),
    TakeOver(Seat),
}

/// Whose place the person wants to take.
pub struct Seat {
    pub run: String,
    pub task: Option<String>,
}

impl Prompt {
    pub fn new(choice: Choice, run: &str, question: Option<&Question>) -> Self {
        let (run, question) = (run.to_owned(), question.cloned());
        let mut prompt = Self { choice, run, question, waive: Vec::new(), typed: String::new() };
        if let (Choice::Waive, [only]) = (choice, prompt.waivable().as_slice()) {
            prompt.waive.push(only.clone());
        }
        prompt
    }

    fn waivable(&self) -> Vec<String> {
        ids(self.question.iter().flat_map(|question| question.options.waivable()))
    }

    /// Whether it would be wrong to act on it, now that the question on the screen is `question`.
    pub fn is_stale(&self, question: Option<&Question>) -> bool {
        !matches!(self.choice, Choice::Revise | Choice::Pause | Choice::Cancel)
            && self.question.as_ref() != question
    }

    pub fn takes_text(&self) -> bool {
        !matches!(
            self.choice,
            Choice::Approve | Choice::Resume | Choice::Pause | Choice::Open | Choice::Cancel
        )
    }

    pub fn asks(&self) -> String {
        let drop = self.question.as_ref().and_then(|question| question.options.drop.as_ref());
        let named = |ids: &[String]| {
            let name = |id: &String| {
                format!(
                    "{id}{}",
                    if drop.is_some_and(|drop| drop.is_named(id)) { " (the whole task)" } else { "" }
                )
            };
            ids.iter().map(name).collect::<Vec<_>>().join(", ")
        };
        match self.choice {
            Choice::Approve => "Approve, and go on?".into(),
            Choice::Resume => "Go on with the run?".into(),
            Choice::Pause => "Pause the run? Its work is saved.".into(),
            Choice::Open => "Stop the run, and take over in its author's program?".into(),
            Choice::Cancel => "End the run? Its branch keeps the work so far.".into(),
            Choice::Comment => "Your comment or answer:".into(),
            Choice::Revise => "What should change?".into(),
            Choice::Reject => "Rejecting ends the run as failed. Why (optional)?".into(),
            Choice::Waive if self.waive.is_empty() => format!("Waive which of {}?", named(&self.waivable())),
            Choice::Waive => format!("Waive {}. Why (optional)?", named(&self.waive)),
            Choice::Rounds => "How many more rounds?".into(),
            Choice::Raise(Limit::Calls) => "The most calls in the whole run:".into(),
            Choice::Raise(Limit::Usd) => "The most US dollars for the whole run:".into(),
        }
    }

    pub fn paste(&mut self, text: &str) {
        if self.takes_text() {
            self.typed += &printable(&text.replace("\r\n", "\n").replace('\r', "\n"));
        }
    }

    pub fn press(&mut self, key: KeyCode) -> Reply {
        match (key, self.takes_text()) {
            (KeyCode::Char('y' | 'Y'), false) | (KeyCode::Enter, true) => {
                return self.reply().unwrap_or(Reply::Open);
            }
            (KeyCode::Esc, _) | (KeyCode::Char('n' | 'N' | 'q'), false) => return Reply::Closed,
            (KeyCode::Char(letter), true) => self.typed.push(letter),
            (KeyCode::Backspace, _) => drop(self.typed.pop()),
            _ => {}
        }
        Reply::Open
    }

    /// `None` while there is more to type.
    fn reply(&mut self) -> Option<Reply> {
        let (run, typed) = (self.run.clone(), self.typed.trim());
        let text = (!typed.is_empty()).then(|| typed.to_owned());
        let question = self.question.as_ref().map(|question| question.key.to_string());
        let answer = |decision, text| {
            let answer = Answer { question, decision, text, waive: self.waive.clone(), ..Answer::default() };
            Action::Answer { run: run.clone(), answer }
        };
        let resume = |with| Action::Resume { run: run.clone(), with };
        Some(Reply::Act(match self.choice {
            Choice::Approve => answer(Some(Decision::Approve), None),
            Choice::Reject => answer(Some(Decision::Reject), text),
            Choice::Comment => answer(None, Some(text?)),
            Choice::Waive if self.waive.is_empty() => {
                self.waive = typed.replace(',', " ").split_whitespace().map(str::to_owned).collect();
                self.typed.clear();
                return None;
            }
            Choice::Waive => answer(None, text),
            Choice::Resume => resume(Resume::default()),
            Choice::Rounds => resume(Resume { rounds: Some(typed.parse().ok()?), ..Resume::default() }),
            Choice::Raise(Limit::Calls) => {
                resume(Resume { calls: Some(typed.parse().ok()?), ..Resume::default() })
            }
            Choice::Raise(Limit::Usd) => {
                resume(Resume { usd: Some(typed.trim_start_matches('$').parse().ok()?), ..Resume::default() })
            }
            Choice::Revise => Action::Revise { run, points: vec![text?] },
            Choice::Pause => Action::Pause { run },
            Choice::Open => {
                let task = self.question.as_ref().and_then(|question| question.task.clone());
                return Some(Reply::TakeOver(Seat { run, task }));
            }
            Choice::Cancel => Action::Cancel { run },
        }))
    }
}
