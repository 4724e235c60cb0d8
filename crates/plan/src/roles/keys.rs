//! The keys of agent files that gatecrew reads, in all the spellings of the agent programs.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Name,
    Description,
    Instructions,
    Model,
    Backend,
    Effort,
    Access,
    Tools,
    /// Not a key of any program's agent files, but clear in what it means.
    AllowedTools,
    DisallowedTools,
    PermissionMode,
    Permission,
    /// A common slip for OpenCode's `permission`.
    Permissions,
    SandboxMode,
    ReadOnly,
    Disable,
    Kind,
    UserInvocable,
    DisableModelInvocation,
    Infer,
    Agents,
    Handoffs,
    Scope,
    Owns,
    Aliases,
    Skills,
    Servers,
    Hooks,
    /// A key that tunes the agent in its own program, and has no effect in a run.
    Unapplied(&'static str),
}

/// What a file says, whatever its format. A key with no value is absent.
pub(super) type Fields = BTreeMap<Key, Value>;

/// Case, `-` and `_` make no difference.
pub(super) fn named(written: &str) -> Option<Key> {
    Some(match folded(written).as_str() {
        "name" => Key::Name,
        "description" => Key::Description,
        "prompt" | "developerinstructions" => Key::Instructions,
        "model" => Key::Model,
        "backend" => Key::Backend,
        "access" => Key::Access,
        "tools" => Key::Tools,
        "allowedtools" | "tool" => Key::AllowedTools,
        "disallowedtools" => Key::DisallowedTools,
        "permissionmode" => Key::PermissionMode,
        "permission" => Key::Permission,
        "permissions" => Key::Permissions,
        "sandboxmode" => Key::SandboxMode,
        "readonly" => Key::ReadOnly,
        "disable" => Key::Disable,
        "kind" => Key::Kind,
        "userinvocable" | "userinvokable" => Key::UserInvocable,
        "disablemodelinvocation" => Key::DisableModelInvocation,
        "infer" => Key::Infer,
        "agents" => Key::Agents,
        "handoffs" => Key::Handoffs,
        "scope" => Key::Scope,
        "owns" => Key::Owns,
        "aliases" => Key::Aliases,
        "skills" => Key::Skills,
        "mcpservers" => Key::Servers,
        "hooks" => Key::Hooks,
        "memory" => Key::Unapplied("memory"),
        "maxturns" | "maxsteps" | "steps" => Key::Unapplied("a limit on turns"),
        "effort" | "modelreasoningeffort" | "reasoningeffort" => Key::Effort,
        "temperature" => Key::Unapplied("a temperature"),
        _ => return None,
    })
}

pub(super) fn folded(word: &str) -> String {
    word.chars().filter(|c| !matches!(c, '-' | '_')).map(|c| c.to_ascii_lowercase()).collect()
}

/// The known keys of a JSON object or a TOML table.
pub(super) fn fields_of(object: &Value) -> Fields {
    let pairs = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    pairs.filter_map(|(key, value)| Some((named(key)?, value.clone()))).collect()
}

impl Key {
    /// Whether the key takes something away from a role, so that it must never be passed over.
    pub fn is_limit(self) -> bool {
        matches!(
            self,
            Self::Access
                | Self::Tools
                | Self::AllowedTools
                | Self::DisallowedTools
                | Self::PermissionMode
                | Self::Permission
                | Self::Permissions
                | Self::SandboxMode
                | Self::ReadOnly
                | Self::Agents
        )
    }
}
