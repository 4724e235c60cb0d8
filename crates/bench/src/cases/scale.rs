//! Whether a graph's cost grows in step with its size.

use crate::measure::medians;
use crate::project::{Project, Task};
use crate::table::{Figure, Row};
use crate::{Bench, Result};

/// Ten times, and a fifth more since the repository grows with each task.
const IN_STEP: f64 = 12.0;

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let run = |count| {
        let tasks: Vec<Task> = (0..count).map(|number| Task::new(number, 0)).collect();
        Project::new(bench, 0)?.graph(&tasks, 4)
    };
    let ([few], many) = (medians(3, [&|| run(100)])?, run(1000)?);
    let [less, more] = [few, many].map(|cost| Figure::Mebibytes(cost.mebibytes));
    Ok(vec![
        Row::new("1,000 instant tasks", many, "100 tasks", few).at_most(IN_STEP),
        Row::new("their peak memory", more, "100 tasks", less).at_most(IN_STEP),
    ])
}
