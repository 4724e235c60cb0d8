//! MCP servers: reading them in any program's format, and choosing those that a role gets.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

use crate::request::variable;
use crate::{Backend, Env};

/// The groups of VS Code's own tools, which are written as a server's are: `edit/editFiles`.
const EDITOR_GROUPS: [&str; 9] =
    ["agent", "browser", "edit", "execute", "read", "search", "todo", "vscode", "web"];

#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    pub name: String,
    /// As it was written. Null for one that only its program can reach, such as an account's connector.
    pub definition: Value,
    /// The program whose files define it, or the empty string.
    pub program: &'static str,
    pub source: Source,
    /// The tools that the call may use without asking. `*` is all of them.
    pub tools: Vec<String>,
    /// Whether its other tools are offered too, for the program to judge.
    pub offers_the_rest: bool,
    /// Those that it may not. They win over `tools`.
    pub denied_tools: Vec<String>,
}

/// Where a server is defined. Of two with one name, the first here wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Role,
    /// The user's choice for this checkout.
    Checkout,
    Project,
    User,
    /// A plugin or an account, which only its program can start.
    Program,
}

impl Server {
    pub fn new(name: &str, definition: Value, program: &'static str, source: Source) -> Self {
        let (tools, denied_tools) = (Vec::new(), Vec::new());
        Self { name: name.into(), definition, program, source, tools, offers_the_rest: false, denied_tools }
    }

    /// The tools that the call is held to. `None` is all of them.
    pub(crate) fn only_tools(&self) -> Option<&[String]> {
        (!self.tools.iter().any(|tool| tool == "*")).then_some(&self.tools)
    }

    /// Whether `program` finds it without being given its definition.
    pub(crate) fn is_found_by(&self, program: &str) -> bool {
        self.program == program && matches!(self.source, Source::User | Source::Program)
    }

    /// The servers that a file's values define. Claude Code's agent files have a list of such tables.
    pub fn all_in(values: &Value, program: &'static str, source: Source) -> Vec<Self> {
        let found = ["mcpServers", "mcp_servers", "mcp-servers", "mcp", "servers"].map(|key| &values[key]);
        let tables =
            found.into_iter().flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        let is_server = |it: &Value| ["command", "url", "httpUrl"].iter().any(|key| !it[key].is_null());
        let pairs = tables.filter_map(Value::as_object).flatten().filter(|(_, it)| is_server(it));
        pairs.map(|(name, definition)| Self::new(name, definition.clone(), program, source)).collect()
    }

    /// The address of one that is reached over the network.
    fn url(&self) -> Option<&str> {
        self.definition["url"].as_str().or(self.definition["httpUrl"].as_str())
    }

    /// The program and the arguments of one that is started.
    pub fn command(&self) -> Vec<&str> {
        let parts = [&self.definition["command"], &self.definition["args"]].into_iter();
        let words = parts.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        words.filter_map(Value::as_str).collect()
    }

    fn is_off(&self) -> bool {
        self.definition["enabled"] == false || self.definition["disabled"] == true
    }

    /// Its definition for `program`: as it was written if that was for the same program, and otherwise as `spell`
    /// writes it.
    pub(crate) fn spelt_for(&self, program: &str, env: &Env, spell: fn(Transport) -> Value) -> Value {
        if self.program == program { self.definition.clone() } else { spell(self.transport(env)) }
    }

    /// With the variables filled in, since each program has its own way to write them.
    pub(crate) fn transport(&self, env: &Env) -> Transport {
        let table = |keys: [&str; 2]| {
            let pairs = keys.into_iter().filter_map(|key| self.definition[key].as_object()).flatten();
            let text = |value: &Value| value.as_str().map_or(value.to_string(), |text| filled(text, env));
            pairs.map(|(name, value)| (name.clone(), text(value).into())).collect()
        };
        let mut words = self.command().into_iter().map(|word| filled(word, env));
        match self.url() {
            Some(url) => Transport::Remote {
                url: filled(url, env),
                headers: table(["headers", "http_headers"]),
                is_sse: self.definition["type"] == "sse",
            },
            None => Transport::Started {
                command: words.next().unwrap_or_default(),
                args: words.collect(),
                env: table(["env", "environment"]),
            },
        }
    }

    /// The variables that its definition uses, gives no default for, and that `env` lacks.
    pub fn unset_variables(&self, env: &Env) -> Vec<String> {
        let text = self.definition.to_string();
        let used = VARIABLE.captures_iter(&text).filter(|found| found.get(2).is_none());
        // Codex's ways to name them.
        let passed = self.definition["env_vars"].as_array().into_iter().flatten();
        let headers = self.definition["env_http_headers"].as_object().into_iter().flat_map(Map::values);
        let named = passed.chain(headers).chain([&self.definition["bearer_token_env_var"]]);
        let names =
            used.map(|found| found[1].to_owned()).chain(named.filter_map(Value::as_str).map(Into::into));
        let is_set = |name: &String| name.starts_with("CLAUDE_") || variable(env, name).is_some();
        names
            .filter(|name| name.contains(char::is_uppercase) && name == &name.to_uppercase() && !is_set(name))
            .collect()
    }
}

