//! A name server for one job. It asks the machine's own about allowed names, and denies that the others exist, since
//! a name alone can carry a secret to whoever owns its domain.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use simple_dns::rdata::RData;
use simple_dns::{Packet, PacketFlag, RCODE};

use crate::Host;
use crate::judge::{Judge, RESOLVERS};
use crate::machine::{self, NameServers};

const LARGEST_PACKET: usize = 4096;
/// For each name server. The C library gives all of them five seconds before it asks again.
const PATIENCE: Duration = Duration::from_secs(2);
/// More questions than this at once are dropped, as a busy name server does.
const MOST_AT_ONCE: usize = 200;

/// Dropping it ends it.
pub(crate) struct Resolver {
    pub address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    socket: UdpSocket,
    judge: Arc<Judge>,
    servers: NameServers,
    is_over: AtomicBool,
}

impl Resolver {
    pub fn start(judge: Arc<Judge>) -> io::Result<Self> {
        let (socket, servers) = (UdpSocket::bind((RESOLVERS, 0))?, machine::name_servers());
        let address = socket.local_addr()?;
        let shared = Arc::new(Shared { socket, judge, servers, is_over: false.into() });
        let serving = shared.clone();
        thread::Builder::new().spawn(move || serving.serve())?;
        Ok(Self { address, shared })
    }
}

impl Drop for Resolver {
    fn drop(&mut self) {
        self.shared.is_over.store(true, Ordering::SeqCst);
        let _ = self.shared.socket.send_to(&[], self.address);
    }
}

impl Shared {
    fn serve(self: Arc<Self>) {
        let mut buffer = [0; LARGEST_PACKET];
        while let Ok((size, asker)) = self.socket.recv_from(&mut buffer)
            && !self.is_over.load(Ordering::SeqCst)
        {
            if Arc::strong_count(&self) < MOST_AT_ONCE {
                let (shared, query) = (self.clone(), buffer[..size].to_vec());
                let _ = thread::Builder::new()
                    .spawn(move || shared.answer(&query).map(|reply| shared.socket.send_to(&reply, asker)));
            }
        }
    }

    fn answer(&self, query: &[u8]) -> Option<Vec<u8>> {
        let asked = Packet::parse(query).ok()?;
        // Only the question is passed on, so nothing rides along with an allowed name.
        let mut query = Packet::new_query(asked.id());
        query.set_flags(PacketFlag::RECURSION_DESIRED);
        query.questions.push(asked.questions.first()?.clone());
        let names = self.names(&query.questions[0].qname.to_string());
        let code = if self.admits(&names) {
            let bytes = query.build_bytes_vec().ok()?;
            if let Some(reply) = self.servers.addresses.iter().find_map(|server| ask(*server, &bytes).ok()) {
                addresses_in(&reply).into_iter().for_each(|address| self.judge.learn(address, &names));
                return Some(reply);
            }
            RCODE::ServerFailure
        } else {
            RCODE::NameError
        };
        let mut reply = query.into_reply();
        reply.set_flags(PacketFlag::RECURSION_AVAILABLE);
        *reply.rcode_mut() = code;
        reply.build_bytes_vec().ok()
    }

    /// What a program may have meant by `name`, to which its resolver may have added a domain. The likeliest is first.
    fn names(&self, name: &str) -> Vec<Host> {
        let name = name.to_lowercase();
        let short =
            self.servers.search.iter().find_map(|domain| name.strip_suffix(domain)?.strip_suffix('.'));
        let mut names: Vec<_> =
            short.into_iter().chain([&*name]).filter_map(|it| Host::new(it, None)).collect();
        names.sort_by_key(|host| !host.name().contains('.'));
        names
    }

    fn admits(&self, names: &[Host]) -> bool {
        let network = &self.judge.network;
        match names.first().and_then(|host| host.name().rsplit('.').next()) {
            Some("localhost") => true,
            // Programs look up addresses' names in passing, and do without.
            Some("arpa") | None => !network.is_limited(),
            Some(_) => network.admits(names),
        }
    }
}

fn ask(server: SocketAddr, query: &[u8]) -> io::Result<Vec<u8>> {
    let any: IpAddr =
        if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0))?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.connect(server)?;
    socket.send(query)?;
    let mut reply = vec![0; LARGEST_PACKET];
    let size = socket.recv(&mut reply)?;
    reply.truncate(size);
    Ok(reply)
}

fn addresses_in(reply: &[u8]) -> Vec<IpAddr> {
    let records = Packet::parse(reply).into_iter().flat_map(|reply| reply.answers);
    let addresses = records.filter_map(|record| match record.rdata {
        RData::A(record) => Some(Ipv4Addr::from(record.address).into()),
        RData::AAAA(record) => Some(Ipv6Addr::from(record.address).into()),
        _ => None,
    });
    addresses.collect()
}
