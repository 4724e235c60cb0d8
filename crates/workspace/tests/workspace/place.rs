//! What a workspace finds around it: neighbours, variables, layers and services' data.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use gatecrew_process::{Capture, Confinement, Exit, Job, Mechanism, Obstacle, run};
use gatecrew_workspace::{Pool, Purpose, Repository, Workspace};

use crate::project::{Project, listing, sh};

fn environment(workspace: &Workspace, users: &[(&str, &str)]) -> HashMap<String, String> {
    let users: Vec<(OsString, OsString)> =
        users.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let given = workspace.environment(&users).unwrap().into_iter();
    given.map(|(name, value)| (name.into_string().unwrap(), value.into_string().unwrap())).collect()
}

/// Runs `test` with a way to run a script in a workspace, under each mechanism that works here.
fn under_each(test: impl Fn(&Project, &dyn Fn(&Workspace, &str) -> Result<String, Vec<Obstacle>>)) {
    for mechanism in [Mechanism::Namespaces, Mechanism::Landlock, Mechanism::Seatbelt] {
        let probe = Job { confinement: Some(Confinement::new(mechanism)), ..Job::new("true", "/") };
        if run(probe, &mut Capture::new(0, 0)).is_err() {
            continue;
        }
        let project = Project::new();
        let home = project.top.join("home");
        std::fs::create_dir_all(home.join(".cache")).unwrap();
        test(&project, &|workspace, script| {
            let mut confinement = Confinement::new(mechanism);
            (confinement.layered, confinement.read_only) =
                (vec![home.join(".cache")], vec![project.top.clone()]);
            workspace.confine(&mut confinement);
            let mut job = Job::new("/bin/sh", workspace.path());
            job.env = workspace.environment(&[("HOME".into(), home.clone().into())]).unwrap();
            (job.args, job.confinement) = (vec!["-ec".into(), script.into()], Some(confinement.clone()));
            let mut output = Capture::new(1 << 16, 0);
            match run(job, &mut output).unwrap() {
                Exit::Code(0) => Ok(output.text().trim_end().to_owned()),
                _ => Err(workspace.obstacles(&output.text(), Some(&confinement), &[])),
            }
        });
    }
}

#[test]
fn what_lies_beside_the_checkout_can_be_read_and_not_written() {
    under_each(|project, confined| {
        project.sh("mkdir ../shared; echo beside > ../shared/lib; echo dirty > a.txt");
        let workspace = project.lease(Purpose::Write, "author");
        assert_eq!(confined(&workspace, "cat ../shared/lib ../repo/a.txt").unwrap(), "beside\none");
        let refused = confined(&workspace, "echo > ../shared/lib").unwrap_err();
        assert!(refused[0].cure().ends_with("/shared/lib\"]"), "{refused:?}");
        assert!(confined(&workspace, "touch ../new").is_err());
        drop(workspace);

        project.sh("mv ../shared ../renamed");
        let workspace = project.lease(Purpose::Write, "author");
        assert_eq!(confined(&workspace, "test ! -L ../shared; cat ../renamed/lib").unwrap(), "beside");
    });
}

#[test]
fn a_neighbour_that_setup_fails_over_is_copied_until_it_changes() {
    let project = Project::new();
    project.sh("mkdir ../units ../units-2 ../keys; echo old > ../units/lib; touch ../keys/key");
    let mut workspace = project.lease(Purpose::Check, "checks");
    let hidden = vec![project.top.join("keys/key")];
    let confinement = Confinement { hidden, ..Confinement::new(Mechanism::Landlock) };
    assert!(!workspace.copy_neighbours("can't build ../keys or ../unit", &confinement).unwrap());
    assert!(workspace.copy_neighbours("can't build ../units/setup.py", &confinement).unwrap());
    assert_eq!(workspace.copied_neighbours().unwrap(), [workspace.path().with_file_name("units")]);
    sh(workspace.path(), "touch ../units/built");
    workspace.set_note(Some("set up")).unwrap();
    drop(workspace);

    let workspace = project.lease(Purpose::Check, "checks");
    assert_eq!(
        (&*sh(workspace.path(), "cat ../units/built ../units/lib"), workspace.note()),
        ("old", Some("set up"))
    );
    drop(workspace);
    project.sh("test ! -e ../units/built; echo new > ../units/lib");
    let workspace = project.lease(Purpose::Check, "checks");
    assert_eq!((&*sh(workspace.path(), "cat ../units/*"), workspace.note()), ("new", None));
}

