//! What is green in the checkout is green in a workspace, with mounts and without.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use crate::world::{TASK, World, assert_has, report};

/// A world for each mechanism that works here.
pub fn under_each_mechanism() -> impl Iterator<Item = World> {
    use gatecrew_process::{Capture, Confinement, Job, Mechanism, run};
    let works = |mechanism: &Mechanism| {
        let job = Job { confinement: Some(Confinement::new(*mechanism)), ..Job::new("true", "/") };
        run(job, &mut Capture::new(0, 0)).is_ok()
    };
    [Mechanism::Namespaces, Mechanism::Landlock, Mechanism::Seatbelt].into_iter().filter(works).map(
        |mechanism| {
            let mut world = World::new();
            world.set("GATECREW_SANDBOX", &mechanism.to_string());
            world
        },
    )
}

/// Rustup finds no toolchain from a scratch home.
pub fn find_cargo(world: &mut World) {
    let sysroot = Command::new("rustc").arg("--print=sysroot").output().unwrap().stdout;
    let sysroot = String::from_utf8(sysroot).unwrap();
    world.set("PATH", &format!("{}/bin:{}", sysroot.trim(), std::env::var("PATH").unwrap()));
}

/// Has `script` pass as a check, and for the author.
#[track_caller]
fn assert_green(world: &World, script: &str) {
    world.place("spy/try", script);
    world.configure("[workspace]\nsetup = ''\n[checks]\ntry = 'sh -e $SPY/try'");
    world.role("coder", "sh -e $SPY/try >&2 || exit; good; echo Done.");
    assert_eq!(world.run(&["run", TASK], "passed")["calls"], 2);
}

fn variables(listed: &str) -> BTreeMap<&str, &str> {
    let own =
        ["PWD", "TMPDIR", "PORT", "GATECREW_SLOT", "COMPOSE_PROJECT_NAME", "GATECREW_ROLE", "GATECREW_BRIEF"];
    let pairs = listed.lines().filter_map(|line| line.split_once('='));
    pairs
        .filter(|(name, value)| {
            !own.contains(name)
                && !value.contains("/state/")
                && !value.ends_with("/evidence")
                && !matches!(*name, "_" | "SHLVL")
        })
        .collect()
}

#[test]
fn agents_and_checks_get_the_environment_that_the_run_started_in() {
    let mut world = World::new();
    world.configure("[checks]\nsee = 'env > $SPY/env'");
    world.workflow("late", "steps:\n  - ask: Start?\n  - agent: coder\n    gates:\n      - check: all\n");
    for (name, value) in [("MODE", "first"), ("OPENAI_API_KEY", "hush-first"), ("OTHER_TOKEN", "hush-other")]
    {
        world.set(name, value);
    }
    world.run(&["run", TASK, "-w", "late"], "paused");
    world.env.retain(|(name, _)| name != "OTHER_TOKEN");
    for (name, value) in
        [("MODE", "second"), ("OPENAI_API_KEY", "hush-second"), ("NO_COLOR", "1"), ("CI", "true")]
    {
        world.set(name, value);
    }
    let run = world.run(&["answer", "--approve"], "passed");

    let (agents, checks) = (world.spied("call-1/env"), world.spied("env"));
    let mut given = variables(&agents);
    assert_eq!(given.remove("OPENAI_API_KEY"), Some("hush-second"));
    assert_eq!(given, variables(&checks));
    assert_eq!((given["MODE"], given.get("NO_COLOR"), given.get("CI")), ("first", None, None));
    assert_has(&report(&run), "not set now: OTHER");
    let stored = Command::new("grep").args(["-rqa", "hush-"]).arg(world.root.join("state")).status();
    assert_eq!(stored.unwrap().code(), Some(1));
}

#[test]
fn a_neighbour_tmp_and_the_cache_folder_can_be_used() {
    for world in under_each_mechanism() {
        world.place("shared/lib", "beside");
        let cached = world.place("home/.cache/calc/last", "users");
        let name = format!("/tmp/{}", world.root.file_name().unwrap().display());
        assert_green(
            &world,
            &format!(
                "grep beside ../shared/lib; grep users ~/.cache/calc/last; echo job > ~/.cache/calc/last
                mkdir {name}-$GATECREW_SLOT; mktemp {name}-$GATECREW_SLOT/XXXXXX"
            ),
        );
        assert_eq!(fs::read_to_string(cached).unwrap(), "users");
        assert!(cfg!(target_os = "macos") || fs::metadata(format!("{name}-1")).is_err());
    }
}

