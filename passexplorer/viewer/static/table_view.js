// The view of a probe whose answer is a plain table. See TABLE_VIEWS in ../probe_table.py.

import { el, saying } from "./dom.js";

/** @import { View } from "./types.js" */

/**
 * @param {string} label The table's name in the menu, by which it is asked for too.
 * @returns {View<"table">}
 */
export const tableView = (label) => ({
  label,
  probe: label,
  isOurAnalysis: true,
  switches: {},
  needsKernel: true,
  costly: true,
  doing: "Asking LLVM",
  question: ({ moment: { now, focus } }) => (focus === null ? null : ["table", label, now, focus]),
  show({ moment: { focus }, labelOf }, table) {
    if (!table || focus === null) return saying("The module has no function here.");
    if (!table.rows.length) return saying(`${label}: none in ${labelOf(focus)} at this step.`);
    const head = el("tr", "", ...table.columns.map((name) => el("th", "", name)));
    const rows = table.rows.map((row) => el("tr", "", ...row.map((cell) => el("td", "", cell))));
    const element = el("table", "table", el("thead", "", head), el("tbody", "", ...rows));
    return { element: el("div", "scroll", element) };
  },
});
