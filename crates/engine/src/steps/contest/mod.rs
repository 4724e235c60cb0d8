//! The best of several: authors try a step's work apart, and one of their changes becomes the work.
//!
//! Nothing here is a verdict. The chosen change passes the step's gates like any other.

mod choice;
mod entrant;

use futures::future::join_all;
use gatecrew_protocol::{Candidate, Job, Merge, Merged, Options, Snapshot, Standing, Work};

use self::choice::Selected;
use self::entrant::Entrant;
use crate::lane::Lane;
use crate::lane::authors::{Author, AuthorId, Change};
use crate::run::Flow;
use crate::run::questions::{Ask, Reply};
use crate::words::bullets;

pub(super) struct Contest {
    lead: AuthorId,
    entrants: Vec<Entrant>,
    rounds: u32,
    /// Why the selector took none of these files. It isn't asked about them twice.
    refused: Option<(Vec<Snapshot>, String)>,
}

impl Contest {
    /// `None` unless the run has candidates, and this author has yet to begin work that they can try.
    pub fn of(lane: &Lane, lead: AuthorId, rounds: u32) -> Option<Self> {
        let (author, count) = (&lane.authors[lead], lane.run.plan().settings.candidates?);
        let entrants = || (1..=count).map(|number| Entrant::new(lane, author, number)).collect();
        (author.agent.takes_candidates() && lane.run.past().calls.of(&author.place).is_none()).then(|| Self {
            lead,
            entrants: entrants(),
            rounds,
            refused: None,
        })
    }

    /// Returns once the lead has the chosen candidate's files, and its report to end the turn with.
    pub async fn hold(&mut self, lane: &mut Lane) -> Flow<()> {
        loop {
            let rounds = self.rounds.saturating_add(lane.run.course().spare_rounds());
            let all = join_all(self.entrants.iter_mut().map(|entrant| entrant.compete(lane, rounds))).await;
            all.into_iter().collect::<Flow<()>>()?;
            self.thin_out(lane);
            let chosen = match self.choose(lane).await? {
                Ok(chosen) => Some(chosen),
                Err(why) => self.ask(lane, &why).await?,
            };
            if let Some((index, why)) = chosen {
                self.adopt(lane, index, why).await;
                return Ok(());
            }
        }
    }

    /// Drops duplicates, and those that leave red what another has mended.
    fn thin_out(&mut self, lane: &Lane) {
        let fewest = self.entrants.iter().filter(|it| it.is_left()).map(|it| it.old_failures).min();
        for index in 0..self.entrants.len() {
            let (earlier, [entrant, ..]) = self.entrants.split_at_mut(index) else { continue };
            let twin =
                earlier.iter().find(|it| it.is_left() && it.candidate.at.tree == entrant.candidate.at.tree);
            let why = match twin {
                _ if !entrant.is_left() => continue,
                Some(twin) => format!("It is the same as candidate {}.", twin.candidate.number),
                None if Some(entrant.old_failures) > fewest => {
                    "It leaves a check red that another has mended.".into()
                }
                None => continue,
            };
            entrant.stand(lane, Standing::Out(why));
        }
    }

    fn left(&self) -> Vec<Candidate> {
        self.entrants.iter().filter(|it| it.is_left()).map(|it| it.candidate.clone()).collect()
    }

    /// The index of the one that goes on, with the reason, or else why there is none.
    async fn choose(&mut self, lane: &Lane) -> Flow<Result<(usize, String), String>> {
        let (left, index) = (self.left(), |number: u32| number as usize - 1);
        let files: Vec<Snapshot> = left.iter().map(|it| it.at.clone()).collect();
        let selector = match (&left[..], &lane.run.plan().selector, &self.refused) {
            // An optional role's first goes on alone, and is skipped if it fails again.
            ([], ..)
                if self.entrants.iter().all(Entrant::has_failed)
                    && !lane.authors[self.lead].agent.optional =>
            {
                return Ok(Err("No candidate has given a usable report".into()));
            }
            ([], ..) if self.entrants.iter().any(|it| it.has_finished() && it.has_changed()) => {
                return Ok(Err("No candidate has passed the checks".into()));
            }
            // What the first has raised, or its word that nothing needs changing, goes the usual way.
            ([], ..) => {
                let first = self.entrants.iter().position(|it| it.said.is_some()).unwrap_or_default();
                return Ok(Ok((first, "No candidate has finished a change, so it goes on alone.".into())));
            }
            ([only], ..) | ([only, ..], None, _) => {
                return Ok(Ok((index(only.number), "No other was left.".into())));
            }
            (.., Some((refused, why))) if *refused == files => return Ok(Err(why.clone())),
            (_, Some(selector), _) => selector,
        };
        let trials = join_all(left.iter().map(|it| choice::trials(lane, it, &left))).await;
        for (candidate, trials) in left.iter().zip(trials) {
            let entrant = &mut self.entrants[index(candidate.number)];
            entrant.candidate.trials = trials?;
            entrant.stand(lane, Standing::Left);
        }
        Ok(match choice::select(lane, &lane.authors[self.lead], selector, &self.left()).await? {
            Selected::Number(number, why) => Ok((index(number), why)),
            Selected::Nobody(why) => Err(self.refused.insert((files, why)).1.clone()),
            Selected::NoReport(why) => {
                self.refused = None;
                Err(why)
            }
        })
    }

