//! A planner's tasks in text: `SPAWN REQUEST` for some, `FINALIZE` for none.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use crate::form::{Line, Message, is_nothing, pattern};
use crate::{ReadError, Report, Status, Task, shorten};

static REQUEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:#+ +)?[*_]*SPAWN[ _]REQUESTS?(?: #?\d+)?[*_:]*(?: \(.*\))?$"));

static FINALIZE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:#+ +)?[*_]*(?:FINALIZE|Phase 5 [Cc]omplete)[*_]*(?:$|[.!]|(:| [-–—]) *(.*))")
});

/// Words that put the end off.
static LATER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^no\b|\b(not|yet|later|once|when|after|until|if)\b|n't\b"));

static REMARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|\s)\([^)]*\)"));

fn is_request(line: &str) -> bool {
    REQUEST.is_match(line)
}

fn is_finalize(line: &str) -> bool {
    FINALIZE
        .captures(line)
        .is_some_and(|found| found.get(2).is_none_or(|rest| !LATER.is_match(rest.as_str())))
}

/// Gives the report the tasks that the text asks for, or checks that those it has agree.
pub(crate) fn add_tasks(message: &Message, report: &mut Report) -> Result<(), ReadError> {
    let (mut requests, mut ends) = (message.own(is_request), message.own(is_finalize));
    if requests.is_empty() && ends.is_empty() && report.tasks.is_none() && report.status == Status::Done {
        let is_last_word = |at: &usize| {
            message.ends_with_block_of(*at) && !message.lead(*at).is_some_and(|lead| LATER.is_match(lead))
        };
        requests = message.set_off(is_request);
        ends = message.set_off(is_finalize).into_iter().filter(is_last_word).collect();
    }
    let Some(first) = requests.first().or(ends.first()) else { return Ok(()) };
    let tasks = tasks(requests.iter().flat_map(|at| spawns(message, *at)).collect());
    if !tasks.is_empty() && !ends.is_empty() {
        return Err(ReadError::SpawnAndFinalize);
    }
    let agents = |tasks: &[Task]| tasks.iter().map(|task| task.agent.to_lowercase()).collect::<BTreeSet<_>>();
    let is_empty_request = tasks.is_empty() && ends.is_empty();
    match &report.tasks {
        // A bare heading may stand over the report that lists the tasks.
        Some(given) if is_empty_request && !given.is_empty() => Ok(()),
        _ if is_empty_request => Err(ReadError::EmptySpawn),
        given
            if report.status != Status::Done
                || given.as_ref().is_some_and(|it| agents(it) != agents(&tasks)) =>
        {
            Err(ReadError::Contradiction(shorten(message.lines[*first].text, 120)))
        }
        _ => {
            // A message that opens with the request has no words of its own to sum it up.
            if report.summary.lines().any(|line| is_request(line.trim())) {
                report.summary = format!("Asks for {}.", Vec::from_iter(agents(&tasks)).join(", "));
            }
            report.tasks.get_or_insert(tasks);
            Ok(())
        }
    }
}

/// One agent that a request asks for.
#[derive(Default)]
struct Spawn {
    agent: String,
    manual: bool,
    specs: Vec<String>,
    contract: Vec<String>,
    scope: Vec<String>,
    after: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Agent,
    Specs,
    Contract,
    Scope,
    After,
}

fn keyed<'a>(line: &Line<'a>) -> Option<(Key, &'a str)> {
    let (name, value) = line.field()?;
    let key = match name.as_str() {
        "agent" => Key::Agent,
        "spec" | "specs" => Key::Specs,
        "contract" => Key::Contract,
        "scope" => Key::Scope,
        "run after" => Key::After,
        _ => return None,
    };
    Some((key, value))
}

fn spawns(message: &Message, at: usize) -> Vec<Spawn> {
    let mut spawns: Vec<Spawn> = Vec::new();
    // The field that a list would continue, and in the bullet form the indentation of the agents.
    let (mut open, mut level) = (None, None);
    for line in message.after(at).take_while(|line| !is_request(line.text)) {
        let is_agent = level.map_or(spawns.is_empty(), |level| line.indent <= level);
        match (keyed(line), line.bullet(), spawns.last_mut()) {
            (Some((Key::Agent, name)), _, Some(spawn)) if spawn.agent.is_empty() => spawn.name(name),
            (Some((Key::Agent, name)), ..) => {
                spawns.push(Spawn::default());
                spawns.last_mut().into_iter().for_each(|spawn| spawn.name(name));
                open = None;
            }
            (Some((key, value)), _, spawn) => {
                if spawn.is_none() {
                    spawns.push(Spawn::default());
                }
                spawns.last_mut().into_iter().for_each(|spawn| spawn.set(key, value));
                open = value.is_empty().then_some(key);
            }
            (None, Some(name), _) if is_agent => {
                spawns.push(Spawn::default());
                spawns.last_mut().into_iter().for_each(|spawn| spawn.name(name));
                (open, level) = (None, Some(line.indent));
            }
            (None, Some(value), Some(spawn)) => spawn.set(open.unwrap_or(Key::Scope), value),
            _ if line.is_heading() => break,
            // A field of the writer's own, or a wrapped line, must not cut off the fields after it.
            (None, None, Some(spawn)) if level.is_none() && line.indent > message.lines[at].indent => {
                spawn.set(open.unwrap_or(Key::Scope), line.text);
            }
            (None, None, Some(_)) if level.is_some() || line.field().is_none() => break,
            _ => {}
        }
    }
    spawns
}

