//! Recognises a spent quota or a refused login where a program reports it only in words.
//!
//! How much counts depends on who may be speaking: an agent that has just written a rate limiter uses the same words.

use std::sync::LazyLock;

use gatecrew_report::{has_report, shorten};
use jiff::Zoned;
use regex::Regex;

use crate::Ending;
use crate::reset::resets_at;

/// A notice is short, and has no work to describe.
const NOTICE_BYTES: usize = 700;
const NOTICE_LINES: usize = 5;

/// What agent programs say to their user. No account of work starts like this.
const OWN_QUOTA: &[&str] = &[
    r"claude (ai )?usage limit reached",
    r"you(.ve| have) (hit|reached|exceeded|exhausted) your [a-z0-9 -]{0,30}?(limit|quota|capacity)( on this model| for [a-z0-9 .-]{1,30})?",
    r"you.re out of (extra usage|credits)",
    r"you exceeded your current quota",
    r"([0-9]+-hour|weekly|session|opus|sonnet|opus weekly) limit reached",
    r"(your )?credit balance is too low( to access.*)?",
];
const OWN_LOGIN: &[&str] = &[
    r"(invalid api key|not logged in|oauth token (has expired|revoked)|login expired)\W+(please run /login|fix external api key|please obtain)",
    r"failed to authenticate\. api error",
    r"please run /login",
    r"your access token could not be refreshed( because.*)?",
];
/// What any HTTP service says.
const ANY_QUOTA: &[&str] = &[
    r"(429\W+)?too many requests",
    r"(429\W+)?(rate.limit|usage limit|quota) (exceeded|reached|exhausted)( for .*)?",
    r"rate.limited",
    r"rate_limit_(error|exceeded)",
    r"insufficient_quota",
    r"resource_exhausted",
    r"request rejected \(429\)",
    r"(error|status|code|http)\W{1,4}429",
];
const ANY_LOGIN: &[&str] = &[
    r"401\W+unauthori[sz]ed",
    r"unauthori[sz]ed \(401\)",
    r"(invalid|incorrect|missing).(x-)?api.key( provided)?",
    r"authentication.(error|failed|required)",
    r"not logged in",
    r"failed to refresh token",
    r"missing environment variable: .[a-z_]*(key|token)",
    r"(error|status|code|http)\W{1,4}401",
];

struct Wording {
    quota: Regex,
    login: Regex,
}

impl Wording {
    fn new(before: &str, quota: &[&[&str]], login: &[&[&str]], after: &str) -> Self {
        let pattern = |words: &[&[&str]]| {
            Regex::new(&format!("(?i){before}({}){after}", words.concat().join("|")))
                .expect("a valid pattern")
        };
        Self { quota: pattern(quota), login: pattern(login) }
    }

    /// Judges `line`, and looks for the time of the reset in `text`.
    fn read(&self, line: &str, text: &str) -> Option<Ending> {
        let line = shorten(line.trim(), NOTICE_BYTES);
        if self.quota.is_match(&line) {
            Some(quota(text, None))
        } else {
            self.login.is_match(&line).then(|| Ending::Login(shorten(text.trim(), NOTICE_BYTES)))
        }
    }
}

/// A notice is the whole first clause of its line: "429 Too Many Requests is now returned" is none.
const START: &str = r#"^[^[:word:]>"'`*#-]*(api |fatal |stream |error\W+|http(/[0-9.]+)? )*"#;
const END: &str = r"( *($|[.,;:!|·∙•({—–]|- | retry| try again| please))";

static OWN: LazyLock<Wording> = LazyLock::new(|| Wording::new(START, &[OWN_QUOTA], &[OWN_LOGIN], END));
static LEADING: LazyLock<Wording> =
    LazyLock::new(|| Wording::new(START, &[OWN_QUOTA, ANY_QUOTA], &[OWN_LOGIN, ANY_LOGIN], END));
static ANYWHERE: LazyLock<Wording> =
    LazyLock::new(|| Wording::new(r"(^|\W)", &[OWN_QUOTA, ANY_QUOTA], &[OWN_LOGIN, ANY_LOGIN], r"($|\W)"));

/// `known` is the time of the reset, if it came as a number.
pub(crate) fn quota(message: &str, known: Option<i64>) -> Ending {
    let message = shorten(message.trim(), NOTICE_BYTES);
    Ending::Quota { resets_at: known.or_else(|| resets_at(&message, &Zoned::now())), message }
}

/// Whether a provider's own error is about a rate limit or a quota, in any words.
pub(crate) fn speaks_of_quota(error: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)rate.?limit|usage.?limit|quota|too many requests|exhausted|\b429\b")
            .expect("a valid pattern")
    });
    WORDS.is_match(error)
}

/// The refusal that a final message consists of, or breaks off with.
pub(crate) fn in_message(message: &str) -> Option<Ending> {
    static WORK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\b(added|implemented|fixed|handled|handles|returns|returned|tests?|tested|I)\b")
            .expect("a valid pattern")
    });
    let message = message.trim();
    let is_short = message.len() <= NOTICE_BYTES && message.lines().count() <= NOTICE_LINES;
    let wording = || if WORK.is_match(message) { &OWN } else { &LEADING };
    let whole = message.lines().next().filter(|_| is_short).and_then(|first| wording().read(first, message));
    whole.or_else(|| in_last_line(message)).filter(|_| !has_report(message))
}

/// A program's own notice at the end of output that may otherwise be anything.
pub(crate) fn in_last_line(output: &str) -> Option<Ending> {
    let line = output.trim_end().lines().next_back()?;
    OWN.read(line, line)
}

/// The refusal in the last lines of what is known to be an error.
pub(crate) fn in_error(error: &str) -> Option<Ending> {
    let lines: Vec<&str> = error.trim_end().lines().rev().take(NOTICE_LINES).collect();
    lines.iter().enumerate().find_map(|(index, line)| {
        let from_here: Vec<&str> = lines[..=index].iter().rev().copied().collect();
        ANYWHERE.read(line, &from_here.join("\n"))
    })
}
