//! The long things of a run, which are loaded only when somebody looks at them.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use gatecrew_error::{At, Result};
use gatecrew_journal::{FindingState, Record};
use gatecrew_protocol::{Blob, Status};
use gatecrew_report::shorten;
use serde_json::{Value, json};

use super::change::{Context, Listings, Remarks, picture};
use super::rounds::unnoticed;
use super::text::{lines, log, prose};
use super::{Detail, evidence};
use crate::InHand;

/// The most bytes shown from each end of a message or a log.
const TEXT_END: u64 = 200_000;
/// The most new commits that are counted on the branch that a run started from.
const MOST_BEHIND: usize = 100;

/// Holds all that loading needs, so that the run can be read on meanwhile.
pub struct Part(Source);

enum Source {
    Request(String),
    Message(PathBuf),
    Document(PathBuf),
    Revision([PathBuf; 2]),
    Log(PathBuf),
    Kept(PathBuf),
    Standing(Box<Record>),
    /// A change's list of files, or with a key one of them.
    Change(Box<Record>, Extent, Box<Remarks>, Option<String>),
}

enum Extent {
    Run,
    Task(String),
    Between(String, String),
}

impl Detail {
    /// Nothing in `name` is used as a path or given to git.
    ///
    /// | name | part |
    /// |---|---|
    /// | `request` | the task |
    /// | `message/BLOB`, `document/BLOB`, `log/BLOB`, `kept/BLOB` | a text, or a file that was kept or attached |
    /// | `revision/BLOB/BLOB` | what differs between two documents |
    /// | `standing` | how the branch that the run started from has moved |
    /// | `diff`, `task/ID` | the files of the whole change or of a task's, with the work in hand |
    /// | `diff/N`, `fix/N`, `since/N` | those of a round: against its base, the round before, or the branch |
    /// | `unjudged` | those that have changed on the branch since the run stopped |
    /// | `candidate/N`, `candidate/N/M` | those of a candidate: against its start, or against another |
    /// | a change's name, `#` and a file's key | that file's lines |
    pub fn part(&self, name: &str) -> Option<Part> {
        let (record, summary, folds) = (&self.record, &self.record.summary, &self.folds);
        let among = |known: &mut dyn Iterator<Item = &Blob>, blob: &str| {
            known.filter(|known| known.0 == blob).map(|known| record.path_of(known)).next()
        };
        let document = |blob| among(&mut self.documents(), blob);
        let (name, key) =
            name.split_once('#').map_or((name, None), |(name, key)| (name, Some(key.to_owned())));
        Some(Part(match name.split_once('/').unwrap_or((name, "")) {
            ("request", "") => Source::Request(shorten(&summary.start.plan.task, 2 * TEXT_END as usize)),
            ("message", blob) => Source::Message(among(&mut folds.timeline.messages(), blob)?),
            ("log", blob) => Source::Log(among(&mut self.logs(), blob)?),
            ("document", blob) => Source::Document(document(blob)?),
            ("revision", blobs) => {
                let (old, new) = blobs.split_once('/')?;
                Source::Revision([document(old)?, document(new)?])
            }
            ("kept", blob) => {
                Source::Kept(record.path_of(&Blob(self.kept().find(|known| *known == blob)?.into())))
            }
            ("standing", "") => Source::Standing(record.clone().into()),
            (kind, which) => {
                let (extent, remarks) = self.change(kind, which)?;
                Source::Change(record.clone().into(), extent, remarks.into(), key)
            }
        }))
    }

    fn change(&self, kind: &str, which: &str) -> Option<(Extent, Remarks)> {
        let summary = self.shown();
        let included = || summary.start.plan.workflow.include.clone();
        let unseen = || Remarks { uninspected: Some(included()), ..Remarks::default() };
        let round = || self.folds.rounds.all.get(which.parse::<usize>().ok()?);
        let of_round = |from: &String| {
            let (findings, mutants) = (round()?.raised.clone(), round()?.mutants.clone());
            let remarks = Remarks { findings, mutants, ..Remarks::default() };
            Some((Extent::Between(from.clone(), round()?.commit.clone()), remarks))
        };
        let current = || {
            let mut claims = self.folds.claims.shown(summary);
            claims.retain(|claim| claim.is_current());
            let may_lag = matches!(summary.status, Status::Running | Status::Paused)
                || !self.folds.claims.has_inspected(summary);
            let [untested, unreviewed] =
                [&summary.untested, &summary.unreviewed].map(|files| files.iter().cloned().collect());
            Remarks {
                findings: summary.open_findings().cloned().collect(),
                claims,
                mutants: unnoticed(&summary.mutated().mutants),
                untested,
                unreviewed,
                uninspected: may_lag.then(included),
            }
        };
        match (kind, which) {
            ("diff", "") => Some((Extent::Run, current())),
            ("diff", _) => of_round(&round()?.base),
            ("fix", _) => of_round(round()?.previous.as_ref()?),
            ("since", _) => {
                let remarks = Remarks { uninspected: None, ..current() };
                Some((Extent::Between(round()?.commit.clone(), summary.head.commit.clone()), remarks))
            }
            ("unjudged", "") => {
                let judged = self.record.summary.head.commit.clone();
                Some((Extent::Between(judged, crate::unjudged(&self.record)?), unseen()))
            }
            ("candidate", indices) => {
                let candidate = |index: &str| summary.candidates.get(index.parse::<usize>().ok()?);
                let (own, from) = match indices.split_once('/') {
                    Some((own, other)) => (candidate(own)?, &candidate(other)?.at),
                    None => candidate(indices).map(|own| (own, &own.start))?,
                };
                let remarks = if *from == own.start { unseen() } else { Remarks::default() };
                Some((Extent::Between(from.commit.clone(), own.at.commit.clone()), remarks))
            }
            ("task", id) => {
                let lane = &summary.task_named(id)?.task.path;
                let open = summary
                    .findings
                    .iter()
                    .filter(|it| it.state == FindingState::Open && it.scope.is_within(lane));
                let findings = open.map(|record| record.finding.clone()).collect();
                Some((Extent::Task(id.into()), Remarks { findings, mutants: Vec::new(), ..current() }))
            }
            _ => None,
        }
    }

