//! One start of a backend, from the request to the reply.

use std::io;

use gatecrew_process::Job;

use crate::child::Child;
use crate::programs::Program;
use crate::state::StandIn;
use crate::stream::Stream;
use crate::{Activity, Backend, Ending, Reply, Request, command};

/// Runs the backend until it and all its children are gone, and tells what it does meanwhile.
pub fn call(backend: &Backend, mut request: Request, tell: &mut dyn FnMut(Activity)) -> Reply {
    if request.conversation.as_ref().is_some_and(|conversation| !conversation.is_with(backend.name())) {
        return Ending::ConversationLost.into();
    }
    if request.budget_usd.is_some_and(|budget| budget <= 0.0) {
        return Ending::OverBudget.into();
    }
    let mut job = backend.job(&request);
    let Some(program) = backend.program else { return command::call(job, &request).into() };
    request.model = request.model.and_then(|model| backend.model(&model));
    let stand_in = match prepare(backend, program, &request, &mut job) {
        Ok(stand_in) => stand_in,
        Err(error) => return Ending::Failed(format!("could not set up {}: {error}", backend.name())).into(),
    };
    // Other calls share the login, so it goes back at once. A failure here comes up again in the next `prepare`.
    let return_login = || stand_in.as_ref().map(StandIn::return_login);
    let mut stream = Stream::new(program, &request, tell);
    let child = Child::run(job, request.log.as_deref(), |bytes| {
        return_login();
        stream.push(bytes)
    });
    return_login();
    child.map_or_else(Reply::from, |child| stream.finish(&child))
}

fn prepare(
    backend: &Backend,
    program: &dyn Program,
    request: &Request,
    job: &mut Job,
) -> io::Result<Option<StandIn>> {
    program.prepare(request, job)?;
    let state = backend.state(&request.env).filter(|_| request.confinement.is_some());
    state.map(|state| StandIn::prepare(state, request.state.join(program.name()), job)).transpose()
}
