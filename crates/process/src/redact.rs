//! Takes secrets out of text, and out of a stream however it is cut into pieces.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

const STAND_IN: &[u8] = b"[redacted]";

#[derive(Debug)]
pub struct Redactor<'a> {
    secrets: &'a [OsString],
    /// The end of the stream so far, while it may be the start of a secret.
    held: Vec<u8>,
}

impl<'a> Redactor<'a> {
    pub fn new(secrets: &'a [OsString]) -> Self {
        Self { secrets, held: Vec::new() }
    }

    /// What can be shown now that `bytes` has come.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(bytes);
        if self.secrets.is_empty() { std::mem::take(&mut self.held) } else { self.release(true) }
    }

    /// The rest, at the end of the stream.
    pub fn finish(&mut self) -> Vec<u8> {
        self.release(false)
    }

    fn release(&mut self, more_may_come: bool) -> Vec<u8> {
        let secrets =
            || self.secrets.iter().map(|secret| secret.as_bytes()).filter(|bytes| !bytes.is_empty());
        let mut starts = [false; 256];
        secrets().for_each(|secret| starts[usize::from(secret[0])] = true);
        let (mut shown, mut rest) = (Vec::new(), self.held.as_slice());
        loop {
            let plain = rest.iter().position(|&byte| starts[usize::from(byte)]).unwrap_or(rest.len());
            shown.extend_from_slice(&rest[..plain]);
            rest = &rest[plain..];
            let is_unfinished = |secret: &[u8]| secret.len() > rest.len() && secret.starts_with(rest);
            if rest.is_empty() || more_may_come && secrets().any(is_unfinished) {
                break;
            }
            let found = secrets().filter(|secret| rest.starts_with(secret)).map(<[u8]>::len).max();
            shown.extend_from_slice(found.map_or(&rest[..1], |_| STAND_IN));
            rest = &rest[found.unwrap_or(1)..];
        }
        self.held = rest.to_vec();
        shown
    }
}

/// `text` without the tokens in this process's environment.
pub fn redact(text: &str) -> String {
    let secrets = own_secrets();
    let mut redactor = Redactor::new(&secrets);
    String::from_utf8_lossy(&[redactor.push(text.as_bytes()), redactor.finish()].concat()).into_owned()
}

pub(crate) fn own_secrets() -> Vec<OsString> {
    crate::policy::secrets(&std::env::vars_os().collect::<Vec<_>>())
}
