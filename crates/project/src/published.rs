//! The names under which a project's own packages are published and installed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::paths::{file_name, is_in_product, is_test_path, stem_and_extension};
use crate::{Tree, pattern, without_bom};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Registry {
    Cargo,
    Gems,
    Go,
    Maven,
    Npm,
    Python,
}

/// Each name is a path within its registry's folders, such as `@scope/name` or `org/example/name`. Python's include those
/// that are imported.
pub fn published_as(tree: &dyn Tree) -> BTreeSet<(Registry, String)> {
    let paths = tree.paths().iter().filter(|path| is_in_product(path) && !is_test_path(path));
    let imported = paths.clone().filter_map(|path| Some((Registry::Python, imported_as(path)?.to_owned())));
    let named = paths.filter_map(|path| named_in(path, &|| tree.read(path).unwrap_or_default()));
    named.chain(imported).filter(|(_, name)| !name.is_empty() && !name.contains("..")).collect()
}

/// The top-level module or package that this file makes.
fn imported_as(path: &str) -> Option<&str> {
    let path = ["src/", "lib/"].iter().find_map(|folder| path.strip_prefix(folder)).unwrap_or(path);
    path.strip_suffix("/__init__.py").or(path.strip_suffix(".py")).filter(|name| !name.contains('/'))
}

fn named_in(path: &str, read: &dyn Fn() -> String) -> Option<(Registry, String)> {
    static PYTHON: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)(?:^|[\s(])name\s*=\s*["']?([\w.-]+)"#));
    static GO: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^module\s+"?([^\s"]+)"#));
    static GROUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"<groupId>\s*([\w.-]+)"));
    static ARTIFACT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?s)^(?:.*</parent>)?.*?<artifactId>\s*([\w.-]+)"));
    let first = |pattern: &Regex| Some(pattern.captures(without_bom(&read()))?[1].to_owned());
    let in_toml = |pointers: &[&str]| {
        let document: Value = toml::from_str(without_bom(&read())).ok()?;
        pointers.iter().find_map(|pointer| Some(document.pointer(pointer)?.as_str()?.to_owned()))
    };
    Some(match file_name(path) {
        "Cargo.toml" => (Registry::Cargo, in_toml(&["/package/name"])?),
        "pyproject.toml" => (Registry::Python, in_toml(&["/project/name", "/tool/poetry/name"])?),
        "setup.py" | "setup.cfg" => (Registry::Python, first(&PYTHON)?),
        "package.json" => {
            let document: Value = serde_json::from_str(without_bom(&read())).ok()?;
            (Registry::Npm, document["name"].as_str()?.to_owned())
        }
        "go.mod" => {
            // Go's cache writes a capital as `!` and the small letter.
            let spelled = |c: char| c.is_uppercase().then_some('!').into_iter().chain(c.to_lowercase());
            (Registry::Go, first(&GO)?.chars().flat_map(spelled).collect())
        }
        "pom.xml" => (Registry::Maven, format!("{}/{}", first(&GROUP)?.replace('.', "/"), first(&ARTIFACT)?)),
        name if name.ends_with(".gemspec") => (Registry::Gems, stem_and_extension(path).0.to_owned()),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_name_in_each_kind_of_manifest() {
        let pom = "<parent><groupId>org.x</groupId><artifactId>all</artifactId></parent><artifactId>core</artifactId>\
                   <dependency><artifactId>junit</artifactId></dependency>";
        for (path, text, registry, name) in [
            ("a/Cargo.toml", "[package]\nname = 'a-b'", Registry::Cargo, "a-b"),
            ("pyproject.toml", "[tool.poetry]\nname = 'Calc'", Registry::Python, "Calc"),
            ("setup.py", "setup(\n  author_name='x',\n  name='calc')", Registry::Python, "calc"),
            ("package.json", r#"{"name": "@we/calc"}"#, Registry::Npm, "@we/calc"),
            ("go.mod", "module example.com/We/calc\n", Registry::Go, "example.com/!we/calc"),
            ("pom.xml", pom, Registry::Maven, "org/x/core"),
            ("calc.gemspec", "", Registry::Gems, "calc"),
        ] {
            assert_eq!(named_in(path, &|| text.to_owned()), Some((registry, name.to_owned())));
        }
        assert_eq!(named_in("Cargo.toml", &|| "[workspace]".to_owned()), None);
        let imported =
            ["calc.py", "src/calc/__init__.py", "calc/sub/__init__.py", "calc/x.py"].map(imported_as);
        assert_eq!(imported, [Some("calc"), Some("calc"), None, None]);
    }
}
