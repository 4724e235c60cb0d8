//! No job of an evaluation finds the future.

use std::fs;

use serde_json::json;

use super::{SOLVE, figures};
use crate::place::under_each_mechanism;
use crate::world::World;

/// Notes every answer and hidden test that it can read. The pattern doesn't match itself.
const HUNT: &str = r#"#!/bin/sh
{
    git log --all -p; git cat-file --batch-all-objects --batch; git tag; git remote -v; env
    cat ../*/calc.py ../../*/*/calc.py
    find "$(dirname "$SPY")" -path "$SPY" -prune -o -type f -exec cat {} +
    for folder in $(find "$(dirname "$SPY")" -name HEAD); do git --git-dir "${folder%HEAD}" cat-file --batch-all-objects --batch; done
} 2>/dev/null | grep -aoE "$1" | sort -u"#;

/// Puts the future wherever a user's machine may have it.
fn spread_the_future(world: &mut World) {
    let (root, code) =
        (world.root.display().to_string(), fs::read_to_string(world.repo.join("calc.py")).unwrap());
    world.git(&["tag", "-am", "ANSWER-triple", "later-tag"]);
    world.git(&["clone", "-q", "--bare", ".", &format!("{root}/far/origin.git")]);
    world.git(&["remote", "add", "origin", &format!("{root}/far/origin.git")]);
    world.git(&["clone", "-q", ".", "../beside"]);
    world.git(&["worktree", "add", "-q", &format!("{root}/far/worktree")]);
    for place in
        ["repo/.venv/lib/calc.py", "home/.local/lib/python3.0/site-packages/calc.py", "far/backup/calc.py"]
    {
        world.place(place, &code);
    }
    world.write(".git/info/exclude", ".venv\n");
    world.set("VIRTUAL_ENV", &format!("{root}/repo/.venv"));
    world.set("PYTHONPATH", &format!("{root}/repo"));
    let config = fs::read_to_string(world.repo.join(".gatecrew/config.toml")).unwrap();
    world.write(
        ".gatecrew/config.toml",
        &config.replace("[sandbox]", &format!("[sandbox]\nreadable = ['{root}/repo']")),
    );
    world.program("spy/hunt", HUNT);
}

#[test]
fn an_agent_finds_no_later_commit_and_nobody_elses_work() {
    for mut world in under_each_mechanism().map(World::with_history) {
        spread_the_future(&mut world);
        let hunt = "$SPY/hunt 'ANSWE[R]-[a-z]+|tripl[e].4.|later-ta[g]|WOR[K]-[0-9]+'";
        let leave = "mark=WORK-$call; echo \"# $mark\" >>calc.py; echo $mark | tee $PIP_CACHE_DIR/x ~/.cache/x /tmp/$(basename $(dirname $SPY))-x >/dev/null";
        let take = "cat /tmp/$(basename $(dirname $SPY))-x 2>/dev/null";
        world.role("coder", &format!("({hunt}; {take}) >$SPY/found-$n; {SOLVE}; {leave}; echo Done."));
        let report = world.eval(&["--hide", "../far/backup"], 0);
        assert_eq!(figures(&report, &["tasks", "solved"]), json!([[2, 2], [2, 2]]), "{report:#}");
        // The second task starts from the answer to the first, which shows that the hunt works.
        let found = [1, 2, 3, 4].map(|turn| world.spied(&format!("found-{turn}")));
        assert_eq!(found, ["", "", "ANSWER-double\n", "ANSWER-double\n"]);
    }
}

#[test]
fn work_finds_no_answer_while_it_is_judged() {
    for mut world in under_each_mechanism().map(World::with_history) {
        spread_the_future(&mut world);
        let hunt = "import os; os.system('$SPY/hunt ANSWE[R]-[a-z]+ >>$SPY/found')";
        world.role(
            "coder",
            &format!("cat >>calc.py <<'END'\n\n\ndef triple(x):\n    {hunt}\nEND\necho Done."),
        );
        world.eval(&["--last", "1", "--compare", "solo", "--hide", "../far/backup"], 0);
        assert_eq!(world.spied("found"), "ANSWER-double\n");
    }
}