/// The items of a list on one line, without quotes or remarks in brackets.
fn items(value: &str) -> Vec<String> {
    let value = REMARK.replace_all(value, "").replace(" and ", ",");
    let items = value.split([',', ';']).map(|item| item.trim_matches([' ', '`', '"', '\'', '[', ']']));
    items.map(|item| item.trim_end_matches('.')).filter(|item| !is_nothing(item)).map(str::to_owned).collect()
}

impl Spawn {
    /// A name, then any flags, then any words about the work.
    fn name(&mut self, text: &str) {
        let words = text.split_whitespace().map(|word| word.trim_matches(['`', '*']));
        let (flags, words): (Vec<&str>, Vec<&str>) = words.partition(|word| word.starts_with("--"));
        let Some((name, rest)) = words.split_first() else { return };
        self.agent = name.trim_matches(['`', '*', ':', ',', '.', '@']).to_owned();
        self.manual = flags.contains(&"--manual");
        self.set(Key::Scope, rest.join(" ").trim_start_matches(['-', '–', '—', ' ']));
    }

    fn set(&mut self, key: Key, value: &str) {
        match key {
            Key::Specs => self.specs.extend(items(value)),
            Key::Contract => self.contract.extend(items(value)),
            Key::After => self.after.extend(items(value)),
            Key::Scope | Key::Agent => self.scope.extend((!is_nothing(value)).then(|| value.to_owned())),
        }
    }

    /// The scope limits the work only if it can't be prose, as `CI/CD` or `/users/*` can.
    fn paths(&self) -> Vec<String> {
        let items: Vec<String> = self.scope.iter().flat_map(|line| items(line)).collect();
        let is_path = |item: &String| {
            item.starts_with("*.")
                || item.rsplit_once('/').is_some_and(|(_, name)| name.is_empty() || name.contains(['.', '*']))
        };
        let may_be =
            |item: &String| !item.contains(' ') && !item.starts_with('/') && item.contains(['/', '.']);
        if items.iter().all(may_be) && items.iter().any(is_path) { items } else { Vec::new() }
    }

    fn task(&self, id: String, after: Vec<String>) -> Task {
        let paths = self.paths();
        let brief = match self.specs.as_slice() {
            _ if paths.is_empty() && !self.scope.is_empty() => self.scope.join("\n"),
            [] => format!("Do the work that the specs set out for {}", self.agent),
            specs => format!("Carry out {}", specs.join(", ")),
        };
        Task {
            id,
            agent: self.agent.clone(),
            brief,
            why: "The planner asked for this role, and gave its reasons in the specs that it wrote.".into(),
            paths,
            reads: [&self.specs[..], &self.contract].concat(),
            after,
            manual: self.manual,
            ..Task::default()
        }
    }
}

/// A task is named after its agent. A name in `Run After` that no task here has is kept for the engine to judge.
fn tasks(spawns: Vec<Spawn>) -> Vec<Task> {
    let (mut ids, mut taken) = (Vec::new(), BTreeSet::new());
    let mut by_agent: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, spawn) in spawns.iter().enumerate() {
        let same = by_agent.entry(spawn.agent.to_lowercase()).or_default();
        same.push(index);
        let words: Vec<&str> =
            spawn.agent.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let name = if words.is_empty() { "task".to_owned() } else { words.join("-").to_lowercase() };
        let numbered = |number| if number == 1 { name.clone() } else { format!("{name}-{number}") };
        ids.extend((same.len()..).map(numbered).find(|id| taken.insert(id.clone())));
    }
    let task = |(index, spawn): (usize, &Spawn)| {
        let named = |name: &String| {
            // Of its own agent's tasks it waits for the earlier ones.
            let end = if name.eq_ignore_ascii_case(&spawn.agent) { index } else { spawns.len() };
            let others =
                by_agent.get(&name.to_lowercase()).into_iter().flatten().filter(|other| **other < end);
            let found: Vec<String> = others.map(|other| ids[*other].clone()).collect();
            if found.is_empty() { vec![name.clone()] } else { found }
        };
        spawn.task(ids[index].clone(), spawn.after.iter().flat_map(named).collect())
    };
    spawns.iter().enumerate().map(task).collect()
}
