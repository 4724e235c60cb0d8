// Makes elements. A string only ever becomes a text node or an attribute's value, so it is never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes A string is the class.
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const named = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(named)) element.setAttribute(name, value);
  append(element, children);
  return element;
}

/** @param {Element} parent @param {Child} child */
function append(parent, child) {
  if (Array.isArray(child)) for (const one of child) append(parent, one);
  else if (child || child === 0) parent.append(child instanceof Node ? child : String(child));
}

/**
 * Replaces the content. What had the focus or was unfolded stays so, if it has the same `data-key`.
 * @param {HTMLElement} parent @param {Child[]} children
 */
export function fill(parent, ...children) {
  const keyed = () => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll("[data-key]")]);
  const before = new Map(keyed().map((element) => [element.dataset.key, element]));
  const focused = document.activeElement;
  parent.replaceChildren();
  append(parent, children);
  for (const element of keyed()) {
    const old = before.get(element.dataset.key);
    if (old instanceof HTMLDetailsElement && element instanceof HTMLDetailsElement) element.open = old.open;
    if (old && old === focused) element.focus({ preventScroll: true });
  }
  if (focused instanceof HTMLElement && parent.contains(focused)) focused.focus({ preventScroll: true });
}

/**
 * If what had the focus has gone, the keyboard goes on from the nearest thing that is left. That is never a button,
 * which a key meant for the old one would press.
 * @param {HTMLElement} element
 */
export function keepFocusNear(element) {
  if (document.activeElement !== document.body && document.activeElement?.checkVisibility()) return;
  let near = element;
  while (!near.checkVisibility() && near.parentElement) near = near.parentElement;
  if (!near.hasAttribute("tabindex")) near.tabIndex = -1;
  near.focus({ preventScroll: true });
}

/**
 * A panel that is drawn again only when what it shows has changed, and is hidden while that is nothing.
 * @template Data
 * @param {HTMLElement} element
 * @param {(run: Run) => Data} pick
 * @param {(data: Data, run: Run) => Child} draw
 * @returns {Panel}
 */
export function panel(element, pick, draw) {
  let shown = "";
  return {
    element,
    update(run) {
      const data = pick(run);
      const now = JSON.stringify(data);
      const hadFocus = element.contains(document.activeElement);
      if (now !== shown) fill(element, draw(data, run));
      shown = now;
      element.hidden = !element.hasChildNodes();
      if (hadFocus) keepFocusNear(element);
    },
  };
}

/** @param {string} id @param {Child[]} children */
export const card = (id, ...children) => el("section", { class: "card", id }, children);

/** @param {string} title @param {Child[]} aside */
export const heading = (title, ...aside) => el("header", {}, el("h2", {}, title), el("div", "aside", aside));

/** @param {string} tone @param {Child[]} words */
export const pill = (tone, ...words) => el("span", `pill ${tone}`, words);

/** @param {string} label @param {() => unknown} act */
export function button(label, act, style = "") {
  const element = el("button", { type: "button", class: style }, label);
  element.addEventListener("click", () => element.closest('[aria-disabled="true"]') || act());
  return element;
}

/** A link that leaves the page. Any but a web address stays text. @param {string} address @param {Child} words */
export function outLink(address, words) {
  const isWeb = URL.canParse(address) && ["http:", "https:"].includes(new URL(address).protocol);
  return isWeb ? el("a", { href: address, rel: "noreferrer", target: "_blank" }, words) : el("span", {}, words);
}

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => el("label", "field", el("span", {}, label), control);

/** Its content is drawn when it is first unfolded. @param {string} title @param {() => Child} draw */
export function fold(title, draw) {
  // A count in the title may change without making it another fold.
  const key = title.replace(/\d+/g, "");
  const element = el("details", { "data-key": key }, el("summary", { "data-key": `summary ${key}` }, title));
  element.addEventListener("toggle", () => append(element, draw()), { once: true });
  return element;
}

/**
 * The first few items, and the rest behind a fold.
 * @template One
 * @param {One[]} items @param {number} few @param {(one: One) => Child} draw
 */
export function firstOf(items, few, draw, what = "more") {
  const views = (/** @type {One[]} */ some) => some.map((one) => draw(one));
  if (items.length <= few + 2) return views(items);
  return [views(items.slice(0, few)), fold(`${items.length - few} ${what}`, () => views(items.slice(few)))];
}

/** A row with a mark on its left. @param {Child} mark @param {Child[]} main */
export const item = (mark, ...main) => el("div", "item", el("div", {}, mark), el("div", {}, main));
