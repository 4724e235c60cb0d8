//! A private network with a made-up outside in it: a name server, and hosts that write down all that reaches them.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream, UdpSocket};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{env, fs, thread};

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, ResourceRecord, TYPE};

/// Every name has this address, except those that start with `far`.
pub const NEAR: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);
pub const FAR: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 2);
/// Each address has a web server on these, and a proxy for the user is played on the last.
pub const PORTS: [u16; 3] = [80, 8080, 3128];

const INSIDE: &str = "GATECREW_TEST_IN_PRIVATE_NETWORK";

#[derive(Clone, Default)]
pub struct Outside(Arc<Mutex<String>>);

impl Outside {
    /// Starts the calling test again in a network of its own, where this returns the outside. Here it returns `None`,
    /// once the test has passed there.
    pub fn enter() -> Option<Self> {
        if env::var_os(INSIDE).is_none() {
            let mut again = Command::new("unshare");
            again.args(["--map-root-user", "--net", "--mount"]).arg(env::current_exe().unwrap());
            again.args(["--exact", thread::current().name().unwrap(), "--include-ignored"]).env(INSIDE, "1");
            let done = again.output().unwrap();
            let [out, err] = [&done.stdout, &done.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            assert!(done.status.success() && out.contains("1 passed"), "{out}{err}");
            return None;
        }
        let settings = tempfile::NamedTempFile::new().unwrap();
        fs::write(&settings, "nameserver 192.0.2.53\n").unwrap();
        let script = r#"ip link set lo up
            for address in 192.0.2.1 192.0.2.2 192.0.2.53 2001:db8::2; do ip address add $address dev lo; done
            mount --bind "$0" /etc/resolv.conf"#;
        assert!(Command::new("sh").args(["-ec", script]).arg(settings.path()).status().unwrap().success());
        settings.keep().unwrap();

        let outside = Self::default();
        for port in PORTS.into_iter().chain([53]) {
            let (listener, notes) = (TcpListener::bind(("::", port)).unwrap(), outside.clone());
            thread::spawn(move || listener.incoming().flatten().for_each(|stream| notes.serve(stream)));
        }
        for address in ["192.0.2.53:53", "127.0.0.53:53", "192.0.2.2:53", "[::]:8080"] {
            let (socket, notes) = (UdpSocket::bind(address).unwrap(), outside.clone());
            thread::spawn(move || notes.answer(&socket));
        }
        Some(outside)
    }

    /// All that has arrived since this was last asked.
    pub fn heard(&self) -> String {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// Lets `NEAR` stand for a server on loopback, on the same port.
    pub fn publish(&self, port: u16) {
        let listener = TcpListener::bind((NEAR, port)).unwrap();
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let far = TcpStream::connect(("127.0.0.1", port)).unwrap();
                for (mut from, mut to) in [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)]
                {
                    thread::spawn(move || {
                        (io::copy(&mut from, &mut to), to.shutdown(std::net::Shutdown::Write))
                    });
                }
            }
        });
    }

    fn note(&self, bytes: &[u8]) {
        *self.0.lock().unwrap() += &format!("{}\n", String::from_utf8_lossy(bytes));
    }

    fn serve(&self, mut stream: TcpStream) {
        let notes = self.clone();
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(size @ 1..) = stream.read(&mut buffer) {
                notes.note(&buffer[..size]);
                let is_tunnel = buffer.starts_with(b"CONNECT");
                let reply = if is_tunnel { "\r\n" } else { "Content-Length: 2\r\n\r\nok" };
                if write!(stream, "HTTP/1.1 200 OK\r\n{reply}").is_err() || !is_tunnel {
                    break;
                }
            }
        });
    }

    fn answer(&self, socket: &UdpSocket) {
        let mut buffer = [0; 4096];
        while let Ok((size, asker)) = socket.recv_from(&mut buffer) {
            self.note(&buffer[..size]);
            let query = Packet::parse(&buffer[..size]).ok();
            let Some(mut reply) = query.filter(|query| query.questions.len() == 1).map(Packet::into_reply)
            else {
                let _ = socket.send_to(b"ok", asker);
                continue;
            };
            reply.set_flags(PacketFlag::RECURSION_AVAILABLE);
            let question = reply.questions[0].clone();
            if question.qtype == TYPE::A.into() {
                let address = if question.qname.to_string().starts_with("far") { FAR } else { NEAR };
                reply.answers.push(ResourceRecord::new(
                    question.qname,
                    CLASS::IN,
                    60,
                    RData::A(address.into()),
                ));
            }
            socket.send_to(&reply.build_bytes_vec().unwrap(), asker).unwrap();
        }
    }
}
