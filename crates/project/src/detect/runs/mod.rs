//! How a project's automation runs one ecosystem's tools in one folder, and which of those runs can be checks.

mod preparation;
mod tool;

use std::collections::BTreeSet;

use globset::Glob;

pub(super) use self::preparation::preparation;
pub(super) use self::tool::{Kind, Tool};
use super::automation::{Command, Job, Source};
use super::project::joined;
use super::{Project, chain};

/// A command, and where it stands in its job.
#[derive(Clone)]
pub(super) struct Run<'j> {
    pub job: &'j Job,
    /// Its position among the job's commands, then among those that that one runs, and so on.
    place: Vec<usize>,
}

impl<'j> Run<'j> {
    /// Every command of the jobs, in their order.
    pub fn all(jobs: &'j [Job]) -> Vec<Self> {
        fn add<'j>(outer: &Run<'j>, commands: &[Command], all: &mut Vec<Run<'j>>) {
            for (at, command) in commands.iter().enumerate() {
                let run = Run { job: outer.job, place: [&outer.place[..], &[at]].concat() };
                all.push(run.clone());
                add(&run, &command.inner, all);
            }
        }
        let mut all = Vec::new();
        jobs.iter().for_each(|job| add(&Run { job, place: Vec::new() }, &job.commands, &mut all));
        all
    }

    /// For each level from the job's down, the commands that came before and the one that leads here.
    fn levels(&self) -> impl Iterator<Item = (&'j [Command], &'j Command)> {
        self.place.iter().scan(&self.job.commands, |commands, &at| {
            let level = (&commands[..at], &commands[at]);
            *commands = &level.1.inner;
            Some(level)
        })
    }

    pub fn command(&self) -> &'j Command {
        self.levels().last().expect("a run has a place").1
    }

    /// The commands that have ended when it starts. Where it has an environment of its own, as under tox, they
    /// include no other environment's.
    pub fn before(&self) -> Vec<&'j Command> {
        self.levels()
            .enumerate()
            .flat_map(|(depth, (before, _))| if depth == 0 { before } else { since_environment(before) })
            .collect()
    }

    /// The same, from where its innermost environment was made.
    pub fn beside(&self) -> Vec<&'j Command> {
        let levels: Vec<_> = self.levels().map(|(before, _)| before).collect();
        let innermost = levels.iter().rposition(|before| before.iter().any(|command| command.is("venv")));
        levels[innermost.unwrap_or_default()..].iter().flat_map(|before| since_environment(before)).collect()
    }

    /// The commands of its job that start when it has ended.
    pub fn after(&self) -> &'j [Command] {
        &self.job.commands[self.place[0] + 1..]
    }

    /// The commands that lead to it, and itself.
    pub fn lineage(&self) -> impl Iterator<Item = &'j Command> {
        self.levels().map(|(_, command)| command)
    }

    /// The first script of a package on the way here.
    pub fn outermost_script(&self) -> Option<Self> {
        let depth = self.lineage().position(|command| command.script.is_some())?;
        Some(Self { job: self.job, place: self.place[..=depth].to_vec() })
    }
}

fn since_environment(commands: &[Command]) -> &[Command] {
    commands.rsplit(|command| command.is("venv")).next().unwrap_or_default()
}

/// A run of a known tool, as it would be made here.
#[derive(Clone)]
pub(super) struct Use<'j> {
    pub run: Run<'j>,
    pub tool: &'static Tool,
    pub arguments: Vec<String>,
    /// Whether no argument was lost that only CI knows.
    is_whole: bool,
}

