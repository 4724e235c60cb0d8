//! Gives the person an author's workspace, with the author's program or a shell in the author's sandbox.

use std::os::fd::BorrowedFd;

use gatecrew_agents::{Backend, Ending, Request};
use gatecrew_error::{Error, Result};
use gatecrew_process::{Deadlines, Job, run_interactive};
use gatecrew_protocol::{Call, Edit, Key, Snapshot, Work};

use gatecrew_workspace::Change;

use super::lease::{Setup, work};
use super::leftovers::commit_messages;
use super::prompt::Prompt;
use super::{EffectContext, Performer};

/// These describe the terminal that the person has now, whatever the run was started in.
const TERMINAL: [&str; 5] = ["TERM", "COLORTERM", "TERM_PROGRAM", "TERMINFO", "NO_COLOR"];

/// Where the person is, and what they want there.
pub struct Seat<'a> {
    pub shell: bool,
    /// Takes what the program prints.
    pub screen: BorrowedFd<'a>,
    /// Hears what the person should know first.
    pub tell: &'a dyn Fn(&str),
}

/// How a visit ended.
pub(crate) struct Visit {
    /// The program didn't start or end well, so the person may never have got in.
    pub has_failed: bool,
    /// The messages of the commits that they made.
    pub message: Option<String>,
    pub work: Work,
}

impl Visit {
    fn missed(call: &Call) -> Self {
        Self {
            has_failed: true,
            message: None,
            work: Work { snapshot: call.start.clone(), ..Work::default() },
        }
    }
}

impl Performer {
    /// Returns when the person has left, and their files are saved.
    pub(crate) fn open(&self, context: &EffectContext, whole: &Call, seat: &Seat) -> Result<Visit> {
        let (shown, saved) = (self.shown(whole)?, self.ref_for(&context.key));
        let (call, mut lease) = (&shown.call, self.lease_for_call(context, &shown)?);
        match lease.set_up(self.setup(call.setup.as_deref()))? {
            Setup::Ready => {}
            Setup::Failed(failed) => {
                (seat.tell)(&format!("Setup fails here: `{}`\n{}", failed.command, failed.excerpt))
            }
            Setup::Interrupted => return Ok(Visit::missed(whole)),
        }
        self.place_instructions(call, &mut lease)?;
        let unknown = || Error::bug(format!("the plan has no role {}", call.role));
        let (role, backend) = (
            self.plan.role(&call.role).ok_or_else(unknown)?,
            crate::backends::backend(&self.plan.settings, &call.backend),
        );
        let mut request =
            self.request(context, call, role, &backend, &lease, Prompt::new(self, &context.key, call))?;
        request.env.retain(|(name, _)| !TERMINAL.iter().any(|own| name == own));
        request.env.extend(TERMINAL.iter().filter_map(|name| Some((name.into(), std::env::var_os(name)?))));
        request.relocate();
        // That conversation is on a worker.
        request.conversation.take_if(|_| self.plan.settings.cluster.is_some());

        let is_shell = seat.shell || !backend.is_interactive();
        let what = match &request.conversation {
            _ if seat.shell => "a shell".to_owned(),
            _ if is_shell => format!("a shell, since {} has no interactive program", call.backend),
            Some(_) => format!("{}, in its conversation", call.backend),
            None => {
                format!("{}, in a new conversation, since this machine has none of its own", call.backend)
            }
        };
        let folder = lease.workspace.path().display();
        (seat.tell)(&format!(
            "Opening {}'s workspace with {what}. When you leave, the gates judge the files in {folder}",
            call.role
        ));
        lease.workspace.begin(&saved)?;
        let failure = if is_shell { shell(request, seat) } else { program(&backend, request, seat) };
        let kept = self.keep_side_work(&mut lease, &saved);
        let work = work(lease.save()?);
        kept.into_iter().chain(self.ignored_note(&saved)?).for_each(|note| (seat.tell)(&note));
        let failure = failure.unwrap_or_else(|error| Some(error.to_string()));
        let has_failed = failure.inspect(|why| (seat.tell)(why)).is_some();
        let message = commit_messages(&mut lease);
        Ok(Visit { has_failed, message, work: self.rejoined_but(context, whole, work, &saved, is_written)? })
    }

    /// What was left by a visit whose process died.
    pub(crate) fn salvage_visit(&self, context: &EffectContext, call: &Call) -> Result<Visit> {
        let saved = self.ref_for(&context.key);
        let Some(salvaged) = self.pool.salvage(&saved)? else { return Ok(Visit::missed(call)) };
        let work = self.rejoined_but(context, call, work(salvaged), &saved, is_written)?;
        Ok(Visit { work, ..Visit::missed(call) })
    }

    /// The visit's files as a commit that says what the person did, which is how authors are told of it.
    pub(crate) fn describe_visit(&self, key: &Key, from: &Snapshot, visit: &Visit) -> Result<Work> {
        let (tree, message) = (&visit.work.snapshot.tree, visit.message.as_deref().unwrap_or(Edit::SUBJECT));
        let commit = self.repository.commit_unsigned(tree, &[&from.commit], message)?;
        self.repository.save(&self.ref_for(key), &commit)?;
        Ok(Work { snapshot: Snapshot { commit, tree: tree.clone() }, ..visit.work.clone() })
    }
}

/// What the person writes is theirs, even where the author can't look.
fn is_written(change: &Change) -> bool {
    change.new_blob.is_some()
}

/// A shell's exit code is only that of its last command, so it is never a failure.
fn shell(request: Request, seat: &Seat) -> Result<Option<String>> {
    let shell = std::env::var_os("SHELL").filter(|shell| !shell.is_empty()).unwrap_or("/bin/sh".into());
    let Request { cwd, env, confinement, stop, .. } = request;
    run_interactive(Job { env, confinement, stop, ..Job::new(shell, cwd) }, seat.screen)?;
    Ok(None)
}

/// Returns why the program failed, if it did.
fn program(backend: &Backend, mut request: Request, seat: &Seat) -> Result<Option<String>> {
    let screen = seat.screen.try_clone_to_owned().map_err(gatecrew_process::Error::from)?;
    (request.screen, request.budget_usd, request.deadlines) =
        (Some(screen.into()), None, Deadlines::default());
    Ok(match gatecrew_agents::call(backend, request, &mut |_| {}).ending {
        Ending::Failed(why) | Ending::Login(why) | Ending::NotInstalled(why) => Some(why),
        _ => None,
    })
}
