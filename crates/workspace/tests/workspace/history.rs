//! Reading, committing, merging and refs.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gatecrew_workspace::{BranchMove, Error, Mode, Replacement};

use crate::project::Project;

#[test]
fn changes_are_right_for_any_name() {
    let project = Project::new();
    let (base, repository) = (project.head(), project.repository());
    let mut names = [" lead", "--all", ":(glob)*", "a\nb", "tab\there", "日本語"].map(OsStr::new).to_vec();
    if cfg!(target_os = "linux") {
        names.push(OsStr::from_bytes(b"\xff\xfe"));
    }
    let mut workspace = project.lease(gatecrew_workspace::Purpose::Write, "author");
    names.iter().for_each(|name| std::fs::write(workspace.path().join(name), "x\ny\n").unwrap());
    let commit = workspace.snapshot().unwrap().commit;
    let changes = repository.changes(&base, &commit).unwrap();
    assert_eq!(changes.iter().map(|change| change.path.as_os_str()).collect::<Vec<_>>(), names);
    assert!(changes.iter().all(|c| (c.old_mode, c.new_mode) == (None, Some(Mode::File))));
    let counts = repository.line_counts(&base, &commit).unwrap();
    assert!(counts.iter().zip(&names).all(|(count, name)| count.path == Path::new(name) && count.added == 2));
    assert_eq!(repository.files_under(&commit, &names).unwrap().len(), names.len());
    assert_eq!(repository.files(&commit).unwrap().len(), names.len() + 3);

    let read =
        repository.read_files(&commit, &["no\nsuch", "a\nb", "src", ".gitignore", "a.txt"], 5).unwrap();
    assert_eq!(read, [None, Some(b"x\ny\n".to_vec()), None, None, Some(b"one\n".to_vec())]);
    let blobs = vec![changes[0].new_blob.clone().unwrap(); 5000];
    assert_eq!(repository.read_blobs(&blobs, 4).unwrap(), vec![Some(b"x\ny\n".to_vec()); 5000]);
    assert!(matches!(repository.changes("--output=x", &commit), Err(Error::BadName { .. })));
}

#[test]
fn attributes_hide_nothing_from_a_patch() {
    let project = Project::new();
    let base = project.head();
    let commit = project.commit("echo '* binary' > .gitattributes; echo secret > a.txt; printf '\\0' > bin");
    project.sh("git config diff.external false; git config diff.noprefix true");
    let (repository, mut patch) = (project.repository(), Vec::new());
    repository.write_patch(&base, &commit, 3, &mut patch).unwrap();
    assert!(String::from_utf8(patch).unwrap().contains("+++ b/a.txt\n@@ -1 +1 @@\n-one\n+secret\n"));
    let binary = repository.line_counts(&base, &commit).unwrap().into_iter().map(|count| count.binary);
    assert_eq!(binary.collect::<Vec<_>>(), [false, false, true]);
}

#[test]
fn builds_variants_and_reads_history() {
    let project = Project::new();
    let (first, second) = (project.head(), project.commit("chmod +x a.txt"));
    let repository = project.repository();
    let blob = Replacement::Blob { id: project.sh("git rev-parse HEAD:a.txt"), mode: Mode::File };
    let new = [("a.txt", Replacement::Bytes(b"z".into())), ("src/b.txt", Replacement::Remove), ("d/e", blob)];
    let tree = repository.tree_with(&second, &new.map(|(path, new)| (path.into(), new))).unwrap();
    assert_eq!(project.changed(&tree), "M a.txt, A d/e, D src/b.txt");
    assert_eq!(repository.files_under(&tree, &["a.txt"]).unwrap()[0].mode, Mode::Executable);
    assert!(repository.tree_with(&second, &[("../x".into(), Replacement::Bytes(Vec::new()))]).is_err());

    let third = repository.commit(&tree, &[&second], "--amend $(x)\n\nWhy").unwrap();
    assert_eq!(third.unsigned_because, None);
    let log = repository.log(Some(&first), &third.id, 10).unwrap();
    assert_eq!(log.iter().map(|entry| &*entry.subject).collect::<Vec<_>>(), ["--amend $(x)", "Change"]);
    assert!(
        repository.is_ancestor(&first, &second).unwrap() && !repository.is_ancestor(&second, &first).unwrap()
    );
    assert_eq!(repository.merge_base(&third.id, &first).unwrap(), Some(first));
}

