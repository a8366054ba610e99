// The view of a probe whose answer is a plain table. See TABLE_VIEWS in ../probe_table.py.

import { el, messageView } from "./dom.js";

/** @import { View } from "./types.js" */

/**
 * Returns the view that shows one probe's table for the function at the selected step.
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
  question: ({ stepRange: { now, focus } }) =>
    focus === null ? null : ["table", label, now, focus],
  show({ stepRange: { focus }, labelOf }, table) {
    if (!table || focus === null) return messageView("The module has no function here.");
    if (!table.rows.length) return messageView(`${label}: none in ${labelOf(focus)} at this step.`);
    const head = el("tr", "", ...table.columns.map((name) => el("th", "", name)));
    const rows = table.rows.map((row) => el("tr", "", ...row.map((cell) => el("td", "", cell))));
    const element = el("table", "table", el("thead", "", head), el("tbody", "", ...rows));
    return { element: el("div", "scroll", element) };
  },
});
