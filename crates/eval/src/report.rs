//! The figures of an evaluation. Scripts rely on the names.
//!
//! A task counts only once every setup has been judged on it, so the setups are always compared on the same tasks.

use gatecrew_protocol::Status;
use gatecrew_views::words::count;
use serde::Serialize;

use crate::attempt::Outcome;
use crate::limits::Spent;
use crate::mining::Task;
use crate::statistics::{Interval, SIGNIFICANT, adjusted, ratio, sign_test, wilson};

#[derive(Serialize)]
pub struct Report {
    pub project: String,
    /// Why it has attempts left to make. `None` if it has none.
    pub paused: Option<String>,
    pub setups: Vec<Figures>,
    pub comparisons: Vec<Comparison>,
    pub tasks: Vec<TaskReport>,
    /// These three also have the attempts that don't count yet.
    pub calls: u32,
    pub cost_usd: Option<f64>,
    pub calls_without_cost: u32,
}

#[derive(Serialize)]
pub struct TaskReport {
    pub commit: String,
    pub subject: String,
    /// In the order of the setups.
    pub outcomes: Vec<Option<Outcome>>,
}

/// One setup's. An infinite end of an interval is null in JSON.
#[derive(Serialize)]
pub struct Figures {
    pub name: String,
    pub tasks: usize,
    pub solved: usize,
    /// The runs that passed although the commit's own tests fail.
    pub falsely_passed: usize,
    /// The runs that failed, or needed a person. Their work is judged as it stood.
    pub not_passed: usize,
    pub calls: u32,
    pub cost_usd: Option<f64>,
    /// The calls that crashed or were cut short, and that the costs leave out.
    pub calls_without_cost: u32,
    pub seconds: f64,
    pub cost_per_solved_usd: Option<f64>,
    pub intervals: Intervals,
}

#[derive(Serialize)]
pub struct Intervals {
    /// These two are shares of the tasks.
    pub solved: Interval,
    pub falsely_passed: Interval,
    pub cost_per_task_usd: Option<Interval>,
    pub seconds_per_task: Option<Interval>,
    pub cost_per_solved_usd: Option<Interval>,
}

#[derive(Serialize)]
pub struct Comparison {
    pub first: String,
    pub second: String,
    pub solved: Split,
    pub falsely_passed: Split,
    /// `None` if a cost is unknown.
    pub cost: Option<Split>,
    pub time: Split,
}

/// On how many tasks each of two setups had more of something.
#[derive(Serialize)]
pub struct Split {
    pub first: usize,
    pub second: usize,
    /// How often chance alone gives such a split, corrected for the number of pairs.
    pub p: f64,
    pub differs: bool,
}

/// What the sample shows of a pair of setups, or that it can't tell them apart.
pub struct Conclusion {
    pub headline: String,
    pub points: Vec<String>,
}

/// Of two costs or times, one is the higher only beyond this factor.
const TIE: f64 = 1.05;

/// As many as three setups make.
const FEW_PAIRS: usize = 3;

type Measure = fn(&Outcome) -> Option<f64>;

impl Report {
    pub(crate) fn new(
        project: &str,
        names: &[&str],
        rows: Vec<(&Task, Vec<Option<Outcome>>)>,
        spent: Spent,
        paused: Option<String>,
    ) -> Self {
        let report = |(task, outcomes): (&Task, _)| TaskReport {
            commit: task.commit.clone(),
            subject: task.subject(),
            outcomes,
        };
        let tasks: Vec<_> = rows.into_iter().map(report).collect();
        let whole: Vec<Vec<&Outcome>> =
            tasks.iter().filter_map(|task| task.outcomes.iter().map(Option::as_ref).collect()).collect();
        let columns: Vec<Vec<&Outcome>> =
            (0..names.len()).map(|at| whole.iter().map(|row| row[at]).collect()).collect();
        Self {
            project: project.into(),
            paused,
            setups: names.iter().zip(&columns).map(|(name, outcomes)| Figures::of(name, outcomes)).collect(),
            comparisons: compare(names, &columns),
            calls: spent.calls,
            cost_usd: (!spent.is_unpriced && spent.usd > 0.0).then_some(spent.usd),
            calls_without_cost: spent.calls_without_cost,
            tasks,
        }
    }

