//! Odd repositories, and agents that use git as they please.

use std::collections::HashSet;
use std::fs;

use crate::live::HOLD;
use crate::world::{TASK, World, assert_has, finish, report, text};

#[test]
fn whatever_the_agent_does_with_git_its_files_are_the_work() {
    let world = World::new();
    let before = world.checkout();
    world.role(
        "coder",
        r#"{ echo 1 > one; git add -A; git commit -m One; git checkout --detach; echo 2 > add.sh; git stash
        git config core.hooksPath /nowhere; git branch -f main; git tag v1
        GIT_SEQUENCE_EDITOR='echo break >' git rebase -i HEAD; } >&2; good; echo Done."#,
    );
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(world.git(&["diff", "--name-only", "main", text(&run["branch"])]), "double.sh\none\n");
    assert_eq!((world.checkout(), world.git(&["tag"])), (before, String::new()));
}

#[test]
fn a_refusing_hook_and_a_failing_signer_are_named_and_the_work_is_kept() {
    let world = World::new();
    world.program("repo/.git/hooks/pre-commit", "exit 1");
    world.git(&["config", "commit.gpgsign", "true"]);
    world.git(&["config", "gpg.program", &world.program("signer", "read passphrase < /dev/tty")]);
    let run = world.run(&["run", TASK], "passed");
    ["pre-commit", "signing failed"].iter().for_each(|cause| assert_has(&run["notes"].to_string(), cause));
    assert!(world.files(&run).contains(&"double.sh".into()));
}

#[test]
fn any_kind_of_checkout_works() {
    let mut world = World::new();
    world.commit("more", "");
    world.git(&["branch", "-m", "trunk"]);
    world.git(&["worktree", "add", "--detach", "../linked"]);
    world.git(&["clone", "--depth=1", &format!("file://{}", world.repo.display()), "../nameless-shallow"]);
    for folder in ["repo", "linked", "nameless-shallow"] {
        world.repo = world.root.join(folder);
        let before = world.checkout();
        world.run(&["run", TASK], "passed");
        assert_eq!(world.checkout(), before);
    }
    world.git(&["init", "../empty"]);
    world.repo = world.root.join("empty");
    let refused = world.plain(&["run", TASK]);
    assert_eq!(refused.code, 2);
    assert_has(&refused.err, "no commits yet");
}

#[test]
fn submodules_links_modes_and_line_ends_are_as_in_the_checkout() {
    let world = World::new();
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "0".repeat(64));
    world.git(&["clone", ".", "../library"]);
    world.git(&["-c", "protocol.file.allow=always", "submodule", "add", "../library", "library"]);
    world.program("repo/tool", "true");
    std::os::unix::fs::symlink("add.sh", world.repo.join("link")).unwrap();
    world.write(".gitattributes", "*.bat eol=crlf\n*.bin filter=lfs -text\n");
    world.write("big.bin", &pointer);
    world.write("run.bat", "a\r\n");
    world.configure(
        "[checks]\ntest = './tool && test -L link && test -f library/add.sh && test $(wc -c < run.bat) = 3'",
    );
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(world.git(&["diff", "--name-only", "main", text(&run["branch"])]), "double.sh\n");
}

#[test]
fn odd_names_stay_names() {
    let world = World::new();
    world.role(
        "coder",
        "for f in 'a b' --all 'two\nlines' 日本語 ':(top)*'; do echo x > \"./$f\"; done; echo Done.",
    );
    let run = world.run(&["run", &"ログイン機能🙂".repeat(40)], "passed");
    let files = world.files(&run);
    assert!(
        ["a b", "--all", "two\nlines", "日本語", ":(top)*"]
            .iter()
            .all(|name| files.contains(&(*name).into()))
    );
    assert!(text(&run["branch"]).starts_with("gatecrew/ログイン機能"));
    assert_has(&world.calls("reviewer")[0].prompt, "日本語");
}

#[test]
fn junk_goes_back_to_the_author_and_is_never_committed() {
    let world = World::new();
    let litter =
        "mkdir node_modules; touch node_modules/x; echo K=1 > .env; head -c 11000000 /dev/zero > huge";
    world.role(
        "coder",
        &format!("good; if [ $n = 1 ]; then {litter}; else rm -r node_modules .env huge; fi; echo Done."),
    );
    world.run(&["run", TASK], "passed");
    let (told, ever) =
        (&world.calls("coder")[1].prompt, world.git(&["log", "--all", "--name-only", "--format="]));
    assert!(["node_modules", ".env", "huge"].iter().all(|junk| told.contains(junk) && !ever.contains(junk)));
}

#[test]
fn a_branch_that_is_checked_out_is_not_moved_under_the_user() {
    let world = World::new();
    world.role("coder", &format!("{HOLD}; good; echo Done."));
    let live = world.hold(&["run", TASK]);
    world.git(&["switch", "gatecrew/add-double-sh"]);
    let before = world.checkout();
    world.let_go();
    let done = live.finish();
    assert_eq!((done.code, world.checkout()), (3, before));
    assert_has(&done.out, "checked out");
    world.git(&["switch", "main"]);
    assert!(world.files(&world.run(&["resume"], "passed")).contains(&"double.sh".into()));
    assert_eq!(world.calls("").len(), 2);
}

