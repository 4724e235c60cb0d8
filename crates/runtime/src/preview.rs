//! What a run would do, as `--dry-run` tells it. Scripts rely on the names.

use gatecrew_engine::CallBounds;
use gatecrew_plan::{Access, Action, Check, Effort, Handler, Judge, Plan, Role, RoleRef, Step};
use serde::Serialize;

use crate::backends::backend;
use crate::prepare::Prepared;

#[derive(Serialize)]
pub struct Preview {
    pub workflow: String,
    pub description: String,
    pub base: String,
    pub uncommitted: bool,
    pub steps: Vec<StepPreview>,
    /// The steps that the inputs have ruled out.
    pub skipped_steps: Vec<String>,
    /// A role with a ladder is here once for each rung.
    pub roles: Vec<RolePreview>,
    pub fallback: Vec<String>,
    pub setup: Option<String>,
    pub checks: Vec<Check>,
    /// The names of those that count only if they are green on the base.
    pub tentative_checks: Vec<String>,
    pub skipped_checks: Vec<String>,
    pub sandbox: Option<String>,
    pub fewest_calls: u32,
    /// Never over `call_limit`.
    pub most_calls: u32,
    pub call_limit: u32,
    pub usd_limit: Option<f64>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct StepPreview {
    pub id: String,
    /// `None` where the gates stand alone.
    pub work: Option<String>,
    pub when: Option<String>,
    pub fixers: Vec<String>,
    pub steps: Vec<StepPreview>,
    pub gates: Vec<String>,
}

#[derive(Serialize)]
pub struct RolePreview {
    pub name: String,
    pub path: Option<String>,
    pub access: Access,
    pub backend: String,
    /// `None` is the backend's default.
    pub model: Option<String>,
    pub effort: Option<Effort>,
}

impl Preview {
    pub fn of(prepared: &Prepared) -> Self {
        let Prepared { plan, start, mechanism, notes, .. } = prepared;
        let (workflow, settings, mut notes) = (&plan.workflow, &plan.settings, notes.clone());
        let (bounds, limit) = (CallBounds::of(plan), settings.limits.calls);
        if bounds.fewest > limit {
            notes.push(format!("It would pause at its limit on calls ({limit}) before it could pass."));
        }
        let roles = parts(plan)
            .into_iter()
            .flat_map(|(role, access)| (0..role.rungs()).map(move |rung| (role.on_rung(rung), access)));
        let roles = roles.map(|(role, access)| role_preview(plan, &role, access, &mut notes));
        Self {
            workflow: workflow.name.clone(),
            description: workflow.description.clone(),
            base: start.head.clone(),
            uncommitted: start.uncommitted,
            steps: workflow.steps.iter().map(step_preview).collect(),
            skipped_steps: workflow.ruled_out.clone(),
            roles: roles.collect(),
            fallback: settings.fallback.clone(),
            setup: settings.workspace.setup.clone(),
            checks: settings.checks.clone(),
            tentative_checks: plan.detection.tentative.clone(),
            skipped_checks: settings.skipped_checks.clone(),
            sandbox: mechanism.map(|mechanism| mechanism.to_string()),
            fewest_calls: bounds.fewest.min(limit),
            most_calls: bounds.most.map_or(limit, |most| most.min(limit)),
            call_limit: limit,
            usd_limit: settings.limits.usd,
            notes,
        }
    }
}

fn step_preview(step: &Step) -> StepPreview {
    let gate = |gate: &gatecrew_plan::Gate| match gate.rounds_label().filter(|_| step.has_author()) {
        Some(rounds) => format!("{}; {rounds}", gate.label()),
        None => gate.label(),
    };
    StepPreview {
        id: step.id.clone(),
        work: (step.action != Action::Judge).then(|| step.label()),
        when: step.when.as_ref().map(|when| when.text.clone()),
        fixers: step.fixers.iter().map(|fixer| fixer.role.to_string()).collect(),
        steps: step.inner().into_iter().map(step_preview).collect(),
        gates: step.gates.iter().map(gate).collect(),
    }
}

/// The roles that the workflow names, in its order, each with the most access that it gets. The plan may hold
/// more, for tasks to name.
pub(crate) fn parts(plan: &Plan) -> Vec<(&Role, Access)> {
    let names = |named: &RoleRef| match named {
        RoleRef::Role(name) => vec![name.clone()],
        RoleRef::Family(family) => family.members().cloned().collect(),
        RoleRef::Item => Vec::new(),
    };
    let mut named: Vec<(String, bool)> = Vec::new();
    for step in plan.workflow.all_steps() {
        for agent in step.agents() {
            named.extend(names(&agent.role).into_iter().map(|name| (name, agent.access == Access::Write)));
        }
        for gate in &step.gates {
            if let Judge::Mutate(mutation) = &gate.judge {
                named.extend(mutation.judge.clone().map(|name| (name, false)));
            }
            let Judge::Review(review) = &gate.judge else { continue };
            named.extend(review.roles.iter().flat_map(names).map(|name| (name, !review.writes.is_empty())));
            named.extend(review.route.values().filter_map(|handler| match handler {
                Handler::Role(name) => Some((name.clone(), false)),
                Handler::Person => None,
            }));
        }
    }
    named.extend(plan.workflow.escalate.values().chain(&plan.selector).map(|name| (name.clone(), false)));
    let mut parts: Vec<(&Role, Access)> = Vec::new();
    for (name, _) in &named {
        let role = &plan.roles[name];
        if !parts.iter().any(|(other, _)| other.name == role.name) {
            let may_write = named.contains(&(name.clone(), true));
            parts.push((role, if may_write { role.access } else { Access::Read }));
        }
    }
    parts
}

fn role_preview(plan: &Plan, role: &Role, access: Access, notes: &mut Vec<String>) -> RolePreview {
    let name = role.backend.as_ref().unwrap_or(&plan.settings.backend);
    let backend = backend(&plan.settings, name);
    let served = role.model.iter().chain(&role.model_alternatives).find(|model| backend.serves(model));
    let model = served.filter(|model| !model.eq_ignore_ascii_case("inherit")).cloned();
    if let Some(first) = role.model.as_ref().filter(|_| served.is_none()) {
        notes.push(format!("{name} can't serve the model {first}, so {} gets its default.", role.name));
    }
    RolePreview {
        name: role.name.clone(),
        path: role.path.clone(),
        access,
        backend: name.clone(),
        model,
        effort: role.effort,
    }
}
