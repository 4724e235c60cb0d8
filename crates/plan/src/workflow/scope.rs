//! The names that a template may use at some point of a workflow file.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::{Expect, Field, ItemField, Piece, Problem, Reference};

const RESERVED: [&str; 6] = ["task", "branch", "changed", "item", "iteration", "project"];
const MAX_ID: usize = 64;

/// An input's value: text, or references of the workflow that uses this one.
pub(super) type Value = Vec<Piece>;

pub(super) fn given(text: &str) -> Value {
    vec![Piece::Value(Reference::Given(text.to_owned()))]
}

pub(super) struct Scope {
    /// Starts the ids of a used workflow's steps, which keeps them apart from its user's.
    prefix: String,
    /// What `--set` or `with` gave and nothing has declared or used yet.
    unused: BTreeMap<String, Value>,
    inputs: BTreeMap<String, Value>,
    /// Every id and declared input, in lower case: ids become file names, which some systems fold.
    taken: BTreeMap<String, &'static str>,
    /// The ids that the file gives, to tell a later step from an unknown name.
    ids: Vec<String>,
    /// The steps that can be referred to, with the report fields that each owes.
    steps: IndexMap<String, Vec<Expect>>,
    /// The steps of the tasks of each earlier `each`.
    task_steps: Vec<String>,
    pub in_each: bool,
    pub in_repeat: bool,
}

impl Scope {
    pub fn new(prefix: String, set: BTreeMap<String, Value>) -> Self {
        let taken = RESERVED.map(|name| (name.to_owned(), "a built-in reference")).into();
        let (inputs, ids, steps, task_steps) = Default::default();
        Self { prefix, unused: set, inputs, taken, ids, steps, task_steps, in_each: false, in_repeat: false }
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.unused.contains_key(name)
    }

    /// Whether the name is an input, or a built-in reference that needs no field.
    pub fn has_value(&self, name: &str) -> bool {
        self.is_set(name) || self.inputs.contains_key(name) || RESERVED.contains(&name)
    }

