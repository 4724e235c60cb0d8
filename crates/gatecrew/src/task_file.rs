//! Reads a task, a spec, a plan or an intent file that the user names.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use gatecrew_plan::Problem;

/// The longest task, in bytes.
const LONGEST_TASK: u64 = 8 << 20;

pub fn read_task(file: &Path) -> Result<String, Problem> {
    read("task", file)
}

/// A plan that the person has edited.
pub fn read_document(file: &Path) -> Result<String, Problem> {
    let empty = || Problem::new("the document is empty, so it has not been approved");
    Some(read("document", file)?).filter(|text| !text.trim().is_empty()).ok_or_else(empty)
}

fn read(what: &str, file: &Path) -> Result<String, Problem> {
    let problem = |why: &str| Problem::new(format!("the {what} in {} {why}", file.display()));
    let unreadable = |error: io::Error| problem(&format!("can't be read: {error}"));
    let source: Box<dyn Read> = if file == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(file).map_err(unreadable)?)
    };
    let mut bytes = Vec::new();
    if source.take(LONGEST_TASK + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > LONGEST_TASK {
        return Err(
            problem("is over 8 MiB").hint("keep long material in the repository, and name it in the task")
        );
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text =
        text.ok_or_else(|| problem("is not UTF-8 text").hint("save it as UTF-8, not UTF-16 or a code page"))?;
    Ok(gatecrew_report::normalized(&text))
}
