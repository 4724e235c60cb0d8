//! A workflow's own command as a gate. What it changes is thrown away.

use gatecrew_plan::{Access, Template};

use super::checks::failure;
use super::{Judgment, Rejection};
use crate::lane::Lane;
use crate::protocol::{CheckResult, Shell};

#[derive(Default)]
pub(super) struct CommandResults(Vec<(Shell, CheckResult)>);

impl CommandResults {
    pub async fn judge(&mut self, lane: &Lane, path: &str, script: &Template) -> Judgment {
        let shell = Shell { script: lane.fill(script), at: lane.head.clone(), access: Access::Read };
        let same = |(earlier, _): &&(Shell, CheckResult)| {
            earlier.script == shell.script && earlier.at.tree == shell.at.tree
        };
        let result = loop {
            if let Some((_, result)) = self.0.iter().find(same) {
                break CheckResult { name: path.to_owned(), ..result.clone() };
            }
            let ran = lane.run.perform(path, shell.clone()).await;
            self.0.extend(ran.result.map(|result| (shell.clone(), result)));
        };
        let findings = (!result.passed).then(|| failure("The command", &result, None));
        let mut rejection = Rejection::default();
        rejection.add(path, lane.run.state().raise(path, findings.into_iter().collect()));
        rejection.or(Judgment::Passed)
    }
}
