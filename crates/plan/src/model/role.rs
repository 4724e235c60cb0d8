//! A role: instructions, access and model.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    pub model: Option<String>,
    /// `None` means the run's backend.
    pub backend: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    #[default]
    Write,
}
