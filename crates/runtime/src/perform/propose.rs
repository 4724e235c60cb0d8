//! Pushes work that has passed, and opens or updates its pull requests.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use gatecrew_error::Result;
use gatecrew_journal::{Summary, TaskRecord};
use gatecrew_plan::Problem;
use gatecrew_protocol::{
    AwaitCi, CiAwaited, Fetched, Propose, Proposed, PullRequest, PullRequests, ReviewComment, Snapshot,
};
use gatecrew_report::{ClaimResult, headline};
use gatecrew_tracker::{Issue, Job, JobState, Once, Patience, text};
use gatecrew_views::words::{one_line, slug};
use gatecrew_views::{evidence, inert};
use gatecrew_workspace::Heads;
use regex::Regex;

use super::{EffectContext, Performer};
use crate::tracker::Forge;

/// How long CI may take to start, and the least and the most time between two looks at it.
const CI_START: Duration = Duration::from_mins(5);
const CI_POLLS: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(30));
/// How long green has to last. A bot answers before the real jobs are listed, and a job that waits for others appears
/// only when they have ended.
const CI_QUIET: Duration = Duration::from_mins(1);
const WORKFLOWS: &str = ".github/workflows";

/// What one pull request holds.
struct Proposal<'a> {
    task: Option<&'a TaskRecord>,
    wish: String,
    commit: &'a str,
}

impl Performer {
    fn forge(&self, patience: Patience) -> Result<Forge> {
        let forge = Forge::connect(&self.plan.settings.tracker, &self.repository, patience)?;
        Ok(Forge { remote: forge.remote.until(&self.stop), ..forge })
    }

    pub(super) fn fetch(&self) -> Result<Fetched> {
        let forge = self.forge(Patience::none())?;
        let branch = forge.target(self.origin.branch.as_deref())?;
        let commit = forge.remote.fetch(&branch, &format!("refs/gatecrew/{}/target", self.run))?;
        Ok(Fetched { branch, at: Snapshot { tree: self.repository.tree_of(&commit)?.into(), commit } })
    }

    pub(super) fn propose(&self, context: &EffectContext, propose: &Propose) -> Result<Proposed> {
        let summary = &context.record.as_ref().expect("the driver gives it the record").summary;
        let forge = self.forge(self.patience(context))?;
        let (target, heads) = (forge.target(self.origin.branch.as_deref())?, forge.remote.heads()?);
        let mut pull_requests: Vec<PullRequest> = Vec::new();
        for proposal in proposals(summary, propose) {
            let task = proposal.task.map(|record| record.task.path.clone());
            let earlier = summary.pull_requests.iter().find(|pull| pull.task == task);
            if let Some(earlier) = earlier {
                let pull = forge.github.pull(earlier.number)?;
                if pull.merged && proposal.commit != propose.at.commit {
                    pull_requests.push(earlier.clone());
                    continue;
                }
            }
            let branch = match earlier {
                Some(earlier) => earlier.branch.clone(),
                None => self.free_name(&proposal, &heads)?,
            };
            self.push(&forge, &heads, &proposal, &branch, summary)?;
            let title = proposal.task.map_or_else(|| self.title(), |record| record.task.title.clone());
            let body = self.body(summary, propose, &proposal, pull_requests.last());
            let pull =
                forge.github.propose(&branch, &target, &text::defused(&one_line(&title, 200)), &body)?;
            if let Some(parent) = &propose.issue {
                let issue = Issue { id: parent.id.clone(), ..Issue::default() };
                self.tracker(context)?.link(&issue, &pull.url, &format!("Pull request {}", pull.number))?;
            }
            pull_requests.push(PullRequest { number: pull.number, url: pull.url, branch, task });
        }
        for comment in &propose.replies {
            let once = Once::of(&[&self.run, &format!("reply {:?}", comment.ids)]);
            forge.github.reply(
                comment.pull_request,
                comment.thread,
                &once,
                &reply(summary, comment, &propose.at),
            )?;
        }
        Ok(Proposed { pull_requests })
    }

