//! The runner, with shell commands for tests.

use std::sync::atomic::Ordering;
use std::time::Duration;

use gatecrew_mutate::{Error, FastPath, Outcome, Trial, Workspace};

use crate::folders::Project;

const CODE: (&str, &str) = ("a.js", "f(a < b)\n");

#[test]
fn a_failed_build_is_no_kill_and_a_linter_is_never_asked() {
    let checks = [("build", "! grep '>=' a.js"), ("lint", "grep 'a < b' a.js"), ("test", "! grep kill a.js")];
    assert_eq!(Project::new(&[CODE], &checks).outcomes(&[]), ["a >= b: Unviable", "a <= b: Survived"]);
}

#[test]
fn one_probe_serves_a_place_and_a_kill_makes_it_needless() {
    let blind = Project::new(&[CODE], &[("test", "true")]);
    assert_eq!(blind.outcomes(&[]), ["a >= b: Uncovered", "a <= b: Uncovered"]);
    assert_eq!(blind.runs.load(Ordering::Relaxed), 4);
    let half = Project::new(&[CODE], &[("test", "! grep '>=' a.js")]);
    assert_eq!(half.outcomes(&[]), ["a >= b: Killed", "a <= b: Survived"]);
    assert_eq!(half.runs.load(Ordering::Relaxed), 3);
}

#[test]
fn a_red_baseline_judges_nothing() {
    let project = Project::new(&[CODE], &[("test", "echo broken; false")]);
    let Err(Error::RedBaseline { output, .. }) = project.judge(&project.mutants(), &[]) else { panic!() };
    assert_eq!(output, "broken\n");
}

#[test]
fn what_the_budget_does_not_reach_has_no_outcome() {
    let project = Project { budget: Duration::ZERO, ..Project::new(&[CODE], &[("test", "true")]) };
    assert_eq!(project.judge(&project.mutants(), &[]).unwrap(), [None, None]);
}

#[test]
fn what_a_fast_path_leaves_falls_back_even_if_it_fails() {
    struct OnlyTheFirst;
    impl FastPath for OnlyTheFirst {
        fn try_judge(&self, trial: &Trial, workspaces: &mut [Box<dyn Workspace + '_>]) -> Result<(), Error> {
            workspaces[0].write("b.txt", "spoiled")?;
            trial.record(trial.open()[0].0, Outcome::Timeout);
            Err(Error::Workspace("it gave up".into()))
        }
    }
    let project =
        Project::new(&[CODE, ("b.txt", "fine")], &[("test", "grep fine b.txt && grep 'a < b' a.js")]);
    assert_eq!(project.outcomes(&[&OnlyTheFirst]), ["a >= b: Timeout", "a <= b: Killed"]);
}

#[test]
fn a_mutant_is_never_written_through_a_link() {
    let outside = tempfile::tempdir().unwrap();
    let project = Project::new(&[CODE], &[]);
    let mut workspace = gatecrew_mutate::Workspaces::lease(&project, 0).unwrap();
    std::os::unix::fs::symlink(outside.path(), workspace.root().join("src")).unwrap();
    std::os::unix::fs::symlink(outside.path().join("b.js"), workspace.root().join("b.js")).unwrap();
    assert!(workspace.write("src/a.js", "x").is_err());
    workspace.write("b.js", "x").unwrap();
    assert_eq!(std::fs::read_dir(outside.path()).unwrap().count(), 0);
}
