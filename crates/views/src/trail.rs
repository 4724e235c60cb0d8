//! The readable record of a run: one numbered Markdown file for each thing that was said.
//!
//! Names follow from the journal's order alone, so replaying a run writes whatever files are missing.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use gatecrew_error::{At, Result};
use gatecrew_journal::{CallRecord, Content, Record, Row, write_whole};
use gatecrew_protocol::{Entry, Event, Evidence, Input, Outcome};
use gatecrew_workspace::Repository;

use super::report::{findings, report};
use super::words::{count, ending, fenced, printable, slug};

#[derive(Default)]
pub struct Trail {
    files: usize,
}

impl Trail {
    pub fn write(&mut self, record: &Record, row: &Row) -> Result<()> {
        let Content::Entry(entry) = &row.content else { return Ok(()) };
        match entry {
            Entry::Input(Input::Started(start)) => {
                fs::create_dir_all(record.trail()).at(&record.trail())?;
                self.add(record, "request", || Ok(start.plan.task.clone()))
            }
            Entry::Input(Input::Finished { key, outcome: Outcome::Called(called) }) => {
                let Some(call) = record.summary.call(key) else { return Ok(()) };
                for (path, evidence) in evidence_of(record, call).filter(|(path, _)| !path.exists()) {
                    let (folder, blob) = (path.with_file_name(""), record.path_of(&evidence.content));
                    fs::create_dir_all(&folder).at(&folder)?;
                    write_whole(&path, &fs::read(&blob).at(&blob)?)?;
                }
                self.add(record, &name_of(call), || match &called.message {
                    Some(message) => record.text(message),
                    None => {
                        Ok(format!("No final message.\n\n{}\n", fenced("text", &printable(&ending(call)))))
                    }
                })
            }
            Entry::Event(Event::Approved { document, disagreements }) => {
                self.add(record, "plan-approved", || {
                    Ok(record.text(document)? + &findings("Open disagreements", disagreements))
                })
            }
            Entry::Event(Event::Saved { name, document, findings: open }) => {
                let path = record.saved_file(name, row.at);
                let title = format!("# {name}: {}", count(open.len(), "finding"));
                let text = format!(
                    "{title}{}\n\n{}\n",
                    findings("Findings, worst first", open),
                    record.fill(document)?.trim()
                );
                if path.exists() { Ok(()) } else { write_whole(&path, text.as_bytes()) }
            }
            _ => Ok(()),
        }
    }

    /// Writes the report, which is always the last file.
    pub fn finish(&self, record: &Record, repository: Option<&Repository>) -> Result<()> {
        write_whole(&self.path(record, "report"), report(record, repository).as_bytes())
    }

    fn add(&mut self, record: &Record, name: &str, text: impl FnOnce() -> Result<String>) -> Result<()> {
        let path = self.path(record, name);
        if !path.exists() {
            // The report of an earlier pause has this number.
            let report = self.path(record, "report");
            match fs::remove_file(&report) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed.at(&report)?,
            }
            write_whole(&path, text()?.as_bytes())?;
        }
        self.files += 1;
        Ok(())
    }

    fn path(&self, record: &Record, name: &str) -> PathBuf {
        record.trail().join(format!("{}-{name}.md", number(self.files)))
    }
}

fn name_of(call: &CallRecord) -> String {
    format!("{}-v{}", slug(&call.role, 60), call.version)
}

/// The files that a call has kept, each with its place in the trail.
pub fn evidence_of<'a>(
    record: &Record,
    call: &'a CallRecord,
) -> impl Iterator<Item = (PathBuf, &'a Evidence)> + use<'a> {
    let folder = record.trail().join("evidence").join(name_of(call));
    call.called.iter().flat_map(|called| &called.evidence).map(move |it| (folder.join(&it.name), it))
}

/// Sorts the same as text and as a number: 98, 99, 990100, 990101.
fn number(index: usize) -> String {
    if index < 100 { format!("{index:02}") } else { format!("99{index:04}") }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_sort_in_their_order_past_a_hundred() {
        assert!((0..10_000).map(|index| format!("{}-report.md", super::number(index))).is_sorted());
    }
}