    /// The names of the parts, the most telling first, with the changes of at most `rounds` rounds.
    pub fn part_names(&self, rounds: usize) -> Vec<String> {
        let named = |kind: &str, blob: &Blob| format!("{kind}/{}", blob.0);
        let mut names = vec!["request".to_owned()];
        names.extend(self.documents().map(|blob| named("document", blob)));
        let revisions = self.folds.documents.versions().filter_map(|(new, old)| Some((old?, new)));
        names.extend(revisions.map(|(old, new)| format!("revision/{}/{}", old.0, new.0)));
        names.extend(["diff", "unjudged"].map(String::from));
        names.extend((0..self.record.summary.candidates.len()).map(|index| format!("candidate/{index}")));
        let mut chosen: Vec<_> = self.folds.rounds.all.iter().enumerate().rev().collect();
        chosen.sort_by_key(|(_, round)| round.raised.is_empty());
        names.extend(self.folds.timeline.messages().map(|blob| named("message", blob)));
        names.extend(chosen.iter().take(rounds).flat_map(|(n, _)| [format!("diff/{n}"), format!("fix/{n}")]));
        names.extend(self.kept().map(|blob| format!("kept/{blob}")));
        names.extend(self.logs().map(|blob| named("log", blob)));
        names
    }

    fn documents(&self) -> impl Iterator<Item = &Blob> {
        let asked = self.record.summary.questions.iter().filter_map(|question| question.document.as_ref());
        asked.chain(self.folds.documents.versions().map(|(blob, _)| blob))
    }

    fn logs(&self) -> impl Iterator<Item = &Blob> {
        let summary = self.shown();
        let findings = summary.findings.iter().flat_map(|record| &record.finding.log);
        summary
            .checks()
            .iter()
            .flat_map(|result| &result.log)
            .chain(findings)
            .chain(self.folds.timeline.logs())
    }

    fn kept(&self) -> impl Iterator<Item = &str> {
        let summary = &self.record.summary;
        evidence::kept(summary).chain(evidence::attached(summary)).map(|file| file.blob)
    }
}

impl Part {
    pub fn load(&self, listings: &Listings, context: Context) -> Result<Value> {
        Ok(match &self.0 {
            Source::Request(text) => json!(prose::parse(text)),
            Source::Message(path) => json!(prose::parse(&both_ends(path).at(path)?)),
            Source::Log(path) => json!(log::lines(&both_ends(path).at(path)?)),
            // What is approved is shown whole.
            Source::Document(path) => {
                let source = String::from_utf8_lossy(&fs::read(path).at(path)?).into_owned();
                json!({"prose": prose::parse(&source), "source": source})
            }
            Source::Revision(paths) => {
                let [old, new] = paths.each_ref().map(|path| fs::read(path).at(path));
                let [old, new] = [old?, new?].map(|text| [text.trim_ascii_end(), b"\n"].concat());
                json!(lines::compare(Path::new(""), &old, &new))
            }
            Source::Kept(path) => kept(path).at(path)?,
            Source::Standing(record) => standing(record)?,
            Source::Change(record, extent, remarks, None) => listings.list(extent.of(record)?, remarks)?,
            Source::Change(record, extent, remarks, Some(key)) => {
                listings.lines(key, || extent.of(record), (remarks, context))?
            }
        })
    }
}

impl Extent {
    fn of(&self, record: &Record) -> Result<InHand> {
        match self {
            Self::Run => InHand::of_run(record),
            Self::Task(id) => InHand::of_task(record, id),
            Self::Between(base, commit) => {
                Ok(InHand { base: base.clone(), commit: commit.clone(), ..InHand::on_branch(record)? })
            }
        }
    }
}

fn kept(path: &Path) -> io::Result<Value> {
    let bytes = fs::read(path)?;
    Ok(match picture(&bytes) {
        Some(picture) => json!({"picture": picture}),
        None if bytes.contains(&0) => json!({"bytes": bytes.len()}),
        None => json!({"lines": log::lines(&both_ends(path)?)}),
    })
}

fn standing(record: &Record) -> Result<Value> {
    let (repository, head) = (record.repository()?, &record.summary.head.commit);
    let branch = record.run.origin.branch.as_ref();
    let tip = branch.map(|branch| repository.own_or_remote_tip(branch)).transpose()?.flatten();
    let Some(tip) = tip else { return Ok(json!({"behind": 0, "is_merged": false})) };
    let behind = repository.log(Some(head), &tip, MOST_BEHIND)?.len();
    Ok(json!({"behind": behind, "is_merged": repository.is_ancestor(head, &tip)?}))
}

fn both_ends(path: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    let middle = file.metadata()?.len().saturating_sub(2 * TEXT_END);
    if middle > 0 {
        (&file).take(TEXT_END).read_to_end(&mut bytes)?;
        bytes.extend(format!("\n\n[{middle} bytes are left out here. The trail has them.]\n\n").bytes());
        file.seek(SeekFrom::Start(TEXT_END + middle))?;
    }
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
