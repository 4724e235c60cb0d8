//! A workflow's file as it is written, for listing, printing and copying.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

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

/// False too if there is no such workflow, or its file can't be read.
pub fn has_input(workflow: &str, input: &str, places: &Places) -> bool {
    #[derive(Deserialize)]
    struct Inputs {
        inputs: BTreeMap<String, IgnoredAny>,
    }
    let file = find(workflow, Some(places)).and_then(|(_, source)| yaml::parse::<Inputs>(&source));
    file.is_ok_and(|file| file.inputs.contains_key(input))
}
