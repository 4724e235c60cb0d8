//! JavaScript and TypeScript, which share a grammar.

use super::{Fits, Table, abort};

pub(super) const JAVASCRIPT: Table = Table {
    functions: "function_declaration function_expression generator_function generator_function_declaration \
                arrow_function method_definition",
    result_field: "return_type",
    blocks: "statement_block program",
    binaries: "binary_expression augmented_assignment_expression",
    branches: "if_statement ternary_expression",
    returns: "return_statement",
    exits: "throw_statement break_statement continue_statement",
    bindings: "variable_declarator assignment_expression",
    calls: "call_expression",
    strings: "string template_string",
    literals: "number true false",
    refiners: Some(concat!(
        r"\.(trim|trimStart|trimEnd|toLowerCase|toUpperCase|normalize|replace|replaceAll|padStart|padEnd|substring",
        r"|slice|filter|flat|sort|toSorted|reverse|toReversed)$|^Math\.(abs|round|floor|ceil|trunc)$",
    )),
    nothing: Some("undefined"),
    untouched: "literal_type type_annotation type_arguments type_parameters type_alias_declaration interface_declaration \
                enum_declaration ambient_declaration decorator formal_parameters throw_statement",
    has_tails: false,
    runs_top_level: true,
    negated: "!(@)",
    never: "false",
    always: "true",
    removed: ";",
    leave: "return @;",
    bodies: &[("", &[""])],
    results: &[("", "null")],
    // Vitest turns `process.exit` into an error, which a test may expect.
    aborts: &[
        abort(Fits::Value, "(globalThis.process.kill(globalThis.process.pid, 9), @)"),
        abort(Fits::Statement, "globalThis.process.kill(globalThis.process.pid, 9);"),
    ],
    build_error: None,
};

pub(super) const TYPESCRIPT: Table = Table {
    nothing: Some("undefined as any"),
    // Types aren't narrowed in code that evidently never runs.
    leave: "if (true as boolean) return @;",
    bodies: &[
        ("^(Promise<)?(void|undefined)>?$", &[""]),
        ("^never$|^asserts", &[]),
        ("^boolean$", &["true", "false"]),
        ("^number$", &["0", "1"]),
        ("^string$", &[r#""""#]),
        (r"^[\w.]+\[\]$|^Array<", &["[]"]),
        ("", &["undefined as any"]),
    ],
    results: &[
        ("^(Promise<)?(void|never|undefined)>?$", ""),
        ("^boolean$", "!(@)"),
        ("^number$", "(@) + 1"),
        ("^string$", r#""""#),
        (r"^[\w.]+\[\]$|^Array<", "[]"),
        ("", "null as any"),
    ],
    aborts: &[
        abort(Fits::Value, "((globalThis as any).process.kill((globalThis as any).process.pid, 9), @)"),
        abort(Fits::Statement, ";(globalThis as any).process.kill((globalThis as any).process.pid, 9);"),
    ],
    build_error: Some(r"\bTS\d{4,5}\b"),
    ..JAVASCRIPT
};
