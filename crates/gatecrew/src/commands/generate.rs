//! The commands that print something for another tool: schemas, shell completions and the command reference.

use clap::{Arg, CommandFactory};
use clap_complete::Shell;

use crate::args::Args;
use crate::exit::Exit;
use crate::help;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Schema {
    /// The kind of file
    pub of: File,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum File {
    Config,
    Workflow,
}

#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will read the script
    pub shell: Shell,
}

pub fn schema(args: &Schema) -> Exit {
    say(match args.of {
        File::Config => gatecrew_plan::config_schema(),
        File::Workflow => gatecrew_plan::workflow_schema(),
    });
    Exit::Done
}

pub fn completions(args: &Completions) -> Exit {
    // The generator panics if its reader has gone, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Args::command(), "gatecrew", &mut script);
    say(String::from_utf8_lossy(&script).trim_end());
    Exit::Done
}

pub fn reference() -> Exit {
    let mut gatecrew = Args::command().disable_help_subcommand(true);
    gatecrew.build();
    say("# Commands\n\n<!-- Generated from the help text by `GATECREW_BLESS=1 cargo test generated`. -->\n");
    say("`gatecrew COMMAND --help` prints the same. Commands work from any subfolder.");
    for (heading, commands) in help::groups(&gatecrew) {
        say(format!("\n| {heading} | |\n|---|---|"));
        for command in commands {
            say(format!("| [`{0}`](#gatecrew-{0}) | {1} |", command.get_name(), cell(command.get_about())));
        }
    }
    help::groups(&gatecrew).flat_map(|(_, commands)| commands).for_each(section);
    Exit::Done
}

fn shown(parent: &clap::Command) -> impl Iterator<Item = &clap::Command> {
    parent.get_subcommands().filter(|command| !command.is_hide_set() && command.get_name() != "help")
}

fn section(command: &clap::Command) {
    let usage = command.clone().render_usage().to_string();
    let usage: Vec<&str> = usage.trim_start_matches("Usage:").lines().map(str::trim).collect();
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    let name = command.get_bin_name().unwrap_or_default();
    say(format!("\n## {name}\n\n{}.\n\n```\n{}\n```", about.trim_end_matches('.'), usage.join("\n")));
    let args = command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_id() != "help");
    let rows: Vec<String> = args.map(row).collect();
    if !rows.is_empty() {
        say(format!("\n| argument | meaning |\n|---|---|\n{}", rows.join("\n")));
    }
    shown(command).for_each(section);
}

fn row(arg: &Arg) -> String {
    let short = arg.get_short().filter(|_| arg.get_long().is_some()).map(|short| format!("-{short}, "));
    let mut meaning = cell(arg.get_help());
    if arg.get_action().takes_values() {
        let values: Vec<_> =
            arg.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
        if !values.is_empty() {
            meaning += &format!(": {}", values.join(", "));
        }
        meaning
            .extend(arg.get_default_values().iter().map(|value| format!(" [default: {}]", value.display())));
    }
    format!("| `{}{}` | {meaning} |", short.unwrap_or_default(), cell(Some(arg)))
}

fn cell(text: Option<&impl ToString>) -> String {
    text.map(ToString::to_string).unwrap_or_default().replace('|', "\\|").replace('\n', " ")
}
