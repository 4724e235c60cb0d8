//! Claude Code's logins: a subscription, a key, a helper that prints one, or a cloud's.

use std::ffi::OsString;
use std::io;
use std::time::Duration;

use serde_json::Value;

use super::helper::{Helper, LIFE};
use super::loan::{Content, Loan, printing};
use super::renewal::{NO_MODEL, Renewal};
use super::{Login, User, aws, google, keychain, read};
use crate::furnishing::read_settings;

const STORE: &str = ".credentials.json";
const SETTINGS: &str = "settings.json";
/// Moves the login away from the program's folder, and changes its name in the Keychain.
const STORE_VARIABLE: &str = "CLAUDE_SECURESTORAGE_CONFIG_DIR";
/// It renews a token that has less than five minutes left.
const EARLY_SECONDS: i64 = 240;
/// The settings whose commands print a secret.
const HELPERS: [&str; 3] = ["apiKeyHelper", "awsCredentialExport", "customHeadersHelper"];
/// The variables that name a certificate or a token.
const NAMED_FILES: [&str; 3] =
    ["CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY", "ANTHROPIC_IDENTITY_TOKEN_FILE"];

/// It would renew at a start with no request too, but then exits without waiting for a slow server's answer.
const RENEW: &[&str] = &[
    "-p",
    "Say nothing.",
    "--tools=",
    "--no-session-persistence",
    "--strict-mcp-config",
    "--setting-sources=user",
    r#"--settings={"disableAllHooks":true}"#,
    "--model",
    NO_MODEL,
];

pub(crate) struct Claude;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Provider {
    Anthropic,
    Aws,
    Google,
    Azure,
}

/// The user's settings, and the user with the variables that those set.
fn configured(user: &User) -> (Value, User, Provider) {
    let settings = read_settings(&user.folder.join(SETTINGS));
    let spelt = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let variables = settings["env"].as_object().into_iter().flatten();
    let variables: Vec<_> = variables.map(|(name, value)| (name.as_str(), spelt(value))).collect();
    let user = user.with(variables.iter().map(|(name, value)| (*name, value.as_str())));
    let switches = [
        ("BEDROCK", Provider::Aws),
        ("MANTLE", Provider::Aws),
        ("ANTHROPIC_AWS", Provider::Aws),
        ("VERTEX", Provider::Google),
        ("ANTHROPIC_GOOGLE_CLOUD", Provider::Google),
        ("FOUNDRY", Provider::Azure),
    ];
    let chosen = switches.into_iter().find(|(name, _)| user.is_on(&format!("CLAUDE_CODE_USE_{name}")));
    (settings, user, chosen.map_or(Provider::Anthropic, |(_, provider)| provider))
}

fn command<'a>(settings: &'a Value, name: &str) -> Option<&'a str> {
    settings[name].as_str().filter(|command| !command.trim().is_empty())
}

/// The folder of logins, if a variable names it. An empty one of its own stands for the default.
fn named_folder(user: &User) -> Option<&str> {
    let is_set = user.env.iter().any(|(name, _)| name == STORE_VARIABLE);
    user.variable(if is_set { STORE_VARIABLE } else { "CLAUDE_CONFIG_DIR" })
}

fn in_keychain(ending: &str, user: &User) -> Option<Vec<u8>> {
    cfg!(target_os = "macos").then(|| keychain::read(ending, named_folder(user), user)).flatten()
}

fn stored(user: &User) -> io::Result<Option<Value>> {
    let file = user.path(named_folder(user).unwrap_or(".claude")).join(STORE);
    let bytes = in_keychain("-credentials", user).map_or_else(|| read(&file), |bytes| Ok(Some(bytes)))?;
    Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}

/// Each MCP server's login has one too.
fn drop_refresh_tokens(login: &mut Value) {
    if let Some(fields) = login.as_object_mut() {
        fields.shift_remove("refreshToken");
        fields.values_mut().for_each(drop_refresh_tokens);
    }
}

