//! Seats the roles of `agent ROLE --link ...` in the inputs of the `agent` workflow.

use std::collections::BTreeMap;

use gatecrew_plan::{Access, Role};

pub const ARCHITECT: &str = "architect";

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

/// The part of a role whose name ends in these words.
const PARTS: [(&str, Part); 10] = [
    ("product-owner", Part::ProductOwner),
    (ARCHITECT, Part::Architect),
    ("qa-engineer", Part::Qa),
    ("qa", Part::Qa),
    ("test", Part::TestWriter),
    ("review", Part::Reviewer),
    ("reviewer", Part::Reviewer),
    ("review-lite", Part::Reviewer),
    ("critic", Part::Reviewer),
    ("analyzer", Part::Reviewer),
];

impl Part {
    pub fn of(role: &Role) -> Self {
        let name = format!("-{}", role.name.to_lowercase().replace([' ', '_'], "-"));
        let named = PARTS.iter().find(|(words, _)| name.ends_with(&format!("-{words}")));
        match named {
            Some((_, part)) => *part,
            None if role.access == Access::Read => Self::Reader,
            None => Self::Developer,
        }
    }
}

/// `review` has the architect judge the work too; one must be among the roles.
pub fn inputs(lead: &Role, linked: &[&Role], review: bool) -> BTreeMap<String, String> {
    let roles: Vec<(&str, Part)> =
        [lead].iter().chain(linked).map(|role| (role.name.as_str(), Part::of(role))).collect();
    let leads = roles[0].1;
    let designs = |index| index == 0 || (index == 1 && leads == Part::ProductOwner);
    let judges = |index, part| match part {
        Part::Qa | Part::Reviewer => true,
        Part::Reader => !designs(index),
        Part::Architect => review,
        Part::ProductOwner | Part::TestWriter | Part::Developer => false,
    };
    // The judges sit together, where the last of them stands. One that stands before all developers waits.
    let first_developer = roles.iter().position(|(_, part)| *part == Part::Developer).unwrap_or(0);
    let bench = (first_developer..roles.len()).rfind(|index| judges(*index, roles[*index].1));

    let mut seats: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (index, &(name, part)) in roles.iter().enumerate() {
        let after_qa = seats.contains_key("qa");
        let mut seat = |input| seats.entry(input).or_default().push(name);
        match part {
            Part::ProductOwner if index == 0 => seat("specifier"),
            Part::Architect | Part::Reader if designs(index) => seat("designer"),
            Part::TestWriter => seat("test_writer"),
            Part::Developer if matches!(leads, Part::Qa | Part::Reviewer) => {}
            Part::Developer if bench.is_some_and(|bench| index > bench) => seat("later"),
            Part::Developer => seat("developers"),
            _ => {}
        }
        match part {
            Part::ProductOwner => seat("product_owner"),
            Part::Architect => seat("architect"),
            Part::Developer if !linked.is_empty() => seat("fixers"),
            _ => {}
        }
        match part {
            _ if !judges(index, part) => {}
            Part::Qa if !after_qa => seat("qa"),
            _ => seat(if after_qa { "last_reviewers" } else { "reviewers" }),
        }
    }
    // Only the first to be named is on call for each kind of question.
    for input in ["product_owner", "architect"] {
        seats.entry(input).and_modify(|names| names.truncate(1));
    }
    seats.extend((!linked.is_empty()).then_some(("linked", vec!["yes"])));
    seats.into_iter().map(|(input, names)| (input.to_owned(), names.join(", "))).collect()
}