impl Use<'_> {
    /// Its arguments for a shell, each after a space.
    pub fn written_arguments(&self) -> String {
        self.arguments.iter().map(|word| format!(" {}", self.run.command().written([word]))).collect()
    }

    /// The tool's own name and the arguments, without any launcher.
    pub fn line(&self) -> String {
        format!("{}{}", self.tool.start, self.written_arguments())
    }

    /// The command as CI starts it.
    pub fn launched(&self) -> String {
        let command = self.run.command();
        let start = command.words.iter().take(self.tool.start.split(' ').count());
        // After `exec`, nothing else of the check would run.
        let launcher = command.launcher.iter().skip_while(|word| *word == "exec");
        command.written(launcher.chain(start)) + &self.written_arguments()
    }

    /// The files and folders that it is pointed at.
    fn targets(&self, project: &Project) -> Vec<String> {
        Self::targets_of(project, self.run.command(), &self.arguments)
    }

    pub fn targets_of(project: &Project, command: &Command, arguments: &[String]) -> Vec<String> {
        let takes_other = |option: &str| {
            ["ignore", "exclude", "deselect", "config", "dir", "bootstrap", "require", "settings", "runner"]
                .iter()
                .any(|word| option.contains(word))
                || ["-c", "-p", "-t", "-I", "-r"].contains(&option)
        };
        let earlier = [""].into_iter().chain(arguments.iter().map(String::as_str));
        let operands = earlier
            .zip(arguments)
            .filter(|(before, _)| !(before.starts_with('-') && !before.contains('=') && takes_other(before)));
        let named = |word: &String| -> Vec<String> {
            if command.globs.contains(word) {
                let Ok(glob) = Glob::new(&joined("", word)).map(|glob| glob.compile_matcher()) else {
                    return Vec::new();
                };
                return project.paths().filter(|path| glob.is_match(path)).map(str::to_owned).collect();
            }
            // Python's runners also take a module, or a class or test in one.
            let module = word.replace('.', "/");
            let modules = module.match_indices('/').map(|(at, _)| &module[..at]).chain([module.as_str()]);
            let mut paths = [joined("", word.split("::").next().unwrap_or(word)), module.clone()]
                .into_iter()
                .chain(modules.map(|module| format!("{module}.py")));
            Vec::from_iter(paths.find(|path| project.has(path) || project.has_folder(path)))
        };
        operands.flat_map(|(_, word)| named(word)).collect()
    }
}

pub(super) struct Runs<'j> {
    /// All in the repository, whatever their folder and tool.
    pub everywhere: &'j [Run<'j>],
    /// Those of known tools in the folder, the most telling first.
    uses: Vec<Use<'j>>,
    /// Whether CI is seen to run the tests. Then it is taken at its word about the other checks too: a linter that
    /// it doesn't run is an aim, which the code rarely meets.
    pub is_tested_by_ci: bool,
}

