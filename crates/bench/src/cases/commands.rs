//! The commands that look at a run's result or take it, on a small change and a large one, beside git's own.

use crate::measure::medians;
use crate::project::Project;
use crate::table::Row;
use crate::{Bench, Result};

pub(super) const EDIT_ALL: &str = "steps:\n  - run: for file in src/*/*/*; do echo Edited. >>$file; done\n";
const BRANCH: &str = "gatecrew/edit";

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (files, size) in [(1, "1 file"), (2000, "2,000 files")] {
        let project = Project::new(bench, files)?;
        project.write("repo/.gatecrew/workflows/edit.yaml", EDIT_ALL)?;
        project.commit()?;
        project.time(&["run", "Edit", "-w", "edit"])?;
        let git = [("diff", "git diff main"), ("log", "git log --stat"), ("apply", "git merge --squash")];
        for (command, git) in git {
            let undo = |cost| project.shell("git reset -q --hard").map(|_| cost);
            let ours = || undo(project.time(&[command])?);
            let [ours, theirs] = medians(5, [&ours, &|| undo(project.shell(&format!("{git} {BRANCH}"))?)])?;
            rows.push(Row::new(&format!("`{command}`, {size} changed"), ours, &format!("`{git}`"), theirs));
        }
        let copy = project.shell("cp -R ../state/w ../copy").and_then(|_| project.shell("rm -r ../copy"))?;
        rows.push(Row::new(&format!("`gc`, workspaces of {size}"), project.time(&["gc"])?, "`rm -r`", copy));
    }
    Ok(rows)
}