    pub(super) fn await_ci(&self, context: &EffectContext, wanted: &AwaitCi) -> Result<CiAwaited> {
        let (forge, began) = (self.forge(self.patience(context))?, Instant::now());
        let (most, awaits_actions) = (self.plan.settings.limits.max_wait, self.has_actions(&wanted.commit)?);
        let (mut known, mut changed) = (Vec::new(), began);
        loop {
            let ci = forge.ci(&wanted.commit, self.origin.branch.as_deref())?;
            if ci.jobs != known {
                (known, changed) = (ci.jobs.clone(), Instant::now());
            }
            let is_evidence =
                |job: &Job| job.state == JobState::Passed && (job.is_of_actions() || !awaits_actions);
            let is_green = ci.has_ended() && ci.jobs.iter().any(is_evidence);
            let (why, most) = match () {
                () if !ci.failed.is_empty() || is_green && changed.elapsed() >= CI_QUIET.min(most / 2) => {
                    ci.notes.into_iter().for_each(|note| context.note(note));
                    return Ok(CiAwaited { failed: ci.failed, shared: ci.shared });
                }
                () if is_green => ("CI keeps changing on", most.saturating_add(2 * CI_QUIET)),
                () if ci.has(JobState::Running) => ("CI is still running on", most),
                () if ci.jobs.is_empty() => ("no CI job has started on", most.min(CI_START)),
                () => {
                    ("no job of the project's CI has run and passed on", most.min(changed - began + CI_START))
                }
            };
            if began.elapsed() > most {
                let hint = "resume to wait again, or use `resume --pr` to end without following it";
                let why = format!("{why} the pull request. {}", ci.notes.join(" "));
                return Err(Problem::new(why.trim_end_matches(['.', ' '])).hint(hint).into());
            }
            if !context.stop.sleep((began.elapsed() / 4).clamp(CI_POLLS.0, CI_POLLS.1)) {
                return Err(gatecrew_tracker::Error::Stopped.into());
            }
        }
    }

