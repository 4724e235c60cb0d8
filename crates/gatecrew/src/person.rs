//! The human gate: puts a paused run's question to the person at the terminal.

use std::io::{self, IsTerminal};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs};

use gatecrew_error::Result;
use gatecrew_journal::{Inbox, Record};
use gatecrew_plan::Problem;
use gatecrew_process::redact;
use gatecrew_protocol::{Action, Answer, Decision, Question, Resume, Status};
use gatecrew_runtime::Driver;
use gatecrew_views::words::ids;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::termios::{QueueSelector, tcflush, tcgetpgrp};

use crate::terminal::{self, question};

/// How long a signal may go unnoticed while waiting for a line.
const POLL: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

#[derive(Clone, Copy)]
enum Choice {
    Approve,
    Comment,
    Edit,
    Waive,
    Rounds,
    Retry,
    Reject,
    Pause,
}

/// The question to put now, if the run has one and there is a terminal to put it on.
pub fn open_question(record: &Record) -> Option<Question> {
    // A job in the background would be stopped for reading.
    let foreground = tcgetpgrp(io::stdin()).is_ok_and(|group| group == rustix::process::getpgrp());
    let asks = foreground && io::stderr().is_terminal() && record.summary.status == Status::Paused;
    record.summary.questions.iter().find(|question| asks && question.options.limit.is_none()).cloned()
}

/// Whether the person has answered, here or from another terminal, so that the run can be driven on.
pub fn ask(driver: &mut Driver, open: &Question, signalled: &AtomicBool) -> bool {
    // What was typed before the question was shown is no answer to it.
    let _ = tcflush(io::stdin(), QueueSelector::IFlush);
    question::show(driver.record(), open);
    let keyboard = Keyboard { signalled, inbox: driver.inbox() };
    while driver.can_go_on() {
        match keyboard.action(driver.record(), open) {
            Some(action) => match action.and_then(|action| driver.go_on(action, !driver.is_sandboxed())) {
                Ok(()) => return true,
                Err(error) => terminal::error(&error),
            },
            None if keyboard.inbox.is_empty() || signalled.load(Ordering::Relaxed) => break,
            None if driver.take_letter() => return true,
            None => {}
        }
    }
    false
}

/// Each choice with its word. The word's first letter takes it too.
fn choices(question: &Question) -> Vec<(&'static str, Choice)> {
    let options = &question.options;
    let all = [
        (options.approve, "approve", Choice::Approve),
        (options.text, "comment", Choice::Comment),
        (options.edit, "edit and approve", Choice::Edit),
        (!options.waive.is_empty() || options.drop.is_some(), "waive", Choice::Waive),
        (options.rounds, "more rounds", Choice::Rounds),
        (options.retry, "try again", Choice::Retry),
        (true, "reject", Choice::Reject),
        (true, "pause", Choice::Pause),
    ];
    all.into_iter().filter(|(offered, ..)| *offered).map(|(_, word, choice)| (word, choice)).collect()
}

struct Keyboard<'a> {
    signalled: &'a AtomicBool,
    inbox: Inbox,
}

impl Keyboard<'_> {
    /// `None` leaves the run paused.
    fn action(&self, record: &Record, open: &Question) -> Option<Result<Action>> {
        let choices = choices(open);
        let mut answer = Answer { task: open.task.clone(), ..Answer::default() };
        let some = |text: String| Some(text).filter(|text| !text.is_empty());
        loop {
            let typed = self.line(&question::menu(choices.iter().map(|(word, _)| *word)))?.to_lowercase();
            let chosen = choices.iter().find(|(word, _)| !typed.is_empty() && word.starts_with(&typed));
            let Some((_, choice)) = chosen else { continue };
            match choice {
                Choice::Approve => answer.decision = Some(Decision::Approve),
                Choice::Comment => match some(self.line("Your comment (empty to go back):")?) {
                    None => continue,
                    text => answer.text = text,
                },
                Choice::Edit => {
                    let edited = record.text(open.document.as_ref()?).and_then(|text| Ok(edit(&text)?));
                    let blob = match edited.and_then(|text| record.put(&text)) {
                        Ok(blob) => blob,
                        Err(error) => return Some(Err(error)),
                    };
                    if Some(&blob) == open.document.as_ref() {
                        terminal::aside("It is unchanged, so it has not been approved.");
                        continue;
                    }
                    (answer.decision, answer.document) = (Some(Decision::Approve), Some(blob));
                }
                Choice::Waive => {
                    let ids = ids(open.options.waivable());
                    let typed = self.line(&format!("Which of {} (empty to go back)?", ids.join(" ")))?;
                    answer.waive = typed.replace(',', " ").split_whitespace().map(str::to_owned).collect();
                    if answer.waive.is_empty() {
                        continue;
                    }
                    answer.text = some(self.line("Why (optional)?")?);
                }
                Choice::Rounds => match self.line("How many more?")?.parse() {
                    Ok(more @ 1..) => {
                        return Some(Ok(Action::Resume(Resume { rounds: Some(more), ..Resume::default() })));
                    }
                    _ => continue,
                },
                Choice::Retry => return Some(Ok(Action::Resume(Resume::default()))),
                Choice::Reject => {
                    answer.decision = Some(Decision::Reject);
                    answer.text = some(self.line("This ends the run. Why (optional)?")?);
                }
                Choice::Pause => return None,
            }
            return (!self.signalled.load(Ordering::Relaxed)).then_some(Ok(Action::Answer(answer)));
        }
    }

    /// `None` at a signal, a letter or the end of input. A buffered read would sleep through the signal.
    fn line(&self, prompt: &str) -> Option<String> {
        question::prompt(prompt);
        let (stdin, mut line, mut buffer) = (io::stdin(), Vec::new(), [0; 4096]);
        while !self.signalled.load(Ordering::Relaxed) && self.inbox.is_empty() {
            match poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&POLL)) {
                Ok(0) | Err(Errno::INTR) => continue,
                Ok(_) => {}
                Err(_) => break,
            }
            let Ok(length @ 1..) = rustix::io::read(&stdin, &mut buffer) else { break };
            line.extend(&buffer[..length]);
            if line.ends_with(b"\n") {
                return Some(redact(String::from_utf8_lossy(&line).trim()));
            }
        }
        terminal::aside("");
        None
    }
}

/// The text as the person's editor leaves it. As with git, the variable holds a shell command.
fn edit(text: &str) -> Result<String, Problem> {
    let named = ["VISUAL", "EDITOR"].into_iter().flat_map(env::var).find(|editor| !editor.trim().is_empty());
    let editor = named.unwrap_or_else(|| "vi".into());
    let run = || {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("plan.md");
        fs::write(&file, text)?;
        let status =
            Command::new("sh").arg("-c").arg(format!("{editor} \"$1\"")).arg("sh").arg(&file).status()?;
        if status.success() { fs::read_to_string(&file) } else { Err(io::Error::other(status.to_string())) }
    };
    match run() {
        Ok(text) if text.trim().is_empty() => {
            Err(Problem::new("it was left empty, so it has not been approved"))
        }
        Ok(text) => Ok(text),
        Err(error) => {
            Err(Problem::new(format!("the editor {editor:?} failed: {error}")).hint("set VISUAL or EDITOR"))
        }
    }
}

/// `None` without a terminal, or if the answer is blank.
pub fn ask_for_task(role: &str) -> Option<String> {
    if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) {
        return None;
    }
    eprint!("What should {} do? ", gatecrew_views::words::one_line(role, 100));
    std::io::stdin().lines().next()?.ok().filter(|task| !task.trim().is_empty())
}
