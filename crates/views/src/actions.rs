//! What a person can do from any view, and which of it a run offers now.
//!
//! An action is carried out by the command that the person could have typed, in a process of its own. So every
//! view has the command line's rules and refusals, and a run outlives the view that started it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use gatecrew_error::{At, Error, Result};
use gatecrew_journal::{Home, Journal, Record};
use gatecrew_plan::{Access, Problem};
use gatecrew_protocol::{Decision, Limit, Question, Resume, RunKind, Status};
use serde::{Deserialize, Serialize};

use crate::{Overview, words};

/// The most bytes in one comment. Linux passes no argument over 128 KiB.
const LONGEST_TEXT: usize = 100_000;

/// `run` is a run's id, or the start of it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum Action {
    Start(Start),
    Answer {
        run: String,
        answer: Answer,
    },
    Resume {
        run: String,
        with: Resume,
    },
    Revise {
        run: String,
        points: Vec<String>,
    },
    Pause {
        run: String,
    },
    Cancel {
        run: String,
    },
    /// Starts the run's offer with this number, from 1.
    Handoff {
        run: String,
        number: usize,
    },
    /// Brings the change into the run's own checkout. It is refused unless the run has stopped at `commit`,
    /// and its branch is there too.
    Apply {
        run: String,
        commit: String,
    },
    Update {
        run: String,
    },
    /// Pushes and opens a pull request, on the same condition. With `follow`, its CI has to pass too.
    Propose {
        run: String,
        commit: String,
        follow: bool,
    },
}

/// A view can't turn off the sandbox or approve questions in advance.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Start {
    pub task: String,
    pub workflow: Option<String>,
    pub set: BTreeMap<String, String>,
    pub base: Option<String>,
    /// The paths of files.
    pub attach: Vec<String>,
    pub backend: Option<String>,
    pub candidates: Option<u32>,
    pub parallel: Option<u32>,
    pub max_calls: Option<u32>,
    pub max_usd: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Answer {
    /// The question that the person was shown. If the run has moved on since, the answer is refused.
    pub question: Option<String>,
    pub task: Option<String>,
    pub decision: Option<Decision>,
    /// Alone, a comment. With a decision or a waiver, the reason.
    pub text: Option<String>,
    pub waive: Vec<String>,
    /// With a comment, how many more rounds.
    pub rounds: Option<u32>,
    /// With an approval, the plan as the person has edited it.
    pub document: Option<String>,
}

/// The actions that make sense for a run as it stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Offered {
    /// Those that can be answered now. Each one's `options` say how, and any can be rejected.
    #[serde(serialize_with = "crate::plain::serialize")]
    pub questions: Vec<Question>,
    /// Resuming with nothing changed.
    pub resume: bool,
    /// Resuming with more rounds.
    pub rounds: bool,
    /// Resuming with this limit raised.
    pub limit: Option<Limit>,
    pub revise: bool,
    pub pause: bool,
    /// Taking over from an author, which needs a terminal.
    pub open: bool,
    pub cancel: bool,
    pub apply: bool,
    pub update: bool,
    pub propose: bool,
    /// What each of its offers starts.
    pub handoffs: Vec<String>,
}

pub fn offered(record: &Record) -> Offered {
    let summary = &record.summary;
    let (paused, running) = (summary.status == Status::Paused, summary.status == Status::Running);
    let questions = if paused || running { summary.questions.clone() } else { Vec::new() };
    let options = || questions.iter().map(|question| &question.options);
    let has_change = summary.head.tree != summary.base.tree;
    let (passed, has_result) =
        (summary.status == Status::Passed, has_change && !running && summary.start.kind.branch().is_some());
    Offered {
        apply: has_result,
        update: has_result && summary.status != Status::Cancelled && record.run.origin.branch.is_some(),
        propose: has_result && passed && summary.pull_requests.is_empty(),
        handoffs: summary.offers.iter().filter(|_| passed).map(words::offer).collect(),
        resume: summary.is_cut_short() || options().any(|options| options.retry),
        rounds: options().any(|options| options.rounds),
        limit: options().find_map(|options| options.limit),
        revise: (running || summary.is_cut_short() || has_change) && summary.start.kind != RunKind::Judge,
        pause: running,
        open: summary.calls.iter().any(|call| call.access == Access::Write),
        cancel: paused || running,
        questions,
    }
}