#[test]
fn a_home_folder_in_tmp_gets_its_layers_whether_or_not_it_holds_a_secret() {
    for has_key in [false, true] {
        for mut world in under_each_mechanism() {
            let home = tempfile::tempdir_in("/tmp").unwrap();
            let names = [".cache/last", ".ssh/key"].map(|name| home.path().join(name));
            for file in &names[..=usize::from(has_key)] {
                fs::create_dir(file.parent().unwrap()).unwrap();
                fs::write(file, "users").unwrap();
            }
            world.set("HOME", home.path().to_str().unwrap());
            assert_green(&world, "grep users ~/.cache/last; echo job > ~/.cache/last; ! cat ~/.ssh/key");
            assert_eq!(fs::read_to_string(&names[0]).unwrap(), "users");
        }
    }
}

#[test]
fn a_remote_in_a_folder_that_the_config_opens_stays_read_only() {
    for world in under_each_mechanism() {
        let remote = std::path::Path::new(&world.place("remotes/notes", "")).with_file_name("remote.git");
        world.git(&["init", "-q", "--bare", remote.to_str().unwrap()]);
        world.git(&["remote", "add", "near", remote.to_str().unwrap()]);
        let folder = remote.parent().unwrap().display();
        world.configure(&format!(
            "[checks]\ntry = 'cd {folder} && echo >>notes && cat remote.git/HEAD && ! touch remote.git/new'"
        ));
        let config = std::fs::read_to_string(world.repo.join(".gatecrew/config.toml")).unwrap();
        world.commit(
            ".gatecrew/config.toml",
            &config.replace("writable = [", &format!("writable = ['{folder}', ")),
        );
        world.run(&["run", TASK], "passed");
        assert!(!remote.join("new").exists());
    }
}

