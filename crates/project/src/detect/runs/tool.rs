//! A program that makes a check, and what of its command line carries over from CI.

use std::sync::LazyLock;

use regex::Regex;

use crate::detect::automation::{Command, UNKNOWN};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::detect) enum Kind {
    Types,
    Lint,
    Test,
}

#[derive(Clone, Copy)]
pub(in crate::detect) struct Tool {
    pub kind: Kind,
    /// How its commands start, as for `Command::is`.
    pub start: &'static str,
    /// For a tool that rewrites files, the options that make it only judge them. The first is added if none is there.
    pub judging: &'static [&'static str],
    /// The options with which it leaves most of the project out, or never fails.
    pub narrowing: &'static [&'static str],
}

impl Tool {
    pub const fn new(kind: Kind, start: &'static str) -> Self {
        Self { kind, start, judging: &[], narrowing: &[] }
    }

    pub const fn judging(self, judging: &'static [&'static str]) -> Self {
        Self { judging, ..self }
    }

    pub const fn narrowing(self, narrowing: &'static [&'static str]) -> Self {
        Self { narrowing, ..self }
    }

    pub fn is_narrowed(&self, command: &Command) -> bool {
        // A filter that leaves a few tests out is what makes the rest pass.
        let excludes =
            |value: &str| value.starts_with("not ") || value.starts_with('~') || value.contains('!');
        let own = Command { words: command.words.clone(), ..Command::default() };
        self.narrowing.iter().any(|option| own.has(option) && !own.values(option).any(excludes))
    }

    /// Whether the command, as it stands, would change files.
    pub fn rewrites(&self, command: &Command) -> bool {
        REWRITING.iter().any(|option| command.has(option))
            || !(self.judging.is_empty() || self.judging.iter().any(|option| command.has(option)))
    }

    /// The command's arguments without those that rewrite files, or only shape CI's reports. The flag says
    /// whether they are all there; if not, those that only CI knows are left out.
    pub fn arguments(&self, command: &Command) -> (Vec<String>, bool) {
        static WITH_VALUE: LazyLock<Regex> = LazyLock::new(|| {
            crate::pattern(concat!(
                r"^--(cov|cov-(report|config|context|fail-under)|coverage-\w+|junit-?xml|log-junit|report|reporter|logger",
                r"|format|formatter|Xoutput|(output|error|out)-format|basetemp|durations|maxfail|numprocesses|dist|cache-dir)$",
            ))
        });
        static BARE: LazyLock<Regex> = LazyLock::new(|| {
            crate::pattern(concat!(
                r"^(-v+\d?|-[xn]|-nauto|--(verbose|verbosity|colou?rs?|ansi|cov-\w+|cover|coverage|fail-?fast|exitfirst",
                r"|exit-non-zero-on-\w+|show-fixes))$",
            ))
        });
        let is_setting = |word: &&String| {
            word.parse::<u8>().is_ok() || ["auto", "logical", "always", "yes"].contains(&word.as_str())
        };
        let is_foreign =
            |word: &str| word.contains(UNKNOWN) || word.starts_with(['/', '~']) && word.contains('/');
        let mut words = command.words.iter().skip(self.start.split(' ').count()).peekable();
        // This one ends the options of a launcher.
        words.next_if(|word| *word == "--" && command.launcher.last().is_some_and(|last| last == "exec"));
        let (mut kept, mut is_whole) = (Vec::new(), true);
        while let Some(word) = words.next() {
            let (name, value) = word.split_once('=').unwrap_or((word, ""));
            if WITH_VALUE.is_match(name) {
                words.next_if(|next| value.is_empty() && !next.starts_with('-'));
            } else if BARE.is_match(name) {
                words.next_if(is_setting);
            } else if is_foreign(word) || is_foreign(value) {
                is_whole &= word.starts_with('-');
            } else if word.starts_with('-')
                && value.is_empty()
                && words.next_if(|next| is_foreign(next)).is_some()
            {
                is_whole = false;
            } else if !REWRITING.contains(&name) {
                kept.push(word.clone());
            }
        }
        if let Some(first) =
            self.judging.first().filter(|_| !self.judging.iter().any(|option| command.has(option)))
        {
            kept.insert(0, (*first).to_owned());
        }
        (kept, is_whole)
    }
}

const REWRITING: &[&str] =
    &["--fix", "--write", "--apply", "--unsafe-fixes", "--autocorrect", "--autocorrect-all"];
