//! The Test Anything Protocol, as `node --test`, Bats and others print it.

use super::{groups, number};
use crate::pattern;
use crate::tally::{Runner, Status, Tallies, WITHIN, shortened};

const DEEPEST: usize = 32;
const MOST_WAITING: usize = 250_000;

#[derive(Default)]
pub(super) struct Tap {
    /// The subtests that are open, each with its indentation.
    within: Vec<(usize, String)>,
    /// How many results a plan that came first still promises.
    owed: Option<u64>,
    /// Anything may print `ok 1`, so results wait here until a version line or a plan shows that this is TAP.
    waiting: Vec<(String, Status)>,
    has_results: bool,
    /// The indentation of the YAML that is open. What it quotes is no result.
    details: Option<usize>,
    is_after_result: bool,
    /// The latest result, if it is a failure, of which the YAML may give the file.
    failure: Option<String>,
}

impl Tap {
    pub fn read(&mut self, line: &str, tallies: &mut Tallies) {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        if let Some(opened) = self.details.take().filter(|opened| indent >= *opened) {
            let location = pattern!(r"^location: .(?:file://)?(.+):[0-9]+:[0-9]+.$");
            if let Some([file]) = groups(location, text).filter(|_| indent == opened)
                && let Some(name) = self.failure.take()
            {
                tallies.of(Runner::Tap).place_failure(&name, file);
            }
            self.details = (indent > opened || text != "...").then_some(opened);
            return;
        }
        if std::mem::take(&mut self.is_after_result) && text == "---" && indent > 0 {
            self.details = Some(indent);
        } else if line.starts_with("TAP version ") {
            self.finish(tallies);
            tallies.of(Runner::Tap).begin();
        } else if let Some([planned]) = groups(pattern!(r"^1\.\.([0-9]+)(?: +#.*)?$"), line) {
            if self.has_results && self.owed.is_none() || number(planned) == 0 {
                let tally = tallies.of(Runner::Tap);
                self.waiting.iter().for_each(|(name, status)| tally.add(name, *status));
                tally.finish();
                *self = Self::default();
            } else {
                self.finish(tallies);
                self.owed = Some(number(planned));
                tallies.of(Runner::Tap).go_on();
            }
        } else if let Some(name) = text.strip_prefix("# Subtest: ") {
            self.within.retain(|(outer, _)| *outer < indent);
            if self.within.len() < DEEPEST {
                self.within.push((indent, shortened(name)));
            }
        } else if let Some(result) =
            groups(pattern!(r"^(not )?ok ([0-9]+)(?: -)?(?: (.*?))??(?: # (.*))?$"), text)
        {
            self.add(indent, result, tallies);
        }
    }

    fn add(&mut self, indent: usize, [not, position, name, remark]: [&str; 4], tallies: &mut Tallies) {
        self.within.retain(|(outer, _)| *outer < indent);
        let is_left_out = pattern!(r"^(?i-u:skip|todo)").is_match(remark);
        let status = match not {
            _ if is_left_out => Status::Skipped,
            "" if super::javascript::is_file(name) => Status::Skipped,
            "" => Status::Passed,
            _ => Status::Failed,
        };
        let own = if name.is_empty() { position } else { name };
        let parts: Vec<&str> = self.within.iter().map(|(_, name)| name.as_str()).chain([own]).collect();
        let tally = tallies.of(Runner::Tap);
        let name = shortened(&parts.join(WITHIN).replace("\\#", "#"));
        self.failure = (status == Status::Failed).then(|| name.clone());
        if tally.is_open() {
            tally.add(&name, status);
        } else if self.waiting.len() < MOST_WAITING {
            self.waiting.push((name, status));
        }
        self.is_after_result = true;
        self.has_results |= indent == 0;
        if let Some(owed) = self.owed.as_mut().filter(|_| indent == 0) {
            *owed -= 1;
            if *owed == 0 {
                tally.finish();
                (self.owed, self.has_results) = (None, false);
            }
        }
    }

    pub fn finish(&mut self, tallies: &mut Tallies) {
        if std::mem::take(self).owed.is_some() {
            tallies.of(Runner::Tap).cut_short();
        }
    }
}
