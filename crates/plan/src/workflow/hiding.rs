//! Reads `hides`, and refuses a text that would show what it hides.

use super::compiler::Compiler;
use super::file::Node;
use super::scope::is_id;
use crate::{Hidden, Paths, Piece, Problem, Reference, Template};

impl Compiler<'_> {
    /// A plain name must be a step, so that a misspelt one can't pass for a path and hide nothing.
    pub fn hidden<'t>(
        &mut self,
        node: &Node,
        texts: impl IntoIterator<Item = &'t Template>,
    ) -> Result<Option<Hidden>, Problem> {
        let Some(list) = &node.hides else { return Ok(None) };
        let mut hidden = Hidden::default();
        for item in self.constants(list)? {
            let (name, earlier) = (&item.value, &self.gathered.earlier);
            if !is_id(name) {
                hidden.paths.push(item.value);
            } else if let Some(ids) = self.scope.full_ids_outwards(name).iter().find_map(|id| earlier.get(id))
            {
                hidden.steps.extend(ids.iter().cloned());
            } else {
                let problem = Problem::unknown("earlier step", name, earlier.keys());
                let message = format!("{}; a path is written \"./{name}\"", problem.message);
                return Err(self.blame(item.referenced, Problem { message, ..problem }));
            }
        }
        let blame = |problem| self.blame(list.referenced, problem);
        Paths::new(&hidden.paths).map_err(|why| blame(Problem::new(why)))?;
        match texts.into_iter().flat_map(|text| &text.0).find_map(|piece| self.shown(piece, &hidden)) {
            Some(step) => Err(blame(
                Problem::new(format!(
                    "step {step:?} is hidden, but the prompt or a claim holds what it said"
                ))
                .hint("leave out the reference, or don't hide that step"),
            )),
            None => Ok(Some(hidden)),
        }
    }

    /// The hidden step whose words a piece would show. Tasks are the words of the step that reported them.
    fn shown<'h>(&self, piece: &Piece, hidden: &'h Hidden) -> Option<&'h String> {
        let sources = &self.gathered.task_sources;
        hidden.steps.iter().find(|step| match piece {
            Piece::Value(Reference::Step { id, .. }) => {
                id == *step || sources.iter().any(|(source, each)| source == *step && each == id)
            }
            Piece::Value(Reference::Item(_)) => sources.last().is_some_and(|(source, _)| source == *step),
            _ => false,
        })
    }
}
