//! Reads what a command has printed and reported: its tests, and what tells its failure from another.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use gatecrew_error::{At, Result};
use gatecrew_plan::Check;
use gatecrew_process::{Line, Lines};
use gatecrew_project::{FailureCollector, stops_at_a_failure};
use gatecrew_protocol::{CheckResult, Tests, TestsEnding};
use gatecrew_results::{Collector, Request, Results, script};
use gatecrew_workspace::Workspace;

use super::lease::{Ended, Lease};
use super::overflow::Overflow;
use super::reports::{Reports, Variables};
use super::{EffectContext, Performer, with_tree};

/// How much of one line is looked at.
const LINE: usize = 8 << 10;
/// More failing tests than this are in the journal only as a digest.
const MOST_FAILURES: usize = 1_000;

/// What a command's output has shown, beyond its `CheckResult`.
#[derive(Default)]
pub(super) struct Shown {
    pub tests: Results,
    /// It speaks of the way in which the runners were asked for results.
    mentions_the_request: bool,
}

impl Performer {
    /// Runs a check, with its runners asked for each test's result. `None` if the run was stopped meanwhile.
    pub(super) fn run_check(&self, lease: &mut Lease<'_>, check: &Check) -> Result<Option<Ended>> {
        let (paths, env) = (self.paths_in(&lease.workspace)?, self.sandbox.env(&self.run, &lease.workspace)?);
        let current = |name: &str| variable(&env, name).or_else(|| go_setting(&env, name));
        let may_be_cached =
            lease.workspace.carries_over() || check.only_reads() || check.builds() && !check.runs_tests();
        let script = script(&check.run, paths.iter().map(String::as_str), may_be_cached);
        let run = |lease: &mut Lease<'_>, current: Option<Variables<'_>>| {
            let folders = (lease.workspace.path(), lease.workspace.tmp());
            lease.reports = Some(Reports::expect(folders, &paths, check.junit.as_deref(), current)?);
            let ended = lease.run(&check.name, &check.run, &["-c", &script]);
            let were_answered = lease.reports.take().is_some_and(|reports| reports.were_answered());
            ended.map(|ended| ended.map(|ended| (ended, were_answered)))
        };
        let Some((asked, were_answered)) = run(lease, Some(&current))? else { return Ok(None) };
        // Asking must never be why a check is red. That is in doubt if no failing test explains it.
        let Shown { tests, mentions_the_request } = &asked.shown;
        let is_unexplained = were_answered && tests.count_failed() == 0 && !tests.is_cut_short;
        if asked.result.passed || !(is_unexplained || *mentions_the_request) {
            return Ok(Some(asked));
        }
        lease.workspace.restore()?;
        Ok(run(lease, None)?.map(|(plain, _)| plain))
    }

    /// Fills in `result` from its `output`. Only a check has `reports`, and only its tests are kept.
    pub(super) fn read_output(
        &self,
        context: &EffectContext,
        workspace: &Workspace,
        (output, reports): (&Overflow, Option<&Reports>),
        result: &mut CheckResult,
    ) -> Result<Shown> {
        if result.passed && reports.is_none() {
            return Ok(Shown::default());
        }
        let root = workspace.path().to_string_lossy();
        let (mut collector, mut mentions_the_request) = (Collector::new(&root), false);
        each_line(output, |line| {
            collector.push_line(line);
            mentions_the_request |= !result.passed && Request::is_mentioned(line);
        })?;
        for fault in reports.map(|reports| reports.read(&mut collector)).unwrap_or_default() {
            context.note(format!("Check {}: {fault} Mend the check's `junit`.", result.name));
        }
        let mut tests = collector.finish();
        // Names from a report have not come through the command's output.
        for names in [&mut tests.passed, &mut tests.failed] {
            names.iter_mut().for_each(|name| *name = gatecrew_process::redact(name));
            names.sort();
        }
        // The exit code may hide failures, as a pipe does. It hides none of a test that has passed on another try.
        let failing: Vec<String> = tests
            .failed
            .iter()
            .filter(|name| !(result.passed && tests.has_also_passed(name)))
            .cloned()
            .collect();
        let has_failed = !result.passed || !failing.is_empty() || tests.unnamed_failed > 0;
        tests.has_stopped = has_failed
            && tests.count_failed() > 0
            && (tests.has_stopped
                || with_tree(&self.repository, workspace.commit(), |tree| {
                    stops_at_a_failure(tree, &result.command)
                })?);
        if has_failed || tests.is_cut_short {
            let mut failures = FailureCollector::new(|path| workspace.path().join(path).is_file(), &root)
                .among(self.paths_in(workspace)?, &result.command)
                .about(&tests.failed);
            each_line(output, |line| failures.push_line(line))?;
            let failures = failures.finish();
            (result.excerpt, result.files) = (failures.excerpt.trim_end().to_owned(), failures.files);
            if has_failed {
                let diagnostics = if result.passed { Vec::new() } else { failures.diagnostics };
                result.failures = identify(&tests, &failing, diagnostics);
            }
        }
        result.tests = reports.map(|_| self.keep(&tests, !has_failed, output)).transpose()?;
        Ok(Shown { tests, mentions_the_request })
    }

