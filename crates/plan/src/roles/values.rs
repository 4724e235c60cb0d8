//! Text, flags and lists, in the several ways that agent files write each.

use serde_json::Value;

/// `None` if there is none.
pub(super) fn text(value: &Value) -> Option<String> {
    let text = match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(number) => number.to_string(),
        _ => return None,
    };
    Some(text).filter(|text| !text.is_empty())
}

pub(super) fn flag(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| match text(value)?.to_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    })
}

/// The items of a list, or of text with commas between them.
pub(super) fn list(value: &Value) -> Vec<String> {
    match value {
        // Joined first, since YAML cuts `[Agent(a, b)]` in two.
        Value::Array(items) => split(&items.iter().flat_map(item).collect::<Vec<_>>().join(", ")),
        _ => split(&text(value).unwrap_or_default()),
    }
}

fn item(value: &Value) -> Vec<String> {
    match value {
        // YAML takes `- Bash(git: status)` for a map.
        Value::Object(pairs) => {
            pairs.iter().map(|(key, rest)| format!("{key}: {}", text(rest).unwrap_or_default())).collect()
        }
        Value::Array(_) => list(value),
        _ => text(value).into_iter().collect(),
    }
}

/// Splits at the commas and line ends outside brackets, so that `Agent(a, b)` and `*.{js,ts}` stay whole.
pub(super) fn split(list: &str) -> Vec<String> {
    let mut depth = 0_u32;
    let parts = list.split(|c| {
        match c {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        matches!(c, ',' | '\n') && depth == 0
    });
    parts.map(|part| unquoted(part.trim())).filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

pub(super) fn unquoted(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}
