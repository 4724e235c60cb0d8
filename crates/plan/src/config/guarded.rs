//! The values of a project's config that count only once the user has accepted them.

use gatecrew_report::is_control;
use toml::{Table, Value};

use super::file::explain;
use crate::Problem;
use crate::source::Source;

const GUARDED: [&[&str]; 6] =
    [&["backends"], &["cluster"], &["notify"], &["sandbox"], &["tracker", "url"], &["workspace", "copy"]];

/// TOML that depends on the guarded values alone, not on their order, spelling or comments.
pub(super) fn text(source: &Source) -> Result<String, Problem> {
    let table: Table = toml::from_str(&source.text).map_err(|error| explain(source, &error))?;
    let text = guarded(&table, &[]).to_string();
    // The writer escapes only ASCII controls. The others could disguise what the user is asked to accept.
    match text.chars().find(|c| is_control(*c) && !matches!(c, '\n' | '\t')) {
        Some(c) => Err(source.blame(Problem::new(format!("a value holds the control character {c:?}")))),
        None => Ok(text),
    }
}

fn guarded(table: &Table, parents: &[&str]) -> Table {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| *key);
    let kept = entries.into_iter().filter_map(|(key, value)| {
        let path = [parents, &[key.as_str()]].concat();
        let value = match value {
            Value::Table(inner) => {
                Some(guarded(inner, &path)).filter(|kept| !kept.is_empty()).map(Value::Table)
            }
            // Serde also reads a table from an array of its values, so a guarded key's parent counts too.
            _ => GUARDED
                .iter()
                .any(|key| path.starts_with(key) || key.starts_with(&path))
                .then(|| value.clone()),
        };
        Some((key.clone(), value?))
    });
    kept.collect()
}
