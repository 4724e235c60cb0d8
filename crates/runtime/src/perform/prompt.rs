//! What a call is told. The part that never changes for a role comes first, so that providers can cache it.

use std::fs::File;
use std::io::BufWriter;
use std::path::PathBuf;

use gatecrew_agents::Request;
use gatecrew_error::{At, Result};
use gatecrew_plan::{Access, Check, Expect, Paths, Role};
use gatecrew_protocol::{Blob, Call, CheckResult, Finding, Key, Offered, Part, Subject, Tests, Text};
use gatecrew_report::Task;
use gatecrew_views::Plain;
use gatecrew_views::words::{fenced, one_line};
use serde_json::json;

use super::Performer;

/// A longer text is given as a file, in bytes.
const LONG: usize = 48 << 10;
/// The most roles that a planner is told of. It may name others that it knows.
const ROSTER: usize = 80;

pub(super) struct Prompt<'a> {
    performer: &'a Performer,
    key: &'a Key,
    call: &'a Call,
    sections: Vec<String>,
    /// The files that it names, which the call must be able to read.
    pub files: Vec<PathBuf>,
    /// Those that the user attached.
    pub attachments: Vec<PathBuf>,
    /// The file with each candidate's diff.
    diffs: Vec<PathBuf>,
}

/// The role's own text, the report that it owes, and the project's instructions.
pub(super) fn instructions(role: &Role, call: &Call, project: &str) -> String {
    [role.instructions.trim(), &report_format(call), project].join("\n\n").trim().to_owned()
}

