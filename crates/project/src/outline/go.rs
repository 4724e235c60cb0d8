//! Go: the functions that `go test` runs.

use tree_sitter::Node;

use super::{Item, Role, Source, walk};

pub(super) fn items(source: &Source, parent: Node, _depth: usize) -> Vec<Item> {
    let mut items = Vec::new();
    for node in source.children(parent) {
        let name = source.field(node, "name");
        let is_test = name != "TestMain"
            && ["Test", "Benchmark", "Fuzz", "Example"].iter().any(|prefix| name.starts_with(prefix));
        if node.kind() == "import_declaration" {
            walk(node, |spec, _| {
                items.extend((spec.kind() == "import_spec").then(|| import(source, spec)));
                true
            });
        } else if is_test {
            let mut test = source.item(Role::Test, name, node);
            if name.starts_with("Example") {
                // An example's assertion is its closing comment.
                test.tokens.extend(source.text(node).split_whitespace());
            }
            items.push(test);
        } else {
            items.push(source.item(Role::Support, name, node));
        }
    }
    items
}

fn import(source: &Source, spec: Node) -> Item {
    let path = source.field(spec, "path").trim_matches(['"', '`']);
    match source.field(spec, "name") {
        "_" | "." => source.item(Role::Effect, "", spec),
        "" => source.import(path.rsplit('/').next().unwrap_or(path), path, spec),
        alias => source.import(alias, path, spec),
    }
}
