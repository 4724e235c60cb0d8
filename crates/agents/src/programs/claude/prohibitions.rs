//! Has the rules that keep Claude Code from files of the checkout hold for the same files in the workspace.

use std::path::Path;

use globset::Glob;
use serde_json::{Value, json};

use crate::Request;
use crate::programs::{items, text};
use crate::request::variable;

const FOR_FILES: [&str; 6] = ["Read", "Edit", "Write", "NotebookEdit", "Glob", "Grep"];

/// Settings with a twin for each rule that denies or asks, and that names the checkout.
pub(super) fn twins(request: &Request) -> Value {
    let equipment = &request.equipment;
    let users = equipment.users.iter().map(|file| (file, false));
    let files: Vec<_> = users.chain(equipment.settings.values().map(|file| (file, true))).collect();
    let of = |kind: &str| -> Vec<String> {
        let rules = files.iter().flat_map(|(file, is_projects)| {
            items(&file["permissions"][kind]).iter().map(|rule| (text(rule), *is_projects))
        });
        rules.flat_map(|(rule, is_projects)| twins_of(request, rule, is_projects)).collect()
    };
    json!({"permissions": {"deny": of("deny"), "ask": of("ask")}})
}

fn twins_of(request: &Request, rule: &str, is_projects: bool) -> Vec<String> {
    let Some((tool, pattern)) = rule.strip_suffix(')').and_then(|rule| rule.split_once('(')) else {
        return Vec::new();
    };
    if !FOR_FILES.contains(&tool) {
        return Vec::from_iter(Some(request.moved(rule, None)).filter(|moved| moved != rule));
    }
    let (checkout, home) = (&request.equipment.checkout, variable(&request.env, "HOME").unwrap_or_default());
    let whole = match (pattern.strip_prefix("//"), pattern.strip_prefix("~/"), pattern.strip_prefix('/')) {
        (Some(rest), ..) => Path::new("/").join(rest),
        (_, Some(rest), _) => Path::new(home).join(rest),
        // That counts from the folder of its settings, which may be handed over from elsewhere.
        (.., Some(rest)) if is_projects => checkout.join(rest),
        _ => return Vec::new(),
    };
    // The checkout is known by its real path, and a rule may go through a link.
    let linked = whole
        .ancestors()
        .find_map(|start| Some(start.canonicalize().ok()?.join(whole.strip_prefix(start).ok()?)));
    let mut rests: Vec<_> = [&whole]
        .into_iter()
        .chain(&linked)
        .flat_map(|whole| below(&parts(whole), &parts(checkout)))
        .collect();
    rests.sort();
    rests.dedup();
    rests.iter().map(|rest| format!("{tool}(/{}/{rest})", request.cwd.display())).collect()
}

fn parts(path: &Path) -> Vec<&str> {
    path.iter().filter_map(|part| part.to_str()).collect()
}

/// What `pattern` covers inside `folder`, as patterns from there.
fn below(pattern: &[&str], folder: &[&str]) -> Vec<String> {
    let matches = |glob: &str, name| {
        glob == name || Glob::new(glob).is_ok_and(|it| it.compile_matcher().is_match(name))
    };
    match (pattern, folder) {
        ([], _) => vec!["**".to_owned()],
        (_, []) => vec![pattern.join("/")],
        (["**", rest @ ..], [_, inner @ ..]) => [below(rest, folder), below(pattern, inner)].concat(),
        ([glob, rest @ ..], [name, inner @ ..]) if matches(glob, *name) => below(rest, inner),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_covers_in_the_workspace_what_it_does_in_the_checkout() {
        let mut request = Request::new("", "/w".into(), "/t".into(), "/s".into());
        (request.equipment.checkout, request.env) =
            ("/me/code/app".into(), vec![("HOME".into(), "/me".into())]);
        for (rule, twins) in [
            ("Edit(//me/code/app/a.txt)", &["Edit(//w/a.txt)"][..]),
            ("Read(~/code/*/keys/**)", &["Read(//w/keys/**)"]),
            ("Edit(~/**/*.lock)", &["Edit(//w/**/*.lock)"]),
            ("Edit(~/code)", &["Edit(//w/**)"]),
            ("Edit(/docs/**)", &["Edit(//w/docs/**)"]),
            ("Bash(/me/code/app/deploy *)", &["Bash(/w/deploy *)"]),
            ("Edit(//me/code/app2/a.txt)", &[]),
            ("Edit(a.txt)", &[]),
        ] {
            assert_eq!(twins_of(&request, rule, true), twins, "{rule}");
        }
    }
}
