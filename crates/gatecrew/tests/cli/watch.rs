//! `watch`, in a pseudo-terminal and in a pipe.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use crate::live::{HOLD, until};
use crate::world::{TASK, World, assert_has, finish};

pub struct Screen {
    child: Child,
    master: File,
    emulator: vt100::Parser,
}

impl Screen {
    pub fn open(world: &World, args: &[&str]) -> Self {
        let (child, master) =
            crate::pty::start(world.gatecrew(&[&["watch"], args].concat()), |command, end| {
                tcsetwinsize(&end, Winsize { ws_row: 30, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
                command.stdout(end);
            });
        Self { child, master, emulator: vt100::Parser::new(30, 120, 0) }
    }

    /// Types `keys` once the screen shows `text`.
    #[track_caller]
    pub fn at(&mut self, text: &str, keys: &str) {
        let (began, mut buffer) = (std::time::Instant::now(), [0; 4096]);
        while !self.emulator.screen().contents().contains(text) {
            let is_late = began.elapsed().as_secs() > 60;
            assert!(!is_late, "{text:?} never came:\n{}", self.emulator.screen().contents());
            let second = Timespec { tv_sec: 1, tv_nsec: 0 };
            if poll(&mut [PollFd::new(&self.master, PollFlags::IN)], Some(&second)) == Ok(1) {
                let length = self.master.read(&mut buffer).expect("watch is still open");
                self.emulator.process(&buffer[..length]);
            }
        }
        self.master.write_all(keys.as_bytes()).unwrap();
    }

    /// Its exit code, once it has left the terminal as it found it.
    pub fn code(mut self) -> i32 {
        let mut rest = Vec::new();
        // Reading ends with an error once the other side has closed.
        let _ = self.master.read_to_end(&mut rest);
        self.emulator.process(&rest);
        let screen = self.emulator.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert!(tcgetattr(&self.master).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO));
        finish(self.child).code
    }
}

#[test]
fn a_plan_is_sent_back_and_approved_and_the_run_is_followed_to_its_end() {
    let world = World::new();
    world.role("test", "echo No gaps.");
    world.run(&["run", TASK, "-w", "feature"], "paused");
    let mut screen = Screen::open(&world, &[]);
    screen.at("Notes from design, call 1.", "c");
    screen.at("Your comment", "Mind the 縞馬.\r");
    screen.at("Notes from design, call 2.", "");
    screen.at("a approve", "a");
    screen.at("Approve, and go on?", "y");
    screen.at("✓ passed", "\u{1b}");
    screen.at("Runs of this repository", "q");
    assert_eq!(screen.code(), 0);
    assert_has(&world.calls("design")[1].prompt, "Mind the 縞馬.");
}

#[test]
fn a_run_whose_engine_dies_is_resumed_and_cancelled() {
    let world = World::new();
    world.role("coder", HOLD);
    let engine = world.hold(&["run", TASK]);
    let mut screen = Screen::open(&world, &[]);
    screen.at("● coder", "");
    drop(engine);
    screen.at("g go on", "gy");
    screen.at("● running", "");
    screen.at("x cancel  ↑", "xy");
    screen.at("○ cancelled", "");
    kill_process(Pid::from_child(&screen.child), Signal::TERM).unwrap();
    assert_eq!(screen.code(), 130);
}

#[test]
fn it_ends_when_its_terminal_does_and_the_run_goes_on() {
    let world = World::new();
    world.role("coder", &format!("{HOLD}; good; report"));
    let engine = world.hold(&["run", TASK]);
    let mut screen = Screen::open(&world, &[]);
    screen.at("● running", "");
    let Screen { mut child, master, .. } = screen;
    drop(master);
    until("watch to end", || child.try_wait().unwrap().is_some());
    world.let_go();
    assert_eq!(engine.finish().code, 0);
}

#[test]
fn a_pipe_gets_plain_lines_until_the_run_stops_and_the_runs_code() {
    let world = World::new();
    assert_eq!(world.plain(&["watch"]).code, 2);
    world.role("coder", &format!(r#"{HOLD}; report '"status": "question", "summary": "Which \u001b[2J?"'"#));
    let _engine = world.hold(&["run", TASK]);
    let mut unread = world.gatecrew(&["watch"]).spawn().unwrap();
    drop(unread.stdout.take());
    assert_eq!(finish(unread).code, 130);

    let watching = world.start(&["watch"]);
    world.let_go();
    let done = watching.finish();
    assert_eq!(done.code, 3);
    ["starts on scripted", "Which �[2J?", "gatecrew answer"]
        .iter()
        .for_each(|line| assert_has(&done.out, line));
    assert!(!done.out.contains('\u{1b}'));
    world.run(&["watch"], "paused");
}
