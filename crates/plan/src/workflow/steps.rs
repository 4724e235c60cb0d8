//! Turns a file's nodes into steps.

use std::collections::BTreeMap;
use std::mem;

use serde_saphyr::{Location, Spanned};

use super::compiler::Compiler;
use super::file::{Changes, Kind, Level, Node, Nodes, Text};
use super::scope::{Scope, require_id};
use super::template::Use;
use crate::yaml::{OneOrList, items};
use crate::{
    Access, Action, Agent, Condition, Each, Expect, Field, ItemField, Judge, Piece, Problem, Reference,
    Repeat, RoleRef, Step, Template,
};

const MAX_STEPS: usize = 1000;
const MAX_ITERATIONS: u32 = 1000;
const MAX_USES: usize = 8;

impl Compiler<'_> {
    pub fn steps(&mut self, nodes: &[Spanned<Node>]) -> Result<Vec<Step>, Problem> {
        let mut steps = Vec::new();
        for node in nodes {
            let step = self.step(node);
            match self.tolerate(step)? {
                Some(step) => steps.extend(step),
                None => self.foresee([&node.value].into_iter()),
            }
        }
        Ok(steps)
    }

    /// `None` for a step whose `when` the inputs have already ruled out.
    fn step(&mut self, spanned: &Spanned<Node>) -> Result<Option<Step>, Problem> {
        let node = &spanned.value;
        self.gathered.steps += 1;
        if self.gathered.steps > MAX_STEPS {
            return Err(self.blame(spanned.referenced, Problem::new(format!("more than {MAX_STEPS} steps"))));
        }
        let kind = self.kind(spanned, Level::Step)?;
        let mut when = node.when.as_ref().map(|when| self.condition(when)).transpose()?;
        match when.as_ref().and_then(Condition::constant) {
            Some(false) => {
                let name = node.id.as_ref().or(node.agent.as_ref()).filter(|name| !name.value.contains("{{"));
                let (name, when) =
                    (name.map_or(kind.key().0, |name| &name.value), when.unwrap_or_default().text);
                self.gathered.workflow.ruled_out.push(format!("{name}, which runs if {when}"));
                self.foresee([node].into_iter().chain(node.descendants()));
                let id = node.id.as_ref().map(|id| self.scope.full_id(&id.value));
                self.gathered.earlier.extend(id.map(|id| (id.clone(), vec![id])));
                return Ok(None);
            }
            Some(true) => when = None,
            None => {}
        }
        let name = match kind {
            Kind::Agent(name) | Kind::Use(name) => self.constant(name).unwrap_or_else(|_| "work".into()),
            _ => kind.key().0.to_owned(),
        };
        let id = node.id.as_ref().map_or_else(|| self.scope.default_id(&name), |id| id.value.clone());
        let mut gates = Vec::new();
        let action = match kind {
            // A step that owes a verdict is a review, or nothing would act on it.
            Kind::Agent(role) if expects(node) == [Expect::Verdict] => {
                let roles = Spanned::new(OneOrList::One(role.value.clone()), role.referenced, role.defined);
                gates.push(self.gate(Kind::Review(&roles), node)?);
                Action::Judge
            }
            Kind::Agent(role) => match self.listed(role).unwrap_or_default().as_slice() {
                several @ [_, _, ..] => Action::Group(self.in_turn(several, node)?),
                _ => Action::Agent(self.agent(role, node)?),
            },
            Kind::Run(command) => Action::Run(self.template(command, Use::Shell)?),
            Kind::Write(path) => {
                let text = self.required(&node.text, "text", kind)?;
                Action::Write { path: self.inner_path(path)?, text: self.template(text, Use::Prose)? }
            }
            Kind::Tracker(verb) => Action::Tracker(self.tracking(verb, node)?),
            Kind::Group(nodes) => Action::Group(self.inner(nodes)?),
            Kind::Use(name) => Action::Group(self.used(name, &id, node)?),
            Kind::Each(source) => Action::Each(self.each(source, &id, node, kind)?),
            Kind::Repeat(times) => Action::Repeat(self.repeat(times, node, kind)?),
            Kind::Gates(_) => Action::Judge,
            Kind::Check(_) | Kind::Review(_) | Kind::Ask(_) | Kind::Mutate(_) => {
                gates.push(self.gate(kind, node)?);
                Action::Judge
            }
        };
        self.scope.add_step(&id, &expects(node));
        gates.extend(self.gates(node)?);
        let save = node.save.as_ref().map(|name| {
            require_id(&name.value, "a file")
                .map(|()| name.value.clone())
                .map_err(|problem| self.blame(name.referenced, problem))
        });
        let step = Step {
            id: self.scope.full_id(&id),
            action,
            gates,
            when,
            fixers: self.fixers(node)?,
            fixes: node.fixes.as_ref().map(|fixes| fixes.value),
            save: save.transpose()?,
            hears_all: node.fail_fast.as_ref().is_some_and(|fail_fast| !fail_fast.value),
        };
        let ids = step.with_inner().iter().map(|step| step.id.clone()).collect();
        self.gathered.earlier.insert(step.id.clone(), ids);
        Ok(Some(step))
    }

    /// The node's one kind, once its other keys are known to suit it.
    pub fn kind<'n>(&self, node: &'n Spanned<Node>, level: Level) -> Result<Kind<'n>, Problem> {
        let (noun, kinds) = (level.name(), node.value.kinds());
        let choices = format!("give it one of these keys, with a value: {}", level.kinds().join(", "));
        let Some(&kind) = kinds.first() else {
            return Err(
                self.blame(node.referenced, Problem::new(format!("this {noun} does nothing")).hint(choices))
            );
        };
        let (name, location) = kind.key();
        if let Some((other, location)) = kinds.get(1).map(|other| other.key()) {
            let problem = Problem::new(format!("one {noun} can't have both `{name}` and `{other}`"));
            return Err(
                self.blame(location, problem.hint("give each its own \"- \", under `steps` or `gates`"))
            );
        }
        if !level.kinds().contains(&name) {
            return Err(
                self.blame(location, Problem::new(format!("`{name}` can't be a {noun}")).hint(choices))
            );
        }
        let allowed = kind.options(level);
        if let Some((key, location)) =
            node.value.keys().find(|(key, _)| *key != name && !allowed.contains(key))
        {
            let problem = Problem::new(format!("`{key}` doesn't apply to this `{name}` {noun}"));
            return Err(self.blame(location, problem.hint(format!("it takes: {}", allowed.join(", ")))));
        }
        Ok(kind)
    }

    /// A step for each of the roles that an input lists.
    fn in_turn(&mut self, roles: &[Text], node: &Node) -> Result<Vec<Step>, Problem> {
        let step = |role: &Text| {
            let id = self.scope.default_id(&role.value);
            // The name is a value by now, and must not be read as a template again.
            let role = Text::new(role.value.replace("{{", "{{{{"), role.referenced, role.defined);
            let action = Action::Agent(self.agent(&role, node)?);
            Ok(Step { id: self.scope.full_id(&id), action, ..Step::default() })
        };
        roles.iter().map(step).collect()
    }

    fn agent(&mut self, name: &Text, node: &Node) -> Result<Agent, Problem> {
        let role = self.role_ref_of_step(name)?;
        let allowed = self.access_of(&role);
        let access = match &node.access {
            Some(asked) if asked.value == Access::Write && allowed == Access::Read => {
                let problem = Problem::new(format!("role {:?} has only read access", name.value))
                    .hint("remove `access: write`, or use a role that can edit files");
                return Err(self.blame(asked.referenced, problem));
            }
            Some(asked) => asked.value,
            None => allowed,
        };
        let expects = expects(node);
        if let Some(list) = &node.expects {
            if expects.contains(&Expect::Verdict) {
                let problem = Problem::new("a step that gives a verdict can't owe anything else");
                return Err(
                    self.blame(list.referenced, problem.hint("give the verdict a `review` step of its own"))
                );
            }
            if expects.contains(&Expect::Tasks) {
                self.add_every_role(list.referenced);
            }
        }
        let prompt = match &node.prompt {
            Some(prompt) => self.template(prompt, Use::Prose)?,
            None => {
                self.gathered.uses_task |= !self.scope.in_each;
                self.assignment()
            }
        };
        let paths = node.paths.as_ref().map(|paths| self.paths_for(&role, paths)).transpose()?;
        Ok(Agent {
            hides: self.hidden(node, [&prompt])?,
            proves: value(&node.proves),
            role,
            access,
            prompt,
            expects,
            paths: paths.unwrap_or_default(),
            optional: value(&node.optional),
            may_change_nothing: node
                .changes
                .as_ref()
                .is_some_and(|changes| changes.value == Changes::Optional),
            max_criteria: node
                .max_criteria
                .as_ref()
                .map(|most| self.positive(most, "max_criteria"))
                .transpose()?,
        })
    }

    /// The prompt of an agent that is given none.
    fn assignment(&self) -> Template {
        Template(vec![Piece::Value(if self.scope.in_each {
            Reference::Item(ItemField::Brief)
        } else {
            Reference::Task
        })])
    }

    fn fixers(&mut self, node: &Node) -> Result<Vec<Agent>, Problem> {
        let names = node.fixer.as_ref().map(|names| self.constants(names)).transpose()?.unwrap_or_default();
        let paths = node.paths.as_ref().map(|paths| self.paths(paths)).transpose()?.unwrap_or_default();
        let fixer = |name: &Text| {
            let role = self.role_ref(&name.value, name.referenced)?;
            if self.access_of(&role) == Access::Read {
                let problem = Problem::new(format!(
                    "role {:?} has only read access, so it can fix nothing",
                    name.value
                ));
                return Err(self.blame(name.referenced, problem));
            }
            Ok(Agent { role, prompt: self.assignment(), paths: paths.clone(), ..Agent::default() })
        };
        Ok(distinct(names.iter().map(fixer).collect::<Result<Vec<_>, _>>()?.into_iter()))
    }

    fn each(&mut self, source: &Text, own: &str, node: &Node, kind: Kind<'_>) -> Result<Each, Problem> {
        let blame = |this: &Self, problem| this.blame(source.referenced, problem);
        if self.scope.in_each {
            return Err(blame(
                self,
                Problem::new("`each` can't be inside `each`").hint("a task can add tasks in its report"),
            ));
        }
        let is_split = source.value.trim_matches(['{', '}', ' ']) == Each::SUBSYSTEMS;
        let id = if is_split { Each::SUBSYSTEMS.to_owned() } else { self.source_of_tasks(source)? };
        let last = node.last.as_ref().map(|names| self.constants(names)).transpose()?.unwrap_or_default();
        let last = last.iter().map(|name| self.roles_like(name)).collect::<Result<Vec<_>, _>>()?.concat();
        self.gathered.task_sources.push((id.clone(), self.scope.full_id(own)));
        let mark = self.scope.mark();
        self.scope.in_each = true;
        let steps = self.inner(self.required(&node.steps, "steps", kind)?)?;
        let before_merge = self.scope.mark();
        let merged =
            node.merged.as_ref().map(|nodes| self.after_merge(nodes)).transpose()?.unwrap_or_default();
        self.scope.in_each = false;
        self.scope.forget_since(before_merge);
        self.scope.leave_tasks(mark);
        let agents: Vec<_> =
            steps.iter().chain(&merged).flat_map(Step::with_inner).flat_map(Step::agents).collect();
        if is_split && agents.iter().any(|agent| agent.role == RoleRef::Item) {
            return Err(blame(
                self,
                Problem::new("a subsystem names no agent").hint("name a role in `agent`"),
            ));
        }
        Ok(Each {
            source: id,
            steps,
            merged,
            last,
            more: node.more.as_ref().map_or(Each::DEFAULT_MORE, |more| more.value),
        })
    }

    /// The id of the step that `ID.tasks` names.
    pub fn source_of_tasks(&mut self, source: &Text) -> Result<String, Problem> {
        let id = match self.scope.resolve(source.value.trim_matches(['{', '}', ' '])).as_deref() {
            Ok([Piece::Value(Reference::Step { id, field: Field::Tasks })]) => Ok(id.clone()),
            Ok(_) => Err(Problem::new("this needs a step's tasks").hint("as in `plan.tasks`")),
            Err(problem) => Err(problem.clone()),
        };
        id.map_err(|problem| self.blame(source.referenced, problem))
    }

    fn after_merge(&mut self, nodes: &Nodes) -> Result<Vec<Step>, Problem> {
        let steps = self.inner(nodes)?;
        let writes = |step: &&Step| {
            matches!(step.action, Action::Write { .. })
                || step.agents().any(|agent| agent.access == Access::Write)
                || step
                    .gates
                    .iter()
                    .any(|gate| matches!(&gate.judge, Judge::Review(r) if !r.writes.is_empty()))
        };
        match steps.iter().flat_map(Step::with_inner).find(writes) {
            Some(step) => {
                let problem =
                    Problem::new(format!("step {:?} writes, but its task has merged by then", step.id));
                Err(self
                    .blame(nodes.referenced, problem.hint("move it to `steps`, or give it `access: read`")))
            }
            None => Ok(steps),
        }
    }

    fn repeat(&mut self, times: &Spanned<u32>, node: &Node, kind: Kind<'_>) -> Result<Repeat, Problem> {
        if times.value > MAX_ITERATIONS {
            let problem = Problem::new(format!("`repeat` can be at most {MAX_ITERATIONS}"));
            return Err(self.blame(times.referenced, problem));
        }
        let times = self.positive(times, "repeat")?;
        let nodes = self.required(&node.steps, "steps", kind)?;
        // A step may refer to what a later one said in the iteration before.
        self.foresee(nodes.value.iter().map(|node| &node.value));
        let outer = mem::replace(&mut self.scope.in_repeat, true);
        let steps = self.inner(nodes)?;
        let until = node.until.as_ref().map(|until| self.condition(until)).transpose()?;
        self.scope.in_repeat = outer;
        Ok(Repeat { times, until, steps })
    }

    /// Lets templates refer to steps that may not have run. Such a reference is empty.
    fn foresee<'n>(&mut self, nodes: impl Iterator<Item = &'n Node>) {
        for node in nodes {
            node.id.iter().for_each(|id| self.scope.add_step(&id.value, &expects(node)));
        }
    }

    pub fn used(&mut self, name: &Text, id: &str, node: &Node) -> Result<Vec<Step>, Problem> {
        let (found, source) = self.find(name)?;
        let using = &self.gathered.using;
        if using.contains(&found) || using.len() > MAX_USES {
            let problem = Problem::new(format!(
                "workflows use each other in a circle, or over {MAX_USES} deep: {} uses {found}",
                using.join(" uses ")
            ));
            return Err(self.blame(name.referenced, problem));
        }
        let mut set = BTreeMap::new();
        for (input, text) in node.with.iter().flat_map(|with| &with.value) {
            set.insert(input.clone(), self.value(text)?);
        }
        let mut scope = Scope::new(format!("{}/", self.scope.full_id(id)), set);
        (scope.in_each, scope.in_repeat) = (self.scope.in_each, self.scope.in_repeat);
        self.gathered.using.push(found);
        let mut inner = Compiler { source: &source, context: self.context, gathered: self.gathered, scope };
        let (steps, unused) = (inner.file()?, inner.scope.finish("`with`"));
        self.gathered.using.pop();
        unused.map(|_| steps).map_err(|problem| self.blame(name.referenced, problem))
    }

    pub fn inner(&mut self, nodes: &Nodes) -> Result<Vec<Step>, Problem> {
        if nodes.value.is_empty() {
            return Err(self.blame(nodes.referenced, Problem::new("the list has no steps")));
        }
        self.steps(&nodes.value)
    }

    pub fn required<'n, T>(&self, value: &'n Option<T>, key: &str, kind: Kind<'_>) -> Result<&'n T, Problem> {
        let (name, location): (_, Location) = kind.key();
        value.as_ref().ok_or_else(|| self.blame(location, Problem::new(format!("`{name}` needs `{key}`"))))
    }

    pub fn positive(&self, number: &Spanned<u32>, key: &str) -> Result<u32, Problem> {
        match number.value {
            0 => Err(self.blame(number.referenced, Problem::new(format!("`{key}` must be at least 1")))),
            number => Ok(number),
        }
    }
}

fn expects(node: &Node) -> Vec<Expect> {
    if node.tracker.as_ref().is_some_and(|verb| verb.value == "read") {
        return vec![Expect::Tasks, Expect::Criteria];
    }
    distinct(node.expects.iter().flat_map(items).map(|expect| *expect.value))
}

pub(super) fn value<T: Copy + Default>(given: &Option<Spanned<T>>) -> T {
    given.as_ref().map(|given| given.value).unwrap_or_default()
}

pub(super) fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}
