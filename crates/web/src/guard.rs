//! Who may use the server.
//!
//! Agents can reach loopback, so every request needs the token. It is never a cookie, because a browser sends
//! those to every port of 127.0.0.1, where an agent may be listening.

use constant_time_eq::constant_time_eq;
use hyper::HeaderMap;

/// It has no `Debug`, so that the token can't slip into a message.
pub(crate) struct Guard {
    pub port: u16,
    pub token: String,
}

impl Guard {
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// `Host` stops a site that points its own name at loopback, and `Origin` a page on another port.
    pub fn admits(&self, headers: &HeaderMap, token: &str) -> bool {
        let values = |name: &'static str| {
            headers.get_all(name).iter().map(|value| value.to_str().unwrap_or_default()).collect::<Vec<_>>()
        };
        let [host] = values("Host")[..] else { return false };
        let (name, port) = host.rsplit_once(':').unwrap_or((host, "80"));
        let is_ours =
            (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")) && port.parse() == Ok(self.port);
        is_ours
            && values("Origin").iter().all(|origin| origin.strip_prefix("http://") == Some(host))
            && constant_time_eq(token.as_bytes(), self.token.as_bytes())
    }
}
