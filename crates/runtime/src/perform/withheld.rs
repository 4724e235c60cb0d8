//! Tells which withheld variables the project may have wanted, since few programs say what they lack.

use std::collections::BTreeMap;
use std::path::Path;

use gatecrew_error::Result;
use gatecrew_process::{Job, Obstacle};
use gatecrew_workspace::removed_secrets;

use super::{Performer, with_tree};

/// Withheld variables, each with the first place that names it.
pub(super) type Wanted = BTreeMap<String, String>;

impl Performer {
    /// The variables that a `job` on `commit` went without, and that its command, its output or the project's
    /// code names.
    pub(super) fn wanted_by(
        &self,
        job: &Job,
        commit: &str,
        (command, output): (&str, &str),
    ) -> Result<Wanted> {
        let variables = self.sandbox.variables();
        let lacking = variables.lacking(&job.env);
        if lacking.is_empty() {
            return Ok(Wanted::new());
        }
        let mut wanted = self.named_on_base()?.clone();
        wanted.retain(|variable, _| lacking.contains(variable));
        let mut add = |text: &str, place: &str| {
            for variable in variables.missed(text, &job.env) {
                wanted.entry(variable).or_insert_with(|| place.to_owned());
            }
        };
        add(command, "a check's command");
        let mut changes = self.repository.changes(&self.base, commit)?;
        changes.retain(|change| is_the_projects_code(&change.path));
        self.read_changes(&changes, |edit| {
            // The mark of a removed secret names its variable, and the file goes back to its author anyway.
            edit.new
                .iter()
                .filter(|text| removed_secrets(text).is_empty())
                .for_each(|text| add(text, &edit.path));
        })?;
        add(output, "a check's output");
        Ok(wanted)
    }

    fn named_on_base(&self) -> Result<&Wanted> {
        if let Some(known) = self.named_on_base.get() {
            return Ok(known);
        }
        let names = self.sandbox.variables().lacking(&[]);
        let mut named = self.repository.files_naming(&self.base, &names)?;
        named.retain(|(_, path)| is_the_projects_code(path));
        // The last one stays, and a test says the most.
        named.sort_by_key(|(_, path)| gatecrew_project::is_test_path(&path.to_string_lossy()));
        let named = named.into_iter().map(|(name, path)| (name, path.to_string_lossy().into_owned()));
        Ok(self.named_on_base.get_or_init(|| named.collect()))
    }

    /// What a setup `job` lacked of the variables that the project's settings for installs expand. It isn't given
    /// them on the project's word, or any repository could have any secret sent to a host of its own.
    pub(super) fn wanted_by_setup(&self, job: &Job, commit: &str) -> Result<Vec<Obstacle>> {
        let mut lacking = self.sandbox.variables().lacking(&job.env);
        if !lacking.is_empty() {
            let texts: Vec<String> = with_tree(&self.repository, commit, |tree| {
                let settings = tree.paths().iter().filter(|path| gatecrew_project::is_manifest(path));
                settings.filter(|path| !path.ends_with(".json")).filter_map(|path| tree.read(path)).collect()
            })?;
            let expansions = |name: &str| ['}', ':', '-', '?'].map(|end| format!("${{{name}{end}"));
            lacking
                .retain(|name| expansions(name).iter().any(|it| texts.iter().any(|text| text.contains(it))));
        }
        Ok(lacking.into_iter().map(|variable| Obstacle::Withheld { variable }).collect())
    }
}

/// What lies in a hidden folder at the top is for CI, editors and agent programs, and no check runs it.
fn is_the_projects_code(path: &Path) -> bool {
    let path = path.to_string_lossy();
    gatecrew_plan::is_code(&path) && !(path.starts_with('.') && path.contains('/'))
}

/// What to tell the person of each variable.
pub(super) fn described(wanted: Wanted) -> impl Iterator<Item = gatecrew_protocol::Obstacle> {
    wanted.into_iter().map(|(variable, place)| {
        let obstacle = Obstacle::Withheld { variable };
        gatecrew_protocol::Obstacle {
            cause: format!("{}, although {place} names it", obstacle.cause()),
            cure: obstacle.cure(),
        }
    })
}
