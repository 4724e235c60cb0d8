//! Agents start from what the user has installed and built, checks never do, and nothing is done twice.

use std::fs;

use crate::place::{find_cargo, under_each_mechanism};
use crate::world::{TASK, TEST, World, assert_has, finish};

/// An `npm` that notes whether it found the package, and installs it if not.
const NPM: &str = r#"#!/bin/sh
echo "$1 $(cat node_modules/dep/index.js 2>/dev/null || echo nothing)" >>"$SPY/installs"
[ -e node_modules/refuse ] && exit 1
[ -e node_modules/dep/index.js ] || { mkdir -p node_modules/dep && echo fetched >node_modules/dep/index.js; }
"#;

#[track_caller]
pub fn shell(world: &World, script: &str) {
    let done = finish(world.command("sh", &["-ec", script]).spawn().unwrap());
    assert_eq!(done.code, 0, "{}", done.err);
}

pub fn spied(world: &World, name: &str) -> Vec<String> {
    fs::read_to_string(world.spy.join(name)).unwrap().lines().map(Into::into).collect()
}

fn with_installed_packages(mut world: World) -> World {
    world.place("tools/npm", NPM);
    world.set("PATH", &format!("{}/tools:{}", world.root.display(), std::env::var("PATH").unwrap()));
    world.write("package.json", "{}");
    world.write(".gitignore", "node_modules\n");
    world.write("node_modules/dep/index.js", "users\n");
    world.write("node_modules/.cache/bundle.js", "a baked secret\n");
    world.write("node_modules/.bin/where", &format!("echo {}/node_modules\n", world.repo.display()));
    shell(&world, "chmod +x ../tools/npm");
    let check = r#"dep = 'cat node_modules/dep/index.js >>"$SPY/checked"'"#;
    world.configure(&format!("[workspace]\nsetup = 'npm ci'\n[checks]\n{TEST}\n{check}"));
    world
}

#[test]
fn agents_start_from_the_users_packages_and_what_they_change_reaches_nobody() {
    for world in under_each_mechanism().map(with_installed_packages) {
        let look = r#"cat node_modules/dep/index.js node_modules/.cache/* >>"$spy/seen" 2>/dev/null
            [ "$(sh node_modules/.bin/where)" = "$PWD/node_modules" ] || exit; echo patched >node_modules/dep/index.js"#;
        world.role("reviewer", &format!("{look}; if [ $n = 1 ]; then revise More; else approve; fi"));
        world.role("coder", &format!("{look}; good $n; echo Done."));
        let run = world.run(&["run", TASK], "passed");
        assert_eq!(spied(&world, "seen"), ["users", "users", "patched", "users"]);
        assert!(spied(&world, "checked").iter().all(|line| line == "fetched"));
        assert!(
            spied(&world, "installs")
                .iter()
                .all(|line| ["ci nothing", "install users", "install fetched"].contains(&&**line))
        );
        assert_eq!(fs::read_to_string(world.repo.join("node_modules/dep/index.js")).unwrap(), "users\n");
        assert!(!world.files(&run).iter().any(|file| file.contains("node_modules")));
    }
}

#[test]
fn an_author_can_remove_the_packages_and_keeps_them_if_the_user_does() {
    for world in under_each_mechanism().map(with_installed_packages) {
        let remove = format!("rm -r {}/node_modules", world.repo.display());
        world.role("coder", "cat node_modules/dep/index.js >>\"$spy/seen\"; [ $n = 1 ] || rm -r node_modules || exit; good; echo Done.");
        world.run(&["run", TASK], "passed");
        shell(&world, &remove);
        world.run(&["run", TASK], "passed");
        world.run(&["run", TASK], "passed");
        assert_eq!(spied(&world, "seen"), ["users", "users", "fetched"]);
    }
}

#[test]
fn a_setup_that_fails_on_the_users_packages_starts_from_nothing() {
    for world in under_each_mechanism().map(with_installed_packages) {
        world.write("node_modules/refuse", "");
        world.role("coder", "cat node_modules/dep/index.js >\"$spy/seen\"; good; echo Done.");
        world.run(&["run", TASK], "passed");
        assert_eq!(spied(&world, "seen"), ["fetched"]);
    }
}

#[test]
fn a_blind_role_gets_nothing_from_the_checkout() {
    let world = with_installed_packages(World::new());
    world.workflow("blind", "steps: [{agent: coder, hides: [add.sh]}]");
    world.role("coder", "cat node_modules/dep/index.js >\"$spy/seen\"; echo : >new.sh; echo Done.");
    world.run(&["run", TASK, "-w", "blind"], "passed");
    assert_eq!(spied(&world, "seen"), ["fetched"]);
}

#[test]
fn no_agent_waits_for_other_peoples_crates_to_be_built() {
    for mut world in under_each_mechanism() {
        find_cargo(&mut world);
        world.place("dep/Cargo.toml", "[package]\nname = 'dep'\nversion = '1.0.0'");
        world.place("dep/src/lib.rs", "pub fn old() {}");
        let dep = format!("dep.git = 'file://{}/dep'", world.root.display());
        world.write(
            "Cargo.toml",
            &format!("[package]\nname = 'app'\nedition = '2021'\n[dependencies]\n{dep}"),
        );
        world.write("src/lib.rs", "pub use dep::old;\n");
        world.write(".gitignore", "target");
        shell(
            &world,
            "(cd ../dep; git init -q; git add -A; git -c user.name=T -c user.email=t@example.com commit -qm Dep); cargo test",
        );
        world.configure("[checks]\ntest = 'cargo test'");
        // It thinks until the build beside it has begun.
        let test = r#"until ls target/debug/.fingerprint/app-* >/dev/null 2>&1; do sleep 0.1; done; cargo test 2>>"$spy/built" >&2 || exit"#;
        world.role("coder", &format!("echo '// More.' >>src/lib.rs; {test}; echo Done."));
        world.role("reviewer", &format!("{test}; echo junk >target/debug/mine; approve"));
        world.run(&["run", TASK], "passed");
        let built = spied(&world, "built").join("\n");
        assert_has(&built, "Running");
        assert!(!built.contains("Compiling dep"), "{built}");
        shell(&world, "! find ../state -name mine | grep . && cargo test 2>&1 | (! grep Compiling)");
    }
}

#[test]
fn a_green_base_is_checked_once_for_each_environment() {
    let mut world = World::new();
    world.configure(&format!("[checks]\n{TEST}\nbase = '[ -e double.sh ] || echo once >>\"$SPY/bases\"'"));
    let counts = [None, None, Some("1"), Some("1")].map(|flag| {
        flag.inspect(|flag| world.set("SOME_FLAG", flag));
        world.run(&["run", TASK], "passed");
        spied(&world, "bases").len()
    });
    assert_eq!(counts, [1, 1, 2, 2]);
    world.run(&["heal"], "passed");
    assert_eq!(spied(&world, "bases").len(), 3, "a verdict is never an earlier run's");
}
