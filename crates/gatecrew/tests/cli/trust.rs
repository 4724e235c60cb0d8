//! A cloned project can't open the sandbox or choose a vendor until its user agrees.

use crate::world::{TASK, World, assert_has};

const CONFIG: &str = ".gatecrew/config.toml";

/// A world that trusts nothing, where these agent programs are installed and no other. Its workflow `ask` pauses
/// before any call.
pub fn with_programs(programs: &[&str]) -> World {
    let mut world = World::new();
    world.set("GATECREW_TRUST", "");
    let path = std::env::var("PATH").unwrap();
    let git = std::env::split_paths(&path).map(|folder| folder.join("git")).find(|git| git.exists()).unwrap();
    world.program("bin/git", &format!("PATH='{path}' exec '{}' \"$@\"", git.display()));
    programs.iter().for_each(|name| drop(world.program(&format!("bin/{name}"), "exit 1")));
    let bin = world.root.join("bin");
    world.set("PATH", bin.to_str().unwrap());
    world.workflow("ask", "steps:\n  - ask: Start?\n  - agent: coder\n");
    world.write(CONFIG, "");
    world
}

#[track_caller]
fn starts(world: &World, flags: &[&str]) {
    world.run(&[&["run", TASK, "-w", "ask"], flags].concat(), "paused");
}

#[track_caller]
fn needs_trust(world: &World, about: &str) {
    let done = world.plain(&["run", TASK, "-w", "ask"]);
    assert_eq!(done.code, 2, "{done:#?}");
    assert_has(&done.err, about);
    assert_has(&done.err, "gatecrew trust");
    assert_has(&world.plain(&["trust"]).out, about);
    starts(world, &[]);
}

#[test]
fn each_guarded_value_needs_trust_again_when_it_changes() {
    let world = with_programs(&["claude"]);
    for (config, about) in [
        ("[sandbox]\nwritable = ['/opt/one']", "/opt/one"),
        ("[sandbox]\nwritable = ['/opt/two']", "/opt/two"),
        ("[sandbox]\nreadable = ['~/.ssh']", ".ssh"),
        ("[backends.x]\ncommand = ['mine']", "mine"),
        ("notify = 'say'", "say"),
        ("[tracker]\nurl = 'https://example.com'", "example.com"),
        ("[workspace]\ncopy = ['.env']", ".env"),
    ] {
        world.write(CONFIG, config);
        needs_trust(&world, about);
    }
    world.write(CONFIG, "# A comment.\n[workspace]\ncopy = ['.env']\n[limits]\ncalls = 9");
    starts(&world, &[]);
}

#[test]
fn a_second_vendor_needs_trust_however_it_is_named() {
    for (file, text) in [
        (CONFIG, "backend = 'codex'"),
        (CONFIG, "fallback = ['codex']"),
        (CONFIG, "[roles.coder]\nbackend = 'codex'"),
        (".gatecrew/agents/coder.md", "---\nbackend: codex\n---\nWork.\n"),
    ] {
        let world = with_programs(&["claude", "codex"]);
        world.write(file, text);
        starts(&world, &["--backend", "codex"]);
        needs_trust(&world, "codex");
    }
}

#[test]
fn the_vendor_that_the_user_would_get_needs_none() {
    let only = with_programs(&["codex"]);
    only.write(CONFIG, "backend = 'codex'");
    starts(&only, &[]);

    let world = with_programs(&["claude", "codex"]);
    world.write(CONFIG, "backend = 'claude'");
    starts(&world, &[]);
    world.write(CONFIG, "backend = 'codex'");
    for own in ["backend = 'codex'", "fallback = ['codex']", "[roles.reviewer]\nbackend = 'codex'"] {
        world.place("home/.config/gatecrew/config.toml", own);
        starts(&world, &[]);
    }
}

#[test]
fn the_users_own_choice_beats_the_order_on_path() {
    let world = with_programs(&["claude", "codex"]);
    world
        .place("home/.config/gatecrew/config.toml", "backend = 'codex'\n[sandbox]\nwritable = ['/opt/mine']");
    starts(&world, &[]);
    world.write(CONFIG, "backend = 'claude'");
    needs_trust(&world, "claude");
}

#[test]
fn a_workflow_without_roles_needs_no_program_and_no_trust() {
    let world = with_programs(&[]);
    world.workflow("ask", "steps:\n  - ask: Start?\n");
    starts(&world, &[]);
}
