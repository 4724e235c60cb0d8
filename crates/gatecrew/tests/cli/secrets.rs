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
    assert_has(&calls[1].prompt, "key.txt held a secret, the value of OPENAI_API_KEY");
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
fn a_test_that_skips_itself_for_want_of_a_secret_is_a_claim_until_that_is_passed() {
    let mut world = World::new();
    world.set("DATABASE_URL", "postgres://me:me@localhost/test");
    world.set("OPENAI_API_KEY", "made-up-model-key");
    world.commit(".github/release.js", "process.env.OPENAI_API_KEY");
    world.commit("db.sh", r#"echo 1..1; [ "$DATABASE_URL" ] && echo 'ok 1 db' || echo 'ok 1 db # SKIP'"#);
    let checks = format!("[checks]\n{TEST}\ndb = 'sh db.sh'");
    world.configure(&checks);
    world.role("reviewer", "approve | sed 's/\"met\"/\"cannot_tell\"/g'");
    let run = world.run(&["run", TASK], "paused");
    let line = r#"[sandbox] env = ["DATABASE_URL"]"#;
    assert_has(text(&run["reason"]), "Check db skipped tests");
    assert_has(text(&run["reason"]), line);
    assert_has(&run["notes"].to_string(), "although db.sh names it");
    assert!(!run.to_string().contains("OPENAI_API_KEY"));
    world.run(&["resume"], "paused");
    world.configure(&format!("env = ['DATABASE_URL']\n{checks}"));
    world.run(&["resume"], "passed");
}

#[test]
fn secrets_in_files_are_known_before_a_run_is_named() {
    let world = World::new();
    world.place("home/.npmrc", "//a.test/:_authToken=made-up-1-npm");
    world.place("home/.config/composer/auth.json", r#"{"github-oauth":{"a.test":"made-up-2-php"}}"#);
    world.place("home/.codex/auth.json", r#"{"OPENAI_API_KEY":"made-up-3-login"}"#);
    world.commit(".gitignore", ".env");
    let key = "-----BEGIN PRIVATE KEY-----\nmade-up-5-line\n-----END PRIVATE KEY-----";
    world.write(".env", &format!("SHOP_KEY=made-up-4-shop\nSIGNER=\"{key}\"\n"));
    world.configure(&format!("[workspace]\ncopy = ['.env']\n[checks]\n{TEST}\nshow = 'cat .env'"));
    world.write("notes.txt", "made-up-4-shop");
    world.role("coder", "good; cat .env ~/.npmrc ~/.config/composer/auth.json ~/.codex/auth.json");
    let run = world.run(&["run", "made-up-1-npm made-up-4-shop fails"], "passed");
    assert_has(&run["notes"].to_string(), "notes.txt (holds the value of SHOP_KEY in .env)");
    assert_has(&run["notes"].to_string(), "_authToken in .npmrc");
    world.run(&["revise", "--text", "made-up-2-php too"], "passed");
    assert!(!run.to_string().contains("made-up") && !has_leaked(&world, "made-up"));
}

#[test]
fn an_uncommitted_edit_loses_its_secret_and_excuses_no_copy() {
    let mut world = World::new();
    world.set("OPENAI_API_KEY", "made-up+model/key");
    world.commit("settings.sh", "KEY = None\n");
    let edit = "KEY = 'made-up+model/key'\nDEBUG = 1\n";
    world.write("settings.sh", edit);
    world.role("coder", "good; [ $n = 1 ] && echo made-up%2Bmodel%2Fkey >url.txt || rm url.txt; echo Done.");
    let run = world.run(&["run", TASK], "passed");
    assert_has(&run["notes"].to_string(), "settings.sh (holds the value of OPENAI_API_KEY)");
    assert_has(&world.file(&run, "settings.sh"), "OPENAI_API_KEY]'\nDEBUG = 1");
    assert_has(&world.calls("coder")[1].prompt, "url.txt held a secret");
    assert!(!run["notes"].to_string().contains("names it"));
    assert!(!has_leaked(&world, "made-up"));

    assert_eq!(world.plain(&["apply"]).code, 0);
    assert_eq!(fs::read_to_string(world.repo.join("settings.sh")).unwrap(), edit);
    world.git(&["add", "settings.sh"]);
    world.role("coder", "echo more >more.txt; echo Done.");
    assert!(!world.file(&world.run(&["run", TASK], "passed"), "settings.sh").contains("made-up"));
}

#[test]
fn a_value_that_the_repository_holds_is_excused_in_any_case() {
    let mut world = World::new();
    world.set("DB_PASSWORD", "Known-To-Everyone");
    world.commit("compose.yml", "Known-To-Everyone");
    world.role("coder", "good; echo known-to-everyone >more.yml; echo Done.");
    assert_eq!(world.file(&world.run(&["run", TASK], "passed"), "more.yml"), "known-to-everyone\n");
}

#[test]
fn a_failed_setup_names_the_variable_that_the_projects_settings_expand() {
    let mut world = World::new();
    world.set("PACKAGES_TOKEN", "made-up-token");
    world.commit(".npmrc", "//a.test/:_authToken=${PACKAGES_TOKEN}");
    world.configure(&format!("[workspace]\nsetup = 'env | grep -q ^PACKAGES_'\n[checks]\n{TEST}"));
    assert_has(text(&world.run(&["run", TASK], "paused")["reason"]), r#"env = ["PACKAGES_TOKEN"]"#);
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
