//! The table of figures.

use std::fmt;

use crate::measure::Cost;

pub const HEADER: &str = "| case | what | gatecrew | beside | ratio | target |\n|---|---|---|---|---|---|";

#[derive(Clone, Copy)]
pub enum Figure {
    Time(Cost),
    Seconds(f64),
    Mebibytes(f64),
    Tokens(usize),
    Count(usize),
    /// So many in so many seconds.
    Rate(usize, f64),
}

pub struct Row {
    what: String,
    ours: Figure,
    baseline: (String, Figure),
    most: Option<f64>,
    least: Option<f64>,
}

impl Row {
    pub fn new(what: &str, ours: impl Into<Figure>, baseline: &str, theirs: impl Into<Figure>) -> Self {
        Self {
            what: what.into(),
            ours: ours.into(),
            baseline: (baseline.into(), theirs.into()),
            most: None,
            least: None,
        }
    }

    pub fn about(self, project: &str) -> Self {
        Self { what: format!("{project}: {}", self.what), ..self }
    }

    /// Sets the target: the most that our figure may be, as a multiple of the baseline's.
    pub fn at_most(self, ratio: f64) -> Self {
        Self { most: Some(ratio), ..self }
    }

    pub fn at_least(self, ratio: f64) -> Self {
        Self { least: Some(ratio), ..self }
    }
}

impl From<Cost> for Figure {
    fn from(cost: Cost) -> Self {
        Self::Time(cost)
    }
}

impl Figure {
    fn value(self) -> f64 {
        match self {
            Self::Time(Cost { seconds: value, .. }) | Self::Seconds(value) | Self::Mebibytes(value) => value,
            Self::Tokens(count) | Self::Count(count) => count as f64,
            Self::Rate(count, seconds) => count as f64 / seconds * 60.0,
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Time(cost) => {
                write!(out, "{} ({} CPU)", Self::Seconds(cost.seconds), Self::Seconds(cost.cpu_seconds))
            }
            Self::Seconds(seconds) if seconds < 1.0 => write!(out, "{:.0} ms", seconds * 1000.0),
            Self::Seconds(seconds) => write!(out, "{seconds:.2} s"),
            Self::Mebibytes(mebibytes) => write!(out, "{mebibytes:.1} MiB"),
            Self::Tokens(tokens) => write!(out, "{tokens} tokens"),
            Self::Count(count) => write!(out, "{count}"),
            Self::Rate(count, seconds) => {
                write!(out, "{:.0} a minute ({count} in {seconds:.1} s)", self.value())
            }
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { what, ours, baseline: (baseline, theirs), most, least } = self;
        let ratio = ours.value() / theirs.value();
        let verdict = |holds: bool| if holds { "holds" } else { "**missed**" };
        let target = most.map(|most| format!("≤ {most}: {}", verdict(ratio <= most)));
        let target = target.or(least.map(|least| format!("≥ {least}: {}", verdict(ratio >= least))));
        write!(
            out,
            "| {what} | {ours} | {baseline}: {theirs} | {ratio:.2} | {} |",
            target.unwrap_or("none".into())
        )
    }
}
