//! Java.

use super::{Fits, Table, abort};

macro_rules! halting {
    ($rest:literal) => {
        concat!(
            "(((java.util.function.BooleanSupplier) () -> { Runtime.getRuntime().halt(97); return true; })",
            ".getAsBoolean() ",
            $rest,
            ")"
        )
    };
}

pub(super) const JAVA: Table = Table {
    functions: "method_declaration constructor_declaration compact_constructor_declaration lambda_expression",
    result_field: "type",
    blocks: "block constructor_body",
    binaries: "binary_expression assignment_expression",
    branches: "if_statement ternary_expression",
    returns: "return_statement",
    exits: "throw_statement break_statement continue_statement",
    bindings: "variable_declarator assignment_expression",
    calls: "method_invocation",
    strings: "string_literal",
    literals: "decimal_integer_literal true false",
    refiners: Some(
        r"\.(trim|strip|toLowerCase|toUpperCase|replace|replaceAll|substring|filter|sorted|distinct)$|^Math\.abs$",
    ),
    nothing: None,
    untouched: "annotation modifiers formal_parameters switch_label throw_statement assert_statement",
    has_tails: false,
    runs_top_level: false,
    negated: "!(@)",
    never: "false",
    always: "true",
    removed: ";",
    leave: "if (true) return @;",
    bodies: &[
        ("^void$", &[""]),
        ("^[bB]oolean$", &["true", "false"]),
        ("^(int|long|float|double)$", &["0", "1"]),
        ("^String$", &[r#""""#]),
        (r"^[A-Z]|[.\[]", &["null"]),
    ],
    results: &[
        ("^$", ""),
        ("^[bB]oolean$", "!(@)"),
        ("^(int|long|float|double)$", "(@) + 1"),
        ("^String$", r#""""#),
        (r"^[A-Z]|[.\[]", "null"),
    ],
    // A pattern's variables are in scope after only one of `&&` and `||`.
    aborts: &[
        abort(Fits::Condition, halting!("&& (@)")),
        abort(Fits::Condition, halting!("|| (@)")),
        abort(Fits::Value, halting!("? (@) : (@)")),
        abort(Fits::Statement, "Runtime.getRuntime().halt(97);"),
    ],
    build_error: Some(r"\.java:\d+: error: |COMPILATION ERROR|Compilation failed|error: compilation failed"),
};