/// The placeholders keep it from being a valid report, should an agent repeat it.
fn report_format(call: &Call) -> String {
    let mut fields = vec![r#""status": "<status>""#, r#""summary": "<a few sentences>""#];
    if call.access == Access::Write && call.does_the_work() {
        fields.push(r#""commit": "<subject>\n\n<why>""#);
    }
    if !call.candidates.is_empty() {
        fields.push(r#""choice": "<a candidate's id, or none>""#);
    }
    if call.proves {
        fields.push(r#""findings": [{"severity": "<S1 to S5>", "confidence": "<high, medium or low>", "file": "<the code at fault>", "line": 1, "title": "<one line>", "detail": "<the file and name of the one test that shows it, and the case>"}]"#);
    }
    for expect in &call.expects {
        fields.extend(match expect {
            Expect::Verdict => &[
                r#""verdict": "<approve or revise>""#,
                r#""findings": [{"severity": "<S1 to S5>", "confidence": "<high, medium or low>", "kind": "<bug, design_flaw or unclear>", "file": "<path>", "line": 1, "title": "<one line>", "detail": "<the case and the fix>"}]"#,
                r#""claims": [{"id": "<claim id>", "result": "<met, not_met or cannot_tell>", "evidence": "<what you saw>"}]"#,
                r#""omitted": "<what your summary leaves out>""#,
            ][..],
            Expect::Criteria => &[r#""criteria": ["<an observable statement>"]"#],
            Expect::Tests => &[
                r#""conformity": "<yes or no: does the work do what was specified?>""#,
                r#""tests": {"passed": "<how many ran and passed>", "failed": "<how many showed a fault>"}"#,
            ],
            Expect::Tasks => &[
                r#""tasks": [{"id": "<short-name>", "agent": "<role>", "brief": "<what to do>", "why": "<why>", "paths": ["<globs it may change>"], "reads": ["<files it must read>"], "after": ["<ids it waits for>"], "criteria": ["<how to tell it is done>"]}]"#,
            ],
        });
    }
    let lists = if call.expects.contains(&Expect::Verdict) {
        "Answer each claim under \"Claims to answer\" by its id, and add none of your own. Either list may be empty. "
    } else if call.expects.contains(&Expect::Tests) {
        "gatecrew itself reads your whole message, in every turn. The work passes only if tests ran on the files as you \
         leave them, and the message tells of no failure, deviation or console error. "
    } else {
        ""
    };
    let summary = match call.access {
        _ if call.subject.is_some() => {
            "Only this message is passed on, so put every finding in it and not in a file. "
        }
        Access::Write if call.does_the_work() => {
            "The summary leads what the user reads. Let it cover all your work so far, and what you couldn't do or verify. "
        }
        _ => "",
    };
    format!(
        "# Report\n\nNobody can reply during your turn. Give all that your instructions ask for in your final \
         message. Even if they allow nothing more, end it with this block, filled in:\n\n\
         ```json\n{{{}}}\n```\n\n{lists}{summary}{STATUSES}",
        fields.join(",\n ")
    )
}

const STATUSES: &str =
    "The status is `done` unless you can't go on. Then the summary says what you need, and the status why:
- `question`: only a person can decide something.
- `blocked`: other work is missing or broken, and is not yours to mend.
- `spec_gap`: the task says nothing of a case that matters.
- `unclear`: it can be read in two ways.
- `contradiction`: it asks for two things that can't both hold.
- `design_flaw`: the design that you were given can't work.
- `gave_up`: you have tried, and can't do it properly.";

impl<'a> Prompt<'a> {
    pub fn new(performer: &'a Performer, key: &'a Key, call: &'a Call) -> Self {
        Self {
            performer,
            key,
            call,
            sections: Vec::new(),
            files: Vec::new(),
            attachments: Vec::new(),
            diffs: Vec::new(),
        }
    }

    /// What it says in prose, for programs.
    pub fn brief(&self, request: &Request) -> serde_json::Value {
        let call = self.call;
        let mut brief = json!({
            "role": call.role, "access": call.access, "task": call.task.as_ref().map(|task| &task.id), "round": call.round, "attempt": call.attempt,
            "model": request.model, "effort": request.effort, "candidate": call.candidate,
            "expects": call.expects, "claims": call.claims, "findings": call.findings.plain(), "last_error": call.last_error,
            "dismissable": call.dismissable.plain(),
        });
        if !call.candidates.is_empty() {
            let all = call.candidates.iter().zip(&self.diffs);
            brief["candidates"] =
                all.map(|(it, diff)| json!({"id": it.id, "diff": diff, "commit": it.at.commit})).collect();
            brief["expects"] = json!(["choice"]);
        }
        brief
    }

    pub fn text(&self) -> String {
        self.sections.join("\n\n") + "\n"
    }

    pub fn add(&mut self, title: &str, body: &str) {
        if !body.trim().is_empty() {
            self.sections.push(format!("# {title}\n\n{}", body.trim_end()));
        }
    }

    /// A conversation that goes on has had the assignment, and gets only what is open now.
    pub fn compose(&mut self, continues: bool, instructions_restored: bool) -> Result<()> {
        let call = self.call;
        if !continues {
            self.assignment(instructions_restored)?;
        }
        let mut answers = Vec::new();
        for exchange in &call.answers {
            let asked =
                exchange.question.as_ref().map(|question| format!("On: {question}\n")).unwrap_or_default();
            answers.push(format!("{asked}From {}: {}", exchange.by, self.fill(&exchange.answer)?));
        }
        if let Some(earlier) = call.earlier.clone().filter(|_| !continues) {
            let earlier = fenced("markdown", &self.fill(&Text(vec![Part::Blob(earlier)]))?);
            self.add("Your last version", &format!("Give the whole of the next one.\n\n{earlier}"));
        }
        self.add("Answers and comments so far", &answers.join("\n\n"));
        self.add("The user's own changes", &self.performer.describe_users_changes(&call.users_changes));
        let waived: Vec<String> = call.waived.iter().map(|waiver| format!("- {}", waiver.what)).collect();
        self.add("Waived, so leave these be", &waived.join("\n"));
        let findings: Vec<String> = call.findings.iter().map(|finding| self.finding(finding)).collect();
        let is_disputable =
            call.does_the_work() && call.findings.iter().any(|it| !it.source.roles().is_empty());
        self.add(
            "Findings to address",
            &(findings.join("\n\n") + if is_disputable { DISPUTING } else { "" }),
        );
        let claims: Vec<String> =
            call.claims.iter().map(|claim| format!("- {}: {}", claim.id, claim.text)).collect();
        self.add("Claims to answer", &claims.join("\n"));

        if !call.dismissable.is_empty() {
            let findings: String = call.dismissable.iter().map(|finding| format!("- {finding}\n")).collect();
            let (title, reason) = match call.subject {
                Some(_) => ("A more general reviewer's findings", "your specialism shows one to be wrong"),
                None => ("Surviving mutants", "one is equivalent"),
            };
            let how = r#"add `"dismissed": [{"id": "<id>", "reason": "<why>"}]` to your report."#;
            self.add(title, &format!("{findings}Where {reason}, {how}"));
        }

        let mut situation = Vec::new();
        if call.access == Access::Write && call.subject.is_none() && call.start.commit != call.base {
            situation.push(format!("The work so far is in this folder: `git diff {}` shows it.", call.base));
        }
        if call.interrupted {
            situation.push("The last call was interrupted. Go on from where it got to.".into());
        }
        situation.extend(call.last_error.as_ref().map(|error| format!("The last attempt failed: {error}")));
        if continues {
            situation.push("Go on with your task, and end with the report.".into());
        }
        self.add("Where things stand", &situation.join("\n"));
        Ok(())
    }

    fn assignment(&mut self, instructions_restored: bool) -> Result<()> {
        let call = self.call;
        let (context, own) = (self.fill(&call.context)?, self.fill(&call.prompt)?);
        self.add("Context", &context);
        let particulars = call.task.as_ref().map(particulars).unwrap_or_default();
        if let Some(question) = &call.consulted {
            self.add("Background: what another role is working on", &(own + &particulars));
            let specs = self.fill(&Text(call.specs.iter().cloned().map(Part::Blob).collect()))?;
            self.add("The specs", &specs);
            let files = match call.access {
                Access::Read => "Files that you change are not kept.",
                Access::Write => {
                    "If the cause lies in a design, a spec or code of yours, mend that too. The rest is its job."
                }
            };
            self.add("What you are asked", &format!("{question}\n\n{CONSULTED} {files}"));
            self.limits();
            if let Some(tasks) = &call.other_tasks {
                let tasks =
                    tasks.iter().map(|task| format!("\n- {} ({}): {}", task.id, task.agent, task.title));
                self.add(
                    "If it needs work that is missing",
                    &tasks.fold(MISSING.to_owned(), |all, task| all + &task),
                );
            }
            return Ok(());
        }
        if !call.candidates.is_empty() {
            self.add("The task that they were all given", &(own + &particulars));
            return self.candidates();
        }
        let Some(subject) = &call.subject else {
            self.add("Task", &(own + &particulars));
            self.add("Roles that tasks may name", &self.roster());
            self.add(
                "Criteria",
                &call.max_criteria.map(|most| format!("Give at most {most}.")).unwrap_or_default(),
            );
            self.limits();
            return Ok(());
        };
        let task = match &call.task {
            Some(task) if !task.brief.is_empty() => task.brief.clone() + &particulars,
            _ => self.fill(&Text(vec![Part::Task]))?,
        };
        self.add("The task that the work was for", &task);
        self.add("What to look at", &own);
        self.limits();
        match subject {
            Subject::Project => self.add("What to review", "The project in this folder, as it stands."),
            Subject::Document(document) => {
                let document = self.fill(&Text(vec![Part::Blob(document.clone())]))?;
                self.add("The document to review", &fenced("markdown", &document));
            }
            Subject::Change { checks } => {
                self.news()?;
                let whole = self.diff("change", (&call.base, &call.start.commit), LONG)?.1;
                let mut change = format!("It is applied in this folder.{whole}");
                if instructions_restored {
                    change.push_str("\n\nAgent instructions and settings in this folder are the base's; judge the change to them from the diff.");
                }
                self.add("The change to review", &change);
                let checks: Vec<String> = checks.iter().map(check).collect();
                self.add("Checks, as the engine ran them", &checks.join("\n"));
            }
        }
        Ok(())
    }

    fn limits(&mut self) {
        let call = self.call;
        if call.access == Access::Write {
            let limits = [&call.paths].into_iter().chain(call.task.as_ref().map(|task| &task.paths));
            let lists: Vec<String> =
                limits.filter(|paths| !paths.is_empty()).map(|paths| Paths::in_words(paths)).collect();
            let lists = lists.join("\nAnd within that: ");
            self.add("The only paths that you may change (! excludes)", &lists);
            let (plan, mut checks) = (&self.performer.plan, self.performer.plan.settings.checks.clone());
            checks.retain(|check| !plan.detection.is_tentative(&check.name));
            self.add("How to run the project's checks", &commands(&checks));
        }
    }

    /// The roles that can do a task's work, the user's own first.
    fn roster(&self) -> String {
        let roles = &self.performer.plan.roles;
        let Some(planner) = roles.get(&self.call.role).filter(|_| self.call.expects.contains(&Expect::Tasks))
        else {
            return String::new();
        };
        let offered = |role: &&Role| {
            planner.may_name(role)
                && role.name != planner.name
                && (role.access == Access::Write || role.path.is_some())
        };
        let mut offered: Vec<&Role> = roles.values().filter(offered).collect();
        offered.sort_by_key(|role| role.path.as_ref().map_or(2, |path| u8::from(path.starts_with('/'))));
        let lines = offered
            .iter()
            .take(ROSTER)
            .map(|role| format!("- {}: {}", role.name, one_line(&role.description, 120)));
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Writes the diff between two commits to a file, and returns that. The text holds it too, unless it is over `longest`.
    fn diff(&mut self, name: &str, (from, to): (&str, &str), longest: usize) -> Result<(PathBuf, String)> {
        let path = self.performer.detail(self.key, &format!("{name}.diff"));
        let mut file = BufWriter::new(File::create(&path).at(&path)?);
        self.performer.repository.write_patch(from, to, 3, &mut file)?;
        let size = file.into_inner().at(&path)?.metadata().at(&path)?.len();
        let text = if size > longest as u64 {
            self.files.push(path.clone());
            format!(" The diff is long ({size} bytes), so read it from {}", path.display())
        } else {
            format!("\n\n{}", fenced("diff", &String::from_utf8_lossy(&std::fs::read(&path).at(&path)?)))
        };
        Ok((path, text))
    }

    /// What a reviewer has yet to see.
    fn news(&mut self) -> Result<()> {
        let (call, repository) = (self.call, &self.performer.repository);
        let Some(since) = &call.since else { return Ok(()) };
        let news = match repository.find(&since.commit)? {
            None => return Ok(()),
            Some(_) if since.tree == call.start.tree => " No file has changed.".into(),
            Some(_) => self.diff("since", (&since.commit, &call.start.commit), LONG)?.1,
        };
        self.add("What has changed since your last review", &format!("{NEWS}{news}"));
        Ok(())
    }

    fn candidates(&mut self) -> Result<()> {
        let call = self.call;
        self.add("How to try them", "This folder has the project as they all found it. `git checkout -f COMMIT` gives you one's files.");
        for Offered { id, at, trials } in &call.candidates {
            let (file, diff) =
                self.diff(id, (&call.start.commit, &at.commit), LONG / call.candidates.len())?;
            let trials: String = trials.iter().map(|trial| format!(" {trial}.")).collect();
            self.add(
                &format!("Candidate {id}"),
                &format!("Its commit is {}. It breaks no check.{trials}{diff}", at.commit),
            );
            self.files.push(file.clone());
            self.diffs.push(file);
        }
        Ok(())
    }

    fn finding(&mut self, finding: &Finding) -> String {
        let remark = &finding.remark;
        let place = finding.location().map(|place| format!(", at {place}")).unwrap_or_default();
        let mut text = format!(
            "## {}: {}\n{}, from {}{place}",
            finding.id, remark.title, remark.severity, finding.source
        );
        if !remark.detail.is_empty() && remark.detail != remark.title {
            text = format!("{text}\n{}", fenced("text", &remark.detail));
        }
        if let Some(log) = &finding.log {
            text = format!("{text}\nThe whole output is in {}", self.name(log));
        }
        text
    }

    fn fill(&mut self, text: &Text) -> Result<String> {
        // Where the workflow's own last heading starts, while nothing has come under it.
        let (mut filled, mut empty) = (String::new(), None);
        for part in &text.0 {
            let text = self.performer.part(part)?;
            if matches!(part, Part::Written(_)) {
                for line in text.split_inclusive('\n') {
                    let is_heading = line.starts_with("## ") && line.ends_with('\n');
                    if let Some(start) = empty.take_if(|_| !line.trim().is_empty()).filter(|_| is_heading) {
                        filled.truncate(start);
                    }
                    empty = empty.or(is_heading.then_some(filled.len()));
                    filled.push_str(line);
                }
                continue;
            }
            empty.take_if(|_| !text.trim().is_empty());
            if text.len() > LONG {
                let file = self.name(&self.performer.blobs.put(&text)?);
                let start = gatecrew_report::shorten(&text, 2000);
                filled.push_str(&format!("{start}\n(This is long, and goes on. Read all of it in {file} )"));
            } else {
                filled.push_str(&text);
            }
        }
        filled.truncate(empty.unwrap_or(filled.len()));
        Ok(filled)
    }

    fn name(&mut self, blob: &Blob) -> String {
        let path = self.performer.blobs.path(blob);
        self.files.push(path.clone());
        path.display().to_string()
    }
}

const DISPUTING: &str = r#"

If a reviewer's finding is wrong, leave the code as it is, and add `"disputed": [{"id": "<its id>", "evidence": "<what shows it to be wrong>"}]` to your report."#;

const NEWS: &str = "You have reviewed an earlier version of this work. Begin here, and with the claims about your earlier \
                    findings. A new finding below S4 on lines that have not changed since is listed, and blocks nothing.";

const CONSULTED: &str = "Its files are in this folder. Decide, and answer so that it can go on: everything that you write \
                         before your report is passed to it.";

const MISSING: &str = r#"To have it wait for a task, add `"tasks": [{"id": "<that task's id>"}]` to your report. If none provides the work, give a new id with `agent`, `brief`, `why` and `criteria`, and that task is added. If no work is missing, say so with `"tasks": []`. The unfinished tasks, if any:"#;

/// What a task has besides its brief.
fn particulars(task: &Task) -> String {
    let list = |title: &str, items: &[String]| match items {
        [] => String::new(),
        items => format!("\n\n{title}:\n- {}", items.join("\n- ")),
    };
    let why = if task.why.is_empty() { String::new() } else { format!("\n\nWhy: {}", task.why) };
    why + &list("Read first", &task.reads) + &list("It is done when", &task.criteria)
}

/// An author left to guess them misses the linter or the virtual environment, which costs a round.
fn commands(checks: &[Check]) -> String {
    let quick = checks.iter().filter(|check| !check.is_final);
    quick.map(|check| format!("{}:\n{}", check.name, fenced("sh", &check.run))).collect::<Vec<_>>().join("\n")
}

fn check(result: &CheckResult) -> String {
    let line = format!("- {} (`{}`): ", result.name, result.command);
    let tests =
        result.tests.as_ref().and_then(Tests::tally).map(|tally| format!(" ({tally})")).unwrap_or_default();
    let mut details: Vec<String> = result.sorted.lines(50).collect();
    details.extend((!result.passed).then(|| result.excerpt.clone()));
    let details =
        if details.is_empty() { String::new() } else { format!("\n{}", fenced("text", &details.join("\n"))) };
    format!("{line}{}{tests}{details}", if result.passed { "passed" } else { "failed" })
}
