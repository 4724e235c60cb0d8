//! A role: instructions, access, scope and model.

use serde::{Deserialize, Serialize};

use super::{Effort, Rung};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Role {
    pub name: String,
    /// The agent file. Built-in roles have none.
    pub path: Option<String>,
    pub description: String,
    pub instructions: String,
    pub access: Access,
    /// The tools as the file wrote them. `None` means all.
    pub tools: Option<Vec<String>>,
    /// The tools that the file switches off. They win over `tools`.
    pub denied_tools: Vec<String>,
    /// The model as the file wrote it; of a list, the first.
    pub model: Option<String>,
    /// The models to try, in order, where the file gives several. Otherwise empty.
    pub model_alternatives: Vec<String>,
    /// `None` means the run's backend.
    pub backend: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    /// As an author it starts on the first rung, and each rejection moves it one up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ladder: Vec<Rung>,
    /// Whether a person may start the role by itself.
    pub user_invocable: bool,
    /// Whether only a role that lists it under `agents` may name it.
    pub disable_model_invocation: bool,
    /// The roles that its tasks may name. `None` means all.
    pub agents: Option<Vec<String>>,
    pub handoffs: Vec<Handoff>,
    pub scope: RoleScope,
    /// Globs of the files that the role looks after.
    pub owns: Vec<String>,
    /// Shorthands for the name.
    pub aliases: Vec<String>,
    /// The skills whose text it starts with.
    pub skills: Vec<String>,
    /// The MCP servers that its file lists. Their definitions may hold keys, and stay in the file.
    pub servers: Vec<String>,
    pub has_hooks: bool,
    /// What else its file asks for, that no run applies.
    pub unapplied: Vec<String>,
    pub plugin: Option<RolePlugin>,
}

/// The plugin that a role comes with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RolePlugin {
    pub name: String,
    pub root: String,
}

impl RolePlugin {
    /// A text of the plugin's, with its folder in the place of each variable that stands for it.
    pub fn filled(&self, text: &str) -> String {
        let variables = ["${CLAUDE_PLUGIN_ROOT}", "${PLUGIN_ROOT}", "${extensionPath}"];
        variables.iter().fold(text.to_owned(), |text, variable| text.replace(variable, &self.root))
    }
}

impl Default for Role {
    fn default() -> Self {
        Self {
            name: String::new(),
            path: None,
            description: String::new(),
            instructions: String::new(),
            access: Access::default(),
            tools: None,
            denied_tools: Vec::new(),
            model: None,
            model_alternatives: Vec::new(),
            backend: None,
            effort: None,
            ladder: Vec::new(),
            user_invocable: true,
            disable_model_invocation: false,
            agents: None,
            handoffs: Vec::new(),
            scope: RoleScope::default(),
            owns: Vec::new(),
            aliases: Vec::new(),
            skills: Vec::new(),
            servers: Vec::new(),
            has_hooks: false,
            unapplied: Vec::new(),
            plugin: None,
        }
    }
}

/// A next step to offer when a role ends.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handoff {
    pub label: String,
    pub agent: String,
    pub prompt: String,
    /// Whether choosing it sends the prompt as it is.
    pub send: bool,
}

/// The files and projects that a role is for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RoleScope {
    /// In lower case, each with its dot.
    pub extensions: Vec<String>,
    /// The project must depend on one of these.
    pub require_dependencies: Vec<String>,
}

impl RoleScope {
    pub fn is_empty(&self) -> bool {
        self.extensions.is_empty() && self.require_dependencies.is_empty()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    #[default]
    Write,
}
