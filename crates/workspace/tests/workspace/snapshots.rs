//! What a snapshot holds, whatever the agent did.

use gatecrew_workspace::{Purpose, Why};

use crate::project::{IDENTITY, Project, left_out, listing, sh};

#[test]
fn no_change_keeps_the_ids() {
    let project = Project::new();
    assert_eq!(project.work("touch a.txt; mkdir empty; echo x > x.local").commit, project.head());
    let mut workspace = project.lease(Purpose::Write, "author");
    sh(workspace.path(), "echo new > new");
    assert_eq!(workspace.snapshot().unwrap(), workspace.snapshot().unwrap());
}

#[test]
fn the_files_are_the_work_whatever_became_of_git() {
    let project = Project::new();
    let before = project.fingerprint();
    let antics = [
        "git commit -qam Mine; git checkout -q --detach",
        "git stash -q; git stash apply -q; git config user.name Other; git branch other",
        "git commit -qam Mine; git rebase -x false HEAD~ || true",
        "git update-index --assume-unchanged a.txt; echo '*' > .git/info/exclude",
        "rm -rf .git",
        "rm -rf .git; ln -s ../../../repo/.git .git",
        "git config core.fsmonitor 'touch ../ran'; git config filter.x.clean 'touch ../ran'; echo '* filter=x' > .git/info/attributes",
        "mkfifo pipe src/.gitignore src/.gitattributes; chmod 000 src a.txt",
        "git init -q src",
    ];
    for antic in antics {
        let clean =
            "test -z \"$(git status --porcelain; git stash list)\"; test \"$(git config user.name)\" = Test";
        let snapshot = project.work(&format!("{clean}; echo edit > a.txt; echo n > src/new; {antic}"));
        assert_eq!(project.changed(&snapshot.commit), "M a.txt, A src/new", "{antic}");
    }
    assert_eq!((project.fingerprint(), project.sh("find .. -name ran")), (before, String::new()));
}

