//! The tests of a project whose build tool gatecrew doesn't know, as its CI runs them or as that tool usually does.

use std::collections::BTreeSet;

use super::automation::Command;
use super::runs::{Kind, Runs, Tool, Use};
use super::tasks::is_fit;
use super::{Commands, Project, chain, quote};
use crate::paths::parent;

const fn test(start: &'static str) -> Tool {
    Tool::new(Kind::Test, start)
}

pub(super) const TOOLS: &[Tool] = &[
    test("prove"),
    test("bats"),
    test("busted"),
    test("shellspec"),
    test("Build test"),
    test("bazel test"),
    test("bazelisk test"),
    test("cabal test"),
    test("crystal spec"),
    test("deno test"),
    test("deno task test"),
    test("dub test"),
    test("dune runtest"),
    test("dune test"),
    test("forge test"),
    test("gleam test"),
    test("lein test"),
    test("nimble test"),
    test("rebar3 eunit"),
    test("rebar3 ct"),
    test("sbt test"),
    test("stack test"),
    test("zig build test"),
    test("make test"),
    test("make check"),
    test("test.sh"),
    test("tests.sh"),
    test("run-tests*"),
    test("run_tests*"),
    test("runtests*"),
];

/// Files that show a build tool, with its usual test command.
const USUAL: &[(&str, &str)] = &[
    ("Build.PL", "perl Build.PL && ./Build test"),
    ("Makefile.PL", "perl Makefile.PL && make test"),
    ("cpanfile", "prove -lr t"),
    ("dist.ini", "prove -lr t"),
    (".busted", "busted"),
    (".shellspec", "shellspec"),
    ("build.sbt", "sbt test"),
    ("build.zig", "zig build test"),
    ("deno.json", "deno test"),
    ("dune-project", "dune test"),
    ("foundry.toml", "forge test"),
    ("gleam.toml", "gleam test"),
    ("project.clj", "lein test"),
    ("shard.yml", "crystal spec"),
    ("stack.yaml", "stack test"),
];

pub(super) fn detect(project: &Project, runs: &Runs) -> Option<Commands> {
    let is_usable =
        |own: &&Use| is_fit(&own.run.command().all().into_iter().map(Command::line).collect::<Vec<_>>());
    let by_ci = chain(runs.suite(project, &[]).into_iter().filter(is_usable).map(Use::launched));
    let test = by_ci.map(|test| runs.prepared(project, test, "", true));
    Some(Commands { test: Some(test.or_else(|| guess(project))?), ..Commands::default() })
}

/// Only a command whose program is installed, since a role may find another way to run the tests.
fn guess(project: &Project) -> Option<String> {
    let has_tests = project.paths().any(crate::is_test_path) || project.has("build.zig");
    let marked =
        USUAL.iter().filter(|(file, _)| has_tests && project.has(file)).map(|(_, test)| (*test).to_owned());
    let busted =
        project.starting_with("spec/").any(|path| path.ends_with("_spec.lua")).then(|| "busted".to_owned());
    // Not `--recursive`, which would take in the tests of Bats's own libraries.
    let folders: BTreeSet<_> = project.tests(".bats").into_iter().map(parent).collect();
    let is_own = |folder: &&str| {
        (1..=2).contains(&folder.split_terminator('/').count())
            && !["bats", "fixture", "helper"].iter().any(|word| folder.contains(word))
    };
    let bats = folders.into_iter().filter(is_own).map(quote).reduce(|all, next| format!("{all} {next}"));
    let is_at_hand = |test: &String| test.split(' ').next().is_some_and(|program| project.installed(program));
    marked.chain(busted).chain(bats.map(|folders| format!("bats {folders}"))).find(is_at_hand)
}
