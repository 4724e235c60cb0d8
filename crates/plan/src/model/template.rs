//! Text with `{{ references }}`, split once when the workflow is read. Values are never scanned again.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Template(pub Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    Text(String),
    Value(Reference),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reference {
    /// `{{ task }}`
    Task,
    /// `{{ branch }}`
    Branch,
    /// `{{ NAME }}`, declared under `inputs` or given with `--set`.
    Input(String),
    /// `{{ ID.FIELD }}`, where ID names an earlier step. A bare `{{ ID }}` is its document.
    Step { id: String, field: Field },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    /// An agent's final message before its report, a command's output or a person's answer.
    Document,
    Summary,
    Criteria,
    Tasks,
}
