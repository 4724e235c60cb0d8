//! The user's own proxy, and connections made as their programs would make them.

use std::error::Error;
use std::ffi::OsString;

use hyper::Uri;
use hyper::header::HeaderValue;
use hyper::rt::{Read, Write};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tower_service::Service;

use crate::Host;

/// Programs read each of these in either case.
pub(crate) const PROXIES: [&str; 3] = ["http_proxy", "https_proxy", "all_proxy"];
pub(crate) const EXCEPTIONS: &str = "no_proxy";

pub(crate) type Failure = Box<dyn Error + Send + Sync>;

pub(crate) trait Stream: Read + Write + Unpin + Send {}

impl<T: Read + Write + Unpin + Send> Stream for T {}

pub(crate) struct Upstream {
    matcher: Matcher,
    /// The proxies themselves.
    pub hosts: Vec<Host>,
}

/// A connection on which to send a plain HTTP request.
pub(crate) enum Plain {
    ToHost(Box<dyn Stream>),
    /// With the login that the proxy wants.
    ToProxy(Box<dyn Stream>, Option<HeaderValue>),
}

impl Upstream {
    pub fn new(env: &[(OsString, OsString)]) -> Self {
        let value = |name: &str| {
            let exactly = |name: &str| env.iter().rfind(|(key, value)| key == name && !value.is_empty());
            let found = exactly(name).or_else(|| exactly(&name.to_uppercase()));
            found.map(|(_, value)| value.to_string_lossy().into_owned()).unwrap_or_default()
        };
        let [http, https, all] = PROXIES.map(value);
        let hosts = [&http, &https, &all].into_iter().filter_map(|proxy| {
            let uri: Uri = proxy.parse().ok()?;
            Host::new(uri.host()?, Some(port_of(&uri)))
        });
        let hosts = hosts.collect();
        let matcher = Matcher::builder().http(http).https(https).all(all).no(value(EXCEPTIONS)).build_lossy();
        Self { matcher, hosts }
    }

    /// A stream of bytes to the host of `to`.
    pub async fn connect(&self, to: &Uri) -> Result<Box<dyn Stream>, Failure> {
        let Some(proxy) = self.matcher.intercept(to) else { return call(tcp(), to).await };
        if is_socks(&proxy) {
            let socks = SocksV5::new(proxy.uri().clone(), tcp());
            return match proxy.raw_auth() {
                Some((user, password)) => call(socks.with_auth(user.into(), password.into()), to).await,
                None => call(socks, to).await,
            };
        }
        match proxy.uri().scheme_str() {
            Some("https") => call(tunnel(&proxy, tls()?), to).await,
            _ => call(tunnel(&proxy, tcp()), to).await,
        }
    }

    /// Many proxies make tunnels to port 443 alone, so they get plain requests as they are.
    pub async fn connect_plain(&self, to: &Uri) -> Result<Plain, Failure> {
        let Some(proxy) = self.matcher.intercept(to).filter(|proxy| !is_socks(proxy)) else {
            return Ok(Plain::ToHost(self.connect(to).await?));
        };
        let stream = match proxy.uri().scheme_str() {
            Some("https") => call(tls()?, proxy.uri()).await?,
            _ => call(tcp(), proxy.uri()).await?,
        };
        Ok(Plain::ToProxy(stream, proxy.basic_auth().cloned()))
    }
}

pub(crate) fn port_of(uri: &Uri) -> u16 {
    uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 })
}

fn is_socks(proxy: &Intercept) -> bool {
    proxy.uri().scheme_str().is_some_and(|scheme| scheme.starts_with("socks"))
}

fn tcp() -> HttpConnector {
    let mut connector = HttpConnector::new();
    connector.enforce_http(false);
    connector.set_nodelay(true);
    connector
}

/// It trusts the system's certificates, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
#[expect(
    deprecated,
    reason = "the other provider needs CMake to build, and this only reaches the user's proxy"
)]
fn tls() -> Result<HttpsConnector<HttpConnector>, Failure> {
    Ok(HttpsConnectorBuilder::new()
        .with_provider_and_native_roots(rustls::crypto::ring::default_provider())?
        .https_only()
        .enable_http1()
        .wrap_connector(tcp()))
}

fn tunnel<C>(proxy: &Intercept, connector: C) -> Tunnel<C> {
    proxy
        .basic_auth()
        .cloned()
        .into_iter()
        .fold(Tunnel::new(proxy.uri().clone(), connector), Tunnel::with_auth)
}

async fn call<C>(mut connector: C, to: &Uri) -> Result<Box<dyn Stream>, Failure>
where
    C: Service<Uri, Response: Stream + 'static, Error: Into<Failure>>,
{
    std::future::poll_fn(|context| connector.poll_ready(context)).await.map_err(Into::into)?;
    Ok(Box::new(connector.call(to.clone()).await.map_err(Into::into)?))
}
