//! Who gets which workspace.

use std::collections::HashSet;
use std::time::Duration;

use gatecrew_process::Stop;
use gatecrew_workspace::{Pool, Purpose};

use crate::project::{Project, sh};

#[test]
fn leases_at_once_share_nothing() {
    let (project, other) = (Project::new(), Project::new());
    let pools = [&project, &other]
        .map(|p| (Pool::open(&p.repository(), &project.top.join("pool")).unwrap(), p.head()));
    let work = |n: usize| {
        let (pool, head) = &pools[n % 2];
        let mut workspace = pool.lease(Purpose::Write, head, &n.to_string()).unwrap();
        workspace.begin(&format!("refs/gatecrew/{n}")).unwrap();
        sh(workspace.path(), &format!("echo {n} > a.txt"));
        workspace.save().unwrap();
        workspace
    };
    let all: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..24).map(|n| scope.spawn(move || work(n))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(all.iter().map(|workspace| workspace.slot()).collect::<HashSet<_>>(), (1..=24).collect());
    assert_eq!(all.iter().map(|workspace| workspace.port()).collect::<HashSet<_>>().len(), 24);
    assert_eq!(project.sh("git show refs/gatecrew/22:a.txt"), "22");
    drop((all, pools));
    let _one = project.lease(Purpose::Write, "later");
    project.pool().trim(Purpose::Write, |_| true).unwrap();
    assert_eq!(sh(&project.top, "ls -d pool/*/at").lines().count(), 12 + 9);
}

#[test]
fn a_writer_gets_its_workspace_back() {
    let project = Project::new();
    let (pool, head) = (project.pool(), project.head());
    let slot = |purpose, holder: &str| pool.lease(purpose, &head, holder).unwrap().slot();
    assert_eq!(["a", "b", "a", "b"].map(|holder| slot(Purpose::Write, holder)), [1, 2, 1, 2]);
    assert_eq!([slot(Purpose::Read, "a"), slot(Purpose::Check, "a"), slot(Purpose::Read, "b")], [3, 4, 3]);
    pool.release("a");
    assert_eq!(slot(Purpose::Write, "c"), 1);
    assert_eq!((0..20).map(|n| slot(Purpose::Write, &n.to_string())).max(), Some(10));
}

#[test]
fn checks_take_turns_in_a_few_large_workspaces() {
    for (mebibytes, is_refused) in [(1, false), (17, true)] {
        let project = Project::new();
        let (pool, head, stopped) = (project.pool(), project.head(), Stop::default());
        stopped.fire();
        let lease = || pool.lease_in_turn(&head, "run/checks", false, &stopped).unwrap();
        let mut busy: Vec<_> = (0..Pool::most_large()).map(|_| lease().unwrap()).collect();
        sh(
            busy[0].path(),
            &format!("mkdir node_modules; head -c {} /dev/urandom > node_modules/a", mebibytes << 20),
        );
        busy[0].note_start_cost(Duration::ZERO, Duration::ZERO).unwrap();
        assert_eq!(lease().is_none(), is_refused);
        busy.pop();
        assert!(lease().is_some());
    }
}

#[test]
fn one_at_the_commit_is_preferred() {
    let project = Project::new();
    let (pool, old, new) = (project.pool(), project.head(), project.commit("echo 2 > a.txt"));
    drop([&old, &new].map(|commit| pool.lease(Purpose::Check, commit, "x").unwrap()));
    assert_eq!(pool.lease(Purpose::Check, &old, "y").unwrap().slot(), 1);
}

#[test]
fn gc_saves_first_and_spares_what_is_in_use() {
    let project = Project::new();
    let mut workspace = project.lease(Purpose::Write, "author");
    workspace.begin("refs/gatecrew/run/1").unwrap();
    sh(workspace.path(), "echo unsaved > a.txt");
    let (path, busy) = (workspace.path().to_owned(), project.lease(Purpose::Check, "check"));
    drop(workspace);
    let mut torn_down = Vec::new();
    let freed = project.pool().gc(|workspace| {
        torn_down.push(workspace.slot());
        true
    });
    assert!(freed.unwrap() > 0);
    assert!(torn_down == [1] && !path.exists() && busy.path().join("a.txt").exists());
    assert_eq!(project.sh("git show refs/gatecrew/run/1:a.txt"), "unsaved");
    assert_eq!(project.lease(Purpose::Read, "reader").slot(), 1);
}