#[test]
fn neighbours_are_found_further_up_and_from_any_checkout() {
    let project = Project::new();
    project.sh("mkdir -p '../my org/team' ../libs; echo far > ../libs/lib; echo near > '../my org/team/lib'
        git worktree add -q --detach '../my org/team/my app'; git worktree add -q ../other");
    let lease = |checkout: &str| {
        let repository = Repository::discover(&project.top.join(checkout)).unwrap();
        let pool = Pool::open(&repository, &project.top.join("pool")).unwrap();
        pool.lease(Purpose::Check, &project.head(), "checks").unwrap()
    };
    let workspace = lease("my org/team/my app");
    assert!(workspace.path().ends_with("at/_/team/project"), "{:?}", workspace.path());
    let script = "echo own > a.txt; cat ../lib ../../../libs/lib '../../../my org/team/my app/a.txt'";
    assert_eq!(sh(workspace.path(), script), "near\nfar\nown");
    drop(workspace);
    let workspace = lease("other");
    assert_eq!(sh(workspace.path(), "echo own > a.txt; cat ../libs/lib ../other/a.txt"), "far\nown");
}

#[test]
fn paths_are_short_and_plain_wherever_the_pool_is() {
    let project = Project::new();
    let folder = project.top.join("Application Support").join("long".repeat(20));
    let pool = Pool::open(&project.repository(), &folder).unwrap();
    let mut workspace = pool.lease(Purpose::Write, &project.head(), "author").unwrap();
    for path in [workspace.path(), workspace.tmp()] {
        assert!(!path.to_str().unwrap().contains(' '), "{path:?}");
        let socket = path.join("a-socket-with-a-long-name");
        std::os::unix::net::UnixListener::bind(&socket).unwrap();
    }
    workspace.begin("refs/gatecrew/run/1").unwrap();
    sh(workspace.path(), "echo unsaved > a.txt");
    let (path, job_folder) = (workspace.path().to_owned(), pool.job_folder().to_owned());
    drop((workspace, pool));
    Pool::open(&project.repository(), &folder).unwrap().gc(|_| true).unwrap();
    assert_eq!(project.sh("git show refs/gatecrew/run/1:a.txt"), "unsaved");
    assert!(!path.exists());
    std::fs::remove_dir_all(job_folder).unwrap();
}

#[test]
fn a_workspace_of_the_first_release_keeps_its_work_and_its_ignored_files() {
    let project = Project::new();
    let mut workspace = project.lease(Purpose::Write, "author");
    sh(workspace.path(), "mkdir .venv; pwd > .venv/pyvenv.cfg");
    workspace.mark_setup().unwrap();
    workspace.set_note(Some("set up")).unwrap();
    workspace.begin("refs/gatecrew/run/1").unwrap();
    sh(workspace.path(), "echo unsaved > a.txt; echo mine > notes.local");
    drop(workspace);
    let slot = project.top.join("pool/1");
    sh(
        &slot,
        r#"mv at/repo work1; rm -r at ../job-folder; sed 's/,"place":"[^"]*"//' state > old; mv old state"#,
    );

    let workspace = project.lease(Purpose::Write, "author");
    assert_eq!(project.sh("git show refs/gatecrew/run/1:a.txt"), "unsaved");
    assert_eq!((workspace.path(), workspace.note()), (&*slot.join("at/repo"), None));
    assert_eq!(listing(&workspace), ".gitignore a.txt notes.local src/b.txt");
    assert!(!slot.join("work1").exists());
}

#[test]
fn variables_that_name_the_checkout_name_the_workspace() {
    let project = Project::new();
    project.sh("mkdir -p tools.local/bin out.local; touch key.local; ln -s repo ../alias");
    let workspace = project.lease(Purpose::Check, "checks");
    sh(workspace.path(), "rm -r src");
    project.sh("touch ../late.local");
    let [root, top, own] = [&project.root, &project.top, workspace.path()].map(Path::display);
    let spell = |text: &str| {
        text.replace('@', &root.to_string()).replace('^', &top.to_string()).replace('#', &own.to_string())
    };
    for (name, users, expected) in [
        ("ROOT", "@", "#"),
        ("PATH", "@/src:@/tools.local/bin:/bin", "#/src:#/tools.local/bin:@/tools.local/bin:/bin"),
        ("PYTHONPATH", "@/out.local:^/alias/src", "#/out.local:#/src"),
        ("CFLAGS", "-I@/src -I@2/src -I/mnt@", "-I#/src -I@2/src -I/mnt@"),
        ("DATABASE", "sqlite:///@/new.db?a=b", "sqlite:///#/new.db?a=b"),
        ("KEY_FILE", "@/key.local", "@/key.local"),
        ("NEIGHBOUR", "@/../late.local", "@/../late.local"),
        ("HOME", "@", "@"),
        ("TMP", "/elsewhere", "#/../../tmp"),
    ] {
        let given = environment(&workspace, &[(name, &spell(users)), ("PWD", &spell("^/alias/src"))]);
        assert_eq!(given[name], spell(expected).replace("/at/repo/../..", ""));
    }
    let mut names: Vec<_> = environment(&workspace, &[("PATH", "/none")]).into_keys().collect();
    names.sort();
    assert_eq!(names, ["COMPOSE_PROJECT_NAME", "GATECREW_SLOT", "PATH", "PORT", "PWD", "TMPDIR"]);
}

#[test]
fn no_two_workspaces_share_a_target_folder() {
    let project = Project::new();
    let (one, two) = (project.lease(Purpose::Check, "one"), project.lease(Purpose::Check, "two"));
    let targets =
        |users: &[(&str, &str)]| [&one, &two].map(|w| environment(w, users).remove("CARGO_TARGET_DIR"));
    let are_apart = |users: &[(&str, &str)]| matches!(targets(users), [Some(one), Some(two)] if one != two);
    assert_eq!(targets(&[]), [None, None]);
    assert_eq!(targets(&[("CARGO_TARGET_DIR", "out")])[0].as_deref(), Some("out"));
    assert!(are_apart(&[("CARGO_TARGET_DIR", "/all")]) && are_apart(&[("CARGO_BUILD_TARGET_DIR", "../all")]));

    let configure = |folder: &str| {
        project.sh(&format!("mkdir {folder}; echo \"build.target-dir = 'out'\" > {folder}/config.toml"))
    };
    configure("../cargo");
    assert!(are_apart(&[("CARGO_HOME", project.top.join("cargo").to_str().unwrap())]));
    configure("../.cargo");
    assert!(are_apart(&[]));
    configure(".cargo");
    assert_eq!(targets(&[]), [None, None]);
}

#[test]
fn the_next_holder_finds_in_the_cache_only_what_setup_put_there() {
    under_each(|project, confined| {
        let mut workspace = project.lease(Purpose::Read, "one");
        confined(&workspace, "mkdir ~/.cache/browser; echo made > ~/.cache/browser/bin").unwrap();
        workspace.mark_setup().unwrap();
        workspace.set_note(Some("set up")).unwrap();
        confined(&workspace, "mkdir ~/.cache/results; echo green > ~/.cache/results/all").unwrap();
        drop(workspace);

        let workspace = project.lease(Purpose::Read, "two");
        assert_eq!(
            (confined(&workspace, "cat ~/.cache/*/*"), workspace.note()),
            (Ok("made".into()), Some("set up"))
        );
        confined(&workspace, "echo patched > ~/.cache/browser/bin").unwrap();
        drop(workspace);
        let workspace = project.lease(Purpose::Read, "three");
        assert_eq!((confined(&workspace, "ls ~/.cache/"), workspace.note()), (Ok(String::new()), None));
    });
}

#[test]
fn only_an_ignored_file_is_missed_through_the_workspaces_fault() {
    under_each(|project, confined| {
        project.sh("touch key.local");
        let workspace = project.lease(Purpose::Check, "checks");
        let missed = confined(&workspace, "rm a.txt; cat a.txt key.local").unwrap_err();
        assert_eq!(missed, [Obstacle::NotCopied { path: "key.local".into() }]);
    });
}

#[test]
fn a_services_data_is_never_committed_and_is_the_holders_alone() {
    let project = Project::new();
    let set_up = |workspace: &mut Workspace| {
        workspace.begin_setup().unwrap();
        sh(workspace.path(), "mkdir data; touch data/fixed data/passing");
        workspace.mark_setup().unwrap();
        workspace.set_note(Some("set up")).unwrap();
    };
    let mut workspace = project.lease(Purpose::Write, "author");
    set_up(&mut workspace);
    workspace.starting_services(|at| sh(at.path(), "rm data/passing; touch data/lock server.log")).unwrap();
    sh(workspace.path(), "touch data/later work.txt");
    assert_eq!(project.changed(&workspace.snapshot().unwrap().commit), "A work.txt");
    workspace.name_port("DB_PORT").unwrap();
    assert_ne!(environment(&workspace, &[])["DB_PORT"], workspace.port().to_string());
    drop(workspace);

    let mut workspace = project.lease(Purpose::Write, "author");
    assert_eq!(
        (&*sh(workspace.path(), "echo data/*"), workspace.note()),
        ("data/fixed data/later data/lock", Some("set up"))
    );
    set_up(&mut workspace);
    workspace.starting_services(|at| sh(at.path(), "touch data/lock")).unwrap();
    drop(workspace);
    let workspace = project.lease(Purpose::Write, "another");
    assert_eq!((&*listing(&workspace), workspace.note()), (".gitignore a.txt src/b.txt", None));
}

#[test]
fn what_an_author_writes_into_a_services_folder_is_work() {
    let project = Project::new();
    let mut workspace = project.lease(Purpose::Write, "author");
    workspace
        .starting_services(|at| sh(at.path(), "mkdir empty steps; touch steps/lock steps/own.js"))
        .unwrap();
    workspace.begin("refs/gatecrew/run/author").unwrap();
    sh(workspace.path(), "echo 1 | tee empty/a.json steps/1.sql >steps/2.json");
    assert_eq!(project.changed(&workspace.save().unwrap().commit), "A empty/a.json, A steps/1.sql");
    assert_eq!(project.sh("git ls-tree -r --name-only refs/gatecrew/run/author-ignored"), "steps/2.json");
}
