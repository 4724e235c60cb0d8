//! The catalog: every role that a workflow may name, from wherever it is defined.
//!
//! People have thousands of agent files and a run needs a few, so loading learns only their names.

mod definition;
mod document;
mod folders;
mod header;
mod keys;
mod lint;
mod load;
mod markdown;
mod meaning;
mod plugins;
mod settings;
mod tools;
mod values;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use self::definition::{Definition, Depth};
pub use self::document::Document;
pub use self::plugins::Plugin;
use crate::{Places, Problem, Role, RolePlugin, RoleScope};

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    places: Places,
    /// In the order in which they win, with those that lost.
    entries: Vec<Entry>,
    /// A file that can't be read keeps its name taken, so that no other role silently plays its part.
    winners: BTreeMap<String, usize>,
    warnings: Vec<Problem>,
    /// Folders, configs and notes that gave no role.
    passed_over: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Project,
    User,
    /// With the plugin's name.
    Plugin(String),
    BuiltIn,
}

/// What it takes to choose a role, without its instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub name: String,
    pub description: String,
    pub scope: RoleScope,
    pub user_invocable: bool,
    pub disable_model_invocation: bool,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
struct Entry {
    name: String,
    aliases: Vec<String>,
    origin: Origin,
    /// `None` for a role that was given whole.
    definition: Option<Definition>,
    /// The entry that has its name instead.
    lost_to: Option<usize>,
    /// The built-in whose name it has.
    replaces: Option<usize>,
    role: OnceLock<Box<Result<Role, Problem>>>,
}

impl Entry {
    /// `plugin:name`, if it is a plugin's.
    fn full_name(&self) -> Option<String> {
        match &self.origin {
            Origin::Plugin(plugin) => Some(format!("{plugin}:{}", self.name)),
            _ => None,
        }
    }
}

impl Catalog {
    /// These roles and no others.
    pub fn of(roles: impl IntoIterator<Item = Role>) -> Self {
        let mut catalog = Self::default();
        for role in roles {
            catalog.winners.insert(role.name.clone(), catalog.entries.len());
            catalog.entries.push(Entry {
                name: role.name.clone(),
                aliases: role.aliases.clone(),
                origin: if role.path.is_some() { Origin::Project } else { Origin::BuiltIn },
                definition: None,
                lost_to: None,
                replaces: None,
                role: Box::new(Ok(role)).into(),
            });
        }
        catalog
    }

    /// The roles that could be read, by name. This reads every file whole.
    pub fn roles(&self) -> impl Iterator<Item = &Role> {
        self.offered().filter_map(|entry| self.whole(entry).as_ref().ok())
    }

    /// The roles whose names are `wanted`, by name. This reads the start of their files and keeps nothing.
    /// A role that can't be read is listed with its name alone, so that it is never passed over unnoticed.
    pub fn listings(&self, wanted: impl Fn(&str) -> bool) -> Vec<Listing> {
        let listing = |entry: &Entry| {
            let role = self.read(entry, Depth::Listing).unwrap_or_else(|_| self.base(entry));
            Listing {
                name: role.name,
                description: role.description,
                scope: role.scope,
                user_invocable: role.user_invocable,
                disable_model_invocation: role.disable_model_invocation,
                origin: entry.origin.clone(),
            }
        };
        self.offered().filter(|entry| wanted(&entry.name)).map(listing).collect()
    }

    /// What a run says: the project's files that can't be read, in brief.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// Everything amiss, wherever it is: files that can't be read, names defined twice, and keys that look like
    /// slips. This reads every file whole.
    pub fn lint(&self) -> Vec<Problem> {
        let mut problems = self.passed_over.clone();
        for entry in &self.entries {
            let Some(definition) = &entry.definition else { continue };
            match self.whole(entry) {
                Ok(_) => problems.extend(definition.slips(&self.places)),
                Err(problem) => problems.push(problem.clone()),
            }
            // To override a role from further away is no mistake.
            let winner = entry.lost_to.map(|winner| &self.entries[winner]);
            if let Some(Entry { definition: Some(first), name, .. }) =
                winner.filter(|first| first.origin == entry.origin)
            {
                let message =
                    format!("not used, since {} also defines the role {name:?}", first.file(&self.places));
                problems.push(Problem { file: Some(definition.file(&self.places)), ..Problem::new(message) });
            }
        }
        problems
    }

    /// Finds a role by its name, its name in other case, `plugin:name`, an alias or its file's name.
    /// The problem has a file only if the role exists and can't be read.
    pub fn role(&self, name: &str) -> Result<&Role, Problem> {
        self.whole(self.find(name)?).as_ref().map_err(Clone::clone)
    }

