//! Go. A variable that is no longer used is an error, so replacements keep the original where they can.

use super::{Abort, Fits, Table, abort};

pub(super) const GO: Table = Table {
    functions: "function_declaration method_declaration func_literal",
    result_field: "result",
    blocks: "block statement_list",
    binaries: "binary_expression assignment_statement",
    branches: "if_statement",
    returns: "return_statement",
    exits: "break_statement continue_statement",
    bindings: "short_var_declaration assignment_statement var_spec",
    calls: "call_expression",
    strings: "interpreted_string_literal raw_string_literal",
    literals: "int_literal true false",
    refiners: Some(r"^(strings\.(Trim\w*|ToLower|ToUpper|ReplaceAll)|math\.(Abs|Round|Floor|Ceil))$"),
    nothing: None,
    untouched: "const_declaration type_declaration struct_type array_type parameter_list type_arguments",
    has_tails: false,
    runs_top_level: false,
    negated: "!(@)",
    never: "false && (@)",
    always: "true || (@)",
    removed: "if false { @ }",
    leave: "if true { return @ };",
    bodies: &[
        ("^$", &[""]),
        ("^bool$", &["true", "false"]),
        (r"^(u?int\d*|float\d+|byte|rune)$", &["0", "1"]),
        ("^string$", &[r#""""#]),
        (r"^(error$|\*|\[\]|map\[)", &["nil"]),
    ],
    results: &[
        ("^bool$", "!(@)"),
        (r"^(u?int\d*|float\d+|byte|rune)$", "(@) + 1"),
        ("^string$", r#"(@) + "?""#),
        ("^error$", "nil"),
    ],
    // A panic on a goroutine of its own can't be recovered, and needs no import.
    aborts: &[
        abort(Fits::Condition, "(func() bool { go func() { panic(97) }(); select {} }() || (@))"),
        Abort {
            fits: Fits::Value,
            code: "gatecrewAbort(@)",
            appendix: "\nfunc gatecrewAbort[T any](T) T { go func() { panic(97) }(); select {} }\n",
        },
        abort(Fits::Statement, "func() { go func() { panic(97) }(); select {} }();"),
    ],
    build_error: Some(r"(?m)\[(build|setup) failed\]|^\S+\.go:\d+:\d+: "),
};
