//! Test commands that come down to one call of Vitest or Jest, directly or through scripts in `package.json`.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::{Suite, pattern};

/// How many scripts may call each other.
const DEPTH: usize = 4;

pub(crate) struct Runner {
    /// `vitest` or `jest`.
    pub(super) name: String,
    /// These three are text for the shell. The first holds assignments to variables.
    pub(super) env: String,
    pub(super) node_options: String,
    pub(super) args: String,
    package: Value,
}

impl Runner {
    pub fn of(suite: &Suite, root: &Path) -> Option<Self> {
        static CALL: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"^(?:(?:npx|bunx|(?:npm|pnpm|yarn|bun)(?: +(?:exec|run|x))?)(?: +--?[a-z-]*)* +",
                r"|(?:node((?: +--[^ ]+)*) +)?(?:\./)?node_modules/(?:\.bin|jest/bin|vitest)/)?",
                r"(vitest|jest)(?:\.m?js)?( .*)?$",
            ))
        });
        let [test] = suite.tests.as_slice() else { return None };
        let package = serde_json::from_slice(&std::fs::read(root.join("package.json")).ok()?).ok()?;
        let (env, command) = resolve(&package, test)?;
        let call = CALL.captures(&command)?;
        let [node_options, name, args] =
            [1, 2, 3].map(|part| call.get(part).map_or("", |part| part.as_str()).to_owned());
        let does_more = args
            .split(' ')
            .any(|word| ["bench", "list", "-u"].contains(&word) || word.starts_with("--update"));
        (!does_more).then_some(Self { name, env, node_options, args, package })
    }

    /// Whether this build only checks types. Neither runner needs that to pass.
    pub fn only_checks_types(&self, build: &str) -> bool {
        static CHECKER: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(^|[ /-])(tsc|tsgo) (.* )?--noEmit( |$)"));
        resolve(&self.package, build).is_some_and(|(_, command)| CHECKER.is_match(&command))
    }

    /// Whether type errors may fail the tests themselves.
    pub(super) fn may_compile(&self) -> bool {
        let has = |table: &str| !self.package[table]["ts-jest"].is_null();
        self.name == "jest" && (has("dependencies") || has("devDependencies"))
    }
}

/// The assignments, and the one command that is left when scripts are replaced by their text.
fn resolve(package: &Value, command: &str) -> Option<(String, String)> {
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"^(?:export +([A-Za-z0-9_]+=[^ "']*) *&&|cross-env|([A-Za-z0-9_]+=(?:[^ "']*|"[^"]*"|'[^']*'))) +"#,
        )
    });
    static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:(?:npm|pnpm|yarn)(?: +run)?|bun +run)(?: +(?:-s|--silent))? +([A-Za-z0-9_:.-]+)(?: +--)?( .*)?$",
        )
    });
    let (mut env, mut command) = (String::new(), command.trim().to_owned());
    for _ in 0..DEPTH {
        while let Some(prefix) = PREFIX.captures(&command) {
            env.extend(prefix.get(1).or(prefix.get(2)).map(|assignment| format!("{} ", assignment.as_str())));
            command = command[prefix[0].len()..].to_owned();
        }
        if [&env, &command].iter().any(|text| text.contains(['&', ';', '|', '\n', '<', '>', '`', '#'])) {
            return None;
        }
        let script = |name: &str| package["scripts"][name].as_str();
        let Some(call) = SCRIPT.captures(&command).filter(|call| script(&call[1]).is_some()) else {
            return Some((env, command));
        };
        if ["pre", "post"].iter().any(|when| script(&format!("{when}{}", &call[1])).is_some()) {
            return None;
        }
        command = format!("{}{}", script(&call[1])?.trim(), call.get(2).map_or("", |args| args.as_str()));
    }
    None
}