    /// How many tasks count.
    pub fn judged(&self) -> usize {
        self.setups.first().map_or(0, |setup| setup.tasks)
    }

    pub fn conclusions(&self) -> Vec<Conclusion> {
        if self.judged() == 0 { Vec::new() } else { conclusions(&self.comparisons, self.judged()) }
    }
}

/// Where there are many pairs, those that show no difference of any kind share one.
fn conclusions(pairs: &[Comparison], tasks: usize) -> Vec<Conclusion> {
    let shown = pairs.iter().filter(|pair| pairs.len() <= FEW_PAIRS || pair.differs());
    let mut all: Vec<_> = shown.map(|pair| pair.conclusion(tasks, pairs.len())).collect();
    let which = match pairs.len() - all.len() {
        0 => return all,
        _ if all.is_empty() => "any two of the setups".into(),
        rest => format!("the setups of {}", count(rest, "other pair")),
    };
    let headline = format!("On {}, the sample can't tell {which} apart.", count(tasks, "task"));
    all.push(Conclusion { headline, points: Vec::new() });
    all
}

impl Figures {
    fn of(name: &str, outcomes: &[&Outcome]) -> Self {
        let (tasks, count) =
            (outcomes.len(), |is: fn(&Outcome) -> bool| outcomes.iter().filter(|it| is(it)).count());
        let (solved, falsely_passed) = (count(|it| it.solved), count(Outcome::is_falsely_passed));
        let interval = |above: Measure, below: fn(&Outcome) -> f64| {
            ratio(&outcomes.iter().map(|it| Some((above(it)?, below(it)))).collect::<Option<Vec<_>>>()?)
        };
        let cost_usd = outcomes.iter().map(|it| it.cost_usd).sum::<Option<f64>>().filter(|_| tasks > 0);
        Self {
            name: name.into(),
            tasks,
            solved,
            falsely_passed,
            not_passed: count(|it| it.status != Status::Passed),
            calls: outcomes.iter().map(|it| it.calls).sum(),
            cost_usd,
            calls_without_cost: outcomes.iter().map(|it| it.calls_without_cost).sum(),
            seconds: outcomes.iter().fold(0.0, |sum, it| sum + it.seconds),
            cost_per_solved_usd: cost_usd.filter(|_| solved > 0).map(|usd| usd / solved as f64),
            intervals: Intervals {
                solved: wilson(solved, tasks),
                falsely_passed: wilson(falsely_passed, tasks),
                cost_per_task_usd: interval(|it| it.cost_usd, |_| 1.0),
                seconds_per_task: interval(|it| Some(it.seconds), |_| 1.0),
                cost_per_solved_usd: interval(|it| it.cost_usd, |it| it.solved.into()).filter(|_| solved > 0),
            },
        }
    }
}

fn compare(names: &[&str], columns: &[Vec<&Outcome>]) -> Vec<Comparison> {
    let pairs: Vec<_> =
        (0..names.len()).flat_map(|one| (one + 1..names.len()).map(move |other| (one, other))).collect();
    let splits = |measure: Measure| {
        let split = |&(one, other): &(usize, usize)| {
            let (mut first, mut second) = (0, 0);
            for (one, other) in columns[one].iter().zip(&columns[other]) {
                let (one, other) = (measure(one)?, measure(other)?);
                first += usize::from(one > other * TIE);
                second += usize::from(other > one * TIE);
            }
            Some((first, second))
        };
        let splits: Vec<_> = pairs.iter().map(split).collect();
        let chances: Vec<_> =
            splits.iter().map(|it| it.map_or(1.0, |(first, second)| sign_test(first, second))).collect();
        let tested = |(split, p): (Option<(usize, usize)>, f64)| {
            split.map(|(first, second)| Split { first, second, p, differs: p < SIGNIFICANT })
        };
        splits.into_iter().zip(adjusted(&chances)).map(tested)
    };
    let mut solved = splits(|it| Some(it.solved.into()));
    let mut falsely_passed = splits(|it| Some(it.is_falsely_passed().into()));
    let (mut cost, mut time) = (splits(|it| it.cost_usd), splits(|it| Some(it.seconds)));
    let comparison = |&(one, other): &(usize, usize)| {
        Some(Comparison {
            first: names[one].into(),
            second: names[other].into(),
            solved: solved.next()??,
            falsely_passed: falsely_passed.next()??,
            cost: cost.next()?,
            time: time.next()??,
        })
    };
    pairs.iter().filter_map(comparison).collect()
}

