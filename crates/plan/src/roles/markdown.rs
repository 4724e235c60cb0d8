//! Reads an agent file: YAML front matter, then the instructions.

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::tools;
use crate::problem::{is_control, nearest};
use crate::source::Source;
use crate::yaml::{self, OneOrList};
use crate::{Access, Problem, Role};

const KEYS: [&str; 6] = ["name", "description", "tools", "model", "access", "backend"];

/// Other keys are let through, since agent files carry those of other programs.
#[derive(Default, Deserialize)]
struct FrontMatter {
    name: Option<String>,
    description: Option<String>,
    tools: Option<OneOrList<String>>,
    model: Option<OneOrList<String>>,
    access: Option<Access>,
    backend: Option<String>,
}

/// The role, and warnings about keys that look like slips.
pub(super) fn parse(source: &Source, stem: &str) -> Result<(Role, Vec<Problem>), Problem> {
    let (header, body) = split(source)?;
    let (front, keys) =
        front_matter(&header).or_else(|problem| front_matter(&as_text(&header)).or(Err(problem)))?;
    let filled =
        |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    let name = filled(front.name).unwrap_or_else(|| stem.to_owned());
    if name.contains(is_control) {
        return Err(blame_key(source, "name", Problem::new("a role needs a printable name")));
    }
    let tools = front.tools.map(|tools| match tools {
        OneOrList::One(list) => tools::split(&list),
        OneOrList::List(tools) => tools.into_iter().map(|tool| tool.value).collect(),
    });
    let model = front.model.and_then(|model| match model {
        OneOrList::One(model) => Some(model),
        OneOrList::List(choices) => choices.into_iter().next().map(|first| first.value),
    });
    let edits = tools.as_ref().is_none_or(|tools| tools.iter().any(|tool| tools::edits(tool)));
    let role = Role {
        name,
        path: None,
        description: filled(front.description).unwrap_or_default(),
        instructions: body.trim().to_owned(),
        access: if edits { front.access.unwrap_or_default() } else { Access::Read },
        tools,
        model: filled(model),
        backend: filled(front.backend),
        ..Role::default()
    };
    // `mode` is OpenCode's key, not a slip of `model`.
    let slips =
        keys.iter().filter(|key| *key != "mode" && nearest(key, &KEYS).is_some_and(|near| near != *key));
    Ok((role, slips.map(|key| blame_key(source, key, Problem::unknown("key", key, KEYS))).collect()))
}

/// The name that a file gives itself, even if the rest of it can't be read.
pub(super) fn stated_name(source: &Source) -> Option<String> {
    let name = source.text.lines().find_map(|line| line.strip_prefix("name:"))?;
    Some(name.trim().trim_matches(['"', '\'']).to_owned())
}

pub(super) fn blame_key(source: &Source, key: &str, problem: Problem) -> Problem {
    match source.text.find(&format!("\n{key}:")) {
        Some(line_end) => source.blame_at(line_end + 1, problem),
        None => source.blame(problem),
    }
}

/// The header keeps its opening line, so that its lines are numbered as in the file.
fn split(source: &Source) -> Result<(Source, &str), Problem> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let start = source.text.len() - source.text.trim_start().len();
    let mut lines = source.text[start..].split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| is_fence(line)) else {
        let hint = "start it with a `---` line, keys such as `description: …`, and another `---` line";
        return Err(source.blame(Problem::new("the file has no front matter").hint(hint)));
    };
    let mut end = start + opening.len();
    for line in lines {
        if is_fence(line) {
            let header = Source { name: source.name.clone(), text: source.text[..end].to_owned() };
            return Ok((header, &source.text[end + line.len()..]));
        }
        end += line.len();
    }
    Err(source
        .blame_at(start, Problem::new("the front matter is not closed").hint("end it with a `---` line")))
}

fn front_matter(header: &Source) -> Result<(FrontMatter, Vec<String>), Problem> {
    let keys: Option<IndexMap<String, IgnoredAny>> = yaml::parse(header)?;
    let front: Option<FrontMatter> = yaml::parse(header)?;
    Ok((front.unwrap_or_default(), keys.unwrap_or_default().into_keys().collect()))
}

/// Turns the values that people mean as text and YAML doesn't (an unquoted colon, a bare `*`) into blocks.
fn as_text(header: &Source) -> Source {
    let lines = header.text.lines().map(|line| match line.split_once(": ") {
        Some((key, value)) if !key.starts_with([' ', '#', '-']) && is_bare_text(key, value.trim()) => {
            format!("{key}: |-\n {}\n", value.trim())
        }
        _ => format!("{line}\n"),
    });
    Source { name: header.name.clone(), text: lines.collect() }
}

fn is_bare_text(key: &str, value: &str) -> bool {
    let marked = value.is_empty() || value.starts_with(['"', '\'', '[', '{', '|', '>']);
    !marked && (key == "description" || value.starts_with('*') || value.contains(": "))
}
