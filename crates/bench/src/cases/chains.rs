//! Uneven tasks that depend on each other, beside their critical path.

use crate::measure::medians;
use crate::project::{Project, Task};
use crate::table::{Figure, Row};
use crate::{Bench, Result};

/// Tenths of a second. Each column has a slow task, so running in waves would take twice the longest chain.
const CHAINS: [[usize; 4]; 8] = [
    [25, 5, 10, 10],
    [5, 25, 10, 5],
    [10, 5, 25, 5],
    [5, 10, 5, 25],
    [15, 15, 5, 5],
    [5, 5, 20, 15],
    [20, 10, 5, 10],
    [10, 10, 10, 10],
];

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let mut tasks: Vec<Task> = Vec::new();
    for chain in CHAINS {
        let mut after = Vec::new();
        for tenths in chain {
            let task = Task { after, ..Task::new(tasks.len(), tenths) };
            after = vec![task.id.clone()];
            tasks.push(task);
        }
    }
    let longest = CHAINS.iter().map(|chain| chain.iter().sum::<usize>()).max().unwrap_or_default();
    let [ours] = medians(3, [&|| Project::new(bench, 0)?.graph(&tasks, CHAINS.len())])?;
    let path = Figure::Seconds(longest as f64 / 10.0);
    Ok(vec![Row::new("32 uneven tasks in 8 chains", ours, "critical path", path).at_most(1.1)])
}
