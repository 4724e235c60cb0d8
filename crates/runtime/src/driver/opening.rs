//! Lets the person work in an author's place, while the run is held and stopped.
//!
//! A note beside the run's lock says where they are. If their process dies, the next to go on with the run finds their
//! files by it.

use std::fs;
use std::io::ErrorKind;
use std::sync::mpsc;

use gatecrew_error::{At, Result};
use gatecrew_journal::{Home, Journal, Record, StoredRun, ref_for, write_whole};
use gatecrew_plan::Problem;
use gatecrew_process::Stop;
use gatecrew_protocol::{Action, Call, Edit, Key, Segment, Snapshot};
use serde::{Deserialize, Serialize};

use super::Driver;
use crate::author::author;
use crate::perform::{EffectContext, Performer, Seat, Visit};

#[derive(Serialize, Deserialize)]
struct Opening {
    /// Names the ref for the files.
    key: Key,
    /// The run's files. The call starts from them, or from what an earlier visit made of them.
    from: Snapshot,
    call: Call,
}

/// How the person's visit to a workspace ended.
pub enum Left {
    /// This has the gates judge their files.
    Changed(Action),
    Unchanged,
    /// Nothing has changed, and they may never have got in.
    Failed,
}

/// For a run that another process holds: refuses if the person is at work there, since no letter would be read.
pub fn require_closed(home: &Home, run: &str) -> Result<()> {
    let problem = Problem::new(format!("run {run} is open in another terminal"));
    if home.opening(run).exists() {
        Err(problem.hint("leave the program or shell there first").into())
    } else {
        Ok(())
    }
}

/// Refuses what [`Driver::open_workspace`] would, so that a live run isn't paused for nothing.
pub fn require_author(home: &Home, journal: &Journal, run: StoredRun, task: Option<&str>) -> Result<()> {
    author(&Record::load(home, journal, run)?, journal, task).map(drop)
}

impl Opening {
    fn context(&self, stop: &Stop) -> EffectContext {
        EffectContext::new(self.key.clone(), None, stop.clone(), mpsc::channel().0)
    }

    /// `None` if the person has changed nothing.
    fn edit(&self, performer: &Performer, visit: Visit) -> Result<Option<Edit>> {
        if visit.work.snapshot.tree == self.from.tree {
            return Ok(None);
        }
        let work = performer.describe_visit(&self.key, &self.from, &visit)?;
        Ok(Some(Edit {
            author: self.call.participant.clone(),
            from: self.from.clone(),
            work,
            message: visit.message,
        }))
    }
}

impl Driver {
    /// Returns when the person has left, and their files are saved.
    pub fn open_workspace(
        &mut self,
        task: Option<&str>,
        seat: &Seat,
        no_sandbox: bool,
        stop: &Stop,
    ) -> Result<Left> {
        let (from, call) = match self.salvage_opening()? {
            Some((Opening { from, call, .. }, edit)) => {
                (seat.tell)("Your last visit was cut short, so this one goes on with its files.");
                (from, Call { start: edit.work.snapshot, ..call })
            }
            None => author(&self.record, &self.journal, task).map(|call| (call.start.clone(), call))?,
        };
        let (id, place) = (&self.record.run.id, call.participant.join(Segment::Piece("open".into())));
        let mut key = Key::from(place);
        while self.repository.find(&ref_for(id, &key))?.is_some() {
            key.retry += 1;
        }
        let opening = Opening { key, from, call };
        let mut performer = Performer::new(&self.record, &self.repository, self.mechanism_for(no_sandbox)?)?;
        performer.stop = stop.clone();
        performer.keep_environment()?;
        // The drive that follows says so if these can't be used.
        let _ = performer.take_cures();
        write_whole(&self.record.home.opening(id), &serde_json::to_vec(&opening)?)?;
        let visit = performer.open(&opening.context(stop), &opening.call, seat)?;
        let otherwise = if visit.has_failed { Left::Failed } else { Left::Unchanged };
        match opening.edit(&performer, visit)? {
            Some(edit) => Ok(Left::Changed(Action::Edit(edit.into()))),
            None => self.forget_opening().map(|()| otherwise),
        }
    }

    /// What has to go before `action`, since a visit that was cut short has left files.
    pub(super) fn edit_left_before(&self, action: &Action) -> Result<Option<Action>> {
        let left = if matches!(action, Action::Edit(_)) { None } else { self.salvage_opening()? };
        if left.is_some() && matches!(action, Action::Answer(_)) {
            let problem =
                Problem::new("you have changed the work since that was asked, with `gatecrew open`");
            return Err(problem.hint("`gatecrew resume` has the gates judge your files").into());
        }
        Ok(left.map(|(_, edit)| Action::Edit(edit.into())))
    }

    fn salvage_opening(&self) -> Result<Option<(Opening, Edit)>> {
        let path = self.record.home.opening(&self.record.run.id);
        let opening: Opening = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => serde_json::from_slice(&read.at(&path)?)?,
        };
        let performer = Performer::new(&self.record, &self.repository, None)?;
        let visit = performer.salvage_visit(&opening.context(&Stop::new()), &opening.call)?;
        Ok(opening.edit(&performer, visit)?.map(|edit| (opening, edit)))
    }

    pub(super) fn forget_opening(&self) -> Result<()> {
        let path = self.record.home.opening(&self.record.run.id);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.at(&path),
        }
    }
}
