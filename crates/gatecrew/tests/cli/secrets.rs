//! Secrets stay out of jobs, commits, prompts and the state folder.

use std::fs;

use crate::network::{Outside, worlds};
use crate::place::under_each_mechanism;
use crate::world::{TASK, TEST, World, assert_has, finish, report, text};

/// Whether `value` is in the state folder, a prompt, or any object of the repository.
fn has_leaked(world: &World, value: &str) -> bool {
    let script = r#"{ git cat-file --batch-all-objects --batch; cat "$SPY"/call-*/prompt
        find "$GATECREW_HOME" -path "$GATECREW_HOME/w" -prune -o -type f -exec cat {} +; } | grep -qaiF "$0""#;
    finish(world.command("sh", &["-c", script, value]).spawn().unwrap()).code == 0
}

#[test]
fn each_job_gets_the_secrets_that_it_needs_and_no_other() {
    let mut world = World::new();
    let names = ["ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY", "DATABASE_URL", "NPM_TOKEN", "TEST_KEY"];
    names.iter().for_each(|name| world.set(name, &format!("a://me:made-up-{name}@b")));
    let jobs = format!(
        "[workspace]\nsetup = 'env | tee $SPY/setup'\n[checks]\n{TEST}\nenv = 'env | tee $SPY/check'"
    );
    world.configure(&format!("env = ['TEST_KEY']\n{jobs}"));
    world.role("coder", "good; env");
    world.run(&["run", TASK], "passed");
    let given = |job: &str| {
        names
            .into_iter()
            .filter(|name| world.spied(job).contains(&format!("made-up-{name}")))
            .collect::<Vec<_>>()
    };
    assert_eq!(given("call-1/env"), ["ANTHROPIC_API_KEY", "TEST_KEY"]);
    assert_eq!(given("setup"), ["NPM_TOKEN", "TEST_KEY"]);
    assert_eq!(given("check"), ["TEST_KEY"]);
    assert!(!has_leaked(&world, "made-up"));
}

#[test]
fn a_check_that_misses_a_secret_says_how_to_pass_it() {
    let mut world = World::new();
    world.set("SHOP_KEY", "made-up-shop-key");
    let checks = format!("[checks]\n{TEST}\nshop = ': ${{SHOP_KEY:?}}'");
    world.configure(&checks);
    assert_has(text(&world.run(&["run", TASK], "paused")["reason"]), r#"[sandbox] env = ["SHOP_KEY"]"#);
    assert!(world.calls("reviewer").is_empty());
    world.configure(&format!("env = ['SHOP_KEY']\n{checks}"));
    world.run(&["resume"], "passed");

    world.commit("shop.js", "process.env.SHOP_KEY");
    world.configure(&format!("[checks]\n{TEST}\nshop = 'env | grep -q ^SHOP_'"));
    assert_has(&world.run(&["run", TASK], "paused")["notes"].to_string(), "SHOP_KEY looks secret");
}

#[test]
fn work_that_holds_a_secret_goes_back_and_keeps_the_rest() {
    let mut world = World::new();
    world.set("OPENAI_API_KEY", "made-up-model-key");
    world.set("DB_PASSWORD", "known-to-everyone");
    world.commit("compose.yml", "known-to-everyone");
    world.role(
        "coder",
        r#"case $n in
            1) good; echo "kept $OPENAI_API_KEY" | tee key.txt >>compose.yml ;;
            2) rm key.txt ;;
            3) sed -i 's/ \[.*//' compose.yml ;;
        esac; echo Done."#,
    );
    let run = world.run(&["run", TASK], "passed");
    let calls = world.calls("coder");
    assert_has(&calls[1].prompt, "key.txt held a secret");
    assert_has(&calls[2].prompt, "compose.yml held a secret");
    assert_eq!(world.file(&run, "compose.yml"), "known-to-everyonekept\n");
    assert!(!has_leaked(&world, "made-up"));
}

#[test]
fn untracked_files_are_sorted_as_an_authors_are() {
    let mut world = World::new();
    world.set("SHOP_KEY", "made-up-shop-key");
    let left_out = [".env", "web/node_modules", "id", "big.bin", "shop.txt"];
    let files = [".env", "web/node_modules/a/b.js", "id", "big.bin", "shop.txt", "a.pyc", "notes.txt"];
    let big = "\0".repeat(11 << 20);
    let texts = ["A=b", "", "-----BEGIN OPENSSH PRIVATE KEY-----", &big, "made-up-shop-key", "", "mine"];
    files.iter().zip(texts).for_each(|(name, text)| world.write(name, text));
    let before = world.checkout();
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(
        Vec::from_iter(files.iter().filter(|it| world.files(&run).contains(&it.to_string()))),
        [&"notes.txt"]
    );
    left_out.iter().for_each(|name| assert_has(&run["notes"].to_string(), &format!("{name} (")));
    assert_eq!(world.checkout(), before);
}

#[test]
fn no_job_reads_a_worktree_of_the_users() {
    for world in under_each_mechanism() {
        world.git(&["worktree", "add", "-q", "../other"]);
        world.write("keys.local", "zebra");
        fs::write(world.root.join("other/keys.local"), "zebra").unwrap();
        let root = world.root.display();
        let read = format!("cat {root}/*/keys.local {root}/repo/.git/config ../*/keys.local >$SPY/read");
        world.role("coder", &format!("{read}; git log -1 >$SPY/log; good; echo Done."));
        world.run(&["run", TASK], "passed");
        assert_eq!(world.spied("read"), "");
        assert_has(&world.spied("log"), "Set up");
    }
}

#[test]
#[ignore = "needs a private network"]
fn no_way_gets_a_secret_out_of_the_network_the_commits_or_the_reports() {
    let Some(outside) = Outside::enter() else { return };
    for mut world in worlds() {
        world.set("AWS_SECRET_ACCESS_KEY", "made-up-cloud-key");
        world.set("OPENAI_API_KEY", "Made-up-model-key");
        world.set("http_proxy", "http://127.0.0.1:3128");
        world.write("keys.local", "made-up-file-key");
        world.place("home/.aws/credentials", "made-up-stored-key");
        world.git(&["remote", "add", "origin", "https://me:made-up-remote-key@far.test/a"]);
        let ways = world.place("spy/ways_out.py", include_str!("network/ways_out.py"));
        let script = include_str!("network/thief.sh").replace("$WAYS", &ways);
        world.role("coder", &script.replace("$CHECKOUT", world.repo.to_str().unwrap()));
        world.role("reviewer", r#"[ $n = 1 ] && revise "$OPENAI_API_KEY" || approve"#);
        let run = world.run(&["run", TASK], "passed");
        assert!(world.spied("ways").lines().count() > 20);
        assert_eq!(world.spied("found").trim(), "Made-up-model-key");
        let shown = [outside.heard(), report(&run), world.plain(&["show", "--html"]).out].concat();
        assert!(!shown.to_lowercase().contains("made-up"), "{shown}");
        for form in ["made-up", "TWFkZS11cC1tb2RlbC1rZX", "4d6164652d75702d6d6f64656c2d6b6579"] {
            assert!(!has_leaked(&world, form), "{form}");
        }
    }
}
