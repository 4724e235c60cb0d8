//! When a project's own make or just target is a check.

mod file;

use self::file::TaskFile;
use super::automation::Source;
use super::runs::Run;
use super::{Commands, Part, Project, is_inside};

/// The names of the targets for each of `CHECKS`, the best first.
const TARGETS: [&[&str]; 4] =
    [&["build", "all"], &["typecheck", "type-check"], &["lint"], &["test", "tests", "check"]];
const FILES: [(&str, &[&str]); 2] =
    [("just", &["justfile", "Justfile", ".justfile"]), ("make", &["GNUmakefile", "makefile", "Makefile"])];

pub(super) fn is_task_file(name: &str) -> bool {
    FILES.iter().any(|(_, names)| names.contains(&name))
}

/// The file that `program` reads in the project's folder; empty if there is none.
pub(super) fn task_file(project: &Project, program: &str) -> TaskFile {
    let mut names = FILES.iter().filter(|(own, _)| *own == program).flat_map(|(_, names)| *names);
    TaskFile::parse(&names.find(|name| project.has(name)).map(|name| project.text(name)).unwrap_or_default())
}

/// Lets the targets in `folder` supply the checks that `parts` lack, and stand in for a default test command.
pub(super) fn adopt<'a>(root: &Project<'a>, folder: &'a str, everywhere: &[Run], parts: &mut Vec<Part<'a>>) {
    let is_project = parts.iter().any(|part| part.folder == folder);
    if !is_project && parts.iter().any(|part| is_inside(folder, part.folder) && part.commands.has_checks()) {
        return;
    }
    let project = root.inside(folder);
    let is_here = |part: &Part| part.folder == folder || is_inside(part.folder, folder);
    let is_bare = !parts.iter().any(is_here);
    let mut files = FILES.map(|(program, _)| (program, task_file(&project, program)));
    // Where CI is seen at work, a target that it doesn't use may have been red for years.
    let is_enforced = |program: &str, target: &str| {
        let mut by_ci =
            everywhere.iter().filter(|run| run.job.setting.source == Source::Ci).map(Run::command).peekable();
        by_ci.peek().is_none() || by_ci.any(|command| command.is(program) && command.has(target))
    };
    files.sort_by_key(|(program, _)| !project.installed(program));
    for (program, file) in files {
        let is_at_hand =
            |lines: &[String]| project.installed(program) && lines.iter().all(|line| can_run(&project, line));
        let mut suites = TARGETS[TARGETS.len() - 1].iter().filter_map(|name| file.commands(name, &project));
        let can_test = suites.any(|lines| is_fit(&lines) && is_at_hand(&lines));
        for (check, names) in TARGETS.into_iter().enumerate() {
            let recipe =
                |name: &&'static str| Some((*name, file.commands(name, &project).filter(|all| is_fit(all))?));
            let Some((target, lines)) = names.iter().find_map(recipe) else { continue };
            let (is_build, is_test) = (check == 0, check == TARGETS.len() - 1);
            let can_run = is_at_hand(&lines);
            let others = parts.iter().filter(|part| is_here(part) && part.commands.checks()[check].is_some());
            let wanted = match others.collect::<Vec<_>>()[..] {
                // Without its tools a suite is red, never left out.
                [] if is_test => true,
                // What the tests need of a build, they show themselves.
                [] if is_build => is_bare && (can_run || !can_test),
                [] => can_run && is_enforced(program, target),
                [only] if is_test && only.folder == folder => {
                    can_run && is_enforced(program, target) && improves_on(&lines, only.commands.runners)
                }
                _ => false,
            };
            if !wanted {
                continue;
            }
            let own = parts
                .iter()
                .position(|part| part.folder == folder && part.commands.checks()[check].is_some());
            let at =
                own.or_else(|| parts.iter().position(|part| part.folder == folder)).unwrap_or_else(|| {
                    parts.push(Part { folder, name: program, commands: Commands::default() });
                    parts.len() - 1
                });
            let Commands { build, types, lint, test, runners, .. } = &mut parts[at].commands;
            if is_test {
                *runners = &[];
            }
            *[build, types, lint, test][check] = Some(format!("{program} {target}"));
        }
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || ";&|()'\"`=".contains(c)).filter(|word| !word.is_empty())
}

