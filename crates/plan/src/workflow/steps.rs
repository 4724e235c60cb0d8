//! Turns a file's nodes into steps and gates.

use std::collections::BTreeMap;

use serde_saphyr::{Location, Spanned};

use super::Context;
use super::file::{Kind, Level, Node, Text, Texts};
use super::scope::Scope;
use super::template::{self, Use};
use crate::source::Source;
use crate::yaml::{self, items};
use crate::{
    Access, Action, Agent, Checks, Gate, Judge, Piece, Problem, Reference, Review, Role, Step, Template,
};

const MAX_STEPS: usize = 1000;

pub(super) struct Compiler<'a> {
    pub source: &'a Source,
    pub context: &'a Context<'a>,
    pub scope: Scope,
    /// The roles named so far.
    pub roles: BTreeMap<String, Role>,
}

impl Compiler<'_> {
    pub fn steps(&mut self, nodes: &[Spanned<Node>]) -> Result<Vec<Step>, Problem> {
        if let Some(node) = nodes.get(MAX_STEPS) {
            return Err(self.blame(node.referenced, Problem::new(format!("more than {MAX_STEPS} steps"))));
        }
        // Ids that the file gives go first, so that no default takes one.
        for id in nodes.iter().filter_map(|node| node.value.id.as_ref()) {
            self.scope.declare_id(&id.value).map_err(|problem| self.blame(id.referenced, problem))?;
        }
        nodes.iter().map(|node| self.step(node)).collect()
    }

    pub fn blame(&self, location: Location, problem: Problem) -> Problem {
        yaml::blame(self.source, location, problem)
    }

    fn step(&mut self, spanned: &Spanned<Node>) -> Result<Step, Problem> {
        let node = &spanned.value;
        let kind = self.kind(spanned, Level::Step)?;
        let (action, mut gates) = match kind {
            Kind::Agent(role) => (Action::Agent(self.agent(role, node)?), Vec::new()),
            Kind::Run(command) => (Action::Run(self.template(command, Use::Shell)?), Vec::new()),
            Kind::Check(_) | Kind::Review(_) | Kind::Ask(_) => (Action::Judge, vec![self.gate(kind, node)?]),
        };
        let (name, expects) = match &action {
            Action::Agent(agent) => (agent.role.as_str(), agent.expects.as_slice()),
            Action::Run(_) | Action::Judge => (kind.key().0, [].as_slice()),
        };
        let id = node.id.as_ref().map_or_else(|| self.scope.default_id(name), |id| id.value.clone());
        self.scope.add_step(&id, expects);
        for gate in node.gates.iter().flat_map(|gates| &gates.value) {
            let kind = self.kind(gate, Level::Gate)?;
            gates.push(self.gate(kind, &gate.value)?);
        }
        Ok(Step { id, action, gates })
    }

    /// The node's one kind, once its other keys are known to suit it.
    fn kind<'n>(&self, node: &'n Spanned<Node>, level: Level) -> Result<Kind<'n>, Problem> {
        let noun = level.name();
        let mut kinds = node.value.kinds();
        let Some(kind) = kinds.next() else {
            let hint = format!("give it one of these keys, with a value: {}", level.kinds());
            return Err(
                self.blame(node.referenced, Problem::new(format!("this {noun} does nothing")).hint(hint))
            );
        };
        let (name, _) = kind.key();
        if let Some((other, location)) = kinds.next().map(Kind::key) {
            let problem = Problem::new(format!("one {noun} can't have both `{name}` and `{other}`"));
            return Err(
                self.blame(location, problem.hint("give each its own \"- \", under `steps` or `gates`"))
            );
        }
        let allowed = kind.options(level);
        if let Some((key, location)) = node.value.options().find(|(key, _)| !allowed.contains(key)) {
            let problem = Problem::new(format!("`{key}` doesn't apply to this `{name}` {noun}"));
            return Err(self.blame(location, problem.hint(format!("it takes: {}", allowed.join(", ")))));
        }
        Ok(kind)
    }

    fn agent(&mut self, name: &Text, node: &Node) -> Result<Agent, Problem> {
        let allowed = self.role(&name.value, name.referenced)?;
        let access = match &node.access {
            Some(asked) if asked.value == Access::Write && allowed == Access::Read => {
                let problem = Problem::new(format!("role {:?} has only read access", name.value))
                    .hint("remove `access: write`, or use a role that can edit files");
                return Err(self.blame(asked.referenced, problem));
            }
            Some(asked) => asked.value,
            None => allowed,
        };
        let prompt = match &node.prompt {
            Some(prompt) => self.template(prompt, Use::Prose)?,
            None => Template(vec![Piece::Value(Reference::Task)]),
        };
        let expects = distinct(node.expects.iter().flat_map(items).map(|expect| *expect.value));
        Ok(Agent { role: name.value.clone(), access, prompt, expects })
    }

    fn gate(&mut self, kind: Kind<'_>, node: &Node) -> Result<Gate, Problem> {
        let judge = match kind {
            Kind::Check(names) => Judge::Check(self.checks(names)?),
            Kind::Review(roles) => Judge::Review(self.review(roles, node)?),
            Kind::Ask(question) => Judge::Ask(self.template(question, Use::Prose)?),
            Kind::Run(command) => Judge::Run(self.template(command, Use::Shell)?),
            Kind::Agent(role) => {
                let problem = Problem::new("`agent` can't be a gate").hint("use `review`, or make it a step");
                return Err(self.blame(role.referenced, problem));
            }
        };
        let rounds = match &node.rounds {
            Some(rounds) if rounds.value == 0 => {
                return Err(self.blame(rounds.referenced, Problem::new("`rounds` must be at least 1")));
            }
            Some(rounds) => rounds.value,
            None => Gate::DEFAULT_ROUNDS,
        };
        Ok(Gate {
            judge,
            rounds,
            exhausted: node.exhausted.as_ref().map(|then| then.value).unwrap_or_default(),
        })
    }

    fn checks(&self, names: &Texts) -> Result<Checks, Problem> {
        let settings = self.context.settings;
        let names = self.some(names, "check")?;
        if matches!(names.as_slice(), [only] if only.value == "all") {
            return Ok(Checks::All);
        }
        let valid: Vec<_> =
            settings.checks.iter().map(|check| &check.name).chain(&settings.skipped_checks).collect();
        if let Some(name) = names.iter().find(|name| !valid.contains(&name.value)) {
            let problem = match name.value.as_str() {
                "all" => {
                    Problem::new("`all` can't be one of several checks").hint("give it a gate of its own")
                }
                other => {
                    Problem::unknown("check", other, valid.iter().map(|name| name.as_str()).chain(["all"]))
                }
            };
            return Err(self.blame(name.referenced, problem));
        }
        let names = names.iter().map(|name| name.value.clone());
        Ok(Checks::Named(distinct(names.filter(|name| !settings.skipped_checks.contains(name)))))
    }

    fn review(&mut self, roles: &Texts, node: &Node) -> Result<Review, Problem> {
        let roles = self.some(roles, "role")?;
        for role in &roles {
            self.role(role.value, role.referenced)?;
        }
        let claims = node.claims.iter().flat_map(items);
        Ok(Review {
            roles: distinct(roles.iter().map(|role| role.value.clone())),
            prompt: node.prompt.as_ref().map(|prompt| self.template(prompt, Use::Prose)).transpose()?,
            claims: claims.map(|claim| self.template(&claim, Use::Prose)).collect::<Result<_, _>>()?,
        })
    }

    /// An empty list is refused, since a gate with nothing to ask would always pass.
    fn some<'n>(&self, list: &'n Texts, what: &str) -> Result<Vec<Spanned<&'n String>>, Problem> {
        let names = items(list);
        if names.is_empty() {
            return Err(self.blame(list.referenced, Problem::new(format!("the list names no {what}"))));
        }
        Ok(names)
    }

    /// Adds the role to the plan, and returns the access that it allows.
    fn role(&mut self, name: &str, location: Location) -> Result<Access, Problem> {
        if let Some(role) = self.roles.get(name) {
            return Ok(role.access);
        }
        let Context { catalog, config, settings, known_backends } = self.context;
        let role = match catalog.role(name) {
            Ok(role) => config.adjust(role.clone()),
            Err(problem) if problem.file.is_some() => return Err(problem),
            Err(problem) => return Err(self.blame(location, problem)),
        };
        if let (Some(backend), Some(known)) = (&role.backend, known_backends) {
            settings
                .check_backend(backend, known)
                .map_err(|problem| catalog.blame(name, "backend", problem))?;
        }
        Ok(self.roles.entry(name.to_owned()).or_insert(role).access)
    }

    fn template(&mut self, text: &Spanned<impl AsRef<str>>, usage: Use) -> Result<Template, Problem> {
        if text.value.as_ref().trim().is_empty() {
            return Err(self.blame(text.referenced, Problem::new("the text is empty")));
        }
        if usage == Use::Shell && yaml::has_bare_tag(self.source, text.defined) {
            return Err(self.blame(text.defined, yaml::tag_problem()));
        }
        template::parse(text.value.as_ref(), usage, &mut self.scope).map_err(|(written, problem)| {
            // The text may span many lines, so the problem goes where the piece stands in the file.
            let start = yaml::offset(self.source, text.defined);
            self.source.blame_at(start + self.source.text[start..].find(written).unwrap_or(0), problem)
        })
    }
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}
