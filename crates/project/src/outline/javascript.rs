//! JavaScript and TypeScript: the `describe`, `it` and `test` calls that most runners share.

use tree_sitter::Node;

use super::{Item, Role, Source, walk};

const TESTS: [&str; 6] = ["it", "test", "specify", "fit", "xit", "xtest"];
const GROUPS: [&str; 5] = ["describe", "suite", "context", "fdescribe", "xdescribe"];
const HOOKS: [&str; 8] =
    ["before", "after", "beforeEach", "afterEach", "beforeAll", "afterAll", "setup", "teardown"];
const MARKS: [&str; 13] = [
    "only",
    "skip",
    "skipIf",
    "todo",
    "fails",
    "failing",
    "fail",
    "fixme",
    "fit",
    "xit",
    "xtest",
    "fdescribe",
    "xdescribe",
];
/// What may follow `test.` in a call that still declares a test, beside the marks.
const VARIANTS: [&str; 7] = ["each", "for", "concurrent", "sequential", "serial", "parallel", "runIf"];

pub(super) fn items(source: &Source, parent: Node, depth: usize) -> Vec<Item> {
    let mut items = Vec::new();
    for node in source.children(parent) {
        match node.kind() {
            "import_statement" => items.extend(imports(source, node)),
            "lexical_declaration" | "variable_declaration" => items.extend(declaration(source, node)),
            "empty_statement" => {}
            kind if kind.ends_with("_declaration") => {
                items.push(source.item(Role::Support, source.field(node, "name"), node));
            }
            _ => items.push(call(source, node, depth).unwrap_or_else(|| source.item(Role::Effect, "", node))),
        }
    }
    items
}

/// The words of a callee: `it`, `each` for `it.each(rows)`.
fn callee<'t>(source: &Source<'t>, mut node: Node) -> Vec<&'t str> {
    let mut words = Vec::new();
    while let Some(inner) =
        node.child_by_field_name("function").or_else(|| node.child_by_field_name("object"))
    {
        words.extend(node.child_by_field_name("property").map(|word| source.text(word)));
        node = inner;
    }
    words.push(source.text(node));
    words.reverse();
    words
}

fn call(source: &Source, statement: Node, depth: usize) -> Option<Item> {
    let mut call = statement.named_child(0).filter(|_| statement.kind() == "expression_statement")?;
    if call.kind() == "await_expression" {
        call = call.named_child(0)?;
    }
    let arguments = source.children(call.child_by_field_name("arguments")?);
    let words = callee(source, call);
    let any_of = |set: &[&str]| words.iter().any(|word| set.contains(word));
    if !TESTS.contains(&words[0]) && !GROUPS.contains(&words[0]) && !HOOKS.contains(&words[0]) {
        return None;
    }
    let declares = words
        .iter()
        .all(|word| [&TESTS[..], &GROUPS, &MARKS, &VARIANTS].iter().any(|set| set.contains(word)));
    let title = source.text(*arguments.first()?).trim_matches(['"', '\'', '`']);
    let body = arguments.iter().find_map(|argument| argument.child_by_field_name("body"));
    let item = match body {
        _ if !declares || arguments.len() < 2 => source.item(Role::Support, &words.join("."), statement),
        Some(body) if any_of(&GROUPS) && body.kind() == "statement_block" => {
            source.group(title, statement, body, depth, items)
        }
        _ if any_of(&GROUPS) => return None,
        _ => source.item(Role::Test, title, statement),
    };
    let mut options =
        arguments.iter().filter(|node| node.kind() == "object").flat_map(|node| source.children(*node));
    Some(Item {
        marked: any_of(&MARKS) || options.any(|option| MARKS.contains(&source.field(option, "key"))),
        ..item
    })
}

fn imports(source: &Source, statement: Node) -> Vec<Item> {
    let module = source.field(statement, "source").trim_matches(['"', '\'']);
    let mut items = Vec::new();
    walk(statement, |node, _| {
        let name = match node.kind() {
            "import_specifier" => {
                node.child_by_field_name("alias").or_else(|| node.child_by_field_name("name"))
            }
            "namespace_import" => node.named_child(0),
            "identifier" => Some(node),
            _ => return true,
        };
        let origin = format!("{module}:{}:{}", node.kind(), source.text(node));
        items.extend(name.map(|name| source.import(source.text(name), &origin, statement)));
        false
    });
    if items.is_empty() || module.is_empty() { vec![source.item(Role::Effect, "", statement)] } else { items }
}

/// A declaration is an import where it only takes names from `require`.
fn declaration(source: &Source, statement: Node) -> Vec<Item> {
    let declarators = source.children(statement);
    let required = |declarator: &Node| {
        let value = declarator.child_by_field_name("value")?;
        let call = value.child_by_field_name("object").unwrap_or(value);
        let argument = call.child_by_field_name("arguments")?.named_child(0)?;
        if source.field(call, "function") != "require" || argument.kind() != "string" {
            return None;
        }
        let pattern = declarator.child_by_field_name("name")?;
        let parts = if pattern.kind() == "object_pattern" { source.children(pattern) } else { vec![pattern] };
        let import = |part: Node| {
            let name = part.child_by_field_name("value").unwrap_or(part);
            let keyword = source.field(statement, "kind");
            let origin = format!("{keyword}:{}:{}:{}", source.text(value), part.kind(), source.text(part));
            name.kind().contains("identifier").then(|| source.import(source.text(name), &origin, statement))
        };
        parts.into_iter().map(import).collect::<Option<Vec<_>>>().filter(|items| !items.is_empty())
    };
    match declarators.iter().map(required).collect::<Option<Vec<_>>>() {
        Some(imports) => imports.into_iter().flatten().collect(),
        None => {
            let name = declarators.first().map_or("", |first| source.field(*first, "name"));
            vec![source.item(Role::Support, name, statement)]
        }
    }
}
