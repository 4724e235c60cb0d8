//! The conditions of `when` and `until`.

use serde::{Deserialize, Serialize};

use super::Template;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    /// As the file wrote it.
    pub text: String,
    /// It holds if all the tests of any one list do.
    pub any: Vec<Vec<Test>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    pub value: Template,
    /// What the value must match, in any case and with `*` for anything. Without it, the value must be set.
    pub pattern: Option<String>,
    pub negated: bool,
}

impl Condition {
    /// `None` if the answer depends on a value that `fill` doesn't know.
    pub fn holds(&self, fill: impl Fn(&Template) -> Option<String>) -> Option<bool> {
        let test = |test: &Test| Some(test.passes(fill(&test.value)?.trim()));
        let all = |tests: &Vec<Test>| decide(tests.iter().map(test), false);
        decide(self.any.iter().map(all), true)
    }
}

/// One `decisive` answer settles it, whatever is unknown.
fn decide(answers: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let answers: Vec<_> = answers.collect();
    if answers.contains(&Some(decisive)) {
        Some(decisive)
    } else {
        (!answers.contains(&None)).then_some(!decisive)
    }
}

impl Test {
    fn passes(&self, value: &str) -> bool {
        let matched = match &self.pattern {
            Some(pattern) => matches(pattern, value),
            None => !["", "false", "no", "0"].iter().any(|unset| value.eq_ignore_ascii_case(unset)),
        };
        matched != self.negated
    }
}

pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    wildmatch::WildMatchPattern::<'*', '\0'>::new_case_insensitive(pattern).matches(text)
}