    /// Whether GitHub Actions is set up to judge pull requests, so that no other service's word will do.
    fn has_actions(&self, commit: &str) -> Result<bool> {
        static EVENT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^[^#\n]*[\s\[,]pull_request\s*($|[:,\]])").expect("a valid pattern")
        });
        let paths: Vec<_> =
            self.repository.files_under(commit, &[WORKFLOWS])?.into_iter().map(|it| it.path).collect();
        let texts = self.repository.read_files(commit, &paths, 1 << 20)?;
        Ok(texts.iter().flatten().any(|text| EVENT.is_match(&String::from_utf8_lossy(text))))
    }

    fn title(&self) -> String {
        let title = headline(&self.plan.task, 100);
        if title.is_empty() { format!("Run {}", self.plan.workflow.name) } else { title }
    }

    fn contains(&self, commit: &str, part: &str) -> Result<bool> {
        Ok(self.repository.find(part)?.is_some() && self.repository.is_ancestor(part, commit)?)
    }

    /// A name that the remote doesn't have, or that holds what this run pushed before it was cut short.
    fn free_name(&self, proposal: &Proposal, heads: &Heads) -> Result<String> {
        let mut name = proposal.wish.clone();
        for number in 2.. {
            match heads.tips.get(&name) {
                Some(tip) if !self.contains(proposal.commit, tip)? || self.contains(&self.base, tip)? => {
                    name = format!("{}-{number}", proposal.wish);
                }
                _ => break,
            }
        }
        Ok(name)
    }

    fn push(
        &self,
        forge: &Forge,
        heads: &Heads,
        proposal: &Proposal,
        branch: &str,
        summary: &Summary,
    ) -> Result<()> {
        match heads.tips.get(branch) {
            // The last push may have gone further than this task's own commit.
            Some(tip)
                if self.contains(&summary.head.commit, tip)? && self.contains(tip, proposal.commit)? =>
            {
                Ok(())
            }
            Some(tip) if !self.contains(proposal.commit, tip)? && proposal.commit != summary.head.commit => {
                Ok(())
            }
            Some(tip) if !self.contains(proposal.commit, tip)? => {
                let (remote, own) = (&forge.remote.name, own_branch(summary));
                let problem = Problem::new(format!(
                    "{branch} on {remote} has commits that this run lacks, so it was not pushed"
                ));
                Err(problem
                    .hint(format!("merge {remote}/{branch} into {own}, switch away from it, and resume"))
                    .into())
            }
            _ => Ok(forge.remote.push(proposal.commit, branch)?),
        }
    }

    fn body(
        &self,
        summary: &Summary,
        propose: &Propose,
        proposal: &Proposal,
        before: Option<&PullRequest>,
    ) -> String {
        let verdict = match summary.waived().len() {
            0 => "passed every gate".to_owned(),
            waived => format!("passed, with {waived} waived"),
        };
        let mut blocks =
            vec![format!("The gatecrew run {} {verdict}, at {}.", inert(&self.run), propose.at.commit)];
        blocks.extend(propose.issue.iter().map(|issue| format!("For {}", one_line(&issue.url, 300))));
        if let Some(record) = proposal.task {
            blocks.extend(before.map(|pull| format!("It builds on #{}; merge that first.", pull.number)));
            let ticked = |(text, met): &(String, bool)| {
                format!("\n- [{}] {}", if *met { 'x' } else { ' ' }, inert(text))
            };
            let criteria: String = record.criteria.iter().map(ticked).collect();
            blocks.push(format!("## This task\n\n{}\n{criteria}", inert(&record.task.title)));
            blocks.push("The evidence below is for the whole run.".into());
        } else {
            blocks.push(format!("## Request\n\n{}", inert(&gatecrew_report::shorten(&self.plan.task, 4000))));
        }
        blocks.push(evidence(summary, &self.repository));
        text::defused(&blocks.join("\n\n"))
    }
}

/// A run that has none is refused `--pr` before it starts.
fn own_branch(summary: &Summary) -> &str {
    summary.start.kind.name().unwrap_or_default()
}

/// Each task's commit stands on those that merged before it. The last also gets whatever came after the merges.
fn proposals<'a>(summary: &'a Summary, propose: &'a Propose) -> Vec<Proposal<'a>> {
    let landed = summary.landed.iter().filter(|_| propose.mode == PullRequests::Each).filter_map(|path| {
        let record = summary.task(path)?;
        let (_, commit) = record.landed.as_ref().filter(|(parent, commit)| parent != commit)?;
        let wish = record
            .branch
            .clone()
            .unwrap_or_else(|| format!("{}-{}", own_branch(summary), slug(&record.task.id, 40)));
        Some(Proposal { task: Some(record), wish, commit })
    });
    let mut proposals: Vec<Proposal> = landed.collect();
    match proposals.last_mut() {
        Some(last) => last.commit = &propose.at.commit,
        None => proposals.push(Proposal {
            task: None,
            wish: own_branch(summary).to_owned(),
            commit: &propose.at.commit,
        }),
    }
    proposals
}

fn reply(summary: &Summary, comment: &ReviewComment, at: &Snapshot) -> String {
    let answers: Vec<_> =
        summary.claims.iter().filter(|record| record.claim.text.ends_with(&comment.text)).collect();
    let waived = summary.waived().into_iter().find(|waiver| waiver.what.ends_with(&comment.text));
    let said = match (waived, answers.iter().find(|record| record.result == ClaimResult::Met)) {
        (Some(waiver), _) => format!("Not addressed; it was waived: {}", inert(&waiver.reason)),
        (None, Some(met)) => {
            format!("Addressed in {}. Checked by {}: {}", at.commit, inert(&met.by), inert(&met.evidence))
        }
        (None, None) => {
            format!("The work went back to its author with this comment, and is now at {}.", at.commit)
        }
    };
    text::bounded(&text::defused(&said))
}