#[test]
fn many_runs_at_once_share_no_branch_slot_or_port() {
    let world = World::new();
    let meet = "until [ $(wc -l < $SPY/ports) -ge 10 ]; do sleep 0.1; done";
    world.role("coder", &format!("echo $PORT >> $SPY/ports; {meet}; good $n; echo Done."));
    let engines: Vec<_> = (0..10).map(|_| world.gatecrew(&["run", TASK]).spawn().unwrap()).collect();
    engines.into_iter().map(finish).for_each(|done| assert_eq!(done.code, 0, "{done:#?}"));
    assert_eq!(world.git(&["branch", "--list", "gatecrew/*"]).lines().count(), 10);
    assert_eq!(world.spied("ports").lines().collect::<HashSet<_>>().len(), 10);
    assert_eq!(fs::read_dir(world.root.join("state/runs")).unwrap().count(), 10);
}

#[test]
fn checks_see_tags_and_the_change_since_origin_and_nothing_is_pushed() {
    let mechanisms: &[&str] = if cfg!(target_os = "linux") { &["namespaces", "landlock"] } else { &[""] };
    for mechanism in mechanisms {
        let mut world = World::new();
        world.set("GATECREW_SANDBOX", mechanism);
        world.configure(
            "[checks]\ntag = 'git describe | grep ^v1'\nspace = 'git diff --check origin/main...HEAD'",
        );
        world.git(&["tag", "-am", "Release", "v1"]);
        world.git(&["clone", "--bare", ".", "../origin"]);
        world.git(&["remote", "add", "-f", "origin", "../origin"]);
        let push = "git push origin HEAD:one; git remote set-url --push origin $(git remote get-url origin); git push origin HEAD:two";
        world.role(
            "coder",
            &format!("{push}; good more; [ $n = 2 ] || echo 'space ' >> double.sh; echo Done."),
        );
        world.run(&["run", TASK], "passed");
        assert_has(&world.calls("coder")[1].prompt, "trailing whitespace");
        assert_eq!(world.git(&["-C", "../origin", "branch"]), "* main\n");
    }
}

#[test]
fn a_run_started_in_a_subfolder_says_so_and_has_the_instructions_on_the_way_there() {
    let world = World::new();
    for (folder, word) in [("", "TOP"), ("apps/", "MIDDLE"), ("apps/shop/", "INNER"), ("apps/blog/", "OTHER")]
    {
        world.commit(&format!("{folder}AGENTS.md"), word);
    }
    let mut run = world.gatecrew(&["run", TASK, "--max-calls", "1"]);
    assert_eq!(finish(run.current_dir(world.repo.join("apps/shop")).spawn().unwrap()).code, 3);
    world.run(&["resume", "--max-calls", "2"], "passed");
    for call in world.calls("") {
        let places = ["TOP", "MIDDLE", "INNER", "for work in apps/blog\n\nOTHER", "the folder \"apps/shop\""]
            .map(|word| call.prompt.find(word));
        assert!(places[0].is_some() && places.is_sorted_by(|one, next| one < next), "{}", call.prompt);
    }
}

#[test]
fn ignored_source_is_put_to_author_and_reviewer_and_kept_and_build_output_is_not() {
    let world = World::new();
    world.commit(".gitignore", "lib/\ndist/\n");
    world.role(
        "coder",
        "good; mkdir -p web/lib dist; echo api | tee dist/bundle.js > web/lib/api.js; echo Done.",
    );
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(world.roles(), ["coder", "coder", "reviewer"]);
    let claims = world.calls("reviewer")[0].brief["claims"].to_string();
    for told in [&world.calls("coder")[1].prompt, &claims, &run["notes"].to_string()] {
        ["web/lib/api.js", "`lib/` in .gitignore, line 1"].iter().for_each(|words| assert_has(told, words));
        assert!(!told.contains("bundle.js"), "{told}");
    }
    assert_has(&report(&run), "web/lib/api.js");
    assert_eq!(world.plain(&["gc"]).code, 0);
    let kept = text(&run["notes"][1]).split(' ').next().unwrap();
    world.git(&["restore", "--source", kept, "web/lib/api.js"]);
    assert_eq!(fs::read_to_string(world.repo.join("web/lib/api.js")).unwrap(), "api\n");
}

#[test]
fn an_author_who_mends_the_ignore_rule_has_the_file_committed() {
    let world = World::new();
    world.commit(".gitignore", "lib/\n");
    world.role("coder", "mkdir -p web/lib; echo api > web/lib/api.js; [ $n = 1 ] || echo /lib/ > .gitignore; good; echo Done.");
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(
        (world.file(&run, "web/lib/api.js").as_str(), &run["ignored"]),
        ("api\n", &serde_json::json!([]))
    );
}
