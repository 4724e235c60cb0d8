//! What a hook writes for one run: a line of JSON that names the runner, one for each test, `"stopped"` if the runner
//! gave up at a failure, and `"end"`.

use std::io::{BufRead, Read};

use serde::Deserialize;

use crate::tally::{Runner, Status, Tallies};

const LONGEST_LINE: u64 = 1 << 20;

pub(super) fn read(mut report: impl BufRead, tallies: &mut Tallies) {
    #[derive(Deserialize)]
    struct Test(Status, String);

    let mut lines = std::iter::from_fn(|| {
        let mut line = Vec::new();
        let length = report.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).ok()?;
        (length > 0).then(|| String::from_utf8_lossy(&line).into_owned())
    });
    let Some(runner) = lines.next().and_then(|line| serde_json::from_str::<Runner>(&line).ok()) else {
        return;
    };
    let tally = tallies.of(runner);
    for line in lines {
        if line.trim_end() == "\"end\"" {
            return tally.finish();
        } else if line.trim_end() == "\"stopped\"" {
            tally.has_stopped = true;
        } else if let Ok(Test(status, name)) = serde_json::from_str(&line) {
            tally.add(&name, status);
        }
    }
    tally.cut_short();
}
