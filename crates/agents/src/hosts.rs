//! The hosts that a call needs: its model provider's, its servers', and those that the user's settings already allow.

use std::sync::LazyLock;

use gatecrew_network::Host;
use regex::RegexSet;
use serde_json::Value;

use crate::login::User;
use crate::providers::{Provider, listed};
use crate::{Backend, Request};

/// A variable that starts like this and holds a URL names a model's server.
const VENDORS: [&str; 12] = [
    "ANTHROPIC_",
    "AWS_ENDPOINT_URL_BEDROCK",
    "AZURE_OPENAI_",
    "CLAUDE_",
    "CODEX_",
    "COPILOT_",
    "GEMINI_",
    "GOOGLE_GEMINI_",
    "GOOGLE_VERTEX_",
    "OLLAMA_",
    "OPENAI_",
    "OPENROUTER_",
];

pub struct Hosts {
    providers: LazyLock<RegexSet, Box<dyn FnOnce() -> RegexSet + Send>>,
    named: Vec<Host>,
}

impl Hosts {
    pub fn allows(&self, host: &Host) -> bool {
        self.providers.is_match(host.name()) || self.named.iter().any(|rule| rule.allows(host))
    }
}

impl Backend {
    /// `local` has the user's own settings for this checkout, which the repository doesn't hold.
    pub fn hosts(&self, request: &Request, local: &[Value]) -> Hosts {
        let (user, equipment) = (User::new(self, &request.env, request.model.as_deref()), &request.equipment);
        let variables =
            request.env.iter().map(|(name, value)| (name.to_string_lossy(), value.to_string_lossy()));
        let mut named = Vec::new();
        for (name, value) in variables {
            in_settings(&name, &value.into(), &mut named);
        }
        equipment.users.iter().chain(local).for_each(|settings| in_settings("", settings, &mut named));
        for server in &equipment.servers {
            named.extend(["url", "httpUrl"].iter().flat_map(|key| in_url(&server.definition[key])));
        }
        let ids = self.providers(user.as_ref(), &request.env);
        let unknown = ids.iter().filter(|id| Provider::of(id).is_none());
        named.extend(
            user.iter().flat_map(|user| unknown.clone().flat_map(|id| in_url(&listed(user, id)["api"]))),
        );
        let providers = move || {
            let patterns = ids.iter().filter_map(|id| Provider::of(id)).map(Provider::pattern);
            RegexSet::new(patterns).expect("the patterns are fixed and tested")
        };
        Hosts { providers: LazyLock::new(Box::new(providers)), named }
    }
}

fn in_url(value: &Value) -> Vec<Host> {
    Host::in_urls(value.as_str().unwrap_or_default()).collect()
}

/// Adds the model servers and the allowed domains that `value` names, whose `key` it is.
fn in_settings(key: &str, value: &Value, hosts: &mut Vec<Host>) {
    let plain = key.to_lowercase().replace(['_', '-'], "");
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| in_settings(key, value, hosts)),
        Value::Array(items) => items.iter().for_each(|item| in_settings(key, item, hosts)),
        Value::String(text) => match &*plain {
            "baseurl" | "chatgptbaseurl" | "openaibaseurl" if key != "BASE_URL" => {
                hosts.extend(in_url(value))
            }
            "alloweddomains" | "allowedurls" => hosts.extend(text.parse().into_iter().chain(in_url(value))),
            "allow" => {
                let domain = text.strip_prefix("WebFetch(domain:").and_then(|rule| rule.strip_suffix(')'));
                hosts.extend(domain.and_then(|domain| domain.parse().ok()));
            }
            _ if VENDORS.iter().any(|start| key.starts_with(start)) => hosts.extend(in_url(value)),
            _ => {}
        },
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Those of `hosts` that a call may reach.
    fn allowed(backend: &str, env: &[(&str, &str)], settings: Value, hosts: &str) -> String {
        let mut request = Request::new("", "/".into(), "/".into(), "/".into());
        request.env =
            env.iter().chain([&("HOME", "/nonexistent")]).map(|(k, v)| (k.into(), v.into())).collect();
        request.equipment.users = vec![settings];
        let allowed = Backend::named(backend, &[]).hosts(&request, &[]);
        hosts.split(' ').filter(|host| allowed.allows(&host.parse().unwrap())).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_program_reaches_its_own_provider_alone() {
        let hosts = "api.anthropic.com api.openai.com bedrock-runtime.us-east-1.amazonaws.com \
            bedrock.s3.amazonaws.com api.anthropic.com.a.test";
        assert_eq!(allowed("claude", &[], json!({}), hosts), "api.anthropic.com");
        assert_eq!(allowed("codex", &[], json!({}), hosts), "api.openai.com");
        assert_eq!(allowed("script", &[], json!({}), hosts), "api.anthropic.com api.openai.com");
        let bedrock = [("CLAUDE_CODE_USE_BEDROCK", "1")];
        assert_eq!(allowed("claude", &bedrock, json!({}), hosts), "bedrock-runtime.us-east-1.amazonaws.com");
    }

    #[test]
    fn settings_and_variables_name_more() {
        let env = [("OPENAI_BASE_URL", "https://a.test/v1"), ("BASE_URL", "https://b.test")];
        let settings = json!({
            "permissions": {"allow": ["WebFetch(domain:c.test)"], "deny": ["WebFetch(domain:d.test)"]},
            "sandbox": {"network": {"allowedDomains": ["*.e.test"]}},
            "model_providers": {"own": {"base_url": "http://f.test:8000"}},
            "$schema": "https://g.test/schema.json",
        });
        let hosts = "a.test b.test c.test d.test x.e.test f.test:8000 f.test:22 g.test";
        assert_eq!(allowed("claude", &env, settings, hosts), "a.test c.test x.e.test f.test:8000");
    }
}
