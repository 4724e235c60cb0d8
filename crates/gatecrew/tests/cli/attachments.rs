//! Files that the user attaches to a request.

use crate::place::under_each_mechanism;
use crate::world::{TASK, World, assert_has};

#[test]
fn authors_and_reviewers_get_attachments_as_they_were_and_no_commit_does() {
    for world in under_each_mechanism() {
        world.write("crash.local", "zebra");
        world.write("mockup.txt", "");
        let outside = world.place("home/a b.txt", "okapi");
        let read = r#"sed -n 's/^- .*: \(\/.*attached-.*\)/\1/p' $spy/call-$call/prompt |
            while read -r file; do cat "$file"; echo changed >"$file"; done >$SPY/$GATECREW_ROLE"#;
        world.role("coder", &format!("{read}; good; echo Done."));
        world.role("reviewer", &format!("{read}; approve"));
        world.run(
            &[
                "run",
                TASK,
                "--attach",
                "crash.local",
                "--attach",
                &outside,
                "--attach",
                "mockup.txt",
                "--max-calls",
                "1",
            ],
            "paused",
        );
        world.write("crash.local", "later");
        let run = world.run(&["resume", "--max-calls", "2"], "passed");
        assert_eq!([world.spied("coder"), world.spied("reviewer")], ["zebraokapi"; 2]);
        assert_eq!(
            world.git(&["diff", "--name-only", "HEAD", run["branch"].as_str().unwrap()]),
            "double.sh\n"
        );
    }
}

#[test]
fn what_cannot_be_attached_is_refused_before_any_call() {
    let world = World::new();
    std::fs::File::create(world.repo.join("big.local")).unwrap().set_len(101 << 20).unwrap();
    for (file, said) in
        [("absent", "absent can't be attached"), (".", "not a file"), ("big.local", "100 MiB")]
    {
        let done = world.plain(&["run", TASK, "--attach", file]);
        assert_eq!((done.code, world.calls("").len()), (2, 0));
        assert_has(&done.err, said);
    }
}
