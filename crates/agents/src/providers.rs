//! The model providers: where each is, and which variables log in to it.

use std::ffi::OsStr;

use serde_json::Value;

use crate::furnishing::read_settings;
use crate::login::User;
use crate::{Backend, Env};

const REGION: &str = r"[a-z]{2}(-[a-z]+)+-\d";

pub(crate) struct Provider {
    /// As OpenCode spells it.
    pub id: &'static str,
    /// How the variables of its login start.
    pub variables: &'static [&'static str],
    /// A pattern, in which `{}` is an AWS region.
    hosts: &'static str,
    /// Its login opens more than models. So a command backend gets it only if a variable has one of these words.
    signs: &'static [&'static str],
}

const fn vendor(id: &'static str, variables: &'static [&'static str], hosts: &'static str) -> Provider {
    Provider { id, variables, hosts, signs: &[] }
}

#[rustfmt::skip]
pub(crate) const PROVIDERS: &[Provider] = &[
    vendor("anthropic", &["ANTHROPIC_", "CLAUDE_"], r"(api|mcp-proxy)\.anthropic\.com|(platform\.)?claude\.(ai|com)"),
    vendor("openai", &["OPENAI_", "CODEX_"], r"(gov\.)?((api|auth)\.openai|chatgpt)\.com"),
    vendor("google", &["GEMINI_", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_"],
        r"(generativelanguage|cloudcode-pa|oauth2|www)\.googleapis\.com"),
    Provider { signs: &["VERTEX"], ..vendor("google-vertex", &["GOOGLE_"],
        r"(([a-z]+-[a-z]+\d+-)?aiplatform(\.[a-z]+\.rep)?|oauth2|sts|iamcredentials)\.googleapis\.com") },
    Provider { signs: &["BEDROCK"], ..vendor("amazon-bedrock", &["AWS_"],
        r"(bedrock[a-z-]*|aws-external-anthropic|sts)\.{}\.(amazonaws\.com|api\.aws)") },
    Provider { signs: &["AZURE_OPENAI", "FOUNDRY"], ..vendor("azure", &["AZURE_OPENAI_", "AZURE_API_", "AZURE_CLIENT_"],
        r"[a-z0-9-]+\.(services\.ai|openai|cognitiveservices)\.azure\.com|login\.microsoftonline\.com") },
    // Its token is also one for GitHub, so only Copilot CLI gets it.
    vendor("github-copilot", &[], r"api(\.[a-z]+)?\.githubcopilot\.com|api\.github\.com"),
    vendor("opencode", &["OPENCODE_"], r"((api|models)\.)?opencode\.ai|models\.dev"),
    vendor("openrouter", &["OPENROUTER_"], r"openrouter\.ai"),
    vendor("cerebras", &["CEREBRAS_"], r"api\.cerebras\.ai"),
    vendor("cohere", &["COHERE_"], r"api\.cohere\.com"),
    vendor("deepseek", &["DEEPSEEK_"], r"api\.deepseek\.com"),
    vendor("groq", &["GROQ_"], r"api\.groq\.com"),
    vendor("mistral", &["MISTRAL_"], r"(api|codestral)\.mistral\.ai"),
    vendor("togetherai", &["TOGETHER_"], r"api\.together\.xyz"),
    vendor("xai", &["XAI_"], r"api\.x\.ai"),
];

impl Provider {
    /// An id may go on after the provider's, as `google-vertex-anthropic` does.
    pub fn of(id: &str) -> Option<&'static Self> {
        PROVIDERS.iter().filter(|known| id.starts_with(known.id)).max_by_key(|known| known.id.len())
    }

    pub fn pattern(&self) -> String {
        format!("(?-u)^({})$", self.hosts.replace("{}", REGION))
    }
}

/// A provider's entry in the list that OpenCode keeps of some hundred.
pub(crate) fn listed(user: &User, id: &str) -> Value {
    read_settings(&user.file("XDG_CACHE_HOME", ".cache").join("opencode/models.json"))[id].clone()
}

impl Backend {
    /// The ids of those that it would use. A command backend may use any.
    pub(crate) fn providers(&self, user: Option<&User>, env: &Env) -> Vec<String> {
        if let Some((program, user)) = self.program.zip(user) {
            return program.login().providers(user);
        }
        let is_given = |sign: &&str| env.iter().any(|(name, _)| name.to_string_lossy().contains(sign));
        let used = PROVIDERS.iter().filter(|it| it.signs.is_empty() || it.signs.iter().any(is_given));
        used.map(|provider| provider.id.to_owned()).collect()
    }

    /// The test for whether a variable is part of the login that it uses in the user's `env`.
    pub fn logs_in_with(&self, env: &Env, model: Option<&str>) -> impl Fn(&OsStr) -> bool + use<> {
        let user = User::new(self, env, model.and_then(|model| self.model(model)).as_deref());
        let mut starts = Vec::from_iter(self.program.map(|program| program.name().to_uppercase() + "_"));
        let mut names = Vec::new();
        for id in self.providers(user.as_ref(), env) {
            match (Provider::of(&id), &user) {
                (Some(known), _) => starts.extend(known.variables.iter().map(|&start| start.to_owned())),
                (None, Some(user)) => names.extend(texts(&listed(user, &id)["env"])),
                (None, None) => {}
            }
        }
        if let Some((program, user)) = self.program.zip(user.as_ref()) {
            names.extend(program.login().named_variables(user));
        }
        move |variable| {
            let variable = variable.to_string_lossy();
            starts.iter().any(|start| variable.starts_with(start))
                || names.iter().any(|name| *name == variable)
        }
    }
}

/// All strings in `value`, however deep.
pub(crate) fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEYS: &str =
        "ANTHROPIC_API_KEY OPENAI_API_KEY AWS_SECRET_ACCESS_KEY COPILOT_GITHUB_TOKEN OWN_KEY GH_TOKEN";

    fn given(backend: &str, more: &[(&str, &str)]) -> String {
        let env: Vec<_> =
            [("HOME", "/nonexistent")].iter().chain(more).map(|(k, v)| (k.into(), v.into())).collect();
        let is_given = Backend::named(backend, &[]).logs_in_with(&env, None);
        KEYS.split(' ').filter(|key| is_given(key.as_ref())).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_backend_gets_its_own_login_alone() {
        assert!(regex::RegexSet::new(PROVIDERS.iter().map(Provider::pattern)).is_ok());
        assert_eq!(given("claude", &[]), "ANTHROPIC_API_KEY");
        assert_eq!(
            given("claude", &[("CLAUDE_CODE_USE_BEDROCK", "1"), ("ANTHROPIC_API_KEY", "a")]),
            "ANTHROPIC_API_KEY AWS_SECRET_ACCESS_KEY"
        );
        assert_eq!(given("codex", &[]), "OPENAI_API_KEY");
        assert_eq!(given("copilot", &[]), "COPILOT_GITHUB_TOKEN");
        assert_eq!(given("script", &[]), "ANTHROPIC_API_KEY OPENAI_API_KEY");
        let config = r#"{"model": "own/m", "provider": {"own": {"options": {"apiKey": "{env:OWN_KEY}"}}}}"#;
        assert_eq!(given("opencode", &[("OPENCODE_CONFIG_CONTENT", config)]), "OWN_KEY");
    }
}
