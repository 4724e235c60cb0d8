//! The human gate, answered through a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;

use crate::world::{TASK, World, assert_has, finish};

const MENU: &str = "[p]ause?";

pub struct Terminal {
    child: Child,
    master: File,
}

impl Terminal {
    pub fn start(world: &World, args: &[&str]) -> Self {
        let (child, master) = crate::pty::start(world.gatecrew(args), |command, end| _ = command.stderr(end));
        Self { child, master }
    }

    /// Types `keys` once `prompt` is shown, and returns what was shown up to then.
    pub fn reply(&mut self, prompt: &str, keys: &str) -> String {
        let (mut shown, mut buffer) = (Vec::new(), [0; 4096]);
        while !String::from_utf8_lossy(&shown).contains(prompt) {
            let length = self.master.read(&mut buffer).unwrap_or(0);
            assert!(length > 0, "{prompt:?} never came:\n{}", String::from_utf8_lossy(&shown));
            shown.extend(&buffer[..length]);
        }
        self.master.write_all(keys.as_bytes()).unwrap();
        String::from_utf8_lossy(&shown).into_owned()
    }

    pub fn code(mut self) -> i32 {
        // Reading ends with an error once the other side has closed.
        let _ = self.master.read_to_end(&mut Vec::new());
        finish(self.child).code
    }
}

#[test]
fn the_person_comments_edits_and_the_run_goes_on() {
    let mut world = World::new();
    world.env.push(("EDITOR".into(), "echo Count the stripes. >>".into()));
    world.role("test", "echo No gaps.");
    let mut terminal = Terminal::start(&world, &["run", TASK, "-w", "feature"]);
    assert_has(&terminal.reply(MENU, "\n"), "Notes from design, call 1.");
    terminal.reply(MENU, "c\n");
    terminal.reply("Your comment", "Mind the zebras.\n");
    assert_has(&terminal.reply(MENU, "e\n"), "Notes from design, call 2.");
    assert_eq!(terminal.code(), 0);
    assert_has(&world.calls("design")[1].prompt, "Mind the zebras.");
    assert_has(&world.calls("implement")[0].prompt, "Count the stripes.");
}

#[test]
fn ctrl_c_the_end_of_input_and_json_leave_it_paused() {
    let world = World::new();
    world.workflow("gated", "steps:\n  - ask: Start?\n");
    for (keys, code) in [("\x03", 130), ("\x04", 3), ("p\n", 3)] {
        let mut terminal = Terminal::start(&world, &["run", "-w", "gated"]);
        terminal.reply(MENU, keys);
        assert_eq!(terminal.code(), code);
        world.run(&["show"], "paused");
    }
    assert_eq!(Terminal::start(&world, &["run", "-w", "gated", "--json"]).code(), 3);
}

#[test]
fn the_person_gives_more_rounds_waives_and_rejects() {
    let world = World::new();
    let steps = "steps:\n- agent: coder\n  gates: [{review: reviewer, rounds: 1}, {ask: Ship?}]\n";
    world.workflow("strict", steps);
    world.role("coder", "good $n; echo Done.");
    world.role("reviewer", "revise Zebras");
    let mut terminal = Terminal::start(&world, &["run", TASK, "-w", "strict"]);
    terminal.reply(MENU, "m\n");
    terminal.reply("How many", "1\n");
    terminal.reply(MENU, "w\n");
    terminal.reply("Which of f1", "f1\n");
    terminal.reply("Why", "\n");
    assert_has(&terminal.reply(MENU, "r\n"), "Ship?");
    terminal.reply("Why", "Too late.\n");
    assert_eq!(terminal.code(), 1);
    assert_eq!(world.calls("coder").len(), 2);
}
