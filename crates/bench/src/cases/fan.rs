//! Many one-second tasks at once: the time beyond that second, and the engine's memory.

use crate::measure::{Cost, medians};
use crate::peers::RALPHY;
use crate::project::{Project, Task};
use crate::table::{Figure, Row};
use crate::{Bench, Result};

const TASKS: usize = 32;

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let tasks: Vec<Task> = (0..TASKS).map(|number| Task::new(number, 10)).collect();
    let ralphy = || match &bench.peers {
        Some(peers) => peers.ralphy(&Project::new(bench, 0)?, TASKS),
        None => Ok(Cost::default()),
    };
    let [ours, ralphy] = medians(5, [&|| Project::new(bench, 0)?.graph(&tasks, TASKS), &ralphy])?;
    let over = |cost: Cost| Cost { seconds: cost.seconds - 1.0, ..cost };
    let mut rows =
        vec![Row::new("32 one-second tasks at once", ours, "one task's wait", Figure::Seconds(1.0))];
    if bench.peers.is_some() {
        rows.push(Row::new("their time beyond that second", over(ours), RALPHY, over(ralphy)).at_most(0.5));
    }
    let memory = Figure::Mebibytes(ours.mebibytes);
    rows.push(Row::new("the engine's peak memory", memory, "budget", Figure::Mebibytes(32.0)).at_most(1.0));
    Ok(rows)
}
