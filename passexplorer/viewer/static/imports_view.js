// What the link brought into this file from the others, and why not the rest.

import { el, messageView } from "./dom.js";
import { showTable } from "./show_table.js";

/** @import { View } from "./types.js" */

/**
 * The Imports view: a row for each function of another file that this one calls.
 * @type {View<"imports">}
 */
export const importsView = {
  label: "Imports",
  probe: "imports",
  needsLink: true,
  needsWholeRun: true,
  isSlowToAnswer: true,
  doing: "Asking the link",
  switches: {},
  question: () => ["imports"],
  show(scene, table) {
    if (!table?.rows.length) return messageView("This file calls no function of another file.");
    const imported = table.rows.filter(({ cells }) => cells[1] === "imported").length;
    return {
      ...showTable(scene, table, { label: "Imports", isCurrent: () => false }),
      tools: [el("span", "faint", `${imported} of ${table.rows.length} imported`)],
    };
  },
};