    pub fn declare_input(&mut self, name: &str, default: Option<Value>) -> Result<(), Problem> {
        self.take(name, "an input")?;
        let value = self.unused.remove(name).or(default).ok_or_else(|| {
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

    /// The id that the plan knows a step of this file by.
    pub fn full_id(&self, id: &str) -> String {
        format!("{}{id}", self.prefix)
    }

    /// The ids that a name could have: in this file, then in each workflow that uses it.
    pub fn full_ids_outwards(&self, id: &str) -> Vec<String> {
        let ends = self.prefix.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
        ends.map(|end| format!("{}{id}", &self.prefix[..end])).collect()
    }

    /// From here on, templates may refer to the step.
    pub fn add_step(&mut self, id: &str, expects: &[Expect]) {
        self.steps.insert(id.to_owned(), expects.to_vec());
    }

    /// Where the visible steps end, so that those of a task can be forgotten after it.
    pub fn mark(&self) -> usize {
        self.steps.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        self.steps.truncate(mark);
    }

    /// Ends an `each`. What its steps said differs from task to task, so only whether they ran can still be asked.
    pub fn leave_tasks(&mut self, mark: usize) {
        self.task_steps.extend(self.steps.drain(mark..).map(|(id, _)| id));
    }

    pub fn resolve(&mut self, text: &str) -> Result<Value, Problem> {
        let (name, field) = text.split_once('.').map_or((text, None), |(name, field)| (name, Some(field)));
        let only_inside = |step: &str| Problem::new(format!("{name:?} has a value only inside `{step}`"));
        let reference = match (name, field) {
            _ if let Some(expects) = self.steps.get(name) => {
                Reference::Step { id: self.full_id(name), field: step_field(name, field, expects)? }
            }
            (_, Some("ran" | "fresh" | "failed" | "roles"))
                if self.task_steps.iter().any(|id| id == name) =>
            {
                Reference::Step { id: self.full_id(name), field: step_field(name, field, &[])? }
            }
            _ if self.task_steps.iter().any(|id| id == name) && self.ids.iter().any(|id| id == name) => {
                return Err(Problem::new(format!("step {name:?} belongs to a task")).hint(format!(
                    "after its `each`, only {name}.ran, {name}.fresh, {name}.failed and {name}.roles have a value"
                )));
            }
            _ if self.ids.iter().any(|id| id == name) => {
                return Err(Problem::new(format!("step {name:?} has not run yet"))
                    .hint("only its own gates and later steps can refer to a step, and a task's steps only within it"));
            }
            ("task", None) => Reference::Task,
            ("branch", None) => Reference::Branch,
            ("changed", None) => Reference::Changed,
            ("iteration", None) if self.in_repeat => Reference::Iteration,
            ("iteration", None) => return Err(only_inside("repeat")),
            ("item", field) if self.in_each => Reference::Item(item_field(field.unwrap_or("brief"))?),
            ("item", _) => return Err(only_inside("each")),
            _ => return self.input(text, field.map(|_| name)),
        };
        Ok(vec![Piece::Value(reference)])
    }

    fn input(&mut self, text: &str, step: Option<&str>) -> Result<Value, Problem> {
        self.inputs.extend(self.unused.remove_entry(text));
        if let Some(value) = self.inputs.get(text) {
            return Ok(value.clone());
        }
        if let Some(step) = step.filter(|step| !self.steps.is_empty() && is_id(step)) {
            return Err(Problem::unknown("step", step, self.steps.keys().chain(&self.task_steps)));
        }
        let named = self.inputs.keys().chain(self.unused.keys()).chain(self.steps.keys());
        let problem = Problem::unknown(
            "reference",
            text,
            ["task", "branch", "changed"].into_iter().chain(named.map(String::as_str)),
        );
        Err(if is_id(step.unwrap_or(text)) { problem } else { problem.hint(super::template::LITERAL_HINT) })
    }

    /// The inputs' values, once the whole file has been read. `giver` is what set them.
    pub fn finish(&mut self, giver: &str) -> Result<BTreeMap<String, Value>, Problem> {
        match self.unused.keys().next() {
            Some(name) => Err(Problem {
                message: format!("{giver} gives {name:?}, which the workflow doesn't use"),
                ..Problem::unknown("input", name, self.inputs.keys())
            }),
            None => Ok(std::mem::take(&mut self.inputs)),
        }
    }

    fn take(&mut self, name: &str, owner: &'static str) -> Result<(), Problem> {
        require_id(name, owner)?;
        match self.taken.insert(name.to_ascii_lowercase(), owner) {
            Some(first) => {
                Err(Problem::new(format!("{name:?} already names {first}")).hint("choose another name"))
            }
            None => Ok(()),
        }
    }
}

pub(super) fn require_id(name: &str, owner: &str) -> Result<(), Problem> {
    let hint = format!("use up to {MAX_ID} letters, digits, - and _, starting with a letter or digit");
    if is_id(name) { Ok(()) } else { Err(Problem::new(format!("{name:?} can't name {owner}")).hint(hint)) }
}

/// Safe as a part of a git ref or a file name, and never taken for an option.
pub(super) fn is_id(name: &str) -> bool {
    name.len() <= MAX_ID
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}

fn step_field(id: &str, field: Option<&str>, expects: &[Expect]) -> Result<Field, Problem> {
    const FIELDS: [(&str, Field, Option<Expect>); 9] = [
        ("document", Field::Document, None),
        ("summary", Field::Summary, None),
        ("criteria", Field::Criteria, Some(Expect::Criteria)),
        ("tasks", Field::Tasks, Some(Expect::Tasks)),
        ("findings", Field::Findings, None),
        ("ran", Field::Ran, None),
        ("fresh", Field::Fresh, None),
        ("failed", Field::Failed, None),
        ("roles", Field::Roles, None),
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

fn item_field(wanted: &str) -> Result<ItemField, Problem> {
    const FIELDS: [(&str, ItemField); 12] = [
        ("id", ItemField::Id),
        ("agent", ItemField::Agent),
        ("brief", ItemField::Brief),
        ("why", ItemField::Why),
        ("paths", ItemField::Paths),
        ("reads", ItemField::Reads),
        ("criteria", ItemField::Criteria),
        ("manual", ItemField::Manual),
        ("type", ItemField::Type),
        ("files", ItemField::Files),
        ("issue", ItemField::Issue),
        ("checklist", ItemField::Checklist),
    ];
    let found = FIELDS.iter().find(|(name, _)| *name == wanted).map(|(_, field)| *field);
    found.ok_or_else(|| Problem::unknown("field", wanted, FIELDS.map(|(name, _)| name)))
}
