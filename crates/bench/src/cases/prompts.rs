//! How much of a prompt is gatecrew's own text.

use std::fs;

use crate::project::Project;
use crate::table::{Figure, Row};
use crate::{Bench, Result};

/// English runs to about four bytes a token and JSON to about three, so this errs on the high side.
const BYTES_PER_TOKEN: f64 = 3.5;

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let project = Project::new(bench, 0)?;
    project.build()?;
    let trail = fs::read_dir(project.path("state/runs"))?.next().ok_or("the run left no trail")??.path();
    let files: Vec<_> = fs::read_dir(trail.join("details"))?.collect::<std::io::Result<_>>()?;
    let row = |role: &str| {
        let is_prompt = |name: &str| name.contains(&format!("{role}.r1")) && name.ends_with("prompt.md");
        let file =
            files.iter().find(|file| is_prompt(&file.file_name().to_string_lossy())).ok_or("no prompt")?;
        let tokens = Figure::Tokens((file.metadata()?.len() as f64 / BYTES_PER_TOKEN) as usize);
        Ok(Row::new(&format!("the {role}'s whole prompt in `build`"), tokens, "budget", Figure::Tokens(1000))
            .at_most(1.0))
    };
    ["coder", "reviewer"].into_iter().map(row).collect()
}
