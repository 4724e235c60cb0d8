//! One job's way to the network.

use std::ffi::OsString;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use crate::Network;
use crate::judge::Judge;
use crate::machine::DNS_PORT;
use crate::proxy::Proxy;
use crate::resolver::Resolver;
use crate::upstream::{EXCEPTIONS, PROXIES, Upstream};

const LOOPBACK: &str = "localhost,127.0.0.1,::1";

/// What the sandbox can do about a job's connections.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    /// It asks for a [`Route`] for each. The job needs no proxy then, and so its tests don't find one that the user
    /// doesn't have, which many tests of HTTP clients would fail on.
    EachConnection,
    /// It can only keep the job to loopback.
    LoopbackOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    AsAsked,
    /// To the job's own name server.
    Instead(SocketAddr),
    Refused,
}

/// Dropping it ends its servers.
pub struct Gateway {
    judge: Arc<Judge>,
    resolver: OnceLock<Option<Resolver>>,
    _proxy: Option<Proxy>,
}

impl Gateway {
    /// If the job needs a proxy, `env` is changed to name it.
    pub fn open(network: Network, sight: Sight, env: &mut Vec<(OsString, OsString)>) -> io::Result<Self> {
        let upstream = Upstream::new(env);
        let judge = Arc::new(Judge::new(network, upstream.hosts.iter().cloned()));
        let is_proxied = sight == Sight::LoopbackOnly || !upstream.hosts.is_empty();
        let proxy = is_proxied.then(|| Proxy::start(judge.clone(), upstream)).transpose()?;
        if let Some(Proxy { url, .. }) = &proxy {
            let in_both_cases = |name: &str, value: &str| {
                [name.to_owned(), name.to_uppercase()].map(|name| (name.into(), OsString::from(value)))
            };
            let is_proxy = |name: &OsString| PROXIES.iter().any(|proxy| name.eq_ignore_ascii_case(proxy));
            env.iter_mut()
                .filter(|(name, value)| is_proxy(name) && !value.is_empty())
                .for_each(|(_, value)| *value = url.into());
            if sight == Sight::LoopbackOnly {
                env.extend(PROXIES[..2].iter().flat_map(|name| in_both_cases(name, url)));
                env.extend(in_both_cases(EXCEPTIONS, LOOPBACK));
                env.push(("NODE_USE_ENV_PROXY".into(), "1".into()));
            }
        }
        Ok(Self { judge, resolver: OnceLock::new(), _proxy: proxy })
    }

    /// Where a connection or a datagram for `to` goes.
    pub fn route(&self, to: SocketAddr) -> Route {
        let is_resolver =
            |resolver: &Resolver| resolver.address == SocketAddr::new(to.ip().to_canonical(), to.port());
        if to.port() == DNS_PORT {
            let resolver = self.resolver.get_or_init(|| Resolver::start(self.judge.clone()).ok());
            resolver.as_ref().map_or(Route::Refused, |resolver| Route::Instead(resolver.address))
        } else if self.resolver.get().and_then(Option::as_ref).is_some_and(is_resolver)
            || self.judge.admits_address(to)
        {
            Route::AsAsked
        } else {
            Route::Refused
        }
    }

    /// The ports of loopback that lead out of this machine. `None` if the job may go anywhere.
    pub fn closed_ports(&self) -> Option<&[u16]> {
        self.judge.network.is_limited().then_some(&self.judge.ways_out)
    }
}
