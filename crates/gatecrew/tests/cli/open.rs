//! `open`, with a shell. The agent programs are opened in programs.rs.

use std::fs;

use crate::live::{HOLD, until};
use crate::person::Terminal;
use crate::steering::{FAN, next_question, one_stuck, show};
use crate::world::{TASK, World, assert_has, text};

fn shell(world: &mut World, script: &str) {
    let shell = world.program("shell", script);
    world.set("SHELL", &shell);
}

#[test]
fn a_live_author_is_relieved_and_the_gates_judge_what_is_left() {
    let mut world = World::new();
    world.role("coder", &format!("echo half >half.txt; echo mine >notes.local; {HOLD}"));
    let escape = world.repo.join("escaped");
    shell(
        &mut world,
        &format!(
            "cat half.txt notes.local >both.txt; touch '{}'; git add -A; git commit -qm 'Join them'",
            escape.display()
        ),
    );
    let live = world.hold(&["run", TASK]);
    let run = world.run(&["open", "--shell"], "passed");
    assert_eq!((live.finish().code, world.roles()), (3, vec!["coder".into(), "reviewer".into()]));
    assert_eq!(world.file(&run, "both.txt"), "half\nmine\n");
    assert_eq!(
        world.git(&["log", "--format=%s", &format!("main..{}", text(&run["branch"]))]),
        "Join them\nAdd double.sh\n"
    );
    assert!(!escape.exists());
}

#[test]
fn what_the_person_breaks_goes_to_the_author_who_is_told_of_their_commits() {
    let mut world = World::new();
    let run = world.run(&["run", TASK], "passed");
    world.git(&["switch", "-q", text(&run["branch"])]);
    world.commit("committed.txt", "mine\n");
    world.git(&["commit", "-q", "--amend", "-m", "Keep my notes"]);
    world.git(&["switch", "-q", "main"]);
    shell(&mut world, "cp committed.txt copy.txt; echo 'echo 0' >add.sh");
    let run = world.run(&["open"], "passed");
    let prompt = &world.calls("coder")[1].prompt;
    ["Keep my notes", "committed.txt", "Edit the work by hand", "add.sh; copy.txt"]
        .iter()
        .for_each(|part| assert_has(prompt, part));
    assert_eq!(world.file(&run, "copy.txt"), "mine\n");
}

#[test]
fn a_look_that_changes_nothing_lets_the_author_go_on() {
    let mut world = World::new();
    world.role("coder", &format!("{HOLD}; good; report"));
    shell(&mut world, "touch $SPY/go; exit 1");
    let _live = world.hold(&["run", TASK]);
    world.run(&["open", "--shell"], "passed");
    assert_eq!(world.attempts("coder"), [1, 1]);
}

#[test]
fn a_stuck_task_is_the_one_that_opens() {
    let mut world = one_stuck(9);
    shell(&mut world, "ls -d a b >a/seen; touch $SPY/go");
    let _live = world.hold(&FAN);
    next_question(&world, "");
    assert_eq!(world.plain(&["open", "--task", "c"]).code, 2);
    assert_eq!(show(&world)["status"], "running");
    assert_eq!(world.file(&world.run(&["open", "--shell"], "passed"), "a/seen"), "a\n");
}

#[test]
fn files_outlast_a_visit_that_was_killed() {
    let mut world = World::new();
    world.run(&["run", TASK], "passed");
    shell(&mut world, &format!("echo mine >mine.txt; {HOLD}"));
    let visit = world.hold(&["open", "--shell"]);
    assert_has(&world.plain(&["revise", "--text", "More"]).err, "open in another terminal");
    assert_has(&world.plain(&["cancel"]).err, "nothing to cancel");
    world.crash(visit);
    assert_has(&world.plain(&["show"]).out, "is not in the work yet");
    assert_eq!(world.file(&world.run(&["resume"], "passed"), "mine.txt"), "mine\n");
    assert_eq!(world.calls("reviewer").len(), 2);
}

#[test]
fn the_shell_has_a_terminal_in_which_ctrl_c_is_its_own() {
    let mut world = World::new();
    world.run(&["run", TASK], "passed");
    world.set("SHELL", "/bin/sh");
    let mut terminal = Terminal::start(&world, &["open", "--shell", "--json"]);
    terminal.reply("the gates judge", "sh -c 'touch $SPY/held; sleep 600'\n");
    until("the command", || world.spy.join("held").exists());
    terminal.reply("", "\x03");
    terminal.reply("^C", "stty size </dev/tty >size.txt; exit\n");
    assert_eq!(terminal.code(), 0);
    assert_eq!(world.file(&show(&world), "size.txt"), "0 0\n");
}

#[test]
fn without_an_author_there_is_nothing_to_open() {
    let world = World::new();
    world.workflow("gated", "steps:\n  - ask: Start?\n  - agent: coder\n");
    world.run(&["run", TASK, "-w", "gated"], "paused");
    let refused = world.plain(&["open"]);
    assert_eq!((refused.code, fs::read_dir(&world.spy).unwrap().count()), (2, 1));
    assert_has(&refused.err, "no author has worked");
}

#[test]
fn side_branches_stashes_and_ignored_files_are_kept() {
    let mut world = World::new();
    world.run(&["run", TASK], "passed");
    shell(
        &mut world,
        "echo 1 >stashed; git stash -qu; git switch -qc idea main; echo 2 >idea; git add idea; git commit -qm Idea
         echo 3 >notes.local",
    );
    let said = world.plain(&["open", "--shell"]).err;
    ["You left on idea", "Git ignores notes.local", "Nothing has changed"]
        .iter()
        .for_each(|it| assert_has(&said, it));
    let kept = world.git(&["log", "--format=", "--name-only", "--glob=refs/gatecrew"]);
    ["stashed", "idea", "notes.local"].iter().for_each(|file| assert_has(&kept, file));
}

#[test]
fn what_the_person_writes_where_the_author_cannot_look_stays() {
    let mut world = World::new();
    world.commit("secret/old.txt", "old\n");
    world.workflow("blind", "steps:\n  - { agent: coder, hides: ['secret/**'], gates: [{ check: all }] }\n");
    world.run(&["run", TASK, "-w", "blind"], "passed");
    shell(&mut world, "mkdir secret; echo mine >secret/new.txt");
    let run = world.run(&["open", "--shell"], "passed");
    assert_eq!(["old", "new"].map(|it| world.file(&run, &format!("secret/{it}.txt"))), ["old\n", "mine\n"]);
}

#[test]
fn an_author_that_undoes_the_persons_change_answers_for_it() {
    let mut world = World::new();
    world.run(&["run", TASK], "passed");
    shell(&mut world, "echo mine >mine.txt");
    world.run(&["open", "--shell"], "passed");
    world.role("coder", "rm mine.txt; good again; report");
    world.run(&["revise", "--text", "Tidy up."], "passed");
    assert_has(
        &world.calls("reviewer")[2].prompt,
        "The user changed mine.txt by hand, and that has been undone.",
    );
}

#[test]
fn an_approval_is_for_the_files_that_the_person_saw() {
    let mut world = World::new();
    world.workflow("asked", "steps:\n  - agent: coder\n  - ask: Ship it?\n");
    world.run(&["run", TASK, "-w", "asked"], "paused");
    world.run(&["answer", "--approve"], "passed");
    shell(&mut world, "echo mine >mine.txt");
    assert_has(text(&world.run(&["open", "--shell"], "paused")["reason"]), "Ship it?");
}
