//! Reads one workflow file: the order of its parts, and the texts that they are made of.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde_saphyr::{Location, Spanned};

use super::Context;
use super::file::{Text, Texts, WorkflowFile};
use super::scope::{Scope, Value, given};
use super::template::{self, Use};
use crate::source::Source;
use crate::yaml::{self, items};
use crate::{NextWorkflow, Paths, Piece, Problem, Reference, Role, RoleRef, Step, Template, Workflow};

const OWNS: &str = "@owns";

/// What the files of one plan add to together.
#[derive(Default)]
pub(super) struct Gathered {
    /// Everything but the steps.
    pub workflow: Workflow,
    pub roles: BTreeMap<String, Role>,
    pub steps: usize,
    /// The workflows that are being read, outermost first.
    pub using: Vec<String>,
    pub uses_task: bool,
    pub has_issue: bool,
    /// While linting, the problems so far.
    pub problems: Option<Vec<Problem>>,
    /// In a sketch, the required inputs that stand for themselves.
    pub placeholders: Vec<String>,
    pub default_task: Option<String>,
    /// Each step that has been read to its end, with its own id and those of the steps inside it.
    pub earlier: BTreeMap<String, Vec<String>>,
    /// The step that reports the tasks of each `each` so far, and that `each`.
    pub task_sources: Vec<(String, String)>,
}

pub(super) struct Compiler<'a> {
    pub source: &'a Source,
    pub context: &'a Context<'a>,
    pub gathered: &'a mut Gathered,
    pub scope: Scope,
}

