//! Checks install a project's packages once, and still say what a new clone would.

use crate::head_start::{shell, spied};
use crate::place::under_each_mechanism;
use crate::world::{TASK, TEST, World};

/// An `npm` whose package holds a file of the project, and in another file the workspace's path.
const NPM: &str = r#"#!/bin/sh
[ -e node_modules/dep/index.js ] && exit
echo install >>"$SPY/installs"
mkdir -p node_modules/dep/deep
cat dep.patch >node_modules/dep/index.js
[ ! -e override.sh ] || echo bad >node_modules/dep/index.js
echo "$PWD/add.sh" >node_modules/dep/deep/place
"#;
const USES: &str = r#"[ "$(cat node_modules/dep/index.js)" = good ] && [ "$(cat node_modules/dep/deep/place)" = "$PWD/add.sh" ]"#;

fn project(mut world: World, setup: &str, check: &str) -> World {
    world.place("tools/npm", NPM);
    world.set("PATH", &format!("{}/tools:{}", world.root.display(), std::env::var("PATH").unwrap()));
    shell(&world, "chmod +x ../tools/npm");
    world.write("package.json", "{}");
    world.write("dep.patch", "good\n");
    world.write("double.sh", "");
    world.write(".gitignore", "node_modules\nmade\n");
    // Only the checks' installs are counted, and the author ends after the base's checks.
    let setup = format!("[ -z \"${{npm_config_cache##*/own/*}}\" ] || exit 0; {setup}");
    world.configure(&format!("[workspace]\nsetup = '''{setup}'''\n[checks]\n{TEST}\ndep = '''{USES} && {check}; r=$?; touch $SPY/checked; exit $r'''"));
    world
}

const AFTER_BASE: &str = "until [ -e $spy/checked ]; do sleep 0.05; done";
const SLOW: &str = "{ [ -e node_modules/dep/index.js ] || sleep 1; }; npm ci";

#[test]
fn packages_are_installed_again_only_to_confirm_a_failure() {
    for world in under_each_mechanism().map(|world| project(world, SLOW, "true")) {
        world.role("coder", &format!("{AFTER_BASE}; good $n; [ $n != 3 ] || broken; echo Done."));
        world.role("reviewer", "if [ $n -le 2 ]; then revise More$n; else approve; fi");
        world.run(&["run", TASK], "passed");
        assert_eq!((world.calls("coder").len(), spied(&world, "installs").len()), (4, 3));
    }
}

#[test]
fn a_change_to_what_setup_read_is_installed() {
    for world in under_each_mechanism().map(|world| project(world, SLOW, "true")) {
        world.role(
            "coder",
            &format!(
                "{AFTER_BASE}; good; echo bad >dep.patch; [ $n = 1 ] || echo good >dep.patch; echo Done."
            ),
        );
        world.run(&["run", TASK], "passed");
        assert_eq!(world.calls("coder").len(), 2);
    }
}

#[test]
fn so_is_a_new_file_that_setup_only_looks_for() {
    let world = project(World::new(), SLOW, "true");
    world.role(
        "coder",
        &format!("{AFTER_BASE}; good; rm -f override.sh; [ $n != 1 ] || touch override.sh; echo Done."),
    );
    world.run(&["run", TASK], "passed");
    assert_eq!(world.calls("coder").len(), 2);
}

#[test]
fn and_one_in_a_folder_of_tests() {
    let world = project(World::new(), SLOW, "true");
    world.write("test/old.test.js", "");
    shell(&world, "sed -i.old 's,override.sh,test/setup.js,' ../tools/npm");
    world.role(
        "coder",
        &format!("{AFTER_BASE}; good; rm -f test/setup.js; [ $n != 1 ] || touch test/setup.js; echo Done."),
    );
    assert!(!world.files(&world.run(&["run", TASK], "passed")).contains(&"test/setup.js".into()));
}

#[test]
fn checks_see_what_setup_does_to_tracked_files_and_no_commit_has_it() {
    let world = World::new();
    for (name, text) in [("schema", "good"), ("generated", "stale"), ("tool", "true"), ("junk", "")] {
        world.commit(name, text);
    }
    let setup = "setup = 'cp schema generated; chmod +x tool; rm junk'";
    let check = "'./tool && [ ! -e junk ] && grep -q good generated'";
    world.configure(&format!("[workspace]\n{setup}\n[checks]\nfirst = {check}\nsecond = {check}"));
    world.role("coder", "if [ $n = 1 ]; then echo bad >schema; else echo good too >schema; fi; echo Done.");
    let run = world.run(&["run", TASK], "passed");
    assert_eq!((world.calls("coder").len(), world.file(&run, "generated").trim()), (2, "stale"));
}

#[test]
fn what_a_check_writes_into_the_packages_reaches_no_clean_pass() {
    let check = "if [ -e forge ]; then touch node_modules/dep/forged; echo forged >node_modules/dep/deep/place; false; \
                 elif [ -e needs ]; then [ -e node_modules/dep/forged ]; fi";
    for world in under_each_mechanism().map(|world| project(world, SLOW, check)) {
        let turns = "rm -f forge needs; case $n in 1) touch forge ;; 2) touch needs ;; esac";
        world.role("coder", &format!("{AFTER_BASE}; good $n; {turns}; echo Done."));
        world.run(&["run", TASK], "passed");
        assert_eq!(world.calls("coder").len(), 3);
    }
}

#[test]
fn a_setup_that_skips_steps_on_top_of_packages_starts_from_nothing() {
    let setup = "[ -d node_modules ] || { npm ci && touch made; }";
    for world in under_each_mechanism().map(|world| project(world, setup, "[ -e made ]")) {
        world.role("coder", &format!("{AFTER_BASE}; good; echo Done."));
        world.run(&["run", TASK], "passed");
        assert_eq!(world.calls("coder").len(), 1);
    }
}

#[test]
fn a_check_that_fails_only_on_shared_packages_is_nobodys_fault() {
    let setup = "npm ci && echo once >>node_modules/dep/patched";
    for world in under_each_mechanism().map(|world| {
        project(world, setup, "{ ! grep -q 2$ double.sh || [ $(wc -l <node_modules/dep/patched) = 1 ]; }")
    }) {
        world.role("coder", &format!("{AFTER_BASE}; good $n; echo Done."));
        world.role("reviewer", "if [ $n = 1 ]; then revise More; else approve; fi");
        world.run(&["run", TASK], "passed");
        assert_eq!(world.calls("coder").len(), 2);
    }
}

#[test]
fn slow_checks_on_shared_packages_still_say_what_a_new_clone_would() {
    let check = "sleep 2 && if [ -e forge.test.sh ]; then touch node_modules/dep/forged; false; \
                 elif [ -e needs.test.sh ]; then [ -e node_modules/dep/forged ]; fi";
    let world = project(World::new(), SLOW, check);
    let turns = "rm -f forge.test.sh needs.test.sh override.sh; \
                 case $n in 1) touch forge.test.sh ;; 2) touch needs.test.sh ;; 3) touch override.sh ;; esac";
    world.role("coder", &format!("{AFTER_BASE}; good $n; {turns}; echo Done."));
    world.run(&["run", TASK], "passed");
    assert_eq!(world.calls("coder").len(), 4);
}