#[test]
fn merges_name_their_conflicts() {
    let project = Project::new();
    let ours = project.commit("echo ours > a.txt");
    let clean = project.commit("git checkout -q HEAD~; echo new > new");
    let theirs = project.commit("echo theirs > a.txt");
    let repository = project.repository();
    assert!(repository.merge(&ours, &clean, None).unwrap().conflicts.is_empty());
    let merged = repository.merge(&ours, &theirs, None).unwrap();
    assert_eq!(merged.conflicts, [Path::new("a.txt")]);
    assert!(project.sh(&format!("git show {}:a.txt", merged.tree)).contains("ours\n=======\ntheirs"));
    let picked = repository.merge(&ours, &theirs, Some(&clean)).unwrap();
    assert_eq!(repository.files_under(&picked.tree, &["new"]).unwrap(), []);
}

#[test]
fn a_merge_from_a_named_base_sees_renames_and_keeps_modes() {
    let project = Project::new();
    let (base, repository) = (project.commit("echo three > src/c.txt"), project.repository());
    let merge = |ours: &str, theirs: &str| {
        let [ours, theirs] =
            [ours, theirs].map(|it| project.commit(&format!("git checkout -q {base}; {it}")));
        let merged = repository.merge(&ours, &theirs, Some(&base)).unwrap();
        let files =
            project.sh(&format!("git ls-tree -r -t --format='%(objectmode) %(path)' {}", merged.tree));
        (merged.conflicts.is_empty(), files.replace("100644 ", "").replace('\n', ", "))
    };
    assert!(!merge("mv a.txt one", "mv a.txt other").0);
    assert!(!merge("mv src lib", "echo new > src/new").0);
    assert_eq!(merge("rm src/b.txt", "rm src/c.txt"), (true, ".gitignore, a.txt".into()));
    assert_eq!(
        merge("chmod +x src/b.txt", "ln -s b.txt src/link; rm a.txt").1,
        ".gitignore, 040000 src, 100755 src/b.txt, src/c.txt, 120000 src/link"
    );
}

fn signer(script: &str) -> Project {
    let project = Project::new();
    project.sh(&format!(
        "printf '#!/bin/sh\\necho >> ../asked\\n%s\\n' '{script}' > ../gpg; chmod +x ../gpg
        git config gpg.program \"$PWD/../gpg\"; git config commit.gpgSign yes"
    ));
    project
}

#[test]
fn signs_if_the_user_signs() {
    let project = signer(r#"cat > /dev/null; printf "\n[GNUPG:] SIG_CREATED \n" >&2; echo SIGNATURE"#);
    let commit = project.repository().commit(&project.sh("git write-tree"), &[], "Signed").unwrap();
    assert_eq!(commit.unsigned_because, None);
    assert!(project.sh(&format!("git cat-file commit {}", commit.id)).contains("gpgsig SIGNATURE"));
}

#[test]
fn signing_that_fails_or_waits_is_named_and_tried_once() {
    for (script, cause) in [("echo no key >&2; exit 2", "signing failed"), ("sleep 600", "passphrase")] {
        let project = signer(script);
        let (repository, tree) = (project.repository(), project.sh("git write-tree"));
        for message in ["One", "Two"] {
            assert!(
                repository.commit(&tree, &[], message).unwrap().unsigned_because.unwrap().contains(cause)
            );
        }
        assert_eq!(project.sh("wc -l < ../asked").trim(), "1");
    }
}

#[test]
fn branches_get_free_names() {
    let project = Project::new();
    let (repository, head) = (project.repository(), project.head());
    let create = || repository.create_branch("gatecrew/login", &head).unwrap();
    let names: HashSet<_> = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(create)).map(|thread| thread.join().unwrap()).into()
    });
    assert!(names.len() == 8 && names.contains("gatecrew/login") && names.contains("gatecrew/login-8"));
    assert_eq!(project.sh("git branch").lines().count(), 9);
    assert_eq!(repository.create_branch("gatecrew", &head).unwrap(), "gatecrew-2");
    assert_eq!(repository.create_branch("trunk/x", &head).unwrap(), "trunk-x");
    assert!(matches!(repository.create_branch("../x", &head), Err(Error::BadName { .. })));
}

