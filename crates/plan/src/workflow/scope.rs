//! The names that a template may use at some point of a workflow.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::{Expect, Field, Problem, Reference};

const RESERVED: [&str; 2] = ["task", "branch"];
const MAX_ID: usize = 64;

pub(super) struct Scope {
    /// What `--set` gave and nothing has declared or used yet.
    unused: BTreeMap<String, String>,
    inputs: BTreeMap<String, String>,
    /// Every id and declared input, in lower case: ids become file names, which some systems fold.
    taken: BTreeMap<String, &'static str>,
    /// The ids that the file gives, to tell a later step from an unknown name.
    ids: Vec<String>,
    /// The steps so far, with the report fields that each owes.
    steps: IndexMap<String, Vec<Expect>>,
}

impl Scope {
    pub fn new(set: BTreeMap<String, String>) -> Self {
        let taken = RESERVED.map(|name| (name.to_owned(), "a built-in reference")).into();
        Self { unused: set, inputs: BTreeMap::new(), taken, ids: Vec::new(), steps: IndexMap::new() }
    }

    pub fn declare_input(&mut self, name: &str, default: Option<&str>) -> Result<(), Problem> {
        self.take(name, "an input")?;
        let value = self.unused.remove(name).or(default.map(str::to_owned)).ok_or_else(|| {
            Problem::new(format!("the input {name:?} is required"))
                .hint(format!("give it with --set {name}=VALUE"))
        })?;
        self.inputs.insert(name.to_owned(), value);
        Ok(())
    }

    pub fn declare_id(&mut self, id: &str) -> Result<(), Problem> {
        self.take(id, "a step")?;
        self.ids.push(id.to_owned());
        Ok(())
    }

    /// A free id made from a role's name or a kind of step.
    pub fn default_id(&mut self, name: &str) -> String {
        let name: String = name.to_ascii_lowercase().chars().take(MAX_ID - 8).collect();
        let words: Vec<_> =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let base = if words.is_empty() { "step".to_owned() } else { words.join("-") };
        let mut id = base.clone();
        let mut number = 1;
        while self.taken.contains_key(&id) {
            number += 1;
            id = format!("{base}-{number}");
        }
        self.taken.insert(id.clone(), "a step");
        id
    }

    /// From here on, templates may refer to the step.
    pub fn add_step(&mut self, id: &str, expects: &[Expect]) {
        self.steps.insert(id.to_owned(), expects.to_vec());
    }

    pub fn resolve(&mut self, text: &str) -> Result<Reference, Problem> {
        let (name, field) = text.split_once('.').map_or((text, None), |(name, field)| (name, Some(field)));
        if let Some(expects) = self.steps.get(name) {
            return Ok(Reference::Step { id: name.to_owned(), field: step_field(name, field, expects)? });
        }
        if self.ids.iter().any(|id| id == name) {
            return Err(Problem::new(format!("step {name:?} has not run yet"))
                .hint("only its own gates and later steps can refer to a step"));
        }
        match text {
            "task" => return Ok(Reference::Task),
            "branch" => return Ok(Reference::Branch),
            _ => self.inputs.extend(self.unused.remove_entry(text)),
        }
        if self.inputs.contains_key(text) {
            return Ok(Reference::Input(text.to_owned()));
        }
        if field.is_some() && !self.steps.is_empty() && is_id(name) {
            return Err(Problem::unknown("step", name, self.steps.keys()));
        }
        let named = self.inputs.keys().chain(self.unused.keys()).chain(self.steps.keys());
        let problem =
            Problem::unknown("reference", text, RESERVED.into_iter().chain(named.map(String::as_str)));
        Err(if is_id(name) { problem } else { problem.hint(super::template::LITERAL_HINT) })
    }

    /// The inputs' values, once the whole workflow has been read.
    pub fn finish(self) -> Result<BTreeMap<String, String>, Problem> {
        match self.unused.keys().next() {
            Some(name) => Err(Problem {
                message: format!("--set gives {name:?}, which the workflow doesn't use"),
                ..Problem::unknown("input", name, self.inputs.keys())
            }),
            None => Ok(self.inputs),
        }
    }

    fn take(&mut self, name: &str, owner: &'static str) -> Result<(), Problem> {
        if !is_id(name) {
            let hint =
                format!("use up to {MAX_ID} letters, digits, - and _, starting with a letter or digit");
            return Err(Problem::new(format!("{name:?} can't name {owner}")).hint(hint));
        }
        match self.taken.insert(name.to_ascii_lowercase(), owner) {
            Some(first) => {
                Err(Problem::new(format!("{name:?} already names {first}")).hint("choose another name"))
            }
            None => Ok(()),
        }
    }
}

/// Safe as a part of a git ref or a file name, and never taken for an option.
fn is_id(name: &str) -> bool {
    name.len() <= MAX_ID
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}

fn step_field(id: &str, field: Option<&str>, expects: &[Expect]) -> Result<Field, Problem> {
    const FIELDS: [(&str, Field, Option<Expect>); 4] = [
        ("document", Field::Document, None),
        ("summary", Field::Summary, None),
        ("criteria", Field::Criteria, Some(Expect::Criteria)),
        ("tasks", Field::Tasks, Some(Expect::Tasks)),
    ];
    let wanted = field.unwrap_or("document");
    match FIELDS.iter().find(|(name, ..)| *name == wanted) {
        Some((_, _, Some(needed))) if !expects.contains(needed) => {
            Err(Problem::new(format!("step {id:?} doesn't report {wanted}"))
                .hint(format!("an agent step does, if it has `expects: [{wanted}]`")))
        }
        Some((_, field, _)) => Ok(*field),
        None => Err(Problem::unknown("field", wanted, FIELDS.map(|(name, ..)| name))),
    }
}