impl Compiler<'_> {
    /// The file's steps. Where a used workflow and its user both say something in their heads, the user counts.
    pub fn file(&mut self) -> Result<Vec<Step>, Problem> {
        let file = WorkflowFile::parse(self.source)?;
        let Some(nodes) = file.steps.as_ref().filter(|nodes| !nodes.is_empty()) else {
            let problem = Problem::new("the workflow has no steps")
                .hint("list them under `steps:`, as in `- agent: coder`");
            return Err(self.source.blame(problem));
        };
        self.head(&file)?;
        let outermost = self.gathered.using.len() == 1;
        if outermost {
            self.gathered.default_task = file.task.clone();
            self.gathered.workflow.advisory = file.advisory.unwrap_or_default();
            self.gathered.workflow.description =
                file.description.as_deref().unwrap_or_default().trim().to_owned();
        }

        // Ids that the file gives go first, so that no default takes one.
        let all = nodes.iter().flat_map(|node| [&node.value].into_iter().chain(node.value.descendants()));
        for id in all.filter_map(|node| node.id.as_ref()) {
            self.scope.declare_id(&id.value).map_err(|problem| self.blame(id.referenced, problem))?;
        }
        let steps = self.steps(nodes)?;

        if let Some(handoff) = file.handoff.as_ref().filter(|_| outermost) {
            self.find(&handoff.workflow)?;
            let inputs = handoff
                .with
                .iter()
                .flatten()
                .map(|(name, text)| Ok((name.clone(), self.template(text, Use::Prose)?)));
            let inputs = inputs.collect::<Result<_, Problem>>()?;
            self.gathered.workflow.handoff =
                Some(NextWorkflow { workflow: handoff.workflow.value.clone(), inputs });
        }
        Ok(steps)
    }

    /// Another workflow's name and file.
    pub fn find(&self, name: &Text) -> Result<(String, Source), Problem> {
        let found = match name.value.contains(['/', '.']) {
            true => Err(Problem::new("a workflow is named here, without folder or extension")),
            false => super::find::find(&name.value, self.context.places),
        };
        found.map_err(
            |problem| if problem.file.is_some() { problem } else { self.blame(name.referenced, problem) },
        )
    }

    pub fn blame(&self, location: Location, problem: Problem) -> Problem {
        yaml::blame(self.source, location, problem)
    }

    pub fn resolve(&mut self, text: &str) -> Result<Value, Problem> {
        match text.strip_prefix("project.") {
            Some("stack") => Ok(given(&(self.context.stack)())),
            Some(other) => Err(Problem::unknown("field", other, ["stack"])),
            None => self.scope.resolve(text),
        }
    }

    pub fn template(&mut self, text: &Spanned<impl AsRef<str>>, usage: Use) -> Result<Template, Problem> {
        if text.value.as_ref().trim().is_empty() {
            return Err(self.blame(text.referenced, Problem::new("the text is empty")));
        }
        if usage == Use::Shell && yaml::has_bare_tag(self.source, text.defined) {
            return Err(self.blame(text.defined, yaml::tag_problem()));
        }
        let source = self.source;
        let template = template::parse(text.value.as_ref(), usage, |name| self.resolve(name)).map_err(
            |(written, problem)| {
                // The text may span many lines, so the problem goes where the piece stands in the file.
                let start = yaml::offset(source, text.defined);
                source.blame_at(start + source.text[start..].find(written).unwrap_or(0), problem)
            },
        )?;
        self.gathered.uses_task |= template.0.contains(&Piece::Value(Reference::Task));
        Ok(template)
    }

    /// A template as the value of an input, in which nothing is code.
    pub fn value(&mut self, text: &Spanned<impl AsRef<str>>) -> Result<Value, Problem> {
        if text.value.as_ref().trim().is_empty() {
            return Ok(given(""));
        }
        let pieces = self.template(text, Use::Prose)?.0.into_iter();
        Ok(pieces
            .flat_map(|piece| if let Piece::Text(text) = piece { given(&text) } else { vec![piece] })
            .collect())
    }

    /// Text that may use inputs, and nothing that is known only once the run has started.
    pub fn constant(&mut self, text: &Spanned<impl AsRef<str>>) -> Result<String, Problem> {
        let constant = Template(self.value(text)?).constant().map(|text| text.trim().to_owned());
        constant.ok_or_else(|| self.blame(text.referenced, Problem::new("only inputs can be used here")))
    }

    pub fn constants(&mut self, list: &Texts) -> Result<Vec<Text>, Problem> {
        let mut all = Vec::new();
        for item in items(list) {
            all.extend(self.listed(&item)?);
        }
        Ok(all)
    }

    /// An input may give several items, between commas, or none. A `!` before it applies to each.
    pub fn listed(&mut self, item: &Spanned<impl AsRef<str>>) -> Result<Vec<Text>, Problem> {
        let (text, written) = (self.constant(item)?, item.value.as_ref());
        let (sign, text) = text.split_at(usize::from(written.starts_with('!')));
        let parts = text.split(|c| c == ',' && written.contains("{{")).map(str::trim);
        let parts = parts.filter(|part| !part.is_empty());
        Ok(parts.map(|part| Spanned::new(format!("{sign}{part}"), item.referenced, item.defined)).collect())
    }

    pub fn paths(&mut self, list: &Texts) -> Result<Vec<String>, Problem> {
        let paths: Vec<String> = self.constants(list)?.into_iter().map(|path| path.value).collect();
        match Paths::new(&paths) {
            Ok(_) if paths.is_empty() => {
                Err(self.blame(list.referenced, Problem::new("the list names no path")))
            }
            Ok(_) => Ok(paths),
            Err(why) => Err(self.blame(list.referenced, Problem::new(why))),
        }
    }

    /// `paths`, with the globs that the role's file `owns` in the place of `@owns`.
    pub fn paths_for(&mut self, role: &RoleRef, list: &Texts) -> Result<Vec<String>, Problem> {
        let mut paths = self.paths(list)?;
        let Some(at) = paths.iter().position(|path| path == OWNS) else { return Ok(paths) };
        let owns = match role {
            RoleRef::Role(name) if paths.len() > 1 => self.gathered.roles[name].owns.clone(),
            _ => {
                let problem =
                    Problem::new(format!("{OWNS} needs a role that is named, and another path beside it"));
                return Err(self.blame(list.referenced, problem));
            }
        };
        paths.splice(at..=at, owns);
        Ok(paths)
    }

    /// A file or folder of the project, with `/` between its parts.
    pub fn inner_path(&mut self, text: &Spanned<impl AsRef<str>>) -> Result<String, Problem> {
        let path = self.constant(text)?;
        let name = |part| match part {
            Component::Normal(name) if !name.eq_ignore_ascii_case(".git") => name.to_str(),
            _ => None,
        };
        let parts: Option<Vec<&str>> =
            Path::new(&path).components().filter(|part| *part != Component::CurDir).map(name).collect();
        let outside = || Problem::new(format!("{path:?} is not a path inside the project"));
        parts
            .filter(|parts| !parts.is_empty())
            .map(|parts| parts.join("/"))
            .ok_or_else(|| self.blame(text.referenced, outside()))
    }
}
