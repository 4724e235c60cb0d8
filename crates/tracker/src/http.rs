//! JSON over HTTP to one origin, and the waiting that an outage or a rate limit takes.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderMap, Method, Request, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::error::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(30);
/// The longest reply, in bytes.
const LONGEST: u64 = 32 << 20;
const REDIRECTS: usize = 3;
/// The most pages of one list.
pub(crate) const PAGES: usize = 1000;

/// Given the reason and the time to wait. False if it was stopped.
type Sleep = dyn Fn(&str, Duration) -> bool + Send + Sync;

/// How long one request may be waited for.
#[derive(Clone)]
pub struct Patience {
    pub outage: Duration,
    pub rate_limit: Duration,
    pub sleep: Arc<Sleep>,
}

impl Patience {
    /// Tries once.
    pub fn none() -> Self {
        Self { outage: Duration::ZERO, rate_limit: Duration::ZERO, sleep: Arc::new(|_, _| true) }
    }
}

pub(crate) struct Client {
    pub service: &'static str,
    agent: Agent,
    /// The token goes to this scheme, host and port alone.
    origin: String,
    authorization: String,
    patience: Patience,
}

pub(crate) struct Reply {
    pub status: u16,
    /// Null if it isn't JSON.
    pub body: Value,
    headers: HeaderMap,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.header(name)?.trim().parse().ok()
    }

    pub fn retry_after(&self) -> Option<Duration> {
        self.number("retry-after").map(|seconds| Duration::from_secs(seconds.max(0).unsigned_abs()))
    }
}

/// The time from now to a moment in Unix milliseconds.
pub(crate) fn until(millis: i64) -> Duration {
    Duration::from_millis(millis.saturating_sub(Timestamp::now().as_millisecond()).max(0).unsigned_abs())
}

pub fn host_of(url: &str) -> Option<String> {
    Some(url.parse::<Uri>().ok()?.host()?.to_lowercase())
}

fn origin_of(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    Some(format!("{}://{}", uri.scheme_str()?, uri.authority()?).to_lowercase())
}

/// Those that the system trusts, a company's own among them, or that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
fn system_roots() -> RootCerts {
    let found = rustls_native_certs::load_native_certs().certs;
    // A bare container has none.
    if found.is_empty() {
        return RootCerts::WebPki;
    }
    found.iter().map(|root| Certificate::from_der(root).to_owned()).into()
}

