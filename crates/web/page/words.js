// Figures, in the form that the terminal gives them.

/** @param {number} millis */
export function duration(millis) {
  const seconds = Math.floor(millis / 1000);
  const two = (/** @type {number} */ number) => String(Math.floor(number)).padStart(2, "0");
  if (seconds < 10) return `${(Math.max(millis, 0) / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${two(seconds % 60)}s`;
  return `${Math.floor(seconds / 3600)}h ${two((seconds / 60) % 60)}m`;
}

/** @param {number | null} usd */
export const money = (usd) => (usd === null ? "unknown" : `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`);

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} number */
export const compact = (number) => number.toLocaleString("en", { notation: "compact" });

/** @param {number | string} time */
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** Those that are there, with dots between. @param {(string | number | false | null | undefined)[]} words */
export const dotted = (...words) => words.filter(Boolean).join(" · ");

/** @param {Span} span */
export const nameOf = (span) => (span.task ? `${span.task}/${span.label}` : span.label);

/** @param {string} words */
export const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);
