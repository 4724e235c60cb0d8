//! The full-screen view of runs. It reads the journal and asks for the shared actions, and decides nothing.

mod app;
mod detail;
mod ink;
mod keys;
mod label;
mod list;
mod outline;
mod prompt;
mod run;
mod screen;
#[cfg(test)]
mod tests;

use std::io;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use gatecrew_runtime::actions::Actions;
use gatecrew_runtime::{Error, Result};
use jiff::Timestamp;
use ratatui::crossterm::event::{self, Event};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

pub use self::app::App;
use self::app::Wish;
pub use self::list::RunList;
use self::screen::Screen;
use crate::exit::Exit;

/// How often the journal is asked whether anyone has written to it, with a live run on the screen and without.
const GLANCE: Duration = Duration::from_millis(200);
const DOZE: Duration = Duration::from_secs(1);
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
    let broken = |source| Error::Io { path: "the terminal".into(), source };
    let (sender, messages) = mpsc::channel();
    catch_signals(sender.clone()).map_err(broken)?;
    let mut screen = Screen::enter().map_err(broken)?;
    read_input(sender.clone());
    loop {
        let (version, drawn) = (app.journal().version()?, Instant::now());
        app.refresh(screen.0.size().map_err(broken)?.height)?;
        screen.0.draw(|frame| app.draw(frame, Timestamp::now().as_millisecond())).map_err(broken)?;
        let first = loop {
            let message = messages.recv_timeout(if app.is_live() { GLANCE } else { DOZE }).ok();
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
                    Some(Wish::Leave(exit)) => return Ok(exit),
                    Some(Wish::Act(action)) => {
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
