//! Keeps the project's services running on a run's files, for the person to try.

use std::time::Duration;

use gatecrew_error::Result;
use gatecrew_plan::Problem;
use gatecrew_protocol::ToTry;
use gatecrew_workspace::Purpose;

use super::lease::Setup;
use super::{EffectContext, Performer};

const POLL: Duration = Duration::from_millis(500);

impl Performer {
    /// `is_wanted` is given each service's name and port, as soon as all are ready and then until it says no.
    pub(crate) fn serve_while(
        &self,
        context: &EffectContext,
        files: &ToTry,
        mut is_wanted: impl FnMut(&[(String, u16)]) -> Result<bool>,
    ) -> Result<()> {
        let mut lease = self.lease(context, Purpose::Read, &files.commit, "try")?;
        match lease.set_up(self.setup(files.setup.as_deref()))? {
            Setup::Ready => {}
            Setup::Interrupted => return Ok(()),
            Setup::Failed(failed) => {
                return Err(Problem::new(format!("`{}` failed:\n{}", failed.command, failed.excerpt)).into());
            }
        }
        while is_wanted(&lease.services.ports())? && context.stop.sleep(POLL) {
            if let Some(lost) = lease.services.lost().pop() {
                return Err(Problem::new(lost.trim()).into());
            }
        }
        Ok(())
    }
}
