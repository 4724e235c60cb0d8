//! Opening a large change in Chromium, beside a small one.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::commands::EDIT_ALL;
use crate::measure::{Cost, medians};
use crate::project::Project;
use crate::table::{Figure, Row};
use crate::{Bench, Result};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/tests/opening.mjs");
const WITH_CHROMIUM: &str =
    r#"exec node "$1" "$2" "$(command -v chromium || command -v google-chrome)" "$3" "$4""#;

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let Ok(tools) = std::env::var("GATECREW_TEST_PAGE_TOOLS") else {
        eprintln!("`page` is left out: set GATECREW_TEST_PAGE_TOOLS=$(.ci/install-page-tools)");
        return Ok(Vec::new());
    };
    let (small, large) = (edited(bench, 10)?, edited(bench, 2000)?);
    let [small, large] =
        medians(7, [&|| open(&small, &tools, "10 files"), &|| open(&large, &tools, "2,000 files")])?;
    let [small, large, more] =
        [small.seconds, large.seconds, large.seconds - small.seconds].map(Figure::Seconds);
    Ok(vec![
        Row::new("opening a change of 2,000 files in Chromium", large, "10 files", small),
        Row::new("how much longer that takes", more, "budget", Figure::Seconds(1.0)).at_most(1.0),
    ])
}

fn edited(bench: &Bench, files: usize) -> Result<Project> {
    let project = Project::new(bench, files)?;
    project.write("repo/.gatecrew/workflows/edit.yaml", EDIT_ALL)?;
    project.commit()?;
    project.time(&["run", "Edit", "-w", "edit"])?;
    Ok(project)
}

/// With a new server and a new browser. The time is the page's own, so starting them doesn't count.
fn open(project: &Project, tools: &str, files: &str) -> Result<Cost> {
    let run = std::fs::read_dir(project.path("state/runs"))?.next().ok_or("there is no run")??.file_name();
    let mut server = project.gatecrew(&["serve"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let address = server.stdout.take().and_then(|said| BufReader::new(said).lines().next()?.ok());
    let url = format!("{}#{}", address.unwrap_or_default(), run.display());
    let mut browser = Command::new("sh");
    let opened = browser
        .args(["-c", WITH_CHROMIUM, "sh", SCRIPT, tools, &url, files])
        .stderr(Stdio::inherit())
        .output();
    server.kill().and_then(|()| server.wait())?;
    Ok(Cost { seconds: String::from_utf8(opened?.stdout)?.trim().parse()?, ..Cost::default() })
}
