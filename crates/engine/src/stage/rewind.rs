//! Rewinding: rejected work stays under its refs, and the author starts again from a better description.

use std::mem;

use gatecrew_plan::Step;

use super::Stage;
use crate::flow;
use crate::lane::Lane;
use crate::protocol::{Event, Exchange};

impl Stage {
    /// The steps see the rejected work and its findings. The author sees neither, only what the steps said.
    pub(super) async fn rewind(&mut self, lane: &mut Lane, steps: &[Step]) {
        self.rewinds += 1;
        lane.run.emit(Event::Rewound { step: self.path.clone() });
        let (tail, first) = (mem::take(&mut lane.tail), lane.authors.len());
        lane.rewinding.push(self.rewinds);
        flow::steps(lane, steps).await;
        lane.rewinding.pop();
        lane.tail = tail;
        let said =
            steps.iter().filter_map(|step| lane.outputs.get(&step.id)).filter(|_| lane.authors.len() > first);
        let said = said.filter_map(|output| {
            Some(Exchange { question: None, answer: output.document.clone(), by: output.role.clone()? })
        });
        lane.answers.extend(said.collect::<Vec<_>>());

        // A rebase or the person's commits may have moved the ground since the step began.
        let (start, parent) = &self.began;
        let start = if *parent == lane.open.parent { start } else { &lane.open.parent };
        if lane.open.merging.is_none() {
            lane.commit(start.tree.clone()).await;
        }
        lane.demands.clear();
        lane.left_out.clear();
        lane.ownership.merged(&[]);
        for author in &self.authors {
            lane.authors[*author].start_afresh();
        }
        self.due = true;
    }
}
