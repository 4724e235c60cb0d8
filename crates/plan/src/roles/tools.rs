//! The tool lists of agent files.

/// The file-editing tools of the agent programs, in lower case. A shell is not one: readers run tests.
const EDITING: [&str; 12] = [
    "*",
    "apply_patch",
    "create",
    "createfile",
    "edit",
    "editfiles",
    "multiedit",
    "notebookedit",
    "patch",
    "replace",
    "write",
    "write_file",
];

/// Splits at the commas outside parentheses, so that `Agent(a, b)` stays whole.
pub(super) fn split(list: &str) -> Vec<String> {
    let mut depth = 0_u32;
    let parts = list.split(|c| {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    });
    parts.map(str::trim).filter(|tool| !tool.is_empty()).map(str::to_owned).collect()
}

/// Counts narrowed forms too, such as `Edit(docs/**)` and `edit/editFiles`.
pub(super) fn edits(tool: &str) -> bool {
    let family = tool.split(['(', '/']).next().unwrap_or(tool);
    EDITING.contains(&family.trim().to_lowercase().as_str())
}
