//! The full-screen view of runs. It reads the journal and asks for the shared actions, and decides nothing.

mod app;
mod detail;
mod keys;
mod list;
mod prompt;
mod run;
mod screen;
mod style;
#[cfg(test)]
mod tests;

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use gatecrew_error::{At, Error, Result};
use gatecrew_views::actions::Actions;
use jiff::Timestamp;
use ratatui::crossterm::event::{self, Event};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use self::app::Intent;
use self::prompt::Seat;
use self::screen::Screen;
use crate::exit::Exit;

pub use self::app::App;
pub use self::list::RunList;

/// How often the journal is asked whether anyone has written to it, with a live run on the screen and without.
const POLL: Duration = Duration::from_millis(200);
const IDLE_POLL: Duration = Duration::from_secs(1);
/// How often a live run's clocks move on.
const TICK: Duration = Duration::from_secs(1);

enum Message {
    Input(Event),
    Acted(Result<()>),
    /// A signal, or the end of the terminal.
    Stop,
}

/// Shows `app` until the person leaves. Runs go on regardless.
pub fn show(mut app: App, actions: &Actions) -> Result<Exit> {
    let broken = |error| Error::machine(format!("the terminal can't be used: {error}"));
    let (sender, messages) = mpsc::channel();
    catch_signals(sender.clone()).map_err(broken)?;
    let mut screen = Screen::enter().map_err(broken)?;
    read_input(sender.clone());
    loop {
        let (version, drawn) = (app.journal().version()?, Instant::now());
        app.refresh(screen.0.size().map_err(broken)?.height)?;
        screen.0.draw(|frame| app.draw(frame, Timestamp::now().as_millisecond())).map_err(broken)?;
        let first = loop {
            let message = messages.recv_timeout(if app.is_live() { POLL } else { IDLE_POLL }).ok();
            let is_due = app.is_live() && drawn.elapsed() >= TICK;
            if message.is_some() || is_due || app.journal().version()? != version {
                break message;
            }
        };
        for message in first.into_iter().chain(messages.try_iter()) {
            match message {
                Message::Stop => return Ok(Exit::Interrupted),
                Message::Acted(outcome) => app.acted(outcome),
                Message::Input(event) => match app.take(event) {
                    Some(Intent::Leave(exit)) => return Ok(exit),
                    Some(Intent::TakeOver(seat)) => {
                        drop(screen);
                        return take_over(seat);
                    }
                    Some(Intent::Act(action)) => {
                        let (actions, sender) = (actions.clone(), sender.clone());
                        thread::spawn(move || {
                            drop(sender.send(Message::Acted(actions.perform(&action).map(drop))))
                        });
                    }
                    None => {}
                },
            }
        }
    }
}

/// Becomes `gatecrew open`, which also ends the thread that reads the keyboard.
fn take_over(Seat { run, task }: Seat) -> Result<Exit> {
    let program = std::env::current_exe().at(Path::new("gatecrew"))?;
    let task = task.map(|task| format!("--task={task}"));
    Err(Command::new(&program).arg("open").arg(run).args(task).exec()).at(&program)
}

fn catch_signals(sender: Sender<Message>) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
    thread::spawn(move || signals.forever().for_each(|_| drop(sender.send(Message::Stop))));
    Ok(())
}

fn read_input(sender: Sender<Message>) {
    thread::spawn(move || {
        while event::read().is_ok_and(|event| sender.send(Message::Input(event)).is_ok()) {}
        drop(sender.send(Message::Stop));
    });
}
