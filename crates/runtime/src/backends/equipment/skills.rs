//! Skills and slash commands, of the project, the user and plugins, as text that any program can be given.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gatecrew_agents::Loads;
use gatecrew_plan::{Document, Role, RolePlugin};
use gatecrew_views::words::one_line;
use regex::{Captures, Regex};

use super::files::{globs, read_file};
use super::instructions::Gathered;
use super::{Belongings, IsHidden};

const PROJECT_FOLDERS: [&str; 6] = [".claude", ".agents", ".codex", ".gemini", ".github", ".opencode"];

/// Where a program's folder keeps the skill or command `*`.
const PLACES: [&str; 7] = [
    "skills/*/SKILL.md",
    "skill/*/SKILL.md",
    "commands/*.md",
    "command/*.md",
    "commands/*.toml",
    "prompts/*.prompt.md",
    "prompts/*.md",
];

/// The most skills that a prompt lists.
const LISTED: usize = 100;

struct Skill {
    /// From the project's top if it is the project's, and otherwise absolute.
    path: PathBuf,
    plugin: Option<PathBuf>,
    document: Document,
}

impl Skill {
    fn text(&self) -> String {
        let text = self.document.values["prompt"].as_str().unwrap_or(&self.document.body);
        let text = text.replace("${CLAUDE_SKILL_DIR}", &self.folder()).replace("${CLAUDE_PROJECT_DIR}", ".");
        match &self.plugin {
            Some(root) => {
                RolePlugin { root: root.display().to_string(), ..RolePlugin::default() }.filled(&text)
            }
            None => text,
        }
    }

    fn folder(&self) -> String {
        self.path.parent().unwrap_or(&self.path).display().to_string()
    }

    /// Its text with the arguments in their places. They are put in once, and never read again.
    fn filled(&self, arguments: &str) -> String {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\$ARGUMENTS\[([0-9]+)\]|\$([0-9]+)|\$([A-Za-z_]+)|\{\{args\}\}")
                .expect("a valid pattern")
        });
        let words = shlex::split(&arguments.replace('#', "\\#"))
            .unwrap_or_else(|| arguments.split_whitespace().map(str::to_owned).collect());
        // Claude Code counts from 0, and the others from 1.
        let is_others =
            self.path.iter().any(|part| [".opencode", "opencode", "prompts"].iter().any(|it| part == *it));
        let names = self.document.list("arguments").join(" ");
        let fill = |found: &Captures| {
            let number = |group| found.get(group).and_then(|number| number.as_str().parse::<usize>().ok());
            let index = match found.get(3).map(|name| name.as_str()) {
                Some("ARGUMENTS") => return arguments.to_owned(),
                Some(name) => names.split(' ').position(|known| known == name),
                None if found[0].starts_with('{') => return arguments.to_owned(),
                None => number(1).or(number(2).and_then(|number| number.checked_sub(usize::from(is_others)))),
            };
            index.and_then(|index| words.get(index)).map_or(found[0].to_owned(), Clone::clone)
        };
        PLACE.replace_all(&self.text(), fill).into_owned()
    }
}

/// The name and the arguments of a task such as `/fixbug 12`.
pub(super) fn slash_command(task: &str) -> Option<(&str, &str)> {
    let line = task.trim().strip_prefix('/')?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    is_name(name).then_some((name, arguments.trim()))
}

fn is_name(name: &str) -> bool {
    name.split(':').all(|part| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
    })
}