/// How a server is reached.
pub(crate) enum Transport {
    Started { command: String, args: Vec<String>, env: Map<String, Value> },
    Remote { url: String, headers: Map<String, Value>, is_sse: bool },
}

impl Transport {
    /// As `.mcp.json` has it, which most programs follow.
    pub fn usual(self) -> Value {
        match self {
            Self::Started { command, args, env } => json!({"command": command, "args": args, "env": env}),
            Self::Remote { url, headers, is_sse } => {
                json!({"type": if is_sse { "sse" } else { "http" }, "url": url, "headers": headers})
            }
        }
    }
}

/// `${NAME}`, `${NAME:-default}`, `${env:NAME}` and `{env:NAME}`.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:\$\{(?:env:)?|\{env:)([A-Za-z0-9_]+)(?::-([^}]*))?\}").expect("a valid pattern")
});

fn filled(text: &str, env: &Env) -> String {
    let value = |found: &Captures| match (variable(env, &found[1]), &found[1]) {
        // A server starts in the workspace.
        (_, "CLAUDE_PROJECT_DIR" | "workspaceFolder") => ".".to_owned(),
        (Some(value), _) => value.to_string_lossy().into_owned(),
        (None, _) => found.get(2).map_or("", |default| default.as_str()).to_owned(),
    };
    VARIABLE.replace_all(text, value).into_owned()
}

/// A server's name as it stands in its tools' names.
pub(crate) fn in_tool_names(server: &str) -> String {
    server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// The tool of `server` that a rule names in any program's spelling, or `*` for all of them.
fn tool_of<'a>(rule: &'a str, server: &str) -> Option<&'a str> {
    if matches!(rule, "mcp_*" | "mcp__*") {
        return Some("*");
    }
    let name = in_tool_names(server);
    let forms =
        [(format!("mcp__{name}"), "__"), (format!("mcp_{name}"), "_"), (server.to_owned(), "/"), (name, "_")];
    forms.iter().find_map(|(start, separator)| match rule.strip_prefix(start.as_str())? {
        "" | "*" => Some("*"),
        rest => rest.strip_prefix(separator).filter(|tool| !tool.is_empty()),
    })
}

/// The tools of `server` that the rules name. `*` is all of them.
pub(crate) fn tools_of<'a>(rules: impl IntoIterator<Item = &'a str>, server: &str) -> Vec<String> {
    rules.into_iter().filter_map(|rule| tool_of(rule.trim(), server)).map(str::to_owned).collect()
}

/// Whether a tool can only be some server's.
pub(crate) fn is_of_a_server(tool: &str) -> bool {
    let group = tool.split('(').next().and_then(|name| name.split_once('/')).map(|(group, _)| group);
    tool.starts_with("mcp_") || group.is_some_and(|group| !EDITOR_GROUPS.contains(&group))
}

/// Whether one of the programs' lists of servers that are not to start has this one.
fn is_switched_off(server: &str, settings: &[&Value]) -> bool {
    let lists = settings.iter().flat_map(|file| {
        [&file["disabledMcpjsonServers"], &file["disabledMcpServers"], &file["mcp"]["excluded"]]
    });
    lists.filter_map(Value::as_array).flatten().any(|name| name == server)
}

static TOOL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\bmcp__[\w-]+__(\*|\w+)").expect("a valid pattern"));

/// What a role asks for.
#[derive(Clone, Copy, Default)]
pub struct Asked<'a> {
    pub tools: Option<&'a [String]>,
    pub denied_tools: &'a [String],
    /// Its instructions. Without a list of `tools`, it asks for the servers and tools that they name.
    pub instructions: &'a str,
    /// The servers that its file lists.
    pub servers: &'a [String],
    /// Whether it gets no server that it doesn't name, whatever its tools.
    pub only_named: bool,
}

