//! What a role's `tools` grant, whichever vendor's names they use.

use crate::servers::{is_of_a_server, tools_of};
use crate::{Access, Asked, Backend, Request, Server};

/// Reading is always granted, and editing follows the call's access.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ability {
    Edit,
    Shell,
    Fetch,
    Search,
    Skills,
    SubAgents,
    /// A language server's help.
    Navigate,
    /// A list of things to do.
    Plan,
}

/// The tools that come with reading, with editing, or with another tool.
const USUAL: &str = "all applypatch bashoutput changes codebase create createfile edit editfiles filesearch glob grep \
    grepsearch inherit killbash killshell list listdirectory listmcpresourcestool ls multiedit new notebookedit \
    notebookread patch read readfile readmanyfiles readmcpresourcetool replace rg search searchfilecontent searchresults \
    textsearch toolsearch usages view write writefile";

/// `Bash(git *)` narrows a tool, and `execute/runInTerminal` names one in a group.
fn plain_name(tool: &str) -> String {
    tool.split(['(', '/']).next().unwrap_or_default().trim().to_lowercase().replace('_', "")
}

fn abilities(tool: &str) -> &'static [Ability] {
    match plain_name(tool).as_str() {
        "*" => &[
            Ability::Shell,
            Ability::Fetch,
            Ability::Search,
            Ability::Skills,
            Ability::SubAgents,
            Ability::Navigate,
        ],
        "skill" | "skills" | "slashcommand" | "activateskill" => &[Ability::Skills],
        "agent" | "task" | "invokeagent" | "runsubagent" | "custom-agent" => &[Ability::SubAgents],
        "lsp" => &[Ability::Navigate],
        "todo" | "todos" | "todoread" | "todowrite" | "writetodos" | "taskcreate" | "taskget"
        | "tasklist" | "taskupdate" => &[Ability::Plan],
        "bash" | "shell" | "execute" | "powershell" | "terminal" | "runshellcommand" | "runcommands"
        | "runinterminal" | "runtasks" | "runtests" => &[Ability::Shell],
        "web" => &[Ability::Fetch, Ability::Search],
        "webfetch" | "fetch" => &[Ability::Fetch],
        "websearch" | "googlewebsearch" => &[Ability::Search],
        _ => &[],
    }
}

/// `git diff`, of `Bash(git diff *)` or `Bash(git diff:*)`.
fn command_start(rule: &str) -> Option<&str> {
    let pattern = rule.split_once('(')?.1.strip_suffix(')')?;
    Some(pattern.split('*').next()?.trim_matches([' ', ':'])).filter(|start| !start.is_empty())
}

/// The only sub-agents that a role may start, by its `agents` key or by a tool such as `Agent(a, b)`.
fn sub_agents<'a>(tools: Option<&'a [String]>, agents: Option<&'a [String]>) -> Option<Vec<&'a str>> {
    let listed = |tool: &'a String| {
        Some(tool.split_once('(')?.1.strip_suffix(')').filter(|names| *names != "*")?.split(','))
    };
    let by_tools = tools.and_then(|tools| {
        let starting = tools.iter().filter(|tool| abilities(tool).contains(&Ability::SubAgents));
        starting.map(listed).collect::<Option<Vec<_>>>()
    });
    let by_tools = by_tools.map(|lists| lists.into_iter().flatten().map(str::trim).collect());
    by_tools.or(agents.map(|names| names.iter().map(String::as_str).collect()))
}

impl Backend {
    /// The tools that a role names and doesn't get, besides those of servers. Nothing is known of another program's.
    pub fn lacks(&self, asked: Asked, agents: Option<&[String]>, servers: &[Server]) -> Vec<String> {
        let loads = self.loads();
        let is_held_to_some = sub_agents(asked.tools, agents).is_some_and(|names| !names.is_empty());
        let is_lacking = |tool: &&String| match abilities(tool) {
            [] => {
                let is_served =
                    servers.iter().any(|server| !tools_of([tool.as_str()], &server.name).is_empty());
                !is_served
                    && !is_of_a_server(tool)
                    && !USUAL.split(' ').any(|usual| usual == plain_name(tool))
            }
            [Ability::SubAgents] => is_held_to_some && !loads.picks_sub_agents,
            all => all.iter().all(|ability| loads.lacks.contains(ability)),
        };
        asked
            .tools
            .into_iter()
            .flatten()
            .filter(|_| self.program.is_some())
            .filter(is_lacking)
            .cloned()
            .collect()
    }
}

impl Request {
    /// The only sub-agents that it may start, if it may not start them all.
    pub(crate) fn sub_agents(&self) -> Option<Vec<&str>> {
        sub_agents(self.tools.as_deref(), self.equipment.sub_agents.as_deref())
    }

    /// Whether its tools name this ability outright.
    pub(crate) fn names(&self, ability: Ability) -> bool {
        self.tools.iter().flatten().any(|tool| abilities(tool) == [ability])
    }

    pub(crate) fn grants(&self, ability: Ability) -> bool {
        if ability == Ability::Edit {
            return self.access == Access::Write;
        }
        if ability == Ability::SubAgents && self.sub_agents().is_some_and(|names| names.is_empty()) {
            return false;
        }
        let has = |tool: &String| abilities(tool).contains(&ability);
        let is_whole = |tool: &&String| tool.split_once('(').is_none_or(|(_, pattern)| pattern == "*)");
        !self.denied_tools.iter().filter(is_whole).any(has)
            && self.tools.as_ref().is_none_or(|tools| tools.iter().any(has))
    }

    /// A program's names for the tools that the role doesn't have.
    pub(crate) fn withheld<'a>(&self, tools: &[(Ability, &[&'a str])]) -> Vec<&'a str> {
        tools
            .iter()
            .filter(|(ability, _)| !self.grants(*ability))
            .flat_map(|(_, names)| *names)
            .copied()
            .collect()
    }

    /// How the role's commands must start, if it doesn't have them all.
    pub(crate) fn allowed_commands(&self) -> Option<Vec<&str>> {
        self.shell_rules()?.into_iter().map(command_start).collect()
    }

    /// How the role's commands must not start.
    pub(crate) fn denied_commands(&self) -> impl Iterator<Item = &str> {
        let shells = self.denied_tools.iter().filter(|tool| abilities(tool) == [Ability::Shell]);
        shells.filter_map(|rule| command_start(rule))
    }

    /// Whether each command of a shell line is one that the role may run.
    pub(crate) fn may_run(&self, line: &str) -> bool {
        let allowed = self.allowed_commands();
        let may_run = |command: &str| {
            !self.denied_commands().any(|start| command.starts_with(start))
                && allowed.as_ref().is_none_or(|starts| starts.iter().any(|start| command.starts_with(start)))
        };
        let line = line.replace(">&", ">");
        let commands = line.trim().split([';', '&', '|', '\n', '`', '(']).map(str::trim);
        self.grants(Ability::Shell)
            && (allowed.is_none() || !line.trim().is_empty())
            && commands.filter(|command| !command.is_empty()).all(may_run)
    }

    /// The rules such as `Bash(git diff *)`, if the role has the shell only through them.
    pub(crate) fn shell_rules(&self) -> Option<Vec<&str>> {
        let shells = self.tools.as_ref()?.iter().filter(|tool| abilities(tool).contains(&Ability::Shell));
        shells.map(|tool| tool.starts_with("Bash(").then_some(tool.as_str())).collect()
    }
}
