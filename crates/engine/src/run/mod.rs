//! What all lines of work share, as parts that know nothing of each other, and a handle on them.
//!
//! `waiting.rs` has the ways in which a line of work waits: for an effect, for the person, or for the run to go on.

pub(crate) mod blinds;
pub(crate) mod branch;
pub(crate) mod check_book;
pub(crate) mod course;
pub(crate) mod executor;
pub(crate) mod forge;
pub(crate) mod inspections;
pub(crate) mod ledger;
pub(crate) mod outbox;
pub(crate) mod questions;
pub(crate) mod requests;
pub(crate) mod spending;
pub(crate) mod tasks;
mod waiting;

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use futures::FutureExt;
use gatecrew_plan::Plan;
use gatecrew_protocol::{Edit, Event, Id, Place, Snapshot, Start, Waiver};

use crate::past::Past;
use crate::run::blinds::Blinds;
use crate::run::branch::Branch;
use crate::run::check_book::CheckBook;
use crate::run::course::{Course, Redirect};
use crate::run::executor::{Background, Executor};
use crate::run::forge::Forge;
use crate::run::inspections::Inspections;
use crate::run::ledger::Ledger;
use crate::run::outbox::Outbox;
use crate::run::questions::Questions;
use crate::run::requests::Requests;
use crate::run::spending::Spending;
use crate::run::tasks::Tasks;

/// A person has changed the run's course, so the move in hand is dropped and its step looks again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Redirected;

pub(crate) type Flow<T> = Result<T, Redirected>;

/// A handle on the run, for one line of work.
#[derive(Clone)]
pub(crate) struct Run {
    parts: Rc<Parts>,
    user: User,
}

#[derive(Clone, PartialEq)]
enum User {
    /// The workflow itself. All of a person's redirections reach this.
    Main,
    /// Of the redirections, it hears only feedback, and edits of its own files.
    Task(Rc<Place>),
    /// Doesn't keep the run from pausing.
    Background,
}

macro_rules! parts {
    ($($name:ident: $part:ty,)*) => {
        struct Parts {
            start: Start,
            past: Past,
            outbox: Outbox,
            executor: Executor,
            $($name: RefCell<$part>,)*
        }

        impl Run {
            $(
                pub fn $name(&self) -> RefMut<'_, $part> {
                    self.parts.$name.borrow_mut()
                }
            )*
        }
    };
}

parts! {
    course: Course,
    requests: Requests,
    questions: Questions,
    ledger: Ledger,
    spending: Spending,
    checks: CheckBook,
    inspections: Inspections,
    branch: Branch,
    tasks: Tasks,
    blinds: Blinds,
    forge: Forge,
}

impl Run {
    pub fn new(start: Start, past: Past, now: i64) -> Self {
        let (outbox, executor, settings) = (Outbox::default(), Executor::default(), &start.plan.settings);
        let parts = Parts {
            course: Course::new(now, &past).into(),
            requests: Requests::new(&outbox, &past).into(),
            questions: Questions::new(&outbox, &past).into(),
            ledger: Ledger::new(&outbox, settings, &past).into(),
            spending: Spending::new(settings, &past).into(),
            checks: CheckBook::new(&start, &past).into(),
            inspections: RefCell::default(),
            branch: Branch::new(&start, &past).into(),
            tasks: Tasks::new(&outbox, &executor, &past).into(),
            blinds: Blinds::new(&start.plan.workflow, &past).into(),
            forge: Forge::new(&start, &past).into(),
            start,
            past,
            outbox,
            executor,
        };
        let run = Self { parts: Rc::new(parts), user: User::Main };
        run.past().work.seen_tip().inspect(|tip| run.see_branch(tip));
        run
    }

    pub fn for_task(&self, task: &Place) -> Self {
        Self { user: User::Task(Rc::new(task.clone())), ..self.clone() }
    }

    pub fn start(&self) -> &Start {
        &self.parts.start
    }

    pub fn plan(&self) -> &Plan {
        &self.parts.start.plan
    }

    pub fn past(&self) -> &Past {
        &self.parts.past
    }

    pub fn outbox(&self) -> &Outbox {
        &self.parts.outbox
    }

    pub fn executor(&self) -> &Executor {
        &self.parts.executor
    }

    pub fn emit(&self, event: Event) {
        self.outbox().emit(event);
    }

    /// Starts work beside the workflow.
    pub fn spawn<T: Clone + 'static>(&self, work: impl AsyncFnOnce(Run) -> T + 'static) -> Background<T> {
        let run = Self { user: User::Background, ..self.clone() };
        let shared = async move { work(run).await }.boxed_local().shared();
        self.executor().spawn(shared.clone().map(drop));
        shared
    }

    /// Acts on a waiver of the person's.
    pub fn waive(&self, waiver: Waiver) {
        if let Id::Task(task) = &waiver.id {
            self.tasks().drop_task(task);
        }
        self.ledger().waive(waiver);
    }

    /// Takes note of where the branch is.
    pub fn see_branch(&self, tip: &Snapshot) {
        let is_the_persons = self.branch().was_moved_to(tip);
        self.course().adopt(is_the_persons.then(|| tip.clone()));
    }

    /// Gives what the person wrote in an author's place to the lane that has that author's work now.
    pub fn take_edit(&self, edit: Edit) {
        let lane = edit.author.lane();
        if lane.is_root() || self.tasks().has_merged(&lane) {
            self.course().redirect(Redirect::Edit(edit.into()));
        } else {
            self.tasks().give_edit(edit);
        }
    }

    /// A task has merged, and the edits that came too late for it go on top.
    pub fn take_over_edits(&self, task: &Place) {
        while let Some(edit) = self.tasks().take_edit(task) {
            self.course().redirect(Redirect::Edit(edit.into()));
        }
    }

    pub fn is_halted(&self) -> bool {
        self.course().halt().is_some()
    }

    pub fn is_redirected(&self) -> bool {
        match &self.user {
            User::Main => self.course().is_redirected(),
            User::Task(task) => self.tasks().is_redirected(task),
            User::Background => false,
        }
    }

    /// Fails if a redirection is waiting for this line of work.
    pub fn on_course(&self) -> Flow<()> {
        if self.is_redirected() { Err(Redirected) } else { Ok(()) }
    }

    pub fn next_redirect(&self) -> Option<Redirect> {
        match &self.user {
            User::Main => self.course().next_redirect(),
            User::Task(task) => self.tasks().next_redirect(task),
            User::Background => None,
        }
    }

    /// Whether this is a task that the person has chosen to go on without.
    pub fn is_dropped(&self) -> bool {
        matches!(&self.user, User::Task(task) if self.tasks().is_dropped(task))
    }
}
