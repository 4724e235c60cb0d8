//! Python.

use super::{Fits, Table, abort};

pub(super) const PYTHON: Table = Table {
    functions: "function_definition lambda",
    result_field: "return_type",
    blocks: "block module",
    binaries: "binary_operator boolean_operator comparison_operator augmented_assignment",
    branches: "if_statement elif_clause conditional_expression",
    returns: "return_statement",
    exits: "raise_statement break_statement continue_statement",
    bindings: "assignment",
    calls: "call",
    strings: "string concatenated_string",
    literals: "integer true false",
    refiners: Some(
        r"\.([lr]?strip|lower|upper|casefold|title|capitalize|replace|removeprefix|removesuffix)$|^(abs|round|sorted|reversed)$",
    ),
    nothing: Some("None"),
    untouched: "type type_alias_statement decorator parameters lambda_parameters raise_statement \
                assert_statement case_pattern",
    has_tails: false,
    runs_top_level: true,
    negated: "not (@)",
    never: "False",
    always: "True",
    removed: "pass",
    leave: "return @",
    bodies: &[
        ("^bool$", &["True", "False"]),
        ("^(int|float)$", &["0", "1"]),
        ("^str$", &[r#""""#]),
        ("", &[""]),
    ],
    // A type checker would refuse `None` for these.
    results: &[
        ("^None$", ""),
        ("^bool$", "not (@)"),
        ("^(int|float)$", "(@) + 1"),
        ("^str$", r#""""#),
        ("", "None"),
    ],
    aborts: &[
        abort(Fits::Value, r#"(__import__("os")._exit(97) or (@))"#),
        abort(Fits::Statement, r#"__import__("os")._exit(97)"#),
    ],
    build_error: None,
};