impl<'j> Runs<'j> {
    pub fn new(everywhere: &'j [Run<'j>], folder: &str, tools: &'static [Tool]) -> Self {
        let of = |run: &Run<'j>| {
            let command = Some(run.command()).filter(|command| command.folder == folder)?;
            let tool = tools.iter().find(|tool| command.is(tool.start))?;
            let (arguments, is_whole) = tool.arguments(command);
            Some(Use { run: run.clone(), tool, arguments, is_whole })
        };
        let mut uses: Vec<_> = everywhere.iter().filter_map(of).collect();
        let source = |own: &Use| own.run.job.setting.source;
        let is_tested_by_ci = uses.iter().any(|own| own.tool.kind == Kind::Test && source(own) == Source::Ci);
        uses.retain(|own| !is_tested_by_ci || source(own) != Source::Task);
        uses.retain(|own| own.tool.kind == Kind::Test || !own.run.job.setting.is_dated);
        uses.sort_by_key(|own| {
            let setting = &own.run.job.setting;
            let rank = tools.iter().position(|tool| tool.start == own.tool.start);
            (setting.is_unusual, setting.source, setting.has_services, rank, !own.is_whole)
        });
        Self { everywhere, uses, is_tested_by_ci }
    }

    /// Every run of the tool, however odd.
    pub fn of<'s>(&'s self, start: &'s str) -> impl Iterator<Item = &'s Use<'j>> {
        self.uses.iter().filter(move |own| own.tool.start == start)
    }

    /// The runs that cover the project, on a machine like a developer's.
    pub fn usual(&self, kind: Kind) -> impl Iterator<Item = &Use<'j>> {
        let is_usual =
            |own: &&Use| !own.run.job.setting.is_unusual && !own.tool.is_narrowed(own.run.command());
        self.uses.iter().filter(move |own| own.tool.kind == kind).filter(is_usual)
    }

    /// Whether a check that the project's files only hint at should be made.
    pub fn guesses(&self) -> bool {
        !self.is_tested_by_ci
    }

    /// For each tool of this kind, its runs in the first job that has it.
    pub fn checks(&self, kind: Kind) -> Vec<&Use<'j>> {
        const MOST_OF_A_TOOL: usize = 3;
        fn operands<'u>(own: &'u Use) -> impl Iterator<Item = &'u String> {
            own.arguments.iter().filter(|word| word.starts_with(char::is_alphabetic))
        }
        let mut chosen: Vec<&Use> = Vec::new();
        for own in self.usual(kind).filter(|own| own.is_whole) {
            let same: Vec<_> = chosen.iter().filter(|other| other.tool.start == own.tool.start).collect();
            let adds = |other: &&&Use| {
                std::ptr::eq(other.run.job, own.run.job) && !operands(other).eq(operands(own))
            };
            if same.len() < MOST_OF_A_TOOL && same.iter().all(adds) {
                chosen.push(own);
            }
        }
        chosen
    }

    /// `checks`, as one command. `write` returns None for a run that can't be made here.
    pub fn check(&self, kind: Kind, write: impl Fn(&Use) -> Option<String>) -> Option<String> {
        chain(self.checks(kind).into_iter().filter_map(write))
    }

    /// The run of the tests that asks for least.
    pub fn plainest_test(&self) -> Option<&Use<'j>> {
        let first = self.usual(Kind::Test).next()?;
        let alike = self.usual(Kind::Test).filter(|own| {
            let (setting, best) = (&own.run.job.setting, &first.run.job.setting);
            own.tool.start == first.tool.start
                && (setting.source, setting.has_services) == (best.source, best.has_services)
        });
        alike.min_by_key(|own| own.arguments.len())
    }

    /// The runs that together make the suite. Empty unless they reach most of `files`: CI may spread its tests
    /// over jobs that can't all be read, and a part of a suite must not pass for the whole.
    pub fn suite(&self, project: &Project, files: &[&str]) -> Vec<&Use<'j>> {
        const MOST_RUNS: usize = 4;
        let Some(first) = self.plainest_test() else { return Vec::new() };
        let mut reached: BTreeSet<_> = first.targets(project).into_iter().collect();
        if reached.is_empty() {
            return vec![first];
        }
        let is_in = |reached: &BTreeSet<String>, path: &str| {
            path.match_indices('/')
                .map(|(at, _)| &path[..at])
                .chain([path])
                .any(|part| reached.contains(part))
        };
        let mut suite = vec![first];
        let alike = |own: &&Use| {
            own.tool.start == first.tool.start
                && own.run.job.setting.has_services == first.run.job.setting.has_services
        };
        for own in self.usual(Kind::Test).filter(alike) {
            let targets = own.targets(project);
            if targets.is_empty() {
                return vec![own];
            } else if targets.iter().any(|target| !is_in(&reached, target)) {
                suite.push(own);
                reached.extend(targets);
            }
        }
        let is_most = 2 * files.iter().filter(|path| is_in(&reached, path)).count() >= files.len();
        if is_most && suite.len() <= MOST_RUNS { suite } else { Vec::new() }
    }

    /// Those of `options` that each of the tool's usual runs has, and so can't be done without; each after a
    /// space. An option that takes a value ends in `=`.
    pub fn needed(&self, start: &str, options: &[&str]) -> String {
        let kind = self.of(start).next().map(|own| own.tool.kind);
        let uses: Vec<_> = kind
            .into_iter()
            .flat_map(|kind| self.usual(kind))
            .filter(|own| own.tool.start == start)
            .collect();
        let given = |own: &Use| -> Vec<String> {
            let command = Command { words: own.arguments.clone(), ..Command::default() };
            let written = |option: &&str| match option.strip_suffix('=') {
                Some(name) => command
                    .values(name)
                    .map(|value| format!(" {name} {}", command.written([&value.to_owned()])))
                    .collect(),
                None => Vec::from_iter(command.has(option).then(|| format!(" {option}"))),
            };
            options.iter().flat_map(written).collect()
        };
        let all: Vec<_> = uses.into_iter().map(given).collect();
        all.first()
            .into_iter()
            .flatten()
            .filter(|option| all.iter().all(|own| own.contains(option)))
            .cloned()
            .collect()
    }

    /// `test`, after what CI does first. With `builds`, that includes building with make.
    pub fn prepared(&self, project: &Project, test: String, covered: &str, builds: bool) -> String {
        let steps = self.plainest_test().map(|own| preparation(project, &own.run, covered, builds));
        chain(steps.into_iter().flatten().chain([test])).unwrap_or_default()
    }
}
