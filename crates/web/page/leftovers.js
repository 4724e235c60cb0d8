// What the person had written for a question or a plan that has gone. Nothing typed vanishes unseen.

import { commentBox, mayComment, unsent } from "./comments.js";
import { button, card, el, heading, panel } from "./dom.js";
import { draftKeysOf } from "./needs.js";
import { isPosting } from "./source.js";
import { keysFrom, recall, remember } from "./store.js";

/** @param {Run} run */
function leftoversOf(run) {
  const inUse = run.needs.questions.flatMap((question) => Object.values(draftKeysOf(run, question)));
  if (mayComment(run)) inUse.push(`${run.run} message`);
  const keys = keysFrom(`draft ${run.run} `).filter((key) => !inUse.includes(key.slice("draft ".length)));
  return {
    drafts: keys.sort().flatMap((key) => (recall(key, "").trim() ? { key, text: recall(key, "") } : [])),
    comments: mayComment(run) ? [] : unsent(run.run).map(({ id }) => id),
  };
}

/** @returns {Panel} */
export function leftoversPanel() {
  const { element, update } = panel(card("leftovers"), leftoversOf, ({ drafts, comments }, run) => {
    const draftView = (/** @type {{key: string, text: string}} */ { key, text }) => {
      const forget = () => {
        remember(key, null);
        update(run);
      };
      return el(
        "div",
        "entry",
        el(
          "p",
          "spread quiet",
          key.endsWith(" edited") ? "Your edit of a plan" : "",
          button("Discard", forget, "small"),
        ),
        el("pre", "output command", text),
      );
    };
    return (
      drafts.length + comments.length > 0 && [
        heading("You had written"),
        el("p", "quiet", "The run has moved on, and this was not sent. Copy what you still need."),
        drafts.map(draftView),
        comments.length > 0 && unsent(run.run).map((comment) => commentBox(run.run, comment)),
      ]
    );
  });
  element.hidden = true;
  // A question goes a moment before the answer to it is known to have arrived.
  return { element, update: (run) => isPosting() || update(run) };
}
