//! What a command costs, and the medians of several commands that take turns.

use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::Result;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    /// Of the command and all its children.
    pub cpu_seconds: f64,
    /// The peak of the largest process.
    pub mebibytes: f64,
}

/// Runs a command that must succeed.
pub fn time(command: &mut Command) -> Result<Cost> {
    time_ending(command, 0)
}

/// Runs a command that must exit with `code`.
pub fn time_ending(command: &mut Command, code: i32) -> Result<Cost> {
    let mut output = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
    let began = Instant::now();
    let id = command.spawn()?.id().cast_signed();
    // SAFETY: `rusage` is all integers.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
    // SAFETY: both pointers are to live values, and nothing else waits for this child.
    if unsafe { libc::wait4(id, &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error().into());
    }
    let seconds = began.elapsed().as_secs_f64();
    if !libc::WIFEXITED(status) || libc::WEXITSTATUS(status) != code {
        let mut said = String::new();
        output.rewind().and_then(|()| output.read_to_string(&mut said))?;
        eprintln!("{said}");
        return Err(format!("{command:?} didn't exit with {code}").into());
    }
    let spent = [usage.ru_utime, usage.ru_stime].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6);
    let per_mebibyte = if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    let mebibytes = usage.ru_maxrss as f64 / f64::from(per_mebibyte);
    Ok(Cost { seconds, cpu_seconds: spent.iter().sum(), mebibytes })
}

/// The median cost of each contender. They take turns, so that a busy moment slows all alike.
pub fn medians<const N: usize>(
    rounds: usize,
    contenders: [&dyn Fn() -> Result<Cost>; N],
) -> Result<[Cost; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (contender, samples) in contenders.iter().zip(&mut samples) {
            samples.push(contender()?);
        }
    }
    Ok(samples.map(|samples| {
        let median = |of: fn(&Cost) -> f64| {
            let mut values: Vec<f64> = samples.iter().map(of).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        Cost {
            seconds: median(|cost| cost.seconds),
            cpu_seconds: median(|cost| cost.cpu_seconds),
            mebibytes: median(|cost| cost.mebibytes),
        }
    }))
}
