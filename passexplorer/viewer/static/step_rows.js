// The rows of the list: a step, and a fold of the steps that ran on one function.

import { duration, el } from "./dom.js";
import { twoEnded } from "./names.js";

/** @import { Fold, StepRow } from "./protocol.js" */

/**
 * @param {StepRow} step
 * @param {number} remarks
 */
export function stepRow({ number, name, scope, where, seconds, changed, skipped }, remarks) {
  const said = remarks && !changed ? `${remarks} remark${remarks > 1 ? "s" : ""}` : "";
  const row = el(
    "div",
    `step ${scope} ${changed || said ? "" : "idle"} ${skipped ? "skipped" : ""}`,
    el("span", "number", `${number}`),
    el("span", `name ${name.length > 13 ? "long" : ""}`, name),
    twoEnded("where", where),
    el("span", "effect", skipped ? "skipped" : said && el("span", "remarked", said)),
    el("span", "time", skipped ? "" : duration(seconds)),
  );
  row.style.setProperty("--px-letters", `${name.length}`);
  row.role = "option";
  row.title = `${name} on ${where}`;
  row.dataset.step = `${number}`;
  return row;
}

/**
 * @param {HTMLElement} row
 * @param {[number, number]} counts
 */
export function addCounts(row, [added, removed]) {
  if (!added && !removed) return;
  const plus = added ? el("span", "plus", `+${added}`) : "";
  row
    .querySelector(".px-effect")
    ?.replaceChildren(plus, removed ? el("span", "minus", `−${removed}`) : "");
}

/**
 * @param {Fold} fold
 */
export function foldRow([start, length, where, first, last, before, after]) {
  const sizes = before === after ? `${after}` : `${before} → ${after}`;
  const row = el(
    "div",
    "group",
    el("span", "twisty"),
    twoEnded("name", where),
    el("span", "where", `${length} steps · ${sizes} instructions`),
  );
  row.role = "button";
  row.title = `${where}: steps ${first} to ${last}. Shift-click for their net effect.`;
  row.dataset.fold = `${start}`;
  return row;
}