impl<'a> Asked<'a> {
    /// The instructions, if it is they that say what it asks for.
    fn prose(&self) -> &'a str {
        if self.tools.is_some() || self.only_named { "" } else { self.instructions }
    }

    /// A tool that the instructions name counts whatever they say of it. Only `denied_tools` withholds one.
    fn rules(&self) -> Vec<&'a str> {
        let listed = self.tools.into_iter().flatten().map(String::as_str);
        listed.chain(BTreeSet::from_iter(TOOL.find_iter(self.prose()).map(|tool| tool.as_str()))).collect()
    }

    /// Whether it would miss the tool. It doesn't if its instructions name it only to warn of it.
    fn needs(&self, rule: &str) -> bool {
        static WARNING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)(?-u:\b)(not|never|avoid)(?-u:\b)|n['’]t").expect("a valid pattern")
        });
        let asks = |line: &str| line.split_once(rule).is_some_and(|(before, _)| !WARNING.is_match(before));
        self.tools.is_some() || self.prose().lines().any(asks)
    }

    /// Whether the instructions speak of the server, as in "the Playwright MCP".
    fn speaks_of(&self, server: &str) -> bool {
        let name = regex::escape(server.trim_end_matches("-mcp")).replace(r"\-", "[- ]");
        let pattern = format!(r"(?i)(^|[^\w-])({name}[`*]* MCP|MCP server [`*]*{name}($|[^\w-]))");
        self.prose().contains("MCP") && Regex::new(&pattern).is_ok_and(|it| it.is_match(self.prose()))
    }

    /// Whether it gets the servers that its program would use without asking.
    pub fn has_all_servers(&self) -> bool {
        let is_all = |rule: &String| matches!(rule.as_str(), "*" | "mcp_*" | "mcp__*");
        !self.only_named
            && !self.denied_tools.iter().any(is_all)
            && self.tools.is_none_or(|tools| tools.iter().any(is_all))
    }
}

#[derive(Debug, Default)]
pub struct Choice {
    pub servers: Vec<Server>,
    /// As in [`crate::Equipment`].
    pub closed: Vec<String>,
    /// The role's tools and servers that no server provides.
    pub missing: Vec<String>,
    /// The servers that the program asks about before each use, if the role goes without any of them. The list is
    /// the same for all roles, so that the person is told once.
    pub needing_a_yes: Vec<String>,
}

impl Backend {
    /// A role gets what it names. One that has all tools also gets what the program would use without asking.
    ///
    /// The program's `settings` are the user's and then the project's. `servers` may be any program's.
    pub fn choose_servers(&self, asked: Asked, mut servers: Vec<Server>, settings: &[&Value]) -> Choice {
        let (rules, equip) = (asked.rules(), self.program.map(|program| program.equip()));
        servers.extend(equip.iter().flat_map(|equip| equip.connectors(&rules, settings)));
        let is_own = |server: &Server| equip.is_some() && self.program_name() == server.program;
        servers.retain(|server| self.takes_servers() && (is_own(server) || server.source != Source::Program));
        servers.sort_by_key(|server| (server.source != Source::Role && !is_own(server), server.source));

        let (mut choice, mut seen, mut off) = (Choice::default(), Vec::new(), Vec::new());
        let mut lacks_one = false;
        for mut server in servers {
            if seen.contains(&server.name) || off.contains(&server.name) {
                continue;
            }
            if server.is_off() || is_own(&server) && is_switched_off(&server.name, settings) {
                choice.closed.extend(is_own(&server).then(|| server.name.clone()));
                off.push(server.name);
                continue;
            }
            seen.push(server.name.clone());
            let is_for_all = |rule: &&str| matches!(*rule, "mcp_*" | "mcp__*");
            let naming = rules.iter().copied().filter(|rule| is_own(&server) || !is_for_all(rule));
            server.tools = tools_of(naming, &server.name);
            if server.tools.is_empty()
                && (asked.servers.contains(&server.name) || asked.speaks_of(&server.name))
            {
                server.tools.push("*".to_owned());
            }
            server.denied_tools = tools_of(asked.denied_tools.iter().map(String::as_str), &server.name);
            let is_on = !server.denied_tools.iter().any(|tool| tool == "*");
            if let Some(equip) = equip.filter(|_| is_on && asked.has_all_servers() && is_own(&server)) {
                let unasked = equip.uses_unasked(&server, settings);
                choice.needing_a_yes.extend(unasked.is_empty().then(|| server.name.clone()));
                server.tools.extend(unasked);
                server.offers_the_rest = self.loads().refuses_itself;
                lacks_one |= server.tools.is_empty();
            }
            if is_on && (server.offers_the_rest || !server.tools.is_empty()) {
                choice.servers.push(server);
            } else if is_own(&server) {
                choice.closed.push(server.name);
            }
        }
        choice.needing_a_yes.retain(|_| lacks_one);
        let is_met = |rule: &str| {
            matches!(rule, "mcp_*" | "mcp__*") || seen.iter().any(|server| tool_of(rule, server).is_some())
        };
        let missing = rules
            .into_iter()
            .filter(|rule| is_of_a_server(rule) && !is_met(rule) && asked.needs(rule))
            .map(str::to_owned);
        choice.missing =
            missing.chain(asked.servers.iter().filter(|name| !seen.contains(name)).cloned()).collect();
        choice
    }

