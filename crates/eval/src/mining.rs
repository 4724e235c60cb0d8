//! Finds the recent commits that can be tasks, by running their tests. It calls no agent.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use gatecrew_error::{Error, Result};
use gatecrew_plan::Plan;
use gatecrew_views::words::{count, one_line, short_id};
use gatecrew_workspace::{Change, PastCommit, Repository, Seal};
use serde::{Deserialize, Serialize};

use crate::bench::{Bench, Progress, Watcher};
use crate::hidden_tests::{self, is_for_tests, may_hold_tests};
use crate::store::{Shelf, key};
use crate::verdict::Standard;

/// How many commits are looked at.
const LOOK_BACK: usize = 2000;
/// After so many commits in a row whose tests can't be run, older ones are no likelier to work with today's tools.
const PATIENCE: usize = 15;
/// No message describes a change to more files than this, tests aside.
const MOST_FILES: usize = 20;
const COPY: &str = "search";

/// A commit whose tests fail before it and pass after.
#[derive(Clone)]
pub struct Task {
    pub commit: String,
    pub parent: String,
    /// What agents are asked: its message.
    pub text: String,
    pub(crate) plan: Plan,
    pub(crate) proof: Proof,
    /// Stands for the commit and for how it is judged.
    pub(crate) key: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Proof {
    pub standard: Standard,
    /// How long setup and the tests take on the commit.
    pub time: Duration,
}

/// What running a commit's tests has shown.
#[derive(Serialize, Deserialize)]
enum Trial {
    Task(Proof),
    /// The tests don't pass on the commit itself.
    Broken(String),
    NoTask(String),
}

impl Task {
    pub fn subject(&self) -> String {
        subject(&self.text)
    }
}

fn subject(message: &str) -> String {
    one_line(message.lines().next().unwrap_or_default(), 72)
}

struct Search<'a> {
    bench: &'a Bench,
    head: &'a str,
    seal: &'a Seal,
    /// Commits are tried under the same seal as the work on them will be. It is made for the first that isn't known.
    copy: OnceCell<Repository>,
}

/// The `most` latest tasks that lead to `head`, oldest first.
pub(crate) fn find(
    bench: &Bench,
    head: &str,
    most: usize,
    seal: &Seal,
    watcher: Watcher,
) -> Result<Vec<Task>> {
    let found = Search { bench, head, seal, copy: OnceCell::new() }.tasks(most, watcher);
    if bench.stop.is_fired() {
        return found;
    }
    bench.discard(COPY).and(found)
}

