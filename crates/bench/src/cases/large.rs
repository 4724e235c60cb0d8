//! A repository of 50,000 files, beside one more checkout of it.

use std::cell::Cell;

use crate::measure::medians;
use crate::project::Project;
use crate::table::Row;
use crate::{Bench, Result};

const WORKTREE: &str = "`git worktree add`";

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let project = Project::new(bench, 50_000)?;
    let cold = project.build()?;
    // Git reads every file that is as young as its index, as in a checkout that was made a moment ago.
    project.shell("git update-index --refresh")?;
    let made = Cell::new(0);
    // They are all kept, since a disk that is freeing 50,000 files is slow to make more.
    let worktree =
        || project.shell(&format!("git worktree add --detach ../tree{}", made.replace(made.get() + 1)));
    let [warm, worktree] = medians(3, [&|| project.build(), &worktree])?;
    let (apply, gc) = (project.time(&["apply"])?, project.time(&["gc"])?);
    Ok(vec![
        Row::new("a warm `build` on 50,000 files", warm, WORKTREE, worktree).at_most(0.4),
        Row::new("the first one, which makes its workspaces", cold, WORKTREE, worktree),
        Row::new("`apply` there", apply, WORKTREE, worktree),
        Row::new("`gc` there", gc, WORKTREE, worktree),
    ])
}
