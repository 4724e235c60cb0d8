//! Fills the catalog: learns what each definition is called, and settles who has which name.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use gatecrew_report::is_control;
use include_dir::{Dir, include_dir};

use super::definition::{Definition, Depth, Form};
use super::keys::Key;
use super::values::{list, text};
use super::{Catalog, Entry, Origin, folders, meaning};
use crate::{Places, Problem};

/// It has a folder for each team.
static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/roles");

/// How many of the project's files a run reads whole for its warnings. Of the rest it sees the start.
const READ_FOR_WARNINGS: usize = 40;
const MAX_WARNINGS: usize = 5;

struct Loader {
    catalog: Catalog,
    /// For each name in lower case, the first entry that has it.
    taken: HashMap<String, usize>,
    /// The entries that state their aliases, even as an empty list.
    with_aliases: HashSet<usize>,
}

impl Catalog {
    /// The project's roles, then the user's, those of plugins and the built-ins. The first of a name wins.
    pub fn load(places: &Places) -> Self {
        let catalog = Self { places: places.clone(), ..Self::default() };
        let mut loader = Loader { catalog, taken: HashMap::new(), with_aliases: HashSet::new() };
        let (mut seen, mut warnings) = (HashSet::new(), Vec::new());
        for source in folders::sources(places, &mut loader.catalog.passed_over) {
            let mut problems = Vec::new();
            loader.add_all(source.definitions(places, &mut seen, &mut problems), &source.origin);
            if source.origin == Origin::Project {
                warnings.extend(problems.iter().cloned());
            }
            loader.catalog.passed_over.append(&mut problems);
        }
        let built_ins = BUILT_IN.dirs().flat_map(Dir::files);
        let built_ins = built_ins.filter(|file| file.path().extension().is_some_and(|end| end == "md"));
        let built_ins =
            built_ins.map(|file| Definition::new(file.path().into(), Form::BuiltIn(file.contents())));
        loader.add_all(built_ins.collect(), &Origin::BuiltIn);

        let catalog = loader.catalog;
        for (count, entry) in
            catalog.entries.iter().take_while(|entry| entry.origin == Origin::Project).enumerate()
        {
            if count < READ_FOR_WARNINGS || entry.role.get().is_some() {
                warnings.extend(catalog.whole(entry).as_ref().err().cloned());
            }
        }
        if warnings.len() > MAX_WARNINGS {
            let more = warnings.split_off(MAX_WARNINGS - 1).len();
            warnings.push(
                Problem::new(format!("{more} more agent files can't be read"))
                    .hint("`gatecrew lint` names them"),
            );
        }
        Self { warnings, ..catalog }
    }
}

impl Loader {
    fn add_all(&mut self, definitions: Vec<Definition>, origin: &Origin) {
        let first = self.catalog.entries.len();
        self.catalog.entries.reserve(definitions.len());
        let mut unreadable = Vec::new();
        for definition in definitions {
            let places = &self.catalog.places;
            match definition.fields(Depth::Name, places) {
                Ok(fields) if meaning::is_offered(&fields) => {
                    let name = fields
                        .get(&Key::Name)
                        .and_then(text)
                        .unwrap_or_else(|| definition.default_name.clone());
                    let mut entry = entry(name, definition, origin);
                    if let Some(aliases) = fields.get(&Key::Aliases) {
                        entry.aliases = list(aliases);
                        self.with_aliases.insert(self.catalog.entries.len());
                    }
                    self.add(entry, first);
                }
                Ok(_) => {}
                Err(problem) if definition.is_note(places) => self.catalog.passed_over.push(problem),
                Err(problem) => {
                    let name =
                        definition.stated_name(places).unwrap_or_else(|| definition.default_name.clone());
                    unreadable.push(Entry {
                        role: Box::new(Err(problem)).into(),
                        ..entry(name, definition, origin)
                    });
                }
            }
        }
        // These go last, so that a page about a role doesn't take the name from the role beside it.
        for entry in unreadable {
            self.add(entry, first);
        }
    }

    /// Names that differ only in case are one name, except in the same source, which starts at `first`.
    fn add(&mut self, mut entry: Entry, first: usize) {
        let Catalog { entries, winners, places, .. } = &mut self.catalog;
        if let Some(definition) = entry.definition.as_ref().filter(|_| entry.name.contains(is_control)) {
            let problem = definition.blame(Key::Name, Problem::new("a role needs a printable name"), places);
            entry.role = Box::new(Err(problem)).into();
            entry.name = entry.name.replace(is_control, "");
        }
        let index = entries.len();
        let earliest = *self.taken.entry(entry.name.to_lowercase()).or_insert(index);
        entry.lost_to = winners.get(&entry.name).copied().or((earliest < first).then_some(earliest));
        match entry.lost_to {
            None => drop(winners.insert(entry.name.clone(), index)),
            Some(winner) if entry.origin == Origin::BuiltIn => {
                entries[winner].replaces = Some(index);
                if !self.with_aliases.contains(&winner) {
                    entries[winner].aliases.clone_from(&entry.aliases);
                }
            }
            Some(_) => {}
        }
        entries.push(entry);
    }
}

fn entry(name: String, definition: Definition, origin: &Origin) -> Entry {
    Entry {
        name,
        aliases: Vec::new(),
        origin: origin.clone(),
        definition: Some(definition),
        lost_to: None,
        replaces: None,
        role: OnceLock::new(),
    }
}
