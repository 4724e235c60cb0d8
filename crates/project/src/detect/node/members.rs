//! The packages of an npm, pnpm, Yarn or Bun workspace.

use globset::GlobBuilder;
use serde_json::Value;

use super::dependencies;
use crate::detect::Project;

/// Each member's folder and manifest, after the members that it depends on.
pub(super) fn members<'a>(project: &Project<'a>, root: &Value) -> Vec<(&'a str, Value)> {
    let yaml = project.text("pnpm-workspace.yaml");
    let lists = [&root["workspaces"], &root["workspaces"]["packages"]];
    let patterns = lists.into_iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    let globs: Vec<_> = patterns
        .chain(pnpm_patterns(&yaml))
        .filter_map(|pattern| {
            let folders = pattern.trim_start_matches('!').trim_start_matches("./").trim_end_matches('/');
            let glob = GlobBuilder::new(folders).literal_separator(true).build().ok()?;
            Some((!pattern.starts_with('!'), glob.compile_matcher()))
        })
        .collect();
    let says =
        |folder: &str, wanted| globs.iter().any(|(adds, glob)| *adds == wanted && glob.is_match(folder));
    let manifest = |folder| serde_json::from_str(&project.text(&format!("{folder}/package.json")));
    let mut waiting: Vec<(_, Value)> = project
        .folders_with(&["package.json"])
        .into_iter()
        .filter(|folder| says(folder, true) && !says(folder, false))
        .map(|folder| (folder, manifest(folder).unwrap_or_default()))
        .collect();
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_waiting = |name: &String| waiting.iter().any(|(_, other)| other["name"] == *name);
        let ready = waiting.iter().position(|(_, own)| !dependencies(own).any(is_waiting));
        ordered.push(waiting.remove(ready.unwrap_or_default()));
    }
    ordered
}

fn pnpm_patterns(yaml: &str) -> impl Iterator<Item = &str> {
    let mut lines = yaml.lines().skip_while(|line| !line.starts_with("packages:"));
    let first = lines.next().map(|line| line.trim_start_matches("packages:"));
    let rest = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let items = first.into_iter().chain(rest).filter_map(|line| line.split('#').next());
    items.flat_map(|line| line.split(',')).map(|item| item.trim_matches([' ', '-', '[', ']', '"', '\'']))
}