    fn keep(&self, tests: &Results, is_green: bool, output: &Overflow) -> Result<Tests> {
        let ending = match () {
            () if tests.is_cut_short => TestsEnding::CutShort,
            () if tests.are_seen() => TestsEnding::Finished,
            () if tests.is_cached => TestsEnding::Cached,
            () => TestsEnding::Unseen,
        };
        let list = tests.are_seen().then(|| self.blobs.put(&serde_json::to_string_pretty(tests)?));
        Ok(Tests {
            ending,
            passed: tests.count_passed(),
            failed: tests.count_failed(),
            unnamed: tests.unnamed_passed.saturating_add(tests.unnamed_failed),
            list: list.transpose()?,
            names_failures: !is_green && !tests.failed.is_empty(),
            has_stopped: tests.has_stopped,
            lacks_failures: !is_green && (tests.unnamed_failed > 0 || output.has_gap()),
            has_namesakes: !is_green && tests.failed.iter().any(|name| tests.has_also_passed(name)),
        })
    }

    fn paths_in(&self, workspace: &Workspace) -> Result<Vec<String>> {
        let files = self.repository.listing(workspace.commit())?;
        Ok(files.iter().map(|file| file.path.to_string_lossy().into_owned()).collect())
    }
}

/// The `failing` tests, or else the `diagnostics`. Whatever could hide another failure counts as one itself.
fn identify(tests: &Results, failing: &[String], diagnostics: Vec<String>) -> Vec<String> {
    let (named, rest) = failing.split_at(failing.len().min(MOST_FAILURES));
    let mut failures = if named.is_empty() { diagnostics } else { named.to_vec() };
    if !rest.is_empty() {
        let digest = blake3::hash(rest.join("\n").as_bytes()).to_hex();
        failures.push(format!("{} more tests, with the digest {}", rest.len(), &digest[..16]));
    }
    let unnamed = (1..=tests.unnamed_failed).take(MOST_FAILURES);
    failures.extend(unnamed.map(|nth| format!("a test that the runner doesn't name ({nth})")));
    failures.extend(tests.is_cut_short.then(|| CheckResult::CUT_SHORT.to_owned()));
    failures
}

fn each_line(output: &Overflow, mut take: impl FnMut(&str)) -> Result<()> {
    let log = output.log();
    let mut take = |line: Line<'_>| take(&String::from_utf8_lossy(line.bytes));
    let (mut file, mut lines) = (BufReader::new(output.whole().at(log)?), Lines::new(LINE));
    while let bytes @ [_, ..] = file.fill_buf().at(log)? {
        let read = bytes.len();
        lines.push(bytes, &mut take);
        file.consume(read);
    }
    lines.finish(&mut take);
    Ok(())
}

fn variable(env: &[(OsString, OsString)], name: &str) -> Option<String> {
    let (_, value) = env.iter().rfind(|(known, _)| known == name)?;
    Some(value.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}

/// What `go env -w` has stored, which a variable of the same name would hide.
fn go_setting(env: &[(OsString, OsString)], name: &str) -> Option<String> {
    let below = |name: &str, rest: &str| variable(env, name).map(|folder| Path::new(&folder).join(rest));
    let usual = || match cfg!(target_os = "macos") {
        true => below("HOME", "Library/Application Support/go/env"),
        false => below("XDG_CONFIG_HOME", "go/env").or_else(|| below("HOME", ".config/go/env")),
    };
    let file = variable(env, "GOENV").map(PathBuf::from).or_else(usual).filter(|_| name.starts_with("GO"))?;
    let text = std::fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).map(str::to_owned)
}
