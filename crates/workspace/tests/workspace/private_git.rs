//! What git answers inside a workspace.

use gatecrew_process::{Confinement, Mechanism};
use gatecrew_workspace::{Purpose, Repository};

use crate::project::{IDENTITY, Project, sh};

/// A clone of a project that has tags and a second branch.
fn cloned(options: &str) -> Project {
    let project = Project::new();
    project.sh("git tag -a v1.0 -m Release; git tag light; git branch next");
    project.commit("echo more >> a.txt");
    sh(
        &project.top,
        &format!("mv repo origin; git clone -q {options} \"file://$PWD/origin\" repo; cd repo; {IDENTITY}"),
    );
    project
}

#[test]
fn git_answers_as_in_the_checkout() {
    let questions = "git describe --tags --always; git tag -n; git rev-parse trunk origin/trunk origin/HEAD @{u} origin
        git symbolic-ref refs/remotes/origin/HEAD; git rev-parse --abbrev-ref @{u} trunk@{u} --is-shallow-repository
        git log --format=%H%N; git remote get-url origin; git config --get-all remote.origin.fetch; git show-ref -d --tags || true
        git branch -r; git status --porcelain; git diff --check origin/trunk...HEAD";
    for options in ["", "--depth=1", "--filter=blob:none"] {
        let project = cloned(options);
        project
            .sh("git config core.abbrev 12; git config core.whitespace -blank-at-eol; git notes add -m Noted
            git config --add remote.origin.fetch '+refs/pull/*:refs/remotes/pull/*'");
        project.commit("echo 'space ' >> a.txt");
        for purpose in [Purpose::Write, Purpose::Read, Purpose::Check] {
            assert_eq!(
                sh(project.lease(purpose, "any").path(), questions),
                project.sh(questions),
                "{options}"
            );
        }
    }
}

#[test]
fn the_work_differs_from_the_users_branches_whatever_they_are_called() {
    let project = cloned("");
    project.sh("git branch work/old; git branch Work-2");
    let work = project.work("echo new > new");
    let workspace = project.pool().lease(Purpose::Check, &work.commit, "checks").unwrap();
    for base in ["trunk", "origin/trunk", "@{u}", "work/old"] {
        assert_eq!(sh(workspace.path(), &format!("git diff --name-only {base}...HEAD")), "new");
    }
    assert_eq!(sh(workspace.path(), "git branch --show-current"), "work-3");
}

#[test]
fn unfinished_work_and_broken_refs_are_not_shown() {
    let project = Project::new();
    project.sh(
        "echo x >> a.txt; git stash -q; git update-ref refs/gatecrew/run/base HEAD; git branch gatecrew/other
        git rev-parse HEAD | tr 0-9 1-90 > .git/refs/heads/broken; git switch -qc gatecrew/mine",
    );
    let names = "git for-each-ref --format='%(refname:short)' | xargs";
    assert_eq!(sh(project.lease(Purpose::Read, "any").path(), names), "gatecrew/mine trunk work");
}

#[test]
fn nothing_can_be_pushed_and_no_login_is_there() {
    let project = cloned("");
    project.sh("git remote add near ../origin; git remote set-url --push near ../origin
        git remote add far https://me:SECRET@forge.invalid/a/b.git; git config http.extraHeader 'Authorization: SECRET'
        git config url.https://SECRET@forge.invalid/.insteadOf forge:; git remote add short forge:a/c.git
        git config branch.next.remote https://SECRET@forge.invalid/a/b.git; git config github.token SECRET
        echo SECRET > .git/logins; git config credential.helper 'store --file .git/logins'; git config filter.x.clean cat");
    let (origin, workspace) = (project.top.join("origin"), project.lease(Purpose::Write, "author"));
    let before = sh(&origin, "git show-ref");
    for target in ["", "origin HEAD:new", "near HEAD:new", &format!("{} HEAD:new", origin.display())] {
        let said = sh(workspace.path(), &format!("! git -c push.default=current push {target} 2>&1"));
        assert!(said.contains("'push-from-a-gatecrew-workspace' not allowed"), "{said}");
    }
    assert_eq!(sh(&origin, "git show-ref"), before);
    let addresses =
        sh(workspace.path(), "! grep -r SECRET .git; git remote get-url far; git remote get-url short");
    assert_eq!(addresses, "https://forge.invalid/a/b.git\nhttps://forge.invalid/a/c.git");
    assert_eq!(sh(workspace.path(), "git fetch -q near; git rev-parse near/trunk"), project.head());
    assert!(project.repository().local_remotes().iter().all(|remote| *remote == origin));
}

#[test]
fn a_blind_workspace_has_no_other_ref_and_no_remote() {
    let project = cloned("");
    let workspace = project.lease(Purpose::Blind, "blind");
    let known = "git for-each-ref --format='%(refname)'; git remote; ! grep -r origin .git/config";
    assert_eq!(sh(workspace.path(), known), "refs/heads/work");
}

/// A project with `libs/sub`, which has a tag, and a submodule `inner` of its own.
fn with_submodules() -> Project {
    let (project, library, inner) = (Project::new(), Project::new(), Project::new());
    let git = "git -c protocol.file.allow=always submodule -q";
    library.commit(&format!("{git} add {} inner", inner.root.display()));
    library.sh("git tag -a lib-1 -m Release");
    project.commit(&format!(
        "{git} add --name named {} libs/sub; {git} update --init --recursive; git tag v1
        git config submodule.named.url https://me:SECRET@forge.invalid/sub.git",
        library.root.display()
    ));
    project
}

#[test]
fn a_submodule_answers_for_itself_and_needs_no_update() {
    let project = with_submodules();
    let questions = "git submodule -q update --init --recursive; git submodule status --recursive; git status --porcelain
        git ls-files --recurse-submodules; cd libs/sub; git describe; git log --format=%H; git remote get-url origin";
    let (expected, before) = (project.sh(questions), project.fingerprint());
    for purpose in [Purpose::Write, Purpose::Read, Purpose::Check] {
        let mut workspace = project.lease(purpose, "first");
        workspace.begin_setup().unwrap();
        assert_eq!(sh(workspace.path(), questions), expected);
        workspace.mark_setup().unwrap();
        workspace.set_note(Some("set up")).unwrap();
        sh(
            workspace.path(),
            "! grep -r SECRET .git || exit; cd libs/sub; git tag -d lib-1; git switch -qc mine",
        );
        assert_eq!(workspace.snapshot().unwrap().left_out, []);
        let mut confinement = Confinement::new(Mechanism::Landlock);
        workspace.confine(&mut confinement);
        assert!(
            confinement.readable.contains(&project.root.join(".git/modules/named/modules/inner/objects"))
        );
        drop(workspace);

        let workspace = project.lease(purpose, "second");
        assert_eq!((workspace.note(), &sh(workspace.path(), questions)), (Some("set up"), &expected));
    }
    assert_eq!(project.fingerprint(), before);
}

#[test]
fn a_blind_workspaces_submodule_has_its_commit_alone() {
    let project = with_submodules();
    let known = "git submodule -q update --init --recursive; git status --porcelain; cd libs/sub
        git rev-list --all HEAD; git remote; git show HEAD:a.txt; ls .git/objects/info";
    let commit = project.sh("git rev-parse HEAD:libs/sub");
    assert_eq!(sh(project.lease(Purpose::Blind, "blind").path(), known), format!("{commit}\none"));
}

#[test]
fn fifty_thousand_refs_are_one_file() {
    let project = Project::new();
    project.sh("seq -w 50000 | sed \"s|^|$(git rev-parse HEAD) refs/tags/v|\" > .git/packed-refs");
    let workspace = project.lease(Purpose::Check, "checks");
    assert_eq!(
        sh(workspace.path(), "git tag | wc -l | xargs; git rev-parse v31415; find .git/refs -type f"),
        format!("50000\n{}\n.git/refs/heads/work", project.head())
    );
}

#[test]
fn a_filter_finds_the_key_and_settings_that_its_script_names() {
    let project = Project::new();
    project.commit(
        r#"mkdir .git/vault; echo n-za-m > .git/vault/key; git config cipher.letters a-z
        echo 'tr "$(git config cipher.letters)" "$(cat "$(git rev-parse --git-common-dir)/vault/key")"' > turn.sh
        git config filter.turn.clean 'sh turn.sh'; git config filter.turn.smudge 'sh turn.sh'; git config filter.turn.required true
        echo 'hidden filter=turn' > .gitattributes; echo abc > hidden"#,
    );
    let work = project.work("echo abd > hidden; git stash -q; grep -q abc hidden; git stash pop -q");
    assert_eq!(project.sh(&format!("git show {}:hidden", work.commit)), "noq");
}

#[test]
#[ignore = "needs git-crypt; .ci/git-tools runs it"]
fn git_crypt_works_as_in_the_checkout() {
    let project = Project::new();
    project.commit(
        "git-crypt init; echo 'hidden filter=git-crypt diff=git-crypt' > .gitattributes; echo a line that is longer than the header > hidden",
    );
    project.sh("git-crypt export-key ../key; git worktree add -q --no-checkout ../linked
        mkdir -p .git/worktrees/linked/git-crypt/keys; cp ../key .git/worktrees/linked/git-crypt/keys/default");
    let linked = Repository::discover(&project.top.join("linked")).unwrap();
    let linked = gatecrew_workspace::Pool::open(&linked, &project.top.join("pool")).unwrap();
    for (pool, purpose) in
        [(project.pool(), Purpose::Write), (project.pool(), Purpose::Blind), (linked, Purpose::Write)]
    {
        let mut workspace = pool.lease(purpose, &project.head(), "author").unwrap();
        let script = "touch hidden; git status --porcelain; echo two >> hidden; git diff | tail -2; git commit -qam Two";
        assert_eq!(sh(workspace.path(), script), " a line that is longer than the header\n+two");
        let file = format!("{}:hidden", workspace.snapshot().unwrap().commit);
        assert_eq!(
            project.sh(&format!("git show {file} | grep -ac GITCRYPT; git cat-file --filters {file}")),
            "1\na line that is longer than the header\ntwo"
        );
    }
}

#[test]
#[ignore = "needs Git LFS; .ci/git-tools runs it"]
fn git_lfs_finds_its_files_without_the_remote() {
    let project = cloned("");
    project.commit("git lfs install --local; git lfs track '*.bin'; echo large > a.bin");
    let workspace = project.lease(Purpose::Write, "author");
    assert_eq!(sh(workspace.path(), "rm a.bin; git checkout -q a.bin; cat a.bin"), "large");
    assert!(workspace.readable().contains(&project.root.join(".git/lfs/objects")));
}

#[test]
#[ignore = "needs Git LFS; .ci/git-tools runs it"]
fn a_push_uploads_the_files_of_git_lfs() {
    let project = cloned("");
    project.commit("git lfs install --local; git lfs track '*.bin'; echo large > a.bin");
    project.repository().remote().unwrap().push(&project.head(), "work").unwrap();
    assert_eq!(sh(&project.top, "find origin/.git/lfs/objects -type f -exec cat {} +"), "large");
}
