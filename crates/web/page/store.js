// What the person has typed or chosen, kept in their browser. Never the token.

const PREFIX = "gatecrew ";
const KEPT_MILLIS = 30 * 24 * 3600 * 1000;

/** For a browser that keeps nothing, or has no room. @type {Map<string, string>} */
const unsaved = new Map();

/** @template Value @param {string} key @param {Value} otherwise @returns {Value} */
export function recall(key, otherwise) {
  try {
    return JSON.parse(unsaved.get(key) ?? localStorage.getItem(PREFIX + key) ?? "{}").value ?? otherwise;
  } catch {
    return otherwise;
  }
}

/** `null` forgets it. @param {string} key @param {unknown} value */
export function remember(key, value) {
  const entry = JSON.stringify({ at: Date.now(), value });
  try {
    if (value === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, entry);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, entry);
  }
}

/** The keys that start so. @param {string} start */
export function keysFrom(start) {
  const keys = new Set(unsaved.keys());
  try {
    for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) keys.add(key.slice(PREFIX.length));
  } catch {
    // Then nothing has been kept.
  }
  return [...keys].filter((key) => key.startsWith(start));
}

export function forgetTheOld() {
  try {
    for (const [key, entry] of Object.entries(localStorage)) {
      if (key.startsWith(PREFIX) && JSON.parse(entry).at < Date.now() - KEPT_MILLIS) localStorage.removeItem(key);
    }
  } catch {
    // Then nothing has been kept.
  }
}
