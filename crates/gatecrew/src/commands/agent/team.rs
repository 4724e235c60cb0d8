//! Turns the roles of `agent ROLE --link ...` into the inputs of the `agent` workflow, going by their order.

use std::collections::BTreeMap;

use gatecrew_plan::{Access, Places, Problem, Role, shared_inputs};

/// The file that says which part each role plays.
const PARTS_FILE: &str = "_parts";

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    ProductOwner,
    Architect,
    Qa,
    TestWriter,
    Reviewer,
    /// Any other role that can't write.
    Reader,
    /// Any other role that can.
    Developer,
}

/// What that file calls each part.
const PARTS: [(&str, Part); 7] = [
    ("product-owner", Part::ProductOwner),
    ("architect", Part::Architect),
    ("qa", Part::Qa),
    ("test-writer", Part::TestWriter),
    ("reviewer", Part::Reviewer),
    ("reader", Part::Reader),
    ("developer", Part::Developer),
];

pub struct Member {
    pub name: String,
    pub part: Part,
    /// What it does if it leads and is given no task.
    pub default_task: Option<String>,
}

impl Member {
    pub fn new(role: &Role, places: &Places) -> Result<Self, Problem> {
        let access = if role.access == Access::Read { "read" } else { "write" };
        let short = role.name.rsplit(':').next().unwrap_or_default();
        let given = [("role".into(), short.replace([' ', '_'], "-")), ("access".into(), access.into())];
        let mut chosen = shared_inputs(PARTS_FILE, given.into(), places)?;
        let word = chosen.remove("part").unwrap_or_default();
        let Some(&(_, part)) = PARTS.iter().find(|(name, _)| *name == word) else {
            let message = format!("{PARTS_FILE}.yaml gives role {:?} the unknown part {word:?}", role.name);
            return Err(Problem { message, ..Problem::unknown("part", &word, PARTS.map(|(name, _)| name)) });
        };
        let default_task = chosen.remove("default_task").filter(|task| !task.is_empty());
        Ok(Self { name: role.name.clone(), part, default_task })
    }
}

/// The first member leads. `review` has the architect judge the work too; one must be among the members.
pub fn inputs(team: &[Member], review: bool) -> BTreeMap<String, String> {
    let (leads, is_linked) = (team[0].part, team.len() > 1);
    let designs = |index| index == 0 || (index == 1 && leads == Part::ProductOwner);
    let judges = |index: usize| match team[index].part {
        Part::Qa | Part::Reviewer => true,
        Part::Reader => !designs(index),
        Part::Architect => review,
        Part::ProductOwner | Part::TestWriter | Part::Developer => false,
    };
    // The judges work together, where the last of them stands. One that stands before all developers waits.
    let first_developer = team.iter().position(|member| member.part == Part::Developer).unwrap_or(0);
    let last_judge = (first_developer..team.len()).rfind(|index| judges(*index));

    let mut inputs: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (index, Member { name, part, .. }) in team.iter().enumerate() {
        let after_qa = inputs.contains_key("qa");
        let mut add_to = |input| inputs.entry(input).or_default().push(name);
        match part {
            Part::ProductOwner if index == 0 => add_to("specifier"),
            Part::Architect | Part::Reader if designs(index) => add_to("designer"),
            Part::TestWriter => add_to("test_writer"),
            Part::Developer if matches!(leads, Part::Qa | Part::Reviewer) => {}
            Part::Developer if last_judge.is_some_and(|last| index > last) => add_to("later"),
            Part::Developer => add_to("developers"),
            _ => {}
        }
        match part {
            Part::ProductOwner => add_to("product_owner"),
            Part::Architect => add_to("architect"),
            Part::Developer if is_linked => add_to("fixers"),
            _ => {}
        }
        match part {
            _ if !judges(index) => {}
            Part::Qa if !after_qa => add_to("qa"),
            _ => add_to(if after_qa { "last_reviewers" } else { "reviewers" }),
        }
    }
    // Only the first to be named is on call for each kind of question.
    for input in ["product_owner", "architect"] {
        inputs.entry(input).and_modify(|names| names.truncate(1));
    }
    inputs.extend(is_linked.then_some(("linked", vec!["yes"])));
    inputs.into_iter().map(|(input, names)| (input.to_owned(), names.join(", "))).collect()
}
