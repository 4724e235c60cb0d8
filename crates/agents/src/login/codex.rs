//! Codex's logins: a ChatGPT account, a key, or those of a provider in the user's config.

use std::io;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::helper::{Helper, LIFE};
use super::loan::{Content, Loan};
use super::renewal::Renewal;
use super::{Login, User, aws};
use crate::furnishing::read_settings;

const STORE: &str = "auth.json";
const CONFIG: &str = "config.toml";
/// It would try to renew a token that has less than five minutes left.
const EARLY_SECONDS: i64 = 360;
/// For its app server, whose answer to the second request comes once the new tokens are saved.
const RENEW: &str = r#"{"id":"start","method":"initialize","params":{"clientInfo":{"name":"gatecrew","version":"1"}}}
{"method":"initialized"}
{"id":"gatecrew-renewal","method":"account/read","params":{"refreshToken":true}}
"#;

pub(crate) struct Codex;

/// The name and the settings of the provider that the user's config chooses.
fn provider(user: &User) -> (String, Value) {
    let config = read_settings(&user.folder.join(CONFIG));
    let profile = &config["profiles"][config["profile"].as_str().unwrap_or_default()];
    let name = profile["model_provider"].as_str().or(config["model_provider"].as_str()).unwrap_or("openai");
    (name.to_owned(), config["model_providers"][name].clone())
}

fn uses_openai_login(name: &str, provider: &Value) -> bool {
    name == "openai" || provider["requires_openai_auth"] == true
}

fn is_bedrock(name: &str, provider: &Value) -> bool {
    name.starts_with("amazon-bedrock") || provider["aws"].is_object()
}

/// When a JSON web token expires, in Unix milliseconds.
fn expiry(token: &str) -> Option<i64> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_i64()?.checked_mul(1000)
}

impl Login for Codex {
    fn hint(&self) -> &'static str {
        "run `codex login`, or check your provider's API key"
    }

    fn keys(&self) -> &'static [&'static str] {
        &["CODEX_API_KEY", "CODEX_ACCESS_TOKEN"]
    }

    fn stores(&self) -> &'static [&'static str] {
        &[STORE]
    }

    fn providers(&self, user: &User) -> Vec<String> {
        let (name, provider) = provider(user);
        let used = [
            ("openai", uses_openai_login(&name, &provider)),
            ("amazon-bedrock", is_bedrock(&name, &provider)),
        ];
        used.into_iter().filter(|(_, is_used)| *is_used).map(|(id, _)| id.into()).collect()
    }

    fn named_variables(&self, user: &User) -> Vec<String> {
        let (_, provider) = provider(user);
        ["env_key", "env_http_headers"]
            .iter()
            .flat_map(|key| crate::providers::texts(&provider[key]))
            .collect()
    }

    fn loan(&self, user: &User) -> io::Result<Loan> {
        let (name, provider) = provider(user);
        let mut loan = Loan::default();
        let mut login = read_settings(&user.folder.join(STORE));
        if let Some(token) = login.pointer_mut("/tokens/refresh_token").filter(|token| **token != "") {
            // It can't read a login without this field.
            *token = "".into();
            if uses_openai_login(&name, &provider)
                && self.keys().iter().all(|key| user.variable(key).is_none())
            {
                let token = login["tokens"]["access_token"].as_str().unwrap_or_default();
                let renewal = Renewal::by_program(token, user, &["app-server"]);
                let renewal = Renewal { input: RENEW, done: Some("gatecrew-renewal"), ..renewal };
                loan.renewals.push(renewal.expiring(expiry(token), EARLY_SECONDS));
            }
        }
        if login.as_object().is_some_and(|login| !login.is_empty()) {
            loan.add(STORE, login.to_string());
        }
        if let Some(program) = provider["auth"]["command"].as_str() {
            let auth = &provider["auth"];
            let args = auth["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
            // Its folder counts from that of the config.
            let folder = user.folder.join(auth["cwd"].as_str().unwrap_or("."));
            let start = ["/bin/sh", "-c", r#"cd "$0" && exec "$@""#, folder.to_str().unwrap_or("."), program];
            let command: Vec<_> = start.into_iter().chain(args).collect();
            let life =
                auth["refresh_interval_ms"].as_u64().filter(|ms| *ms > 0).map_or(LIFE, Duration::from_millis);
            let helper = Helper { life, ..Helper::new(&format!("auth.command of {name}"), &command, user) };
            loan.files.push(("provider-key".to_owned(), Content::Printed(helper)));
            loan.edit(CONFIG, &["model_providers", &name, "auth"], move |folder| {
                json!({"command": "cat", "args": [folder.join("provider-key")], "refresh_interval_ms": life.as_millis()})
            });
        }
        if is_bedrock(&name, &provider) {
            aws::lend(&mut loan, user, provider["aws"]["profile"].as_str(), provider["auth"].is_object())?;
        }
        Ok(loan)
    }
}
