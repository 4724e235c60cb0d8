//! A workflow's condition as a sentence.

use gatecrew_plan::{Condition, Field, ItemField, Piece, Reference, Template, Test, TestKind};

/// What the workflow's inputs have settled is left out.
pub(super) fn in_words(condition: &Condition) -> String {
    Some(any_of(&condition.any, false)).filter(|words| !words.is_empty()).unwrap_or(condition.text.clone())
}

fn any_of(any: &[Vec<Test>], is_negated: bool) -> String {
    let known = |tests: &[Test]| Condition { any: vec![tests.to_vec()], ..Condition::default() }.constant();
    let (inner, outer) = if is_negated { (" or ", " and ") } else { (" and ", " or ") };
    let all_of = |tests: &Vec<Test>| {
        let open: Vec<&Test> =
            tests.iter().filter(|test| known(std::slice::from_ref(test)).is_none()).collect();
        let words = open.iter().map(|test| match one(test, test.negated != is_negated) {
            words if open.len() > 1 && words.contains(outer) => format!("({words})"),
            words => words,
        });
        words.collect::<Vec<_>>().join(inner)
    };
    any.iter().filter(|tests| known(tests).is_none()).map(all_of).collect::<Vec<_>>().join(outer)
}

fn one(test: &Test, is_negated: bool) -> String {
    let either = |yes: &'static str, no: &'static str| if is_negated { no } else { yes };
    match &test.kind {
        TestKind::Group { any } => any_of(any, is_negated),
        TestKind::Value { value, pattern: Some(pattern) } => {
            format!("{} {} {pattern}", subject(value), either("is", "is not"))
        }
        TestKind::ListMatches { list, pattern } => {
            format!("{} {} {pattern}", noun(list), either("include", "lack"))
        }
        TestKind::ListContains { list, value } => {
            format!("{} {} {}", noun(list), either("include", "lack"), subject(value))
        }
        TestKind::Value { value, pattern: None } => match value.0.as_slice() {
            [Piece::Value(Reference::Changed)] => {
                either("something has changed", "nothing has changed").into()
            }
            [Piece::Value(Reference::Item(ItemField::Manual))] => {
                either("the task is for a person", "the task is for an agent").into()
            }
            [Piece::Value(Reference::Item(field))] => {
                format!("the task has {}{}", either("its ", "no "), name(field))
            }
            [Piece::Value(Reference::Step { id, field })] => {
                let said = match field {
                    Field::Ran => either("has run", "has not run").into(),
                    Field::Fresh => either("has seen the latest work", "has not seen the latest work").into(),
                    Field::Failed => either("has failed", "has not failed").into(),
                    Field::Document | Field::Summary => {
                        either("has said something", "has said nothing").into()
                    }
                    _ => format!("has {}{}", either("", "no "), name(field)),
                };
                format!("{} {said}", step(id))
            }
            _ => format!("{} is {}", subject(value), either("set", "not set")),
        },
    }
}

fn subject(value: &Template) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Value(reference) => noun(reference),
    };
    value.0.iter().map(piece).collect()
}

fn noun(reference: &Reference) -> String {
    match reference {
        Reference::Task => "the request".into(),
        Reference::Branch => "the branch".into(),
        Reference::Changed => "whether anything has changed".into(),
        Reference::Iteration => "the iteration".into(),
        Reference::Given(value) => value.clone(),
        Reference::Item(ItemField::Agent) => "the task's role".into(),
        Reference::Item(field) => format!("the task's {}", name(field)),
        Reference::Step { id, field: Field::Document } => format!("the answer of {}", step(id)),
        Reference::Step { id, field } => format!("the {} of {}", name(field), step(id)),
    }
}

fn step(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}

fn name(field: &impl std::fmt::Debug) -> String {
    format!("{field:?}").to_lowercase()
}