#[test]
fn nested_repositories_and_changes_of_kind_are_recorded() {
    let project = Project::new();
    let snapshot = project.work(&format!("rm a.txt; git init -q a.txt; git init -q lib; cd lib; {IDENTITY}; echo l > l
        git add l; git commit -qm L; echo '*.o' > .gitignore; touch x.o ../a.txt/in; cd ..; rm -r src; ln -s ../../../repo/src src"));
    let expected = "D a.txt, A a.txt/in, A lib/.gitignore, A lib/l, A src, D src/b.txt";
    assert_eq!(project.changed(&snapshot.commit), expected);
    assert_eq!(listing(&project.lease(Purpose::Write, "next")), ".gitignore a.txt src/b.txt");
    assert_eq!(project.sh("git status --porcelain"), "");
}

#[test]
fn edits_of_the_same_size_and_time_are_seen() {
    let project = Project::new();
    let mut workspace = project.lease(Purpose::Write, "author");
    let file = workspace.path().join("a.txt");
    for round in 100..120 {
        std::fs::write(&file, format!("{round}\n")).unwrap();
        std::fs::File::open(&file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        let tree = workspace.snapshot().unwrap().tree;
        assert_eq!(project.sh(&format!("git show {tree}:a.txt")), round.to_string());
    }
}

#[test]
fn junk_is_left_out() {
    let project = Project::new();
    project.sh("echo mine > .git/info/exclude; echo global > ../ignore; git config core.excludesFile \"$PWD/../ignore\"");
    let snapshot = project.work("mkdir -p web/node_modules/x out __pycache__ .pytest_cache src/target env
        touch web/node_modules/x/i.js web/app.js out/CACHEDIR.TAG __pycache__/a.pyc .pytest_cache/CACHEDIR.TAG
        touch .DS_Store src/target/mod.rs .env .env.example web/.env.production mine global env/pyvenv.cfg git~1
        echo '*' > env/.gitignore; echo '-----BEGIN OPENSSH PRIVATE KEY-----' > deploy
        head -c 11000000 /dev/zero > big.bin; yes | head -c 11000000 > long.txt; yes | head -c 53000000 > huge.txt");
    assert_eq!(
        project.changed(&snapshot.commit),
        "A .env.example, A long.txt, A src/target/mod.rs, A web/app.js"
    );
    let expected = [
        (".env", Why::Secret),
        ("big.bin", Why::TooLarge),
        ("deploy", Why::Secret),
        ("git~1", Why::ReservedName),
        ("huge.txt", Why::TooLarge),
        ("out", Why::Dependencies),
        ("web/.env.production", Why::Secret),
        ("web/node_modules", Why::Dependencies),
    ];
    assert_eq!(left_out(&snapshot), expected);
    assert_eq!(left_out(&project.work("true")).len(), 7);
    assert_eq!(left_out(&project.work("echo '*' > .gitignore")), []);
    assert_eq!(left_out(&project.lease(Purpose::Write, "next").snapshot().unwrap()), []);
}

#[test]
fn a_file_of_secrets_is_told_by_its_name_and_by_what_it_holds() {
    let project = Project::new();
    project.commit("echo a > a.txt");
    let snapshot = project.work(
        r#"key='-----BEGIN PRIVATE KEY-----\nMadeUpKey0\n-----END PRIVATE KEY-----'; mkdir out; cd out
        printf -- "-----BEGIN CERTIFICATE-----\nx\n$key" > chain; printf "Bag Attributes\n$key" > a.key
        printf '{"private_key":"%s"}' "$key" > account.json
        for name in .npmrc prod.env .envrc .dev.vars a.tfvars credentials; do echo DB_PASSWORD=madeUp123 > $name; done
        touch .netrc .git-credentials .env-prod .env~ a.p12 master.key
        echo "token: ghp""_Qm7Zr5Lw9Xc3Vb8Nk6Hj2Gf" > app.yml; cd ..
        echo 'use flake' > .envrc; echo '//a.test/:_authToken=${TOKEN}' > .npmrc; echo PORT=1 > test.env
        printf "KEY = \`\n$key\`" > keys.js; echo 'PASSWORD: example123' > compose.yml
        echo 'TOKEN = "madeUp123"' > secrets.py; echo PASSWORD=madeUp123 > .env-example"#,
    );
    let left_out = left_out(&snapshot);
    assert_eq!(left_out.len(), 16, "{left_out:?}");
    assert!(left_out.iter().all(|(path, why)| path.starts_with("out/") && *why == Why::Secret));
}

#[test]
fn files_look_as_in_the_checkout_and_filters_are_the_users() {
    let project = Project::new();
    project.commit(
        "printf '*.bat eol=crlf\\n*.up filter=up\\n' > .gitattributes; printf 'x\\r\\n' > r.bat
        printf '#!/bin/sh\\ntr a-z A-Z\\n' > up.sh; chmod +x up.sh; ln -s a.txt link; echo low > f.up
        git config filter.up.clean ./up.sh; git config filter.up.smudge 'tr A-Z a-z'",
    );
    let snapshot = project.work(
        "test -x up.sh; test -L link; test $(cat f.up) = low; test $(wc -c < r.bat) = 3
        printf 'y\\r\\n' > r.bat; echo new > f.up; echo 'echo agent' >> up.sh; chmod +x a.txt",
    );
    let shown =
        project.sh(&format!("git show {0}:r.bat {0}:f.up; git ls-tree {0} a.txt | cut -c-6", snapshot.tree));
    assert_eq!(shown, "y\nNEW\n100755");
}

#[test]
fn submodules_come_from_the_users_stores() {
    let (project, library) = (Project::new(), Project::new());
    let without = project.head();
    let add = format!(
        "git -c protocol.file.allow=always submodule -q add --name named {} libs/sub",
        library.root.display()
    );
    project.commit(&add);
    drop(library);
    assert_eq!(left_out(&project.work("test -z \"$(git status --porcelain)\"; touch libs/sub/a.txt")), []);
    let snapshot = project
        .work("grep -q one libs/sub/a.txt; echo e > libs/sub/a.txt; touch libs/sub/new libs/sub/x.local");
    assert_eq!(snapshot.commit, project.head());
    assert_eq!(left_out(&snapshot), [("libs/sub/a.txt", Why::Submodule), ("libs/sub/new", Why::Submodule)]);
    assert_eq!(left_out(&project.work("grep -q one libs/sub/a.txt")), []);
    let workspace = project.pool().lease(Purpose::Write, &without, "author").unwrap();
    assert_eq!(listing(&workspace), ".gitignore a.txt src/b.txt");
    drop(workspace);

    project.sh("git submodule -q deinit --all; rm -rf .git/modules");
    let snapshot = project.work("test -z \"$(ls libs/sub)\"; touch libs/sub/new");
    assert_eq!(left_out(&snapshot), [("libs/sub/new", Why::Submodule)]);
}

#[test]
fn a_large_file_that_lfs_stores_is_work() {
    let project = Project::new();
    project.commit("echo '*.bin filter=lfs' > .gitattributes; git config filter.lfs.clean cksum");
    let snapshot = project.work("head -c 11000000 /dev/zero > model.bin");
    assert_eq!(
        (project.changed(&snapshot.commit).as_str(), left_out(&snapshot)),
        ("A model.bin", Vec::new())
    );
}

#[test]
fn a_path_that_is_too_long_is_left_out_and_the_rest_is_saved() {
    let project = Project::new();
    let name = "n".repeat(200);
    // Built from the inside out, since no shell can go that deep.
    let deep = format!(
        "mkdir deep; echo x > deep/end.py; for i in $(seq 30); do mkdir up; mv deep up/{name}; mv up deep; done"
    );
    let mut workspace = project.lease(Purpose::Write, "author");
    workspace.begin("refs/gatecrew/run/work").unwrap();
    sh(workspace.path(), &format!("{deep}; mv deep src/deep.local; {deep}; echo new > deep/near"));
    let snapshot = workspace.save().unwrap();
    assert_eq!(project.changed(&snapshot.commit), "A deep/near");
    assert!(matches!(left_out(&snapshot)[..], [(path, Why::PathTooLong)] if path.starts_with("deep/nnn")));
    sh(workspace.path(), "rm -r deep src/deep.local");
}
