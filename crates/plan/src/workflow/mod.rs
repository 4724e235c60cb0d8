//! Compiles a workflow file, with the roles that it names, into a plan.

mod compiler;
mod condition;
mod file;
mod find;
mod gates;
mod head;
mod hiding;
mod lint;
mod listing;
mod roles;
mod scope;
mod steps;
mod template;
mod tracker;

use std::collections::BTreeMap;

use self::compiler::{Compiler, Gathered};
pub use self::find::workflow_names;
pub(crate) use self::lint::problems;
pub use self::listing::{WorkflowText, has_input};
use self::scope::{Scope, given};
use crate::source::Source;
use crate::{Catalog, Config, Places, Plan, Problem, Role, Settings, Template, Workflow};

/// What the user asked for.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A name, or a path: anything with a `/` or a YAML extension.
    pub workflow: String,
    pub task: String,
    /// The `--set` values.
    pub set: BTreeMap<String, String>,
}

/// What a workflow's names are checked against.
pub struct Context<'a> {
    pub catalog: &'a Catalog,
    pub config: &'a Config,
    pub settings: &'a Settings,
    /// `None` touches no file, and knows only the built-in workflows.
    pub places: Option<&'a Places>,
    /// Those given to [`Config::settings`]. `None` takes the roles' backends as given.
    pub known_backends: Option<&'a [&'a str]>,
    /// Works out `{{ project.stack }}`, if the workflow uses it.
    pub stack: &'a dyn Fn() -> String,
    /// The plan is only to be looked at, so it needs no task, and a required input stands for itself.
    pub sketch: bool,
}

impl<'a> Context<'a> {
    /// Knows no files, backends or stack.
    fn bare(catalog: &'a Catalog, config: &'a Config, settings: &'a Settings) -> Self {
        Self {
            catalog,
            config,
            settings,
            places: None,
            known_backends: None,
            stack: &String::new,
            sketch: false,
        }
    }
}

/// The JSON Schema of a workflow file.
pub fn workflow_schema() -> String {
    crate::schema::print::<file::WorkflowFile>("gatecrew workflow")
}

pub fn compile(request: Request, context: &Context<'_>) -> Result<Plan, Problem> {
    context.config.check_role_names(&context.catalog.names())?;
    let (name, source) = find::find(&request.workflow, context.places)?;
    plan(Request { workflow: name, ..request }, &source, context)
}

/// Compiles a workflow's text without touching a file. `request.workflow` only names it.
pub fn compile_text(
    request: Request,
    text: &str,
    roles: impl IntoIterator<Item = Role>,
    settings: Settings,
) -> Result<Plan, Problem> {
    let source = Source::new(format!("{}.yaml", request.workflow), text.as_bytes())?;
    plan(request, &source, &Context::bare(&Catalog::of(roles), &Config::default(), &settings))
}

/// The inputs of a shared head, once it has made its choices for the values in `set`.
pub fn shared_inputs(
    name: &str,
    set: BTreeMap<String, String>,
    places: &Places,
) -> Result<BTreeMap<String, String>, Problem> {
    let (_, source) = find::find(name, Some(places))?;
    let (catalog, config, settings) = (Catalog::of([]), Config::default(), Settings::default());
    let context = &Context { places: Some(places), ..Context::bare(&catalog, &config, &settings) };
    let mut compiler =
        Compiler { source: &source, context, gathered: &mut Gathered::default(), scope: scope(set) };
    compiler.head(&file::WorkflowFile::parse(&source)?)?;
    inputs(&mut compiler.scope, "gatecrew").map_err(|problem| source.blame(problem))
}

fn scope(set: BTreeMap<String, String>) -> Scope {
    Scope::new(String::new(), set.into_iter().map(|(name, value)| (name, given(&value))).collect())
}

/// The values that are known before the run starts. `giver` is what set them.
fn inputs(scope: &mut Scope, giver: &str) -> Result<BTreeMap<String, String>, Problem> {
    let inputs = scope.finish(giver)?.into_iter();
    Ok(inputs.filter_map(|(name, value)| Some((name, Template(value).constant()?))).collect())
}

/// The role that chooses among candidates.
fn selector(workflow: &Workflow, context: &Context<'_>) -> Result<crate::Role, Problem> {
    let has_some =
        |step: &&crate::Step| matches!(&step.action, crate::Action::Agent(it) if it.takes_candidates());
    if !workflow.all_steps().iter().any(has_some) {
        let problem = Problem::new(format!(
            "workflow {:?} has no step in which an author makes a change",
            workflow.name
        ));
        return Err(problem.hint("leave out --candidates"));
    }
    Ok(context.config.adjust(context.catalog.role("selector")?.clone()))
}

fn plan(request: Request, source: &Source, context: &Context<'_>) -> Result<Plan, Problem> {
    let Request { workflow: name, task, set } = request;
    let mut gathered = Gathered { using: vec![name.clone()], ..Gathered::default() };
    let mut compiler = Compiler { source, context, gathered: &mut gathered, scope: scope(set) };
    let steps = compiler.file()?;
    let inputs = inputs(&mut compiler.scope, "--set")?;
    let task = gathered.default_task.filter(|_| task.trim().is_empty()).unwrap_or(task);
    if gathered.uses_task && task.trim().is_empty() && !context.sketch {
        return Err(Problem::new(format!("workflow {name:?} needs a task"))
            .hint("give it as an argument, or in a file with -f"));
    }
    let workflow = Workflow { name, steps, ..gathered.workflow };
    let selector = context.settings.candidates.map(|_| selector(&workflow, context)).transpose()?;
    Ok(Plan {
        selector: selector.as_ref().map(|role| role.name.clone()),
        attachments: Vec::new(),
        task,
        folder: String::new(),
        inputs,
        workflow,
        roles: gathered.roles.into_iter().chain(selector.map(|role| (role.name.clone(), role))).collect(),
        settings: context.settings.clone(),
        detection: Default::default(),
    })
}
