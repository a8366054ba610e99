// The rows of the list: a step, and a fold of the steps that ran on one function.

import { el, formatDuration } from "./dom.js";
import { elidedName } from "./names.js";

/** @import { Fold, StepRow } from "./protocol.js" */

/**
 * Returns the row for a step, given how many remarks it made.
 * @param {StepRow} step
 * @param {number} remarks
 */
export function stepRow({ number, name, scope, where, seconds, changed, skipped }, remarks) {
  const remarksLabel = remarks && !changed ? `${remarks} remark${remarks > 1 ? "s" : ""}` : "";
  const row = el(
    "div",
    `step ${scope} ${changed || remarksLabel ? "" : "idle"} ${skipped ? "skipped" : ""}`,
    el("span", "number", `${number}`),
    el("span", `name ${name.length > 13 ? "long" : ""}`, name),
    elidedName("where", where),
    el(
      "span",
      "effect",
      skipped ? "skipped" : remarksLabel && el("span", "remarked", remarksLabel),
    ),
    el("span", "time", skipped ? "" : formatDuration(seconds)),
  );
  row.style.setProperty("--px-letters", `${name.length}`);
  row.role = "treeitem";
  row.title = `${name} on ${where}`;
  row.dataset.step = `${number}`;
  return row;
}

/**
 * Writes in a step's row how many lines the step added and removed.
 * @param {HTMLElement} row
 * @param {[number, number]} counts
 */
export function addCounts(row, [added, removed]) {
  if (!added && !removed) return;
  const plus = added ? el("span", "plus", `+${added}`) : "";
  const minus = removed ? el("span", "minus", `−${removed}`) : "";
  row.querySelector(".px-effect")?.replaceChildren(plus, minus);
}

const STAGE_DETAILS = {
  Compile: "this file on its own",
  Link: "with the program's other files",
};

/**
 * Returns the heading above the steps of the compile, or above those of the link.
 * @param {keyof typeof STAGE_DETAILS} stage
 */
export function stageRow(stage) {
  const row = el("div", "stage-row", el("b", "", stage), el("span", "faint", STAGE_DETAILS[stage]));
  row.role = "treeitem";
  row.ariaDisabled = "true";
  return row;
}

/**
 * Returns the row that stands for a group of steps on one function.
 * @param {Fold} fold
 */
export function foldRow([start, length, where, first, last, before, after]) {
  const sizes = before === after ? `${after}` : `${before} → ${after}`;
  const row = el(
    "div",
    "group",
    el("span", "twisty"),
    elidedName("name", where),
    el("span", "where", `${length} steps · ${sizes} instructions`),
  );
  row.role = "treeitem";
  row.title = `${where}: steps ${first} to ${last}. Shift-click for their net effect.`;
  row.dataset.fold = `${start}`;
  return row;
}
