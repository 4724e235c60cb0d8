//! A workflow's file as it is written, for listing, printing and copying.

use serde::Deserialize;

use super::find::find;
use crate::{Places, Problem, yaml};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkflowText {
    pub name: String,
    /// What messages call the file. `None` for a built-in.
    pub path: Option<String>,
    /// Empty if the file has none, or isn't YAML.
    pub description: String,
    pub text: String,
}

#[derive(Deserialize)]
struct Head {
    description: String,
}

impl WorkflowText {
    /// By name or path, as a run would find it. The file needn't be valid.
    pub fn find(wanted: &str, places: &Places) -> Result<Self, Problem> {
        let (name, source) = find(wanted, Some(places))?;
        let description = yaml::parse::<Head>(&source).map(|head| head.description.trim().to_owned());
        let is_built_in = find(&name, None).is_ok_and(|(_, built_in)| built_in.name == source.name);
        Ok(Self {
            name,
            path: (!is_built_in).then_some(source.name),
            description: description.unwrap_or_default(),
            text: source.text,
        })
    }
}
