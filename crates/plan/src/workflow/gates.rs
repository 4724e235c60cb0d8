//! Turns a file's nodes into gates.

use super::compiler::Compiler;
use super::file::{Kind, Level, Minor, Node, Text, Texts};
use super::scope::given;
use super::steps::{distinct, value};
use super::template::Use;
use crate::yaml::items;
use crate::{
    Access, Action, Checks, Gate, Handler, Judge, Mutation, Piece, Problem, Reference, Review, Step, Template,
};

/// In `route`, the person and not a role.
const PERSON: &str = "person";

impl Compiler<'_> {
    pub fn gates(&mut self, node: &Node) -> Result<Vec<Gate>, Problem> {
        let mut gates = Vec::new();
        for spanned in node.gates.iter().flat_map(|gates| &gates.value) {
            let kind = self.kind(spanned, Level::Gate)?;
            if let Some(when) = &spanned.value.when {
                let unknown = Problem::new("a gate's `when` can use only inputs")
                    .hint("nothing that an agent says may switch a gate off");
                if !self.condition(when)?.constant().ok_or_else(|| self.blame(when.referenced, unknown))? {
                    self.leave_out(kind, &spanned.value)?;
                    continue;
                }
            }
            if let Kind::Use(name) = kind {
                let used = self.used_gates(name, &spanned.value);
                gates.extend(self.tolerate(used)?.into_iter().flatten());
                continue;
            }
            let gate = self.gate(kind, &spanned.value);
            gates.extend(self.tolerate(gate)?);
        }
        Ok(gates)
    }

    fn leave_out(&mut self, kind: Kind<'_>, node: &Node) -> Result<(), Problem> {
        let Some(reason) = &node.otherwise else { return Ok(()) };
        let what = match kind {
            Kind::Review(names) | Kind::Check(names) => {
                self.constants(names)?.into_iter().map(|name| name.value).collect::<Vec<_>>().join(", ")
            }
            Kind::Agent(name) | Kind::Use(name) => self.constant(name)?,
            other => other.key().0.to_owned(),
        };
        let reason = self.constant(reason)?;
        self.gathered.workflow.left_out.push((what, reason));
        Ok(())
    }

    /// The gates of a workflow that has nothing else, so that they answer to this step's authors.
    fn used_gates(&mut self, name: &Text, node: &Node) -> Result<Vec<Gate>, Problem> {
        let id = self.scope.default_id(&name.value);
        let steps = self.used(name, &id, node)?;
        let does_more =
            |step: &&Step| step.action != Action::Judge || step.when.is_some() || !step.fixers.is_empty();
        if let Some(step) = steps.iter().find(does_more) {
            let problem = Problem::new(format!("step {:?} is more than gates", step.id));
            return Err(self.blame(name.referenced, problem.hint("move this `use` from `gates` to `steps`")));
        }
        Ok(steps.into_iter().flat_map(|step| step.gates).collect())
    }

    pub fn gate(&mut self, kind: Kind<'_>, node: &Node) -> Result<Gate, Problem> {
        let judge = match kind {
            Kind::Check(names) => Judge::Check(self.checks(names)?, value(&node.was_red)),
            Kind::Review(roles) => {
                let roles = self.some(roles, "role")?;
                Judge::Review(self.review(&roles, node)?)
            }
            Kind::Agent(role) => Judge::Review(self.writing_review(role, node)?),
            Kind::Ask(question) => Judge::Ask(self.template(question, Use::Prose)?),
            Kind::Run(command) => Judge::Run(self.template(command, Use::Shell)?),
            Kind::Mutate(what) => Judge::Mutate(self.mutation(what, node)?),
            other => unreachable!("`{}` is no kind of gate", other.key().0),
        };
        let rounds = node
            .rounds
            .as_ref()
            .map_or(Ok(Gate::DEFAULT_ROUNDS), |rounds| self.positive(rounds, "rounds"))?;
        let rewind = node.rewind.as_ref().map(|nodes| self.steps(&nodes.value)).transpose()?;
        Ok(Gate { judge, rounds, exhausted: value(&node.exhausted), manual: value(&node.manual), rewind })
    }

    fn checks(&mut self, names: &Texts) -> Result<Checks, Problem> {
        let settings = self.context.settings;
        let names = self.some(names, "check")?;
        if matches!(names.as_slice(), [only] if only.value == "all") {
            return Ok(Checks::All);
        }
        let valid: Vec<_> =
            settings.checks.iter().map(|check| &check.name).chain(&settings.skipped_checks).collect();
        if let Some(name) = names.iter().find(|name| !valid.contains(&&name.value)) {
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
        let names = names.into_iter().map(|name| name.value);
        Ok(Checks::Named(distinct(names.filter(|name| !settings.skipped_checks.contains(name)))))
    }

    fn mutation(&mut self, what: &Texts, node: &Node) -> Result<Mutation, Problem> {
        let paths = match self.paths(what)?.as_slice() {
            // `true` must not be taken for a path, which would make the gate mere advice.
            [only] if only == "changed" || only == "true" => Vec::new(),
            paths => paths.to_vec(),
        };
        let judge = node.judge.as_ref().map(|role| self.role_if_any(role)).transpose()?.flatten();
        Ok(Mutation { paths, judge })
    }

    fn review(&mut self, roles: &[Text], node: &Node) -> Result<Review, Problem> {
        let named = roles
            .iter()
            .map(|role| self.role_ref(&role.value, role.referenced))
            .collect::<Result<Vec<_>, _>>()?;
        let mut review = Review {
            roles: distinct(named.into_iter()),
            prompt: node.prompt.as_ref().map(|prompt| self.template(prompt, Use::Prose)).transpose()?,
            optional: value(&node.optional),
            advisory: value(&node.advisory),
            only_unseen: value(&node.only_unseen),
            minor_passes: node.minor.as_ref().is_some_and(|minor| minor.value == Minor::Pass),
            ask_at: node.ask_at.as_ref().map(|severity| severity.value),
            ..Review::default()
        };
        for claim in node.claims.iter().flat_map(items) {
            review.claims.extend(statements(self.template(&claim, Use::Prose)?));
        }
        review.hides = self.hidden(node, review.prompt.iter().chain(&review.claims))?;
        if let Some(logs) = &node.logs {
            review.logs = self.constants(logs)?.into_iter().map(|pattern| pattern.value).collect();
        }
        for (kind, name) in node.route.iter().flat_map(|route| &route.value) {
            let role = if self.constant(name)? == PERSON { None } else { self.role_if_any(name)? };
            review.route.insert(*kind, role.map_or(Handler::Person, Handler::Role));
        }
        Ok(review)
    }

    /// An `agent` among the gates: a reviewer whose files are kept, such as one that writes tests.
    fn writing_review(&mut self, role: &Text, node: &Node) -> Result<Review, Problem> {
        let Some(paths) = &node.paths else {
            let problem = Problem::new("an `agent` gate needs `paths`, so that it can't mend what it judges");
            return Err(
                self.blame(role.referenced, problem.hint("give it `paths: \"@tests\"`, or use `review`"))
            );
        };
        let name = self.constant(role)?;
        let key = self.role(&name, role.referenced)?;
        let mut review = self.review(&[Text::new(key, role.referenced, role.defined)], node)?;
        let paths = self.paths_for(&review.roles[0], paths)?;
        if self.access_of(&review.roles[0]) == Access::Write {
            review.writes = paths;
        }
        Ok(review)
    }

    /// An empty list is refused, since a gate with nothing to ask would always pass.
    fn some(&mut self, list: &Texts, what: &str) -> Result<Vec<Text>, Problem> {
        let names = self.constants(list)?;
        if names.is_empty() {
            return Err(self.blame(list.referenced, Problem::new(format!("the list names no {what}"))));
        }
        Ok(names)
    }
}

/// A claim that is only an input, whose lines all start with `- `, is a claim for each line.
fn statements(claim: Template) -> Vec<Template> {
    let [Piece::Value(Reference::Given(text))] = claim.0.as_slice() else { return vec![claim] };
    let items = text.lines().map(|line| Some(Template(given(line.strip_prefix("- ")?))));
    items.collect::<Option<_>>().unwrap_or(vec![claim])
}
