//! A workspace's git config. The user's settings are taken by name, since any other may hold a password.

use std::path::Path;

use super::Model;
use super::filters::Filters;
use super::refs::Listing;
use crate::Repository;

/// The settings, and sections of them, that decide who commits, how files look and what git prints.
const INHERITED: &[&str] = &[
    "blame.",
    "core.abbrev",
    "core.attributesfile",
    "core.autocrlf",
    "core.eol",
    "core.excludesfile",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.symlinks",
    "core.whitespace",
    "diff.",
    "filter.",
    "init.defaultbranch",
    "log.",
    "mailmap.",
    "merge.",
    "submodule.active",
    "tag.sort",
    "user.email",
    "user.name",
    "versionsort.",
];

const FIXED: &[(&str, &str)] = &[
    ("core.hookspath", "/dev/null"),
    ("core.fsmonitor", "false"),
    ("commit.gpgsign", "false"),
    ("tag.gpgsign", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    // Every address starts with nothing, so each push gets a transport that git refuses by this name.
    ("url.push-from-a-gatecrew-workspace://.pushinsteadof", ""),
    ("protocol.push-from-a-gatecrew-workspace.allow", "never"),
];

const NO_PUSH: &str = "push-from-a-gatecrew-workspace://";

type Setting = (String, String);

/// `checkout` is the user's folder that the `model` stands for.
pub(super) fn file(
    repository: &Repository,
    model: &Model,
    checkout: &Path,
    filters: &Filters,
    ignores_case: bool,
) -> String {
    let (facts, owned) = (&repository.0, |(key, value): (&str, &str)| (key.to_owned(), value.to_owned()));
    let mut own = match facts.object_format.as_str() {
        "sha1" => vec![("core.repositoryformatversion", "0")],
        format => vec![("core.repositoryformatversion", "1"), ("extensions.objectformat", format)],
    };
    own.extend(facts.identity.iter().filter_map(|setting| setting.split_once('=')));
    own.extend(ignores_case.then_some(("core.ignorecase", "true")));
    own.extend(FIXED);
    let is_inherited = |key: &str| {
        INHERITED.iter().any(|&name| key == name || name.ends_with('.') && key.starts_with(name))
            || filters.need(key)
    };
    let inherited = model.config.0.iter().filter(|(key, _)| is_inherited(key)).cloned();
    let remotes = model.shown.into_iter().flat_map(|shown| {
        model.config.0.iter().flat_map(move |setting| about_remotes(setting, checkout, shown))
    });
    inherited.chain(remotes).chain(own.into_iter().map(owned)).filter_map(lines).collect()
}

/// What a workspace gets for one of the user's settings about remotes, upstreams and submodules.
fn about_remotes((key, value): &Setting, checkout: &Path, shown: &Listing) -> Vec<Setting> {
    let parts = key.split_once('.').and_then(|(section, rest)| Some((section, rest.rsplit_once('.')?)));
    let Some((section, (subject, name))) = parts else { return Vec::new() };
    match (section, name) {
        ("remote", "url") => {
            let is_relative = !value.contains(':') && !value.starts_with('~');
            let address = if is_relative {
                checkout.join(value).to_string_lossy().into()
            } else {
                without_credentials(value)
            };
            vec![(key.clone(), address), (format!("remote.{subject}.pushurl"), NO_PUSH.to_owned())]
        }
        ("remote", "fetch" | "promisor" | "partialclonefilter" | "tagopt") => {
            vec![(key.clone(), value.clone())]
        }
        ("submodule", "url" | "active" | "branch" | "ignore") => {
            vec![(key.clone(), without_credentials(value))]
        }
        ("url", "insteadof") => {
            vec![(format!("url.{}.insteadof", without_credentials(subject)), without_credentials(value))]
        }
        ("branch", "remote" | "merge") => {
            // So `@{upstream}` means what it does in the checkout.
            let work = (shown.checked_out.as_deref() == Some(subject)).then_some(shown.work.as_str());
            let branches = [subject].into_iter().chain(work);
            branches.map(|branch| (format!("branch.{branch}.{name}"), without_credentials(value))).collect()
        }
        _ => Vec::new(),
    }
}

/// A token may stand in the place of a name, so only SSH, which needs the name, keeps it.
fn without_credentials(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://").filter(|(scheme, _)| *scheme != "file") else {
        return address.to_owned();
    };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    match login.split(':').next().filter(|name| scheme.contains("ssh") && !name.is_empty()) {
        Some(name) => format!("{scheme}://{name}@{host}{path}"),
        None => format!("{scheme}://{host}{}", path.split('?').next().unwrap_or(path)),
    }
}

fn lines((key, value): Setting) -> Option<String> {
    let quoted =
        |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
    let (section, name) = key.rsplit_once('.')?;
    let header =
        section.split_once('.').map_or(section.into(), |(top, sub)| format!("{top} {}", quoted(sub)));
    Some(format!("[{header}]\n\t{name} = {}\n", quoted(&value)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_loses_its_credentials_and_nothing_else() {
        for (given, shown) in [
            ("https://me:p@ss@host.test:8443/a/b.git", "https://host.test:8443/a/b.git"),
            ("https://token@host.test", "https://host.test"),
            ("https://host.test/@scope/b?access_token=1", "https://host.test/@scope/b"),
            ("gcrypt::https://me:pass@host.test/b", "gcrypt::https://host.test/b"),
            ("ssh://git:pass@host.test/b", "ssh://git@host.test/b"),
            ("git@host.test:a/b.git", "git@host.test:a/b.git"),
            ("file:///a@b/c?", "file:///a@b/c?"),
        ] {
            assert_eq!(super::without_credentials(given), shown);
        }
    }
}