impl Login for Claude {
    fn hint(&self) -> &'static str {
        "run `claude auth login`, or check ANTHROPIC_API_KEY"
    }

    fn keys(&self) -> &'static [&'static str] {
        &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"]
    }

    fn stores(&self) -> &'static [&'static str] {
        &[STORE]
    }

    fn is_set_up(&self, user: &User) -> bool {
        let (settings, user, provider) = configured(user);
        provider != Provider::Anthropic
            || command(&settings, "apiKeyHelper").is_some()
            || self.keys().iter().any(|name| user.variable(name).is_some())
            || stored(&user).is_ok_and(|login| login.is_some())
    }

    fn providers(&self, user: &User) -> Vec<String> {
        let id = match configured(user).2 {
            Provider::Anthropic => "anthropic",
            Provider::Aws => "amazon-bedrock",
            Provider::Google => "google-vertex",
            Provider::Azure => "azure",
        };
        vec![id.into()]
    }

    /// A cloud is reached with some of these too.
    fn named_variables(&self, user: &User) -> Vec<String> {
        let names = user.env.iter().map(|(name, _)| name.to_string_lossy().into_owned());
        names.filter(|name| name.starts_with("ANTHROPIC_")).collect()
    }

    fn loan(&self, user: &User) -> io::Result<Loan> {
        let (settings, configured, provider) = configured(user);
        let mut loan = Loan { readable: configured.files(&NAMED_FILES), ..Loan::default() };
        let helper = |name| command(&settings, name);
        if let Some(mut login) = stored(user)? {
            let has_key = self.keys().iter().any(|name| configured.variable(name).is_some());
            let is_used = provider == Provider::Anthropic && !has_key && helper("apiKeyHelper").is_none();
            let tokens = &login["claudeAiOauth"];
            if is_used && tokens["refreshToken"].as_str().is_some_and(|token| !token.is_empty()) {
                let mut renewal = Renewal::by_program(&tokens["accessToken"].to_string(), user, RENEW);
                let quiet = [("CLAUDE_CODE_MAX_RETRIES", "1"), ("DISABLE_AUTOUPDATER", "1")];
                renewal.env = user.with(quiet).env;
                let expires = tokens["expiresAt"].as_f64().map(|at| at as i64);
                loan.renewals.push(renewal.expiring(expires, EARLY_SECONDS));
            }
            drop_refresh_tokens(&mut login);
            loan.add(STORE, login.to_string());
        }
        // Elsewhere it keeps a Console key in this file anyway.
        if let Some(key) = in_keychain("", user) {
            loan.edit(".claude.json", &["primaryApiKey"], move |_| String::from_utf8_lossy(&key).into());
        }

        let life = configured.variable("CLAUDE_CODE_API_KEY_HELPER_TTL_MS").and_then(|ms| ms.parse().ok());
        let life = life.map_or(LIFE, Duration::from_millis);
        let is_used = |name: &&str| *name != "awsCredentialExport" || provider == Provider::Aws;
        for (name, script) in
            HELPERS.into_iter().filter(is_used).filter_map(|name| Some((name, helper(name)?)))
        {
            let printed = Helper { life, ..Helper::shell(name, script, &configured) };
            loan.files.push((name.to_owned(), Content::Printed(printed)));
            loan.edit(SETTINGS, &[name], move |folder| printing(&folder.join(name)).into());
        }
        let signs_in = match provider {
            Provider::Aws => {
                let has_own = helper("awsCredentialExport").is_some()
                    || ["BEDROCK", "MANTLE"]
                        .iter()
                        .any(|to| configured.is_on(&format!("CLAUDE_CODE_SKIP_{to}_AUTH")));
                aws::lend(&mut loan, &configured, None, has_own)?;
                Some("awsAuthRefresh")
            }
            Provider::Google => {
                google::lend(&mut loan, &configured)?;
                Some("gcpAuthRefresh")
            }
            Provider::Anthropic | Provider::Azure => None,
        };
        if let Some((name, script)) = signs_in.and_then(|name| Some((name, helper(name)?))) {
            let command = ["/bin/sh", "-c", script].map(OsString::from).into();
            let env = configured.env.clone();
            loan.renewals.push(Renewal { token: name.to_owned(), command, env, ..Renewal::default() });
            loan.edit(SETTINGS, &[name], |_| Value::Null);
        }

        for (name, file) in
            loan.pointers.clone().into_iter().filter(|(name, _)| !settings["env"][name].is_null())
        {
            loan.edit(SETTINGS, &["env", name], move |folder| folder.join(&file).to_string_lossy().into());
        }
        // The Keychain has no item for the stand-in folder, so on macOS too it reads the lent file.
        loan.pointers.push((STORE_VARIABLE, String::new()));
        Ok(loan)
    }
}
