//! A host as the config names it, or as a program asks for it.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

/// A name or an address, with one port or all. As a rule, the name can also be `*.domain` or `*`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Host {
    name: String,
    port: Option<u16>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a host; write it as \"host\", \"host:port\" or \"*.domain\", with no scheme or path")]
pub struct BadHost(String);

const LONGEST_NAME: usize = 253;

impl Host {
    /// One host. `None` if no host can have that name.
    pub fn new(name: &str, port: Option<u16>) -> Option<Self> {
        if let Ok(address) = name.trim_start_matches('[').trim_end_matches(']').parse() {
            return Some(Self::at(address, port));
        }
        let name = name.strip_suffix('.').unwrap_or(name);
        let is_label = |label: &str| {
            !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        (name.len() <= LONGEST_NAME && name.split('.').all(is_label))
            .then(|| Self { name: name.to_ascii_lowercase(), port })
    }

    pub(crate) fn at(address: IpAddr, port: Option<u16>) -> Self {
        Self { name: address.to_canonical().to_string(), port }
    }

    /// The hosts of all URLs in `text`.
    pub fn in_urls(text: &str) -> impl Iterator<Item = Self> {
        text.split("://").skip(1).filter_map(|rest| {
            let authority = rest.split(|c: char| c.is_whitespace() || "/?#\"'`<>\\,;)".contains(c)).next()?;
            let host = authority.rsplit('@').next()?;
            host.parse().ok().filter(|host: &Self| !host.name.contains('*'))
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn address(&self) -> Option<IpAddr> {
        self.name.parse().ok()
    }

    pub(crate) fn port(&self) -> Option<u16> {
        self.port
    }

    pub(crate) fn with_port(&self, port: u16) -> Self {
        Self { name: self.name.clone(), port: Some(port) }
    }

    pub fn is_everything(&self) -> bool {
        self.name == "*" && self.port.is_none()
    }

    /// Whether this, as a rule, allows `asked`. A look-up has no port, and a rule for any port allows it.
    pub fn allows(&self, asked: &Self) -> bool {
        let is_named = match self.name.strip_prefix('*') {
            Some("") => true,
            Some(ending) => asked.name.ends_with(ending) && asked.address().is_none(),
            None => self.name == asked.name,
        };
        is_named && (self.port.is_none() || asked.port.is_none() || self.port == asked.port)
    }
}

impl FromStr for Host {
    type Err = BadHost;

    fn from_str(text: &str) -> Result<Self, BadHost> {
        let parse = |text: &str| {
            let (name, port) = match text.rsplit_once(':') {
                // An IPv6 address takes a port only after brackets.
                Some((name, port)) if !name.contains(':') || name.ends_with(']') => {
                    (name, Some(port.parse().ok()?))
                }
                _ => (text, None),
            };
            match name.strip_prefix("*.") {
                _ if name == "*" => Some(Self { name: name.into(), port }),
                Some(domain) => Some(Self { name: format!("*.{}", Self::new(domain, None)?.name), port }),
                None => Self::new(name, port),
            }
        };
        parse(text.trim()).ok_or_else(|| BadHost(text.into()))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            Some(port) if self.name.contains(':') => write!(f, "[{}]:{port}", self.name),
            Some(port) => write!(f, "{}:{port}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn allows(rule: &str, asked: &str) -> bool {
        rule.parse::<Host>().unwrap().allows(&asked.parse().unwrap())
    }

    #[test]
    fn a_rule_allows_its_host_and_no_lookalike() {
        assert!(allows("a.test", "A.Test.:443") && allows("a.test:80", "a.test"));
        assert!(allows("*.a.test", "x.y.a.test:1") && allows("*", "192.0.2.1:1"));
        assert!(allows("192.0.2.1", "[::ffff:192.0.2.1]:1") && allows("2001:db8::1", "[2001:DB8:0::1]:1"));
        assert!(
            !allows("a.test", "x.a.test") && !allows("a.test", "a.test.x") && !allows("a.test:1", "a.test:2")
        );
        assert!(
            !allows("*.a.test", "a.test") && !allows("*.a.test", "xa.test") && !allows("*.2.1", "192.0.2.1")
        );
    }

    #[test]
    fn what_is_no_host_is_refused() {
        for text in ["", "https://a.test", "a.test/x", "a.test:http", "a.*.test", "*a.test", "a b", "a..b"] {
            assert!(text.parse::<Host>().is_err(), "{text}");
        }
    }

    #[test]
    fn urls_give_their_hosts_without_logins() {
        let text = r#"source = "sparse+https://me:p%40ss@a.test:8443/index", 'git+ssh://git@b.test/x' file:///c
            http://[2001:db8::1]:1/ https://*.c.test https://${HOST}/"#;
        let hosts: Vec<_> = Host::in_urls(text).map(|host| host.to_string()).collect();
        assert_eq!(hosts, ["a.test:8443", "b.test", "[2001:db8::1]:1"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn a_host_reads_back_as_it_is_shown(text in r"[\[*]?[a-cA1-2.:]{0,12}\]?(:[0-9]{1,3})?") {
            if let Ok(host) = text.parse::<Host>() {
                prop_assert_eq!(host.to_string().parse::<Host>().unwrap(), host);
            }
        }
    }
}
