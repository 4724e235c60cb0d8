//! Starting with many agent files installed.

use crate::measure::medians;
use crate::project::Project;
use crate::table::Row;
use crate::{Bench, Result};

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let (none, many) = (Project::new(bench, 0)?, Project::new(bench, 0)?);
    let body = "Read the code before you change it, and say what you found.\n".repeat(100);
    for number in 0..1500 {
        let head = format!(
            "name: expert-{number}\ndescription: Knows subject {number} well.\ntools: Read, Grep, Edit"
        );
        let file = format!("home/.claude/agents/group{}/expert-{number}.md", number / 50);
        many.write(&file, &format!("---\n{head}\n---\n{body}"))?;
    }
    let compare = |what: &str, args: &[&str]| -> Result<Row> {
        let [many, none] = medians(9, [&|| many.time(args), &|| none.time(args)])?;
        Ok(Row::new(&format!("{what} with 1,500 agent files"), many, "with none", none))
    };
    Ok(vec![
        compare("starting a run (`--dry-run`)", &["run", "Add a note", "--dry-run"])?.at_most(2.0),
        compare("a whole `build`", &["run", "Add a note"])?.at_most(2.0),
        compare("`agents`", &["agents"])?,
        compare("`lint`", &["lint"])?,
    ])
}
