//! The secrets that this process knows of, and how they are taken out of text, files and streams.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const STAND_IN: &[u8] = b"[redacted]";
/// A shorter piece of a secret's encoding would turn up in other text by chance.
const SHORTEST_ENCODING: usize = 12;
/// What is escaped in a part of a URL. Python leaves slashes, and JavaScript some other signs.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ESCAPES: [&AsciiSet; 3] = [
    ESCAPED,
    &ESCAPED.remove(b'/'),
    &ESCAPED.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')'),
];

static KNOWN: LazyLock<RwLock<Secrets>> = LazyLock::new(|| {
    RwLock::new(Secrets::new(crate::policy::secret_values(&std::env::vars_os().collect::<Vec<_>>())))
});

#[derive(Clone, Debug)]
pub struct Secret {
    pub value: String,
    /// What to call it: its variable, or its setting and file.
    pub origin: String,
}

/// Each is also found in another case, inside a JSON string or a URL, and as base64 or hex.
#[derive(Clone, Debug, Default)]
pub struct Secrets(Option<Arc<Finder>>);

#[derive(Debug)]
struct Finder {
    secrets: Vec<Secret>,
    /// Each with the index of its secret.
    forms: Vec<(String, usize)>,
    automaton: AhoCorasick,
}

impl Secrets {
    pub fn new(secrets: impl IntoIterator<Item = Secret>) -> Self {
        let secrets: Vec<_> = secrets.into_iter().filter(|secret| !secret.value.is_empty()).collect();
        // The first to have a value gives it its name.
        let each = secrets.iter().enumerate().rev();
        let each = each.flat_map(|(index, secret)| forms(&secret.value).map(move |form| (form, index)));
        let forms = Vec::from_iter(each.collect::<BTreeMap<_, _>>());
        if forms.is_empty() {
            return Self(None);
        }
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::ContiguousNFA));
        let texts = forms.iter().map(|(form, _)| form);
        let automaton = builder.ascii_case_insensitive(true).build(texts).expect("secrets are short");
        Self(Some(Arc::new(Finder { secrets, forms, automaton })))
    }

    /// Those in this process's environment, and those that it has learned since.
    pub fn known() -> Self {
        KNOWN.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Adds to the known ones.
    pub fn learn(secrets: impl IntoIterator<Item = Secret>) {
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        let old = known.0.as_ref().map(|finder| finder.secrets.clone()).unwrap_or_default();
        let new: Vec<_> =
            secrets.into_iter().filter(|new| old.iter().all(|it| it.value != new.value)).collect();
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

    /// `bytes`, with what `instead` gives for each secret and the text that stands for it. One for which it gives
    /// `None` stays.
    pub fn replace(
        &self,
        bytes: &[u8],
        mut instead: impl FnMut(&Secret, &[u8]) -> Option<String>,
    ) -> Vec<u8> {
        let Some(finder) = &self.0 else { return bytes.to_vec() };
        let mut replaced = Vec::new();
        finder.automaton.replace_all_with_bytes(bytes, &mut replaced, |at, found, to| {
            let secret = &finder.secrets[finder.forms[at.pattern()].1];
            to.extend(instead(secret, found).as_ref().map_or(found, String::as_bytes));
            true
        });
        replaced
    }

    /// The origins of the secrets in `bytes`.
    pub fn origins_in(&self, bytes: &[u8]) -> BTreeSet<String> {
        let mut origins = BTreeSet::new();
        self.replace(bytes, |secret, _| {
            origins.insert(secret.origin.clone());
            None
        });
        origins
    }

    pub fn redact(&self, bytes: &[u8]) -> Vec<u8> {
        Redactor { secrets: self, held: bytes.to_vec() }.finish()
    }

    fn forms(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().flat_map(|finder| &finder.forms).map(|(form, _)| form.as_bytes())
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
    let in_urls = ESCAPES.map(|escaped| utf8_percent_encode(value, escaped).to_string());
    // A password that was found in a URL is used without its escapes.
    let unescaped = percent_decode_str(value).decode_utf8_lossy().into_owned();
    let encoded = encoded.chain([unescaped]).filter(|form| form.len() >= SHORTEST_ENCODING);
    encoded.chain(in_urls).chain([value.to_owned(), in_json])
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
