//! Tells the person of a call's MCP servers that don't start, with the cause and its cure.

use std::thread;

use gatecrew_agents::{Request, Server};
use gatecrew_process::redact;
use gatecrew_views::words::one_line;
use gatecrew_workspace::Workspace;

use super::{EffectContext, Performer};

impl Performer {
    /// Does `call`, and meanwhile tries each of its servers that this run has not tried.
    pub(super) fn while_trying_servers<T>(
        &self,
        context: &EffectContext,
        workspace: &Workspace,
        request: Request,
        call: impl FnOnce(Request) -> T,
    ) -> T {
        let is_new = |server: &&Server| {
            self.tried_servers.lock().is_ok_and(|mut tried| tried.insert(server.name.clone()))
        };
        let untried: Vec<_> = request.equipment.servers.iter().filter(is_new).collect();
        if untried.is_empty() {
            return call(request);
        }
        thread::scope(|scope| {
            let request = &request;
            let trials: Vec<_> =
                untried.into_iter().map(|it| (&it.name, scope.spawn(|| it.complaint(request)))).collect();
            let called = call(request.clone());
            for (name, trial) in trials {
                let Some(said) = trial.join().ok().flatten() else { continue };
                let said = redact(&said).replace(&format!("{}/", request.cwd.display()), "");
                let words = Some(one_line(&said, 300)).filter(|words| !words.is_empty());
                let words = words.unwrap_or("It ended without a word.".into());
                context.note(format!(
                    "The MCP server {name} doesn't start in a run, so agents go without it. {words}"
                ));
                self.obstacles(context, workspace, &said, (&request.env, request.confinement.as_ref()));
            }
            called
        })
    }
}
