//! Judges one job's destinations, by the names under which it knows them.

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Mutex, PoisonError};

use crate::machine::{self, DNS_PORT};
use crate::{Host, Network};

/// Every job's resolver listens here, so that one rule keeps a job from those of the others.
pub(crate) const RESOLVERS: Ipv4Addr = Ipv4Addr::new(127, 53, 53, 53);

/// C libraries connect to these, without sending anything, to put a name's addresses in order.
const TRIAL_PORTS: [u16; 2] = [0, u16::MAX];

pub(crate) struct Judge {
    pub network: Network,
    /// Ports of this machine that lead out of it: a name server's, and the user's proxy's.
    pub ways_out: Vec<u16>,
    looked_up: Mutex<HashMap<IpAddr, BTreeSet<Host>>>,
}

impl Judge {
    pub fn new(network: Network, proxies: impl Iterator<Item = Host>) -> Self {
        let ways_out = proxies.filter(is_own).filter_map(|proxy| proxy.port()).chain([DNS_PORT]).collect();
        Self { network, ways_out, looked_up: Mutex::default() }
    }

    /// Records that the job was told `address` for `names`.
    pub fn learn(&self, address: IpAddr, names: &[Host]) {
        let mut looked_up = self.looked_up.lock().unwrap_or_else(PoisonError::into_inner);
        looked_up.entry(address.to_canonical()).or_default().extend(names.iter().cloned());
    }

    pub fn admits_address(&self, to: SocketAddr) -> bool {
        let (address, port) = (to.ip().to_canonical(), to.port());
        let host = Host::at(address, Some(port));
        if is_own(&host) {
            return self.admits(&host);
        }
        let looked_up = self.looked_up.lock().unwrap_or_else(PoisonError::into_inner).get(&address).cloned();
        let names = looked_up.into_iter().flatten().chain(machine::listed_names(address));
        let names: Vec<_> = names.map(|name| name.with_port(port)).chain([host]).collect();
        if TRIAL_PORTS.contains(&port) { self.network.allows(&names) } else { self.network.admits(&names) }
    }

    pub fn admits(&self, host: &Host) -> bool {
        if !is_own(host) {
            return self.network.admits(std::slice::from_ref(host));
        }
        let leads_out = host.address() == Some(RESOLVERS.into())
            || host.port().is_some_and(|port| self.ways_out.contains(&port));
        !(leads_out && self.network.is_limited())
    }
}

fn is_own(host: &Host) -> bool {
    host.address().map_or(host.name() == "localhost", machine::is_own)
}
