//! What an agent file allows and denies, and the access that follows from it.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::keys::{Fields, Key, folded};
use super::values::{flag, list, text};
use crate::{Access, Problem};

/// The file-editing tools of the agent programs, folded. A shell is not one: readers run tests.
const EDITING: [&str; 20] = [
    "applypatch",
    "create",
    "createfile",
    "edit",
    "editfile",
    "editfiles",
    "editnotebook",
    "inserteditintofile",
    "multiedit",
    "multireplacestringinfile",
    "notebookedit",
    "patch",
    "replace",
    "replacestringinfile",
    "strreplace",
    "strreplacebasededittool",
    "strreplaceeditor",
    "write",
    "writefile",
    "writetofile",
];

/// What OpenCode's `*` switches, of the tools that a backend can withhold.
const SWITCHED_BY_STAR: [&str; 4] = ["edit", "bash", "webfetch", "websearch"];

pub(super) struct Limits {
    pub tools: Option<Vec<String>>,
    pub denied: Vec<String>,
    pub access: Access,
}

pub(super) fn limits(fields: &Fields) -> Result<Limits, Problem> {
    let word = |key| fields.get(&key).and_then(text).map(|word| folded(&word));
    let asks_to_read = match fields.get(&Key::Access).and_then(text) {
        None => false,
        Some(access) => match folded(&access).as_str() {
            "read" | "readonly" => true,
            "write" | "readwrite" => false,
            _ => return Err(Problem::unknown("value", &access, ["read", "write"])),
        },
    };
    let mut switches = Switches::default();
    let tools = fields.get(&Key::Tools).map(|tools| switches.add_tools(tools));
    for key in [Key::Permissions, Key::Permission] {
        if let Some(permission) = fields.get(&key) {
            switches.add_permission(permission, key == Key::Permission);
        }
    }
    let mut denied = fields.get(&Key::DisallowedTools).map(list).unwrap_or_default();
    let allowed = fields.get(&Key::AllowedTools).map(list);
    let reads = asks_to_read
        || switches.editing == Some(false)
        || !can_edit(tools.as_deref(), &denied)
        || !can_edit(allowed.as_deref(), &denied)
        || word(Key::PermissionMode).is_some_and(|mode| mode == "plan")
        || word(Key::SandboxMode).is_some_and(|mode| mode == "readonly")
        || fields.get(&Key::ReadOnly).and_then(flag) == Some(true);
    denied.extend(switches.tools.into_iter().filter(|(_, on)| !on).map(|(tool, _)| tool));
    Ok(Limits { tools, denied, access: if reads { Access::Read } else { Access::Write } })
}

fn can_edit(tools: Option<&[String]>, denied: &[String]) -> bool {
    let is_denied = |tool: &str| denied.iter().any(|denied| denied == "*" || folded(denied) == folded(tool));
    let any_is_left = ![["write", "edit"], ["write_file", "replace"]]
        .iter()
        .any(|editors| editors.iter().all(|tool| is_denied(tool)));
    let Some(tools) = tools else { return any_is_left };
    // `Edit(docs/**)` narrows a tool, and some files put only spaces between names.
    let mut names =
        tools.iter().flat_map(|tool| tool.split(['(', ':']).next()).flat_map(str::split_whitespace);
    names.any(|name| match folded(name).as_str() {
        "*" | "all" | "inherit" => any_is_left,
        _ => edits(name) && !is_denied(name),
    })
}

/// `edit/editFiles` is of a group that edits, and `mcp__files__write_file` a server's tool that does.
fn edits(tool: &str) -> bool {
    let group = folded(tool.split('/').next().unwrap_or(tool));
    let member = folded(tool.rsplit('/').next().and_then(|tool| tool.rsplit("__").next()).unwrap_or(tool));
    EDITING.contains(&group.as_str()) || (member.contains("file") && EDITING.contains(&member.as_str()))
}

/// OpenCode's way: each tool is on until it is switched off, and the last word wins.
#[derive(Default)]
struct Switches {
    tools: IndexMap<String, bool>,
    /// All its editing tools share one switch.
    editing: Option<bool>,
}

impl Switches {
    fn set(&mut self, tool: &str, on: bool) {
        if tool == "*" {
            self.tools.values_mut().for_each(|switch| *switch = on);
            return SWITCHED_BY_STAR.iter().for_each(|tool| self.set(tool, on));
        }
        if edits(tool) {
            self.editing = Some(on);
        }
        self.tools.insert(tool.to_owned(), on);
    }

    /// Returns the tools that are allowed. For a map they end in `*` if those that it doesn't name stay on.
    fn add_tools(&mut self, tools: &Value) -> Vec<String> {
        let Value::Object(map) = tools else { return list(tools) };
        let mut allowed = Vec::new();
        for (tool, value) in map {
            let on = flag(value).unwrap_or_else(|| !is_deny(value));
            self.set(tool, on);
            allowed.extend(on.then(|| tool.clone()));
        }
        allowed.extend((!map.contains_key("*")).then(|| "*".to_owned()));
        allowed
    }

    /// Without `ordered`, an exception counts wherever it stands, as the authors of `permissions` expect.
    fn add_permission(&mut self, permission: &Value, ordered: bool) {
        let Value::Object(map) = permission else {
            if is_deny(permission) {
                self.set("*", false);
            }
            return;
        };
        for (tool, rule) in map {
            match rule {
                _ if tool != "edit" && edits(tool) && map.contains_key("edit") => {}
                Value::Object(patterns) => self.add_patterns(tool, patterns, ordered),
                _ => self.set(tool, !is_deny(rule)),
            }
        }
    }

    fn add_patterns(&mut self, tool: &str, patterns: &Map<String, Value>, ordered: bool) {
        let is_all = |pattern: &str| matches!(pattern, "*" | "**" | "**/*");
        match patterns.iter().enumerate().rfind(|(_, (pattern, _))| is_all(pattern)) {
            Some((at, (_, rule))) if is_deny(rule) => {
                let has_exception =
                    patterns.values().skip(if ordered { at } else { 0 }).any(|rule| !is_deny(rule));
                // A deny list can't hold exceptions. A role that may edit some files must stay an author.
                self.set(tool, has_exception && edits(tool));
            }
            Some(_) => self.set(tool, true),
            None => {}
        }
        let narrow = patterns.iter().filter(|(pattern, rule)| !is_all(pattern) && is_deny(rule));
        self.tools.extend(narrow.map(|(pattern, _)| (format!("{tool}({pattern})"), false)));
    }
}

fn is_deny(rule: &Value) -> bool {
    flag(rule) == Some(false) || text(rule).is_some_and(|word| word.eq_ignore_ascii_case("deny"))
}
