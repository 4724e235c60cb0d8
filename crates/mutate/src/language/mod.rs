//! What the operators need to know of each language, as tables of its grammar's names.
//!
//! In the code of a table, `@` stands for the original text. A list of node kinds is separated by spaces.

mod go;
mod java;
mod javascript;
mod python;
mod rust;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Rust,
    Python,
    JavaScript,
    TypeScript,
    Go,
    Java,
}

impl Language {
    pub(crate) fn of(extension: &str) -> Option<Self> {
        Some(match extension {
            "rs" => Self::Rust,
            "py" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" => Self::JavaScript,
            "ts" | "mts" | "cts" | "tsx" => Self::TypeScript,
            "go" => Self::Go,
            "java" => Self::Java,
            _ => return None,
        })
    }

    pub(crate) fn table(self) -> &'static Table {
        match self {
            Self::Rust => &rust::RUST,
            Self::Python => &python::PYTHON,
            Self::JavaScript => &javascript::JAVASCRIPT,
            Self::TypeScript => &javascript::TYPESCRIPT,
            Self::Go => &go::GO,
            Self::Java => &java::JAVA,
        }
    }
}

pub(crate) struct Table {
    pub functions: &'static str,
    /// The field of a function that declares its result.
    pub result_field: &'static str,
    /// Nodes whose children are statements.
    pub blocks: &'static str,
    /// Nodes with a sign between operands, assignments included.
    pub binaries: &'static str,
    /// Nodes that choose between branches by a condition.
    pub branches: &'static str,
    pub returns: &'static str,
    /// Statements besides `returns` that leave a block early.
    pub exits: &'static str,
    /// Nodes that give a variable the value that is their last child.
    pub bindings: &'static str,
    pub calls: &'static str,
    pub strings: &'static str,
    /// Whole numbers and truth values.
    pub literals: &'static str,
    /// Matches the callee of a call whose result could stand for its receiver, or else for its first argument.
    pub refiners: Option<&'static str>,
    /// What replaces an argument of any type. Where there is nothing of the kind, it goes by `results`.
    pub nothing: Option<&'static str>,
    /// Nodes in which nothing is mutated: types, constants, metadata and messages.
    pub untouched: &'static str,
    /// Whether a function's last expression is its result.
    pub has_tails: bool,
    /// Whether statements outside functions are run.
    pub runs_top_level: bool,
    pub negated: &'static str,
    pub never: &'static str,
    pub always: &'static str,
    /// What replaces a statement that is removed.
    pub removed: &'static str,
    /// A statement that ends a function at once, with `@` for its result. The body stays, so nothing becomes unused.
    pub leave: &'static str,
    /// The results that it gives, chosen as for `results`. Here `@` is each result for the type's first argument.
    pub bodies: &'static [(&'static str, &'static [&'static str])],
    /// What replaces a result: the code for the first pattern that its declared type matches. That type has no
    /// white space, and is empty if there is none. Empty code leaves the result alone.
    pub results: &'static [(&'static str, &'static str)],
    pub aborts: &'static [Abort],
    /// Matches a compiler's complaint in the output of a command that both builds and tests.
    pub build_error: Option<&'static str>,
}

/// Code that ends the program in a way that a test can't catch, where the language has one.
pub(crate) struct Abort {
    pub fits: Fits,
    pub code: &'static str,
    /// Goes at the end of the file.
    pub appendix: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fits {
    Condition,
    Value,
    /// It goes before a statement.
    Statement,
}

const fn abort(fits: Fits, code: &'static str) -> Abort {
    Abort { fits, code, appendix: "" }
}
