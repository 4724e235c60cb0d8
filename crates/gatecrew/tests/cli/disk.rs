//! The disk looks after itself, without `gc`.

use crate::world::{TASK, TEST, World, finish};

/// Each workspace holds a megabyte.
fn heavy(limits: &str) -> World {
    let world = World::new();
    world.write(".gitignore", "node_modules\n");
    let setup = "mkdir node_modules && head -c 1000000 /dev/urandom >node_modules/big";
    let teardown = r#"echo $GATECREW_SLOT >>"$SPY/torn""#;
    world.configure(&format!(
        "[workspace]\nsetup = '{setup}'\nteardown = '{teardown}'\n[checks]\n{TEST}\n[limits]\n{limits}"
    ));
    world
}

fn megabytes(world: &World) -> usize {
    let state = world.env.iter().rfind(|(name, _)| name == "GATECREW_HOME").unwrap();
    finish(world.command("find", &[&state.1, "-name", "big"]).spawn().unwrap()).out.lines().count()
}

#[test]
fn a_run_leaves_one_workspace_with_packages_for_each_kind_of_use() {
    let world = heavy("");
    world.workflow("panel", "steps: [{agent: coder, gates: [{review: [reviewer, critic, spec-reviewer]}]}]");
    world.run(&["run", TASK, "-w", "panel"], "passed");
    assert_eq!(megabytes(&world), 3);
}

#[test]
fn beyond_the_budget_the_oldest_workspaces_go_and_no_work() {
    let [oldest, mut older, mut latest] = ["", "", "disk_gb = 0.008"].map(heavy);
    let state = oldest.root.join("state").display().to_string();
    [&mut older, &mut latest].into_iter().for_each(|world| world.set("GATECREW_HOME", &state));
    let run = oldest.run(&["run", TASK], "passed");
    older.run(&["run", TASK], "passed");
    assert_eq!(megabytes(&oldest), 6);
    latest.run(&["run", TASK], "passed");
    assert_eq!(megabytes(&oldest), 6);
    assert!(oldest.file(&run, "double.sh").contains("* 2"));

    // What their setup made elsewhere is still torn down.
    let torn = || std::fs::read_to_string(oldest.spy.join("torn")).unwrap_or_default().lines().count();
    let before = torn();
    assert_eq!(oldest.plain(&["gc"]).code, 0);
    assert_eq!((torn() - before, megabytes(&oldest)), (3, 6));
}
