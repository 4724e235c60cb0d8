//! Splits text at its `{{ references }}`.

use super::scope::Value;
use crate::{Piece, Problem, Template};

pub(super) const LITERAL_HINT: &str = "write {{{{ for a literal {{";

/// What the text is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Prose,
    Shell,
}

/// An error comes with the piece of `text` that caused it.
pub(super) fn parse(
    text: &str,
    usage: Use,
    mut resolve: impl FnMut(&str) -> Result<Value, Problem>,
) -> Result<Template, (&str, Problem)> {
    let mut pieces = Vec::new();
    let mut literal = String::new();
    let mut rest = text;
    while let Some(start) = rest.find("{{") {
        literal.push_str(&rest[..start]);
        rest = &rest[start..];
        if let Some(after) = rest.strip_prefix("{{{{") {
            literal.push_str("{{");
            rest = after;
            continue;
        }
        let Some(end) = rest.find("}}").filter(|end| !rest[2..*end].contains("{{")) else {
            let problem = Problem::new("{{ is not closed").hint(format!("add }}}}, or {LITERAL_HINT}"));
            return Err((rest.lines().next().unwrap_or(rest), problem));
        };
        let written = &rest[..end + 2];
        let value = resolve(rest[2..end].trim()).map_err(|problem| (written, problem))?;
        let quote = if usage == Use::Shell { open_quote(&text[..text.len() - rest.len()]) } else { Some("") };
        let Some(quote) = quote else {
            let problem =
                Problem::new(format!("{written} can't be quoted safely at this point of the command"));
            let hint = format!("begin with V={written}; and use \"$V\" here");
            return Err((written, problem.hint(hint)));
        };
        // The value stands outside the author's quotes, which are closed before it and opened again after.
        pieces.push(Piece::Text(std::mem::replace(&mut literal, quote.to_owned()) + quote));
        pieces.extend(value);
        rest = &rest[end + 2..];
    }
    pieces.push(Piece::Text(literal + rest));
    pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
    Ok(Template(pieces))
}

/// The quote that is open after `before`, if any. `None` where a value would not stay one word of text: in a
/// comment, a here-document or arithmetic, or in quoted code for another shell. Doubt counts as `None`.
fn open_quote(before: &str) -> Option<&'static str> {
    const MAX_BEFORE: usize = 16 << 10;
    let line = before.rsplit('\n').next().unwrap_or(before);
    let doubtful = before.len() > MAX_BEFORE
        || before.ends_with(['\\', '$'])
        || line.contains('#')
        || ["<<", "`", "((", "$'", "$["].iter().any(|opener| before.contains(opener))
        || (before.contains("$(") && before.contains('"'))
        || before.matches("${").count() > before.replace("}}", "").matches('}').count();
    if doubtful {
        return None;
    }
    let (quote, words) = ["", "\"", "'"]
        .into_iter()
        .find_map(|quote| Some((quote, shlex::split(&format!("{before}{quote}"))?)))?;
    let takes_code = |word: &String| {
        ["eval", "ssh", "trap", "-e"].contains(&word.as_str())
            || (word.starts_with('-') && word.ends_with('c'))
    };
    (quote.is_empty() || !words.iter().any(takes_code)).then_some(quote)
}
