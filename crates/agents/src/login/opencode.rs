//! OpenCode's logins, of which it has one for each provider.

use std::collections::BTreeSet;
use std::io;

use serde_json::{Value, json};

use super::loan::Loan;
use super::renewal::{NO_MODEL, Renewal};
use super::{Login, User, aws, google};
use crate::furnishing::read_settings;
use crate::providers::{PROVIDERS, texts};
use crate::state::{parse_settings, put};

const STORE: &str = "auth.json";
const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
const BEDROCK: &str = "amazon-bedrock";

pub(crate) struct OpenCode;

/// The user's configs, of which the later wins.
struct Configs(Vec<Value>);

impl Configs {
    fn of(user: &User) -> Self {
        let folder = user.file("XDG_CONFIG_HOME", ".config").join("opencode");
        let files = ["config.json", "opencode.json", "opencode.jsonc"].map(|name| folder.join(name));
        let files = files.into_iter().chain(user.variable("OPENCODE_CONFIG").map(|file| user.path(file)));
        Self(files.map(|file| read_settings(&file)).chain([inline(user)]).collect())
    }

    fn text(&self, keys: &[&str]) -> Option<&str> {
        self.0.iter().rev().find_map(|config| keys.iter().fold(config, |value, key| &value[key]).as_str())
    }

    fn option(&self, provider: &str, name: &str) -> Option<&str> {
        self.text(&["provider", provider, "options", name])
    }

    /// That of the model, or else all that the user has set up, since the program then chooses.
    fn providers(&self, user: &User, logins: &Value) -> BTreeSet<String> {
        if let Some(model) = user.model.as_deref().or(self.text(&["model"])) {
            let models = [model].into_iter().chain(self.text(&["small_model"]));
            return models.filter_map(|model| Some(model.split_once('/')?.0.to_owned())).collect();
        }
        let tables = self.0.iter().map(|config| &config["provider"]).chain([logins]);
        let mut providers: BTreeSet<_> =
            tables.filter_map(Value::as_object).flat_map(|all| all.keys().cloned()).collect();
        let has_key = |start: &&str| user.variable(&format!("{start}API_KEY")).is_some();
        let with_key = PROVIDERS.iter().filter(|provider| provider.variables.first().is_some_and(has_key));
        providers
            .extend(with_key.filter(|it| it.id != "google-vertex").map(|provider| provider.id.to_owned()));
        if providers.is_empty() {
            // Many people have a cloud's variables for other work, so these count only when nothing else does.
            let clouds = [
                (BEDROCK, "AWS_PROFILE"),
                (BEDROCK, "AWS_BEARER_TOKEN_BEDROCK"),
                ("google-vertex", "GOOGLE_CLOUD_PROJECT"),
            ];
            providers.extend(
                clouds
                    .iter()
                    .filter(|(_, name)| user.variable(name).is_some())
                    .map(|(cloud, _)| (*cloud).to_owned()),
            );
        }
        providers
    }
}

fn inline(user: &User) -> Value {
    parse_settings(user.variable(CONFIG_VARIABLE).unwrap_or_default().as_bytes(), CONFIG_VARIABLE)
        .unwrap_or_default()
}

/// It renews only on the way to a model, and only a token that has expired.
fn renewal(provider: &str, login: &Value, user: &User) -> Renewal {
    let model = format!("--model={provider}/{NO_MODEL}");
    let args = ["run", "--format=json", "--title=gatecrew", &model, "Say nothing."];
    let mut config = inline(user);
    put(&mut config, &["provider", provider, "models", NO_MODEL], json!({}));
    put(&mut config, &["snapshot"], false);
    put(&mut config, &["share"], "disabled");
    let variables = [
        (CONFIG_VARIABLE, &*config.to_string()),
        ("OPENCODE_PERMISSION", r#"{"*":"deny"}"#),
        ("OPENCODE_DB", ":memory:"),
        ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
        ("OPENCODE_PRINT_LOGS", "1"),
        ("OPENCODE_LOG_LEVEL", "ERROR"),
        ("PWD", "/"),
    ];
    let renewal = Renewal::by_program(&login["access"].to_string(), &user.with(variables), &args);
    Renewal { done: Some("stream error"), ..renewal }.expiring(login["expires"].as_i64(), 0)
}

impl Login for OpenCode {
    fn hint(&self) -> &'static str {
        "run `opencode auth login`, or check your provider's API key"
    }

    fn keys(&self) -> &'static [&'static str] {
        &["OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY"]
    }

    fn stores(&self) -> &'static [&'static str] {
        &[STORE]
    }

    fn providers(&self, user: &User) -> Vec<String> {
        let providers = Configs::of(user).providers(user, &read_settings(&user.folder.join(STORE)));
        providers.into_iter().chain(["opencode".into()]).collect()
    }

    fn named_variables(&self, user: &User) -> Vec<String> {
        let (configs, mut names) = (Configs::of(user), Vec::new());
        for id in self.providers(user) {
            for provider in configs.0.iter().map(|config| &config["provider"][&id]) {
                names.extend(texts(&provider["env"]));
                let options = texts(&provider["options"]).concat();
                names.extend(
                    options.split("{env:").skip(1).filter_map(|it| Some(it.split_once('}')?.0.into())),
                );
            }
        }
        names
    }

    fn loan(&self, user: &User) -> io::Result<Loan> {
        let (configs, mut logins) = (Configs::of(user), read_settings(&user.folder.join(STORE)));
        let providers = configs.providers(user, &logins);
        let mut loan = Loan::default();
        for (provider, login) in logins.as_object_mut().into_iter().flatten() {
            // GitHub's token never expires, and is kept in the place of a refresh token.
            if login["type"] != "oauth" || provider.starts_with("github-copilot") {
                continue;
            }
            loan.renewals.extend(providers.contains(provider).then(|| renewal(provider, login, user)));
            // It is not to try renewing. When the token does expire, the call is refused and goes on with the next.
            (login["refresh"], login["expires"]) = ("".into(), (1_i64 << 52).into());
        }
        if logins.as_object().is_some_and(|logins| !logins.is_empty()) {
            loan.add(STORE, logins.to_string());
        }
        if providers.contains(BEDROCK) {
            aws::lend(&mut loan, user, configs.option(BEDROCK, "profile"), logins[BEDROCK].is_object())?;
        }
        if providers.iter().any(|provider| provider.starts_with("google-vertex")) {
            google::lend(&mut loan, user)?;
        }
        Ok(loan)
    }
}
