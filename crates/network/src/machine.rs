//! What this machine's settings say about names and addresses.

use std::fs;
use std::net::{IpAddr, SocketAddr};

use crate::Host;

pub(crate) const DNS_PORT: u16 = 53;

/// Whether what is sent to `address` stays on this machine.
pub(crate) fn is_own(address: IpAddr) -> bool {
    let address = address.to_canonical();
    // Further addresses on the loopback device stand for something else, such as a cloud's metadata proxy.
    let is_on_card = |card: &if_addrs::Interface| card.ip() == address && !card.name.starts_with("lo");
    address.is_loopback()
        || address.is_unspecified()
        || if_addrs::get_if_addrs().is_ok_and(|cards| cards.iter().any(is_on_card))
}

/// The names that the hosts file gives to `address`.
pub(crate) fn listed_names(address: IpAddr) -> Vec<Host> {
    let file = fs::read("/etc/hosts").unwrap_or_default();
    let mut names = Vec::new();
    for line in String::from_utf8_lossy(&file).lines() {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        if words.next().and_then(|word| word.parse().ok()) == Some(address) {
            names.extend(words.filter_map(|name| Host::new(name, None)));
        }
    }
    names
}

pub(crate) struct NameServers {
    pub addresses: Vec<SocketAddr>,
    /// The domains that resolvers try after a name.
    pub search: Vec<String>,
}

pub(crate) fn name_servers() -> NameServers {
    let (config, _) =
        resolv_conf::Config::parse_with_errors(&fs::read("/etc/resolv.conf").unwrap_or_default());
    let addresses = config.get_nameservers_or_local().into_iter();
    NameServers {
        addresses: addresses.map(|address| SocketAddr::new(address.into(), DNS_PORT)).collect(),
        search: config
            .get_last_search_or_domain()
            .map(|it| it.trim_end_matches('.').to_lowercase())
            .collect(),
    }
}
