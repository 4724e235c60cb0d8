//! One break of one file. Ranges are bytes of the original text.

use std::ops::Range;
use std::sync::Arc;

use crate::Source;
use crate::language::Fits;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mutant {
    pub source: Arc<Source>,
    pub operator: Operator,
    /// The text that is replaced. For `+=` and the like, the whole assignment, and for a body its first line.
    pub expression: Range<usize>,
    /// It can stand where the expression stood, with no more parentheses.
    pub replacement: String,
    /// Where the difference starts, from 1.
    pub line: u32,
    /// The expression that a test must evaluate to reach the mutant. For an assignment, its value. It is
    /// empty at the start of a statement, and at the end of an arm's pattern.
    pub place: Range<usize>,
    /// Present when only the sign between two operands is changed.
    pub binary: Option<Binary>,
    /// The innermost statement of a block that holds the expression.
    pub statement: Range<usize>,
    /// The innermost function or closure. `None` for code that runs when the file is loaded.
    pub function: Option<Function>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// `<` to `>=`, `==` to `!=`.
    Comparison,
    /// `<` to `<=`.
    Boundary,
    /// `+` to `-`.
    Arithmetic,
    /// `&` to `|`, `<<` to `>>`.
    Bitwise,
    /// `+=` to `-=`.
    Assignment,
    /// `&&` to `||`.
    Logical,
    /// The condition of an early exit is never true, and isn't evaluated.
    Guard,
    /// Any other condition, or a part of one, is always true or always false.
    Forced,
    /// A `!` is added, or a `!` or `-` is dropped.
    Negation,
    Result,
    Literal,
    /// A string is emptied, or an empty one is filled.
    Text,
    /// An argument, or a value that is stored in a field.
    Argument,
    /// `name.trim()` to `name`.
    Call,
    /// A statement is removed.
    Removal,
    /// A function returns at once. The replacement is a statement, and then the original.
    Body,
    /// An arm of a Rust `match` never matches.
    Arm,
    /// A role's proposal, with what it would put there to end the program.
    Proposed {
        abort: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    /// In a chain such as Python's `a < b < c`, these are only the sign's neighbours.
    pub left: Range<usize>,
    pub right: Range<usize>,
    pub sign: Range<usize>,
    /// The new sign. The operands group as they did.
    pub to: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Empty for a closure.
    pub name: String,
    pub range: Range<usize>,
    pub body: Range<usize>,
}

impl Mutant {
    /// A break that a role has proposed. `None` unless `original` starts on that line and is changed.
    pub fn proposed(
        source: &Arc<Source>,
        line: u32,
        original: &str,
        replacement: &str,
        abort: &str,
    ) -> Option<Self> {
        let bytes = source.line(line)?;
        let as_in_file = |text: &str| match source.text[bytes.clone()].ends_with("\r\n") {
            true => text.replace("\r\n", "\n").replace('\n', "\r\n"),
            false => text.to_owned(),
        };
        let (original, replacement) = (as_in_file(original), as_in_file(replacement));
        let start = bytes.start + source.text[bytes.start..].find(&original)?;
        let range = start..start + original.len();
        let changes = !original.trim().is_empty() && original.trim() != replacement.trim();
        (start < bytes.end && changes && !abort.trim().is_empty()).then(|| Self {
            source: source.clone(),
            operator: Operator::Proposed { abort: as_in_file(abort) },
            expression: range.clone(),
            replacement,
            line,
            place: range.clone(),
            binary: None,
            statement: range,
            function: None,
        })
    }

    pub fn original(&self) -> &str {
        &self.source.text[self.expression.clone()]
    }

    /// What a mutant of a body puts before the original.
    pub(crate) fn inserted(&self) -> &str {
        self.replacement.strip_suffix(self.original()).unwrap_or(&self.replacement)
    }

    /// The whole file, broken.
    pub fn text(&self) -> String {
        self.source.with(&self.expression, &self.replacement)
    }

    /// The lines that it changes, before and after, as a unified diff's hunk.
    pub fn diff(&self) -> String {
        let (text, Range { start, end }) = (&self.source.text, self.expression.clone());
        let from = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let to = text[end..].find('\n').map_or(text.len(), |at| end + at);
        let (old, new) = (&text[from..to], [&text[from..start], &self.replacement, &text[end..to]].concat());
        let marked = |mark: char, text: &str| -> String {
            text.split('\n').map(|line| format!("\n{mark}{}", line.trim_end_matches('\r'))).collect()
        };
        let (line, count) = (self.source.line_of(from), |text: &str| text.split('\n').count());
        format!(
            "@@ -{line},{} +{line},{} @@{}{}",
            count(old),
            count(&new),
            marked('-', old),
            marked('+', &new)
        )
    }

    /// The whole file with an abort at this mutant's place, in each way that might build, the best first.
    pub(crate) fn aborts(&self) -> Vec<String> {
        use Operator::{Arm, Boundary, Comparison, Forced, Guard, Logical, Proposed};
        let source = &self.source;
        if let Proposed { abort } = &self.operator {
            return vec![source.with(&self.place, abort)];
        }
        let is_condition = matches!(self.operator, Comparison | Boundary | Logical | Guard | Forced);
        let aborts = source.language.iter().flat_map(|language| language.table().aborts);
        aborts
            .filter_map(|abort| {
                let at = self.statement.start;
                let text = match (abort.fits, &self.operator) {
                    (Fits::Statement, Arm) => return None,
                    (Fits::Value, operator) if self.place.is_empty() && *operator != Arm => return None,
                    (Fits::Condition, _) if !is_condition => return None,
                    (Fits::Statement, _) => source.with(&(at..at), &source.before_statement(at, abort.code)),
                    (_, Arm) => source.with(&self.place, &format!(" if {}", abort.code.replace('@', "true"))),
                    _ => source.with(&self.place, &abort.code.replace('@', &source.text[self.place.clone()])),
                };
                Some(text + abort.appendix)
            })
            .collect()
    }
}
