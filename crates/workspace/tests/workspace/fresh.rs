//! A workspace for checks holds what a new clone would after setup, whatever commits it has been through.

use gatecrew_workspace::{Purpose, Workspace};
use proptest::prelude::*;

use crate::project::{Project, listing, sh};

/// Leases a workspace at HEAD, and says whether `setup` had to run.
fn ready(project: &Project, setup: &str) -> (Workspace, bool) {
    let mut workspace = project.lease(Purpose::Check, "checks");
    let has_to = workspace.note().is_none();
    if has_to {
        workspace.begin_setup().unwrap();
        sh(workspace.path(), setup);
        workspace.mark_setup().unwrap();
        workspace.set_note(Some("set up")).unwrap();
    }
    (workspace, has_to)
}

#[test]
fn setup_runs_again_when_what_it_used_has_changed() {
    let project = Project::new();
    let setup = "mkdir dist; cp src/*.txt dist";
    assert!(ready(&project, setup).1);
    for (change, matters) in [
        ("echo more >> a.txt; echo new > c.txt", false),
        ("mkdir patches; touch patches/a.diff", true),
        ("touch tool.config.js", true),
        ("echo more >> src/b.txt", true),
        ("echo again >> a.txt", false),
        ("touch src/d.txt", true),
        ("git mv src/d.txt src/e.txt", true),
    ] {
        project.commit(change);
        let (workspace, ran) = ready(&project, setup);
        // On a disk that notes no reads, it runs every time.
        assert!(
            ran == matters || ran && sh(&project.top, "findmnt -T . || mount").contains("noatime"),
            "{change}"
        );
        sh(workspace.path(), "diff -r src dist; cat a.txt; ls");
    }
}

#[test]
fn what_a_check_does_to_installed_packages_does_not_last() {
    let project = Project::new();
    let setup = "mkdir -p node_modules/dep; echo real > node_modules/dep/index.js";
    let next = |check: &str| {
        sh(ready(&project, setup).0.path(), check);
        project.commit("echo more >> a.txt");
        let (workspace, ran) = ready(&project, setup);
        (sh(workspace.path(), "cat node_modules/*/*; test ! -e .venv"), ran)
    };
    assert_eq!(
        next("mkdir node_modules/new .venv; echo new > node_modules/new/a; touch .venv/pyvenv.cfg").0,
        "real"
    );
    assert_eq!(next("echo patched > node_modules/dep/index.js"), ("real".into(), true));
}

#[test]
fn build_output_is_kept_only_while_nothing_is_deleted_and_no_manifest_changes() {
    let project = Project::new();
    for (change, kept) in
        [("echo 1 >> a.txt; touch new", true), ("rm new", false), ("touch build.toml", false)]
    {
        sh(ready(&project, ":").0.path(), "mkdir -p .gradle; touch .gradle/built");
        project.commit(change);
        assert_eq!(ready(&project, ":").0.path().join(".gradle/built").exists(), kept, "{change}");
    }
}

#[test]
fn cargo_keeps_other_peoples_crates_and_loses_a_renamed_binary() {
    let project = Project::new();
    project.sh("mkdir -p ../dep/src; touch ../dep/src/lib.rs; printf '[package]\\nname = \"dep\"' > ../dep/Cargo.toml");
    project.commit(
        r#"printf '[package]\nname = "app"\n[dependencies]\ndep.path = "../dep"' > Cargo.toml; mkdir src/bin
        echo 'fn main() {}' > src/bin/old.rs; printf 'target\nCargo.lock' > .gitignore"#,
    );
    let build = || {
        sh(ready(&project, ":").0.path(), "cargo build --offline --target-dir target 2>&1; ls target/debug")
    };
    assert!(build().contains("Compiling dep"));
    project.commit("git mv src/bin/old.rs src/bin/new.rs");
    let second = build();
    assert!(
        !second.contains("Compiling dep") && second.contains("new.d") && !second.contains("old"),
        "{second}"
    );
}

/// Reads one folder by a glob, one at any depth, and a list of packages.
const SETUP: &str = "mkdir out node_modules; for f in src/*.txt; do [ ! -f $f ] || cp $f out; done
    [ ! -d lib ] || cp -R lib out; for name in $(cat deps); do mkdir -p node_modules/$name; done";
const FILES: [&str; 7] = ["a.txt", "src/b.txt", "src/c.txt", "src/in/d.txt", "lib/e", "lib/deep/f", "docs/g"];

