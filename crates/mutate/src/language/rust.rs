//! Rust. The arguments of macros aren't parsed, so they aren't mutated.

use super::{Fits, Table, abort};

pub(super) const RUST: Table = Table {
    functions: "function_item closure_expression async_block",
    result_field: "return_type",
    blocks: "block",
    binaries: "binary_expression compound_assignment_expr",
    branches: "if_expression",
    returns: "return_expression",
    exits: "break_expression continue_expression",
    bindings: "let_declaration assignment_expression",
    calls: "call_expression",
    strings: "string_literal raw_string_literal",
    literals: "integer_literal boolean_literal",
    refiners: None,
    nothing: None,
    untouched: "function_modifiers foreign_mod_item attribute_item inner_attribute_item const_item static_item const_block enum_item struct_item \
                type_item array_type type_arguments type_parameters parameters macro_definition macro_invocation",
    has_tails: true,
    runs_top_level: false,
    negated: "!(@)",
    // The condition stays, so that no variable becomes unused.
    never: "false && (@)",
    always: "true || (@)",
    removed: "if false { @ }",
    leave: "if true { return @; }",
    bodies: &[
        (r"^(\(\))?$", &[""]),
        // The body settles what these are.
        ("impl[A-Z]|impl[a-z]+::|^!$", &[]),
        ("^bool$", &["true", "false"]),
        ("^[iu](8|16|32|64|128|size)$", &["0", "1"]),
        ("^f(32|64)$", &["0.0", "1.0"]),
        ("^String$", &["String::new()"]),
        (r"^&('\w+)?str$", &[r#""""#]),
        (r"^&('\w+)?\[[^;]*$", &["&[]"]),
        ("^Option<", &["None", "Some(@)"]),
        (r"^(\w+::)*Result$", &["Ok(())"]),
        (r"^(\w+::)*Result<", &["Ok(@)"]),
        ("^Vec<", &["Vec::new()"]),
        (r"^[&*]|dyn", &[]),
        ("", &["Default::default()"]),
    ],
    results: &[
        ("^bool$", "!(@)"),
        ("^[iu](8|16|32|64|128|size)$", "(@) ^ 1"),
        ("^f(32|64)$", "(@) + 1.0"),
        ("^String$", "String::new()"),
        (r"^&('\w+)?str$", r#""""#),
        ("^Option<", "None"),
        ("^Vec<", "Vec::new()"),
    ],
    aborts: &[
        // A call needs no parentheses, which could be warned of.
        abort(Fits::Value, "::std::convert::identity(if true { ::std::process::exit(97) } else { @ })"),
        // For a `const fn`, or a crate without `std`.
        abort(Fits::Value, "::core::convert::identity(if true { panic!() } else { @ })"),
        abort(Fits::Statement, "if true { ::std::process::exit(97) }"),
        abort(Fits::Statement, "if true { panic!() }"),
    ],
    build_error: Some(r"(?m)^error(: could not compile|: aborting due to|\[E\d+\])"),
};