    /// The person may pick one, have them all try again, or resume whatever gave no report.
    async fn ask(&mut self, lane: &mut Lane, why: &str) -> Flow<Option<(usize, String)>> {
        let line = |Entrant { candidate, .. }: &Entrant| match &candidate.standing {
            Standing::Out(why) => format!("{}: {why}", candidate.number),
            _ => format!("{}: It passes the checks.", candidate.number),
        };
        let question = format!(
            "{why}\n{}\nAnswer with a number to go on with that candidate, or in words to have them all try again.",
            bullets(self.entrants.iter().map(line))
        );
        let (left, count) = (self.left(), self.entrants.len());
        let is_retried = |entrant: &Entrant| left.is_empty() && entrant.has_failed();
        let retry = self.entrants.iter().any(is_retried) || !left.is_empty() && self.refused.is_none();
        let options = Options {
            text: true,
            retry,
            rounds: self.entrants.iter().any(|it| it.is_red),
            ..Options::default()
        };
        let (Author { place, role, .. }, mut text) = (lane.authors[self.lead].clone(), question.clone());
        let (rounds, hint) = loop {
            match lane.ask(&place, Ask::new(text, options.clone())).await? {
                Reply::Words(words) => {
                    match choice::named(&words, &role, &left).map(|number| number as usize) {
                        Some(number) if (1..=count).contains(&number) => {
                            return Ok(Some((number - 1, "You chose it.".into())));
                        }
                        Some(_) => {
                            text = format!("{words:?} names none of the candidates 1 to {count}.\n{question}")
                        }
                        None => {
                            lane.comment(None, words);
                            self.refused = None;
                            return Ok(None);
                        }
                    }
                }
                Reply::Resumed { rounds, hint } => break (rounds, hint),
                Reply::Approved { .. } | Reply::Waived(_) => return Ok(None),
            }
        };
        hint.into_iter().for_each(|words| lane.comment(None, words));
        self.entrants.iter_mut().filter(|it| is_retried(it)).for_each(Entrant::send_back);
        let used = self.entrants.iter().filter(|it| it.is_red).map(|it| it.author.round - 1).max();
        if let Some((used, more)) = used.zip(rounds) {
            self.rounds = used.saturating_add(more);
            for entrant in self.entrants.iter_mut().filter(|it| it.is_red) {
                entrant.send_back();
                entrant.author.climb_for_round(lane.run.plan());
            }
        }
        Ok(None)
    }

    async fn adopt(&mut self, lane: &mut Lane, index: usize, why: String) {
        let (entrant, lead, before) =
            (&mut self.entrants[index], lane.authors[self.lead].clone(), lane.head().clone());
        let Candidate { start, at, .. } = entrant.candidate.clone();
        let mut tree = at.tree.clone();
        // The person may have changed the work meanwhile. The step's first rule finds any conflict.
        if before.tree != start.tree {
            let merge =
                Merge { base: Some(start.commit), ours: before.commit.clone(), theirs: at.commit.clone() };
            match lane.run.perform(&lane.place(Job::Adopt), merge).await {
                Merged::Theirs => {}
                Merged::Ours => tree = before.tree.clone(),
                Merged::Tree { tree: merged, .. } => tree = merged,
            }
        }
        entrant.stand(lane, Standing::Chosen { why, tree: tree.clone() });
        // The turn ends once more, as the lead's.
        let round = entrant.author.round - u32::from(entrant.has_finished());
        let raised = entrant.said.take().map(|said| (said.report, said.document));
        let message = raised.as_ref().and_then(|(report, _)| report.commit.clone());
        // A blind author's workspace is bound to its place, and a conversation to its workspace.
        let conversation = entrant.author.conversation.take().filter(|_| lead.agent.hides.is_none());
        lane.authors[self.lead] =
            Author { place: lead.place.clone(), round, raised, conversation, ..entrant.author.clone() };
        let (request, _) = lane.say(&lead.agent.prompt);
        lane.work.name(&request);
        let work = Work { snapshot: Snapshot { tree, ..at }, ..entrant.work.clone() };
        lane.record(&lead.place, work, message.as_deref()).await;
        lane.authors.credit(Change { author: self.lead, before, after: lane.work.head().clone() });
    }
}
