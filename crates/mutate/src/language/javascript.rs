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
    untouched: "type_annotation type_arguments type_parameters type_alias_declaration interface_declaration \
                enum_declaration ambient_declaration decorator formal_parameters throw_statement",
    has_tails: false,
    runs_top_level: true,
    negated: "!(@)",
    never: "false",
    results: &[("", "null")],
    aborts: &[abort(Fits::Value, "(globalThis.process.exit(97), @)")],
    build_error: None,
};

pub(super) const TYPESCRIPT: Table = Table {
    results: &[
        ("^(Promise<)?(void|never|undefined)>?$", ""),
        ("^boolean$", "!(@)"),
        ("^number$", "(@) + 1"),
        ("^string$", r#""""#),
        (r"^[\w.]+\[\]$|^Array<", "[]"),
        ("", "null as any"),
    ],
    aborts: &[
        abort(Fits::Value, "((globalThis as any).process.exit(97), @)"),
        abort(Fits::Statement, ";(globalThis as any).process.exit(97); @"),
    ],
    build_error: Some(r"\bTS\d{4,5}\b"),
    ..JAVASCRIPT
};