fn change() -> impl Strategy<Value = String> {
    let file = || prop::sample::select(&FILES[..]);
    let way = |file| format!("mkdir -p $(dirname {file})");
    prop_oneof![
        (file(), 0..100).prop_map(move |(file, text)| format!("{}; echo {text} > {file}", way(file))),
        file().prop_map(|file| format!("rm -f {file}")),
        (file(), file()).prop_map(move |(from, to)| format!("{}; mv {from} {to} 2>&- || true", way(to))),
        prop::sample::subsequence(vec!["x", "y", "z"], 0..3)
            .prop_map(|names| format!("echo {} > deps", names.join(" "))),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(4, |cases| cases.parse().unwrap()),
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_history_ends_as_a_new_clone_would(history in prop::collection::vec(change(), 6)) {
        let project = Project::new();
        project.commit("echo x > deps");
        drop(ready(&project, SETUP));
        for change in history {
            project.commit(&change);
            let (workspace, _) = ready(&project, SETUP);
            let compare = format!("diff -r -x .git . {} >&2", workspace.path().display());
            sh(&project.top, &format!("rm -rf clone; git clone -q repo clone; cd clone; {SETUP}; {compare}"));
            sh(workspace.path(), "touch out/left-by-a-check node_modules/left-by-a-check");
        }
    }
}

/// A workspace at HEAD that has started afresh.
fn clean(project: &Project) -> Workspace {
    let mut workspace = project.pool().lease_for_clean_pass(&project.head(), "checks").unwrap();
    workspace.start_afresh(&project.top.join("store")).unwrap();
    workspace
}

#[test]
fn a_workspace_knows_whether_it_carries_anything_over() {
    for (left, carries) in [
        ("mkdir __pycache__ out.local; touch __pycache__/a.pyc out.local/a", false),
        ("mkdir .gradle", true),
        ("mkdir -p $own/npm; touch $own/npm/a", true),
        ("touch $own/../../build/a", true),
    ] {
        let project = Project::new();
        let workspace = clean(&project);
        let own = workspace.own_caches();
        sh(workspace.path(), &format!("own={}; mkdir -p $own; {left}", own.display()));
        drop(workspace);
        project.commit("echo more >> a.txt");
        assert_eq!(project.lease(Purpose::Check, "checks").carries_over(), carries, "{left}");
        let workspace = clean(&project);
        assert_eq!(listing(&workspace), ".gitignore a.txt src/b.txt");
        assert_eq!(sh(own.ancestors().nth(2).unwrap(), "find layers build -type f"), "");
        assert!(!workspace.carries_over() && !workspace.path().join(".gradle").exists());
    }
}

#[test]
fn a_setup_of_another_commit_and_a_second_try_among_leftovers_are_carried_over() {
    let project = Project::new();
    assert!(!ready(&project, "touch made.local").0.carries_over());
    project.commit("echo more >> a.txt");
    let (workspace, has_run) = ready(&project, "touch made.local");
    assert_eq!(workspace.carries_over(), !has_run);
    drop(workspace);

    let mut workspace = clean(&project);
    workspace.begin_command("build", false).unwrap();
    sh(workspace.path(), "touch built.local");
    workspace.end_commands().unwrap();
    drop(workspace);
    let mut workspace = project.lease(Purpose::Check, "checks");
    workspace.begin_command("test", false).unwrap();
    assert!(workspace.has_run("build") && !workspace.carries_over());
    workspace.begin_command("build", false).unwrap();
    assert!(workspace.carries_over());
}

#[test]
fn checks_go_on_with_their_temporary_files_or_count_as_not_run() {
    for goes_on in [true, false] {
        let project = Project::new();
        let mut workspace = clean(&project);
        workspace.begin_command("migrate", false).unwrap();
        sh(workspace.tmp(), "touch rows");
        if goes_on {
            workspace.end_commands().unwrap();
        }
        drop(workspace);
        let mut workspace = project.lease(Purpose::Check, "checks");
        assert_eq!([workspace.has_run("migrate"), workspace.tmp().join("rows").exists()], [goes_on; 2]);
        workspace.begin_command("migrate", false).unwrap();
        assert_eq!(workspace.carries_over(), goes_on);
    }
}

#[test]
fn a_command_that_leaves_only_bytecode_leaves_the_workspace_as_it_was() {
    let project = Project::new();
    for (command, is_as_it_was) in [
        ("mkdir __pycache__", true),
        ("touch made.local", false),
        ("touch $tmp/rows", false),
        ("echo >a.txt", false),
    ] {
        let mut workspace = clean(&project);
        workspace.begin_command("build", false).unwrap();
        sh(workspace.path(), &format!("tmp={}; {command}", workspace.tmp().display()));
        assert_eq!(workspace.is_as_it_was().unwrap(), is_as_it_was, "{command}");
    }
}

#[test]
fn only_files_outside_tools_caches_count_as_built() {
    let project = Project::new();
    let mut workspace = clean(&project);
    sh(workspace.path(), "mkdir dist; touch dist/old");
    workspace.begin_command("lint", false).unwrap();
    sh(workspace.path(), "mkdir .lint src/__pycache__; touch .lint/CACHEDIR.TAG src/__pycache__/b.pyc a.txt");
    assert!(!workspace.has_built().unwrap());
    sh(workspace.path(), "touch dist/new");
    assert!(workspace.has_built().unwrap());
}

#[test]
fn a_file_that_is_written_again_as_it_was_is_not_edited() {
    let project = Project::new();
    for (command, is_edit) in
        [("echo one >a.txt", false), ("echo two >a.txt", true), ("chmod +x a.txt", true), ("rm a.txt", true)]
    {
        let mut workspace = clean(&project);
        workspace.begin_command("build", false).unwrap();
        sh(workspace.path(), command);
        assert_eq!(workspace.has_edited().unwrap(), is_edit, "{command}");
    }
}

#[test]
fn a_large_copy_of_the_store_goes_after_a_run_and_comes_back_with_its_links() {
    let (project, fill) = (Project::new(), "head -c 17000000 /dev/urandom >uv/one; ln uv/one uv/two");
    let (workspace, store) = (clean(&project), project.top.join("store"));
    let own = workspace.own_caches();
    sh(workspace.path(), &format!("mkdir node_modules; mkdir -p {0}/uv; cd {0}; {fill}", own.display()));
    workspace.trust_packages(&store).unwrap();
    drop(workspace);
    assert!(project.pool().keep_one_of_each(|_| true).unwrap() && !own.exists());
    project.lease(Purpose::Check, "checks").take_first_packages(&store).unwrap();
    assert_eq!(sh(&own, "[ uv/one -ef uv/two ]; wc -c <uv/two").trim(), "17000000");
}

#[test]
fn a_cache_that_goes_by_a_files_times_has_no_answer_in_a_new_clone() {
    let project = Project::new();
    let read = |workspace: &Workspace| {
        sh(workspace.path(), "cat a.txt");
        workspace.path().join("a.txt").metadata().unwrap().modified().unwrap()
    };
    let base = clean(&project);
    let built_at = read(&base);
    sh(&project.top, &format!("mkdir -p {0}/uv; touch {0}/uv/wheel", base.own_caches().display()));
    base.trust_packages(&project.top.join("store")).unwrap();
    drop(base);
    project.commit("echo more >> src/b.txt");
    let next = project.lease(Purpose::Check, "checks");
    let then = read(&next);
    assert!(!next.carries_over() && then != built_at);
    drop(next);
    assert_ne!(read(&clean(&project)), then);
}

#[test]
fn trusted_packages_reach_other_workspaces_and_outlast_any_damage() {
    let (project, shown) = (Project::new(), "cat npm/a/file npm/link; ls -R npm maven; readlink npm/link");
    let first = clean(&project);
    let own = first.own_caches();
    let fill =
        "mkdir -p npm/a maven/app; echo real > npm/a/file; ln -s $PWD/npm/a/file npm/link; chmod 555 npm/a
        touch maven/app/maven-metadata-local.xml";
    sh(&project.top, &format!("mkdir -p {0}; cd {0}; {fill}", own.display()));
    first.trust_packages(&project.top.join("store")).unwrap();
    let second = clean(&project).own_caches();
    let expected =
        format!("real\nreal\nmaven:\n\nnpm:\na\nlink\n\nnpm/a:\nfile\n{}/npm/a/file", second.display());
    for damage in [
        ":",
        "touch -r npm/a/file time; echo fake > npm/a/file; touch -r time npm/a/file",
        "rm -r npm/a; ln -s /etc npm/a",
        "rm npm/link; touch npm/a/more",
    ] {
        sh(&second, damage);
        assert_eq!(sh(&clean(&project).own_caches(), shown), expected, "{damage}");
    }
}

#[test]
fn a_clean_pass_builds_only_the_projects_own_crates_unless_another_was_touched() {
    let project = Project::new();
    project.sh("mkdir -p ../dep/src; touch ../dep/src/lib.rs; printf '[package]\\nname = \"dep\"' > ../dep/Cargo.toml");
    project.commit(
        r#"printf '[package]\nname = "app"\n[dependencies]\ndep.path = "../dep"' > Cargo.toml
        echo 'fn main() {}' > src/main.rs; printf 'target\nCargo.lock' > .gitignore"#,
    );
    let build =
        |workspace: &Workspace| sh(workspace.path(), "cargo build --offline --target-dir target 2>&1");
    let base = clean(&project);
    build(&base);
    base.trust_packages(&project.top.join("store")).unwrap();
    drop(base);
    for (damage, is_built_again) in
        [("touch target/mark target/debug/deps/mark", false), ("touch target/debug/deps/libdep-*.rlib", true)]
    {
        sh(project.lease(Purpose::Check, "checks").path(), damage);
        let workspace = clean(&project);
        assert!(!listing(&workspace).contains("mark") && !listing(&workspace).contains("app"));
        let said = build(&workspace);
        assert!(said.contains("Compiling app") && said.contains("Compiling dep") == is_built_again, "{said}");
    }
}
