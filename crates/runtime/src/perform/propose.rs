//! Pushes work that has passed, and opens or updates its pull requests.

use gatecrew_engine::{
    Fetched, Propose, Proposed, PullRequest, PullRequests, ReviewComment, Snapshot, Summary, TaskRecord,
};
use gatecrew_plan::Problem;
use gatecrew_report::{ClaimResult, headline};
use gatecrew_tracker::{Issue, Once, Patience, text};
use gatecrew_workspace::Heads;

use super::{Performer, Ticket};
use crate::error::Result;
use crate::tracker::Forge;
use crate::view::words::{one_line, slug};
use crate::view::{evidence, inert};

/// What one pull request holds.
struct Share<'a> {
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
        Ok(Fetched { branch, at: Snapshot { tree: self.repository.tree_of(&commit)?, commit } })
    }

    pub(super) fn propose(&self, ticket: &Ticket, propose: &Propose) -> Result<Proposed> {
        let summary = &ticket.record.as_ref().expect("the driver gives it the record").summary;
        let forge = self.forge(self.patience(ticket))?;
        let (target, heads) = (forge.target(self.origin.branch.as_deref())?, forge.remote.heads()?);
        let mut pull_requests: Vec<PullRequest> = Vec::new();
        for share in shares(summary, propose) {
            let task = share.task.map(|record| record.task.path.clone());
            let earlier = summary.pull_requests.iter().find(|pull| pull.task == task);
            if let Some(earlier) = earlier {
                let pull = forge.github.pull(earlier.number)?;
                if pull.merged && share.commit != propose.at.commit {
                    pull_requests.push(earlier.clone());
                    continue;
                }
            }
            let branch = match earlier {
                Some(earlier) => earlier.branch.clone(),
                None => self.free_name(&share, &heads)?,
            };
            self.push(&forge, &heads, &share, &branch, summary)?;
            let title = share.task.map_or_else(|| self.title(), |record| record.task.title.clone());
            let body = self.body(summary, propose, &share, pull_requests.last());
            let pull =
                forge.github.propose(&branch, &target, &text::defused(&one_line(&title, 200)), &body)?;
            if let Some(parent) = &propose.issue {
                let issue = Issue { id: parent.id.clone(), ..Issue::default() };
                self.tracker(ticket)?.link(&issue, &pull.url, &format!("Pull request {}", pull.number))?;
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

    fn title(&self) -> String {
        let title = headline(&self.plan.task, 100);
        if title.is_empty() { format!("Run {}", self.plan.workflow.name) } else { title }
    }

    fn contains(&self, commit: &str, part: &str) -> Result<bool> {
        Ok(self.repository.find(part)?.is_some() && self.repository.is_ancestor(part, commit)?)
    }

    /// A name that the remote doesn't have, or that holds what this run pushed before it was cut short.
    fn free_name(&self, share: &Share, heads: &Heads) -> Result<String> {
        let mut name = share.wish.clone();
        for number in 2.. {
            match heads.tips.get(&name) {
                Some(tip) if !self.contains(share.commit, tip)? || self.contains(&self.base, tip)? => {
                    name = format!("{}-{number}", share.wish);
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
        share: &Share,
        branch: &str,
        summary: &Summary,
    ) -> Result<()> {
        match heads.tips.get(branch) {
            // The last push may have gone further than this task's own commit.
            Some(tip) if self.contains(&summary.head.commit, tip)? && self.contains(tip, share.commit)? => {
                Ok(())
            }
            Some(tip) if !self.contains(share.commit, tip)? && share.commit != summary.head.commit => Ok(()),
            Some(tip) if !self.contains(share.commit, tip)? => {
                let (remote, own) = (&forge.remote.name, &summary.start.branch);
                let problem = Problem::new(format!(
                    "{branch} on {remote} has commits that this run lacks, so it was not pushed"
                ));
                Err(problem
                    .hint(format!("merge {remote}/{branch} into {own}, switch away from it, and resume"))
                    .into())
            }
            _ => Ok(forge.remote.push(share.commit, branch)?),
        }
    }

    fn body(
        &self,
        summary: &Summary,
        propose: &Propose,
        share: &Share,
        before: Option<&PullRequest>,
    ) -> String {
        let verdict = match summary.waived().len() {
            0 => "passed every gate".to_owned(),
            waived => format!("passed, with {waived} waived"),
        };
        let mut blocks =
            vec![format!("The gatecrew run {} {verdict}, at {}.", inert(&self.run), propose.at.commit)];
        blocks.extend(propose.issue.iter().map(|issue| format!("For {}", one_line(&issue.url, 300))));
        if let Some(record) = share.task {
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

/// Each task's commit stands on those that merged before it. The last also gets whatever came after the merges.
fn shares<'a>(summary: &'a Summary, propose: &'a Propose) -> Vec<Share<'a>> {
    let landed = summary.landed.iter().filter(|_| propose.mode == PullRequests::Each).filter_map(|path| {
        let record = summary.task(path)?;
        let (_, commit) = record.landed.as_ref().filter(|(parent, commit)| parent != commit)?;
        let wish = record
            .branch
            .clone()
            .unwrap_or_else(|| format!("{}-{}", summary.start.branch, slug(&record.task.id, 40)));
        Some(Share { task: Some(record), wish, commit })
    });
    let mut shares: Vec<Share> = landed.collect();
    match shares.last_mut() {
        Some(last) => last.commit = &propose.at.commit,
        None => {
            shares.push(Share { task: None, wish: summary.start.branch.clone(), commit: &propose.at.commit })
        }
    }
    shares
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