impl Belongings {
    /// `near` is the plugin whose own come first.
    fn skill(&self, name: &str, near: Option<&str>, is_hidden: IsHidden) -> Option<Skill> {
        let name = Some(name).filter(|name| is_name(name))?;
        let places = |name: &str| PLACES.map(|place| place.replace('*', &name.replace(':', "/")));
        let on_disk = |folder: &Path, name: &str, plugin: Option<&Path>| {
            places(name).into_iter().map(|place| folder.join(place)).find_map(|path| {
                let document = Document::parse(&path.to_string_lossy(), &read_file(&path)?).ok()?;
                Some(Skill { path, plugin: plugin.map(Path::to_owned), document })
            })
        };
        let in_project = |path: PathBuf| {
            let is_shown =
                !is_hidden(&path) && self.files.resolve(&path).is_some_and(|real| !is_hidden(&real));
            Some(Skill { document: self.files.document(&path).filter(|_| is_shown)?, path, plugin: None })
        };
        let in_plugins = || {
            self.plugins.iter().find_map(|plugin| {
                let own = name.strip_prefix(&format!("{}:", plugin.name)).unwrap_or(name);
                on_disk(&plugin.root, own, Some(&plugin.root))
            })
        };
        let by_stated_name = || {
            let all = globs(["*/skills/*/SKILL.md"]);
            let projects = self.files.matching(&all).cloned().filter_map(in_project);
            let users = self.places.users_folders().into_iter().flat_map(|folder| {
                let entries = std::fs::read_dir(folder.join("skills")).into_iter().flatten().flatten();
                entries.filter_map(move |entry| on_disk(&folder, entry.file_name().to_str()?, None))
            });
            projects.chain(users).find(|skill| skill.document.values["name"] == name)
        };
        let in_folder = |folder: &&str| {
            let projects = places(name).into_iter().find_map(|it| in_project(Path::new(folder).join(it)))?;
            // Claude Code puts the user's before the project's, and the others do the reverse.
            let home = self.places.home.as_ref().filter(|_| *folder == ".claude");
            home.and_then(|home| on_disk(&home.claude, name, None)).or(Some(projects))
        };
        near.map(Path::new)
            .and_then(|root| on_disk(root, name, Some(root)))
            .or_else(|| PROJECT_FOLDERS.iter().find_map(in_folder))
            .or_else(|| self.places.users_folders().iter().find_map(|folder| on_disk(folder, name, None)))
            .or_else(in_plugins)
            .or_else(by_stated_name)
    }

    /// The text of the skills that a role's file lists, and the names of those that were not found.
    pub(super) fn role_skills(&self, role: &Role, is_hidden: IsHidden) -> (Vec<String>, Vec<String>) {
        let (mut sections, mut missing) = (Vec::new(), Vec::new());
        for name in &role.skills {
            match self.skill(name, role.plugin.as_ref().map(|plugin| plugin.root.as_str()), is_hidden) {
                Some(skill) => sections.push(format!(
                    "# Your skill {name}\n\nIts files are in {}.\n\n{}",
                    skill.folder(),
                    skill.text()
                )),
                None => missing.push(name.clone()),
            }
        }
        (sections, missing)
    }

    /// A list of the project's skills that the program won't find by itself.
    pub fn other_skills(&self, loads: &Loads, is_hidden: IsHidden) -> Option<String> {
        let (all, own) = (globs(["**/{skills,skill}/*/SKILL.md"]), globs(loads.skills));
        let name = |path: &Path| path.parent().and_then(Path::file_name).map(ToOwned::to_owned);
        let mut seen: Vec<_> = self.files.matching(&own).map(|path| name(path)).collect();
        let mut lines = Vec::new();
        for path in self.files.matching(&all) {
            let is_shown = !is_hidden(path) && self.files.resolve(path).is_some_and(|real| !is_hidden(&real));
            if !is_shown || seen.contains(&name(path)) || lines.len() == LISTED {
                continue;
            }
            seen.push(name(path));
            let values = self.files.document(path).unwrap_or_default().values;
            if values["disable-model-invocation"] != true {
                let description = one_line(values["description"].as_str().unwrap_or_default(), 400);
                lines.push(format!("- {}: {description}", path.display()));
            }
        }
        let intro =
            "# The project's skills\n\nWhere one of these fits your work, read its file and follow it.";
        (!lines.is_empty()).then(|| format!("{intro}\n\n{}", lines.join("\n")))
    }

    /// The model that such a task's command asks for.
    pub fn model_of_command(&self, task: &str) -> Option<String> {
        let command = self.skill(slash_command(task)?.0, None, &|_| false)?;
        command.document.values["model"].as_str().map(str::to_owned)
    }

    /// What a task such as `/fixbug 12` stands for. Nothing in it is run.
    pub fn command(&self, task: &str, is_hidden: IsHidden) -> Option<String> {
        let (name, arguments) = slash_command(task)?;
        let command = self.skill(name, None, is_hidden)?;
        let (path, own) = (command.path.display(), command.text());
        let (filled, folder) = (command.filled(arguments), command.folder());
        let mut parts =
            vec![format!("`/{name}` is the user's command in {path}, with its files in {folder}. It says:")];
        let rest = (filled == own && !arguments.is_empty()).then(|| format!("Its arguments: {arguments}"));
        parts.extend([filled].into_iter().chain(rest));
        if own.contains("!`") || own.contains("!{") {
            parts.push("A shell command after `!` stands for its output, so run it yourself.".to_owned());
        }
        let mut gathered = Gathered::new(self, is_hidden);
        gathered.add_imports(&command.path, &own);
        Some([parts, gathered.sections].concat().join("\n\n"))
    }
}