    /// The roles of the user and of plugins that replace a built-in. Nobody chose them for this project.
    pub fn replacing_from_afar(&self) -> Vec<&Role> {
        let replacing =
            self.offered().filter(|entry| entry.replaces.is_some() && entry.origin != Origin::Project);
        replacing.filter_map(|entry| self.whole(entry).as_ref().ok()).collect()
    }

    /// Gives a name back to the built-in that it was taken from.
    pub fn restore_built_in(&mut self, name: &str) {
        let Some(&index) = self.winners.get(name) else { return };
        let Some(built_in) = self.entries[index].replaces else { return };
        self.winners.remove(name);
        self.winners.insert(self.entries[built_in].name.clone(), built_in);
        self.entries[built_in].lost_to = None;
        self.entries[index].lost_to = Some(built_in);
        // It may go by another name now.
        self.entries[index].role = OnceLock::new();
    }

    /// The full names of the plugins' roles whose own name another role has.
    pub(crate) fn full_names(&self) -> impl Iterator<Item = String> {
        self.entries.iter().filter(|entry| entry.lost_to.is_some()).filter_map(Entry::full_name)
    }

    pub fn origin(&self, name: &str) -> Option<&Origin> {
        self.find(name).ok().map(|entry| &entry.origin)
    }

    /// The team that a built-in belongs to, which is named after the workflow that it was made for.
    pub fn team(&self, name: &str) -> Option<&str> {
        let entry = self.find(name).ok().filter(|entry| entry.origin == Origin::BuiltIn)?;
        entry.definition.as_ref()?.path.parent()?.to_str()
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.winners.keys().map(String::as_str).collect()
    }

    /// Places the problem at a key of the role's file.
    pub(crate) fn blame(&self, name: &str, key: &str, problem: Problem) -> Problem {
        match self.find(name).ok().and_then(|entry| entry.definition.as_ref()).zip(keys::named(key)) {
            Some((definition, key)) => definition.blame(key, problem, &self.places),
            None => problem,
        }
    }

    fn offered(&self) -> impl Iterator<Item = &Entry> {
        self.winners.values().map(|index| &self.entries[*index])
    }

    fn find(&self, name: &str) -> Result<&Entry, Problem> {
        if let Some(index) = self.winners.get(name) {
            return Ok(&self.entries[*index]);
        }
        let wanted = name.to_lowercase();
        let is_wanted = |name: &str| name.to_lowercase() == wanted;
        let in_plugin = |entry: &&Entry| entry.full_name().is_some_and(|name| is_wanted(&name));
        if let Some(entry) = self.entries.iter().find(in_plugin) {
            return Ok(entry);
        }
        let ways: [&dyn Fn(&Entry) -> bool; 3] = [
            &|entry| is_wanted(&entry.name),
            &|entry| entry.aliases.iter().any(|alias| is_wanted(alias)),
            &|entry| entry.definition.iter().flat_map(Definition::file_names).any(is_wanted),
        ];
        for way in ways {
            let found: Vec<_> = self.offered().filter(|entry| way(entry)).collect();
            match found[..] {
                [] => {}
                [entry] => return Ok(entry),
                _ => {
                    let names: Vec<_> = found.iter().map(|entry| entry.name.as_str()).collect();
                    let problem = Problem::new(format!("{name:?} could be more than one role"));
                    return Err(problem.hint(format!("write one of: {}", names.join(", "))));
                }
            }
        }
        Err(Problem::unknown("role", name, self.names()))
    }

    fn whole<'a>(&self, entry: &'a Entry) -> &'a Result<Role, Problem> {
        entry.role.get_or_init(|| Box::new(self.read(entry, Depth::Whole)))
    }

    fn read(&self, entry: &Entry, depth: Depth) -> Result<Role, Problem> {
        match (entry.role.get(), &entry.definition) {
            (Some(known), _) => Result::clone(known),
            (None, Some(definition)) => definition.role(depth, self.base(entry), &self.places),
            (None, None) => Ok(self.base(entry)),
        }
    }

    /// The role before its file has its say.
    fn base(&self, entry: &Entry) -> Role {
        let built_in = entry.replaces.and_then(|index| self.whole(&self.entries[index]).as_ref().ok());
        let definition = entry.definition.as_ref().filter(|_| entry.origin != Origin::BuiltIn);
        let plugin = match (&entry.origin, definition.and_then(|definition| definition.plugin.as_ref())) {
            (Origin::Plugin(name), Some(root)) => {
                Some(RolePlugin { name: name.clone(), root: root.display().to_string() })
            }
            _ => None,
        };
        Role {
            // Under the short name it would be taken for the role that has it.
            name: entry.lost_to.and(entry.full_name()).unwrap_or_else(|| entry.name.clone()),
            plugin,
            path: definition.map(|definition| definition.file(&self.places)),
            scope: built_in.map(|role| role.scope.clone()).unwrap_or_default(),
            aliases: entry.aliases.clone(),
            ..Role::default()
        }
    }
}