#[test]
fn a_branch_moves_only_when_that_is_safe() {
    let project = Project::new();
    let (one, two, three) =
        (project.head(), project.commit("echo 2 > a.txt"), project.commit("echo 3 > a.txt"));
    let repository = project.repository();
    let go = |from: &str, to: &str| repository.move_branch("run", from, to).unwrap();
    assert_eq!([go(&one, &one), go(&one, &two), go(&one, &two)], [const { BranchMove::Moved }; 3]);
    assert_eq!(go(&one, &three), BranchMove::Elsewhere(two.clone()));
    project.sh("git worktree add -q '../w t' run");
    assert_eq!(go(&two, &three), BranchMove::CheckedOut(project.top.join("w t")));
    project.sh("cd '../w t'; git rebase -x false HEAD~ || true");
    assert_eq!(go(&two, &three), BranchMove::CheckedOut(project.top.join("w t")));
    project.sh("git worktree remove -f '../w t'; touch -t 200001010000 .git/refs/heads/run.lock");
    assert_eq!(go(&two, &three), BranchMove::Moved);
    assert_eq!(repository.branch_tip("run").unwrap(), Some(three));
}

#[test]
fn saves_only_its_own_refs() {
    let project = Project::new();
    let (repository, head) = (project.repository(), project.head());
    project.sh("mkdir -p .git/refs/gatecrew/r; touch .git/refs/gatecrew/r/1.lock");
    repository.save("refs/gatecrew/r/1", &head).unwrap();
    repository.save("refs/gatecrew/r2/1", &head).unwrap();
    assert_eq!(
        repository.saved("refs/gatecrew/r").unwrap(),
        [("refs/gatecrew/r/1".to_owned(), head.clone())]
    );
    repository.delete_saved(&["refs/gatecrew/r/1", "refs/gatecrew/never"]).unwrap();
    assert_eq!(repository.saved("refs/gatecrew").unwrap().len(), 1);
    for name in ["refs/heads/trunk", "refs/gatecrew/../heads/trunk"] {
        assert!(repository.save(name, &head).is_err() && repository.delete_saved(&[name]).is_err());
    }
}

#[test]
fn a_commit_is_the_one_that_git_would_make() {
    let project = Project::new();
    let (head, repository) = (project.head(), project.repository());
    let tree = repository.tree_of(&head).unwrap();
    let commit = repository.commit_unsigned(&tree, &[&head, &head], "Één\n\nMore.").unwrap();
    let date = project.sh(&format!("git log -1 --date=raw --format=%ad {commit}"));
    let dated = format!("GIT_AUTHOR_DATE='{date}' GIT_COMMITTER_DATE='{date}'");
    assert_eq!(project.sh(&format!("{dated} git commit-tree {tree} -p {head} -m Één -m More.")), commit);
    let unknown = "1".repeat(40);
    assert!(matches!(repository.commit_unsigned(&unknown, &[], "x"), Err(Error::UnknownRef(_))));
    assert!(matches!(repository.commit_unsigned(&tree, &[&unknown], "x"), Err(Error::UnknownRef(_))));
}

#[test]
fn a_refused_ref_says_why_and_the_next_is_saved() {
    let project = Project::new();
    let (head, repository) = (project.head(), project.repository());
    repository.save("refs/gatecrew/a", &head).unwrap();
    let refusal = repository.save("refs/gatecrew/a/b", &head).unwrap_err().to_string();
    assert!(refusal.contains("'refs/gatecrew/a' exists"), "{refusal}");
    repository.save("refs/gatecrew/b", &head).unwrap();
    assert_eq!(project.sh("git rev-parse refs/gatecrew/b"), head);
}
