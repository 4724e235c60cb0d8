// The part of the address after `#`: a run, one of its tabs, and a place in it.

/** @returns {Address} */
export function here() {
  const [, id = "", tab = "", query = ""] = /^#?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { id: new URLSearchParams(`id=${id}`).get("id") ?? "", tab, query: new URLSearchParams(query) };
}

/** @param {string} id @param {Record<string, string | number | null | undefined>} [query] */
export function addressOf(id, tab = "", query = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  const search = String(new URLSearchParams(given)).replaceAll("%2F", "/");
  return `#${encodeURIComponent(id)}${tab && `/${tab}`}${search && `?${search}`}`;
}

/**
 * A place in the change that is showing. A removed line has a negative number.
 * @param {string} file @param {number | null} [line]
 */
export const placeOf = (file, line, change = here().query.get("change")) =>
  addressOf(here().id, "", { change, file, line });
