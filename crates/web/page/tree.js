// The files of a change by folder, with totals and with marks on those that need a look.

import { placeOf } from "./address.js";
import { el } from "./dom.js";
import { countsView } from "./file.js";

/** With more files than this, only the folders that hold a marked one start unfolded. */
const FEW_FILES = 150;

/**
 * @param {ChangedFile[]} files @param {(file: ChangedFile) => string[][]} marks @param {Set<string>} viewed
 * @returns {Child}
 */
export function treeView(files, marks, viewed) {
  /** @param {ChangedFile[]} some */
  const dot = (some) => {
    const all = some.flatMap(marks);
    const tone = ["bad", "warn", "good"].find((one) => all.some(([other]) => other === one));
    const words = [...new Set(all.map(([, said]) => said))].join(", ");
    return (
      tone &&
      el("span", { class: `dot ${tone}`, role: "img", title: words, "aria-label": words }, tone === "good" ? "✓" : "!")
    );
  };

  /** @param {ChangedFile} file @param {string} prefix */
  const leaf = (file, prefix) => {
    const looks = [file.is_generated && "generated", viewed.has(file.key) && "viewed", !file.new && "gone"];
    const attributes = { href: placeOf(file.path), class: looks.filter(Boolean).join(" "), title: file.path };
    const name = el("span", "clipped", file.path.slice(prefix.length));
    return el("a", { ...attributes, "data-key": file.path }, name, dot([file]), countsView(file));
  };

  /** @param {ChangedFile[]} within @param {string} prefix */
  const folder = (within, prefix) => {
    // Folders that hold nothing but one another share a row.
    let path = prefix;
    for (const name of (within[0]?.path.slice(prefix.length) ?? "").split("/").slice(0, -1)) {
      if (!within.every((file) => file.path.startsWith(`${path}${name}/`))) break;
      path += `${name}/`;
    }
    const sum = (/** @type {"added" | "removed"} */ which) => within.reduce((all, file) => all + file[which], 0);
    const mark = dot(within);
    const counts = countsView({ added: sum("added"), removed: sum("removed") });
    const summary = el("summary", {}, el("span", "clipped", path.slice(prefix.length, -1)), mark, counts);
    const element = el("details", { "data-key": path }, summary);
    const draw = () => element.children.length === 1 && element.append(el("div", {}, level(within, path)));
    element.addEventListener("toggle", draw);
    element.open =
      Boolean(mark) ||
      within.length === files.length ||
      (files.length <= FEW_FILES && !within.every((file) => file.is_generated));
    if (element.open) draw();
    return element;
  };

  /** @param {ChangedFile[]} within @param {string} prefix @returns {Child} */
  const level = (within, prefix) => {
    const groups = Map.groupBy(within, ({ path }) => path.slice(prefix.length, path.indexOf("/", prefix.length) + 1));
    return [
      [...groups].map(([name, members]) => name && folder(members, prefix)),
      groups.get("")?.map((file) => leaf(file, prefix)),
    ];
  };
  return level(
    files.toSorted((a, b) => (a.path < b.path ? -1 : 1)),
    "",
  );
}
