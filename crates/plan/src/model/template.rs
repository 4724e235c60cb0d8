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
    /// `{{ changed }}`: `yes` once the work differs from its base.
    Changed,
    /// `{{ iteration }}`, inside `repeat`.
    Iteration,
    /// An input's value. Unlike the workflow's own text, it is never code.
    Given(String),
    /// `{{ item.FIELD }}`, inside `each`.
    Item(ItemField),
    /// `{{ ID.FIELD }}`. A bare `{{ ID }}` is its document.
    Step { id: String, field: Field },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    /// An agent's final message before its report, a command's output, a person's answer, or the reports of
    /// the tasks of an `each`.
    Document,
    Summary,
    Criteria,
    Tasks,
    /// Those that the step's gates have left open.
    Findings,
    /// `yes` if the step has run, and `no` if it was skipped.
    Ran,
    /// `yes` if a task has run the step on work that no other task has changed since. Tasks of the `last` roles of
    /// its `each` don't count as changing it.
    Fresh,
    /// `yes` if, when it last ran, it reported that the work doesn't conform, that tests failed or that none ran.
    Failed,
    /// The roles of the `agent` steps in it that have run.
    Roles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemField {
    Id,
    Agent,
    Brief,
    Why,
    Paths,
    Reads,
    Criteria,
    Manual,
    /// The type of the tracker's tag that its agent works for, such as `deploy`.
    Type,
    /// What the task has changed so far.
    Files,
    /// Its issue in the tracker, if it has one.
    Issue,
    /// Its criteria, each ticked if its reviewers found it met.
    Checklist,
}

impl Reference {
    /// Whether it has items that a condition can look among. Lists of prose, such as criteria, don't count.
    pub fn is_list(&self) -> bool {
        matches!(
            self,
            Self::Step { field: Field::Roles, .. }
                | Self::Item(ItemField::Paths | ItemField::Reads | ItemField::Files)
        )
    }
}

impl Template {
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Value(reference) => Some(reference),
            Piece::Text(_) => None,
        })
    }

    /// Its reference, if it is nothing else.
    pub fn only(&self) -> Option<&Reference> {
        self.references().next().filter(|_| self.0.len() == 1)
    }

    /// The text, if all of it is known before the run starts.
    pub fn constant(&self) -> Option<String> {
        let constant = |piece: &Piece| match piece {
            Piece::Text(text) | Piece::Value(Reference::Given(text)) => Some(text.clone()),
            Piece::Value(_) => None,
        };
        self.0.iter().map(constant).collect()
    }
}
