//! The secrets that this process knows of, and how they are taken out of text, files and streams.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

const STAND_IN: &[u8] = b"[redacted]";
/// A shorter piece of a secret's encoding would turn up in other text by chance.
const SHORTEST_ENCODING: usize = 12;

static KNOWN: LazyLock<RwLock<Secrets>> = LazyLock::new(|| {
    RwLock::new(Secrets::new(crate::policy::secret_values(&std::env::vars_os().collect::<Vec<_>>())))
});

/// Each is also found in another case, inside a JSON string, and as base64 or hex.
#[derive(Clone, Debug, Default)]
pub struct Secrets(Option<Arc<Finder>>);

#[derive(Debug)]
struct Finder {
    values: BTreeSet<String>,
    forms: Vec<String>,
    automaton: AhoCorasick,
}

impl Secrets {
    pub fn new(values: impl IntoIterator<Item = String>) -> Self {
        let values: BTreeSet<_> = values.into_iter().filter(|value| !value.is_empty()).collect();
        let forms = Vec::from_iter(values.iter().flat_map(|value| forms(value)).collect::<BTreeSet<_>>());
        if forms.is_empty() {
            return Self(None);
        }
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::ContiguousNFA));
        let automaton = builder.ascii_case_insensitive(true).build(&forms).expect("secrets are short");
        Self(Some(Arc::new(Finder { values, forms, automaton })))
    }

    /// Those in this process's environment, and those that it has learned since.
    pub fn known() -> Self {
        KNOWN.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Adds to the known ones.
    pub fn learn(values: impl IntoIterator<Item = String>) {
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        let old = known.0.as_ref().map(|finder| finder.values.clone()).unwrap_or_default();
        let new: Vec<_> = values.into_iter().filter(|value| !old.contains(value)).collect();
        if !new.is_empty() {
            *known = Self::new(old.into_iter().chain(new));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn are_in(&self, bytes: &[u8]) -> bool {
        self.0.as_ref().is_some_and(|finder| finder.automaton.is_match(bytes))
    }

    /// The same for input of any size.
    pub fn are_read_from(&self, mut input: impl Read) -> io::Result<bool> {
        let Some(longest) = self.forms().map(<[u8]>::len).max() else { return Ok(false) };
        let mut window = Vec::new();
        while input.by_ref().take(1 << 20).read_to_end(&mut window)? > 0 {
            if self.are_in(&window) {
                return Ok(true);
            }
            window.drain(..window.len().saturating_sub(longest));
        }
        Ok(false)
    }

    /// `bytes`, with what `instead` gives in the place of each secret. One for which it gives `None` stays.
    pub fn replace<'a>(&self, bytes: &[u8], mut instead: impl FnMut(&[u8]) -> Option<&'a str>) -> Vec<u8> {
        let Some(finder) = &self.0 else { return bytes.to_vec() };
        let mut replaced = Vec::new();
        finder.automaton.replace_all_with_bytes(bytes, &mut replaced, |_, found, to| {
            to.extend(instead(found).map_or(found, |text| text.as_bytes()));
            true
        });
        replaced
    }

    pub fn redact(&self, bytes: &[u8]) -> Vec<u8> {
        Redactor { secrets: self, held: bytes.to_vec() }.finish()
    }

    fn forms(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().flat_map(|finder| &finder.forms).map(String::as_bytes)
    }

    /// Where the end of `bytes` may be the start of a secret.
    fn unfinished_in(&self, bytes: &[u8]) -> usize {
        let start_of = |form: &[u8]| {
            let mut starts = bytes.len().saturating_sub(form.len() - 1)..bytes.len();
            starts.find(|&start| bytes[start..].eq_ignore_ascii_case(&form[..bytes.len() - start]))
        };
        self.forms().filter_map(start_of).min().unwrap_or(bytes.len())
    }
}

fn forms(value: &str) -> impl Iterator<Item = String> {
    // A character stands for six bits, so those at either end also depend on the bytes around the secret.
    let in_base64 = [0, 1, 2].map(|before: usize| {
        let text = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..before], value.as_bytes()].concat());
        text.get((before * 8).div_ceil(6)..(before + value.len()) * 8 / 6).unwrap_or_default().to_owned()
    });
    let encoded = in_base64.into_iter().chain([value.bytes().map(|byte| format!("{byte:02x}")).collect()]);
    let in_json = value.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
    encoded.filter(|form| form.len() >= SHORTEST_ENCODING).chain([value.to_owned(), in_json])
}

/// Takes secrets out of a stream, however it is cut into pieces.
#[derive(Debug)]
pub struct Redactor<'a> {
    secrets: &'a Secrets,
    /// The end of the stream so far, while it may be the start of a secret.
    held: Vec<u8>,
}

impl<'a> Redactor<'a> {
    pub fn new(secrets: &'a Secrets) -> Self {
        Self { secrets, held: Vec::new() }
    }

    /// What can be shown now that `bytes` has come.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(bytes);
        self.release(true)
    }

    /// The rest, at the end of the stream.
    pub fn finish(&mut self) -> Vec<u8> {
        self.release(false)
    }

    fn release(&mut self, more_may_come: bool) -> Vec<u8> {
        let (secrets, held) = (self.secrets, std::mem::take(&mut self.held));
        let Some(finder) = &secrets.0 else { return held };
        let sure_from =
            |start| if more_may_come { start + secrets.unfinished_in(&held[start..]) } else { held.len() };
        let (mut shown, mut done, mut sure) = (Vec::new(), 0, sure_from(0));
        for found in finder.automaton.find_iter(&held) {
            if found.start() >= sure {
                break;
            }
            shown.extend([&held[done..found.start()], STAND_IN].concat());
            done = found.end();
            if done > sure {
                sure = sure_from(done);
            }
        }
        shown.extend_from_slice(&held[done..sure]);
        self.held = held[sure..].to_vec();
        shown
    }
}

/// `text` without the known secrets.
pub fn redact(text: &str) -> String {
    String::from_utf8_lossy(&Secrets::known().redact(text.as_bytes())).into_owned()
}