impl Offered {
    /// For a run whose branch has moved. Taking its work would leave commits behind, or take them unread.
    pub(crate) fn until_judged(self, status: Status) -> Self {
        Self {
            apply: false,
            propose: false,
            handoffs: Vec::new(),
            resume: status != Status::Cancelled,
            ..self
        }
    }
}

/// Refuses the agents, checks and commands of a run. It stops mistakes: what stops a job that clears its
/// environment is the sandbox, which hides the journal.
pub fn require_person() -> Result<()> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    // Only the person's own `notify` command gets a status.
    if is_set("GATECREW_RUN") && !is_set("GATECREW_STATUS") {
        let problem =
            Problem::new("runs can't be started or steered from inside a run (GATECREW_RUN is set)");
        return Err(problem.hint("do your own task, and put what you need in your report").into());
    }
    Ok(())
}

/// Carries out actions for a view.
#[derive(Clone, Debug)]
pub struct Actions {
    home: Home,
    program: PathBuf,
    folder: PathBuf,
}

impl Actions {
    /// For a view that is part of the gatecrew binary. New runs start in the repository that holds `folder`.
    pub fn new(home: &Home, folder: &Path) -> Result<Self> {
        let program = std::env::current_exe().at(Path::new("gatecrew"))?;
        Ok(Self { home: home.clone(), program, folder: folder.to_owned() })
    }

    /// The same, but new runs start in the repository that holds `folder`.
    pub fn within(&self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..self.clone() }
    }

    /// Returns once the run has taken the action, without waiting for the work. A refusal changes nothing.
    pub fn perform(&self, action: &Action) -> Result<Overview> {
        require_person()?;
        let journal = Journal::open(&self.home)?;
        let load = |id: &str| Record::load(&self.home, &journal, journal.find(None, Some(id))?);
        let (line, input) = match action {
            Action::Start(start) => (Line::start(start), start.task.as_str()),
            Action::Answer { run, answer } => {
                (Line::answer(&load(run)?, answer)?, answer.document.as_deref().unwrap_or_default())
            }
            Action::Resume { run, with } => (Line::about("resume", &load(run)?).resume(with), ""),
            Action::Revise { run, points } => (Line::about("revise", &load(run)?).with("text", points), ""),
            Action::Pause { run } => (Line::about("pause", &load(run)?), ""),
            Action::Cancel { run } => (Line::about("cancel", &load(run)?), ""),
            Action::Handoff { run, number } => (Line::about("handoff", &load(run)?).number(*number), ""),
            Action::Apply { run, commit } => (Line::about("apply", still_at(&load(run)?, commit)?), ""),
            Action::Update { run } => (Line::about("update", &load(run)?), ""),
            Action::Propose { run, commit, follow } => {
                let line = Line::about("resume", still_at(&load(run)?, commit)?);
                (line.flag("pr", true).flag("follow", *follow), "")
            }
        };
        let drives = !matches!(action, Action::Pause { .. } | Action::Cancel { .. } | Action::Apply { .. });
        let line = line.flag("detach", drives).flag("json", true).checked()?;
        let printed = match action {
            Action::Handoff { run, .. } | Action::Apply { run, .. } => {
                self.within(load(run)?.repository()?.root()).request(&line, input)?
            }
            _ => self.request(&line, input)?,
        };
        Ok(Overview::of(&load(printed["run"].as_str().unwrap_or_default())?))
    }

    /// Has the binary carry out a command that prints JSON, with `input` on its stdin.
    fn request(&self, line: &Line, input: &str) -> Result<serde_json::Value> {
        let place = std::env::temp_dir();
        let mut stdin = tempfile::tempfile().at(&place)?;
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).at(&place)?;
        let mut command = Command::new(&self.program);
        command.arg("--error-json").args(&line.0).current_dir(&self.folder);
        command.env("GATECREW_HOME", self.home.path()).env_remove("CLICOLOR_FORCE");
        let output = command.stdin(stdin).output().at(&self.program)?;
        if output.status.success() {
            return Ok(serde_json::from_slice(&output.stdout)?);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let ended = || Error::machine(format!("gatecrew ended with {}\n{}", output.status, said.trim()));
        let printed: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        // `apply` prints its result even when it refuses.
        Err(Error::deserialize(printed.get("refusal").unwrap_or(&printed)).unwrap_or_else(|_| ended()))
    }
}