    /// The servers in the user's own settings, as [`Self::users_settings`] gives them.
    pub fn users_servers(&self, users: &[Value]) -> Vec<Server> {
        let source =
            |file: &Value| if file["isForCheckout"] == true { Source::Checkout } else { Source::User };
        users.iter().rev().flat_map(|file| Server::all_in(file, self.program_name(), source(file))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_ask_for_the_tools_and_servers_that_they_name() {
        let servers = ["zoo", "play-wright", "farm"]
            .map(|name| Server::new(name, json!({}), "claude", Source::Project));
        let instructions = "- `mcp__zoo__feed` does NOT work at night\nALWAYS use Play Wright MCP on the farm.\n\
                            Do NOT use mcp__ghost__*\nUse mcp__sea__dive, not a boat.";
        let choose = |asked| Backend::named("claude", &[]).choose_servers(asked, servers.to_vec(), &[]);
        let tools = |choice: &Choice| Vec::from_iter(choice.servers.iter().flat_map(|it| it.tools.clone()));
        let asked = Asked { instructions, ..Asked::default() };
        let choice = choose(asked);
        assert_eq!([tools(&choice), choice.missing], [vec!["feed", "*"], vec!["mcp__sea__dive"]]);
        let denied = ["mcp__zoo".to_owned()];
        assert_eq!(tools(&choose(Asked { denied_tools: &denied, ..asked })), ["*"]);
        for limited in [Asked { tools: Some(&[]), ..asked }, Asked { only_named: true, ..asked }] {
            assert!(choose(limited).servers.is_empty());
        }
    }

    #[test]
    fn a_rule_names_a_server_in_any_spelling() {
        for rule in
            ["mcp__my_zoo", "mcp__my_zoo__*", "mcp_my_zoo_*", "my.zoo/*", "my_zoo_*", "my_zoo*", "mcp_*"]
        {
            assert_eq!(tool_of(rule, "my.zoo"), Some("*"), "{rule}");
        }
        for rule in ["mcp__zoo__feed_all", "mcp_zoo_feed_all", "zoo/feed_all", "zoo_feed_all"] {
            assert_eq!(tool_of(rule, "zoo"), Some("feed_all"), "{rule}");
        }
        for rule in ["mcp__zoology__feed", "mcp__zoo_two__feed", "zoology/*", "Read", "*"] {
            assert_eq!(tool_of(rule, "zoo"), None, "{rule}");
        }
    }

    #[test]
    fn a_role_gets_what_it_names_and_with_all_tools_what_needs_no_yes() {
        let backend = Backend::named("claude", &[]);
        let server = |name, program| Server::new(name, json!({"command": "sh"}), program, Source::User);
        let servers = ["free", "asks", "off"].map(|name| server(name, "claude"));
        let servers = [&servers[..], &[server("foreign", "codex")]].concat();
        let settings =
            json!({"permissions": {"allow": ["mcp__free", "mcp__off"]}, "disabledMcpServers": ["off"]});
        let choose = |asked| backend.choose_servers(asked, servers.clone(), &[&settings]);
        let names = |choice: &Choice| Vec::from_iter(choice.servers.iter().map(|server| server.name.clone()));

        let all = choose(Asked::default());
        assert_eq!((names(&all), all.needing_a_yes), (vec!["free".into()], vec!["asks".into()]));
        assert!(choose(Asked { only_named: true, ..Asked::default() }).servers.is_empty());
        let tools = ["Read", "mcp__asks__a", "foreign/*", "mcp__off__a", "mcp__ghost__a"].map(String::from);
        let some = choose(Asked { tools: Some(&tools), ..Asked::default() });
        assert_eq!(names(&some), ["asks", "foreign"]);
        assert_eq!([some.closed, some.missing], [["free", "off"], ["mcp__off__a", "mcp__ghost__a"]]);
    }

    #[test]
    fn every_format_gives_the_same_server() {
        let env = [("KEY".into(), "k".into())];
        let files = [
            json!({"mcpServers": {"zoo": {"command": "sh", "args": ["${X:-a}"], "env": {"K": "${KEY}"}}}}),
            json!({"mcp": {"zoo": {"command": ["sh", "a"], "environment": {"K": "{env:KEY}"}}}}),
            json!({"mcpServers": ["other", {"zoo": {"command": "sh", "args": ["a"], "env": {"K": "k"}}}]}),
        ];
        for file in files {
            let [server] = &Server::all_in(&file, "", Source::Role)[..] else { panic!("{file}") };
            assert_eq!(
                server.transport(&env).usual(),
                json!({"command": "sh", "args": ["a"], "env": {"K": "k"}})
            );
            assert!(server.unset_variables(&env).is_empty());
        }
    }
}