impl Search<'_> {
    fn tasks(&self, most: usize, watcher: Watcher) -> Result<Vec<Task>> {
        let Bench { repository, store, .. } = self.bench;
        let history = repository.history(self.head, LOOK_BACK)?;
        let (mut tasks, mut broken, mut first_refusal) = (Vec::new(), Vec::new(), None);
        let mut taken = HashSet::new();
        for past in &history {
            if tasks.len() == most || broken.len() == PATIENCE {
                break;
            }
            self.bench.go_on()?;
            let Some(changes) = self.candidate(past)? else { continue };
            // One fix may have been picked onto several branches, and must count once.
            let added = hidden_tests::added(repository, &changes)?;
            let likeness = (
                text(&past.message),
                Vec::from_iter(changes.iter().map(|it| it.path.clone())),
                added.clone(),
            );
            if taken.contains(&likeness) {
                continue;
            }
            let name = format!("{} {}", short_id(&past.id), subject(&past.message));
            let Some(plan) = self.bench.plan_for(&past.id)? else {
                first_refusal.get_or_insert(format!("{name}: no check that runs its tests was found"));
                continue;
            };
            let settings = &plan.settings;
            let key = key(&(&past.id, &settings.checks, &settings.workspace, &settings.services))?;
            let known = store.get(Shelf::Commits, &key)?;
            let is_new = known.is_none();
            watcher(Progress::Busy(format!("{} of {most} tasks found. Testing {name}", tasks.len())));
            let trial = match known {
                Some(known) => known,
                None => self.try_out(past, &changes, &added, &plan)?,
            };
            let verdict = match &trial {
                Trial::Task(_) => format!("task {}: {name}", tasks.len() + 1),
                Trial::Broken(why) | Trial::NoTask(why) => {
                    first_refusal.get_or_insert(format!("{name}: {why}"));
                    format!("no task: {name}: {why}")
                }
            };
            if is_new {
                watcher(Progress::Line(verdict));
            }
            if matches!(trial, Trial::Broken(_)) {
                broken.push((key, trial));
                continue;
            }
            // The machine may be to blame for those, so they are kept only now that an older commit has worked.
            broken.drain(..).try_for_each(|(key, trial)| store.put(Shelf::Commits, &key, &trial))?;
            if is_new {
                store.put(Shelf::Commits, &key, &trial)?;
            }
            if let Trial::Task(proof) = trial {
                taken.insert(likeness);
                let (commit, parent) = (past.id.clone(), past.parents[0].clone());
                tasks.push(Task { commit, parent, text: text(&past.message), plan, proof, key });
            }
        }
        if tasks.is_empty() {
            let (looked_at, example) =
                (count(history.len(), "commit"), first_refusal.map(|why| format!("\n{why}")));
            let error = format!(
                "no task was found in the latest {looked_at}. A task is a commit that changes code and tests, and whose \
                 tests fail before it and pass after.{}",
                example.unwrap_or_default()
            );
            let hint = "the tests must work in a new clone: set [checks] and [workspace] setup in .gatecrew/config.toml";
            return Err(Error::usage(error).hint(hint));
        }
        tasks.reverse();
        Ok(tasks)
    }

    /// Its changes, unless one look shows that it is no task. The answer to a revert is in the past.
    fn candidate(&self, past: &PastCommit) -> Result<Option<Vec<Change>>> {
        let [parent] = &past.parents[..] else { return Ok(None) };
        if past.message.is_empty() || past.message.starts_with("Revert \"") {
            return Ok(None);
        }
        let changes = self.bench.repository.changes(parent, &past.id)?;
        let is_testing = |change: &Change| {
            let has_inner = || hidden_tests::added(&self.bench.repository, std::slice::from_ref(change));
            change.new_blob.is_some()
                && may_hold_tests(&change.path)
                && (is_for_tests(&change.path) || has_inner().is_ok_and(|added| !added.is_empty()))
        };
        let sources = sources(&changes);
        let is_prose = |path: &String| [".md", ".rst", ".adoc"].iter().any(|ending| path.ends_with(ending));
        let is_fit =
            sources.len() <= MOST_FILES && !sources.iter().all(is_prose) && changes.iter().any(is_testing);
        Ok(is_fit.then_some(changes))
    }

    fn try_out(&self, past: &PastCommit, changes: &[Change], added: &[String], plan: &Plan) -> Result<Trial> {
        let (bench, commit) = (self.bench, past.id.as_str());
        let copy = match self.copy.get() {
            Some(copy) => copy,
            None => {
                let made =
                    bench.copy(COPY, (self.head, LOOK_BACK), self.seal, &plan.settings.workspace.copy)?;
                self.copy.get_or_init(|| made)
            }
        };
        let test = |at: &str, usual| bench.test((copy, plan), (at, at), usual);
        let began = Instant::now();
        let (tested, time) = (test(commit, None)?, began.elapsed());
        let standard = match Standard::of(tested, added, sources(changes)) {
            Ok(standard) => standard,
            Err(why) => return Ok(Trial::Broken(why)),
        };
        let before = hidden_tests::lay_over((copy, &past.parents[0]), (&bench.repository, commit))?;
        if let Err(why) = standard.is_a_step_from(&test(&before, Some(time))?) {
            return Ok(Trial::NoTask(why));
        }
        // Tests that can't agree with themselves would judge by luck.
        Ok(match standard.is_met_by(&test(commit, Some(time))?) {
            Ok(()) => Trial::Task(Proof { standard, time }),
            Err(why) => Trial::NoTask(format!("its tests are flaky; {why}")),
        })
    }
}

fn sources(changes: &[Change]) -> Vec<String> {
    let paths = changes.iter().map(|change| &change.path).filter(|path| !is_for_tests(path));
    paths.map(|path| path.to_string_lossy().into_owned()).collect()
}

/// The message without its trailers, which name people and say where the change can be found.
fn text(message: &str) -> String {
    let is_trailer = |line: &str| {
        let has_key = |(key, _): (&str, &str)| {
            let key = key.to_lowercase();
            !key.contains(' ')
                && (key.ends_with("-by") || ["change-id", "reviewed-on", "pr-url"].contains(&&*key))
        };
        line.split_once(": ").is_some_and(has_key) || line.starts_with("(cherry picked from commit ")
    };
    let kept = message.lines().enumerate().filter(|(index, line)| *index == 0 || !is_trailer(line));
    Vec::from_iter(kept.map(|(_, line)| line)).join("\n").trim().to_owned()
}
