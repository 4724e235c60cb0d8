//! Writing steps, one after another.

use crate::measure::{Cost, medians};
use crate::peers::TAKT;
use crate::project::Project;
use crate::table::Row;
use crate::{Bench, Result};

const STEPS: usize = 50;

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let ours = || {
        let project = Project::new(bench, 0)?;
        project.write_steps(STEPS)?;
        project.commit()?;
        let cost = project.time(&["run", "Add notes", "-w", "steps"])?;
        project.require_files("gatecrew/add-notes", "notes-", STEPS).map(|()| cost)
    };
    let shell = || Project::new(bench, 0)?.shell(&"~/agent; git add -A; git commit -qm Step\n".repeat(STEPS));
    let takt = || match &bench.peers {
        Some(peers) => peers.takt(&Project::new(bench, 0)?, STEPS),
        None => Ok(Cost::default()),
    };
    let [ours, shell, takt] = medians(5, [&ours, &shell, &takt])?;
    let mut rows = vec![Row::new("50 writing steps", ours, "a shell loop that commits", shell).at_most(2.0)];
    rows.extend(bench.peers.is_some().then(|| Row::new("50 writing steps", ours, TAKT, takt).at_most(0.2)));
    Ok(rows)
}
