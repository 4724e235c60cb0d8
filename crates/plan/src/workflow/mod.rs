//! Compiles a workflow file, with the roles that it names, into a plan.

mod file;
mod find;
mod scope;
mod steps;
mod template;

use std::collections::BTreeMap;

use crate::source::Source;
use crate::{
    Action, Catalog, Config, Judge, Piece, Places, Plan, Problem, Reference, Role, Settings, Template,
    Workflow, yaml,
};
use file::WorkflowFile;
pub use find::workflow_names;
use scope::Scope;
use steps::Compiler;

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
struct Context<'a> {
    catalog: &'a Catalog,
    config: &'a Config,
    settings: &'a Settings,
    /// `None` takes the roles' backends as given.
    known_backends: Option<&'a [&'a str]>,
}

/// `known_backends` are those given to [`Config::settings`]. An agent file may name one too.
pub fn compile(
    request: Request,
    places: &Places,
    catalog: &Catalog,
    config: &Config,
    settings: Settings,
    known_backends: &[&str],
) -> Result<Plan, Problem> {
    config.check_role_names(&catalog.names())?;
    let (name, source) = find::find(&request.workflow, places)?;
    let context = Context { catalog, config, settings: &settings, known_backends: Some(known_backends) };
    plan(Request { workflow: name, ..request }, &source, &context)
}

/// Compiles a workflow's text without touching a file. `request.workflow` only names it.
pub fn compile_text(
    request: Request,
    text: &str,
    roles: impl IntoIterator<Item = Role>,
    settings: Settings,
) -> Result<Plan, Problem> {
    let source = Source::new(format!("{}.yaml", request.workflow), text.as_bytes())?;
    let (catalog, config) = (&Catalog::of(roles), &Config::default());
    plan(request, &source, &Context { catalog, config, settings: &settings, known_backends: None })
}

fn plan(request: Request, source: &Source, context: &Context<'_>) -> Result<Plan, Problem> {
    let Request { workflow: name, task, set } = request;
    let file = yaml::parse::<Option<WorkflowFile>>(source)?.unwrap_or_default();
    let Some(nodes) = file.steps.filter(|nodes| !nodes.is_empty()) else {
        let problem = Problem::new("the workflow has no steps")
            .hint("list them under `steps:`, as in `- agent: coder`");
        return Err(source.blame(problem));
    };

    let mut compiler = Compiler { source, context, scope: Scope::new(set), roles: BTreeMap::new() };
    for (input, default) in file.inputs.iter().flatten() {
        let declared = compiler.scope.declare_input(input, default.value.as_deref());
        declared.map_err(|problem| compiler.blame(default.referenced, problem))?;
    }
    let steps = compiler.steps(&nodes)?;
    let inputs = compiler.scope.finish()?;

    let description = file.description.unwrap_or_default().trim().to_owned();
    let workflow = Workflow { name, description, steps };
    if workflow.needs_task() && task.trim().is_empty() {
        return Err(Problem::new(format!("workflow {:?} needs a task", workflow.name))
            .hint("give it as an argument, or in a file with -f"));
    }
    Ok(Plan { task, inputs, workflow, roles: compiler.roles, settings: context.settings.clone() })
}

impl Workflow {
    /// Whether any prompt, question, claim or command uses `{{ task }}`.
    pub fn needs_task(&self) -> bool {
        let uses = |template: &Template| template.0.contains(&Piece::Value(Reference::Task));
        self.steps.iter().any(|step| {
            let by_action = match &step.action {
                Action::Agent(agent) => uses(&agent.prompt),
                Action::Run(command) => uses(command),
                Action::Judge => false,
            };
            by_action
                || step.gates.iter().any(|gate| match &gate.judge {
                    Judge::Check(_) => false,
                    Judge::Review(review) => review.prompt.iter().chain(&review.claims).any(uses),
                    Judge::Ask(text) | Judge::Run(text) => uses(text),
                })
        })
    }
}
