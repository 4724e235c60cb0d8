//! Which files of the repository a check's command runs or takes its settings from.

use crate::paths::file_name;

const INTERPRETERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", ".", "source", "python", "pypy", "node", "tsx", "ts-node", "deno", "bun",
    "ruby", "perl", "php", "pwsh",
];
/// Words after which the program is still to come.
const WRAPPERS: &[&str] = &[
    "env", "exec", "time", "timeout", "nice", "command", "xvfb-run", "npx", "uv", "poetry", "pipenv", "pdm",
    "hatch", "pnpm", "yarn", "bundle", "coverage", "run", "if", "then", "else", "do", "!", "{",
];
const SETTINGS_OPTIONS: &[&str] = &[
    "-c",
    "-f",
    "--config",
    "--config-file",
    "--rcfile",
    "--file",
    "--makefile",
    "--justfile",
    "--project",
    "--require",
    "-r",
    "--import",
];
/// Programs for which those options mean something else, as in `test -f FILE`.
const WITHOUT_SETTINGS: &[&str] = &["test", "[", "[[", "rm", "cp", "mv", "wc", "diff", "cmp", "ls"];
/// How many `sh -c` within each other are followed.
const MOST_DEPTH: usize = 4;

/// Whether `command` runs the file at `path` or reads it as settings. A file that is only the subject of a
/// linter, compiler or test runner isn't named in this sense.
pub fn named_by(command: &str, path: &str) -> bool {
    names(command, path, 0)
}

fn names(command: &str, path: &str, depth: usize) -> bool {
    // The line end keeps a comment from swallowing the commands after it.
    let spaced: String = command
        .chars()
        .flat_map(|c| if ";&|()\n".contains(c) { vec!['\n', ';', ' '] } else { vec![c] })
        .collect();
    let Some(words) = shlex::split(&spaced) else { return command.contains(path) };
    let mut folder = String::new();
    words.split(|word| word == ";").any(|words| {
        let is_prelude = |word: &str| {
            WRAPPERS.contains(&word)
                || word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        let Some(at) = words.iter().position(|word| !is_prelude(word)) else { return false };
        let (program, arguments) = (words[at].as_str(), &words[at + 1..]);
        if let ("cd", Some(target)) = (program, arguments.first()) {
            folder = resolved(&folder, target);
            return false;
        }
        let is_path = |word: &str| resolved(&folder, word) == path;
        let after =
            |option: &str| arguments.windows(2).find(|pair| pair[0] == option).map(|pair| pair[1].as_str());
        let is_settings = SETTINGS_OPTIONS.iter().any(|option| {
            let mut joined = arguments.iter().filter_map(|word| word.strip_prefix(option)?.strip_prefix('='));
            after(option).is_some_and(is_path) || joined.any(is_path)
        });
        let name = file_name(program);
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let interprets = INTERPRETERS.contains(&name) || INTERPRETERS.contains(&unversioned);
        let runs = || match subject(arguments) {
            Some(("-m", module)) => {
                [".py", "/__main__.py"].iter().any(|end| is_path(&(module.replace('.', "/") + end)))
            }
            Some(("-c", inner)) => depth < MOST_DEPTH && names(inner, path, depth + 1),
            Some((_, script)) => is_path(script),
            None => false,
        };
        is_path(program) || (is_settings && !WITHOUT_SETTINGS.contains(&program)) || (interprets && runs())
    })
}

/// What an interpreter is told to run: a module after `-m`, a command after `-c`, or a script.
fn subject(arguments: &[String]) -> Option<(&str, &str)> {
    let mut words = arguments.iter().map(String::as_str);
    loop {
        match words.next()? {
            "--test" | "--check" | "-n" => return None,
            "-m" => return Some(("-m", words.next()?)),
            "-c" | "-ec" | "-lc" | "-euc" => return Some(("-c", words.next()?)),
            "-W" | "-X" | "-o" | "-eo" | "-euo" | "-r" | "--require" | "--import" => drop(words.next()),
            word if word == "run" || word.starts_with('-') => {}
            script => return Some(("", script)),
        }
    }
}

fn resolved(folder: &str, word: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(word.split('/')) {
        match part {
            "" | "." | "$PWD" => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
