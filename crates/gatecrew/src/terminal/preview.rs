//! What a run would do.

use gatecrew_plan::Access;
use gatecrew_runtime::{Preview, StepPreview};
use gatecrew_views::words::{money, one_line, short_id};

use super::{BOLD, DIM, PLAIN, aside, columns, narrate, paint, say, say_json};
use crate::args::Output;

pub fn preview(preview: &Preview, output: &Output) {
    if output.json {
        return say_json(preview);
    }
    say(format!("{}  {}\n", paint(BOLD, &preview.workflow), one_line(&preview.description, 300)));
    steps(&preview.steps, "");
    preview.skipped_steps.iter().for_each(|step| say(paint(DIM, &format!("skipped: {step}"))));
    if !preview.roles.is_empty() {
        say("");
        columns(preview.roles.iter().map(|role| {
            let access = if role.access == Access::Read { "reads" } else { "writes" };
            let effort = role.effort.map(|effort| format!(", {effort} effort")).unwrap_or_default();
            let model = &format!("{}{effort}", role.model.as_deref().unwrap_or("default model"));
            [&role.name, access, &role.backend, model, role.path.as_deref().unwrap_or("built-in")]
                .map(String::from)
        }));
    }
    say("");
    columns(facts(preview).into_iter().map(|(name, value)| [name, value]));
    preview.notes.iter().for_each(|note| aside(note));
    narrate(paint(DIM, "\nThis was a dry run: nothing was started or changed."));
}

fn steps(all: &[StepPreview], indent: &str) {
    for (step, number) in all.iter().zip(1..) {
        let alone = step.work.is_none() && step.gates.len() == 1;
        let title = step.work.as_ref().or(step.gates.first().filter(|_| alone)).unwrap_or(&step.id);
        let when = step.when.as_ref().map(|when| format!(", if {when}")).unwrap_or_default();
        say(paint(PLAIN, &format!("{indent}{number}. {title}{when}")));
        steps(&step.steps, &format!("{indent}   "));
        for gate in step.gates.iter().filter(|_| !alone) {
            say(format!(
                "{indent}   {} {}",
                paint(DIM, if step.steps.is_empty() { "gate" } else { "then gate" }),
                paint(PLAIN, gate)
            ));
        }
        if !step.fixers.is_empty() {
            say(format!("{indent}   {} {}", paint(DIM, "fixed by"), paint(PLAIN, &step.fixers.join(", "))));
        }
    }
}

fn facts(preview: &Preview) -> Vec<(String, String)> {
    let changes = if preview.uncommitted { ", plus uncommitted changes" } else { "" };
    let mut facts = vec![("base".into(), format!("{}{changes}", short_id(&preview.base)))];
    facts.extend(preview.setup.clone().map(|setup| ("setup".into(), setup)));
    for check in &preview.checks {
        let last = match () {
            () if check.is_final => " (only before the hand-over)",
            () if preview.tentative_checks.contains(&check.name) => " (only if it passes before any change)",
            () => "",
        };
        facts.push((format!("check {}", check.name), format!("{}{last}", check.run)));
    }
    facts.extend(preview.skipped_checks.iter().map(|name| (format!("check {name}"), "skipped".into())));
    if preview.checks.is_empty() && preview.skipped_checks.is_empty() {
        facts.push(("checks".into(), "none".into()));
    }
    facts.push(("sandbox".into(), preview.sandbox.clone().unwrap_or("none".into())));
    if !preview.fallback.is_empty() {
        facts.push(("fallback".into(), preview.fallback.join(", ")));
    }
    let why = match preview.most_calls == preview.call_limit {
        true => "the limit on calls",
        false => "with every round and attempt used",
    };
    facts.push((
        "calls".into(),
        format!("at least {}; at most {}, {why}", preview.fewest_calls, preview.most_calls),
    ));
    facts.extend(preview.usd_limit.map(|usd| ("money".into(), format!("pauses at {}", money(Some(usd))))));
    facts
}
