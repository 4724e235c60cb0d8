//! YAML read within limits, with the parser's errors as problems.

use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, SeqAccess, Visitor};
use serde_saphyr::{Error, Location, MessageFormatter, Spanned, UserMessageFormatter};

use crate::Problem;
use crate::source::Source;

const MAX_DEPTH: usize = 20;
const MAX_VALUES: usize = 20_000;
const MAX_EXPANDED_BYTES: usize = 4 << 20;

pub(crate) fn parse<T: DeserializeOwned>(source: &Source) -> Result<T, Problem> {
    let options = serde_saphyr::options! {
        with_snippet: false,
        reject_unsupported_tags: true,
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_VALUES,
            max_total_scalar_bytes: MAX_EXPANDED_BYTES,
        },
    };
    serde_saphyr::from_str_with_options(&source.text, options).map_err(|error| {
        let problem = explain(error.original_error());
        let Some(location) = error.location() else { return source.blame(problem) };
        let problem = blame(source, location, problem);
        let opens_a_map = |text: &str| text.contains(": {{") || text.contains("- {{");
        if problem.hint.is_none() && problem.position.as_ref().is_some_and(|at| opens_a_map(&at.text)) {
            return problem.hint("put quotes around a value that starts with {{");
        }
        problem
    })
}

fn explain(error: &Error) -> Problem {
    match error {
        Error::SerdeUnknownField { field, expected, .. } => Problem::unknown("key", field, expected),
        Error::SerdeUnknownVariant { variant, expected, .. } => Problem::unknown("value", variant, expected),
        Error::DuplicateMappingKey { key: Some(key), .. } => Problem::new(format!("duplicate key {key:?}")),
        Error::Unexpected { expected: "mapping start", .. } => Problem::new("expected `key: value` pairs"),
        Error::Unexpected { expected: "sequence start", .. } => {
            Problem::new("expected a list").hint("start each item with \"- \"")
        }
        Error::Unexpected { expected: "string scalar", .. } => Problem::new("expected text"),
        Error::InvalidScalar { ty: "u32", .. } => Problem::new("expected a whole number, 1 or more"),
        Error::UnsupportedTag { .. } => tag_problem(),
        Error::Budget { .. } => Problem::new("the YAML is too large or too deeply nested").hint(format!(
            "with aliases expanded, the limits are {MAX_DEPTH} levels, {MAX_VALUES} values and {} MiB",
            MAX_EXPANDED_BYTES >> 20
        )),
        _ => Problem::new(UserMessageFormatter.format_message(error)),
    }
}

pub(crate) fn tag_problem() -> Problem {
    Problem::new("YAML reads a leading ! as a tag, and drops it").hint("put quotes around the value")
}

/// Whether a lone `!` precedes the value. The parser lets that tag through, and it would invert a command.
pub(crate) fn has_bare_tag(source: &Source, location: Location) -> bool {
    let before = source.text[..offset(source, location)].trim_end();
    before.strip_suffix('!').is_some_and(|before| before.trim_end().ends_with(':'))
}

pub(crate) fn offset(source: &Source, location: Location) -> usize {
    source.offset(location.line() as usize, location.column() as usize)
}

pub(crate) fn blame(source: &Source, location: Location, problem: Problem) -> Problem {
    source.blame_at(offset(source, location), problem)
}

/// A list, or its only item. An untagged enum would lose the items' locations and errors.
#[derive(Debug)]
pub(crate) enum OneOrList<T> {
    One(T),
    List(Vec<Spanned<T>>),
}

pub(crate) fn items<T>(list: &Spanned<OneOrList<T>>) -> Vec<Spanned<&T>> {
    match &list.value {
        OneOrList::One(item) => vec![Spanned::new(item, list.referenced, list.defined)],
        OneOrList::List(items) => {
            items.iter().map(|item| Spanned::new(&item.value, item.referenced, item.defined)).collect()
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrList<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = OneOrList<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("text or a list")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                T::deserialize(StrDeserializer::new(text)).map(OneOrList::One)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items)).map(OneOrList::List)
            }
        }

        deserializer.deserialize_any(Either(PhantomData))
    }
}