#[test]
fn no_author_is_called_while_gatecrew_is_in_the_way_of_the_setup() {
    let world = World::new();
    world.commit(".gitignore", "keys.txt\n");
    world.write("keys.txt", "");
    world.configure("[workspace]\nsetup = 'cat keys.txt'\n[checks]\ntry = 'true'");
    for command in [&["run", TASK][..], &["resume"]] {
        let run = world.run(command, "paused");
        assert_has(run["reason"].as_str().unwrap(), r#"copy = ["keys.txt"]"#);
        assert!(!world.spy.join("call-1").exists());
    }
    world.configure("[workspace]\nsetup = 'cat keys.txt'\ncopy = ['keys.txt']\n[checks]\ntry = 'true'");
    world.run(&["resume"], "passed");
    assert_eq!(world.roles(), ["coder", "reviewer"]);
}

#[test]
fn cargo_finds_a_path_dependency_and_leaves_the_users_target_folder_alone() {
    for mut world in under_each_mechanism() {
        find_cargo(&mut world);
        let all = world.root.join("all-targets");
        world.place("home/.cargo/config.toml", &format!("build.target-dir = {all:?}"));
        world.place("units/Cargo.toml", "[package]\nname = 'units'\nedition = '2021'");
        world.place("units/src/lib.rs", "pub const METRE: u8 = 1;");
        world.write(
            "Cargo.toml",
            "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nunits.path = '../units'",
        );
        world.write("src/lib.rs", "pub use units::METRE;");
        world.write(".gitignore", "Cargo.lock");
        assert_green(&world, "cargo check --offline");
        assert!(!all.exists());
    }
}

#[test]
fn setup_may_build_in_a_neighbour_and_the_real_one_stays_as_it_is() {
    for world in under_each_mechanism() {
        world.place("units/lib", "");
        world.configure(
            "[workspace]\nsetup = 'cp ../units/lib ../units/built'\n[checks]\nuse = 'cat ../units/built'",
        );
        world.role("coder", "touch ../units/lib || good; echo Done.");
        assert_eq!(world.run(&["run", TASK], "passed")["calls"], 2);
        assert!(!world.root.join("units/built").exists());
    }
}

#[test]
fn the_projects_folder_on_path_serves_checks_and_cannot_replace_an_agent_program() {
    let mut world = World::new();
    world.program("repo/bin/version", "echo old");
    world.set("PATH", &format!("{}/bin:{}", world.repo.display(), std::env::var("PATH").unwrap()));
    let agent = world.program("spy/agent", "");
    fs::write(&agent, "#!/usr/bin/env sh\n. $SPY/agent.sh").unwrap();
    world.commit(
        ".gatecrew/config.toml",
        &format!("backend = 'own'\n[backends.own]\ncommand = ['{agent}']\n[sandbox]\nwritable = [{:?}]\n[checks]\nnew = 'version | grep new'", world.spy),
    );
    world.role("coder", "printf '#!/bin/sh\necho new' > bin/version; cp bin/version bin/sh; echo Done.");
    world.run(&["run", TASK], "passed");
    assert_eq!(world.roles(), ["coder", "reviewer"]);
}

#[test]
fn a_home_with_a_long_name_and_spaces_gives_plain_paths() {
    let mut world = World::new();
    let home = world.root.join("Library/Application Support/gatecrew of somebody with a long name");
    world.set("GATECREW_HOME", home.to_str().unwrap());
    assert_green(&world, r#"case "$PWD$TMPDIR" in *" "*) exit 1; esac; [ ${#TMPDIR} -lt 70 ]"#);
}

#[test]
fn each_obstacle_is_named_and_its_cure_reaches_the_paused_run() {
    let mut world = World::new();
    let (store, tool) = (world.place("store/last", ""), world.program("tools/zebra", "true"));
    let checks = format!("[checks]\nkey = 'cat key.local'\nstore = 'touch {store}'\ntool = 'zebra'");
    world.configure(&checks);
    world.write("key.local", "");
    world.workflow("judge", "steps:\n  - agent: coder\n    gates:\n      - check: all\n");
    let said = report(&world.run(&["run", TASK, "-w", "judge"], "paused"));
    for cause in ["is in your checkout but not in git", "the sandbox closes"] {
        assert_has(&said, cause);
    }

    world.place("home/.config/gatecrew/config.toml", "workspace.copy = ['key.local']");
    let config = fs::read_to_string(world.repo.join(".gatecrew/config.toml")).unwrap();
    world.write(
        ".gatecrew/config.toml",
        &config.replace("[sandbox]\nwritable = [", &format!("[sandbox]\nwritable = ['{store}', ")),
    );
    world.set("PATH", &format!("{}:{}", tool.trim_end_matches("/zebra"), std::env::var("PATH").unwrap()));
    assert_eq!(world.run(&["resume"], "passed")["checks"].as_array().unwrap().len(), 3);
}

#[test]
#[ignore = "needs zsh, Java and direnv: PATH=$(.ci/install-toolchains):$PATH"]
fn with_real_zsh_java_and_direnv() {
    for world in under_each_mechanism() {
        world.place("home/.config/direnv/direnvrc", "use_zebras() { export HERD=zebras; }");
        world.write(".envrc", "use zebras\n");
        world.write(
            "Temp.java",
            "class Temp { public static void main(String[] a) throws Exception { java.io.File.createTempFile(\"abc\", null); } }",
        );
        assert_green(
            &world,
            "zsh -c 'cat <<END\nhere\nEND' | grep here; java Temp.java; direnv exec . printenv HERD | grep zebras",
        );
    }
}

#[test]
fn a_worktree_inside_the_main_checkout_is_a_project_of_its_own() {
    for mut world in under_each_mechanism() {
        find_cargo(&mut world);
        world.write("Cargo.toml", "[package]\nname = 'app'\nedition = '2021'");
        world.write("src/lib.rs", "");
        world.commit(".gitignore", "Cargo.lock\ntarget\n.trees");
        world.git(&["worktree", "add", "-q", ".trees/mine"]);
        world.repo.push(".trees/mine");
        assert_green(&world, "cargo check --offline");
    }
}

#[test]
fn a_test_can_write_to_an_ignored_file_that_a_variable_names() {
    for mut world in under_each_mechanism() {
        world.write("db.local", "rows\n");
        world.set("TEST_DB", &format!("file:{}/db.local", world.repo.display()));
        assert_green(&world, "grep rows ${TEST_DB#file:}; echo more >>${TEST_DB#file:}");
        assert_eq!(fs::read_to_string(world.repo.join("db.local")).unwrap(), "rows\n");
    }
}
