//! Bringing a change into the working tree.

use gatecrew_workspace::Applied;

use crate::project::Project;

/// How many files were written.
#[track_caller]
pub fn apply(project: &Project, base: &str, commit: &str) -> usize {
    match project.repository().apply(base, commit, "refs/gatecrew/run/applied").unwrap() {
        Applied::Written(paths) => paths.len(),
        refused => panic!("{refused:?}"),
    }
}

#[test]
fn a_file_keeps_its_permissions_and_follows_the_change_in_being_executable() {
    let project = Project::new();
    let base =
        project.commit("for f in private shared script was moved; do echo $f > $f; done; chmod +x was");
    let work = project
        .work("for f in private shared; do echo >> $f; done; chmod +x script; chmod -x was; mv moved new");
    project.sh("chmod 600 private moved; chmod 664 shared; chmod 640 script; chmod 750 was");
    apply(&project, &base, &work.commit);
    let modes = project.sh("for f in private shared script was new; do ls -l $f | cut -c2-10; done | xargs");
    assert_eq!(modes, "rw------- rw-rw-r-- rwxr-x--- rw-r----- rw-------");
}

#[test]
fn an_apply_that_had_nothing_to_do_does_not_spoil_the_next() {
    let project = Project::new();
    let base = project.head();
    let [first, second] =
        ["echo first > a.txt; echo x > draft", "echo second > a.txt"].map(|work| project.work(work).commit);
    apply(&project, &base, &first);
    project.sh(&format!("git stash -qu; git switch -qd {second}"));
    assert_eq!(apply(&project, &base, &second), 0);
    project.sh("git switch -q trunk; git stash pop -q");
    apply(&project, &base, &second);
    assert_eq!(project.sh("cat a.txt; git status --porcelain"), "second\n M a.txt");
    assert_eq!(apply(&project, &base, &second), 0);
}

#[test]
fn what_came_into_the_base_since_an_earlier_apply_is_no_part_of_the_change() {
    for earlier in ["true", "echo first > new"] {
        let project = Project::new();
        apply(&project, &project.head(), &project.work(earlier).commit);
        let base = project.sh("echo newer > a.txt; git commit -qam Newer; git rev-parse HEAD");
        apply(&project, &base, &project.work("echo more >> a.txt; echo second > new").commit);
        assert_eq!(project.sh("cat a.txt new"), "newer\nmore\nsecond");
    }
}

#[test]
fn a_conflict_between_a_file_and_a_folder_is_named_by_its_path() {
    let project = Project::new();
    let work = project.work("mkdir new; echo x > new/a");
    project.sh("echo mine > new");
    let applied = project.repository().apply(&project.head(), &work.commit, "refs/gatecrew/run/applied");
    assert_eq!(applied.unwrap(), Applied::Conflicts(vec!["new".into()]));
}
