//! `init`: writes a project's config from what is detected.

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;

use gatecrew_error::{At, Result};
use gatecrew_journal::Home;
use gatecrew_plan::{Config, Detected, config_schema};
use gatecrew_runtime::backends::installed_programs;
use gatecrew_runtime::{Project, trust};
use gatecrew_views::words::printable;
use gatecrew_workspace::Repository;

use super::repository;
use crate::exit::Exit;
use crate::terminal::{aside, columns, say};

const CONFIG: &str = ".gatecrew/config.toml";
const SCHEMA: &str = "config.schema.json";

#[derive(clap::Args)]
pub struct Args {
    /// Instead, install /agent, /heal, /sprint, /feature and /dev for the agent programs found. Overwrites nothing
    #[arg(long)]
    pub commands: bool,
}

pub fn init() -> Result<Exit> {
    let (repository, project, home) = (repository()?, Project::here()?, Home::from_env()?);
    let path = repository.root().join(CONFIG);
    let config = Config::load(&project.places)?;
    if path.exists() {
        return keep(&home, &repository, &config);
    }
    let mut detected = project.detect()?;
    let backend = config.backend().map(str::to_owned).or(detected.backend.clone());
    // The user's own choice holds for them alone, and may name a backend that only their file defines.
    detected.backend.take_if(|_| config.backend().is_some());
    let second = installed_programs().into_iter().find(|name| Some(name) != backend.as_ref());
    let second = second.map(|name| {
        let agreed =
            agrees(&format!("{name} is installed too. Have it review the work? It would get your code."));
        (name, agreed)
    });
    if !create(&path, &text(&detected, second.as_ref()))? {
        return keep(&home, &repository, &config);
    }
    create(&path.with_file_name(SCHEMA), &format!("{}\n", config_schema()))?;
    let reviews = second.filter(|(_, agreed)| *agreed).map(|(name, _)| name);
    let chosen = detected.backend.iter().chain(&reviews).cloned();
    trust::accept_own(&home, &repository, &Config::load(&project.places)?, chosen)?;

    say(format!("Wrote {CONFIG}, and {SCHEMA} beside it for your editor.\n"));
    let mut rows =
        vec![("backend".to_owned(), backend.unwrap_or("none found: install an agent program".into()))];
    rows.extend(reviews.map(|name| ("reviews".into(), name)));
    rows.extend(detected.setup.map(|setup| ("setup".into(), setup)));
    rows.extend(
        detected.checks.is_empty().then(|| ("checks".into(), "none found: add yours to the file".into())),
    );
    rows.extend(detected.checks.into_iter().map(|check| (format!("check {}", check.name), check.run)));
    columns(rows.into_iter().map(|(what, value)| [what, value]));
    say("\nNext: `gatecrew doctor` tries all of it, and `gatecrew run \"TASK\"` starts a run.");
    Ok(Exit::Done)
}

/// A config that is there may have come with a clone, so it is accepted only by someone who has seen it.
fn keep(home: &Home, repository: &Repository, config: &Config) -> Result<Exit> {
    say(format!("{CONFIG} exists already, and is left as it is."));
    if !trust::is_trusted(home, repository, config) {
        aside("\nThese settings can run programs, open the sandbox or redirect a token:\n");
        aside(config.guarded());
        if agrees("Accept them?") {
            trust::accept_own(home, repository, config, [])?;
            say("Accepted for this repository, until they change.");
        } else {
            say("Runs won't start until you accept its settings with `gatecrew trust`.");
        }
    }
    Ok(Exit::Done)
}

/// Without a terminal the answer is no.
pub(super) fn agrees(question: &str) -> bool {
    let mut answer = String::new();
    io::stdin().is_terminal()
        && io::stderr().is_terminal()
        && write!(io::stderr(), "{} [y/N] ", printable(question)).is_ok()
        && io::stdin().read_line(&mut answer).is_ok()
        && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}

fn text(detected: &Detected, second: Option<&(String, bool)>) -> String {
    let line = |key: &str, value: &str| toml::Table::from_iter([(key.to_owned(), value.into())]).to_string();
    let mut parts =
        vec![format!("#:schema ./{SCHEMA}\n# Every key is optional. `gatecrew doctor` tries them out.\n")];
    if let Some(backend) = &detected.backend {
        parts.push(format!("# The agent program that plays the roles.\n{}", line("backend", backend)));
    }
    let about = "# Shell commands that gatecrew runs on the work, in this order.";
    let checks: String = detected.checks.iter().map(|check| line(&check.name, &check.run)).collect();
    parts.push(match checks.as_str() {
        "" => {
            format!("{about} Without the table, each run detects them.\n# [checks]\n# test = \"make test\"\n")
        }
        checks => format!("{about}\n[checks]\n{checks}"),
    });
    if let Some(setup) = &detected.setup {
        parts.push(format!(
            "[workspace]\n# Installs dependencies. It runs again when they change.\n{}",
            line("setup", setup)
        ));
    }
    if let Some((name, agreed)) = second {
        let off = if *agreed { "" } else { "# " };
        let about = "# A second vendor for reviews. It gets your code too.";
        parts.push(format!("{about}\n{off}[roles.reviewer]\n{off}{}", line("backend", name)));
    }
    parts.push(
        "# Start cheap, and think harder only when a gate rejects the work. A rung can name a model or backend too.\n\
         # `gatecrew eval` shows whether that pays here.\n\
         # [roles.coder]\n# ladder = [{ effort = \"low\" }, { effort = \"high\" }]\n"
            .into(),
    );
    parts.push("# A run pauses when it has spent this much.\n# [limits]\n# usd = 25\n".into());
    parts.join("\n")
}

/// Writes a new file. False, with nothing changed, if something is there already.
pub(super) fn create(path: &Path, text: &str) -> Result<bool> {
    fs::create_dir_all(path.parent().unwrap_or(path)).at(path)?;
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        file => file.and_then(|mut file| file.write_all(text.as_bytes())).map(|()| true).at(path),
    }
}