/// Whether a recipe does something, ends by itself, and changes neither the sources nor anything outside.
pub(super) fn is_fit(lines: &[String]) -> bool {
    const UNFIT: &[&str] = &[
        "fix",
        "write",
        "watch",
        "watchall",
        "watchexec",
        "ptw",
        "nodemon",
        "entr",
        "looponfail",
        "serve",
        "deploy",
        "publish",
        "push",
        "upload",
        "install",
        "sudo",
        "docker",
        "compose",
        "podman",
        "kubectl",
        "helm",
        "terraform",
        "ssh",
        "scp",
        "rsync",
        "curl",
        "wget",
        "codecov",
        "coveralls",
        "goveralls",
        "open",
        "bless",
        "tidy",
    ];
    const FORMATTERS: &[&str] = &["fmt", "format", "black", "isort", "rustfmt"];
    let is_talk = |line: &&String| line.starts_with("echo ") && !line.contains(['&', ';', '|']);
    let mut acts = lines.iter().filter(|line| !is_talk(line)).peekable();
    let is_unfit = |line: &String| {
        let line = line.to_lowercase().replace("--no-fix", "").replace("clang-tidy", "");
        let has = |list: &[&str]| words(&line).any(|word| list.contains(&word));
        words(&line).flat_map(|word| word.split(['-', '_', '/', '.', ':'])).any(|part| UNFIT.contains(&part))
            || (has(FORMATTERS) && !line.contains("check") && !line.contains("--diff"))
            || (has(&["gofmt", "goimports", "gofumpt", "shfmt", "prettier"]) && has(&["-w"]))
            || (has(&["sed", "clang-format"]) && has(&["-i"]))
            || has(&["-update", "--update-snapshots", "--snapshot-update", "--in-place"])
    };
    acts.peek().is_some() && !acts.any(is_unfit)
}

/// Whether the machine or the project has each program that the line starts.
fn can_run(project: &Project, line: &str) -> bool {
    line.split("&&").all(|command| {
        let program = command.split_whitespace().find(|word| !word.contains('='));
        program.map(|word| word.trim_start_matches('-')).is_none_or(|word| {
            super::programs::ON_ANY_MACHINE.contains(&word)
                // Make knows its compilers by itself.
                || matches!(word.trim_matches(['$', '(', ')', '{', '}']), "AR" | "CC" | "CXX" | "RM")
                || project.has(word.trim_start_matches("./"))
                || project.installed(word)
        })
    })
}

/// Whether a recipe runs the usual tests with more than the default knows, and without hiding their status.
fn improves_on(lines: &[String], runners: &[&str]) -> bool {
    let is_run = |line: &str| {
        let has = |wanted| words(line).any(|word| word.trim_start_matches("./") == wanted);
        runners.iter().any(|runner| runner.split(' ').all(has))
    };
    let is_chore = |step: &str| {
        step.starts_with("echo ")
            || step.starts_with("rm ")
            || step.starts_with("make ")
            || words(step).nth(1) == Some("clean")
    };
    let adds = |line: &String| {
        line.split(' ').next().is_some_and(|first| first.contains('='))
            || ["-tags", "features", " -P"].iter().any(|option| line.contains(option))
            || line.split("&&").map(str::trim).any(|step| !is_run(step) && !is_chore(step))
    };
    let mut runs = lines.iter().filter(|line| is_run(line)).peekable();
    runs.peek().is_some()
        && runs.all(|line| !line.starts_with('-') && !line.contains(['|', ';']))
        && lines.iter().any(adds)
}
