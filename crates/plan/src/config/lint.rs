//! Finds every mistake in the config, by reading it again without each line that has one.

use super::{Config, Detected, Overrides};
use crate::source::Source;
use crate::{Places, Problem};

impl Config {
    /// What can be used of these files, and what is wrong with the rest.
    pub(crate) fn lint(
        mut files: [Option<Source>; 2],
        places: &Places,
        roles: &[&str],
        known_backends: &[&str],
    ) -> (Self, Vec<Problem>) {
        const MOST: usize = 50;
        let mut problems = Vec::new();
        loop {
            let (config, problem) = match Self::of(files.clone(), places) {
                Ok(config) => {
                    let detected = Detected {
                        backend: known_backends.first().map(|&name| name.into()),
                        ..Detected::default()
                    };
                    let settings = config.settings(detected, &Overrides::default(), known_backends);
                    let problem = settings.and_then(|_| config.check_role_names(roles)).err();
                    (config, problem)
                }
                Err(problem) => (Self::default(), Some(problem)),
            };
            let Some(problem) = problem else { return (config, problems) };
            let mended = files.iter_mut().flatten().any(|source| leave_out(source, &problem));
            problems.push(problem);
            if !mended || problems.len() == MOST {
                return (config, problems);
            }
        }
    }
}

/// Empties the problem's line, or the whole table that it opens. False unless that leaves other, valid TOML.
fn leave_out(source: &mut Source, problem: &Problem) -> bool {
    let Some(at) = problem.position.as_ref().filter(|_| problem.file.as_ref() == Some(&source.name)) else {
        return false;
    };
    let opens_table = |line: &str| line.trim_start().starts_with('[');
    let mut lines: Vec<&str> = source.text.split('\n').collect();
    let first = at.line as usize - 1;
    let keys =
        lines[first + 1..].iter().take_while(|line| opens_table(&at.text) && !opens_table(line)).count();
    lines[first..=first + keys].fill("");
    let text = lines.join("\n");
    let mended = text != source.text && text.parse::<toml::Table>().is_ok();
    if mended {
        source.text = text;
    }
    mended
}