/// What the person takes must be what they have read.
fn still_at<'a>(record: &'a Record, commit: &str) -> Result<&'a Record, Problem> {
    if record.summary.head.commit != commit || record.summary.status == Status::Running {
        return Err(Problem::new("the run's work has changed since you looked").hint("read it again"));
    }
    let unjudged = |warning| Problem::new(warning).hint("resume the run, to have its branch judged");
    crate::unjudged_warning(record).map_or(Ok(record), |warning| Err(unjudged(warning)))
}

/// A command's arguments. Each value is joined to its option, so none can be read as an option itself.
#[derive(Debug)]
struct Line(Vec<String>);

impl Line {
    fn start(start: &Start) -> Self {
        Self(vec!["run".into(), "--file=-".into()])
            .with("workflow", &start.workflow)
            .with("set", start.set.iter().map(|(name, value)| format!("{name}={value}")))
            .with("base", &start.base)
            .with("attach", &start.attach)
            .with("candidates", start.candidates)
            .resume(&Resume {
                backend: start.backend.clone(),
                parallel: start.parallel,
                calls: start.max_calls,
                usd: start.max_usd,
                ..Resume::default()
            })
    }

    /// The id comes from the journal, and starts with a date.
    fn about(command: &str, record: &Record) -> Self {
        Self(vec![command.into(), record.run.id.clone()])
    }

    fn answer(record: &Record, answer: &Answer) -> Result<Self, Problem> {
        let gone = || Problem::new("that question is no longer open").hint("look at how the run stands now");
        let open = |key: &String| {
            record.summary.questions.iter().find(|open| open.key.to_string() == *key).ok_or_else(gone)
        };
        let asked = answer.question.as_ref().map(open).transpose()?;
        let text = answer.text.as_ref().filter(|text| !text.trim().is_empty());
        if answer.decision.is_none() && text.is_none() && answer.waive.is_empty() {
            return Err(Problem::new("the answer is empty").hint("approve, reject, comment or waive"));
        }
        Ok(Self::about("answer", record)
            .flag("approve", answer.decision == Some(Decision::Approve))
            .flag("reject", answer.decision == Some(Decision::Reject))
            .with("text", text)
            .with("waive", &answer.waive)
            .with("rounds", answer.rounds)
            .with("document", answer.document.as_ref().map(|_| "-"))
            .with("question", &answer.question)
            .with("task", asked.map_or(&answer.task, |question| &question.task)))
    }

    fn resume(self, with: &Resume) -> Self {
        self.with("backend", &with.backend)
            .with("parallel", with.parallel)
            .with("max-calls", with.calls)
            .with("max-usd", with.usd)
            .with("rounds", with.rounds)
    }

    fn with(mut self, option: &str, values: impl IntoIterator<Item = impl Display>) -> Self {
        self.0.extend(values.into_iter().map(|value| format!("--{option}={value}")));
        self
    }

    fn number(mut self, number: usize) -> Self {
        self.0.push(number.to_string());
        self
    }

    fn flag(mut self, option: &str, given: bool) -> Self {
        self.0.extend(given.then(|| format!("--{option}")));
        self
    }

    fn checked(self) -> Result<Self, Problem> {
        if self.0.iter().any(|word| word.len() > LONGEST_TEXT || word.contains('\0')) {
            let problem = Problem::new("the text is over 100 kB, or holds a NUL character");
            return Err(problem.hint("keep long material in the repository, and name it in the text"));
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::{Line, Start};

    #[test]
    fn a_value_is_never_a_word_of_its_own() {
        let start = Start {
            task: "--yes".into(),
            workflow: Some("--no-sandbox".into()),
            set: [("a".into(), "b --yes".into())].into(),
            max_usd: Some(2.5),
            ..Start::default()
        };
        let words = ["run", "--file=-", "--workflow=--no-sandbox", "--set=a=b --yes", "--max-usd=2.5"];
        assert_eq!(Line::start(&start).0, words);
        assert!(Line::start(&start).with("text", ["a\0b"]).checked().is_err());
    }
}
