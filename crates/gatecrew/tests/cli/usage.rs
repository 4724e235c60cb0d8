//! Bad input exits 2 before any call, with the cause and a hint.

use crate::world::{TASK, World, assert_has, finish};

#[track_caller]
fn refused(world: &World, args: &[&str], parts: &[&str]) {
    let done = world.plain(args);
    assert_eq!((done.code, done.out.as_str()), (2, ""), "{}", done.err);
    parts.iter().for_each(|part| assert_has(&done.err, part));
    assert!(world.calls("").is_empty());
    assert_eq!(world.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main\n");
}

#[test]
fn bad_flags_and_names() {
    let world = World::new();
    refused(&world, &["run"], &["task"]);
    refused(&world, &["run", TASK, "-w", "biuld"], &["\"build\""]);
    refused(&world, &["run", TASK, "--backend", "scriptd"], &["\"scripted\""]);
    refused(&world, &["run", TASK, "--skip-check", "tset"], &["\"test\""]);
    refused(&world, &["run", TASK, "--base", "nowhere"], &["nowhere"]);
    refused(&world, &["run", "-f", "missing.md"], &["missing.md"]);
    refused(&world, &["show"], &["no runs yet"]);
}

#[test]
fn a_cluster_needs_both_addresses_and_a_build_that_has_it() {
    let world = World::new();
    world.configure("[cluster]\ntemporal = '127.0.0.1:7233'");
    refused(&world, &["run", TASK], &["both `temporal` and `git`"]);
    if cfg!(not(feature = "cluster")) {
        world.configure("[cluster]\ntemporal = '127.0.0.1:7233'\ngit = '../exchange.git'");
        refused(&world, &["run", TASK], &["--features cluster"]);
        refused(&world, &["worker"], &["--features cluster"]);
    }
}

#[test]
fn a_bad_workflow_or_config_names_its_line() {
    let world = World::new();
    world.workflow("typo", "steps:\n  - agent: coder\n  - review: reviewr\n");
    refused(&world, &["run", TASK, "-w", "typo"], &["typo.yaml:3", "\"reviewer\""]);
    world.configure("[limits]\nparalel = 2");
    refused(&world, &["run", TASK], &["config.toml:7", "parallel"]);
}

#[test]
fn a_missing_program_is_named() {
    let world = World::new();
    world.commit(".gatecrew/config.toml", "backend = 'x'\n[backends.x]\ncommand = ['no-such-program']\n");
    refused(&world, &["run", TASK], &["no-such-program", "hint"]);
}

#[test]
fn outside_a_repository() {
    let world = World::new();
    let done = finish(world.gatecrew(&["run", TASK]).current_dir(&world.spy).spawn().unwrap());
    assert_eq!(done.code, 2);
    assert_has(&done.err, "git");
}

#[test]
fn a_task_file_reads_the_same_however_it_was_saved() {
    let world = World::new();
    std::fs::write(world.root.join("task.md"), b"\xff\xfeA\0d\0d\0").unwrap();
    refused(&world, &["run", "-f", "../task.md"], &["UTF-8"]);
    std::fs::write(world.root.join("task.md"), "\u{feff}\r\n# Add double.sh\r\nSoon.\r\n").unwrap();
    assert_eq!(world.run(&["run", "-f", "../task.md"], "passed")["branch"], "gatecrew/add-double-sh");
    assert_has(&world.calls("coder")[0].prompt, "# Add double.sh\nSoon.\n");
}
