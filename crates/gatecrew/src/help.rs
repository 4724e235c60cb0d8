//! The list of commands in `--help`, in groups.

use clap::builder::StyledStr;
use clap::{Command, CommandFactory};

use crate::args::Args;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Every day", &["run", "show", "diff", "answer", "revise", "apply", "runs", "serve"]),
    ("Get started", &["demo", "doctor", "init", "trust"]),
    (
        "Follow and steer a run",
        &["watch", "log", "pause", "resume", "open", "try", "update", "handoff", "cancel"],
    ),
    (
        "Start other kinds of work",
        &["heal", "review", "verify", "mutate", "agent", "sprint", "dev", "refine"],
    ),
    ("Make it your own", &["workflows", "agents", "lint", "stats", "eval"]),
    ("Look after it, and connect it", &["gc", "mcp", "worker", "schema", "completions"]),
];

/// Each group's heading, with its commands.
pub fn groups(gatecrew: &Command) -> impl Iterator<Item = (&'static str, Vec<&Command>)> {
    let commands = |names: &[&str]| names.iter().filter_map(|name| gatecrew.find_subcommand(name)).collect();
    GROUPS.into_iter().map(move |(heading, names)| (heading, commands(names)))
}

/// The command line, with the groups in place of clap's one list. Only a call for help should pay for making it.
pub fn command() -> Command {
    let gatecrew = Args::command();
    let (mut listing, style) = (StyledStr::new(), *gatecrew.get_styles().get_header());
    let width = GROUPS.iter().flat_map(|(_, names)| *names).map(|name| name.len()).max().unwrap_or(0);
    for (heading, commands) in groups(&gatecrew) {
        let rows = commands.into_iter().map(|command| {
            Command::new(&*format!("{:width$}", command.get_name()).leak())
                .about(command.get_about().cloned().unwrap_or_default())
        });
        let group = Command::new("").max_term_width(110).disable_help_subcommand(true).subcommands(rows);
        let rows = group.help_template("{subcommands}").render_help();
        listing.push_str(&format!("{style}{heading}:{style:#}\n{}\n", rows.ansi()));
    }
    gatecrew.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}{style}Options:{style:#}\n{{options}}\n\n\
         New here? Try `gatecrew demo`. `gatecrew help COMMAND` says more about one.\n",
        listing.ansi()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let gatecrew = Args::command();
        let mut shown: Vec<_> =
            gatecrew.get_subcommands().filter(|it| !it.is_hide_set()).map(Command::get_name).collect();
        let mut grouped: Vec<_> = GROUPS.iter().flat_map(|(_, names)| *names).copied().collect();
        shown.sort();
        grouped.sort();
        assert_eq!(grouped, shown);
    }
}