impl Client {
    pub fn new(service: &'static str, url: &str, authorization: String, patience: Patience) -> Result<Self> {
        let local = host_of(url).is_some_and(|host| {
            host == "localhost"
                || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        });
        let safe =
            |origin: &String| origin.starts_with("https://") || (local && origin.starts_with("http://"));
        let origin = origin_of(url).filter(safe).ok_or_else(|| Error::Address(url.to_owned()))?;
        #[allow(
            deprecated,
            reason = "the alternative adds post-quantum key exchange, and minutes to every build"
        )]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(cryptography);
        let tls = if origin.starts_with("https:") { tls.root_certs(system_roots()) } else { tls };
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            .max_redirects(0)
            // A kept connection that the server has closed would look like a lost reply.
            .max_idle_connections(0)
            .user_agent(concat!("gatecrew/", env!("CARGO_PKG_VERSION")));
        let config = if local { config.proxy(None) } else { config };
        Ok(Self { service, agent: config.build().into(), origin, authorization, patience })
    }

    /// One try.
    pub fn send(&self, method: &Method, url: &str, body: Option<&Value>) -> Result<Reply> {
        let mut url = url.to_owned();
        for _ in 0..=REDIRECTS {
            if origin_of(&url).as_ref() != Some(&self.origin) {
                return Err(self.refused("it points to another host, where the token must not go"));
            }
            let reply = self.exchange(method, &url, body).map_err(|error| match error {
                ureq::Error::BodyExceedsLimit(_) => self.refused("its reply is over 32 MiB"),
                ureq::Error::Http(_) => {
                    self.refused("the token or the address has characters that HTTP can't carry")
                }
                // Rustls's error arrives as one of I/O.
                error if error.to_string().contains("invalid peer certificate") => {
                    Error::Certificate { service: self.service, why: self.quote(&error.to_string()) }
                }
                error => Error::Passing(self.quote(&error.to_string())),
            })?;
            match reply.header("location").filter(|_| matches!(reply.status, 301 | 302 | 307 | 308)) {
                Some(path) if path.starts_with('/') => url = format!("{}{path}", self.origin),
                Some(next) => url = next.to_owned(),
                None => return Ok(reply),
            }
        }
        Err(self.refused("it redirects without end"))
    }

    fn exchange(&self, method: &Method, url: &str, body: Option<&Value>) -> Result<Reply, ureq::Error> {
        let request = Request::builder().method(method).uri(url);
        let request =
            request.header("Authorization", &self.authorization).header("Accept", "application/json");
        let response = match body {
            Some(body) => {
                self.agent.run(request.header("Content-Type", "application/json").body(body.to_string())?)
            }
            None => self.agent.run(request.body(())?),
        };
        let (head, mut body) = response?.into_parts();
        let bytes = body.with_config().limit(LONGEST).read_to_vec()?;
        let body = serde_json::from_slice(&bytes).unwrap_or_default();
        Ok(Reply { status: head.status.as_u16(), body, headers: head.headers })
    }

    /// The text at the address that `url` redirects to. That one is signed, and gets no token.
    pub fn download(&self, url: &str) -> Result<String> {
        let failed = |error: ureq::Error| Error::Passing(self.quote(&error.to_string()));
        let reply = self.exchange(&Method::GET, url, None).map_err(failed)?;
        let is_safe = |to: &&str| to.starts_with("https://") || origin_of(to).as_ref() == Some(&self.origin);
        let to =
            reply.header("location").filter(is_safe).ok_or_else(|| self.refused("it has no such file"))?;
        let mut response = self.agent.get(to).call().map_err(failed)?;
        if !response.status().is_success() {
            return Err(self.refused("it has no such file"));
        }
        response.body_mut().with_config().limit(LONGEST).lossy_utf8(true).read_to_string().map_err(failed)
    }

    /// Repeats `attempt` through outages and rate limits. One that writes has to look first.
    pub fn retry<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let (mut failing, mut limited) = (Duration::ZERO, Duration::ZERO);
        let mut backoff = Duration::from_millis(500);
        loop {
            let began = Instant::now();
            let (mut why, wait, spent, most) = match attempt() {
                Err(Error::Passing(why)) => {
                    failing += began.elapsed();
                    (why, backoff.min(Duration::from_secs(15)), &mut failing, self.patience.outage)
                }
                Err(error @ Error::Limited(wait)) => {
                    let wait = wait.unwrap_or_default().max(backoff);
                    (error.to_string(), wait, &mut limited, self.patience.rate_limit)
                }
                ended => return ended,
            };
            *spent = spent.saturating_add(wait);
            if *spent > most {
                if let Some(end) = Timestamp::now().checked_add(wait).ok().filter(|_| wait > backoff) {
                    why = format!("{why} until {}", end.strftime("%Y-%m-%d %H:%M:%S UTC"));
                }
                return Err(Error::Outage { service: self.service, why });
            }
            if !(self.patience.sleep)(&format!("{}: {why}", self.service), wait) {
                return Err(Error::Stopped);
            }
            backoff = (backoff * 2).min(Duration::from_mins(5));
        }
    }

    pub fn refused(&self, why: &str) -> Error {
        Error::Refused { service: self.service, why: self.quote(why) }
    }

    /// A server's words, short and without the token, which some repeat.
    pub fn quote(&self, words: &str) -> String {
        let token = self.authorization.trim_start_matches("Bearer ");
        words.replace(token, "[token]").chars().filter(|c| !c.is_control()).take(400).collect()
    }
}

/// A string of a reply, empty if it is null.
pub(crate) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    fn client(url: &str, patience: Patience) -> Result<Client> {
        Client::new("Test", url, "Bearer a-secret".into(), patience)
    }

    #[test]
    fn plain_http_is_only_for_this_machine() {
        for url in
            ["https://tracker.example/api", "http://127.0.0.1:1/x", "http://[::1]/", "http://localhost"]
        {
            assert!(client(url, Patience::none()).is_ok(), "{url}");
        }
        for url in [
            "http://tracker.example",
            "http://localhost@tracker.example",
            "tracker.example",
            "ftp://localhost",
        ] {
            assert!(matches!(client(url, Patience::none()), Err(Error::Address(_))), "{url}");
        }
    }

    #[test]
    fn an_outage_is_waited_for_in_growing_steps_and_never_quotes_the_token() {
        let slept = Arc::new(Mutex::new(Vec::new()));
        let record = slept.clone();
        let sleep = Arc::new(move |_: &str, time: Duration| {
            record.lock().unwrap().push(time.as_millis());
            true
        });
        let patience = Patience { outage: Duration::from_secs(50), sleep, ..Patience::none() };
        let client = client("http://localhost", patience).unwrap();
        let error = client.retry::<()>(|| Err(Error::Passing(client.quote("bad a-secret")))).unwrap_err();
        assert!(error.to_string().starts_with("Test can't be used now: bad [token]"), "{error}");
        assert_eq!(*slept.lock().unwrap(), [500, 1000, 2000, 4000, 8000, 15_000, 15_000]);
    }

    #[test]
    fn a_stop_ends_the_wait() {
        let patience =
            Patience { rate_limit: Duration::MAX, sleep: Arc::new(|_, _| false), ..Patience::none() };
        let waited = client("http://localhost", patience).unwrap().retry::<()>(|| Err(Error::Limited(None)));
        assert!(matches!(waited, Err(Error::Stopped)));
    }
}
