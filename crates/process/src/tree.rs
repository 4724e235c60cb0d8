//! A look at the processes below a keeper. It never signals them: their ids may be reused at any moment.

use std::collections::HashMap;
use std::time::Duration;

pub(crate) struct Process {
    pub id: i32,
    parent: i32,
    /// Its own processor time and that of the children that it has waited for.
    pub cpu: Duration,
}

/// The process `root` and its descendants.
pub(crate) fn family(root: i32) -> Vec<Process> {
    let mut by_parent = HashMap::<i32, Vec<Process>>::new();
    let mut family = Vec::new();
    for process in if cfg!(target_os = "linux") { from_proc() } else { from_ps() } {
        if process.id == root { &mut family } else { by_parent.entry(process.parent).or_default() }
            .push(process);
    }
    let mut next = 0;
    while let Some(process) = family.get(next) {
        family.extend(by_parent.remove(&process.id).unwrap_or_default());
        next += 1;
    }
    family
}

fn from_proc() -> Vec<Process> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| {
            let id = entry.file_name().to_str()?.parse().ok()?;
            parse_stat(id, &String::from_utf8_lossy(&std::fs::read(entry.path().join("stat")).ok()?))
        })
        .collect()
}

fn parse_stat(id: i32, stat: &str) -> Option<Process> {
    // The name before the last parenthesis may hold anything.
    let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let ticks: u64 = fields.get(11..15)?.iter().map(|field| field.parse::<u64>().ok()).sum::<Option<_>>()?;
    let cpu = Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second());
    Some(Process { id, parent: fields[1].parse().ok()?, cpu })
}

fn from_ps() -> Vec<Process> {
    let mut ps = std::process::Command::new("/bin/ps");
    let listing = ps.env_clear().args(["-AS", "-o", "pid=", "-o", "ppid=", "-o", "time="]).output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listing).lines().filter_map(parse_ps).collect()
}

fn parse_ps(line: &str) -> Option<Process> {
    let mut fields = line.split_whitespace();
    let (id, parent) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    let seconds =
        fields.next()?.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?))?;
    Some(Process { id, parent, cpu: Duration::try_from_secs_f64(seconds).ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_spaces_and_parentheses_does_not_shift_the_fields() {
        let process = parse_stat(7, "7 (a) b (c) S 3 7 7 0 -1 4194560 90 0 0 0 100 20 3 4 20 0 1").unwrap();
        assert_eq!((process.parent, process.cpu), (3, Duration::from_millis(1270)));
    }

    #[test]
    fn ps_times_are_minutes_and_seconds() {
        let process = parse_ps("  501     1  61:02.50").unwrap();
        assert_eq!((process.id, process.parent, process.cpu), (501, 1, Duration::from_millis(3_662_500)));
    }
}
