//! One start of a backend, from the request to the reply.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use gatecrew_process::{Exit, Job, run_interactive};

use crate::child::Child;
use crate::image::Image;
use crate::login::{self, Lender};
use crate::programs::{Dialect, acp};
use crate::state::StandIn;
use crate::stream::Stream;
use crate::{Activity, Backend, Ending, Reply, Request, command};

/// Runs the backend until it and all its children are gone, and tells what it does meanwhile.
pub fn call(backend: &Backend, request: Request, tell: &mut dyn FnMut(Activity)) -> Reply {
    login::again_if_renewed(backend, request, tell, |request, lender, tell| {
        start(backend, request, lender, tell)
    })
}

fn start(
    backend: &Backend,
    mut request: Request,
    lender: &mut Lender,
    tell: &mut dyn FnMut(Activity),
) -> Reply {
    if request.conversation.as_ref().is_some_and(|conversation| !conversation.is_with(backend.name())) {
        return Ending::ConversationLost.into();
    }
    if request.budget_usd.is_some_and(|budget| budget <= 0.0) {
        return Ending::OverBudget.into();
    }
    if let Some(path) = backend.program.and_then(|program| program.runs_unasked(&request)) {
        let name = backend.name();
        let why = format!(
            "{name} can't be kept from loading the repository's {path}, which is not as you have accepted it; run \
             `gatecrew trust` if it is in your checkout, or choose another backend"
        );
        return Ending::NotInstalled(why).into();
    }
    let mut job = backend.job(&request);
    if backend.program.is_none() && !backend.speaks_acp {
        return command::call(job, &request).into();
    }
    request.model = request.model.and_then(|model| backend.model(&model));
    let (dialect, stand_in) = match prepare(backend, &request, &mut job, tell) {
        Ok(prepared) => prepared,
        Err(error) => return Ending::Failed(format!("could not set up {}: {error}", backend.name())).into(),
    };
    if let Err(ending) = lender.lend(stand_in.as_ref().map(StandIn::folder), &mut job) {
        return ending.into();
    }
    if let Some(screen) = &request.screen {
        return lender.while_running(|| attend(job, screen.as_fd())).into();
    }
    let mut stream = Stream::new(backend, dialect, &request, tell);
    let child = lender
        .while_running(|| Child::run(job, request.log.as_deref(), |pipe, bytes| stream.push(pipe, bytes)));
    child.map_or_else(Reply::from, |child| stream.finish(&child))
}

/// The person has seen whatever the program had to say.
fn attend(job: Job, screen: BorrowedFd<'_>) -> Ending {
    match run_interactive(job, screen) {
        Ok(Exit::Code(0)) => Ending::Message(String::new()),
        Ok(Exit::Stopped) => Ending::Interrupted,
        Ok(exit) => Child { exit, stderr: String::new() }.failure(""),
        Err(error) => Ending::Failed(error.to_string()),
    }
}

fn prepare(
    backend: &Backend,
    request: &Request,
    job: &mut Job,
    tell: &mut dyn FnMut(Activity),
) -> io::Result<(Box<dyn Dialect>, Option<StandIn>)> {
    let images = Image::all(request, &mut |note| tell(Activity::Withheld(note)))?;
    if request.effort.is_some() && backend.speaks_acp {
        tell(Activity::Withheld(format!(
            "{} is driven over ACP, where it can't be given an effort.",
            backend.name()
        )));
    }
    let Some(program) = backend.program else { return Ok((acp::prepare(request, images, job), None)) };
    let confined = request.confinement.is_some();
    if confined && program.installs_itself() {
        // Outside the sandbox and away from the repository, so that no agent can write what later starts will run.
        backend.version(&request.env, request.stop.clone());
    }
    program.isolate(job);
    let mut stand_in = None;
    if let Some(state) = backend.state(&request.env) {
        let users = state.folder.clone();
        if confined || state.edits_settings() {
            let folder = stand_in.insert(StandIn::prepare(state, request.state.join(program.name()), job)?);
            request.relocate_users_hooks(folder.folder())?;
        }
        program.equip().furnish(request, &users, stand_in.as_ref().map(StandIn::folder), job)?;
    }
    program.equip().withheld(request).into_iter().for_each(|note| tell(Activity::Withheld(note)));
    let dialect = if backend.speaks_acp {
        // The others have their servers in their files by now.
        let mut request = request.clone();
        request.equipment.servers.retain(|_| program.name() == "claude");
        acp::prepare(&request, images, job)
    } else {
        let dialect = program.prepare(request, job)?;
        if !images.is_empty() && request.screen.is_none() {
            program.show(&images, job);
        }
        dialect
    };
    Ok((dialect, stand_in))
}