impl Comparison {
    fn differs(&self) -> bool {
        [&self.solved, &self.falsely_passed, &self.time]
            .into_iter()
            .chain(&self.cost)
            .any(|split| split.differs)
    }

    /// It is one of so many `pairs`.
    fn conclusion(&self, tasks: usize, pairs: usize) -> Conclusion {
        let corrected = if pairs > 1 { format!(", corrected for {pairs} pairs") } else { String::new() };
        let chance = |p: f64| chance(p) + &corrected;
        let (Self { first, second, solved, .. }, all) = (self, count(tasks, "task"));
        let ahead = |split: &Split| match split.first > split.second {
            true => (first, second, split.first, split.second),
            false => (second, first, split.second, split.first),
        };
        let (more, fewer, won, lost) = ahead(solved);
        let headline = match solved.differs {
            true => format!("On {all}, {more} solves more than {fewer}."),
            false => {
                format!("On {all}, the sample can't tell {first} and {second} apart in what they solve.")
            }
        };
        let mut points = vec![match won {
            0 => "No task was solved by one and not by the other.".into(),
            _ => format!(
                "{more} solved {won} that {fewer} didn't, and missed {lost} that it did ({}).",
                chance(solved.p)
            ),
        }];
        let others = [
            (Some(&self.falsely_passed), "was the one to pass falsely"),
            (self.cost.as_ref(), "cost more"),
            (Some(&self.time), "took longer"),
        ];
        for (split, what) in others {
            if let Some(split) = split.filter(|split| split.differs) {
                let (more, fewer, won, lost) = ahead(split);
                points.push(format!("{more} {what} on {won}, and {fewer} on {lost} ({}).", chance(split.p)));
            }
        }
        Conclusion { headline, points }
    }
}

fn chance(p: f64) -> String {
    if p < 0.001 { "p < 0.001".into() } else { format!("p = {p:.3}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each setup solves as many of the first tasks as it says, of 10.
    fn compared(solved: &[usize]) -> Vec<Comparison> {
        let outcome = |solved| Outcome { solved, cost_usd: Some(1.0), ..Outcome::default() };
        let all: Vec<Vec<_>> =
            solved.iter().map(|&most| (0..10).map(|at| outcome(at < most)).collect()).collect();
        compare(&["a", "b", "c", "d"][..solved.len()], &Vec::from_iter(all.iter().map(Vec::from_iter)))
    }

    #[test]
    fn a_lead_counts_only_if_chance_seldom_gives_it() {
        let close = compared(&[2, 5])[0].conclusion(10, 1);
        assert_eq!(close.headline, "On 10 tasks, the sample can't tell a and b apart in what they solve.");
        assert_eq!(close.points, ["b solved 3 that a didn't, and missed 0 that it did (p = 0.250)."]);
        assert_eq!(compared(&[8, 2])[0].conclusion(10, 1).headline, "On 10 tasks, a solves more than b.");
        // The same lead is no longer enough as one of three pairs.
        assert!(compared(&[8, 2, 5]).iter().all(|pair| !pair.solved.differs));
    }

    #[test]
    fn many_pairs_that_show_nothing_share_a_line() {
        let said = |solved: &[usize]| conclusions(&compared(solved), 10);
        let headlines = |solved| Vec::from_iter(said(solved).into_iter().map(|it| it.headline));
        assert_eq!(
            headlines(&[1, 2, 3, 4]),
            ["On 10 tasks, the sample can't tell any two of the setups apart."]
        );
        let rest = "On 10 tasks, the sample can't tell the setups of 5 other pairs apart.";
        assert_eq!(headlines(&[0, 5, 5, 10]), ["On 10 tasks, d solves more than a.", rest]);
        assert!(said(&[2, 0, 0])[0].points[0].ends_with("(p = 1.000, corrected for 3 pairs)."));
    }
}
