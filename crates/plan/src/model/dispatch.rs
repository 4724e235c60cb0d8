//! Which roles of a family fit a set of files, and whom a role's tasks may name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Family, Paths, Plan, Role, matches};

/// Files that say nothing about a project's language.
const NOT_CODE: &str = ". .md .mdx .rst .txt .json .toml .yaml .yml .lock .cfg .ini .xml .csv .tsv .snap .svg .png \
                        .jpg .jpeg .gif .ico .pdf .html .css .po .log .out .stderr .example";

/// The kinds of file in some code, and what it depends on. Roles' scopes are matched against it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeProfile {
    /// How many files have each extension. A file without one counts under `.`.
    pub extensions: BTreeMap<String, u32>,
    pub dependencies: BTreeSet<String>,
}

impl CodeProfile {
    pub fn add(&mut self, file: &str) {
        *self.extensions.entry(extension(file)).or_default() += 1;
    }
}

/// Whether the file's name says that it holds a program's source.
pub fn is_code(file: &str) -> bool {
    let extension = extension(file);
    !NOT_CODE.split(' ').any(|other| other == extension)
}

fn extension(file: &str) -> String {
    format!(".{}", Path::new(file).extension().unwrap_or_default().to_string_lossy().to_lowercase())
}

impl Role {
    /// How many of the files its scope takes.
    pub fn takes(&self, profile: &CodeProfile) -> u32 {
        let normal = |name: &String| name.to_lowercase().replace(['_', '.'], "-");
        let needs = &self.scope.require_dependencies;
        if !needs.is_empty()
            && !profile.dependencies.iter().any(|has| needs.iter().any(|need| normal(need) == normal(has)))
        {
            return 0;
        }
        profile
            .extensions
            .iter()
            .filter(|(extension, _)| self.covers(extension))
            .map(|(_, files)| files)
            .sum()
    }

    fn covers(&self, extension: &str) -> bool {
        self.scope.extensions.is_empty() || self.scope.extensions.iter().any(|own| own == extension)
    }

    /// A dependency is narrower than an extension, and any scope is narrower than none.
    pub fn specificity(&self) -> u8 {
        u8::from(!self.scope.extensions.is_empty())
            + 2 * u8::from(!self.scope.require_dependencies.is_empty())
    }

    /// Whether its `owns` or its extensions name this file.
    pub fn looks_after(&self, file: &str) -> bool {
        let owns =
            !self.owns.is_empty() && Paths::new(&self.owns).is_ok_and(|paths| paths.allows(file, false));
        owns || self.scope.extensions.contains(&extension(file))
    }

    /// Whether this role's tasks may name `other`.
    pub fn may_name(&self, other: &Role) -> bool {
        let listed = |name: &str| self.agents.iter().flatten().any(|listed| listed == name);
        listed(&other.name) || ((self.agents.is_none() || listed("*")) && !other.disable_model_invocation)
    }
}

impl Plan {
    /// The plan's roles that a pattern such as `*coder` names. `None` for a plain name.
    pub fn family(&self, pattern: &str) -> Option<Family> {
        let plain = pattern.contains('*').then(|| Family::plain_name(pattern))?;
        // A plugin's role that has lost its own name plays only where it is named in full.
        let has_lost = |role: &Role| {
            role.plugin.as_ref().is_some_and(|it| role.name.starts_with(&format!("{}:", it.name)))
        };
        let named = self
            .roles
            .iter()
            .filter(|(name, role)| matches(pattern, name) && !role.scope.is_empty() && !has_lost(role));
        Some(Family {
            pattern: pattern.to_owned(),
            scoped: named.map(|(name, _)| name.clone()).collect(),
            unscoped: self.roles.get(&plain).is_some_and(|role| role.scope.is_empty()).then_some(plain),
        })
    }

    /// The key of the role that an agent means by `name`.
    pub fn role_named(&self, name: &str) -> Option<&String> {
        let name = name.trim().trim_start_matches('@');
        let like = |(key, role): &(&String, &Role)| {
            let in_plugin = role.plugin.as_ref().map(|plugin| format!("{}:{key}", plugin.name));
            role.aliases.iter().chain([*key]).chain(&in_plugin).any(|own| own.eq_ignore_ascii_case(name))
        };
        let named = self.roles.get_key_value(name).or_else(|| self.roles.iter().find(like));
        named.map(|(key, _)| key).or_else(|| self.workflow.issue_use().and(self.role_for_tag(name)))
    }
}

impl Family {
    /// The name of a pattern's unscoped member.
    pub(crate) fn plain_name(pattern: &str) -> String {
        pattern.replace('*', "").trim_matches('-').to_owned()
    }

    /// The one role to do work on these files: the most specific for the language that most of them are in.
    pub fn best<'a>(&'a self, roles: &BTreeMap<String, Role>, profile: &CodeProfile) -> Option<&'a String> {
        let unscoped = self.unscoped.as_ref();
        // The user's own unscoped role is not pushed aside by a scoped one that they never chose.
        let own = |name: &String| roles[name].path.is_some();
        let fitting: Vec<&String> =
            self.fitting(roles, profile).filter(|name| own(name) || !unscoped.is_some_and(own)).collect();
        let files = |name: &String| roles[name].takes(profile);
        let main = fitting.iter().copied().max_by_key(|name| files(name));
        let Some(main) = main else { return unscoped };
        let is_other_code = |(extension, _): &(&String, &u32)| {
            !NOT_CODE.split(' ').any(|other| other == *extension)
                && !fitting.iter().any(|name| roles[*name].covers(extension))
        };
        if unscoped.is_some()
            && profile.extensions.iter().filter(is_other_code).any(|(_, count)| *count > files(main))
        {
            return unscoped;
        }
        let akin = |name: &&String| {
            profile.extensions.keys().any(|e| roles[*name].covers(e) && roles[main].covers(e))
        };
        fitting
            .into_iter()
            .filter(akin)
            .max_by_key(|name| (roles[*name].specificity(), own(name), files(name)))
    }

    /// The roles to review these files: all that fit, and the unscoped one for any file that none takes.
    pub fn all<'a>(&'a self, roles: &BTreeMap<String, Role>, profile: &CodeProfile) -> Vec<&'a String> {
        let mut all: Vec<&String> = self.fitting(roles, profile).collect();
        let left =
            profile.extensions.keys().any(|extension| !all.iter().any(|name| roles[*name].covers(extension)));
        all.extend(self.unscoped.as_ref().filter(|_| left || all.is_empty()));
        all
    }

    fn fitting<'a>(
        &'a self,
        roles: &BTreeMap<String, Role>,
        profile: &CodeProfile,
    ) -> impl Iterator<Item = &'a String> {
        self.scoped.iter().filter(|name| roles[*name].takes(profile) > 0)
    }

    pub fn members(&self) -> impl Iterator<Item = &String> {
        self.scoped.iter().chain(&self.unscoped)
    }
}
